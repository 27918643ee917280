/* The memory of a tree, and the copy of its particles in floats. */
#include "spatial/tree_builder.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "model/float_split.h"

peri_status peri_tree_reserve_points(peri_tree_builder *job, size_t kept, size_t wanted,
                                     peri_error *error) {
    peri_tree *tree = job->tree;
    if (tree->high[0] && wanted <= tree->point_capacity)
        return PERI_OK;
    if (wanted > INT32_MAX / 2)
        return PERI_FAIL(error,
                         "%zu heavy particles are too many for the tree of one process; use "
                         "periapse-mpi with more ranks",
                         wanted);
    const size_t capacity = tree->high[0] ? wanted + wanted / 4 : wanted;
    const size_t stride = peri_padded(capacity) + PERI_LANES + 16;
    const size_t columns = job->law->by_group ? 9 : 8;
    float *block = peri_alloc(stride, columns * sizeof(float), error);
    PERI_NEED(block);
    for (size_t k = 0; tree->high[0] && k < columns; k++)
        peri_copy_rows(block + k * stride,
                       tree->high[0] + k * (size_t)(tree->high[1] - tree->high[0]), kept,
                       sizeof(float));
    peri_free(tree->high[0]);
    for (size_t k = 0; k < 3; k++) {
        tree->high[k] = block + k * stride;
        tree->low[k] = block + (3 + k) * stride;
    }
    tree->mass = block + 6 * stride;
    tree->row = (void *)(block + 7 * stride);
    tree->softening = job->law->by_group ? block + 8 * stride : NULL;
    tree->point_capacity = capacity;
    return PERI_OK;
}

void peri_tree_expect(const peri_tree_builder *job, size_t count) {
    const peri_tree *tree = job->tree;
    if (count * 2 * sizeof *job->keys < job->key_bytes)
        peri_expect_unused(job->keys + 2 * count, job->key_bytes - count * 2 * sizeof *job->keys);
    const size_t stride = (size_t)(tree->high[1] - tree->high[0]);
    for (size_t k = 0; count < stride && k < (tree->softening ? 9U : 8U); k++)
        peri_expect_unused(tree->high[0] + k * stride + count, (stride - count) * sizeof(float));
}

peri_status peri_tree_create(peri_tree_builder *job, peri_tree *tree, size_t capacity,
                             peri_error *error) {
    job->tree = tree;
    *tree = (peri_tree){.cell_capacity = capacity / 6 + 16};
    PERI_TRY(peri_tree_reserve_points(job, 0, capacity, error));
    job->keys = peri_alloc(job->key_bytes = capacity * 2 * sizeof(uint64_t), 1, error);
    tree->cells = peri_alloc(tree->cell_capacity, sizeof(peri_cell), error);
    PERI_NEED(job->keys && tree->cells);
    return PERI_OK;
}

void peri_tree_free(peri_tree_builder *job) {
    peri_free(job->tree->high[0]);
    peri_free(job->tree->cells);
    peri_free(job->keys);
}

void peri_tree_for_rows(size_t count, peri_range_work *work, const void *context) {
    if (count > PERI_TASK_SIZE)
        peri_share_rows(count, work, context);
    else
        work(context, 0, count);
}

static void fetch_positions(const peri_tree_builder *job, int k, size_t first, size_t end) {
    const peri_tree *tree = job->tree;
    const peri_tree_sources sources = job->sources;
    const double *x = sources.x[k], origin = tree->origin[k], scale = tree->length_scale;
    const uint32_t *rows = tree->row;
    float *high = tree->high[k], *low = tree->low[k];
    enum { BATCH = 16, AHEAD = 64 };
    for (size_t from = first; from < end; from += BATCH) {
        uint32_t last = 0;
        const size_t to = from + BATCH < end ? from + BATCH : end;
        for (size_t i = from + AHEAD; i < from + AHEAD + BATCH && i < end; i++)
            __builtin_prefetch(x + (rows[i] < sources.own ? rows[i] : 0));
        for (size_t i = from; sources.guests && i < to; i++)
            last = rows[i] > last ? rows[i] : last;
        if (sources.guests && last >= sources.own) {
            for (size_t i = from; i < to; i++)
                peri_split((peri_source_x(&sources, rows[i], k) - origin) * scale, &high[i],
                           &low[i]);
            continue;
        }
#pragma omp simd
        for (size_t i = from; i < to; i++)
            peri_split((x[rows[i]] - origin) * scale, &high[i], &low[i]);
    }
}

/* Copies the particles in the tree's order, one column at a time to make the most of the cache. */
static void fetch(const void *context, size_t first, size_t end) {
    const peri_tree_builder *job = context;
    for (int k = 0; k < 3; k++)
        fetch_positions(job, k, first, end);
    const peri_tree *tree = job->tree;
    const peri_tree_sources sources = job->sources;
    const double scale = tree->mass_scale;
    if (job->equal_masses) {
        const float each = (float)(job->heaviest * scale);
#pragma omp simd
        for (size_t i = first; i < end; i++)
            tree->mass[i] = each;
    } else {
        for (size_t i = first; i < end; i++)
            tree->mass[i] = (float)(peri_source_mass(&sources, tree->row[i]) * scale);
    }
    for (size_t i = first; tree->softening && i < end; i++)
        tree->softening[i] = (float)(job->law->by_group[peri_source_group(&sources, tree->row[i])] *
                                     tree->length_scale);
}

static void fetch_unsorted(const void *context, size_t first, size_t end) {
    const peri_tree_builder *job = context;
    for (size_t i = first; i < end; i++)
        job->tree->row[i] = (uint32_t)i;
    fetch(job, first, end);
}

void peri_tree_load(peri_tree_builder *job) {
    if (job->tree->count > 0)
        peri_tree_for_rows(job->tree->count, fetch_unsorted, job);
}

static void merge_coincident(void *context, size_t index) {
    const peri_tree *tree = context;
    const peri_cell *cell = &tree->cells[index];
    if (!peri_is_one_point(cell))
        return;
    double total = 0;
    for (size_t i = cell->start; i < cell->start + cell->count; i++) {
        total += tree->mass[i];
        tree->mass[i] = 0;
    }
    tree->mass[cell->start] = (float)total;
}

void peri_tree_load_sorted(peri_tree_builder *job) {
    peri_tree_for_rows(job->tree->count, fetch, job);
    if (job->any_coincident)
        peri_tree_postorder_all(job->tree, 0, merge_coincident, job->tree);
}

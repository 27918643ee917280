#include "spatial/tree_build.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "model/narrow.h"

#include <gsl/gsl_statistics_double.h>

/* The scaled size of the scene. 1 / r^3 then fits a float from far below what a double resolves. */
#define SCENE_SIZE 0x1p20

peri_status peri_tree_create(peri_tree *tree, peri_keys *scratch, size_t capacity,
                             peri_error *error) {
    if (capacity > INT32_MAX / 2)
        return PERI_FAIL(error, "%zu heavy particles are too many for one tree", capacity);
    const size_t stride = peri_padded(capacity) + PERI_LANES + 16;
    float *block = peri_alloc(stride, 8 * sizeof(float), error);
    scratch->keys = peri_alloc(capacity, 2 * sizeof(uint64_t), error);
    *tree = (peri_tree){.high = {block}, .cell_capacity = capacity / 6 + 16};
    tree->cells = peri_alloc(tree->cell_capacity, sizeof(peri_cell), error);
    if (!block || !scratch->keys || !tree->cells)
        return PERI_FAILED;
    for (size_t k = 0; k < 3; k++) {
        tree->high[k] = block + k * stride;
        tree->low[k] = block + (3 + k) * stride;
    }
    tree->mass = block + 6 * stride;
    tree->row = (void *)(block + 7 * stride);
    scratch->spare = scratch->keys + capacity;
    return PERI_OK;
}

void peri_tree_free(peri_tree *tree, peri_keys *scratch) {
    peri_free(tree->high[0]);
    peri_free(tree->cells);
    peri_free(scratch->keys);
}

typedef struct loading {
    peri_tree *tree;
    const peri_columns *heavy;
    double length;
    bool finite;
    double extent[PERI_MOST_PIECES], mass[PERI_MOST_PIECES];
} loading;

/* A median keeps the origin, and so the finest digits, with the bulk when a particle flies off. */
static double middle_of(const double *values, size_t count) {
    double sample[31];
    const size_t taken = count < PERI_COUNT_OF(sample) ? count : PERI_COUNT_OF(sample);
    for (size_t i = 0; i < taken; i++) {
        const double value = values[i * count / taken];
        sample[i] = isfinite(value) ? value : 0;
    }
    return gsl_stats_median(sample, 1, taken);
}

static void measure_piece(void *context, size_t piece, size_t first, size_t end) {
    loading *job = context;
    const double *origin = job->tree->origin;
    double *const *x = job->heavy->x;
    double extent = 0, mass = 0, zero_if_finite = 0;
#pragma omp simd reduction(max : extent, mass) reduction(+ : zero_if_finite)
    for (size_t i = first; i < end; i++) {
        const double distance =
            fabs(x[0][i] - origin[0]) + fabs(x[1][i] - origin[1]) + fabs(x[2][i] - origin[2]);
        extent = peri_max(extent, distance);
        mass = peri_max(mass, job->heavy->mass[i]);
        zero_if_finite += 0 * distance;
    }
    job->extent[piece] = zero_if_finite == 0 ? extent : INFINITY;
    job->mass[piece] = mass;
}

static bool choose_frame(loading *job) {
    peri_tree *tree = job->tree;
    for (int k = 0; k < 3; k++)
        tree->origin[k] = middle_of(job->heavy->x[k], tree->count);
    const size_t pieces = peri_in_pieces(tree->count, measure_piece, job);
    double extent = job->length, mass = 0;
    for (size_t piece = 0; piece < pieces; piece++) {
        extent = peri_max(extent, job->extent[piece]);
        mass = peri_max(mass, job->mass[piece]);
    }
    tree->length_scale = SCENE_SIZE * peri_normaliser(extent);
    tree->mass_scale = peri_normaliser(mass * (double)tree->count);
    return isfinite(extent);
}

static void narrow_piece(void *context, size_t piece, size_t first, size_t end) {
    (void)piece;
    const loading *job = context;
    const peri_tree *tree = job->tree;
    for (int k = 0; k < 3; k++) {
        const double *x = job->heavy->x[k], origin = tree->origin[k], scale = tree->length_scale;
        float *high = tree->high[k], *low = tree->low[k];
#pragma omp simd
        for (size_t i = first; i < end; i++)
            peri_split((x[i] - origin) * scale, &high[i], &low[i]);
    }
    for (size_t i = first; i < end; i++) {
        tree->mass[i] = (float)(job->heavy->mass[i] * tree->mass_scale);
        tree->row[i] = (uint32_t)i;
    }
}

static void load(void *context) {
    loading *job = context;
    job->finite = choose_frame(job);
    if (job->finite)
        (void)peri_in_pieces(job->tree->count, narrow_piece, job);
}

bool peri_tree_load(peri_tree *tree, const peri_columns *heavy, double length) {
    loading job = {.tree = tree, .heavy = heavy, .length = length, .finite = true};
    tree->count = heavy->count;
    tree->cell_count = 0;
    if (tree->count > 0)
        peri_with_tasks(tree->count, load, &job);
    return job.finite;
}

typedef struct building {
    peri_tree *tree;
    peri_keys scratch;
} building;

static void merge_coincident(const peri_tree *tree, peri_cell *cell) {
    double total = 0;
    for (size_t i = cell->first; i < cell->first + cell->count; i++) {
        total += tree->mass[i];
        tree->mass[i] = 0;
    }
    tree->mass[cell->first] = (float)total;
    cell->points = 1;
}

/* How many keys have a zero in the highest bit in which they differ. */
static uint32_t lower_half(const uint64_t *keys, uint32_t count) {
    const uint64_t bit = (uint64_t)1 << (63 - __builtin_clzll(keys[0] ^ keys[count - 1]));
    uint32_t low = 0, high = count - 1;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (keys[middle] & bit)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A run whose keys are used up is sorted again within its own cube, so no clump is too small. */
static void split(const building *job, size_t index, uint32_t first, uint32_t count, bool keyed) {
    peri_tree *tree = job->tree;
    peri_cell *cell = &tree->cells[index];
    *cell = (peri_cell){.first = first, .count = count, .points = count};
    if (count <= PERI_LEAF)
        return;
    const uint64_t *keys = job->scratch.keys + first;
    if ((!keyed || keys[0] >> 32 == keys[count - 1] >> 32) &&
        !peri_morton_sort(tree, job->scratch, first, count)) {
        merge_coincident(tree, cell);
        return;
    }
    size_t end;
#pragma omp atomic capture
    end = tree->cell_count += 2;
    if (end > tree->cell_capacity)
        return;
    cell->child = (uint32_t)end - 2;
    const uint32_t lower = lower_half(keys, count);
    if (lower > PERI_TASK_SIZE) {
#pragma omp task
        split(job, end - 2, first, lower, true);
    } else {
        split(job, end - 2, first, lower, true);
    }
    split(job, end - 1, first + lower, count - lower, true);
}

static void build(void *context) {
    const building *job = context;
    job->tree->cell_count = 1;
    split(job, 0, 0, (uint32_t)job->tree->count, false);
}

peri_status peri_tree_build(peri_tree *tree, peri_keys scratch, const peri_columns *heavy,
                            peri_error *error) {
    while (tree->count > 0) {
        peri_with_tasks(tree->count, build, &(building){tree, scratch});
        if (tree->cell_count <= tree->cell_capacity)
            break;
        PERI_TRY(peri_reserve(&tree->cells, &tree->cell_capacity, tree->cell_count,
                              sizeof(peri_cell), error));
        /* From the same order again, so that the room there was changes no bit. */
        narrow_piece(&(loading){.tree = tree, .heavy = heavy}, 0, 0, tree->count);
    }
    return PERI_OK;
}

/* Brings the particles of each branch together on its rank, and builds the tree below it. */
#include "spatial/domain/decomposition.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "spatial/domain/merge.h"

enum { PACK_COST = 40 }; /* of a stray, as peri_parallel counts it */

int peri_rank_at(const peri_decomposition *self, uint32_t place) {
    const size_t ranks = (size_t)self->domains->comm->size;
    return (int)peri_lower_bound_u32(self->starts + 1, ranks - 1, (size_t)place + 1);
}

static peri_status assign_branches(peri_decomposition *self, peri_tree *tree, peri_error *error) {
    const peri_comm *comm = self->domains->comm;
    PERI_TRY(peri_provide(&self->own_branches, &self->own_capacity, self->branch_count,
                          sizeof(uint32_t), error));
    tree->branches = self->own_branches;
    tree->branch_count = self->first_branch = 0;
    int rank = 0;
    for (const peri_branch *branch = self->branches; branch < self->branches + self->branch_count;
         branch++) {
        while (rank <= branch->rank)
            self->starts[rank++] = branch->first;
        self->first_branch += branch->rank < comm->rank;
        if (branch->rank == comm->rank)
            self->own_branches[tree->branch_count++] = branch->own.index;
    }
    while (rank <= comm->size)
        self->starts[rank++] = (uint32_t)tree->total;
    tree->first = self->starts[comm->rank];
    tree->count = tree->point_count = self->starts[comm->rank + 1] - tree->first;
    return PERI_OK;
}

static peri_status list_strays(const peri_decomposition *self, peri_strays *strays,
                               peri_error *error) {
    const peri_comm *comm = self->domains->comm;
    const peri_branch *end = self->branches + self->branch_count;
    memset(strays->counts, 0, (size_t)comm->size * sizeof *strays->counts);
    size_t count = strays->count = 0;
    for (const peri_branch *branch = self->branches; branch < end; branch++)
        count += branch->rank != comm->rank ? branch->own.run.count : 0;
    PERI_TRY(peri_provide(&strays->rows, &strays->capacity, count, sizeof *strays->rows, error));
    for (const peri_branch *branch = self->branches; branch < end; branch++) {
        if (branch->rank == comm->rank)
            continue;
        strays->counts[branch->rank] += branch->own.run.count;
        for (size_t i = 0; i < branch->own.run.count; i++)
            strays->rows[strays->count++] = peri_key_row(&branch->own.run, i);
    }
    return PERI_OK;
}

peri_status peri_decompose(peri_decomposition *self, peri_tree_builder *builder,
                           peri_error *error) {
    peri_domains *domains = self->domains;
    const size_t ranks = (size_t)domains->comm->size, own = builder->sources.own;
    if (!self->starts)
        PERI_NEED(self->starts = peri_alloc(ranks + 1, sizeof *self->starts, error));
    PERI_NEED(peri_domain_scratch(domains->buffers, own * 2 * sizeof(uint64_t), error));
    PERI_TRY(peri_tree_reserve_points(builder, 0, own, error));
    PERI_TRY(peri_build_top(self, builder, error));
    PERI_TRY(assign_branches(self, builder->tree, error));
    self->strays =
        builder->tree->total == domains->all->total ? &domains->strays : &domains->subset_strays;
    return list_strays(self, self->strays, error);
}

typedef struct packing {
    const peri_decomposition *self;
    const peri_tree_sources *sources;
    const bool *wanted;
    peri_guest *guests;
} packing;

static void pack_strays(void *context, size_t first, size_t end) {
    const packing *job = context;
    const peri_tree_sources *sources = job->sources;
    for (size_t i = first; i < end; i++) {
        const size_t row = job->self->strays->rows[i];
        peri_guest *guest = &job->guests[i];
        for (int k = 0; k < 3; k++)
            guest->x[k] = sources->x[k][row];
        guest->mass = sources->mass[row];
        guest->index =
            sources->index[row] | (job->wanted && job->wanted[row] ? PERI_GUEST_WANTED : 0);
        guest->group = sources->group[row];
    }
}

static uint64_t row_mask_of(const peri_decomposition *self) {
    return ((uint64_t)1 << self->branches->own.run.row_bits) - 1;
}

static peri_status send_strays(peri_decomposition *self, const peri_tree_sources *sources,
                               const bool *wanted, peri_error *error) {
    peri_comm *comm = self->domains->comm;
    peri_domain_buffers *buffers = self->domains->buffers;
    PERI_TRY(peri_provide(&buffers->strays, &buffers->stray_capacity, self->strays->count,
                          sizeof(peri_guest), error));
    peri_guest *guest = buffers->strays;
    const uint64_t row_mask = row_mask_of(self);
    for (size_t k = 0; k < self->branch_count; k++) {
        const peri_keys *run = &self->branches[k].own.run;
        for (size_t i = 0; self->branches[k].rank != comm->rank && i < run->count; i++)
            guest++->key = (run->keys[i] & ~row_mask) | k;
    }
    peri_parallel_ranges(self->strays->count, PERI_TILE, PACK_COST, pack_strays,
                         &(packing){self, sources, wanted, buffers->strays});
    return peri_comm_exchange(comm, buffers->strays, self->strays->counts, sizeof(peri_guest),
                              &buffers->guests, error);
}

typedef struct building {
    const peri_decomposition *self;
    peri_tree_builder *builder;
    uint32_t *places; /* scratch, for each own branch */
} building;

/* Puts the guests' keys at the start of their branches. */
static void place_guests(const building *job) {
    const peri_decomposition *self = job->self;
    const peri_tree *tree = job->builder->tree;
    const peri_inbox *inbox = &self->domains->buffers->guests;
    const peri_guest *guests = inbox->items;
    const uint64_t row_mask = row_mask_of(self);
    for (size_t k = 0; k < tree->branch_count; k++)
        job->places[k] = self->branches[self->first_branch + k].first - (uint32_t)tree->first;
    for (size_t i = 0; i < inbox->count; i++)
        job->builder->keys[job->places[(guests[i].key & row_mask) - self->first_branch]++] =
            (guests[i].key & ~row_mask) | (job->builder->sources.own + i);
}

/* All sorts are stable, so one rank would have the keys in the order of their sorted bits, and then
 * in that of the scene. */
static void build_branch(const building *job, const peri_branch *branch) {
    peri_tree_builder *builder = job->builder;
    const peri_keys *own = &branch->own.run;
    const peri_key_order order = {own->unsorted_bits, row_mask_of(job->self), &builder->sources};
    peri_subtree whole = branch->own;
    whole.start = branch->first - (uint32_t)builder->tree->first;
    whole.run.count = branch->count;
    uint64_t *first = builder->keys + whole.start, *second = first + builder->tree->count;
    const size_t guests = branch->count - own->count;
    whole.run.spare = peri_merge_runs(&order, first, second, guests);
    whole.run.keys = whole.run.spare == first ? second : first;
    peri_merge_keys(&order, own->keys, own->count, whole.run.spare, guests, whole.run.keys);
    peri_subtree_split(builder, &whole);
}

static void start_tasks(void *context) {
    const building *job = context;
    for (size_t k = 0; k < job->builder->tree->branch_count; k++) {
#pragma omp task firstprivate(job, k)
        build_branch(job, &job->self->branches[job->self->first_branch + k]);
    }
}

peri_status peri_build_branches(peri_decomposition *self, peri_tree_builder *builder,
                                const bool *wanted, peri_error *error) {
    peri_tree *tree = builder->tree;
    PERI_TRY(send_strays(self, &builder->sources, wanted, error));
    const peri_inbox *guests = &self->domains->buffers->guests;
    self->domains->counted.guests += (int64_t)guests->count;
    builder->sources.guests = guests->count ? guests->items : NULL;
    PERI_TRY(peri_provide(&builder->keys, &builder->key_bytes,
                          (builder->sources.own + guests->count) * 2 * sizeof(uint64_t), 1, error));
    PERI_TRY(peri_tree_reserve_points(builder, 0, tree->count, error));
    PERI_SCOPED(peri_free_at)
    uint32_t *places = peri_alloc(tree->branch_count, sizeof *places, error);
    PERI_NEED(places);
    building job = {self, builder, places};
    do {
        PERI_TRY(peri_reserve(&tree->cells, &tree->cell_capacity, tree->cell_count,
                              sizeof(peri_cell), error));
        tree->cell_count = tree->top_count;
        place_guests(&job);
        peri_with_tasks(tree->count, start_tasks, &job);
    } while (tree->cell_count > tree->cell_capacity);
    peri_tree_load_sorted(builder);
    return PERI_OK;
}

void peri_decomposition_free(peri_decomposition *self) {
    peri_free(self->branches);
    peri_free(self->starts);
    peri_free(self->own_branches);
}

/* The top of the tree. Each rank sorts its own rows by the digits that one rank would sort all by,
 * and reductions tell how many particles each cell has. Only cells that a cut between two domains
 * runs through are divided here, all of them in the same rounds. */
#include "spatial/domain/decomposition.h"

#include "base/parallel.h"

#include <stdlib.h>

enum {
    CUT_PRECISION = 256,  /* a cut may move by one part in this many of a rank's particles */
    MOST_BUCKETS = 16384, /* in one round, unless each cell then had under NARROWEST bits */
    NARROWEST = 4,
    BOUNDS = 6
};

_Static_assert(PERI_SMALL_CELL >= 1 << PERI_WIDEST_DIGIT, "top cells are sorted by whole digits");

/* What must be known of an open cell's particles on all ranks before it can be divided. */
typedef enum need { HISTOGRAM, BOX, SOFTENING } need;

typedef struct open_cell {
    peri_branch branch;
    int agreed;      /* its keys are the same from this bit up, */
    uint64_t prefix; /* and are this there */
    peri_box cube;   /* to which the keys refer */
    need need;
    int width;      /* of the histogram, in bits */
    double allowed; /* the range of its softenings */
    peri_softening_sides sides;
    bool divisible; /* by its new keys, or by softening */
    int64_t *counts;
    double *bounds;
} open_cell;

typedef struct cell_list {
    open_cell *items;
    size_t count, capacity;
} cell_list;

typedef struct top_job {
    peri_decomposition *self;
    peri_tree_builder *builder;
    cell_list open, next;
    int64_t *counts;
    double *bounds;
    size_t count_capacity, bound_capacity;
    peri_domain_cell *planes;
    size_t plane_capacity;
    void (*work)(const struct top_job *job, open_cell *cell);
    peri_error *error;
} top_job;

static void free_job(top_job *job) {
    peri_free(job->open.items);
    peri_free(job->next.items);
    peri_free(job->counts);
    peri_free(job->bounds);
    peri_free(job->planes);
}

/* Work on this rank's keys. */

/* The first key whose `width` bits from `shift` on are at least `bucket`. */
static uint32_t seek_bucket(const peri_keys *run, int shift, int width, size_t bucket) {
    uint32_t low = 0, high = run->count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if ((run->keys[middle] >> shift & (((uint64_t)1 << width) - 1)) < bucket)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t *scratch_for(const top_job *job, const open_cell *cell, uint32_t *small) {
    const peri_subtree *own = &cell->branch.own;
    return own->run.count < 1 << PERI_WIDEST_DIGIT ? small : job->builder->tree->row + own->start;
}

static void measure_cell(const top_job *job, open_cell *cell) {
    peri_keys *run = &cell->branch.own.run;
    uint32_t small[1 << PERI_WIDEST_DIGIT];
    if (cell->need == BOX) {
        const peri_box box = peri_morton_bound(run, &job->builder->sources);
        for (int k = 0; k < 3; k++) {
            cell->bounds[k] = -box.least[k];
            cell->bounds[3 + k] = box.most[k];
        }
    } else if (cell->need == SOFTENING) {
        const peri_softening_sides own = peri_mark_softening(job->builder, &cell->branch.own);
        const double bounds[BOUNDS] = {-own.least, own.most_below, -own.least_above, own.most};
        memcpy(cell->bounds, bounds, sizeof bounds);
        cell->sides = own;
        cell->counts[0] = (int64_t)own.below;
    } else {
        if (cell->agreed == run->unsorted_bits)
            peri_morton_sort_further(run, cell->branch.count, scratch_for(job, cell, small));
        if (cell->width > cell->agreed - run->unsorted_bits)
            cell->width = cell->agreed - run->unsorted_bits;
        for (size_t bucket = 0; bucket <= (size_t)1 << cell->width; bucket++)
            cell->counts[bucket] =
                seek_bucket(run, cell->agreed - cell->width, cell->width, bucket);
    }
}

/* After the reductions. */
static void sort_cell(const top_job *job, open_cell *cell) {
    peri_subtree *own = &cell->branch.own;
    const double *bounds = cell->bounds;
    uint32_t small[1 << PERI_WIDEST_DIGIT];
    if (cell->need == BOX) {
        cell->cube =
            (peri_box){{-bounds[0], -bounds[1], -bounds[2]}, {bounds[3], bounds[4], bounds[5]}};
        cell->divisible = !peri_box_is_point(job->builder->tree, &cell->cube) &&
                          peri_morton_key(&own->run, &job->builder->sources, &cell->cube, false);
    } else if (cell->need == SOFTENING) {
        cell->sides = (peri_softening_sides){cell->sides.middle, -bounds[0], bounds[1],
                                             -bounds[2],         bounds[3],  cell->sides.below};
        cell->divisible =
            peri_sort_by_softening(own, &cell->sides, cell->allowed, scratch_for(job, cell, small));
    }
}

static void start_tasks(void *context) {
    const top_job *job = context;
    for (size_t i = 0; i < job->open.count; i++) {
#pragma omp task firstprivate(job, i)
        job->work(job, &job->open.items[i]);
    }
}

static void for_open_cells(top_job *job, void (*work)(const top_job *job, open_cell *cell)) {
    size_t rows = 0;
    for (size_t i = 0; i < job->open.count; i++)
        rows += job->open.items[i].branch.own.run.count;
    job->work = work;
    peri_with_tasks(rows, start_tasks, job);
}

/* Decisions, which all ranks take alike. */

/* The last rank whose domain should start at or before a place. */
static int rank_by_cuts(const top_job *job, size_t place) {
    const peri_domains *domains = job->self->domains;
    int low = 0, high = domains->comm->size;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (peri_domain_start(domains, middle, job->builder->tree->total) <= place)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static bool is_cut(const top_job *job, const peri_branch *cell) {
    const size_t margin =
        job->builder->tree->total / (size_t)job->self->domains->comm->size / CUT_PRECISION;
    return cell->count > PERI_SMALL_CELL && cell->count > 2 * margin + 1 &&
           rank_by_cuts(job, cell->first + margin) !=
               rank_by_cuts(job, cell->first + cell->count - 1 - margin);
}

static peri_status add_branch(top_job *job, peri_branch branch) {
    peri_decomposition *self = job->self;
    PERI_TRY(peri_reserve(&self->branches, &self->branch_capacity, self->branch_count + 1,
                          sizeof branch, job->error));
    branch.rank = rank_by_cuts(job, branch.first + branch.count / 2);
    self->branches[self->branch_count++] = branch;
    job->planes[branch.own.index] = (peri_domain_cell){.axis = branch.rank};
    return PERI_OK;
}

static peri_status keep_open(top_job *job, open_cell cell, need kind) {
    cell_list *next = &job->next;
    PERI_TRY(peri_reserve(&next->items, &next->capacity, next->count + 1, sizeof cell, job->error));
    cell.need = kind == HISTOGRAM && cell.agreed == cell.branch.own.run.row_bits ? BOX : kind;
    next->items[next->count++] = cell;
    return PERI_OK;
}

static void enter_cell(const top_job *job, const peri_branch *cell) {
    job->builder->tree->cells[cell->own.index] = (peri_cell){.first = cell->first,
                                                             .count = cell->count,
                                                             .start = PERI_ABSENT,
                                                             .parent = cell->own.parent};
}

static peri_status reserve_top(top_job *job, size_t more) {
    peri_tree *tree = job->builder->tree;
    tree->top_count += more;
    PERI_TRY(peri_reserve(&tree->cells, &tree->cell_capacity, tree->top_count, sizeof *tree->cells,
                          job->error));
    return peri_reserve(&job->planes, &job->plane_capacity, tree->top_count, sizeof *job->planes,
                        job->error);
}

/* `cell` becomes its first child, with `lower` particles in all and `own_lower` on this rank. */
static peri_status halve(top_job *job, open_cell *cell, open_cell *high, uint32_t lower,
                         uint32_t own_lower, peri_domain_cell plane) {
    peri_tree *tree = job->builder->tree;
    const uint32_t index = cell->branch.own.index;
    plane.child = (uint32_t)tree->top_count;
    PERI_TRY(reserve_top(job, 2));
    tree->cells[index].child = plane.child;
    job->planes[index] = plane;
    *high = *cell;
    high->branch.own = peri_subtree_halve(&cell->branch.own, plane.child, own_lower,
                                          cell->need == SOFTENING ? &cell->sides : NULL);
    cell->branch.count = lower;
    high->branch.first += lower;
    high->branch.count -= lower;
    enter_cell(job, &cell->branch);
    enter_cell(job, &high->branch);
    return PERI_OK;
}

/* Where the keys of a cell start to have a one in `bit`. */
static peri_domain_cell plane_of(const open_cell *cell, int bit) {
    const peri_keys *run = &cell->branch.own.run;
    const uint64_t key = (cell->prefix | (uint64_t)1 << bit) >> run->row_bits;
    const int level = (bit - run->row_bits) % 3, axis = 2 - level;
    uint64_t coordinate = 0;
    for (int k = 0; 3 * k + level < 63; k++)
        coordinate |= (key >> (3 * k + level) & 1) << k;
    return (peri_domain_cell){cell->cube.least[axis] + (double)coordinate * run->resolution, 0,
                              axis};
}

/* Divides a cell as far as the histogram reaches. `before` counts the particles before each of the
 * buckets that its next `width` bits make. */
static peri_status divide_in_space(top_job *job, open_cell cell, const int64_t *before, int width) {
    if (!is_cut(job, &cell.branch))
        return add_branch(job, cell.branch);
    for (; width > 0; width--) {
        const peri_subtree *own = &cell.branch.own;
        const int bit = cell.agreed - 1;
        const size_t half = (size_t)1 << (width - 1);
        const uint32_t lower = (uint32_t)(before[half] - before[0]);
        if (lower == 0 || lower == cell.branch.count) {
            cell.agreed = bit;
            cell.prefix |= (uint64_t)(lower == 0) << bit;
            before += lower == 0 ? half : 0;
            continue;
        }
        cell.allowed = peri_softening_range(job->builder, &own->run, bit);
        if (own->most - own->least > cell.allowed)
            return keep_open(job, cell, SOFTENING);
        cell.agreed = bit;
        open_cell high;
        PERI_TRY(halve(job, &cell, &high, lower, seek_bucket(&own->run, bit, 1, 1),
                       plane_of(&cell, bit)));
        high.prefix |= (uint64_t)1 << bit;
        PERI_TRY(divide_in_space(job, cell, before, width - 1));
        return divide_in_space(job, high, before + half, width - 1);
    }
    return keep_open(job, cell, HISTOGRAM);
}

static peri_status decide(top_job *job, open_cell cell) {
    const peri_subtree *own = &cell.branch.own;
    if (cell.need == HISTOGRAM)
        return divide_in_space(job, cell, cell.counts, cell.width);
    if (cell.need == BOX) {
        cell.agreed = own->run.unsorted_bits;
        cell.prefix = 0;
        return cell.divisible ? keep_open(job, cell, HISTOGRAM) : add_branch(job, cell.branch);
    }
    if (!cell.divisible)
        return keep_open(job, cell, own->most - own->least > cell.allowed ? SOFTENING : HISTOGRAM);
    /* Both children fill the same space, so a place is looked up in the larger. */
    const uint32_t lower = (uint32_t)cell.counts[0];
    const peri_domain_cell plane = {.plane = lower > cell.branch.count / 2 ? INFINITY : -INFINITY};
    open_cell high;
    PERI_TRY(halve(job, &cell, &high, lower, (uint32_t)cell.sides.below, plane));
    PERI_TRY(divide_in_space(job, cell, NULL, 0));
    return divide_in_space(job, high, NULL, 0);
}

static peri_status take_round(top_job *job) {
    peri_comm *comm = job->self->domains->comm;
    const size_t cells = job->open.count;
    int width = PERI_WIDEST_DIGIT;
    while (width > NARROWEST && cells << width > MOST_BUCKETS)
        width--;
    const size_t each = ((size_t)1 << width) + 1;
    PERI_TRY(peri_reserve(&job->counts, &job->count_capacity, cells * each, sizeof(int64_t),
                          job->error));
    PERI_TRY(peri_reserve(&job->bounds, &job->bound_capacity, cells * BOUNDS, sizeof(double),
                          job->error));
    size_t counts = 0, bounds = 0;
    for (open_cell *cell = job->open.items; cell < job->open.items + cells; cell++) {
        cell->width = width;
        cell->counts = job->counts + counts;
        cell->bounds = job->bounds + bounds;
        counts += cell->need == HISTOGRAM ? each : cell->need == SOFTENING;
        bounds += cell->need == HISTOGRAM ? 0 : BOUNDS;
    }
    memset(job->counts, 0, counts * sizeof *job->counts);
    for_open_cells(job, measure_cell);
    if (counts)
        peri_comm_sum(comm, job->counts, counts);
    peri_comm_max(comm, job->bounds, bounds);
    PERI_TRY(peri_comm_status(comm, job->error));
    if (bounds)
        for_open_cells(job, sort_cell);
    for (size_t i = 0; i < cells; i++)
        PERI_TRY(decide(job, job->open.items[i]));
    return PERI_OK;
}

static int along_the_curve(const void *a, const void *b) {
    const peri_branch *first = a, *second = b;
    return (first->first > second->first) - (first->first < second->first);
}

static void find_core(peri_domains *domains, const peri_tree *tree) {
    for (int k = 0; k < 3; k++) {
        domains->core_least[k] = -INFINITY;
        domains->core_most[k] = INFINITY;
    }
    domains->core = 0;
    for (const peri_domain_cell *cell = domains->cells; cell->child;
         cell = &domains->cells[domains->core]) {
        const bool second = tree->cells[cell->child + 1].count > tree->cells[cell->child].count;
        if (tree->cells[cell->child + second].count < tree->total / 4 * 3)
            return;
        domains->core = cell->child + second;
        if (second)
            domains->core_least[cell->axis] =
                peri_max(domains->core_least[cell->axis], cell->plane);
        else
            domains->core_most[cell->axis] = peri_min(domains->core_most[cell->axis], cell->plane);
    }
}

peri_status peri_build_top(peri_decomposition *self, peri_tree_builder *builder,
                           peri_error *error) {
    PERI_SCOPED(free_job) top_job job = {.self = self, .builder = builder, .error = error};
    const peri_subtree all = peri_root_subtree(builder, self->domains->buffers->scratch);
    const open_cell root = {.branch = {.own = all, .count = (uint32_t)builder->tree->total},
                            .agreed = all.run.unsorted_bits,
                            .cube = builder->box};
    self->branch_count = builder->tree->top_count = 0;
    PERI_TRY(reserve_top(&job, 1));
    enter_cell(&job, &root.branch);
    PERI_TRY(divide_in_space(&job, root, NULL, 0));
    while (job.next.count) {
        const cell_list done = job.open;
        job.open = job.next;
        job.next = (cell_list){done.items, 0, done.capacity};
        PERI_TRY(take_round(&job));
    }
    qsort(self->branches, self->branch_count, sizeof *self->branches, along_the_curve);
    peri_domains *domains = self->domains;
    if (builder->tree->total == domains->all->total) {
        peri_domain_cell *old = domains->cells;
        domains->cells = job.planes;
        job.planes = old;
        find_core(domains, builder->tree);
    }
    return PERI_OK;
}

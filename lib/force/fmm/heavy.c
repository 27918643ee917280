/* The forces on the heavy particles: L2P and P2P in each leaf of the walk. */
#include "force/fmm/divided/divided.h"

#include "base/parallel.h"

/* A wide leaf in the outskirts would open a dense core into many small sources, whose errors add
 * up. So a source that is smaller than the leaf and has more particles than this is deferred, and
 * each particle of the leaf traverses it by itself. */
enum { WORTH_A_WALK = 192 };
enum { FEW_ACTIVE = 4 };

/* The particles of a large cell share the cost of a source, so accuracy is cheap there. They also
 * share its error, which would move them as a whole. So the leaves get most of the tolerance. */
static float share_of_tolerance(const peri_cell *cell) {
    if (cell->count <= PERI_LEAF)
        return 1;
    const float root = sqrtf(sqrtf((float)PERI_LEAF / (float)cell->count));
    return root * sqrtf(root);
}

static peri_receiver receiver_for(const peri_fmm *fmm, const peri_cell *cell) {
    peri_receiver receiver = peri_fmm_receiver(fmm, share_of_tolerance(cell) * fmm->strictness *
                                                        peri_demand_of(fmm, cell)->weakest);
    if (!cell->child) { /* which are needed after M2L */
        __builtin_prefetch(fmm->tree.row + cell->start);
        __builtin_prefetch(fmm->tree.row + cell->start + peri_leaf_points(cell) / 2);
        __builtin_prefetch(fmm->tree.row + cell->start + peri_leaf_points(cell) - 1);
    } else {
        __builtin_prefetch(fmm->demands + cell->child + 1);
    }
    receiver.open_above = (cell->child ? 1.3F : 0.6F) * cell->radius;
    /* The error of a parent is overestimated more than that of a leaf. */
    receiver.for_parents = cell->child ? 0 : 0.5F;
    receiver.open_up_to = cell->child ? 0 : WORTH_A_WALK;
    return receiver;
}

/* The local expansion and deferred sources that particles start from: of their leaf, or of a cell
 * with few active ones. */
typedef struct inheritance {
    size_t cell;
    const float *local;
    const uint32_t *left;
    size_t count;
} inheritance;

static peri_remainder *copy_of(peri_walk *walk, const inheritance *from) {
    const size_t terms = peri_term_count(walk->order);
    peri_error ignored;
    peri_remainder *kept = peri_alloc(
        1, sizeof *kept + terms * sizeof *from->local + from->count * sizeof *from->left, &ignored);
    if (!kept) {
        peri_walk_fail(walk);
        return NULL;
    }
    kept->count = from->count;
    kept->cells = (void *)(kept->local + terms);
    memcpy(kept->local, from->local, terms * sizeof *from->local);
    memcpy(kept->cells, from->left, from->count * sizeof *from->left);
    return kept;
}

/* Moves the leaves to the front, and returns how many they are. */
static size_t leaves_first(const peri_tree *tree, uint32_t *cells, size_t count) {
    size_t leaves = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t cell = cells[i];
        if (tree->cells[cell].child)
            continue;
        cells[i] = cells[leaves];
        cells[leaves++] = cell;
    }
    return leaves;
}

static size_t wanted_points(const peri_fmm *fmm, const peri_cell *leaf, peri_point *points) {
    const peri_tree *tree = &fmm->tree;
    const bool *wanted = fmm->targets.wanted;
    size_t count = 0;
    for (uint32_t i = leaf->start; i < leaf->start + peri_leaf_points(leaf); i++)
        if (!wanted || wanted[tree->row[i]] || peri_is_one_point(leaf))
            peri_tree_point(&fmm->field, i, &points[count++]);
    return count;
}

/* Coincident particles share a force, and sit in each other's potential. */
static void store_coincident(const peri_fmm *fmm, const peri_cell *leaf, const peri_point *point) {
    const peri_tree_sources *sources = &fmm->builder.sources;
    const peri_law *law = &fmm->among_heavy;
    const uint32_t *rows = fmm->tree.row + leaf->start;
    const double size = law->by_group ? law->by_group[peri_source_group(sources, rows[0])] : 0;
    const double depth =
        -fmm->tree.mass_scale / fmm->tree.length_scale * peri_law_pair(law, 0, size).potential;
    double mass = 0;
    for (size_t i = 0; i < leaf->count; i++)
        mass += peri_source_mass(sources, rows[i]);
    for (size_t i = 0; i < leaf->count; i++) {
        peri_point own = *point;
        own.sum[3] += (float)(depth * (mass - peri_source_mass(sources, rows[i])));
        memcpy(peri_fmm_sum_of(fmm, rows[i]), own.sum, sizeof own.sum);
    }
}

static inline void store(const peri_fmm *fmm, const peri_cell *leaf, const peri_point *point) {
    if (!peri_is_one_point(leaf))
        memcpy(peri_fmm_sum_of(fmm, fmm->tree.row[point->index]), point->sum, sizeof point->sum);
    else
        store_coincident(fmm, leaf, point);
}

/* A point starts again from the root if its force is much weaker than the estimate, as where the
 * attractions cancel. So does one of a very close pair in two leaves, which may coincide in floats
 * unless it is measured from the point itself. */
static inline void verify(peri_walker *walker, double expected, peri_point *point) {
    const peri_vec3 a = {point->sum[0], point->sum[1], point->sum[2]};
    const double square = peri_dot(a, a), least = 0.6 * expected;
    if ((square >= least * least && square < INFINITY) || walker->blocked)
        return;
    /* The errors of the sources do not cancel with their forces, hence the margin. */
    const double found = square < INFINITY ? peri_max(sqrt(square), expected / 64) : expected;
    memset(point->sum, 0, sizeof point->sum);
    peri_fmm_accelerate_point(walker, point, (float)(found / 8), &(uint32_t){0}, 1);
}

/* A point that has to wait for cells of other ranks, with its sum so far. */
typedef struct waiting_point {
    peri_point point;
    uint32_t leaf;
    peri_cell_list sources; /* that it has yet to take by itself */
    bool done;
} waiting_point;

typedef struct heavy_walk {
    peri_walk walk;
    waiting_point *waiting;
    size_t waiting_count, waiting_capacity;
} heavy_walk;

/* Takes `cells` for the point alone, and stores its sum unless it is blocked. */
static inline bool finish_point(peri_walker *walker, const peri_cell *leaf, float expected,
                                peri_point point, const uint32_t *cells, size_t count) {
    walker->blocked = false;
    if (count)
        peri_fmm_accelerate_point(walker, &point, peri_demand_of(walker->fmm, leaf)->weakest, cells,
                                  count);
    verify(walker, expected, &point);
    if (!walker->blocked)
        store(walker->fmm, leaf, &point);
    return !walker->blocked;
}

static void put_off(heavy_walk *self, size_t leaf, const peri_point *point, const uint32_t *cells,
                    size_t count) {
    waiting_point own = {.point = *point, .leaf = (uint32_t)leaf};
    peri_error ignored;
    if (count)
        peri_cell_list_add(&own.sources, cells, count);
#pragma omp critical(peri_fmm_waiting)
    if (!own.sources.failed &&
        peri_reserve(&self->waiting, &self->waiting_capacity, self->waiting_count + 1, sizeof own,
                     &ignored) == PERI_OK) {
        self->waiting[self->waiting_count++] = own;
    } else {
        peri_free(own.sources.cells);
        peri_walk_fail(&self->walk);
    }
}

/* `receiver` is NULL where the sources are those of a larger cell, so that the points share none.
 */
static void accelerate_leaf(heavy_walk *self, peri_walker *walker, size_t index,
                            const peri_receiver *receiver, const inheritance *from, size_t leaves) {
    const peri_fmm *fmm = walker->fmm;
    const peri_cell *leaf = &fmm->tree.cells[index];
    peri_point points[PERI_LEAF];
    const size_t count = wanted_points(fmm, leaf, points);
    /* The rows are scattered in memory, so they are prefetched during P2P. */
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(peri_fmm_sum_of(fmm, fmm->tree.row[points[i].index]), 1, 2);
    const float expected = peri_fmm_least_expected(fmm, leaf);
    fmm->kernels->l2p(fmm->field.order, &fmm->tree.cells[from->cell], from->local, points, count);
    walker->blocked = false;
    if (receiver)
        peri_fmm_add_pairs(walker, receiver, from->left, leaves, points, count);
    if (walker->blocked) /* the dry walk rules it out */
        peri_walk_fail(&self->walk);
    for (const peri_point *point = points; point < points + count; point++)
        if (!finish_point(walker, leaf, expected, *point, from->left + leaves,
                          from->count - leaves))
            put_off(self, index, point, from->left + leaves, from->count - leaves);
}

/* Where few particles are active, each traverses the tree by itself, which is cheaper than
 * expansions that are hardly read. The cells are no longer active afterwards. The recursion nests
 * only where both children are active, so under FEW_ACTIVE times. */
static void accelerate_singly(heavy_walk *self, peri_walker *walker, const inheritance *from,
                              size_t index) {
    const peri_tree *tree = &walker->fmm->tree;
    peri_demand *demands = walker->fmm->demands;
    while (demands[index].active && peri_tree_shares(tree, &tree->cells[index])) {
        const size_t child = tree->cells[index].child;
        demands[index].active = 0;
        if (!child) {
            accelerate_leaf(self, walker, index, NULL, from, 0);
            return;
        }
        if (demands[child].active && demands[child + 1].active)
            accelerate_singly(self, walker, from, child);
        index = child + (demands[child + 1].active > 0);
    }
}

static bool visit(peri_walk *walk, peri_walker *walker, size_t index, const peri_receiver *receiver,
                  /* NOLINTNEXTLINE(readability-non-const-parameter): peri_walk sets its type */
                  float *local, uint32_t *left, size_t count) {
    const peri_fmm *fmm = walk->fmm;
    const peri_cell *cell = &fmm->tree.cells[index];
    const uint32_t active = fmm->demands[index].active;
    const inheritance own = {index, local, left, count};
    if (fmm->targets.for_light)
        fmm->remainders[index] = copy_of(walk, &own);
    if (cell->child && active <= FEW_ACTIVE)
        accelerate_singly((heavy_walk *)walk, walker, &own, index);
    if (!cell->child && active &&
        peri_distribution_owns(&fmm->targets.distribution, cell->first, cell->count))
        accelerate_leaf((heavy_walk *)walk, walker, index, receiver, &own,
                        leaves_first(&fmm->tree, left, count));
    return cell->child != 0;
}

/* What single active particles and those that start again will need is left for them to ask. */
static bool foresee(peri_walker *walker, size_t index, uint32_t *left, size_t count) {
    const peri_fmm *fmm = walker->fmm;
    const peri_cell *cell = &fmm->tree.cells[index];
    const uint32_t active = fmm->demands[index].active;
    if (cell->child || !active)
        return cell->child && (active > FEW_ACTIVE || fmm->targets.for_light);
    const size_t leaves = leaves_first(&fmm->tree, left, count);
    peri_fmm_add_pairs(walker, NULL, left, leaves, NULL, 0);
    if (leaves == count)
        return false;
    peri_point points[PERI_LEAF];
    peri_walker single = {.fmm = fmm, .dry = true};
    for (size_t i = wanted_points(fmm, cell, points); i-- > 0;)
        peri_fmm_accelerate_point(&single, &points[i], fmm->demands[index].weakest, left + leaves,
                                  count - leaves);
    if (single.blocked)
        peri_cell_list_add(walker->unopened, left + leaves, count - leaves);
    return false;
}

static void try_again(void *context, size_t i) {
    heavy_walk *self = context;
    waiting_point *own = &self->waiting[i];
    peri_walker walker = {.fmm = self->walk.fmm};
    const peri_cell *leaf = &walker.fmm->tree.cells[own->leaf];
    own->done = own->done || finish_point(&walker, leaf, peri_fmm_least_expected(walker.fmm, leaf),
                                          own->point, own->sources.cells, own->sources.count);
    __atomic_fetch_add(&self->walk.work, walker.work, __ATOMIC_RELAXED);
}

static void free_walk(heavy_walk *self) {
    for (size_t i = 0; i < self->waiting_count; i++)
        peri_free(self->waiting[i].sources.cells);
    peri_free(self->waiting);
}

peri_status peri_fmm_sum_heavy(peri_fmm *fmm, int64_t *work, peri_error *error) {
    enum { POINT_COST = 10000 };
    const peri_fmm_targets *targets = &fmm->targets;
    PERI_SCOPED(free_walk)
    heavy_walk self = {.walk = {.fmm = fmm,
                                .order = fmm->field.order,
                                .distribution = targets->for_light ? NULL : &targets->distribution,
                                .receiver = receiver_for,
                                .visit = visit,
                                .foresee = foresee,
                                .takes_pairs = true,
                                .task_size = 4 * (size_t)PERI_LEAF}};
    PERI_TRY(peri_fmm_walk(&self.walk, error));
    for (bool any = fmm->divided; any;) {
        PERI_TRY(peri_fmm_fetch(fmm, &any, error));
        peri_parallel(self.waiting_count, POINT_COST, try_again, &self);
    }
    *work += self.walk.work;
    return PERI_OK;
}

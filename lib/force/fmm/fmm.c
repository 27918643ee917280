/* The fast multipole method (FMM) as a force method: its keys, its choice of order, and the upward
 * pass. */
#include "base/rows.h"
#include "force/fmm/divided/divided.h"

/* Up to FEW_ROWS targets, direct sums cost less than building the tree. */
enum { FEW_ROWS = 448 };

#define TARGET_COST 500.0 /* in pair forces */
#define LEAST_TOLERANCE 1e-5
#define ROUGH_PAIRS_FROM 1.5e-3
/* Over the root of the tolerance: a cell of fewer softening lengths is divided by softening. The
 * error of mixing them falls with the square of the distance. */
#define MIXED_ABOVE 0.3

const peri_param peri_fmm_params[] = {
    {PERI_KEY(REAL, peri_fmm_config, tolerance), .range = PERI_FRACTION, .fallback = "5e-3",
     .doc = "For `fmm`: the relative force error that 99% of the particles stay within, from 1e-5 "
            "up."},
    {0},
};

/* The cheapest order for each range of tolerances, and the error that one source may cause by the
 * kernels' estimate. That is `strictness` at the range's smallest tolerance, and rises as its
 * `power`, which is above 1 because a finer tolerance takes more sources, whose errors add up. All
 * are fitted to the scenes of tests/force/test_fmm.py, and to larger ones. */
static const struct order_choice {
    double tolerance;
    int order;
    double strictness, power;
} order_choices[] = {{5e-3, 5, 0.048, 1},
                     {1.5e-3, 5, 7e-3, 1.6},
                     {1e-4, 7, 4.5e-4, 1.3},
                     {LEAST_TOLERANCE, 7, 1.8e-5, 1.4}};

static double tolerance_of(const void *config) {
    return ((const peri_fmm_config *)config)->tolerance;
}

static void free_remainders(const void *context, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        peri_free(((peri_remainder *const *)context)[i]);
}

static void drop_remainders(peri_fmm *self) {
    peri_for_rows(self->remainder_count, free_remainders, self->remainders);
    peri_free(self->remainders);
    self->remainders = NULL;
    self->remainder_count = 0;
}

static void destroy(void *instance) {
    peri_fmm *self = instance;
    if (--self->users > 0)
        return;
    drop_remainders(self);
    peri_tree_free(&self->builder);
    peri_free(self->field.moments);
    peri_free(self->demands);
    peri_free(self->requested);
    peri_free(self->wanted);
    peri_fmm_ranks_free(self->ranks);
    peri_free(self);
}

static peri_status create(void **instance, const peri_force_setup *setup, size_t heavy,
                          peri_error *error) {
    /* Without light particles no tree is read after its force sum, so all force snapshots share
     * one. */
    if (*setup->shared) {
        peri_fmm *shared = *instance = *setup->shared;
        shared->users++;
        return PERI_OK;
    }
    peri_fmm *self = *instance = peri_alloc(1, sizeof *self, error);
    PERI_NEED(self);
    if (!setup->has_light)
        *setup->shared = self;
    const double tolerance = tolerance_of(setup->config);
    const struct order_choice *choice = order_choices;
    while (tolerance < choice->tolerance)
        choice++;
    *self = (peri_fmm){.kernels = setup->kernels->multipole,
                       .field = {.tree = &self->tree,
                                 .order = choice->order,
                                 .law = &setup->law,
                                 .rough_pairs = tolerance >= ROUGH_PAIRS_FROM},
                       .strictness = (float)(choice->strictness *
                                             pow(tolerance / choice->tolerance, choice->power)),
                       .setup = setup,
                       .users = 1};
    self->among_heavy = peri_law_among_heavy(&setup->law);
    self->builder.law = &self->among_heavy;
    self->builder.mixed_above = MIXED_ABOVE / sqrt(tolerance);
    /* With room for what a rank fetches, since growing would hold the tree twice. */
    return peri_tree_create(&self->builder, &self->tree, setup->domains ? heavy + heavy / 2 : heavy,
                            error);
}

/* P2M in a leaf, and M2M elsewhere. */
static void upward_cell(void *context, size_t index) {
    const peri_fmm *self = context;
    const peri_tree *tree = &self->tree;
    const peri_cell *cell = &tree->cells[index];
    peri_demand *demands = self->demands;
    if (cell->child) {
        demands[index].active = demands[cell->child].active + demands[cell->child + 1].active;
    } else {
        demands[index].active = self->targets.wanted ? 0 : cell->count;
        for (size_t i = 0; self->targets.wanted && i < cell->count; i++)
            demands[index].active += self->targets.wanted[tree->row[cell->start + i]];
    }
    self->kernels->upward(&self->field, index);
}

/* Moves the first `kept` items of an array to a new one. */
static bool regrow(void *array, size_t kept, size_t capacity, size_t size, peri_error *error) {
    void *old, *fresh = peri_alloc(capacity, size, error);
    if (!fresh)
        return false;
    memcpy(&old, array, sizeof old);
    peri_copy_rows(fresh, old, kept, size);
    peri_free(old);
    memcpy(array, &fresh, sizeof fresh);
    return true;
}

peri_status peri_fmm_reserve_cells(peri_fmm *fmm, size_t kept, size_t wanted, peri_error *error) {
    peri_tree *tree = &fmm->tree;
    if (wanted > tree->cell_capacity) {
        PERI_NEED(regrow(&tree->cells, kept, wanted + wanted / 2, sizeof *tree->cells, error));
        tree->cell_capacity = wanted + wanted / 2;
    }
    if (wanted <= fmm->moment_capacity)
        return PERI_OK;
    const size_t capacity = tree->cell_capacity, stride = peri_moment_stride(fmm->field.order);
    PERI_NEED(regrow(&fmm->field.moments, kept, capacity, stride * sizeof(float), error) &&
              regrow(&fmm->demands, kept, capacity, sizeof *fmm->demands, error) &&
              regrow(&fmm->requested, kept, capacity, sizeof *fmm->requested, error));
    fmm->moment_capacity = capacity;
    return PERI_OK;
}

/* Returns false if a position is not finite, which the run then reports. */
static bool measure_scene(peri_fmm *self, const peri_columns *heavy) {
    drop_remainders(self);
    self->divided = heavy->comm;
    const bool finite = peri_tree_measure(&self->builder, heavy, self->setup->length);
    const peri_law *law = &self->among_heavy;
    self->field.softening =
        (float)((law->by_group ? law->least_softening : law->softening) * self->tree.length_scale);
    for (size_t row = 0; !finite && row < heavy->count; row++)
        peri_put(heavy->a, row, (peri_vec3){NAN, NAN, NAN});
    return finite;
}

/* Where the ranks share a sum over all particles, the rows of other ranks get what happens to be
 * there, until the exchange. */
static void store_rows(const void *context, size_t first, size_t end) {
    const peri_fmm *fmm = context;
    const peri_fmm_targets targets = fmm->targets;
    const peri_fmm_units units = peri_fmm_units_of(fmm);
    for (size_t row = first; row < end; row++) {
        float sum[4];
        memcpy(sum, peri_fmm_sum_of(fmm, row), sizeof sum);
        if (!targets.wanted || targets.wanted[row])
            peri_fmm_store(units, sum, targets.heavy, targets.potential, row);
    }
}

static peri_status accelerate_by_tree(peri_fmm *self, peri_fmm_targets targets, peri_error *error) {
    self->targets = targets;
    peri_tree *tree = &self->tree;
    self->field.with_potential = targets.potential;
    PERI_TRY(self->divided ? peri_fmm_build_divided(self, error)
                           : peri_tree_build(&self->builder, error));
    if (tree->cell_count == 0)
        return PERI_OK;
    PERI_TRY(peri_fmm_reserve_cells(self, 0, tree->cell_count, error));
    if (targets.for_light) {
        PERI_NEED(self->remainders = peri_alloc(tree->cell_count, sizeof(peri_remainder *), error));
        self->remainder_count = tree->cell_count;
    }
    peri_tree_postorder_all(tree, 0, upward_cell, self);
    if (self->divided)
        PERI_TRY(peri_fmm_share_branches(self, upward_cell, error));
    self->field.equal_masses = self->builder.equal_masses && !self->builder.any_coincident;
    PERI_TRY(peri_fmm_estimate(self, error));
    int64_t work = (int64_t)tree->count * PERI_PARTICLE_WORK;
    PERI_TRY(peri_fmm_sum_heavy(self, &work, error));
    if (self->divided)
        PERI_TRY(peri_fmm_end_divided(self, work / PERI_WORK_SCALE, error));
    peri_tree_for_rows(targets.heavy->count, store_rows, self);
    const peri_force_results results = {targets.heavy, tree->row, targets.wanted, targets.potential,
                                        false};
    return peri_distribution_exchange(&targets.distribution, &results, error);
}

/* Ranks that all hold the particles take turns at the targets. */
static peri_work_distribution distribute(const peri_fmm *self, const peri_columns *heavy,
                                         bool shared) {
    return peri_distribute(shared && !heavy->comm ? self->setup->comm : NULL, heavy->count,
                           TARGET_COST, PERI_LEAF);
}

static peri_status accelerate_heavy(void *instance, const peri_columns *heavy, double *potential,
                                    peri_error *error) {
    peri_fmm *self = instance;
    if (!measure_scene(self, heavy))
        return peri_comm_status(heavy->comm, error);
    return accelerate_by_tree(self,
                              (peri_fmm_targets){heavy, potential, NULL, self->setup->has_light,
                                                 distribute(self, heavy, true)},
                              error);
}

static peri_status accelerate_some(void *instance, const peri_columns *heavy, const uint32_t *rows,
                                   size_t count, bool for_light, peri_error *error) {
    peri_fmm *self = instance;
    if (!measure_scene(self, heavy))
        return peri_comm_status(heavy->comm, error);
    size_t total = peri_comm_total(heavy->comm, count);
    if (total > 0 && total <= FEW_ROWS) {
        PERI_TRY(peri_fmm_accelerate_flat(self, heavy, rows, count, error));
        total = count = 0;
    }
    if (total == 0 && !for_light)
        return PERI_OK;
    PERI_TRY(
        peri_reserve(&self->wanted, &self->wanted_capacity, heavy->count + 1, sizeof(bool), error));
    memset(self->wanted, 0, heavy->count * sizeof *self->wanted);
    for (size_t i = 0; i < count; i++)
        self->wanted[rows[i]] = true;
    /* The other ranks may not make a sum that is for light particles alone. */
    return accelerate_by_tree(self,
                              (peri_fmm_targets){heavy, NULL, self->wanted, for_light,
                                                 distribute(self, heavy, total > 0)},
                              error);
}

static peri_status decompose(void *instance, const peri_columns *heavy, peri_error *error) {
    peri_fmm *self = instance;
    drop_remainders(self);
    return peri_tree_measure(&self->builder, heavy, self->setup->length)
               ? peri_fmm_decompose(self, error)
               : peri_comm_status(heavy->comm, error);
}

static void accelerate_light(const void *instance, const peri_columns *tile, double *potential) {
    peri_walker walker = {.fmm = instance};
    for (size_t row = 0; row < tile->count; row++) {
        peri_point point;
        if (!peri_fmm_light_point(walker.fmm, tile, potential, row, &point))
            continue;
        peri_fmm_accelerate_light_point(&walker, &point);
        peri_fmm_store(peri_fmm_units_of(walker.fmm), point.sum, tile, potential, row);
    }
}

static peri_status accept(const peri_method *force, peri_error *error) {
    const peri_force_config *common = force->common;
    const double tolerance = tolerance_of(force->config);
    if (common->exponent != 2)
        return PERI_REJECT(
            error, force->origin, "exponent",
            "`fmm` expands the inverse-square law, not exponent %g; use method: direct",
            common->exponent);
    if (common->softening == PERI_WORD)
        return PERI_REJECT(error, force->origin, "softening",
                           "`fmm` softens by lengths, not by `radii`; give a length, "
                           "or use method: direct");
    if (common->precision == PERI_DOUBLE)
        return PERI_REJECT(
            error, force->origin, "precision",
            "`fmm` works in mixed precision, not `double`; leave the key out, or use "
            "method: direct");
    if (tolerance < LEAST_TOLERANCE)
        return PERI_REJECT(error, force->origin, "tolerance",
                           "%g is finer than `fmm` can keep; use %g or more, or method: direct",
                           tolerance, LEAST_TOLERANCE);
    return PERI_OK;
}

const peri_force_kind peri_force_fmm = {
    .info = {.name = "fmm",
             .doc =
                 "The fast multipole method, whose cost grows with the number of particles and "
                 "not its square. It picks its own order for the tolerance, and needs exponent 2 "
                 "and a softening other than `radii`.",
             .table = {PERI_TABLE(peri_fmm_config, peri_fmm_params)}},
    .mixed_only = true,
    .accept = accept,
    .tolerance = tolerance_of,
    .create = create,
    .destroy = destroy,
    .accelerate_heavy = accelerate_heavy,
    .accelerate_some = accelerate_some,
    .accelerate_light = accelerate_light,
    .accelerate_all_light = peri_fmm_accelerate_all_light,
    .decompose = decompose,
};

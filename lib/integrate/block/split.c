/* The kicks and drifts of the steps within steps. */
#include "integrate/block/split.h"

#include "base/parallel.h"

extern const peri_force_kind peri_force_direct;

enum { OWN_METHOD, DIRECT_SUM };

/* The work on one particle, as peri_parallel counts it. */
enum { DRIFT_COST = 10, KICK_COST = 30, UPDATE_COST = 100 };

#define MIXED_ERROR 1e-6

/* A kick of up to this many times the speed is no worse than a few ordinary steps. */
#define LEAST_HARDNESS 4.0

static peri_force_snapshot *forces_of(const peri_block_step *step, const peri_subset *set) {
    peri_splitter *self = step->split;
    if (set == self->sets)
        return &step->scratch->forces;
    return &self->forces[peri_columns_total(&set->columns) <= PERI_SMALL_SET ? DIRECT_SUM
                                                                             : OWN_METHOD];
}

static peri_status accelerate(const peri_block_step *step, const peri_subset *set,
                              peri_error *error) {
    return peri_accelerate_heavy(forces_of(step, set), peri_tick_time(step), &set->columns, NULL,
                                 error);
}

/* A step of one stage, at its beginning or its end. */
typedef struct kicking {
    peri_block_step *step;
    const peri_subset *set, *fast;
    int level;
    double h;
    double hardness; /* the kick, over the speed, from which a fast member is hard */
    bool any_hard;
} kicking;

static kicking kicking_of(peri_block_step *step, const peri_stage *stage) {
    const peri_gravity *gravity = forces_of(step, stage->set)->gravity;
    const double error = gravity->kind->tolerance ? gravity->kind->tolerance(gravity->setup.config)
                         : peri_gravity_is_exact(gravity) ? 0
                                                          : MIXED_ERROR;
    const double allowed = step->rule->accuracy * step->rule->accuracy;
    return (kicking){step,
                     stage->set,
                     stage->fast,
                     stage->level,
                     step->steps[stage->level],
                     .hardness = error > 0 ? peri_max(LEAST_HARDNESS, allowed / error) : INFINITY};
}

static uint32_t fast_row(const kicking *self, size_t i) {
    return self->fast ? self->set->members[i].fast_row : PERI_NOT_FAST;
}

/* A fast member's kick is the difference of two sums. That fails for one which goes round many
 * times in a step: the error of the sums, times the step, would upset its orbit. */
static bool is_hard(const kicking *self, size_t j) {
    const peri_vec3 kick = peri_scale(self->h, peri_get(self->fast->columns.a, j));
    const double most = self->hardness * self->fast->bins[j].speed;
    return self->fast->by_orbit[j] && peri_dot(kick, kick) > most * most;
}

static void find_hard(void *context, size_t first, size_t end) {
    kicking *self = context;
    for (size_t j = first; j < end; j++)
        if (is_hard(self, j))
            __atomic_store_n(&self->any_hard, true, __ATOMIC_RELAXED);
}

/* Takes the mass from the fast members, and lists the hard ones at the start of the piece. */
static void list_hard(void *context, size_t first, size_t end) {
    const kicking *self = context;
    peri_splitter *split = self->step->split;
    uint32_t *rows = self->step->scratch->heavy_rows + first;
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        const uint32_t j = fast_row(self, i);
        split->slow.mass[i] = j == PERI_NOT_FAST ? self->set->columns.mass[i] : 0;
        if (j != PERI_NOT_FAST && is_hard(self, j))
            rows[count++] = (uint32_t)i;
    }
    split->places[first / PERI_SET_PIECE] = count;
}

/* Sums the gravity of the slow members alone, for the hard ones. */
static peri_status accelerate_hard(kicking *self, peri_error *error) {
    if (!self->fast || !isfinite(self->hardness))
        return PERI_OK;
    peri_parallel_ranges(self->fast->columns.count, PERI_TILE, DRIFT_COST, find_hard, self);
    self->any_hard = peri_comm_any(self->fast->columns.comm, self->any_hard);
    if (!self->any_hard)
        return PERI_OK;
    peri_columns sources = self->set->columns, *room = &self->step->split->slow;
    PERI_TRY(peri_columns_require(room, sources.count, error));
    uint32_t *rows = self->step->scratch->heavy_rows;
    size_t count = 0;
    peri_parallel_ranges(sources.count, PERI_SET_PIECE, KICK_COST, list_hard, self);
    for (size_t first = 0; first < sources.count; first += PERI_SET_PIECE) {
        const size_t listed = self->step->split->places[first / PERI_SET_PIECE];
        memmove(rows + count, rows + first, listed * sizeof *rows);
        count += listed;
    }
    sources.mass = room->mass;
    memcpy(sources.a, room->a, sizeof sources.a);
    const peri_force_snapshot *forces = forces_of(self->step, self->set);
    return forces->gravity->kind->accelerate_some(forces->instance, &sources, rows, count, false,
                                                  error);
}

/* The acceleration of row i, which is row j of the subset, by the slow members. */
static peri_vec3 by_slow(const kicking *self, size_t i, size_t j) {
    if (self->any_hard && is_hard(self, j))
        return peri_get(self->step->split->slow.a, i);
    return peri_sub(peri_get(self->set->columns.a, i), peri_get(self->fast->columns.a, j));
}

static peri_vec3 outer_of(const peri_subset *set, size_t i) {
    return set->outer ? set->outer[i] : (peri_vec3){0};
}

static peri_kick whole_kick(const kicking *self, size_t i) {
    return peri_kick_of(self->h,
                        peri_add(peri_get(self->set->columns.a, i), outer_of(self->set, i)));
}

static void opening_kick(void *context, size_t first, size_t end) {
    const kicking *self = context;
    const peri_columns *columns = &self->set->columns;
    for (size_t i = first; i < end; i++) {
        self->set->members[i].first = whole_kick(self, i);
        const uint32_t j = fast_row(self, i);
        if (j == PERI_NOT_FAST) {
            peri_add_to_row(columns->v, i, 0.5 * self->h, peri_get(columns->a, i));
            continue;
        }
        const peri_vec3 a = by_slow(self, i, j);
        peri_put(self->fast->columns.v, j,
                 peri_add_scaled(peri_get(columns->v, i), 0.5 * self->h, a));
        self->fast->outer[j] = peri_add(outer_of(self->set, i), a);
    }
}

static void drift(void *context, size_t first, size_t end) {
    const kicking *self = context;
    const peri_columns *columns = &self->set->columns;
    for (size_t i = first; i < end; i++) {
        const uint32_t j = fast_row(self, i);
        if (j == PERI_NOT_FAST)
            peri_add_to_row(columns->x, i, self->h, peri_get(columns->v, i));
        else
            peri_put(columns->x, i, peri_get(self->fast->columns.x, j));
    }
}

/* A time bin is kept by the first set whose step is short enough for it, since a subset of close
 * pairs tells nothing of the orbits. */
static void closing_kick(void *context, size_t first, size_t end) {
    const kicking *self = context;
    const peri_subset *set = self->set, *fast = self->fast;
    const peri_columns *columns = &set->columns;
    for (size_t i = first; i < end; i++) {
        const uint32_t j = fast_row(self, i);
        if (j == PERI_NOT_FAST)
            peri_add_to_row(columns->v, i, 0.5 * self->h, peri_get(columns->a, i));
        else
            peri_put(
                columns->v, i,
                peri_add_scaled(peri_get(fast->columns.v, j), 0.5 * self->h, by_slow(self, i, j)));
        if (j != PERI_NOT_FAST)
            set->members[i].close = fast->members[j].close;
        if (j != PERI_NOT_FAST && fast->by_orbit[j])
            set->bins[i] = fast->bins[j];
        else if ((!set->by_orbit || set->by_orbit[i]) &&
                 peri_time_bin_update_split(self->step->rule, &set->bins[i], self->level,
                                            set->members[i].first, whole_kick(self, i)))
            __atomic_store_n(&self->step->too_coarse, true, __ATOMIC_RELAXED);
    }
}

/* Begins a step of the stage at `depth`, and those within it. */
static peri_status begin_steps(peri_block_step *step, int64_t *next, peri_error *error) {
    peri_splitter *self = step->split;
    for (;;) {
        peri_stage *stage = &self->stages[self->depth++];
        PERI_TRY(peri_split_choose_fast(step, stage, error));
        if (stage->fast == stage->set)
            continue;
        kicking work = kicking_of(step, stage);
        if (stage->fast)
            PERI_TRY(accelerate(step, stage->fast, error));
        PERI_TRY(accelerate_hard(&work, error));
        peri_parallel_ranges(work.set->columns.count, PERI_TILE, KICK_COST, opening_kick, &work);
        if (!stage->fast) {
            *next = step->tick + peri_ticks_of(step, stage->level);
            return PERI_OK;
        }
        PERI_TRY(peri_subset_share_kicks(stage, error));
    }
}

/* The sum over the set comes last, since light particles take their forces from that of all. */
static peri_status end_step(peri_block_step *step, const peri_stage *stage, peri_error *error) {
    if (stage->fast == stage->set)
        return PERI_OK;
    kicking work = kicking_of(step, stage);
    const size_t count = work.set->columns.count;
    peri_parallel_ranges(count, PERI_TILE, DRIFT_COST, drift, &work);
    PERI_TRY(accelerate_hard(&work, error));
    PERI_TRY(accelerate(step, work.set, error));
    peri_parallel_ranges(count, PERI_TILE, UPDATE_COST, closing_kick, &work);
    step->particle_steps[PERI_HEAVY] +=
        (int64_t)(peri_columns_total(&work.set->columns) -
                  (work.fast ? peri_columns_total(&work.fast->columns) : 0));
    return PERI_OK;
}

/* The run's gravity may have changed since the last block step, as by a resume. */
static peri_status prepare_forces(peri_block_step *step, peri_error *error) {
    peri_splitter *self = step->split;
    const peri_gravity *gravity = step->scratch->forces.gravity;
    for (int k = OWN_METHOD; k <= DIRECT_SUM; k++) {
        peri_gravity *own = &self->gravities[k];
        *own = *gravity;
        own->terms.count = gravity->fields.count;
        own->setup.has_light = false;
        if (gravity->setup.has_light)
            own->setup.shared = &self->shared;
        if (k == DIRECT_SUM)
            own->kind = &peri_force_direct;
        if (k == DIRECT_SUM && step->heavy->comm)
            own->setup.comm = NULL;
        if (!self->forces[k].gravity)
            PERI_TRY(peri_force_snapshot_create(
                &self->forces[k], own, k == DIRECT_SUM ? PERI_SMALL_SET : step->scratch->capacity,
                error));
    }
    return PERI_OK;
}

peri_status peri_split_begin(peri_block_step *step, int64_t *next, peri_error *error) {
    peri_splitter *self = step->split;
    PERI_TRY(prepare_forces(step, error));
    PERI_TRY(peri_split_take_all(step, error));
    self->stages[0] = (peri_stage){.set = self->sets};
    self->depth = 0;
    return begin_steps(step, next, error);
}

peri_status peri_split_tick(peri_block_step *step, int64_t *next, peri_error *error) {
    peri_splitter *self = step->split;
    while (self->depth > 0 && self->stages[self->depth - 1].level >= peri_coarsest_due(step))
        PERI_TRY(end_step(step, &self->stages[--self->depth], error));
    if (self->depth > 0)
        return begin_steps(step, next, error);
    peri_split_leave_all(step);
    return PERI_OK;
}

typedef struct placing {
    const peri_block_step *step;
    const peri_columns *to;
} placing;

/* Each stage's kick stands for a steady acceleration, which bends the straight path. */
static void place_rows(void *context, size_t first, size_t end) {
    const placing *job = context;
    const peri_block_step *step = job->step;
    for (size_t row = first; row < end; row++) {
        peri_state bend = {0};
        size_t i = row;
        for (const peri_stage *stage = step->split->stages;; stage++) {
            const peri_subset *set = stage->set;
            if (stage->fast == set)
                continue;
            const uint32_t j = stage->fast ? set->members[i].fast_row : PERI_NOT_FAST;
            const peri_vec3 a = j == PERI_NOT_FAST
                                    ? peri_get(set->columns.a, i)
                                    : peri_sub(stage->fast->outer[j], outer_of(set, i));
            const double h = step->steps[stage->level];
            const double elapsed = peri_elapsed_on(step, stage->level);
            bend.x = peri_add_scaled(bend.x, 0.5 * elapsed * (elapsed - h), a);
            bend.v = peri_add_scaled(bend.v, elapsed - 0.5 * h, a);
            if (j == PERI_NOT_FAST) {
                peri_state state = peri_state_of(&set->columns, i);
                state.x = peri_add_scaled(state.x, elapsed, state.v);
                peri_put_state(job->to, row, peri_state_add_scaled(state, 1, bend));
                peri_put(job->to->a, row, peri_add(outer_of(set, i), a));
                break;
            }
            i = j;
        }
    }
}

void peri_split_place(const peri_block_step *step, const peri_columns *to) {
    peri_parallel_ranges(step->heavy->count, PERI_TILE, KICK_COST, place_rows,
                         &(placing){step, to});
}

void peri_split_free(peri_splitter *self) {
    for (size_t k = 0; k < PERI_MAX_LEVELS; k++)
        peri_subset_free(&self->sets[k]);
    peri_close_pairs_free(&self->pairs);
    peri_free(self->places);
    for (int k = OWN_METHOD; k <= DIRECT_SUM; k++)
        peri_force_snapshot_free(&self->forces[k]);
    peri_columns_free(&self->slow);
}

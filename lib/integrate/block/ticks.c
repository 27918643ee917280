/* Takes one block step, tick by tick. */
#include "base/parallel.h"
#include "comm/reduce.h"
#include "integrate/block/split.h"

/* The work on one particle, as peri_parallel counts it. */
enum { DRIFT_COST = 4, KICK_COST = 40 };

static void kick(const peri_columns *columns, size_t row, double time) {
    peri_add_to_row(columns->v, row, time, peri_get(columns->a, row));
}

static double step_of(const peri_block_step *self, const peri_columns *columns, size_t row) {
    return self->steps[peri_time_bins(self->rule, columns)[row].level];
}

static peri_kick kick_of(const peri_block_step *self, const peri_columns *columns, size_t row) {
    return peri_kick_of(step_of(self, columns, row), peri_get(columns->a, row));
}

static void end_step(peri_block_step *self, const peri_columns *columns, size_t row,
                     peri_kick first) {
    kick(columns, row, 0.5 * step_of(self, columns, row));
    peri_time_bin *bin = &peri_time_bins(self->rule, columns)[row];
    if (peri_is_gone(columns, row)) { /* it need not be followed into what it has hit */
        bin->level = (uint8_t)peri_coarsest_due(self);
        return;
    }
    if (peri_time_bin_update(self->rule, bin, first, kick_of(self, columns, row),
                             peri_coarsest_due(self))) {
#pragma omp atomic write
        self->too_coarse = true;
    }
}

/* Some rows of one role, in pieces of a tile. */
typedef struct batch {
    peri_block_step *block_step;
    const peri_columns *columns;
    const uint32_t *rows;
    size_t count;
} batch;

static void for_each_piece(batch work, double cost, void (*piece)(void *, size_t, size_t)) {
    peri_parallel_ranges(work.count, PERI_TILE, cost, piece, &work);
}

static void begin_steps(void *context, size_t first, size_t end) {
    const batch *work = context;
    for (const uint32_t *row = work->rows + first; row < work->rows + end; row++)
        kick(work->columns, *row, 0.5 * step_of(work->block_step, work->columns, *row));
}

/* From the heavy particles to the positions of `columns`, which may be their own. */
static void drift_heavy(void *context, size_t first, size_t end) {
    const batch *work = context;
    const peri_block_step *self = work->block_step;
    const double time = peri_span_of(self, self->tick - self->heavy_tick);
    for (int k = 0; k < 3; k++) {
        const double *x = self->heavy->x[k], *v = self->heavy->v[k];
        double *to = work->columns->x[k];
#pragma omp simd
        for (size_t i = first; i < end; i++)
            to[i] = x[i] + time * v[i];
    }
}

static void keep_kicks(void *context, size_t first, size_t end) {
    const batch *work = context;
    for (size_t i = first; i < end; i++)
        work->block_step->scratch->kicks[i] =
            kick_of(work->block_step, work->columns, work->rows[i]);
}

static void renew_heavy(void *context, size_t first, size_t end) {
    const batch *work = context;
    for (size_t i = first; i < end; i++)
        end_step(work->block_step, work->columns, work->rows[i],
                 work->block_step->scratch->kicks[i]);
    if (!peri_block_step_is_over(work->block_step))
        begin_steps(context, first, end);
}

static batch due_heavy(peri_block_step *self) {
    const peri_time_bin *bins = peri_time_bins(self->rule, self->heavy);
    const int coarsest = peri_coarsest_due(self);
    uint32_t *rows = self->scratch->heavy_rows;
    size_t count = 0;
    for (size_t row = 0; row < self->heavy->count; row++) {
        rows[count] = (uint32_t)row;
        count += bins[row].level >= coarsest;
    }
    return (batch){self, self->heavy, rows, count};
}

/* Counts by level this rank's rows that have just begun a step. */
static void count_levels(batch begun, int64_t counts[PERI_MAX_LEVELS]) {
    const peri_time_bin *bins = peri_time_bins(begun.block_step->rule, begun.columns);
    const int coarsest = peri_coarsest_due(begun.block_step);
    for (int level = coarsest; level <= begun.block_step->rule->finest; level++)
        counts[level] = 0;
    for (size_t i = 0; i < begun.count; i++)
        counts[bins[begun.rows[i]].level]++;
}

/* Adds up those counts over the ranks. Such particles are on finer levels than the rest, and so end
 * first: returns that tick. */
static int64_t next_tick(const peri_block_step *self, peri_comm *comm,
                         int64_t counts[PERI_MAX_LEVELS]) {
    const int coarsest = peri_coarsest_due(self);
    int finest = self->rule->finest;
    peri_comm_sum(comm, counts + coarsest, (size_t)(finest - coarsest) + 1);
    while (finest > 0 && (finest < coarsest || counts[finest] == 0))
        finest--;
    return self->tick + peri_ticks_of(self, finest);
}

/* Within its step a particle holds the velocity of the middle. Terms that use velocities get those
 * of the present tick, predicted from the accelerations at the start of each step. */
static peri_status predict_velocities(const peri_block_step *self, peri_columns *heavy,
                                      peri_error *error) {
    if (!peri_gravity_has(self->scratch->forces.gravity, PERI_USES_VELOCITY))
        return PERI_OK;
    PERI_TRY(peri_columns_require(&self->scratch->ahead, heavy->count, error));
    const peri_time_bin *bins = peri_time_bins(self->rule, heavy);
    for (size_t i = 0; i < heavy->count; i++) {
        const int64_t elapsed = 1 + ((self->tick - 1) & (peri_ticks_of(self, bins[i].level) - 1));
        const double lag = peri_span_of(self, elapsed) - 0.5 * self->steps[bins[i].level];
        peri_put(self->scratch->ahead.v, i,
                 peri_add_scaled(peri_get(heavy->v, i), lag, peri_get(heavy->a, i)));
    }
    memcpy(heavy->v, self->scratch->ahead.v, sizeof heavy->v);
    return PERI_OK;
}

static peri_status step_heavy(peri_block_step *self, bool for_light, int64_t *next,
                              peri_error *error) {
    const peri_columns *heavy = self->heavy;
    peri_force_snapshot *forces = &self->scratch->forces;
    for_each_piece((batch){self, heavy, NULL, heavy->count}, DRIFT_COST, drift_heavy);
    self->heavy_tick = self->tick;
    const batch due = due_heavy(self);
    int64_t all_due = 0;
    for (int level = peri_coarsest_due(self); level <= self->rule->finest; level++)
        all_due += self->heavy_on[level];
    for_each_piece(due, DRIFT_COST, keep_kicks);
    peri_columns present = *heavy;
    PERI_TRY(predict_velocities(self, &present, error));
    PERI_TRY((size_t)all_due == peri_columns_total(heavy)
                 ? peri_accelerate_heavy(forces, peri_tick_time(self), &present, NULL, error)
                 : peri_accelerate_some(forces, peri_tick_time(self), &present, due.rows, due.count,
                                        for_light, error));
    for_each_piece(due, KICK_COST, renew_heavy);
    self->particle_steps[PERI_HEAVY] += all_due;
    count_levels(due, self->heavy_on);
    *next = next_tick(self, heavy->comm, self->heavy_on);
    return PERI_OK;
}

/* On a copy, since two drifts would round differently from one. */
static peri_status look_ahead(peri_block_step *self, peri_error *error) {
    peri_block_step_scratch *scratch = self->scratch;
    PERI_TRY(peri_columns_require(&scratch->ahead, self->heavy->count, error));
    peri_columns ahead = *self->heavy;
    memcpy(ahead.x, scratch->ahead.x, sizeof ahead.x);
    for_each_piece((batch){self, &ahead, NULL, ahead.count}, DRIFT_COST, drift_heavy);
    PERI_TRY(predict_velocities(self, &ahead, error));
    return peri_accelerate_some(&scratch->forces, peri_tick_time(self), &ahead, scratch->heavy_rows,
                                0, true, error);
}

/* Light particles feel all heavy ones at each of their own steps. */
static peri_status step_split(peri_block_step *self, bool for_light, int64_t *next,
                              peri_error *error) {
    peri_block_step_scratch *scratch = self->scratch;
    if (self->tick == *next) {
        self->heavy_tick = self->tick;
        PERI_TRY(peri_split_tick(self, next, error));
    }
    if (!for_light || peri_block_step_is_over(self))
        return PERI_OK;
    PERI_TRY(peri_columns_require(&scratch->ahead, self->heavy->count, error));
    const peri_columns present = peri_columns_with_motion(self->heavy, &scratch->ahead);
    peri_split_place(self, &present);
    return peri_accelerate_some(&scratch->forces, peri_tick_time(self), &present,
                                scratch->heavy_rows, 0, true, error);
}

static peri_status begin_heavy(peri_block_step *self, int64_t *next, peri_error *error) {
    if (self->split)
        return peri_split_begin(self, next, error);
    const batch all = due_heavy(self);
    for_each_piece(all, DRIFT_COST, begin_steps);
    count_levels(all, self->heavy_on);
    *next = next_tick(self, self->heavy->comm, self->heavy_on);
    return PERI_OK;
}

/* The rows share a level. */
static void renew_light(void *context, size_t first, size_t end) {
    const batch *work = context;
    peri_block_step *self = work->block_step;
    const peri_columns *light = work->columns;
    const uint32_t *rows = work->rows + first;
    const size_t count = end - first;
    const int level = peri_time_bins(self->rule, light)[rows[0]].level;
    peri_tile before;
    if (self->watched)
        peri_block_step_save_light(self, rows, count, level, &before);
    for (const uint32_t *row = rows; row < rows + count; row++)
        peri_add_to_row(light->x, *row, self->steps[level], peri_get(light->v, *row));
    peri_gathered room;
    const peri_columns accelerated = peri_accelerate_rows(
        &self->scratch->forces, &room, light, self->summed, rows, count, 0.5 * self->steps[level]);
    for (size_t i = 0; i < count; i++) {
        const peri_kick opening = kick_of(self, light, rows[i]);
        peri_put(light->a, rows[i], peri_get(accelerated.a, i));
        end_step(self, light, rows[i], opening);
    }
    if (self->watched)
        peri_block_step_report_light(self, rows, count, level, &before);
    if (!peri_block_step_is_over(self))
        begin_steps(context, first, end);
}

/* Light rows stand by level, so that a tick costs nothing for those that are not due. */
static batch light_on(peri_block_step *self, int coarsest, int finest) {
    const size_t first = self->light_from[coarsest];
    return (batch){self, self->light, self->scratch->light_rows + first,
                   self->light_from[finest + 1] - first};
}

/* Sorts the rows that are due by their new levels. Returns the next tick of any of them. */
static int64_t sort_light(peri_block_step *self) {
    const peri_time_bin *bins = peri_time_bins(self->rule, self->light);
    const int coarsest = peri_coarsest_due(self);
    const batch due = light_on(self, coarsest, self->rule->finest);
    count_levels(due, self->light_on);
    size_t places[PERI_MAX_LEVELS];
    for (int level = coarsest; level <= self->rule->finest; level++) {
        self->light_from[level + 1] = self->light_from[level] + (size_t)self->light_on[level];
        places[level] = self->light_from[level];
    }
    uint32_t *unsorted =
        memcpy(self->scratch->unsorted_rows, due.rows, due.count * sizeof *due.rows);
    for (size_t i = 0; i < due.count; i++)
        self->scratch->light_rows[places[bins[unsorted[i]].level]++] = unsorted[i];
    return next_tick(self, self->any_light ? self->heavy->comm : NULL, self->light_on);
}

static void drift_light_ahead(void *context, size_t first, size_t end) {
    const batch *work = context;
    const peri_columns *light = work->block_step->light;
    for (const uint32_t *row = work->rows + first; row < work->rows + end; row++)
        peri_put(work->columns->x, *row,
                 peri_add_scaled(peri_get(light->x, *row), step_of(work->block_step, light, *row),
                                 peri_get(light->v, *row)));
}

/* The gravity of divided heavy particles on all light ones that are due, in one collective sum. */
static peri_status sum_ahead(peri_block_step *self, peri_columns *ahead, peri_error *error) {
    peri_block_step_scratch *scratch = self->scratch;
    PERI_TRY(peri_columns_require(&scratch->light_ahead, self->light->count, error));
    *ahead = peri_columns_with_motion(self->light, &scratch->light_ahead);
    batch due = light_on(self, peri_coarsest_due(self), self->rule->finest);
    self->summed = due.columns = ahead;
    for_each_piece(due, DRIFT_COST, drift_light_ahead);
    return scratch->forces.gravity->kind->accelerate_all_light(scratch->forces.instance, ahead,
                                                               due.rows, due.count, NULL, error);
}

static peri_status step_light(peri_block_step *self, int64_t *next, peri_error *error) {
    peri_columns ahead;
    if (self->heavy->comm)
        PERI_TRY(sum_ahead(self, &ahead, error));
    const double cost = KICK_COST + (self->summed ? 0 : (double)self->heavy->count);
    for (int level = peri_coarsest_due(self); level <= self->rule->finest; level++) {
        if (self->light_on[level] == 0)
            continue;
        const batch due = light_on(self, level, level);
        peri_block_step_call_hooks(self, level, peri_hooks_prepare_light);
        for_each_piece(due, cost, renew_light);
        peri_block_step_call_hooks(self, level, peri_hooks_finish_light);
        self->particle_steps[PERI_LIGHT] += (int64_t)due.count;
    }
    self->summed = NULL;
    *next = sort_light(self);
    return PERI_OK;
}

/* Returns the first tick of the light particles. */
static int64_t begin_light(peri_block_step *self) {
    for (size_t row = 0; row < self->light->count; row++)
        self->scratch->light_rows[row] = (uint32_t)row;
    self->light_from[self->rule->finest + 1] = self->light->count;
    for_each_piece(light_on(self, 0, self->rule->finest), DRIFT_COST, begin_steps);
    return sort_light(self);
}

static void interrupt_light(void *context, size_t first, size_t end) {
    const batch *work = context;
    const peri_block_step *self = work->block_step;
    const peri_columns *light = work->columns;
    const uint32_t *rows = work->rows + first;
    const size_t count = end - first;
    const int level = peri_time_bins(self->rule, light)[rows[0]].level;
    const double step = peri_elapsed_on(self, level);
    peri_tile before;
    if (self->watched)
        peri_block_step_save_light(self, rows, count, level, &before);
    for (const uint32_t *row = rows; row < rows + count; row++) {
        kick(light, *row, 0.5 * (step - self->steps[level]));
        peri_add_to_row(light->x, *row, step, peri_get(light->v, *row));
    }
    peri_gathered room;
    const peri_columns accelerated =
        peri_accelerate_rows(&self->scratch->forces, &room, light, NULL, rows, count, 0.5 * step);
    peri_rows_scatter(&accelerated, light, rows);
    for (const uint32_t *row = rows; row < rows + count; row++)
        kick(light, *row, 0.5 * step);
    if (self->watched && step != 0)
        peri_block_step_report_light(self, rows, count, level, &before);
}

/* Ends the block step on a tick of the heavy particles, so that the run can apply a collision. Each
 * particle's step becomes a whole kick-drift-kick that ends now. The hooks have seen each heavy one
 * on the parabola of its step, which is where the shorter step ends. */
static peri_status interrupt(peri_block_step *self, peri_error *error) {
    const peri_columns *heavy = self->heavy;
    const peri_time_bin *bins = peri_time_bins(self->rule, heavy);
    for (size_t i = 0; i < heavy->count; i++) {
        peri_put(heavy->x, i, peri_get(self->scratch->now.x, i));
        kick(heavy, i, 0.5 * (peri_elapsed_on(self, bins[i].level) - self->steps[bins[i].level]));
    }
    PERI_TRY(
        peri_accelerate_heavy(&self->scratch->forces, peri_tick_time(self), heavy, NULL, error));
    for (size_t i = 0; i < heavy->count; i++) {
        kick(heavy, i, 0.5 * peri_elapsed_on(self, bins[i].level));
        self->particle_steps[PERI_HEAVY] += peri_elapsed_on(self, bins[i].level) != 0;
    }
    for (int level = 0; level <= self->rule->finest; level++) {
        const batch own = light_on(self, level, level);
        for_each_piece(own, (double)heavy->count + DRIFT_COST, interrupt_light);
        if (peri_elapsed_on(self, level) != 0)
            self->particle_steps[PERI_LIGHT] += (int64_t)own.count;
    }
    return PERI_OK;
}

static peri_status agree_on_outcome(peri_block_step *self, peri_error *error) {
    double flags[] = {self->halted, self->too_coarse};
    peri_comm_max(self->heavy->comm, flags, PERI_COUNT_OF(flags));
    self->halted = flags[0] != 0;
    self->too_coarse = flags[1] != 0;
    return peri_comm_status(self->heavy->comm, error);
}

peri_status peri_block_step_take(peri_block_step *self, peri_error *error) {
    self->steps[0] = self->step;
    for (int level = 1; level <= self->rule->finest; level++)
        self->steps[level] = 0.5 * self->steps[level - 1];
    int64_t next_heavy, next_light = begin_light(self);
    PERI_TRY(begin_heavy(self, &next_heavy, error));
    PERI_TRY(peri_block_step_begin_hooks(self, error));
    while (!peri_block_step_is_over(self)) {
        PERI_TRY(peri_comm_status(self->heavy->comm, error));
        const int64_t heavy_before = self->heavy_tick;
        self->tick = next_heavy < next_light ? next_heavy : next_light;
        const bool light_due = self->tick == next_light && self->any_light;
        PERI_TRY(self->split                ? step_split(self, light_due, &next_heavy, error)
                 : self->tick == next_heavy ? step_heavy(self, light_due, &next_heavy, error)
                                            : look_ahead(self, error));
        peri_block_step_report_heavy(self, heavy_before);
        if (light_due) {
            PERI_TRY(step_light(self, &next_light, error));
            PERI_TRY(peri_block_step_mark_levels(self, error));
        }
        if (self->collided && !peri_block_step_is_over(self))
            return interrupt(self, error);
    }
    return agree_on_outcome(self, error);
}

#include "integrate/batch.h"

#include "base/memory.h"
#include "base/sum.h"
#include "integrate/refresh.h"

/* The force snapshots of this many heavy bodies fit the L2 cache. */
enum { BATCH_BODIES = 8192 };

/* Heavy bodies alone start with a short history, since a short run would not repay a long one. */
enum { FIRST_CAPACITY = 3, SHORT_RUN = 64 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The clock. */

static int64_t steps_that_fit(const peri_batch *self, double until) {
    const peri_clock *clock = &self->base.clock;
    if (!self->method->next_step)
        return peri_last_step_by(&self->system, until) - peri_regular_steps(clock, &self->cuts);
    const double end = clock->time + (self->time_low + self->method->next_step(self));
    return peri_is_due(end, until, self->system.start, self->system.step) ? INT64_MAX : 0;
}

static double remainder_to(const peri_batch *self, double time) {
    const double rest = peri_remainder_to(&self->system, &self->base.clock, time);
    return rest == 0 ? 0 : rest - self->time_low;
}

static void tick(peri_batch *self, const peri_batch_step *step) {
    peri_clock *clock = &self->base.clock;
    if (!self->method->next_step || !step->cut) {
        peri_clock_tick(&self->system, clock, &self->cuts, step->cut, step->length, step->end);
        return;
    }
    peri_sum sum = {clock->time, self->time_low};
    peri_sum_add(&sum, step->length);
    peri_sum time = {sum.value, 0};
    peri_sum_add(&time, sum.lost);
    *clock = (peri_clock){time.value, clock->steps + 1};
    self->time_low = time.lost;
}

/* The history. */

/* The entries share all but the motion with the heavy bodies, whose number may have changed. */
static void point_history(peri_batch *self) {
    const peri_columns *storage = &self->history_storage;
    const size_t rows = storage->count / (self->capacity + 1);
    const peri_columns first = peri_columns_with_motion(&self->system.particles->heavy, storage);
    if (memcmp(self->history, &first, sizeof first) == 0)
        return;
    for (size_t k = 0; k <= self->capacity; k++) {
        peri_columns *entry = &self->history[k];
        memcpy(entry, &first, sizeof first);
        for (int axis = 0; axis < 3; axis++) {
            entry->x[axis] = first.x[axis] + k * rows;
            entry->v[axis] = first.v[axis] + k * rows;
            entry->a[axis] = first.a[axis] + k * rows;
        }
        for (int axis = 0; peri_has_tangent(&first) && axis < 3; axis++) {
            entry->dx[axis] = first.dx[axis] + k * rows;
            entry->dv[axis] = first.dv[axis] + k * rows;
            entry->da[axis] = first.da[axis] + k * rows;
        }
    }
}

/* It holds the motion alone, and packed, since zeroing is much of the cost of a short run. */
static peri_status create_history(peri_batch *self, size_t capacity, size_t rows, bool with_tangent,
                                  peri_error *error) {
    peri_columns *storage = &self->history_storage;
    peri_columns_free(storage);
    peri_free(self->history);
    self->capacity = capacity;
    storage->count = (capacity + 1) * rows;
    double **const parts[] = {storage->x,  storage->v,  storage->a,
                              storage->dx, storage->dv, storage->da};
    const size_t columns = with_tangent ? 18 : 9;
    const size_t stride = storage->count + 8; /* staggered by a cache line */
    PERI_NEED(self->history = peri_alloc(capacity + 1, sizeof *self->history, error));
    double *block = peri_alloc(stride, columns * sizeof *block, error);
    PERI_NEED(block);
    for (size_t k = 0; k < columns; k++)
        parts[k / 3][k % 3] = block + k * stride;
    point_history(self);
    return PERI_OK;
}

static peri_status grow_history(peri_batch *self, peri_error *error) {
    const peri_columns *storage = &self->history_storage;
    return create_history(self, self->longest, storage->count / (self->capacity + 1),
                          storage->dx[0] != NULL, error);
}

/* The heavy bodies. */

/* The ranks' rows may have changed since the last batch. */
static void begin_together(peri_batch *self) {
    const peri_particles *particles = self->system.particles;
    point_history(self);
    self->light = NULL;
    if (peri_light_total(particles) == 0)
        return;
    self->light_copy = peri_columns_with_motion(&particles->light, &self->light_storage);
    self->light = self->is_copy ? &self->light_copy : &particles->light;
    if (self->is_copy)
        self->kernels->copy_motion(self->light, &particles->light);
}

static void begin(peri_batch *self, const peri_columns *heavy, const peri_hooks *hooks) {
    self->heavy = heavy;
    self->hooks = hooks;
    self->is_copy = heavy == &self->copy;
    self->followed = !self->together && peri_light_total(self->system.particles) > 0;
    if (self->together)
        begin_together(self);
    self->halted = self->full = false;
    self->taken = 0;
    if (self->method->begin)
        self->method->begin(self);
}

/* Without light particles to follow, every step reuses the first record. */
static inline peri_batch_step *add_step(peri_batch *self, double time, double length, double end) {
    const size_t k = self->followed ? self->taken : 0;
    if (k > 0)
        self->steps[k - 1].after = &self->history[k];
    self->steps[k] = (peri_batch_step){.index = k,
                                       .time = time,
                                       .length = length,
                                       .end = end,
                                       .before = &self->history[k],
                                       .after = self->heavy,
                                       .forces = self->forces + k * self->stages,
                                       .stages = self->stages};
    return &self->steps[k];
}

static peri_batch_step *add_whole_step(peri_batch *self) {
    const peri_clock *clock = &self->base.clock;
    if (self->method->next_step)
        return add_step(self, clock->time, self->method->next_step(self), NAN);
    const double end = peri_next_regular_time(&self->system, clock, &self->cuts);
    return add_step(self, clock->time, self->cuts.midway ? end - clock->time : self->system.step,
                    end);
}

/* Any rescaling changes it. */
static double tangent_size(const peri_columns *heavy) {
    double sum = 0;
    for (size_t i = 0; i < heavy->count; i++)
        sum += fabs(heavy->dx[0][i]) + fabs(heavy->dx[1][i]) + fabs(heavy->dx[2][i]);
    return sum;
}

static void report_heavy(peri_batch *self, const peri_step_interval *interval) {
    const bool adopts = self->method->adopt_tangent && peri_has_tangent(interval->after);
    const double size = adopts ? tangent_size(interval->after) : 0;
    self->halted = peri_hooks_report_heavy(self->hooks, interval) != PERI_NO_HALT;
    self->rescaled = adopts && tangent_size(interval->after) != size;
}

static void adopt_tangent(peri_batch *self) {
    if (self->rescaled)
        self->method->adopt_tangent(self);
    self->rescaled = false;
}

static inline peri_status step_heavy(peri_batch *self, peri_batch_step *step, peri_error *error) {
    const bool reports = !self->method->substep_tile && peri_hooks_any(self->hooks);
    if (reports)
        self->kernels->copy_motion(step->before, self->heavy);
    if (reports && self->light)
        self->kernels->copy_motion(&self->light_copy, self->light);
    PERI_TRY(self->method->step_heavy(self, step, error));
    self->taken++;
    if (reports) {
        const peri_step_interval interval = {step->time, step->length, step->before, step->after,
                                             NULL};
        report_heavy(self, &interval);
        adopt_tangent(self);
        if (self->light)
            peri_batch_report_light(self, &interval);
    }
    return PERI_OK;
}

void peri_batch_replay(peri_batch *self, size_t count, uint64_t wanted) {
    const peri_columns *history = self->history;
    const int64_t first = self->base.clock.steps;
    self->kernels->copy_motion(history, self->heavy);
    for (size_t k = 0; k < count && !self->halted && !self->rescaled; self->taken = ++k) {
        const double time = peri_time_of_step(&self->system, first + (int64_t)k);
        if (self->followed)
            (void)add_step(self, time, self->system.step,
                           peri_time_of_step(&self->system, first + (int64_t)k + 1));
        if (wanted >> k % 64 & 1)
            report_heavy(self, &(peri_step_interval){time, self->system.step, &history[k],
                                                     &history[k + 1], NULL});
    }
    peri_motion_copy(self->kernels, self->heavy, &history[self->taken]);
}

/* A step that was cut short of its regular time ends the batch, and the next takes the rest. */
static peri_status step_heavy_batch(peri_batch *self, size_t most, double until,
                                    peri_error *error) {
    peri_clock *clock = &self->base.clock;
    if (self->method->step_in_registers)
        PERI_TRY(self->method->step_in_registers(self, most, error));
    if (self->taken) {
        adopt_tangent(self);
        clock->steps += (int64_t)self->taken;
        clock->time = peri_time_of_step(&self->system, peri_regular_steps(clock, &self->cuts));
        return PERI_OK;
    }
    do {
        if (self->method->step_in_lanes && self->system.lanes) {
            self->taken += self->method->step_in_lanes(self, most - self->taken, until);
            if (self->taken == most || !steps_that_fit(self, until))
                break;
        }
        peri_batch_step *step = add_whole_step(self);
        PERI_TRY(step_heavy(self, step, error));
        tick(self, step);
    } while (self->taken < most && !self->halted && !self->full && !self->cuts.midway &&
             (!self->method->next_step || steps_that_fit(self, until)));
    return PERI_OK;
}

/* The light particles. */

/* The light particles follow even where the heavy bodies have failed, since one of them
 * may have failed sooner. The clock then goes back to that step, whatever the length of the batch.
 */
static peri_status step_light_batch(peri_batch *self, peri_status heavy_status, peri_error *error) {
    if (heavy_status != PERI_OK && !self->light_failure)
        return heavy_status;
    if (peri_batch_step_tiles(self, error) == PERI_OK)
        return heavy_status;
    peri_clock *clock = &self->base.clock;
    for (size_t k = self->taken;
         k-- > 0 && (clock->time - self->light_failure->time) * self->system.step > 0;)
        *clock = (peri_clock){self->steps[k].time, clock->steps - 1};
    return error->status;
}

/* The operations of an integrator. */

static peri_batch_step *add_partial_step(peri_batch *self, double length, double end) {
    peri_batch_step *step = add_step(self, self->base.clock.time, length, end);
    step->partial = true;
    return step;
}

/* A step of no length only applies the corrector, and is neither reported nor counted. */
static peri_status take_partial_step(peri_batch *self, double length, double end,
                                     peri_error *error) {
    begin(self, &self->system.particles->heavy, length != 0 ? self->system.hooks : &peri_no_hooks);
    peri_batch_step *step = add_partial_step(self, length, end);
    const peri_status status = step_heavy(self, step, error);
    if (status == PERI_OK && length != 0)
        tick(self, step);
    return step_light_batch(self, status, error);
}

static peri_status advance(peri_integrator *base, int64_t steps, double until, bool *arrived,
                           peri_error *error) {
    peri_batch *self = (peri_batch *)base;
    for (self->halted = false;; steps -= (int64_t)self->taken) {
        const int64_t fitting = steps_that_fit(self, until);
        *arrived = fitting <= 0;
        if (*arrived || steps <= 0 || self->halted)
            return PERI_OK;
        if (self->capacity < self->longest && base->clock.steps >= SHORT_RUN)
            PERI_TRY(grow_history(self, error));
        if (self->has_corrector && !self->mapped)
            PERI_TRY(take_partial_step(self, 0, base->clock.time, error));
        self->mapped = true;
        begin(self, &self->system.particles->heavy, self->system.hooks);
        const size_t most = smaller((size_t)steps, (size_t)fitting);
        const peri_status status = step_heavy_batch(
            self, self->followed ? smaller(most, self->capacity) : most, until, error);
        PERI_TRY(step_light_batch(self, status, error));
    }
}

static peri_status finish(peri_integrator *base, double time, peri_error *error) {
    peri_batch *self = (peri_batch *)base;
    const double rest = remainder_to(self, time);
    if (rest != 0 || (self->has_corrector && self->mapped))
        PERI_TRY(take_partial_step(self, rest, time, error));
    self->mapped = false;
    if (remainder_to(self, time) == 0) {
        base->clock.time = time;
        self->time_low = 0;
    }
    return PERI_OK;
}

static peri_status observe(peri_integrator *base, double time, peri_moment *moment,
                           peri_error *error) {
    peri_batch *self = (peri_batch *)base;
    const peri_particles *particles = self->system.particles;
    *moment = (peri_moment){.time = time, .heavy = &particles->heavy, .light = &particles->light};
    const double rest = remainder_to(self, time);
    if (rest == 0 && !(self->has_corrector && self->mapped))
        return PERI_OK;
    self->copy = peri_columns_with_motion(&particles->heavy, &self->history[1]);
    peri_drop_tangent(&self->copy);
    self->kernels->copy_motion(&self->copy, &particles->heavy);
    *moment = (peri_moment){time, &self->copy, &particles->light, peri_batch_step_tile, self};
    begin(self, &self->copy, &peri_no_hooks);
    if (self->together)
        *moment = (peri_moment){.time = time,
                                .heavy = &self->copy,
                                .light = self->light ? self->light : &particles->light};
    PERI_TRY(step_heavy(self, add_partial_step(self, rest, time), error));
    /* The moment cannot report a failure, so a trial on copies of the tiles looks for one. */
    return self->light_failure ? peri_batch_step_tiles(self, error) : PERI_OK;
}

static peri_status edited(peri_integrator *base, peri_error *error) {
    peri_batch *self = (peri_batch *)base;
    point_history(self);
    if (self->method->edited)
        return self->method->edited(self, error);
    return peri_accelerate_all(self->forces, base->clock.time, self->system.particles, error);
}

static peri_status light_edited(peri_integrator *base, peri_error *error) {
    peri_batch *self = (peri_batch *)base;
    if (self->method->light_edited)
        self->method->light_edited(self);
    return peri_refresh_light(self->forces, base->clock.time, self->system.particles, error);
}

static peri_status state(peri_integrator *base, peri_archive *archive, peri_error *error) {
    peri_batch *self = (peri_batch *)base;
    point_history(self);
    PERI_TRY(peri_clock_state(&base->clock, archive, error));
    return self->method->state ? self->method->state(self, archive, error) : PERI_OK;
}

static void destroy(peri_integrator *base) {
    peri_batch *self = (peri_batch *)base;
    self->method->free(self);
    for (size_t i = 0; self->forces && i < self->snapshot_count; i++)
        peri_force_snapshot_free(&self->forces[i]);
    peri_columns_free(&self->history_storage);
    peri_columns_free(&self->light_storage);
    peri_free(self->forces);
    peri_free(self->history);
    peri_free(self->steps);
    peri_free(self);
}

peri_status peri_batch_create(peri_integrator **integrator, const peri_batch_method *method,
                              peri_batch_sizes sizes, const peri_system *system,
                              peri_error *error) {
    static const peri_integrator_ops ops = {advance,      observe, finish, edited,
                                            light_edited, state,   destroy};
    peri_batch *self = peri_alloc(1, sizes.self, error);
    PERI_NEED(self);
    const peri_columns *heavy = &system->particles->heavy;
    const size_t total = peri_columns_total(heavy), room = peri_heavy_capacity(system->particles);
    const bool followed = !heavy->comm && peri_light_total(system->particles) > 0;
    const size_t capacity =
        (size_t)peri_max(1, (double)smaller(BATCH_BODIES / (sizes.record * (total + 1)),
                                            followed ? sizes.longest : sizes.longest_alone));
    size_t snapshots = (followed ? capacity : 1) * sizes.stages;
    if (followed && snapshots < sizes.partial_stages)
        snapshots = sizes.partial_stages;
    *self = (peri_batch){.base = {.ops = &ops, .clock.time = system->start},
                         .method = method,
                         .system = *system,
                         .kernels = system->gravity->setup.kernels,
                         .together = heavy->comm != NULL,
                         .longest = capacity,
                         .stages = sizes.stages,
                         .snapshot_count = snapshots ? snapshots : 1};
    *integrator = &self->base;
    self->steps = peri_alloc(capacity, sizeof *self->steps, error);
    self->forces = peri_alloc(self->snapshot_count, sizeof *self->forces, error);
    PERI_NEED(self->steps && self->forces);
    for (size_t i = 0; i < self->snapshot_count; i++)
        PERI_TRY(peri_force_snapshot_create(&self->forces[i], system->gravity, room, error));
    if (self->together)
        PERI_TRY(peri_columns_create(&self->light_storage, system->particles->light.count, false,
                                     error));
    return create_history(self, followed ? capacity : smaller(capacity, FIRST_CAPACITY),
                          peri_padded(room), method->adopt_tangent && peri_has_tangent(heavy),
                          error);
}

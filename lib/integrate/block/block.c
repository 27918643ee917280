#include "integrate/block/block.h"

#include "force/crowd.h"
#include "integrate/block/split.h"
#include "integrate/clock.h"
#include "integrate/refresh.h"

#include <inttypes.h>

/* One role between two longest steps. */
typedef struct copy {
    peri_columns storage, view;
} copy;

typedef struct block {
    peri_integrator base;
    peri_system system;
    const peri_origin *origin;
    peri_time_bin_rule rule;
    peri_block_step_scratch scratch;
    peri_splitter split;
    copy heavy_copy, light_copy;
    int64_t common_steps, own_steps; /* particle steps: that all ranks count, and only this one */
    bool warned;
    peri_cuts cuts;
} block;

static peri_block_step block_step_of(block *self, double step) {
    const peri_particles *particles = self->system.particles;
    const size_t light =
        particles->heavy.comm ? peri_light_total(particles) : particles->light.count;
    const bool splits =
        self->rule.noisy && peri_heavy_total(particles) > 0 &&
        peri_crowd_splits(self->system.gravity, peri_hooks_have_controller(self->system.hooks));
    return (peri_block_step){.rule = &self->rule,
                             .hooks = self->system.hooks,
                             .heavy = &particles->heavy,
                             .light = &particles->light,
                             .scratch = &self->scratch,
                             .split = splits ? &self->split : NULL,
                             .time = self->base.clock.time,
                             .step = step,
                             .any_light = light > 0};
}

static void rescale_all(const block *self, double from, double to) {
    const peri_particles *particles = self->system.particles;
    peri_time_bins_rescale(&self->rule, &particles->heavy, &particles->heavy, to / from);
    peri_time_bins_rescale(&self->rule, &particles->light, &particles->light, to / from);
}

/* It moves the clock to `goal`, or to a collision on the way. */
static peri_status take_step(block *self, double step, double goal, bool *halted,
                             peri_error *error) {
    peri_block_step block_step = block_step_of(self, step);
    PERI_TRY(peri_block_step_take(&block_step, error));
    if (block_step.too_coarse && !self->warned)
        peri_warn_at(self->system.log, self->origin, "levels",
                     "from t = %.6g on, some particles want a step below the shortest, %.3g, and "
                     "are less accurate than the rest; add levels, or more softening",
                     block_step.time, ldexp(fabs(self->system.step), -self->rule.finest));
    self->warned |= block_step.too_coarse;
    self->own_steps += block_step.particle_steps[PERI_LIGHT];
    self->common_steps += block_step.particle_steps[PERI_HEAVY];
    peri_clock_tick(&self->system, &self->base.clock, &self->cuts,
                    !peri_block_step_is_over(&block_step),
                    peri_span_of(&block_step, block_step.tick), goal);
    *halted = block_step.halted;
    return PERI_OK;
}

static peri_status take_rest(block *self, double goal, bool *halted, peri_error *error) {
    const double rest = goal - self->base.clock.time;
    rescale_all(self, self->system.step, rest);
    PERI_TRY(take_step(self, rest, goal, halted, error));
    rescale_all(self, rest, self->system.step);
    return PERI_OK;
}

static peri_status advance(peri_integrator *base, int64_t steps, double until, bool *arrived,
                           peri_error *error) {
    block *self = (block *)base;
    const int64_t last = peri_last_step_by(&self->system, until);
    for (bool halted = false;
         steps > 0 && peri_regular_steps(&base->clock, &self->cuts) < last && !halted; steps--) {
        const double goal = peri_next_regular_time(&self->system, &base->clock, &self->cuts);
        PERI_TRY(self->cuts.midway ? take_rest(self, goal, &halted, error)
                                   : take_step(self, self->system.step, goal, &halted, error));
    }
    *arrived = peri_regular_steps(&base->clock, &self->cuts) >= last;
    return PERI_OK;
}

static int64_t particle_steps(block *self) {
    self->common_steps +=
        (int64_t)peri_comm_total(self->system.particles->share.comm, (size_t)self->own_steps);
    self->own_steps = 0;
    return self->common_steps;
}

static peri_status finish(peri_integrator *base, double time, peri_error *error) {
    block *self = (block *)base;
    if (peri_remainder_to(&self->system, &base->clock, time) != 0) {
        bool halted;
        PERI_TRY(take_rest(self, time, &halted, error));
        if (self->cuts.midway)
            return PERI_OK;
    }
    base->clock.time = time;
    const int64_t steps = particle_steps(self);
    if (steps)
        peri_logf(self->system.log, PERI_NOTE, "the particles took %" PRId64 " block steps in all",
                  steps);
    return PERI_OK;
}

static peri_status make_copy(const block *self, copy *to, const peri_columns *from, double rest,
                             peri_error *error) {
    PERI_TRY(peri_columns_require(&to->storage, from->count, error));
    to->view = peri_columns_with_motion(from, &to->storage);
    to->view.extra[self->rule.column] = to->storage.mass; /* a column that is free */
    self->system.gravity->setup.kernels->copy_motion(&to->view, from);
    peri_time_bins_rescale(&self->rule, &to->view, from, rest / self->system.step);
    return PERI_OK;
}

/* A light particle may need the gravity of any tick, so these too are copied whole. */
static peri_status observe(peri_integrator *base, double time, peri_moment *moment,
                           peri_error *error) {
    block *self = (block *)base;
    peri_block_step block_step =
        block_step_of(self, peri_remainder_to(&self->system, &base->clock, time));
    if (block_step.step != 0) {
        PERI_TRY(make_copy(self, &self->heavy_copy, block_step.heavy, block_step.step, error));
        PERI_TRY(make_copy(self, &self->light_copy, block_step.light, block_step.step, error));
        block_step.heavy = &self->heavy_copy.view;
        block_step.light = &self->light_copy.view;
        block_step.hooks = &peri_no_hooks;
        PERI_TRY(peri_block_step_take(&block_step, error));
    }
    *moment = (peri_moment){.time = time, .heavy = block_step.heavy, .light = block_step.light};
    return PERI_OK;
}

static peri_status edited(peri_integrator *base, peri_error *error) {
    block *self = (block *)base;
    const peri_particles *particles = self->system.particles;
    peri_force_snapshot *forces = &self->scratch.forces;
    PERI_TRY(peri_accelerate_all(forces, base->clock.time, particles, error));
    return peri_time_bin_start(&self->rule, particles, forces, self->system.step,
                               self->scratch.heavy_rows, error);
}

static peri_status light_edited(peri_integrator *base, peri_error *error) {
    block *self = (block *)base;
    peri_force_snapshot *forces = &self->scratch.forces;
    PERI_TRY(peri_refresh_light(forces, base->clock.time, self->system.particles, error));
    forces->time = base->clock.time;
    return peri_time_bin_start(&self->rule, self->system.particles, forces, self->system.step,
                               self->scratch.heavy_rows, error);
}

static peri_status state(peri_integrator *base, peri_archive *archive, peri_error *error) {
    block *self = (block *)base;
    PERI_TRY(peri_archive_reals(archive, "integrator", "least_speed", &self->rule.least_speed, 1,
                                error));
    self->common_steps = particle_steps(self);
    self->warned = peri_comm_any(self->system.particles->share.comm, self->warned);
    PERI_TRY(
        peri_archive_integer(archive, "integrator", "particle_steps", &self->common_steps, error));
    PERI_TRY(peri_archive_flag(archive, "integrator", "crowded", &self->rule.noisy, error));
    PERI_TRY(peri_archive_flag(archive, "integrator", "warned", &self->warned, error));
    if (peri_hooks_have_controller(self->system.hooks))
        PERI_TRY(peri_cuts_state(&self->cuts, archive, error));
    return peri_clock_state(&base->clock, archive, error);
}

static void destroy(peri_integrator *base) {
    block *self = (block *)base;
    peri_block_step_scratch *scratch = &self->scratch;
    peri_split_free(&self->split);
    peri_force_snapshot_free(&scratch->forces);
    peri_free(scratch->heavy_rows);
    peri_free(scratch->light_rows);
    peri_free(scratch->unsorted_rows);
    peri_free(scratch->kicks);
    peri_columns_free(&scratch->ahead);
    peri_columns_free(&scratch->light_ahead);
    peri_columns_free(&scratch->now);
    peri_columns_free(&scratch->before);
    for (size_t level = 0; level < PERI_MAX_LEVELS; level++)
        peri_columns_free(&scratch->began[level]);
    peri_columns_free(&self->heavy_copy.storage);
    peri_columns_free(&self->light_copy.storage);
    peri_free(self);
}

peri_status peri_block_create(peri_integrator **integrator, const peri_origin *origin, int levels,
                              double accuracy, const peri_system *system, peri_error *error) {
    static const peri_integrator_ops ops = {advance,      observe, finish, edited,
                                            light_edited, state,   destroy};
    block *self = peri_alloc(1, sizeof *self, error);
    PERI_NEED(self);
    *self = (block){.base = {.ops = &ops, .clock.time = system->start},
                    .system = *system,
                    .origin = origin,
                    .split.catalog = system->catalog,
                    .rule = {.accuracy = accuracy, .finest = levels - 1}};
    *integrator = &self->base;
    PERI_TRY(peri_particles_add_extra(system->particles, PERI_TIME_BIN_COLUMN, &self->rule.column,
                                      error));
    const size_t heavy = peri_heavy_capacity(system->particles),
                 light = system->particles->light.count;
    if (heavy > UINT32_MAX || light > UINT32_MAX)
        return PERI_REJECT(error, origin, "levels",
                           "block steps take up to %" PRIu32 " particles of each role; use fewer, "
                           "or levels: 1",
                           UINT32_MAX);
    peri_block_step_scratch *scratch = &self->scratch;
    scratch->capacity = heavy;
    scratch->heavy_rows = peri_alloc(heavy, sizeof(uint32_t), error);
    scratch->light_rows = peri_alloc(light, sizeof(uint32_t), error);
    scratch->unsorted_rows = peri_alloc(light, sizeof(uint32_t), error);
    scratch->kicks = peri_alloc(heavy, sizeof(peri_kick), error);
    PERI_NEED(scratch->heavy_rows && scratch->light_rows && scratch->unsorted_rows &&
              scratch->kicks);
    return peri_force_snapshot_create(&scratch->forces, system->gravity, heavy, error);
}

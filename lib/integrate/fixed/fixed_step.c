#include "integrate/fixed/fixed_step.h"

#include "integrate/batch.h"
#include "integrate/fixed/unreported_steps.h"
#include "integrate/lane_terms.h"
#include "integrate/motion.h"

#include <omp.h>

enum { LONGEST_BATCH = 128, FEW_BODY_BATCH = 32 };

typedef struct fixed_step {
    peri_batch batch;
    peri_scheme scheme;
    size_t workspace_count;
    peri_workspace *workspaces; /* the heavy bodies', then one for each thread */
    peri_unreported unreported;
} fixed_step;

static peri_stepper stepper_for(const fixed_step *self, const peri_batch_step *step,
                                peri_role role) {
    peri_stepper stepper = {.kernels = self->batch.kernels,
                            .splitting = &self->scheme.splitting,
                            .workspace = self->workspaces,
                            .role = role,
                            .forces = step->forces};
    if (self->workspaces && role == PERI_LIGHT)
        stepper.workspace += 1 + omp_get_thread_num();
    return stepper;
}

static peri_status step_heavy(peri_batch *batch, peri_batch_step *step, peri_error *error) {
    const fixed_step *self = (fixed_step *)batch;
    peri_stepper stepper = stepper_for(self, step, PERI_HEAVY);
    stepper.error = error;
    self->scheme.step(&stepper, batch->heavy, step->time, step->length);
    return stepper.status;
}

static void step_tile(peri_batch *batch, const peri_batch_step *step, const peri_columns *tile) {
    const fixed_step *self = (fixed_step *)batch;
    peri_stepper stepper = stepper_for(self, step, PERI_LIGHT);
    self->scheme.step(&stepper, tile, step->time, step->length);
}

static double light_cost(const peri_batch *batch) {
    return (double)batch->stages * peri_tile_cost(batch->heavy->count) / PERI_TILE;
}

/* With a few bodies alone, the time goes into the latency of loads and stores. */
static bool fits_registers(const peri_scheme *scheme, const peri_system *system) {
    const peri_gravity *gravity = system->gravity;
    const peri_columns *heavy = &system->particles->heavy;
    return scheme->splitting.stages && !gravity->setup.has_light && gravity->kind->pairwise &&
           gravity->terms.count == 0 && !peri_has_tangent(heavy) &&
           gravity->setup.kernels->are_few(&gravity->setup.law, heavy->count);
}

static peri_status step_in_registers(peri_batch *batch, size_t most, peri_error *error) {
    (void)error;
    fixed_step *self = (fixed_step *)batch;
    const size_t reported =
        peri_step_unreported(&self->unreported, batch, &self->scheme.splitting, most);
    if (reported == 0)
        return PERI_OK;
    if (!fits_registers(&self->scheme, &batch->system)) {
        batch->full = reported < most;
        return PERI_OK;
    }
    const size_t count = reported < batch->capacity ? reported : batch->capacity;
    batch->kernels->step_few(&batch->system.gravity->setup.law, batch->heavy,
                             &self->scheme.splitting, batch->system.step, count,
                             batch->history + 1);
    peri_batch_replay(batch, count, UINT64_MAX);
    return PERI_OK;
}

static void free_workspaces(peri_batch *batch) {
    const fixed_step *self = (fixed_step *)batch;
    for (size_t i = 0; i < self->workspace_count; i++) {
        peri_gsl_stepper_free(&self->workspaces[i].ode);
        peri_columns_free(&self->workspaces[i].stage);
    }
    peri_free(self->workspaces);
}

static peri_status create_workspaces(fixed_step *self, const peri_particles *particles,
                                     peri_error *error) {
    const size_t light = particles->light.count < PERI_TILE ? particles->light.count : PERI_TILE;
    const size_t count = 1 + (light ? (size_t)omp_get_max_threads() : 0);
    PERI_NEED(self->workspaces = peri_alloc(count, sizeof(peri_workspace), error));
    self->workspace_count = count;
    const bool tangent = peri_has_tangent(&particles->heavy);
    for (size_t i = 0; i < count; i++) {
        peri_workspace *own = &self->workspaces[i];
        const size_t rows = i ? light : particles->heavy.count;
        PERI_TRY(peri_motion_create(&own->stage, rows, tangent, error));
        PERI_TRY(peri_gsl_stepper_create(&own->ode, self->scheme.gsl, rows, tangent, error));
    }
    return PERI_OK;
}

peri_status peri_fixed_step_create(peri_integrator **integrator, const peri_scheme *scheme,
                                   const peri_system *system, peri_error *error) {
    static const peri_batch_method method = {.step_heavy = step_heavy,
                                             .step_tile = step_tile,
                                             .light_cost = light_cost,
                                             .free = free_workspaces,
                                             .step_in_registers = step_in_registers};
    const peri_batch_sizes sizes = {.self = sizeof(fixed_step),
                                    .stages = scheme->stages,
                                    .record = scheme->stages,
                                    .longest = LONGEST_BATCH,
                                    .longest_alone = fits_registers(scheme, system)
                                                         ? FEW_BODY_BATCH
                                                         : peri_lane_terms_history(system)};
    PERI_TRY(peri_batch_create(integrator, &method, sizes, system, error));
    fixed_step *self = (fixed_step *)*integrator;
    self->scheme = *scheme;
    return scheme->gsl ? create_workspaces(self, system->particles, error) : PERI_OK;
}

static void split_step(peri_stepper *stepper, const peri_columns *columns, double time, double h) {
    const peri_splitting *splitting = stepper->splitting;
    double lag = 0;
    for (size_t stage = 0; stage < splitting->stages; stage++) {
        stepper->kernels->kick_drift(columns, h * splitting->kicks[stage],
                                     h * splitting->drifts[stage]);
        time += h * splitting->drifts[stage];
        lag += splitting->drifts[stage] - splitting->kicks[stage];
        if (stepper->role == PERI_HEAVY)
            stepper->forces->lag = h * lag;
        peri_accelerate(stepper, time, columns);
    }
    stepper->kernels->kick(columns, h * splitting->kicks[splitting->stages]);
}

/* The same for divided heavy particles. Light ones take each stage with them, so one force snapshot
 * serves all stages. */
static peri_status split_step_together(peri_batch *batch, peri_batch_step *step,
                                       peri_error *error) {
    const peri_splitting *splitting = &((fixed_step *)batch)->scheme.splitting;
    const peri_columns *const roles[] = {batch->heavy, batch->light, NULL};
    const double h = step->length;
    double time = step->time, lag = 0;
    for (size_t stage = 0; stage < splitting->stages; stage++) {
        for (const peri_columns *const *role = roles; *role; role++)
            batch->kernels->kick_drift(*role, h * splitting->kicks[stage],
                                       h * splitting->drifts[stage]);
        time += h * splitting->drifts[stage];
        lag += splitting->drifts[stage] - splitting->kicks[stage];
        step->forces->lag = h * lag;
        PERI_TRY(peri_accelerate_heavy(step->forces, time, batch->heavy, NULL, error));
        if (batch->light)
            PERI_TRY(peri_accelerate_all_light(step->forces, batch->light, NULL, error));
    }
    for (const peri_columns *const *role = roles; *role; role++)
        batch->kernels->kick(*role, h * splitting->kicks[splitting->stages]);
    return PERI_OK;
}

static peri_status create_divided(peri_integrator **integrator, const peri_splitting *splitting,
                                  const peri_system *system, peri_error *error) {
    static const peri_batch_method method = {.step_heavy = split_step_together,
                                             .free = free_workspaces};
    const peri_batch_sizes sizes = {.self = sizeof(fixed_step), .stages = 1, .record = 1};
    PERI_TRY(peri_batch_create(integrator, &method, sizes, system, error));
    ((fixed_step *)*integrator)->scheme.splitting = *splitting;
    return PERI_OK;
}

peri_status peri_splitting_create(peri_integrator **integrator, const peri_splitting *splitting,
                                  const peri_system *system, peri_error *error) {
    if (system->particles->heavy.comm)
        return create_divided(integrator, splitting, system, error);
    const peri_scheme scheme = {
        .splitting = *splitting, .stages = splitting->stages, .step = split_step};
    return peri_fixed_step_create(integrator, &scheme, system, error);
}

/* Makes the choices in their order: the integrator, the force method, the ranks and the steps. */
#include "sim/internal.h"

#include "sim/choose/step.h"
#include "sim/transits/transits.h"

/* Checks cost up to two force sums, or for a few bodies about ten steps. The counts are prime, so
 * that checks do not keep meeting an orbit at one phase. Light particles do not count, because the
 * step on which a check stops the run must not depend on them. */
static int64_t default_check_interval(const peri_integrator_kind *integrator, size_t heavy) {
    if (heavy >= 32)
        return integrator->stepping == PERI_KEPLER_STEPS ? 127 : 19;
    return integrator->check_interval ? integrator->check_interval : 127;
}

/* The method may depend on the scene, and the scene on the law. */
void peri_simulation_choose_force(peri_simulation *self, const peri_environment *environment) {
    peri_config *config = self->config;
    const peri_integrator_kind *integrator = peri_integrator_of(config);
    peri_force_choose(&config->force, self->heavy_at_start,
                      integrator->is_rough && integrator->is_rough(config->integrator.config),
                      environment->log);
    peri_gravity *gravity = &self->gravity;
    gravity->kind = (const peri_force_kind *)config->force.kind;
    gravity->order = (int)peri_max(2, peri_error_model_of(&config->integrator).order);
    gravity->setup.config = config->force.config;
    gravity->setup.precision =
        (peri_precision)((const peri_force_config *)config->force.common)->precision;
    gravity->setup.kernels = environment->kernels;
    gravity->setup.shared = &gravity->shared;
    gravity->setup.comm = self->comm;
    gravity->setup.has_light = peri_light_total(&self->particles) > 0;
}

/* The step rules take every mass for a point, so those that fields stand for are left out. */
static peri_status as_they_pull(const peri_simulation *self, peri_particles *view,
                                peri_arena *arena, peri_error *error) {
    const peri_columns *heavy = &self->particles.heavy;
    *view = self->particles;
    if (!self->gravity.terms.moving.count)
        return PERI_OK;
    PERI_NEED(view->heavy.mass = peri_arena_copy(arena, heavy->mass, peri_padded(heavy->count),
                                                 sizeof(double), error));
    for (size_t i = 0; i < heavy->count; i++)
        view->heavy.mass[i] = peri_pulling_mass(&self->gravity.terms.moving, heavy, i);
    return PERI_OK;
}

peri_status peri_simulation_choose_steps(peri_simulation *self, const peri_choice *choice,
                                         const peri_log *log, peri_arena *arena,
                                         peri_error *error) {
    peri_config *config = self->config;
    peri_particles pulling;
    PERI_TRY(as_they_pull(self, &pulling, arena, error));
    const peri_levels levels =
        choice->may_take_levels && !choice->levels
            ? peri_choose_levels(config, &pulling, &self->catalog, &self->gravity)
            : (peri_levels){.count = choice->levels};
    if (levels.count > 1)
        PERI_TRY(peri_adopt_integrator(config, choice, levels, arena, error));
    if (choice->method)
        peri_logf(log, PERI_NOTE, "integrator: auto chose %s%s, for %s", choice->method,
                  levels.count > 1 ? " with block steps" : "", choice->reason);
    if (choice->method)
        peri_transits_warn_of_step(self, log);
    PERI_TRY(peri_review_step(config, &pulling, &self->catalog, &self->gravity,
                              &self->pending.schedule, choice->step, log, error));
    if (config->checks->every == PERI_NO_INTEGER)
        config->checks->every =
            default_check_interval(peri_integrator_of(config), self->heavy_at_start);
    return PERI_OK;
}

peri_status peri_simulation_choose_methods(peri_simulation *self,
                                           const peri_environment *environment, peri_arena *arena,
                                           peri_error *error) {
    const peri_config *config = self->config;
    peri_choice choice = {.step = NAN};
    /* The force method depends on the integrator, and block steps on the force method. */
    if (config->integrator.kind == &peri_integrator_auto.info) {
        choice = peri_choose_integrator(config, &self->particles, &self->catalog, &self->gravity);
        PERI_TRY(
            peri_adopt_integrator(self->config, &choice, (peri_levels){.count = 1}, arena, error));
    }
    peri_simulation_choose_force(self, environment);
    if (self->gravity.kind->review)
        self->gravity.kind->review(&config->force, &self->gravity.setup, self->heavy_at_start,
                                   environment->log);
    PERI_TRY(peri_division_decide(self, environment, error));
    PERI_TRY(peri_partition_decide(self, environment->log, error));
    peri_gravity_anchor(&self->gravity, &self->particles);
    peri_comm_max(self->particles.share.comm, &self->gravity.setup.length, 1);
    return peri_simulation_choose_steps(self, &choice, environment->log, arena, error);
}

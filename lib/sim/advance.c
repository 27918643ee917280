/* The step loop of a simulation: the integrator, then emitters, collisions, edits and checks. */
#include "sim/internal.h"

#include "sim/changing_bodies.h"
#include "sim/orbit_summary.h"
#include "sim/term_work.h"
#include "sim/transits/transits.h"

static void note_walls(peri_simulation *self) {
    if (self->config->walls.count && !self->config->first_defaults)
        peri_budget_allow_for_walls(&self->budget, &self->measurement.totals);
}

peri_status peri_simulation_begin(peri_simulation *self, peri_error *error) {
    PERI_TRY(peri_migrate(self, true, error));
    (void)peri_term_work_catch_up(self);
    PERI_TRY(peri_heavy_edited(self, error));
    PERI_TRY(peri_migrate(self, true, error)); /* now that the work is known */
    PERI_TRY(peri_simulation_observe(self, self->config->time->start, error));
    PERI_TRY(peri_measure_potentials(&self->measurement, error));
    self->budget = peri_budget_initial(&self->measurement.totals);
    note_walls(self);
    peri_statistics_begin(&self->statistics, &self->measurement);
    peri_orbit_summary_begin(self);
    peri_checks_begin(&self->checks, &self->measurement);
    PERI_TRY(peri_apply_events(self, NULL, error));
    self->next_check = self->stop_is_due ? 1 : self->config->checks->every;
    return peri_rerun_begin(self->rerun, error);
}

static peri_status after_steps(peri_simulation *self, int64_t steps_before, peri_error *error) {
    /* A moment between steps lives in the integrator's scratch, which any advance may reuse. */
    if (self->integrator->clock.steps != steps_before || self->measurement.moment.carry)
        self->measurement_is_current = false;
    peri_collision_changes changes = {0};
    if (self->integrator->clock.steps == steps_before)
        return peri_apply_events(self, NULL, error);
    size_t newcomers[2];
    PERI_TRY(peri_changes_catch_up(self, error));
    PERI_TRY(peri_emit_launch(self, newcomers, error));
    if (peri_term_work_catch_up(self))
        PERI_TRY(self->integrator->ops->edited(self->integrator, error));
    if (self->collider)
        PERI_TRY(
            peri_collider_conclude(self->collider, self->integrator->clock.time, &changes, error));
    if (self->collider && peri_collider_light_together(self->collider))
        changes.light = peri_comm_any(self->particles.share.comm, changes.light);
    PERI_TRY(peri_apply_events(self, self->collider ? &changes : NULL, error));
    PERI_TRY(peri_emit_admit(self, newcomers, error));
    return peri_changes_review(self, error);
}

/* Fixed steps are counted, because block steps give the hooks no interval where there is no heavy
 * particle. */
static int64_t steps_up_to(const peri_simulation *self, double time, int64_t steps) {
    const peri_time_config *span = self->config->time;
    const peri_integrator_kind *kind = peri_integrator_of(self->config);
    if (isinf(time) || kind->stepping == PERI_ADAPTIVE_STEPS)
        return steps;
    const double needed = floor(fabs(time - self->integrator->clock.time) / span->step - 0.25);
    return needed < (double)steps ? (int64_t)peri_max(1, needed) : steps;
}

peri_status peri_simulation_advance(peri_simulation *self, int64_t steps, double until,
                                    bool *arrived, peri_error *error) {
    const int64_t before = self->integrator->clock.steps;
    self->events.count = 0;
    self->stop_is_due = false;
    steps = steps_up_to(self, peri_term_work_next_stop(self), steps);
    /* The heavy bodies have one column of masses, which light particles must find at their step. */
    if (steps > 1 && peri_gravity_has(&self->gravity, PERI_CHANGES_MASS))
        steps = 1;
    if (steps > 1 && self->particles.heavy.comm) /* they may migrate after any step */
        steps = 1;
    if (self->collider)
        steps = peri_collider_prepare(self->collider, steps, self->integrator->clock.time);
    peri_transits_prepare(self->transits);
    const peri_status status = peri_emit_advance(self, steps, until, arrived, error);
    PERI_TRY(peri_plugins_status(&self->config->effects, status, error));
    if (self->integrator->clock.steps != before)
        PERI_TRY(peri_migrate(self, false, error));
    PERI_TRY(peri_rerun_follow(self->rerun, self->integrator->clock.time, NULL, error));
    return after_steps(self, before, error);
}

static peri_status step_towards(peri_simulation *self, double time, peri_error *error) {
    const int64_t before = self->integrator->clock.steps;
    self->events.count = 0;
    if (self->collider)
        (void)peri_collider_prepare(self->collider, 1, self->integrator->clock.time);
    peri_transits_prepare(self->transits);
    PERI_TRY(peri_emit_finish(self, time, error));
    return after_steps(self, before, error);
}

/* An integrator may stop at each impact on the way. The caller gets the events of all the steps. */
peri_status peri_simulation_finish(peri_simulation *self, double time, peri_error *error) {
    peri_events all = {0};
    peri_status status;
    self->checks.context.closing = true;
    do {
        status = step_towards(self, time, error);
        for (size_t i = 0; i < self->events.count; i++)
            peri_events_add(&all, &self->events.items[i]);
    } while (status == PERI_OK && self->integrator->clock.time != time);
    peri_free(self->events.items);
    self->events = all;
    if (all.overflowed)
        return PERI_FAIL(error, "out of memory for %zu events", all.count);
    return status;
}

static bool is_end(const peri_simulation *self, double time) {
    const peri_time_config *span = self->config->time;
    return peri_is_due(span->end, time, span->start, peri_direction(span));
}

double peri_simulation_next_stop(const peri_simulation *self, double time) {
    time = peri_checks_next_time(&self->checks, time);
    return is_end(self, time) ? self->config->time->end : time;
}

peri_status peri_simulation_step(peri_simulation *self, int64_t steps, double until, bool *arrived,
                                 peri_error *error) {
    const int64_t to_check = self->next_check - self->integrator->clock.steps;
    if (peri_simulation_check_is_due(self)) { /* it was left to an end that has since moved on */
        self->events.count = 0;
        *arrived = false;
        return PERI_OK;
    }
    PERI_TRY(
        peri_simulation_advance(self, to_check < steps ? to_check : steps, until, arrived, error));
    if (self->stop_is_due)
        self->next_check = self->integrator->clock.steps;
    return PERI_OK;
}

/* The final state is left to conclude, so that a simulation saved before that can be extended. */
bool peri_simulation_check_is_due(const peri_simulation *self) {
    const peri_clock *clock = &self->integrator->clock;
    return clock->steps == self->next_check && !is_end(self, clock->time);
}

static peri_status run_checks(peri_simulation *self, peri_error *error) {
    PERI_TRY(peri_measure_potentials(&self->measurement, error));
    note_walls(self);
    if (self->gravity.terms.traits[PERI_HEAVY] & PERI_DOES_WORK)
        peri_budget_allow_for_work(&self->budget);
    peri_budget_update_scales(&self->budget, &self->measurement.totals);
    PERI_TRY(peri_rerun_follow(self->rerun, self->measurement.moment.time,
                               &self->checks.context.rerun, error));
    peri_checks_measure(&self->checks, &self->measurement);
    return peri_comm_status(self->comm, error);
}

peri_status peri_simulation_check(peri_simulation *self, peri_error *error) {
    PERI_TRY(peri_simulation_observe(self, self->integrator->clock.time, error));
    PERI_TRY(run_checks(self, error));
    self->next_check = self->integrator->clock.steps + self->config->checks->every;
    self->stop_wanted = peri_checks_want_stop(&self->checks);
    return PERI_OK;
}

peri_status peri_simulation_conclude(peri_simulation *self, peri_error *error) {
    PERI_TRY(peri_simulation_observe(self, self->integrator->clock.time, error));
    self->events.count = 0;
    peri_checks_conclude(&self->checks, &self->measurement);
    if (self->integrator->clock.steps > 0 && peri_config_bounces(self->config))
        PERI_TRY(peri_collider_report_overlaps(
            self->collider, self->integrator->clock.time,
            &(peri_exemption){peri_overlap_is_excused, &self->checks.context}, error));
    PERI_TRY(peri_apply_events(self, NULL, error));
    PERI_TRY(peri_simulation_observe(self, self->integrator->clock.time, error));
    peri_checks_measure_timed(&self->checks, &self->measurement);
    if (self->integrator->clock.steps == 0)
        return PERI_OK;
    PERI_TRY(run_checks(self, error));
    peri_checks_excuse_encounter(&self->checks, self->integrator->clock.time);
    return PERI_OK;
}

/* Puts a simulation together from one that has ended at an edit. Forces, integrator and collider
 * are new, so no method needs to know of edits. The checks take over what they had found. */
#include "sim/edit/revision.h"

#include "force/terms/edited.h"
#include "model/softening.h"
#include "model/stored.h"
#include "sim/changing_bodies.h"
#include "sim/orbit_summary.h"
#include "sim/term_work.h"

/* The least share of the run's length over which the course of effects is foreseen. */
#define LEAST_FORESIGHT 0.1

static peri_status copy_catalog(peri_catalog *to, peri_catalog *from, peri_memory_archive *memory,
                                peri_error *error) {
    peri_archive *archive = peri_memory_archive_save(memory);
    PERI_TRY(peri_hulls_state(from, archive, error));
    PERI_TRY(peri_catalog_state(from, archive, error));
    archive = peri_memory_archive_load(memory);
    PERI_TRY(peri_hulls_state(to, archive, error));
    return peri_catalog_state(to, archive, error);
}

/* A particle that an effect has left alone has no strengths, and may need them now. */
static void draw_strengths(const peri_simulation *self, const peri_columns *columns) {
    const peri_stream edits = peri_stream_of((uint64_t)self->config->seed, "edits");
    PERI_EACH_TERM (term, &self->gravity.terms)
        for (size_t k = 1; k < term->properties.count; k++) {
            const peri_property *property = &term->properties.items[k];
            const peri_stream stream = peri_stream_of(edits.key, property->dataset);
            const double *acts = columns->extra[term->properties.items[0].column];
            for (size_t i = 0; i < columns->count; i++)
                if (acts[i] == 0)
                    columns->extra[property->column][i] =
                        peri_draw(&property->values, property->range, stream, columns->id[i]);
        }
}

static peri_status create_forces(peri_simulation *self, peri_simulation *ended,
                                 const peri_environment *environment, peri_memory_archive *memory,
                                 peri_error *error) {
    peri_gravity *gravity = &self->gravity;
    gravity->anchor = ended->gravity.anchor;
    gravity->origin = ended->gravity.origin;
    gravity->setup.length = ended->gravity.setup.length;
    PERI_TRY(peri_law_adopt_groups(&gravity->setup.law, &self->catalog, error));
    peri_simulation_choose_force(self, environment);
    draw_strengths(self, &self->particles.heavy);
    draw_strengths(self, &self->particles.light);
    PERI_TRY(peri_terms_state(&ended->gravity.terms, peri_memory_archive_save(memory), error));
    const peri_term_setup setup = peri_simulation_term_setup(self, environment, false);
    return peri_terms_attach_again(&gravity->terms, &setup, peri_memory_archive_load(memory),
                                   error);
}

/* The arena grows only where the method has changed, since users edit in long loops. */
static peri_status adopt_integrator(peri_method *own, const peri_method *chosen, peri_arena *arena,
                                    peri_error *error) {
    const size_t size = chosen->kind->table.size;
    if (own->kind == chosen->kind && memcmp(own->config, chosen->config, size) == 0)
        return PERI_OK;
    *own = *chosen;
    PERI_NEED(own->config = peri_arena_copy(arena, chosen->config, 1, size, error));
    return PERI_OK;
}

/* As for a new run of the same length. The rules cannot see pending particles, whose places are
 * not yet known, so while there are any the method stays and the step may only shrink. Under an
 * approximate force there is no other method. */
static peri_status choose_again(peri_simulation *self, const peri_revision *revision, bool waiting,
                                const peri_environment *environment, peri_arena *arena,
                                peri_error *error) {
    PERI_SCOPED(peri_arena_free) peri_arena scratch = {0};
    peri_config *config = self->config, trial = *config;
    peri_time_config time = *config->time;
    peri_checks_config checks = *config->checks;
    const int64_t chosen = self->edits.chosen;
    const double direction = peri_direction(&time), whole = revision->span;
    const double rest =
        peri_max(direction * (time.end - self->edits.time), LEAST_FORESIGHT * whole);
    time.start = self->edits.time;
    time.end =
        time.start + direction * (peri_gravity_has(&self->gravity, PERI_DOES_WORK) ? rest : whole);
    time.step = chosen & PERI_CHOSE_STEP ? (double)NAN : time.step;
    checks.every = chosen & PERI_CHOSE_INTERVAL ? PERI_NO_INTEGER : checks.every;
    trial.time = &time;
    trial.checks = &checks;
    const bool anew = chosen & PERI_CHOSE_INTEGRATOR && !waiting &&
                      (chosen & PERI_CHOSE_STEP || revision->heavy) &&
                      peri_gravity_is_exact(&self->gravity);
    peri_choice choice = {.step = NAN};
    if (anew) {
        choice = peri_choose_integrator(&trial, &self->particles, &self->catalog, &self->gravity);
        PERI_TRY(
            peri_adopt_integrator(&trial, &choice, (peri_levels){.count = 1}, &scratch, error));
    }
    self->config = &trial;
    peri_simulation_choose_force(self, environment);
    const peri_status status =
        peri_simulation_choose_steps(self, &choice, environment->log, &scratch, error);
    self->config = config;
    PERI_TRY(status);
    config->time->step = waiting ? peri_min(time.step, config->time->step) : time.step;
    config->checks->every = checks.every;
    return anew ? adopt_integrator(&config->integrator, &trial.integrator, arena, error) : PERI_OK;
}

/* It is asked before any rule sees the particles, and again once they have their forces. */
static peri_status require_finite(const peri_simulation *self, peri_error *error) {
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const peri_columns *columns = peri_role_columns(&self->particles, role);
        for (size_t i = 0; i < columns->count; i++) {
            const peri_vec3 x = peri_get(columns->x, i), v = peri_get(columns->v, i);
            const peri_vec3 a = peri_get(columns->a, i);
            if (!isfinite(a.x + a.y + a.z + peri_dot(x, x) + columns->mass[i] * peri_dot(v, v)))
                return PERI_REFUSE(
                    error,
                    "after this edit, the motion of %s or the force on it would overflow; check "
                    "the values and their units",
                    peri_catalog_mention(&self->catalog, columns->id[i], columns->group[i]).text);
        }
    }
    return PERI_OK;
}

/* With the pending rows out of sight. */
static peri_status review_scene(peri_simulation *self, const peri_pending *pending,
                                const peri_revision *revision, const peri_environment *environment,
                                peri_arena *arena, peri_error *error) {
    const size_t heavy = peri_pending_count(pending, PERI_HEAVY);
    const size_t light = peri_pending_count(pending, PERI_LIGHT);
    peri_gravity *gravity = &self->gravity;
    self->particles.heavy.count -= heavy;
    self->particles.light.count -= light;
    PERI_TRY(require_finite(self, error));
    if (revision->places && (revision->heavy || gravity->setup.length == 0)) {
        peri_gravity sized = *gravity;
        peri_gravity_anchor(&sized, &self->particles);
        gravity->setup.length = peri_max(gravity->setup.length, sized.setup.length);
    }
    if (arena && revision->places)
        PERI_TRY(peri_refuse_coincidence(self, error));
    if (arena)
        PERI_TRY(choose_again(self, revision, heavy + light > 0, environment, arena, error));
    self->particles.heavy.count += heavy;
    self->particles.light.count += light;
    peri_simulation_choose_force(self, environment);
    return PERI_OK;
}

/* The errors so far stay in the budget, and the checks turn theirs back into references. */
static peri_status go_on(peri_simulation *self, peri_simulation *ended, const peri_totals *before,
                         peri_error *error) {
    (void)peri_term_work_catch_up(self);
    PERI_TRY(peri_heavy_edited(self, error));
    PERI_TRY(peri_simulation_measure_now(self, error));
    self->budget = ended->budget;
    peri_budget_book_edit(&self->budget, before, &self->measurement.totals);
    peri_statistics_after_edit(&self->statistics, &self->measurement);
    peri_orbit_summary_begin(self);
    PERI_TRY(peri_checks_after_edit(&self->checks, &ended->checks, &self->measurement, error));
    for (size_t i = 0; i < self->events.count; i++)
        self->events.items[i].unlisted = true; /* or each edit would list a close pair again */
    PERI_TRY(peri_apply_events(self, NULL, error));
    self->next_check = self->config->checks->every;
    self->stop_wanted = peri_checks_want_stop(&self->checks);
    return PERI_OK;
}

/* Before the first step there are no errors, and the edited state is the initial one. */
static peri_status begin_anew(peri_simulation *self, const peri_simulation *ended,
                              const peri_totals *before, peri_error *error) {
    peri_budget booked = ended->budget;
    PERI_TRY(peri_simulation_begin(self, error));
    peri_budget_book(&booked, before, &self->measurement.totals);
    self->budget.booked_energy = booked.booked_energy;
    return PERI_OK;
}

peri_status peri_restart(peri_simulation *self, peri_simulation *ended, peri_config *config,
                         const peri_revision *revision, const peri_environment *environment,
                         peri_arena *arena, peri_error *error) {
    PERI_SCOPED(peri_memory_archive_free) peri_memory_archive memory = {0};
    PERI_SCOPED(peri_row_map_free) peri_row_map map = {0};
    PERI_TRY(peri_simulation_measure_now(ended, error));
    const peri_totals before = ended->measurement.totals;
    self->config = config;
    self->coupling = ended->coupling;
    self->edits = ended->edits;
    self->edits.count++;
    self->edits.time = ended->integrator->clock.time;
    self->edits.steps += ended->integrator->clock.steps;
    const bool started = self->edits.steps > 0;
    if (started) {
        peri_statistics_before_edit(&ended->statistics, &ended->measurement);
        peri_checks_before_edit(&ended->checks, &ended->measurement);
    }
    PERI_TRY(peri_simulation_create_law(self, environment, error));
    PERI_TRY(copy_catalog(&self->catalog, &ended->catalog, &memory, error));
    PERI_TRY(peri_revise_rows(self, ended, revision, &map, error));
    self->heavy_at_start = self->particles.heavy.count;
    PERI_TRY(create_forces(self, ended, environment, &memory, error));
    PERI_TRY(review_scene(self, &ended->pending, revision, environment, arena, error));
    memcpy(self->pending.ever, ended->pending.ever, sizeof self->pending.ever);
    const size_t of_forces = self->particles.extra_count;
    PERI_TRY(peri_simulation_create_machinery(self, environment, error));
    peri_pending_put_last(&self->pending, &self->particles.heavy);
    peri_keep_columns(&self->particles, &ended->particles, &map, of_forces,
                      started ? self->observed_columns : self->scene_columns);
    PERI_TRY(peri_changes_create(self, error));
    PERI_TRY(peri_pending_take_over(&self->pending, &ended->pending, &self->particles, error));
    peri_emit_catch_up(self);
    if (self->collider && (revision->radii[PERI_HEAVY] || revision->radii[PERI_LIGHT]))
        PERI_TRY(peri_collider_review(self->collider, error));
    if (self->collider && revision->kind == PERI_ADD)
        PERI_TRY(peri_collider_review_overlaps(self->collider, &(peri_particles){0},
                                               "after the edit", error));
    self->checks.context.first_new_id =
        revision->kind == PERI_ADD ? revision->items->id : UINT64_MAX;
    PERI_TRY(started ? go_on(self, ended, &before, error)
                     : begin_anew(self, ended, &before, error));
    return require_finite(self, error);
}

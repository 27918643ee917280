/* The state at a given time, for checks and output. */
#include "model/copies.h"
#include "sim/internal.h"

typedef struct finite_search {
    const peri_columns *columns;
    peri_vec3 origin; /* which output adds */
} finite_search;

/* Counts the rows from the first that is not finite to the last of all. */
static double rows_from_bad(const void *context, size_t first, size_t end) {
    const finite_search *search = context;
    const peri_columns *columns = search->columns;
    for (size_t i = first; i < end; i++) {
        const peri_vec3 x = peri_add(search->origin, peri_get(columns->x, i));
        const peri_vec3 sum = peri_add(x, peri_get(columns->v, i));
        if (!isfinite(sum.x + sum.y + sum.z))
            return (double)(columns->count - i);
    }
    return 0;
}

static peri_status require_finite(const peri_simulation *self, const peri_columns *columns,
                                  double time, peri_error *error) {
    const peri_state origin = peri_gravity_in_scene(&self->gravity, time, (peri_state){0});
    const finite_search search = {columns, origin.x};
    const size_t bad =
        columns->count - (size_t)peri_max_over_rows(columns->count, rows_from_bad, &search);
    if (!peri_comm_any(columns->comm, bad < columns->count))
        return PERI_OK;
    const peri_particle first =
        peri_best_particle(columns, bad < columns->count ? bad : PERI_NO_ROW, 0);
    PERI_TRY(peri_comm_status(columns->comm, error));
    const peri_mention who = peri_catalog_mention(&self->catalog, first.id, first.group);
    const peri_integrator_kind *kind = peri_integrator_of(self->config);
    if (kind->stepping == PERI_KEPLER_STEPS && !kind->resolves_encounters)
        return PERI_FAIL(error,
                         "the state of %s is no longer finite at t = %.10g: the numbers overflow, "
                         "or a particle has come too near another, or the barycentre that %s takes "
                         "it to orbit; use integrator: gauss-radau",
                         who.text, time, kind->info.name);
    return PERI_FAIL(error,
                     "the state of %s is no longer finite at t = %.10g: particles have collided or "
                     "the numbers overflow; set force.softening, or shorten time.step",
                     who.text, time);
}

peri_status peri_simulation_observe(peri_simulation *self, double time, peri_error *error) {
    if (self->measurement_is_current && self->measurement.moment.time == time)
        return PERI_OK;
    peri_moment moment;
    self->measurement_is_current = false;
    PERI_TRY(self->integrator->ops->observe(self->integrator, time, &moment, error));
    PERI_TRY(require_finite(self, moment.heavy, time, error));
    PERI_TRY(require_finite(self, moment.light, time, error));
    peri_measurement_begin(&self->measurement, &moment);
    self->measurement_is_current = true;
    return PERI_OK;
}

peri_status peri_simulation_measure_now(peri_simulation *self, peri_error *error) {
    PERI_TRY(peri_simulation_observe(self, self->integrator->clock.time, error));
    return peri_measure_potentials(&self->measurement, error);
}

/* An integrator's dense output knows nothing of collisions, emitters or the work of wells. With
 * those, the whole simulation is copied, and the copy takes a partial step to the time. */
struct peri_preview {
    peri_simulation copy;
    peri_memory_archive archive;
};

static peri_status end_copy_at(peri_simulation *sim, double time, peri_error *error) {
    if (!sim->preview)
        PERI_NEED(sim->preview = peri_alloc(1, sizeof *sim->preview, error));
    peri_preview *self = sim->preview;
    const peri_environment quiet = {
        .kernels = sim->gravity.setup.kernels, .memory = INFINITY, .comm = sim->comm};
    peri_simulation_free(&self->copy);
    const peri_share *share = &sim->particles.share;
    self->copy = (peri_simulation){
        .particles.heavy.comm = sim->particles.heavy.comm,
        .particles.share = {.comm = share->comm, .before = share->before, .after = share->after},
        .catalog = {.hull_count = sim->catalog.hull_count, .hulls = sim->catalog.hulls}};
    PERI_TRY(peri_simulation_save_own(sim, peri_memory_archive_save(&self->archive), error));
    PERI_TRY(peri_simulation_restore_own(&self->copy, sim->config, &quiet,
                                         peri_memory_archive_load(&self->archive), error));
    return peri_simulation_finish(&self->copy, time, error);
}

peri_status peri_simulation_preview(peri_simulation *self, double time, peri_simulation **shown,
                                    peri_error *error) {
    const double rest = fabs(time - self->integrator->clock.time);
    *shown = self;
    if (self->needs_preview && rest > peri_time_slack(self->config->time->start, time)) {
        PERI_TRY(end_copy_at(self, time, error));
        *shown = &self->preview->copy;
    }
    return peri_simulation_observe(*shown, time, error);
}

void peri_preview_free(peri_preview *self) {
    if (!self)
        return;
    peri_simulation_free(&self->copy);
    peri_memory_archive_free(&self->archive);
    peri_free(self);
}

peri_status peri_simulation_state_at(peri_simulation *self, double time, peri_simulation **shown,
                                     peri_error *error) {
    PERI_TRY(peri_simulation_preview(self, time, shown, error));
    peri_checks_measure_timed(&self->checks, &(*shown)->measurement);
    return PERI_OK;
}

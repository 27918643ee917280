/* Saves a simulation to an archive, and restores it from one. */
#include "sim/internal.h"

#include "model/stored.h"
#include "sim/term_work.h"
#include "spatial/domain/domains.h"

static peri_status edits_state(peri_simulation *self, peri_archive *archive, peri_error *error) {
    peri_edit_record *edits = &self->edits;
    if (!peri_archive_lacks(archive, "run", "edits"))
        PERI_TRY(peri_archive_integer(archive, "run", "edits", &edits->count, error));
    if (edits->count == 0) {
        edits->time = self->config->time->start;
        return PERI_OK;
    }
    PERI_TRY(peri_archive_reals(archive, "run", "edit_time", &edits->time, 1, error));
    return peri_archive_integer(archive, "run", "edit_steps", &edits->steps, error);
}

/* A checkpoint is free of the ranks, so each resume decides anew whether to divide. This comes
 * before the light particles' shares: until those are loaded, the ranks disagree on their total. */
static peri_status choose_division(peri_simulation *self, peri_archive *archive,
                                   peri_error *error) {
    size_t total = 0;
    if (!archive->loading || !archive->piece || !self->comm)
        return PERI_OK;
    PERI_TRY(peri_archive_size(archive, "heavy", "count", &total, error));
    self->particles.heavy.comm = peri_division_obstacle(self, total) ? NULL : self->comm;
    return PERI_OK;
}

static peri_status scene_state(peri_simulation *self, const peri_log *log, peri_archive *archive,
                               peri_error *error) {
    PERI_TRY(edits_state(self, archive, error));
    PERI_TRY(choose_division(self, archive, error));
    PERI_TRY(peri_partition_state(self, log, archive, error));
    PERI_TRY(peri_pending_counts_state(&self->pending, &self->particles, archive, error));
    PERI_TRY(peri_catalog_state(&self->catalog, archive, error));
    PERI_TRY(peri_archive_size(archive, "heavy", "count_at_start", &self->heavy_at_start, error));
    PERI_TRY(peri_particles_state(&self->particles, archive, error));
    return peri_gravity_state(&self->gravity, archive, error);
}

static peri_status machinery_state(peri_simulation *self, peri_archive *archive,
                                   peri_error *error) {
    if (peri_pending_is_used(&self->pending))
        PERI_TRY(peri_pending_state(&self->pending, &self->particles, archive, error));
    peri_emit_catch_up(self);
    PERI_TRY(peri_extras_state(&self->particles, archive, error));
    PERI_TRY(self->integrator->ops->state(self->integrator, archive, error));
    (void)peri_term_work_catch_up(self);
    if (self->collider)
        PERI_TRY(peri_collider_state(self->collider, archive, error));
    PERI_TRY(peri_budget_state(&self->budget, archive, error));
    return peri_checks_state(&self->checks, archive, error);
}

peri_status peri_simulation_save_own(peri_simulation *self, peri_archive *archive,
                                     peri_error *error) {
    PERI_TRY(scene_state(self, NULL, archive, error));
    return machinery_state(self, archive, error);
}

/* A rerun has no schedule of its own. */
static peri_status check_schedule_state(peri_simulation *self, peri_archive *archive,
                                        peri_error *error) {
    if (self->parent)
        return PERI_OK;
    PERI_TRY(peri_archive_integer(archive, "run", "next_check", &self->next_check, error));
    return peri_archive_flag(archive, "run", "stop_wanted", &self->stop_wanted, error);
}

peri_status peri_simulation_save(peri_simulation *self, peri_archive *archive, peri_error *error) {
    peri_domains_drop_buffers(self->gravity.setup.domains);
    PERI_TRY(peri_hulls_state(&self->catalog, archive, error));
    PERI_TRY(peri_simulation_save_own(self, archive, error));
    PERI_TRY(peri_rerun_save(self->rerun, archive, error));
    return check_schedule_state(self, archive, error);
}

peri_status peri_simulation_restore_own(peri_simulation *self, peri_config *config,
                                        const peri_environment *environment, peri_archive *archive,
                                        peri_error *error) {
    self->config = config;
    self->comm = environment->comm;
    PERI_TRY(peri_simulation_create_law(self, environment, error));
    PERI_TRY(scene_state(self, environment->log, archive, error));
    PERI_TRY(peri_simulation_reassemble(self, environment, error));
    return machinery_state(self, archive, error);
}

peri_status peri_simulation_restore(peri_simulation *self, peri_config *config,
                                    const peri_environment *environment, peri_archive *archive,
                                    peri_error *error) {
    PERI_TRY(peri_hulls_state(&self->catalog, archive, error));
    PERI_TRY(peri_simulation_restore_own(self, config, environment, archive, error));
    PERI_TRY(peri_migrate(self, true, error));
    PERI_TRY(peri_rerun_create(self, environment, archive, error));
    return check_schedule_state(self, archive, error);
}

/* Decides whether the MPI ranks divide the light particles. */
#include "sim/internal.h"

/* Why every rank needs all the light particles. Checkpoints hold these numbers. */
enum { UNCOUPLED, SHARED_STEP, LATE_ENTRY, CONTACTS, COUPLINGS };

static const char *const reasons[COUPLINGS] = {
    [SHARED_STEP] = "this integrator chooses one step for all particles; gauss-radau does not",
    [LATE_ENTRY] = "some of them enter after the start",
    [CONTACTS] = "their collisions are resolved together"};

peri_comm *peri_partition_comm(const peri_simulation *self) {
    const peri_collision_config *collisions = self->config->collisions.common;
    return peri_integrator_of(self->config)->shares_step || (collisions && collisions->among_light)
               ? NULL
               : self->comm;
}

static int64_t find_coupling(peri_simulation *self) {
    if (peri_light_total(&self->particles) == 0)
        return UNCOUPLED;
    if (peri_integrator_of(self->config)->shares_step)
        return SHARED_STEP;
    if (self->pending.ever[PERI_LIGHT])
        return LATE_ENTRY;
    const peri_collider_setup setup = peri_simulation_collider_setup(self, NULL);
    return peri_collisions_tie_light(&setup) ? CONTACTS : UNCOUPLED;
}

static void warn_of_coupling(const peri_simulation *self, const peri_log *log) {
    if (self->comm && self->coupling != UNCOUPLED)
        peri_logf(log, PERI_WARNING,
                  "every rank holds and steps all the light particles, so its memory does not fall "
                  "with more ranks: %s",
                  reasons[self->coupling]);
}

static peri_status replicate(peri_particles *particles, peri_error *error) {
    const peri_share share = particles->share;
    const size_t own = particles->light.count;
    PERI_TRY(peri_particles_resize(particles, PERI_LIGHT, peri_light_total(particles), share.before,
                                   0, own, error));
    particles->share = (peri_share){0};
    peri_column list[PERI_MOST_COLUMNS];
    for (size_t k = 0, count = peri_columns_list(&particles->light, list); k < count; k++)
        peri_comm_allgather_in_place(share.comm, list[k].values, own, list[k].size);
    return peri_comm_status(share.comm, error);
}

peri_status peri_partition_decide(peri_simulation *self, const peri_log *log, peri_error *error) {
    self->coupling = find_coupling(self);
    warn_of_coupling(self, log);
    return self->coupling != UNCOUPLED && self->particles.share.comm
               ? replicate(&self->particles, error)
               : PERI_OK;
}

/* How many of the `total` stored ids are at most `id`. */
static peri_status count_up_to(peri_archive *archive, size_t total, uint64_t id, size_t *count,
                               peri_error *error) {
    size_t high = total;
    for (*count = 0; *count < high;) {
        const size_t middle = *count + (high - *count) / 2;
        uint64_t found;
        PERI_TRY(archive->piece(archive, "light", "id", PERI_U64, &found,
                                (peri_segment){middle, 1, total - middle - 1}, error));
        if (found <= id)
            *count = middle + 1;
        else
            high = middle;
    }
    return PERI_OK;
}

/* Cuts at the same ids as the main simulation, though either may have lost particles that the other
 * has. */
static peri_status follow_parent(const peri_simulation *self, peri_archive *archive, size_t total,
                                 peri_portion *own, peri_error *error) {
    const peri_columns *parent = &self->parent->light;
    size_t end = self->comm->rank + 1 == self->comm->size ? total : 0, ranks;
    if (end == 0 && parent->count)
        PERI_TRY(count_up_to(archive, total, parent->id[parent->count - 1], &end, error));
    const size_t *ends = peri_comm_allgather(self->comm, &end, 1, sizeof end, &ranks);
    PERI_TRY(peri_comm_status(self->comm, error));
    own->first = 0;
    for (int rank = 0; rank < self->comm->rank; rank++)
        own->first = ends[rank] > own->first ? ends[rank] : own->first;
    own->count = end > own->first ? end - own->first : 0;
    return PERI_OK;
}

peri_status peri_partition_state(peri_simulation *self, const peri_log *log, peri_archive *archive,
                                 peri_error *error) {
    PERI_TRY(peri_archive_integer(archive, "light", "tie", &self->coupling, error));
    if (!archive->loading || !archive->piece || !self->comm)
        return PERI_OK;
    if (self->coupling < UNCOUPLED || self->coupling >= COUPLINGS)
        return PERI_REFUSE(error, "the checkpoint is damaged: light/tie is out of range");
    warn_of_coupling(self, log);
    size_t total = 0;
    PERI_TRY(peri_archive_size(archive, "light", "count", &total, error));
    if (self->coupling != UNCOUPLED || (total == 0 && !(self->parent && self->parent->share.comm)))
        return PERI_OK;
    peri_portion own = peri_comm_portion(self->comm, total);
    if (self->parent)
        PERI_TRY(follow_parent(self, archive, total, &own, error));
    self->particles.share = (peri_share){
        .comm = self->comm, .before = own.first, .after = total - own.first - own.count};
    return PERI_OK;
}

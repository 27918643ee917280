/* Decides whether the MPI ranks divide the light particles, and whether the heavy ones. */
#include "sim/internal.h"

#include "force/terms/fields/followed.h"
#include "model/divided.h"
#include "model/tree.h"
#include "scene/entry.h"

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

static const char *obstacle_in_methods(const peri_config *config, size_t heavy) {
    const peri_integrator_kind *integrator = peri_integrator_of(config);
    const bool open = integrator == &peri_integrator_auto;
    if (!open && strcmp(integrator->info.name, "leapfrog") != 0)
        return "only leapfrog with fmm divides them";
    if (!peri_force_takes_fmm(&config->force, heavy,
                              open || integrator->is_rough(config->integrator.config)))
        return "only fmm divides them";
    return NULL;
}

static const char *obstacle_in_scene(const peri_simulation *self) {
    const peri_config *config = self->config;
    for (size_t i = 0; i < config->scene.count; i++) {
        const peri_method *group = &config->scene.items[i];
        if (((const peri_entry_config *)group->common)->enter ||
            ((const peri_scene_kind *)group->kind)->due_of)
            return "some particles enter after the start";
    }
    if (peri_given(config->time->today) && config->time->today != config->time->start)
        return "the scene is first taken from time.today to the start";
    if (self->catalog.hull_count || self->particles.heavy.spin[0])
        return "particles have shapes or spins";
    return NULL;
}

static const char *obstacle_in_checks(const peri_simulation *self) {
    const peri_methods *chosen = &self->config->checks->chosen;
    for (const peri_method *check = chosen->items; check < chosen->items + chosen->count; check++) {
        if (strcmp(check->kind->name, "chaos") == 0)
            return "the check `chaos` needs them all";
        if (strcmp(check->kind->name, "encounter") == 0)
            return "the check `encounter` needs them all";
        if (strcmp(check->kind->name, "hill") == 0)
            return "the check `hill` needs them all";
    }
    return NULL;
}

/* With all heavy particles at hand, light ones need no messages. Otherwise they are summed on the
 * ranks that have a domain, and a small tree has too few branches for many ranks. */
static bool light_dominate(const peri_simulation *self, size_t heavy) {
    const double ranks = peri_comm_size(self->comm), count = (double)heavy;
    const double light = (double)peri_light_total(&self->particles);
    return self->comm && (light / ranks > 8 * count ||
                          light * PERI_SMALL_CELL / count > 2 * (count + light / ranks));
}

const char *peri_division_obstacle(const peri_simulation *self, size_t heavy) {
    const peri_config *config = self->config;
    if (heavy < PERI_FEWEST_DIVIDED)
        return "they are few";
    if (light_dominate(self, heavy))
        return "the light ones are most of the work, and go faster so";
    if (config->collisions.kind || config->walls.count)
        return "the run has collisions or walls";
    if (peri_gravity_has(&self->gravity, PERI_CORRECTION))
        return "the run has relativity";
    if (config->effects.count)
        return "the run has effects";
    if (self->gravity.terms.moving.count > PERI_MOST_FOLLOWED)
        return "fields follow too many bodies";
    if (config->output->transits.count)
        return "the output has transits";
    const char *obstacle = obstacle_in_methods(config, heavy);
    obstacle = obstacle ? obstacle : obstacle_in_scene(self);
    return obstacle ? obstacle : obstacle_in_checks(self);
}

static peri_status replicate_heavy(peri_simulation *self, const char *obstacle, double memory,
                                   peri_error *error) {
    const size_t total = peri_heavy_total(&self->particles);
    const double bytes = peri_simulation_replicated_bytes(self);
    if (bytes > memory)
        return PERI_REJECT(error, self->config->origin, "scene",
                           "every rank must hold all %zu heavy particles (%s), and so needs %s of "
                           "memory, but %s is available; use fewer particles, or fewer ranks on "
                           "each node",
                           total, obstacle, peri_format_bytes(bytes).text,
                           peri_format_bytes(memory).text);
    return peri_replicate_heavy(&self->particles, error);
}

peri_status peri_partition_review(peri_simulation *self, const peri_environment *environment,
                                  peri_error *error) {
    const size_t total = peri_heavy_total(&self->particles);
    const char *obstacle = self->comm ? peri_division_obstacle(self, total) : NULL;
    if (obstacle && self->particles.heavy.comm)
        PERI_TRY(replicate_heavy(self, obstacle, environment->memory, error));
    if (self->particles.heavy.comm)
        peri_logf(environment->log, PERI_NOTE, "the %zu heavy particles are divided among %d ranks",
                  total, peri_comm_size(self->comm));
    else if (obstacle && total > PERI_FEW_HEAVY)
        peri_logf(environment->log, PERI_NOTE, "every rank holds all %zu heavy particles: %s",
                  total, obstacle);
    return PERI_OK;
}

peri_status peri_partition_decide(peri_simulation *self, const peri_environment *environment,
                                  peri_error *error) {
    const peri_columns *heavy = &self->particles.heavy;
    if (self->comm && !heavy->comm && !peri_division_obstacle(self, heavy->count))
        PERI_TRY(peri_divide_heavy(&self->particles, self->comm, error));
    PERI_TRY(peri_partition_review(self, environment, error));
    self->coupling = find_coupling(self);
    warn_of_coupling(self, environment->log);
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

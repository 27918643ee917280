/* Decides whether the MPI ranks divide the heavy particles. */
#include "sim/internal.h"

#include "force/terms/fields/followed.h"
#include "model/divided.h"
#include "model/tree.h"
#include "scene/entry.h"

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
        return "the light ones are most of the work, and are faster that way";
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

peri_status peri_division_review(peri_simulation *self, const peri_environment *environment,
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

peri_status peri_division_decide(peri_simulation *self, const peri_environment *environment,
                                 peri_error *error) {
    const peri_columns *heavy = &self->particles.heavy;
    if (self->comm && !heavy->comm && !peri_division_obstacle(self, heavy->count))
        PERI_TRY(peri_divide_heavy(&self->particles, self->comm, error));
    return peri_division_review(self, environment, error);
}

/* Puts a simulation together, from its spec or around restored particles. */
#include "model/sky.h"
#include "sim/internal.h"

#include "model/many.h"
#include "model/softening.h"
#include "sim/changing_bodies.h"
#include "sim/emit/spray.h"
#include "sim/galaxy_review.h"
#include "sim/orbit_summary.h"
#include "sim/softening.h"
#include "sim/term_work.h"
#include "sim/transits/transits.h"
#include "spatial/domain/domains.h"

peri_term_setup peri_simulation_term_setup(peri_simulation *self,
                                           const peri_environment *environment, bool restored) {
    return (peri_term_setup){.law = &self->gravity.setup.law,
                             .units = self->config->units,
                             .kernels = environment->kernels,
                             .particles = &self->particles,
                             .catalog = &self->catalog,
                             .restored = restored,
                             .terms = &self->gravity.terms,
                             .log = environment->log};
}

static peri_status attach_terms(peri_simulation *self, const peri_environment *environment,
                                bool restored, peri_error *error) {
    const peri_term_setup setup = peri_simulation_term_setup(self, environment, restored);
    return peri_terms_attach(&self->gravity.terms, &setup, error);
}

peri_status peri_simulation_create_law(peri_simulation *self, const peri_environment *environment,
                                       peri_error *error) {
    const peri_config *config = self->config;
    peri_law *law = &self->gravity.setup.law;
    self->gravity.origin_time = config->time->start;

    PERI_TRY(peri_force_law(&config->force, peri_given(config->G) ? config->G : config->units->G,
                            law, error));
    const peri_term_setup setup = peri_simulation_term_setup(self, environment, false);
    self->gravity.fields = config->fields;
    self->open_plugins = &config->effects;
    PERI_TRY(peri_plugins_open(&config->effects, &environment->plugins, &setup, error));
    PERI_TRY(peri_fields_complete(&config->fields, config->time->start, environment->log, error));
    return peri_terms_create(
        &self->gravity.terms,
        (peri_term_sections){&config->force, &config->fields, &config->effects}, &setup, error);
}

static const char *division_obstacle(const void *self, size_t heavy) {
    return peri_division_obstacle(self, heavy);
}

/* Only physical units have one. */
static peri_status make_sky_frame(const peri_config *config, peri_sky_frame *sky,
                                  peri_error *error) {
    if (config->units->physical)
        return peri_sky_frame_make(config->galactocentric, config->units, sky, error);
    if (config->galactocentric)
        return PERI_REJECT(error, config->origin, "galactocentric", PERI_SKY_NEEDS_UNITS);
    if (config->output->fields & PERI_FIELD_SKY)
        return PERI_REJECT(error, config->output->origin, "fields", PERI_SKY_NEEDS_UNITS);
    return PERI_OK;
}

static peri_status create_scene(peri_simulation *self, const peri_environment *environment,
                                peri_arena *arena, peri_error *error) {
    const peri_config *config = self->config;
    const peri_collision_config *collisions = config->collisions.common;
    const double distance =
        collisions && peri_given(collisions->distance) ? collisions->distance : 0;
    peri_sky_frame sky;
    PERI_TRY(make_sky_frame(config, &sky, error));
    const peri_scene_settings settings = {
        .seed = (uint64_t)config->seed,
        .units = config->units,
        .law = &self->gravity.setup.law,
        .inherits_softening = peri_is_softening_open(self),
        .chooses_softening = peri_may_soften(self),
        .chooses_kernel = self->gravity.setup.law.exponent == 2 &&
                          !peri_origin_has(config->force.origin, "kernel"),
        .fields = config->fields,
        .sky = config->units->physical ? &sky : NULL,
        .properties = self->gravity.terms.properties,
        .forces_vary = peri_gravity_has(&self->gravity, PERI_VARIES),
        .interacting = peri_force_interacts(&config->force),
        .recenter = config->recenter,
        .frame_origin = !peri_gravity_isolated(&self->gravity) || config->walls.count
                            ? NULL
                            : &self->gravity.origin,
        .collides = {collisions, collisions && collisions->among_light},
        .start = config->time->start,
        .end = config->time->end,
        .today = &config->time->today,
        .epoch = &config->time->epoch,
        .time_origin = config->time->origin,
        .propagator = {peri_propagate_to_start, environment->kernels},
        .schedule = &self->pending.schedule,
        .solid = collisions || config->walls.count,
        .spins = peri_gravity_has(&self->gravity, PERI_CHANGES_SPIN),
        .least_radius = distance / 2,
        .origin = config->origin,
        .log = environment->log,
        .comm = peri_partition_comm(self),
        .heavy_comm = self->comm,
        .obstacle = division_obstacle,
        .context = self,
        .findings = environment->findings,
        .memory = environment->memory,
        .overhead = {PERI_HEAVY_OVERHEAD, sizeof(double)},
        .divided_overhead = {PERI_DIVIDED_OVERHEAD, PERI_DIVIDED_LIGHT_OVERHEAD}};
    const bool has_today = peri_given(config->time->today);
    PERI_TRY(peri_scene_build(&config->scene, &settings, arena, &self->particles, &self->catalog,
                              error));
    PERI_TRY(peri_settle_law(self, environment->log, error));
    self->heavy_at_start = peri_heavy_total(&self->particles);
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        self->pending.ever[role] = self->pending.schedule.count[role];
    if (settings.law->by_radii && !self->particles.heavy.radius && !self->particles.light.radius)
        peri_warn_at(environment->log, config->force.origin, "softening",
                     "no particle has a radius, so nothing is softened; give the groups a "
                     "`radius`, or write a length here");
    PERI_TRY(attach_terms(self, environment, false, error));
    PERI_TRY(peri_spray_review(self, error));
    peri_galaxy_review(self, environment->log);
    /* A stream's particles are light, so their presence must not decide where heavy ones start. */
    if (!has_today && peri_given(config->time->today) && self->heavy_at_start)
        return PERI_REJECT(error, config->time->origin, "start",
                           "%g is in the past, and the scene has a stream and heavy bodies; add "
                           "`today: 0` if you gave them as they are today, or `today: %g` if as "
                           "they are at the start",
                           config->time->start, config->time->start);
    return peri_simulation_choose_methods(self, environment, arena, error);
}

static peri_status require_progress(const peri_time_config *time, double step,
                                    const peri_origin *origin, const char *key, peri_error *error) {
    const double least = 16 * peri_time_slack(time->start, time->end);
    if (step > least && isfinite(time->end - time->start))
        return PERI_OK;
    return PERI_REJECT(error, origin, key,
                       "%g is lost in the rounding of times between %g and %g; use a step above "
                       "%.2g, or times nearer to zero",
                       step, time->start, time->end, least);
}

static peri_status review_steps(const peri_config *config, peri_error *error) {
    const peri_method *integrator = &config->integrator;
    const peri_integrator_kind *kind = peri_integrator_of(config);
    const peri_time_config *time = config->time;
    PERI_TRY(require_progress(time, time->step, time->origin, "step", error));
    const double longest = kind->longest_step ? kind->longest_step(integrator->config) : NAN;
    return peri_given(longest)
               ? require_progress(time, longest, integrator->origin, "longest_step", error)
               : PERI_OK;
}

peri_collider_setup peri_simulation_collider_setup(peri_simulation *self, const peri_log *log) {
    const peri_columns *light = &self->particles.light;
    const bool needed =
        self->config->collisions.kind || self->config->walls.count || self->catalog.hull_count;
    enum { MASS, RADIUS, HULL, TRAITS };
    double any[TRAITS] = {0};
    for (size_t i = 0; needed && i < light->count; i++) {
        any[MASS] += light->mass[i] > 0;
        any[RADIUS] += peri_radius_of(light, i) > 0;
        any[HULL] += peri_hull_of(&self->catalog, light, i) != NULL;
    }
    peri_comm_max(needed ? self->particles.share.comm : NULL, any, TRAITS);
    return (peri_collider_setup){.light = {any[MASS] > 0, any[RADIUS] > 0, any[HULL] > 0},
                                 .collisions = &self->config->collisions,
                                 .walls = &self->config->walls,
                                 .particles = &self->particles,
                                 .catalog = &self->catalog,
                                 .gravity = &self->gravity,
                                 .heavy_at_start = self->heavy_at_start,
                                 .events = &self->events,
                                 .log = log};
}

static double room_of(const peri_methods *walls) {
    double room = INFINITY;
    for (const peri_method *wall = walls->items; wall < walls->items + walls->count; wall++) {
        const peri_wall_kind *kind = (const peri_wall_kind *)wall->kind;
        room = kind->room ? peri_min(room, 2 * kind->room(wall->config)) : room;
    }
    return room;
}

static peri_status create_collider(peri_simulation *self, const peri_log *log, peri_error *error) {
    const peri_collider_setup setup = peri_simulation_collider_setup(self, log);
    PERI_TRY(peri_collider_create(&self->collider, &setup, &self->checks.hooks, error));
    if (!self->collider)
        return PERI_OK;
    self->needs_preview = true;
    const peri_method *integrator = &self->config->integrator;
    const peri_integrator_kind *kind = (const peri_integrator_kind *)integrator->kind;
    const char *shared_step = peri_collider_light_together(self->collider);
    if (shared_step && kind->subdivision && kind->subdivision(integrator->config) > 1)
        return PERI_REJECT(error, integrator->origin, "levels",
                           "block steps give each light particle its own step, but they must "
                           "share one where %s; use levels: 1",
                           shared_step);
    return PERI_OK;
}

peri_status peri_simulation_create_machinery(peri_simulation *self,
                                             const peri_environment *environment,
                                             peri_error *error) {
    const peri_log *log = environment->log;
    const peri_config *config = self->config;
    const peri_integrator_kind *integrator = peri_integrator_of(config);
    const double start = config->time->start;
    const double step = peri_direction(config->time) * config->time->step;
    PERI_TRY(review_steps(config, error));
    if (self->particles.heavy.comm)
        PERI_TRY(peri_domains_create(&self->gravity.setup.domains, &self->particles.heavy, error));
    PERI_TRY(peri_measurement_create(&self->measurement, &self->gravity, &self->catalog,
                                     peri_heavy_capacity(&self->particles), error));
    peri_columns_expect(&self->measurement.scratch, self->particles.heavy.count);
    self->measurement.comm = self->particles.share.comm;
    self->checks.context = (peri_check_context){
        .particles = &self->particles,
        .catalog = &self->catalog,
        .gravity = &self->gravity,
        .budget = &self->budget,
        .statistics = &self->statistics,
        .events = &self->events,
        .heavy_at_start = self->heavy_at_start,
        .collides = config->collisions.kind,
        .bounces = peri_config_bounces(config),
        .wall_gap = room_of(&config->walls),
        .encounters_resolved = integrator->resolves_encounters,
        .follows_conics = integrator->stepping == PERI_KEPLER_STEPS,
        .model = peri_error_model_of(&config->integrator),
        .interval = config->checks->every,
        .edited = self->edits.steps > 0,
        .start = start,
        .step = step,
        .seed = (uint64_t)config->seed,
        .asked = config->checks->origin,
        .optional = &config->checks->optional,
        .first_defaults = config->first_defaults,
        .elastic = peri_contacts_are_elastic(&config->collisions, &config->walls),
        .log = log};
    PERI_TRY(peri_emit_create(self, error));
    PERI_TRY(peri_spray_add_columns(self, error));
    self->scene_columns = self->particles.extra_count;
    PERI_TRY(peri_statistics_create(&self->statistics, &self->particles, &self->measurement,
                                    self->heavy_at_start, peri_config_bounces(config), error));
    PERI_TRY(peri_checks_create(&self->checks, &config->checks->chosen, error));
    PERI_TRY(peri_transits_create(self, error));
    PERI_TRY(peri_orbit_summary_create(self, error));
    PERI_TRY(create_collider(self, log, error));
    PERI_TRY(peri_term_work_create(self, error));
    self->observed_columns = self->particles.extra_count;
    const bool limited = self->collider && peri_collider_limits_step(self->collider);
    const peri_system system = {.particles = &self->particles,
                                .catalog = &self->catalog,
                                .gravity = &self->gravity,
                                .hooks = &self->checks.hooks,
                                .events = &self->events,
                                .start = self->edits.time,
                                .step = step,
                                .longest_step = limited ? config->time->step : INFINITY,
                                .appointment = &self->appointment,
                                .log = log,
                                .origin = config->integrator.origin,
                                .lanes = environment->lanes};
    return integrator->create(&self->integrator, config->integrator.config, &system, error);
}

uint64_t peri_last_id(const peri_particles *particles) {
    uint64_t last = 0;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const peri_columns *columns = peri_role_columns(particles, role);
        for (size_t i = 0; i < columns->count; i++)
            last = columns->id[i] > last ? columns->id[i] : last;
    }
    return last;
}

static int64_t left_open(const peri_config *config) {
    return (config->integrator.kind == &peri_integrator_auto.info ? PERI_CHOSE_INTEGRATOR : 0) |
           (peri_given(config->time->step) ? 0 : PERI_CHOSE_STEP) |
           (config->checks->every == PERI_NO_INTEGER ? PERI_CHOSE_INTERVAL : 0);
}

peri_status peri_simulation_create(peri_simulation *self, peri_config *config,
                                   const peri_environment *environment, peri_arena *arena,
                                   peri_error *error) {
    self->config = config;
    self->comm = environment->comm;
    self->edits = (peri_edit_record){.time = config->time->start, .chosen = left_open(config)};
    PERI_TRY(
        peri_scene_choose_G(&config->scene, config->units, &config->G, environment->log, error));
    peri_comm_max(self->comm, &config->G, 1); /* a rank may have failed to read it this once */
    PERI_TRY(peri_simulation_create_law(self, environment, error));
    PERI_TRY(peri_plugins_status(&config->effects, create_scene(self, environment, arena, error),
                                 error));
    self->edits.last_id = peri_last_id(&self->particles);
    PERI_TRY(peri_simulation_create_machinery(self, environment, error));
    PERI_TRY(peri_changes_create(self, error));
    PERI_TRY(peri_transits_review(self->transits, environment->log, error));
    if (self->collider)
        PERI_TRY(peri_collider_review(self->collider, error));
    if (peri_pending_is_used(&self->pending))
        PERI_TRY(peri_pending_hold_back(&self->pending, &self->particles, &self->catalog, error));
    if (peri_pending_is_used(&self->pending) && peri_gravity_is_shifted(&self->gravity))
        peri_pending_follow_origin(&self->pending, self->gravity.origin.v, config->time->start);
    PERI_TRY(peri_spray_prepare(self, environment->log, error));
    peri_emit_catch_up(self);
    if (self->collider)
        PERI_TRY(peri_collider_review_overlaps(self->collider, &self->pending.rows, "at the start",
                                               error));
    return peri_rerun_create(self, environment, NULL, error);
}

peri_status peri_simulation_reassemble(peri_simulation *self, const peri_environment *environment,
                                       peri_error *error) {
    PERI_TRY(peri_law_adopt_groups(&self->gravity.setup.law, &self->catalog, error));
    peri_simulation_choose_force(self, environment);
    PERI_TRY(peri_division_review(self, environment, error));
    PERI_TRY(attach_terms(self, environment, true, error));
    return peri_simulation_create_machinery(self, environment, error);
}

void peri_simulation_free(peri_simulation *self) {
    if (self->integrator)
        self->integrator->ops->destroy(self->integrator);
    peri_collider_free(self->collider);
    peri_transits_free(self->transits);
    peri_preview_free(self->preview);
    peri_rerun_free(self->rerun);
    peri_launcher_free(self->launcher);
    peri_pending_free(&self->pending);
    peri_checks_free(&self->checks);
    peri_statistics_free(&self->statistics);
    peri_measurement_free(&self->measurement);
    peri_columns_free(&self->within_step);
    peri_domains_free(self->gravity.setup.domains);
    peri_terms_free(&self->gravity.terms);
    peri_particles_free(&self->particles);
    peri_catalog_free(&self->catalog);
    peri_free(self->events.items);
    if (self->open_plugins)
        peri_plugins_close(self->open_plugins);
}

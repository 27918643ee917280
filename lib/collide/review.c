/* Warnings about collisions and walls, and the search for overlaps in the first and last state.
 */
#include "collide/internal.h"

static peri_mention mention(const peri_collider *self, uint64_t id) {
    return peri_catalog_mention(self->setup.catalog, id,
                                peri_particles_group_of(self->setup.particles, id));
}

static bool any_radius(const peri_columns *columns) {
    for (size_t i = 0; i < columns->count; i++)
        if (peri_radius_of(columns, i) > 0)
            return true;
    return false;
}

static void warn_unless_walls_take(const peri_collider *self, const char *key) {
    const peri_methods *walls = self->setup.walls;
    for (const peri_method *wall = walls->items; wall < walls->items + walls->count; wall++)
        if (!peri_origin_has(wall->origin, key))
            return;
    peri_warn_at(self->setup.log, self->setup.collisions->origin, key,
                 "has no effect under `%s` %s", self->rules.response->info.name,
                 walls->count ? "while each wall has its own" : "without walls");
}

static void warn_of_idle_keys(const peri_collider *self) {
    const peri_collider_setup *setup = &self->setup;
    const peri_rules *rules = &self->rules;
    const peri_origin *origin = setup->collisions->origin;
    const peri_particles *particles = setup->particles;
    if (rules->distance == 0 && !any_radius(&particles->heavy) && !setup->light.has_radius)
        peri_warn_at(
            setup->log, origin, NULL,
            "no particle has a radius, so none can collide; give the groups a `radius`, or "
            "set collisions.distance");
    else if (particles->heavy.count == 0 && peri_light_total(particles) > 1 && !self->among_light)
        peri_warn_at(setup->log, origin, NULL,
                     "all particles are light, so none can collide; set collisions.among_light");
    if (self->among_light && peri_light_total(particles) < 2)
        peri_warn_at(setup->log, origin, "among_light",
                     "has no effect with under two light particles");
    if (rules->removes && rules->restitution != 1)
        warn_unless_walls_take(self, "restitution");
    if (rules->removes && rules->friction != 0)
        warn_unless_walls_take(self, "friction");
    if (rules->removes && rules->record_bounces)
        warn_unless_walls_take(self, "record_bounces");
}

/* All particles where they are, over a vanishing step. */
static peri_collision_set still_set(const peri_collider *self) {
    const peri_columns *heavy = &self->setup.particles->heavy,
                       *light = &self->setup.particles->light;
    const double instant = 1e-100;
    return (peri_collision_set){
        .rules = &self->rules,
        .intervals = {{0, instant, heavy, heavy, NULL}, {0, instant, light, light, NULL}},
        .across = true,
        .among_light = self->among_light};
}

/* Counts the overlaps of two particles, and of a particle and a wall, and gives the ids of the
 * first of each. */
static peri_status count_overlaps(const peri_collision_set *set, size_t counts[2],
                                  uint64_t ids[2][2], peri_error *error) {
    PERI_SCOPED(peri_body_list_free) peri_body_list list = {0};
    PERI_TRY(peri_body_list_fill(&list, set, error));
    for (size_t i = 0; i < list.found.candidates.count; i++) {
        const peri_body_pair pair = peri_listed_pair(&list, list.found.candidates.items[i]);
        const bool wall = !pair.b;
        /* Bodies that are set to touch overlap by rounding. */
        if (peri_pair_distance(&pair, 0).width >= -1e-6 * peri_pair_size(&pair) || counts[wall]++)
            continue;
        ids[wall][0] = pair.a->id;
        ids[wall][1] = wall ? pair.a->id : pair.b->id;
    }
    return PERI_OK;
}

static peri_status warn_of_overlaps(peri_collider *self, const char *when, peri_error *error) {
    const peri_collider_setup *setup = &self->setup;
    peri_collision_set set = still_set(self);
    size_t counts[2] = {0}, common[2] = {0};
    uint64_t ids[2][2] = {0}, heavy_ids[2][2];
    PERI_TRY(count_overlaps(&set, counts, ids, error));
    /* Every rank finds the overlaps of the heavy particles. The first rank that has found any
     * reports the counts of all. */
    peri_comm *comm = setup->particles->share.comm;
    set.intervals[PERI_LIGHT] = (peri_step_interval){0};
    if (comm)
        PERI_TRY(count_overlaps(&set, common, heavy_ids, error));
    for (int k = 0; k < 2; k++) {
        const size_t total = common[k] + peri_comm_total(comm, counts[k] - common[k]);
        counts[k] = peri_comm_is_first(comm, counts[k] > 0) ? total : 0;
    }
    if (counts[0])
        peri_warn_at(setup->log, setup->collisions->origin, NULL,
                     "%s and %s overlap %s (overlapping pairs: %zu), and %s; move them "
                     "apart, use `filling: spaced`, or make them smaller",
                     mention(self, ids[0][1]).text, mention(self, ids[0][0]).text, when, counts[0],
                     self->rules.removes ? "collide at once" : "will be pushed apart");
    if (counts[1])
        peri_warn_at(
            setup->log, setup->walls->items[0].origin, NULL,
            "%s starts in or beyond a wall (such overlaps: %zu), and will be moved inside; "
            "move it, or the wall",
            mention(self, ids[1][0]).text, counts[1]);
    return PERI_OK;
}

/* A hull that is wider than the wall in one direction may still fit in another. */
static peri_status check_fit(const peri_collider *self, const peri_method *wall,
                             const peri_columns *columns, peri_error *error) {
    const peri_wall_kind *kind = (const peri_wall_kind *)wall->kind;
    const double room = kind->room ? kind->room(wall->config) : INFINITY;
    bool warned = !self->setup.log;
    for (size_t i = 0; isfinite(room) && i < columns->count; i++) {
        const peri_hull *hull = peri_hull_of(self->setup.catalog, columns, i);
        const double reach = peri_radius_of(columns, i) * (hull ? hull->reach : 1);
        if (reach < room || (hull && warned))
            continue;
        if (!hull)
            return PERI_REJECT(error, wall->origin, NULL,
                               "%s is %g across, and has no room in this %s, which is %g across; "
                               "widen the wall, or make the body smaller",
                               mention(self, columns->id[i]).text, 2 * reach, kind->info.name,
                               2 * room);
        peri_warn_at(self->setup.log, wall->origin, NULL,
                     "%s needs up to %g to turn, and may jam in this %s, which is %g across; widen "
                     "the wall, or make the body smaller",
                     mention(self, columns->id[i]).text, 2 * reach, kind->info.name, 2 * room);
        warned = true;
    }
    return PERI_OK;
}

peri_status peri_collider_review(peri_collider *self, peri_error *error) {
    const peri_methods *walls = self->setup.walls;
    for (const peri_method *wall = walls->items; wall < walls->items + walls->count; wall++) {
        PERI_TRY(check_fit(self, wall, &self->setup.particles->heavy, error));
        PERI_TRY(check_fit(self, wall, &self->setup.particles->light, error));
    }
    if (self->setup.log && self->rules.response)
        warn_of_idle_keys(self);
    return PERI_OK;
}

/* A particle that enters `around` another is skipped, since its position is not known yet. */
static void warn_of_entry_outside(const peri_collider *self, const peri_method *wall,
                                  const peri_columns *waiting) {
    const peri_wall_kind *kind = (const peri_wall_kind *)wall->kind;
    const peri_catalog *catalog = self->setup.catalog;
    for (size_t i = 0; i < waiting->count; i++) {
        if (catalog->groups[waiting->group[i]].around_count ||
            kind->clearance(wall->config, peri_get(waiting->x, i)) >=
                -1e-6 * peri_radius_of(waiting, i))
            continue;
        peri_warn_at(self->setup.log, wall->origin, NULL,
                     "%s enters beyond this %s, and will be moved inside; move it, or the wall",
                     peri_catalog_mention(catalog, waiting->id[i], waiting->group[i]).text,
                     kind->info.name);
        return;
    }
}

peri_status peri_collider_review_overlaps(peri_collider *self, const peri_particles *waiting,
                                          const char *when, peri_error *error) {
    if (!self->setup.log)
        return PERI_OK;
    const peri_methods *walls = self->setup.walls;
    for (const peri_method *wall = walls->items; wall < walls->items + walls->count; wall++) {
        warn_of_entry_outside(self, wall, &waiting->heavy);
        warn_of_entry_outside(self, wall, &waiting->light);
    }
    return warn_of_overlaps(self, when, error);
}

/* The event's value is the depth as a fraction of the size. Its ids are equal for a wall. */
peri_status peri_collider_report_overlaps(peri_collider *self, double time,
                                          const peri_exemption *exemption, peri_error *error) {
    const peri_collision_set set = still_set(self);
    PERI_SCOPED(peri_body_list_free) peri_body_list list = {0};
    peri_event deepest = {.time = time, .kind = "overlap", .unlisted = true};
    PERI_TRY(peri_body_list_fill(&list, &set, error));
    for (size_t i = 0; i < list.found.candidates.count; i++) {
        const peri_body_pair pair = peri_listed_pair(&list, list.found.candidates.items[i]);
        const double size = peri_pair_size(&pair);
        if (size == 0 || peri_pair_removes(&pair))
            continue;
        peri_event found = deepest;
        found.value = -peri_pair_distance(&pair, 0).width / size;
        found.id = pair.a->id;
        found.other_id = (pair.b ? pair.b : pair.a)->id;
        /* Ties go by the ids, as they do between the events of several ranks. */
        const bool earlier =
            found.id != deepest.id ? found.id < deepest.id : found.other_id < deepest.other_id;
        if ((found.value > deepest.value || (found.value == deepest.value && earlier)) &&
            !exemption->applies(exemption->context, &found))
            deepest = found;
    }
    if (deepest.value > 0)
        peri_events_add(self->setup.events, &deepest);
    return PERI_OK;
}

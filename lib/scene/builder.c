/* Builds a scene: plans the entries, allocates the columns, and runs the steps of build.h. */

#include "force/terms/fields/field.h"
#include "model/many.h"
#include "scene/axes.h"
#include "scene/division.h"
#include "scene/placement/followed.h"
#include "scene/placement/orbit.h"
#include "scene/placement/sky.h"
#include "scene/solar_system/solar_system.h"

#define MOST_SHIFT 0.01 /* by `recenter`, relative to orbits that were set in fields */

static peri_status check_placement(const peri_entry_config *common, peri_error *error) {
    const peri_origin *origin = common->origin;
    if (common->orbit && common->circular)
        return PERI_REJECT(error, origin, "circular",
                           "`orbit` and `circular` both set the velocity; keep one of them");
    if (common->orbit && peri_given(common->position.x))
        return PERI_REJECT(error, origin, "position",
                           "`orbit` sets the position too; remove one, or use `circular` to keep "
                           "the position");
    if ((common->orbit || common->circular) && peri_given(common->velocity.x))
        return PERI_REJECT(error, origin, "velocity", "`%s` sets the velocity too; remove one",
                           common->orbit ? "orbit" : "circular");
    if (common->circular)
        PERI_TRY(peri_check_axis(common->circular->axis, common->circular->origin, error));
    return peri_check_axis(common->axis, origin, error);
}

static peri_status plan(const peri_build *build, peri_entry *entry) {
    const peri_entry_config *common = entry->common;
    PERI_TRY(check_placement(common, build->error));
    entry->stream = peri_stream_of(build->settings->seed, common->name);
    if (common->orbit) {
        entry->around = common->orbit->around;
        entry->around_origin = common->orbit->origin;
    } else if (common->circular) {
        entry->around = common->circular->around;
        entry->around_origin = common->circular->origin;
    }
    PERI_TRY(entry->kind->plan(entry, build->error));
    return peri_solids_plan(entry);
}

static bool needs_radius(const peri_build *build, peri_role role) {
    FOR_EACH_ENTRY (entry, build) {
        if (entry->count[role] > 0 && (entry->has_radius || peri_entry_radius(entry) > 0))
            return true;
    }
    return build->settings->solid;
}

static bool needs_shapes(const peri_build *build) {
    return build->catalog->hull_count > 0;
}

static bool needs_spin(const peri_build *build) {
    FOR_EACH_ENTRY (entry, build)
        if (entry->has_spin)
            return true;
    return build->settings->solid || build->settings->spins || needs_shapes(build);
}

static peri_status check_size(const peri_build *build, const peri_division *division) {
    const double extras = (3 * needs_spin(build) + 5 * needs_shapes(build) +
                           (double)build->settings->properties.count) *
                          (double)sizeof(double);
    double columns[2];
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        columns[role] = peri_bytes_per_particle(needs_radius(build, role)) + extras;
    return peri_division_check_size(build, division, columns);
}

static void assign_rows(const peri_build *build, peri_role role, const peri_columns *columns) {
    const size_t before = role == PERI_LIGHT ? build->particles->share.before
                          : columns->count   ? peri_index_of(columns, 0)
                                             : 0;
    const peri_portion held = {before, columns->count};
    peri_portion members = {0};
    FOR_EACH_ENTRY (entry, build) {
        members = (peri_portion){members.first + members.count, entry->count[role]};
        const peri_portion rows = peri_portion_within(members, held);
        entry->columns[role] = peri_columns_slice(columns, rows.first, rows.count);
        entry->columns[role].comm = members.count > 0 ? columns->comm : NULL;
        entry->columns[role].total = members.count;
        entry->first[role] = peri_portion_within(held, members).first;
    }
}

static peri_status make_columns(const peri_build *build, const peri_division *division) {
    peri_particles *particles = build->particles;
    const size_t light =
        division->total[PERI_LIGHT] - particles->share.before - particles->share.after;
    PERI_TRY(peri_create_heavy(particles, division->comm[PERI_HEAVY], division->total[PERI_HEAVY],
                               needs_radius(build, PERI_HEAVY), build->error));
    PERI_TRY(peri_columns_create(&particles->light, light, needs_radius(build, PERI_LIGHT),
                                 build->error));
    peri_columns_place(&particles->heavy);
    peri_columns_place(&particles->light);
    if (needs_spin(build))
        PERI_TRY(peri_particles_add_spin(particles, build->error));
    if (needs_shapes(build))
        PERI_TRY(peri_particles_add_shapes(particles, build->error));
    PERI_TRY(peri_properties_add(build->settings->properties, particles, build->error));
    assign_rows(build, PERI_HEAVY, &particles->heavy);
    assign_rows(build, PERI_LIGHT, &particles->light);
    return PERI_OK;
}

/* Whether its velocities balance the fields where it stands. */
static bool is_set_in_fields(const peri_entry *entry) {
    const peri_vec3 centre = *peri_fields_centre(&entry->settings->fields);
    const bool central = peri_norm(peri_sub(peri_or_zero(entry->common->position), centre)) == 0;
    return (entry->common->circular && entry->around.count == 0) ||
           (central && peri_entry_rests(entry) &&
            (entry->kind->add_to_potential || entry->kind->adapt));
}

typedef struct mean_job {
    const peri_columns *columns;
    peri_vec3 centre;
} mean_job;

static void distance_and_speed(const void *context, size_t row, double *terms) {
    const mean_job *job = context;
    const peri_columns *columns = job->columns;
    terms[0] = peri_norm(peri_sub(peri_get(columns->x, row), job->centre)) / (double)columns->total;
    terms[1] = peri_norm(peri_get(columns->v, row)) / (double)columns->total;
}

/* Compares the shift with the members' mean speed and mean distance from the fields' centre. */
static bool is_displaced(const peri_entry *entry, peri_state shift) {
    const peri_vec3 centre = *peri_fields_centre(&entry->settings->fields);
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        peri_columns columns = entry->columns[role];
        columns.comm = peri_division_comm(entry, role);
        double means[2];
        peri_sum_columns(means, 2, 0, &columns, distance_and_speed, &(mean_job){&columns, centre});
        if (means[1] > 0 && (peri_norm(shift.x) > MOST_SHIFT * means[0] ||
                             peri_norm(shift.v) > MOST_SHIFT * means[1]))
            return true;
    }
    return false;
}

static peri_status check_shift(const peri_build *build, peri_state shift) {
    const peri_scene_settings *settings = build->settings;
    bool any_fixed = false;
    for (const peri_method *field = settings->fields.items;
         field < settings->fields.items + settings->fields.count; field++)
        any_fixed |= peri_field_centre(field) && !peri_field_keys(field)->follows;
    if (!any_fixed)
        return PERI_OK;
    FOR_EACH_ENTRY (entry, build)
        if (is_set_in_fields(entry) && is_displaced(entry, shift))
            return PERI_REJECT(
                build->error, settings->origin, "recenter",
                "would move \"%s\" by %.3g and change its velocity by %.3g, but not the fields "
                "in which its orbits were set; remove this key",
                entry->common->name, peri_norm(shift.x), peri_norm(shift.v));
    peri_warn_at(settings->log, settings->origin, "recenter",
                 "moves the particles but not the fields");
    return PERI_OK;
}

/* On the barycentre of the heavy particles that are present at the start. */
static peri_status recenter(const peri_build *build) {
    peri_columns heavy = build->particles->heavy;
    PERI_SCOPED(peri_free_at)
    double *masses = peri_alloc(heavy.count, sizeof *masses, build->error);
    PERI_NEED(heavy.mass = masses);
    peri_copy_rows(masses, build->particles->heavy.mass, heavy.count, sizeof *masses);
    const peri_schedule *later = build->settings->schedule;
    for (size_t k = 0; later && k < later->count[PERI_HEAVY]; k++)
        masses[later->insertions[PERI_HEAVY][k].row] = 0;
    peri_state centre;
    if (peri_barycentre(&heavy, &centre) == 0)
        return PERI_REJECT(build->error, build->settings->origin, "recenter",
                           "the scene has no heavy mass at the start, and so no barycentre; remove "
                           "this key");
    PERI_TRY(check_shift(build, centre));
    peri_move_members(&build->particles->heavy, centre, (peri_state){0});
    peri_move_members(&build->particles->light, centre, (peri_state){0});
    FOR_EACH_ENTRY (entry, build)
        PERI_TRY(peri_entry_check_finite(entry, build->error));
    return PERI_OK;
}

static void give_least_radius(const peri_columns *columns, double radius) {
    for (size_t i = 0; i < columns->count; i++)
        if (columns->radius[i] == 0)
            columns->radius[i] = radius;
}

static peri_status place_scene(const peri_build *build, peri_law *common) {
    PERI_TRY(peri_build_names(build));
    PERI_TRY(peri_build_place_fields(build));
    PERI_TRY(peri_build_place_on_sky(build));
    PERI_TRY(peri_build_place_fields(build));
    FOR_EACH_ENTRY (entry, build)
        PERI_TRY(plan(build, entry));
    PERI_TRY(peri_solar_drop_duplicates(build));
    PERI_TRY(peri_solar_choose_epoch(build));
    PERI_TRY(peri_solar_find_centres(build));
    const peri_division division = peri_division_plan(build);
    PERI_TRY(check_size(build, &division));
    FOR_EACH_ENTRY (entry, build)
        PERI_TRY(peri_build_catalog(build, entry));
    FOR_EACH_ENTRY (entry, build)
        PERI_TRY(peri_build_hosts(build, entry));
    FOR_EACH_ENTRY (entry, build)
        PERI_TRY(peri_build_check_schedule(build, entry));
    PERI_TRY(make_columns(build, &division));
    peri_build_properties(build);
    PERI_TRY(peri_build_softening(build, common));
    peri_build_companions(build);
    return peri_build_places(build);
}

static peri_status finish_scene(const peri_build *build) {
    PERI_TRY(peri_build_schedule(build, PERI_HEAVY));
    PERI_TRY(peri_solar_propagate(build));
    if (build->settings->recenter) {
        PERI_TRY(recenter(build));
    } else if (build->settings->frame_origin) {
        PERI_TRY(peri_build_round_regions(build));
        *build->settings->frame_origin = build->zero;
    }
    PERI_TRY(peri_build_check_rounding(build));
    PERI_TRY(peri_build_ids(build));
    PERI_TRY(peri_build_schedule(build, PERI_LIGHT));
    for (peri_role role = PERI_HEAVY; build->settings->solid && role <= PERI_LIGHT; role++)
        give_least_radius(peri_role_columns(build->particles, role), build->settings->least_radius);
    PERI_TRY(peri_build_check_coincidence(build));
    peri_build_sort_schedule(build);
    peri_build_warn_of_jams(build, PERI_HEAVY);
    peri_build_warn_of_jams(build, PERI_LIGHT);
    return peri_division_finish(build);
}

static peri_status open_entries(peri_build *build, const peri_methods *groups) {
    PERI_NEED(build->entries = peri_alloc(groups->count, sizeof *build->entries, build->error));
    for (size_t i = 0; i < groups->count; i++) {
        const peri_method *method = &groups->items[i];
        build->entries[i] = (peri_entry){.build = build,
                                         .kind = (const peri_scene_kind *)method->kind,
                                         .origin = method->origin,
                                         .common = method->common,
                                         .config = method->config,
                                         .settings = build->settings,
                                         .count_key = method->config ? "count" : NULL};
    }
    return PERI_OK;
}

static void close_entries(peri_build *build) {
    for (size_t i = 0; build->entries && i < build->count; i++) {
        peri_catalog_free(&build->entries[i].parts);
        peri_free(build->entries[i].host.extended);
    }
    if (build->entries)
        peri_build_restore_sky(build);
    peri_lookup_free(build->names);
    peri_free(build->entries);
    build->entries = NULL;
}

peri_status peri_scene_build(const peri_methods *groups, const peri_scene_settings *settings,
                             peri_arena *arena, peri_particles *particles, peri_catalog *catalog,
                             peri_error *error) {
    *particles = (peri_particles){0};
    *catalog = (peri_catalog){0};
    if (groups->count == 0)
        return PERI_REJECT(error, settings->origin, "scene",
                           "the scene has no particles; list at least one group");
    peri_law law = *settings->law; /* which gains the lengths of the groups */
    peri_scene_settings own = *settings;
    own.law = &law;
    peri_lookup names = {0};
    PERI_SCOPED(close_entries)
    peri_build build = {.count = groups->count,
                        .settings = &own,
                        .arena = arena,
                        .particles = particles,
                        .catalog = catalog,
                        .error = error,
                        .names = &names};
    PERI_TRY(open_entries(&build, groups));
    PERI_TRY(place_scene(&build, settings->law));
    /* The size of a scene is known only once it is placed, and by then a distant one has lost
     * digits. So that is placed again about an origin of its own, without repeating any message. */
    build.zero = peri_build_choose_zero(&build);
    if (peri_norm(build.zero.x) + peri_norm(build.zero.v) > 0) {
        close_entries(&build);
        peri_particles_free(particles);
        peri_catalog_free(catalog);
        own.log = NULL;
        own.findings = NULL;
        own.inherits_softening = own.chooses_softening = false;
        law = *settings->law;
        PERI_TRY(open_entries(&build, groups));
        PERI_TRY(place_scene(&build, settings->law));
        own.log = settings->log;
        own.findings = settings->findings;
    }
    return finish_scene(&build);
}

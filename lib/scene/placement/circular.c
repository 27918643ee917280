#include "scene/placement/circular.h"

#include "force/terms/fields/field.h"
#include "scene/axes.h"
#include "scene/placement/followed.h"

/* Nearer to the axis than this angle, rounding error would choose the direction of motion. */
#define ON_AXIS 1e-14

/* The circular speeds of a heavy group include its own gravity if it has enough members to be
 * smooth, and this share of the host's mass. */
enum { FEWEST_SMOOTH = 100 };
#define LEAST_OWN_MASS 0.01

static const char *const applications[] = {"whole", "each", NULL};

static const peri_param params[] = {
    {PERI_KEY(TEXTS, peri_circular_config, around),
     .doc = "The group to circle, or a list of groups for their barycentre. Default: the centre of "
            "the first field that has one."},
    {PERI_KEY(VECTOR, peri_circular_config, axis), .fallback = "[0, 0, 1]",
     .doc = "The motion is counter-clockwise about this direction of the scene's frame."},
    {PERI_KEY(OPTION, peri_circular_config, apply), .options = applications, .fallback = "whole",
     .doc = "Whether the group's barycentre or each of its members gets a circular orbit."},
    {0},
};

const peri_table peri_circular_table = {PERI_TABLE(peri_circular_config, params),
                                        .shorthand = "around"};

double peri_circular_speed(const peri_law *law, const peri_aggregate *host,
                           const peri_aggregate *body) {
    const peri_vec3 separation = peri_sub(body->centre.x, host->centre.x);
    const double squared = peri_dot(separation, separation);
    const double size = host->extended ? peri_extended_size(host->extended) : host->size;
    const peri_pair pair = peri_law_pair(law, squared, peri_law_join(law, size, body->size));
    const double mass = host->extended ? peri_extended_mass(host->extended) : host->mass;
    const double share =
        host->extended ? peri_max(0, peri_extended_share(host->extended, separation)) : 1;
    const double attracting =
        host->single ? mass * share + body->mass : (mass + body->mass) * share;
    return sqrt(law->G * attracting * (pair.weight * squared));
}

/* The host falls in the fields too, so only their tide across the orbit counts. Taken between
 * opposite points, that is the whole acceleration for a host at their centre, or near it in a cusp,
 * where the two points are attracted in opposite directions. */
static double squared_speed_from_fields(const peri_scene_settings *settings, peri_vec3 centre,
                                        peri_vec3 x) {
    const peri_vec3 d = peri_sub(x, centre);
    const peri_probe here = peri_fields_probe(&settings->fields, settings->law->G, x);
    const peri_probe opposite =
        peri_fields_probe(&settings->fields, settings->law->G, peri_sub(centre, d));
    return 0.5 * peri_dot(d, peri_sub(opposite.acceleration, here.acceleration));
}

double peri_circular_speed_in_fields(const peri_scene_settings *settings,
                                     const peri_aggregate *host, const peri_aggregate *body) {
    if (!peri_fields_centre(&settings->fields))
        return peri_circular_speed(settings->law, host, body);
    const double own = settings->interacting && (host->mass > 0 || host->extended)
                           ? peri_circular_speed(settings->law, host, body)
                           : 0;
    return sqrt(peri_max(
        own * own + squared_speed_from_fields(settings, host->centre.x, body->centre.x), 0));
}

peri_status peri_check_attraction(const peri_law *law, double mass, const peri_origin *origin,
                                  const char *key, peri_error *error) {
    if (law->G <= 0)
        return PERI_REJECT(error, origin, key,
                           "an orbit needs attraction, but G is %g; make G positive, or place "
                           "bodies by position and velocity",
                           law->G);
    if (mass <= 0)
        return PERI_REJECT(error, origin, key,
                           "there is no heavy mass to orbit; give the central body a mass");
    return PERI_OK;
}

static bool coincide(const peri_aggregate *a, const peri_aggregate *b) {
    const peri_vec3 separation = peri_sub(a->centre.x, b->centre.x);
    return separation.x == 0 && separation.y == 0 && separation.z == 0;
}

/* Points along the motion, and its length is the sine of the angle from the axis. */
static peri_vec3 tangent_of(peri_vec3 axis, const peri_aggregate *host,
                            const peri_aggregate *body) {
    return peri_cross(axis, peri_unit_vector(peri_sub(body->centre.x, host->centre.x)));
}

static peri_vec3 velocity_about(peri_vec3 axis, const peri_scene_settings *settings,
                                const peri_aggregate *host, const peri_aggregate *body) {
    if (coincide(host, body))
        return host->centre.v;
    const peri_vec3 along = tangent_of(axis, host, body);
    const peri_vec3 direction =
        peri_norm(along) > ON_AXIS ? peri_unit_vector(along) : peri_axes_about(axis).x;
    return peri_add_scaled(host->centre.v, peri_circular_speed_in_fields(settings, host, body),
                           direction);
}

static peri_status circle_whole(const peri_entry *entry, const peri_aggregate *body,
                                peri_vec3 *velocity, peri_error *error) {
    const peri_circular_config *config = entry->common->circular;
    const peri_scene_settings *settings = entry->settings;
    const peri_aggregate *host = &entry->host;
    const peri_vec3 axis = peri_unit_vector(config->axis);
    if (coincide(host, body))
        return PERI_REJECT(error, config->origin, "around",
                           "the group stands at the centre that it is to circle; give it another "
                           "position, or use `apply: each` for its members");
    if (peri_norm(tangent_of(axis, host, body)) <= ON_AXIS)
        return PERI_REJECT(error, config->origin, "axis",
                           "the group lies on the axis [%g, %g, %g] through the centre, so it "
                           "cannot circle it; move the group or choose another axis",
                           config->axis.x, config->axis.y, config->axis.z);
    const bool in_fields = peri_fields_centre(&settings->fields);
    if ((in_fields || host->extended) && peri_circular_speed_in_fields(settings, host, body) == 0)
        return PERI_REJECT(error, config->origin, "around",
                           "%snothing pulls the group towards the centre that it is "
                           "to circle; move it%s, or give it a velocity instead",
                           in_fields ? "with the fields, " : "", in_fields ? " nearer" : "");
    *velocity = velocity_about(axis, settings, host, body);
    return PERI_OK;
}

static void circle_each(const peri_entry *entry, peri_role role, bool store) {
    const peri_aggregate *host = &entry->host;
    const peri_columns *columns = &entry->columns[role];
    const peri_vec3 axis = peri_unit_vector(entry->common->circular->axis);
#pragma omp parallel for if (columns->count >= PERI_PARALLEL_MEMBERS && !host->extended)
    for (size_t i = 0; i < columns->count; i++) {
        const peri_aggregate member = {.centre = peri_state_of(columns, i),
                                       .mass = role == PERI_HEAVY ? columns->mass[i] : 0,
                                       .size = peri_law_size(entry->settings->law, columns, i)};
        const peri_vec3 v = velocity_about(axis, entry->settings, host, &member);
        if (store)
            peri_put(columns->v, i, entry->kind->only_scatter ? peri_add(v, member.centre.v) : v);
    }
}

peri_status peri_make_circular(peri_entry *entry, const peri_aggregate *own, peri_vec3 *velocity,
                               peri_error *error) {
    const peri_circular_config *config = entry->common->circular;
    const bool each = peri_applies_to_each(entry);
    const peri_vec3 *centre = peri_fields_centre(&entry->settings->fields);
    if (entry->host_count == 1 &&
        peri_entry_is_followed(peri_build_owner(entry->build, entry->hosts[0])))
        entry->host.mass = 0; /* it attracts through its fields */
    else if (entry->host_count > 0)
        PERI_TRY(peri_check_attraction(entry->settings->law,
                                       entry->host.mass + (each ? 0 : own->mass), config->origin,
                                       "around", error));
    else if (centre)
        entry->host =
            (peri_aggregate){.centre = {*centre, peri_fields_velocity(&entry->settings->fields)}};
    else
        return PERI_REJECT(
            error, config->origin, "around",
            "there is nothing to circle; name a group here, or add a field that has a centre");
    const bool smooth = each && entry->count[PERI_HEAVY] >= FEWEST_SMOOTH &&
                        own->mass > LEAST_OWN_MASS * entry->host.mass;
    PERI_TRY(peri_build_extend_host(entry->build, entry,
                                    PERI_OF_HOSTS | (smooth ? PERI_OF_MEMBERS : 0)));
    if (entry->host.extended)
        peri_extended_set_axis(entry->host.extended, peri_unit_vector(config->axis));
    peri_status status = PERI_OK;
    for (peri_query_pass pass = {.host = entry->host.extended}; peri_next_pass(&pass);) {
        if (!each)
            status = circle_whole(entry, own, velocity, error);
        for (peri_role role = PERI_HEAVY; each && role <= PERI_LIGHT; role++)
            circle_each(entry, role, pass.last);
    }
    if (each)
        entry->centre.v = entry->host.centre.v;
    return status;
}

/* The scene type `galaxy`: a heavy centre with light stars on circular orbits. Lengths here are in
 * units of `scale`. */
#include "force/terms/fields/field.h"
#include "model/copies.h"
#include "scene/axes.h"
#include "scene/placement/circular.h"

#define HOLE 0.05 /* stars keep out of it, so that the step need not be tiny */
#define BULGE_SHARE 0.15
#define BULGE_RADIUS 0.25
#define BULGE_FLATTENING 0.6
#define DISK_LENGTH 0.3 /* of the exponential surface density */
#define ARM_ROOT 0.12
#define ARM_WINDING 2.8 /* radians for each factor e in radius: a pitch of 20 degrees */
#define ARM_WIDTH 0.05  /* at the root of each of two arms */

enum { DISK, ELLIPTICAL, SPIRAL };
enum { DEFAULT_ARMS = 2 };
enum { DRAW_PART, DRAW_DIRECTION, DRAW_PLACE, DRAWS_PER_PLACE = 4 };

typedef struct galaxy_config {
    const peri_origin *origin;
    int shape;
    int64_t count;
    double scale;
    int64_t arms;
} galaxy_config;

static const char *const shapes[] = {
    [DISK] = "disk", [ELLIPTICAL] = "elliptical", [SPIRAL] = "spiral", NULL};

static const peri_param params[] = {
    {PERI_KEY(OPTION, galaxy_config, shape), .options = shapes, .fallback = "spiral",
     .doc = "A bulge and a flat disk, one ellipsoid, or a bulge and trailing arms."},
    {PERI_KEY(INTEGER, galaxy_config, count), .range = PERI_NON_NEGATIVE, .fallback = "10000",
     .doc = "Number of stars, besides the centre."},
    {PERI_KEY(REAL, galaxy_config, scale), .dimension = PERI_LENGTH, .range = PERI_POSITIVE,
     .fallback = "1", .doc = "Outer radius. The stars lie between 5% of it and all of it."},
    {PERI_KEY(INTEGER, galaxy_config, arms), .range = PERI_POSITIVE,
     .doc = "Number of arms, for a spiral only. Default: 2."},
    {0},
};

static peri_status plan(peri_entry *entry, peri_error *error) {
    const galaxy_config *config = entry->config;
    if (config->shape != SPIRAL && config->arms != PERI_NO_INTEGER)
        return PERI_REJECT(error, config->origin, "arms",
                           "the shape %s has no arms; remove this key or set `shape: spiral`",
                           shapes[config->shape]);
    if (!peri_given(entry->common->mass))
        entry->common->mass = 1;
    entry->count[PERI_HEAVY] = 1;
    entry->count[PERI_LIGHT] = (size_t)config->count;
    entry->hosted = true;
    return peri_catalog_add_label(&entry->parts, 1, entry->common->name, error);
}

/* The random numbers of one attempt to place a star. */
typedef struct attempt {
    peri_stream stream;
    uint64_t star, draw;
} attempt;

static double uniform(attempt at, uint64_t k) {
    return peri_uniform(at.stream, at.star, at.draw + k);
}

static peri_vec3 in_plane(double radius, double angle) {
    return (peri_vec3){radius * cos(angle), radius * sin(angle), 0};
}

/* The density falls as (1 - m)^2 / m in the ellipsoidal radius m, so the edge is soft. */
static peri_vec3 in_ellipsoid(attempt at, peri_vec3 axes) {
    /* The second smallest of four uniform numbers is distributed as m (1 - m)^2. */
    const double m = 1 - sqrt(sqrt(uniform(at, 0))) * cbrt(uniform(at, 1));
    const peri_vec3 u = peri_scale(m, peri_random_direction(at.stream, at.star, at.draw + 2));
    return (peri_vec3){axes.x * u.x, axes.y * u.y, axes.z * u.z};
}

/* Trailing logarithmic arms, which lose both stars and width towards their tips. */
static peri_vec3 in_arm(attempt at, double arms) {
    const double to_tip = pow(uniform(at, 0), 0.6), radius = 1 - (1 - ARM_ROOT) * to_tip;
    const double angle =
        2 * PERI_PI * floor(arms * uniform(at, 1)) / arms - ARM_WINDING * log(radius / ARM_ROOT);
    const double width = ARM_WIDTH * sqrt(DEFAULT_ARMS / arms) * (0.3 + 0.9 * to_tip);
    const peri_vec3 offset = {peri_normal(at.stream, at.star, at.draw + 2),
                              peri_normal(at.stream, at.star, at.draw + 3), 0};
    return peri_add_scaled(in_plane(radius, angle), width, offset);
}

static peri_vec3 propose(const galaxy_config *config, bool in_bulge, attempt at) {
    if (config->shape == ELLIPTICAL)
        return in_ellipsoid(at, (peri_vec3){1, 0.7, 0.55});
    if (in_bulge)
        return in_ellipsoid(at, peri_scale(BULGE_RADIUS, (peri_vec3){1, 1, BULGE_FLATTENING}));
    if (config->shape == DISK)
        return in_plane(-DISK_LENGTH * log(uniform(at, 0) * uniform(at, 1)),
                        2 * PERI_PI * uniform(at, 2));
    return in_arm(at, config->arms == PERI_NO_INTEGER ? DEFAULT_ARMS : (double)config->arms);
}

static peri_state make_star(const void *context, size_t index) {
    const peri_entry *entry = context;
    const galaxy_config *config = entry->config;
    const bool in_bulge = peri_uniform(entry->stream, index, DRAW_PART) < BULGE_SHARE;
    attempt at = {entry->stream, index, DRAW_PLACE};
    peri_vec3 x;
    do {
        x = propose(config, in_bulge, at);
        at.draw += DRAWS_PER_PLACE;
    } while (peri_norm(x) < HOLE || peri_norm(x) > 1);
    const peri_vec3 outward = peri_scale(1 / peri_norm(x), x);
    peri_vec3 direction = {-outward.y, outward.x, 0};
    if (in_bulge || config->shape == ELLIPTICAL) {
        const peri_axes frame = peri_axes_about(outward);
        const peri_vec3 mix =
            in_plane(1, 2 * PERI_PI * peri_uniform(entry->stream, index, DRAW_DIRECTION));
        direction = peri_add_scaled(peri_scale(mix.x, frame.x), mix.y, frame.y);
    }
    const peri_aggregate centre = {.mass = entry->common->mass, .size = peri_entry_size(entry, 0)};
    const peri_aggregate star = {.centre.x = peri_scale(config->scale, x), .size = centre.size};
    const double speed = peri_circular_speed(entry->settings->law, &centre, &star);
    return (peri_state){star.centre.x, peri_scale(speed, direction)};
}

static peri_status fill(peri_entry *entry, peri_error *error) {
    const double mass = entry->common->mass;
    if (entry->count[PERI_LIGHT] > 0)
        PERI_TRY(peri_check_attraction(entry->settings->law, mass, entry->origin,
                                       mass > 0 ? "type" : "mass", error));
    if (entry->columns[PERI_HEAVY].count > 0)
        entry->columns[PERI_HEAVY].mass[0] = mass;
    peri_make_members(&entry->columns[PERI_LIGHT], entry->first[PERI_LIGHT], 0, make_star, entry);
    return PERI_OK;
}

/* The share of fields and of a halo in the stars' speeds depends on where the galaxy stands. */
static void adapt(const peri_entry *entry) {
    if (!peri_fields_centre(&entry->settings->fields) && !entry->host.extended)
        return;
    const peri_columns *stars = &entry->columns[PERI_LIGHT];
    const peri_aggregate centre = {.centre = peri_first_particle(&entry->columns[PERI_HEAVY]).state,
                                   .mass = entry->common->mass,
                                   .size = peri_entry_size(entry, 0),
                                   .extended = entry->host.extended};
    for (peri_query_pass pass = {.host = centre.extended}; peri_next_pass(&pass);) {
#pragma omp parallel for if (stars->count >= PERI_PARALLEL_MEMBERS && !centre.extended)
        for (size_t i = 0; i < stars->count; i++) {
            const peri_aggregate star = {.centre = peri_state_of(stars, i), .size = centre.size};
            const double speed = peri_circular_speed_in_fields(entry->settings, &centre, &star);
            const peri_vec3 direction = peri_unit_vector(peri_sub(star.centre.v, centre.centre.v));
            if (pass.last)
                peri_put(stars->v, i, peri_add_scaled(centre.centre.v, speed, direction));
        }
    }
}

static const char *const without[] = {"role", "masses", NULL};

const peri_scene_kind peri_scene_galaxy = {
    .kind = {.name = "galaxy",
             .doc = "One heavy centre that has all the mass, and light stars on circular orbits "
                    "about it under the force law and the fields in use. Disks turn "
                    "counter-clockwise about `axis`.",
             .table = {PERI_TABLE(galaxy_config, params)},
             .without = without,
             .preset = "{time: {end: 2, step: 0.001}, checks: {light_energy: on}}"},
    .plan = plan,
    .fill = fill,
    .adapt = adapt,
};

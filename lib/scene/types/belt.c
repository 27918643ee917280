/* The scene types `belt` and `planets`: particles on Kepler orbits with random elements. */
#include "scene/build.h"
#include "scene/placement/orbit.h"

typedef struct belt_config {
    const peri_origin *origin;
    int64_t count;
    const peri_orbit_config *orbit;
    int filling;
    peri_distribution spacing, period_ratio; /* of planets */
} belt_config;

enum { RANDOM, SPACED };
enum { MOST_PLANETS = 10000 };

static const char *const fillings[] = {[RANDOM] = "random", [SPACED] = "spaced", NULL};

static const peri_param belt_params[] = {
    {PERI_KEY(INTEGER, belt_config, count), .range = PERI_NON_NEGATIVE, .required = true,
     .doc = "The number of particles."},
    {PERI_KEY(SECTION, belt_config, orbit), .table = &peri_member_orbit_table, .required = true,
     .doc = "Each member's orbit. An element is one value, or a distribution to draw it from."},
    {PERI_KEY(OPTION, belt_config, filling), .options = fillings, .fallback = "random",
     .doc = "With `spaced`, a member that would overlap another particle draws its orbit again."},
    {0},
};

static const peri_param planets_params[] = {
    {PERI_KEY(INTEGER, belt_config, count), .range = PERI_POSITIVE, .required = true,
     .doc = "The number of planets."},
    {PERI_KEY(SECTION, belt_config, orbit), .table = &peri_member_orbit_table, .required = true,
     .doc = "Each planet's orbit, as for a belt. The size is that of the innermost."},
    {PERI_KEY(DISTRIBUTION, belt_config, spacing), .range = PERI_POSITIVE,
     .doc = "The difference between the semi-major axes of neighbours, in mutual Hill radii."},
    {PERI_KEY(DISTRIBUTION, belt_config, period_ratio), .range = PERI_POSITIVE,
     .doc = "In place of `spacing`: each period over that of the inner neighbour."},
    {0},
};

static peri_status plan_belt(peri_entry *entry, peri_error *error) {
    const belt_config *config = entry->config;
    const peri_orbit_config *orbit = config->orbit;
    const double e = peri_distribution_span(&orbit->e).to;
    if (e >= 1 && !peri_orbit_has_phase(orbit))
        return PERI_REJECT(error, orbit->origin, "e",
                           "an orbit with e = %g is endless, so it has no random phase; give one, "
                           "such as `distance`, or keep e below 1",
                           e);
    peri_entry_plan_members(entry, config->count, 1);
    entry->spaced = config->filling == SPACED;
    entry->around = orbit->around;
    entry->around_origin = orbit->origin;
    return PERI_OK;
}

typedef struct sampler {
    peri_orbit_config orbit;
    const peri_entry *entry;
    double now;
} sampler;

static peri_status make_sampler(sampler *self, const peri_entry *entry, peri_error *error) {
    peri_distribution any_angle = peri_constant(NAN);
    any_angle.from = 0;
    any_angle.to = 360;
    *self = (sampler){*((const belt_config *)entry->config)->orbit, entry, peri_entry_time(entry)};
    peri_orbit_config *orbit = &self->orbit;
    const double own = entry->common->role == PERI_HEAVY ? peri_entry_member_mass(entry) : 0;
    PERI_TRY(peri_orbit_check(orbit, entry->host.mass + own, self->now, entry->settings, error));
    if (!peri_distribution_given(&orbit->node))
        orbit->node = any_angle;
    if (!peri_distribution_given(&orbit->argument) &&
        !peri_distribution_given(&orbit->periapsis_longitude))
        orbit->argument = any_angle;
    if (!peri_orbit_has_phase(orbit))
        orbit->mean_anomaly = any_angle;
    return PERI_OK;
}

static double mu_of(const peri_entry *entry, size_t index) {
    const double own = entry->common->role == PERI_HEAVY
                           ? peri_member_mass(entry, index % entry->count[PERI_HEAVY])
                           : 0;
    return entry->settings->law->G * (entry->host.mass + own);
}

static peri_state make_member(const void *context, size_t index) {
    const sampler *from = context;
    const double mu = mu_of(from->entry, index);
    const peri_orbit orbit =
        peri_orbit_draw(&from->orbit, mu, from->now, from->entry->stream, index);
    return peri_orbit_state(&orbit, mu, from->now);
}

static peri_status fill_belt(peri_entry *entry, peri_error *error) {
    sampler from;
    PERI_TRY(make_sampler(&from, entry, error));
    if (entry->spaced)
        PERI_TRY(peri_entry_space_members(entry, make_member, &from, error));
    else
        peri_entry_make_members(entry, make_member, &from);
    return peri_orbit_adapt_members(entry, &from.orbit, error);
}

static peri_status plan_planets(peri_entry *entry, peri_error *error) {
    const belt_config *config = entry->config;
    if (config->count > MOST_PLANETS)
        return PERI_REJECT(error, entry->origin, "count",
                           "%.0f passes the limit of %d planets; use a `belt`",
                           (double)config->count, MOST_PLANETS);
    if (peri_distribution_given(&config->spacing) == peri_distribution_given(&config->period_ratio))
        return PERI_REJECT(error, entry->origin, NULL,
                           "give either `spacing`, in mutual Hill radii, or `period_ratio`");
    const double least = peri_distribution_span(&config->period_ratio).from;
    if (least < 1)
        return PERI_REJECT(
            error, entry->origin, "period_ratio",
            "it reaches down to %g; give the outer period over the inner, which is 1 or more",
            least);
    if (!(entry->common->mass > 0))
        return PERI_REJECT(error, entry->origin, "mass",
                           "give the total mass of the planets, above 0");
    const double e = peri_distribution_span(&config->orbit->e).to;
    if (e >= 1)
        return PERI_REJECT(error, config->orbit->origin, "e",
                           "it reaches %g, but planets have closed orbits; keep it below 1", e);
    if (peri_distribution_given(&config->orbit->distance))
        return PERI_REJECT(
            error, config->orbit->origin, "distance",
            "the planets cannot share one; give another phase, or none for a random one");
    for (size_t i = 1; i <= (size_t)config->count; i++) {
        const char *name =
            peri_arena_format(entry->build->arena, error, "%s-%zu", entry->common->name, i);
        PERI_NEED(name);
        PERI_TRY(peri_catalog_add_label(&entry->parts, i, name, error));
    }
    return plan_belt(entry, error);
}

/* Takes `a` from the inner neighbour's to that of planet `index`. Their mutual Hill radius is the
 * mean of both, times the cube root of their masses over three times the host's. */
static peri_status step_outward(const peri_entry *entry, size_t index, double *a,
                                peri_error *error) {
    const belt_config *config = entry->config;
    const peri_stream stream = peri_stream_of(entry->stream.key, "spacing");
    if (peri_distribution_given(&config->period_ratio)) {
        const double ratio = peri_draw(&config->period_ratio, PERI_POSITIVE, stream, index);
        *a *= cbrt(ratio * ratio * mu_of(entry, index) / mu_of(entry, index - 1));
        return PERI_OK;
    }
    const double masses = peri_member_mass(entry, index - 1) + peri_member_mass(entry, index);
    const double widest = 2 / cbrt(masses / (3 * entry->host.mass));
    const double spacing = peri_draw(&config->spacing, PERI_POSITIVE, stream, index);
    if (!(spacing < widest))
        return PERI_REJECT(error, entry->origin, "spacing",
                           "planets %zu and %zu are so heavy that no orbits lie %g mutual Hill "
                           "radii apart; stay below %.4g, or give `period_ratio`",
                           index, index + 1, spacing, widest);
    *a *= (widest + spacing) / (widest - spacing);
    return PERI_OK;
}

static peri_status fill_planets(peri_entry *entry, peri_error *error) {
    const peri_columns *columns = &entry->columns[PERI_HEAVY];
    sampler from;
    PERI_TRY(make_sampler(&from, entry, error));
    double a = 0;
    for (size_t i = 0, first = entry->first[PERI_HEAVY]; i < entry->count[PERI_HEAVY]; i++) {
        const double mu = mu_of(entry, i);
        peri_orbit orbit = peri_orbit_draw(&from.orbit, mu, from.now, entry->stream, i);
        if (i == 0) {
            a = peri_given(orbit.a) ? orbit.a : peri_orbit_periapsis(&orbit, mu) / (1 - orbit.e);
        } else {
            PERI_TRY(step_outward(entry, i, &a, error));
            orbit.a = a;
            orbit.periapsis = NAN;
        }
        if (i < first || i >= first + columns->count)
            continue;
        peri_put_state(columns, i - first, peri_orbit_state(&orbit, mu, from.now));
        columns->mass[i - first] = peri_member_mass(entry, i);
    }
    return peri_orbit_adapt_members(entry, &from.orbit, error);
}

static const char *const belt_without[] = {"position", "velocity", "circular", NULL};
static const char *const planets_without[] = {"position", "velocity", "circular", "role", NULL};

const peri_scene_kind peri_scene_belt = {
    .kind = {.name = "belt",
             .doc = "Particles, each on a Kepler orbit of its own about the same centre.",
             .table = {PERI_TABLE(belt_config, belt_params)},
             .without = belt_without},
    .plan = plan_belt,
    .fill = fill_belt,
    .draws_orbits = true,
};

const peri_scene_kind peri_scene_planets = {
    .kind = {.name = "planets",
             .doc = "Heavy planets at a given spacing, named NAME-1, NAME-2 and so on from the "
                    "inside. `mass`, their total, is required.",
             .table = {PERI_TABLE(belt_config, planets_params)},
             .without = planets_without},
    .plan = plan_planets,
    .fill = fill_planets,
    .draws_orbits = true,
};

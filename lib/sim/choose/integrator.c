#include "sim/choose/integrator.h"

#include "check/check.h"
#include "integrate/radau/nystrom.h"
#include "integrate/wisdom_holman/hierarchy.h"
#include "model/copies.h"
#include "model/elements.h"
#include "sim/choose/forecast.h"
#include "spec/spec.h"

#include <gsl/gsl_sort_double.h>
#include <stdlib.h>

enum {
    FEW_LIGHT = 64,      /* more make a belt, for which the vectors of a Kepler map pay */
    FEW_BOUNCING = 16,   /* more make piles, which need the fixed steps of the contact solver */
    CLUSTER_LEVELS = 20, /* for the binaries of a larger one */
    MANY_STARS = 1000,
    BELT_SAMPLES = 1000,
    FAST_SHARE = 50, /* one in so many of a belt may be too fast for its step */
    FEWEST_STEPS = 20,
    SURVEY_ORBITS = 1000, /* a shorter run is cheap enough to rounding error */
};

#define LIGHT_TOLERANCE 1e-12
#define CLOSEST_SATELLITE 1e-5 /* its distance from a heavy body, over that from the origin */
#define MOST_ECCENTRICITY 0.5
#define MOST_DEFICIT 0.05      /* in a planet's circular angular momentum, which allows e = 0.31 */
#define MOST_RADIANS 0.5       /* in a step, at periapsis */
#define BELT_RADIANS 0.3       /* in a step that is left out */
#define QUICKEST_PERIAPSIS 4.0 /* over that of the planets */
#define PHASE_ERROR 5e-3       /* radians, by the end of the run */

/* The heavy bodies, seen from the most massive one. */
typedef struct planets {
    size_t star;         /* its row */
    double share;        /* of the others' mass in that body's */
    double fastest;      /* angular speed at a periapsis, also as the effects will have it */
    double kick_step[2]; /* that follows the effects: in energy, and in phase too */
    bool regular;        /* all on round orbits, and none a moon */
} planets;

static double at_periapsis(peri_conic conic, double gm) {
    return sqrt(gm * (1 + conic.e) / pow(conic.periapsis, 3));
}

static bool is_moon(const peri_columns *heavy, size_t star, size_t row, double G) {
    const peri_state own = peri_state_of(heavy, row);
    const double distance = peri_norm(peri_sub(own.x, peri_get(heavy->x, star)));
    for (size_t j = 0; j < row; j++) {
        const peri_state pair = peri_relative(own, peri_state_of(heavy, j));
        const double mass = heavy->mass[row] + heavy->mass[j], r = peri_norm(pair.x);
        if (j != star && r < distance * cbrt(mass / heavy->mass[star]) &&
            peri_dot(pair.v, pair.v) * r < 2 * G * mass)
            return true;
    }
    return false;
}

static planets describe_planets(const peri_columns *heavy, double G) {
    const peri_particle heaviest = peri_heaviest_particle(heavy);
    const size_t star = heaviest.row;
    const double mass = peri_total_mass(heavy);
    if (!(mass > 0))
        return (planets){.share = INFINITY};
    planets found = {.star = star, .share = mass / heaviest.mass - 1, .regular = true};
    for (size_t i = 0; i < heavy->count && peri_columns_total(heavy) <= PERI_FEW_HEAVY; i++) {
        if (i == star)
            continue;
        const double gm = G * (heavy->mass[star] + heavy->mass[i]);
        const peri_conic conic = peri_conic_from_state(
            peri_relative(peri_state_of(heavy, i), peri_state_of(heavy, star)), gm);
        found.fastest = peri_max(found.fastest, at_periapsis(conic, gm));
        found.regular &= conic.e <= MOST_ECCENTRICITY && !is_moon(heavy, star, i, G);
    }
    return found;
}

static void foresee(planets *found, const peri_forecast_setup *run) {
    const peri_columns *heavy = run->heavy;
    found->kick_step[0] = found->kick_step[1] = INFINITY;
    for (size_t i = 0; i < heavy->count; i++) {
        const peri_forecast forecast = peri_forecast_of(run, heavy, i);
        const double gm = run->gravity->setup.law.G * (heavy->mass[found->star] + heavy->mass[i]);
        const peri_state about =
            peri_relative(peri_state_of(heavy, i), peri_state_of(heavy, found->star));
        if (i != found->star)
            found->fastest =
                peri_max(found->fastest,
                         forecast.speedup * at_periapsis(peri_conic_from_state(about, gm), gm));
        for (int in_phase = 0; in_phase < 2; in_phase++)
            found->kick_step[in_phase] =
                peri_min(found->kick_step[in_phase], peri_forecast_kick_step(forecast, in_phase));
    }
}

static bool has_check(const peri_config *config, const char *name) {
    for (size_t i = 0; i < config->checks->chosen.count; i++)
        if (strcmp(config->checks->chosen.items[i].kind->name, name) == 0)
            return true;
    return false;
}

static peri_choice plain(const char *method, const char *reason) {
    return (peri_choice){.method = method, .reason = reason, .step = NAN};
}

static peri_choice leapfrog(const peri_config *config, const peri_gravity *gravity,
                            const char *reason) {
    peri_choice choice = plain("leapfrog", reason);
    choice.may_take_levels =
        !peri_given(config->time->step) && !peri_gravity_has(gravity, PERI_CORRECTION) &&
        !config->collisions.kind && !config->walls.count && !has_check(config, "chaos");
    return choice;
}

static bool is_approximate(const peri_config *config, const peri_law *law) {
    const peri_force_config *force = config->force.common;
    const char *name = config->force.kind->name;
    return strcmp(name, "fmm") == 0 || strcmp(name, "grid") == 0 ||
           (force->precision == PERI_MIXED && law->exponent == 2 &&
            peri_force_interacts(&config->force));
}

static bool has_galaxy(const peri_catalog *catalog) {
    for (size_t g = 0; g < catalog->group_count; g++)
        if (catalog->groups[g].hosted && catalog->groups[g].initial_count[PERI_LIGHT] >= MANY_STARS)
            return true;
    return false;
}

static bool is_keplerian(const peri_config *config, const peri_law *law) {
    return peri_law_is_keplerian(law) && config->fields.count == 0;
}

static peri_choice for_many(const peri_config *config, const peri_columns *heavy,
                            const peri_gravity *gravity) {
    const peri_law *law = &gravity->setup.law;
    if (peri_law_is_softened(law))
        return leapfrog(config, gravity, "a large softened system");
    if (is_keplerian(config, law) && describe_planets(heavy, law->G).share < PERI_DOMINATED_SHARE)
        return plain("hybrid", "many bodies about one star, which may meet");
    if (peri_columns_total(heavy) <= PERI_SMALL_CLUSTER && !peri_given(config->time->step))
        return plain("gauss-radau", "a small cluster of point masses");
    peri_choice choice = leapfrog(config, gravity, "a large system of point masses");
    choice.levels = choice.may_take_levels ? CLUSTER_LEVELS : 0;
    return choice;
}

/* The angular speed that only a few light particles exceed. Those take substeps of their own, as do
 * all at a periapsis that is far quicker than the planets. */
static double belt_frequency(const peri_particles *particles, const planets *found,
                             const peri_forecast_setup *run) {
    const size_t star = found->star;
    const peri_columns *light = &particles->light, *heavy = &particles->heavy;
    const peri_sampling rows = peri_particles_sample(particles, light, BELT_SAMPLES);
    const double gm = run->gravity->setup.law.G * heavy->mass[star];
    double own[BELT_SAMPLES + 1], all[BELT_SAMPLES + 1];
    size_t count = 0;
    for (size_t row = rows.first; row < light->count; row += rows.stride) {
        const peri_conic conic = peri_conic_from_state(
            peri_relative(peri_state_of(light, row), peri_state_of(heavy, star)), gm);
        const peri_forecast forecast = peri_forecast_of(run, light, row);
        const double orbit = peri_max(peri_min(QUICKEST_PERIAPSIS * found->fastest,
                                               forecast.speedup * at_periapsis(conic, gm)),
                                      forecast.speedup * sqrt(gm * pow(fabs(conic.inverse_a), 3)));
        own[count++] = peri_max(orbit, BELT_RADIANS / peri_forecast_kick_step(forecast, false));
    }
    const double *gathered =
        peri_comm_allgather(particles->share.comm, own, count, sizeof *own, &count);
    if (count == 0)
        return 0;
    memcpy(all, gathered, count * sizeof *all);
    gsl_sort(all, 1, count);
    return all[count - 1 - count / FAST_SHARE];
}

/* Near a parabola a small error at one passage decides when the next one comes. */
static bool are_comets(const peri_particles *particles, size_t star, double G) {
    const peri_sampling rows = peri_particles_sample(particles, &particles->light, BELT_SAMPLES);
    int64_t lead = 0;
    for (size_t row = rows.first; row < particles->light.count; row += rows.stride) {
        const peri_state about = peri_relative(peri_state_of(&particles->light, row),
                                               peri_state_of(&particles->heavy, star));
        lead += fabs(peri_conic_from_state(about, G * particles->heavy.mass[star]).e - 1) < 0.1
                    ? 1
                    : -1;
    }
    peri_comm_sum(particles->share.comm, &lead, 1);
    return lead > 0;
}

static double belt_step(const peri_particles *particles, const planets *found,
                        const peri_forecast_setup *run) {
    const double duration = fabs(run->duration);
    double step = BELT_RADIANS / peri_max(belt_frequency(particles, found, run), found->fastest);
    step = peri_min(step, found->kick_step[1]);
    /* A Kepler map shifts a mean motion by up to about the mass ratio times the squared angle. */
    if (particles->heavy.count > 2)
        step = peri_min(step, sqrt(PHASE_ERROR / (found->share * found->fastest * duration)) /
                                  found->fastest);
    return duration > 0 ? peri_min(step, duration / FEWEST_STEPS) : step;
}

/* NULL as the method where a Kepler map does not suit the heavy bodies. */
static peri_choice for_belt(const peri_config *config, const peri_particles *particles,
                            const peri_gravity *gravity) {
    const peri_law *law = &gravity->setup.law;
    const bool plain_gravity = gravity->terms.count == 0;
    const peri_time_config *time = config->time;
    const size_t count = particles->heavy.count;
    planets found = describe_planets(&particles->heavy, law->G);
    if (!is_keplerian(config, law) || !(found.share <= PERI_PLANETS_SHARE))
        return (peri_choice){0};
    if (count == 1 && !config->collisions.kind && plain_gravity)
        return plain("wisdom-holman", "conics about one body, which it follows exactly");
    const peri_forecast_setup run = {gravity, &particles->heavy, time->start,
                                     time->end - time->start, config->collisions.kind};
    foresee(&found, &run);
    /* One planet is exact at any given step. An eccentric one would make a chosen step short. */
    const bool exact = count == 2 && plain_gravity && peri_given(time->step);
    if (!exact && (!found.regular || time->step * found.fastest > MOST_RADIANS ||
                   time->step > found.kick_step[0]))
        return (peri_choice){0};
    if (!peri_given(time->step) && are_comets(particles, found.star, law->G))
        return (peri_choice){0};
    peri_choice choice = plain("hybrid", "orbits about one star, which may meet");
    if (!peri_given(time->step))
        choice.step = belt_step(particles, &found, &run);
    return choice;
}

/* The angular momentum deficit, over the least circular angular momentum of a planet. It bounds
 * the eccentricities that secular evolution can reach (Laskar 1997). NaN if a planet is unbound. */
static double relative_deficit(const peri_columns *heavy, size_t star, double G) {
    peri_vec3 total = {0, 0, 0};
    double circular = 0, least = INFINITY;
    for (size_t i = 0; i < heavy->count; i++) {
        if (i == star)
            continue;
        const double mass = heavy->mass[i], gm = G * (heavy->mass[star] + mass);
        const peri_state about = peri_relative(peri_state_of(heavy, i), peri_state_of(heavy, star));
        const double own = mass * sqrt(gm / peri_conic_from_state(about, gm).inverse_a);
        total = peri_add_scaled(total, mass, peri_cross(about.x, about.v));
        circular += own;
        least = peri_min(least, own);
    }
    return (circular - peri_norm(total)) / least;
}

/* Planets that stay on round orbits until an encounter, which ends the run. */
static bool is_stability_test(const peri_config *config, const peri_particles *particles,
                              const peri_gravity *gravity) {
    const peri_law *law = &gravity->setup.law;
    const peri_time_config *time = config->time;
    bool stops = false;
    for (size_t i = 0; i < config->checks->chosen.count; i++)
        stops |= peri_stops_at_hill_encounters(&config->checks->chosen.items[i]);
    if (!stops || !is_keplerian(config, law) || gravity->terms.count || config->collisions.kind ||
        config->walls.count)
        return false;
    const planets found = describe_planets(&particles->heavy, law->G);
    return found.share <= PERI_PLANETS_SHARE && found.regular &&
           found.fastest * fabs(time->end - time->start) > 2 * PERI_PI * SURVEY_ORBITS &&
           !(time->step * found.fastest > MOST_RADIANS) &&
           relative_deficit(&particles->heavy, found.star, law->G) <= MOST_DEFICIT;
}

/* Gauss-Radau steps keep the digits of a tight orbit far from the origin, and those of a few close
 * passages of point masses are worth their cost. */
static bool are_tracers(const peri_config *config, const peri_particles *particles,
                        const peri_gravity *gravity, size_t sources) {
    const peri_columns *heavy = &particles->heavy, *light = &particles->light;
    const size_t count = peri_light_total(particles);
    if (count == 0 || !peri_gravity_has(gravity, PERI_CENTRED) || sources > FEW_BOUNCING ||
        config->collisions.kind || config->walls.count || has_check(config, "chaos") ||
        peri_light_tolerance_obstacle(gravity, heavy->count) ||
        (sources > gravity->terms.moving.count && count <= FEW_LIGHT))
        return false;
    bool any_tight = false;
    for (size_t j = 0; j < sources; j++) {
        const peri_vec3 host = peri_get(heavy->x, j);
        const double least = CLOSEST_SATELLITE * peri_norm(host);
        for (size_t i = 0; i < light->count && !any_tight; i++) {
            const double distance = peri_norm(peri_sub(peri_get(light->x, i), host));
            any_tight = distance > 0 && distance < least;
        }
    }
    return !peri_comm_any(particles->share.comm, any_tight);
}

peri_choice peri_choose_integrator(const peri_config *config, const peri_particles *particles,
                                   const peri_catalog *catalog, const peri_gravity *gravity) {
    const bool stepped = peri_given(config->time->step);
    peri_gravity seen = *gravity;
    if (stepped)
        seen.setup.law = peri_law_among_heavy(&gravity->setup.law);
    gravity = &seen;
    const peri_law *law = &gravity->setup.law;
    const peri_columns *heavy = &particles->heavy;
    const size_t light = stepped ? 0 : peri_light_total(particles);
    const size_t count = peri_heavy_total(particles);
    const size_t sources = peri_force_interacts(&config->force) ? count : 0;
    if (peri_config_bounces(config) &&
        (stepped || config->walls.count || sources == 0 || count + light > FEW_BOUNCING))
        return leapfrog(config, gravity, "bodies that bounce");
    if (sources == 0 &&
        !peri_gravity_has(gravity, PERI_CENTRED | PERI_LOCAL | PERI_VARIES | PERI_DOES_WORK))
        return plain("leapfrog", "straight lines and parabolas, which it follows exactly");
    if (is_approximate(config, law) && !stepped && sources <= PERI_FEW_HEAVY &&
        !peri_law_is_softened(law))
        return (peri_choice){"leapfrog", "a few point masses and an approximate force", .order = 6,
                             .step = NAN};
    if (is_approximate(config, law))
        return leapfrog(config, gravity, "an approximate force");
    if (config->output->transits.count && !stepped && sources && !peri_law_is_softened(law))
        return plain("gauss-radau", "precise times of transits");
    if (sources > PERI_FEW_HEAVY)
        return for_many(config, heavy, gravity);
    if (sources > 2 && light == 0 && is_stability_test(config, particles, gravity))
        return plain("wisdom-holman", "planets on round orbits, up to their first encounter");
    if (sources && (stepped || light > FEW_LIGHT)) {
        const peri_choice belt = for_belt(config, particles, gravity);
        if (belt.method)
            return belt;
    }
    if (stepped && (sources < 2 || peri_law_is_softened(law)))
        return leapfrog(config, gravity, "a smooth force and a given step");
    if (sources == 0 && count > PERI_FEW_HEAVY)
        return leapfrog(config, gravity, "many heavy particles in fields");
    if (peri_law_is_softened(law) && light >= MANY_STARS &&
        (has_galaxy(catalog) || sources > FEW_BOUNCING))
        return leapfrog(config, gravity, "a large softened system");
    if (!stepped && are_tracers(config, particles, gravity, sources))
        return (peri_choice){"gauss-radau", "orbits in fields", .light_tolerance = LIGHT_TOLERANCE,
                             .step = NAN};
    return plain("gauss-radau", sources ? "a few heavy bodies" : "orbits in fields");
}

peri_status peri_adopt_integrator(peri_config *config, const peri_choice *choice,
                                  peri_levels levels, peri_arena *arena, peri_error *error) {
    typedef struct holder {
        const peri_origin *origin;
        peri_method integrator;
    } holder;
    static const peri_param params[] = {
        {PERI_KEY(METHOD, holder, integrator), .family = &peri_integrator_family}, {0}};
    static const peri_table table = {PERI_TABLE(holder, params)};
    char text[96] = "{\"integrator\":"; /* in JSON, which is read fastest */
    if (levels.accuracy > 0)
        PERI_APPEND(text, "{\"levels\":%d,\"accuracy\":%g}}", levels.count, levels.accuracy);
    else if (levels.count > 1)
        PERI_APPEND(text, "{\"levels\":%d}}", levels.count);
    else if (choice->light_tolerance > 0)
        PERI_APPEND(text, "{\"light_tolerance\":%g}}", choice->light_tolerance);
    else if (choice->order)
        PERI_APPEND(text, "{\"order\":%d}}", choice->order);
    else
        PERI_APPEND(text, "\"%s\"}", choice->method);
    peri_spec spec;
    holder *bound;
    PERI_TRY(peri_spec_parse(&spec, &table, text, strlen(text), "auto", "/", arena, error));
    PERI_TRY(peri_spec_bind(&spec, &bound, arena, error));
    /* Messages are to point at the user's spec. */
    bound->integrator.origin = config->integrator.origin;
    *(const peri_origin **)bound->integrator.config = config->integrator.origin;
    config->integrator = bound->integrator;
    return PERI_OK;
}

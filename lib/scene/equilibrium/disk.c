/* Stars are launched with Gaussian velocities from the Jeans equations, which is only near
 * equilibrium. Each is then taken at a random time along its orbit, which makes the disk steady but
 * changes its profiles. Trial orbits measure that change, and the launch is corrected for it. */
#include "scene/equilibrium/disk.h"

#include "base/parallel.h"
#include "scene/equilibrium/disk_centring.h"
#include "scene/equilibrium/disk_orbit.h"

#include <gsl/gsl_cdf.h>

#define INNER 1e-3 /* in scale lengths; the disk has 5e-7 of its mass within */
#define OUTER 25.0 /* and 4e-10 beyond */
#define USUAL_HEIGHT 0.2
#define LEAST_HEIGHT 1e-4
#define TOOMRE_CONSTANT 3.36
#define MOST_UNSUPPORTED 0.01
#define LAST_BIN 0.85  /* in the table's coordinate: at 10 scale lengths */
#define LAST_TRIAL 0.9 /* and at 17 */
#define TRIAL_COST 1e4

enum { BINS = 24, PIECES = 128, ROUNDS = 5, LEAST_TRIALS = 2048, MOST_TRIALS = 32768 };
enum { MOST_ATTEMPTS = 1000 };
enum { DRAW_ANGLE, DRAW_TIME };
enum { DRAW_RADIUS, DRAW_CHANCE = DRAW_RADIUS + 2, DRAW_QUANTILES, DRAWS = DRAW_QUANTILES + 4 };

static const peri_param params[] = {
    {PERI_KEY(INTEGER, peri_disk_config, count), .range = PERI_NON_NEGATIVE, .required = true,
     .doc = "Number of particles. With 0, the part and its mass are left out."},
    {PERI_KEY(REAL, peri_disk_config, mass), .dimension = PERI_MASS, .range = PERI_POSITIVE,
     .required = true, .doc = "Mass of the disk."},
    {PERI_KEY(REAL, peri_disk_config, scale), .dimension = PERI_LENGTH, .range = PERI_POSITIVE,
     .required = true, .doc = "The surface density falls as exp(-R / scale)."},
    {PERI_KEY(REAL, peri_disk_config, height), .dimension = PERI_LENGTH, .range = PERI_POSITIVE,
     .doc = "The density falls as sech^2(z / height). Default: a fifth of the scale."},
    {PERI_KEY(REAL, peri_disk_config, toomre_q), .range = PERI_NON_NEGATIVE, .fallback = "1.5",
     .doc = "Toomre's Q at every radius, which sets the radial dispersion. The centre may "
            "depart from it for the sake of equilibrium. Below 1, the disk breaks up."},
    {PERI_KEY(REAL, peri_disk_config, softening), .dimension = PERI_LENGTH,
     .range = PERI_NON_NEGATIVE, .doc = "Its own softening length. Default: the galaxy's."},
    {0},
};

const peri_table peri_disk_table = {PERI_TABLE(peri_disk_config, params)};

peri_status peri_disk_plan(peri_disk_config *config, peri_error *error) {
    if (!peri_given(config->height))
        config->height = USUAL_HEIGHT * config->scale;
    if (config->height > config->scale || config->height < LEAST_HEIGHT * config->scale)
        return PERI_REJECT(error, config->origin, "height",
                           "%g is out of proportion to the scale; give a value between %g and %g",
                           config->height, LEAST_HEIGHT * config->scale, config->scale);
    return PERI_OK;
}

/* The mass of a column is uniform in tanh(z / height). */
static double mean_density(const void *shape, double radius) {
    const peri_disk *disk = shape;
    const double height = disk->config->height, top = tanh(radius / height);
    double sum = 0;
    for (size_t k = 0; k < disk->rule->count; k++) {
        const peri_abscissa point = disk->rule->points[k];
        const double z = height * atanh(top * point.at);
        sum += point.weight * exp(-sqrt(radius * radius - z * z) / disk->config->scale);
    }
    return sum * top / radius;
}

peri_profile peri_disk_profile(const peri_disk *disk) {
    const peri_disk_config *config = disk->config;
    return (peri_profile){mean_density, disk, config->mass, INNER * config->scale,
                          OUTER * config->scale};
}

/* The moments in the plane, from the forces averaged over the thickness. */
typedef struct moments {
    double rotation, radial, azimuthal; /* the mean speed and two dispersions */
    double climb;                       /* of the potential, from here to a star's reach */
} moments;

/* What the launch is corrected for, and the factors that do it. */
enum { MASS, DISPERSION, THICKNESS, KINDS };
typedef double profiles[BINS + 1][KINDS];

typedef struct sampler {
    const peri_disk_config *config;
    peri_stream stream;
    peri_disk_gravity gravity;
    moments nodes[PERI_DISK_RADII + 1];
    double heat; /* the radial variance over the squared circular speed, at one scale length */
    profiles factors;
    double largest_factor; /* of the mass */
    size_t trials;         /* orbits in each piece */
    profiles wanted[PIECES], found[PIECES];
} sampler;

/* The slope of a column of the table by the logarithm of the radius. */
static double slope_at(const double values[], size_t k, size_t last) {
    const size_t below = k > 0 ? k - 1 : k, above = k < last ? k + 1 : k;
    const double coordinate = (double)k / PERI_DISK_RADII;
    return (values[above] - values[below]) / (double)(above - below) * 0.5 * (double)k *
           (1 - coordinate * coordinate);
}

/* The tails of a Gaussian would escape from a hot disk, or dominate the dispersions of its cold
 * outskirts. So a star that is launched at a radius must turn back before this one. */
static double reach_from(const sampler *from, double radius) {
    const double scale = from->config->scale;
    return 1.3 * radius + peri_max(4 * from->config->height, 0.8 * scale) +
           1.5 * from->heat * (radius + scale);
}

static double climb_from(const sampler *from, const peri_quadrature *rule, double radius) {
    const peri_disk_gravity *gravity = &from->gravity;
    double climb = 0;
    for (size_t k = 0; k < rule->count; k++) {
        const peri_abscissa r =
            peri_quadrature_log_point(rule, k, radius, reach_from(from, radius));
        climb += r.weight * r.at *
                 peri_disk_gravity_at(gravity, peri_disk_coordinate(gravity, r.at), 0).radial;
    }
    return climb;
}

/* The radial Jeans equation gives the mean square of the rotation speed. Near the centre that can
 * be less than the epicyclic dispersion, which is then reduced. Returns the share of the mass whose
 * pressure outweighs gravity. */
static double solve_jeans(sampler *from, const peri_potential *potential) {
    const peri_disk_config *config = from->config;
    const peri_disk_gravity *gravity = &from->gravity;
    const peri_quadrature *rule = &potential->coarse;
    const size_t last = (size_t)(PERI_DISK_RADII * sqrt(OUTER / (OUTER + PERI_DISK_RADIAL_SPAN)));
    double squared_speed[PERI_DISK_RADII] = {0}, variance[PERI_DISK_RADII] = {0},
           ratio[PERI_DISK_RADII];
    for (size_t k = 0; k <= last; k++) {
        const double radius = peri_disk_node_radius(gravity, k);
        for (size_t j = 0; j < rule->count; j++)
            squared_speed[k] += rule->points[j].weight * radius * radius *
                                peri_disk_gravity_at(gravity, (double)k / PERI_DISK_RADII,
                                                     config->height * atanh(rule->points[j].at))
                                    .radial;
    }
    for (size_t k = 0; k <= last; k++) {
        /* (kappa / 2 Omega)^2, which lies between 1/4 about a point mass and 1 in a core. */
        ratio[k] = peri_max(0.5 + 0.25 * slope_at(squared_speed, k, last) / squared_speed[k], 0.1);
        const double radius = peri_disk_node_radius(gravity, k);
        const double kappa = 2 * sqrt(ratio[k] * squared_speed[k]) / radius;
        const double dispersion = config->toomre_q * TOOMRE_CONSTANT * potential->law.G *
                                  peri_disk_surface_density(config, radius) / kappa;
        variance[k] = dispersion * dispersion;
    }
    const int usual =
        peri_locate(peri_disk_coordinate(gravity, config->scale), PERI_DISK_RADII).node;
    from->heat = variance[usual] / squared_speed[usual];
    double unsupported = 0;
    for (size_t k = 0; k <= last; k++) {
        const double radius = peri_disk_node_radius(gravity, k), x = radius / config->scale;
        const double wanted =
            squared_speed[k] + variance[k] * (1 - x) + slope_at(variance, k, last);
        const double mean_square = peri_max(wanted, 0);
        const double azimuthal = peri_min(mean_square, variance[k] * ratio[k]);
        from->nodes[k] = (moments){sqrt(mean_square - azimuthal), sqrt(variance[k]),
                                   sqrt(azimuthal), climb_from(from, rule, radius)};
        if (wanted < 0)
            unsupported +=
                x * exp(-x) * (peri_disk_node_radius(gravity, k + 1) - radius) / config->scale;
    }
    return unsupported;
}

static moments moments_at(const sampler *from, double coordinate) {
    const peri_between place = peri_locate(coordinate, PERI_DISK_RADII);
    const moments *a = &from->nodes[place.node], *b = a + 1;
    const double t = place.part, s = 1 - t;
    return (moments){s * a->rotation + t * b->rotation, s * a->radial + t * b->radial,
                     s * a->azimuthal + t * b->azimuthal, s * a->climb + t * b->climb};
}

static double factor_at(const sampler *from, double coordinate, int kind) {
    const peri_between bin = peri_locate(coordinate / LAST_BIN, BINS);
    return (1 - bin.part) * from->factors[bin.node][kind] +
           bin.part * from->factors[bin.node + 1][kind];
}

/* Sets a star on the x axis, from the quantiles of its height and of its three velocities. Returns
 * false if it is too fast. */
static bool launch(const sampler *from, double radius, const double quantiles[4],
                   peri_state *state) {
    const double coordinate = peri_disk_coordinate(&from->gravity, radius);
    const double z = from->config->height * atanh(2 * quantiles[0] - 1);
    const moments local = moments_at(from, coordinate);
    const double planar = factor_at(from, coordinate, DISPERSION),
                 thickness = factor_at(from, coordinate, THICKNESS);
    const double vertical = sqrt(peri_disk_gravity_at(&from->gravity, coordinate, z).variance);
    *state = (peri_state){
        {radius, 0, thickness * z},
        {planar * local.radial * gsl_cdf_ugaussian_Pinv(quantiles[1]),
         local.rotation + planar * local.azimuthal * gsl_cdf_ugaussian_Pinv(quantiles[2]),
         thickness * vertical * gsl_cdf_ugaussian_Pinv(quantiles[3])}};
    const double distance = peri_norm(state->x),
                 speed_there = state->v.y * radius / reach_from(from, distance);
    return peri_dot(state->v, state->v) - speed_there * speed_there <
           2 * moments_at(from, peri_disk_coordinate(&from->gravity, distance)).climb;
}

static void deposit(profiles sums, double coordinate, double mass, double variance, double z) {
    const peri_between bin = peri_locate(coordinate / LAST_BIN, BINS);
    const double values[KINDS] = {mass, mass * variance, mass * z};
    for (int kind = 0; kind < KINDS; kind++) {
        sums[bin.node][kind] += (1 - bin.part) * values[kind];
        sums[bin.node + 1][kind] += bin.part * values[kind];
    }
}

/* Halton's sequence, which covers a range far more evenly than random numbers. */
static double radical_inverse(size_t index, size_t base) {
    double sum = 0, digit = 1;
    for (; index > 0; index /= base) {
        digit /= (double)base;
        sum += digit * (double)(index % base);
    }
    return sum;
}

/* Adds a trial orbit at all the times at which make_member might end it. */
static void follow_trial(const sampler *from, peri_state start, double mass, profiles sums) {
    peri_disk_orbit orbit = peri_disk_orbit_start(&from->gravity, start);
    for (double step; (step = peri_disk_orbit_step(&orbit, &from->gravity, orbit.duration)) > 0;) {
        const peri_vec3 x = orbit.state.x, v = orbit.state.v;
        const double chance = 4 * peri_min(orbit.time, orbit.duration - orbit.time) /
                              orbit.duration * step / orbit.duration;
        const double outward = (x.x * v.x + x.y * v.y) / orbit.radius;
        deposit(sums, orbit.coordinate, mass * chance, outward * outward, fabs(x.z));
    }
}

/* The trial orbits are spread evenly over the table's coordinate, and weighted by the mass there.
 */
static void try_piece(void *context, size_t piece) {
    sampler *from = context;
    profiles wanted = {0}, found = {0};
    for (size_t i = piece * from->trials; i < (piece + 1) * from->trials; i++) {
        const double coordinate = LAST_TRIAL * ((double)i + 0.5) / (double)(PIECES * from->trials);
        const double radius = peri_disk_radius(&from->gravity, coordinate),
                     x = radius / from->config->scale;
        const double mass = x * x * exp(-x) / (coordinate * (1 - coordinate * coordinate));
        const double dispersion = moments_at(from, coordinate).radial;
        deposit(wanted, coordinate, mass, dispersion * dispersion, log(2) * from->config->height);
        const double quantiles[4] = {radical_inverse(i + 1, 5), radical_inverse(i + 1, 3),
                                     radical_inverse(i + 1, 7), radical_inverse(i + 1, 2)};
        peri_state start;
        if (launch(from, radius, quantiles, &start))
            follow_trial(from, start, mass * factor_at(from, coordinate, MASS), found);
    }
    memcpy(from->wanted[piece], wanted, sizeof wanted);
    memcpy(from->found[piece], found, sizeof found);
}

/* Multiplies each factor by the wanted profile over the one that it led to (Dehnen 1999). The
 * factors are bounded, since not every wish can be met: where a disk is thick, the vertical motion
 * alone gives more radial dispersion than a low Q asks for, and a shallow centre cannot hold that
 * of a high Q. The density then comes first, as the potential is made from it. */
static void correct_launch(sampler *from) {
    static const double least[KINDS] = {[MASS] = 0.25, [DISPERSION] = 0.5, [THICKNESS] = 0.5};
    static const double most[KINDS] = {[MASS] = 8, [DISPERSION] = 1.25, [THICKNESS] = 1.5};
    peri_parallel(PIECES, TRIAL_COST * (double)from->trials, try_piece, from);
    from->largest_factor = 0;
    for (size_t bin = 0; bin <= BINS; bin++) {
        double wanted[KINDS] = {0}, found[KINDS] = {0}, *factors = from->factors[bin];
        for (size_t piece = 0; piece < PIECES; piece++)
            for (int kind = 0; kind < KINDS; kind++) {
                wanted[kind] += from->wanted[piece][bin][kind];
                found[kind] += from->found[piece][bin][kind];
            }
        const double mass = wanted[MASS] / found[MASS];
        const double ratios[KINDS] = {mass, sqrt(wanted[DISPERSION] / found[DISPERSION] / mass),
                                      wanted[THICKNESS] / found[THICKNESS] / mass};
        for (int kind = 0; kind < KINDS; kind++)
            factors[kind] = fmin(fmax(factors[kind] * ratios[kind], least[kind]), most[kind]);
        from->largest_factor = peri_max(from->largest_factor, factors[MASS]);
    }
}

/* A star is launched, and taken at a random time along its orbit. The sum of two uniform numbers
 * leaves much less trace of the phase at the launch than one would. */
static peri_state make_member(const void *context, size_t index) {
    const sampler *from = context;
    peri_state start = {0};
    for (uint64_t attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
        const uint64_t first = attempt * DRAWS;
        const double radius =
            -from->config->scale * log(peri_uniform(from->stream, index, first + DRAW_RADIUS) *
                                       peri_uniform(from->stream, index, first + DRAW_RADIUS + 1));
        if (from->largest_factor * peri_uniform(from->stream, index, first + DRAW_CHANCE) >
            factor_at(from, peri_disk_coordinate(&from->gravity, radius), MASS))
            continue;
        double quantiles[4];
        for (uint64_t k = 0; k < 4; k++)
            quantiles[k] = peri_uniform(from->stream, index, first + DRAW_QUANTILES + k);
        if (launch(from, radius, quantiles, &start))
            break;
    }
    peri_disk_orbit orbit = peri_disk_orbit_start(&from->gravity, start);
    const double end = 0.5 * orbit.duration *
                       (peri_uniform(from->stream, index, DRAW_TIME) +
                        peri_uniform(from->stream, index, DRAW_TIME + 1));
    while (peri_disk_orbit_step(&orbit, &from->gravity, end) > 0) {
    }
    const double angle = 2 * PERI_PI * peri_uniform(from->stream, index, DRAW_ANGLE),
                 c = cos(angle), s = sin(angle);
    const peri_vec3 x = orbit.state.x, v = orbit.state.v;
    return (peri_state){{c * x.x - s * x.y, s * x.x + c * x.y, x.z},
                        {c * v.x - s * v.y, s * v.x + c * v.y, v.z}};
}

peri_status peri_disk_draw(const peri_disk_config *config, const peri_potential *potential,
                           const peri_flattening *flattening, peri_stream stream,
                           const peri_columns *columns, size_t first, peri_error *error) {
    PERI_SCOPED(peri_free_at) sampler *from = peri_alloc(1, sizeof *from, error);
    PERI_NEED(from);
    from->config = config;
    from->stream = stream;
    PERI_TRY(peri_disk_gravity_fill(&from->gravity, config, potential, flattening, error));
    const double unsupported = solve_jeans(from, potential);
    if (unsupported > MOST_UNSUPPORTED)
        return PERI_REJECT(error, config->origin, "toomre_q",
                           "%g is too hot: in %.0f%% of the disk the random motions would outweigh "
                           "gravity; lower it, shorten the softening, or add mass to the bulge or "
                           "the halo",
                           config->toomre_q, 100 * unsupported);
    for (size_t bin = 0; bin <= BINS; bin++)
        for (int kind = 0; kind < KINDS; kind++)
            from->factors[bin][kind] = 1;
    /* The trials' noise stays below that of the disk, and their cost in proportion to it. */
    from->trials =
        (size_t)fmin(fmax((double)config->count / 8, LEAST_TRIALS), MOST_TRIALS) / PIECES;
    for (int round = 0; round < ROUNDS; round++)
        correct_launch(from);
    peri_make_members(columns, first, config->mass / (double)config->count, make_member, from);
    peri_disk_centre(columns);
    return PERI_OK;
}

/* The potential of a well: -depth (1 - r^2 / reach^2)^4 within its reach. */
#include "force/terms/well/well.h"

static const peri_param params[] = {
    {PERI_KEY(REAL, peri_well_config, strength), .dimension = PERI_ACCELERATION, .required = true,
     .doc = "The largest acceleration, which occurs at 0.38 of the reach. A negative one repels."},
    {PERI_KEY(REAL, peri_well_config, reach), .dimension = PERI_LENGTH, .range = PERI_POSITIVE,
     .required = true, .doc = "The distance beyond which it has no effect."},
    {PERI_KEY(METHODS, peri_well_config, waypoints), .family = &peri_waypoint_family,
     .doc = "Its positions at given times, in place of `position`. It rests at the first waypoint "
            "until that time, and stays at the last."},
    {PERI_KEY(FLAG, peri_well_config, repeat), .fallback = "false",
     .doc = "Go round the waypoints for ever. The last must be at the place of the first."},
    {PERI_KEY(REALS, peri_well_config, switch_on), .dimension = PERI_TIME,
     .doc = "The times at which it switches on. Left out: it is on from the outset."},
    {PERI_KEY(REALS, peri_well_config, switch_off), .dimension = PERI_TIME,
     .doc = "The times at which it switches off, alternating with those of `switch_on`."},
    {0},
};

/* The acceleration is stiffness r (1 - r^2 / reach^2)^3, which peaks at r^2 = reach^2 / 7. */
static double stiffness_of(const peri_well_config *well) {
    return sqrt(7.0) * 343 / 216 * well->strength / well->reach;
}

static double inside(const peri_well_config *well, peri_vec3 offset) {
    return peri_max(0, 1 - peri_dot(offset, offset) / (well->reach * well->reach));
}

double peri_well_potential(const peri_well_config *well, peri_vec3 offset) {
    const double u = inside(well, offset);
    return -0.125 * stiffness_of(well) * well->reach * well->reach * (u * u) * (u * u);
}

peri_vec3 peri_well_acceleration(const peri_well_config *well, peri_vec3 offset) {
    const double u = inside(well, offset);
    return peri_scale(-stiffness_of(well) * u * u * u, offset);
}

double peri_well_dynamical_time(const peri_well_config *well) {
    return 1 / sqrt(fabs(stiffness_of(well)));
}

static void add_tangent(const peri_well_config *well, peri_vec3 centre,
                        const peri_columns *columns) {
    const double stiffness = stiffness_of(well), falloff = 6 / (well->reach * well->reach);
    for (size_t i = 0; i < columns->count; i++) {
        const peri_vec3 d = peri_sub(peri_get(columns->x, i), centre);
        const peri_vec3 dx = peri_get(columns->dx, i);
        const double u = inside(well, d);
        const peri_vec3 change = peri_add_scaled(peri_scale(u, dx), -falloff * peri_dot(d, dx), d);
        peri_put(columns->da, i,
                 peri_add_scaled(peri_get(columns->da, i), -stiffness * u * u, change));
    }
}

static void accelerate(const peri_term *term, const peri_term_context *context,
                       const peri_columns *columns) {
    const peri_well_config *well = peri_term_config(term);
    if (!peri_well_is_on(well, context->switch_time))
        return;
    const peri_vec3 centre = peri_well_centre(term, context->time).x;
    const double stiffness = stiffness_of(well), per_area = 1 / (well->reach * well->reach);
    const double *x = columns->x[0], *y = columns->x[1], *z = columns->x[2];
    double *ax = columns->a[0], *ay = columns->a[1], *az = columns->a[2];
#pragma omp simd
    for (size_t i = 0; i < columns->count; i++) {
        const double dx = x[i] - centre.x, dy = y[i] - centre.y, dz = z[i] - centre.z;
        const double level = 1 - (dx * dx + dy * dy + dz * dz) * per_area;
        const double u = 0.5 * (level + fabs(level)), weight = stiffness * u * u * u;
        ax[i] -= weight * dx;
        ay[i] -= weight * dy;
        az[i] -= weight * dz;
    }
    if (peri_has_tangent(columns))
        add_tangent(well, centre, columns);
}

static void add_potential(const peri_term *term, const peri_term_context *context,
                          const peri_columns *columns, double *potential) {
    const peri_well_config *well = peri_term_config(term);
    if (!peri_well_is_on(well, context->switch_time))
        return;
    const peri_vec3 centre = peri_well_centre(term, context->time).x;
    for (size_t i = 0; i < columns->count; i++)
        potential[i] += peri_well_potential(well, peri_sub(peri_get(columns->x, i), centre));
}

static const char *const without[] = {"angle", "pattern_speed", "grow", "follows", NULL};

const peri_term_kind peri_field_well = {
    .info = {.name = "well",
             .doc = "A point that attracts or repels within its reach, and may move and switch on "
                    "and off. The potential is -0.525 strength reach (1 - r^2 / reach^2)^4. The "
                    "energy check accounts for the work that it does on heavy particles.",
             .table = {PERI_TABLE(peri_well_config, params)},
             .without = without},
    .traits = PERI_EXTERNAL | PERI_LOCAL,
    .configure = peri_well_configure,
    .accelerate = accelerate,
    .add_potential = add_potential,
    .work = peri_well_work,
    .limits = &peri_well_limits,
};

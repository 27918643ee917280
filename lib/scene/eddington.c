#include "scene/eddington.h"

enum { LAST = PERI_NODES - 1 };
enum { DRAW_RADIUS, DRAW_PLACE, DRAW_HEADING = DRAW_PLACE + 2, DRAW_SPEED = DRAW_HEADING + 2 };

static double radius_of(const peri_eddington *tables, size_t node) {
    return peri_grid_radius(tables->grid, (double)node);
}

static void tabulate_mass(peri_eddington *tables, const peri_profile *profile,
                          const peri_rule *rule) {
    double within[PERI_NODES];
    within[0] = peri_profile_mass(profile, rule, 1e-3 * profile->inner, profile->inner);
    for (size_t k = 1; k < PERI_NODES; k++)
        within[k] = within[k - 1] + peri_profile_mass(profile, rule, radius_of(tables, k - 1),
                                                      radius_of(tables, k));
    for (size_t k = 0; k < PERI_NODES; k++)
        tables->log_mass[k] = log(within[k] / within[LAST]);
}

/* The potential is counted from the centre, where its own differences would be lost in rounding. */
static peri_status tabulate_rise(peri_eddington *tables, const peri_well *well, peri_error *error) {
    peri_curve wide = {0}, own = {0};
    double squared_speed[PERI_NODES];
    peri_status status = peri_curve_fit(&wide, well->grid, well->squared_speed, error);
    for (size_t k = 0; status == PERI_OK && k < PERI_NODES; k++)
        squared_speed[k] = peri_curve_at(&wide, radius_of(tables, k));
    if (status == PERI_OK)
        status = peri_curve_fit(&own, tables->grid, squared_speed, error);
    for (size_t k = 0; status == PERI_OK && k < LAST; k++)
        tables->rise[k + 1] = tables->rise[k] + peri_curve_cell(&own, k);
    peri_curve_free(&wide);
    peri_curve_free(&own);
    return status;
}

static double density_fall(const peri_profile *profile, double radius) {
    const double step = 1e-4 * radius;
    return (profile->density(profile->shape, radius - step) -
            profile->density(profile->shape, radius + step)) /
           (2 * step);
}

/* The integral of the distribution function over all energies above the potential at a radius. */
static double abel_integral(const peri_profile *profile, const peri_curve *rise,
                            const peri_rule *rule, double radius) {
    const double energy = peri_curve_at(rise, radius);
    double sum = 0;
    for (size_t k = 0; k < rule->count; k++) {
        const peri_abscissa r = peri_rule_crowded_point(rule, k, radius, profile->outer);
        const double climb = peri_curve_at(rise, r.at) - energy;
        if (climb > 0)
            sum += r.weight * density_fall(profile, r.at) / sqrt(climb);
    }
    return sum;
}

/* Up to a constant: the volume of the velocities that take a particle from node j to below node k.
 */
static double velocity_volume(const peri_eddington *tables, size_t j, size_t k) {
    const double climb = tables->rise[k] - tables->rise[j];
    return climb * sqrt(climb);
}

/* `f` is the distribution function's mean between the energies of each node and the next. */
static void tabulate_speeds(peri_eddington *tables, const double f[LAST]) {
    for (size_t j = 0; j < LAST; j++) {
        double *slower = tables->slower[j], negative = 0;
        for (size_t k = j; k < LAST; k++) {
            const double part =
                f[k] * (velocity_volume(tables, j, k + 1) - velocity_volume(tables, j, k));
            slower[k + 1] = slower[k] + peri_max(0, part);
            negative += peri_max(0, -part);
        }
        if (negative > 0)
            tables->negative_share += negative / (slower[LAST] + negative) *
                                      (exp(tables->log_mass[j + 1]) - exp(tables->log_mass[j]));
    }
}

peri_status peri_eddington_invert(peri_eddington *tables, const peri_profile *profile,
                                  const peri_well *well, peri_error *error) {
    tables->grid = peri_grid_between(profile->inner, profile->outer);
    tabulate_mass(tables, profile, &well->coarse);
    PERI_TRY(tabulate_rise(tables, well, error));
    peri_curve rise;
    const peri_status status = peri_curve_fit(&rise, tables->grid, tables->rise, error);
    double f[LAST] = {0}, above = 0;
    for (size_t k = LAST; status == PERI_OK && k-- > 0;) {
        const double integral = abel_integral(profile, &rise, &well->fine, radius_of(tables, k));
        f[k] = (integral - above) / (tables->rise[k + 1] - tables->rise[k]);
        above = integral;
    }
    peri_curve_free(&rise);
    tabulate_speeds(tables, f);
    return status;
}

/* The speed at a node that a share of its particles stay below. */
static double speed_at(const peri_eddington *tables, size_t j, double share) {
    const double *slower = tables->slower[j], wanted = share * slower[LAST];
    if (j == LAST || tables->rise[LAST] == 0)
        return 0;
    const size_t k = gsl_interp_bsearch(slower, wanted, j, LAST);
    const double part = (wanted - slower[k]) / (slower[k + 1] - slower[k]);
    return sqrt(2) * cbrt((1 - part) * velocity_volume(tables, j, k) +
                          part * velocity_volume(tables, j, k + 1));
}

peri_state peri_eddington_member(const void *context, size_t index) {
    const peri_eddington *tables = context;
    const peri_stream stream = tables->stream;
    const double *log_mass = tables->log_mass,
                 wanted = log(peri_uniform(stream, index, DRAW_RADIUS));
    const size_t j = gsl_interp_bsearch(log_mass, wanted, 0, LAST);
    const double part = (wanted - log_mass[j]) / (log_mass[j + 1] - log_mass[j]);
    const double radius = peri_grid_radius(tables->grid, (double)j + part);
    const double share = peri_uniform(stream, index, DRAW_SPEED), outer = peri_max(0, part);
    const double speed =
        (1 - outer) * speed_at(tables, j, share) + outer * speed_at(tables, j + 1, share);
    return (peri_state){peri_scale(radius, peri_random_direction(stream, index, DRAW_PLACE)),
                        peri_scale(speed, peri_random_direction(stream, index, DRAW_HEADING))};
}

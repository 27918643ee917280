#include "check/measure/step_error.h"

#include <gsl/gsl_sort_double.h>
#include <stdlib.h>

/* Of the heating by passages, the share from beyond a distance d is this times the softening over
 * d.
 */
#define DISTANT_SHARE 1.7

bool peri_is_collisionless(const peri_gravity *gravity, size_t heavy) {
    const peri_law *law = &gravity->setup.law;
    return heavy > PERI_FEW_HEAVY && peri_gravity_attracts(gravity) && law->exponent == 2 &&
           (law->softening > 0 || law->by_radii);
}

/* Leapfrog keeps an energy that differs from the true one by up to (h a)^2 / 8, on a harmonic orbit
 * as at the periapsis of a parabola. Euler's methods add h a v / 2, and the explicit one also gains
 * (h a)^2 in each step. */
static double orbit_error(peri_binding binding, peri_step_plan plan) {
    const double kick = plan.step * binding.acceleration;
    double error = kick * kick / 8;
    if (plan.first_order)
        error +=
            plan.drifts ? kick * binding.acceleration * plan.duration : kick * binding.speed / 4;
    return binding.depth > 0 ? error / binding.depth : 0;
}

/* `own` has the particle's present step. On the way to periapsis, block steps get shorter. */
static double worst_orbit_error(const peri_surroundings *around, peri_step_plan plan,
                                peri_step_plan own) {
    const double now = peri_max(orbit_error(around->own, own), orbit_error(around->whole, own));
    peri_binding closest = around->own;
    closest.acceleration = around->periapsis;
    if (plan.finest_share > 0)
        own.step = plan.step * plan.finest_share;
    return peri_max(now, orbit_error(closest, own));
}

/* Steps h sample a passage of duration t with a random error, which is the Fourier component of its
 * force at 2 pi / h. Over all impact parameters that takes the place of the Coulomb logarithm, and
 * is close to pi / 2 (1 + 1 / x) exp(-2 x) for x = 2 pi t / h. No dynamical friction balances it.
 * Since the diffusion grows with the speed, the mean energy gains 1 + 2 x times as much. */
static double heating(const peri_surroundings *around, size_t members, peri_step_plan plan) {
    const double exposure = (double)members * plan.duration * sqrt(1 + plan.margin);
    const double energy = around->energy;
    double rate = 0;
    for (size_t k = 0; k < PERI_NEIGHBOURS; k++) {
        const peri_neighbour *other = &around->neighbours[k];
        const double gm = other->gm, w = other->speed;
        if (!(w > 0 && other->density > 0))
            continue;
        /* However small the softening, no member is likely to come closer during the run. */
        const double area = 1 / (M_PI * PERI_NEIGHBOURS * other->density * w * exposure);
        const double focus = 2 * gm / (w * w);
        const double span = plan.close_angle > 0 ? plan.step / plan.close_angle : 0;
        const double closest =
            peri_max(hypot(other->softening, area / (sqrt(area + focus * focus) + focus)),
                     cbrt(gm * span * span) / DISTANT_SHARE);
        const double x = 2 * M_PI * closest / sqrt(w * w + 4 * gm / closest) / plan.step;
        const double coulomb = M_PI / 2 * (1 + 1 / x) * (1 + 2 * x) * exp(-2 * x);
        /* A passage that is deeper than the group is bound counts against its own depth. */
        const double weight = 1 / (energy + gm / closest) + plan.margin / energy;
        if (coulomb > 0 && energy > 0)
            rate += 4 * M_PI * gm * (gm * other->density) / w * coulomb * weight;
    }
    return rate * plan.duration;
}

double peri_quantile(double *values, size_t count, double share) {
    gsl_sort(values, 1, count);
    return values[(size_t)(share * (double)(count - 1) + 0.5)];
}

double peri_step_error(const peri_group_sample *sample, peri_step_plan plan, double quantile) {
    const size_t count = sample->count;
    if (count == 0)
        return 0;
    double orbits[PERI_SAMPLE_SIZE], heats[PERI_SAMPLE_SIZE], heat = 0;
    for (size_t i = 0; i < count; i++) {
        const peri_surroundings *around = &sample->items[i];
        peri_step_plan own = plan;
        own.step *= around->step_share;
        if (plan.accuracy > 0)
            own.step =
                peri_min(own.step, PERI_BLOCK_STEP_SHARE * plan.accuracy * around->free_fall);
        orbits[i] = plan.follows_conics ? 0 : worst_orbit_error(around, plan, own);
        heats[i] = heating(around, sample->members, own);
        if (plan.close_angle > 0 && plan.finest_share > 0) {
            own.step = plan.step * plan.finest_share;
            own.close_angle = 0;
            heats[i] = peri_max(heats[i], heating(around, sample->members, own));
        }
    }
    if (peri_lists_bodies(sample))
        return peri_quantile(orbits, count, 1);
    /* The largest term is left out, since it is a chance of this moment, and no rate for a whole
     * run. */
    gsl_sort(heats, 1, count);
    for (size_t i = 0; i + 1 < count; i++)
        heat += heats[i] / (double)count;
    return peri_quantile(orbits, count, quantile) + heat;
}

double peri_step_within(const peri_group_sample *sample, peri_step_plan plan, double quantile,
                        double limit) {
    enum { BISECTIONS = 12 };
    if (peri_step_error(sample, plan, quantile) <= limit)
        return plan.step;
    double passes = 0x1p-64 * plan.step, fails = plan.step;
    for (int k = 0; k < BISECTIONS; k++) {
        plan.step = sqrt(passes) * sqrt(fails);
        *(peri_step_error(sample, plan, quantile) <= limit ? &passes : &fails) = plan.step;
    }
    return passes;
}

double peri_round_step(double step) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.3e", step);
    digits[4] = "0122255555"[digits[0] - '0'];
    return strtod(digits + 4, NULL);
}

#include "integrate/allowance.h"

/* The absolute parts are for particles that rest at the centre. As a share of the scene's scales,
 * they are small enough to leave inner orbits alone, and well above the rounding of the forces. */
#define FLOOR_SHARE 1e-3

/* So that neither the place nor the drift of an isolated scene loosens the tolerance. */
static peri_state centre_of(const peri_system *system, const peri_columns *heavy) {
    peri_state centre = {0};
    if (peri_gravity_isolated(system->gravity))
        (void)peri_barycentre(heavy, &centre);
    return centre;
}

/* The largest component, which unlike the length cannot overflow. */
static double size_of(peri_vec3 a) {
    return peri_max(peri_max(fabs(a.x), fabs(a.y)), fabs(a.z));
}

typedef struct scales {
    double length, speed;
} scales;

static scales scales_of(const peri_columns *columns, peri_state centre) {
    scales found = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const peri_state about = peri_relative(peri_state_of(columns, i), centre);
        const double circular = sqrt(size_of(about.x)) * sqrt(size_of(peri_get(columns->a, i)));
        found.length = peri_max(found.length, size_of(about.x));
        found.speed = peri_max(peri_max(found.speed, size_of(about.v)), circular);
    }
    return found;
}

void peri_allowance_complete(peri_allowance *allowance, const peri_system *system) {
    if (peri_given(allowance->position) && peri_given(allowance->velocity))
        return;
    const peri_particles *particles = system->particles;
    const peri_state centre = centre_of(system, &particles->heavy);
    scales scene = scales_of(&particles->heavy, centre);
    if (scene.length == 0)
        scene = scales_of(&particles->light, centre);
    if (!peri_given(allowance->position))
        allowance->position = FLOOR_SHARE * allowance->relative * scene.length;
    if (!peri_given(allowance->velocity))
        allowance->velocity = FLOOR_SHARE * allowance->relative * scene.speed;
}

static bool is_finite(peri_vec3 a) {
    return isfinite(a.x) && isfinite(a.y) && isfinite(a.z);
}

static double share_of(double error, double allowed) {
    return error > 0 ? peri_min(1e300, error / allowed) : 0;
}

/* GSL reports success for a NaN, and its control passes over one. */
static double ratio_of(const peri_allowance *allowance, peri_state about, peri_vec3 a,
                       peri_state error, double h) {
    if (!is_finite(about.x) || !is_finite(about.v) || !is_finite(a) || !is_finite(error.x) ||
        !is_finite(error.v))
        return INFINITY;
    const double reach = size_of(about.x) + h * size_of(about.v);
    const double speed = size_of(about.v) + h * size_of(a);
    return peri_max(share_of(size_of(error.x), allowance->position + allowance->relative * reach),
                    share_of(size_of(error.v), allowance->velocity + allowance->relative * speed));
}

peri_excess peri_allowance_judge(const peri_allowance *allowance, const peri_system *system,
                                 const peri_trial *trial, double step) {
    const peri_columns *starts[] = {&system->particles->heavy, &system->particles->light};
    const peri_columns *ends[] = {&trial->end.heavy, &trial->end.light};
    const peri_state centre = centre_of(system, starts[PERI_HEAVY]);
    peri_excess worst = {0};
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        for (size_t i = 0; i < ends[role]->count; i++) {
            const peri_vec3 a = peri_get(ends[role]->a, i);
            peri_state about = peri_relative(peri_state_of(ends[role], i), centre);
            about.x = peri_add_scaled(about.x, -step, centre.v);
            const double ratio =
                ratio_of(allowance, about, a, peri_trial_error(trial, role, i), fabs(step));
            if (ratio > worst.ratio)
                worst = (peri_excess){ratio, role, i, worst.forces_changed};
            worst.forces_changed |= size_of(peri_sub(a, peri_get(starts[role]->a, i))) != 0;
        }
    return worst;
}

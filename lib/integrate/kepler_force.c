#include "integrate/kepler_force.h"

peri_status peri_require_kepler_force(const peri_system *system, const char *method,
                                      peri_error *error) {
    const peri_gravity *gravity = system->gravity;
    const peri_law *law = &gravity->setup.law;
    if (gravity->kind->inert)
        return PERI_REJECT(error, system->origin, "method",
                           "%s follows Kepler orbits, and there are none with force.method: none; "
                           "use leapfrog",
                           method);
    if (law->G <= 0 || law->exponent != 2)
        return PERI_REJECT(error, system->origin, "method",
                           "%s follows Kepler orbits, which need G above 0 and force.exponent 2, "
                           "not %g and %g; use leapfrog or gauss-radau",
                           method, law->G, law->exponent);
    if (!peri_gravity_is_exact(gravity))
        return PERI_REJECT(error, system->origin, "method",
                           "%s subtracts the star's pull from the force, which would leave mostly "
                           "the error of an approximate one; use force: {method: direct, "
                           "precision: double}, or leapfrog",
                           method);
    return PERI_OK;
}

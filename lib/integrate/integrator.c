#include "integrate/integrator.h"

#define INTEGRATORS(X)                                                                             \
    X(leapfrog)                                                                                    \
    X(euler)                                                                                       \
    X(symplectic_euler)                                                                            \
    X(rk4)                                                                                         \
    X(rkf45)                                                                                       \
    X(rk8pd)                                                                                       \
    X(gauss_radau)                                                                                 \
    X(wisdom_holman)                                                                               \
    X(hybrid)

#define DECLARE(name) extern const peri_integrator_kind peri_integrator_##name;
#define LIST(name) &peri_integrator_##name.info,

INTEGRATORS(DECLARE)
static const peri_kind *const kinds[] = {INTEGRATORS(LIST) NULL};

const peri_family peri_integrator_family = {
    .noun = "integrator", .selector = "method", .fallback = "leapfrog", .kinds = kinds};

#include "integrate/integrator.h"

extern const peri_integrator_kind peri_integrator_leapfrog, peri_integrator_euler,
    peri_integrator_symplectic_euler, peri_integrator_rk4;
extern const peri_integrator_kind peri_integrator_rkf45, peri_integrator_rk8pd;
extern const peri_integrator_kind peri_integrator_gauss_radau;
extern const peri_integrator_kind peri_integrator_wisdom_holman;
extern const peri_integrator_kind peri_integrator_hybrid;

static const peri_kind *const kinds[] = {
    &peri_integrator_leapfrog.info,
    &peri_integrator_euler.info,
    &peri_integrator_symplectic_euler.info,
    &peri_integrator_rk4.info,
    &peri_integrator_rkf45.info,
    &peri_integrator_rk8pd.info,
    &peri_integrator_gauss_radau.info,
    &peri_integrator_wisdom_holman.info,
    &peri_integrator_hybrid.info,
    NULL,
};

const peri_family peri_integrator_family = {
    .noun = "integrator", .selector = "method", .fallback = "leapfrog", .kinds = kinds};

#include "integrate/splitting.h"

typedef struct leapfrog_config {
    const peri_origin *origin;
    int order; /* an index into `orders` and `compositions` */
} leapfrog_config;

static const char *const orders[] = {"2", "4", "6", "8", NULL};

static const peri_param params[] = {
    {PERI_KEY(OPTION, leapfrog_config, order), .options = orders, .fallback = "2",
     .doc = "Orders 2, 4, 6 and 8 take 1, 3, 7 and 15 force evaluations a step."},
    {0},
};

/* A symmetric chain of order-2 steps. `lengths` holds its first half, up to the middle one. */
typedef struct composition {
    size_t stages;
    double lengths[8];
} composition;

/* Orders 4 and 6 are Yoshida's (1990); order 8 is Suzuki and Umeno's (1993). */
static const composition compositions[] = {
    {1, {1}},
    {3, {1.35120719195965763405, -1.70241438391931526810}},
    {7,
     {0.78451361047755726382, 0.23557321335935813368, -1.17767998417887100695,
      1.31518632068391121888}},
    {15,
     {0.74167036435061295345, -0.40910082580003159400, 0.19075471029623837995,
      -0.57386247111608226666, 0.29906418130365592384, 0.33462491824529818378,
      0.31529309239676659663, -0.79688793935291635402}},
};

static peri_status create(peri_integrator **integrator, const void *config,
                          const peri_system *system, peri_error *error) {
    const composition *parts = &compositions[((const leapfrog_config *)config)->order];
    peri_chain chain = {.stages = parts->stages};
    for (size_t stage = 0; stage < chain.stages; stage++) {
        const size_t mirrored = chain.stages - 1 - stage;
        chain.drifts[stage] = parts->lengths[stage < mirrored ? stage : mirrored];
        chain.kicks[stage] += 0.5 * chain.drifts[stage];
        chain.kicks[stage + 1] = 0.5 * chain.drifts[stage];
    }
    return peri_splitting_create(integrator, &chain, system, error);
}

const peri_integrator_kind peri_integrator_leapfrog = {
    .info = {.name = "leapfrog",
             .doc =
                 "Kick-drift-kick. Symplectic and reversible, so the energy error stays bounded.",
             .table = {PERI_TABLE(leapfrog_config, params)}},
    .create = create,
};

/* The sums over the heavy particles that an energy balance needs. They are collective on divided
 * columns, and have the same bits however those are divided. */
#pragma once

#include "check/measure/balance_body.h"
#include "check/measure/few_body.h"

typedef struct peri_balance_setup {
    const peri_gravity *gravity;
    peri_vec3 frame_velocity; /* in which the energy without a host is taken */
    bool collides;
} peri_balance_setup;

/* `size` is K + |x . a|, which unlike the energy has no arbitrary zero. */
typedef struct peri_energy {
    double value, size;
} peri_energy;

/* The terms of the balance at one end of a step. */
typedef struct peri_balance_terms {
    peri_energy energy;
    double power;
    peri_vec3 central, disturbing; /* accelerations, about a host */
    double rate2;                  /* the squared rate of the fastest force that does work */
    double own_rate2;              /* the same among the forces on the body itself */
    double bend2;                  /* the largest square of a term of the power, times its rate2 */
} peri_balance_terms;

peri_balance_terms peri_balance_terms_of(const peri_balance_setup *setup, const peri_columns *heavy,
                                         const peri_balance_body *body, double time);

typedef struct peri_chief_source {
    double weight;
    peri_balance_body ends[2];
} peri_chief_source;

/* The host and the sources whose force changes most, in that order. `body` is given at the first of
 * a step's ends or at both, and as many count. Returns their number, which is below
 * PERI_FEW_BODIES. */
size_t peri_choose_sources(const peri_gravity *gravity, const peri_step_interval *heavy,
                           const peri_balance_body *body, int ends,
                           peri_chief_source sources[PERI_FEW_BODIES]);

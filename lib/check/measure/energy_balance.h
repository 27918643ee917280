/* The balance of one body's energy against the work done on it. What a step leaves unbalanced is
 * the integrator's error, however chaotic the orbit.
 *
 * A satellite's energy is its Kepler energy about its host, and the perturbing forces do work on
 * it. For any other body it is the total specific energy, which only moving sources change.
 *
 * On divided heavy columns all ranks call these functions together, with the same body. */
#pragma once

#include "check/measure/balance_terms.h"

/* Two bodies orbit each other while neither has less than this share of the other's mass. */
#define PERI_LIGHTEST_PARTNER 0.05

/* The body that binds it most tightly or has nearly all the other mass, provided that the rest only
 * perturb that orbit. */
size_t peri_choose_host(const peri_balance_setup *setup, const peri_columns *heavy,
                        peri_balance_body body, double time);

peri_energy peri_specific_energy(const peri_balance_setup *setup, const peri_columns *heavy,
                                 peri_balance_body body, double time);

/* The scale of an error: the energy, but at most its size and at least a share of that. During the
 * run the share is a third, as on a circular orbit, because a symplectic step's error at periapsis
 * is undone afterwards. The `final` state must be accurate as it is. */
static inline double peri_energy_scale(peri_energy energy, bool final) {
    return peri_min(energy.size,
                    peri_max(fabs(energy.value), energy.size * (final ? 0.01 : 1.0 / 3)));
}

typedef struct peri_step_balance {
    double error;       /* in specific energy; infinite where no step could be right */
    peri_energy energy; /* at the end */
    double timescale;   /* the shortest during the step */
    double slope;       /* of the power, in the middle */
    bool on_conic;      /* its host still dominates its acceleration */
    bool refined;       /* the work was integrated along a precise path */
} peri_step_balance;

/* `ends` is the body before and after the step that the heavy particles take in `heavy`. The work
 * is right to `tolerance`, as a share of the energy or of the least scale that an error meets. */
peri_step_balance peri_balance_step(const peri_balance_setup *setup,
                                    const peri_step_interval *heavy,
                                    const peri_balance_body ends[2], double tolerance,
                                    double least_scale);

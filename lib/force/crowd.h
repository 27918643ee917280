/* What block steps and the estimates of their error must agree on, for a crowd: many softened heavy
 * particles without a dominant one, which sample a smooth density. */
#pragma once

#include "force/gravity.h"
#include "model/copies.h"

/* Whether one particle has half the mass. */
static inline bool peri_is_dominated(const peri_columns *heavy) {
    const double largest = peri_largest_mass(heavy);
    return 2 * largest >= peri_total_mass(heavy);
}

/* Collective on divided columns, and a pass over all rows. */
static inline bool peri_is_crowd(const peri_gravity *gravity, const peri_columns *heavy) {
    const peri_law *law = &gravity->setup.law;
    return !gravity->kind->inert && (law->softening > 0 || law->by_radii) &&
           peri_columns_total(heavy) > PERI_FEW_HEAVY && !peri_is_dominated(heavy);
}

/* Whether its forces are split by level. Impacts, with walls too, and effects need all heavy
 * particles at each tick. */
static inline bool peri_crowd_splits(const peri_gravity *gravity, bool has_impacts) {
    const peri_law *law = &gravity->setup.law;
    return !has_impacts && law->G > 0 && law->exponent == 2 &&
           (gravity->kind->pairwise || gravity->kind->tolerance) &&
           !(gravity->terms.traits[PERI_HEAVY] & (PERI_DOES_WORK | PERI_CHANGES_MASS));
}

/* A pair takes shorter steps if it would then orbit by more than this many radians in one. It is
 * above `accuracy` because such a pair passes, and does not stay for an orbit. */
static inline double peri_close_angle(double accuracy) {
    return peri_min(0.5, 4 * accuracy);
}

/* Estimates the energy error of fixed steps in a collisionless system, from the surroundings of a
 * few particles of each group. It serves both to choose a step and to judge one. */
#pragma once

#include "force/gravity.h"

enum { PERI_SAMPLE_SIZE = 32, PERI_NEIGHBOURS = 8 };

/* Per unit mass. */
typedef struct peri_binding {
    double depth, acceleration, speed;
} peri_binding;

/* One of the nearest heavy particles, with its part of the local number density. */
typedef struct peri_neighbour {
    double gm, speed, softening, density;
} peri_neighbour;

typedef struct peri_surroundings {
    uint64_t id;
    peri_state state;
    /* `own` counts the sources that the particle moves with, as those of its cluster within a
     * galaxy. `whole` counts all sources and the fields. */
    peri_binding own, whole;
    peri_neighbour neighbours[PERI_NEIGHBOURS];
    double periapsis;   /* the acceleration there, for a body of a binary; else 0 */
    double energy;      /* the scale of the numerical heating */
    double free_fall;   /* the dynamical time of `own` */
    double contraction; /* of its radius at the deepest point of a collapse; 1 in equilibrium */
    double step_share;  /* its block step, over time.step */
} peri_surroundings;

typedef struct peri_group_sample {
    size_t count, members;
    peri_surroundings items[PERI_SAMPLE_SIZE];
} peri_group_sample;

static inline bool peri_lists_bodies(const peri_group_sample *sample) {
    return sample->members <= PERI_FEW_MEMBERS;
}

typedef struct peri_step_plan {
    double step, duration;
    double margin;            /* a safety factor: the heating counts this many times more */
    bool first_order, drifts; /* as in peri_integrator_kind */
    bool follows_conics;
    /* Unless 0: split forces resolve the pairs that orbit by more than this angle in a step, as far
     * as the shortest block step can. */
    double close_angle, finest_share;
    double accuracy; /* unless 0: of block steps that have yet to be chosen */
} peri_step_plan;

/* A block step over `accuracy` times the dynamical time. */
#define PERI_BLOCK_STEP_SHARE (2.0 / 3)

/* Whether more than PERI_FEW_HEAVY softened particles attract each other by Newton's law. */
bool peri_is_collisionless(const peri_gravity *gravity, size_t heavy);

/* Samples members that are spread evenly over the group. It is a collective operation,
 * whose result does not depend on the ranks. Each member costs two passes over all the heavy
 * particles. */
void peri_sample_group(peri_group_sample *sample, const peri_particles *particles,
                       const peri_catalog *catalog, const peri_gravity *gravity, int32_t group,
                       peri_role role);

/* The error relative to the depth of the potential. For a list of bodies it is the worst, and for a
 * larger group the given quantile. */
double peri_step_error(const peri_group_sample *sample, peri_step_plan plan, double quantile);

/* The longest step up to that of `plan` whose error is within `limit`. */
double peri_step_within(const peri_group_sample *sample, peri_step_plan plan, double quantile,
                        double limit);

/* Sorts the values, of which there is at least one. */
double peri_quantile(double *values, size_t count, double share);

/* Rounds down to 1, 2 or 5 times a power of ten, so that round output times fall on steps. */
double peri_round_step(double step);

/* Passes over all heavy particles, for a few targets at a time: their nearest sources, and sums
 * over all. Where the heavy particles are divided, all ranks call these for the same targets. */
#pragma once

#include "check/measure/step_error.h"

enum { PERI_MOST_TARGETS = 8 };

typedef struct peri_near_source {
    double squared; /* distance */
    size_t index;
    int32_t group;
    peri_state state;
    double mass, size; /* as it pulls, and as peri_law_size has it */
} peri_near_source;

typedef struct peri_source_sums {
    double depth, squared_speed; /* the latter is weighted by the former */
    peri_vec3 acceleration;
} peri_source_sums;

typedef struct peri_target {
    peri_state state;
    double size;
    size_t row; /* among this rank's heavy particles, or PERI_NO_ROW */

    size_t neighbour_count;
    peri_near_source neighbours[PERI_NEIGHBOURS]; /* the nearest first */

    double comoving; /* the speed up to which a source counts in full for `own` */
    peri_source_sums own, whole;
    double energy, accelerations, squares; /* of `own` */
} peri_target;

void peri_find_neighbours(const peri_gravity *gravity, const peri_columns *heavy,
                          peri_target *targets, size_t count);

/* Needs `comoving`, and fills in what follows it. */
void peri_sum_sources(const peri_gravity *gravity, const peri_columns *heavy, peri_target *targets,
                      size_t count);

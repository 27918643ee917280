/* Refreshes the accelerations of light particles that were changed or inserted, which are marked by
 * an acceleration of zero. The others keep theirs, since a new sum need not give the same bits.
 * Nothing changes or inserts light particles where the heavy ones are divided. */
#pragma once

#include "force/gravity.h"

static inline bool peri_lacks_acceleration(const peri_columns *light, size_t row) {
    return light->a[0][row] == 0 && light->a[1][row] == 0 && light->a[2][row] == 0;
}

void peri_refresh_tile(const peri_force_snapshot *forces, const peri_columns *tile);

/* The same for all light particles. `forces` is first made from a copy of the heavy ones. */
peri_status peri_refresh_light(peri_force_snapshot *forces, double time,
                               const peri_particles *particles, peri_error *error);

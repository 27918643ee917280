/* Picks members that are spread evenly over a group, and the same on any number of ranks. */
#pragma once

#include "model/particles.h"

enum { PERI_MOST_PICKS = 32 };

/* Writes `picks` rows, of which each is PERI_NO_ROW on all ranks but its holder. The group has
 * `total` members of this role, and no fewer than `picks`. It is collective. */
void peri_pick_members(const peri_particles *particles, peri_role role, int32_t group, size_t total,
                       size_t picks, size_t *rows);

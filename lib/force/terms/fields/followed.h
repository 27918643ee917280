/* Copies on every rank of the bodies that fields follow.
 *
 * The functions of moving.h that find such a body among some columns see one rank's rows alone. So
 * where the heavy particles are divided, they must be given these copies instead. */
#pragma once

#include "force/terms/fields/moving.h"

/* With more, every rank holds all heavy particles. */
enum { PERI_MOST_FOLLOWED = 64 };

/* It points into itself. */
typedef struct peri_followed {
    peri_columns columns;
    double motion[9][PERI_MOST_FOLLOWED], mass[PERI_MOST_FOLLOWED], radius[PERI_MOST_FOLLOWED];
    uint64_t id[PERI_MOST_FOLLOWED];
    int32_t group[PERI_MOST_FOLLOWED];
} peri_followed;

/* Returns `heavy` itself unless it is divided. Otherwise it is collective, and the columns have no
 * extra ones. */
const peri_columns *peri_followed_bodies(peri_followed *room, const peri_moving_fields *moving,
                                         const peri_columns *heavy);

/* The same for both ends of a step. */
peri_step_interval peri_followed_step(peri_followed room[2], const peri_moving_fields *moving,
                                      const peri_step_interval *heavy);

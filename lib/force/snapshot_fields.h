/* The fields that follow bodies, in a force snapshot. */
#pragma once

#include "force/gravity.h"

/* Of the fields that follow one body. */
typedef struct peri_moving_centre {
    bool present; /* the body is still in the run */
    size_t row;   /* PERI_NO_ROW unless this rank holds it */
    peri_vec3 x;
} peri_moving_centre;

/* Notes where the moving fields are, and gives `view` the particles as the force method is to see
 * them. It is collective on divided columns. */
const peri_columns *peri_snapshot_follow(const peri_force_snapshot *forces,
                                         const peri_columns *heavy, peri_columns *view);
/* After that: all fields, fixed and moving. */
void peri_add_fields_to_heavy(const peri_force_snapshot *forces, const peri_columns *heavy);

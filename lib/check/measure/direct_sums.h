/* Direct sums over all heavy particles, for a sample of targets. Where those are divided, each rank
 * sums its own for the targets of all ranks. */
#pragma once

#include "force/gravity.h"

typedef struct peri_direct_sums {
    /* Copies with x, a, the radius and the group. This rank's come first. */
    peri_columns targets;
    size_t own, capacity;
    uint32_t *rows;  /* where the caller puts the ascending rows of its targets */
    peri_vec3 *sums; /* by target */
    bool *doubtful;  /* by target, for the caller to set */

    const peri_gravity *gravity;
    peri_columns sources;
    bool are_sources;
    size_t before;        /* the targets of the lower ranks */
    peri_sources *pieces; /* one for each thread */
    size_t threads;
    peri_vec3 *parts; /* by target of a tile, and then by part */
    void *message;
} peri_direct_sums;

/* Free them also after a failure. */
peri_status peri_direct_sums_create(peri_direct_sums *self, const peri_gravity *gravity,
                                    const peri_particles *particles, size_t capacity,
                                    peri_error *error);
void peri_direct_sums_free(peri_direct_sums *self);

/* Sums for `count` rows of `columns`, which `comm` divides. Their last bits depend on the ranks. */
void peri_direct_sums_take(peri_direct_sums *self, const peri_columns *sources, peri_role role,
                           const peri_columns *columns, size_t count, peri_comm *comm);

/* Sums the doubtful ones again without rounding, which is slow and free of the ranks. Returns
 * whether any rank had one. */
bool peri_direct_sums_settle(peri_direct_sums *self);

/* Block steps of a crowd of heavy particles, with the forces split by level (Pelupessy, Janes and
 * Portegies Zwart 2012). A set of particles takes a step of kick-drift-kick. Its fast members form
 * a subset, whose mutual gravity and fields are left out of those kicks. In the place of the drift,
 * the subset takes shorter steps of the same kind as a system of its own. So each force is a plain
 * sum over a compact set, each pair is kicked alike on both sides, and no tick touches a particle
 * that is not due.
 *
 * Where the ranks divide a set, the members of its subset stay on their ranks. Only a small subset
 * is copied whole to every rank, and all steps within it then need no communication. */
#pragma once

#include "integrate/block/block_step.h"
#include "integrate/block/close_pairs.h"
#include "model/catalog.h"
#include "model/divided.h"

#define PERI_NOT_FAST UINT32_MAX

enum { PERI_SET_PIECE = 1024 }; /* rows, from which one thread picks members */

enum { PERI_SMALL_SET = 2048 }; /* up to which the direct sum is faster than a tree */

typedef struct peri_set_member {
    peri_kick first;   /* with which the present step began */
    uint32_t fast_row; /* in the subset */
    uint32_t close;    /* bit n: the step on level n was foreseen to end close to a neighbour */
} peri_set_member;

/* Its accelerations are from its members and the fields alone. */
typedef struct peri_subset {
    peri_columns columns;
    peri_time_bin *bins;
    peri_set_member *members;
    uint8_t *wanted; /* the level that each needs, or 0 where that of the step will do */
    /* These two are NULL in the set of all. */
    peri_vec3 *outer; /* the acceleration by the other particles, when their steps began */
    bool *by_orbit;   /* it is here for its own time bin, which this set therefore keeps */
    size_t capacity;
} peri_subset;

/* A step in progress. `fast` is NULL if no member is fast, and the set itself if all are. */
typedef struct peri_stage {
    int level;
    peri_subset *set, *fast;
} peri_stage;

typedef struct peri_set_body {
    peri_state state;
    peri_partner partner;
    size_t index;
} peri_set_body;

typedef struct peri_splitter {
    peri_subset sets[PERI_MAX_LEVELS];
    peri_stage stages[PERI_MAX_LEVELS]; /* each within the one before */
    size_t depth;
    double body_mass, crowd_mass; /* a particle is a body above the first; the most of the rest */
    peri_set_body bodies[PERI_FEW_HEAVY]; /* scratch, for those of this rank */
    bool any_body;
    bool unequal; /* the masses of the crowd */
    bool fresh;   /* no step has gone before this block step */
    const peri_catalog *catalog;
    peri_close_pairs pairs;
    size_t *places, place_capacity; /* scratch, for each piece of a set */
    /* For subsets, without the effects: the run's force method, and the direct sum. */
    peri_gravity gravities[2];
    peri_force_snapshot forces[2];
    void *shared;
    peri_columns slow; /* scratch for the gravity of the slow members alone */
} peri_splitter;

/* On the first tick, and on each that they return as `next`. Until the block step is over, the
 * columns of the heavy particles are then valid only through peri_split_place. */
peri_status peri_split_begin(peri_block_step *step, int64_t *next, peri_error *error);
peri_status peri_split_tick(peri_block_step *step, int64_t *next, peri_error *error);

/* Writes x, v and a of all heavy particles at the present tick, on the parabolas of their steps. */
void peri_split_place(const peri_block_step *step, const peri_columns *to);

void peri_split_free(peri_splitter *self);

/* In fast_subset.c. These make the set of all heavy particles, and leave in the time bins what the
 * next block step needs of it. */
peri_status peri_split_take_all(const peri_block_step *step, peri_error *error);
void peri_split_leave_all(const peri_block_step *step);
/* Chooses the fast members of a stage, and fills in its `fast` and the stage after it. */
peri_status peri_split_choose_fast(const peri_block_step *step, peri_stage *stage,
                                   peri_error *error);

/* In subset.c. The set of all only points to the columns and the time bins of the particles. */
peri_status peri_subset_point_to(peri_subset *all, const peri_columns *heavy, peri_time_bin *bins,
                                 peri_error *error);
/* Copies the members that a stage's set has `wanted`: `own` of this rank, and `total` in all.
 * `places` has the number of them before each piece. */
peri_status peri_subset_fill(const peri_stage *stage, const size_t *places, size_t own,
                             size_t total, peri_error *error);
/* After the opening kick, which writes v and `outer` for the members that this rank holds. */
peri_status peri_subset_share_kicks(const peri_stage *stage, peri_error *error);
void peri_subset_free(peri_subset *set);

/* What the files of the fast multipole method share: the tree at one time, with its expansions. */
#pragma once

#include "force/distribution.h"
#include "force/force.h"
#include "kernel/fmm/multipole.h"
#include "spatial/tree_build.h"

/* What the walk leaves in a cell: its local expansion, and the sources that this does not include.
 * Light particles in the cell start from there. */
typedef struct peri_remainder {
    size_t count;
    uint32_t *cells; /* in the same block */
    float local[];
} peri_remainder;

typedef struct peri_fmm_targets {
    const peri_columns *heavy;
    double *potential;                   /* may be NULL */
    const bool *wanted;                  /* by row, and then by guest; NULL for all */
    bool for_light;                      /* keep the remainders */
    peri_work_distribution distribution; /* of the particles in the tree's order */
} peri_fmm_targets;

/* What a cell asks for as a receiver. */
typedef struct peri_demand {
    float weakest;   /* an estimate of the smallest acceleration inside */
    uint32_t active; /* how many of its particles want their force */
} peri_demand;

typedef struct peri_fmm {
    const peri_force_setup *setup;
    size_t users;             /* the force snapshots that share it */
    peri_fmm_targets targets; /* of the present sum */
    bool *wanted;             /* room for those of `targets` */
    const peri_multipole_kernels *kernels;
    peri_law among_heavy;
    peri_tree tree;
    peri_tree_builder builder;
    peri_multipoles field;
    peri_demand *demands; /* by cell */
    bool *requested;      /* by cell: its children or points are to be fetched */
    size_t moment_capacity, wanted_capacity;
    struct peri_fmm_ranks *ranks; /* see divided/divided.h; NULL until a sum needs it */
    bool divided;                 /* the present tree */
    float strictness; /* the relative error in a leaf's acceleration that one source may cause */

    peri_remainder **remainders; /* by cell; only where there are light particles */
    size_t remainder_count;
} peri_fmm;

static inline peri_demand *peri_demand_of(const peri_fmm *fmm, const peri_cell *cell) {
    return fmm->demands + (cell - fmm->tree.cells);
}

/* A receiver that allows each source this error in the acceleration, and opens every source that is
 * not accepted. The caller fills in the position and the softening. */
peri_receiver peri_fmm_receiver(const peri_fmm *fmm, float allowed);

/* A list that grows. Starts as {0}. */
typedef struct peri_cell_list {
    uint32_t *cells; /* with room for padding */
    size_t count, capacity;
    bool failed; /* for lack of memory */
} peri_cell_list;

#define PERI_NO_ROOM_FOR_LISTS "out of memory for the lists of the fmm; give the job more"

void peri_cell_list_add(peri_cell_list *list, const uint32_t *cells, size_t count);

/* The cost of each part of a force sum, in 1/64 of a unit of work, from profiles. */
enum {
    PERI_WORK_SCALE = 64,
    PERI_PAIR_WORK = 9,
    PERI_TEST_WORK = 230, /* of the acceptance criterion */
    PERI_M2P_WORK = 500,
    PERI_M2L_WORK = 1000,
    PERI_PARTICLE_WORK = 6400 /* its part of the tree, of L2L and L2P, and of the step */
};

/* What one thread keeps of its traversals. */
typedef struct peri_walker {
    const peri_fmm *fmm;
    int64_t work;
    /* It has met absent cells or points, and has asked for them. Its sums are then void. */
    bool blocked;
    peri_cell_list *unopened; /* NULL, or it gets the cells whose children were absent */
    bool dry;                 /* it only asks for what is absent, and sums nothing */
} peri_walker;

static inline void peri_fmm_request(const peri_fmm *fmm, size_t cell) {
    __atomic_store_n(&fmm->requested[cell], true, __ATOMIC_RELAXED);
}

typedef void peri_fmm_defer(void *context, const uint32_t *cells, size_t count);

/* Applies M2L to the accepted sources in and below `cells`, and passes those that it neither
 * accepts nor opens to `defer`. */
void peri_fmm_traverse(peri_walker *walker, const peri_receiver *receiver, const uint32_t *cells,
                       size_t count, float *local, peri_fmm_defer *defer, void *context);

/* P2P, as the kernel's p2p_leaves. */
void peri_fmm_add_pairs(peri_walker *walker, const peri_receiver *receiver, const uint32_t *leaves,
                        size_t leaf_count, peri_point *points, size_t count);

/* Adds the whole force of `cells` to one point, by M2P and P2P. */
void peri_fmm_accelerate_point(peri_walker *walker, peri_point *point, float weakest,
                               const uint32_t *cells, size_t count);

/* The factors that take a point's sum from the tree's units to the run's. */
typedef struct peri_fmm_units {
    double acceleration, potential;
} peri_fmm_units;

static inline peri_fmm_units peri_fmm_units_of(const peri_fmm *fmm) {
    const double scale = fmm->field.law->G * fmm->tree.length_scale / fmm->tree.mass_scale;
    return (peri_fmm_units){scale * fmm->tree.length_scale, -scale};
}

static inline void peri_fmm_store(peri_fmm_units units, const float sum[4],
                                  const peri_columns *columns, double *potential, size_t row) {
    for (int k = 0; k < 3; k++)
        columns->a[k][row] = units.acceleration * sum[k];
    if (potential)
        potential[row] = units.potential * sum[3];
}

/* Makes room for `wanted` cells with their moments, and keeps the first `kept`. */
peri_status peri_fmm_reserve_cells(peri_fmm *fmm, size_t kept, size_t wanted, peri_error *error);

/* Sets each cell's `weakest` by a rough first pass, so that the tolerance holds from the first step
 * and no force depends on an earlier one. */
peri_status peri_fmm_estimate(peri_fmm *fmm, peri_error *error);

/* The weakest acceleration that the estimate expects in a leaf, without its margin for the shape.
 */
float peri_fmm_least_expected(const peri_fmm *fmm, const peri_cell *leaf);

/* Leaves the sum of each wanted source at peri_fmm_sum_of, and adds to `work`. */
peri_status peri_fmm_sum_heavy(peri_fmm *fmm, int64_t *work, peri_error *error);

/* The walk meets the rows in no order. It leaves their sums in the room of the keys, which takes
 * one cache line for each and not one in every column. */
static inline void *peri_fmm_sum_of(const peri_fmm *fmm, size_t row) {
    return fmm->builder.keys + 2 * row;
}

/* Direct sums for `count` rows, in place of a tree. Collective on divided columns. */
peri_status peri_fmm_accelerate_flat(peri_fmm *fmm, const peri_columns *heavy, const uint32_t *rows,
                                     size_t count, peri_error *error);

/* Places a light particle in the tree's frame. Where that returns false it is too far for the tree,
 * or there is none, and its acceleration has been written instead. */
bool peri_fmm_light_point(const peri_fmm *fmm, const peri_columns *light, double *potential,
                          size_t row, peri_point *point);
void peri_fmm_accelerate_light_point(peri_walker *walker, peri_point *point);

/* A branch whose rank has the local expansion that such a point starts from. */
const peri_cell *peri_fmm_branch_for(const peri_fmm *fmm, const peri_point *point);

/* A walk from the root down, in which each cell inherits its parent's local expansion (L2L) and
 * deferred sources. Only the receiver is written, so the bits do not depend on the threads. It
 * enters the cells of which this rank has a share. */
typedef struct peri_walk {
    peri_fmm *fmm;
    int order;
    /* Unless NULL, the walk enters only active cells that hold targets of this rank. */
    const peri_work_distribution *distribution;
    peri_receiver (*receiver)(const peri_fmm *fmm, const peri_cell *cell);
    /* Gets each cell's local expansion and deferred sources, on any thread, and returns whether to
     * go on to its children. The list is padded, and may be reordered where the walk ends. */
    bool (*visit)(struct peri_walk *walk, peri_walker *walker, size_t cell,
                  const peri_receiver *receiver, float *local, uint32_t *left, size_t count);
    /* The same for the dry walk that comes first on several ranks, with other ranks' cells only. */
    bool (*foresee)(peri_walker *walker, size_t cell, uint32_t *left, size_t count);
    bool takes_pairs; /* and so needs the points of leaves */
    size_t task_size; /* the fewest particles that are worth a task; the walk may raise it */
    int64_t work;
    bool out_of_memory;
    peri_cell_list suspended; /* of a dry walk: a receiver, a count and so many sources, in turn */
} peri_walk;

/* Collective on several ranks. */
peri_status peri_fmm_walk(peri_walk *walk, peri_error *error);
void peri_walk_fail(peri_walk *walk);
peri_status peri_walk_status(const peri_walk *walk, peri_error *error);

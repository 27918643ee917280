/* Builds the one tree of heavy particles that are divided among ranks. It has the cells, and the
 * order of particles, that one rank would give it. Functions with a status are collective. */
#pragma once

#include "spatial/domain/buffers.h"
#include "spatial/domain/domains.h"
#include "spatial/tree_build.h"

/* A top cell whose particles go to one rank. */
typedef struct peri_branch {
    peri_subtree own; /* with the keys of the rows that this rank holds */
    uint32_t first, count;
    int rank;
} peri_branch;

/* Starts as {0} but for `domains`. */
typedef struct peri_decomposition {
    peri_domains *domains;
    peri_branch *branches; /* of all ranks, along the curve */
    size_t branch_count, branch_capacity;
    size_t first_branch; /* of this rank */
    uint32_t *starts;    /* where each rank's particles start in the tree, and the total */
    peri_strays *strays; /* in the domains */
    uint32_t *own_branches;
    size_t own_capacity;
} peri_decomposition;

/* After peri_tree_measure: makes the top cells and the branches, and lists the strays. */
peri_status peri_decompose(peri_decomposition *self, peri_tree_builder *builder, peri_error *error);

/* The first part of that, which fills in `branches`. */
peri_status peri_build_top(peri_decomposition *self, peri_tree_builder *builder, peri_error *error);

/* After peri_decompose: sends the strays as guests, and builds this rank's branches as
 * peri_tree_build would. `wanted` goes by row, and may be NULL. */
peri_status peri_build_branches(peri_decomposition *self, peri_tree_builder *builder,
                                const bool *wanted, peri_error *error);

/* The rank that has the particle at a place in the tree. */
int peri_rank_at(const peri_decomposition *self, uint32_t place);

void peri_decomposition_free(peri_decomposition *self);

/* Sorts the heavy particles into the cells of a tree. */
#pragma once

#include "model/tree.h"
#include "spatial/morton.h"

typedef struct peri_tree_scratch {
    uint64_t *keys; /* two for each particle */
    peri_box box;
    bool equal_masses;
} peri_tree_scratch;

/* The caller frees both, also after a failure. */
PERI_MUST_USE peri_status peri_tree_create(peri_tree *tree, peri_tree_scratch *scratch,
                                           size_t capacity, peri_error *error);
void peri_tree_free(peri_tree *tree, peri_tree_scratch *scratch);

/* Empties the tree, and chooses its origin and scales. `length` is the least size of the scene to
 * scale by. False where a position is not finite. Either of the two below may follow. */
bool peri_tree_measure(peri_tree *tree, peri_tree_scratch *scratch, const peri_columns *heavy,
                       double length);

/* Takes the particles in, in their own order and without cells. */
void peri_tree_load(peri_tree *tree, const peri_tree_scratch *scratch, const peri_columns *heavy);

/* Takes them in sorted, and sets each cell's first, count, child and points. */
PERI_MUST_USE peri_status peri_tree_build(peri_tree *tree, const peri_tree_scratch *scratch,
                                          const peri_columns *heavy, peri_error *error);

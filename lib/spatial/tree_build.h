/* Sorts the heavy particles into the cells of a tree. */
#pragma once

#include "model/particles.h"
#include "spatial/morton.h"

/* The caller frees both, also after a failure. */
PERI_MUST_USE peri_status peri_tree_create(peri_tree *tree, peri_keys *scratch, size_t capacity,
                                           peri_error *error);
void peri_tree_free(peri_tree *tree, peri_keys *scratch);

/* Takes the particles in, in their own order and without cells. `length` is the least size of the
 * scene to scale by. False where a position is not finite. */
bool peri_tree_load(peri_tree *tree, const peri_columns *heavy, double length);

/* Sorts them, and sets each cell's first, count, child and points. */
PERI_MUST_USE peri_status peri_tree_build(peri_tree *tree, peri_keys scratch,
                                          const peri_columns *heavy, peri_error *error);

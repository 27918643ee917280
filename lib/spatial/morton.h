/* Puts a run of a tree's particles in Morton order within their own bounding cube. */
#pragma once

#include "model/tree.h"

#include <stdbool.h>

/* Scratch of the tree's length. The upper half of a key is its place on the curve. */
typedef struct peri_keys {
    uint64_t *keys, *spare;
} peri_keys;

/* False, with nothing done, where the particles coincide. Otherwise the run's keys ascend and are
 * not all equal. Long runs are shared out as OpenMP tasks. */
bool peri_morton_sort(const peri_tree *tree, peri_keys scratch, size_t first, size_t count);

/* Builds the tree by sorting the heavy particles along a Morton curve. */
#pragma once

#include "spatial/tree_builder.h"

/* Copies the particles in sorted order, and sets each cell's first, count, child, parent and
 * start. A leaf of coincident particles has one softening. */
peri_status peri_tree_build(peri_tree_builder *job, peri_error *error);

/* The steps of that, which the top of a tree on several ranks shares. */

/* A cell that is still to be filled in, with its points from `start` on. */
typedef struct peri_subtree {
    uint32_t index, parent, start;
    peri_keys run;
    double least, most; /* bounds on the squares of its softenings */
} peri_subtree;

/* The root, with the keys of this rank's own rows in `keys`, which has room for twice as many. */
peri_subtree peri_root_subtree(const peri_tree_builder *job, uint64_t *keys);

/* Fills in the cells of a subtree, in OpenMP tasks. If they run out, `cell_count` exceeds the
 * capacity. */
void peri_subtree_split(peri_tree_builder *job, peri_subtree *self);

/* Whether the corners of the box coincide in the tree's floats. */
bool peri_box_is_point(const peri_tree *tree, const peri_box *box);

/* How far the squared softenings of a cell may range, if its keys differ from `bit` down. */
double peri_softening_range(const peri_tree_builder *job, const peri_keys *run, int bit);

/* The squared softenings of a run, below and above `middle`. */
typedef struct peri_softening_sides {
    double middle;
    double least, most_below, least_above, most;
    size_t below;
} peri_softening_sides;

/* Marks the keys whose softening is above the middle of the subtree's bounds. */
peri_softening_sides peri_mark_softening(const peri_tree_builder *job, const peri_subtree *self);

/* Takes the true bounds from `sides`. If they range over more than `allowed` and lie on both sides,
 * it sorts the marked keys behind the others and returns true. Otherwise all marks are left alike.
 */
bool peri_sort_by_softening(peri_subtree *self, const peri_softening_sides *sides, double allowed,
                            uint32_t *scratch);

/* Makes `self` its own first child, of `lower` keys, and returns the second. `sides` is NULL for a
 * division in space. */
static inline peri_subtree peri_subtree_halve(peri_subtree *self, uint32_t child, uint32_t lower,
                                              const peri_softening_sides *sides) {
    self->parent = self->index;
    peri_subtree high = *self;
    self->index = child;
    self->run.count = lower;
    high.index = child + 1;
    high.start += lower;
    high.run.keys += lower;
    high.run.spare += lower;
    high.run.count -= lower;
    if (sides) {
        self->most = sides->most_below;
        high.least = sides->least_above;
    }
    return high;
}

/* A binary tree over the heavy particles, in floats. Lengths and masses are scaled by powers of
 * two, and a position is high + low, so that differences keep their digits in any units.
 *
 * Where the particles are divided among ranks it is still one tree. All ranks have its top cells,
 * which end in the branches. A rank has all that is below its own branches, and copies of as much
 * of the others as it has fetched. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PERI_LEAF = 32,        /* the most points in a leaf */
    PERI_SMALL_CELL = 1024 /* a cell of up to this many particles is never divided among ranks */
};

/* Set in `start` where a leaf's points are on another rank, and in `child` where a cell's children
 * are. The rest of `child` is then twice the cell's own index. */
#define PERI_ABSENT ((uint32_t)1 << 31)

/* The softening lengths of some particles. */
typedef struct peri_lengths {
    float least, most;
} peri_lengths;

/* One cache line, which kernels read as sixteen floats. */
typedef struct peri_cell {
    float high[3], radius; /* the centre of mass, and the distance to the farthest point */
    float low[3], mass;
    float spread;          /* a mean distance from the centre, in which far mass counts most */
    uint32_t first, count; /* its particles, in the tree's order */
    uint32_t child;        /* the first of two; 0 for a leaf */
    peri_lengths softening;
    uint32_t start;  /* of its points in the tree's arrays */
    uint32_t parent; /* in a fetched cell, its index on its own rank instead */
} peri_cell;

/* A leaf of many coincident particles has one point, the first, with all their mass. */
static inline bool peri_is_one_point(const peri_cell *cell) {
    return !cell->child && cell->count > PERI_LEAF;
}

static inline uint32_t peri_leaf_points(const peri_cell *leaf) {
    return leaf->count > PERI_LEAF ? 1 : leaf->count;
}

/* A tree may be hundreds of levels deep. A traversal that recurses into the smaller child and loops
 * on the larger nests about log2(count) calls, which keeps its stack small. In a small cell the
 * first child counts as the smaller up to twice the other's size, so that memory is mostly read in
 * order. */
typedef struct peri_children {
    uint32_t smaller, larger;
} peri_children;

static inline peri_children peri_children_of(const peri_cell *cells, size_t index) {
    const uint32_t first = cells[index].child;
    const uint32_t bias = cells[index].count <= 32 * PERI_LEAF ? 2 : 1;
    const bool second_is_smaller = bias * cells[first + 1].count < cells[first].count;
    return (peri_children){first + second_is_smaller, first + !second_is_smaller};
}

typedef struct peri_tree {
    size_t total;                       /* on all ranks */
    size_t first, count;                /* this rank's range of them, which starts the arrays */
    size_t point_count, point_capacity; /* with those that were fetched */
    float *high[3], *low[3], *mass;     /* padded, so that a vector may start at any particle */
    float *softening;                   /* the same; NULL where all particles have one length */
    uint32_t *row;                      /* where each particle stands among the heavy ones */
    double origin[3], length_scale, mass_scale;

    size_t cell_count, cell_capacity;
    peri_cell *cells; /* the root comes first; the order of the rest depends on the threads */
    size_t top_count; /* the first cells, which all ranks number alike */
    size_t branch_count;
    const uint32_t *branches; /* this rank's; the root alone where it has the whole tree */
} peri_tree;

/* Whether this rank has any of a cell's particles, and whether it has all. */
static inline bool peri_tree_shares(const peri_tree *tree, const peri_cell *cell) {
    return cell->first < tree->first + tree->count && cell->first + cell->count > tree->first &&
           tree->count > 0;
}

static inline bool peri_tree_holds(const peri_tree *tree, const peri_cell *cell) {
    return cell->first >= tree->first && cell->first + cell->count <= tree->first + tree->count;
}

/* The kernels of the fast multipole method (P2M, M2M, M2L, L2L, L2P and P2P), in the scaled frame
 * of a tree and with G = 1.
 *
 * Expansions are Cartesian, in float, and relative to their cell's radius, which keeps them in
 * range at any depth. A local expansion starts with minus the potential, and the acceleration. */
#pragma once

#include "model/law.h"
#include "model/tree.h"

/* The most terms of a local expansion and of a cell's moments, which are those of order 7, the
 * highest that the Makefile lists. */
enum { PERI_MOST_TERMS = 120, PERI_MOST_MOMENTS = 84 };

static inline size_t peri_term_count(int degree) {
    return (size_t)((degree + 1) * (degree + 2) * (degree + 3) / 6);
}

/* Moments are stored from degree 2 on, since the lower ones are the same in every cell. */
enum { PERI_FIRST_MOMENT = 4 };

/* The floats that a cell's moments take, in whole cache lines. */
static inline size_t peri_moment_stride(int order) {
    return (peri_term_count(order - 1) - PERI_FIRST_MOMENT + 15) / 16 * 16;
}

typedef struct peri_multipoles {
    const peri_tree *tree;
    float *moments; /* of each cell */
    int order;
    const peri_law *law; /* exponent 2 */
    float softening;     /* the least of any particle */
    bool with_potential; /* otherwise P2P may leave the potential out */
    bool equal_masses;   /* of all the points of the leaves */
    bool rough_pairs;    /* P2P between two leaves may be off by 2e-4 */
} peri_multipoles;

/* The target of M2L, a cell or a single point, with the parameters of its acceptance criterion. */
typedef struct peri_receiver {
    float high[3], low[3], radius;
    uint32_t first, count; /* its own particles, which no expansion may include */
    int order;
    peri_lengths softening; /* of its own particles */
    /* 0 where the softened law is expanded, as Plummer's. Otherwise the unsoftened law is, which
     * holds beyond this many softening lengths. */
    float reach;
    float core;          /* is added to all squared distances */
    float widest_angle;  /* the limit of the sum of both radii over the distance */
    float allowed;       /* the error in the acceleration that one source may cause */
    float for_parents;   /* a source that has children may cause this fraction more */
    float open_above;    /* a source that fails is opened if its radius is above this, */
    uint32_t open_up_to; /* or if it has no more particles than this */
} peri_receiver;

/* The ends of three lists of cells. Each has room for PERI_LIST_PADDING more than it will get. */
typedef struct peri_cell_classes {
    uint32_t *accepted, *deferred;
    uint32_t *children; /* of the cells that are opened */
} peri_cell_classes;

typedef struct peri_point {
    float high[3], softening; /* at least that of the field */
    float low[3];
    uint32_t index; /* in the tree's arrays; UINT32_MAX for a light particle */
    float sum[4];   /* the acceleration, and minus the potential */
} peri_point;

static inline void peri_tree_point(const peri_multipoles *field, uint32_t i, peri_point *point) {
    const peri_tree *tree = field->tree;
    point->softening = tree->softening ? tree->softening[i] : field->softening;
    for (int k = 0; k < 3; k++) {
        point->high[k] = tree->high[k][i];
        point->low[k] = tree->low[k][i];
    }
    point->index = i;
    for (int k = 0; k < 4; k++)
        point->sum[k] = 0;
}

/* Lists of cells hold valid indices up to the next multiple of this. */
enum { PERI_LIST_PADDING = 16 };

/* The multipole acceptance criterion. Appends each of `cells` to one of the three lists. */
typedef void peri_classify_kernel(const peri_multipoles *field, const peri_receiver *receiver,
                                  const uint32_t *cells, size_t count, peri_cell_classes *classes);

/* M2L: adds the multipoles of `cells` to the receiver's local expansion. For a receiver of radius 0
 * this is M2P, and writes the first four terms alone. */
typedef void peri_m2l_kernel(const peri_multipoles *field, const peri_receiver *receiver,
                             const uint32_t *cells, size_t count, float *local);

/* P2P: adds the pair forces of `leaves` to at most PERI_LEAF points within the receiver. */
typedef void peri_p2p_leaves_kernel(const peri_multipoles *field, const peri_receiver *receiver,
                                    const uint32_t *leaves, size_t leaf_count, peri_point *points,
                                    size_t count);

/* P2P: adds the pair forces of a range of the tree's particles to points that may be anywhere. */
typedef void peri_p2p_range_kernel(const peri_multipoles *field, size_t first, size_t length,
                                   peri_point *points, size_t count);

typedef struct peri_multipole_kernels {
    /* Sets a cell's centre, mass, radius, spread, lengths and moments: by P2M for a leaf, else by
     * M2M. */
    void (*upward)(const peri_multipoles *field, size_t cell);
    peri_classify_kernel *classify;
    peri_m2l_kernel *m2l;
    /* L2L: shifts a local expansion from a cell to its child, in place. */
    void (*l2l)(int order, const peri_cell *from, const peri_cell *to, float *local);
    /* L2P: adds a cell's local expansion to the sums of at most PERI_LEAF points within it. */
    void (*l2p)(int order, const peri_cell *cell, const float *local, peri_point *points,
                size_t count);
    peri_p2p_leaves_kernel *p2p_leaves;
    peri_p2p_range_kernel *p2p_range;
} peri_multipole_kernels;

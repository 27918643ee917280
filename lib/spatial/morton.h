/* Morton (Z-order) keys, and a radix sort from the highest digit down that goes only as far as a
 * tree needs. */
#pragma once

#include "spatial/sources.h"

typedef struct peri_box {
    double least[3], most[3];
} peri_box;

peri_box peri_box_around(const peri_box *boxes, size_t count);

/* A run of particles. A key has the row in its low bits, and the position on the curve above them.
 */
typedef struct peri_keys {
    uint64_t *keys, *spare;
    uint32_t count;
    int row_bits;
    int unsorted_bits; /* the keys ascend in all bits above these */
    double resolution; /* the length that the lowest bit of a coordinate stands for */
} peri_keys;

static inline uint32_t peri_key_row(const peri_keys *run, size_t i) {
    return (uint32_t)(run->keys[i] & (((uint64_t)1 << run->row_bits) - 1));
}

/* These three split long runs into OpenMP tasks. */
peri_box peri_morton_bound(const peri_keys *run, const peri_tree_sources *particles);

/* Gives the run new keys within the cube around `box`. With `all`, the run is all rows in order,
 * and the caller is not a task. Returns false, with nothing done, if the box is too small or too
 * large to divide. */
bool peri_morton_key(peri_keys *run, const peri_tree_sources *particles, const peri_box *box,
                     bool all);

/* The highest bit of a key is the caller's. This moves the keys that have it behind the others,
 * keeps the order otherwise, and swaps `keys` and `spare`. */
#define PERI_KEY_MARK ((uint64_t)1 << 63)
void peri_morton_sort_by_mark(peri_keys *run, uint32_t *scratch);

enum { PERI_WIDEST_DIGIT = 10 };

/* Sorts a run whose sorted bits are all equal by one more digit, and swaps `keys` and `spare`. The
 * digit's width goes by `total`, the length of the run on all ranks. `scratch` has an element for
 * each key, and at least one for each value of the digit. */
void peri_morton_sort_further(peri_keys *run, uint32_t total, uint32_t *scratch);

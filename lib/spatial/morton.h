/* Morton keys, and their sorting from the highest digit down, as far as a tree needs it. */
#pragma once

#include "model/particles.h"

typedef struct peri_box {
    double least[3], most[3];
} peri_box;

peri_box peri_box_around(const peri_box *boxes, size_t count);

/* A run of particles. A key has a row in its low bits, and a place on the curve above them. */
typedef struct peri_keys {
    uint64_t *keys, *spare;
    uint32_t count;
    int row_bits;
    int unsorted_bits; /* the keys ascend in all bits above these */
} peri_keys;

static inline uint32_t peri_key_row(const peri_keys *run, size_t i) {
    return (uint32_t)(run->keys[i] & (((uint64_t)1 << run->row_bits) - 1));
}

/* These share long runs out as OpenMP tasks. */
peri_box peri_morton_bound(const peri_keys *run, const peri_columns *particles);

/* Gives the run new keys within the cube around `box`. With `all`, it takes all rows in order.
 * False, with nothing done, where the box is too small or too large to divide. */
bool peri_morton_key(peri_keys *run, const peri_columns *particles, const peri_box *box, bool all);

/* Sorts a run that agrees in its sorted bits by some more. `keys` and `spare` change places. */
void peri_morton_sort_further(peri_keys *run);

/* The particles from which a rank builds its part of a tree: its own rows, and after them the
 * guests, which other ranks hold though they lie in this one's domain. */
#pragma once

#include "model/particles.h"

#define PERI_GUEST_WANTED ((uint32_t)1 << 31)

typedef struct peri_guest {
    double x[3], mass;
    uint64_t key;   /* with the number of its branch in the place of the row */
    uint32_t index; /* with PERI_GUEST_WANTED if its force is asked for */
    int32_t group;
} peri_guest;

typedef struct peri_tree_sources {
    size_t own;
    const double *x[3], *mass;
    const int32_t *group;
    const uint32_t *index;
    const peri_guest *guests;
} peri_tree_sources;

static inline double peri_source_x(const peri_tree_sources *self, size_t row, int k) {
    return row < self->own ? self->x[k][row] : self->guests[row - self->own].x[k];
}

static inline double peri_source_mass(const peri_tree_sources *self, size_t row) {
    return row < self->own ? self->mass[row] : self->guests[row - self->own].mass;
}

static inline int32_t peri_source_group(const peri_tree_sources *self, size_t row) {
    return row < self->own ? self->group[row] : self->guests[row - self->own].group;
}

static inline uint32_t peri_source_index(const peri_tree_sources *self, size_t row) {
    return row < self->own ? self->index[row]
                           : self->guests[row - self->own].index & ~PERI_GUEST_WANTED;
}

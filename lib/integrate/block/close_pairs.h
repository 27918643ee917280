/* Finds the particles that have a neighbour too close for a step, in a hashed grid. On divided
 * columns this is collective, and finds the neighbours that other ranks hold too. */
#pragma once

#include "model/law.h"

/* Starts as {0}, and keeps its memory from one search to the next. */
typedef struct peri_close_pairs {
    uint32_t *heads; /* by hash: 1 + the last row of a chain, or 0 */
    struct peri_grid_entry *entries;
    size_t capacity;
} peri_close_pairs;

typedef struct peri_pair_query {
    const peri_law *law;
    const peri_columns *columns;
    /* These two are for divided columns. They affect the traffic and the memory, not the marks. */
    const struct peri_domains *domains;
    size_t most_guests; /* particles that a rank may receive at once */
    double time;        /* the particles are looked at after this time on their parabolas */
    double span;        /* a pair is close where it would orbit by a radian in less */
    double heaviest;    /* a greater mass is found only as far away as this one */
    uint8_t *marks;     /* those that are 0 become `mark` if the particle has a close neighbour */
    uint8_t mark;
    bool only_bound;
} peri_pair_query;

peri_status peri_mark_close_pairs(peri_close_pairs *self, const peri_pair_query *query,
                                  peri_error *error);
void peri_close_pairs_free(peri_close_pairs *self);

/* What a particle brings to a pair. */
typedef struct peri_partner {
    double mass, size;
} peri_partner;

static inline peri_partner peri_partner_of(const peri_law *law, const peri_columns *columns,
                                           size_t row) {
    return (peri_partner){columns->mass[row], peri_law_size(law, columns, row)};
}

/* Whether a pair at this squared distance would orbit by a radian in less than `span`. */
static inline bool peri_pair_is_close(const peri_law *law, peri_partner one, peri_partner other,
                                      double squared, double span) {
    const double core = peri_law_softening(law, peri_law_join(law, one.size, other.size));
    const double softened = squared + core * core;
    return softened * sqrt(softened) < law->G * (one.mass + other.mass) * span * span;
}

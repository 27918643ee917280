/* What every rank may learn of single particles and of single groups, whichever ranks hold them.
 * As in divided.h, these take undivided columns too, and are collective on divided ones. */
#pragma once

#include "model/divided.h"

/* A copy of one particle, which all ranks have. */
typedef struct peri_particle {
    size_t index; /* PERI_NO_ROW where there is no such particle, and the rest is then zero */
    size_t row;   /* PERI_NO_ROW on the ranks that do not hold it */
    uint64_t id;
    int32_t group;
    peri_state state;
    peri_vec3 a;
    double mass, radius;
} peri_particle;

/* Not collective. */
peri_particle peri_particle_of(const peri_columns *columns, size_t row);

/* Each rank offers a row, or PERI_NO_ROW. The highest score wins, and then the lowest index. */
peri_particle peri_best_particle(const peri_columns *columns, size_t row, double score);

peri_particle peri_first_particle(const peri_columns *columns);
peri_particle peri_heaviest_particle(const peri_columns *columns);

/* For each of `count` copies at most one rank of `comm` gives a row, and the rest PERI_NO_ROW. */
void peri_share_particles(peri_comm *comm, const peri_columns *columns, const size_t *rows,
                          size_t count, peri_particle *copies);

/* 0 without particles. */
double peri_largest_mass(const peri_columns *columns);

/* Not collective. For `count` groups from `first` on, the rows from a group's first member on this
 * rank to its last. Members of other groups may lie between. */
void peri_group_spans(const peri_columns *columns, size_t first, size_t count, peri_portion *spans);

/* As peri_barycentre, but with exact sums however few the members are. */
double peri_group_barycentre(const peri_columns *columns, int32_t group, peri_portion span,
                             peri_state *centre);

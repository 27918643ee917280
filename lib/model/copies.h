/* What every rank may learn of single particles and of single groups, whichever ranks hold them.
 * As in divided.h, these take undivided columns too, and are collective on divided ones. */
#pragma once

#include "model/divided.h"

/* Not collective. */
peri_particle peri_particle_of(const peri_columns *columns, size_t row);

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

/* Exact sums over the `count` rows of each rank, however few they are. */
void peri_sum_span(double *totals, size_t width, peri_comm *comm, size_t count,
                   peri_row_terms *terms_of, const void *context);

/* An exact sum, for terms that are faster to find for many rows at once. The function adds to
 * zeros, for up to PERI_EXACT_BLOCK rows, and is called from many threads. */
typedef void peri_block_terms(const void *context, peri_portion rows, double *terms);
double peri_sum_blocks(const peri_columns *columns, peri_block_terms *terms_of,
                       const void *context);

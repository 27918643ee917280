/* Heavy particles that are divided among the ranks.
 *
 * A rank holds any subset of them, possibly none, and that subset changes between steps. Its rows
 * are in the order of the scene, and `index` gives their places in it: the rows that they have in a
 * run on one rank. So a group is still mostly one run of rows, and a tie or a sample that goes by
 * index does not depend on the ranks.
 *
 * The functions here take undivided columns too. On divided ones, those that return something about
 * all particles are collective, by the rules of comm/reduce.h. */
#pragma once

#include "base/portion.h"
#include "base/rows.h"
#include "comm/reduce.h"
#include "model/particles.h"

/* So the rules for few bodies never apply to the whole of a divided set. */
enum { PERI_FEWEST_DIVIDED = 2048 };

/* Trees compare places as 32-bit integers. */
#define PERI_MOST_DIVIDED ((size_t)INT32_MAX)

static inline size_t peri_index_of(const peri_columns *columns, size_t row) {
    return columns->index ? columns->index[row] : row;
}

/* The first row whose index is not below `index`, or else the count. */
size_t peri_seek_index(const peri_columns *columns, size_t index);

/* The rows of this rank whose indices lie in a range. */
peri_portion peri_rows_within(const peri_columns *columns, peri_portion indices);

void peri_sum_divided(double *totals, size_t width, size_t compensated, const peri_columns *columns,
                      peri_row_terms *terms_of, const void *context);

/* As peri_sum_rows, and with its bits. Rows without an `index` must be in blocks in rank order. */
static inline __attribute__((always_inline)) void
peri_sum_columns(double *totals, size_t width, size_t compensated, const peri_columns *columns,
                 peri_row_terms *terms_of, const void *context) {
    if (columns->comm)
        peri_sum_divided(totals, width, compensated, columns, terms_of, context);
    else
        peri_sum_rows(totals, width, compensated, columns->count, terms_of, context);
}

static inline __attribute__((always_inline)) double
peri_sum_of_columns(const peri_columns *columns, peri_row_terms *term_of, const void *context) {
    double total;
    peri_sum_columns(&total, 1, 0, columns, term_of, context);
    return total;
}

/* Joins the exact sums of all ranks. */
void peri_comm_sum_exactly(peri_comm *comm, peri_exact_sum *sums, size_t count);

/* Exact sums over the `count` rows of each rank, however few they are. */
void peri_sum_exactly(double *totals, size_t width, peri_comm *comm, size_t count,
                      peri_row_terms *terms_of, const void *context);

/* An exact sum, for terms that are faster to find for many rows at once. The function adds to
 * zeros, for up to PERI_EXACT_BLOCK rows, and is called from many threads. */
typedef void peri_block_terms(const void *context, peri_portion rows, double *terms);
double peri_sum_blocks(const peri_columns *columns, peri_block_terms *terms_of,
                       const void *context);

/* As peri_max_over_rows. A rank without rows is not asked. */
double peri_max_over_columns(const peri_columns *columns, peri_range_value *value,
                             const void *context);

/* Gives every rank a copy of the ascending `rows` of all ranks, or of their first `count` if `rows`
 * is NULL. It is undivided, in the order of the scene, and has `index`, `radius` and the `extra`
 * columns. This is for a bounded number of rows. `all` starts as {0}, and is replaced; free it also
 * after a failure. */
peri_status peri_collect_rows(peri_columns *all, const peri_columns *columns, const uint32_t *rows,
                              size_t count, peri_error *error);

/* The most heavy particles that a rank may hold. */
size_t peri_rank_capacity(const peri_comm *comm, size_t total);

/* Makes the heavy columns of particles without extra ones: this rank's even block of `total`, in
 * rank order, with room for migration. With a NULL `comm` they are whole. */
peri_status peri_create_heavy(peri_particles *particles, peri_comm *comm, size_t total,
                              bool with_radius, peri_error *error);

/* From whole heavy particles to such blocks, and from any division back. */
peri_status peri_divide_heavy(peri_particles *particles, peri_comm *comm, peri_error *error);
peri_status peri_replicate_heavy(peri_particles *particles, peri_error *error);

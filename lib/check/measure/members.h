/* Sums over the members of a group, and samples of them. The sums are of integers and the samples
 * are chosen by id, so neither depends on threads, ranks or the order of the rows. */
#pragma once

#include "check/measure/measurement.h"

/* Finds the groups among the rows, and holds the buffers for their sums. */
typedef struct peri_member_index peri_member_index;

/* A group's particles of one role, or a sample of them. */
typedef struct peri_members {
    peri_member_index *member_index;
    int32_t group;
    peri_role role;
    size_t count;               /* on all ranks */
    double heaviest, fastest;   /* the latter is a component, and unknown for all light members */
    double unit;                /* the integer that stands for 1 in a sum */
    const peri_columns *sample; /* with x, v and mass in any order; NULL for all members */
} peri_members;

/* `width` is that of the widest sum. Free the index also after a failure. */
peri_status peri_member_index_create(peri_member_index **member_index, const peri_catalog *catalog,
                                     size_t width, peri_error *error);
void peri_member_index_free(peri_member_index *self);

/* Comes first at each moment. All ranks call it, and take the sums and samples of all members. */
void peri_member_index_update(peri_member_index *self, const peri_measurement *measurement,
                              peri_role role);

peri_members peri_members_of(peri_member_index *member_index, int32_t group, peri_role role);

enum { PERI_MOST_SAMPLED = 4096 };

/* All of a small group, and 1,000 to 4,000 of a large one. It lasts until the next sample. */
peri_members peri_members_sample(const peri_members *all);

/* Adds to `sums` for up to a tile of rows, which are all members. Many threads call it at once. */
typedef void peri_tally(const void *context, const peri_members *members, const peri_columns *rows,
                        size_t first, size_t end, int64_t *sums);

/* The totals last until the next sum. */
const int64_t *peri_members_sum(const peri_members *members, size_t width, peri_tally *tally,
                                const void *context);

/* Room for one number for each member of the sample. */
double *peri_members_scratch(const peri_members *sample);

/* A term of a sum, which is no larger than about 1. A NaN counts as 0. */
static inline int64_t peri_term_of(double unit, double term) {
    return fabs(term) <= 2 ? (int64_t)(term * unit) : 0;
}

static inline void peri_add_vector_term(int64_t sums[3], double unit, peri_vec3 term) {
    sums[0] += peri_term_of(unit, term.x);
    sums[1] += peri_term_of(unit, term.y);
    sums[2] += peri_term_of(unit, term.z);
}

static inline peri_vec3 peri_vector_total(const int64_t sums[3]) {
    return (peri_vec3){(double)sums[0], (double)sums[1], (double)sums[2]};
}

/* A mass over the heaviest. Members of a massless group count alike. */
static inline double peri_share_of(double heaviest, double mass) {
    return heaviest > 0 ? mass / heaviest : 1;
}

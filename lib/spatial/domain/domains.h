/* The domain decomposition: which stretch of the tree's curve each rank works on. No result depends
 * on it. */
#pragma once

#include "comm/reduce.h"
#include "model/particles.h"

/* A top cell, for finding the domain of a place. */
typedef struct peri_domain_cell {
    double plane;   /* the second child is on and above it */
    uint32_t child; /* 0 for a branch */
    int32_t axis;   /* in a branch, its rank instead */
} peri_domain_cell;

/* Rows whose particles lie in the domains of other ranks, listed by rank. */
typedef struct peri_strays {
    uint32_t *rows;
    size_t count, capacity;
    size_t *counts;
} peri_strays;

/* A rank's totals over all trees. A unit of work is about a nanosecond of one core. */
typedef struct peri_domain_counts {
    int64_t sums, particles, work, top_cells, guests;
    int64_t fetch_rounds, cells, points; /* that it has fetched */
    int64_t migrated;                    /* particles that have left it */
} peri_domain_counts;

enum { PERI_SET_SIZES = 32 };

/* What lasts from one force sum to the next. */
typedef struct peri_domains {
    peri_comm *comm;
    const peri_columns *all; /* the heavy particles; block steps also sum subsets of them */
    /* The shares of the particles that lie before each rank's domain. Sets of different size are
     * spread differently, so there is a list for each power of two, or NULL for even shares. */
    double *cuts[PERI_SET_SIZES];
    struct peri_domain_buffers *buffers;
    peri_strays subset_strays;
    /* From the last tree of all particles. */
    peri_domain_cell *cells;
    uint32_t core; /* a cell with most of the particles, which spares them the levels above it */
    double core_least[3], core_most[3];
    peri_strays strays;
    int64_t guests;     /* on all ranks, in such trees since the last migration */
    int64_t light_work; /* of this rank since the last of them */
    peri_domain_counts counted;
} peri_domains;

/* Free them also after a failure. */
peri_status peri_domains_create(peri_domains **domains, const peri_columns *all, peri_error *error);
void peri_domains_free(peri_domains *self);

/* For use between force sums, so that other work can have their memory. `self` may be NULL. */
void peri_domains_drop_buffers(const peri_domains *self);

enum { PERI_MOST_PLACES = 256 };

/* The ranks whose domains held some places (x, y and z of each) in the last tree of all particles.
 * Before the first they are 0. */
void peri_domains_of(const peri_domains *self, const double *places, size_t count, uint32_t *ranks);

/* Where the domain of a rank should start among `total` particles. */
size_t peri_domain_start(const peri_domains *self, int rank, size_t total);

/* Collective. Moves the cuts so that the `work` of a force sum would have been even. Rank r had the
 * particles from `starts[r]` on, and this one had `guests`. */
peri_status peri_domains_balance(peri_domains *self, const uint32_t *starts, int64_t work,
                                 size_t guests, peri_error *error);

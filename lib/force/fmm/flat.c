/* The force on a few heavy particles by direct sums, which cost less than building the tree.
 *
 * The sources form blocks by their places in the scene. A block is summed in floats, and the blocks
 * exactly. Divided particles send each block to one rank, so the bits are free of the ranks. */
#include "base/parallel.h"
#include "comm/comm.h"
#include "comm/order.h"
#include "force/fmm/internal.h"
#include "model/divided.h"

enum { BATCH = 8, RUN = 2048 };

#define PAIR_COST 0.5 /* as peri_parallel counts it */

/* A sum of up to 2^23 floats that is free of their order, and far cheaper than a peri_exact_sum.
 * Word k takes the terms with exponents from 16 k on; the last counts those that are not finite. */
enum { BIN_BITS = 16, BINS = 256 / BIN_BITS, WORDS };
typedef int64_t exact_vector[3][WORDS];

static void add_exactly(int64_t words[WORDS], float term) {
    uint32_t bits;
    memcpy(&bits, &term, sizeof bits);
    const uint32_t unit = 1 << 23, exponent = bits >> 23 & 0xff;
    const int64_t mantissa = exponent ? bits % unit + unit : 2 * (bits % unit);
    words[exponent / BIN_BITS] +=
        (1 - 2 * (int64_t)(bits >> 31)) * (mantissa << exponent % BIN_BITS);
    words[BINS] += exponent == 0xff;
}

static float total_of(const int64_t words[WORDS]) {
    double total = 0, unit = 0x1p-150;
#pragma GCC unroll 16
    for (int k = 0; k < BINS; k++) {
        total += (double)words[k] * unit;
        unit *= 1 << BIN_BITS;
    }
    return words[BINS] ? NAN : (float)total;
}

typedef struct flat_job {
    const peri_fmm *fmm;
    const peri_columns *heavy;
    const uint32_t *rows;
    int shift; /* from an index to its block */
    /* The sources of this rank, by ascending index. `places` has only `count` and `index`. */
    peri_multipoles field;
    peri_columns places;
    /* Where the particles are divided, the targets of all ranks. */
    peri_point *targets;
    exact_vector *sums;
} flat_job;

/* So that the blocks have a run of sources on average, also in a subset of the scene. */
static int block_shift(const peri_columns *heavy) {
    double span = heavy->count ? (double)peri_index_of(heavy, heavy->count - 1) + 1 : 0;
    peri_comm_max(heavy->comm, &span, 1);
    int shift = 0;
    while (ldexp((double)peri_columns_total(heavy), shift) < RUN * span)
        shift++;
    return shift;
}

static void add_blocks(const flat_job *job, peri_point *points, size_t count, exact_vector *sums) {
    for (size_t first = 0, end; first < job->places.count; first = end) {
        const size_t block = peri_index_of(&job->places, first) >> job->shift;
        end = peri_seek_index(&job->places, (block + 1) << job->shift);
        for (size_t at = first; at < end; at += RUN)
            job->fmm->kernels->p2p_range(&job->field, at, end - at < RUN ? end - at : RUN, points,
                                         count);
        for (size_t i = 0; i < count; i++)
            for (int k = 0; k < 3; k++) {
                add_exactly(sums[i][k], points[i].sum[k]);
                points[i].sum[k] = 0;
            }
    }
}

static void store(const flat_job *job, exact_vector *sums, size_t first, size_t end) {
    for (size_t i = first; i < end; i++, sums++) {
        float sum[4] = {0};
        for (int k = 0; k < 3; k++)
            sum[k] = total_of((*sums)[k]);
        peri_fmm_store(peri_fmm_units_of(job->fmm), sum, job->heavy, NULL, job->rows[i]);
    }
}

/* The particles are loaded but not sorted, so rows are places in the tree's arrays too. */
static void accelerate_batch(void *context, size_t first, size_t end) {
    const flat_job *job = context;
    peri_point points[BATCH];
    exact_vector sums[BATCH];
    memset(sums, 0, (end - first) * sizeof *sums);
    for (size_t i = first; i < end; i++)
        peri_tree_point(&job->field, job->rows[i], &points[i - first]);
    add_blocks(job, points, end - first, sums);
    store(job, sums, first, end);
}

typedef struct source {
    float high[3], low[3], mass, softening;
    uint32_t index;
} source;

/* Blocks go to the ranks in turn, since a subset may fill only a part of the scene's order. */
static size_t rank_of(const flat_job *job, size_t row) {
    return (uint32_t)((uint64_t)job->heavy->index[row] >> job->shift) %
           (uint32_t)job->heavy->comm->size;
}

static peri_status send_sources(const flat_job *job, peri_inbox *inbox, peri_error *error) {
    const peri_columns *heavy = job->heavy;
    const peri_tree *tree = &job->fmm->tree;
    const size_t ranks = (size_t)heavy->comm->size;
    PERI_SCOPED(peri_free_at) size_t *counts = peri_alloc(2 * ranks, sizeof *counts, error);
    PERI_SCOPED(peri_free_at) source *sent = peri_alloc(heavy->count, sizeof *sent, error);
    PERI_NEED(counts && sent);
    size_t *next = counts + ranks;
    for (size_t row = 0; row < heavy->count; row++)
        counts[rank_of(job, row)]++;
    for (size_t rank = 1; rank < ranks; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    for (size_t row = 0; row < heavy->count; row++)
        sent[next[rank_of(job, row)]++] =
            (source){{tree->high[0][row], tree->high[1][row], tree->high[2][row]},
                     {tree->low[0][row], tree->low[1][row], tree->low[2][row]},
                     tree->mass[row],
                     tree->softening ? tree->softening[row] : 0,
                     heavy->index[row]};
    return peri_comm_exchange(heavy->comm, sent, counts, sizeof *sent, inbox, error);
}

/* Replaces the tree's points with the blocks of this rank. Its `row` then holds their indices. */
static peri_status load_blocks(peri_fmm *fmm, flat_job *job, peri_error *error) {
    PERI_SCOPED(peri_inbox_free) peri_inbox inbox = {0};
    PERI_SCOPED(peri_order_free) peri_order order = {0};
    PERI_TRY(send_sources(job, &inbox, error));
    const source *received = inbox.items;
    PERI_SCOPED(peri_free_at) uint64_t *keys = peri_alloc(inbox.count, sizeof *keys, error);
    PERI_NEED(keys);
    for (size_t i = 0; i < inbox.count; i++)
        keys[i] = received[i].index;
    PERI_TRY(peri_order_plan(&order, NULL, keys, inbox.count, error));
    PERI_TRY(peri_tree_reserve_points(&fmm->builder, 0, inbox.count, error));
    const peri_tree *tree = &fmm->tree;
    for (size_t i = 0; i < inbox.count; i++) {
        const source *one = &received[order.leaving ? order.leaving[i] : i];
        for (int k = 0; k < 3; k++) {
            tree->high[k][i] = one->high[k];
            tree->low[k][i] = one->low[k];
        }
        tree->mass[i] = one->mass;
        tree->row[i] = one->index;
        if (tree->softening)
            tree->softening[i] = one->softening;
    }
    job->places = (peri_columns){.count = inbox.count, .index = tree->row};
    return PERI_OK;
}

/* A target names itself by its index, and is a source only on the rank that has its block. */
static void add_to_batch(void *context, size_t first, size_t end) {
    const flat_job *job = context;
    for (peri_point *point = job->targets + first; point < job->targets + end; point++) {
        const size_t at = peri_seek_index(&job->places, point->index);
        const bool here = at < job->places.count && job->places.index[at] == point->index;
        point->index = here ? (uint32_t)at : UINT32_MAX;
    }
    add_blocks(job, job->targets + first, end - first, job->sums + first);
}

static peri_status accelerate_divided(peri_fmm *fmm, flat_job *job, size_t count,
                                      peri_error *error) {
    peri_comm *comm = job->heavy->comm;
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    peri_point *own = peri_arena_alloc(&arena, count, sizeof *own, error);
    PERI_NEED(own);
    for (size_t i = 0; i < count; i++) {
        peri_tree_point(&job->field, job->rows[i], &own[i]);
        own[i].index = job->heavy->index[job->rows[i]];
    }
    size_t total, before = 0;
    const peri_point *all = peri_comm_allgather(comm, own, count, sizeof *own, &total);
    PERI_TRY(peri_comm_status(comm, error));
    while (count && all[before].index != own->index)
        before++;
    job->targets = peri_arena_alloc(&arena, total, sizeof *all, error);
    job->sums = peri_arena_alloc(&arena, total, sizeof *job->sums, error);
    PERI_NEED(job->targets && job->sums);
    memcpy(job->targets, all, total * sizeof *all);
    PERI_TRY(load_blocks(fmm, job, error));
    peri_parallel_ranges(total, BATCH, PAIR_COST * (double)job->places.count, add_to_batch, job);
    peri_comm_sum(comm, (void *)job->sums, 3 * total * WORDS);
    store(job, job->sums + before, 0, count);
    return peri_comm_status(comm, error);
}

peri_status peri_fmm_accelerate_flat(peri_fmm *fmm, const peri_columns *heavy, const uint32_t *rows,
                                     size_t count, peri_error *error) {
    peri_tree_load(&fmm->builder);
    flat_job job = {.fmm = fmm,
                    .heavy = heavy,
                    .rows = rows,
                    .shift = block_shift(heavy),
                    .field = fmm->field,
                    .places = {.count = heavy->count, .index = heavy->index}};
    if (heavy->comm)
        return accelerate_divided(fmm, &job, count, error);
    const double cost = PAIR_COST * (double)heavy->count;
    const peri_work_distribution distribution =
        peri_distribute(fmm->setup->comm, count, cost, BATCH);
    peri_distribution_run(&distribution, BATCH, cost, accelerate_batch, &job);
    return peri_distribution_exchange(&distribution, &(peri_force_results){heavy, .rows = rows},
                                      error);
}

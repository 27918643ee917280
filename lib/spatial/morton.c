#include "spatial/morton.h"

#include "base/parallel.h"
#include "base/vec3.h"

#include <string.h>

enum { MOST_BUCKETS = 1024 };

typedef struct sorting {
    float *high[3], *low[3];
    uint64_t *keys, *spare;
    double least[PERI_MOST_PIECES][3], most[PERI_MOST_PIECES][3];
    double corner[3], cells_per_length;
    int shift;
    size_t buckets;
    uint32_t (*places)[MOST_BUCKETS]; /* for each piece and bucket */
    uint32_t *column;
} sorting;

static double position(const sorting *job, int k, size_t i) {
    return (double)job->high[k][i] + job->low[k][i];
}

static void bound_piece(void *context, size_t piece, size_t first, size_t end) {
    sorting *job = context;
    for (int k = 0; k < 3; k++) {
        double least = INFINITY, most = -INFINITY;
#pragma omp simd reduction(min : least) reduction(max : most)
        for (size_t i = first; i < end; i++) {
            least = peri_min(least, position(job, k, i));
            most = peri_max(most, position(job, k, i));
        }
        job->least[piece][k] = least;
        job->most[piece][k] = most;
    }
}

/* Returns the side of the bounding cube. */
static double bound(sorting *job, size_t count) {
    const size_t pieces = peri_in_pieces(count, bound_piece, job);
    double side = 0;
    for (int k = 0; k < 3; k++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t piece = 0; piece < pieces; piece++) {
            least = peri_min(least, job->least[piece][k]);
            most = peri_max(most, job->most[piece][k]);
        }
        job->corner[k] = least;
        side = peri_max(side, most - least);
    }
    return side;
}

/* Puts two zeros after each of ten bits. */
static inline uint32_t spread_bits(uint32_t bits) {
    bits = (bits | bits << 16) & 0x030000ffU;
    bits = (bits | bits << 8) & 0x0300f00fU;
    bits = (bits | bits << 4) & 0x030c30c3U;
    return (bits | bits << 2) & 0x09249249U;
}

static inline uint32_t axis_bits(const sorting *job, int k, size_t i) {
    return spread_bits(
        (uint32_t)(int32_t)((position(job, k, i) - job->corner[k]) * job->cells_per_length));
}

static void key_piece(void *context, size_t piece, size_t first, size_t end) {
    (void)piece;
    const sorting *job = context;
#pragma omp simd
    for (size_t i = first; i < end; i++) {
        const uint32_t place =
            axis_bits(job, 0, i) << 2 | axis_bits(job, 1, i) << 1 | axis_bits(job, 2, i);
        job->keys[i] = (uint64_t)place << 32 | i;
    }
}

static void count_piece(void *context, size_t piece, size_t first, size_t end) {
    const sorting *job = context;
    uint32_t *counts = job->places[piece];
    const size_t mask = job->buckets - 1;
    const int shift = job->shift;
    memset(counts, 0, job->buckets * sizeof *counts);
    for (size_t i = first; i < end; i++)
        counts[job->keys[i] >> shift & mask]++;
}

static void deal_piece(void *context, size_t piece, size_t first, size_t end) {
    const sorting *job = context;
    uint32_t *places = job->places[piece];
    const uint64_t *from = job->keys;
    uint64_t *to = job->spare;
    const size_t mask = job->buckets - 1;
    const int shift = job->shift;
    for (size_t i = first; i < end; i++)
        to[places[from[i] >> shift & mask]++] = from[i];
}

/* One stable pass, after which `keys` and `spare` have changed places. */
static void radix_pass(sorting *job, size_t count) {
    const size_t pieces = peri_in_pieces(count, count_piece, job);
    uint32_t place = 0;
    for (size_t bucket = 0; bucket < job->buckets; bucket++)
        for (size_t piece = 0; piece < pieces; piece++) {
            const uint32_t members = job->places[piece][bucket];
            job->places[piece][bucket] = place;
            place += members;
        }
    (void)peri_in_pieces(count, deal_piece, job);
    uint64_t *sorted = job->spare;
    job->spare = job->keys;
    job->keys = sorted;
}

/* Floats and rows both move as four bytes. */
static void gather_piece(void *context, size_t piece, size_t first, size_t end) {
    (void)piece;
    const sorting *job = context;
    char *to = (char *)job->spare;
    const uint64_t *keys = job->keys;
    const uint32_t *from = job->column;
    for (size_t i = first; i < end; i++)
        memcpy(to + i * sizeof *from, from + (uint32_t)keys[i], sizeof *from);
}

static void return_piece(void *context, size_t piece, size_t first, size_t end) {
    (void)piece;
    const sorting *job = context;
    const size_t size = sizeof *job->column;
    memcpy(job->column + first, (const char *)job->spare + first * size, (end - first) * size);
}

static void reorder(sorting *job, void *column, size_t count) {
    job->column = column;
    (void)peri_in_pieces(count, gather_piece, job);
    (void)peri_in_pieces(count, return_piece, job);
}

bool peri_morton_sort(const peri_tree *tree, peri_keys scratch, size_t first, size_t count) {
    uint32_t places[PERI_MOST_PIECES][MOST_BUCKETS];
    sorting job;
    job.places = places;
    for (int k = 0; k < 3; k++) {
        job.high[k] = tree->high[k] + first;
        job.low[k] = tree->low[k] + first;
    }
    const double side = bound(&job, count);
    if (!(side > 0))
        return false;
    /* A short run gets a coarse grid, as each pass has a price of its own. */
    const int passes = 1 + (count > 2048) + (count > 65536), bits = passes == 3 ? 10 : 9;
    job.cells_per_length = ldexp(1 - 0x1p-20, passes * bits / 3) / side;
    job.buckets = (size_t)1 << bits;
    job.keys = (passes % 2 ? scratch.spare : scratch.keys) + first;
    job.spare = (passes % 2 ? scratch.keys : scratch.spare) + first;
    (void)peri_in_pieces(count, key_piece, &job);
    for (job.shift = 32; job.shift < 32 + passes * bits; job.shift += bits)
        radix_pass(&job, count);
    for (int k = 0; k < 3; k++) {
        reorder(&job, job.high[k], count);
        reorder(&job, job.low[k], count);
    }
    reorder(&job, tree->mass + first, count);
    reorder(&job, tree->row + first, count);
    return true;
}

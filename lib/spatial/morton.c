#include "spatial/morton.h"

#include "base/parallel.h"
#include "spatial/partition.h"

#include <string.h>

enum { MOST_AXIS_BITS = 16 };
enum { KEY_COST = 15 }; /* of a particle, as peri_parallel counts it */

typedef struct bounding {
    const peri_keys *run;
    const peri_tree_sources *particles;
    peri_box boxes[PERI_MAX_PIECES];
} bounding;

static void bound_piece(void *context, size_t piece, size_t first, size_t end) {
    bounding *job = context;
    for (int k = 0; k < 3; k++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t i = first; i < end; i++) {
            const double x = peri_source_x(job->particles, peri_key_row(job->run, i), k);
            least = peri_min(least, x);
            most = peri_max(most, x);
        }
        job->boxes[piece].least[k] = least;
        job->boxes[piece].most[k] = most;
    }
}

peri_box peri_morton_bound(const peri_keys *run, const peri_tree_sources *particles) {
    bounding job = {.run = run, .particles = particles};
    const size_t pieces = peri_in_pieces(run->count, bound_piece, &job);
    return peri_box_around(job.boxes, pieces);
}

peri_box peri_box_around(const peri_box *boxes, size_t count) {
    peri_box all = boxes[0];
    for (size_t i = 1; i < count; i++)
        for (int k = 0; k < 3; k++) {
            all.least[k] = peri_min(all.least[k], boxes[i].least[k]);
            all.most[k] = peri_max(all.most[k], boxes[i].most[k]);
        }
    return all;
}

/* Each byte, with two zeros after each of its bits. */
#define SPREAD_2(n) (n), (n) + 1, (n) + 010, (n) + 011
#define SPREAD_4(n) SPREAD_2(n), SPREAD_2((n) + 0100), SPREAD_2((n) + 01000), SPREAD_2((n) + 01100)
#define SPREAD_6(n)                                                                                \
    SPREAD_4(n), SPREAD_4((n) + 010000), SPREAD_4((n) + 0100000), SPREAD_4((n) + 0110000)
static const uint32_t spread[256] = {SPREAD_6(0), SPREAD_6(01000000), SPREAD_6(010000000),
                                     SPREAD_6(011000000)};

typedef struct keying {
    peri_keys run;
    peri_tree_sources particles;
    double corner[3], cells_per_length;
    bool all;
} keying;

static void key_range(void *context, size_t first, size_t end) {
    const keying job = *(const keying *)context;
    for (size_t i = first; i < end; i++) {
        const size_t row = job.all ? i : peri_key_row(&job.run, i);
        uint64_t upper = 0, lower = 0;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            const int32_t cell = (int32_t)((peri_source_x(&job.particles, row, k) - job.corner[k]) *
                                           job.cells_per_length);
            upper = 2 * upper + spread[cell >> 8];
            lower = 2 * lower + spread[cell & 255];
        }
        job.run.keys[i] = (upper << 24 | lower) << job.run.row_bits | row;
    }
}

static void key_piece(void *context, size_t piece, size_t first, size_t end) {
    (void)piece;
    key_range(context, first, end);
}

bool peri_morton_key(peri_keys *run, const peri_tree_sources *particles, const peri_box *box,
                     bool all) {
    const int room = (63 - run->row_bits) / 3, bits = room < MOST_AXIS_BITS ? room : MOST_AXIS_BITS;
    keying job = {.run = *run, .particles = *particles, .all = all};
    double side = 0;
    for (int k = 0; k < 3; k++) {
        job.corner[k] = box->least[k];
        side = peri_max(side, box->most[k] - box->least[k]);
    }
    job.cells_per_length = ldexp(1 - 0x1p-20, bits) / side;
    if (!isnormal(job.cells_per_length))
        return false;
    if (all)
        peri_parallel_ranges(run->count, PERI_TASK_SIZE / 2, KEY_COST, key_range, &job);
    else
        (void)peri_in_pieces(run->count, key_piece, &job);
    run->unsorted_bits = run->row_bits + 3 * bits;
    run->resolution = 1 / job.cells_per_length;
    return true;
}

typedef struct sorting {
    const peri_keys *run;
    int shift;
    size_t buckets;
    uint32_t *places; /* by piece and bucket */
} sorting;

static void count_piece(void *context, size_t piece, size_t first, size_t end) {
    sorting *job = context;
    uint32_t *counts = job->places + piece * job->buckets;
    const uint64_t *keys = job->run->keys;
    const size_t mask = job->buckets - 1;
    const int shift = job->shift;
    memset(counts, 0, job->buckets * sizeof *counts);
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++)
        counts[keys[i] >> shift & mask]++;
}

static void scatter_piece(void *context, size_t piece, size_t first, size_t end) {
    sorting *job = context;
    uint32_t *places = job->places + piece * job->buckets;
    const uint64_t *from = job->run->keys;
    uint64_t *to = job->run->spare;
    const size_t mask = job->buckets - 1;
    const int shift = job->shift;
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++)
        to[places[from[i] >> shift & mask]++] = from[i];
}

/* A digit has about one bucket for every two keys, which usually reaches the leaves. There are
 * never more buckets than keys in a piece, so all counts fit the scratch. */
static int digit_width(const peri_keys *run, uint32_t total) {
    const int wanted = 31 - __builtin_clz(total), left = run->unsorted_bits - run->row_bits;
    const int width = wanted < PERI_WIDEST_DIGIT ? wanted : PERI_WIDEST_DIGIT;
    return width < left ? width : left;
}

static void sort_by_digit(peri_keys *run, int shift, int width, uint32_t *scratch) {
    sorting job = {run, shift, (size_t)1 << width, scratch};
    peri_counts_to_places(scratch, peri_in_pieces(run->count, count_piece, &job), job.buckets, 0);
    (void)peri_in_pieces(run->count, scatter_piece, &job);
    uint64_t *sorted = run->spare;
    run->spare = run->keys;
    run->keys = sorted;
}

void peri_morton_sort_by_mark(peri_keys *run, uint32_t *scratch) {
    sort_by_digit(run, 63, 1, scratch);
}

void peri_morton_sort_further(peri_keys *run, uint32_t total, uint32_t *scratch) {
    const int width = digit_width(run, total);
    run->unsorted_bits -= width;
    sort_by_digit(run, run->unsorted_bits, width, scratch);
}

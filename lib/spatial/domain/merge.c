#include "spatial/domain/merge.h"

#include "base/parallel.h"

#include <string.h>

enum { STRIDE = 16 };

static inline bool precedes(const peri_key_order *order, uint64_t a, uint64_t b) {
    if (a >> order->shift != b >> order->shift)
        return a < b;
    return peri_source_index(order->sources, a & order->row_mask) <
           peri_source_index(order->sources, b & order->row_mask);
}

typedef struct merging {
    peri_key_order order;
    const uint64_t *longer, *shorter;
    size_t long_count, short_count;
    uint64_t *to;
} merging;

/* How many keys of the shorter run go before a piece of the longer that starts at `first`. */
static size_t shorter_before(const merging *job, size_t first) {
    size_t low = first == job->long_count && first ? job->short_count : 0;
    for (size_t high = first ? job->short_count : 0; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (precedes(&job->order, job->shorter[middle], job->longer[first]))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void merge_piece(void *context, size_t piece, size_t first, size_t end) {
    (void)piece;
    const merging job = *(const merging *)context;
    const size_t last = shorter_before(&job, end);
    const bool sparse = job.long_count > STRIDE * job.short_count;
    size_t i = first, j = shorter_before(&job, first);
    for (; j < last; j++) {
        const uint64_t key = job.shorter[j];
        for (; sparse && i + STRIDE <= end && precedes(&job.order, job.longer[i + STRIDE - 1], key);
             i += STRIDE)
            memcpy(job.to + i + j, job.longer + i, STRIDE * sizeof key);
        for (; i < end && precedes(&job.order, job.longer[i], key); i++)
            job.to[i + j] = job.longer[i];
        job.to[i + j] = key;
    }
    memcpy(job.to + i + j, job.longer + i, (end - i) * sizeof *job.to);
}

void peri_merge_keys(const peri_key_order *order, const uint64_t *a, size_t a_count,
                     const uint64_t *b, size_t b_count, uint64_t *to) {
    merging job = a_count < b_count ? (merging){*order, b, a, b_count, a_count, NULL}
                                    : (merging){*order, a, b, a_count, b_count, NULL};
    job.to = to;
    (void)peri_in_pieces(job.long_count, merge_piece, &job);
}

static size_t run_end(const peri_key_order *order, const uint64_t *keys, size_t first,
                      size_t count) {
    size_t end = first < count ? first + 1 : count;
    while (end < count && precedes(order, keys[end - 1], keys[end]))
        end++;
    return end;
}

uint64_t *peri_merge_runs(const peri_key_order *order, uint64_t *keys, uint64_t *spare,
                          size_t count) {
    for (size_t middle; (middle = run_end(order, keys, 0, count)) < count;) {
        for (size_t first = 0, end; first < count; first = end) {
            end = run_end(order, keys, middle, count);
            peri_merge_keys(order, keys + first, middle - first, keys + middle, end - middle,
                            spare + first);
            middle = run_end(order, keys, end, count);
        }
        uint64_t *merged = spare;
        spare = keys;
        keys = merged;
    }
    return keys;
}

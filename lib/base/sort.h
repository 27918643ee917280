/* Ascending orders for qsort and bsearch. They also order structs by such a first member. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline int peri_compare_reals(const void *a, const void *b) {
    const double *first = a, *second = b;
    return (*first > *second) - (*first < *second);
}

static inline int peri_compare_u64(const void *a, const void *b) {
    const uint64_t *first = a, *second = b;
    return (*first > *second) - (*first < *second);
}

bool peri_ids_ascend(const uint64_t *ids, size_t count);

/* How many of the ascending `values` are below `value`. */
static inline size_t peri_lower_bound_u32(const uint32_t *values, size_t count, size_t value) {
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

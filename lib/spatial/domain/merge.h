/* Merges the ascending runs of keys that come from several ranks. */
#pragma once

#include "spatial/sources.h"

/* Keys compare by their bits from `shift` up, and then by the index of the source whose row is in
 * their `row_mask`. `sources` may be NULL where the former differ. */
typedef struct peri_key_order {
    int shift;
    uint64_t row_mask;
    const peri_tree_sources *sources;
} peri_key_order;

/* Both split long runs into OpenMP tasks. */
void peri_merge_keys(const peri_key_order *order, const uint64_t *a, size_t a_count,
                     const uint64_t *b, size_t b_count, uint64_t *to);

/* Sorts keys that are a few ascending runs. Returns `keys` or `spare`, whichever has the result. */
uint64_t *peri_merge_runs(const peri_key_order *order, uint64_t *keys, uint64_t *spare,
                          size_t count);

/* Sorts rows that the ranks hold between them by a key, such as their id, into even blocks in rank
 * order. Rows with equal keys keep their order. The functions are collective, and take a NULL
 * communicator too. */
#pragma once

#include "base/portion.h"
#include "comm/reduce.h"

/* Where each row goes. Starts as {0}; free it also after a failure. */
typedef struct peri_order {
    peri_portion block; /* this rank's part of the sorted whole */
    bool kept;          /* every row of every rank is in its place already */
    peri_comm *comm;
    size_t count;            /* of the rows that this rank has given */
    uint32_t *leaving;       /* those rows by ascending key; NULL if they are in that order */
    uint32_t *arriving;      /* likewise for the rows that it receives */
    size_t *sent, *received; /* by rank */
} peri_order;

peri_status peri_order_plan(peri_order *order, peri_comm *comm, const uint64_t *keys, size_t count,
                            peri_error *error);

/* Sorts one column, whose items have `size` bytes. `sorted` takes `block.count` of them, and may be
 * `values`. */
peri_status peri_order_apply(const peri_order *order, const void *values, size_t size, void *sorted,
                             peri_error *error);

void peri_order_free(peri_order *order);

/* Brings rows to the ranks that want them. Each row has a place in a whole that the ranks hold
 * between them, and each rank wants a window of consecutive places. The functions are collective.
 */
#pragma once

#include "comm/comm.h"

typedef peri_portion peri_window_of(const void *context, int rank);

/* Starts as {0}, and may be planned again. Free it also after a failure. */
typedef struct peri_route {
    peri_comm *comm;
    peri_portion window; /* this rank's */
    bool sends_all;      /* in their order, so that the next two are not needed */
    size_t count;        /* of the rows that it sends */
    uint32_t *rows;    /* those rows; a caller whose columns are in another order renumbers them */
    size_t *counts;    /* by receiver */
    peri_inbox places; /* of the rows that it receives */
    char *sent, *received;
    size_t row_capacity, sent_capacity, received_capacity;
} peri_route;

/* The `places` of this rank's rows ascend. Each place in a window must be on exactly one rank. */
peri_status peri_route_plan(peri_route *route, peri_comm *comm, const uint32_t *places,
                            size_t count, peri_window_of *window_of, const void *context,
                            peri_error *error);

/* The same, for good, where the windows are the even blocks of `total`. */
peri_status peri_route_plan_blocks(peri_route *route, peri_comm *comm, const uint32_t *places,
                                   size_t count, size_t total, peri_error *error);

/* Fills `window` from one column, whose values have 4 or 8 bytes. */
peri_status peri_route_move(peri_route *route, const void *column, size_t size, void *window,
                            peri_error *error);

void peri_route_free(peri_route *route);

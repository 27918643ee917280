/* Reductions over the MPI ranks: all that physics code may know of them.
 *
 * Each rank passes its partial result and gets the whole one, with the same bits on any number of
 * ranks. Every rank must make the same calls in the same order, from its main thread. With a NULL
 * communicator the partial result is already the whole.
 *
 * No failure leaves a rank waiting. A rank that fails returns up to peri_comm_agree, and sends its
 * error into whichever call the others have reached. They skip all further calls until they reach
 * peri_comm_agree too. */
#pragma once

#include "base/error.h"

typedef struct peri_comm peri_comm;

int peri_comm_size(const peri_comm *comm);

/* Not collective. Returns the failure that an earlier call has met; results since then are void. */
peri_status peri_comm_status(const peri_comm *comm, peri_error *error);

/* For code that cannot return its failure: it becomes the result of the call that the others have
 * reached, and of peri_comm_status. */
void peri_comm_fail(peri_comm *comm, const peri_error *error);

/* Gives all ranks the error of the lowest rank that has failed, and then clears that failure. */
peri_status peri_comm_agree(peri_comm *comm, peri_status status, peri_error *error);
peri_status peri_comm_barrier(peri_comm *comm, peri_error *error);

/* NAN counts as less than any value, so a value that only some ranks know reaches all of them. */
void peri_comm_max(peri_comm *comm, double *values, size_t count);
double peri_comm_min(peri_comm *comm, double mine);
bool peri_comm_any(peri_comm *comm, bool mine);

/* Sums are of integers, because floating-point sums would depend on the number of ranks. */
void peri_comm_sum(peri_comm *comm, int64_t *values, size_t count);
size_t peri_comm_total(peri_comm *comm, size_t mine);

/* The exclusive scan: each rank gets the sums over the lower ranks. */
void peri_comm_prefix_sum(peri_comm *comm, int64_t *values, size_t count);

/* Whether this is the lowest rank on which `mine` is true, and so the one to report a finding. */
bool peri_comm_is_first(peri_comm *comm, bool mine);

/* A reduction of `count` structs of `size` bytes. Each starts as that of rank 0, and `merge` adds
 * those of the other ranks in their order. */
typedef void peri_merge(const void *context, void *whole, const void *part);
void peri_comm_merge(peri_comm *comm, void *items, size_t count, size_t size, peri_merge *merge,
                     const void *context);

/* Returns the items of all ranks, in rank order. They last until the next collective call. After a
 * failure `total` is 0. */
const void *peri_comm_allgather(peri_comm *comm, const void *mine, size_t count, size_t size,
                                size_t *total);

/* This rank's `count` items already stand in `all`, after room for those of the lower ranks. */
void peri_comm_allgather_in_place(peri_comm *comm, void *all, size_t count, size_t size);

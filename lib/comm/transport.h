/* The message passing that the communicator needs. */
#pragma once

#include "base/log.h"

typedef enum peri_reduction {
    PERI_REDUCE_MAX,
    PERI_REDUCE_SUM,
    PERI_REDUCE_PREFIX_SUM
} peri_reduction;

/* None returns after a failure, because MPI cannot recover. */
typedef struct peri_transport {
    /* Collective: every rank calls these, from its main thread. */
    void (*close)(void);
    void (*reduce)(int64_t *values, size_t count, peri_reduction how);
    void (*broadcast)(int from, void *bytes, size_t count);
    /* Rank r has `counts[r]` items of `size` bytes, which belong at `starts[r]` of `all`. */
    void (*allgather)(void *all, size_t size, const int *counts, const int *starts);
    void (*gather)(const void *mine, void *all, size_t size, const int *counts, const int *starts);
    /* Item r of `mine` goes to rank r, and item r of `received` comes from it. */
    void (*transpose)(const void *mine, void *received, size_t size);
    /* `counts[r]` items of `mine`, from `starts[r]`, go to rank r. Likewise for those received. */
    void (*alltoall)(const void *mine, const int *counts, const int *starts, void *received,
                     const int *received_counts, const int *received_starts, size_t size);

    /* Point to point: for any one thread at a time. */
    void (*send)(int to, const void *bytes, size_t count);
    bool (*probe)(int *from, size_t *count); /* whether a message waits */
    void (*receive)(int from, void *bytes, size_t count);
} peri_transport;

/* serial.c and mpi.c each define it, and the linker chooses. NULL in the build without MPI. `log`
 * gets the reason if the job is aborted. */
const peri_transport *peri_transport_open(const peri_log *log, int *rank, int *size);

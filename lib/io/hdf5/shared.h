/* Lets every rank write its own rows of uncompressed datasets into the root's draft. HDF5 runs on
 * the root alone, which has it set the space aside.
 *
 * A client of NFS writes back whole pages, with whatever it believes the rest of them to hold. So
 * the file is cut into blocks, each with a single writer, and a rank sends the bytes that fall into
 * another's block to that rank. Every writer syncs before the root renames the file. */
#pragma once

#include "comm/comm.h"
#include "io/hdf5/bulk.h"

/* Up to this many rows, one writer is done before many have opened and synced the file. */
enum { PERI_H5_UNSHARED_ROWS = 1 << 17 };

/* Starts as {0}; free it also after a failure. */
typedef struct peri_h5_shared {
    peri_h5 *file; /* beyond the root it is only started, and keeps the status */
    peri_comm *comm;
    const peri_h5_bulk *datasets;
    int descriptor;
    size_t first;        /* this rank's first row */
    uint64_t *starts;    /* that of each rank, and then the end */
    uint64_t *offsets;   /* of the datasets in the file */
    peri_text *for_rank; /* the bytes in the blocks of others */
    peri_arena arena;
} peri_h5_shared;

/* Collective. The ranks have `rows` consecutive rows each of `count` new datasets. Returns false on
 * all of them where they cannot write safely: the root must then write all rows through HDF5, and
 * gets the same file. */
bool peri_h5_shared_open(peri_h5_shared *self, peri_h5 *file, const peri_h5_bulk *datasets,
                         size_t count, size_t rows);

/* Not collective. `first` counts from this rank's first row. */
void peri_h5_shared_write(peri_h5_shared *self, size_t dataset, size_t first, size_t count,
                          const void *values);

/* Collective. Unless the file has failed, the rows of all ranks are then on the disk. */
void peri_h5_shared_finish(peri_h5_shared *self);

void peri_h5_shared_free(peri_h5_shared *self);

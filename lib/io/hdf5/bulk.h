/* Writes large datasets. HDF5 serves one thread, so it is left only the bytes to pass on. */
#pragma once

#include "comm/reduce.h"
#include "io/hdf5/h5.h"

/* An open dataset of rows. `type` is that of the values, both in memory and in the file. */
typedef struct peri_h5_bulk {
    hid_t dataset, type;
    size_t width;
    int compression; /* as it was created */
    peri_comm *comm; /* the ranks that make its rows, or NULL; the root alone has it open */
} peri_h5_bulk;

/* False once this rank or any other has failed. A rank then makes no further collective call. */
static inline bool peri_h5_ranks_ok(peri_h5 *file, const peri_comm *comm) {
    if (peri_h5_ok(file))
        file->status = peri_comm_status(comm, file->error);
    return peri_h5_ok(file);
}

/* By this rank alone. */
void peri_h5_write_bulk(peri_h5 *file, peri_h5_bulk to, size_t first, size_t count,
                        const void *values);

/* Collective. The same for the rows of all ranks, in rank order, whose number it returns. `room`
 * must hold as many. All ranks compress, and the root writes, since HDF5 sets no space aside for a
 * chunk without being given its bytes. */
size_t peri_h5_write_gathered(peri_h5 *file, peri_h5_bulk to, size_t first, size_t count,
                              const void *values, void *room);

/* Makes at most PERI_H5_SLICE rows. It is called from many threads at once. */
typedef void peri_h5_row_maker(const void *context, size_t first, size_t count, void *values);

/* Writes all `count` rows of a compressed dataset, without ever holding them all. Collective
 * with `to.comm`, which needs more than one chunk. */
void peri_h5_generate(peri_h5 *file, peri_h5_bulk to, size_t count, peri_h5_row_maker *make,
                      const void *context);

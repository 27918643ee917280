/* Writes snapshots: GADGET's HDF5 layout, with a VTKHDF view of the same bytes. */
#pragma once

#include "model/catalog.h"
#include "model/dataset.h"
#include "model/sky.h"

enum { PERI_SNAPSHOT_FORMAT = 1 };

typedef struct peri_snapshot_options {
    bool acceleration, potential, sky;
    peri_sky_frame sky_frame;
    bool single_precision;
    int compression;    /* gzip level; 0 for none */
    const bool *groups; /* which groups to write; NULL for all */
    size_t dataset_count;
    peri_dataset datasets[PERI_MAX_EXTRAS];
} peri_snapshot_options;

/* Each array has a row for each well. */
typedef struct peri_snapshot_wells {
    size_t count;
    peri_vec3 *position;
    double *strength, *reach; /* the strength is 0 while a well is off */
} peri_snapshot_wells;

typedef struct peri_snapshot {
    double time, G;
    const char *spec; /* resolved */
    const peri_units *units;
    const peri_catalog *catalog;
    const peri_columns *heavy; /* in any id order */
    const double *heavy_potential;
    peri_snapshot_wells wells;
    /* Two rows of mass, x and v for each group. NULL unless orbits are conics. */
    const void *primaries;
    const peri_state *field_centre; /* NULL unless orbits are measured about it */
    peri_state origin; /* the particles are relative to it, so it is added to what is written */
    peri_state galaxy; /* the centre of the frame of sky coordinates, relative to `origin` */

    /* Light particles are fetched in slices, so that no second copy of them exists. `light` gives
     * all but their motion, which fetch_light writes to x, v and a of `slice`, for the rows from
     * `first`, a multiple of PERI_TILE. `potential` is NULL unless it is wanted. */
    const peri_columns *light;
    peri_share share;
    void (*fetch_light)(void *context, size_t first, const peri_columns *slice, double *potential);
    void *context;
} peri_snapshot;

/* NULL unless the ranks hold either role between them. */
static inline struct peri_comm *peri_snapshot_comm(const peri_snapshot *snapshot) {
    return snapshot->heavy->comm ? snapshot->heavy->comm : snapshot->share.comm;
}

/* All ranks of that communicator call it. The file does not depend on them. */
peri_status peri_snapshot_write(const char *path, const peri_snapshot *snapshot,
                                const peri_snapshot_options *options, peri_error *error);

/* NaN where there is no such snapshot. */
double peri_snapshot_time(const char *path);

/* About the size of one file before compression. */
double peri_snapshot_bytes(size_t particles, const peri_particles *all, const peri_catalog *catalog,
                           const peri_snapshot_options *options);

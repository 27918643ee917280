/* The state of a snapshot that is being written, shared by the files that write its parts. */
#pragma once

#include "io/hdf5/shared.h"
#include "io/hdf5/write.h"
#include "io/output/snapshot.h"

enum { PERI_MAX_FIELDS = 17 + PERI_MAX_EXTRAS };

typedef struct peri_snapshot_field {
    const char *name;
    size_t width;
    peri_dimension dimension;
    hid_t type;
    int kind;
} peri_snapshot_field;

typedef struct peri_ranked_row {
    uint64_t id;
    size_t row;
} peri_ranked_row;

typedef struct peri_snapshot_writer {
    peri_h5 file;
    const peri_snapshot *snapshot;
    const peri_snapshot_options *options;
    const peri_columns *columns[2]; /* by peri_role */
    peri_ranked_row *order[2];      /* by ascending id; NULL where the rows ascend already */
    size_t count[2];                /* the rows that are written */
    size_t field_count;
    peri_snapshot_field fields[PERI_MAX_FIELDS];

    /* Filled in as the particles are written. */
    double bounds[3][2];
    double too_large[PERI_MAX_FIELDS]; /* the largest magnitude beyond single precision, or 0 */
    double *labelled;                  /* for each label, 1 where its particle is written */
} peri_snapshot_writer;

static inline size_t peri_row_of_rank(const peri_snapshot_writer *writer, int role, size_t rank) {
    return writer->order[role] ? writer->order[role][rank].row : rank;
}

static inline bool peri_row_is_written(const peri_snapshot_writer *writer, int role, size_t row) {
    return !writer->options->groups || writer->options->groups[writer->columns[role]->group[row]];
}

static inline bool peri_snapshot_ranks_ok(peri_snapshot_writer *writer) {
    return peri_h5_ranks_ok(&writer->file, peri_snapshot_comm(writer->snapshot));
}

/* One unit of `dimension` in cm, g and s; 1 in nbody units. */
double peri_snapshot_cgs(const peri_units *units, peri_dimension dimension);

void peri_snapshot_list_fields(peri_snapshot_writer *writer);
void peri_snapshot_create_datasets(peri_snapshot_writer *writer); /* /PartTypeN */
void peri_snapshot_write_particles(peri_snapshot_writer *writer); /* into those, on all ranks */
void peri_snapshot_find_labels(peri_snapshot_writer *writer);     /* on all ranks */
void peri_snapshot_write_vtkhdf(peri_snapshot_writer *writer);    /* /VTKHDF */
void peri_snapshot_assist_vtkhdf(peri_snapshot_writer *writer); /* meanwhile, on the other ranks */
void peri_snapshot_write_catalog(peri_snapshot_writer *writer); /* /Periapse */

/* What the files that read GADGET-style HDF5 share. */
#pragma once

#include "io/h5_read.h"
#include "io/input_kind.h"

enum { PERI_GADGET_TYPES = PERI_H5_MOST_NUMBERS, PERI_GADGET_MOST_FILES = 1000000 };

/* From "name.3.hdf5" to "name.<index>.hdf5". False where the path has no such form. */
bool peri_gadget_name_part(peri_path *part, const char *path, size_t index);
double peri_gadget_part_number(const char *path);

/* Of all types, where `types` is 0. */
static inline bool peri_gadget_is_chosen(uint64_t types, int type) {
    return types == 0 || (types >> type & 1);
}

/* What holds for all files of a snapshot. */
typedef struct peri_gadget_header {
    bool ours;
    double time;
    double files;    /* 0 where it is not stated */
    double total;    /* particles of the chosen types in all files; 0 where it is not stated */
    char units[160]; /* in words */
    peri_input_scale scale;
} peri_gadget_header;

/* Logs what a user should know about the header. */
peri_gadget_header peri_gadget_read_header(peri_h5 *file, const peri_input_request *request);

/* The particles of one type in one file. The optional arrays have no rows where they are absent. */
typedef struct peri_gadget_block {
    size_t count;
    peri_role role;
    peri_h5_array x, v, mass, id, radius, group, spin, turn, shape;
    double common_mass; /* where there is no array of masses */
} peri_gadget_block;

peri_gadget_block peri_gadget_open_block(peri_h5 *file, int type, bool ours, bool light);

/* Where the wanted rows of a block go. There may be none. */
typedef struct peri_gadget_target {
    peri_columns rows;
    size_t first;     /* the row of the block that they start at */
    size_t *progress; /* counts the passes over datasets that found no fault */
} peri_gadget_target;

/* Groups are the file's own indices. */
void peri_gadget_read_block(peri_h5 *file, const peri_gadget_block *block, peri_input_scale scale,
                            const peri_gadget_target *target);

/* For our own snapshots. Groups without a particle in the file are left out of the catalog, and
 * peri_gadget_renumber_groups closes their gaps in the particles that were read. */
void peri_gadget_read_catalog(peri_h5 *file, uint64_t types, peri_input_survey *survey);
void peri_gadget_renumber_groups(peri_h5 *file, const peri_input_survey *survey,
                                 const peri_columns *rows);

void peri_gadget_read_hulls(peri_h5 *file, peri_catalog *catalog);

/* For a block that has been read. It also gives the quaternions a length of 1. */
void peri_gadget_check_shapes(peri_h5 *file, const peri_gadget_block *block, size_t hull_count,
                              const peri_gadget_target *target);

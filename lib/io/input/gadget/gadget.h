/* The parts of the GADGET readers: file sets, cosmology, headers and PartType groups. */
#pragma once

#include "base/portion.h"
#include "comm/reduce.h"
#include "io/hdf5/read.h"
#include "io/input/input.h"

enum { PERI_GADGET_MAX_FILES = 1000000 };

_Static_assert((int)PERI_PARTICLE_TYPES <= (int)PERI_H5_MAX_NUMBERS, "attributes list all types");

/* From "name.3.hdf5" to "name.<index>.hdf5", or likewise from "name.3". False where the path has no
 * such form. */
bool peri_gadget_name_part(peri_path *part, const char *path, size_t index);
double peri_gadget_part_number(const char *path);

/* The number of files that a binary file's header states; 0 for any other file. */
double peri_gadget_binary_files(const char *path);

typedef enum peri_gadget_h {
    PERI_OVER_H_IF_COMOVING,
    PERI_PERHAPS_OVER_H, /* surely so if comoving */
    PERI_OVER_H,
    PERI_WITHOUT_H
} peri_gadget_h;

/* As a header states them, or else 0. `matter` is NaN in a format that has no place for it. */
typedef struct peri_gadget_cosmology {
    double flag; /* whether it is comoving; -1 where that is not stated */
    double time, redshift, scale_factor, matter, box, h;
    peri_gadget_h units; /* of length and mass */
    bool peculiar;       /* velocities are peculiar ones, not divided by sqrt(a) */
} peri_gadget_cosmology;

/* Adds the factors of a and h to `scale`, and gives the snapshot's time in the run's units. */
peri_status peri_gadget_make_physical(const peri_input_request *request,
                                      const peri_gadget_cosmology *c, peri_input_scale *scale,
                                      double *time, peri_error *error);

/* The header, which is the same for all files of a snapshot. */
typedef struct peri_gadget_header {
    bool ours;
    double time;        /* as it is stated */
    double run_time, G; /* in the run's units; G is NaN where it is not stated */
    double files;       /* 0 where it is not stated */
    double total;       /* particles of the chosen types in all files; 0 where it is not stated */
    char units[160];    /* a description for the user */
    peri_input_scale scale;
    double expansion; /* the scale factor that a comoving file states; else 0 */
} peri_gadget_header;

/* Logs what a user should know about the header. */
peri_gadget_header peri_gadget_read_header(peri_h5 *file, const peri_input_request *request);

/* Of a type, from the parameters of the file's run, in this run's units. NaN where none is stated.
 */
double peri_gadget_softening(peri_h5 *file, const peri_gadget_header *header, int type);

/* The particles of one type in one file. The optional arrays have no rows where they are absent. */
typedef struct peri_gadget_block {
    size_t count;
    peri_role role;
    peri_h5_array x, v, mass, id, radius, group, spin, turn, shape;
    double common_mass; /* where there is no array of masses */
} peri_gadget_block;

peri_gadget_block peri_gadget_open_block(peri_h5 *file, int type, bool ours, bool light);

/* The rows that this rank scans for all: whole slices, since those are the chunks of our files. */
peri_portion peri_gadget_own_rows(const peri_comm *comm, size_t rows);

/* Whether GIZMO has split some of them, whose parts then share an id. Collective. */
bool peri_gadget_is_split(peri_h5 *file, peri_comm *comm, int type);

/* Groups are the file's own indices. Shapes are checked, and quaternions get a length of 1. */
void peri_gadget_read_block(peri_h5 *file, const peri_gadget_block *block, peri_input_scale scale,
                            size_t hull_count, const peri_input_target *target);

/* Reads those of the properties' columns that the type has as datasets. */
void peri_gadget_read_properties(peri_h5 *file, int type, const peri_gadget_block *block,
                                 peri_properties properties, peri_input_scale scale,
                                 const peri_input_target *target);

/* For our own snapshots: groups, names and softening. `length` is the factor to the run's units.
 * Groups without a particle in the file are left out of the catalog, and
 * peri_gadget_renumber_groups closes their gaps in the particles that were read. The first is
 * collective. */
void peri_gadget_read_catalog(peri_h5 *file, const peri_input_request *request, double length,
                              peri_input_info *info);
void peri_gadget_read_hulls(peri_h5 *file, peri_catalog *catalog);
void peri_gadget_renumber_groups(peri_h5 *file, const peri_input_info *info,
                                 const peri_columns *rows);

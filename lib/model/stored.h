/* Saves and loads the particles and their catalog in a checkpoint. A load fills structs that are
 * {0}. */
#pragma once

#include "base/archive.h"
#include "model/catalog.h"

/* A load takes the light ones that `share` leaves to this rank, and divides the heavy ones if
 * `heavy.comm` is set. */
peri_status peri_particles_state(peri_particles *particles, peri_archive *archive,
                                 peri_error *error);

/* The plain columns of rows that exist already. */
peri_status peri_rows_state(const peri_columns *columns, const char *scope, peri_archive *archive,
                            peri_error *error);

/* Separate from the rest, since checks can add their columns only once the particles exist. */
/* Checkpoints of earlier releases lack the columns whose names start with this. They stay zero. */
#define PERI_ACCURACY_COLUMN "accuracy_"
bool peri_extra_is_absent(peri_archive *archive, const char *scope, const char *name);

peri_status peri_extras_state(peri_particles *particles, peri_archive *archive, peri_error *error);

peri_status peri_catalog_state(peri_catalog *catalog, peri_archive *archive, peri_error *error);

/* Separate from the catalog, because a copy of a run borrows the hulls, which never change. */
peri_status peri_hulls_state(peri_catalog *catalog, peri_archive *archive, peri_error *error);

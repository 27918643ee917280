/* The particles of a scene, divided among the ranks: each role in even blocks, in rank order. */
#pragma once

#include "model/divided.h"
#include "scene/build.h"

typedef struct peri_division {
    size_t total[2];      /* by role */
    bool possible[2];     /* each rank could make its own block */
    peri_comm *comm[2];   /* the ranks that do so, or NULL */
    const char *obstacle; /* for the heavy particles, or NULL */
} peri_division;

/* It sets the light particles' share too. */
peri_division peri_division_plan(const peri_build *build);

/* Refuses a scene that is empty or too large. `columns` is the bytes of a particle of each role. */
peri_status peri_division_check_size(const peri_build *build, const peri_division *division,
                                     const double columns[2]);

/* The ranks among which the entry's members of a role are divided; NULL where this one has all. */
peri_comm *peri_division_comm(const peri_entry *entry, peri_role role);

/* This rank's rows of some of the entry's heavy members, with `comm` and `total` for those. */
peri_columns peri_division_slice(const peri_entry *entry, peri_portion members);

/* For sums that read no column: this rank's even block of all the entry's members, as only a count,
 * `comm` and `total`. `first` receives its first member. */
peri_columns peri_division_block(const peri_entry *entry, size_t *first);

/* The total mass of the rows of all ranks. All of them must call this function and those below. */
double peri_division_mass(const peri_entry *entry, peri_role role, const peri_columns *columns);

/* Turns the catalog's counts of some groups from this rank's into those of all. */
peri_status peri_division_sum_counts(const peri_build *build, peri_role role, int32_t first,
                                     int32_t count);

/* Of the ranks' errors, returns the one that came after the least `progress`. */
peri_status peri_division_first_error(const peri_build *build, peri_status status, size_t progress,
                                      peri_error *error);

/* Once the scene is complete: keeps only this rank's share if it was built undivided, and completes
 * the catalog. */
peri_status peri_division_finish(const peri_build *build);

/* The primary to which each particle's orbital elements refer: the groups it was set `around`, the
 * centre of its galaxy, or else the most massive heavy particle. */
#pragma once

#include "check/measure/measurement.h"

typedef struct peri_primary {
    double mass;
    peri_state state;
} peri_primary;

typedef struct peri_primaries {
    const peri_measurement *measurement;
    peri_primary *groups; /* the heavy part of each that is a primary */
    peri_primary *around; /* what each orbits */
    peri_primary heaviest;
    size_t heaviest_row;        /* PERI_NO_ROW unless this rank holds it */
    struct peri_portion *spans; /* scratch, for each group */
    bool *wanted;
} peri_primaries;

peri_status peri_primaries_create(peri_primaries *primaries, const peri_catalog *catalog,
                                  peri_error *error);
void peri_primaries_free(peri_primaries *primaries);
/* Collective where the heavy particles are divided. */
void peri_primaries_locate(peri_primaries *primaries, const peri_measurement *measurement);

/* Whether orbits are conics under this gravity. */
bool peri_has_conics(const peri_gravity *gravity);

/* Fills `table` with the primary of each group's heavy and then its light members, shifted by
 * `origin`. The most massive particle is listed as its own primary. */
void peri_primaries_list(const peri_primaries *primaries, peri_state origin, peri_primary *table);

/* The state of particle `i` about its primary. Returns G times both masses, or 0 without one. */
double peri_primaries_orbit(const peri_primaries *primaries, peri_role role,
                            const peri_columns *columns, size_t i, peri_state *relative);

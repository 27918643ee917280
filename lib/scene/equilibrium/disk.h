/* An exponential disk with a sech^2 vertical profile, in equilibrium. */
#pragma once

#include "scene/equilibrium/flattening.h"

extern const peri_table peri_disk_table;

/* Checks the keys against each other, and fills in the height. */
peri_status peri_disk_plan(peri_disk_config *config, peri_error *error);

typedef struct peri_disk {
    const peri_disk_config *config;
    const peri_quadrature *rule;
} peri_disk;

/* The disk's mass as if spread over spheres. It points to the disk, whose `rule` only the density
 * needs. */
peri_profile peri_disk_profile(const peri_disk *disk);

/* Writes x, v and mass of the members from `first` on. The potential must span the disk's profile,
 * and include neither the disk nor the fields. */
peri_status peri_disk_draw(const peri_disk_config *config, const peri_potential *potential,
                           const peri_flattening *flattening, peri_stream stream,
                           const peri_columns *columns, size_t first, peri_error *error);

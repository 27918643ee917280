/* The heaviest stars of a cluster with a mass function sink, and end as a pair within the
 * softening. A sample of the cluster at its start does not show that. */
#pragma once

#include "model/catalog.h"
#include "model/law.h"
#include "model/particles.h"

/* The step that resolves that pair in every large group of unequal masses, or infinity. */
double peri_heaviest_pair_step(const peri_columns *heavy, const peri_catalog *catalog,
                               const peri_law *law);

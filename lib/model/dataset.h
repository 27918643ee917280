/* An extra column of both roles that snapshots show. */
#pragma once

#include "base/units.h"

typedef struct peri_dataset {
    const char *name; /* NULL for none */
    peri_dimension dimension;
    size_t column;
} peri_dataset;

enum { PERI_MAX_DATASETS = 2 };

/* Integrals over a hull's volume. They read only its vertices and triangles. */
#pragma once

#include "model/hull.h"

typedef struct peri_bulk {
    double volume, area;
    peri_vec3 centre;
} peri_bulk;

peri_bulk peri_hull_bulk(const peri_hull *hull);

/* Sets `moments` and `principal`. */
PERI_MUST_USE peri_status peri_hull_find_axes(peri_hull *hull, peri_error *error);

/* The gravity of a host of many particles, averaged over circles about an axis. */
#pragma once

#include "base/vec3.h"

#include <stdbool.h>

/* Its table is filled lazily, so threads cannot share it. No result depends on earlier queries. */
typedef struct peri_extended_host peri_extended_host;

/* peri_build_extend_host makes one, as a single block. Set its unit axis before any query. The
 * first axis stays, since the table is for that. */
void peri_extended_set_axis(peri_extended_host *self, peri_vec3 axis);

/* Where the ranks hold the host between them, a query cannot fill the table, and only notes what it
 * lacks. So all ranks repeat their queries in `for (pass = {host}; peri_next_pass(&pass);)`, and
 * keep the answers of the last pass. Any other host, or NULL, takes one pass. */
typedef struct peri_query_pass {
    peri_extended_host *host;
    bool begun, last;
} peri_query_pass;

bool peri_next_pass(peri_query_pass *pass);

double peri_extended_mass(const peri_extended_host *self);

/* The inward acceleration at an offset from the centre, over that of a point with the same mass. */
double peri_extended_share(peri_extended_host *self, peri_vec3 offset);

/* The mean peri_law_size of its mass. */
double peri_extended_size(const peri_extended_host *self);

/* The square of a test particle's circular speed at a radius in the equatorial plane. */
double peri_extended_squared_speed(peri_extended_host *self, double radius);

/* How far the potential rises between two radii in that plane. */
double peri_extended_rise(peri_extended_host *self, double from, double to);

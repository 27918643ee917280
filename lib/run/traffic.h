/* What each MPI rank has counted of its work and its messages, for the summary. */
#pragma once

#include "base/json.h"
#include "sim/simulation.h"

/* Starts as {0}. */
typedef struct peri_traffic {
    int64_t *counts; /* on the root: of each rank in turn; NULL until they are gathered */
} peri_traffic;

/* Collective. It does nothing on a single rank. */
peri_status peri_traffic_gather(peri_traffic *self, const peri_simulation *simulation,
                                peri_error *error);
void peri_traffic_write(const peri_traffic *self, const peri_simulation *simulation,
                        peri_json *json);

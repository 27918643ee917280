/* What each MPI rank has counted of its work and its messages, for the summary. */
#pragma once

#include "base/json.h"
#include "sim/simulation.h"

/* Starts as {0}. */
typedef struct peri_traffic {
    /* The communicator's counts at the last charge, and their parts from steps and checks. */
    struct {
        int64_t operations, bytes, messages;
    } charged, stepping;
    int64_t *counts; /* on the root: of each rank in turn; NULL until they are gathered */
} peri_traffic;

/* Books the traffic since the last call. */
void peri_traffic_charge(peri_traffic *self, const peri_comm *comm, bool stepping);

/* Collective. It does nothing on a single rank. */
peri_status peri_traffic_gather(peri_traffic *self, const peri_simulation *simulation,
                                peri_error *error);
void peri_traffic_write(const peri_traffic *self, const peri_simulation *simulation,
                        peri_json *json);

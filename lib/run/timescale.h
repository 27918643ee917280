/* Chooses a step from the initial state, and warns of one that is too long. */
#pragma once

#include "integrate/integrator.h"
#include "run/config.h"

/* Fills in `time.step` where it was left out. */
void peri_review_step(const peri_config *config, const peri_particles *particles,
                      const peri_catalog *catalog, const peri_gravity *gravity,
                      const peri_log *log);

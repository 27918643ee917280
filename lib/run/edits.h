/* The only place where particles are edited: hooks find events, and this applies and books them. */
#pragma once

#include "run/simulation.h"

/* Puts the simulation's events in order, drops those that befell a particle after its removal,
 * shows the rest to the checks, and fills in the energy that they book. */
PERI_MUST_USE peri_status peri_apply_events(peri_simulation *simulation, peri_error *error);

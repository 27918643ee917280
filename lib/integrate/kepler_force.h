/* What the integrators that drift on conics ask of the force. */
#pragma once

#include "integrate/integrator.h"

/* Refuses any other force, in the name of `method`. */
PERI_MUST_USE peri_status peri_require_kepler_force(const peri_system *system, const char *method,
                                                    peri_error *error);

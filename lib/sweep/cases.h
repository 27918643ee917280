/* The two passes over the cases, both in worker processes. */
#pragma once

#include "sweep/sweep.h"

/* Reports the first case that is wrong. */
PERI_MUST_USE peri_status peri_cases_validate(peri_sweep *sweep, peri_error *error);

/* Runs the listed cases until all have a row in the journal, or the sweep is interrupted. */
PERI_MUST_USE peri_status peri_cases_run(peri_sweep *sweep, const size_t *indices, size_t count,
                                         peri_error *error);

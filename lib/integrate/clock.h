/* The times of a run in whole steps of equal length. */
#pragma once

#include "integrate/integrator.h"

/* A product, not a running sum, so that the time neither drifts nor depends on the batches. */
static inline double peri_time_of_step(const peri_system *system, int64_t step) {
    return system->start + (double)step * system->step;
}

/* The part of a step from the clock to `time`; zero where they differ by rounding alone. */
double peri_remainder_to(const peri_system *system, const peri_clock *clock, double time);

int64_t peri_last_step_by(const peri_system *system, double until);

/* A step is taken again at most this often to end at an impact. */
enum { PERI_MOST_CUTS = 8 };

/* That part of a step from `time`, but no less than a clock can tell from none. */
double peri_cut_step(double time, double step, double part);

PERI_MUST_USE peri_status peri_clock_state(peri_clock *clock, peri_archive *archive,
                                           peri_error *error);

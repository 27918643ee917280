/* Monitors the energy balance of a sample of the bodies, in the steps where errors are likely. */
#pragma once

#include "check/accuracy/monitored.h"

/* A large softened group models a smooth system, in which individual orbits matter less. */
bool peri_monitor_is_lenient(const peri_check_context *context, const peri_group *group);

/* Whether the energy of every light particle is known, so that each check judges all of them. */
static inline bool peri_monitor_knows_light(const peri_monitor *self) {
    return self->work.on || (self->context->statistics->conserved && !self->context->collides);
}

/* Free it also after a failure. */
peri_status peri_monitor_create(peri_monitor *self, const peri_check_context *context, double limit,
                                peri_error *error);
void peri_monitor_free(peri_monitor *self);
peri_observer peri_monitor_hook(peri_monitor *self);

void peri_monitor_begin(peri_monitor *self, const peri_measurement *initial);

/* In place of begin, after an edit: the bodies keep their errors, and their risks are assessed. */
void peri_monitor_take_over(peri_monitor *self, const peri_monitor *earlier,
                            const peri_measurement *now);

/* Call it at each check. Afterwards all ranks know the errors of every monitored body. */
void peri_monitor_review(peri_monitor *self, double time);

/* No further step is balanced. */
void peri_monitor_end(peri_monitor *self);

/* sample.c chooses the same bodies, which all ranks then have, on any number of ranks and at every
 * restart. */
bool peri_sample_is_possible(const peri_monitor *monitor);
peri_status peri_sample_choose(peri_monitor *monitor, peri_error *error);
/* The first monitored light body whose id is not below `id`, or the end of the list. */
peri_monitored *peri_sample_seek(const peri_monitor *monitor, uint64_t id);

peri_status peri_monitor_state(peri_monitor *self, peri_archive *archive, peri_error *error);

/* For the review of orbits: the step that one orbit needs, and the record of the fastest. */
#pragma once

#include "sim/choose/pulls.h"

/* The rare deep plunges in a large group do not set the step for all. */
#define DEEPEST_IN_LARGE_GROUP 0.05 /* of the present distance */

static inline bool in_large_group(const review *self, const particle *own) {
    const peri_group *group = &self->catalog->groups[own->group];
    return group->count[PERI_HEAVY] + group->count[PERI_LIGHT] > PERI_FEW_MEMBERS;
}

/* Whether a finding replaces that of `than`. Ties go by the order of a review on one rank. */
static inline bool peri_is_faster(double longest, int pass, size_t index, const review *than) {
    if (longest != than->longest)
        return longest < than->longest;
    return pass != than->found_in ? pass < than->found_in : index < than->fastest.index;
}

double peri_steps_per_radian(const review *self, const particle *own, double timescale);

/* `resolved` is the timescale that the chosen step is to resolve. */
void peri_note_orbit(review *self, double timescale, double resolved, const particle *own,
                     const particle *partner);

/* `other` is heavy. Where those are divided, all ranks call it for the same pair. */
void peri_note_pair(review *self, const particle *own, const particle *other);

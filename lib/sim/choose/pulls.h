/* For the review of orbits: pairs of particles, and which heavy particle pulls another most. */
#pragma once

#include "model/copies.h"
#include "sim/choose/orbit_review.h"

typedef peri_orbiter particle;
typedef peri_orbit_review review;

static inline particle orbiter_from(const review *self, peri_role role, const peri_particle *copy) {
    return (particle){.kind = role == PERI_HEAVY ? PERI_HEAVY_ORBITER : PERI_LIGHT_ORBITER,
                      .group = copy->group,
                      .index =
                          copy->index + (role == PERI_HEAVY ? 0 : self->particles->share.before),
                      .id = copy->id,
                      .state = copy->state,
                      .mass = copy->mass,
                      .radius = copy->radius};
}

static inline bool is_heavy(const particle *who) {
    return who->kind == PERI_HEAVY_ORBITER;
}

static inline peri_state pair_state(const particle *own, const particle *other) {
    return peri_relative(own->state, other->state);
}

static inline double size_of(const review *self, const particle *who) {
    const double *lengths = self->gravity->setup.law.by_group;
    return lengths ? lengths[who->group] : who->radius;
}

static inline double pair_size(const review *self, const particle *own, const particle *other) {
    return peri_law_join(&self->gravity->setup.law, size_of(self, own), size_of(self, other));
}

static inline double pair_gm(const review *self, const particle *own, double other_mass) {
    return fabs(self->gravity->setup.law.G) * ((is_heavy(own) ? own->mass : 0) + other_mass);
}

/* What the heavy particles do to one particle. One of them dominates a sum if it outweighs the
 * rest, and for the tide it must also be bound. */
typedef struct pulls {
    double acceleration, reach;
    peri_particle by_acceleration, by_tide; /* the index is PERI_NO_ROW where none dominates */
} pulls;

enum { MOST_PULLED = 32 };

/* Where the heavy particles are divided, all ranks call it for the same particles. */
void peri_pulls_on(const review *self, const particle *own, size_t count, pulls *found);

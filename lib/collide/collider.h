/* The collider: collisions, walls and the rotation of rigid bodies in a simulation. Heavy particles
 * are resolved by a hook after each step, and changed only when the simulation applies that. Light
 * particles that change no other are resolved and changed inside their tiles. */
#pragma once

#include "collide/body/rules.h"
#include "force/gravity.h"

/* All of it outlives the collider. */
typedef struct peri_collider_setup {
    const peri_method *collisions; /* without a kind where there are none */
    const peri_methods *walls;
    peri_particles *particles;
    const peri_catalog *catalog;
    const peri_gravity *gravity;
    struct {
        bool has_mass, has_radius, has_hull;
    } light; /* whether any light particle has, on any rank */
    size_t heavy_at_start;
    peri_events *events;
    const peri_log *log;
} peri_collider_setup;

typedef struct peri_collider peri_collider;

/* Whether all contacts keep the energy. `collisions` may be without a kind. */
bool peri_contacts_are_elastic(const peri_method *collisions, const peri_methods *walls);

/* Whether the light particles have to be resolved together, and so on one rank. */
bool peri_collisions_tie_light(const peri_collider_setup *setup);

/* Leaves NULL where nothing collides or tumbles. Free it also after a failure. */
peri_status peri_collider_create(peri_collider **collider, const peri_collider_setup *setup,
                                 peri_hooks *hooks, peri_error *error);
void peri_collider_free(peri_collider *self);

/* Warns of settings and initial states that are probably mistakes. */
peri_status peri_collider_review(peri_collider *self, peri_error *error);
/* Warns of overlaps, once the particles that enter later have been set aside as `waiting`.
 * `when` is as in "at the start". */
peri_status peri_collider_review_overlaps(peri_collider *self, const peri_particles *waiting,
                                          const char *when, peri_error *error);

/* Emits the deepest overlap that the contacts have left, as an unlisted event. */
peri_status peri_collider_report_overlaps(peri_collider *self, double time,
                                          const peri_exemption *exemption, peri_error *error);

/* Whether contacts can rest, or light particles collide with each other, so that an adaptive step
 * must not grow. */
bool peri_collider_limits_step(const peri_collider *self);

/* NULL, or why the light particles are resolved together after each step, as a clause. */
const char *peri_collider_light_together(const peri_collider *self);

/* Call it before each advance. Returns how many of `steps` that may take. */
int64_t peri_collider_prepare(peri_collider *self, int64_t steps, double time);

typedef struct peri_collision_changes {
    bool heavy, light;     /* in their motion or mass; removals are events */
    bool masses, absorbed; /* of heavy ones; by absorbing light ones */
    bool elastic;          /* bounces ought to keep the heavy ones' energy */
    bool coasting;         /* no force acts, so they change no acceleration */
    double written_off;    /* see peri_response_result */
} peri_collision_changes;

/* After an advance that has moved the clock to `time`: adds the events, and changes no motion. */
peri_status peri_collider_conclude(peri_collider *self, double time,
                                   peri_collision_changes *changes, peri_error *error);

/* Applies those changes. Call it before any row is removed. */
void peri_collider_apply(peri_collider *self);

/* Sums over heavy particles, about some origin. */
typedef struct peri_collision_sums {
    double kinetic;                               /* with that of the spins */
    peri_vec3 momentum, angular_momentum, moment; /* the last is mass times position */
} peri_collision_sums;

/* Replaces peri_collider_apply if no mass changes, and returns the change of the sums. */
peri_collision_sums peri_collider_apply_bounces(peri_collider *self, peri_state origin);

/* The work that moving the heavy particles has done against their present accelerations. */
double peri_collider_displacement_work(const peri_collider *self);

peri_status peri_collider_state(peri_collider *self, peri_archive *archive, peri_error *error);

/* Initial conditions: builds the particles from the spec's list of groups. */
#pragma once

#include "base/param.h"
#include "base/portion.h"
#include "comm/reduce.h"
#include "model/catalog.h"
#include "model/law.h"
#include "model/property.h"

/* A particle that enters after the start. */
typedef struct peri_insertion {
    double due;
    size_t row;         /* in the whole scene */
    int32_t host_group; /* it is placed relative to the hosts of this group; negative for none */
    int32_t depth;      /* of its chain of hosts: among those due at once, hosts come first */
} peri_insertion;

/* For each role, in the order of entry. Starts as {0}; its owner frees the arrays. */
typedef struct peri_schedule {
    size_t count[2];
    peri_insertion *insertions[2];
} peri_schedule;

extern const peri_family peri_scene_family;

typedef struct peri_dated_body {
    double time;          /* after the start, and not 0 */
    peri_state state;     /* at that time, relative to its centre */
    const double *centre; /* each planet's weight in that centre */
    size_t row;
} peri_dated_body;

typedef struct peri_propagation {
    double G, day; /* the length of a day */
    const peri_catalog *catalog;
    const peri_columns *planets; /* at the start; propagated ones hold a first guess */
    const peri_columns *moved;   /* `planets`, or light particles; receives the results */
    peri_dated_body *bodies;     /* the propagator sorts them */
    size_t count;
} peri_propagation;

/* Moves bodies from the epochs of their orbits to the start. The simulation provides it. */
typedef struct peri_propagator {
    peri_status (*propagate)(const void *context, const peri_propagation *task, peri_error *error);
    const void *context;
} peri_propagator;

typedef struct peri_scene_settings {
    uint64_t seed;
    const peri_units *units;
    peri_law *law;
    /* What the scene may change in `law`: take a snapshot's softening, or choose one, or its
     * kernel. */
    bool inherits_softening, chooses_softening, chooses_kernel;
    peri_methods fields;
    const struct peri_sky_frame *sky; /* NULL in nbody units */
    peri_properties properties;       /* it adds and fills their columns */
    bool forces_vary;                 /* with time */
    bool interacting; /* false where no force acts between particles, so that they may coincide */
    bool recenter;
    /* NULL where fields or walls fix the frame. Otherwise it receives the origin of the particles'
     * coordinates, which is zero unless they would lose digits. */
    peri_state *frame_origin;
    bool collides[2]; /* particles of this role with each other */
    double start, end;
    double *today;      /* the key time.today, which a stream fills in; may be NULL */
    const char **epoch; /* the key time.epoch, which files fill in; may be NULL */
    const peri_origin *time_origin;
    peri_propagator propagator; /* {0} leaves bodies of other dates on two-body orbits */
    peri_schedule *schedule;    /* receives the particles that enter later; may be NULL */
    bool solid;          /* particles collide or meet walls, so they have a radius and a spin */
    bool spins;          /* a force changes spins, so all particles have one */
    double least_radius; /* for particles without a radius */
    const peri_origin *origin; /* of the section that holds `recenter`; may be NULL */
    const peri_log *log;
    peri_comm *comm; /* divides the light particles, unless some enter later; or NULL */
    /* `heavy_comm` divides the heavy particles, unless `obstacle` gives a reason for their count.
     * Without that function they stay whole. */
    peri_comm *heavy_comm;
    const char *(*obstacle)(const void *context, size_t count);
    const void *context;
    peri_text *findings; /* receives a full report on each file; NULL for a brief log */
    /* A scene is refused where its particles need more than `memory` bytes, with `overhead` more
     * for each particle of a role than its columns take. */
    double memory, overhead[2];
    double divided_overhead[2]; /* in its place, where the ranks divide the heavy particles */
} peri_scene_settings;

/* `G` is NaN where the spec gives none, and stays so unless a file states another than Newton's. */
peri_status peri_scene_choose_G(const peri_methods *groups, const peri_units *units, double *G,
                                const peri_log *log, peri_error *error);

/* Writes the defaults that it chooses, such as names, back to `groups`, from `arena`. The caller
 * frees `particles` and `catalog`, also after a failure. */
peri_status peri_scene_build(const peri_methods *groups, const peri_scene_settings *settings,
                             peri_arena *arena, peri_particles *particles, peri_catalog *catalog,
                             peri_error *error);

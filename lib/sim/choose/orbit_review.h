/* What a review of the orbits is given, and what it finds. */
#pragma once

#include "integrate/integrator.h"

typedef enum peri_orbiter_kind {
    PERI_HEAVY_ORBITER,
    PERI_LIGHT_ORBITER,
    PERI_MEAN_FIELD,
    PERI_FIELDS
} peri_orbiter_kind;

/* A copy of a particle, which another rank may hold, or else the kind of what a particle orbits. */
typedef struct peri_orbiter {
    peri_orbiter_kind kind;
    int32_t group;
    size_t index; /* among those of its role on all ranks */
    uint64_t id;
    peri_state state;
    double mass, radius;
} peri_orbiter;

/* A timescale is the time in which a path turns by a radian: a period over 2 pi, for a circle. */
typedef struct peri_orbit_review {
    const peri_particles *particles;
    const peri_catalog *catalog;
    const peri_gravity *gravity;
    peri_stepping stepping;
    int order;
    bool follows_passages; /* close ones come out right at any step */
    bool collides;         /* no pair comes closer than the sum of its radii */
    bool smooth;           /* only the orbits of and about single bodies count */
    bool all_conics;       /* Kepler steps are taken to follow any orbit, as in format version 1 */
    double start, direction, duration;

    size_t heaviest; /* index */
    double largest_mass, outstanding_mass;
    size_t body_stride; /* one in so many of the outstanding members of large groups is reviewed */
    int pass;           /* counts the passes over the particles */

    /* The findings, which are the same on all ranks in the end. */
    double step;     /* that resolves what has been seen */
    double longest;  /* beyond which the fastest orbit is lost */
    double advised;  /* for that orbit */
    double shortest; /* its timescale */
    peri_orbiter fastest, partner;
    int found_in; /* of equally fast orbits, the first in the first pass is named */
} peri_orbit_review;

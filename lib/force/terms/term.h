/* A force term is any acceleration beside the Newtonian sum over heavy particles: an external
 * field, a well, relativity or an effect. Integrators, the step rules and the checks ask for its
 * traits and operations, never for its name. */
#pragma once

#include "base/archive.h"
#include "base/param.h"
#include "kernel/kernel.h"
#include "model/catalog.h"
#include "model/property.h"

#define PERI_NO_SOURCE UINT64_MAX

typedef enum peri_trait {
    /* Every term has one of these three. An external field depends on place and time alone, has a
     * potential, and takes no reaction. A correction belongs to the mutual gravity: it reads the
     * Newtonian accelerations and conserves totals of its own. An effect does work, which is
     * booked. */
    PERI_EXTERNAL = 1,
    PERI_CORRECTION = 2,
    PERI_DOES_WORK = 4,
    PERI_ANY_TERM = PERI_EXTERNAL | PERI_CORRECTION | PERI_DOES_WORK,

    /* An effect with `changes`: of the masses of the bodies it acts on, or of its source's spin. */
    PERI_CHANGES_MASS = 1 << 20,
    PERI_CHANGES_SPIN = 1 << 21,

    PERI_USES_VELOCITY = 8,
    PERI_CENTRED = 16,      /* it attracts towards its `position` */
    PERI_UNBOUNDED = 32,    /* its potential has no zero far away, so "bound" has no meaning */
    PERI_LOCAL = 64,        /* it acts within a reach that a step could jump; see `limits` */
    PERI_VARIES = 128,      /* its potential changes with time */
    PERI_REACTS = 256,      /* its source takes the reaction from heavy particles */
    PERI_ALL_PAIRS = 512,   /* each heavy particle that it acts on is a source for the others */
    PERI_FIXED_FRAME = 1024 /* an effect without a source, for which the axes of the scene count */
} peri_trait;

/* One term of a run. */
typedef struct peri_term {
    const struct peri_term_kind *kind;
    const peri_method *method; /* its keys in the spec */
    size_t index;              /* in its list there */
    unsigned traits[2];        /* by role; 0 where it acts on none of that role */
    uint64_t source;           /* the id of the heavy body that exerts it, or PERI_NO_SOURCE */
    size_t column;             /* the first of its extra columns */
    void *own;
    /* Of an effect. Its name is its type, with "-2" for the second of that type. */
    char name[32];
    peri_properties properties; /* one for each of its columns */
    double work;                /* what it has given the heavy particles so far */
    peri_vec3 angular_impulse;
} peri_term;

typedef struct peri_term_setup {
    const peri_law *law;
    const peri_units *units;
    const peri_kernels *kernels;
    peri_particles *particles;
    const peri_catalog *catalog;
    bool restored; /* the particles come from a checkpoint, with the values of their columns */
    const peri_log *log;
    const struct peri_terms *terms;       /* for an effect that reads the fields */
    struct peri_light_speed *light_speed; /* for the function below */
} peri_term_setup;

/* For `configure`: force.speed_of_light, or else that of the units. In nbody units without it, the
 * refusal points at `key` of `origin`. */
peri_status peri_speed_of_light(const peri_term_setup *setup, const peri_origin *origin,
                                const char *key, double *c, peri_error *error);

enum { PERI_OWN_PASSES = 2 };

/* The moment at which a term is evaluated. */
typedef struct peri_term_context {
    double G, time;
    double switch_time; /* decides which terms are switched on */
    double lag;         /* how far in time the velocities are behind the positions */
    bool implicit;      /* the effect solves for v + lag a(v) itself, in PERI_OWN_PASSES */
    peri_vec3 anchor;   /* the initial barycentre */
    peri_role role;
    void *record; /* what the heavy particles of this moment leave for the light ones */
} peri_term_context;

/* The same for the nodes of a Gauss-Radau step, which moves all heavy bodies or one light one. */
typedef struct peri_term_nodes {
    const peri_radau_kernels *kernels;
    double G, time, step;
    int iteration; /* of the corrector, from 0 in each attempt */
    peri_role role;
    const peri_columns *columns, *heavy;
    size_t row, count; /* the rows of `columns` that move */
    const peri_radau_motion *motions;
    /* The term adds to `evaluated` of the bodies. They are the tangents where there are `changes`.
     */
    const peri_radau_motion *changes;
    peri_radau_body *bodies;
    size_t source; /* a heavy row, or PERI_NO_ROW */
    const peri_radau_motion *source_motion, *source_change;
    void *const *records;            /* for each node */
    const peri_radau_place *weighed; /* the heavy bodies' gm at the nodes; NULL unless it changes */
} peri_term_nodes;

/* Energy, momentum and angular momentum that a term holds, or has given to the heavy particles. The
 * internal values are those about the barycentre of an isolated system. */
typedef struct peri_term_totals {
    double energy, internal_energy;
    peri_vec3 momentum, angular_momentum;
    double kinetic; /* what it holds beside `energy`, which counts as potential */
} peri_term_totals;

/* One step of the heavy particles, for which work is to be booked. */
typedef struct peri_term_step {
    const peri_step_interval *heavy;
    double G;
    double start; /* of the run */
    bool isolated;
    bool kicks_at_ends;  /* the method took the forces at the two ends alone */
    const peri_law *law; /* not for `work`; NULL where particles do not attract */
} peri_term_step;

/* One particle in that step. Its energy is taken about a host, or else in a moving frame. */
typedef struct peri_term_orbit {
    const peri_step_interval *own; /* `heavy` itself for a heavy particle */
    size_t row, host;
    peri_vec3 frame_velocity;
} peri_term_orbit;

/* How a local term limits the steps. */
typedef struct peri_term_limits {
    /* The first time strictly beyond `time`, along the sign of `direction`, at which it switches or
     * its path has a corner; or an infinity. */
    double (*next_switch)(const peri_term *term, double time, double direction);
    double (*next_corner)(const peri_term *term, double time, double direction);
    /* The longest step from here that cannot jump over it. */
    double (*longest_step)(const peri_term *term, const peri_term_context *context,
                           peri_kinematics particle);
    /* The square of its peak acceleration, if a step from `x` may feel it. Errors are measured
     * against that, since the acceleration itself fades to zero at the edge. */
    double (*squared_peak)(const peri_term *term, const peri_term_context *context, peri_vec3 x);
    /* The shortest time in which it turns the path of a particle with this speed. */
    double (*timescale)(const peri_term *term, double speed);
    /* Raises a length and a speed to those of the motion that it can start. */
    void (*raise_scales)(const peri_term *term, double *length, double *speed);
    peri_status (*check_step)(const peri_term *term, double start, double step, peri_error *error);
} peri_term_limits;

typedef struct peri_mass_flow {
    double mass, rate;
} peri_mass_flow;

typedef struct peri_term_review {
    const peri_columns *heavy;
    const peri_catalog *catalog;
    double time, step; /* the step is that of this time, or 0 */
    double end;        /* of the run */
} peri_term_review;

/* How a term changes the heavy bodies themselves. Their columns hold the values at the end of the
 * latest step. A term that sets masses has `mass_at`, and one that sets a spin has the last two. */
typedef struct peri_term_changes {
    /* Goes on from the values in the columns, at the start and after an edit. */
    void (*adopt)(const peri_term *term, const peri_term_context *context,
                  const peri_columns *heavy);
    /* Refuses a state from which the run cannot go on. */
    peri_status (*review)(const peri_term *term, const peri_term_review *run, peri_error *error);
    /* False for a body whose mass it leaves alone. */
    bool (*mass_at)(const peri_term *term, const peri_columns *heavy, size_t row, double time,
                    peri_mass_flow *flow);
    /* In place of `work`. It takes the spin in `heavy` through the step too. */
    peri_term_totals (*evolve)(const peri_term *term, const peri_term_step *step,
                               const peri_columns *heavy);
    double (*longest_step)(const peri_term *term);
} peri_term_changes;

/* Only `accelerate` is required, and the fields that are formulas lack even that: see `fields` in
 * terms.h. */
typedef struct peri_term_kind {
    peri_kind info;
    unsigned traits;
    size_t own_size;

    /* The first runs before the scene is built, and the second after that. */
    peri_status (*configure)(peri_term *term, const peri_term_setup *setup, peri_error *error);
    peri_status (*attach)(peri_term *term, const peri_term_setup *setup, peri_error *error);
    peri_status (*state)(peri_term *term, peri_archive *archive, peri_error *error);

    /* Adds to a, and to da where there is a tangent. A correction allows for the lag itself;
     * effects are given the present velocities. */
    void (*accelerate)(const peri_term *term, const peri_term_context *context,
                       const peri_columns *columns);
    size_t (*record_size)(const peri_term *term, size_t heavy);
    /* Completes the record, once the heavy particles have their whole accelerations. */
    void (*record)(const peri_term *term, const peri_term_context *context,
                   const peri_columns *heavy);
    /* The velocities of light particles lag by `context->lag`, although the heavy ones' did not. */
    void (*lag_record)(const peri_term *term, const peri_term_context *context);

    /* For all but external fields. */
    void (*accelerate_nodes)(const peri_term *term, const peri_term_nodes *nodes);
    /* Whether a light particle needs the next, or else only the motion of the source. */
    bool (*needs_all_heavy)(const peri_term *term);
    /* Fills in the record of one node from the heavy bodies there, for a light particle. */
    void (*record_node)(const peri_term *term, const peri_term_context *context,
                        const peri_columns *heavy);

    /* Adds to each row's entry the change of the source's `gm` that amounts to the term's central
     * part, so that a Kepler drift can take that in. */
    void (*offset_gm)(const peri_term *term, double gm, const peri_columns *columns,
                      double *offsets);

    /* Adds the potential of an external field, or of a conservative effect, which books no work. */
    void (*add_potential)(const peri_term *term, const peri_term_context *context,
                          const peri_columns *columns, double *potential);
    /* Adds to the conserved totals of the heavy particles, after `accelerate`. It fails where they
     * have left the term's range of validity. */
    peri_status (*add_totals)(const peri_term *term, const peri_term_context *context,
                              const peri_columns *heavy, const peri_catalog *catalog,
                              peri_term_totals *totals, peri_error *error);
    /* What a correction adds to the specific energy of a light particle, and of a lone pair. */
    double (*light_energy)(const peri_term *term, const void *record, peri_state state);
    double (*pair_energy)(const peri_term *term, double gm, peri_state relative);
    /* 1 / c^2 if it is the pair term of model/post_newtonian.h about the body with this id, which
     * the kernel for a few planets has built in. Otherwise 0. */
    double (*built_in)(const peri_term *term, uint64_t star);

    /* What it has done in a step: to the heavy particles' totals, and to one specific energy. */
    peri_term_totals (*work)(const peri_term *term, const peri_term_step *step);
    double (*work_on)(const peri_term *term, const peri_term_step *step,
                      const peri_term_orbit *orbit);
    /* As `work` and with its bits, for each step of a run. `like` has no interval. Only a formula
     * of the motion has it, and the kernel for a few planets may call that formula. */
    void (*work_in_run)(const peri_term *term, const peri_term_step *like, const peri_step_run *run,
                        peri_term_totals each[]);
    /* The largest |da/dv| among the particles, which is one over their shortest damping time. */
    double (*damping_rate)(const peri_term *term, const peri_term_context *context,
                           const peri_columns *heavy, const peri_columns *columns);

    const peri_term_limits *limits;
    const peri_term_changes *changes;
} peri_term_kind;

static inline const void *peri_term_config(const peri_term *term) {
    return term->method->config;
}

/* PERI_NO_ROW where it has no source, or that has left the run. */
static inline size_t peri_term_source_row(const peri_term *term, const peri_columns *heavy) {
    for (size_t i = 0; term->source != PERI_NO_SOURCE && i < heavy->count; i++)
        if (heavy->id[i] == term->source)
            return i;
    return PERI_NO_ROW;
}

static inline peri_vec3 peri_node_of(const peri_radau_nodes nodes[3], size_t n) {
    return (peri_vec3){nodes[0].at[n], nodes[1].at[n], nodes[2].at[n]};
}

static inline void peri_put_node(peri_radau_nodes nodes[3], size_t n, peri_vec3 value) {
    nodes[0].at[n] = value.x;
    nodes[1].at[n] = value.y;
    nodes[2].at[n] = value.z;
}

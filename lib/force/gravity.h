/* Everything that accelerates a particle: the force method and the force terms. */
#pragma once

#include "force/force.h"
#include "force/terms/fields/field.h"
#include "force/terms/terms.h"
#include "model/gather.h"

typedef struct peri_gravity {
    const peri_force_kind *kind;
    peri_force_setup setup;
    peri_terms terms;
    peri_methods fields; /* the keys of the external terms */
    int order;           /* of the integrator; lagging velocities are caught up to that order */
    peri_vec3 anchor;
    /* Positions and velocities count from this point, which stood at origin.x at `origin_time` and
     * coasts. It is zero unless the scene is so far or so fast that it would lose digits. Only
     * output adds it back. */
    peri_state origin;
    double origin_time;
    /* Stages take the terms' switches as they are within these times. A switch at the end of a step
     * then belongs wholly to the next one, and costs no order of accuracy. */
    peri_span era;
    void *shared; /* for `setup` */
} peri_gravity;

/* Takes the size of the scene and the zero of uniform potentials from the initial particles. */
void peri_gravity_anchor(peri_gravity *gravity, const peri_particles *particles);
peri_status peri_gravity_state(peri_gravity *gravity, peri_archive *archive, peri_error *error);

/* A view with the mutual gravity alone, and its corrections if they are wanted. */
peri_gravity peri_gravity_mutual(const peri_gravity *gravity, bool with_corrections);

static inline bool peri_gravity_has(const peri_gravity *gravity, unsigned traits) {
    return peri_terms_have(&gravity->terms, traits);
}

/* Whether the forces are the same in every inertial frame. */
static inline bool peri_gravity_isolated(const peri_gravity *gravity) {
    return !peri_gravity_has(gravity, PERI_EXTERNAL | PERI_FIXED_FRAME);
}

/* Whether all particles move on straight lines. */
static inline bool peri_gravity_is_absent(const peri_gravity *gravity) {
    return gravity->kind->inert && !peri_gravity_has(gravity, PERI_ANY_TERM);
}

/* A particle's state as output shows it. */
peri_state peri_gravity_in_scene(const peri_gravity *gravity, double time, peri_state state);

static inline bool peri_gravity_is_shifted(const peri_gravity *gravity) {
    return peri_norm(gravity->origin.x) + peri_norm(gravity->origin.v) > 0;
}

static inline peri_term_context peri_gravity_context(const peri_gravity *gravity, double time) {
    return (peri_term_context){.G = gravity->setup.law.G,
                               .time = time,
                               .switch_time =
                                   peri_min(gravity->era.to, peri_max(gravity->era.from, time)),
                               .anchor = gravity->anchor};
}

static inline bool peri_gravity_attracts(const peri_gravity *gravity) {
    return !gravity->kind->inert && gravity->setup.law.G > 0;
}

/* Whether the force is a smooth function of the positions, right to the rounding of doubles. */
static inline bool peri_gravity_is_exact(const peri_gravity *gravity) {
    const bool in_double =
        gravity->setup.precision == PERI_DOUBLE || gravity->setup.law.exponent != 2;
    return gravity->kind->inert || (gravity->kind->pairwise && in_double);
}

/* Whether the potential is zero far away, so that a negative energy means a bound particle. */
static inline bool peri_gravity_has_zero(const peri_gravity *gravity) {
    return !peri_gravity_has(gravity, PERI_UNBOUNDED) &&
           (gravity->kind->inert || gravity->setup.law.exponent > 1);
}

/* The heavy row that the first centred field follows, or PERI_NO_ROW. */
size_t peri_fields_body(const peri_gravity *gravity, const peri_columns *heavy);
/* The centre of that field and its velocity. Without the body it is where that started, at rest. */
peri_state peri_fields_state(const peri_gravity *gravity, const peri_columns *heavy);

/* These add the fixed external fields alone. They need no padding, and no column but x. */
void peri_add_fields(const peri_gravity *gravity, double time, const peri_columns *columns);
void peri_add_field_potential(const peri_gravity *gravity, double time, const peri_columns *columns,
                              double *potential);

/* The fields that `terms.fields` does not hold, such as wells. */
static inline bool peri_has_other_fields(const peri_gravity *gravity) {
    size_t formulas = gravity->terms.fields.count;
    PERI_EACH_MOVING (field, &gravity->terms.moving)
        formulas += field->set.count;
    return gravity->fields.count > formulas;
}

void peri_add_other_fields(const peri_gravity *gravity, double time, const peri_columns *columns);

/* The largest |da/dv| that a term gives any of these particles. */
double peri_damping_rate(const peri_gravity *gravity, const peri_term *term, double time,
                         const peri_particles *particles);

/* The forces of one moment. Once it has accelerated the heavy particles it can accelerate any light
 * ones, also after the heavy ones have moved on. Potentials leave out the terms, and may be NULL.
 */
typedef struct peri_force_snapshot {
    const peri_gravity *gravity;
    double time;
    void *instance;
    size_t sources; /* the heavy particles that it was made for */
    bool divided;   /* among ranks, in the latest sum */
    /* For terms that use velocities. Before accelerating the heavy particles, set how far in time
     * the velocities of both roles are behind the positions. peri_accelerate_all takes it as 0. */
    double lag;
    void **records;  /* for each term; NULL where all are external */
    double *scratch; /* for effects on the heavy particles */
    double *masses;  /* of this moment; NULL where no term changes them */
    /* These are NULL unless fields follow bodies. */
    double *pulling; /* the masses that the force method sums */
    struct peri_moving_centre *centres;
} peri_force_snapshot;

/* Free it also after a failure. */
peri_status peri_force_snapshot_create(peri_force_snapshot *forces, const peri_gravity *gravity,
                                       size_t heavy, peri_error *error);
void peri_force_snapshot_free(peri_force_snapshot *forces);

peri_status peri_accelerate_heavy(peri_force_snapshot *forces, double time,
                                  const peri_columns *heavy, double *potential, peri_error *error);
/* After that, for other velocities alone. Under effects it spares the force method. */
peri_status peri_accelerate_heavy_again(peri_force_snapshot *forces, const peri_columns *heavy,
                                        peri_error *error);
/* Adds all terms but the fields to accelerations that a kernel has summed by itself. */
void peri_add_terms_to_heavy(peri_force_snapshot *forces, double time, const peri_columns *heavy);
/* Only the ascending `rows`, without lag, and without corrections. */
peri_status peri_accelerate_some(peri_force_snapshot *forces, double time,
                                 const peri_columns *heavy, const uint32_t *rows, size_t count,
                                 bool for_light, peri_error *error);
/* For light particles whose velocities lag, where those of the heavy ones did not. */
void peri_force_snapshot_set_lag(peri_force_snapshot *forces, double lag);
/* One tile. Beside divided heavy particles only the collective function after it will do. */
void peri_accelerate_light(const peri_force_snapshot *forces, const peri_columns *tile,
                           double *potential);
peri_status peri_accelerate_all_light(const peri_force_snapshot *forces, const peri_columns *light,
                                      double *potential, peri_error *error);
/* Gathers up to a tile of light rows, and returns them with their new accelerations. Their
 * velocities are caught up by `lag` times their old accelerations. `summed` is NULL, or the same
 * particles with the accelerations that the force method has already given them. */
peri_columns peri_accelerate_rows(const peri_force_snapshot *forces, peri_gathered *room,
                                  const peri_columns *light, const peri_columns *summed,
                                  const uint32_t *rows, size_t count, double lag);
peri_status peri_accelerate_all(peri_force_snapshot *forces, double time,
                                const peri_particles *particles, peri_error *error);

/* Adds the fields of the snapshot's moment, fixed and moving, to a tile. `rows` tells which heavy
 * particles it holds, and is NULL for light ones. */
void peri_add_all_fields(const peri_force_snapshot *forces, const peri_columns *tile,
                         const uint32_t *rows);

/* After peri_accelerate_heavy with potentials: the particles with their accelerations from the
 * force method and the fields. */
peri_columns peri_without_effects(const peri_force_snapshot *forces, const peri_columns *heavy);
/* After the same: what the terms add to the conserved totals, and to a light particle's energy. */
peri_status peri_force_snapshot_totals(const peri_force_snapshot *forces, const peri_columns *heavy,
                                       const peri_catalog *catalog, peri_term_totals *totals,
                                       peri_error *error);
double peri_force_snapshot_light_energy(const peri_force_snapshot *forces, peri_state state);
void peri_add_effect_potentials(const peri_force_snapshot *forces, peri_role role,
                                const peri_columns *columns, double *potential);

/* The work of one force on one tile, as peri_parallel counts it. */
double peri_tile_cost(size_t heavy);

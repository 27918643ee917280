/* Measures the particles at one moment, for checks, diagnostics and snapshots alike. */
#pragma once

#include "force/gravity.h"
#include "force/terms/fields/followed.h"
#include "model/moment.h"

/* Totals over the heavy particles, in the frame of the scene. */
typedef struct peri_totals {
    double kinetic, potential;
    peri_vec3 momentum, angular_momentum;
    /* About the barycentre where the system is isolated, so that a drift hides no error. */
    double internal_kinetic;
    peri_vec3 internal_angular_momentum;
    double momentum_size, angular_momentum_size; /* the sums of the magnitudes */
    double potential_rounding; /* the change of a field's energy by rounding the positions */
} peri_totals;

typedef struct peri_measurement {
    const peri_gravity *gravity;
    const peri_catalog *catalog;
    peri_comm *comm; /* NULL unless the light particles are divided among ranks */
    peri_moment moment;
    peri_state centre;          /* the barycentre */
    const peri_columns *bodies; /* in which every rank finds those that fields follow */
    peri_followed followed;

    bool has_potentials; /* the members below are up to date */
    peri_totals totals;
    double *potential; /* at each heavy particle, with the fields */
    double *field_potential;
    peri_force_snapshot frame;
    peri_columns scratch; /* receives the accelerations that are computed with the potentials */
    /* Beside divided heavy particles, those of the light ones. `mass` holds their potentials. */
    peri_columns light_scratch;
} peri_measurement;

/* The ranks that divide either role, for maxima. A role that is not divided is on all of them. */
static inline peri_comm *peri_measured_comm(const peri_measurement *self) {
    return self->comm ? self->comm : self->moment.heavy->comm;
}

/* Free the measurement also after a failure. */
peri_status peri_measurement_create(peri_measurement *self, const peri_gravity *gravity,
                                    const peri_catalog *catalog, size_t heavy, peri_error *error);
void peri_measurement_free(peri_measurement *self);

void peri_measurement_begin(peri_measurement *self, const peri_moment *moment);

/* Finds the potentials and totals, once for each moment. It costs a force evaluation. */
peri_status peri_measure_potentials(peri_measurement *self, peri_error *error);

/* The heavy particles, with the accelerations from peri_measure_potentials. */
peri_columns peri_measured_heavy(const peri_measurement *self);

/* The same for the light ones, but only where the heavy ones are divided. */
peri_columns peri_measured_light(const peri_measurement *self);

/* -2K / W about the barycentre; it needs the potentials. NaN if W, the sum of m x . a, is 0. */
double peri_virial_ratio(const peri_measurement *self);

typedef struct peri_visitor {
    /* Called from many threads at once. `first` is the tile's row among the light particles. */
    void (*visit)(void *context, const peri_columns *tile, size_t first, const double *potential);
    void *context;
    bool with_potential; /* needs peri_measure_potentials */
} peri_visitor;

/* Visits the light particles from row `first`, a multiple of PERI_TILE, at the moment's time. */
void peri_visit_light(const peri_measurement *self, size_t first, size_t count,
                      const peri_visitor *visitor);

/* Visits the heavy particles, as one tile, and then all light ones. */
void peri_visit_all(const peri_measurement *self, const peri_visitor *heavy,
                    const peri_visitor *light);

#include "check/measure/measurement.h"

#include "base/parallel.h"
#include "model/divided.h"
#include "model/rigid.h"

peri_status peri_measurement_create(peri_measurement *self, const peri_gravity *gravity,
                                    const peri_catalog *catalog, size_t heavy, peri_error *error) {
    *self = (peri_measurement){.gravity = gravity, .catalog = catalog};
    self->potential = peri_alloc(peri_padded(heavy), sizeof(double), error);
    self->field_potential = peri_alloc(heavy, sizeof(double), error);
    PERI_NEED(self->potential && self->field_potential);
    PERI_TRY(peri_columns_create(&self->scratch, heavy, false, error));
    return peri_force_snapshot_create(&self->frame, gravity, heavy, error);
}

void peri_measurement_free(peri_measurement *self) {
    peri_free(self->potential);
    peri_free(self->field_potential);
    peri_columns_free(&self->scratch);
    peri_columns_free(&self->light_scratch);
    peri_force_snapshot_free(&self->frame);
}

void peri_measurement_begin(peri_measurement *self, const peri_moment *moment) {
    self->moment = *moment;
    self->has_potentials = false;
    (void)peri_barycentre(moment->heavy, &self->centre);
    self->bodies =
        peri_followed_bodies(&self->followed, &self->gravity->terms.moving, moment->heavy);
}

/* The places of the sums of motion. The last two need no compensation. */
enum {
    KINETIC,
    INTERNAL_KINETIC,
    MOMENTUM,
    ANGULAR = MOMENTUM + 3,
    INTERNAL_ANGULAR = ANGULAR + 3,
    MOMENTUM_SIZE = INTERNAL_ANGULAR + 3,
    ANGULAR_SIZE,
    MOTION_SUMS
};

static inline void put_terms(double terms[3], double factor, peri_vec3 vector) {
    terms[0] = factor * vector.x;
    terms[1] = factor * vector.y;
    terms[2] = factor * vector.z;
}

static peri_vec3 vector_at(const double sums[3]) {
    return (peri_vec3){sums[0], sums[1], sums[2]};
}

typedef struct motion_job {
    const peri_measurement *self;
    peri_state origin;
    bool shifted;
} motion_job;

static inline __attribute__((always_inline)) void motion_terms(const void *context, size_t row,
                                                               double *terms) {
    const motion_job *job = context;
    const peri_moment *moment = &job->self->moment;
    const double mass = moment->heavy->mass[row];
    const peri_state held = peri_state_of(moment->heavy, row);
    const peri_state about = peri_relative(held, job->origin);
    const peri_state own =
        job->shifted ? peri_gravity_in_scene(job->self->gravity, moment->time, held) : held;
    const double speed2 = peri_dot(own.v, own.v), about2 = peri_dot(about.v, about.v);
    terms[KINETIC] = 0.5 * mass * speed2;
    terms[INTERNAL_KINETIC] = 0.5 * mass * about2;
    put_terms(terms + MOMENTUM, mass, own.v);
    put_terms(terms + ANGULAR, mass, peri_cross(own.x, own.v));
    put_terms(terms + INTERNAL_ANGULAR, mass, peri_cross(about.x, about.v));
    terms[MOMENTUM_SIZE] = mass * sqrt(speed2);
    terms[ANGULAR_SIZE] = mass * sqrt(peri_dot(about.x, about.x) * about2);
}

static peri_totals sum_motion(const peri_measurement *self) {
    const peri_state origin = peri_gravity_isolated(self->gravity) ? self->centre : (peri_state){0};
    const motion_job job = {
        .self = self, .origin = origin, .shifted = peri_gravity_is_shifted(self->gravity)};
    double sums[MOTION_SUMS];
    peri_sum_columns(sums, MOTION_SUMS, MOMENTUM_SIZE, self->moment.heavy, motion_terms, &job);
    return (peri_totals){.kinetic = sums[KINETIC],
                         .internal_kinetic = sums[INTERNAL_KINETIC],
                         .momentum = vector_at(sums + MOMENTUM),
                         .angular_momentum = vector_at(sums + ANGULAR),
                         .internal_angular_momentum = vector_at(sums + INTERNAL_ANGULAR),
                         .momentum_size = sums[MOMENTUM_SIZE],
                         .angular_momentum_size = sums[ANGULAR_SIZE]};
}

enum { SPIN_ENERGY, SPIN, SPIN_SIZE = SPIN + 3, SPIN_SUMS };

static void spin_terms(const void *context, size_t row, double *terms) {
    const peri_measurement *self = context;
    const peri_columns *heavy = self->moment.heavy;
    memset(terms, 0, SPIN_SUMS * sizeof *terms);
    if (heavy->spin[0][row] == 0 && heavy->spin[1][row] == 0 && heavy->spin[2][row] == 0)
        return;
    const peri_rigid rigid = peri_rigid_of(self->catalog, heavy, row);
    const peri_vec3 momentum = peri_rigid_momentum(&rigid);
    terms[SPIN_ENERGY] = 0.5 * heavy->mass[row] * peri_dot(rigid.spin, momentum);
    put_terms(terms + SPIN, heavy->mass[row], momentum);
    terms[SPIN_SIZE] = heavy->mass[row] * peri_norm(momentum);
}

static void add_spins(const peri_measurement *self, peri_totals *totals) {
    double sums[SPIN_SUMS];
    peri_sum_columns(sums, SPIN_SUMS, SPIN_SIZE, self->moment.heavy, spin_terms, self);
    totals->kinetic += sums[SPIN_ENERGY];
    totals->internal_kinetic += sums[SPIN_ENERGY];
    totals->angular_momentum = peri_add(totals->angular_momentum, vector_at(sums + SPIN));
    totals->internal_angular_momentum =
        peri_add(totals->internal_angular_momentum, vector_at(sums + SPIN));
    totals->angular_momentum_size += sums[SPIN_SIZE];
}

typedef struct energy_job {
    double factor;
    const double *mass, *potential;
} energy_job;

static void energy_term(const void *context, size_t row, double *term) {
    const energy_job *job = context;
    *term = job->factor * job->mass[row] * job->potential[row];
}

/* A followed body's energy with a point mass is that of the point in its field. */
static void followed_term(const void *context, size_t row, double *term) {
    const peri_measurement *self = context;
    const peri_columns *heavy = self->moment.heavy;
    *term = peri_is_followed(&self->gravity->terms.moving, heavy->id[row])
                ? -0.5 * heavy->mass[row] * self->potential[row]
                : 0;
}

static inline void add_terms(peri_sum *energy, const peri_columns *heavy, peri_row_terms *term_of,
                             const void *context) {
    double term;
    if (peri_columns_total(heavy) > PERI_FEW_TERMS) {
        peri_sum_add(energy, peri_sum_of_columns(heavy, term_of, context));
        return;
    }
    for (size_t row = 0; row < heavy->count; row++) {
        term_of(context, row, &term);
        peri_sum_add(energy, term);
    }
}

static void add_field_range(const void *context, size_t first, size_t end) {
    const peri_measurement *self = context;
    const peri_columns rows = peri_columns_slice(self->moment.heavy, first, end - first);
    double *field = self->field_potential;
    memset(field + first, 0, rows.count * sizeof *field);
    peri_add_field_potential(self->gravity, self->moment.time, &rows, field + first);
    for (size_t i = first; i < end; i++)
        self->potential[i] += field[i];
}

/* Returns the potential energy, in which a pair counts once, and adds the fields to `potential`. */
static double sum_potential(const peri_measurement *self) {
    const peri_columns *heavy = self->moment.heavy;
    const peri_moving_fields *moving = &self->gravity->terms.moving;
    peri_sum energy = {0};
    if (moving->count)
        add_terms(&energy, heavy, followed_term, self);
    peri_add_effect_potentials(&self->frame, PERI_HEAVY, heavy, self->potential);
    add_terms(&energy, heavy, energy_term, &(energy_job){0.5, heavy->mass, self->potential});
    if (peri_gravity_isolated(self->gravity))
        return peri_sum_total(energy);
    peri_for_rows(heavy->count, add_field_range, self);
    add_terms(&energy, heavy, energy_term, &(energy_job){1, heavy->mass, self->field_potential});
    if (moving->count)
        peri_sum_add(&energy,
                     peri_moving_energy(moving, heavy, self->moment.time, self->potential));
    return peri_sum_total(energy);
}

static void rounding_term(const void *context, size_t row, double *term) {
    const peri_columns *heavy = context;
    *term =
        heavy->mass[row] * peri_norm(peri_get(heavy->a, row)) * peri_norm(peri_get(heavy->x, row));
}

static peri_status add_term_totals(peri_measurement *self, const peri_columns *heavy,
                                   peri_error *error) {
    peri_totals *totals = &self->totals;
    peri_term_totals sum = {0};
    PERI_TRY(peri_force_snapshot_totals(&self->frame, heavy, self->catalog, &sum, error));
    totals->potential += sum.energy;
    totals->kinetic += sum.kinetic;
    totals->internal_kinetic += sum.kinetic;
    totals->angular_momentum = peri_add(totals->angular_momentum, sum.angular_momentum);
    totals->internal_angular_momentum =
        peri_add(totals->internal_angular_momentum, sum.angular_momentum);
    return PERI_OK;
}

peri_columns peri_measured_heavy(const peri_measurement *self) {
    peri_columns heavy = *self->moment.heavy;
    for (int k = 0; k < 3; k++)
        heavy.a[k] = self->scratch.a[k];
    peri_drop_tangent(&heavy);
    return heavy;
}

peri_columns peri_measured_light(const peri_measurement *self) {
    peri_columns light = *self->moment.light;
    memcpy(light.a, self->light_scratch.a, sizeof light.a);
    return light;
}

/* This sum is collective, so it cannot wait for a visit. */
static peri_status measure_light(peri_measurement *self, peri_error *error) {
    PERI_TRY(peri_columns_require(&self->light_scratch, self->moment.light->count, error));
    const peri_columns light = peri_measured_light(self);
    return peri_accelerate_all_light(&self->frame, &light, self->light_scratch.mass, error);
}

peri_status peri_measure_potentials(peri_measurement *self, peri_error *error) {
    if (self->has_potentials)
        return PERI_OK;
    const peri_columns heavy = peri_measured_heavy(self);
    PERI_TRY(
        peri_accelerate_heavy(&self->frame, self->moment.time, &heavy, self->potential, error));
    if (heavy.comm)
        PERI_TRY(measure_light(self, error));
    self->totals = sum_motion(self);
    if (heavy.spin[0])
        add_spins(self, &self->totals);
    self->totals.potential = sum_potential(self);
    if (!peri_gravity_isolated(self->gravity))
        self->totals.potential_rounding =
            0x1p-48 * peri_sum_of_columns(&heavy, rounding_term, &heavy);
    if (peri_gravity_has(self->gravity, PERI_CORRECTION | PERI_DOES_WORK))
        PERI_TRY(add_term_totals(self, &heavy, error));
    self->has_potentials = true;
    if (!isfinite(self->totals.kinetic + self->totals.potential))
        return PERI_FAIL(error,
                         "the energy is not finite at t = %.10g: two heavy particles coincide, or "
                         "the numbers overflow; set force.softening, or choose units nearer to the "
                         "scene's size",
                         self->moment.time);
    return PERI_OK;
}

static inline void virial_terms(const void *context, size_t row, double *terms) {
    const peri_measurement *self = context;
    const peri_columns *heavy = self->moment.heavy;
    const peri_state about = peri_relative(peri_state_of(heavy, row), self->centre);
    terms[0] = heavy->mass[row] * peri_dot(about.v, about.v);
    terms[1] = heavy->mass[row] * peri_dot(about.x, peri_get(self->scratch.a, row));
}

double peri_virial_ratio(const peri_measurement *self) {
    double sums[2]; /* twice the kinetic energy, and the virial */
    peri_sum_columns(sums, 2, 0, self->moment.heavy, virial_terms, self);
    const double ratio = -sums[0] / sums[1];
    return isfinite(ratio) ? ratio : NAN;
}

typedef struct light_job {
    const peri_measurement *self;
    const peri_visitor *visitor;
    peri_columns rows;
    size_t first;
} light_job;

static void visit_tile(void *context, size_t index) {
    const light_job *job = context;
    const peri_measurement *self = job->self;
    const peri_moment *moment = &self->moment;
    const bool with_potential = job->visitor->with_potential;
    peri_columns tile = peri_tile_slice(&job->rows, index);
    peri_tile buffer;
    double potential[PERI_TILE];
    if (moment->carry || with_potential) {
        const peri_columns copy = peri_tile_view(&buffer, &tile);
        self->gravity->setup.kernels->copy_motion(&copy, &tile);
        tile = copy;
    }
    if (moment->carry)
        moment->carry(moment->context, &tile);
    if (with_potential && moment->heavy->comm) {
        const peri_columns kept =
            peri_columns_slice(&self->light_scratch, job->first + index * PERI_TILE, tile.count);
        for (int k = 0; k < 3; k++)
            memcpy(tile.a[k], kept.a[k], tile.count * sizeof(double));
        memcpy(potential, kept.mass, tile.count * sizeof(double));
    } else if (with_potential) {
        peri_accelerate_light(&self->frame, &tile, potential);
    }
    if (with_potential) {
        peri_add_field_potential(self->gravity, moment->time, &tile, potential);
        peri_add_moving_fields(&self->gravity->terms.moving, self->bodies, PERI_NO_ROW,
                               &(peri_field_request){.count = tile.count,
                                                     .x = {tile.x[0], tile.x[1], tile.x[2]},
                                                     .time = moment->time,
                                                     .potential = potential});
        peri_add_effect_potentials(&self->frame, PERI_LIGHT, &tile, potential);
    }
    job->visitor->visit(job->visitor->context, &tile, job->first + index * PERI_TILE,
                        with_potential ? potential : NULL);
}

void peri_visit_light(const peri_measurement *self, size_t first, size_t count,
                      const peri_visitor *visitor) {
    light_job job = {self, visitor, peri_columns_slice(self->moment.light, first, count), first};
    peri_parallel(peri_tile_count(count), peri_tile_cost(self->moment.heavy->count + 8), visit_tile,
                  &job);
}

void peri_visit_all(const peri_measurement *self, const peri_visitor *heavy,
                    const peri_visitor *light) {
    heavy->visit(heavy->context, self->moment.heavy, 0, NULL);
    peri_visit_light(self, 0, self->moment.light->count, light);
}

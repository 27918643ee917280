#include "check/measure/statistics.h"

#include "base/atomic.h"
#include "check/measure/budget.h"
#include "check/measure/energy_balance.h"
#include "model/stored.h"

/* With up to this many heavy bodies, a particle that is bound to one of them counts as bound. */
enum { FEW_HOSTS = 16 };

peri_status peri_statistics_create(peri_statistics *self, peri_particles *particles,
                                   const peri_measurement *now, size_t heavy_at_start, bool bounces,
                                   peri_error *error) {
    const peri_gravity *gravity = now->gravity;
    const bool alone = gravity->kind->inert || heavy_at_start == 0;
    PERI_TRY(peri_tracer_model_create(&self->tracers, gravity, alone, error));
    self->conserved = alone || (heavy_at_start == 1 && peri_gravity_isolated(gravity));
    self->conserved &= !bounces;
    self->conserved &=
        self->tracers.conserved || !peri_terms_change_energy(&gravity->terms, PERI_LIGHT);
    /* The source of a potential must keep its mass and its velocity. */
    if (gravity->terms.traits[PERI_LIGHT] & PERI_DOES_WORK)
        self->conserved &= !gravity->kind->inert && !gravity->terms.traits[PERI_HEAVY];
    self->conserved &= gravity->kind->inert || !self->scheduled->heavy;
    PERI_NEED(self->groups = peri_alloc(now->catalog->group_count, sizeof *self->groups, error));
    self->keeps_energies = self->conserved;
    if (!self->conserved)
        return PERI_OK;
    return peri_particles_add_extra(particles, "initial_energy", &self->column, error);
}

peri_status peri_statistics_expect_work(peri_statistics *self, peri_particles *particles,
                                        peri_error *error) {
    self->keeps_energies = true;
    PERI_TRY(
        peri_particles_add_extra(particles, PERI_ACCURACY_COLUMN "energy", &self->column, error));
    return peri_particles_add_extra(particles, PERI_ACCURACY_COLUMN "power", &self->power, error);
}

void peri_statistics_free(peri_statistics *self) {
    peri_free(self->groups);
    peri_tracer_model_free(&self->tracers);
}

typedef enum occasion { AT_ENTRY, BEFORE_EDIT, AFTER_EDIT } occasion;

typedef struct statistics_job {
    peri_statistics *self;
    const peri_measurement *now;
    peri_vec3 frame_velocity;
    occasion occasion;
} statistics_job;

static statistics_job job_for(peri_statistics *self, const peri_measurement *now) {
    const bool follows = peri_gravity_isolated(now->gravity) && !now->gravity->kind->inert;
    return (statistics_job){self, now, follows ? now->centre.v : (peri_vec3){0}, AT_ENTRY};
}

static double kinetic(const peri_columns *tile, size_t i, peri_vec3 frame_velocity) {
    const peri_vec3 v = peri_sub(peri_get(tile->v, i), frame_velocity);
    return 0.5 * peri_dot(v, v);
}

static double corrected(const statistics_job *job, const peri_columns *tile, size_t i,
                        double potential) {
    return potential + peri_force_snapshot_light_energy(&job->now->frame, peri_state_of(tile, i));
}

static bool is_stored(const statistics_job *job, const peri_columns *tile, size_t i) {
    return job->occasion != AT_ENTRY || peri_is_new(job->self->scheduled, tile, i);
}

static void store(const statistics_job *job, double *kept, double energy, double size) {
    if (job->occasion == BEFORE_EDIT)
        *kept = isnormal(size) ? (*kept - energy) / size : 0;
    else
        *kept = job->occasion == AFTER_EDIT && isnormal(size) ? energy + *kept * size : energy;
}

static void store_energies(void *context, const peri_columns *tile, size_t first,
                           const double *potential) {
    (void)first;
    const statistics_job *job = context;
    for (size_t i = 0; i < tile->count; i++) {
        if (!is_stored(job, tile, i))
            continue;
        const double k = kinetic(tile, i, job->frame_velocity);
        store(job, &tile->extra[job->self->column][i], k + corrected(job, tile, i, potential[i]),
              k + fabs(potential[i]));
    }
}

/* A stream adds a few particles at each step, so only the rows from the first new one are taken. */
static void store_tracers(void *context, const peri_columns *tile, size_t first,
                          const double *potential) {
    (void)first, (void)potential;
    const statistics_job *job = context;
    const peri_statistics *self = job->self;
    const peri_moment *moment = &job->now->moment;
    size_t row = 0;
    while (row < tile->count && !is_stored(job, tile, row))
        row++;
    if (row == tile->count)
        return;
    const peri_columns rest = peri_columns_slice(tile, row, tile->count - row);
    peri_tracer_energies energies;
    double power[PERI_TILE];
    peri_tracer_energies_of(&self->tracers, moment->time, moment->heavy, &rest, &energies);
    if (!self->conserved)
        peri_tracer_power(&self->tracers, moment->time, moment->heavy, &rest, power);
    for (size_t i = 0; i < rest.count; i++) {
        if (!is_stored(job, &rest, i))
            continue;
        store(job, &rest.extra[self->column][i], energies.value[i], energies.size[i]);
        if (!self->conserved)
            rest.extra[self->power][i] = power[i];
    }
}

static void store_all(peri_statistics *self, const peri_measurement *now, occasion when) {
    statistics_job job = job_for(self, now);
    job.occasion = when;
    const bool modelled = self->tracers.count > 0;
    if (self->keeps_energies)
        peri_visit_light(
            now, 0, now->moment.light->count,
            &(peri_visitor){modelled ? store_tracers : store_energies, &job, !modelled});
}

void peri_statistics_begin(peri_statistics *self, const peri_measurement *initial) {
    store_all(self, initial, AT_ENTRY);
}

void peri_statistics_before_edit(peri_statistics *self, const peri_measurement *last) {
    store_all(self, last, BEFORE_EDIT);
}

void peri_statistics_after_edit(peri_statistics *self, const peri_measurement *now) {
    store_all(self, now, AFTER_EDIT);
}

/* The stars of a galaxy that leaves another behind are bound, though not to the barycentre. */
static bool has_host(const peri_measurement *now, const peri_columns *tile, size_t i) {
    const peri_columns *heavy = now->moment.heavy;
    const peri_law *law = &now->gravity->setup.law;
    const peri_moving_fields *moving = &now->gravity->terms.moving;
    PERI_EACH_MOVING (field, moving) {
        const size_t row = peri_moving_row(field, now->bodies);
        if (row == PERI_NO_ROW)
            continue;
        double energy = kinetic(tile, i, peri_get(now->bodies->v, row));
        peri_evaluate_fields(&field->set, &(peri_field_request){
                                              .count = 1,
                                              .x = {tile->x[0] + i, tile->x[1] + i, tile->x[2] + i},
                                              .time = now->moment.time,
                                              .shift = peri_get(now->bodies->x, row),
                                              .potential = &energy});
        if (energy < 0)
            return true;
    }
    const size_t total = peri_columns_total(heavy);
    if (total < 2 || total > FEW_HOSTS || !peri_gravity_attracts(now->gravity))
        return false;
    for (size_t j = 0; j < heavy->count; j++) {
        const peri_vec3 d = peri_sub(peri_get(tile->x, i), peri_get(heavy->x, j));
        const double size = peri_law_between(law, tile, i, heavy, j);
        const double depth = peri_law_pair(law, peri_dot(d, d), size).potential;
        if (kinetic(tile, i, peri_get(heavy->v, j)) +
                law->G * peri_pulling_mass(moving, heavy, j) * depth <
            0)
            return true;
    }
    return false;
}

static double drift(double initial, double kinetic_energy, double potential) {
    const double size = kinetic_energy + fabs(potential);
    const double fixed = peri_meaningful_scale(initial, size), scale = fixed > 0 ? fixed : size;
    return scale > 0 ? fabs(kinetic_energy + potential - initial) / scale : 0;
}

static void tracer_errors(const peri_statistics *self, const peri_moment *moment,
                          const peri_columns *tile, double *errors) {
    peri_tracer_energies energies;
    peri_tracer_energies_of(&self->tracers, moment->time, moment->heavy, tile, &energies);
    for (size_t i = 0; i < tile->count; i++)
        errors[i] = peri_tracer_error(&energies, i, tile->extra[self->column][i]);
}

/* Counts and maxima do not depend on the order in which the tiles come. */
static void count_tile(void *context, const peri_columns *tile, size_t first,
                       const double *potential) {
    (void)first;
    const statistics_job *job = context;
    const double *initial = job->self->conserved ? tile->extra[job->self->column] : NULL;
    /* Jacobi's integral gives no scale, and nor does a potential with an arbitrary zero. */
    const peri_tracer_model *tracers = &job->self->tracers;
    const bool by_size = initial && tracers->count &&
                         (tracers->pattern_speed != 0 || !peri_gravity_has_zero(job->now->gravity));
    double errors[PERI_TILE];
    if (by_size)
        tracer_errors(job->self, &job->now->moment, tile, errors);
    for (size_t i = 0; i < tile->count;) {
        const int32_t group = tile->group[i];
        size_t bound = 0;
        double worst = 0;
        for (; i < tile->count && tile->group[i] == group; i++) {
            const double k = kinetic(tile, i, job->frame_velocity);
            bound += k + potential[i] < 0 || has_host(job->now, tile, i);
            if (by_size)
                worst = peri_max(worst, errors[i]);
            else if (initial)
                worst =
                    peri_max(worst, drift(initial[i], k, corrected(job, tile, i, potential[i])));
        }
        peri_group_statistics *tally = &job->self->groups[group];
#pragma omp atomic
        tally->bound += bound;
        peri_raise(&tally->energy_drift, worst);
    }
}

void peri_light_energy_errors(peri_statistics *self, const peri_measurement *now,
                              const peri_columns *tile, const double *potential, bool final,
                              double *errors) {
    if (self->tracers.count) {
        tracer_errors(self, &now->moment, tile, errors);
        return;
    }
    const statistics_job job = job_for(self, now);
    const bool in_fields = !peri_gravity_isolated(now->gravity);
    const peri_vec3 *centre =
        in_fields ? peri_fields_centre(&now->gravity->fields) : &now->centre.x;
    const double *initial = tile->extra[self->column];
    for (size_t i = 0; i < tile->count; i++) {
        const double k = kinetic(tile, i, job.frame_velocity);
        const double virial =
            centre ? peri_dot(peri_sub(peri_get(tile->x, i), *centre), peri_get(tile->a, i))
                   : potential[i];
        const double scale =
            peri_energy_scale((peri_energy){initial[i], k + fabs(virial)}, final && !in_fields);
        const double change = k + corrected(&job, tile, i, potential[i]) - initial[i];
        errors[i] = scale > 0 ? fabs(change) / scale : NAN;
    }
}

static void merge_groups(const void *context, void *whole, const void *part) {
    (void)context;
    peri_group_statistics *sum = whole;
    const peri_group_statistics *more = part;
    sum->bound += more->bound;
    sum->energy_drift = peri_max(sum->energy_drift, more->energy_drift);
}

void peri_statistics_update(peri_statistics *self, const peri_measurement *now) {
    const peri_catalog *catalog = now->catalog;
    for (size_t g = 0; g < catalog->group_count; g++)
        self->groups[g] = (peri_group_statistics){0};
    statistics_job job = job_for(self, now);
    peri_visit_light(now, 0, now->moment.light->count, &(peri_visitor){count_tile, &job, true});
    peri_comm_merge(now->comm, self->groups, catalog->group_count, sizeof *self->groups,
                    merge_groups, NULL);
    const bool has_zero = peri_gravity_has_zero(now->gravity);
    for (size_t g = 0; g < catalog->group_count; g++) {
        peri_group_statistics *tally = &self->groups[g];
        const size_t count = catalog->groups[g].count[PERI_LIGHT];
        tally->bound_fraction = count && has_zero ? (double)tally->bound / (double)count : NAN;
        if (!count || !self->conserved)
            tally->energy_drift = NAN;
    }
}

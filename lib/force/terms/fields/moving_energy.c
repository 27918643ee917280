/* The heavy particles' energy in fields that follow bodies, and the work that changes it. */
#include "force/terms/fields/followed.h"

#include "base/quadrature.h"
#include "model/copies.h"
#include "model/moment.h"

enum { NODES = 8 };

static double share_of(const peri_moving_fields *moving, uint64_t id) {
    return peri_is_followed(moving, id) ? 0.5 : 1;
}

typedef struct energy_job {
    const peri_moving_fields *moving;
    const peri_moving_field *field;
    const peri_columns *heavy;
    peri_vec3 centre;
    double time;
    double *potential;
} energy_job;

_Static_assert((int)PERI_EXACT_BLOCK == PERI_TILE, "a block of terms is a tile");

static void energy_terms(const void *context, peri_portion rows, double *terms) {
    const energy_job *job = context;
    const peri_columns tile = peri_columns_slice(job->heavy, rows.first, rows.count);
    double own[PERI_TILE] = {0};
    peri_evaluate_fields(&job->field->set,
                         &(peri_field_request){.count = tile.count,
                                               .x = {tile.x[0], tile.x[1], tile.x[2]},
                                               .time = job->time,
                                               .shift = job->centre,
                                               .potential = own});
    for (size_t i = 0; i < tile.count; i++)
        if (tile.id[i] != job->field->body) {
            job->potential[rows.first + i] += own[i];
            terms[i] = share_of(job->moving, tile.id[i]) * tile.mass[i] * own[i];
        }
}

static void add_energy_in_order(const energy_job *job, peri_sum *energy) {
    for (size_t first = 0; first < job->heavy->count; first += PERI_TILE) {
        const size_t rest = job->heavy->count - first, count = rest < PERI_TILE ? rest : PERI_TILE;
        double terms[PERI_TILE] = {0};
        energy_terms(job, (peri_portion){first, count}, terms);
        for (size_t i = 0; i < count; i++)
            peri_sum_add(energy, terms[i]);
    }
}

double peri_moving_energy(const peri_moving_fields *moving, const peri_columns *heavy, double time,
                          double *potential) {
    peri_followed room;
    const peri_columns *bodies = peri_followed_bodies(&room, moving, heavy);
    peri_sum energy = {0};
    PERI_EACH_MOVING (field, moving) {
        const size_t row = peri_moving_row(field, bodies);
        if (row == PERI_NO_ROW)
            continue;
        energy_job job = {moving, field, heavy, peri_get(bodies->x, row), .time = time};
        job.potential = potential;
        if (peri_columns_total(heavy) > PERI_FEW_TERMS)
            peri_sum_add(&energy, peri_sum_blocks(heavy, energy_terms, &job));
        else
            add_energy_in_order(&job, &energy);
    }
    return peri_sum_total(energy);
}

static void path_of(const peri_step_interval *interval, size_t row, peri_state path[NODES]) {
    const peri_ends ends = peri_ends_of(interval, row);
    const peri_hermite arc = peri_hermite_through(&ends, interval->step);
    for (size_t n = 0; n < NODES; n++)
        path[n] = peri_hermite_at(&arc, peri_gauss_8.fractions[n]);
}

/* The mean power of a field on a unit of mass, less what the potential energy takes of it. */
static double power_of_field(const peri_field_set *set, const peri_step_interval *interval,
                             const peri_state centre[NODES], const peri_state path[NODES],
                             double share) {
    double times[NODES], x[3][NODES], a[3][NODES] = {0}, rate[NODES] = {0}, power = 0;
    const peri_field_request request = {.count = NODES,
                                        .x = {x[0], x[1], x[2]},
                                        .times = times,
                                        .a = {a[0], a[1], a[2]},
                                        .rate = rate};
    for (size_t n = 0; n < NODES; n++) {
        times[n] = interval->time + peri_gauss_8.fractions[n] * interval->step;
        peri_put((double *[]){x[0], x[1], x[2]}, n, peri_sub(path[n].x, centre[n].x));
    }
    peri_evaluate_fields(set, &request);
    for (size_t n = 0; n < NODES; n++) {
        const peri_vec3 v = peri_add_scaled(peri_scale(share, centre[n].v), 1 - share, path[n].v);
        power += peri_gauss_8.weights[n] * (peri_dot(peri_get(request.a, n), v) + share * rate[n]);
    }
    return power;
}

/* The same for the pull of a point mass of 1 on a followed body, which has no potential energy. */
static double power_of_point(const peri_law *law, double size, const peri_state centre[NODES],
                             const peri_state path[NODES]) {
    double power = 0;
    for (size_t n = 0; n < NODES; n++) {
        const peri_vec3 d = peri_sub(path[n].x, centre[n].x);
        power += peri_gauss_8.weights[n] * peri_law_pair(law, peri_dot(d, d), size).weight *
                 peri_dot(d, centre[n].v);
    }
    return law->G * power;
}

typedef struct power_job {
    const peri_moving_fields *moving;
    const peri_moving_field *field;
    const peri_step_interval *heavy;
    const peri_law *law; /* NULL where the pull on the body does not count */
    double mass, size;   /* of the body */
    peri_state centre[NODES];
} power_job;

static void add_power(const power_job *job, size_t row, double *power) {
    const peri_columns *heavy = job->heavy->after;
    const peri_law *law = job->law;
    if (heavy->id[row] == job->field->body || heavy->mass[row] == 0)
        return;
    const double share = share_of(job->moving, heavy->id[row]), mass = heavy->mass[row];
    peri_state path[NODES];
    path_of(job->heavy, row, path);
    *power += mass * power_of_field(&job->field->set, job->heavy, job->centre, path, share);
    if (law && share == 1)
        *power += job->mass * mass *
                  power_of_point(law, peri_law_join(law, job->size, peri_law_size(law, heavy, row)),
                                 job->centre, path);
}

static void power_terms(const void *job, peri_portion rows, double *terms) {
    for (size_t i = 0; i < rows.count; i++)
        add_power(job, rows.first + i, &terms[i]);
}

double peri_moving_work(const peri_moving_fields *moving, const peri_term_step *step) {
    const peri_columns *heavy = step->heavy->after;
    peri_followed room[2];
    const peri_step_interval bodies = peri_followed_step(room, moving, step->heavy);
    double power = 0;
    PERI_EACH_MOVING (field, moving) {
        const size_t row = peri_moving_row(field, bodies.after);
        if (row == PERI_NO_ROW)
            continue;
        const peri_moving_fields earlier = {.count = (size_t)(field - moving->items),
                                            .items = moving->items};
        const peri_law *law = peri_is_followed(&earlier, field->body) ? NULL : step->law;
        power_job job = {moving,
                         field,
                         step->heavy,
                         law,
                         .mass = bodies.after->mass[row],
                         .size = law ? peri_law_size(law, bodies.after, row) : 0};
        path_of(&bodies, row, job.centre);
        if (peri_columns_total(heavy) > PERI_FEW_TERMS)
            power += peri_sum_blocks(heavy, power_terms, &job);
        else
            for (size_t i = 0; i < heavy->count; i++)
                add_power(&job, i, &power);
    }
    return power * step->heavy->step;
}

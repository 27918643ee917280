#include "model/copies.h"

#include "model/many.h"

#include <string.h>

peri_particle peri_particle_of(const peri_columns *columns, size_t row) {
    return (peri_particle){.index = peri_index_of(columns, row),
                           .row = row,
                           .id = columns->id[row],
                           .group = columns->group[row],
                           .state = peri_state_of(columns, row),
                           .a = peri_get(columns->a, row),
                           .mass = columns->mass[row],
                           .radius = peri_radius_of(columns, row)};
}

typedef struct offer {
    double score;
    peri_particle particle;
} offer;

static void keep_better(const void *context, void *whole, const void *part) {
    (void)context;
    offer *best = whole;
    const offer *other = part;
    if (other->particle.index != PERI_NO_ROW &&
        (best->particle.index == PERI_NO_ROW || other->score > best->score ||
         (other->score == best->score && other->particle.index < best->particle.index)))
        *best = *other;
}

peri_particle peri_best_particle(const peri_columns *columns, size_t row, double score) {
    offer best;
    memset(&best, 0, sizeof best); /* its padding is sent too */
    best.score = score;
    peri_particle *particle = &best.particle;
    const size_t index = particle->index = row == PERI_NO_ROW ? row : peri_index_of(columns, row);
    if (row != PERI_NO_ROW) {
        particle->id = columns->id[row];
        particle->group = columns->group[row];
        particle->state = peri_state_of(columns, row);
        particle->a = peri_get(columns->a, row);
        particle->mass = columns->mass[row];
        particle->radius = peri_radius_of(columns, row);
    }
    peri_comm_merge(columns->comm, &best, 1, sizeof best, keep_better, NULL);
    particle->row = particle->index == index ? row : PERI_NO_ROW;
    return *particle;
}

peri_particle peri_first_particle(const peri_columns *columns) {
    return peri_best_particle(columns, columns->count ? 0 : PERI_NO_ROW, 0);
}

peri_particle peri_heaviest_particle(const peri_columns *columns) {
    const size_t row = columns->count ? peri_heaviest(columns) : PERI_NO_ROW;
    return peri_best_particle(columns, row, columns->count ? columns->mass[row] : 0);
}

/* The other ranks add zeros to the holder's bits. Meanwhile an index counts from 1. */
void peri_share_particles(peri_comm *comm, const peri_columns *columns, const size_t *rows,
                          size_t count, peri_particle *copies) {
    memset(copies, 0, count * sizeof *copies);
    for (size_t k = 0; k < count; k++)
        if (rows[k] != PERI_NO_ROW) {
            copies[k] = peri_particle_of(columns, rows[k]);
            copies[k].index++;
        }
    peri_comm_sum(comm, (void *)copies, count * sizeof *copies / sizeof(int64_t));
    for (size_t k = 0; k < count; k++) {
        copies[k].index = copies[k].index ? copies[k].index - 1 : PERI_NO_ROW;
        copies[k].row = rows[k];
    }
}

double peri_largest_mass(const peri_columns *columns) {
    double mass = columns->count ? columns->mass[peri_heaviest(columns)] : 0;
    peri_comm_max(columns->comm, &mass, 1);
    return mass;
}

void peri_group_spans(const peri_columns *columns, size_t first, size_t count,
                      peri_portion *spans) {
    memset(spans, 0, count * sizeof *spans);
    for (size_t row = 0, end; row < columns->count; row = end) {
        end = peri_run_end(columns, row);
        const size_t group = (size_t)columns->group[row];
        if (group < first || group >= first + count)
            continue;
        peri_portion *span = &spans[group - first];
        span->first = span->count ? span->first : row;
        span->count = end - span->first;
    }
}

enum { MASS, POSITION, VELOCITY = POSITION + 3, MOMENTS = VELOCITY + 3 };

typedef struct moment_job {
    peri_columns rows;
    int32_t group;
    double x[3], v[3]; /* of the first member */
} moment_job;

static void moment_terms(const void *context, size_t row, double *terms) {
    const moment_job *job = context;
    const double mass = terms[MASS] = job->rows.group[row] == job->group ? job->rows.mass[row] : 0;
    for (int k = 0; k < 3; k++) {
        terms[POSITION + k] = mass * (job->rows.x[k][row] - job->x[k]);
        terms[VELOCITY + k] = mass * (job->rows.v[k][row] - job->v[k]);
    }
}

static peri_vec3 mean_of(peri_vec3 first, const double moment[3], double mass) {
    return peri_add(first, (peri_vec3){moment[0] / mass, moment[1] / mass, moment[2] / mass});
}

double peri_group_barycentre(const peri_columns *columns, int32_t group, peri_portion span,
                             peri_state *centre) {
    const peri_state first =
        peri_best_particle(columns, span.count ? span.first : PERI_NO_ROW, 0).state;
    const moment_job job = {peri_columns_slice(columns, span.first, span.count),
                            group,
                            {first.x.x, first.x.y, first.x.z},
                            {first.v.x, first.v.y, first.v.z}};
    double sums[MOMENTS];
    peri_sum_exactly(sums, MOMENTS, columns->comm, span.count, moment_terms, &job);
    const double mass = sums[MASS];
    *centre = mass > 0 ? (peri_state){mean_of(first.x, sums + POSITION, mass),
                                      mean_of(first.v, sums + VELOCITY, mass)}
                       : (peri_state){0};
    return mass;
}

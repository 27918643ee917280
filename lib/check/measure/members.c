#include "check/measure/members.h"

#include "base/atomic.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/sort.h"
#include "model/divided.h"

#include <omp.h>
#include <stdlib.h>

enum { LIGHT_SAMPLE = 2048, LEAST_SAMPLE = 1024, SAMPLE_STRIDE = 16 };
enum { SAMPLE_COLUMNS = 7, CHUNK_TILES = 8, ROW_COST = 10 };

/* A group's tiles on this rank. Here and in the next, each member is a maximum that threads raise.
 */
typedef struct span {
    double negated_first, end;
} span;

/* Of a group's members on all ranks. */
typedef struct extremes {
    double heaviest, fastest;
} extremes;

typedef struct sampled {
    uint64_t place; /* in the order of the rows of one rank that holds them all */
    peri_state state;
    double mass;
} sampled;

struct peri_member_index {
    const peri_measurement *measurement;
    span *spans[2]; /* by role and group */
    extremes *extremes[2];
    size_t parts, width;
    int64_t *sums;   /* for each part. All but the first are zero between sums. */
    size_t capacity; /* of the sample */
    sampled *picks;  /* this rank's part of it */
    double *values;  /* its columns, and then the scratch */
    peri_columns sample;
};

static size_t sample_size(size_t members, peri_role role) {
    size_t size = members / SAMPLE_STRIDE;
    size = size < LEAST_SAMPLE ? LEAST_SAMPLE : size > PERI_MOST_SAMPLED ? PERI_MOST_SAMPLED : size;
    size = role == PERI_LIGHT ? LIGHT_SAMPLE : size;
    return size < members ? size : members;
}

peri_status peri_member_index_create(peri_member_index **member_index, const peri_catalog *catalog,
                                     size_t width, peri_error *error) {
    peri_member_index *self = *member_index = peri_alloc(1, sizeof *self, error);
    PERI_NEED(self);
    size_t most = 0;
    for (int role = 0; role < 2; role++) {
        PERI_NEED(self->spans[role] = peri_alloc(catalog->group_count, sizeof(span), error));
        PERI_NEED(self->extremes[role] = peri_alloc(catalog->group_count, sizeof(extremes), error));
        for (size_t g = 0; g < catalog->group_count; g++) {
            const size_t members = catalog->groups[g].initial_count[role];
            const size_t size = sample_size(members, (peri_role)role);
            self->capacity = size > self->capacity ? size : self->capacity;
            most = members > most ? members : most;
        }
    }
    self->parts = (size_t)peri_min(omp_get_max_threads(), 1 + (double)most / PERI_TASK_SIZE);
    self->width = peri_padded(width);
    PERI_NEED(self->sums = peri_alloc(self->parts * self->width, sizeof(int64_t), error));
    PERI_NEED(self->picks = peri_alloc(self->capacity, sizeof *self->picks, error));
    PERI_NEED(self->values =
                  peri_alloc((SAMPLE_COLUMNS + 1) * self->capacity, sizeof(double), error));
    for (size_t k = 0; k < 3; k++) {
        self->sample.x[k] = self->values + k * self->capacity;
        self->sample.v[k] = self->values + (3 + k) * self->capacity;
    }
    self->sample.mass = self->values + 6 * self->capacity;
    return PERI_OK;
}

void peri_member_index_free(peri_member_index *self) {
    if (!self)
        return;
    for (int role = 0; role < 2; role++) {
        peri_free(self->spans[role]);
        peri_free(self->extremes[role]);
    }
    peri_free(self->picks);
    peri_free(self->sums);
    peri_free(self->values);
    peri_free(self);
}

static const peri_columns *columns_of(const peri_member_index *self, peri_role role) {
    const peri_moment *moment = &self->measurement->moment;
    return role == PERI_HEAVY ? moment->heavy : moment->light;
}

static peri_comm *comm_of(const peri_member_index *self, peri_role role) {
    return role == PERI_HEAVY ? self->measurement->moment.heavy->comm : self->measurement->comm;
}

static double largest(const double *values, size_t first, size_t end) {
    double most = 0;
#pragma omp simd reduction(max : most)
    for (size_t i = first; i < end; i++)
        most = peri_max(most, fabs(values[i]));
    return most;
}

static double fastest(const peri_columns *rows, size_t first, size_t end) {
    double most = 0;
    for (int k = 0; k < 3; k++)
        most = peri_max(most, largest(rows->v[k], first, end));
    return most;
}

static size_t end_of_run(const int32_t *groups, size_t first, size_t end) {
    const size_t rest = end - first - 1;
    if (memcmp(groups + first, groups + first + 1, rest * sizeof *groups) == 0)
        return end;
    size_t row = first;
    while (groups[row] == groups[first])
        row++;
    return row;
}

typedef struct index_job {
    const peri_columns *rows;
    span *spans;
    extremes *extremes;
    bool with_speeds;
} index_job;

static void index_rows(void *context, size_t from, size_t to) {
    const index_job *job = context;
    for (size_t first = from, end; first < to; first = end) {
        end = end_of_run(job->rows->group, first, to);
        span *rows = &job->spans[job->rows->group[first]];
        extremes *most = &job->extremes[job->rows->group[first]];
        const size_t first_tile = first / PERI_TILE;
        peri_raise(&rows->negated_first, -(double)first_tile);
        peri_raise(&rows->end, (double)peri_tile_count(end));
        peri_raise(&most->heaviest, largest(job->rows->mass, first, end));
        if (job->with_speeds)
            peri_raise(&most->fastest, fastest(job->rows, first, end));
    }
}

void peri_member_index_update(peri_member_index *self, const peri_measurement *measurement,
                              peri_role role) {
    self->measurement = measurement;
    const size_t groups = measurement->catalog->group_count;
    index_job job = {columns_of(self, role), self->spans[role], self->extremes[role],
                     role == PERI_HEAVY};
    for (size_t g = 0; g < groups; g++) {
        job.spans[g] = (span){.negated_first = -(double)peri_tile_count(job.rows->count)};
        job.extremes[g] = (extremes){0};
    }
    peri_parallel_ranges(job.rows->count, (size_t)CHUNK_TILES * PERI_TILE, 2, index_rows, &job);
    peri_comm_max(comm_of(self, role), (double *)job.extremes, 2 * groups);
}

static double unit_for(size_t count) {
    return ldexp(1, 60 - ilogb((double)count + 1));
}

peri_members peri_members_of(peri_member_index *member_index, int32_t group, peri_role role) {
    const extremes most = member_index->extremes[role][group];
    const size_t count = member_index->measurement->catalog->groups[group].count[role];
    return (peri_members){member_index, group,           role, count, most.heaviest,
                          most.fastest, unit_for(count), NULL};
}

typedef struct sum_job {
    const peri_members *members;
    peri_tally *tally;
    const void *context;
    size_t next_tile, end_tile, parts;
} sum_job;

typedef struct part_job {
    const sum_job *job;
    int64_t *sums;
} part_job;

static void tally_members(const part_job *part, const peri_columns *rows, size_t from, size_t to) {
    const sum_job *job = part->job;
    for (size_t first = from, end; first < to; first = end) {
        end = job->members->sample ? to : end_of_run(rows->group, first, to);
        if (job->members->sample || rows->group[first] == job->members->group)
            job->tally(job->context, job->members, rows, first, end, part->sums);
    }
}

static void tally_tile(void *context, const peri_columns *tile, size_t first,
                       const double *potential) {
    (void)first, (void)potential;
    tally_members(context, tile, 0, tile->count);
}

/* Each part takes chunks until none is left. */
static void sum_part(void *context, size_t index) {
    sum_job *job = context;
    const peri_members *members = job->members;
    const peri_member_index *member_index = members->member_index;
    const peri_columns *rows =
        members->sample ? members->sample : columns_of(member_index, members->role);
    part_job part = {job, member_index->sums + index * member_index->width};
    size_t chunk;
    while ((chunk = __atomic_fetch_add(&job->next_tile, CHUNK_TILES, __ATOMIC_RELAXED)) <
           job->end_tile)
        for (size_t tile = chunk; tile < chunk + CHUNK_TILES && tile < job->end_tile; tile++) {
            const size_t first = tile * PERI_TILE;
            const size_t end = first + PERI_TILE < rows->count ? first + PERI_TILE : rows->count;
            if (members->role == PERI_HEAVY || members->sample)
                tally_members(&part, rows, first, end);
            else
                peri_visit_light(member_index->measurement, first, end - first,
                                 &(peri_visitor){tally_tile, &part, false});
        }
}

/* A sum that stays zero is never written, and so takes no memory. */
static void merge_parts(void *context, size_t first, size_t end) {
    const sum_job *job = context;
    const peri_member_index *member_index = job->members->member_index;
    for (size_t index = 1; index < job->parts; index++) {
        int64_t *part = member_index->sums + index * member_index->width;
        for (size_t k = first; k < end; k++)
            if (part[k] != 0) {
                member_index->sums[k] += part[k];
                part[k] = 0;
            }
    }
}

const int64_t *peri_members_sum(const peri_members *members, size_t width, peri_tally *tally,
                                const void *context) {
    const peri_member_index *member_index = members->member_index;
    const span *rows = &member_index->spans[members->role][members->group];
    sum_job job = {members, tally, context, 0, peri_tile_count(members->count), 1};
    if (!members->sample) {
        job.next_tile = (size_t)-rows->negated_first;
        job.end_tile = (size_t)rows->end;
        job.parts = 1 + members->count / (2 * (size_t)PERI_TASK_SIZE + width);
        job.parts = job.parts < member_index->parts ? job.parts : member_index->parts;
    }
    memset(member_index->sums, 0, width * sizeof *member_index->sums);
    peri_parallel(job.parts, 2.0 * ROW_COST * PERI_TASK_SIZE, sum_part, &job);
    if (job.parts > 1)
        peri_parallel_ranges(width, 2 * (size_t)PERI_TILE, (double)job.parts, merge_parts, &job);
    peri_comm_sum(members->sample ? NULL : comm_of(member_index, members->role), member_index->sums,
                  width);
    return member_index->sums;
}

typedef struct pick_job {
    uint64_t most_hash;
    size_t *taken; /* on this rank */
} pick_job;

static void pick(const void *context, const peri_members *members, const peri_columns *rows,
                 size_t first, size_t end, int64_t *sums) {
    const pick_job *job = context;
    uint8_t picks[PERI_TILE];
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        if (peri_hash(0, rows->id[i]) <= job->most_hash)
            picks[count++] = (uint8_t)(i - first);
    sums[0] += (int64_t)count;
    const size_t slot = count ? __atomic_fetch_add(job->taken, count, __ATOMIC_RELAXED) : 0;
    for (size_t k = 0; k < count && slot + k < members->member_index->capacity; k++) {
        const size_t row = first + picks[k];
        members->member_index->picks[slot + k] =
            (sampled){members->role == PERI_HEAVY ? peri_index_of(rows, row) : rows->id[row],
                      peri_state_of(rows, row), rows->mass[row]};
    }
}

static void gather_sample(peri_member_index *self, peri_role role, size_t own) {
    size_t count = own < self->capacity ? own : self->capacity;
    peri_comm *comm = comm_of(self, role);
    sampled *all = (void *)peri_comm_allgather(comm, self->picks, count, sizeof *all, &count);
    if (comm && role == PERI_HEAVY)
        qsort(all, count, sizeof *all, peri_compare_u64);
    self->sample.count = count < self->capacity ? count : self->capacity;
    for (size_t i = 0; i < self->sample.count; i++) {
        peri_put_state(&self->sample, i, all[i].state);
        self->sample.mass[i] = all[i].mass;
    }
}

peri_members peri_members_sample(const peri_members *all) {
    const size_t size = sample_size(all->count, all->role);
    peri_columns *rows = &all->member_index->sample;
    size_t own;
    pick_job job = {UINT64_MAX, &own};
    if (size < all->count)
        job.most_hash = UINT64_MAX / all->count * size;
    do { /* with a tenth to spare, once is nearly always enough */
        job.most_hash -= size < all->count ? job.most_hash / 10 : 0;
        own = 0;
        rows->count = (size_t)peri_members_sum(all, 1, pick, &job)[0];
    } while (size < all->count && rows->count > size);
    gather_sample(all->member_index, all->role, own);
    peri_members sample = *all;
    sample.count = rows->count;
    sample.fastest = fastest(rows, 0, rows->count);
    sample.unit = unit_for(rows->count);
    sample.sample = rows;
    return sample;
}

double *peri_members_scratch(const peri_members *sample) {
    return sample->member_index->values + SAMPLE_COLUMNS * sample->member_index->capacity;
}

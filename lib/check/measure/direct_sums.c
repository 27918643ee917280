#include "check/measure/direct_sums.h"

#include "base/parallel.h"
#include "model/divided.h"

#include <omp.h>

/* A sample is too small to occupy many threads, so each sum is cut into parts. A thread packs the
 * sources of its part, a piece at a time. */
enum { PIECE = 2048, MOST_PARTS = 128 };

typedef struct target {
    uint64_t id;
    peri_vec3 x;
    double radius;
    int64_t group;
} target;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t parts_of(size_t sources) {
    return smaller(MOST_PARTS, (sources + PIECE - 1) / PIECE);
}

peri_status peri_direct_sums_create(peri_direct_sums *self, const peri_gravity *gravity,
                                    const peri_particles *particles, size_t capacity,
                                    peri_error *error) {
    const size_t heavy = peri_heavy_capacity(particles), threads = (size_t)omp_get_max_threads();
    self->gravity = gravity;
    self->capacity = capacity;
    PERI_TRY(peri_columns_create(&self->targets, capacity, true, error));
    self->rows = peri_alloc(capacity, sizeof *self->rows, error);
    self->sums = peri_alloc(capacity, sizeof *self->sums, error);
    self->doubtful = peri_alloc(capacity, sizeof *self->doubtful, error);
    self->message = peri_alloc(capacity, sizeof(target), error);
    self->parts =
        peri_alloc(smaller(capacity, PERI_TILE) * parts_of(heavy), sizeof *self->parts, error);
    self->pieces = peri_alloc(threads, sizeof *self->pieces, error);
    PERI_NEED(self->rows && self->sums && self->doubtful && self->message && self->parts &&
              self->pieces);
    while (self->threads < threads)
        PERI_TRY(peri_sources_create(&self->pieces[self->threads++], &gravity->setup.law,
                                     smaller(heavy, PIECE), false, error));
    return PERI_OK;
}

void peri_direct_sums_free(peri_direct_sums *self) {
    for (size_t k = 0; k < self->threads; k++)
        peri_sources_free(&self->pieces[k]);
    peri_columns_free(&self->targets);
    peri_free(self->rows);
    peri_free(self->sums);
    peri_free(self->doubtful);
    peri_free(self->message);
    peri_free(self->parts);
    peri_free(self->pieces);
}

/* A target's place in the messages, which are in rank order. */
static size_t place_of(const peri_direct_sums *self, size_t i) {
    return (self->before + i) % self->targets.count;
}

/* The targets of other ranks get rows that no source has. */
static void copy_targets(peri_direct_sums *self, const peri_columns *columns, size_t own,
                         peri_comm *comm) {
    peri_columns *targets = &self->targets;
    target *mine = self->message;
    for (size_t i = 0; i < own; i++) {
        const size_t row = self->rows[i];
        mine[i] = (target){columns->id[row], peri_get(columns->x, row),
                           peri_radius_of(columns, row), columns->group[row]};
        peri_put(targets->a, i, peri_get(columns->a, row));
    }
    const target *all = peri_comm_allgather(comm, mine, own, sizeof *mine, &targets->count);
    targets->count = smaller(targets->count, self->capacity);
    self->own = smaller(own, targets->count);
    self->before = 0;
    while (own && self->before < targets->count && all[self->before].id != mine->id)
        self->before++;
    for (size_t i = 0; i < targets->count; i++) {
        const target *one = &all[place_of(self, i)];
        peri_put(targets->x, i, one->x);
        targets->radius[i] = one->radius;
        targets->id[i] = one->id;
        targets->group[i] = (int32_t)one->group;
        if (i >= own)
            self->rows[i] = (uint32_t)(self->sources.count + i);
    }
}

/* Up to a tile of targets. */
typedef struct tile_job {
    const peri_direct_sums *self;
    size_t first, count, parts;
} tile_job;

/* The kernel wants to know which source each target is, in ascending order. So the targets that lie
 * before the piece go last, and their rows wrap round to numbers that no source has. */
static void add_piece(const peri_direct_sums *self, peri_portion chunk, size_t first, size_t end,
                      peri_vec3 *sums) {
    const uint32_t *rows = self->rows + chunk.first;
    size_t before = 0;
    while (before < chunk.count && rows[before] < first)
        before++;
    uint32_t turned[PERI_LANES], within[PERI_LANES];
    for (size_t i = 0; i < chunk.count; i++) {
        turned[i] = (uint32_t)(chunk.first + (before + i) % chunk.count);
        within[i] = self->rows[turned[i]] - (uint32_t)first;
    }
    peri_sources *piece = &self->pieces[omp_get_thread_num()];
    const peri_columns sources = peri_columns_slice(&self->sources, first, end - first);
    peri_sources_pack(piece, &sources);
    peri_gathered buffer;
    const peri_columns exact = peri_rows_gather(&buffer, &self->targets, turned, chunk.count);
    self->gravity->setup.kernels->accelerate_double(
        piece, &(peri_targets){.columns = &exact,
                               .first_source = PERI_NOT_A_SOURCE,
                               .rows = self->are_sources ? within : NULL});
    for (size_t i = 0; i < chunk.count; i++) {
        peri_vec3 *sum = &sums[(before + i) % chunk.count];
        *sum = peri_add(*sum, peri_get(exact.a, i));
    }
}

static void sum_part(void *context, size_t item) {
    const tile_job *job = context;
    const size_t offset = item / job->parts * PERI_LANES, part = item % job->parts;
    const size_t total = job->self->sources.count, end = total * (part + 1) / job->parts;
    const peri_portion chunk = {job->first + offset, smaller(job->count - offset, PERI_LANES)};
    peri_vec3 sums[PERI_LANES] = {0};
    for (size_t first = total * part / job->parts; first < end; first += PIECE)
        add_piece(job->self, chunk, first, smaller(first + PIECE, end), sums);
    for (size_t i = 0; i < chunk.count; i++)
        job->self->parts[(offset + i) * job->parts + part] = sums[i];
}

static void sum_tile(const peri_direct_sums *self, size_t first) {
    const size_t sources = self->sources.count;
    tile_job job = {self, first, smaller(self->targets.count - first, PERI_TILE),
                    parts_of(sources)};
    peri_parallel(peri_padded(job.count) / PERI_LANES * job.parts,
                  (double)(smaller(sources, PIECE) + 1) * PERI_LANES, sum_part, &job);
    for (size_t i = 0; i < job.count; i++) {
        peri_vec3 sum = {0};
        for (size_t part = 0; part < job.parts; part++)
            sum = peri_add(sum, self->parts[i * job.parts + part]);
        self->sums[first + i] = sum;
    }
}

/* As integers, in units that leave room for the largest part from each rank. */
static void join_ranks(const peri_direct_sums *self) {
    const size_t count = self->targets.count;
    peri_comm *comm = self->sources.comm;
    double *largest = self->message;
    int64_t *words = (int64_t *)self->message + count;
    for (size_t i = 0; i < count; i++) {
        const peri_vec3 sum = self->sums[i];
        const double size = fabs(sum.x) + fabs(sum.y) + fabs(sum.z);
        largest[place_of(self, i)] = isnan(size) ? INFINITY : size;
    }
    peri_comm_max(comm, largest, count);
    const double units = 0x1p62 / peri_comm_size(comm);
    for (size_t i = 0; i < count; i++) {
        const size_t place = place_of(self, i);
        const double parts[] = {self->sums[i].x, self->sums[i].y, self->sums[i].z};
        for (size_t k = 0; k < 3; k++)
            words[3 * place + k] =
                isnormal(largest[place]) ? (int64_t)(parts[k] / largest[place] * units) : 0;
    }
    peri_comm_sum(comm, words, 3 * count);
    for (size_t i = 0; i < count; i++) {
        const int64_t *own = words + 3 * place_of(self, i);
        self->sums[i] = peri_scale(largest[place_of(self, i)] / units,
                                   (peri_vec3){(double)own[0], (double)own[1], (double)own[2]});
    }
}

void peri_direct_sums_take(peri_direct_sums *self, const peri_columns *sources, peri_role role,
                           const peri_columns *columns, size_t count, peri_comm *comm) {
    self->sources = *sources;
    self->are_sources = role == PERI_HEAVY;
    copy_targets(self, columns, count, sources->comm ? comm : NULL);
    for (size_t first = 0; first < self->targets.count; first += PERI_TILE)
        sum_tile(self, first);
    if (sources->comm)
        join_ranks(self);
}

typedef struct exact_job {
    const peri_direct_sums *self;
    size_t target;
} exact_job;

static void pair_terms(const void *context, size_t row, double *terms) {
    const exact_job *job = context;
    const peri_direct_sums *self = job->self;
    const peri_columns *sources = &self->sources;
    const peri_law *law = &self->gravity->setup.law;
    peri_vec3 d = peri_sub(peri_get(sources->x, row), peri_get(self->targets.x, job->target));
    if (!self->are_sources || row != self->rows[job->target]) {
        const double size = peri_law_between(law, &self->targets, job->target, sources, row);
        const double weight = peri_law_pair(law, peri_dot(d, d), size).weight;
        d = peri_scale(law->G * sources->mass[row] * weight, d);
    }
    terms[0] = d.x, terms[1] = d.y, terms[2] = d.z;
}

bool peri_direct_sums_settle(peri_direct_sums *self) {
    const size_t count = self->targets.count;
    int64_t *wanted = self->message;
    for (size_t i = 0; i < count; i++)
        wanted[place_of(self, i)] = i < self->own && self->doubtful[i];
    peri_comm_sum(self->sources.comm, wanted, count);
    bool any = false;
    for (size_t place = 0; place < count; place++) {
        if (!wanted[place])
            continue;
        const exact_job job = {self, (place + count - self->before) % count};
        double sum[3];
        peri_sum_columns(sum, 3, 0, &self->sources, pair_terms, &job);
        self->sums[job.target] = (peri_vec3){sum[0], sum[1], sum[2]};
        any = true;
    }
    return any;
}

/* Fetches cells and points from the ranks that have them. A request names a cell. The reply has a
 * few levels below it, which saves rounds, or the points of a leaf. */
#include "force/fmm/divided/divided.h"

#include "base/parallel.h"

/* One level a reply would fetch a quarter fewer cells, in three times the rounds. */
enum { LEVELS = 3 };
enum { REPLY_COST = 2000 }; /* as peri_parallel counts it */

/* A reply is this, and then either each cell with its moments or the points, one column after
 * another. Its `child` counts from its own first cell. */
typedef struct reply {
    uint32_t cells, points;
} reply;

typedef struct request {
    uint32_t index; /* of the cell on the rank that asks, or else on that which answers */
    reply size;
    size_t at;            /* of the reply, in floats */
    uint32_t cell, point; /* where its contents go */
} request;

typedef struct fetching {
    peri_fmm *fmm;
    size_t stride; /* of the moments */
    size_t column_count;
    float *columns[8]; /* of the points */
    request *requests;
    size_t count;
    float *message;
} fetching;

static void free_fetching(fetching *job) {
    peri_free(job->requests);
}

static void list_columns(fetching *job) {
    const peri_tree *tree = &job->fmm->tree;
    memcpy(job->columns, tree->high, sizeof tree->high);
    memcpy(job->columns + 3, tree->low, sizeof tree->low);
    job->columns[6] = tree->mass;
    job->columns[7] = tree->softening;
    job->column_count = tree->softening ? 8 : 7;
    job->stride = peri_moment_stride(job->fmm->field.order);
}

static size_t cell_floats(const fetching *job) {
    return sizeof(peri_cell) / sizeof(float) + job->stride;
}

static size_t reply_floats(const fetching *job, reply size) {
    return sizeof size / sizeof(float) + size.cells * cell_floats(job) +
           size.points * job->column_count;
}

/* The answer. */

typedef struct answer {
    const fetching *job;
    uint32_t cells;
    float *to; /* NULL to count only */
} answer;

/* Adds the children of a cell, and returns the number of the first. */
static uint32_t add_children(answer *self, const peri_cell *parent, int levels) {
    const peri_fmm *fmm = self->job->fmm;
    const size_t stride = self->job->stride;
    const uint32_t first = self->cells;
    self->cells += 2;
    for (uint32_t k = 0; k < 2; k++) {
        peri_cell cell = fmm->tree.cells[parent->child + k];
        if (cell.child)
            cell.child = levels > 1 ? add_children(self, &cell, levels - 1) : PERI_ABSENT;
        if (!self->to)
            continue;
        cell.start = PERI_ABSENT;
        cell.parent = parent->child + k;
        float *to = self->to + (first + k) * cell_floats(self->job);
        memcpy(to, &cell, sizeof cell);
        memcpy(to + sizeof cell / sizeof *to, fmm->field.moments + cell.parent * stride,
               stride * sizeof *to);
    }
    return first;
}

static reply answer_cell(const fetching *job, size_t index, float *to) {
    const peri_cell *asked = &job->fmm->tree.cells[index];
    answer self = {.job = job};
    self.to = to;
    if (!asked->child)
        return (reply){0, peri_leaf_points(asked)};
    (void)add_children(&self, asked, LEVELS);
    return (reply){self.cells, 0};
}

static void measure_reply(void *context, size_t i) {
    const fetching *job = context;
    job->requests[i].size = answer_cell(job, job->requests[i].index, NULL);
}

static void write_reply(void *context, size_t i) {
    const fetching *job = context;
    const request *own = &job->requests[i];
    float *to = job->message + own->at;
    memcpy(to, &own->size, sizeof own->size);
    to += sizeof own->size / sizeof *to;
    (void)answer_cell(job, own->index, to);
    for (size_t k = 0; k < job->column_count; k++, to += own->size.points)
        memcpy(to, job->columns[k] + job->fmm->tree.cells[own->index].start,
               own->size.points * sizeof *to);
}

static peri_status answer_requests(peri_fmm *fmm, peri_comm *comm, peri_error *error) {
    peri_fmm_ranks *self = fmm->ranks;
    const peri_inbox *asked = &peri_fmm_buffers(fmm)->requests;
    PERI_SCOPED(free_fetching) fetching job = {.fmm = fmm, .count = asked->count};
    list_columns(&job);
    PERI_NEED(job.requests = peri_alloc(job.count, sizeof *job.requests, error));
    for (size_t i = 0; i < job.count; i++)
        job.requests[i].index = ((const uint32_t *)asked->items)[i];
    peri_parallel(job.count, REPLY_COST / 4.0, measure_reply, &job);
    size_t length = 0;
    request *next = job.requests;
    for (int rank = 0; rank < comm->size; rank++) {
        const size_t before = length;
        for (size_t i = 0; i < asked->counts[rank]; i++, next++) {
            next->at = length;
            length += reply_floats(&job, next->size);
        }
        self->counts[rank] = length - before;
    }
    PERI_NEED(job.message =
                  peri_domain_scratch(peri_fmm_buffers(fmm), length * sizeof(float), error));
    peri_parallel(job.count, REPLY_COST, write_reply, &job);
    return peri_comm_exchange(comm, job.message, self->counts, sizeof(float),
                              &peri_fmm_buffers(fmm)->replies, error);
}

/* The requests, and what comes back. */

static void take_requests(const peri_fmm *fmm, size_t first, size_t end, peri_cell_list *list) {
    bool *marks = fmm->requested;
    for (bool *mark = marks + first; (mark = memchr(mark, true, (size_t)(marks + end - mark)));
         *mark++ = false) {
        const uint32_t index = (uint32_t)(mark - marks);
        const int rank = peri_rank_at(&fmm->ranks->decomposition, fmm->tree.cells[index].first);
        peri_cell_list_add(list, (uint32_t[]){index, (uint32_t)rank}, 2);
        fmm->ranks->counts[rank]++;
    }
}

static peri_status send_requests(fetching *job, peri_comm *comm, peri_error *error) {
    const peri_fmm *fmm = job->fmm;
    size_t *counts = memset(fmm->ranks->counts, 0, (size_t)comm->size * sizeof *counts);
    peri_cell_list taken = {0}; /* each cell, and its rank */
    take_requests(fmm, 0, fmm->tree.top_count, &taken);
    take_requests(fmm, fmm->ranks->first_fetched, fmm->tree.cell_count, &taken);
    PERI_SCOPED(peri_free_at) uint32_t *pairs = taken.cells;
    if (taken.failed)
        return PERI_FAIL(error, PERI_NO_ROOM_FOR_LISTS);
    job->count = taken.count / 2;
    PERI_SCOPED(peri_free_at)
    uint32_t *indices = peri_alloc(job->count + (size_t)comm->size, sizeof *indices, error);
    PERI_NEED(indices && (job->requests = peri_alloc(job->count, sizeof *job->requests, error)));
    uint32_t *places = indices + job->count;
    for (int rank = 1; rank < comm->size; rank++)
        places[rank] = places[rank - 1] + (uint32_t)counts[rank - 1];
    for (size_t i = 0; i < job->count; i++) {
        const uint32_t index = pairs[2 * i], place = places[pairs[2 * i + 1]]++;
        const peri_cell *cell = &fmm->tree.cells[index];
        job->requests[place].index = index;
        job->requests[place].size.points = cell->child ? 0 : peri_leaf_points(cell);
        indices[place] = cell->parent;
    }
    return peri_comm_exchange(comm, indices, counts, sizeof *indices,
                              &peri_fmm_buffers(fmm)->requests, error);
}

static void install_reply(void *context, size_t i) {
    const fetching *job = context;
    const request *own = &job->requests[i];
    peri_cell *cells = job->fmm->tree.cells;
    const float *from = job->message + own->at + sizeof own->size / sizeof *from;
    for (uint32_t index = own->cell; index < own->cell + own->size.cells;
         index++, from += cell_floats(job)) {
        peri_cell *cell = memcpy(&cells[index], from, sizeof *cell);
        if (cell->child)
            cell->child += cell->child == PERI_ABSENT ? 2 * index : own->cell;
        memcpy(job->fmm->field.moments + index * job->stride, from + sizeof *cell / sizeof *from,
               job->stride * sizeof *from);
    }
    for (size_t k = 0; k < job->column_count; k++, from += own->size.points)
        memcpy(job->columns[k] + own->point, from, own->size.points * sizeof *from);
    if (own->size.cells)
        cells[own->index].child = own->cell;
    else
        cells[own->index].start = own->point;
}

peri_status peri_fmm_fetch(peri_fmm *fmm, bool *any, peri_error *error) {
    peri_domains *domains = fmm->setup->domains;
    peri_tree *tree = &fmm->tree;
    PERI_SCOPED(free_fetching) fetching job = {.fmm = fmm};
    PERI_TRY(send_requests(&job, domains->comm, error));
    if (!(*any = peri_fmm_buffers(fmm)->requests.any))
        return PERI_OK;
    PERI_TRY(answer_requests(fmm, domains->comm, error));
    list_columns(&job);
    job.message = peri_fmm_buffers(fmm)->replies.items;
    size_t cells = tree->cell_count, points = tree->point_count, at = 0;
    for (request *own = job.requests; own < job.requests + job.count; own++) {
        if (own->size.points == 0) /* each such read waits for the one before */
            memcpy(&own->size, job.message + at, sizeof own->size);
        own->at = at;
        own->cell = (uint32_t)cells;
        own->point = (uint32_t)points;
        at += reply_floats(&job, own->size);
        cells += own->size.cells;
        points += own->size.points;
    }
    PERI_TRY(peri_fmm_reserve_cells(fmm, tree->cell_count, cells, error));
    PERI_TRY(peri_tree_reserve_points(&fmm->builder, tree->point_count, points, error));
    list_columns(&job);
    peri_parallel(job.count, REPLY_COST, install_reply, &job);
    domains->counted.fetch_rounds++;
    domains->counted.cells += (int64_t)(cells - tree->cell_count);
    domains->counted.points += (int64_t)(points - tree->point_count);
    tree->cell_count = cells;
    tree->point_count = points;
    return PERI_OK;
}

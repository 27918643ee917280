/* The check `convergence`: compares the run with a simultaneous rerun at a finer step. */
#include "check/check.h"

#include "base/random.h"
#include "base/sort.h"
#include "comm/comm.h"

#include <stdlib.h>

/* A body that symmetry keeps at the barycentre has no distance to scale its error by. */
#define SMALLEST_REACH 1e-3 /* of the scene's size */

typedef struct convergence {
    size_t position[3]; /* columns, since light particles are visited one tile at a time */
    size_t reach;       /* the column of the largest distance from the barycentre so far */
} convergence;

static peri_status start(peri_check *check, peri_error *error) {
    static const char *const names[] = {"compared_x", "compared_y", "compared_z"};
    convergence *self = check->own;
    peri_particles *particles = check->context->particles;
    check->details[0] = (peri_detail){"trusted_until", check->context->start};
    for (int k = 0; k < 3; k++)
        PERI_TRY(peri_particles_add_extra(particles, names[k], &self->position[k], error));
    return peri_particles_add_extra(particles, "reach", &self->reach, error);
}

typedef struct job {
    peri_check *check;
    const peri_measurement *now;
    peri_role role;
} job;

static void store_positions(void *context, const peri_columns *tile, size_t first,
                            const double *potential) {
    (void)first, (void)potential;
    const job *work = context;
    const convergence *self = work->check->own;
    double *reach = tile->extra[self->reach];
    for (size_t i = 0; i < tile->count; i++) {
        for (int k = 0; k < 3; k++)
            tile->extra[self->position[k]][i] = tile->x[k][i];
        reach[i] =
            peri_max(reach[i], peri_norm(peri_sub(peri_get(tile->x, i), work->now->centre.x)));
    }
}

static void begin(peri_check *check, const peri_measurement *now) {
    const peri_visitor visitor = {store_positions, &(job){.check = check, .now = now}, false};
    peri_visit_all(now, &visitor, &visitor);
}

static double share_of(const peri_check *check, peri_vec3 rerun, peri_vec3 own, double reach) {
    const double least = SMALLEST_REACH * check->context->gravity->setup.length;
    return peri_norm(peri_sub(rerun, own)) / peri_max(reach, least);
}

static void compare(void *context, const peri_columns *tile, size_t first,
                    const double *potential) {
    (void)potential;
    const job *work = context;
    const convergence *self = work->check->own;
    const peri_check_context *run = work->check->context;
    const peri_columns *own = peri_role_columns(run->particles, work->role);
    double *const position[3] = {own->extra[self->position[0]], own->extra[self->position[1]],
                                 own->extra[self->position[2]]};
    double worst = -1;
    peri_culprit culprit = PERI_NOBODY;
    for (size_t i = 0, row = first; i < tile->count; i++, row++) {
        /* Both runs keep the same order, but either may have removed a particle that the other has.
         */
        peri_role role = work->role;
        const bool in_place = row < own->count && own->id[row] == tile->id[i];
        if (!in_place &&
            !(peri_particles_find(run->particles, tile->id[i], &role, &row) && role == work->role))
            continue;
        const double share = share_of(work->check, peri_get(tile->x, i), peri_get(position, row),
                                      own->extra[self->reach][row]);
        if (share > worst || (share == worst && tile->id[i] < culprit.id)) {
            worst = share;
            culprit = (peri_culprit){tile->id[i], tile->group[i]};
        }
    }
#pragma omp critical(peri_check)
    if (worst >= 0)
        peri_check_offer(work->check, worst, work->now->moment.time, culprit);
}

/* A heavy particle of either run. */
typedef struct copy {
    uint64_t id;
    peri_vec3 x;
    double reach;
    int32_t group, of_rerun;
} copy;

/* Each run divides its heavy particles in its own way, so the two copies of one meet on a rank that
 * their id picks. */
static peri_status send_copies(const peri_check *check, const peri_columns *const runs[2],
                               peri_comm *comm, peri_inbox *inbox, peri_error *error) {
    const double *reach = runs[0]->extra[((const convergence *)check->own)->reach];
    const size_t ranks = (size_t)comm->size;
    peri_portion rows[2];
    for (int k = 0; k < 2; k++)
        rows[k] = peri_comm_portion(runs[k]->comm ? NULL : comm, runs[k]->count);
    PERI_SCOPED(peri_free_at) size_t *counts = peri_alloc(2 * ranks, sizeof *counts, error);
    PERI_SCOPED(peri_free_at)
    copy *copies = peri_alloc(rows[0].count + rows[1].count, sizeof *copies, error);
    PERI_NEED(counts && copies);
    size_t *next = counts + ranks;
    for (int k = 0; k < 2; k++)
        for (size_t i = rows[k].first; i < rows[k].first + rows[k].count; i++)
            counts[peri_hash(0, runs[k]->id[i]) % ranks]++;
    for (size_t rank = 1; rank < ranks; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    for (int k = 0; k < 2; k++)
        for (size_t i = rows[k].first; i < rows[k].first + rows[k].count; i++)
            copies[next[peri_hash(0, runs[k]->id[i]) % ranks]++] = (copy){
                runs[k]->id[i], peri_get(runs[k]->x, i), k ? 0 : reach[i], runs[k]->group[i], k};
    return peri_comm_exchange(comm, copies, counts, sizeof *copies, inbox, error);
}

static void compare_divided(peri_check *check, const peri_measurement *now,
                            const peri_measurement *rerun) {
    const peri_columns *const runs[] = {now->moment.heavy, rerun->moment.heavy};
    peri_comm *comm = runs[0]->comm ? runs[0]->comm : runs[1]->comm;
    PERI_SCOPED(peri_inbox_free) peri_inbox inbox = {0};
    peri_error error;
    if (send_copies(check, runs, comm, &inbox, &error) != PERI_OK)
        peri_comm_fail(comm, &error);
    const copy *copies = inbox.items;
    if (inbox.count)
        qsort(inbox.items, inbox.count, sizeof *copies, peri_compare_u64);
    for (size_t i = 1; i < inbox.count; i++) {
        const int32_t swapped = copies[i - 1].of_rerun;
        const copy *own = &copies[swapped ? i : i - 1], *other = &copies[swapped ? i - 1 : i];
        if (own->id == other->id)
            peri_check_offer(check, share_of(check, other->x, own->x, own->reach), now->moment.time,
                             (peri_culprit){other->id, other->group});
    }
    if (!peri_measured_comm(now)) /* or else it follows anyway */
        peri_check_reduce(check, comm);
}

static void measure(peri_check *check, const peri_measurement *now) {
    const peri_measurement *rerun = check->context->rerun;
    if (!rerun) {
        peri_check_offer(check, INFINITY, now->moment.time, PERI_NOBODY);
        return;
    }
    begin(check, now);
    if (now->moment.heavy->comm || rerun->moment.heavy->comm)
        compare_divided(check, now, rerun);
    else
        compare(&(job){check, now, PERI_HEAVY}, rerun->moment.heavy, 0, NULL);
    peri_visit_light(rerun, 0, rerun->moment.light->count,
                     &(peri_visitor){compare, &(job){check, now, PERI_LIGHT}, false});
}

static void judge(peri_check *check, const peri_measurement *now) {
    const double elapsed = fabs(now->moment.time - check->context->start);
    if (check->value == 0 && elapsed <= 0.5 * fabs(check->context->step)) {
        check->value = check->time = NAN;
        check->unmeasured = "the rerun took the same single step; shorten time.step";
    }
    if (check->context->rerun && check->value <= check->limit)
        check->details[0].value = now->moment.time;
}

static peri_dimension dimension_of(const void *config, const char *key) {
    (void)config;
    return strcmp(key, "trusted_until") == 0 ? PERI_TIME : PERI_NUMBER;
}

const peri_check_kind peri_check_convergence = {
    .info = {.name = "convergence",
             .doc = "Runs the scene a second time at half the step, or at a tighter tolerance, and "
                    "reports until when the two agree. Its value is the largest distance of a "
                    "particle from its copy in the rerun, over its largest distance from the "
                    "barycentre so far. It takes three times the time and twice the memory.",
             .table = PERI_LIMIT_ONLY("1e-2", "The largest relative difference that passes.")},
    .own_size = sizeof(convergence),
    .unmeasured = "the scene is a single point",
    .needs_rerun = true,
    .offers_light = true,
    .dimension_of = dimension_of,
    .start = start,
    .begin = begin,
    .measure = measure,
    .judge = judge,
};

/* Light particles are sent to the ranks in whose domains they lie, and their sums come back. */
#include "force/fmm/divided/divided.h"

#include "base/parallel.h"

/* Points that a rank sends or takes at once. They may all lie in one domain. */
enum { MOST_AT_ONCE = 1 << 17 };

enum { PLACE_COST = 200, POINT_COST = 5000 }; /* as peri_parallel counts them */

#define AT_HOME UINT32_MAX

/* The start of a peri_point. */
typedef struct light_point {
    float high[3], softening, low[3];
} light_point;

typedef float light_sum[4];

typedef struct light_job {
    peri_fmm *fmm;
    peri_comm *comm;
    const peri_columns *light;
    const uint32_t *rows;
    double *potential;
    peri_arena arena;

    uint32_t *ranks;  /* for each of `rows` */
    uint32_t *sorted; /* the rows by rank */
    size_t *starts;   /* of the ranks in that */

    size_t *counts; /* by rank, in this round */
    uint32_t *sent; /* their rows */
    light_point *outbox;
    peri_inbox inbox;
    light_sum *sums; /* of the inbox */
    bool *done;
    int64_t work;
} light_job;

static void free_job(light_job *job) {
    peri_arena_free(&job->arena);
    peri_inbox_free(&job->inbox);
}

static void find_ranks(void *context, size_t first, size_t end) {
    const light_job *job = context;
    for (size_t i = first; i < end; i++) {
        peri_point point;
        job->ranks[i] = peri_fmm_light_point(job->fmm, job->light, job->potential,
                                             job->rows ? job->rows[i] : i, &point)
                            ? (uint32_t)peri_rank_at(&job->fmm->ranks->decomposition,
                                                     peri_fmm_branch_for(job->fmm, &point)->first)
                            : AT_HOME;
    }
}

/* Also finds the most points that any rank sends or takes. */
static peri_status sort_by_rank(light_job *job, size_t count, size_t *most, peri_error *error) {
    const size_t ranks = (size_t)job->comm->size;
    job->ranks = peri_arena_alloc(&job->arena, count, sizeof *job->ranks, error);
    job->sorted = peri_arena_alloc(&job->arena, count, sizeof *job->sorted, error);
    job->starts = peri_arena_alloc(&job->arena, ranks + 1, sizeof *job->starts, error);
    job->counts = peri_arena_alloc(&job->arena, ranks, sizeof *job->counts, error);
    int64_t *totals = peri_arena_alloc(&job->arena, 2 * ranks, sizeof *totals, error);
    PERI_NEED(job->ranks && job->sorted && job->starts && job->counts && totals);
    peri_parallel_ranges(count, PERI_TILE, PLACE_COST, find_ranks, job);
    for (size_t i = 0; i < count; i++)
        if (job->ranks[i] != AT_HOME)
            totals[job->ranks[i]]++;
    for (size_t rank = 0; rank < ranks; rank++)
        job->starts[rank + 1] = job->starts[rank] + (size_t)totals[rank];
    for (size_t i = 0; i < count; i++)
        if (job->ranks[i] != AT_HOME)
            job->sorted[job->starts[job->ranks[i]] + job->counts[job->ranks[i]]++] =
                job->rows ? job->rows[i] : (uint32_t)i;
    totals[ranks + (size_t)job->comm->rank] = (int64_t)job->starts[ranks];
    peri_comm_sum(job->comm, totals, 2 * ranks);
    for (size_t k = 0; k < 2 * ranks; k++)
        *most = (size_t)totals[k] > *most ? (size_t)totals[k] : *most;
    return peri_comm_status(job->comm, error);
}

static void pack_points(void *context, size_t first, size_t end) {
    const light_job *job = context;
    for (size_t i = first; i < end; i++) {
        peri_point point;
        (void)peri_fmm_light_point(job->fmm, job->light, NULL, job->sent[i], &point);
        memcpy(&job->outbox[i], &point, sizeof *job->outbox);
    }
}

static void sum_points(void *context, size_t first, size_t end) {
    light_job *job = context;
    peri_walker walker = {.fmm = job->fmm};
    for (size_t i = first; i < end; i++) {
        if (job->done[i])
            continue;
        peri_point point = {.index = UINT32_MAX};
        memcpy(&point, (const light_point *)job->inbox.items + i, sizeof(light_point));
        walker.blocked = false;
        peri_fmm_accelerate_light_point(&walker, &point);
        memcpy(job->sums[i], point.sum, sizeof point.sum);
        job->done[i] = !walker.blocked;
    }
    __atomic_fetch_add(&job->work, walker.work, __ATOMIC_RELAXED);
}

static void store_sums(const void *context, size_t first, size_t end) {
    const light_job *job = context;
    const peri_fmm_units units = peri_fmm_units_of(job->fmm);
    for (size_t i = first; i < end; i++)
        peri_fmm_store(units, (const float *)job->outbox + 4 * i, job->light, job->potential,
                       job->sent[i]);
}

/* Takes an even part of the points that go to each rank. */
static peri_status take_round(light_job *job, size_t round, size_t rounds, peri_error *error) {
    size_t count = 0;
    for (int rank = 0; rank < job->comm->size; rank++) {
        const size_t all = job->starts[rank + 1] - job->starts[rank], first = all * round / rounds;
        job->counts[rank] = all * (round + 1) / rounds - first;
        memcpy(job->sent + count, job->sorted + job->starts[rank] + first,
               job->counts[rank] * sizeof *job->sent);
        count += job->counts[rank];
    }
    peri_parallel_ranges(count, PERI_TILE, PLACE_COST / 10.0, pack_points, job);
    PERI_TRY(peri_comm_exchange(job->comm, job->outbox, job->counts, sizeof *job->outbox,
                                &job->inbox, error));
    memset(job->done, 0, job->inbox.count * sizeof *job->done);
    for (bool any = true; any;) {
        peri_parallel_ranges(job->inbox.count, PERI_LANES, POINT_COST, sum_points, job);
        PERI_TRY(peri_fmm_fetch(job->fmm, &any, error));
    }
    peri_comm_alltoall(job->comm, job->sums, job->inbox.counts, sizeof *job->sums, job->outbox,
                       job->counts);
    peri_for_rows(count, store_sums, job);
    return peri_comm_status(job->comm, error);
}

peri_status peri_fmm_accelerate_all_light(void *instance, const peri_columns *light,
                                          const uint32_t *rows, size_t count, double *potential,
                                          peri_error *error) {
    peri_fmm *fmm = instance;
    peri_domains *domains = fmm->setup->domains;
    PERI_SCOPED(free_job)
    light_job job = {.fmm = fmm, .comm = domains->comm, .light = light, .rows = rows};
    job.potential = potential;
    size_t most = 0;
    PERI_TRY(sort_by_rank(&job, count, &most, error));
    const size_t rounds = (most + MOST_AT_ONCE - 1) / MOST_AT_ONCE;
    if (rounds == 0)
        return PERI_OK;
    const size_t room = most / rounds + 1 + (size_t)job.comm->size;
    job.sent = peri_arena_alloc(&job.arena, room, sizeof *job.sent, error);
    job.outbox = peri_arena_alloc(&job.arena, room, sizeof *job.outbox, error);
    job.sums = peri_arena_alloc(&job.arena, room, sizeof *job.sums, error);
    job.done = peri_arena_alloc(&job.arena, room, sizeof *job.done, error);
    PERI_NEED(job.sent && job.outbox && job.sums && job.done);
    for (size_t round = 0; round < rounds; round++)
        PERI_TRY(take_round(&job, round, rounds, error));
    domains->light_work += job.work / PERI_WORK_SCALE;
    domains->counted.work += job.work / PERI_WORK_SCALE;
    return PERI_OK;
}

/* The storage of subsets, and the copies of their members, also between ranks. */
#include "base/parallel.h"
#include "base/sort.h"
#include "integrate/block/split.h"

#include <stdlib.h>

enum { COPY_COST = 60 }; /* as peri_parallel counts it */

void peri_subset_free(peri_subset *set) {
    if (set->outer) {
        peri_columns_free(&set->columns);
        peri_free(set->bins);
    }
    peri_free(set->members);
    peri_free(set->wanted);
    peri_free(set->outer);
    peri_free(set->by_orbit);
    *set = (peri_subset){0};
}

/* A rank without members has columns too. */
static bool has_room(const peri_subset *set, size_t count) {
    return count < set->capacity;
}

static peri_status renew(peri_subset *set, size_t count, peri_error *error) {
    const size_t capacity = count + count / 4 + 1;
    peri_subset_free(set);
    PERI_NEED(set->members = peri_alloc(capacity, sizeof *set->members, error));
    PERI_NEED(set->wanted = peri_alloc(capacity, sizeof *set->wanted, error));
    set->capacity = capacity;
    return PERI_OK;
}

peri_status peri_subset_point_to(peri_subset *all, const peri_columns *heavy, peri_time_bin *bins,
                                 peri_error *error) {
    if (!has_room(all, heavy->count))
        PERI_TRY(renew(all, heavy->count, error));
    all->columns = *heavy;
    all->bins = bins;
    return PERI_OK;
}

static peri_status resize(peri_subset *set, size_t count, bool with_radius, peri_error *error) {
    if (!has_room(set, count)) {
        PERI_TRY(renew(set, count, error));
        PERI_NEED(set->outer = peri_alloc(set->capacity, sizeof *set->outer, error));
        PERI_NEED(set->by_orbit = peri_alloc(set->capacity, sizeof *set->by_orbit, error));
        PERI_NEED(set->bins = peri_alloc(set->capacity, sizeof *set->bins, error));
        PERI_TRY(peri_columns_create(&set->columns, set->capacity, with_radius, error));
        PERI_NEED(set->columns.index = peri_alloc(set->capacity, sizeof(uint32_t), error));
    }
    set->columns.count = count;
    return PERI_OK;
}

/* What a member brings to a subset. Records are sorted by their first word. */
typedef struct record {
    uint64_t index, id;
    peri_vec3 x;
    double mass, radius;
    peri_time_bin bin;
    int32_t group;
    uint32_t close;
    bool by_orbit;
} record;

static inline record record_of(const peri_stage *stage, size_t i) {
    const peri_subset *set = stage->set;
    const peri_columns *from = &set->columns;
    return (record){.index = peri_index_of(from, i),
                    .id = from->id[i],
                    .x = peri_get(from->x, i),
                    .mass = from->mass[i],
                    .radius = peri_radius_of(from, i),
                    .bin = set->bins[i],
                    .group = from->group[i],
                    .close = set->members[i].close,
                    .by_orbit =
                        set->bins[i].level > stage->level && (!set->by_orbit || set->by_orbit[i])};
}

static inline void put_record(const peri_subset *fast, size_t j, record member) {
    const peri_columns *to = &fast->columns;
    to->index[j] = (uint32_t)member.index;
    to->id[j] = member.id;
    peri_put(to->x, j, member.x);
    to->mass[j] = member.mass;
    if (to->radius)
        to->radius[j] = member.radius;
    fast->bins[j] = member.bin;
    to->group[j] = member.group;
    fast->members[j].close = member.close;
    fast->by_orbit[j] = member.by_orbit;
}

typedef struct filling {
    const peri_stage *stage;
    const size_t *places;
} filling;

static void copy_members(void *context, size_t first, size_t end) {
    const filling *job = context;
    const peri_subset *set = job->stage->set;
    size_t j = job->places[first / PERI_SET_PIECE];
    for (size_t i = first; i < end; i++) {
        set->members[i].fast_row = set->wanted[i] ? (uint32_t)j : PERI_NOT_FAST;
        if (set->wanted[i])
            put_record(job->stage->fast, j++, record_of(job->stage, i));
    }
}

/* In the order of the scene, since that is the order of the direct sum. */
static peri_status collect_members(const peri_stage *stage, size_t own, peri_error *error) {
    const peri_subset *set = stage->set;
    PERI_SCOPED(peri_free_at) record *mine = peri_alloc(own, sizeof *mine, error);
    PERI_NEED(mine);
    for (size_t i = 0, j = 0; i < set->columns.count; i++)
        if (set->wanted[i])
            mine[j++] = record_of(stage, i);
    size_t total;
    record *all = (void *)peri_comm_allgather(set->columns.comm, mine, own, sizeof *mine, &total);
    PERI_TRY(peri_comm_status(set->columns.comm, error));
    qsort(all, total, sizeof *all, peri_compare_u64);
    for (size_t j = 0; j < total; j++)
        put_record(stage->fast, j, all[j]);
    for (size_t i = 0; i < set->columns.count; i++)
        set->members[i].fast_row =
            set->wanted[i] ? (uint32_t)peri_seek_index(&stage->fast->columns, set->columns.index[i])
                           : PERI_NOT_FAST;
    return PERI_OK;
}

peri_status peri_subset_fill(const peri_stage *stage, const size_t *places, size_t own,
                             size_t total, peri_error *error) {
    const peri_columns *from = &stage->set->columns;
    const bool collected = from->comm && total <= PERI_SMALL_SET;
    PERI_TRY(resize(stage->fast, collected ? total : own, from->radius, error));
    stage->fast->columns.comm = collected ? NULL : from->comm;
    stage->fast->columns.total = total;
    if (collected)
        return collect_members(stage, own, error);
    peri_parallel_ranges(from->count, PERI_SET_PIECE, COPY_COST, copy_members,
                         &(filling){stage, places});
    return PERI_OK;
}

typedef struct kicked {
    peri_vec3 v, outer;
    size_t row;
} kicked;

peri_status peri_subset_share_kicks(const peri_stage *stage, peri_error *error) {
    const peri_subset *set = stage->set, *fast = stage->fast;
    if (fast->columns.comm == set->columns.comm)
        return PERI_OK;
    PERI_SCOPED(peri_free_at) kicked *mine = peri_alloc(fast->columns.count, sizeof *mine, error);
    PERI_NEED(mine);
    size_t count = 0;
    for (size_t i = 0; i < set->columns.count; i++) {
        const uint32_t j = set->members[i].fast_row;
        if (j != PERI_NOT_FAST)
            mine[count++] = (kicked){peri_get(fast->columns.v, j), fast->outer[j], j};
    }
    const kicked *all = peri_comm_allgather(set->columns.comm, mine, count, sizeof *mine, &count);
    for (const kicked *member = all; member < all + count; member++) {
        peri_put(fast->columns.v, member->row, member->v);
        fast->outer[member->row] = member->outer;
    }
    return peri_comm_status(set->columns.comm, error);
}

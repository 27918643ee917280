/* Assigns the particle ids, counted in the order of the scene or taken from a file, and sorts the
 * light particles by them. No rank holds much more than its share. */
#include "base/sort.h"
#include "base/unique.h"
#include "comm/comm.h"
#include "model/many.h"
#include "scene/division.h"
#include "scene/solar_system/solar_system.h"

#include <inttypes.h>

/* Ascending. */
typedef struct id_set {
    size_t count;
    uint64_t *ids;
} id_set;

typedef struct found_id {
    bool found;
    uint64_t id;
} found_id;

typedef struct span {
    uint64_t first, last;
} span;

static void free_set(id_set *set) {
    peri_free(set->ids);
}

static void sort_set(const id_set *set) {
    if (!peri_ids_ascend(set->ids, set->count))
        qsort(set->ids, set->count, sizeof *set->ids, peri_compare_u64);
}

/* The ids in the first `roles` of `columns`, including duplicates. */
static peri_status ids_collect(const peri_columns *columns, size_t roles, id_set *set,
                               peri_error *error) {
    size_t total = 0;
    for (size_t k = 0; k < roles; k++)
        total += columns[k].count;
    *set = (id_set){.ids = peri_alloc(total, sizeof *set->ids, error)};
    PERI_NEED(set->ids);
    for (size_t k = 0; k < roles; k++) {
        memcpy(set->ids + set->count, columns[k].id, columns[k].count * sizeof *set->ids);
        set->count += columns[k].count;
    }
    sort_set(set);
    return PERI_OK;
}

static const uint64_t *ids_find(const id_set *set, uint64_t id) {
    return bsearch(&id, set->ids, set->count, sizeof id, peri_compare_u64);
}

static found_id ids_least_duplicate(const id_set *set) {
    for (size_t i = 1; i < set->count; i++)
        if (set->ids[i] == set->ids[i - 1])
            return (found_id){true, set->ids[i]};
    return (found_id){0};
}

static found_id ids_least(peri_comm *comm, found_id mine) {
    size_t count;
    const uint64_t *ids = peri_comm_allgather(comm, &mine.id, mine.found, sizeof mine.id, &count);
    found_id least = {count > 0, UINT64_MAX};
    for (size_t i = 0; i < count; i++)
        least.id = ids[i] < least.id ? ids[i] : least.id;
    return least;
}

/* Whether all ids of each rank lie below those of the next. True after a failure. */
static bool ranks_ascend(peri_comm *comm, const peri_columns *rows) {
    if (!comm)
        return true;
    span own = {UINT64_MAX, 0};
    for (size_t i = 0; i < rows->count; i++) {
        own.first = rows->id[i] < own.first ? rows->id[i] : own.first;
        own.last = rows->id[i] > own.last ? rows->id[i] : own.last;
    }
    size_t count;
    const span *spans = peri_comm_allgather(comm, &own, rows->count > 0, sizeof own, &count);
    for (size_t k = 1; k < count; k++)
        if (spans[k].first <= spans[k - 1].last)
            return false;
    return true;
}

/* Cuts a rank's ids into `counts` for each rank, so that all get even portions, and this one gets
 * `received`. The first id of each rank is found bit by bit: the largest with no more ids below it
 * than the lower ranks are to get. Equal ids go to one rank. */
static peri_status find_splitters(peri_comm *comm, const id_set *set, size_t **counts,
                                  size_t *received, peri_error *error) {
    const size_t ranks = (size_t)comm->size, total = peri_comm_total(comm, set->count);
    PERI_SCOPED(peri_free_at) uint64_t *firsts = peri_alloc(ranks, sizeof *firsts, error);
    PERI_SCOPED(peri_free_at) int64_t *sums = peri_alloc(ranks, sizeof *sums, error);
    size_t *cuts = *counts = peri_alloc(ranks, sizeof *cuts, error);
    PERI_NEED(firsts && sums && cuts);
    for (uint64_t bit = (uint64_t)1 << 63; bit; bit >>= 1) {
        for (size_t rank = 0; rank < ranks; rank++)
            sums[rank] = (int64_t)peri_lower_bound(set->ids, set->count, firsts[rank] | bit);
        peri_comm_sum(comm, sums, ranks);
        for (size_t rank = 0; rank < ranks; rank++)
            if ((size_t)sums[rank] <= peri_comm_portion_of(comm, (int)rank, total).first)
                firsts[rank] |= bit;
    }
    PERI_TRY(peri_comm_status(comm, error));
    for (size_t rank = 0, start = 0; rank < ranks; start += cuts[rank++]) {
        const bool is_last = rank + 1 >= ranks || rank + 1 >= total;
        cuts[rank] =
            (is_last ? set->count : peri_lower_bound(set->ids, set->count, firsts[rank + 1])) -
            start;
        sums[rank] = (int64_t)cuts[rank];
    }
    peri_comm_sum(comm, sums, ranks);
    *received = (size_t)sums[comm->rank];
    return peri_comm_status(comm, error);
}

/* The least id that more than one rank has in its `rows`. */
static peri_status ids_find_shared(peri_comm *comm, const peri_columns *rows, found_id *shared,
                                   peri_error *error) {
    *shared = (found_id){0};
    if (ranks_ascend(comm, rows))
        return peri_comm_status(comm, error);
    PERI_SCOPED(free_set) id_set set = {0}, received = {0};
    PERI_TRY(ids_collect(rows, 1, &set, error));
    /* Otherwise a file whose ids are all 0 would send them all to one rank. */
    set.count = peri_sort_unique(set.ids, set.count, sizeof *set.ids, peri_compare_u64);
    PERI_SCOPED(peri_free_at) size_t *counts = NULL;
    PERI_TRY(find_splitters(comm, &set, &counts, &received.count, error));
    PERI_SCOPED(peri_inbox_free) peri_inbox inbox = {0};
    PERI_TRY(peri_comm_exchange(comm, set.ids, counts, sizeof *set.ids, &inbox, error));
    received.ids = inbox.items;
    inbox.items = NULL;
    sort_set(&received);
    *shared = ids_least(comm, ids_least_duplicate(&received));
    return peri_comm_status(comm, error);
}

static void permute(peri_column moved, const size_t *places, const id_set *scratch) {
    const size_t size = moved.size;
    for (size_t i = 0; i < scratch->count; i++)
        memcpy((char *)scratch->ids + places[i] * size, (char *)moved.values + i * size, size);
    memcpy(moved.values, scratch->ids, scratch->count * size);
}

static peri_status sort_own_rows(const peri_columns *rows, peri_error *error) {
    if (peri_ids_ascend(rows->id, rows->count))
        return PERI_OK;
    PERI_SCOPED(free_set) id_set set = {0};
    PERI_TRY(ids_collect(rows, 1, &set, error));
    PERI_SCOPED(peri_free_at) size_t *places = peri_alloc(set.count, sizeof *places, error);
    PERI_NEED(places);
    for (size_t i = 0; i < set.count; i++)
        places[i] = (size_t)(ids_find(&set, rows->id[i]) - set.ids);
    peri_column list[PERI_MOST_COLUMNS];
    for (size_t k = 0, count = peri_columns_list(rows, list); k < count; k++)
        permute(list[k], places, &set);
    return PERI_OK;
}

/* The ids must be unique, and the ranks must hold even portions, whose sizes they keep. They
 * exchange one column at a time, which takes little memory. */
static peri_status exchange_rows(peri_comm *comm, const peri_columns *rows, peri_error *error) {
    PERI_SCOPED(peri_free_at) size_t *counts = NULL;
    size_t expected;
    PERI_TRY(find_splitters(comm, &(id_set){rows->count, rows->id}, &counts, &expected, error));
    if (expected != rows->count)
        return PERI_FAIL(error, "the ranks disagree about the ids; give them all the same files");
    PERI_SCOPED(peri_inbox_free) peri_inbox inbox = {0};
    peri_column list[PERI_MOST_COLUMNS];
    for (size_t k = 0, count = peri_columns_list(rows, list); k < count; k++) {
        PERI_TRY(peri_comm_exchange(comm, list[k].values, counts, list[k].size, &inbox, error));
        if (inbox.count)
            memcpy(list[k].values, inbox.items, inbox.count * list[k].size);
    }
    return peri_comm_status(comm, error);
}

/* Whether one of the entry's ids is in use. `set` has those that this rank holds. */
static peri_status find_clash(const peri_build *build, const peri_entry *entry, const id_set *set,
                              bool *clash) {
    bool here = false;
    for (const peri_entry *earlier = build->entries; earlier < entry; earlier++)
        for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
            for (size_t i = 0; !here && i < earlier->columns[role].count; i++)
                here = ids_find(set, earlier->columns[role].id[i]) != NULL;
    *clash = peri_comm_any(build->particles->share.comm, here);
    if (*clash)
        return PERI_OK;
    const peri_columns *own = &entry->columns[PERI_LIGHT];
    peri_columns so_far = build->particles->light;
    so_far.count = (size_t)(own->id - so_far.id) + own->count;
    found_id shared;
    PERI_TRY(
        ids_find_shared(peri_division_comm(entry, PERI_LIGHT), &so_far, &shared, build->error));
    *clash = shared.found;
    return PERI_OK;
}

typedef struct id_job {
    uint64_t *ids, offset;
} id_job;

static void number_rows(const void *context, size_t first, size_t end) {
    const id_job job = *(const id_job *)context;
    for (size_t i = first; i < end; i++)
        job.ids[i] = job.offset + i;
}

static void shift_rows(const void *context, size_t first, size_t end) {
    const id_job job = *(const id_job *)context;
    for (size_t i = first; i < end; i++)
        job.ids[i] += job.offset;
}

/* Shifts the entry's ids, which run from `first` to `last`, to follow the largest so far. */
static peri_status append_ids(const peri_build *build, const peri_entry *entry, uint64_t first,
                              uint64_t last, uint64_t *largest) {
    const uint64_t shift = *largest + 1 - first;
    if (last - first >= UINT64_MAX - *largest)
        return PERI_REJECT(build->error, entry->origin, NULL,
                           "after id %" PRIu64 " its ids would not fit 64 bits; put this group "
                           "first, or give the files smaller ids",
                           *largest);
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        peri_for_rows(entry->columns[role].count, shift_rows,
                      &(id_job){entry->columns[role].id, shift});
    for (size_t k = 0; k < entry->parts.label_count; k++)
        build->catalog->labels[entry->first_label + k].id += shift;
    *largest = last + shift;
    return PERI_OK;
}

static peri_status count_ids(const peri_build *build, const peri_entry *entry, uint64_t *largest) {
    uint64_t last = 0;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        peri_for_rows(entry->columns[role].count, number_rows,
                      &(id_job){entry->columns[role].id, last + entry->first[role] + 1});
        last += entry->count[role];
    }
    return last > 0 ? append_ids(build, entry, 1, last, largest) : PERI_OK;
}

static peri_status refuse_duplicates(const peri_entry *entry, const id_set *set,
                                     peri_error *error) {
    peri_comm *comm = peri_division_comm(entry, PERI_LIGHT);
    found_id shared, twice = ids_least_duplicate(set);
    PERI_TRY(ids_find_shared(comm, &entry->columns[PERI_LIGHT], &shared, error));
    if (shared.found && (!twice.found || shared.id < twice.id))
        twice = shared;
    twice = ids_least(comm, twice);
    PERI_TRY(peri_comm_status(comm, error));
    if (!twice.found)
        return PERI_OK;
    return PERI_REJECT(error, entry->origin, entry->count_key,
                       "id %" PRIu64 " is used twice; make the ids unique or leave them out",
                       twice.id);
}

/* The name of a missing particle must not pass to the one that gets its id. */
static peri_status drop_stale_labels(const peri_build *build, const peri_entry *entry,
                                     const id_set *set) {
    const peri_catalog *parts = &entry->parts;
    PERI_SCOPED(peri_free_at)
    double *held = peri_alloc(parts->label_count, sizeof *held, build->error);
    PERI_NEED(held);
    for (size_t k = 0; k < parts->label_count; k++)
        held[k] = ids_find(set, parts->labels[k].id) != NULL;
    peri_comm_max(peri_division_comm(entry, PERI_LIGHT), held, parts->label_count);
    for (size_t k = 0; k < parts->label_count; k++)
        if (held[k] == 0)
            build->catalog->labels[entry->first_label + k].name = NULL;
    return PERI_OK;
}

static peri_status keep_ids(const peri_build *build, const peri_entry *entry, uint64_t *largest) {
    PERI_SCOPED(free_set) id_set set = {0};
    PERI_TRY(ids_collect(entry->columns, 2, &set, build->error));
    PERI_TRY(refuse_duplicates(entry, &set, build->error));
    PERI_TRY(drop_stale_labels(build, entry, &set));
    peri_comm *comm = peri_division_comm(entry, PERI_LIGHT);
    const bool any = set.count > 0;
    const span own = any ? (span){set.ids[0], set.ids[set.count - 1]} : (span){0};
    const found_id least = ids_least(comm, (found_id){any, own.first});
    const uint64_t first = least.id, last = ~ids_least(comm, (found_id){any, ~own.last}).id;
    if (!least.found)
        return PERI_OK;
    bool clash = false;
    if (first <= *largest)
        PERI_TRY(find_clash(build, entry, &set, &clash));
    if (!clash) {
        *largest = last > *largest ? last : *largest;
        return PERI_OK;
    }
    PERI_TRY(append_ids(build, entry, first, last, largest));
    peri_logf(build->settings->log, PERI_NOTE,
              "the ids of \"%s\" are shifted by %" PRIu64 ", because some were in use",
              entry->common->name, *largest - last);
    return PERI_OK;
}

peri_status peri_build_ids(const peri_build *build) {
    uint64_t largest = 0;
    FOR_EACH_ENTRY (entry, build)
        PERI_TRY((entry->has_ids ? keep_ids : count_ids)(build, entry, &largest));
    peri_comm *comm = build->particles->share.comm;
    const peri_columns *light = &build->particles->light;
    PERI_TRY(sort_own_rows(light, build->error));
    if (!ranks_ascend(comm, light)) {
        PERI_TRY(exchange_rows(comm, light, build->error));
        PERI_TRY(sort_own_rows(light, build->error));
    }
    PERI_TRY(peri_comm_status(comm, build->error));
    FOR_EACH_ENTRY (entry, build)
        if (entry->duplicates)
            PERI_TRY(peri_solar_remove_duplicates(build, entry));
    peri_catalog_tidy_labels(build->catalog);
    return PERI_OK;
}

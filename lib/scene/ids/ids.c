/* Assigns the particle ids, counted in the order of the scene or taken from a file, and sorts the
 * light particles by them. No rank holds much more than its share. */
#include "base/rows.h"
#include "base/sort.h"
#include "comm/comm.h"
#include "comm/order.h"
#include "scene/division.h"
#include "scene/solar_system/solar_system.h"

#include <inttypes.h>
#include <stdlib.h>

/* What is known of some ids. The others hold only if there are any. */
typedef struct id_facts {
    uint64_t count, first, last;
    uint64_t repeats, least_repeated;
} id_facts;

/* The ids of some entries, and this rank's block of them in ascending order. */
typedef struct id_set {
    peri_comm *comm;
    id_facts all;
    size_t count;
    uint64_t *ids;
} id_set;

static void free_set(id_set *set) {
    peri_free(set->ids);
}

static void add_higher_ids(const void *context, void *whole, const void *part) {
    (void)context;
    id_facts *lower = whole;
    const id_facts *higher = part;
    if (!lower->count || !higher->count) {
        *lower = lower->count ? *lower : *higher;
        return;
    }
    const bool touch = lower->last == higher->first;
    if (!lower->repeats)
        lower->least_repeated = touch ? higher->first : higher->least_repeated;
    lower->repeats |= touch | higher->repeats;
    lower->last = higher->last;
    lower->count += higher->count;
}

/* Copies the entry's ids from `least` to `most`, and returns how many they are. Of a role that
 * every rank holds whole, each takes a part. With NULL for `ids` it only counts. */
static size_t take_ids(const peri_entry *entry, const peri_comm *comm, uint64_t least,
                       uint64_t most, uint64_t *ids) {
    size_t count = 0;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const peri_columns *rows = &entry->columns[role];
        const peri_portion own =
            peri_comm_portion(peri_division_comm(entry, role) ? NULL : comm, rows->count);
        for (size_t i = own.first; i < own.first + own.count; i++) {
            if (rows->id[i] < least || rows->id[i] > most)
                continue;
            if (ids)
                ids[count] = rows->id[i];
            count++;
        }
    }
    return count;
}

/* Of the entries from `first` to `last`, with the ids from `least` to `most`. */
static peri_status collect_ids(const peri_entry *first, const peri_entry *last, uint64_t least,
                               uint64_t most, id_set *set, peri_error *error) {
    for (const peri_entry *entry = first; entry <= last; entry++)
        for (peri_role role = PERI_HEAVY; !set->comm && role <= PERI_LIGHT; role++)
            set->comm = peri_division_comm(entry, role);
    size_t count = 0;
    for (const peri_entry *entry = first; entry <= last; entry++)
        count += take_ids(entry, set->comm, least, most, NULL);
    const size_t block = peri_comm_portion(set->comm, peri_comm_total(set->comm, count)).count;
    PERI_NEED(set->ids = peri_alloc(count > block ? count : block, sizeof *set->ids, error));
    for (const peri_entry *entry = first; entry <= last; entry++)
        set->count += take_ids(entry, set->comm, least, most, set->ids + set->count);
    PERI_SCOPED(peri_order_free) peri_order order = {0};
    PERI_TRY(peri_order_plan(&order, set->comm, set->ids, count, error));
    PERI_TRY(peri_order_apply(&order, set->ids, sizeof *set->ids, set->ids, error));
    set->count = block;
    if (block > 0)
        set->all = (id_facts){.count = block, .first = set->ids[0], .last = set->ids[block - 1]};
    for (size_t i = 1; i < block && !set->all.repeats; i++) {
        set->all.repeats = set->ids[i] == set->ids[i - 1];
        set->all.least_repeated = set->ids[i];
    }
    peri_comm_merge(set->comm, &set->all, 1, sizeof set->all, add_higher_ids, NULL);
    return peri_comm_status(set->comm, error);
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

/* The name of a missing particle must not pass to the one that gets its id. */
static peri_status drop_stale_labels(const peri_build *build, const peri_entry *entry,
                                     const id_set *set) {
    const peri_catalog *parts = &entry->parts;
    PERI_SCOPED(peri_free_at)
    double *held = peri_alloc(parts->label_count, sizeof *held, build->error);
    PERI_NEED(held);
    for (size_t k = 0; k < parts->label_count; k++)
        held[k] = bsearch(&parts->labels[k].id, set->ids, set->count, sizeof *set->ids,
                          peri_compare_u64) != NULL;
    peri_comm_max(set->comm, held, parts->label_count);
    for (size_t k = 0; k < parts->label_count; k++)
        if (held[k] == 0)
            build->catalog->labels[entry->first_label + k].name = NULL;
    return PERI_OK;
}

static peri_status review_ids(const peri_build *build, const peri_entry *entry, id_facts *facts) {
    PERI_SCOPED(free_set) id_set set = {0};
    PERI_TRY(collect_ids(entry, entry, 0, UINT64_MAX, &set, build->error));
    *facts = set.all;
    if (facts->repeats)
        return PERI_REJECT(build->error, entry->origin, entry->count_key,
                           "id %" PRIu64 " is used twice; make the ids unique or leave them out",
                           facts->least_repeated);
    return drop_stale_labels(build, entry, &set);
}

static peri_status keep_ids(const peri_build *build, const peri_entry *entry, uint64_t *largest) {
    id_facts own;
    PERI_TRY(review_ids(build, entry, &own));
    if (own.count == 0)
        return PERI_OK;
    PERI_SCOPED(free_set) id_set overlap = {0};
    if (own.first <= *largest && entry > build->entries)
        PERI_TRY(collect_ids(build->entries, entry, own.first,
                             own.last < *largest ? own.last : *largest, &overlap, build->error));
    if (!overlap.all.repeats) {
        *largest = own.last > *largest ? own.last : *largest;
        return PERI_OK;
    }
    PERI_TRY(append_ids(build, entry, own.first, own.last, largest));
    peri_logf(build->settings->log, PERI_NOTE,
              "the ids of \"%s\" are shifted by %" PRIu64 ", because some were in use",
              entry->common->name, *largest - own.last);
    return PERI_OK;
}

/* The ranks hold even blocks, whose sizes they keep. One column at a time takes little memory. */
static peri_status sort_light(const peri_particles *particles, peri_error *error) {
    const peri_columns *light = &particles->light;
    PERI_SCOPED(peri_order_free) peri_order order = {0};
    PERI_TRY(peri_order_plan(&order, particles->share.comm, light->id, light->count, error));
    if (order.block.count != light->count)
        return PERI_FAIL(error, "the ranks disagree about the ids; give them all the same files");
    peri_column list[PERI_MOST_COLUMNS];
    for (size_t k = 0, count = peri_columns_list(light, list); k < count; k++)
        PERI_TRY(peri_order_apply(&order, list[k].values, list[k].size, list[k].values, error));
    return PERI_OK;
}

peri_status peri_build_ids(const peri_build *build) {
    uint64_t largest = 0;
    FOR_EACH_ENTRY (entry, build)
        PERI_TRY((entry->has_ids ? keep_ids : count_ids)(build, entry, &largest));
    PERI_TRY(sort_light(build->particles, build->error));
    FOR_EACH_ENTRY (entry, build)
        if (entry->duplicates)
            PERI_TRY(peri_solar_remove_duplicates(build, entry));
    peri_catalog_tidy_labels(build->catalog);
    return PERI_OK;
}

/* Ids: counted in the order of the scene, or brought along by an entry. */
#include "scene/build.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Ascending. */
typedef struct id_set {
    size_t count;
    uint64_t *ids;
} id_set;

static int compare_ids(const void *a, const void *b) {
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static bool ascends(const uint64_t *ids, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (ids[i] < ids[i - 1])
            return false;
    return true;
}

static peri_status collect(const peri_columns *columns, size_t roles, id_set *set,
                           peri_error *error) {
    size_t total = 0;
    for (size_t k = 0; k < roles; k++)
        total += columns[k].count;
    *set = (id_set){.ids = peri_alloc(total, sizeof *set->ids, error)};
    if (!set->ids)
        return PERI_FAILED;
    for (size_t k = 0; k < roles; k++) {
        memcpy(set->ids + set->count, columns[k].id, columns[k].count * sizeof *set->ids);
        set->count += columns[k].count;
    }
    if (!ascends(set->ids, set->count))
        qsort(set->ids, set->count, sizeof *set->ids, compare_ids);
    return PERI_OK;
}

static const uint64_t *look_up(const id_set *set, uint64_t id) {
    return bsearch(&id, set->ids, set->count, sizeof id, compare_ids);
}

static bool clashes_with_earlier(const peri_build *build, const peri_slot *slot,
                                 const id_set *set) {
    for (const peri_slot *earlier = build->slots; earlier < slot; earlier++)
        for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
            for (size_t i = 0; i < earlier->entry.columns[role].count; i++)
                if (look_up(set, earlier->entry.columns[role].id[i]))
                    return true;
    return false;
}

/* Shifts the entry's ids, which run from `first` to `last`, to follow the largest so far. */
static peri_status append_ids(const peri_build *build, const peri_slot *slot, uint64_t first,
                              uint64_t last, uint64_t *largest) {
    const peri_entry *entry = &slot->entry;
    const uint64_t shift = *largest + 1 - first;
    if (last - first >= UINT64_MAX - *largest)
        return PERI_REJECT(build->error, entry->origin, NULL,
                           "after id %" PRIu64 " its ids would not fit 64 bits; put this group "
                           "first, or give the files smaller ids",
                           *largest);
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        for (size_t i = 0; i < entry->columns[role].count; i++)
            entry->columns[role].id[i] += shift;
    for (size_t k = 0; k < entry->parts.label_count; k++)
        build->catalog->labels[slot->first_label + k].id += shift;
    *largest = last + shift;
    return PERI_OK;
}

static peri_status count_ids(const peri_build *build, const peri_slot *slot, uint64_t *largest) {
    const peri_entry *entry = &slot->entry;
    uint64_t last = 0;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        for (size_t i = 0; i < entry->columns[role].count; i++)
            entry->columns[role].id[i] = last + entry->first[role] + i + 1;
        last += entry->count[role];
    }
    return last > 0 ? append_ids(build, slot, 1, last, largest) : PERI_OK;
}

static peri_status keep_ids(const peri_build *build, const peri_slot *slot, const id_set *set,
                            uint64_t *largest) {
    const peri_entry *entry = &slot->entry;
    for (size_t i = 1; i < set->count; i++)
        if (set->ids[i] == set->ids[i - 1])
            return PERI_REJECT(
                build->error, entry->origin, entry->count_key,
                "id %" PRIu64 " is used twice; make the ids unique or leave them out", set->ids[i]);
    /* The name of a particle that is gone must not pass to whichever gets its id. */
    for (size_t k = 0; k < entry->parts.label_count; k++)
        if (!look_up(set, entry->parts.labels[k].id))
            build->catalog->labels[slot->first_label + k].name = NULL;
    if (set->count == 0)
        return PERI_OK;
    const uint64_t first = set->ids[0], last = set->ids[set->count - 1];
    if (first > *largest ||
        !peri_team_any(build->particles->share.team, clashes_with_earlier(build, slot, set))) {
        *largest = last > *largest ? last : *largest;
        return PERI_OK;
    }
    PERI_TRY(append_ids(build, slot, first, last, largest));
    peri_say(build->settings->log, PERI_NOTE,
             "the ids of \"%s\" are shifted by %" PRIu64 ", because some were in use",
             entry->common->name, *largest - last);
    return PERI_OK;
}

static peri_status number(const peri_build *build, const peri_slot *slot, uint64_t *largest) {
    if (!slot->entry.has_ids)
        return count_ids(build, slot, largest);
    id_set set;
    PERI_TRY(collect(slot->entry.columns, 2, &set, build->error));
    const peri_status status = keep_ids(build, slot, &set, largest);
    peri_free(set.ids);
    return status;
}

static void permute(void *column, size_t size, const size_t *rank, const id_set *scratch) {
    if (!column)
        return;
    for (size_t i = 0; i < scratch->count; i++)
        memcpy((char *)scratch->ids + rank[i] * size, (char *)column + i * size, size);
    memcpy(column, scratch->ids, scratch->count * size);
}

static peri_status sort_by_id(const peri_columns *columns, peri_error *error) {
    id_set set;
    PERI_TRY(collect(columns, 1, &set, error));
    size_t *rank = peri_alloc(set.count, sizeof *rank, error);
    if (!rank) {
        peri_free(set.ids);
        return PERI_FAILED;
    }
    for (size_t i = 0; i < set.count; i++)
        rank[i] = (size_t)(look_up(&set, columns->id[i]) - set.ids);
    for (size_t k = 0; k < 3; k++) {
        permute(columns->x[k], sizeof(double), rank, &set);
        permute(columns->v[k], sizeof(double), rank, &set);
    }
    permute(columns->mass, sizeof(double), rank, &set);
    permute(columns->radius, sizeof(double), rank, &set);
    for (size_t k = 0; k < PERI_MAX_EXTRAS; k++)
        permute(columns->extra[k], sizeof(double), rank, &set);
    permute(columns->id, sizeof(uint64_t), rank, &set);
    permute(columns->group, sizeof(int32_t), rank, &set);
    peri_free(rank);
    peri_free(set.ids);
    return PERI_OK;
}

peri_status peri_build_ids(const peri_build *build) {
    const peri_columns *light = &build->particles->light;
    uint64_t largest = 0;
    for (size_t i = 0; i < build->count; i++)
        PERI_TRY(number(build, &build->slots[i], &largest));
    peri_catalog_tidy_labels(build->catalog);
    return ascends(light->id, light->count) ? PERI_OK : sort_by_id(light, build->error);
}

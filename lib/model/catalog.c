#include "model/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

peri_status peri_catalog_add_group(peri_catalog *catalog, const char *name, peri_error *error) {
    PERI_TRY(peri_reserve(&catalog->groups, &catalog->group_capacity, catalog->group_count + 1,
                          sizeof(peri_group), error));
    const char *copy = peri_arena_format(&catalog->arena, error, "%s", name);
    if (!copy)
        return PERI_FAILED;
    catalog->groups[catalog->group_count++] = (peri_group){.name = copy};
    return PERI_OK;
}

/* The slot that holds the name, or the empty one where it belongs. The hash is FNV-1a. */
static size_t *slot_of(const peri_catalog *catalog, const char *name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *c = name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
    for (size_t at = hash ^ hash >> 32;; at++) {
        size_t *slot = &catalog->slots[at & (catalog->slot_count - 1)];
        if (!*slot || strcmp(catalog->labels[*slot - 1].name, name) == 0)
            return slot;
    }
}

static void index_label(const peri_catalog *catalog, size_t i) {
    size_t *slot = slot_of(catalog, catalog->labels[i].name);
    *slot = *slot ? *slot : i + 1;
}

static peri_status reserve_slot(peri_catalog *catalog, peri_error *error) {
    if (2 * catalog->label_count < catalog->slot_count)
        return PERI_OK;
    const size_t count = catalog->slot_count ? 4 * catalog->slot_count : 16;
    size_t *slots = peri_alloc(count, sizeof *slots, error);
    if (!slots)
        return PERI_FAILED;
    peri_free(catalog->slots);
    catalog->slots = slots;
    catalog->slot_count = count;
    for (size_t i = 0; i < catalog->label_count; i++)
        index_label(catalog, i);
    return PERI_OK;
}

void peri_catalog_tidy_labels(peri_catalog *catalog) {
    size_t kept = 0;
    for (size_t k = 0; k < catalog->label_count; k++)
        if (catalog->labels[k].name)
            catalog->labels[kept++] = catalog->labels[k];
    if (kept == catalog->label_count)
        return;
    catalog->label_count = kept;
    memset(catalog->slots, 0, catalog->slot_count * sizeof *catalog->slots);
    for (size_t i = 0; i < kept; i++)
        index_label(catalog, i);
}

peri_status peri_catalog_add_label(peri_catalog *catalog, uint64_t id, const char *name,
                                   peri_error *error) {
    PERI_TRY(peri_reserve(&catalog->labels, &catalog->label_capacity, catalog->label_count + 1,
                          sizeof(peri_label), error));
    PERI_TRY(reserve_slot(catalog, error));
    const char *copy = peri_arena_format(&catalog->arena, error, "%s", name);
    if (!copy)
        return PERI_FAILED;
    catalog->labels[catalog->label_count++] = (peri_label){.id = id, .name = copy};
    index_label(catalog, catalog->label_count - 1);
    return PERI_OK;
}

peri_status peri_catalog_add_hull(peri_catalog *catalog, const peri_hull *hull, peri_error *error) {
    PERI_TRY(peri_reserve(&catalog->hulls, &catalog->hull_capacity, catalog->hull_count + 1,
                          sizeof *hull, error));
    catalog->hulls[catalog->hull_count++] = *hull;
    return PERI_OK;
}

static void *duplicate(peri_arena *arena, const void *items, size_t count, size_t size,
                       peri_error *error) {
    void *copy = peri_arena_alloc(arena, count, size, error);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

peri_status peri_catalog_copy_hull(peri_catalog *catalog, const peri_hull *hull,
                                   peri_error *error) {
    peri_arena *arena = &catalog->arena;
    peri_hull copy = {.vertex_count = hull->vertex_count, .triangle_count = hull->triangle_count};
    copy.vertices =
        duplicate(arena, hull->vertices, hull->vertex_count, sizeof *hull->vertices, error);
    copy.triangles =
        duplicate(arena, hull->triangles, hull->triangle_count, sizeof *hull->triangles, error);
    if (!copy.vertices || !copy.triangles)
        return PERI_FAILED;
    PERI_TRY(peri_hull_derive(&copy, arena, error));
    return peri_catalog_add_hull(catalog, &copy, error);
}

double peri_catalog_hull_bytes(const peri_catalog *catalog) {
    size_t bytes = 0;
    for (size_t k = 0; k < catalog->hull_count; k++) {
        const peri_hull *hull = &catalog->hulls[k];
        bytes += hull->vertex_count * sizeof *hull->vertices +
                 hull->triangle_count * sizeof *hull->triangles;
    }
    return (double)bytes;
}

void peri_catalog_complete(peri_catalog *catalog, const peri_particles *initial) {
    for (size_t g = 0; g < catalog->group_count; g++)
        memcpy(catalog->groups[g].initial_count, catalog->groups[g].count,
               sizeof catalog->groups[g].count);
    /* Heavy ids have no order to search by, but labels mostly follow their rows. */
    const peri_columns *heavy = &initial->heavy;
    size_t next = 0;
    for (size_t i = 0; i < catalog->label_count; i++) {
        peri_label *label = &catalog->labels[i];
        peri_role role = PERI_HEAVY;
        size_t row = next;
        label->group = -1;
        if ((row < heavy->count && heavy->id[row] == label->id) ||
            peri_particles_find(initial, label->id, &role, &row)) {
            label->group = (role == PERI_HEAVY ? heavy : &initial->light)->group[row];
            next = role == PERI_HEAVY ? row + 1 : next;
        }
    }
}

int32_t peri_catalog_find_group(const peri_catalog *catalog, const char *name) {
    for (size_t i = 0; i < catalog->group_count; i++)
        if (strcmp(catalog->groups[i].name, name) == 0)
            return (int32_t)i;
    return -1;
}

const peri_label *peri_catalog_find_label(const peri_catalog *catalog, const char *name) {
    const size_t found = catalog->slots ? *slot_of(catalog, name) : 0;
    return found ? &catalog->labels[found - 1] : NULL;
}

peri_mention peri_catalog_mention(const peri_catalog *catalog, uint64_t id, int32_t group) {
    peri_mention mention;
    for (size_t i = 0; i < catalog->label_count; i++)
        if (catalog->labels[i].id == id) {
            (void)snprintf(mention.text, sizeof mention.text, "\"%s\"", catalog->labels[i].name);
            return mention;
        }
    (void)snprintf(mention.text, sizeof mention.text, "particle %" PRIu64 " of \"%s\"", id,
                   catalog->groups[group].name);
    return mention;
}

void peri_catalog_free(peri_catalog *catalog) {
    peri_free(catalog->groups);
    peri_free(catalog->labels);
    peri_free(catalog->slots);
    if (catalog->hull_capacity)
        peri_free(catalog->hulls);
    peri_arena_free(&catalog->arena);
    *catalog = (peri_catalog){0};
}

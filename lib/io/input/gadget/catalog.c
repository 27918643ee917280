/* The groups, names, softening and convex hulls in one of our own snapshots. */
#include "io/input/gadget/gadget.h"
#include "model/hull_table.h"
#include "model/parts.h"
#include "spec/node.h"

#include <stdlib.h>

typedef struct entry {
    size_t count[2]; /* by peri_role */
    int32_t index;   /* in the catalog; -1 for a group without particles */
} entry;

/* The file's groups. */
typedef struct group_table {
    peri_h5_array names;
    entry *entries;
} group_table;

static bool is_group(peri_h5 *file, const group_table *c, int32_t index) {
    if (index < 0 || (size_t)index >= c->names.rows)
        peri_h5_fail(file, "it refers to group %d, but %s has %zu rows", index, c->names.path,
                     c->names.rows);
    return peri_h5_ok(file);
}

static void number_groups(peri_h5 *file, group_table *c, peri_input_info *info) {
    int32_t *indices = peri_h5_alloc(file, &info->catalog.arena, c->names.rows, sizeof *indices);
    int32_t next = 0;
    for (size_t i = 0; indices && i < c->names.rows; i++) {
        entry *e = &c->entries[i];
        indices[i] = e->index = e->count[PERI_HEAVY] + e->count[PERI_LIGHT] > 0 ? next++ : -1;
    }
    info->group_indices = indices;
    info->listed_groups = indices ? c->names.rows : 0;
}

/* Counted from the particles, so that a snapshot that was thinned by hand still loads. */
static void tally_type(peri_h5 *file, peri_comm *comm, int type, group_table *c) {
    const peri_gadget_block block = peri_gadget_open_block(file, type, true, false);
    if (block.count == 0)
        return;
    int32_t *buffer = peri_h5_scratch(file, PERI_H5_SLICE, sizeof *buffer);
    int64_t *counts = peri_h5_scratch(file, c->names.rows, sizeof *counts);
    const peri_portion own = peri_gadget_own_rows(comm, block.count);
    for (size_t first = own.first; first < own.first + own.count && peri_h5_ok(file);
         first += PERI_H5_SLICE) {
        const size_t count = peri_h5_slice_rows(first, block.count);
        peri_h5_read_rows(file, &block.group, H5T_NATIVE_INT32, first, count, buffer);
        for (size_t i = 0; i < count && peri_h5_ok(file) && is_group(file, c, buffer[i]); i++)
            counts[buffer[i]]++;
    }
    if (!peri_h5_ok(file))
        return;
    peri_comm_sum(comm, counts, c->names.rows);
    peri_h5_adopt(file, peri_comm_status(comm, file->error));
    for (size_t i = 0; i < c->names.rows; i++)
        c->entries[i].count[block.role] += (size_t)counts[i];
}

static void add_groups(peri_h5 *file, group_table *c, peri_catalog *catalog) {
    const peri_h5_array flags = peri_h5_open_like(file, &c->names, "Periapse", "group_hosted", 1);
    const char **names = peri_h5_read_texts(file, &c->names, &file->arena);
    const uint8_t *hosted = peri_h5_read_all(file, &flags, H5T_NATIVE_UINT8, &file->arena);
    for (size_t i = 0; i < c->names.rows && peri_h5_ok(file); i++) {
        const entry *e = &c->entries[i];
        if (e->index < 0)
            continue;
        peri_h5_adopt(file, peri_catalog_add_group(catalog, names[i], file->error));
        if (!peri_h5_ok(file))
            return;
        peri_group *group = &catalog->groups[e->index];
        memcpy(group->count, e->count, sizeof group->count);
        group->hosted = hosted[i] && e->count[PERI_HEAVY] > 0;
    }
}

/* NULL where the snapshot has no such column. */
static const double *read_optional(peri_h5 *file, const group_table *c, const char *name) {
    if (!peri_h5_ok(file) || !peri_h5_group_has(file, "Periapse", name))
        return NULL;
    const peri_h5_array array = peri_h5_open_like(file, &c->names, "Periapse", name, 1);
    return peri_h5_read_all(file, &array, H5T_NATIVE_DOUBLE, &file->arena);
}

static void add_parts_and_lengths(peri_h5 *file, const group_table *c, double length,
                                  peri_input_info *info) {
    const double *parts = read_optional(file, c, "group_parts");
    const double *lengths = info->has_softening ? read_optional(file, c, "group_softening") : NULL;
    for (size_t i = 0; i < c->names.rows && peri_h5_ok(file); i++) {
        if (c->entries[i].index < 0)
            continue;
        peri_group *group = &info->catalog.groups[c->entries[i].index];
        for (peri_part part = PERI_WHOLE; parts && part <= PERI_HALO; part++)
            group->part = parts[i] == peri_part_number(part) ? part : group->part;
        group->softening = lengths ? length * lengths[i] : (double)NAN;
        if (group->softening < 0 || isinf(group->softening))
            peri_h5_fail(file,
                         "row %zu of /Periapse/group_softening must be finite and not negative", i);
    }
}

/* `pairs` are the rows of one group. An orbit is kept only where all of its centre is there. */
static void add_orbit(peri_h5 *file, const group_table *c, const int32_t *pairs, size_t count,
                      peri_catalog *catalog) {
    for (size_t i = 0; i < 2 * count; i++)
        if (!is_group(file, c, pairs[i]) || c->entries[pairs[i]].index < 0)
            return;
    int32_t *around = peri_h5_alloc(file, &catalog->arena, count, sizeof *around);
    if (!around)
        return;
    for (size_t i = 0; i < count; i++)
        around[i] = c->entries[pairs[2 * i + 1]].index;
    peri_group *group = &catalog->groups[c->entries[pairs[0]].index];
    group->around = around;
    group->around_count = count;
}

static void add_orbits(peri_h5 *file, group_table *c, peri_catalog *catalog) {
    const peri_h5_array array = peri_h5_open_array(file, "Periapse", "group_around", 2);
    const int32_t *pairs = peri_h5_read_all(file, &array, H5T_NATIVE_INT32, &file->arena);
    for (size_t first = 0, end = 0; pairs && first < array.rows; first = end) {
        while (end < array.rows && pairs[2 * end] == pairs[2 * first])
            end++;
        add_orbit(file, c, pairs + 2 * first, end - first, catalog);
    }
}

static void add_labels(peri_h5 *file, peri_catalog *catalog) {
    const peri_h5_array id_array = peri_h5_open_array(file, "Periapse", "particle_ids", 1);
    const peri_h5_array name_array =
        peri_h5_open_like(file, &id_array, "Periapse", "particle_names", 1);
    const uint64_t *ids = peri_h5_read_all(file, &id_array, H5T_NATIVE_UINT64, &file->arena);
    const char **names = peri_h5_read_texts(file, &name_array, &file->arena);
    for (size_t i = 0; i < id_array.rows && peri_h5_ok(file); i++)
        peri_h5_adopt(file, peri_catalog_add_label(catalog, ids[i], names[i], file->error));
}

static const peri_node *read_spec(peri_h5 *file) {
    const char *text = peri_h5_group_has(file, "Periapse", "spec")
                           ? peri_h5_read_text(file, "/Periapse/spec", &file->arena)
                           : NULL;
    /* Parsing starts at `force`, since the scene above it may be long. */
    const char *force = text ? strstr(text, "\nforce:") : NULL;
    const peri_node *spec = &peri_empty_node;
    if (force)
        peri_h5_adopt(file, peri_node_parse(&(peri_maker){&file->arena, file->error}, force,
                                            strlen(force), (peri_location){file->path, 0}, &spec));
    return peri_h5_ok(file) ? spec : &peri_empty_node;
}

static void read_softening(peri_h5 *file, double length, peri_input_info *info) {
    const peri_node *force = peri_node_get(read_spec(file), "force");
    const char *method = peri_node_get_text(force, "method");
    const char *softening = peri_node_get_text(force, "softening");
    if (method && softening && strcmp(method, "none") != 0) {
        const double stated = length * strtod(softening, NULL);
        info->has_softening = stated >= 0 && isfinite(stated);
        info->softening = strcmp(softening, "radii") == 0 ? PERI_WORD : stated;
    }
}

void peri_gadget_read_catalog(peri_h5 *file, const peri_input_request *request, double length,
                              peri_input_info *info) {
    peri_catalog *catalog = &info->catalog;
    group_table c = {.names = peri_h5_open_array(file, "Periapse", "group_names", 1)};
    c.entries = peri_h5_scratch(file, c.names.rows, sizeof *c.entries);
    for (int type = 0; type < PERI_PARTICLE_TYPES; type++)
        if (peri_type_is_chosen(request->types, type))
            tally_type(file, request->comm, type, &c);
    number_groups(file, &c, info);
    if (peri_h5_ok(file)) {
        add_groups(file, &c, catalog);
        add_orbits(file, &c, catalog);
        add_labels(file, catalog);
        const double day = peri_h5_get_number(file, "Periapse", "julian_day", NAN);
        catalog->epoch = (peri_epoch){.given = isfinite(day), .julian_day = day};
        catalog->ecliptic = peri_h5_text_equals(file, "Periapse", "frame", PERI_ECLIPTIC);
    }
    read_softening(file, length, info);
    add_parts_and_lengths(file, &c, length, info);
}

void peri_gadget_renumber_groups(peri_h5 *file, const peri_input_info *info,
                                 const peri_columns *rows) {
    for (size_t i = 0; i < rows->count && peri_h5_ok(file); i++) {
        const int32_t listed = rows->group[i];
        const bool known = listed >= 0 && (size_t)listed < info->listed_groups;
        rows->group[i] = known ? info->group_indices[listed] : -1;
        if (rows->group[i] < 0)
            peri_h5_fail(file, PERI_INPUT_CHANGED);
    }
}

void peri_gadget_read_hulls(peri_h5 *file, peri_catalog *catalog) {
    const peri_h5_array counts = peri_h5_open_array(file, "Periapse", "hull_counts", 2);
    const peri_h5_array vertices = peri_h5_open_array(file, "Periapse", "hull_vertices", 3);
    const peri_h5_array triangles = peri_h5_open_array(file, "Periapse", "hull_triangles", 3);
    peri_hull_table table = {
        .hull_count = counts.rows, .vertex_count = vertices.rows, .triangle_count = triangles.rows};
    table.counts = peri_h5_read_all(file, &counts, H5T_NATIVE_UINT64, &file->arena);
    table.vertices = peri_h5_read_all(file, &vertices, H5T_NATIVE_DOUBLE, &file->arena);
    table.triangles = peri_h5_read_all(file, &triangles, H5T_NATIVE_UINT32, &file->arena);
    if (table.hull_count == 0)
        peri_h5_fail(file, "the particles have shapes, but %s is empty", counts.path);
    if (peri_h5_ok(file)) {
        peri_error why;
        const peri_status status = peri_hull_table_unpack(&table, catalog, &why);
        if (status == PERI_BAD_INPUT)
            peri_h5_fail(file, "hull %zu in /Periapse is damaged: %s", catalog->hull_count + 1,
                         why.message);
        else if (status != PERI_OK)
            peri_h5_adopt(file, PERI_FAIL(file->error, "%s", why.message));
    }
}

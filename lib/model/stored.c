#include "model/stored.h"

#include "comm/route.h"
#include "model/divided.h"
#include "model/hull_table.h"
#include "model/many.h"

_Static_assert(sizeof(size_t) == sizeof(uint64_t) && sizeof(bool) == 1, "as they are stored");

/* Where this rank's rows of one role are stored in an archive. */
typedef struct location {
    peri_archive *archive;
    const char *scope;
    bool shared; /* the ranks hold the rows between them */
    peri_segment rows;
    peri_route *route; /* for saving rows that are not that segment yet */
} location;

static location locate_whole(const peri_columns *columns, const char *scope,
                             peri_archive *archive) {
    return (location){archive, scope, .rows.count = columns->count};
}

static location locate_light(const peri_particles *particles, peri_archive *archive) {
    const peri_share *share = &particles->share;
    return (location){archive, "light", share->comm && archive->piece,
                      .rows = {share->before, particles->light.count, share->after}};
}

/* A file holds the rows in the order of the scene, and each rank moves an even block of it. */
static peri_status locate_heavy(location *at, const peri_columns *heavy, peri_route *route,
                                peri_archive *archive, peri_error *error) {
    *at = locate_whole(heavy, "heavy", archive);
    if (!heavy->comm || !archive->piece)
        return PERI_OK;
    const peri_portion block = peri_comm_portion(heavy->comm, heavy->total);
    at->shared = true;
    at->rows = (peri_segment){block.first, block.count, heavy->total - block.first - block.count};
    if (archive->loading)
        return PERI_OK;
    at->route = route;
    return peri_route_plan_blocks(route, heavy->comm, heavy->index, heavy->count, heavy->total,
                                  error);
}

static peri_status column_state(location at, const char *name, peri_storage storage, void *values,
                                peri_error *error) {
    if (!at.shared)
        return at.archive->field(at.archive, at.scope, name, storage, values, at.rows.count, error);
    PERI_SCOPED(peri_free_at) void *block = NULL;
    if (at.route) {
        PERI_NEED(block = peri_alloc(at.rows.count, peri_storage_size(storage), error));
        PERI_TRY(peri_route_move(at.route, values, peri_storage_size(storage), block, error));
    }
    return at.archive->piece(at.archive, at.scope, name, storage, block ? block : values, at.rows,
                             error);
}

static peri_status rows_state(const peri_columns *columns, location at, peri_error *error) {
    static const char *const names[3][3] = {
        {"x", "y", "z"}, {"vx", "vy", "vz"}, {"ax", "ay", "az"}};
    double *const *vectors[] = {columns->x, columns->v, columns->a};
    for (int vector = 0; vector < 3; vector++)
        for (int k = 0; k < 3; k++)
            PERI_TRY(column_state(at, names[vector][k], PERI_F64, vectors[vector][k], error));
    PERI_TRY(column_state(at, "mass", PERI_F64, columns->mass, error));
    if (columns->radius)
        PERI_TRY(column_state(at, "radius", PERI_F64, columns->radius, error));
    PERI_TRY(column_state(at, "id", PERI_U64, columns->id, error));
    return column_state(at, "group", PERI_I32, columns->group, error);
}

peri_status peri_rows_state(const peri_columns *columns, const char *scope, peri_archive *archive,
                            peri_error *error) {
    return rows_state(columns, locate_whole(columns, scope, archive), error);
}

static peri_status size_state(size_t *total, bool *with_radius, const char *scope,
                              peri_archive *archive, peri_error *error) {
    PERI_TRY(peri_archive_size(archive, scope, "count", total, error));
    return peri_archive_flag(archive, scope, "has_radius", with_radius, error);
}

static peri_status columns_state(peri_columns *columns, size_t reserved, location at,
                                 peri_error *error) {
    const size_t elsewhere = at.rows.before + at.rows.after;
    size_t total = columns->count + elsewhere;
    bool with_radius = columns->radius;
    PERI_TRY(size_state(&total, &with_radius, at.scope, at.archive, error));
    const size_t count = at.rows.count = total - elsewhere;
    if (at.archive->loading) {
        PERI_TRY(peri_columns_create(columns,
                                     count + reserved < reserved ? SIZE_MAX : count + reserved,
                                     with_radius, error));
        peri_columns_place(columns);
    }
    return rows_state(columns, at, error);
}

/* An archive of this rank alone keeps the division as it is. */
static peri_status division_state(peri_particles *particles, size_t total, bool with_radius,
                                  peri_archive *archive, peri_error *error) {
    peri_columns *heavy = &particles->heavy;
    peri_comm *comm = heavy->comm;
    size_t count = heavy->count, *capacity = &particles->heavy_capacity;
    PERI_TRY(peri_archive_size(archive, "heavy", "held", &count, error));
    PERI_TRY(peri_archive_size(archive, "heavy", "capacity", capacity, error));
    if (archive->loading) {
        PERI_TRY(peri_columns_create(heavy, *capacity, with_radius, error));
        PERI_NEED(heavy->index = peri_alloc(*capacity, sizeof *heavy->index, error));
        heavy->comm = comm;
        heavy->total = total;
        heavy->count = count;
    }
    return archive->field(archive, "heavy", "index", PERI_I32, heavy->index, count, error);
}

static peri_status divided_state(peri_particles *particles, peri_archive *archive,
                                 peri_error *error) {
    peri_columns *heavy = &particles->heavy;
    size_t total = heavy->total;
    bool with_radius = heavy->radius;
    PERI_TRY(size_state(&total, &with_radius, "heavy", archive, error));
    if (!archive->piece)
        PERI_TRY(division_state(particles, total, with_radius, archive, error));
    else if (archive->loading)
        PERI_TRY(peri_create_heavy(particles, heavy->comm, total, with_radius, error));
    PERI_SCOPED(peri_route_free) peri_route route = {0};
    location at;
    PERI_TRY(locate_heavy(&at, heavy, &route, archive, error));
    return rows_state(heavy, at, error);
}

peri_status peri_particles_state(peri_particles *particles, peri_archive *archive,
                                 peri_error *error) {
    peri_columns *heavy = &particles->heavy;
    PERI_TRY(heavy->comm ? divided_state(particles, archive, error)
                         : columns_state(heavy, particles->reserved[PERI_HEAVY],
                                         locate_whole(heavy, "heavy", archive), error));
    PERI_TRY(columns_state(&particles->light, particles->reserved[PERI_LIGHT],
                           locate_light(particles, archive), error));
    bool spin = particles->heavy.spin[0], shapes = particles->heavy.shape;
    PERI_TRY(peri_archive_flag(archive, "heavy", "has_spin", &spin, error));
    PERI_TRY(peri_archive_flag(archive, "heavy", "has_shapes", &shapes, error));
    if (spin)
        PERI_TRY(peri_particles_add_spin(particles, error));
    return shapes ? peri_particles_add_shapes(particles, error) : PERI_OK;
}

bool peri_extra_is_absent(peri_archive *archive, const char *scope, const char *name) {
    return strstr(name, PERI_ACCURACY_COLUMN) == name && peri_archive_lacks(archive, scope, name);
}

peri_status peri_extras_state(peri_particles *particles, peri_archive *archive, peri_error *error) {
    const peri_columns *heavy = &particles->heavy, *light = &particles->light;
    PERI_SCOPED(peri_route_free) peri_route route = {0};
    location at;
    PERI_TRY(locate_heavy(&at, heavy, &route, archive, error));
    for (size_t k = 0; k < particles->extra_count; k++) {
        const char *name = particles->extra_names[k];
        if (peri_extra_is_absent(archive, "light", name))
            continue;
        PERI_TRY(column_state(at, name, PERI_F64, heavy->extra[k], error));
        PERI_TRY(
            column_state(locate_light(particles, archive), name, PERI_F64, light->extra[k], error));
    }
    return PERI_OK;
}

/* Names are stored one after another, each with its NUL. */
static peri_status names_state(peri_catalog *catalog, peri_archive *archive, peri_error *error) {
    PERI_SCOPED(peri_text_free) peri_text groups = {0}, labels = {0};
    for (size_t g = 0; g < catalog->group_count; g++)
        peri_text_add_bytes(&groups, catalog->groups[g].name, strlen(catalog->groups[g].name) + 1);
    for (size_t i = 0; i < catalog->label_count; i++)
        peri_text_add_bytes(&labels, catalog->labels[i].name, strlen(catalog->labels[i].name) + 1);
    PERI_TRY(peri_archive_text(archive, "groups", "names", &groups, error));
    PERI_TRY(peri_archive_text(archive, "labels", "names", &labels, error));
    for (size_t at = 0; archive->loading && at < groups.length; at += strlen(groups.data + at) + 1)
        PERI_TRY(peri_catalog_add_group(catalog, groups.data + at, error));
    for (size_t at = 0; archive->loading && at < labels.length; at += strlen(labels.data + at) + 1)
        PERI_TRY(peri_catalog_add_label(catalog, 0, labels.data + at, error));
    return PERI_OK;
}

/* All groups' lists, one after another. */
static peri_status around_state(peri_catalog *catalog, peri_archive *archive, peri_error *error) {
    size_t total = 0;
    for (size_t g = 0; g < catalog->group_count; g++)
        total += catalog->groups[g].around_count;
    PERI_SCOPED(peri_arena_free) peri_arena scratch = {0};
    peri_arena *arena = archive->loading ? &catalog->arena : &scratch;
    int32_t *all = peri_arena_alloc(arena, total, sizeof *all, error);
    PERI_NEED(all);
    for (size_t g = 0, at = 0; g < catalog->group_count; at += catalog->groups[g++].around_count) {
        peri_group *group = &catalog->groups[g];
        if (archive->loading)
            group->around = all + at;
        else if (group->around_count)
            memcpy(all + at, group->around, group->around_count * sizeof *all);
    }
    return archive->field(archive, "groups", "around", PERI_I32, all, total, error);
}

peri_status peri_catalog_state(peri_catalog *catalog, peri_archive *archive, peri_error *error) {
    static const peri_member group_members[] = {
        {"count", PERI_U64, offsetof(peri_group, count), 2},
        {"initial_count", PERI_U64, offsetof(peri_group, initial_count), 2},
        {"hosted", PERI_BYTE, offsetof(peri_group, hosted), 1},
        {"around_count", PERI_U64, offsetof(peri_group, around_count), 1},
        {0}};
    static const peri_member later_members[] = {
        {"softening", PERI_F64, offsetof(peri_group, softening), 1},
        {"part", PERI_I32, offsetof(peri_group, part), 1},
        {0}};
    static const peri_member label_members[] = {{"id", PERI_U64, offsetof(peri_label, id), 1},
                                                {"group", PERI_I32, offsetof(peri_label, group), 1},
                                                {0}};
    static const peri_member epoch_members[] = {
        {"given", PERI_BYTE, offsetof(peri_epoch, given), 1},
        {"julian_day", PERI_F64, offsetof(peri_epoch, julian_day), 1},
        {"time", PERI_F64, offsetof(peri_epoch, time), 1},
        {"days_per_unit", PERI_F64, offsetof(peri_epoch, days_per_unit), 1},
        {0}};
    PERI_TRY(names_state(catalog, archive, error));
    PERI_TRY(peri_archive_structs(archive, "groups", group_members, catalog->groups,
                                  catalog->group_count, sizeof(peri_group), error));
    if (!peri_archive_lacks(archive, "groups", "softening"))
        PERI_TRY(peri_archive_structs(archive, "groups", later_members, catalog->groups,
                                      catalog->group_count, sizeof(peri_group), error));
    PERI_TRY(peri_archive_structs(archive, "labels", label_members, catalog->labels,
                                  catalog->label_count, sizeof(peri_label), error));
    PERI_TRY(peri_archive_structs(archive, "epoch", epoch_members, &catalog->epoch, 1,
                                  sizeof(peri_epoch), error));
    PERI_TRY(peri_archive_flag(archive, "epoch", "ecliptic", &catalog->ecliptic, error));
    return around_state(catalog, archive, error);
}

peri_status peri_hulls_state(peri_catalog *catalog, peri_archive *archive, peri_error *error) {
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    peri_hull_table table = {.hull_count = catalog->hull_count};
    PERI_TRY(peri_archive_size(archive, "hulls", "count", &table.hull_count, error));
    if (table.hull_count == 0)
        return PERI_OK;
    if (!archive->loading)
        PERI_TRY(peri_hull_table_pack(&table, catalog, &arena, error));
    PERI_TRY(peri_archive_size(archive, "hulls", "vertex_count", &table.vertex_count, error));
    PERI_TRY(peri_archive_size(archive, "hulls", "triangle_count", &table.triangle_count, error));
    if (archive->loading)
        PERI_TRY(peri_hull_table_allocate(&table, &arena, error));
    PERI_TRY(archive->field(archive, "hulls", "counts", PERI_U64, table.counts,
                            2 * table.hull_count, error));
    PERI_TRY(archive->field(archive, "hulls", "vertices", PERI_F64, table.vertices,
                            3 * table.vertex_count, error));
    PERI_TRY(archive->field(archive, "hulls", "triangles", PERI_I32, table.triangles,
                            3 * table.triangle_count, error));
    const peri_status status =
        archive->loading ? peri_hull_table_unpack(&table, catalog, error) : PERI_OK;
    if (status == PERI_BAD_INPUT)
        return PERI_REFUSE(error, "the checkpoint is damaged: %s", error->message);
    return status;
}

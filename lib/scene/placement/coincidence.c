/* Finds particles that coincide exactly with a heavy one as they enter, through a hash table of
 * positions. Where the heavy particles are divided, the hash also names the rank that has its part
 * of the table. */
#include "comm/comm.h"
#include "scene/division.h"

typedef struct point {
    peri_vec3 x;
    double due;
    uint64_t id, order; /* the latter in the scene, with the heavy ones first */
    int64_t group;
} point;

typedef struct point_table {
    const peri_build *build;
    peri_comm *comm;
    peri_inbox received[2]; /* with `comm`: the points of each role, in their order */
    size_t size;
    size_t *cells; /* the number of a heavy point plus one, or 0 */
} point_table;

static void free_table(point_table *table) {
    peri_inbox_free(&table->received[PERI_HEAVY]);
    peri_inbox_free(&table->received[PERI_LIGHT]);
    peri_free(table->cells);
}

static bool is_softened(const peri_build *build, peri_role role, size_t row) {
    const peri_law *law = build->settings->law;
    return peri_law_softening(
               law, peri_law_size(law, peri_role_columns(build->particles, role), row)) > 0;
}

static point point_of(const peri_build *build, peri_role role, size_t row) {
    const peri_particles *particles = build->particles;
    const peri_columns *columns = peri_role_columns(particles, role);
    const size_t before =
        role == PERI_LIGHT ? peri_heavy_total(particles) + particles->share.before : 0;
    return (point){peri_get(columns->x, row), peri_build_due(build, role, row), columns->id[row],
                   before + peri_index_of(columns, row), columns->group[row]};
}

static point point_at(const point_table *table, peri_role role, size_t i) {
    return table->comm ? ((const point *)table->received[role].items)[i]
                       : point_of(table->build, role, i);
}

static size_t point_count(const point_table *table, peri_role role) {
    return table->comm ? table->received[role].count
                       : peri_role_columns(table->build->particles, role)->count;
}

static uint64_t mix(uint64_t hash, double coordinate) {
    const double canonical = coordinate + 0.0; /* -0.0 is the same place as 0.0 */
    uint64_t bits;
    memcpy(&bits, &canonical, sizeof bits);
    hash = (hash ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

static uint64_t hash_of(point one) {
    return mix(mix(mix(mix(0, one.due), one.x.x), one.x.y), one.x.z);
}

/* By the high bits, so that the points of a rank still spread over its cells. */
static size_t rank_of(point one, size_t ranks) {
    return (hash_of(one) >> 32) * ranks >> 32;
}

static peri_status send_points(point_table *table, peri_role role) {
    const peri_build *build = table->build;
    const size_t rows = peri_role_columns(build->particles, role)->count;
    const size_t ranks = (size_t)peri_comm_size(table->comm);
    PERI_SCOPED(peri_free_at) size_t *counts = peri_alloc(2 * ranks, sizeof *counts, build->error);
    PERI_SCOPED(peri_free_at) point *points = peri_alloc(rows, sizeof *points, build->error);
    PERI_NEED(counts && points);
    size_t *next = counts + ranks;
    for (size_t row = 0; row < rows; row++)
        if (!is_softened(build, role, row))
            counts[rank_of(point_of(build, role, row), ranks)]++;
    for (size_t rank = 1; rank < ranks; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    for (size_t row = 0; row < rows; row++)
        if (!is_softened(build, role, row)) {
            const point one = point_of(build, role, row);
            points[next[rank_of(one, ranks)]++] = one;
        }
    return peri_comm_exchange(table->comm, points, counts, sizeof *points, &table->received[role],
                              build->error);
}

/* The cell that holds a particle at that point, or else the empty one where it belongs. */
static size_t *cell_of(const point_table *table, point one) {
    size_t cell = hash_of(one) % table->size;
    for (; table->cells[cell]; cell = (cell + 1) % table->size) {
        const point other = point_at(table, PERI_HEAVY, table->cells[cell] - 1);
        if (other.x.x == one.x.x && other.x.y == one.x.y && other.x.z == one.x.z &&
            other.due == one.due)
            break;
    }
    return &table->cells[cell];
}

static peri_status refuse(const peri_build *build, point one, point other) {
    const peri_mention first = peri_catalog_mention(build->catalog, other.id, (int32_t)other.group);
    const peri_mention second = peri_catalog_mention(build->catalog, one.id, (int32_t)one.group);
    const peri_origin *origin = peri_build_owner(build, (int32_t)one.group)->origin;
    return PERI_REJECT(build->error, origin,
                       peri_origin_has(origin, "position") ? "position" : NULL,
                       "%s and %s coincide at [%g, %g, %g], where the force between them is "
                       "undefined; move one of them, or %s",
                       first.text, second.text, one.x.x, one.x.y, one.x.z,
                       build->settings->law->by_radii ? "give one a radius for force.softening"
                                                      : "set force.softening");
}

static peri_status find_first(const point_table *table, size_t *order) {
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        for (size_t i = 0; i < point_count(table, role); i++) {
            if (!table->comm && is_softened(table->build, role, i))
                continue;
            const point one = point_at(table, role, i);
            size_t *cell = cell_of(table, one);
            *order = one.order;
            if (*cell)
                return refuse(table->build, one, point_at(table, PERI_HEAVY, *cell - 1));
            if (role == PERI_HEAVY)
                *cell = i + 1;
        }
    return PERI_OK;
}

peri_status peri_build_check_coincidence(const peri_build *build) {
    const peri_law *law = build->settings->law;
    if (!build->settings->interacting || law->G == 0 || law->exponent <= -1 ||
        peri_law_softening(law, 0) > 0)
        return PERI_OK;
    PERI_SCOPED(free_table)
    point_table table = {.build = build, .comm = build->particles->heavy.comm};
    for (peri_role role = PERI_HEAVY; table.comm && role <= PERI_LIGHT; role++)
        PERI_TRY(send_points(&table, role));
    table.size = 2 * point_count(&table, PERI_HEAVY) + 61;
    PERI_NEED(table.cells = peri_alloc(table.size, sizeof *table.cells, build->error));
    size_t order = 0;
    const peri_status status = find_first(&table, &order);
    return peri_division_first_error(build, status, order, build->error);
}

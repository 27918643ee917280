#include "model/hull_table.h"

#include <string.h>

_Static_assert(sizeof(peri_vec3) == 3 * sizeof(double), "vertices are stored as rows of three");

peri_status peri_hull_table_allocate(peri_hull_table *table, peri_arena *arena, peri_error *error) {
    table->counts = peri_arena_alloc(arena, table->hull_count, sizeof *table->counts, error);
    table->vertices = peri_arena_alloc(arena, table->vertex_count, sizeof *table->vertices, error);
    table->triangles =
        peri_arena_alloc(arena, table->triangle_count, sizeof *table->triangles, error);
    return table->counts && table->vertices && table->triangles ? PERI_OK : PERI_FAILED;
}

peri_status peri_hull_table_pack(peri_hull_table *table, const peri_catalog *catalog,
                                 peri_arena *arena, peri_error *error) {
    *table = (peri_hull_table){.hull_count = catalog->hull_count};
    for (size_t k = 0; k < catalog->hull_count; k++) {
        table->vertex_count += catalog->hulls[k].vertex_count;
        table->triangle_count += catalog->hulls[k].triangle_count;
    }
    PERI_TRY(peri_hull_table_allocate(table, arena, error));
    for (size_t k = 0, vertex = 0, triangle = 0; k < catalog->hull_count; k++) {
        const peri_hull *hull = &catalog->hulls[k];
        memcpy(table->vertices + vertex, hull->vertices,
               hull->vertex_count * sizeof *hull->vertices);
        memcpy(table->triangles + triangle, hull->triangles,
               hull->triangle_count * sizeof *hull->triangles);
        vertex += table->counts[k][0] = hull->vertex_count;
        triangle += table->counts[k][1] = hull->triangle_count;
    }
    return PERI_OK;
}

peri_status peri_hull_table_unpack(const peri_hull_table *table, peri_catalog *catalog,
                                   peri_error *error) {
    for (size_t k = 0, vertex = 0, triangle = 0; k < table->hull_count; k++) {
        const peri_hull hull = {.vertex_count = table->counts[k][0],
                                .triangle_count = table->counts[k][1],
                                .vertices = table->vertices + vertex,
                                .triangles = (const uint32_t(*)[3])(table->triangles + triangle)};
        if (hull.vertex_count > table->vertex_count - vertex ||
            hull.triangle_count > table->triangle_count - triangle)
            return PERI_REFUSE(error, "hull %zu counts more vertices or triangles than are stored",
                               k + 1);
        PERI_TRY(peri_catalog_copy_hull(catalog, &hull, error));
        vertex += hull.vertex_count;
        triangle += hull.triangle_count;
    }
    return PERI_OK;
}

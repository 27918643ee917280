#include "force/snapshot_fields.h"

#include "base/rows.h"
#include "force/terms/fields/followed.h"
#include "model/moment.h"

const peri_columns *peri_snapshot_follow(const peri_force_snapshot *forces,
                                         const peri_columns *heavy, peri_columns *view) {
    const peri_moving_fields *moving = &forces->gravity->terms.moving;
    if (!moving->count)
        return heavy;
    *view = *heavy;
    view->mass = forces->pulling;
    peri_copy_rows(view->mass, heavy->mass, heavy->count, sizeof(double));
    peri_followed room;
    const peri_columns *bodies = peri_followed_bodies(&room, moving, heavy);
    for (size_t k = 0; k < moving->count; k++) {
        peri_moving_centre *centre = &forces->centres[k];
        const size_t body = peri_moving_row(&moving->items[k], bodies);
        centre->row = bodies == heavy ? body : peri_moving_row(&moving->items[k], heavy);
        centre->present = body != PERI_NO_ROW;
        if (centre->present)
            centre->x = peri_get(bodies->x, body);
        if (centre->row != PERI_NO_ROW)
            view->mass[centre->row] = 0;
    }
    return view;
}

/* The k-th moving field on a tile. Its own body, if that is row `own` there, is left as it was. */
static void add_moving_field(const peri_force_snapshot *forces, size_t k, const peri_columns *tile,
                             size_t own) {
    const bool tangent = peri_has_tangent(tile), inside = own < tile->count;
    const peri_vec3 a = inside ? peri_get(tile->a, own) : (peri_vec3){0};
    const peri_vec3 da = inside && tangent ? peri_get(tile->da, own) : (peri_vec3){0};
    peri_field_request request = {
        .count = tile->count, .time = forces->time, .shift = forces->centres[k].x};
    for (int axis = 0; axis < 3; axis++) {
        request.x[axis] = tile->x[axis];
        request.a[axis] = tile->a[axis];
        request.dx[axis] = tile->dx[axis];
        request.da[axis] = tangent ? tile->da[axis] : NULL;
    }
    peri_evaluate_fields(&forces->gravity->terms.moving.items[k].set, &request);
    if (inside)
        peri_put(tile->a, own, a);
    if (inside && tangent)
        peri_put(tile->da, own, da);
}

typedef struct heavy_job {
    const peri_force_snapshot *forces;
    const peri_columns *heavy;
} heavy_job;

/* The centres have tangents too. */
static void add_moving_to_range(const heavy_job *job, size_t begin, size_t end) {
    const peri_columns *heavy = job->heavy;
    double dx[3][PERI_TILE];
    for (size_t k = 0; k < job->forces->gravity->terms.moving.count; k++) {
        const size_t row = job->forces->centres[k].row;
        const bool present = job->forces->centres[k].present;
        for (size_t first = begin; present && first < end; first += PERI_TILE) {
            peri_columns tile = peri_tile_slice(heavy, first / PERI_TILE);
            for (int axis = 0; peri_has_tangent(heavy) && axis < 3; axis++) {
                for (size_t i = 0; i < tile.count; i++)
                    dx[axis][i] = tile.dx[axis][i] - heavy->dx[axis][row];
                tile.dx[axis] = dx[axis];
            }
            add_moving_field(job->forces, k, &tile, row >= first ? row - first : PERI_NO_ROW);
        }
    }
}

_Static_assert(PERI_EXACT_BLOCK % PERI_TILE == 0, "a thread's range starts with a tile");

static void add_to_range(const void *context, size_t first, size_t end) {
    const heavy_job *job = context;
    const peri_columns rows = peri_columns_slice(job->heavy, first, end - first);
    peri_add_fields(job->forces->gravity, job->forces->time, &rows);
    add_moving_to_range(job, first, end);
}

void peri_add_fields_to_heavy(const peri_force_snapshot *forces, const peri_columns *heavy) {
    if (heavy->count >= PERI_MANY_ROWS) {
        peri_share_rows(heavy->count, add_to_range, &(heavy_job){forces, heavy});
        return;
    }
    peri_add_fields(forces->gravity, forces->time, heavy);
    if (forces->centres)
        add_moving_to_range(&(heavy_job){forces, heavy}, 0, heavy->count);
}

void peri_add_all_fields(const peri_force_snapshot *forces, const peri_columns *tile,
                         const uint32_t *rows) {
    peri_add_fields(forces->gravity, forces->time, tile);
    for (size_t k = 0; k < forces->gravity->terms.moving.count; k++) {
        size_t own = rows ? 0 : PERI_NO_ROW;
        while (own < tile->count && rows[own] != forces->centres[k].row)
            own++;
        if (forces->centres[k].present)
            add_moving_field(forces, k, tile, own);
    }
}

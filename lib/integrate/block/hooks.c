/* What the hooks see of block steps. An interval of the heavy particles runs between two of their
 * ticks, with each on the parabola of its own step. An interval of light ones is their own step. */
#include "base/parallel.h"
#include "integrate/block/split.h"
#include "integrate/refresh.h"

/* The work on one particle, as peri_parallel counts it. */
enum { PLACE_COST = 10 };

static peri_columns heavy_in(const peri_block_step *self, const peri_columns *storage) {
    return peri_columns_with_motion(self->heavy, storage);
}

static void place_tile(void *context, size_t first, size_t end) {
    const peri_block_step *self = context;
    const peri_columns *heavy = self->heavy, *now = &self->scratch->now;
    const peri_time_bin *bins = peri_time_bins(self->rule, heavy);
    const double drift = peri_span_of(self, self->tick - self->heavy_tick);
    for (size_t i = first; i < end; i++) {
        const double step = self->steps[bins[i].level];
        const double elapsed = peri_elapsed_on(self, bins[i].level);
        const peri_vec3 v = peri_get(heavy->v, i), a = peri_get(heavy->a, i);
        const peri_vec3 on_chord = peri_add_scaled(peri_get(heavy->x, i), drift, v);
        peri_put(now->x, i, peri_add_scaled(on_chord, 0.5 * elapsed * (elapsed - step), a));
        peri_put(now->v, i, peri_add_scaled(v, elapsed - 0.5 * step, a));
        peri_put(now->a, i, a);
    }
}

static void copy_heavy(const peri_block_step *self, const peri_columns *to,
                       const peri_columns *from) {
    const peri_columns counted = heavy_in(self, from);
    self->scratch->forces.gravity->setup.kernels->copy_motion(to, &counted);
}

static void place_heavy(peri_block_step *self) {
    if (peri_block_step_is_over(self))
        copy_heavy(self, &self->scratch->now, self->heavy);
    else if (self->split)
        peri_split_place(self, &self->scratch->now);
    else
        peri_parallel_ranges(self->heavy->count, PERI_TILE, PLACE_COST, place_tile, self);
}

peri_status peri_block_step_begin_hooks(peri_block_step *self, peri_error *error) {
    peri_block_step_scratch *scratch = self->scratch;
    peri_hooks watching;
    self->watched = peri_comm_any(self->any_light ? self->heavy->comm : NULL,
                                  peri_hooks_watching(self->hooks, self->light, &watching));
    self->reported = self->watched || peri_hooks_need_heavy(self->hooks);
    if (!self->reported)
        return PERI_OK;
    PERI_TRY(peri_columns_require(&scratch->now, self->heavy->count, error));
    PERI_TRY(peri_columns_require(&scratch->before, self->heavy->count, error));
    place_heavy(self);
    copy_heavy(self, &scratch->before, &scratch->now);
    return peri_block_step_mark_levels(self, error);
}

void peri_block_step_report_heavy(peri_block_step *self, int64_t since) {
    const bool moved = self->heavy_tick != since;
    if (!self->reported || !(moved || self->watched))
        return;
    place_heavy(self);
    if (!moved)
        return;
    const peri_columns before = heavy_in(self, &self->scratch->before),
                       now = heavy_in(self, &self->scratch->now);
    const peri_step_interval interval = {self->time + peri_span_of(self, since),
                                         peri_span_of(self, self->tick - since), &before, &now,
                                         NULL};
    const peri_halt halt = peri_hooks_report_heavy(self->hooks, &interval);
    self->halted |= halt != PERI_NO_HALT;
    self->collided |= halt == PERI_CONTROLLER_HALT;
    copy_heavy(self, &before, &now);
}

peri_status peri_block_step_mark_levels(peri_block_step *self, peri_error *error) {
    if (!self->watched || peri_block_step_is_over(self))
        return PERI_OK;
    for (int level = peri_coarsest_due(self); level <= self->rule->finest; level++) {
        if (self->light_on[level] == 0)
            continue;
        PERI_TRY(peri_columns_require(&self->scratch->began[level], self->heavy->count, error));
        copy_heavy(self, &self->scratch->began[level], &self->scratch->now);
    }
    return PERI_OK;
}

/* The motion of `rows`, after a further kick. */
static void gather_motion(const peri_columns *light, const uint32_t *rows, size_t count,
                          double kick, peri_tile *room) {
    const peri_columns to = peri_tile_view(room, light);
    for (size_t i = 0; i < peri_padded(count); i++) {
        const size_t row = rows[i < count ? i : 0];
        const peri_vec3 a = peri_get(light->a, row);
        peri_put(to.x, i, peri_get(light->x, row));
        peri_put(to.v, i, peri_add_scaled(peri_get(light->v, row), kick, a));
        peri_put(to.a, i, a);
    }
}

void peri_block_step_save_light(const peri_block_step *self, const uint32_t *rows, size_t count,
                                int level, peri_tile *before) {
    gather_motion(self->light, rows, count, -0.5 * self->steps[level], before);
}

/* Room for all else that a tile's particles have, but the extra columns. */
typedef struct other_columns {
    double mass[PERI_TILE], radius[PERI_TILE];
    uint64_t id[PERI_TILE];
    int32_t group[PERI_TILE];
} other_columns;

static double *gather(double *to, const double *from, const uint32_t *rows, size_t count) {
    for (size_t i = 0; from && i < count; i++)
        to[i] = from[rows[i]];
    return from ? to : NULL;
}

static peri_columns gather_others(const peri_columns *light, const uint32_t *rows, size_t count,
                                  other_columns *room, double (*extra)[PERI_TILE]) {
    peri_columns tile = {.count = count,
                         .mass = gather(room->mass, light->mass, rows, count),
                         .radius = gather(room->radius, light->radius, rows, count),
                         .id = room->id,
                         .group = room->group};
    for (size_t k = 0; k < PERI_MAX_EXTRAS; k++) {
        if (!light->extra[k])
            continue;
        tile.extra[k] = gather(*extra++, light->extra[k], rows, count);
        if (light->extra[k] == light->gone)
            tile.gone = tile.extra[k];
        for (int axis = 0; axis < 3; axis++)
            if (light->extra[k] == light->spin[axis])
                tile.spin[axis] = tile.extra[k];
    }
    for (size_t i = 0; i < count; i++) {
        tile.id[i] = light->id[rows[i]];
        tile.group[i] = light->group[rows[i]];
    }
    return tile;
}

/* Copies back the rows that the controller has steered. */
static void take_over(const peri_block_step *self, const uint32_t *rows,
                      const peri_columns *after) {
    uint32_t steered[PERI_TILE];
    size_t count = 0;
    for (size_t i = 0; i < after->count; i++) {
        if (!peri_lacks_acceleration(after, i))
            continue;
        peri_put(self->light->x, rows[i], peri_get(after->x, i));
        peri_put(self->light->v, rows[i], peri_get(after->v, i));
        steered[count++] = rows[i];
    }
    peri_gathered room;
    const peri_columns accelerated =
        peri_accelerate_rows(&self->scratch->forces, &room, self->light, NULL, steered, count, 0);
    peri_rows_scatter(&accelerated, self->light, steered);
}

/* The heavy particles over the step that ends now on a level. `ends` is room for their columns. */
static peri_step_interval interval_on(const peri_block_step *self, int level,
                                      peri_columns ends[2]) {
    const int64_t began = (self->tick - 1) & -peri_ticks_of(self, level);
    ends[0] = heavy_in(self, &self->scratch->began[level]);
    ends[1] = heavy_in(self, &self->scratch->now);
    return (peri_step_interval){self->time + peri_span_of(self, began),
                                peri_span_of(self, self->tick - began), &ends[0], &ends[1], NULL};
}

void peri_block_step_call_hooks(const peri_block_step *self, int level,
                                void (*call)(const peri_hooks *, const peri_step_interval *)) {
    if (!self->watched || !self->heavy->comm)
        return;
    peri_columns ends[2];
    const peri_step_interval interval = interval_on(self, level, ends);
    call(self->hooks, &interval);
}

void peri_block_step_report_light(const peri_block_step *self, const uint32_t *rows, size_t count,
                                  int level, peri_tile *before) {
    size_t extras = 0;
    for (size_t k = 0; k < PERI_MAX_EXTRAS; k++)
        extras += self->light->extra[k] != NULL;
    double extra[extras + 1][PERI_TILE]; /* room for all possible would fill a small stack */
    other_columns room;
    peri_tile after;
    const peri_columns tile = gather_others(self->light, rows, count, &room, extra);
    gather_motion(self->light, rows, count, 0, &after);
    const peri_columns ends[] = {peri_tile_view(before, &tile), peri_tile_view(&after, &tile)};
    peri_columns heavy_ends[2];
    const peri_step_interval heavy = interval_on(self, level, heavy_ends);
    peri_hooks hooks;
    (void)peri_hooks_watching(self->hooks, &tile, &hooks);
    if (peri_hooks_report_light(
            &hooks, &(peri_step_interval){heavy.time, heavy.step, &ends[0], &ends[1], NULL},
            &heavy))
        take_over(self, rows, &ends[1]);
    for (size_t k = 0; k < PERI_MAX_EXTRAS; k++)
        for (size_t i = 0; tile.extra[k] && k != self->rule->column && i < count; i++)
            self->light->extra[k][rows[i]] = tile.extra[k][i];
}

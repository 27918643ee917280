/* The light particles of a batch, tile by tile. */
#include "integrate/batch.h"

#include "base/parallel.h"
#include "integrate/refresh.h"

#include <omp.h>

void peri_batch_step_tile(void *context, const peri_columns *tile) {
    peri_batch *self = context;
    peri_hooks hooks;
    const bool watched = peri_hooks_watching(self->hooks, tile, &hooks);
    if (self->method->substep_tile) {
        self->method->substep_tile(self, tile, &hooks);
        return;
    }
    peri_tile storage;
    const peri_columns before = peri_tile_view(&storage, tile);
    for (const peri_batch_step *step = self->steps; step < self->steps + self->taken; step++) {
        if (watched)
            self->kernels->copy_motion(&before, tile);
        self->method->step_tile(self, step, tile);
        if (watched &&
            peri_hooks_report_light(
                &hooks, &(peri_step_interval){step->time, step->length, &before, tile, NULL},
                &(peri_step_interval){step->time, step->length, step->before, step->after, NULL}))
            peri_refresh_tile(&step->forces[step->stages - 1], tile);
    }
}

static size_t tile_size(const peri_batch *self) {
    const size_t size = self->method->tile_size ? self->method->tile_size(self) : PERI_TILE;
    return self->is_copy && size > PERI_TILE ? PERI_TILE : size;
}

static void visit_tile(peri_batch *self, size_t index) {
    const peri_columns *light = &self->system.particles->light;
    const size_t size = tile_size(self), first = index * size, rest = light->count - first;
    peri_columns tile = peri_columns_slice(light, first, rest < size ? rest : size);
    peri_tile storage;
    if (self->is_copy) {
        const peri_columns copy = peri_tile_view(&storage, &tile);
        self->kernels->copy_motion(&copy, &tile);
        tile = copy;
    }
    peri_batch_step_tile(self, &tile);
}

static void visit_run(void *context, size_t first, size_t end) {
    for (size_t index = first; index < end; index++)
        visit_tile(context, index);
}

/* Threads on neighbouring tiles prefetch each other's rows in every step. So tiles go out in runs,
 * unless they take steps of their own and may differ much in cost. */
peri_status peri_batch_step_tiles(peri_batch *self, peri_error *error) {
    const size_t size = tile_size(self), count = self->system.particles->light.count;
    if (count == 0 || !self->followed)
        return PERI_OK;
    const size_t tiles = (count + size - 1) / size, runs = 128 * (size_t)omp_get_max_threads();
    peri_parallel_ranges(tiles, self->method->substep_tile ? 1 : 1 + tiles / runs,
                         (double)(size * self->taken) * self->method->light_cost(self), visit_run,
                         self);
    return self->light_failure ? peri_first_failure_take(self->light_failure, error) : PERI_OK;
}

typedef struct light_report {
    const peri_batch *self;
    const peri_step_interval *heavy;
} light_report;

static void report_tile(void *context, size_t index) {
    const light_report *job = context;
    const peri_step_interval *heavy = job->heavy;
    const peri_columns before = peri_tile_slice(&job->self->light_copy, index),
                       after = peri_tile_slice(job->self->light, index);
    peri_hooks hooks;
    if (peri_hooks_watching(job->self->hooks, &after, &hooks))
        (void)peri_hooks_report_light(
            &hooks, &(peri_step_interval){heavy->time, heavy->step, &before, &after, NULL}, heavy);
}

void peri_batch_report_light(const peri_batch *self, const peri_step_interval *heavy) {
    const peri_hooks *collective = self->heavy->comm ? self->hooks : &peri_no_hooks;
    peri_hooks_prepare_light(collective, heavy);
    peri_parallel(peri_tile_count(self->light->count), peri_tile_cost(0), report_tile,
                  &(light_report){self, heavy});
    peri_hooks_finish_light(collective, heavy);
}

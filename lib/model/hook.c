#include "model/hook.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

const peri_hooks peri_no_hooks = {0};

peri_status peri_hooks_add(peri_hooks *hooks, peri_observer observer, peri_error *error) {
    if (hooks->observer_count == PERI_MAX_OBSERVERS)
        return PERI_FAIL(error, "too many checks watch each step; turn one off");
    hooks->observers[hooks->observer_count++] = observer;
    return PERI_OK;
}

static const peri_observer *end_of(const peri_hooks *hooks) {
    return hooks->observers + hooks->observer_count;
}

static bool is_idle(const peri_observer *observer) {
    return observer->idle && *observer->idle;
}

bool peri_hooks_need_heavy(const peri_hooks *hooks) {
    for (const peri_observer *observer = hooks->observers; observer < end_of(hooks); observer++)
        if (!is_idle(observer))
            return true;
    return peri_hooks_have_controller(hooks);
}

void peri_hooks_declare(const peri_hooks *hooks, const peri_columns *heavy, double G,
                        peri_watch *watch) {
    watch->every_step = peri_columns_total(heavy) > PERI_WATCHED_BODIES;
    watch->any_pair = false;
    watch->megno = NULL;
    watch->count = watch->every_step ? 0 : heavy->count;
    watch->primary = peri_heaviest(heavy);
    peri_pair_watch *pair = watch->pairs;
    for (size_t i = 1; i < watch->count; i++)
        for (size_t j = 0; j < i; j++)
            *pair++ = (peri_pair_watch){.mu = fabs(G) * (heavy->mass[i] + heavy->mass[j])};
    for (const peri_observer *observer = hooks->observers;
         observer < end_of(hooks) && !watch->every_step; observer++) {
        if (is_idle(observer))
            continue;
        if (observer->declare)
            observer->declare(observer->context, heavy, watch);
        else
            watch->every_step = true;
    }
    if (peri_hooks_have_controller(hooks) && !watch->every_step)
        hooks->controller.declare(hooks->controller.context, heavy, watch);
}

bool peri_hooks_watching(const peri_hooks *hooks, const peri_columns *light, peri_hooks *watching) {
    watching->observer_count = 0;
    for (const peri_observer *observer = hooks->observers; observer < end_of(hooks); observer++)
        if (observer->watches && observer->watches(observer->context, light))
            watching->observers[watching->observer_count++] = *observer;
    const peri_controller *controller = &hooks->controller;
    const bool steered = controller->watches && controller->watches(controller->context, light);
    watching->controller = steered ? *controller : (peri_controller){0};
    return peri_hooks_any(watching);
}

peri_halt peri_hooks_report_heavy(const peri_hooks *hooks, const peri_step_interval *interval) {
    peri_halt halt = PERI_NO_HALT;
    for (const peri_observer *observer = hooks->observers; observer < end_of(hooks); observer++)
        if (!is_idle(observer) && observer->heavy(observer->context, interval))
            halt = PERI_OBSERVER_HALT;
    const peri_controller *controller = &hooks->controller;
    if (controller->heavy && controller->heavy(controller->context, interval))
        halt = PERI_CONTROLLER_HALT;
    return halt;
}

peri_hooks peri_hooks_without_runs(const peri_hooks *hooks) {
    peri_hooks rest = {.controller = hooks->controller};
    for (const peri_observer *observer = hooks->observers; observer < end_of(hooks); observer++)
        if (!observer->heavy_run)
            rest.observers[rest.observer_count++] = *observer;
    return rest;
}

void peri_hooks_report_run(const peri_hooks *hooks, const peri_step_run *run) {
    for (const peri_observer *observer = hooks->observers; observer < end_of(hooks); observer++)
        if (observer->heavy_run)
            observer->heavy_run(observer->context, run);
}

void peri_hooks_report_encounter(const peri_hooks *hooks, const peri_step_interval *bodies) {
    for (const peri_observer *observer = hooks->observers; observer < end_of(hooks); observer++)
        if (observer->encounter)
            observer->encounter(observer->context, bodies);
}

void peri_hooks_prepare_light(const peri_hooks *hooks, const peri_step_interval *heavy) {
    for (const peri_observer *observer = hooks->observers; observer < end_of(hooks); observer++)
        if (observer->prepare_light)
            observer->prepare_light(observer->context, heavy);
}

void peri_hooks_finish_light(const peri_hooks *hooks, const peri_step_interval *heavy) {
    for (const peri_observer *observer = hooks->observers; observer < end_of(hooks); observer++)
        if (observer->finish_light)
            observer->finish_light(observer->context, heavy);
}

bool peri_hooks_report_light(const peri_hooks *watching, const peri_step_interval *tile,
                             const peri_step_interval *heavy) {
    for (const peri_observer *observer = watching->observers; observer < end_of(watching);
         observer++)
        observer->light(observer->context, tile, heavy);
    const peri_controller *controller = &watching->controller;
    return controller->steer && controller->steer(controller->context, tile, heavy);
}

void peri_events_add(peri_events *events, const peri_event *event) {
#pragma omp critical(peri_events)
    {
        peri_error ignored;
        if (peri_reserve(&events->items, &events->capacity, events->count + 1, sizeof *event,
                         &ignored) == PERI_OK)
            events->items[events->count++] = *event;
        else
            events->overflowed = true;
    }
}

static int by_identity(const peri_event *a, const peri_event *b) {
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    if (a->other_id != b->other_id)
        return a->other_id < b->other_id ? -1 : 1;
    return strncmp(a->kind, b->kind, sizeof a->kind);
}

static int forwards(const void *left, const void *right) {
    const peri_event *a = left, *b = right;
    return a->time == b->time ? by_identity(a, b) : (a->time < b->time ? -1 : 1);
}

static int backwards(const void *left, const void *right) {
    const peri_event *a = left, *b = right;
    return a->time == b->time ? by_identity(a, b) : -forwards(a, b);
}

void peri_events_sort(peri_events *events, double direction) {
    if (events->count > 1)
        qsort(events->items, events->count, sizeof(peri_event),
              direction > 0 ? forwards : backwards);
}

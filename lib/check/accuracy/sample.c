/* Chooses the bodies whose energy balance is monitored. */
#include "check/accuracy/monitor.h"

#include "base/sort.h"
#include "check/accuracy/collisionless.h"
#include "model/many.h"

#include <stdlib.h>

enum {
    HEAVY_STRIDE = 256, /* balancing one of many bodies costs some 30 times its force */
    HEAVY_QUOTA = 2048, /* reached sooner where only their close passages need balancing */
    LIGHT_QUOTA = 4096, /* for each group: enough to detect a few failures in a thousand */
    SMALL_QUOTA = 128,  /* where each is costly, or only a large share counts */
    PRECISE_QUOTA = 32, /* where the method follows close passages by itself */
    LARGE_GROUP = 1000,
};

bool peri_monitor_is_lenient(const peri_check_context *context, const peri_group *group) {
    return group->initial_count[PERI_LIGHT] >= LARGE_GROUP &&
           context->gravity->setup.law.softening > 0 &&
           (group->hosted || context->heavy_at_start > PERI_FEW_MEMBERS);
}

static size_t light_quota(const peri_monitor *monitor, const peri_group *group) {
    const peri_check_context *context = monitor->context;
    if (context->model.exact_steps || context->model.exact_passages)
        return PRECISE_QUOTA;
    const bool unhosted =
        monitor->work.on && !context->removes && !group->hosted && group->around_count == 0;
    const bool small = unhosted || context->gravity->terms.traits[PERI_LIGHT] & PERI_DOES_WORK ||
                       context->heavy_at_start > PERI_FEW_HEAVY ||
                       peri_monitor_is_lenient(context, group);
    return small ? SMALL_QUOTA : LIGHT_QUOTA;
}

/* Each member of a large softened system has chance encounters that no step is meant to resolve. */
static bool is_sampled(const peri_check_context *context, const peri_group *group, peri_role role) {
    const size_t members = group->initial_count[role];
    if (members == 0 || peri_gravity_is_absent(context->gravity))
        return false;
    return members <= PERI_FEW_MEMBERS || !peri_collisionless_applies(context) ||
           (role == PERI_LIGHT && group->around_count > 0);
}

bool peri_sample_is_possible(const peri_monitor *monitor) {
    const peri_check_context *context = monitor->context;
    const peri_catalog *catalog = context->catalog;
    for (const peri_group *group = catalog->groups; group < catalog->groups + catalog->group_count;
         group++)
        if (is_sampled(context, group, PERI_HEAVY) ||
            (monitor->with_light && is_sampled(context, group, PERI_LIGHT)))
            return true;
    return false;
}

static bool takes_light(const peri_monitor *monitor, size_t row) {
    const peri_check_context *context = monitor->context;
    const peri_particles *particles = context->particles;
    const peri_group *group = &context->catalog->groups[particles->light.group[row]];
    const size_t count = group->initial_count[PERI_LIGHT], quota = light_quota(monitor, group);
    const size_t neighbours =
        quota == LIGHT_QUOTA ? PERI_TILE : PERI_LANES; /* so that most tiles have none */
    return count <= quota ||
           (particles->share.before + row) / neighbours % (1 + count / quota) == 0;
}

/* Of a large group, the last of every so many places in the scene is taken. */
static size_t heavy_stride(const peri_check_context *context) {
    const size_t total = peri_heavy_total(context->particles), least = 1 + total / HEAVY_QUOTA;
    const peri_gravity *gravity = context->gravity;
    const bool passages_only = context->model.symplectic && !context->follows_conics &&
                               gravity->kind->pairwise &&
                               !peri_gravity_has(gravity, PERI_EXTERNAL | PERI_DOES_WORK) &&
                               gravity->setup.law.exponent == 2;
    if (passages_only || total <= PERI_FEW_HEAVY || least > HEAVY_STRIDE)
        return least;
    return total / 4 < HEAVY_STRIDE ? total / 4 : HEAVY_STRIDE;
}

static peri_status add(peri_monitor *monitor, size_t *capacity, const peri_columns *columns,
                       size_t row, peri_error *error) {
    PERI_TRY(peri_reserve(&monitor->bodies, capacity, monitor->count + 1, sizeof(peri_monitored),
                          error));
    monitor->bodies[monitor->count++] = (peri_monitored){.id = columns->id[row],
                                                         .group = columns->group[row],
                                                         .host_id = UINT64_MAX,
                                                         .risk = PERI_RISK_UNKNOWN,
                                                         .worst = NAN,
                                                         .slope = NAN,
                                                         .timescale = INFINITY,
                                                         .least_scale = INFINITY,
                                                         .row = peri_index_of(columns, row)};
    return PERI_OK;
}

/* Each rank has added bodies of its own from `first` on, and all keep the whole sample. */
static peri_status gather(peri_monitor *monitor, size_t *capacity, peri_comm *comm, size_t first,
                          peri_error *error) {
    if (!comm)
        return PERI_OK;
    size_t total;
    const peri_monitored *all =
        peri_comm_allgather(comm, monitor->bodies ? monitor->bodies + first : NULL,
                            monitor->count - first, sizeof *all, &total);
    PERI_TRY(peri_reserve(&monitor->bodies, capacity, first + total, sizeof *all, error));
    monitor->count = first;
    for (size_t i = 0; i < total; i++)
        monitor->bodies[monitor->count++] = all[i];
    return PERI_OK;
}

static int by_place(const void *left, const void *right) {
    const peri_monitored *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

/* Members of small groups are taken too, until the sample has PERI_FEW_HEAVY bodies. */
static peri_status choose_heavy(peri_monitor *monitor, size_t *capacity, peri_error *error) {
    const peri_check_context *context = monitor->context;
    const peri_columns *heavy = &context->particles->heavy;
    const size_t stride = heavy_stride(context);
    for (size_t row = 0, end; row < heavy->count; row = end) {
        end = peri_run_end(heavy, row);
        const peri_group *group = &context->catalog->groups[heavy->group[row]];
        if (!is_sampled(context, group, PERI_HEAVY))
            continue;
        const bool small = group->initial_count[PERI_HEAVY] <= PERI_FEW_MEMBERS;
        for (; row < end; row++)
            if (peri_index_of(heavy, row) % stride == stride - 1 ||
                (small && monitor->count < PERI_FEW_HEAVY))
                PERI_TRY(add(monitor, capacity, heavy, row, error));
    }
    PERI_TRY(gather(monitor, capacity, heavy->comm, 0, error));
    if (!heavy->comm || monitor->count == 0)
        return PERI_OK;
    qsort(monitor->bodies, monitor->count, sizeof *monitor->bodies, by_place);
    const size_t offered = monitor->count;
    monitor->count = 0;
    for (size_t i = 0; i < offered; i++)
        if (monitor->bodies[i].row % stride == stride - 1 || monitor->count < PERI_FEW_HEAVY)
            monitor->bodies[monitor->count++] = monitor->bodies[i];
    return PERI_OK;
}

peri_status peri_sample_choose(peri_monitor *monitor, peri_error *error) {
    const peri_check_context *context = monitor->context;
    const peri_particles *particles = context->particles;
    const peri_columns *light = &particles->light;
    size_t capacity = 0;
    PERI_TRY(choose_heavy(monitor, &capacity, error));
    monitor->heavy_count = monitor->count;
    for (size_t row = 0, end; monitor->with_light && row < light->count; row = end) {
        end = peri_run_end(light, row);
        if (!is_sampled(context, &context->catalog->groups[light->group[row]], PERI_LIGHT))
            continue;
        for (; row < end; row++)
            if (takes_light(monitor, row))
                PERI_TRY(add(monitor, &capacity, light, row, error));
    }
    PERI_TRY(gather(monitor, &capacity, particles->share.comm, monitor->heavy_count, error));
    /* After an edit, the rows that have yet to enter come last. */
    if (context->scheduled.light && monitor->count > monitor->heavy_count)
        qsort(monitor->bodies + monitor->heavy_count, monitor->count - monitor->heavy_count,
              sizeof *monitor->bodies, peri_compare_u64);
    return PERI_OK;
}

peri_monitored *peri_sample_seek(const peri_monitor *monitor, uint64_t id) {
    size_t low = monitor->heavy_count, high = monitor->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (monitor->bodies[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return monitor->bodies ? monitor->bodies + low : NULL;
}

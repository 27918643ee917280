#include "run/edits.h"

#include <stdlib.h>

/* The rows that are to go. Until then their group is complemented, which marks them. */
typedef struct removals {
    peri_columns *columns;
    size_t *rows;
    size_t count, capacity;
} removals;

static bool is_gone(const peri_simulation *self, uint64_t id) {
    return peri_particles_group_of(&self->particles, id) < 0;
}

static peri_status weigh_now(peri_simulation *self, peri_error *error) {
    PERI_TRY(peri_simulation_look(self, self->integrator->clock.time, error));
    return peri_survey_weigh(&self->survey, error);
}

/* What a heavy particle takes along, less its bonds with those that leave just before it. */
static double energy_of(const peri_simulation *self, const removals *heavy, size_t row) {
    const peri_columns *columns = heavy->columns;
    const peri_law *law = &self->gravity.setup.law;
    const peri_state own = peri_state_of(columns, row);
    double potential = self->survey.potential[row];
    for (size_t k = 0; k < heavy->count && !self->gravity.kind->inert; k++) {
        const size_t other = heavy->rows[k];
        const peri_vec3 d = peri_sub(peri_get(columns->x, other), own.x);
        const double radii = peri_radius_of(columns, row) + peri_radius_of(columns, other);
        potential -=
            law->G * columns->mass[other] * peri_law_pair(law, peri_dot(d, d), radii).potential;
    }
    return columns->mass[row] * (0.5 * peri_dot(own.v, own.v) + potential);
}

static peri_status doom(peri_simulation *self, removals doomed[2], peri_event *event,
                        peri_error *error) {
    peri_role role;
    size_t row;
    (void)peri_particles_find(&self->particles, event->id, &role, &row);
    removals *list = &doomed[role];
    if (role == PERI_HEAVY) {
        PERI_TRY(weigh_now(self, error));
        event->energy = -energy_of(self, list, row);
    }
    PERI_TRY(peri_reserve(&list->rows, &list->capacity, list->count + 1, sizeof row, error));
    list->rows[list->count++] = row;
    int32_t *group = &list->columns->group[row];
    self->catalog.groups[*group].count[role]--;
    *group = ~*group;
    return PERI_OK;
}

static int ascending(const void *left, const void *right) {
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static void remove_rows(peri_simulation *self, removals *list) {
    if (list->count == 0)
        return;
    qsort(list->rows, list->count, sizeof *list->rows, ascending);
    peri_columns_remove(list->columns, list->rows, list->count);
    self->survey_is_current = false;
}

static peri_status apply(peri_simulation *self, removals doomed[2], peri_error *error) {
    peri_events *events = &self->events;
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++) {
        peri_event event = events->items[i];
        if (is_gone(self, event.id) || is_gone(self, event.other_id))
            continue;
        peri_checks_notice(&self->checks, &event);
        if (event.removes)
            PERI_TRY(doom(self, doomed, &event, error));
        if (!event.unlisted)
            events->items[kept++] = event;
    }
    events->count = kept;
    const peri_totals before = self->survey.totals;
    remove_rows(self, &doomed[PERI_LIGHT]);
    remove_rows(self, &doomed[PERI_HEAVY]);
    if (doomed[PERI_HEAVY].count == 0)
        return PERI_OK;
    PERI_TRY(self->integrator->ops->edited(self->integrator, error));
    PERI_TRY(weigh_now(self, error));
    peri_ledger_book(&self->ledger, &before, &self->survey.totals);
    return PERI_OK;
}

peri_status peri_apply_events(peri_simulation *self, peri_error *error) {
    if (self->events.overflowed)
        return PERI_FAIL(error, "out of memory for %zu events", self->events.count);
    if (self->events.count == 0)
        return PERI_OK;
    peri_events_sort(&self->events, peri_direction(self->config->time));
    removals doomed[2] = {{.columns = &self->particles.heavy}, {.columns = &self->particles.light}};
    const peri_status status = apply(self, doomed, error);
    peri_free(doomed[PERI_HEAVY].rows);
    peri_free(doomed[PERI_LIGHT].rows);
    return status;
}

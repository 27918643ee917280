/* Applies events: the only place where particles are removed or heavy ones are edited. */
#include "sim/internal.h"

#include "base/sort.h"
#include "model/divided.h"
#include "sim/changing_bodies.h"

#include <stdlib.h>

enum { FEW_BODIES = 64 };

/* The rows that are to go. Until then their group is complemented, which marks them. */
typedef struct removals {
    peri_columns *columns;   /* of divided heavy particles, copies of those that events name */
    const double *potential; /* by row; NULL until it is needed */
    size_t *rows;
    size_t count, capacity;
    bool elsewhere; /* some go on other ranks */
} removals;

static bool is_gone(const peri_simulation *self, uint64_t id) {
    return peri_particles_group_of(&self->particles, id) < 0;
}

/* The energy that leaves with a heavy particle. Its pair potentials with those that are removed
 * just before it have already left with them. */
static double energy_of(const peri_simulation *self, const removals *heavy, size_t row) {
    const peri_columns *columns = heavy->columns;
    const peri_law *law = &self->gravity.setup.law;
    const peri_state own = peri_state_of(columns, row);
    double potential = heavy->potential[row];
    for (size_t k = 0; k < heavy->count && !self->gravity.kind->inert; k++) {
        const size_t other = heavy->rows[k];
        const peri_vec3 d = peri_sub(peri_get(columns->x, other), own.x);
        const double size = peri_law_between(law, columns, row, columns, other);
        potential -=
            law->G * columns->mass[other] * peri_law_pair(law, peri_dot(d, d), size).potential;
    }
    const peri_rigid rigid = peri_rigid_of(&self->catalog, columns, row);
    const double spin = peri_dot(rigid.spin, peri_rigid_momentum(&rigid));
    return columns->mass[row] * (0.5 * (peri_dot(own.v, own.v) + spin) + potential);
}

static peri_status require_potentials(peri_simulation *self, removals *heavy, peri_error *error) {
    const peri_columns *held = &self->particles.heavy, *named = heavy->columns;
    if (heavy->potential)
        return PERI_OK;
    PERI_TRY(peri_simulation_measure_now(self, error));
    heavy->potential = self->measurement.potential;
    if (!held->comm)
        return PERI_OK;
    double *shared = named->a[0]; /* a column that is free */
    for (size_t row = 0; row < named->count; row++) {
        const peri_portion own = peri_rows_within(held, (peri_portion){named->index[row], 1});
        shared[row] = own.count ? heavy->potential[own.first] : NAN;
    }
    peri_comm_max(held->comm, shared, named->count);
    heavy->potential = shared;
    return peri_comm_status(held->comm, error);
}

/* Subtracts from `energy` what leaves with a heavy particle, unless `energy` is NULL. */
static peri_status mark_for_removal(peri_simulation *self, removals to_remove[2], uint64_t id,
                                    double *energy, peri_error *error) {
    peri_role role = PERI_HEAVY;
    size_t row = 0;
    peri_remote_particle *remote = peri_particles_remote(&self->particles, id);
    if (remote)
        remote->group = ~remote->group;
    if (remote && !remote->heavy) {
        self->catalog.groups[~remote->group].count[PERI_LIGHT]--;
        to_remove[PERI_LIGHT].elsewhere = true;
        return PERI_OK;
    }
    if (!remote)
        (void)peri_particles_find(&self->particles, id, &role, &row);
    removals *list = &to_remove[role];
    while (remote && list->columns->id[row] != id)
        row++;
    if (role == PERI_HEAVY && energy) {
        PERI_TRY(require_potentials(self, list, error));
        *energy -= energy_of(self, list, row);
    }
    PERI_TRY(peri_reserve(&list->rows, &list->capacity, list->count + 1, sizeof row, error));
    list->rows[list->count++] = row;
    int32_t *group = &list->columns->group[row];
    self->catalog.groups[*group].count[role]--;
    *group = ~*group;
    return PERI_OK;
}

static void remove_rows(peri_simulation *self, removals *list) {
    if (list->elsewhere) /* or the ranks would disagree on whether to measure again */
        self->measurement_is_current = false;
    if (list->count == 0)
        return;
    qsort(list->rows, list->count, sizeof *list->rows, peri_compare_u64);
    peri_columns_remove(list->columns, list->rows, list->count);
    self->measurement_is_current = false;
}

static peri_status remove_heavy(peri_simulation *self, removals *list, peri_error *error) {
    if (!self->particles.heavy.comm || list->count == 0) {
        remove_rows(self, list);
        return PERI_OK;
    }
    for (size_t k = 0; k < list->count; k++)
        list->rows[k] = list->columns->index[list->rows[k]];
    qsort(list->rows, list->count, sizeof *list->rows, peri_compare_u64);
    self->measurement_is_current = false;
    return peri_remove_divided(&self->particles, list->rows, list->count, error);
}

static bool is_heavy(const peri_simulation *self, uint64_t id) {
    const peri_remote_particle *remote = peri_particles_remote(&self->particles, id);
    if (remote)
        return remote->heavy;
    peri_role role;
    size_t row;
    return peri_particles_find(&self->particles, id, &role, &row) && role == PERI_HEAVY;
}

/* Drops the events of particles that had left by then, and marks the rows that are to go. */
static peri_status take_events(peri_simulation *self, removals to_remove[2], peri_error *error) {
    peri_events *events = &self->events;
    bool any_removal = false;
    for (size_t i = 0; i < events->count; i++)
        any_removal |= events->items[i].removes;
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++) {
        peri_event event = events->items[i];
        if (any_removal &&
            (is_gone(self, event.id) || (!event.removes && is_gone(self, event.other_id))))
            continue;
        if (peri_checks_notice(&self->checks, &event) && is_heavy(self, event.id) &&
            is_heavy(self, event.other_id))
            self->stop_is_due = true;
        const bool energy_unknown = isnan(event.energy) || event.id == event.other_id;
        if (isnan(event.energy))
            event.energy = 0;
        if (event.removes)
            PERI_TRY(mark_for_removal(self, to_remove, event.id,
                                      energy_unknown ? &event.energy : NULL, error));
        if (event.removes_other && !is_gone(self, event.other_id))
            PERI_TRY(mark_for_removal(self, to_remove, event.other_id, &event.energy, error));
        /* The budget needs the energy as it was before any field changes its body. */
        if (event.removes && peri_is_followed(&self->gravity.terms.moving, event.id))
            PERI_TRY(peri_simulation_measure_now(self, error));
        if (self->gravity.terms.count && peri_event_is_merger(&event))
            peri_terms_follow_merger(&self->gravity.terms, event.id, event.other_id);
        if (!event.unlisted)
            events->items[kept++] = event;
    }
    events->count = kept;
    return PERI_OK;
}

static bool shares_remainder(const peri_simulation *self, const peri_event *event, bool absorbed) {
    if (!event->removes)
        return false;
    return event->energy != 0 ||
           (absorbed && event->id != event->other_id && is_heavy(self, event->other_id));
}

/* A merger's own energy leaves out the potential of third bodies, and an integrator may report the
 * other bodies a little differently after a removal. What the budget has gained beyond the events'
 * energies is shared among the step's removals, so that the events add up to it. */
static void share_remainder(peri_simulation *self, double booked, bool absorbed) {
    double sharing = 0;
    peri_events *events = &self->events;
    for (size_t i = 0; i < events->count; i++) {
        booked -= events->items[i].energy;
        sharing += shares_remainder(self, &events->items[i], absorbed);
    }
    for (size_t i = 0; i < events->count; i++)
        if (shares_remainder(self, &events->items[i], absorbed))
            events->items[i].energy += booked / sharing;
}

/* A bounce moves a body by only a part of one step's distance. So among many bodies the change of
 * the potential is estimated from the accelerations at hand, which saves two force sums. */
static bool budget_needs_potentials(const peri_simulation *self, const removals *heavy,
                                    const peri_collision_changes *changes) {
    const peri_integrator_kind *kind = peri_integrator_of(self->config);
    return heavy->count || changes->masses || peri_heavy_total(&self->particles) <= FEW_BODIES ||
           kind->stepping != PERI_PLAIN_STEPS ||
           peri_gravity_has(&self->gravity, PERI_CORRECTION | PERI_DOES_WORK);
}

enum { MASS, POSITION, VELOCITY = POSITION + 3, MOMENTS = VELOCITY + 3 };

typedef struct moment_job {
    const peri_columns *heavy;
    peri_exact_sum *sums;
} moment_job;

static void add_moments(const void *context, size_t first, size_t end) {
    const moment_job *job = context;
    const peri_columns *heavy = job->heavy;
    const peri_state origin = peri_state_of(heavy, 0);
    peri_exact_sum own[MOMENTS] = {0};
    for (size_t start = first; start < end; start += PERI_EXACT_BLOCK) {
        double mass = 0;
        peri_state moment = {0};
        for (size_t row = start; row < start + PERI_EXACT_BLOCK && row < end; row++) {
            const peri_state offset = peri_relative(peri_state_of(heavy, row), origin);
            mass += heavy->mass[row];
            moment.x = peri_add_scaled(moment.x, heavy->mass[row], offset.x);
            moment.v = peri_add_scaled(moment.v, heavy->mass[row], offset.v);
        }
        const double terms[] = {mass,       moment.x.x, moment.x.y, moment.x.z,
                                moment.v.x, moment.v.y, moment.v.z};
        for (size_t k = 0; k < MOMENTS; k++)
            peri_exact_add(&own[k], terms[k]);
    }
#pragma omp critical(peri_edits)
    for (size_t k = 0; k < MOMENTS; k++)
        peri_exact_merge(&job->sums[k], &own[k]);
}

/* peri_barycentre with rounded sums over fixed blocks of rows. Exact ones would take a quarter of
 * each step of a gas. */
static double quick_barycentre(const peri_columns *heavy, peri_state *centre) {
    if (heavy->count <= PERI_FEW_TERMS)
        return peri_barycentre(heavy, centre);
    peri_exact_sum sums[MOMENTS] = {0};
    peri_for_rows(heavy->count, add_moments, &(moment_job){heavy, sums});
    const double mass = peri_exact_total(&sums[MASS]);
    double mean[MOMENTS];
    for (size_t k = 0; k < MOMENTS; k++)
        mean[k] = mass > 0 ? peri_exact_total(&sums[k]) / mass : 0;
    const double *x = mean + POSITION, *v = mean + VELOCITY;
    *centre = (peri_state){peri_add(peri_get(heavy->x, 0), (peri_vec3){x[0], x[1], x[2]}),
                           peri_add(peri_get(heavy->v, 0), (peri_vec3){v[0], v[1], v[2]})};
    return mass;
}

/* Applies bounces, and updates the budget from the particles that they change alone. */
static peri_status apply_bounces(peri_simulation *self, const peri_collision_changes *changes,
                                 removals *light, peri_error *error) {
    peri_state centre = {0};
    const double mass = peri_gravity_isolated(&self->gravity)
                            ? quick_barycentre(&self->particles.heavy, &centre)
                            : 0;
    const peri_collision_sums gain = peri_collider_apply_bounces(self->collider, centre);
    self->measurement_is_current = false;
    remove_rows(self, light);
    double potential_change = 0;
    if (!changes->coasting) {
        potential_change = peri_collider_displacement_work(self->collider);
        PERI_TRY(peri_heavy_edited(self, error));
        potential_change =
            0.5 * (potential_change + peri_collider_displacement_work(self->collider));
    }
    const peri_vec3 push = gain.momentum;
    const peri_vec3 drift = peri_scale(mass > 0 ? 1 / mass : 0, push); /* of the barycentre */
    const peri_totals change = {.kinetic = gain.kinetic + peri_dot(centre.v, push),
                                .potential = changes->written_off + potential_change,
                                .momentum = push,
                                .internal_kinetic = gain.kinetic - 0.5 * peri_dot(push, drift),
                                .internal_angular_momentum = peri_sub(
                                    gain.angular_momentum, peri_cross(gain.moment, drift))};
    peri_budget_book(&self->budget, &(peri_totals){0}, &change);
    return PERI_OK;
}

static peri_status apply(peri_simulation *self, const peri_collision_changes *given,
                         removals to_remove[2], peri_error *error) {
    const peri_collision_changes changes = given ? *given : (peri_collision_changes){0};
    PERI_TRY(take_events(self, to_remove, error));
    const bool heavy_edited = changes.heavy || to_remove[PERI_HEAVY].count;
    if (heavy_edited && !budget_needs_potentials(self, &to_remove[PERI_HEAVY], &changes))
        return apply_bounces(self, &changes, &to_remove[PERI_LIGHT], error);
    if (heavy_edited)
        PERI_TRY(peri_simulation_measure_now(self, error));
    const peri_totals before = self->measurement.totals;
    if (given) {
        peri_collider_apply(self->collider);
        self->measurement_is_current = false;
    }
    remove_rows(self, &to_remove[PERI_LIGHT]);
    PERI_TRY(remove_heavy(self, &to_remove[PERI_HEAVY], error));
    if (!heavy_edited)
        return changes.light ? self->integrator->ops->light_edited(self->integrator, error)
                             : PERI_OK;
    PERI_TRY(peri_heavy_edited(self, error));
    PERI_TRY(peri_simulation_measure_now(self, error));
    peri_totals after = self->measurement.totals;
    after.potential += changes.written_off;
    const double booked = self->budget.booked_energy;
    peri_budget_book(&self->budget, &before, &after);
    if (changes.masses || to_remove[PERI_HEAVY].count)
        share_remainder(self, self->budget.booked_energy - booked, changes.absorbed);
    return PERI_OK;
}

/* The first step is exempt: it separates bodies that start overlapping, which takes work. */
static bool ought_to_keep_energy(const peri_simulation *self,
                                 const peri_collision_changes *changes) {
    return changes->elastic && !changes->masses && self->integrator->clock.steps > 1 &&
           !self->config->first_defaults;
}

peri_status peri_apply_events(peri_simulation *self, const peri_collision_changes *changes,
                              peri_error *error) {
    PERI_SCOPED(peri_columns_free) peri_columns named = {0};
    PERI_TRY(peri_remote_events_gather(self, &named, error));
    if (self->events.overflowed)
        return PERI_FAIL(error, "out of memory for %zu events", self->events.count);
    if (self->events.count == 0 && !changes)
        return PERI_OK;
    peri_events_sort(&self->events, peri_direction(self->config->time));
    peri_columns *heavy = &self->particles.heavy;
    removals to_remove[2] = {{.columns = heavy->comm ? &named : heavy},
                             {.columns = &self->particles.light}};
    const double booked = self->budget.booked_energy;
    const peri_status status = apply(self, changes, to_remove, error);
    if (changes && to_remove[PERI_HEAVY].count == 0 && ought_to_keep_energy(self, changes))
        peri_budget_unbook(&self->budget, booked);
    peri_remote_events_clear(&self->particles);
    peri_free(to_remove[PERI_HEAVY].rows);
    peri_free(to_remove[PERI_LIGHT].rows);
    return status;
}

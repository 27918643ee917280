/* Fills each entry, hosts first, and moves it from its own frame to its place in the scene. */
#include "model/many.h"
#include "scene/division.h"
#include "scene/placement/circular.h"
#include "scene/placement/followed.h"
#include "scene/placement/orbit.h"

#include "scene/axes.h"

static void move(peri_entry *entry, peri_state from, peri_state to) {
    peri_move_members(&entry->columns[PERI_HEAVY], from, to);
    peri_move_members(&entry->columns[PERI_LIGHT], from, to);
    entry->centre = peri_relative(to, peri_relative(from, entry->centre));
}

typedef struct weighed_rows {
    const peri_columns *rows;
    double mass;
} weighed_rows;

static void radius_term(const void *context, size_t row, double *term) {
    const weighed_rows *own = context;
    *term = own->rows->mass[row] / own->mass * own->rows->radius[row];
}

static peri_aggregate own_aggregate(const peri_entry *entry) {
    const peri_columns *heavy = &entry->columns[PERI_HEAVY];
    peri_aggregate aggregate = {.size = peri_entry_size(entry, 0)};
    aggregate.mass = peri_barycentre(heavy, &aggregate.centre);
    if (aggregate.mass == 0)
        aggregate.centre = entry->centre;
    else if (entry->has_radius && !entry->settings->law->by_group &&
             !peri_given(entry->common->radius.value))
        aggregate.size =
            peri_sum_of_columns(heavy, radius_term, &(weighed_rows){heavy, aggregate.mass});
    if (entry->count[PERI_HEAVY] > 0 ? peri_heavy_companions(entry) : entry->companions) {
        aggregate.mass = 0; /* companions move as one body */
        for (const peri_entry *other = entry->companions; other; other = other->next_companion)
            aggregate.mass += peri_barycentre(&other->columns[PERI_HEAVY], &(peri_state){0});
    }
    return aggregate;
}

static peri_status put_on_orbit(peri_entry *entry, peri_error *error) {
    const peri_orbit_config *orbit = entry->common->orbit;
    const peri_aggregate own = own_aggregate(entry);
    const double mass = entry->host.mass + own.mass;
    const double now = peri_entry_time(entry);
    PERI_TRY(peri_orbit_check(orbit, mass, now, entry->settings, error));
    const double mu = entry->settings->law->G * mass;
    const peri_orbit drawn = peri_orbit_draw(orbit, mu, now, entry->stream, 0);
    peri_state relative = {0};
    peri_status status = PERI_OK;
    for (peri_query_pass pass = {.host = entry->host.extended}; peri_next_pass(&pass);) {
        relative = peri_orbit_state(&drawn, mu, now);
        status = peri_orbit_adapt(entry, orbit, own.mass, &relative, error);
    }
    PERI_TRY(status);
    move(entry, own.centre, peri_state_add_scaled(entry->host.centre, 1, relative));
    return PERI_OK;
}

static peri_status position(peri_entry *entry, peri_error *error) {
    const peri_entry_config *common = entry->common;
    for (peri_role role = PERI_HEAVY; peri_given(common->axis.x) && role <= PERI_LIGHT; role++)
        peri_rotate_members(&entry->columns[role], common->axis);
    if (common->orbit)
        return put_on_orbit(entry, error);
    const peri_state given =
        peri_relative((peri_state){peri_or_zero(common->position), peri_or_zero(common->velocity)},
                      entry->build->zero);
    const bool centred_on_host = entry->host_count > 0 && !common->circular;
    move(entry, (peri_state){0}, centred_on_host ? entry->host.centre : given);
    if (!common->circular)
        return PERI_OK;
    const peri_aggregate own = own_aggregate(entry);
    peri_state wanted = own.centre;
    PERI_TRY(peri_make_circular(entry, &own, &wanted.v, error));
    if (!peri_applies_to_each(entry))
        move(entry, own.centre, wanted);
    return PERI_OK;
}

static peri_status refuse_cycle(const peri_build *build, const peri_entry *first) {
    PERI_SCOPED(peri_text_free) peri_text cycle = {0};
    const peri_entry *entry = first;
    do {
        peri_text_add(&cycle, "%s -> ", entry->common->name);
        entry = entry->awaited;
    } while (entry != first);
    PERI_TRY(peri_text_status(&cycle, build->error));
    return PERI_REJECT(build->error, first->around_origin, "around",
                       "`around` forms a cycle; place one of these groups by position and "
                       "velocity instead: %s%s",
                       cycle.data, first->common->name);
}

typedef struct group_shift {
    int32_t *group, by;
} group_shift;

static void shift_groups(const void *context, size_t first, size_t end) {
    const group_shift shift = *(const group_shift *)context;
    for (size_t i = first; i < end; i++)
        shift.group[i] += shift.by;
}

static void count_members(const peri_build *build, const peri_entry *entry, peri_role role) {
    const peri_columns *columns = &entry->columns[role];
    peri_for_rows(columns->count, shift_groups, &(group_shift){columns->group, entry->first_group});
    for (size_t first = 0, end; first < columns->count; first = end) {
        end = peri_run_end(columns, first);
        build->catalog->groups[columns->group[first]].count[role] += end - first;
    }
}

/* Hosts go by their heavy members on all ranks. The light ones are summed when the scene is done.
 */
static peri_status count_all_members(const peri_build *build, const peri_entry *entry) {
    count_members(build, entry, PERI_HEAVY);
    count_members(build, entry, PERI_LIGHT);
    return peri_division_sum_counts(build, PERI_HEAVY, entry->first_group, entry->group_count);
}

static peri_status fill(const peri_build *build, peri_entry *entry) {
    if (entry->host_count > 0) {
        PERI_TRY(peri_build_measure_host(build, entry));
        if (entry->common->orbit || entry->kind->draws_orbits)
            PERI_TRY(peri_build_extend_host(build, entry, PERI_OF_HOSTS));
        /* A group that brings a host of its own keeps it, unless its members get new orbits. */
        const bool each = peri_applies_to_each(entry);
        for (int32_t k = 0; k < entry->group_count; k++) {
            peri_group *group = &build->catalog->groups[entry->first_group + k];
            group->hosted = group->hosted && !each;
            if (each || group->around_count == 0) {
                group->around = entry->hosts;
                group->around_count = entry->host_count;
            }
        }
    }
    for (size_t k = 0; k < entry->host_count; k++) {
        const int32_t depth = peri_build_owner(build, entry->hosts[k])->depth + 1;
        entry->depth = depth > entry->depth ? depth : entry->depth;
    }
    peri_solids_sum_shares(entry);
    PERI_TRY(entry->kind->fill(entry, build->error));
    PERI_TRY(peri_solids_fill(entry, build->error));
    entry->stage = PERI_FILLED;
    return count_all_members(build, entry);
}

static peri_status adapt(const peri_build *build, peri_entry *entry) {
    if (entry->kind->adapt && !peri_applies_to_each(entry)) {
        PERI_TRY(peri_build_extend_host(build, entry, PERI_OF_COMPANIONS));
        if (entry->host.extended)
            peri_extended_set_axis(entry->host.extended, peri_entry_axis(entry));
        entry->kind->adapt(entry);
    }
    peri_free(entry->host.extended);
    entry->host.extended = NULL;
    entry->stage = PERI_PLACED;
    return peri_entry_check_finite(entry, build->error);
}

/* Companions are placed together. Those in equilibrium need the particles of the others. */
static peri_status place(const peri_build *build, peri_entry *entry) {
    peri_entry *const first = entry->companions ? entry->companions : entry;
    for (int smooth = 0; smooth < 2; smooth++)
        for (entry = first; entry; entry = entry->next_companion)
            if ((entry->kind->add_to_potential != NULL) == smooth)
                PERI_TRY(fill(build, entry));
    for (entry = first; entry; entry = entry->next_companion)
        PERI_TRY(position(entry, build->error));
    for (entry = first; entry; entry = entry->next_companion)
        PERI_TRY(adapt(build, entry));
    return PERI_OK;
}

static peri_entry *unplaced_host(const peri_build *build, const peri_entry *entry) {
    for (size_t k = 0; k < entry->host_count; k++) {
        peri_entry *host = peri_build_owner(build, entry->hosts[k]);
        if (host->stage != PERI_PLACED)
            return host;
    }
    peri_entry *central = entry->host_count == 0 ? peri_build_beside_host(build, entry, 0) : NULL;
    return central && central->stage != PERI_PLACED ? central : NULL;
}

static peri_status place_after_hosts(const peri_build *build, peri_entry *entry) {
    while (entry && entry->stage != PERI_PLACED) {
        entry->stage = PERI_PLACING;
        entry->awaited = unplaced_host(build, entry);
        if (!entry->awaited) {
            PERI_TRY(place(build, entry));
            PERI_TRY(peri_build_place_fields(build));
            entry = entry->waiter;
        } else if (entry->awaited->stage == PERI_PLACING) {
            return refuse_cycle(build, entry->awaited);
        } else {
            entry->awaited->waiter = entry;
            entry = entry->awaited;
        }
    }
    return PERI_OK;
}

/* A spaced entry comes after those that it must avoid. Light entries must not affect the order of
 * the heavy ones. */
peri_status peri_build_places(const peri_build *build) {
    for (int pass = 0; pass < 4; pass++)
        FOR_EACH_ENTRY (entry, build)
            if ((entry->count[PERI_HEAVY] > 0 ? 0 : 2) + entry->spaced == pass)
                PERI_TRY(place_after_hosts(build, entry));
    return PERI_OK;
}

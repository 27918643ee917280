#include "scene/division.h"

#include "base/sort.h"
#include "comm/comm.h"
#include "io/input/input.h"

#include <stdlib.h>

static peri_share share_of(peri_comm *comm, size_t total) {
    const peri_portion own = peri_comm_portion(comm, total);
    return (peri_share){.comm = comm, .before = own.first, .after = total - own.first - own.count};
}

/* Such an entry needs all particles of a role on every rank. */
static bool needs_all(const peri_entry *entry, peri_role role) {
    if (role == PERI_HEAVY)
        return (entry->spaced && entry->count[PERI_HEAVY] + entry->count[PERI_LIGHT] > 0) ||
               (entry->count[role] > 0 && peri_entry_is_scheduled(entry)) || entry->duplicates ||
               (entry->input && (entry->input->ephemeris || entry->input->has_elements));
    return entry->count[role] > 0 &&
           (entry->spaced || peri_entry_is_scheduled(entry) || entry->duplicates);
}

static void warn_of_peak(const peri_entry *entry, peri_role role) {
    if (entry->spaced)
        peri_warn_at(entry->settings->log, entry->origin, "filling",
                     "to space these, every rank needs all the %s particles during set-up, so its "
                     "peak memory does not fall with more ranks; `random` has no such need",
                     role == PERI_HEAVY ? "heavy" : "light");
    else if (role == PERI_HEAVY && entry->input)
        peri_warn_at(entry->settings->log, entry->origin, "path",
                     "to place these orbits, every rank needs all the heavy particles during "
                     "set-up, so its peak memory does not fall with more ranks; a snapshot has no "
                     "such need");
}

peri_division peri_division_plan(const peri_build *build) {
    const peri_scene_settings *settings = build->settings;
    peri_division plan = {0};
    FOR_EACH_ENTRY (entry, build)
        for (size_t role = 0, *total = plan.total; role < 2; role++, total++)
            *total =
                entry->count[role] < SIZE_MAX - *total ? *total + entry->count[role] : SIZE_MAX;
    if (settings->obstacle)
        plan.obstacle = settings->obstacle(settings->context, plan.total[PERI_HEAVY]);
    const bool heavy = settings->obstacle && !plan.obstacle;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        peri_comm *comm = role == PERI_HEAVY ? settings->heavy_comm : settings->comm;
        const bool allowed = heavy || (role == PERI_LIGHT && comm);
        plan.possible[role] = allowed && plan.total[role] > 0;
        FOR_EACH_ENTRY (entry, build)
            if (allowed && needs_all(entry, role)) {
                plan.possible[role] = false;
                if (comm)
                    warn_of_peak(entry, role);
            }
        plan.comm[role] = plan.possible[role] ? comm : NULL;
    }
    build->particles->share = share_of(plan.comm[PERI_LIGHT], plan.total[PERI_LIGHT]);
    return plan;
}

peri_comm *peri_division_comm(const peri_entry *entry, peri_role role) {
    const peri_particles *particles = entry->build->particles;
    if (entry->count[role] == 0)
        return NULL;
    return role == PERI_HEAVY ? particles->heavy.comm : particles->share.comm;
}

peri_columns peri_division_slice(const peri_entry *entry, peri_portion members) {
    const peri_columns *heavy = &entry->columns[PERI_HEAVY];
    const peri_portion rows =
        peri_portion_within(members, (peri_portion){entry->first[PERI_HEAVY], heavy->count});
    peri_columns slice = peri_columns_slice(heavy, rows.first, rows.count);
    slice.comm = members.count > 0 ? heavy->comm : NULL;
    slice.total = members.count;
    return slice;
}

peri_columns peri_division_block(const peri_entry *entry, size_t *first) {
    const size_t total = entry->count[PERI_HEAVY] + entry->count[PERI_LIGHT];
    peri_comm *comm = peri_division_comm(entry, entry->count[PERI_HEAVY] ? PERI_HEAVY : PERI_LIGHT);
    const peri_portion own = peri_comm_portion(comm, total);
    *first = own.first;
    return (peri_columns){.count = own.count, .comm = comm, .total = total};
}

static void mass_term(const void *mass, size_t row, double *term) {
    *term = ((const double *)mass)[row];
}

double peri_division_mass(const peri_entry *entry, peri_role role, const peri_columns *columns) {
    peri_columns rows = {.count = columns->count, .comm = peri_division_comm(entry, role)};
    rows.total = peri_comm_total(rows.comm, rows.count);
    double mass;
    peri_sum_columns(&mass, 1, 1, &rows, mass_term, columns->mass);
    return mass;
}

peri_status peri_division_sum_counts(const peri_build *build, peri_role role, int32_t first,
                                     int32_t count) {
    const peri_particles *particles = build->particles;
    peri_comm *comm = role == PERI_HEAVY ? particles->heavy.comm : particles->share.comm;
    if (!comm)
        return PERI_OK;
    peri_group *groups = build->catalog->groups + first;
    PERI_SCOPED(peri_free_at)
    int64_t *counts = peri_alloc((size_t)count, sizeof *counts, build->error);
    PERI_NEED(counts);
    for (int32_t g = 0; g < count; g++)
        counts[g] = (int64_t)groups[g].count[role];
    peri_comm_sum(comm, counts, (size_t)count);
    for (int32_t g = 0; g < count; g++)
        groups[g].count[role] = (size_t)counts[g];
    return peri_comm_status(comm, build->error);
}

static peri_comm *any_comm(const peri_particles *particles) {
    return particles->heavy.comm ? particles->heavy.comm : particles->share.comm;
}

/* The other ranks get that error at the barrier. */
peri_status peri_division_first_error(const peri_build *build, peri_status status, size_t progress,
                                      peri_error *error) {
    peri_comm *comm = any_comm(build->particles);
    const double own = status == PERI_OK ? (double)INFINITY : (double)progress;
    return own == peri_comm_min(comm, own) && status != PERI_OK ? status
                                                                : peri_comm_barrier(comm, error);
}

static peri_status keep_own_share(const peri_build *build) {
    peri_particles *particles = build->particles;
    const peri_schedule *schedule = build->settings->schedule;
    if (!build->settings->comm || particles->share.comm || particles->light.count == 0 ||
        (schedule && schedule->count[PERI_LIGHT]))
        return PERI_OK;
    const peri_share share = share_of(build->settings->comm, particles->light.count);
    const size_t count = particles->light.count - share.before - share.after;
    PERI_TRY(
        peri_particles_resize(particles, PERI_LIGHT, count, 0, share.before, count, build->error));
    particles->share = share;
    return PERI_OK;
}

/* As peri_catalog_complete, whose search would visit all rows for each label of another rank. */
static peri_status complete_catalog(const peri_build *build, peri_comm *comm) {
    peri_catalog *catalog = build->catalog;
    PERI_TRY(peri_division_sum_counts(build, PERI_LIGHT, 0, (int32_t)catalog->group_count));
    for (peri_group *group = catalog->groups; group < catalog->groups + catalog->group_count;
         group++)
        memcpy(group->initial_count, group->count, sizeof group->count);
    const size_t count = catalog->label_count;
    PERI_SCOPED(peri_free_at) uint64_t *ids = peri_alloc(count, sizeof *ids, build->error);
    PERI_SCOPED(peri_free_at) double *groups = peri_alloc(count, sizeof *groups, build->error);
    PERI_NEED(ids && groups);
    for (size_t i = 0; i < count; i++) {
        ids[i] = catalog->labels[i].id;
        groups[i] = -1;
    }
    qsort(ids, count, sizeof *ids, peri_compare_u64);
    for (peri_role role = PERI_HEAVY; count > 0 && role <= PERI_LIGHT; role++) {
        const peri_columns *columns = peri_role_columns(build->particles, role);
        for (size_t row = 0; row < columns->count; row++) {
            const size_t at = peri_lower_bound(ids, count, columns->id[row]);
            if (at < count && ids[at] == columns->id[row])
                groups[at] = columns->group[row];
        }
    }
    peri_comm_max(comm, groups, count);
    for (peri_label *label = catalog->labels; label < catalog->labels + count; label++)
        label->group = (int32_t)groups[peri_lower_bound(ids, count, label->id)];
    return peri_comm_status(comm, build->error);
}

peri_status peri_division_finish(const peri_build *build) {
    peri_comm *comm = any_comm(build->particles);
    if (comm)
        PERI_TRY(complete_catalog(build, comm));
    else
        peri_catalog_complete(build->catalog, build->particles);
    return keep_own_share(build);
}

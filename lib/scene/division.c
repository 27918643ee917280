#include "scene/division.h"

#include "comm/comm.h"
#include "io/input/input.h"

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
}

peri_division peri_division_plan(const peri_build *build) {
    const peri_scene_settings *settings = build->settings;
    peri_division plan = {0};
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        size_t total = 0;
        FOR_EACH_ENTRY (entry, build)
            total = entry->count[role] < SIZE_MAX - total ? total + entry->count[role] : SIZE_MAX;
        peri_comm *comm = role == PERI_LIGHT     ? settings->comm
                          : settings->heavy_comm ? settings->heavy_comm(settings->context, total)
                                                 : NULL;
        plan.total[role] = total;
        plan.comm[role] = total > 0 ? comm : NULL;
        FOR_EACH_ENTRY (entry, build)
            if (comm && needs_all(entry, role)) {
                plan.comm[role] = NULL;
                warn_of_peak(entry, role);
            }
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

/* The other ranks get that error at the barrier. */
peri_status peri_division_first_error(const peri_build *build, peri_status status, size_t progress,
                                      peri_error *error) {
    const peri_particles *particles = build->particles;
    peri_comm *comm = particles->heavy.comm ? particles->heavy.comm : particles->share.comm;
    const double own = status == PERI_OK ? (double)INFINITY : (double)progress;
    return own == peri_comm_min(comm, own) && status != PERI_OK ? status
                                                                : peri_comm_barrier(comm, error);
}

static peri_status keep_own_share(const peri_build *build) {
    peri_particles *particles = build->particles;
    const peri_schedule *schedule = build->settings->schedule;
    if (!build->settings->comm || particles->light.count == 0 ||
        (schedule && schedule->count[PERI_LIGHT]))
        return PERI_OK;
    const peri_share share = share_of(build->settings->comm, particles->light.count);
    const size_t count = particles->light.count - share.before - share.after;
    PERI_TRY(
        peri_particles_resize(particles, PERI_LIGHT, count, 0, share.before, count, build->error));
    particles->share = share;
    return PERI_OK;
}

peri_status peri_division_finish(const peri_build *build) {
    peri_comm *comm = build->particles->share.comm;
    peri_catalog *catalog = build->catalog;
    if (!comm) {
        peri_catalog_complete(catalog, build->particles);
        return keep_own_share(build);
    }
    PERI_SCOPED(peri_arena_free) peri_arena scratch = {0};
    int64_t *counts =
        peri_arena_alloc(&scratch, catalog->group_count, sizeof *counts, build->error);
    double *groups = peri_arena_alloc(&scratch, catalog->label_count, sizeof *groups, build->error);
    PERI_NEED(counts && groups);
    for (size_t g = 0; g < catalog->group_count; g++)
        counts[g] = (int64_t)catalog->groups[g].count[PERI_LIGHT];
    peri_comm_sum(comm, counts, catalog->group_count);
    for (size_t g = 0; g < catalog->group_count; g++)
        catalog->groups[g].count[PERI_LIGHT] = (size_t)counts[g];
    peri_catalog_complete(catalog, build->particles);
    /* Only the rank that holds a particle has found its group, and the others have -1. */
    for (size_t i = 0; i < catalog->label_count; i++)
        groups[i] = catalog->labels[i].group;
    peri_comm_max(comm, groups, catalog->label_count);
    for (size_t i = 0; i < catalog->label_count; i++)
        catalog->labels[i].group = (int32_t)groups[i];
    return peri_comm_status(comm, build->error);
}

#include "scene/division.h"

#include "comm/comm.h"

static peri_share share_of(peri_comm *comm, size_t total) {
    const peri_portion own = peri_comm_portion(comm, total);
    return (peri_share){.comm = comm, .before = own.first, .after = total - own.first - own.count};
}

size_t peri_division_plan(const peri_build *build) {
    size_t total = 0;
    bool needs_all = false;
    FOR_EACH_ENTRY (entry, build) {
        const size_t count = entry->count[PERI_LIGHT];
        total = count < SIZE_MAX - total ? total + count : SIZE_MAX;
        needs_all |=
            count > 0 && (entry->spaced || peri_entry_is_scheduled(entry) || entry->duplicates);
        if (build->settings->comm && entry->spaced && count > 0)
            peri_warn_at(build->settings->log, entry->origin, "filling",
                         "to space these, every rank needs all the light particles during set-up, "
                         "so its peak memory does not fall with more ranks; `random` has no such "
                         "need");
    }
    peri_share *share = &build->particles->share;
    if (total > 0 && !needs_all)
        *share = share_of(build->settings->comm, total);
    return total - share->before - share->after;
}

peri_comm *peri_division_comm(const peri_entry *entry, peri_role role) {
    return role == PERI_LIGHT && entry->count[role] > 0 ? entry->build->particles->share.comm
                                                        : NULL;
}

/* The ranks take turns, because only the same order of terms gives the same bits. */
peri_sum peri_division_mass(const peri_entry *entry, peri_role role, const peri_columns *columns) {
    peri_comm *comm = peri_division_comm(entry, role);
    peri_sum sum = {0};
    for (int turn = 0; turn < peri_comm_size(comm); turn++) {
        const bool mine = !comm || turn == comm->rank;
        for (size_t i = 0; mine && i < columns->count; i++)
            peri_sum_add(&sum, columns->mass[i]);
        double parts[2] = {mine ? sum.value : (double)NAN, mine ? sum.lost : (double)NAN};
        peri_comm_max(comm, parts, 2);
        sum = (peri_sum){parts[0], parts[1]};
    }
    return sum;
}

/* The other ranks get that error at the barrier. */
peri_status peri_division_first_error(const peri_build *build, peri_status status, size_t progress,
                                      peri_error *error) {
    peri_comm *comm = build->particles->share.comm;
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

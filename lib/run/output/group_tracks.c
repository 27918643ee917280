#include "run/output/group_tracks.h"

#include "base/sort.h"

#include <stdlib.h>

/* A member takes about 120 bytes of each row. A few rows are in memory, and all are on disk. */
#define MOST_MEMBERS 1e6
#define MOST_MEMBER_ROWS 1e8

static peri_status choose_groups(peri_group_tracks *self, const peri_simulation *simulation,
                                 peri_error *error) {
    const peri_catalog *catalog = &simulation->catalog;
    const peri_texts names = simulation->config->output->track;
    PERI_SCOPED(peri_free_at)
    size_t *named = peri_alloc(catalog->group_count, sizeof *named, error);
    PERI_NEED(named);
    PERI_NEED(self->groups = peri_alloc(names.count, sizeof *self->groups, error));
    for (size_t i = 0; i < catalog->label_count; i++)
        if (catalog->labels[i].group >= 0)
            named[catalog->labels[i].group]++;
    for (size_t i = 0; i < names.count; i++) {
        const int32_t g = peri_catalog_find_group(catalog, names.items[i]);
        const peri_label *body = peri_catalog_find_label(catalog, names.items[i]);
        if (g < 0 || (body && body->group != g))
            continue;
        const size_t count = peri_group_size(&catalog->groups[g]);
        if (named[g] >= count)
            continue;
        named[g] = count; /* so that a name given twice counts once */
        self->groups[self->count++] = (peri_tracked_group){g, self->member_count, count};
        self->member_count += count;
    }
    return PERI_OK;
}

static peri_status require_limits(const peri_group_tracks *self, const peri_config *config,
                                  double rows, peri_error *error) {
    const double members = (double)self->member_count;
    if (members > MOST_MEMBERS)
        return PERI_REJECT(error, config->output->origin, "track",
                           "its groups have %zu members, and the limit is %.0f; track a smaller "
                           "group, or use output.snapshot_every",
                           self->member_count, MOST_MEMBERS);
    if (members * rows > MOST_MEMBER_ROWS)
        return PERI_REJECT(error, config->output->origin, "track",
                           "%zu members in %.0f rows exceed the limit of %g for their product; "
                           "set output.diagnostics_every to %.3g or more, or track a smaller group",
                           self->member_count, rows, MOST_MEMBER_ROWS,
                           1.01 * fabs(config->time->end - config->time->start) /
                               (floor(MOST_MEMBER_ROWS / members) - 2));
    return PERI_OK;
}

static size_t add_members(uint64_t *ids, size_t count, const peri_columns *rows, int32_t group) {
    for (size_t i = 0; i < rows->count; i++)
        if (rows->group[i] == group)
            ids[count++] = rows->id[i];
    return count;
}

static size_t gather_members(uint64_t *ids, const peri_columns *rows, int32_t group,
                             peri_comm *comm) {
    size_t count = add_members(ids, 0, rows, group);
    const void *all = peri_comm_allgather(comm, ids, count, sizeof *ids, &count);
    if (count)
        memmove(ids, all, count * sizeof *ids);
    return count;
}

static void find_members(const peri_simulation *simulation, int32_t group, uint64_t *ids) {
    const peri_particles *particles = &simulation->particles;
    size_t count = gather_members(ids, &particles->light, group, particles->share.comm);
    count += gather_members(ids + count, &particles->heavy, group, particles->heavy.comm);
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const size_t waiting = peri_pending_count(&simulation->pending, role);
        if (waiting) {
            const peri_columns rows = peri_pending_rows(&simulation->pending, role, waiting);
            count = add_members(ids, count, &rows, group);
        }
    }
    qsort(ids, count, sizeof *ids, peri_compare_u64);
}

peri_status peri_group_tracks_create(peri_group_tracks *self, const peri_simulation *simulation,
                                     double rows, peri_error *error) {
    if (simulation->config->output->track.count == 0)
        return PERI_OK;
    PERI_TRY(choose_groups(self, simulation, error));
    PERI_TRY(require_limits(self, simulation->config, rows, error));
    PERI_NEED(self->ids = peri_alloc(self->member_count, sizeof *self->ids, error));
    for (size_t i = 0; i < self->count; i++)
        find_members(simulation, self->groups[i].group, self->ids + self->groups[i].first);
    /* Mergers change masses too. */
    self->series_count = peri_track_series(
        self->series,
        simulation->collider || peri_gravity_has(&simulation->gravity, PERI_CHANGES_MASS),
        peri_gravity_has(&simulation->gravity, PERI_CHANGES_SPIN));
    for (size_t k = 0; k < self->series_count; k++)
        self->width += self->series[k].derive ? 1 : self->series[k].width;
    return peri_comm_status(simulation->comm, error);
}

void peri_group_tracks_free(peri_group_tracks *self) {
    peri_free(self->groups);
    peri_free(self->ids);
}

void peri_group_tracks_describe(const peri_group_tracks *self, const peri_catalog *catalog,
                                peri_series *series) {
    for (const peri_tracked_group *one = self->groups; one != self->groups + self->count; one++)
        for (size_t k = 0; k < self->series_count; k++, series++) {
            *series = self->series[k];
            series->family = "groups";
            series->member = catalog->groups[one->group].name;
            /* A derived value is stored too, since those it comes from lie far apart in a row. */
            series->width = one->count * (series->derive ? 1 : series->width);
            series->derive = NULL;
            series->ids = self->ids + one->first;
            series->id_count = one->count;
        }
}

typedef struct group_job {
    const peri_group_tracks *self;
    size_t count;
    double *values;
} group_job;

static void put_member(void *context, size_t member, const peri_track_point *point) {
    const group_job *job = context;
    double *column = job->values;
    const double *from = point->orbit;
    for (size_t k = 0; k < job->self->series_count; k++) {
        const peri_series *series = &job->self->series[k];
        const size_t width = series->derive ? 1 : series->width;
        if (series->dimension == PERI_MASS)
            from = &point->mass;
        if (series->dimension == PERI_ANGULAR_VELOCITY)
            from = point->spin;
        for (size_t axis = 0; axis < width; axis++) {
            const double value = series->derive ? series->derive(from) : *from++;
            /* A NaN gets the same bits as one that has passed between ranks. */
            column[member * width + axis] = isnan(value) ? NAN : value;
        }
        column += job->count * width;
    }
}

void peri_group_tracks_measure(const peri_group_tracks *self, peri_tracks *tracks,
                               const peri_simulation *simulation, double *values) {
    if (self->count == 0)
        return;
    const size_t total = self->member_count * self->width;
    for (size_t i = 0; i < total; i++)
        values[i] = NAN;
    peri_primaries_locate(&tracks->primaries, &simulation->measurement);
    for (const peri_tracked_group *one = self->groups; one != self->groups + self->count; one++)
        peri_tracks_visit(tracks, self->ids + one->first, one->count, put_member,
                          &(group_job){self, one->count, values + one->first * self->width});
    peri_comm_max(peri_measured_comm(&simulation->measurement), values, total);
}

peri_status peri_group_tracks_state(peri_group_tracks *self, peri_archive *archive,
                                    peri_error *error) {
    if (self->count == 0)
        return PERI_OK;
    return archive->field(archive, "tracks", "ids", PERI_U64, self->ids, self->member_count, error);
}

bool peri_group_tracks_are_stored(peri_archive *archive) {
    return !peri_archive_lacks(archive, "tracks", "ids");
}

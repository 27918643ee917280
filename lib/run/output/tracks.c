#include "run/output/tracks.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "model/angle.h"
#include "model/elements.h"

#include <stdlib.h>

enum { ORBIT_SERIES = 11, MASS_SERIES = ORBIT_SERIES, SPIN_SERIES };

/* Finding the elements of one particle takes about as long as this many pair forces. */
enum { POINT_COST = 300 };

/* The places of the elements in a row, counted from their end. */
enum { E = -6, NODE = -4, ARGUMENT = -3, MEAN_ANOMALY = -1 };

double peri_periapsis_longitude(const double *end) {
    return peri_wrap_degrees(end[NODE] + end[ARGUMENT]);
}

double peri_mean_longitude(const double *end) {
    return end[E] < 1 ? peri_wrap_degrees(end[NODE] + end[ARGUMENT] + end[MEAN_ANOMALY]) : NAN;
}

static const peri_series track_series[] = {
    {.name = "position", .width = 3, .dimension = PERI_LENGTH, .doc = "In the frame of the scene"},
    {.name = "velocity", .width = 3, .dimension = PERI_SPEED, .doc = "In the frame of the scene"},
    {.name = "a",
     .width = 1,
     .dimension = PERI_LENGTH,
     .doc = "Semi-major axis; negative if unbound"},
    {.name = "e", .width = 1, .doc = "Eccentricity"},
    {.name = "inclination", .width = 1, .dimension = PERI_ANGLE, .doc = "To the x-y plane"},
    {.name = "node", .width = 1, .dimension = PERI_ANGLE, .doc = "Longitude of the ascending node"},
    {.name = "argument", .width = 1, .dimension = PERI_ANGLE, .doc = "Argument of periapsis"},
    {.name = "true_anomaly", .width = 1, .dimension = PERI_ANGLE, .doc = "Angle from periapsis"},
    {.name = "mean_anomaly", .width = 1, .dimension = PERI_ANGLE, .doc = "Mean anomaly"},
    {.name = "periapsis_longitude",
     .dimension = PERI_ANGLE,
     .doc = "Node plus argument",
     .derive = peri_periapsis_longitude},
    {.name = "mean_longitude",
     .dimension = PERI_ANGLE,
     .doc = "Longitude of periapsis plus mean anomaly",
     .derive = peri_mean_longitude},
    {.name = "mass", .width = 1, .dimension = PERI_MASS, .doc = "At this time"},
    {.name = "spin", .width = 3, .dimension = PERI_ANGULAR_VELOCITY, .doc = "Angular velocity"},
};

_Static_assert(PERI_COUNT_OF(track_series) == PERI_TRACK_SERIES, "callers make room for all");

size_t peri_track_series(peri_series series[PERI_TRACK_SERIES], bool with_mass, bool with_spin) {
    size_t count = 0;
    for (size_t k = 0; k < PERI_TRACK_SERIES; k++)
        if ((k != MASS_SERIES || with_mass) && (k != SPIN_SERIES || with_spin))
            series[count++] = track_series[k];
    return count;
}

/* `taken` has a flag for each label. */
static peri_status add_body(peri_tracks *self, const peri_catalog *catalog, size_t label,
                            bool *taken, peri_error *error) {
    if (taken[label])
        return PERI_OK;
    taken[label] = true;
    PERI_TRY(
        peri_reserve(&self->bodies, &self->capacity, self->count + 1, sizeof *self->bodies, error));
    self->bodies[self->count++] = catalog->labels[label];
    return PERI_OK;
}

static peri_status reject_name(const peri_simulation *simulation, const char *name,
                               peri_error *error) {
    const peri_catalog *catalog = &simulation->catalog;
    const peri_origin *origin = simulation->config->output->origin;
    peri_guess guess = {.word = name};
    for (size_t i = 0; i < catalog->label_count; i++)
        peri_guess_offer(&guess, catalog->labels[i].name);
    for (size_t g = 0; g < catalog->group_count; g++)
        if (peri_group_size(&catalog->groups[g]))
            peri_guess_offer(&guess, catalog->groups[g].name);
    if (guess.best)
        return PERI_REJECT(error, origin, "track",
                           "no body or group is named \"%s\"; did you mean \"%s\"?", name,
                           guess.best);
    return PERI_REJECT(error, origin, "track",
                       "no body or group is named \"%s\"; give a group of the scene, or a "
                       "particle with a name",
                       name);
}

/* A body's name, or that of a group, whose named members are bodies. */
static peri_status add_name(peri_tracks *self, const peri_simulation *simulation, const char *name,
                            bool *taken, peri_error *error) {
    const peri_catalog *catalog = &simulation->catalog;
    const peri_label *body = peri_catalog_find_label(catalog, name);
    if (body)
        return add_body(self, catalog, (size_t)(body - catalog->labels), taken, error);
    const int32_t group = peri_catalog_find_group(catalog, name);
    if (group < 0 || peri_group_size(&catalog->groups[group]) == 0)
        return reject_name(simulation, name, error);
    for (size_t i = 0; i < catalog->label_count; i++)
        if (catalog->labels[i].group == group)
            PERI_TRY(add_body(self, catalog, i, taken, error));
    return PERI_OK;
}

static peri_status find_bodies(peri_tracks *self, const peri_simulation *simulation,
                               peri_error *error) {
    const peri_texts names = simulation->config->output->track;
    PERI_SCOPED(peri_free_at)
    bool *taken = peri_alloc(simulation->catalog.label_count, sizeof *taken, error);
    PERI_NEED(taken);
    for (size_t i = 0; i < names.count; i++)
        PERI_TRY(add_name(self, simulation, names.items[i], taken, error));
    PERI_NEED(self->ids = peri_alloc(self->count, sizeof *self->ids, error));
    PERI_NEED(self->body_of = peri_alloc(self->count, sizeof *self->body_of, error));
    for (size_t i = 0; i < self->count; i++)
        self->ids[i] = self->bodies[i].id;
    qsort(self->ids, self->count, sizeof *self->ids, peri_compare_u64);
    for (size_t i = 0; i < self->count; i++)
        self->body_of[peri_lower_bound(self->ids, self->count, self->bodies[i].id)] = i;
    return PERI_OK;
}

peri_status peri_tracks_create(peri_tracks *self, const peri_simulation *simulation,
                               peri_error *error) {
    if (simulation->config->output->track.count == 0)
        return PERI_OK;
    PERI_TRY(find_bodies(self, simulation, error));
    self->with_mass = peri_gravity_has(&simulation->gravity, PERI_CHANGES_MASS);
    self->with_spin = peri_gravity_has(&simulation->gravity, PERI_CHANGES_SPIN);
    return peri_primaries_create(&self->primaries, &simulation->catalog, error);
}

void peri_tracks_free(peri_tracks *self) {
    peri_free(self->bodies);
    peri_free(self->ids);
    peri_free(self->body_of);
    peri_primaries_free(&self->primaries);
}

peri_dimension peri_track_dimension(const char *name) {
    for (size_t k = 0; k < PERI_COUNT_OF(track_series); k++)
        if (strcmp(track_series[k].name, name) == 0)
            return track_series[k].dimension;
    return PERI_NUMBER;
}

size_t peri_tracks_series_count(const peri_tracks *self) {
    return self->count * (size_t)(ORBIT_SERIES + self->with_mass + self->with_spin);
}

void peri_tracks_describe(const peri_tracks *self, peri_series *series) {
    for (size_t i = 0; i < self->count; i++) {
        peri_series own[PERI_TRACK_SERIES];
        const size_t count = peri_track_series(own, self->with_mass, self->with_spin);
        for (size_t k = 0; k < count; k++, series++) {
            *series = own[k];
            series->family = "tracks";
            series->member = self->bodies[i].name;
        }
    }
}

peri_track_point peri_track_point_of(const peri_tracks *self, peri_role role,
                                     const peri_columns *columns, size_t row) {
    enum { STATE_VALUES = 6 };
    const peri_measurement *measurement = self->primaries.measurement;
    const peri_state own = peri_gravity_in_scene(measurement->gravity, measurement->moment.time,
                                                 peri_state_of(columns, row));
    peri_track_point point = {
        {own.x.x, own.x.y, own.x.z, own.v.x, own.v.y, own.v.z, NAN, NAN, NAN, NAN, NAN, NAN, NAN},
        .mass = columns->mass[row]};
    for (int k = 0; self->with_spin && k < 3; k++)
        point.spin[k] = columns->spin[k][row] / PERI_DEGREE;
    peri_state relative;
    const double mu = peri_primaries_orbit(&self->primaries, role, columns, row, &relative);
    if (mu == 0)
        return point;
    const peri_elements orbit = peri_elements_from_state(relative, mu);
    const double elements[] = {1 / peri_conic_from_state(relative, mu).inverse_a,
                               orbit.e,
                               orbit.inclination,
                               orbit.node,
                               orbit.argument,
                               orbit.true_anomaly,
                               peri_mean_anomaly(orbit.e, orbit.true_anomaly)};
    memcpy(point.orbit + STATE_VALUES, elements, sizeof elements);
    return point;
}

typedef struct visit {
    const peri_tracks *tracks;
    const uint64_t *ids;
    size_t count;
    peri_track_sink *put;
    void *context;
} visit;

static void visit_rows(const visit *self, peri_role role, const peri_columns *columns, size_t first,
                       size_t end) {
    for (size_t row = first; row < end; row++) {
        const size_t index = peri_lower_bound(self->ids, self->count, columns->id[row]);
        if (index == self->count || self->ids[index] != columns->id[row])
            continue;
        const peri_track_point point = peri_track_point_of(self->tracks, role, columns, row);
        self->put(self->context, index, &point);
    }
}

static void visit_heavy(void *context, size_t first, size_t end) {
    const visit *self = context;
    visit_rows(self, PERI_HEAVY, self->tracks->primaries.measurement->moment.heavy, first, end);
}

static void visit_tile(void *context, const peri_columns *tile, size_t first,
                       const double *potential) {
    (void)first, (void)potential;
    visit_rows(context, PERI_LIGHT, tile, 0, tile->count);
}

void peri_tracks_visit(const peri_tracks *self, const uint64_t *ids, size_t count,
                       peri_track_sink *put, void *context) {
    const peri_measurement *measurement = self->primaries.measurement;
    const peri_columns *light = measurement->moment.light;
    visit job = {self, ids, count, put, context};
    const size_t heavy = measurement->moment.heavy->count;
    peri_parallel_ranges(heavy, PERI_TILE, count < heavy ? 1 : POINT_COST, visit_heavy, &job);
    /* Light particles may have to be carried to this time, so only the tiles that hold one of the
     * ids are visited, and adjacent ones together. */
    const peri_visitor visitor = {visit_tile, &job, false};
    size_t first = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t row = peri_lower_bound(light->id, light->count, ids[i]);
        if (row == light->count || light->id[row] != ids[i])
            continue;
        if (row - row % PERI_TILE > end) {
            if (end > first)
                peri_visit_light(measurement, first, end - first, &visitor);
            first = row - row % PERI_TILE;
        }
        end = row + 1;
    }
    if (end > first)
        peri_visit_light(measurement, first, end - first, &visitor);
}

typedef struct body_job {
    const peri_tracks *tracks;
    size_t width;
    double *values;
} body_job;

static void put_body(void *context, size_t index, const peri_track_point *point) {
    const body_job *job = context;
    const peri_tracks *self = job->tracks;
    double *values = job->values + self->body_of[index] * job->width;
    memcpy(values, point->orbit, sizeof point->orbit);
    if (self->with_mass)
        values[PERI_ORBIT_VALUES] = point->mass;
    if (self->with_spin)
        memcpy(values + PERI_ORBIT_VALUES + self->with_mass, point->spin, sizeof point->spin);
}

void peri_tracks_measure(peri_tracks *self, const peri_simulation *simulation, double *values) {
    const size_t width = PERI_ORBIT_VALUES + (size_t)self->with_mass + 3 * (size_t)self->with_spin;
    if (self->count == 0)
        return;
    for (size_t i = 0; i < self->count * width; i++)
        values[i] = NAN;
    peri_primaries_locate(&self->primaries, &simulation->measurement);
    peri_tracks_visit(self, self->ids, self->count, put_body, &(body_job){self, width, values});
    peri_comm_max(peri_measured_comm(&simulation->measurement), values, self->count * width);
}

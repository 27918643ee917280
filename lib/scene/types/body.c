/* The scene type `body`: one particle, or the samples of one. */
#include "scene/division.h"
#include "scene/placement/extended_host.h"
#include "scene/placement/orbit.h"
#include "scene/placement/sky.h"
#include "scene/samples.h"

typedef struct body_config {
    PERI_SAMPLES_MEMBERS;
} body_config;

static const peri_param params[] = {PERI_SAMPLES_PARAMS(body_config), {0}};

static peri_status plan(peri_entry *entry, peri_error *error) {
    const body_config *config = entry->config;
    PERI_TRY(
        peri_entry_plan_samples(entry, config->samples, config->errors, config->covariance, error));
    if (entry->samples && entry->samples->width == 0)
        return PERI_REJECT(error, entry->origin, "samples",
                           "all would be the same; add `errors` or `covariance`");
    entry->count_key = entry->samples ? "samples" : NULL;
    peri_entry_plan_members(entry, entry->samples ? config->samples : 1, 1);
    return peri_catalog_add_label(&entry->parts, 1, entry->common->name, error);
}

typedef struct sampler {
    const peri_entry *entry;
    double mu, now;
    peri_orbit orbit;    /* of the latest sample, where the body has one */
    peri_sky_config sky; /* likewise */
    peri_state shift;
    double *coordinates[PERI_MOST_UNCERTAIN], nominal[PERI_MOST_UNCERTAIN];
} sampler;

static double *find_coordinate(sampler *self, const char *name) {
    static const char *const names[] = {"x", "y", "z", "vx", "vy", "vz"};
    peri_vec3 *x = &self->shift.x, *v = &self->shift.v;
    double *const components[] = {&x->x, &x->y, &x->z, &v->x, &v->y, &v->z};
    for (size_t k = 0; k < PERI_COUNT_OF(names); k++)
        if (strcmp(name, names[k]) == 0)
            return components[k];
    for (const peri_param *key = peri_sky_table.params; self->entry->common->sky && key->key;
         key++) {
        double *coordinate = (double *)(void *)((char *)&self->sky + key->offset);
        if (strcmp(name, key->key) == 0 && peri_given(*coordinate))
            return coordinate;
    }
    return self->entry->common->orbit ? peri_orbit_element(&self->orbit, name) : NULL;
}

static peri_status make_sampler(sampler *self, const peri_entry *entry, peri_error *error) {
    const peri_orbit_config *orbit = entry->common->orbit;
    *self =
        (sampler){entry, entry->settings->law->G * entry->host.mass, .now = peri_entry_time(entry)};
    if (entry->common->sky)
        self->sky = *entry->common->sky;
    if (orbit) {
        peri_scene_settings quiet = *entry->settings;
        quiet.log = NULL; /* placing the group repeats the check */
        PERI_TRY(peri_orbit_check(orbit, entry->host.mass, self->now, &quiet, error));
        self->orbit = peri_orbit_draw(orbit, self->mu, self->now, entry->stream, 0);
    }
    for (size_t k = 0; k < entry->samples->width; k++) {
        const char *name = entry->samples->names[k];
        self->coordinates[k] = find_coordinate(self, name);
        if (!self->coordinates[k])
            return PERI_REJECT(
                error, entry->origin, "samples",
                "`%s` has an error, but no value; place the body by an `orbit` or a `sky` with "
                "that key, or give errors for those that it has",
                name);
        self->nominal[k] = *self->coordinates[k];
    }
    return PERI_OK;
}

static bool make_sample(void *context, const double *offsets) {
    sampler *self = context;
    for (size_t k = 0; k < self->entry->samples->width; k++)
        *self->coordinates[k] = self->nominal[k] + offsets[k];
    if (self->entry->common->sky)
        return self->sky.distance > 0 || self->sky.parallax > 0;
    return !self->entry->common->orbit || peri_orbit_is_valid(&self->orbit, self->mu, self->now);
}

static peri_status state_of(sampler *self, size_t sample, peri_state *state, size_t *redrawn,
                            peri_error *error) {
    const peri_entry *entry = self->entry;
    if (!peri_samples_draw(entry->samples, 0, sample, make_sample, self, redrawn))
        return PERI_REJECT(
            error, entry->origin, "samples",
            "the errors are so large that hardly any draw is an orbit; check their units");
    *state = entry->common->sky
                 ? peri_sky_to_state(entry->settings->sky, peri_sky_of_config(&self->sky))
                 : (peri_state){0};
    if (entry->common->orbit) {
        *state = peri_orbit_state(&self->orbit, self->mu, self->now);
        PERI_TRY(peri_orbit_adapt(entry, entry->common->orbit, 0, state, error));
    }
    *state = peri_state_add_scaled(*state, 1, self->shift);
    return PERI_OK;
}

/* Relative to the nominal body, which is then placed like any other. */
static peri_status fill_samples(const peri_entry *entry, size_t *redrawn, peri_error *error) {
    const peri_columns *columns = &entry->columns[PERI_LIGHT];
    sampler from;
    peri_state nominal, state;
    PERI_TRY(make_sampler(&from, entry, error));
    PERI_TRY(state_of(&from, 0, &nominal, redrawn, error));
    for (size_t i = 0; i < columns->count; i++) {
        PERI_TRY(state_of(&from, entry->first[PERI_LIGHT] + i, &state, redrawn, error));
        peri_put_state(columns, i, peri_relative(state, nominal));
    }
    return PERI_OK;
}

static peri_status fill(peri_entry *entry, peri_error *error) {
    const peri_columns *columns = &entry->columns[entry->common->role];
    for (size_t i = 0; i < columns->count; i++)
        columns->mass[i] = entry->common->mass;
    if (!entry->samples)
        return PERI_OK;
    size_t redrawn = 0;
    peri_status status = PERI_OK;
    for (peri_query_pass pass = {.host = entry->host.extended}; peri_next_pass(&pass);) {
        redrawn = 0;
        status = fill_samples(entry, &redrawn, error);
    }
    PERI_TRY(peri_division_first_error(entry->build, status, 0, error));
    peri_entry_review_samples(entry,
                              peri_comm_total(peri_division_comm(entry, PERI_LIGHT), redrawn));
    return PERI_OK;
}

static const char *const without[] = {"axis", "masses", NULL};

const peri_scene_kind peri_scene_body = {
    .kind = {.name = "body",
             .doc = "One particle, which has the group's name.",
             .table = {PERI_TABLE(body_config, params)},
             .without = without},
    .plan = plan,
    .fill = fill,
    .single = true,
};

#include "check/measure/systems.h"

#include "base/sort.h"
#include "force/terms/fields/followed.h"

#include <stdlib.h>

#define MAJOR_MERGER 4.0 /* the greatest ratio of masses */
#define SIGMAS 3.0       /* of a centre's noise */

/* The range of x in which a component may find a partner. */
typedef struct peri_extent {
    double low, high;
    int32_t component;
} peri_extent;

peri_status peri_systems_create(peri_systems *self, size_t groups, peri_error *error) {
    self->count = groups;
    PERI_NEED(self->components = peri_alloc(groups + 1, sizeof *self->components, error));
    PERI_NEED(self->extents = peri_alloc(groups + 1, sizeof *self->extents, error));
    PERI_NEED(self->masses = peri_alloc(groups + 1, sizeof *self->masses, error));
    for (size_t k = 0; k <= groups; k++)
        self->components[k].at_start = (int32_t)k;
    return PERI_OK;
}

void peri_systems_free(peri_systems *self) {
    peri_free(self->components);
    peri_free(self->extents);
    peri_free(self->masses);
}

peri_status peri_systems_state(peri_systems *self, peri_archive *archive, peri_error *error) {
    static const peri_member members[] = {
        {"systems", PERI_I32, offsetof(peri_component, at_start), 1}, {0}};
    PERI_TRY(peri_archive_flag(archive, "structure", "begun", &self->begun, error));
    PERI_TRY(peri_archive_structs(archive, "structure", members, self->components, self->count + 1,
                                  sizeof *self->components, error));
    for (size_t k = 0; k <= self->count; k++)
        if ((size_t)self->components[k].at_start > k)
            return PERI_REFUSE(error, "the checkpoint's systems of groups are damaged");
    return PERI_OK;
}

static int32_t root_of(peri_component *all, int32_t k) {
    while (all[k].root != k)
        k = all[k].root = all[all[k].root].root;
    return k;
}

static void join(peri_component *all, int32_t a, int32_t b) {
    a = root_of(all, a);
    b = root_of(all, b);
    all[a].root = all[b].root = a < b ? a : b;
}

static bool is_large(const peri_core *core) {
    return core->members > 0;
}

/* How far a mean over the core may be off, in units of the members' scatter. */
static double noise(const peri_core *core) {
    return is_large(core) ? SIGMAS / sqrt(core->members) : 0;
}

static bool share_a_centre(const peri_core *a, const peri_core *b) {
    const peri_state apart = peri_relative(a->centre, b->centre);
    const double size = peri_min(is_large(a) ? a->half_mass_radius : (double)INFINITY,
                                 is_large(b) ? b->half_mass_radius : (double)INFINITY);
    return (is_large(a) || is_large(b)) &&
           peri_norm(apart.x) <= 0.5 * size + noise(a) * a->radius + noise(b) * b->radius &&
           peri_norm(apart.v) <= 0.5 * peri_max(a->dispersion, b->dispersion) +
                                     noise(a) * a->dispersion + noise(b) * b->dispersion;
}

static bool are_alike(const peri_systems *self, int32_t a, int32_t b) {
    const double first = self->masses[self->components[a].at_start];
    const double second = self->masses[self->components[b].at_start];
    return first <= MAJOR_MERGER * second && second <= MAJOR_MERGER * first;
}

/* A sweep along x spares most pairs. */
static void join_concentric(peri_systems *self) {
    peri_component *all = self->components;
    size_t count = 0;
    for (size_t k = 0; k <= self->count; k++) {
        const peri_core *core = &all[k].core;
        const double reach = 0.5 * core->half_mass_radius + noise(core) * core->radius;
        if ((is_large(core) || !self->begun) && isfinite(core->centre.x.x + reach))
            self->extents[count++] =
                (peri_extent){core->centre.x.x - reach, core->centre.x.x + reach, (int32_t)k};
    }
    qsort(self->extents, count, sizeof *self->extents, peri_compare_reals);
    for (const peri_extent *a = self->extents, *end = a + count; a < end; a++)
        for (const peri_extent *b = a + 1; b < end && b->low < a->high; b++)
            if (share_a_centre(&all[a->component].core, &all[b->component].core) &&
                (!self->begun || are_alike(self, a->component, b->component)))
                join(all, a->component, b->component);
}

/* NAME-disk and NAME-halo, even if they have yet to enter. */
static bool are_parts_of_one(const peri_group *a, const peri_group *b) {
    const char *dash = strrchr(a->name, '-');
    return dash && a->part != PERI_WHOLE && b->part > a->part &&
           strrchr(b->name, '-') == b->name + (dash - a->name) &&
           strncmp(a->name, b->name, (size_t)(dash - a->name)) == 0;
}

static void begin(peri_systems *self, const peri_measurement *now) {
    peri_component *all = self->components;
    const peri_vec3 *centre = peri_fields_centre(&now->gravity->fields);
    peri_followed room;
    const peri_columns *bodies =
        peri_followed_bodies(&room, &now->gravity->terms.moving, now->moment.heavy);
    const bool fixed = centre && peri_fields_body(now->gravity, bodies) == PERI_NO_ROW;
    all[self->count].core.centre.x = fixed ? *centre : (peri_vec3){NAN, NAN, NAN};
    join_concentric(self);
    for (size_t g = 1; g < self->count; g++)
        if (are_parts_of_one(&now->catalog->groups[g - 1], &now->catalog->groups[g]))
            join(all, (int32_t)g - 1, (int32_t)g);
    for (size_t k = 0; k <= self->count; k++)
        all[k].at_start = root_of(all, (int32_t)k);
    self->begun = true;
}

void peri_systems_find(peri_systems *self, const peri_measurement *now) {
    peri_component *all = self->components;
    for (size_t k = 0; k <= self->count; k++) {
        all[k].root = all[k].at_start;
        all[k].next = -1;
        self->masses[k] = 0;
    }
    if (!self->begun)
        begin(self, now);
    for (size_t k = 0; k < self->count; k++)
        self->masses[all[k].at_start] += all[k].mass;
    join_concentric(self);
    for (int32_t k = (int32_t)self->count; k >= 0; k--) {
        peri_component *root = &all[all[k].root = root_of(all, k)];
        if (root != &all[k]) {
            all[k].next = root->next;
            root->next = k;
        }
    }
}

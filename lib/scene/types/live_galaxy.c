/* The scene type `live-galaxy`: a disk, a bulge and a halo of heavy particles, in equilibrium in
 * their joint potential. */
#include "scene/division.h"
#include "scene/equilibrium/disk.h"
#include "scene/equilibrium/sphere.h"

#define REACH 100
#define MOST_FLATTENING 0.05 /* of the fields' acceleration, for a tilted disk */

enum { DISK, BULGE, HALO, PARTS };

static const char *const part_names[PARTS] = {"disk", "bulge", "halo"};

typedef struct live_config {
    const peri_origin *origin;
    peri_disk_config *disk;
    peri_sphere_config *bulge, *halo;
} live_config;

static const peri_param sphere_params[] = {
    {PERI_KEY(OPTION, peri_sphere_config, type), .options = peri_sphere_types,
     .fallback = "hernquist", .doc = "The model, as for the scene type of that name."},
    {PERI_KEY(INTEGER, peri_sphere_config, count), .range = PERI_NON_NEGATIVE, .required = true,
     .doc = "Number of particles. With 0, the part and its mass are left out."},
    {PERI_KEY(REAL, peri_sphere_config, mass), .dimension = PERI_MASS, .range = PERI_POSITIVE,
     .required = true, .doc = "Mass of the sphere."},
    {PERI_KEY(REAL, peri_sphere_config, scale), .dimension = PERI_LENGTH, .range = PERI_POSITIVE,
     .required = true, .doc = "The scale radius, or King's radius."},
    {PERI_KEY(REAL, peri_sphere_config, w0), .range = PERI_POSITIVE,
     .doc = "For king: the central depth of the potential over sigma^2, of the model on its own."},
    {PERI_KEY(REAL, peri_sphere_config, concentration), .range = PERI_POSITIVE,
     .doc = "For nfw: the virial radius over the scale radius."},
    {PERI_KEY(REAL, peri_sphere_config, cutoff), .dimension = PERI_LENGTH, .range = PERI_POSITIVE,
     .doc = "The radius about which the density fades out. Default: 100 scale radii for hernquist, "
            "and 40 for plummer."},
    PERI_ANISOTROPY_KEY,
    {PERI_KEY(REAL, peri_sphere_config, softening), .dimension = PERI_LENGTH,
     .range = PERI_NON_NEGATIVE, .doc = "Its own softening length. Default: the galaxy's."},
    {0},
};

static const peri_table sphere_table = {PERI_TABLE(peri_sphere_config, sphere_params)};

static const peri_param params[] = {
    {PERI_KEY(SECTION, live_config, disk), .table = &peri_disk_table,
     .doc =
         "An exponential disk, which turns counter-clockwise about `axis`: the group NAME-disk."},
    {PERI_KEY(SECTION, live_config, bulge), .table = &sphere_table,
     .doc = "A sphere: the group NAME-bulge."},
    {PERI_KEY(SECTION, live_config, halo), .table = &sphere_table,
     .doc = "A sphere: the group NAME-halo."},
    {0},
};

typedef struct part {
    const char *name; /* of its group */
    int32_t group;
    size_t first, count;
    peri_sphere sphere;
    peri_profile profile;
} part;

typedef struct galaxy {
    part parts[PARTS];
    peri_disk disk;
} galaxy;

static peri_status plan_part(peri_entry *entry, int kind, int64_t count, peri_error *error) {
    part *own = &((galaxy *)entry->own)->parts[kind];
    PERI_NEED(own->name = peri_arena_format(entry->build->arena, error, "%s-%s",
                                            entry->common->name, part_names[kind]));
    own->group = (int32_t)entry->parts.group_count;
    own->first = entry->count[PERI_HEAVY];
    own->count = (size_t)count;
    entry->count[PERI_HEAVY] +=
        own->count < SIZE_MAX - own->first ? own->count : SIZE_MAX - own->first;
    PERI_TRY(peri_catalog_add_group(&entry->parts, own->name, error));
    entry->parts.groups[own->group].part = (peri_part)(PERI_DISK + kind);
    return PERI_OK;
}

static peri_status plan(peri_entry *entry, peri_error *error) {
    const live_config *config = entry->config;
    if (!config->disk && !config->bulge && !config->halo)
        return PERI_REJECT(error, entry->origin, "type",
                           "a live-galaxy needs a disk, a bulge or a halo, as in `disk: {count: "
                           "10000, mass: 1, scale: 1}`");
    galaxy *self = entry->own = peri_arena_alloc(entry->build->arena, 1, sizeof *self, error);
    PERI_NEED(self);
    entry->count_key = NULL;
    *self = (galaxy){.disk.config = config->disk};
    if (config->disk) {
        PERI_TRY(peri_disk_plan(config->disk, error));
        self->parts[DISK].profile = peri_disk_profile(&self->disk);
        PERI_TRY(peri_softening_add_part(entry, &config->disk->softening,
                                         (size_t)config->disk->count, config->disk->mass,
                                         config->disk->scale, config->disk->height, error));
        peri_softening_review(entry, config->disk->origin, config->disk->softening,
                              config->disk->scale);
        PERI_TRY(plan_part(entry, DISK, config->disk->count, error));
    }
    for (int kind = BULGE; kind < PARTS; kind++) {
        peri_sphere_config *keys = kind == BULGE ? config->bulge : config->halo;
        if (!keys)
            continue;
        part *own = &self->parts[kind];
        PERI_TRY(peri_sphere_create(&own->sphere, entry, keys, REACH, error));
        own->profile = peri_sphere_profile(&own->sphere);
        PERI_TRY(peri_softening_add_part(entry, &keys->softening, (size_t)keys->count, keys->mass,
                                         own->sphere.extent, INFINITY, error));
        peri_softening_review(entry, keys->origin, keys->softening, own->sphere.extent);
        PERI_TRY(plan_part(entry, kind, keys->count, error));
    }
    return PERI_OK;
}

static peri_status draw_part(const peri_entry *entry, int kind, const peri_potential *potential,
                             const peri_flattening *flattening, peri_error *error) {
    const galaxy *self = entry->own;
    const part *own = &self->parts[kind];
    const peri_portion members = {own->first, own->count};
    const peri_columns columns = peri_division_slice(entry, members);
    const size_t first = peri_portion_clamp(entry->first[PERI_HEAVY], members);
    const peri_stream stream = peri_stream_of(entry->settings->seed, own->name);
    PERI_TRY(kind == DISK ? peri_disk_draw(self->disk.config, potential, flattening, stream,
                                           &columns, first, error)
                          : peri_sphere_draw(&own->sphere, potential, stream, &columns, first,
                                             own->count, error));
    if (kind != DISK && self->parts[DISK].count > 0)
        peri_flatten_members(flattening, &own->profile, &columns);
    peri_centre_members(&columns, kind == DISK ? INFINITY : own->sphere.edge);
    for (size_t i = 0; i < columns.count; i++)
        columns.group[i] = own->group;
    return PERI_OK;
}

static void add_part(const peri_entry *entry, int kind, peri_potential *potential) {
    galaxy *self = entry->own;
    if (self->parts[kind].count == 0)
        return;
    self->disk.rule = &potential->coarse;
    peri_potential_soften_for(potential, entry, self->parts[kind].group);
    peri_potential_add(potential, &self->parts[kind].profile);
}

static void add_to_potential(const peri_entry *entry, peri_potential *potential) {
    for (int kind = 0; kind < PARTS; kind++)
        add_part(entry, kind, potential);
}

/* The disk is drawn in the plane z = 0 of the fields, and turned afterwards. */
static peri_status check_axis(const peri_entry *entry, const peri_potential *potential,
                              peri_error *error) {
    const galaxy *self = entry->own;
    const peri_vec3 axis = peri_or_zero(entry->common->axis);
    if (axis.x == 0 && axis.y == 0)
        return PERI_OK;
    const double scale = self->disk.config->scale;
    const double across = peri_potential_field_at(potential, (peri_vec3){scale, 0, 0}).x;
    const double along = peri_potential_field_at(potential, (peri_vec3){0, 0, scale}).z;
    if (fabs(along - across) <= MOST_FLATTENING * fabs(across))
        return PERI_OK;
    return PERI_REJECT(
        error, entry->origin, "axis",
        "a disk that is tilted to [%g, %g, %g] has no equilibrium in the flattened fields "
        "at its centre; leave the axis along z, or make the fields round",
        axis.x, axis.y, axis.z);
}

/* That of the spheres and the companions, without the disk, as the part `own` feels them. */
static peri_status start_potential(const peri_entry *entry, const part *own,
                                   peri_potential *potential, peri_error *error) {
    const galaxy *self = entry->own;
    double inner = INFINITY, outer = 0;
    for (const part *any = self->parts; any < self->parts + PARTS; any++)
        if (any->count > 0) {
            inner = peri_min(inner, any->profile.inner);
            outer = peri_max(outer, any->profile.outer);
        }
    PERI_TRY(peri_potential_create_for(potential, entry, own->group, inner, outer, error));
    add_part(entry, BULGE, potential);
    add_part(entry, HALO, potential);
    peri_potential_soften_for(potential, entry, own->group);
    return PERI_OK;
}

/* `potential` is the disk's, and is copied because the disk needs it as it is. */
static void solve_flattening(const peri_entry *entry, peri_potential potential,
                             peri_flattening *flattening) {
    const galaxy *self = entry->own;
    peri_profile spheres[PARTS];
    size_t count = 0;
    for (int kind = BULGE; kind < PARTS; kind++)
        if (self->parts[kind].count > 0)
            spheres[count++] = self->parts[kind].profile;
    if (count == 0)
        return;
    add_part(entry, DISK, &potential);
    peri_potential_add_fields(&potential);
    peri_flattening_solve(flattening, &potential, self->disk.config, spheres, count);
}

static peri_status fill(peri_entry *entry, peri_error *error) {
    const galaxy *self = entry->own;
    peri_potential potential = {.size = NAN};
    PERI_SCOPED(peri_free_at)
    peri_flattening *flattening = peri_alloc(1, sizeof *flattening, error);
    PERI_NEED(flattening);
    bool whole = false;
    for (int kind = 0; kind < PARTS; kind++) {
        const part *own = &self->parts[kind];
        if (own->count == 0)
            continue;
        /* Parts of one softening share the potential. */
        if (peri_entry_size(entry, own->group) != potential.size) {
            PERI_TRY(start_potential(entry, own, &potential, error));
            whole = false;
        }
        if (kind == DISK) {
            PERI_TRY(check_axis(entry, &potential, error));
            solve_flattening(entry, potential, flattening);
        } else if (!whole) {
            /* The spheres are drawn in the spherical average of the disk and the fields. */
            add_part(entry, DISK, &potential);
            peri_potential_add_fields(&potential);
            whole = true;
        }
        PERI_TRY(draw_part(entry, kind, &potential, flattening, error));
    }
    return PERI_OK;
}

static const char *const without[] = {"role", "mass", "masses", NULL};

const peri_scene_kind peri_scene_live_galaxy = {
    .kind = {.name = "live-galaxy",
             .doc = "A disk, a bulge and a halo of heavy particles, each optional, in equilibrium "
                    "in their joint potential with the softening in use.",
             .table = {PERI_TABLE(live_config, params)},
             .without = without},
    .plan = plan,
    .fill = fill,
    .add_to_potential = add_to_potential,
};

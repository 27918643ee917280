/* One entry of the scene's list, and the interface of a scene type. */
#pragma once

#include "base/distribution.h"
#include "model/rigid.h"
#include "scene/scene.h"

/* Fewer particles than this are not worth waking the threads for. */
enum { PERI_PARALLEL_MEMBERS = 4096 };

typedef struct peri_rocks_config {
    const peri_origin *origin;
    int64_t vertices, shapes;
    double aspect;
} peri_rocks_config;

typedef struct peri_orientation_config {
    const peri_origin *origin;
    peri_reals quaternion;
    peri_vec3 axis;
    double angle;
} peri_orientation_config;

enum { PERI_APPLY_WHOLE, PERI_APPLY_EACH };

typedef struct peri_circular_config {
    const peri_origin *origin;
    peri_texts around;
    peri_vec3 axis;
    int apply;
} peri_circular_config;

typedef struct peri_enter_config {
    const peri_origin *origin;
    double time, every;
} peri_enter_config;

extern const peri_table peri_rocks_table, peri_orientation_table, peri_circular_table,
    peri_enter_table;

/* The keys that every scene type takes. */
typedef struct peri_entry_config {
    const peri_origin *origin;
    const char *name;
    int role;
    peri_vec3 position, velocity, axis;
    double mass, radius_exponent;
    peri_distribution radius, masses;
    double softening; /* PERI_WORD for those of its file */
    peri_texts mesh;
    const peri_rocks_config *rocks;
    const peri_orientation_config *orientation;
    peri_vec3 spin, spin_dispersion;
    const struct peri_sky_config *sky;
    const struct peri_orbit_config *orbit;
    const peri_circular_config *circular;
    const peri_enter_config *enter;
} peri_entry_config;

/* Particles treated as one body: their barycentre, heavy mass and mean peri_law_size. */
typedef struct peri_aggregate {
    peri_state centre;
    double mass, size;
    struct peri_extended_host *extended; /* for a host that is no point mass; otherwise NULL */
    bool single; /* it has one heavy member, which takes the whole recoil of a satellite */
} peri_aggregate;

/* What an entry contributes to `force.softening: auto`. */
typedef struct peri_softening_need {
    double count, log_sum; /* of the particles, and of the logarithms of their groups' lengths */
    double mass;
    double most;           /* the largest length that resolves every group; 0 without a group */
    bool self_gravitating; /* whatever else the scene contains */
} peri_softening_need;

/* Particles that share one softening length: an entry, or a part of a galaxy. */
typedef struct peri_softened {
    double *key; /* its `softening`, which `auto` may fill in */
    peri_softening_need need;
    struct peri_softened *next;
} peri_softened;

/* A convex shape that members may have. */
typedef struct peri_hull_template {
    size_t shape;  /* as in the column of that name */
    double radius; /* its own; 0 for a rock */
    const char *path;
} peri_hull_template;

/* What is needed to draw the size, shape, orientation and spin of each member. */
typedef struct peri_solids {
    peri_stream stream;
    size_t template_count;
    peri_hull_template *templates;
    size_t hulls_before;         /* in the catalog, before those that the entry's file brings */
    peri_quaternion orientation; /* if the key of that name is given */
    /* Where masses differ, they go by `masses` or by volume: the largest such mass or radius, and
     * the total in shares of the largest member. */
    double largest, shares;
} peri_solids;

typedef enum peri_placement_stage {
    PERI_UNPLACED,
    PERI_PLACING,
    PERI_FILLED,
    PERI_PLACED
} peri_placement_stage;

typedef struct peri_entry {
    const struct peri_scene_kind *kind;
    const peri_origin *origin;
    peri_entry_config *common;
    const void *config;
    const peri_scene_settings *settings;
    const struct peri_build *build;
    peri_stream stream;

    /* Set by `plan`. */
    size_t count[2];       /* by peri_role */
    const char *count_key; /* the key that decides the count, for messages */
    /* The groups that the entry expands into, unless it is one group of its own name, and the names
     * of its particles. Without ids of their own, particles count from 1, heavy ones first. */
    peri_catalog parts;
    bool has_ids, has_radius, has_spin, has_shapes; /* `fill` writes these columns */
    bool hosted; /* as in peri_group, for an entry without groups in `parts` */
    bool spaced; /* its members avoid other particles, so it is placed after them */
    /* A type that sets these itself is centred on that host, and finds it in `host`. */
    peri_texts around;
    const peri_origin *around_origin;
    /* If the host is one particle of that group: the particle's entry, and its id there. */
    const struct peri_entry *anchor;
    uint64_t anchor_id;
    struct peri_input_info *input;      /* of a file */
    const struct peri_samples *samples; /* NULL without the key */
    peri_softening_need softening;
    peri_softened *softened; /* the parts of a galaxy, as a list */
    void *own;               /* the type's data, from `plan` to `fill` */

    /* Ready for `fill`. */
    peri_columns columns[2]; /* this rank's block. Divided heavy ones have `comm` and `total` */
    size_t first[2];         /* the index of the member in the first row */
    peri_aggregate host;
    peri_solids solids;

    /* The builder's. */
    int32_t first_group, group_count; /* in the scene's catalog */
    size_t first_label;               /* its labels follow in the order of `parts` */
    const char **duplicates; /* for each label: what it duplicates, or NULL. NULL without any */
    peri_state centre;       /* nominal, in the scene's frame */
    int32_t *hosts;          /* the catalog groups that `around` names, in the catalog's arena */
    size_t host_count;
    int32_t depth;    /* the length of its chain of hosts */
    size_t scheduled; /* members that have been given their time of entry */
    peri_placement_stage stage;
    struct peri_entry *awaited, *waiter; /* the chain of entries that wait for their hosts */
    /* The list of all entries at its centre, itself included, if one of them is in equilibrium. */
    struct peri_entry *companions, *next_companion;
} peri_entry;

/* A scene under construction. */
typedef struct peri_build {
    size_t count;
    peri_entry *entries;
    const peri_scene_settings *settings;
    peri_arena *arena;
    peri_particles *particles;
    peri_catalog *catalog;
    peri_error *error;
    peri_lookup *names; /* of the entries */
    peri_state zero;    /* the origin of the particles' coordinates */
} peri_build;

#define FOR_EACH_ENTRY(entry, build)                                                               \
    for (peri_entry * (entry) = (build)->entries; (entry) < (build)->entries + (build)->count;     \
         (entry)++)

struct peri_potential;

typedef struct peri_scene_kind {
    peri_kind kind;
    /* Checks the keys and counts the particles. It allocates nothing that grows with the count. */
    peri_status (*plan)(peri_entry *entry, peri_error *error);
    /* Writes x, v and mass in the entry's own frame, whose origin is its nominal centre. With
     * groups in `parts`, it also writes each particle's index into them. */
    peri_status (*fill)(peri_entry *entry, peri_error *error);
    /* Optional: adapts the particles to their final place in the scene. The host's `extended` then
     * holds the entry and its companions, if it has any. */
    void (*adapt)(const peri_entry *entry);
    /* For a type that starts in equilibrium: adds its smooth heavy mass to the potential of another
     * entry. It may be called any time after `plan`. */
    void (*add_to_potential)(const peri_entry *entry, struct peri_potential *potential);
    /* For a type whose light members enter at times of its own. Call it after `fill`. */
    double (*due_of)(const peri_entry *entry, size_t member);
    bool single;       /* always one body, or its samples */
    bool draws_orbits; /* its members each get an `orbit` about the host */
    bool only_scatter; /* its velocities are random, and add to those of `apply: each` */
} peri_scene_kind;

static inline peri_vec3 peri_or_zero(peri_vec3 vector) {
    return peri_given(vector.x) ? vector : (peri_vec3){0};
}

static inline bool peri_entry_is_scheduled(const peri_entry *entry) {
    return entry->common->enter || entry->kind->due_of;
}

static inline bool peri_entry_rests(const peri_entry *entry) {
    const peri_entry_config *common = entry->common;
    return !common->orbit && !common->circular && !(peri_norm(common->velocity) > 0);
}

static inline bool peri_applies_to_each(const peri_entry *entry) {
    const peri_circular_config *circular = entry->common->circular;
    return circular && circular->apply == PERI_APPLY_EACH && !entry->kind->single;
}

/* The key `axis` as a unit vector. */
peri_vec3 peri_entry_axis(const peri_entry *entry);

/* Plans `count` particles of one role that share the mass, by default `heavy_mass` or none. */
void peri_entry_plan_members(peri_entry *entry, int64_t count, double heavy_mass);

/* For a member of average size. */
double peri_entry_member_mass(const peri_entry *entry);
double peri_entry_radius(const peri_entry *entry);

/* The peri_law_size of such a member, in one of the entry's groups. */
static inline double peri_entry_size(const peri_entry *entry, int32_t part) {
    const double *lengths = entry->settings->law->by_group;
    return lengths ? lengths[entry->first_group + part] : peri_entry_radius(entry);
}

/* Must depend on nothing but its arguments: members are made in any order, on any thread. */
typedef peri_state peri_member_maker(const void *context, size_t index);

void peri_make_members(const peri_columns *columns, size_t first, double mass,
                       peri_member_maker *make, const void *context);

/* Moves particles so that the state `from` becomes `to`. */
void peri_move_members(const peri_columns *columns, peri_state from, peri_state to);

peri_status peri_entry_check_finite(const peri_entry *entry, peri_error *error);

/* An isotropic unit vector. It uses the draws `draw` and `draw + 1`. */
peri_vec3 peri_random_direction(peri_stream stream, uint64_t index, uint64_t draw);

/* The time at which its orbits apply: that of its entry. NaN if the members enter one by one. */
double peri_entry_time(const peri_entry *entry);

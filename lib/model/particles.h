/* The particles, as a structure of aligned arrays. Heavy particles are the sources of gravity, and
 * light ones are test particles. */
#pragma once

#include "base/error.h"
#include "base/vec3.h"

enum {
    /* Columns are padded to a multiple of this, and kernels read and write the padding. So a
     * slice that is handed to a kernel starts at a multiple of it too. */
    PERI_LANES = 32,
    PERI_TILE = 256, /* light particles that are stepped together, within the L1 cache */
    PERI_MAX_EXTRAS = 48
};

/* The counts at which particles are treated as a sample of a density, and no longer one by one. */
enum {
    PERI_FEW_MEMBERS = 16,    /* a group up to this size is a list of individual bodies */
    PERI_FEW_HEAVY = 64,      /* more softened heavy particles form a collisionless system */
    PERI_SMALL_CLUSTER = 1024 /* beyond it, one adaptive step for all point masses is too slow */
};

#define PERI_NO_ROW SIZE_MAX

typedef enum peri_role { PERI_HEAVY, PERI_LIGHT } peri_role;

typedef struct peri_state {
    peri_vec3 x, v;
} peri_state;

/* Owns its columns where peri_columns_create made it; a slice only points into them. */
typedef struct peri_columns {
    size_t count;
    double *x[3], *v[3];
    double *a[3]; /* the acceleration at x, kept by the integrator */
    /* The tangent vector: a small displacement of x, v and a, which integrators advance by the
     * variational equations. NULL unless a check has asked for it, and in copies for output. */
    double *dx[3], *dv[3], *da[3];
    double *mass;
    double *radius; /* NULL where no particle has one */
    /* These are extra columns, and NULL where the run has no use for them. */
    double *spin[3];         /* the angular velocity */
    double *shape, *turn[4]; /* a hull of the catalog, from 1, or 0; and its quaternion, w first */
    double *gone;            /* 1 for a light particle that an event is to remove */
    uint64_t *id;
    int32_t *group;                 /* an index into the catalog */
    double *extra[PERI_MAX_EXTRAS]; /* what checks keep for each particle; NULL where unused */
    /* Where the ranks hold heavy particles between them, as divided.h describes. */
    struct peri_comm *comm; /* otherwise NULL */
    size_t total;           /* on all ranks */
    uint32_t *index; /* each row's place in the order of the scene; NULL if that is the row */
} peri_columns;

/* What is known of a light particle of another rank, or of a divided heavy one of any rank, while
 * an event names it. */
typedef struct peri_remote_particle {
    uint64_t id;
    int32_t group, rank;
    bool massless, heavy;
} peri_remote_particle;

/* Each rank holds a contiguous range of the light particles. {0} if this one holds them all. */
typedef struct peri_share {
    struct peri_comm *comm;
    size_t before, after;          /* how many the lower and the higher ranks hold */
    peri_remote_particle *remotes; /* by ascending id */
    size_t remote_count, remote_capacity;
} peri_share;

/* Heavy particles are in the order of the scene, which fixes the order of the force sums. Light
 * ones are in ascending id order. */
typedef struct peri_particles {
    peri_columns heavy, light;
    peri_share share;
    size_t reserved[2];    /* rows that a load adds to each role, for particles yet to enter */
    size_t heavy_capacity; /* the most rows that migration may bring; 0 where there is none */
    size_t extra_count;
    const char *extra_names[PERI_MAX_EXTRAS];
} peri_particles;

static inline const peri_columns *peri_role_columns(const peri_particles *particles,
                                                    peri_role role) {
    return role == PERI_HEAVY ? &particles->heavy : &particles->light;
}

/* The count on all ranks. Decisions that affect the run must use this, and not `light.count`. */
static inline size_t peri_light_total(const peri_particles *particles) {
    return particles->share.before + particles->light.count + particles->share.after;
}

static inline size_t peri_columns_total(const peri_columns *columns) {
    return columns->comm ? columns->total : columns->count;
}

/* The same for `heavy.count`. */
static inline size_t peri_heavy_total(const peri_particles *particles) {
    return peri_columns_total(&particles->heavy);
}

/* The rows that an array with a value for each heavy particle of this rank must have room for. */
static inline size_t peri_heavy_capacity(const peri_particles *particles) {
    return particles->heavy_capacity ? particles->heavy_capacity : particles->heavy.count;
}

/* Rows that are evenly spread, and the same particles on any number of ranks. */
typedef struct peri_sampling {
    size_t first, stride;
} peri_sampling;

/* No more than `most` on all ranks together. */
peri_sampling peri_particles_sample(const peri_particles *particles, const peri_columns *role,
                                    size_t most);

static inline size_t peri_padded(size_t count) {
    return (count + PERI_LANES - 1) / PERI_LANES * PERI_LANES;
}

static inline peri_vec3 peri_get(double *const column[3], size_t i) {
    return (peri_vec3){column[0][i], column[1][i], column[2][i]};
}

static inline void peri_put(double *const column[3], size_t i, peri_vec3 value) {
    column[0][i] = value.x;
    column[1][i] = value.y;
    column[2][i] = value.z;
}

static inline peri_state peri_state_of(const peri_columns *columns, size_t i) {
    return (peri_state){peri_get(columns->x, i), peri_get(columns->v, i)};
}

static inline void peri_put_state(const peri_columns *columns, size_t i, peri_state state) {
    peri_put(columns->x, i, state.x);
    peri_put(columns->v, i, state.v);
}

static inline peri_state peri_state_add_scaled(peri_state a, double factor, peri_state b) {
    return (peri_state){peri_add_scaled(a.x, factor, b.x), peri_add_scaled(a.v, factor, b.v)};
}

static inline peri_state peri_relative(peri_state state, peri_state origin) {
    return (peri_state){peri_sub(state.x, origin.x), peri_sub(state.v, origin.v)};
}

static inline double peri_radius_of(const peri_columns *columns, size_t i) {
    return columns->radius ? columns->radius[i] : 0;
}

/* Hooks ignore such a particle, and an integrator need not advance it. */
static inline bool peri_is_gone(const peri_columns *columns, size_t i) {
    return columns->gone && columns->gone[i] != 0;
}

/* All values start as zero. */
peri_status peri_columns_create(peri_columns *columns, size_t count, bool with_radius,
                                peri_error *error);
/* Allocates scratch columns without radii, unless they are large enough. They start as {0}. */
peri_status peri_columns_require(peri_columns *columns, size_t count, peri_error *error);
void peri_columns_free(peri_columns *columns);
double peri_bytes_per_particle(bool with_radius);

/* A slice is this rank's alone: it has no `comm`. */
peri_columns peri_columns_slice(const peri_columns *columns, size_t first, size_t count);

/* The particles of `columns`, with x, v, a and the tangent taken from `motion`. */
peri_columns peri_columns_with_motion(const peri_columns *columns, const peri_columns *motion);

static inline bool peri_has_tangent(const peri_columns *columns) {
    return columns->dx[0];
}

static inline void peri_drop_tangent(peri_columns *columns) {
    for (int k = 0; k < 3; k++)
        columns->dx[k] = columns->dv[k] = columns->da[k] = NULL;
}

/* The tangent in the place of x, v and a, for operations that are linear in these. */
peri_columns peri_tangent_of(const peri_columns *columns);

typedef struct peri_column {
    void *values;
    size_t size; /* of one value */
} peri_column;

enum { PERI_MOST_COLUMNS = 11 + PERI_MAX_EXTRAS };

/* Lists the columns that exist, except the accelerations, and returns their number. */
size_t peri_columns_list(const peri_columns *rows, peri_column list[PERI_MOST_COLUMNS]);

/* Removes the rows at `indices`, which ascend, and keeps the order of the rest. */
void peri_columns_remove(peri_columns *columns, const size_t *indices, size_t count);

/* Copies the columns that both have. The rows may overlap. */
void peri_columns_copy_rows(const peri_columns *to, size_t to_row, const peri_columns *from,
                            size_t from_row, size_t count);

/* The first of this rank's rows with the largest mass, or 0 without rows. */
size_t peri_heaviest(const peri_columns *columns);

/* This and the next are collective over divided columns. */
double peri_total_mass(const peri_columns *columns);

/* Fills in the barycentre and returns the mass. Without mass, it is the origin at rest. */
double peri_barycentre(const peri_columns *columns, peri_state *centre);

/* Adds a column of zeros to both roles. It follows its particles through removals and restarts. */
peri_status peri_particles_add_extra(peri_particles *particles, const char *name, size_t *index,
                                     peri_error *error);

/* Gives one role `count` rows, undivided, and moves `kept` of them from row `from` to row `to`. */
peri_status peri_particles_resize(peri_particles *particles, peri_role role, size_t count,
                                  size_t to, size_t from, size_t kept, peri_error *error);

/* Gives both roles a tangent of zeros, in nine such columns. */
peri_status peri_particles_add_tangent(peri_particles *particles, peri_error *error);

/* Each adds its columns to both roles, unless they exist. Shapes start as unrotated spheres. */
peri_status peri_particles_add_spin(peri_particles *particles, peri_error *error);
peri_status peri_particles_add_shapes(peri_particles *particles, peri_error *error);
peri_status peri_particles_add_gone(peri_particles *particles, peri_error *error);

/* The first of the ascending `ids` that is not below `id`, or else `count`. */
size_t peri_lower_bound(const uint64_t *ids, size_t count, uint64_t id);

/* The first light row whose id is not below `id`; the count where there is none. */
size_t peri_particles_seek_light(const peri_particles *particles, uint64_t id);

/* NULL unless an event names it. */
peri_remote_particle *peri_particles_remote(const peri_particles *particles, uint64_t id);

/* Finds a particle by id. False where this rank does not hold it. */
bool peri_particles_find(const peri_particles *particles, uint64_t id, peri_role *role,
                         size_t *index);

/* Also for remote particles. Negative where the particle does not exist. */
int32_t peri_particles_group_of(const peri_particles *particles, uint64_t id);

void peri_particles_free(peri_particles *particles);

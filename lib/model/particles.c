#include "model/particles.h"

#include "base/memory.h"
#include "base/sort.h"

#include <stdlib.h>

peri_status peri_particles_add_extra(peri_particles *particles, const char *name, size_t *index,
                                     peri_error *error) {
    if (particles->extra_count == PERI_MAX_EXTRAS)
        return PERI_REFUSE(
            error,
            "a particle has room for %d values of effects, checks and the integrator, and none is "
            "left for %s; list fewer effects, or turn a check off",
            PERI_MAX_EXTRAS, name);
    *index = particles->extra_count++;
    particles->extra_names[*index] = name;
    peri_columns *heavy = &particles->heavy, *light = &particles->light;
    heavy->extra[*index] =
        peri_alloc(peri_padded(peri_heavy_capacity(particles)), sizeof(double), error);
    light->extra[*index] = peri_alloc(peri_padded(light->count), sizeof(double), error);
    PERI_NEED(heavy->extra[*index] && light->extra[*index]);
    return PERI_OK;
}

/* Adds extra columns, and points the members at `offset` of both roles' columns to them. */
static peri_status add_members(peri_particles *particles, size_t offset, const char *const *names,
                               size_t count, peri_error *error) {
    double **heavy = (double **)((char *)&particles->heavy + offset);
    double **light = (double **)((char *)&particles->light + offset);
    for (size_t k = 0; k < count && !heavy[k]; k++) {
        size_t index;
        PERI_TRY(peri_particles_add_extra(particles, names[k], &index, error));
        heavy[k] = particles->heavy.extra[index];
        light[k] = particles->light.extra[index];
    }
    return PERI_OK;
}

#define ADD_MEMBERS(member, ...)                                                                   \
    add_members(particles, offsetof(peri_columns, member), (const char *const[]){__VA_ARGS__},     \
                sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *), error)

peri_status peri_particles_add_tangent(peri_particles *particles, peri_error *error) {
    PERI_TRY(ADD_MEMBERS(dx, "dx", "dy", "dz"));
    PERI_TRY(ADD_MEMBERS(dv, "dvx", "dvy", "dvz"));
    return ADD_MEMBERS(da, "dax", "day", "daz");
}

peri_status peri_particles_add_spin(peri_particles *particles, peri_error *error) {
    return ADD_MEMBERS(spin, "spin_x", "spin_y", "spin_z");
}

peri_status peri_particles_add_shapes(peri_particles *particles, peri_error *error) {
    if (particles->heavy.shape)
        return PERI_OK;
    PERI_TRY(peri_particles_add_spin(particles, error));
    PERI_TRY(ADD_MEMBERS(shape, "shape"));
    PERI_TRY(ADD_MEMBERS(turn, "turn_w", "turn_x", "turn_y", "turn_z"));
    for (size_t i = 0; i < particles->heavy.count; i++)
        particles->heavy.turn[0][i] = 1;
    for (size_t i = 0; i < particles->light.count; i++)
        particles->light.turn[0][i] = 1;
    return PERI_OK;
}

peri_status peri_particles_add_gone(peri_particles *particles, peri_error *error) {
    return ADD_MEMBERS(gone, "gone");
}

/* The extra column of `to` that stands where `member` does in `from`. */
static double *counterpart(const peri_columns *to, const peri_columns *from, const double *member) {
    for (size_t k = 0; member && k < PERI_MAX_EXTRAS; k++)
        if (from->extra[k] == member)
            return to->extra[k];
    return NULL;
}

static void adopt_members(peri_columns *to, const peri_columns *from) {
    for (size_t k = 0; k < 3; k++) {
        to->dx[k] = counterpart(to, from, from->dx[k]);
        to->dv[k] = counterpart(to, from, from->dv[k]);
        to->da[k] = counterpart(to, from, from->da[k]);
        to->spin[k] = counterpart(to, from, from->spin[k]);
    }
    for (size_t k = 0; k < 4; k++)
        to->turn[k] = counterpart(to, from, from->turn[k]);
    to->shape = counterpart(to, from, from->shape);
    to->gone = counterpart(to, from, from->gone);
}

peri_status peri_particles_resize(peri_particles *particles, peri_role role, size_t count,
                                  size_t to, size_t from, size_t kept, peri_error *error) {
    PERI_SCOPED(peri_columns_free) peri_columns resized = {0};
    peri_columns *columns = role == PERI_HEAVY ? &particles->heavy : &particles->light;
    const peri_columns old = *columns;
    PERI_TRY(peri_columns_create(&resized, count, old.radius, error));
    for (size_t k = 0; k < particles->extra_count; k++)
        PERI_NEED(resized.extra[k] = peri_alloc(peri_padded(count), sizeof(double), error));
    adopt_members(&resized, &old);
    peri_columns_copy_rows(&resized, to, &old, from, kept);
    *columns = resized;
    resized = old; /* which is freed */
    return PERI_OK;
}

peri_sampling peri_particles_sample(const peri_particles *particles, const peri_columns *role,
                                    size_t most) {
    if (role != &particles->light)
        return (peri_sampling){0, 1 + role->count / most};
    const size_t stride = 1 + peri_light_total(particles) / most;
    return (peri_sampling){(stride - particles->share.before % stride) % stride, stride};
}

peri_remote_particle *peri_particles_remote(const peri_particles *particles, uint64_t id) {
    const peri_share *share = &particles->share;
    if (share->remote_count == 0)
        return NULL;
    return bsearch(&id, share->remotes, share->remote_count, sizeof *share->remotes,
                   peri_compare_u64);
}

size_t peri_lower_bound(const uint64_t *ids, size_t count, uint64_t id) {
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t peri_particles_seek_light(const peri_particles *particles, uint64_t id) {
    return peri_lower_bound(particles->light.id, particles->light.count, id);
}

bool peri_particles_find(const peri_particles *particles, uint64_t id, peri_role *role,
                         size_t *index) {
    *role = PERI_LIGHT;
    *index = peri_particles_seek_light(particles, id);
    if (*index < particles->light.count && particles->light.id[*index] == id)
        return true;
    *role = PERI_HEAVY;
    for (*index = 0; *index < particles->heavy.count; ++*index)
        if (particles->heavy.id[*index] == id)
            return true;
    return false;
}

int32_t peri_particles_group_of(const peri_particles *particles, uint64_t id) {
    peri_role role;
    size_t row;
    const peri_remote_particle *remote = peri_particles_remote(particles, id);
    if (remote)
        return remote->group;
    if (!peri_particles_find(particles, id, &role, &row))
        return -1;
    return peri_role_columns(particles, role)->group[row];
}

void peri_particles_free(peri_particles *particles) {
    peri_columns_free(&particles->heavy);
    peri_columns_free(&particles->light);
    peri_free(particles->share.remotes);
    particles->share = (peri_share){0};
    particles->heavy_capacity = particles->extra_count = 0;
}

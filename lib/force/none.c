#include "force/force.h"

#include <string.h>

static void pull_light(const void *instance, const peri_columns *tile, double *potential) {
    (void)instance;
    for (int k = 0; k < 3; k++)
        memset(tile->a[k], 0, tile->count * sizeof(double));
    for (int k = 0; peri_has_tangent(tile) && k < 3; k++)
        memset(tile->da[k], 0, tile->count * sizeof(double));
    if (potential)
        memset(potential, 0, tile->count * sizeof(double));
}

static peri_status pull_heavy(void *instance, const peri_columns *heavy, double *potential,
                              peri_error *error) {
    (void)error;
    pull_light(instance, heavy, potential);
    return PERI_OK;
}

static peri_status pull_some(void *instance, const peri_columns *heavy, const uint32_t *rows,
                             size_t count, bool for_light, peri_error *error) {
    (void)instance;
    (void)for_light;
    (void)error;
    for (size_t i = 0; i < count; i++)
        peri_put(heavy->a, rows[i], (peri_vec3){0});
    return PERI_OK;
}

const peri_force_kind peri_force_none = {
    .info = {.name = "none", .doc = "Particles do not pull each other. Only `fields` act."},
    .inert = true,
    .pull_heavy = pull_heavy,
    .pull_some = pull_some,
    .pull_light = pull_light,
};

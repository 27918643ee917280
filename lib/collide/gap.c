#include "collide/gap.h"

peri_gap peri_gap_between(const peri_solid *a, const peri_solid *b) {
    const peri_vec3 d = peri_sub(a->x, b->x);
    const double distance = peri_norm(d), width = distance - a->rigid.radius - b->rigid.radius;
    const peri_vec3 normal = distance > 0 ? peri_scale(1 / distance, d) : (peri_vec3){1, 0, 0};
    return (peri_gap){width, normal, peri_scale(-a->rigid.radius - width / 2, normal)};
}

peri_gap peri_gap_to_plane(const peri_solid *solid, peri_vec3 point, peri_vec3 normal) {
    const double width = peri_dot(peri_sub(solid->x, point), normal) - solid->rigid.radius;
    return (peri_gap){width, normal, peri_scale(-solid->rigid.radius, normal)};
}

static peri_patch single(peri_gap gap, double margin) {
    return (peri_patch){gap.width <= margin, {gap}};
}

peri_patch peri_patch_between(const peri_solid *a, const peri_solid *b, double margin) {
    return single(peri_gap_between(a, b), margin);
}

peri_patch peri_patch_on_plane(const peri_solid *solid, peri_vec3 point, peri_vec3 normal,
                               double margin) {
    return single(peri_gap_to_plane(solid, point, normal), margin);
}

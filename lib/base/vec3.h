/* Three-vectors, for everything but the hot loops. */
#pragma once

#include <math.h>

#define PERI_PI 3.14159265358979323846

/* Unlike fmax and fmin, one instruction and no call. A NaN in `b` is passed over. */
static inline double peri_max(double a, double b) {
    return b > a ? b : a;
}

static inline double peri_min(double a, double b) {
    return b < a ? b : a;
}

typedef struct peri_vec3 {
    double x, y, z;
} peri_vec3;

static inline peri_vec3 peri_add(peri_vec3 a, peri_vec3 b) {
    return (peri_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline peri_vec3 peri_sub(peri_vec3 a, peri_vec3 b) {
    return (peri_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline peri_vec3 peri_scale(double factor, peri_vec3 a) {
    return (peri_vec3){factor * a.x, factor * a.y, factor * a.z};
}

static inline peri_vec3 peri_add_scaled(peri_vec3 a, double factor, peri_vec3 b) {
    return peri_add(a, peri_scale(factor, b));
}

static inline double peri_dot(peri_vec3 a, peri_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline peri_vec3 peri_cross(peri_vec3 a, peri_vec3 b) {
    return (peri_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double peri_norm(peri_vec3 a) {
    return sqrt(peri_dot(a, a));
}

#include "kernel/simd/set.h"

INLINE doubles squared(doubles x, doubles y, doubles z) {
    return FMA(z, z, FMA(y, y, x * x));
}

/* The square of the larger norm. */
INLINE doubles longer(double *const first[3], double *const last[3], size_t i) {
    const doubles a = squared(load(first[0] + i), load(first[1] + i), load(first[2] + i));
    const doubles b = squared(load(last[0] + i), load(last[1] + i), load(last[2] + i));
    const double_mask second = (double_mask)(b > a);
    return (doubles)((second & (double_mask)b) | (~second & (double_mask)a));
}

/* Negative where either end is within the spans. */
INLINE double_mask shortfall(const doubles x[2][3], doubles span, const peri_obstacle *obstacle) {
    const doubles both = span + obstacle->span, limit = -both * both;
    double_mask signs = {0};
    UNROLLED for (int end = 0; end < 2; end++) {
        const peri_vec3 *at = &obstacle->ends[end];
        const doubles dx = x[end][0] - at->x, dy = x[end][1] - at->y, dz = x[end][2] - at->z;
        signs |= (double_mask)FMA(dz, dz, FMA(dy, dy, FMA(dx, dx, limit)));
    }
    return signs;
}

size_t OF_SET(peri_mark_near)(const peri_leg *tile, const double *reach,
                              const peri_obstacle *obstacles, size_t count, peri_mark *marks) {
    const peri_columns *before = tile->before, *after = tile->after;
    const double h = fabs(tile->step), drift = PERI_HALF_DRIFT * h, fall = PERI_HALF_FALL * h * h;
    size_t marked = 0;
    for (size_t i = 0; i < after->count; i += DOUBLE_LANES) {
        const doubles x[2][3] = {
            {load(before->x[0] + i), load(before->x[1] + i), load(before->x[2] + i)},
            {load(after->x[0] + i), load(after->x[1] + i), load(after->x[2] + i)}};
        const doubles span = load(reach + i) + drift * SQRT(longer(before->v, after->v, i)) +
                             fall * SQRT(longer(before->a, after->a, i));
        double_mask signs = {0};
        for (size_t k = 0; k < count; k++)
            signs |= shortfall(x, span, &obstacles[k]);
        if (!any_lane(signs < 0))
            continue;
        double_mask bits = {0};
        for (size_t k = 0; k < count; k++)
            bits |= (shortfall(x, span, &obstacles[k]) < 0) & (int64_t)((uint64_t)1 << k);
        for (size_t lane = 0; lane < DOUBLE_LANES && i + lane < after->count; lane++) {
            marks[marked] = (peri_mark){i + lane, (uint64_t)bits[lane]};
            marked += bits[lane] != 0 && reach[i + lane] >= 0;
        }
    }
    return marked;
}

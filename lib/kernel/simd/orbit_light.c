/* Light particles on conics about moving centres. */
#include "kernel/simd/kepler.h"
#include "kernel/simd/set.h"

typedef struct centres {
    doubles x[3], v[3], a[3], mu;
} centres;

INLINE centres shared_centre(const peri_centre *centre) {
    centres all = {.mu = splat_doubles(centre->mu)};
    UNROLLED for (int k = 0; k < 3; k++) {
        all.x[k] = splat_doubles(centre->x[k]);
        all.v[k] = splat_doubles(centre->v[k]);
        all.a[k] = splat_doubles(centre->a[k]);
    }
    return all;
}

/* Neighbours mostly share their centre, so each different one is blended in as a whole. */
INLINE centres centres_of(const peri_centre *table, doubles choice) {
    centres all = shared_centre(&table[(int)choice[0]]);
    double_mask open = (double_mask)(choice != choice[0]);
    for (int lane = 1; any_lane(open); lane++) {
        if (!open[lane])
            continue;
        const double_mask same = (double_mask)(choice == choice[lane]);
        const centres next = shared_centre(&table[(int)choice[lane]]);
        UNROLLED for (int k = 0; k < 3; k++) {
            all.x[k] = choose(same, next.x[k], all.x[k]);
            all.v[k] = choose(same, next.v[k], all.v[k]);
            all.a[k] = choose(same, next.a[k], all.a[k]);
        }
        all.mu = choose(same, next.mu, all.mu);
        open &= ~same;
    }
    return all;
}

/* Kicks by minus the Kepler term, whose mu times the length of the kick is `impulse`. */
INLINE void cancel_kepler(motion *body, motion *tangent, doubles impulse, doubles inverse_r) {
    const doubles inverse_r2 = inverse_r * inverse_r, weight = impulse * inverse_r * inverse_r2;
    UNROLLED for (int k = 0; k < 3; k++) body->v[k] = FMA(weight, body->x[k], body->v[k]);
    if (!tangent)
        return;
    const doubles stretch = -3 * dot(body->x, tangent->x) * inverse_r2;
    UNROLLED for (int k = 0; k < 3; k++) {
        tangent->v[k] = FMA(weight, FMA(stretch, body->x[k], tangent->x[k]), tangent->v[k]);
    }
}

INLINE void orbit(const peri_columns *tile, const double *choices, const peri_centre *before,
                  const peri_centre *after, peri_stage stage, bool with_tangent) {
    const doubles opening = splat_doubles(stage.opening), closing = splat_doubles(stage.closing);
    for (size_t i = 0; i < tile->count; i += DOUBLE_LANES) {
        const double_mask lanes = lanes_before(tile->count, i);
        const doubles choice =
            choices ? choose(lanes, load(choices + i), splat_doubles(choices[i])) : (doubles){0};
        const centres from = centres_of(before, choice);
        motion body = load_motion(tile->x, tile->v, i), varied;
        motion *tangent = with_tangent ? &varied : NULL;
        if (tangent)
            varied = load_motion(tile->dx, tile->dv, i);
        UNROLLED for (int k = 0; k < 3; k++) {
            body.x[k] -= from.x[k];
            body.v[k] = FMA(opening, load(tile->a[k] + i) - from.a[k], body.v[k] - from.v[k]);
            if (tangent)
                varied.v[k] = FMA(opening, load(tile->da[k] + i), varied.v[k]);
        }
        cancel_kepler(&body, tangent, opening * from.mu, 1 / SQRT(dot(body.x, body.x)));
        const doubles inverse_r = kepler_drift(
            &body, tangent, from.mu, choose(lanes, splat_doubles(stage.drift), (doubles){0}));
        cancel_kepler(&body, tangent, closing * from.mu, inverse_r);
        const centres to = centres_of(after, choice);
        UNROLLED for (int k = 0; k < 3; k++) {
            store(tile->x[k] + i, body.x[k] + to.x[k]);
            store(tile->v[k] + i, body.v[k] + FMA(-closing, to.a[k], to.v[k]));
            if (tangent) {
                store(tile->dx[k] + i, varied.x[k]);
                store(tile->dv[k] + i, varied.v[k]);
            }
        }
    }
}

void OF_SET(peri_orbit_light)(const peri_columns *tile, const double *choices,
                              const peri_centre *before, const peri_centre *after,
                              const peri_stage *stage) {
    if (peri_has_tangent(tile))
        orbit(tile, choices, before, after, *stage, true);
    else
        orbit(tile, choices, before, after, *stage, false);
}

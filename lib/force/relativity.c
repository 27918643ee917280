#include "force/relativity.h"

peri_dominant peri_relativity_dominant(const peri_relativity *relativity, double G,
                                       const peri_columns *heavy) {
    for (size_t i = 0; relativity->inverse_c2 != 0 && i < heavy->count; i++)
        if (heavy->id[i] == relativity->id)
            return (peri_dominant){.inverse_c2 = relativity->inverse_c2,
                                   .G = G,
                                   .mass = heavy->mass[i],
                                   .row = i,
                                   .state = peri_state_of(heavy, i),
                                   .a = peri_get(heavy->a, i)};
    return (peri_dominant){0};
}

/* The position, velocity and Newtonian acceleration of a particle, or a displacement of them. */
typedef struct motion {
    peri_vec3 r, u, w;
} motion;

static motion moved(motion base, double factor, motion change) {
    return (motion){peri_add_scaled(base.r, factor, change.r),
                    peri_add_scaled(base.u, factor, change.u),
                    peri_add_scaled(base.w, factor, change.w)};
}

static motion motion_about(const peri_dominant *dominant, const peri_columns *columns, size_t i) {
    const peri_state about = peri_relative(peri_state_of(columns, i), dominant->state);
    return (motion){about.x, about.v, peri_sub(peri_get(columns->a, i), dominant->a)};
}

static motion tangent_of(const peri_columns *columns, size_t i) {
    return (motion){peri_get(columns->dx, i), peri_get(columns->dv, i), peri_get(columns->da, i)};
}

typedef struct pair {
    double gm, inverse_c2, lag;
} pair;

static inline peri_vec3 correction(pair of, motion m) {
    const peri_vec3 u = peri_add_scaled(m.u, of.lag, m.w);
    const peri_vec3 first = peri_scale(of.inverse_c2, peri_pn_acceleration(of.gm, m.r, u, m.w));
    if (of.lag == 0)
        return first;
    /* The correction is part of the kick that v still lacks. Without it the step would not be
     * symmetric in time, and the energy would drift in a strong field. */
    const peri_vec3 caught_up = peri_add_scaled(u, of.lag, first);
    return peri_scale(of.inverse_c2, peri_pn_acceleration(of.gm, m.r, caught_up, m.w));
}

/* A central difference, good to about 1e-10 of a term that is itself small. */
static peri_vec3 correction_change(pair of, motion m, motion change) {
    const double r = peri_norm(m.r), depth = of.gm / r;
    const double size = peri_norm(change.r) / r +
                        peri_norm(change.u) / sqrt(peri_dot(m.u, m.u) + depth) +
                        peri_norm(change.w) / (peri_norm(m.w) + depth / r);
    if (size == 0)
        return (peri_vec3){0};
    const double reach = 1e-5 / size;
    return peri_scale(0.5 / reach, peri_sub(correction(of, moved(m, reach, change)),
                                            correction(of, moved(m, -reach, change))));
}

static void add_to(double *const column[3], size_t i, double factor, peri_vec3 term) {
    peri_put(column, i, peri_add_scaled(peri_get(column, i), factor, term));
}

void peri_relativity_pull_heavy(const peri_dominant *dominant, double lag,
                                const peri_columns *heavy) {
    if (dominant->inverse_c2 == 0)
        return;
    const size_t centre = dominant->row;
    const bool tangent = peri_has_tangent(heavy);
    const motion centre_change = tangent ? tangent_of(heavy, centre) : (motion){0};
    peri_vec3 reaction = {0}, reaction_change = {0};
    for (size_t i = 0; i < heavy->count; i++) {
        if (i == centre)
            continue;
        const double mass = dominant->mass + heavy->mass[i];
        const double own = dominant->mass / mass, back = heavy->mass[i] / mass;
        const pair of = {dominant->G * mass, dominant->inverse_c2, lag};
        const motion m = motion_about(dominant, heavy, i);
        const peri_vec3 term = correction(of, m);
        add_to(heavy->a, i, own, term);
        reaction = peri_add_scaled(reaction, back, term);
        if (!tangent)
            continue;
        const peri_vec3 change =
            correction_change(of, m, moved(tangent_of(heavy, i), -1, centre_change));
        add_to(heavy->da, i, own, change);
        reaction_change = peri_add_scaled(reaction_change, back, change);
    }
    add_to(heavy->a, centre, -1, reaction);
    if (tangent)
        add_to(heavy->da, centre, -1, reaction_change);
}

void peri_relativity_pull_light(const peri_dominant *dominant, double lag,
                                const peri_columns *tile) {
    if (dominant->inverse_c2 == 0)
        return;
    const pair of = {dominant->G * dominant->mass, dominant->inverse_c2, lag};
    for (size_t i = 0; i < tile->count; i++) {
        const motion m = motion_about(dominant, tile, i);
        add_to(tile->a, i, 1, correction(of, m));
        if (peri_has_tangent(tile))
            add_to(tile->da, i, 1, correction_change(of, m, tangent_of(tile, i)));
    }
}

peri_relativity_totals peri_relativity_sum(const peri_dominant *dominant,
                                           const peri_columns *heavy) {
    peri_relativity_totals sum = {0};
    for (size_t i = 0; dominant->inverse_c2 != 0 && i < heavy->count; i++) {
        if (i == dominant->row)
            continue;
        const double mass = dominant->mass + heavy->mass[i], gm = dominant->G * mass;
        const double weight = dominant->mass / mass * heavy->mass[i] * dominant->inverse_c2;
        const peri_state about = peri_relative(peri_state_of(heavy, i), dominant->state);
        sum.energy += weight * peri_pn_energy(gm, about.x, about.v);
        sum.angular_momentum = peri_add_scaled(sum.angular_momentum, weight,
                                               peri_pn_angular_momentum(gm, about.x, about.v));
    }
    return sum;
}

double peri_relativity_light_energy(const peri_dominant *dominant, peri_state state) {
    if (dominant->inverse_c2 == 0)
        return 0;
    const peri_state about = peri_relative(state, dominant->state);
    return dominant->inverse_c2 * peri_pn_energy(dominant->G * dominant->mass, about.x, about.v);
}

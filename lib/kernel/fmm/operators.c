/* The P2M, M2M, L2L and L2P kernels of the fast multipole method. M2L is in m2l.c. */
#include "kernel/fmm/cell_vectors.h"

#include "model/float_split.h"

typedef struct operator_set {
    void (*p2m)(const floats b[3], const floats *mass, floats *m);
    /* `ratio` is the child's radius over the parent's, and `share` the same for the masses. */
    void (*m2m)(const float *m, float share, float ratio, const float d[3], float *sum);
    void (*l2l)(float *c, float ratio, const float d[3]);
    /* Gives the acceleration, and the change of the potential divided by the radius. */
    void (*l2p)(const float *l, const floats b[3], floats out[4]);
} operator_set;

#ifdef __FP_FAST_FMAF
#define SCALAR_FMA __builtin_fmaf
#else
#define SCALAR_FMA(a, b, c) ((a) * (b) + (c))
#endif

#include "expansions.h" /* from scripts/expansions.awk */

static float reciprocal(float value) {
    return value > 0 ? 1 / value : 0;
}

static float *moments_of(const peri_multipoles *field, size_t cell) {
    return field->moments + cell * peri_moment_stride(field->order);
}

/* Writes the scaled offset of a cell's centre to `d`, and returns its square. */
static float offset_of(const peri_cell *cell, const peri_cell *origin, float scale, float d[3]) {
    for (int k = 0; k < 3; k++)
        d[k] = ((cell->high[k] - origin->high[k]) + (cell->low[k] - origin->low[k])) * scale;
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

static float farthest_point(const peri_tree *tree, const peri_cell *cell, size_t points) {
    floats farthest = {0};
    for (size_t i = 0; i < points; i += FLOAT_LANES) {
        floats d[3];
        UNROLLED for (int k = 0; k < 3; k++) d[k] =
            offset_from(tree, k, cell->start + i, cell->high, cell->low);
        farthest = larger(farthest, keep_first(square_of(d), points - i));
    }
    return sqrtf(largest_lane(farthest));
}

/* The centre is measured from the first point, so that coincident points give it exactly. */
static void centre_leaf(const peri_tree *tree, peri_cell *cell) {
    const size_t first = cell->start;
    const float high[] = {tree->high[0][first], tree->high[1][first], tree->high[2][first]};
    const float low[] = {tree->low[0][first], tree->low[1][first], tree->low[2][first]};
    floats mass = {0}, moment[3] = {0};
    for (size_t i = 0; i < peri_leaf_points(cell); i += FLOAT_LANES) {
        const floats weight =
            keep_first(load_floats(tree->mass + first + i), peri_leaf_points(cell) - i);
        mass += weight;
        UNROLLED for (int k = 0; k < 3; k++) moment[k] =
            FMA(weight, offset_from(tree, k, first + i, high, low), moment[k]);
    }
    cell->mass = sum_lanes(mass);
    for (int k = 0; k < 3; k++) {
        const double shift = cell->mass > 0 ? sum_lanes(moment[k]) / cell->mass : 0;
        peri_split((double)high[k] + low[k] + shift, &cell->high[k], &cell->low[k]);
    }
}

/* The spread is the power mean of the distances, at the even power next above the order, since that
 * is how the first neglected terms weigh the mass. This returns half that power. */
static int spread_power(const peri_multipoles *field) {
    return (field->order + 1) / 2;
}

static float spread_of(const peri_multipoles *field, const peri_cell *cell, float mean) {
    return mean < 1 ? cell->radius * powf(mean, 0.5F / (float)spread_power(field)) : cell->radius;
}

static void p2m_leaf(const peri_multipoles *field, peri_cell *cell, float *moments) {
    const peri_tree *tree = field->tree;
    /* Leaves come mostly in order, but too slowly for the processor to see the streams. */
    for (size_t i = cell->start + 4 * PERI_LEAF, end = i + PERI_LEAF; i < end && i < tree->count;
         i += 16) {
        for (int k = 0; k < 3; k++) {
            __builtin_prefetch(tree->high[k] + i);
            __builtin_prefetch(tree->low[k] + i);
        }
        __builtin_prefetch(tree->mass + i);
    }
    centre_leaf(tree, cell);
    cell->radius = farthest_point(tree, cell, peri_leaf_points(cell));
    const size_t kept = peri_moment_stride(field->order);
    floats sums[PERI_MOST_MOMENTS], mean = {0};
    memset(sums, 0, (PERI_FIRST_MOMENT + kept) * sizeof *sums);
    for (size_t i = 0; i < peri_leaf_points(cell) && cell->mass > 0; i += FLOAT_LANES) {
        const size_t at = cell->start + i, rest = peri_leaf_points(cell) - i;
        const floats share = keep_first(load_floats(tree->mass + at) / cell->mass, rest);
        floats b[3];
        UNROLLED for (int k = 0; k < 3; k++) {
            b[k] = keep_first(
                offset_from(tree, k, at, cell->high, cell->low) * -reciprocal(cell->radius), rest);
        }
        operators[field->order].p2m(b, &share, sums);
        floats term = share;
        for (int power = 0; power < spread_power(field); power++)
            term *= square_of(b);
        mean += term;
    }
    add_sums(moments, sums + PERI_FIRST_MOMENT, kept);
    cell->spread = spread_of(field, cell, sum_lanes(mean));
}

static void centre_parent(const peri_tree *tree, peri_cell *cell, const peri_cell children[2]) {
    cell->mass = children[0].mass + children[1].mass;
    const double share =
        cell->mass > 0 ? children[1].mass / ((double)children[0].mass + children[1].mass) : 0.5;
    for (int k = 0; k < 3; k++) {
        const double a = (double)children[0].high[k] + children[0].low[k];
        const double b = (double)children[1].high[k] + children[1].low[k];
        peri_split(a + share * (b - a), &cell->high[k], &cell->low[k]);
    }
    float d[3];
    /* A larger cell's points may be on several ranks, and a search of them would gain little. */
    cell->radius = cell->count <= PERI_SMALL_CELL
                       ? farthest_point(tree, cell, cell->count)
                       : fmaxf(children[0].radius + sqrtf(offset_of(&children[0], cell, 1, d)),
                               children[1].radius + sqrtf(offset_of(&children[1], cell, 1, d)));
}

static void m2m_parent(const peri_multipoles *field, peri_cell *cell, float *moments) {
    const peri_cell *children = field->tree->cells + cell->child;
    centre_parent(field->tree, cell, children);
    const float inverse = reciprocal(cell->radius);
    float mean = 0;
    for (size_t c = 0; c < 2 && cell->mass > 0; c++) {
        const float share = children[c].mass / cell->mass, spread = children[c].spread * inverse;
        float d[3];
        const float d2 = offset_of(&children[c], cell, -inverse, d);
        operators[field->order].m2m(moments_of(field, cell->child + c), share,
                                    children[c].radius * inverse, d, moments);
        /* A compromise between a child's mass lying across the line to the centre, and along it. */
        float term = share;
        for (int power = 0; power < spread_power(field); power++)
            term *= d2 + spread * (spread + 0.5F * sqrtf(d2));
        mean += term;
    }
    cell->spread = spread_of(field, cell, mean);
}

static peri_lengths lengths_of(const peri_multipoles *field, const peri_cell *cell) {
    if (!field->tree->softening)
        return (peri_lengths){field->softening, field->softening};
    if (cell->child) {
        const peri_cell *pair = field->tree->cells + cell->child;
        return (peri_lengths){fminf(pair[0].softening.least, pair[1].softening.least),
                              fmaxf(pair[0].softening.most, pair[1].softening.most)};
    }
    const float *softening = field->tree->softening + cell->start;
    floats minus_least = splat_floats(-softening[0]), most = -minus_least;
    for (size_t i = 0; i < peri_leaf_points(cell); i += FLOAT_LANES) {
        const float_mask present = lane_indices() < (int32_t)(peri_leaf_points(cell) - i);
        const floats own = (floats)((present & (float_mask)load_floats(softening + i)) |
                                    (~present & (float_mask)most));
        minus_least = larger(minus_least, -own);
        most = larger(most, own);
    }
    return (peri_lengths){-largest_lane(minus_least), largest_lane(most)};
}

static void upward(const peri_multipoles *field, size_t index) {
    peri_cell *cell = &field->tree->cells[index];
    cell->softening = lengths_of(field, cell);
    /* The sums go to the stack first, so that nothing waits for the cell's own memory. */
    const size_t stride = peri_moment_stride(field->order);
    float *moments = moments_of(field, index), sums[PERI_MOST_MOMENTS - PERI_FIRST_MOMENT];
    for (size_t k = 0; k < stride; k += FLOAT_LANES) {
        __builtin_prefetch(moments + k, 1);
        store_floats(sums + k, splat_floats(0));
    }
    (cell->child ? m2m_parent : p2m_leaf)(field, cell, sums);
    for (size_t k = 0; k < stride; k += FLOAT_LANES)
        store_floats(moments + k, load_floats(sums + k));
}

static void l2l(int order, const peri_cell *from, const peri_cell *to, float *local) {
    const float inverse = reciprocal(from->radius), potential = local[0];
    float d[3];
    (void)offset_of(to, from, inverse, d);
    local[0] = 0;
    operators[order].l2l(local, to->radius * inverse, d);
    local[0] = potential + from->radius * local[0];
}

static void l2p(int order, const peri_cell *cell, const float *local, peri_point *points,
                size_t count) {
    const float inverse = reciprocal(cell->radius);
    for (size_t i = 0; i < count; i += FLOAT_LANES) {
        const point_lanes at = load_points(points + i, count - i);
        floats b[3], out[4];
        UNROLLED for (int k = 0; k < 3; k++) b[k] =
            ((at.high[k] - cell->high[k]) + (at.low[k] - cell->low[k])) * inverse;
        operators[order].l2p(local, b, out);
        out[3] = local[0] + cell->radius * out[3];
        add_to_points(points + i, count - i, out);
    }
}

const peri_multipole_kernels OF_SET(peri_multipole_kernels) = {
    upward, OF_SET(peri_classify_cells), OF_SET(peri_m2l),      l2l,
    l2p,    OF_SET(peri_p2p_leaves),     OF_SET(peri_p2p_range)};

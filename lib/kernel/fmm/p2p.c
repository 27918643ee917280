/* The P2P kernel of the fast multipole method: pair forces across a vector of sources. */
#include "kernel/fmm/cell_vectors.h"

typedef float real;
typedef floats reals;
typedef float_mask mask;
enum { LANES = FLOAT_LANES, TERMS = FLOAT_TERMS };
#define splat splat_floats

#include "kernel/direct/pair.h"

enum { RUN = 1024, TARGETS = 2 };

/* Sources packed from many leaves, relative to the receiver's centre, where one float has enough
 * digits. */
typedef struct run {
    _Alignas(64) float x[3][RUN + 2 * LANES], mass[RUN + 2 * LANES];
    float size[RUN + 2 * LANES]; /* only with several softenings; see size_of */
    size_t count;
} run;

typedef enum pair_form { ANY_KERNEL, PLUMMER, ROUGH_PLUMMER } pair_form;

/* Whose softening a pair takes. The sources' are packed as at least the receiver's least. */
typedef enum softened_by { TARGET, SOURCE, LARGER } softened_by;

/* What pairs_at takes for a softening. A pair has the larger of its particles' sizes. */
INLINE reals size_of(bool plummer, reals softening) {
    return plummer ? softening * softening : softening;
}

INLINE pairs pairs_at(const peri_multipoles *field, pair_form form, reals mass, const reals d[3],
                      reals size, int turn) {
    if (form != ANY_KERNEL) {
        const reals r2 = plus_square(size, d);
        const reals weight = over_cube_by_terms(mass, r2, turn, TERMS - (form == ROUGH_PLUMMER));
        return (pairs){weight, -(weight * r2)};
    }
    const peri_law law = {.exponent = 2, .kernel = field->law->kernel};
    return softened_pairs(&law, mass, square_of(d), size, turn, true);
}

INLINE void add_pairs(reals sum[4], pairs pair, const reals d[3], bool with_potential) {
    UNROLLED for (int k = 0; k < 3; k++) sum[k] = FMA(pair.weight, d[k], sum[k]);
    if (with_potential)
        sum[3] -= pair.potential;
}

INLINE void add_chosen(reals sum[4], mask chosen, pairs pair, const reals d[3]) {
    add_pairs(sum,
              (pairs){pick(chosen, pair.weight, splat(0)), pick(chosen, pair.potential, splat(0))},
              d, true);
}

INLINE void add_sources(const peri_multipoles *field, pair_form form, bool with_potential,
                        softened_by by, const run *near, size_t j, reals mass, reals x[TARGETS][3],
                        const reals sizes[TARGETS], reals sums[TARGETS][4]) {
    UNROLLED for (int t = 0; t < TARGETS; t++) {
        reals d[3];
        UNROLLED for (int k = 0; k < 3; k++) d[k] = load_floats(near->x[k] + j) - x[t][k];
        const reals size = by == TARGET   ? sizes[t]
                           : by == SOURCE ? load_floats(near->size + j)
                                          : larger(load_floats(near->size + j), sizes[t]);
        add_pairs(sums[t], pairs_at(field, form, mass, d, size, t % 2), d, with_potential);
    }
}

INLINE void p2p_run(const peri_multipoles *field, pair_form form, bool with_potential,
                    softened_by by, const peri_receiver *receiver, const run *near,
                    peri_point *points, size_t count) {
    for (size_t i = 0; i < count; i += TARGETS) {
        reals x[TARGETS][3], sizes[TARGETS], sums[TARGETS][4] = {0};
        UNROLLED for (size_t t = 0; t < TARGETS; t++) {
            const peri_point *point = &points[i + t < count ? i + t : i];
            UNROLLED for (int k = 0; k < 3; k++) {
                x[t][k] = splat((point->high[k] - receiver->high[k]) +
                                (point->low[k] - receiver->low[k]));
            }
            sizes[t] =
                size_of(form != ANY_KERNEL, splat((by == LARGER ? point : points)->softening));
        }
        size_t j = 0;
        /* A common mass is a factor of the sum, which spares one of a pair's nine products. */
        if (form == ROUGH_PLUMMER && by == TARGET && field->equal_masses) {
            for (; j + LANES <= near->count; j += LANES)
                add_sources(field, form, with_potential, by, near, j, splat(1), x, sizes, sums);
            UNROLLED for (int t = 0; t < TARGETS; t++) {
                UNROLLED for (int k = 0; k < 4; k++) sums[t][k] *= near->mass[0];
            }
        }
        for (; j < near->count; j += LANES)
            add_sources(field, form, with_potential, by, near, j, load_floats(near->mass + j), x,
                        sizes, sums);
        UNROLLED for (size_t t = 0; t < TARGETS; t++) {
            if (i + t < count)
                add_four_sums(points[i + t].sum, sums[t]);
        }
    }
}

INLINE void p2p_plummer_run(const peri_multipoles *field, softened_by by,
                            const peri_receiver *receiver, const run *near, peri_point *points,
                            size_t count) {
    if (!field->rough_pairs && field->with_potential)
        p2p_run(field, PLUMMER, true, by, receiver, near, points, count);
    else if (!field->rough_pairs)
        p2p_run(field, PLUMMER, false, by, receiver, near, points, count);
    else if (field->with_potential)
        p2p_run(field, ROUGH_PLUMMER, true, by, receiver, near, points, count);
    else
        p2p_run(field, ROUGH_PLUMMER, false, by, receiver, near, points, count);
}

static void empty_run(const peri_multipoles *field, const peri_receiver *receiver, run *near,
                      peri_point *points, size_t count) {
    /* The last vector is filled with massless copies of a source. */
    UNROLLED for (int k = 0; k < 3; k++)
        store_floats(near->x[k] + near->count, splat(near->x[k][0]));
    store_floats(near->mass + near->count, splat(0));
    const bool several = meets_several(field, receiver);
    if (several)
        store_floats(near->size + near->count, splat(near->size[0]));
    if (field->law->kernel != PERI_KERNEL_PLUMMER)
        p2p_run(field, ANY_KERNEL, true, several ? LARGER : TARGET, receiver, near, points, count);
    else if (several && field->rough_pairs && !field->with_potential &&
             receiver->softening.least == receiver->softening.most)
        p2p_run(field, ROUGH_PLUMMER, false, SOURCE, receiver, near, points, count);
    else if (several)
        p2p_plummer_run(field, LARGER, receiver, near, points, count);
    else
        p2p_plummer_run(field, TARGET, receiver, near, points, count);
    near->count = 0;
}

/* Uses both floats of each position, so that a close pair keeps its digits. */
INLINE void add_range(const peri_multipoles *field, pair_form form, size_t first, size_t length,
                      const peri_point *point, reals sum[4]) {
    const peri_tree *tree = field->tree;
    for (size_t at = first; at < first + length; at += LANES) {
        reals d[3], softening = splat(point->softening);
        UNROLLED for (int k = 0; k < 3; k++) d[k] =
            offset_from(tree, k, at, point->high, point->low);
        if (tree->softening)
            softening = larger(load_floats(tree->softening + at), softening);
        const pairs pair = pairs_at(field, form, load_floats(tree->mass + at), d,
                                    size_of(form != ANY_KERNEL, softening), 0);
        const mask index = lane_indices() + (int32_t)at;
        const mask other = (index < (int32_t)(first + length)) & (index != (int32_t)point->index);
        add_chosen(sum, other, pair, d);
    }
}

INLINE void p2p_range(const peri_multipoles *field, pair_form form, size_t first, size_t length,
                      peri_point *points, size_t count) {
    for (peri_point *point = points; point < points + count; point++) {
        reals sum[4] = {0};
        add_range(field, form, first, length, point, sum);
        add_four_sums(point->sum, sum);
    }
}

void OF_SET(peri_p2p_range)(const peri_multipoles *field, size_t first, size_t length,
                            peri_point *points, size_t count) {
    if (field->law->kernel == PERI_KERNEL_PLUMMER)
        p2p_range(field, PLUMMER, first, length, points, count);
    else
        p2p_range(field, ANY_KERNEL, first, length, points, count);
}

/* For a single point, packing would cost as much as it saves. */
INLINE void p2p_one(const peri_multipoles *field, pair_form form, const uint32_t *leaves,
                    size_t leaf_count, peri_point *point) {
    reals sum[4] = {0};
    for (size_t i = 0; i < leaf_count; i++) {
        const peri_cell *leaf = &field->tree->cells[leaves[i]];
        add_range(field, form, leaf->start, peri_leaf_points(leaf), point, sum);
    }
    add_four_sums(point->sum, sum);
}

/* With so few sources the vectors run across the targets, which spares the sums over lanes. */
INLINE void p2p_across(const peri_multipoles *field, pair_form form, const peri_cell *leaf,
                       peri_point *points, size_t count) {
    const peri_tree *tree = field->tree;
    const point_lanes at = load_points(points, count);
    reals sum[4] = {0};
    for (size_t j = leaf->start; j < leaf->start + peri_leaf_points(leaf); j++) {
        reals d[3], softening = at.softening;
        UNROLLED for (int k = 0; k < 3; k++) d[k] =
            (tree->high[k][j] - at.high[k]) + (tree->low[k][j] - at.low[k]);
        if (tree->softening)
            softening = larger(splat(tree->softening[j]), softening);
        const pairs pair = pairs_at(field, form, splat(tree->mass[j]), d,
                                    size_of(form != ANY_KERNEL, softening), 0);
        add_chosen(sum, at.index != (int32_t)j, pair, d);
    }
    add_to_points(points, count, sum);
}

static void p2p_own_leaf(const peri_multipoles *field, const peri_cell *leaf, peri_point *points,
                         size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        if (field->law->kernel == PERI_KERNEL_PLUMMER)
            p2p_across(field, PLUMMER, leaf, points + i, count - i);
        else
            p2p_across(field, ANY_KERNEL, leaf, points + i, count - i);
}

INLINE void pack(const peri_tree *tree, bool plummer, const peri_receiver *receiver,
                 const peri_cell *leaf, run *near) {
    const size_t first = leaf->start, points = peri_leaf_points(leaf), at = near->count;
    /* Where a leaf is only a few vectors, a spare one costs less than a mispredicted branch. */
    for (size_t j = 0; j < (LANES < 8 ? points : PERI_LEAF); j += LANES) {
        const size_t from =
            first + (j & -(size_t)(j < points)); /* a spare one reads no more memory */
        UNROLLED for (int k = 0; k < 3; k++) {
            store_floats(near->x[k] + at + j,
                         offset_from(tree, k, from, receiver->high, receiver->low));
        }
        store_floats(near->mass + at + j, load_floats(tree->mass + from));
        if (tree->softening)
            store_floats(near->size + at + j,
                         size_of(plummer, larger(load_floats(tree->softening + from),
                                                 splat(receiver->softening.least))));
    }
    near->count = at + points;
}

/* Not inlined, so that a single point does without its large frame. */
__attribute__((noinline)) static void p2p_many(const peri_multipoles *field,
                                               const peri_receiver *receiver,
                                               const uint32_t *leaves, size_t leaf_count,
                                               peri_point *points, size_t count) {
    /* Copies, which no store can change. */
    peri_tree tree = *field->tree;
    if (!meets_several(field, receiver))
        tree.softening = NULL;
    const peri_receiver centre = *receiver;
    const bool plummer = field->law->kernel == PERI_KERNEL_PLUMMER;
    run near;
    near.count = 0;
    for (size_t i = 0; i < leaf_count; i++) {
        const peri_cell *leaf = &tree.cells[leaves[i]];
        /* Close pairs share a leaf, and need all their digits. */
        if (centre.first == leaf->first)
            p2p_own_leaf(field, leaf, points, count);
        else
            pack(&tree, plummer, &centre, leaf, &near);
        if (near.count > RUN - PERI_LEAF || (near.count && i + 1 == leaf_count))
            empty_run(field, receiver, &near, points, count);
    }
}

void OF_SET(peri_p2p_leaves)(const peri_multipoles *field, const peri_receiver *receiver,
                             const uint32_t *leaves, size_t leaf_count, peri_point *points,
                             size_t count) {
    if (count != 1)
        p2p_many(field, receiver, leaves, leaf_count, points, count);
    else if (field->law->kernel == PERI_KERNEL_PLUMMER)
        p2p_one(field, PLUMMER, leaves, leaf_count, points);
    else
        p2p_one(field, ANY_KERNEL, leaves, leaf_count, points);
}

/* The force of the tree on a single point, by M2P and P2P, as light particles need it. */
#include "force/fmm/internal.h"

#include "model/float_split.h"

#include <float.h>

/* Beyond this scaled distance a float could overflow, and the whole tree is as good as a point. */
#define FARTHEST 0x1p40

/* A further margin for a light particle, whose acceleration has no estimate of its own. */
#define CAUTION 0.25F

/* Nothing checks the error of an expansion that was made for another softening, so the lengths must
 * be closer than those that share a cell, by this factor. */
#define BORROWING 0.55

typedef struct point_job {
    peri_walker *walker;
    peri_receiver receiver;
    peri_point *point;
} point_job;

static void p2p_leaves(void *context, const uint32_t *leaves, size_t count) {
    const point_job *job = context;
    peri_fmm_add_pairs(job->walker, &job->receiver, leaves, count, job->point, 1);
}

void peri_fmm_accelerate_point(peri_walker *walker, peri_point *point, float weakest,
                               const uint32_t *cells, size_t count) {
    const peri_fmm *fmm = walker->fmm;
    point_job job = {walker, peri_fmm_receiver(fmm, fmm->strictness * weakest), point};
    job.receiver.softening = (peri_lengths){point->softening, point->softening};
    memcpy(job.receiver.high, point->high, sizeof point->high);
    memcpy(job.receiver.low, point->low, sizeof point->low);
    if (point->index != UINT32_MAX) {
        job.receiver.first = (uint32_t)fmm->tree.first + point->index;
        job.receiver.count = 1;
    }
    float local[PERI_MOST_TERMS] = {0};
    peri_fmm_traverse(walker, &job.receiver, cells, count, local, p2p_leaves, &job);
    for (int k = 0; k < 4; k++)
        point->sum[k] += local[(k + 1) % 4];
}

static float distance_squared(const peri_point *point, const peri_cell *cell) {
    float square = 0;
    for (int k = 0; k < 3; k++) {
        const float d = (point->high[k] - cell->high[k]) + (point->low[k] - cell->low[k]);
        square += d * d;
    }
    return square;
}

/* Whether a cell's local expansion serves a point with this softening. */
static bool serves(const peri_fmm *fmm, size_t index, float softening) {
    const peri_lengths own = fmm->tree.cells[index].softening;
    if (softening >= own.least && softening <= own.most)
        return true;
    const double nearest = softening < own.least ? own.least : own.most;
    const double scale = fmm->tree.cells[index].radius * BORROWING / fmm->builder.mixed_above;
    return fabs((double)softening * softening - nearest * nearest) < scale * scale;
}

/* The ends of a path of spheres that hold a point. Each is SIZE_MAX if there is no such cell. */
typedef struct home {
    size_t deepest, serving;
} home;

/* Among the first `count` cells. */
static home home_of(const peri_fmm *fmm, const peri_point *point, size_t count) {
    const peri_cell *cells = fmm->tree.cells;
    home found = {SIZE_MAX, SIZE_MAX};
    if (!(distance_squared(point, cells) <= cells->radius * cells->radius))
        return found;
    for (size_t index = 0, parent = SIZE_MAX;; parent = found.deepest) {
        found.deepest = index;
        if (found.serving == parent && serves(fmm, index, point->softening))
            found.serving = index;
        const size_t child = cells[index].child;
        if (!child || child >= count)
            break;
        const peri_cell *pair = &cells[child];
        const float first = distance_squared(point, pair),
                    second = distance_squared(point, pair + 1);
        const bool in_first = first <= pair[0].radius * pair[0].radius;
        const bool in_second = second <= pair[1].radius * pair[1].radius;
        if (!in_first && !in_second)
            break;
        index = child + (size_t)(!in_first || (in_second && second < first));
        if (in_first && in_second && !serves(fmm, index, point->softening) &&
            serves(fmm, 2 * child + 1 - index, point->softening))
            index = 2 * child + 1 - index;
    }
    return found;
}

/* Every rank with a share of a top cell has its remainder. */
const peri_cell *peri_fmm_branch_for(const peri_fmm *fmm, const peri_point *point) {
    const peri_cell *cells = fmm->tree.cells;
    const size_t deepest = home_of(fmm, point, fmm->tree.top_count).deepest;
    size_t index = deepest == SIZE_MAX ? 0 : deepest;
    for (size_t child; (child = cells[index].child) && child < fmm->tree.top_count;)
        index = child + (distance_squared(point, &cells[child + 1]) <
                         distance_squared(point, &cells[child]));
    return &cells[index];
}

static float magnitude_of(const peri_point *point) {
    return (float)peri_norm((peri_vec3){point->sum[0], point->sum[1], point->sum[2]});
}

/* If the force turns out much weaker than the tolerance assumed, the point starts again from the
 * root. */
void peri_fmm_accelerate_light_point(peri_walker *walker, peri_point *point) {
    const peri_fmm *fmm = walker->fmm;
    memset(point->sum, 0, sizeof point->sum);
    const home at = home_of(fmm, point, fmm->remainder_count);
    const peri_cell *cells = fmm->tree.cells,
                    *cell = &cells[at.deepest == SIZE_MAX ? 0 : at.deepest];
    float assumed =
        CAUTION * cell->mass / (distance_squared(point, cell) + cell->radius * cell->radius);
    if (at.deepest == SIZE_MAX) {
        peri_fmm_accelerate_point(walker, point, assumed, &(uint32_t){0}, 1);
    } else if (at.serving == SIZE_MAX) {
        assumed = peri_demand_of(fmm, cell)->weakest;
        peri_fmm_accelerate_point(walker, point, CAUTION * assumed, &(uint32_t){0}, 1);
    } else {
        const peri_remainder *start = fmm->remainders[at.serving];
        fmm->kernels->l2p(fmm->field.order, &cells[at.serving], start->local, point, 1);
        assumed = fmaxf(peri_demand_of(fmm, cell)->weakest, CAUTION * magnitude_of(point));
        peri_fmm_accelerate_point(walker, point, CAUTION * assumed, start->cells, start->count);
    }
    for (int tries = 0; tries < 3 && !walker->blocked && magnitude_of(point) < 0.5F * assumed;
         tries++) {
        assumed = CAUTION * magnitude_of(point);
        memset(point->sum, 0, sizeof point->sum);
        peri_fmm_accelerate_point(walker, point, assumed, &(uint32_t){0}, 1);
    }
}

/* No pair has a shorter softening than the shortest of the heavy particles. */
static double softening_of(const peri_fmm *fmm, const peri_columns *tile, size_t row) {
    const peri_law *law = fmm->field.law;
    return law->by_group ? peri_max(law->least_softening, peri_law_size(law, tile, row))
                         : law->softening;
}

static void accelerate_from_afar(const peri_fmm *fmm, const peri_columns *tile, double *potential,
                                 size_t row) {
    const peri_tree *tree = &fmm->tree;
    double d[3];
    for (int k = 0; k < 3; k++)
        d[k] = tree->origin[k] - tile->x[k][row] +
               ((double)tree->cells->high[k] + tree->cells->low[k]) / tree->length_scale;
    const double gm = fmm->field.law->G * tree->cells->mass / tree->mass_scale;
    const peri_pair pair = peri_law_pair(fmm->field.law, d[0] * d[0] + d[1] * d[1] + d[2] * d[2],
                                         softening_of(fmm, tile, row));
    for (int k = 0; k < 3; k++)
        tile->a[k][row] = gm * pair.weight * d[k];
    if (potential)
        potential[row] = gm * pair.potential;
}

bool peri_fmm_light_point(const peri_fmm *fmm, const peri_columns *light, double *potential,
                          size_t row, peri_point *point) {
    const peri_tree *tree = &fmm->tree;
    if (tree->cell_count == 0) {
        const double value = tree->total ? NAN : 0;
        peri_put(light->a, row, (peri_vec3){value, value, value});
        if (potential)
            potential[row] = value;
        return false;
    }
    double distance = softening_of(fmm, light, row) * tree->length_scale;
    *point = (peri_point){.softening = (float)peri_min(distance, FLT_MAX), .index = UINT32_MAX};
    for (int k = 0; k < 3; k++) {
        const double x = (light->x[k][row] - tree->origin[k]) * tree->length_scale;
        distance += fabs(x);
        peri_split(x, &point->high[k], &point->low[k]);
    }
    if (distance < FARTHEST)
        return true;
    accelerate_from_afar(fmm, light, potential, row);
    return false;
}

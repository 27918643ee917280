/* Estimates the weakest acceleration in each cell, which the acceptance criterion needs, from
 * monopoles under a fixed opening angle down to cells of a few leaves. */
#include "force/fmm/divided/divided.h"

enum { ROUGH_ORDER = 2, COARSE_LEAF = 384 };

_Static_assert((int)COARSE_LEAF <= PERI_SMALL_CELL, "a coarse leaf is on one rank");

static bool is_coarse_leaf(const peri_cell *cell) {
    return !cell->child || cell->count <= COARSE_LEAF;
}

static peri_receiver rough_receiver(const peri_fmm *fmm, const peri_cell *cell) {
    (void)fmm;
    return (peri_receiver){.order = ROUGH_ORDER,
                           .widest_angle = 0.9F,
                           .allowed = INFINITY,
                           .open_above = 1.2F * cell->radius};
}

static float length_of(const float *terms, size_t count) {
    double square = 0;
    for (size_t k = 0; k < count; k++)
        square += (double)terms[k] * terms[k];
    return (float)sqrt(square);
}

/* In a sheet or a filament the errors of all sources have one sign, while in a cloud they cancel.
 * The invariants of the cell's second moments tell these apart: both are 1 for a sphere. */
static float allowance_for_shape(const peri_multipoles *field, size_t index) {
    const float *m = field->moments + index * peri_moment_stride(field->order);
    const double xx = 2 * m[0], xy = m[1], xz = m[2], yy = 2 * m[3], yz = m[4], zz = 2 * m[5];
    const double mean = (xx + yy + zz) / 3;
    if (!(mean > 0))
        return 1;
    const double area =
        (xx * yy + yy * zz + zz * xx - xy * xy - yz * yz - xz * xz) / (3 * mean * mean);
    const double volume =
        (xx * (yy * zz - yz * yz) - xy * (xy * zz - xz * yz) + xz * (xy * yz - xz * yy)) /
        (mean * mean * mean);
    return (float)(peri_min(1, 0.1 + volume * (0.9 + 2.8 * volume)) * peri_min(1, 0.1 + 2 * area));
}

float peri_fmm_least_expected(const peri_fmm *fmm, const peri_cell *leaf) {
    const peri_cell *cells = fmm->tree.cells, *coarse = leaf;
    while (coarse != cells && is_coarse_leaf(&cells[coarse->parent]))
        coarse = &cells[coarse->parent];
    return peri_demand_of(fmm, leaf)->weakest /
           allowance_for_shape(&fmm->field, (size_t)(coarse - cells));
}

typedef struct filling {
    peri_demand *demands;
    float weakest;
} filling;

static void set_weakest(void *context, size_t index) {
    const filling *job = context;
    job->demands[index].weakest = job->weakest;
}

/* Whether a typical leaf is tiny against both its softening and the cell. */
static bool holds_knots(const peri_cell *cells, size_t index) {
    const peri_cell *leaf = &cells[index];
    while (leaf->child)
        leaf = &cells[leaf->child + (cells[leaf->child + 1].count > cells[leaf->child].count)];
    return 8 * leaf->radius < leaf->softening.least && 32 * leaf->radius < cells[index].radius;
}

/* Neighbours count as smoothed over the cell's radius, and the cell's own mass is left out. */
static bool visit(peri_walk *walk, peri_walker *walker, size_t index, const peri_receiver *receiver,
                  float *local, uint32_t *left, size_t count) {
    const peri_fmm *fmm = walker->fmm;
    const peri_cell *cell = &fmm->tree.cells[index];
    (void)walk;
    if (!is_coarse_leaf(cell))
        return true;
    size_t others = 0;
    for (size_t i = 0; i < count; i++)
        if (fmm->tree.cells[left[i]].first - cell->first >= cell->count)
            left[others++] = left[i];
    peri_receiver smeared = *receiver;
    smeared.core += cell->radius * cell->radius;
    fmm->kernels->m2l(&fmm->field, &smeared, left, others, local);
    /* At the cell's far side the acceleration is weaker, by the tide across the radius. */
    const float middle = length_of(local + 1, 3), tide = length_of(local + 4, 6);
    /* Particles that coincide, or lie deep within their softening, share one error. That may then
     * be the error of more than 1% of all. */
    const bool crowded = peri_is_one_point(cell) || 8 * cell->radius < receiver->softening.least;
    const float crowding = crowded ? 0.05F : holds_knots(fmm->tree.cells, index) ? 0.3F : 1;
    const float fall = middle / (middle + 1.5F * tide);
    const float weakest = crowding * middle * fall * fall * allowance_for_shape(&fmm->field, index);
    peri_tree_postorder(fmm->tree.cells, index, 0, set_weakest,
                        &(filling){fmm->demands, isfinite(weakest) ? weakest : 0});
    return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): peri_walk sets its type */
static bool foresee(peri_walker *walker, size_t index, uint32_t *left, size_t count) {
    (void)left;
    (void)count;
    return !is_coarse_leaf(&walker->fmm->tree.cells[index]);
}

/* Takes the mean of 1 / weakest^2 over the particles. An error that is the same throughout the cell
 * then has the allowed mean square, relative to each particle's force. The minimum over many leaves
 * would grow stricter with their number. */
static void average_weakest(void *context, size_t index) {
    const peri_fmm *fmm = context;
    const peri_cell *cell = &fmm->tree.cells[index];
    peri_demand *demands = fmm->demands;
    if (is_coarse_leaf(cell))
        return;
    double sum = 0;
    for (size_t k = cell->child; k < cell->child + 2; k++)
        sum += fmm->tree.cells[k].count / ((double)demands[k].weakest * demands[k].weakest);
    demands[index].weakest = (float)sqrt(cell->count / sum);
}

peri_status peri_fmm_estimate(peri_fmm *fmm, peri_error *error) {
    peri_walk walk = {.fmm = fmm,
                      .order = ROUGH_ORDER,
                      .receiver = rough_receiver,
                      .visit = visit,
                      .foresee = foresee,
                      .task_size = 2 * (size_t)COARSE_LEAF};
    PERI_TRY(peri_fmm_walk(&walk, error));
    peri_tree_postorder_all(&fmm->tree, COARSE_LEAF, average_weakest, fmm);
    return fmm->divided ? peri_fmm_share_weakest(fmm, average_weakest, error) : PERI_OK;
}

/* Direct sums for a few targets, which cost less than building the tree. */
#include "force/fmm/internal.h"

enum { FLAT_BATCH = 8, FLAT_RUN = 2048 };

typedef struct flat_job {
    const peri_fmm *fmm;
    const peri_columns *heavy;
    const uint32_t *rows;
} flat_job;

/* The particles are loaded but not sorted, so rows are indices too. */
static void p2p_flat(void *context, size_t from, size_t end) {
    const flat_job *job = context;
    const peri_tree *tree = &job->fmm->tree;
    const uint32_t *rows = job->rows + from;
    const size_t count = end - from;
    peri_point points[FLAT_BATCH];
    for (size_t i = 0; i < count; i++)
        peri_tree_point(&job->fmm->field, rows[i], &points[i]);
    for (size_t first = 0; first < tree->count; first += FLAT_RUN) {
        const size_t length = tree->count - first < FLAT_RUN ? tree->count - first : FLAT_RUN;
        job->fmm->kernels->p2p_range(&job->fmm->field, first, length, points, count);
    }
    for (size_t i = 0; i < count; i++)
        peri_fmm_store(peri_fmm_units_of(job->fmm), points[i].sum, job->heavy, NULL, rows[i]);
}

peri_status peri_fmm_accelerate_flat(peri_fmm *fmm, const peri_columns *heavy, const uint32_t *rows,
                                     size_t count, peri_error *error) {
    peri_tree_load(&fmm->builder);
    const double cost = 0.5 * (double)heavy->count;
    const peri_work_distribution distribution =
        peri_distribute(fmm->setup->comm, count, cost, FLAT_BATCH);
    peri_distribution_run(&distribution, FLAT_BATCH, cost, p2p_flat, &(flat_job){fmm, heavy, rows});
    return peri_distribution_exchange(&distribution, &(peri_force_results){heavy, .rows = rows},
                                      error);
}

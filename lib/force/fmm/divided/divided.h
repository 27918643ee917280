/* The fast multipole method for heavy particles that are divided among ranks. Each rank takes the
 * receivers of its domain through the walk that one rank would make, on copies of the other ranks'
 * cells. All functions that can fail are collective. */
#pragma once

#include "force/fmm/internal.h"
#include "spatial/domain/decomposition.h"

typedef struct peri_fmm_ranks {
    peri_decomposition decomposition;
    size_t first_fetched; /* cell */
    size_t *counts;       /* scratch, for each rank */
} peri_fmm_ranks;

static inline peri_domain_buffers *peri_fmm_buffers(const peri_fmm *fmm) {
    return fmm->setup->domains->buffers;
}

void peri_fmm_ranks_free(peri_fmm_ranks *self);

/* As peri_decompose. The second goes on to build this rank's branches. */
peri_status peri_fmm_decompose(peri_fmm *fmm, peri_error *error);
peri_status peri_fmm_build_divided(peri_fmm *fmm, peri_error *error);

/* These give all ranks the branches' cells and moments, and their `weakest`. They then visit the
 * cells above the branches, children first. */
peri_status peri_fmm_share_branches(peri_fmm *fmm, peri_cell_visitor *visit, peri_error *error);
peri_status peri_fmm_share_weakest(peri_fmm *fmm, peri_cell_visitor *visit, peri_error *error);

/* Fetches what has been requested, and tells whether any rank had a request. It may move the cells
 * and the points. */
peri_status peri_fmm_fetch(peri_fmm *fmm, bool *any, peri_error *error);

/* Returns the guests' sums to their ranks, and balances the domains by `work`. */
peri_status peri_fmm_end_divided(peri_fmm *fmm, int64_t work, peri_error *error);

/* The force method's accelerate_all_light. */
peri_status peri_fmm_accelerate_all_light(void *instance, const peri_columns *light,
                                          const uint32_t *rows, size_t count, double *potential,
                                          peri_error *error);

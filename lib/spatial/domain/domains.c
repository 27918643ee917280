#include "spatial/domain/domains.h"

#include "base/memory.h"
#include "spatial/domain/buffers.h"

/* No rank gets more than this many times the mean number of particles, however cheap they are. */
#define LARGEST_SHARE 1.25

peri_status peri_domains_create(peri_domains **domains, const peri_columns *all,
                                peri_error *error) {
    peri_domains *self = *domains = peri_alloc(1, sizeof *self, error);
    PERI_NEED(self);
    self->comm = all->comm;
    self->all = all;
    PERI_NEED(self->strays.counts = peri_alloc((size_t)all->comm->size, sizeof(size_t), error));
    PERI_NEED(self->subset_strays.counts =
                  peri_alloc((size_t)all->comm->size, sizeof(size_t), error));
    PERI_NEED(self->buffers = peri_alloc(1, sizeof *self->buffers, error));
    PERI_NEED(self->cells = peri_alloc(1, sizeof *self->cells, error));
    return PERI_OK;
}

void peri_domains_drop_buffers(const peri_domains *self) {
    if (self && self->buffers)
        peri_domain_buffers_free(self->buffers);
}

void peri_domains_free(peri_domains *self) {
    if (!self)
        return;
    for (size_t k = 0; k < PERI_SET_SIZES; k++)
        peri_free(self->cuts[k]);
    peri_domains_drop_buffers(self);
    peri_free(self->buffers);
    peri_free(self->cells);
    peri_free(self->subset_strays.rows);
    peri_free(self->subset_strays.counts);
    peri_free(self->strays.rows);
    peri_free(self->strays.counts);
    peri_free(self);
}

/* All places go down a level together, since each step of one would wait for the step before. */
void peri_domains_of(const peri_domains *self, const double *places, size_t count,
                     uint32_t *ranks) {
    const peri_domain_cell *cells = self->cells;
    uint32_t descending[PERI_MOST_PLACES];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        bool inside = true;
        for (size_t k = 0; k < 3; k++)
            inside &= (places[3 * i + k] >= self->core_least[k]) &
                      (places[3 * i + k] < self->core_most[k]);
        ranks[i] = inside * self->core;
        descending[left] = (uint32_t)i;
        left += cells[ranks[i]].child != 0;
    }
    for (size_t kept; left > 0; left = kept) {
        kept = 0;
        for (size_t k = 0; k < left; k++) {
            const size_t i = descending[kept] = descending[k];
            const peri_domain_cell *cell = &cells[ranks[i]];
            ranks[i] = cell->child + (places[3 * i + (size_t)cell->axis] >= cell->plane);
            kept += cells[ranks[i]].child != 0;
        }
    }
    for (size_t i = 0; i < count; i++)
        ranks[i] = (uint32_t)cells[ranks[i]].axis;
}

static size_t size_class(size_t total) {
    return (size_t)(31 - __builtin_clz((uint32_t)total));
}

size_t peri_domain_start(const peri_domains *self, int rank, size_t total) {
    const double *cuts = self->cuts[size_class(total)];
    return (size_t)((cuts ? cuts[rank] : (double)rank / self->comm->size) * (double)total);
}

/* The work of a rank, if no particle takes less than `least`. */
static double work_of(const int64_t *works, const uint32_t *starts, size_t rank, double least) {
    const double count = starts[rank + 1] - starts[rank];
    return count > 0 ? peri_max((double)works[rank], least * count) : 0;
}

/* Work counts as even within each old domain. The next sums correct what that misses. */
static void move_cuts(double *cuts, const int64_t *works, const uint32_t *starts, size_t ranks) {
    const double total = starts[ranks];
    double least = 1 / total, sum = 0;
    for (int round = 0; round < 16; round++) {
        least = peri_max(least, sum / (LARGEST_SHARE * total));
        sum = 0;
        for (size_t rank = 0; rank < ranks; rank++)
            sum += work_of(works, starts, rank, least);
    }
    double before = 0;
    for (size_t rank = 0, cut = 1; rank < ranks; rank++) {
        const double own = work_of(works, starts, rank, least), each = sum / (double)ranks;
        for (; cut < ranks && (double)cut * each < before + own; cut++)
            cuts[cut] = (starts[rank] +
                         (starts[rank + 1] - starts[rank]) * ((double)cut * each - before) / own) /
                        total;
        before += own;
    }
}

peri_status peri_domains_balance(peri_domains *self, const uint32_t *starts, int64_t work,
                                 size_t guests, peri_error *error) {
    const size_t ranks = (size_t)self->comm->size;
    const bool of_all = starts[ranks] == self->all->total;
    double **cuts = &self->cuts[size_class(starts[ranks])];
    if (!*cuts)
        PERI_NEED(*cuts = peri_alloc(ranks, sizeof **cuts, error));
    PERI_SCOPED(peri_free_at) int64_t *works = peri_alloc(ranks + 1, sizeof *works, error);
    PERI_NEED(works);
    works[self->comm->rank] = work + (of_all ? self->light_work : 0);
    works[ranks] = (int64_t)guests;
    peri_comm_sum(self->comm, works, ranks + 1);
    move_cuts(*cuts, works, starts, ranks);
    if (of_all) {
        self->light_work = 0;
        self->guests += works[ranks];
    }
    return peri_comm_status(self->comm, error);
}

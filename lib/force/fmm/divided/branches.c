/* What all ranks exchange in a force sum, but for the cells that they fetch. */
#include "force/fmm/divided/divided.h"

#include "base/parallel.h"

void peri_fmm_ranks_free(peri_fmm_ranks *self) {
    if (!self)
        return;
    peri_decomposition_free(&self->decomposition);
    peri_free(self->counts);
    peri_free(self);
}

peri_status peri_fmm_decompose(peri_fmm *fmm, peri_error *error) {
    peri_domains *domains = fmm->setup->domains;
    if (!fmm->ranks) {
        peri_tree_expect(&fmm->builder, domains->all->count);
        PERI_NEED(fmm->ranks = peri_alloc(1, sizeof *fmm->ranks, error));
        PERI_NEED(fmm->ranks->counts =
                      peri_alloc((size_t)domains->comm->size, sizeof(size_t), error));
    }
    fmm->ranks->decomposition.domains = domains;
    return peri_decompose(&fmm->ranks->decomposition, &fmm->builder, error);
}

peri_status peri_fmm_build_divided(peri_fmm *fmm, peri_error *error) {
    PERI_TRY(peri_fmm_decompose(fmm, error));
    peri_decomposition *decomposition = &fmm->ranks->decomposition;
    PERI_TRY(peri_build_branches(decomposition, &fmm->builder, fmm->targets.wanted, error));
    fmm->ranks->first_fetched = fmm->tree.cell_count;
    if (!fmm->targets.wanted)
        return PERI_OK;
    const peri_tree_sources *sources = &fmm->builder.sources;
    const size_t guests = peri_fmm_buffers(fmm)->guests.count;
    PERI_TRY(peri_reserve(&fmm->wanted, &fmm->wanted_capacity, sources->own + guests, sizeof(bool),
                          error));
    for (size_t i = 0; i < guests; i++)
        fmm->wanted[sources->own + i] = sources->guests[i].index & PERI_GUEST_WANTED;
    fmm->targets.wanted = fmm->wanted;
    return PERI_OK;
}

static void visit_top(peri_fmm *fmm, peri_cell_visitor *visit) {
    const peri_tree *tree = &fmm->tree;
    for (size_t index = tree->top_count; index-- > 0;)
        if (tree->cells[index].child && tree->cells[index].child < tree->top_count)
            visit(fmm, index);
}

typedef struct shared_branch {
    peri_cell cell;
    uint32_t active, any_coincident;
    float moments[];
} shared_branch;

/* Room for an item for each branch. Returns where those of this rank start. */
static char *room_for_branches(const peri_fmm *fmm, size_t size, peri_error *error) {
    peri_decomposition *all = &fmm->ranks->decomposition;
    char *room = peri_domain_scratch(peri_fmm_buffers(fmm), all->branch_count * size, error);
    return room ? room + all->first_branch * size : NULL;
}

peri_status peri_fmm_share_branches(peri_fmm *fmm, peri_cell_visitor *visit, peri_error *error) {
    const peri_decomposition *all = &fmm->ranks->decomposition;
    const peri_tree *tree = &fmm->tree;
    peri_comm *comm = all->domains->comm;
    const size_t stride = peri_moment_stride(fmm->field.order), bytes = stride * sizeof(float);
    const size_t size = sizeof(shared_branch) + bytes;
    char *own = room_for_branches(fmm, size, error);
    PERI_NEED(own);
    for (size_t k = 0; k < tree->branch_count; k++) {
        const size_t index = tree->branches[k];
        shared_branch *item = (void *)(own + k * size);
        *item = (shared_branch){tree->cells[index], fmm->demands[index].active,
                                fmm->builder.any_coincident};
        memcpy(item->moments, fmm->field.moments + index * stride, bytes);
    }
    peri_comm_allgather_in_place(comm, peri_fmm_buffers(fmm)->scratch, tree->branch_count, size);
    PERI_TRY(peri_comm_status(comm, error));
    for (size_t k = 0; k < all->branch_count; k++) {
        if (all->branches[k].rank == comm->rank)
            continue;
        const shared_branch *item = (void *)((char *)peri_fmm_buffers(fmm)->scratch + k * size);
        const uint32_t index = all->branches[k].own.index;
        peri_cell *cell = &tree->cells[index];
        *cell = item->cell;
        cell->child = cell->child ? PERI_ABSENT | 2 * index : 0;
        cell->start = PERI_ABSENT;
        cell->parent = index;
        fmm->demands[index].active = item->active;
        fmm->builder.any_coincident |= item->any_coincident;
        memcpy(fmm->field.moments + index * stride, item->moments, bytes);
    }
    visit_top(fmm, visit);
    return PERI_OK;
}

peri_status peri_fmm_share_weakest(peri_fmm *fmm, peri_cell_visitor *visit, peri_error *error) {
    const peri_decomposition *all = &fmm->ranks->decomposition;
    float *own = (void *)room_for_branches(fmm, sizeof *own, error);
    PERI_NEED(own);
    for (size_t k = 0; k < fmm->tree.branch_count; k++)
        own[k] = fmm->demands[fmm->tree.branches[k]].weakest;
    float *values = own - all->first_branch;
    peri_comm_allgather_in_place(all->domains->comm, values, fmm->tree.branch_count, sizeof *own);
    for (size_t k = 0; k < all->branch_count; k++)
        fmm->demands[all->branches[k].own.index].weakest = values[k];
    visit_top(fmm, visit);
    return peri_comm_status(all->domains->comm, error);
}

enum { SUM_BYTES = 4 * sizeof(float) };

static void place_sums(const void *context, size_t first, size_t end) {
    const peri_fmm *fmm = context;
    const peri_decomposition *all = &fmm->ranks->decomposition;
    for (size_t i = first; i < end; i++)
        memcpy(peri_fmm_sum_of(fmm, all->strays->rows[i]),
               (char *)peri_fmm_buffers(fmm)->strays + i * SUM_BYTES, SUM_BYTES);
}

peri_status peri_fmm_end_divided(peri_fmm *fmm, int64_t work, peri_error *error) {
    peri_decomposition *all = &fmm->ranks->decomposition;
    peri_domains *domains = all->domains;
    peri_comm_alltoall(domains->comm, peri_fmm_sum_of(fmm, fmm->builder.sources.own),
                       peri_fmm_buffers(fmm)->guests.counts, SUM_BYTES,
                       peri_fmm_buffers(fmm)->strays, all->strays->counts);
    peri_for_rows(all->strays->count, place_sums, fmm);
    domains->counted.sums++;
    domains->counted.top_cells += (int64_t)fmm->tree.top_count;
    domains->counted.particles += (int64_t)fmm->tree.count;
    domains->counted.work += work;
    /* The work for some of the particles tells little of the next sum. */
    return fmm->targets.wanted ? peri_comm_status(domains->comm, error)
                               : peri_domains_balance(domains, all->starts, work,
                                                      peri_fmm_buffers(fmm)->guests.count, error);
}

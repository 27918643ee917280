/* Takes the sources of one receiver through the acceptance criterion, to M2L and P2P. */
#include "force/fmm/internal.h"

enum { CHUNK = 256, STACK = 4096, ACCEPTED = 512 };

peri_receiver peri_fmm_receiver(const peri_fmm *fmm, float allowed) {
    static const float reaches[] = {
        [PERI_KERNEL_SPLINE] = (float)PERI_SPLINE_REACH, [PERI_KERNEL_CLAMP] = 1};
    return (peri_receiver){.order = fmm->field.order,
                           .reach = reaches[fmm->field.law->kernel],
                           .widest_angle = 1,
                           .allowed = allowed,
                           .open_up_to = INT32_MAX};
}

static void pad(uint32_t *cells, size_t count) {
    memset(cells + count, 0, PERI_LIST_PADDING * sizeof *cells);
}

void peri_cell_list_add(peri_cell_list *list, const uint32_t *cells, size_t count) {
    const size_t wanted = list->count + count;
    peri_error ignored;
    if (wanted + PERI_LIST_PADDING > list->capacity)
        list->failed |= peri_reserve(&list->cells, &list->capacity, wanted + 1024, sizeof *cells,
                                     &ignored) != PERI_OK;
    if (list->failed)
        return;
    memcpy(list->cells + list->count, cells, count * sizeof *cells);
    pad(list->cells, list->count = wanted);
}

/* Asks for the absent ones among the children that were opened. Returns the end of the rest. */
static uint32_t *drop_absent(peri_walker *walker, uint32_t *children, uint32_t *end) {
    uint32_t any = 0, *kept = children;
#pragma omp simd reduction(| : any)
    for (ptrdiff_t i = 0; i < end - children; i++)
        any |= children[i];
    if (!(any & PERI_ABSENT))
        return end;
    walker->blocked = true;
    for (; children < end; children++) {
        const uint32_t parent = (*children & ~PERI_ABSENT) / 2;
        if (!(*children & PERI_ABSENT)) {
            *kept++ = *children;
        } else if (*children % 2) {
            peri_fmm_request(walker->fmm, parent);
            if (walker->unopened)
                peri_cell_list_add(walker->unopened, &parent, 1);
        }
    }
    return kept;
}

void peri_fmm_traverse(peri_walker *walker, const peri_receiver *receiver, const uint32_t *cells,
                       size_t count, float *local, peri_fmm_defer *defer, void *context) {
    const peri_fmm *fmm = walker->fmm;
    uint32_t stack[STACK], accepted[ACCEPTED + CHUNK + PERI_LIST_PADDING];
    /* The dry walk has fetched all that a cell opens, but not all that a point does. */
    const bool may_be_absent = fmm->divided && (walker->dry || receiver->count <= 1);
    size_t height = 0, taken = 0;
    while (height > 0 || count > 0) {
        uint32_t chunk[CHUNK + PERI_LIST_PADDING], deferred[CHUNK + PERI_LIST_PADDING];
        /* Once the stack is half full, cells are taken one at a time, so that it grows only with
         * the depth of the tree. */
        const size_t room = height < STACK / 2 ? CHUNK : 1, popped = height < room ? height : room;
        const size_t fresh = count < room - popped ? count : room - popped, length = popped + fresh;
        height -= popped;
        memcpy(chunk, stack + height, popped * sizeof *chunk);
        if (fresh)
            memcpy(chunk + popped, cells, fresh * sizeof *chunk);
        cells += fresh;
        count -= fresh;
        pad(chunk, length);
        peri_cell_classes ends = {accepted + taken, deferred, stack + height};
        fmm->kernels->classify(&fmm->field, receiver, chunk, length, &ends);
        if (may_be_absent)
            ends.children = drop_absent(walker, stack + height, ends.children);
        walker->work += (int64_t)length * PERI_TEST_WORK;
        taken = walker->dry || walker->blocked ? 0 : (size_t)(ends.accepted - accepted);
        height = (size_t)(ends.children - stack);
        if (ends.deferred > deferred)
            defer(context, deferred, (size_t)(ends.deferred - deferred));
        if (taken >= ACCEPTED || (taken && height + count == 0)) {
            pad(accepted, taken);
            fmm->kernels->m2l(&fmm->field, receiver, accepted, taken, local);
            walker->work += (int64_t)taken * (receiver->radius > 0 ? PERI_M2L_WORK : PERI_M2P_WORK);
            taken = 0;
        }
    }
}

void peri_fmm_add_pairs(peri_walker *walker, const peri_receiver *receiver, const uint32_t *leaves,
                        size_t leaf_count, peri_point *points, size_t count) {
    const peri_fmm *fmm = walker->fmm;
    size_t sources = 0;
    for (size_t i = 0; fmm->divided && i < leaf_count; i++) {
        const peri_cell *leaf = &fmm->tree.cells[leaves[i]];
        sources += peri_leaf_points(leaf);
        if (leaf->start != PERI_ABSENT)
            continue;
        peri_fmm_request(fmm, leaves[i]);
        walker->blocked = true;
    }
    if (walker->dry || walker->blocked)
        return;
    /* Packing a source costs about as much as four of its pairs. */
    walker->work += (int64_t)(sources * (count + 4)) * PERI_PAIR_WORK;
    fmm->kernels->p2p_leaves(&fmm->field, receiver, leaves, leaf_count, points, count);
}

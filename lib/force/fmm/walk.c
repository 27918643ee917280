/* The tree walk of the fast multipole method, which applies M2L and L2L from the root down.
 *
 * On several ranks a dry walk comes first. It tests only the sources of other ranks, and fetches
 * what it would open. The real walk then runs without a pause, as it does on one rank. */
#include "force/fmm/divided/divided.h"

#include "base/parallel.h"

#include <omp.h>

/* The part of a walk that one task does. */
typedef struct task {
    peri_walk *walk;
    peri_walker walker;
    float *local; /* the expansion that it starts with */
    peri_cell_list
        list; /* a stack of the deferred sources of the cells that it has yet to return to */
    peri_cell_list inherited; /* a copy of the present cell's sources, as the list may move */
    peri_cell_list suspended;
} task;

void peri_walk_fail(peri_walk *walk) {
#pragma omp atomic write
    walk->out_of_memory = true;
}

peri_status peri_walk_status(const peri_walk *walk, peri_error *error) {
    return walk->out_of_memory ? PERI_FAIL(error, PERI_NO_ROOM_FOR_LISTS) : PERI_OK;
}

/* Whether a source may yet lead a dry walk to a request. */
static inline bool may_lack(const peri_walk *walk, uint32_t index) {
    const peri_fmm *fmm = walk->fmm;
    const peri_cell *cell = &fmm->tree.cells[index];
    if (cell->child)
        return !peri_tree_holds(&fmm->tree, cell);
    return walk->takes_pairs && cell->start == PERI_ABSENT &&
           !__atomic_load_n(&fmm->requested[index], __ATOMIC_RELAXED);
}

static void append(void *context, const uint32_t *cells, size_t count) {
    task *self = context;
    peri_cell_list *list = &self->list;
    size_t kept = list->count;
    peri_cell_list_add(list, cells, count);
    if (!self->walker.dry || list->failed)
        return;
    for (size_t i = 0; i < count; i++) {
        list->cells[kept] = cells[i];
        kept += may_lack(self->walk, cells[i]);
    }
    list->count = kept;
}

static void fork_task(peri_walk *walk, size_t index, const float *local, const uint32_t *cells,
                      size_t count);

/* Ends a dry visit, whose record starts at `record` in `suspended`. */
static bool foresee(task *self, size_t index, size_t own, size_t record) {
    peri_cell_list *suspended = &self->suspended;
    const size_t left = self->list.count - own;
    const bool goes_on =
        left && self->walk->foresee(&self->walker, index, self->list.cells + own, left);
    if (!suspended->failed) {
        suspended->cells[record + 1] = (uint32_t)(suspended->count - record - 2);
        suspended->count -= suspended->cells[record + 1] ? 0 : 2;
    }
    return goes_on;
}

/* Applies the sources in the list from `first` on to a cell, and puts those that it defers in the
 * list from `own` on. Returns whether to go on to the children. It is not inlined, so that the
 * recursion does not hold its frame. */
__attribute__((noinline)) static bool enter(task *self, size_t index, float *local, size_t first,
                                            size_t own) {
    peri_walk *walk = self->walk;
    const peri_cell *cell = &walk->fmm->tree.cells[index];
    peri_cell_list *list = &self->list, *inherited = &self->inherited;
    peri_receiver receiver = walk->receiver(walk->fmm, cell);
    memcpy(receiver.high, cell->high, sizeof receiver.high);
    memcpy(receiver.low, cell->low, sizeof receiver.low);
    receiver.radius = cell->radius;
    receiver.softening = cell->softening;
    receiver.first = cell->first;
    receiver.count = cell->count;
    inherited->count = 0;
    peri_cell_list_add(inherited, list->cells + first, list->count - first);
    list->count = own;
    const size_t record = self->suspended.count;
    if (self->walker.dry)
        peri_cell_list_add(&self->suspended, (uint32_t[]){(uint32_t)index, 0}, 2);
    self->walker.blocked = false;
    peri_fmm_traverse(&self->walker, &receiver, inherited->cells, inherited->count, local, append,
                      self);
    if (list->failed || inherited->failed)
        return false;
    if (self->walker.dry)
        return foresee(self, index, own, record);
    return walk->visit(walk, &self->walker, index, &receiver, local, list->cells + own,
                       list->count - own);
}

static bool is_wanted(const peri_walk *walk, const peri_cell *cell) {
    return peri_tree_shares(&walk->fmm->tree, cell) &&
           (!walk->distribution ||
            (peri_demand_of(walk->fmm, cell)->active &&
             peri_distribution_owns(walk->distribution, cell->first, cell->count)));
}

/* Walks the subtree of a cell, whose sources are the list from `first` on. `local` is used up, and
 * is NULL in a dry walk. */
static void descend(task *self, size_t index, float *local, size_t first) {
    peri_walk *walk = self->walk;
    const peri_fmm *fmm = walk->fmm;
    const peri_cell *cells = fmm->tree.cells;
    const size_t own = self->list.count;
    for (; enter(self, index, local, first, own); first = own) {
        const peri_children children = peri_children_of(cells, index);
        const peri_cell *smaller = &cells[children.smaller], *larger = &cells[children.larger];
        if (!local && is_wanted(walk, smaller)) {
            descend(self, children.smaller, NULL, own);
        } else if (is_wanted(walk, smaller)) {
            float shifted[PERI_MOST_TERMS];
            memcpy(shifted, local, peri_term_count(walk->order) * sizeof *local);
            fmm->kernels->l2l(walk->order, &cells[index], smaller, shifted);
            /* Even for a small child: outliers leave the bulk one by one, and are costly. */
            if (cells[index].count / 2 > walk->task_size)
                fork_task(walk, children.smaller, shifted, self->list.cells + own,
                          self->list.count - own);
            else
                descend(self, children.smaller, shifted, own);
        }
        if (!is_wanted(walk, larger))
            break;
        if (local)
            fmm->kernels->l2l(walk->order, &cells[index], larger, local);
        index = children.larger;
    }
    self->list.count = own;
}

/* Copies what a task inherits to the heap, since a task that runs at once nests on the stack. */
__attribute__((noinline)) static task *make_task(peri_walk *walk, const float *local,
                                                 const uint32_t *cells, size_t count) {
    peri_error ignored;
    task *self = peri_alloc(1, sizeof *self + PERI_MOST_TERMS * sizeof *local, &ignored);
    if (!self)
        return NULL;
    *self = (task){walk, {.fmm = walk->fmm}, .local = (void *)(self + 1)};
    memcpy(self->local, local, peri_term_count(walk->order) * sizeof *local);
    peri_cell_list_add(&self->list, cells, count);
    return self;
}

static void end_task(task *self) {
    if (self->list.failed || self->inherited.failed || self->suspended.failed)
        peri_walk_fail(self->walk);
    if (!self->walker.dry)
        __atomic_fetch_add(&self->walk->work, self->walker.work, __ATOMIC_RELAXED);
    peri_free(self->list.cells);
    peri_free(self->inherited.cells);
    peri_free(self->suspended.cells);
}

static void fork_task(peri_walk *walk, size_t index, const float *local, const uint32_t *cells,
                      size_t count) {
    task *self = make_task(walk, local, cells, count);
    if (!self) {
        peri_walk_fail(walk);
        return;
    }
#pragma omp task firstprivate(self)
    {
        if (!self->list.failed)
            descend(self, index, self->local, 0);
        end_task(self);
        peri_free(self);
    }
}

static void walk_from_root(void *context) {
    static const float nothing[PERI_MOST_TERMS];
    const uint32_t root = 0;
    fork_task(context, root, nothing, &root, 1);
}

/* One round of the dry walk goes on from the records of the round before. */
typedef struct resumption {
    peri_walk *walk;
    peri_cell_list records, starts;
} resumption;

static void free_resumption(resumption *self) {
    peri_free(self->records.cells);
    peri_free(self->starts.cells);
    peri_free(self->walk->suspended.cells);
}

static void resume(void *context, size_t first, size_t end) {
    const resumption *job = context;
    peri_walk *walk = job->walk;
    task self = {.walk = walk,
                 .walker = {.fmm = walk->fmm, .unopened = &self.suspended, .dry = true}};
    for (size_t i = first; i < end; i++) {
        const uint32_t *record = job->records.cells + job->starts.cells[i];
        self.list.count = 0;
        peri_cell_list_add(&self.list, record + 2, record[1]);
        if (!self.list.failed)
            descend(&self, record[0], NULL, 0);
    }
#pragma omp critical(peri_fmm_walk)
    if (self.suspended.count)
        peri_cell_list_add(&walk->suspended, self.suspended.cells, self.suspended.count);
    end_task(&self);
}

static peri_status walk_dry(peri_walk *walk, peri_error *error) {
    enum { RECORD_COST = 4000 };
    PERI_SCOPED(free_resumption) resumption job = {.walk = walk};
    if (is_wanted(walk, walk->fmm->tree.cells))
        peri_cell_list_add(&walk->suspended, (uint32_t[]){0, 1, 0}, 3);
    for (bool any = true; any;) {
        const peri_cell_list done = job.records;
        job.records = walk->suspended;
        walk->suspended = done;
        walk->suspended.count = job.starts.count = 0;
        for (uint32_t at = 0; at < job.records.count; at += 2 + job.records.cells[at + 1])
            peri_cell_list_add(&job.starts, &at, 1);
        const size_t count = job.starts.count;
        peri_parallel_ranges(count, 1 + count / (16 * (size_t)omp_get_max_threads()), RECORD_COST,
                             resume, &job);
        walk->out_of_memory |= job.records.failed || job.starts.failed || walk->suspended.failed;
        PERI_TRY(peri_walk_status(walk, error));
        PERI_TRY(peri_fmm_fetch(walk->fmm, &any, error));
    }
    return PERI_OK;
}

/* The room of the keys is free until the real walk, and takes the large replies of the dry one. */
static void swap_keys_and_replies(peri_fmm *fmm) {
    peri_inbox *replies = &peri_fmm_buffers(fmm)->replies;
    const peri_inbox before = *replies;
    replies->items = fmm->builder.keys;
    replies->bytes = fmm->builder.key_bytes;
    fmm->builder.keys = before.items;
    fmm->builder.key_bytes = before.bytes;
}

peri_status peri_fmm_walk(peri_walk *walk, peri_error *error) {
    if (walk->fmm->divided) {
        swap_keys_and_replies(walk->fmm);
        const peri_status status = walk_dry(walk, error);
        swap_keys_and_replies(walk->fmm);
        PERI_TRY(status);
    }
    /* About a hundred tasks for each thread even out the end. Many more would queue for the one
     * lock that GCC's OpenMP has for them. */
    const size_t count = walk->fmm->tree.count, threads = (size_t)omp_get_max_threads();
    const size_t share = count / (96 * threads), most = PERI_TASK_SIZE / 4;
    if (threads == 1 || count <= PERI_TASK_SIZE)
        walk->task_size = SIZE_MAX;
    else if (share > walk->task_size && most > walk->task_size)
        walk->task_size = share < most ? share : most;
    if (count)
        peri_with_tasks(count, walk_from_root, walk);
    return peri_walk_status(walk, error);
}

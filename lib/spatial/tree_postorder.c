/* Visits a tree from the leaves up. */
#include "spatial/tree_builder.h"

#include "base/parallel.h"

/* Set in the `parent` of a cell while one of its two children's tasks has ended. */
#define HALF_DONE ((uint32_t)1 << 31)

typedef struct traversal {
    peri_cell *cells;
    size_t root, top_count; /* it ends at that cell, or at one of the first so many */
    uint32_t leaf_size;
    uint32_t task_size; /* a smaller child with more particles than this is a task */
    peri_cell_visitor *visit;
    void *context;
} traversal;

static bool forks(const traversal *job, size_t index) {
    return job->cells[peri_children_of(job->cells, index).smaller].count > job->task_size;
}

static bool arrives_first(peri_cell *cell) {
    uint32_t after;
#pragma omp atomic capture seq_cst
    after = cell->parent ^= HALF_DONE;
    return after & HALF_DONE;
}

/* No task waits for another: of the two below a cell, the one that ends last goes on upwards. */
static void traverse(const traversal *job, size_t index) {
    peri_cell *cells = job->cells;
    while (cells[index].child && cells[index].count > job->leaf_size) {
        const peri_children children = peri_children_of(cells, index);
        if (forks(job, index)) {
#pragma omp task firstprivate(job, children)
            traverse(job, children.smaller);
        } else {
            peri_tree_postorder(cells, children.smaller, job->leaf_size, job->visit, job->context);
        }
        index = children.larger;
    }
    for (job->visit(job->context, index); index != job->root && index >= job->top_count;
         job->visit(job->context, index)) {
        index = cells[index].parent;
        if (forks(job, index) && arrives_first(&cells[index]))
            return;
    }
}

void peri_tree_postorder(peri_cell *cells, size_t root, uint32_t leaf_size,
                         peri_cell_visitor *visit, void *context) {
    traverse(&(traversal){cells, root, 0, leaf_size, UINT32_MAX, visit, context}, root);
}

typedef struct whole_traversal {
    const peri_tree *tree;
    traversal job;
} whole_traversal;

static void traverse_branches(void *context) {
    const whole_traversal *self = context;
    for (size_t k = 0; k < self->tree->branch_count; k++) {
#pragma omp task firstprivate(self, k)
        traverse(&self->job, self->tree->branches[k]);
    }
}

void peri_tree_postorder_all(const peri_tree *tree, uint32_t leaf_size, peri_cell_visitor *visit,
                             void *context) {
    /* A task has at least some tens of cells. */
    const uint32_t task_size = PERI_TASK_SIZE / 2 + 32 * leaf_size;
    const bool small = tree->count <= 2 * (size_t)task_size;
    for (size_t k = 0; small && k < tree->branch_count; k++)
        peri_tree_postorder(tree->cells, tree->branches[k], leaf_size, visit, context);
    if (!small)
        peri_with_tasks(
            tree->count, traverse_branches,
            &(whole_traversal){
                tree, {tree->cells, 0, tree->top_count, leaf_size, task_size, visit, context}});
}

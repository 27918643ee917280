/* Divides cells, in space along the Morton curve or by softening. */
#include "spatial/tree_build.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "model/float_split.h"

bool peri_box_is_point(const peri_tree *tree, const peri_box *box) {
    for (int k = 0; k < 3; k++) {
        float high[2], low[2];
        peri_split((box->least[k] - tree->origin[k]) * tree->length_scale, &high[0], &low[0]);
        peri_split((box->most[k] - tree->origin[k]) * tree->length_scale, &high[1], &low[1]);
        if ((double)high[0] + low[0] != (double)high[1] + low[1])
            return false;
    }
    return true;
}

/* Sorts until the first key and the last differ. Returns false if the particles coincide. A run
 * whose key bits are used up gets new keys within its own cube, so any clump can be divided. */
static bool sort_until_divided(const peri_tree_builder *job, peri_keys *run, uint32_t *scratch) {
    while ((run->keys[0] ^ run->keys[run->count - 1]) >> run->unsorted_bits == 0) {
        if (run->unsorted_bits == run->row_bits) {
            const peri_box box = peri_morton_bound(run, &job->sources);
            if (peri_box_is_point(job->tree, &box) ||
                !peri_morton_key(run, &job->sources, &box, false))
                return false;
        }
        peri_morton_sort_further(run, run->count, scratch);
    }
    return true;
}

/* How many keys have a zero in the highest bit in which they differ. */
static uint32_t lower_half(const uint64_t *keys, uint32_t count) {
    const uint64_t bit = (uint64_t)1 << (63 - __builtin_clzll(keys[0] ^ keys[count - 1]));
    uint32_t last = 0;
    for (uint32_t rest = count; rest > 1; rest -= rest / 2)
        last += keys[last + rest / 2] & bit ? 0 : rest / 2;
    return last + 1;
}

typedef struct marking {
    const peri_tree_builder *job;
    const peri_keys *run;
    double middle;
    peri_softening_sides sides[PERI_MAX_PIECES];
} marking;

static void mark_piece(void *context, size_t piece, size_t first, size_t end) {
    marking *pass = context;
    const peri_keys run = *pass->run;
    const double *lengths = pass->job->law->by_group, middle = pass->middle;
    const peri_tree_sources sources = pass->job->sources;
    peri_softening_sides own = {middle, INFINITY, 0, INFINITY, 0, end - first};
    for (size_t i = first; i < end; i++) {
        const double length = lengths[peri_source_group(&sources, peri_key_row(&run, i))];
        const double square = length * length;
        const uint64_t above = square > middle;
        const double below_or_not[] = {square, 0}, above_or_not[] = {INFINITY, square};
        run.keys[i] = (run.keys[i] & ~PERI_KEY_MARK) | above * PERI_KEY_MARK;
        own.least = peri_min(own.least, square);
        own.most = peri_max(own.most, square);
        own.most_below = peri_max(own.most_below, below_or_not[above]);
        own.least_above = peri_min(own.least_above, above_or_not[above]);
        own.below -= above;
    }
    pass->sides[piece] = own;
}

/* It is not inlined, so that the recursion does not hold its frame. */
__attribute__((noinline)) peri_softening_sides peri_mark_softening(const peri_tree_builder *job,
                                                                   const peri_subtree *self) {
    const double middle = self->least + (self->most - self->least) / 2;
    marking pass;
    pass.job = job;
    pass.run = &self->run;
    pass.middle = middle < self->most ? middle : self->least;
    const size_t pieces = peri_in_pieces(self->run.count, mark_piece, &pass);
    peri_softening_sides all = pass.sides[0];
    for (const peri_softening_sides *own = pass.sides + 1; own < pass.sides + pieces; own++) {
        all.least = peri_min(all.least, own->least);
        all.most_below = peri_max(all.most_below, own->most_below);
        all.least_above = peri_min(all.least_above, own->least_above);
        all.most = peri_max(all.most, own->most);
        all.below += own->below;
    }
    return all;
}

bool peri_sort_by_softening(peri_subtree *self, const peri_softening_sides *sides, double allowed,
                            uint32_t *scratch) {
    self->least = sides->least;
    self->most = sides->most;
    if (self->least > sides->middle || self->most <= sides->middle)
        return false;
    const bool divides = self->most - self->least > allowed;
    if (divides)
        peri_morton_sort_by_mark(&self->run, scratch);
    for (size_t i = 0; !divides && i < self->run.count; i++)
        self->run.keys[i] &= ~PERI_KEY_MARK;
    return divides;
}

double peri_softening_range(const peri_tree_builder *job, const peri_keys *run, int bit) {
    const double side = run->resolution * (double)(2 << (bit - run->row_bits) / 3);
    return side * side / (job->mixed_above * job->mixed_above);
}

/* `divided` tells that the first key and the last differ. */
static bool sort_by_softening(const peri_tree_builder *job, peri_subtree *self, bool divided,
                              peri_softening_sides *sides) {
    const peri_keys *run = &self->run;
    const uint64_t differing = run->keys[0] ^ run->keys[run->count - 1];
    const double allowed =
        divided ? peri_softening_range(job, run, 63 - __builtin_clzll(differing)) : 0;
    while (self->most - self->least > allowed) {
        *sides = peri_mark_softening(job, self);
        if (peri_sort_by_softening(self, sides, allowed, job->tree->row + self->start))
            return true;
    }
    return false;
}

/* The cells that a task has taken from the tree, and not used yet. */
typedef struct supply {
    size_t next, end;
} supply;

/* Takes at once as many cells as a small subtree is sure to need, which keeps them together in
 * memory and spares the shared counter. */
static size_t take_pair(peri_tree *tree, supply *cells, uint32_t count) {
    if (cells->next == cells->end) {
        const size_t taken = count > PERI_TASK_SIZE ? 2 : (count - 1) / PERI_LEAF * 2;
#pragma omp atomic capture
        cells->end = tree->cell_count += taken;
        cells->next = cells->end - taken;
    }
    return (cells->next += 2) - 2;
}

/* Fills in the root of `self`. Returns false for a leaf, or if the cells have run out. Otherwise
 * `self` becomes its larger child. */
static bool split_cell(peri_tree_builder *job, supply *cells, peri_subtree *self,
                       peri_subtree *smaller) {
    peri_tree *tree = job->tree;
    peri_keys *run = &self->run;
    peri_cell *cell = &tree->cells[self->index];
    uint32_t *rows = tree->row + self->start; /* free as scratch until the leaves write them */
    *cell = (peri_cell){.first = (uint32_t)tree->first + self->start,
                        .count = run->count,
                        .start = self->start,
                        .parent = self->parent};
    peri_softening_sides sides;
    const bool divided = run->count > PERI_LEAF && sort_until_divided(job, run, rows);
    const bool by_softening = run->count > PERI_LEAF && self->most > self->least &&
                              sort_by_softening(job, self, divided, &sides);
    if (!divided && !by_softening) {
        if (run->count > PERI_LEAF)
            __atomic_store_n(&job->any_coincident, true, __ATOMIC_RELAXED);
        for (size_t i = 0; i < cell->count; i++)
            rows[i] = peri_key_row(run, i);
        return false;
    }
    const size_t pair = take_pair(tree, cells, cell->count);
    if (pair + 2 > tree->cell_capacity)
        return false;
    cell->child = (uint32_t)pair;
    const uint32_t lower = lower_half(run->keys, run->count);
    *smaller = peri_subtree_halve(self, cell->child, lower, by_softening ? &sides : NULL);
    if (2 * lower <= cell->count) {
        const peri_subtree low = *self;
        *self = *smaller;
        *smaller = low;
    }
    return true;
}

static void split(peri_tree_builder *job, supply *cells, peri_subtree *self) {
    for (peri_subtree smaller; split_cell(job, cells, self, &smaller);)
        if (smaller.run.count > PERI_TASK_SIZE / 2) {
#pragma omp task firstprivate(smaller)
            split(job, &(supply){0}, &smaller);
        } else {
            split(job, cells, &smaller);
        }
}

void peri_subtree_split(peri_tree_builder *job, peri_subtree *self) {
    split(job, &(supply){0}, self);
}

peri_subtree peri_root_subtree(const peri_tree_builder *job, uint64_t *keys) {
    const uint32_t count = (uint32_t)job->sources.own;
    const int row_bits = 32 - __builtin_clz((uint32_t)job->tree->total);
    peri_keys all = {keys, keys + count, count, row_bits, row_bits, 0};
    if (!peri_morton_key(&all, &job->sources, &job->box, true))
        for (size_t row = 0; row < count; row++)
            keys[row] = row;
    const double most = job->law->softening,
                 least = job->law->by_group ? job->law->least_softening : most;
    return (peri_subtree){.run = all, .least = least * least, .most = most * most};
}

typedef struct division {
    peri_tree_builder *job;
    peri_subtree root;
} division;

static void split_root(void *context) {
    division *self = context;
    peri_subtree_split(self->job, &self->root);
}

peri_status peri_tree_build(peri_tree_builder *job, peri_error *error) {
    static const uint32_t root = 0;
    peri_tree *tree = job->tree;
    if (tree->count == 0)
        return PERI_OK;
    tree->branches = &root;
    tree->branch_count = tree->top_count = 1;
    do {
        PERI_TRY(peri_reserve(&tree->cells, &tree->cell_capacity, tree->cell_count,
                              sizeof(peri_cell), error));
        tree->cell_count = 1;
        peri_with_tasks(tree->count, split_root,
                        &(division){job, peri_root_subtree(job, job->keys)});
    } while (tree->cell_count > tree->cell_capacity);
    peri_tree_load_sorted(job);
    return PERI_OK;
}

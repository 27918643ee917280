/* The binary tree of the fast multipole method: its memory, its scales and its points. */
#pragma once

#include "base/rows.h"
#include "model/law.h"
#include "model/tree.h"
#include "spatial/morton.h"

typedef struct peri_tree_builder {
    peri_tree *tree;
    peri_tree_sources sources; /* as they were last measured */
    uint64_t *keys;            /* two for each source; free between builds */
    size_t key_bytes;
    const peri_law *law; /* among the heavy particles */
    /* A cell whose softenings go from a to b is divided by softening, and not in space, where its
     * side is below this many times sqrt(b^2 - a^2). */
    double mixed_above;
    peri_box box;
    double heaviest;
    bool equal_masses, any_coincident;
} peri_tree_builder;

/* The caller has set `law` and `mixed_above`. Freeing the builder frees the tree. Do so also after
 * a failure. */
peri_status peri_tree_create(peri_tree_builder *job, peri_tree *tree, size_t capacity,
                             peri_error *error);
void peri_tree_free(peri_tree_builder *job);

/* Makes room for `wanted` points, and keeps the first `kept`. */
peri_status peri_tree_reserve_points(peri_tree_builder *job, size_t kept, size_t wanted,
                                     peri_error *error);

/* As peri_columns_expect, for the points and the keys. */
void peri_tree_expect(const peri_tree_builder *job, size_t count);

/* Empties the tree, and chooses its origin and scales. `length` is the smallest size of the scene
 * to scale by. Returns false if a position is not finite. It is collective over divided columns. */
bool peri_tree_measure(peri_tree_builder *builder, const peri_columns *heavy, double length);

/* Copies the particles in their own order, and makes no cells. */
void peri_tree_load(peri_tree_builder *job);

/* Copies them in the tree's order, once the leaves have listed their rows. */
void peri_tree_load_sorted(peri_tree_builder *job);

typedef void peri_cell_visitor(void *context, size_t cell);

/* Visits `root` and the cells below it, children before their parent. It does not go below a cell
 * of at most `leaf_size` particles. */
void peri_tree_postorder(peri_cell *cells, size_t root, uint32_t leaf_size,
                         peri_cell_visitor *visit, void *context);

/* The same for this rank's branches, on all threads. */
void peri_tree_postorder_all(const peri_tree *tree, uint32_t leaf_size, peri_cell_visitor *visit,
                             void *context);

/* As peri_for_rows, but at every size at which the threads share the rest of a tree's work. */
void peri_tree_for_rows(size_t count, peri_range_work *work, const void *context);

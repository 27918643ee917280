/* Divided heavy particles in the order of their ids, a slice at a time. All is collective, and a
 * failure goes to the writer's file. */
#pragma once

#include "comm/route.h"
#include "io/output/snapshot_writer.h"

typedef struct peri_moved_column {
    const void *held;
    void *slice;
    size_t size;
} peri_moved_column;

/* Starts as {0}. */
typedef struct peri_heavy_slices {
    peri_columns rows; /* this rank's part of the slice, in the columns that are written */
    double *potential;

    peri_snapshot_writer *writer;
    const uint32_t *places; /* of this rank's particles among all ids, ascending */
    peri_inbox sorted;      /* holds those, unless they are the indices */
    peri_route route;
    peri_arena arena;
    size_t column_count;
    peri_moved_column columns[24 + 2 * PERI_MAX_EXTRAS];
} peri_heavy_slices;

void peri_heavy_slices_open(peri_heavy_slices *self, peri_snapshot_writer *writer);

/* How many particles are written of this rank's even block of all. */
size_t peri_heavy_slices_count_written(peri_heavy_slices *self);

/* For the `most` rows that this rank will get of a slice. */
void peri_heavy_slices_make_room(peri_heavy_slices *self, size_t most);

/* Gives each rank an even part of a `slice` of all, or with `in_blocks` that slice of its block. */
void peri_heavy_slices_load(peri_heavy_slices *self, peri_portion slice, bool in_blocks);

void peri_heavy_slices_free(peri_heavy_slices *self);

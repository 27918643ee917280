#include "io/output/snapshot_divided.h"

#include "base/sort.h"
#include "comm/order.h"

/* They do unless a file has given them, and finding that out costs less than a sort. */
static peri_status ids_follow_scene(const peri_columns *heavy, bool *follow, peri_error *error) {
    PERI_SCOPED(peri_route_free) peri_route route = {0};
    PERI_TRY(peri_route_plan_blocks(&route, heavy->comm, heavy->index, heavy->count, heavy->total,
                                    error));
    const size_t count = route.window.count;
    PERI_SCOPED(peri_free_at) uint64_t *ids = peri_alloc(count + 1, sizeof *ids, error);
    PERI_NEED(ids);
    PERI_TRY(peri_route_move(&route, heavy->id, sizeof *ids, ids, error));
    const uint64_t own[] = {ids[0], ids[count ? count - 1 : 0]};
    size_t total;
    const uint64_t *ends =
        peri_comm_allgather(heavy->comm, own, count ? 2 : 0, sizeof *own, &total);
    *follow =
        !peri_comm_any(heavy->comm, !peri_ids_ascend(ends, total) || !peri_ids_ascend(ids, count));
    return peri_comm_status(heavy->comm, error);
}

/* Sorts the particles' ranks by id, and tells each rank at which places it has come up. */
static peri_status find_places(const peri_columns *heavy, peri_inbox *places, peri_error *error) {
    peri_comm *comm = heavy->comm;
    PERI_SCOPED(peri_order_free) peri_order order = {0};
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    PERI_TRY(peri_order_plan(&order, comm, heavy->id, heavy->count, error));
    const size_t count = order.block.count, ranks = (size_t)comm->size;
    uint32_t *holders = peri_arena_alloc(&arena, heavy->count + count, sizeof *holders, error);
    uint32_t *answers = peri_arena_alloc(&arena, count, sizeof *answers, error);
    size_t *counts = peri_arena_alloc(&arena, 2 * ranks, sizeof *counts, error);
    PERI_NEED(holders && answers && counts);
    for (size_t row = 0; row < heavy->count; row++)
        holders[row] = (uint32_t)comm->rank;
    PERI_TRY(peri_order_apply(&order, holders, sizeof *holders, holders, error));
    size_t *next = counts + ranks;
    for (size_t i = 0; i < count; i++)
        counts[holders[i]]++;
    for (size_t rank = 1; rank < ranks; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    for (size_t i = 0; i < count; i++)
        answers[next[holders[i]]++] = (uint32_t)(order.block.first + i);
    return peri_comm_exchange(comm, answers, counts, sizeof *answers, places, error);
}

void peri_heavy_slices_open(peri_heavy_slices *self, peri_snapshot_writer *writer) {
    const peri_columns *heavy = writer->snapshot->heavy;
    peri_h5 *file = &writer->file;
    bool follow = true;
    self->writer = writer;
    if (peri_h5_ok(file))
        peri_h5_adopt(file, ids_follow_scene(heavy, &follow, file->error));
    if (peri_h5_ok(file) && !follow)
        peri_h5_adopt(file, find_places(heavy, &self->sorted, file->error));
    self->places = follow ? heavy->index : self->sorted.items;
}

size_t peri_heavy_slices_count_written(peri_heavy_slices *self) {
    peri_snapshot_writer *writer = self->writer;
    const peri_columns *heavy = writer->snapshot->heavy;
    peri_comm *comm = heavy->comm;
    if (!writer->options->groups)
        return peri_comm_portion(comm, heavy->total).count;
    int64_t *counts =
        peri_h5_alloc(&writer->file, &self->arena, (size_t)comm->size, sizeof *counts);
    if (!counts)
        return 0;
    size_t i = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        const peri_portion block = peri_comm_portion_of(comm, rank, heavy->total);
        for (; i < heavy->count && self->places[i] < block.first + block.count; i++)
            counts[rank] +=
                peri_row_is_written(writer, PERI_HEAVY, peri_row_of_rank(writer, PERI_HEAVY, i));
    }
    peri_comm_sum(comm, counts, (size_t)comm->size);
    return (size_t)counts[comm->rank];
}

/* Returns the slice's column for one that this rank holds, or NULL for NULL. */
static void *add_column(peri_heavy_slices *self, const void *held, size_t size, size_t rows) {
    void *slice = held ? peri_h5_alloc(&self->writer->file, &self->arena, rows, size) : NULL;
    if (slice)
        self->columns[self->column_count++] = (peri_moved_column){held, slice, size};
    return slice;
}

void peri_heavy_slices_make_room(peri_heavy_slices *self, size_t most) {
    const peri_snapshot *snapshot = self->writer->snapshot;
    const peri_snapshot_options *options = self->writer->options;
#define ADD(column)                                                                                \
    (self->rows.column = add_column(self, snapshot->heavy->column, sizeof *self->rows.column, most))
    for (int k = 0; k < 3; k++) {
        ADD(x[k]);
        ADD(v[k]);
        ADD(spin[k]);
        if (options->acceleration)
            ADD(a[k]);
    }
    for (int k = 0; k < 4; k++)
        ADD(turn[k]);
    ADD(mass);
    ADD(radius);
    ADD(shape);
    ADD(id);
    ADD(group);
    for (size_t k = 0; k < options->dataset_count; k++) {
        ADD(extra[options->datasets[k].column]);
        if (options->datasets[k].masked)
            ADD(extra[options->datasets[k].mask]);
    }
#undef ADD
    if (options->potential)
        self->potential = add_column(self, snapshot->heavy_potential, sizeof(double), most);
}

typedef struct windows {
    const peri_columns *heavy;
    peri_portion slice;
    bool in_blocks;
} windows;

static peri_portion window_of(const void *context, int rank) {
    const windows *self = context;
    const peri_comm *comm = self->heavy->comm;
    const peri_portion whole = self->in_blocks
                                   ? peri_comm_portion_of(comm, rank, self->heavy->total)
                                   : (peri_portion){0, self->heavy->total};
    const peri_portion slice = peri_portion_within(self->slice, (peri_portion){0, whole.count});
    const peri_portion own = self->in_blocks ? (peri_portion){0, slice.count}
                                             : peri_comm_portion_of(comm, rank, slice.count);
    return (peri_portion){whole.first + slice.first + own.first, own.count};
}

static peri_status load(peri_heavy_slices *self, const windows *wanted, peri_error *error) {
    peri_route *route = &self->route;
    PERI_TRY(peri_route_plan(route, wanted->heavy->comm, self->places, wanted->heavy->count,
                             window_of, wanted, error));
    for (size_t i = 0; i < route->count; i++)
        route->rows[i] = (uint32_t)peri_row_of_rank(self->writer, PERI_HEAVY, route->rows[i]);
    for (size_t k = 0; k < self->column_count; k++)
        PERI_TRY(peri_route_move(route, self->columns[k].held, self->columns[k].size,
                                 self->columns[k].slice, error));
    self->rows.count = route->window.count;
    return PERI_OK;
}

void peri_heavy_slices_load(peri_heavy_slices *self, peri_portion slice, bool in_blocks) {
    peri_h5 *file = &self->writer->file;
    const windows wanted = {self->writer->snapshot->heavy, slice, in_blocks};
    self->rows.count = 0;
    if (peri_h5_ok(file))
        peri_h5_adopt(file, load(self, &wanted, file->error));
    peri_h5_require_room(file);
}

void peri_heavy_slices_free(peri_heavy_slices *self) {
    peri_inbox_free(&self->sorted);
    peri_route_free(&self->route);
    peri_arena_free(&self->arena);
}

#include "spatial/domain/migration.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/rows.h"
#include "model/many.h"
#include "spatial/domain/buffers.h"
#include "spatial/domain/merge.h"

/* A guest costs each force sum about four times what a migration does for each particle. */
bool peri_migration_pays(const peri_domains *domains) {
    return (size_t)domains->guests >= domains->all->total / 4;
}

typedef struct migration {
    peri_arena arena;
    peri_inbox arrivals; /* their indices */
    size_t held;         /* before */
    uint32_t *leaving;   /* rows, by rank and then ascending */
    uint32_t *origins;   /* of each new row: an old one, or `held` + the number of an arrival */
    uint64_t *keys, *spare;
} migration;

static void free_migration(migration *self) {
    peri_arena_free(&self->arena);
    peri_inbox_free(&self->arrivals);
}

/* Lists those that leave, and leaves 1 + their ranks in `ranks`. */
static void list_leaving(migration *self, const peri_strays *strays, size_t rank_count,
                         uint32_t *ranks, size_t *places) {
    for (size_t rank = 0, at = 0; rank < rank_count; rank++)
        for (places[rank] = at; at < places[rank] + strays->counts[rank]; at++)
            ranks[strays->rows[at]] = (uint32_t)rank + 1;
    for (size_t row = 0; row < self->held; row++)
        if (ranks[row])
            self->leaving[places[ranks[row] - 1]++] = (uint32_t)row;
}

static void sort_arrivals(void *context) {
    migration *self = context;
    self->keys = peri_merge_runs(&(peri_key_order){.shift = 32}, self->keys, self->spare,
                                 self->arrivals.count);
}

static peri_status order_rows(migration *self, const peri_columns *heavy, const uint32_t *ranks,
                              peri_error *error) {
    const size_t count = self->arrivals.count;
    const uint32_t *indices = self->arrivals.items;
    PERI_SCOPED(peri_free_at) uint64_t *keys = peri_alloc(count, 2 * sizeof *keys, error);
    PERI_NEED(self->keys = keys);
    self->spare = keys + count;
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint64_t)indices[i] << 32 | (self->held + i);
    peri_with_tasks(count, sort_arrivals, self);
    uint32_t *origin = self->origins;
    for (size_t i = 0, row = 0; i <= count; i++) {
        const uint64_t next = i < count ? self->keys[i] >> 32 : UINT64_MAX;
        for (; row < self->held && heavy->index[row] < next; row++)
            if (!ranks[row])
                *origin++ = (uint32_t)row;
        if (i < count)
            *origin++ = (uint32_t)self->keys[i];
    }
    return PERI_OK;
}

/* Copies the values at `rows` of one column, which from `split` on continues in `rest`. */
typedef struct picking {
    const uint32_t *rows;
    const void *values, *rest;
    size_t split, size;
    void *to;
} picking;

static inline void pick_sized(const picking job, size_t size, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const size_t row = job.rows[i];
        memcpy((char *)job.to + i * size,
               row < job.split ? (const char *)job.values + row * size
                               : (const char *)job.rest + (row - job.split) * size,
               size);
    }
}

static void pick(const void *context, size_t first, size_t end) {
    const picking *job = context;
    if (job->size == sizeof(uint64_t))
        pick_sized(*job, sizeof(uint64_t), first, end);
    else
        pick_sized(*job, sizeof(uint32_t), first, end);
}

/* One column at a time, which takes little memory. */
static peri_status move_columns(migration *self, const peri_domains *domains,
                                const peri_columns *heavy, size_t count, peri_error *error) {
    const peri_strays *strays = &domains->strays;
    void *room = peri_domain_scratch(
        domains->buffers, (count > strays->count ? count : strays->count) * sizeof(uint64_t),
        error);
    void *arrived = peri_arena_alloc(&self->arena, self->arrivals.count, sizeof(uint64_t), error);
    PERI_NEED(room && arrived);
    peri_column list[PERI_ALL_COLUMNS];
    const size_t listed = peri_columns_list_all(heavy, list);
    for (const peri_column *column = list; column < list + listed; column++) {
        picking job = {self->leaving, column->values, arrived, self->held, column->size, room};
        peri_for_rows(strays->count, pick, &job);
        peri_comm_alltoall(heavy->comm, room, strays->counts, column->size, arrived,
                           self->arrivals.counts);
        job.rows = self->origins;
        peri_for_rows(count, pick, &job);
        peri_copy_rows(column->values, room, count, column->size);
    }
    return peri_comm_status(heavy->comm, error);
}

peri_status peri_migrate_strays(peri_domains *domains, peri_columns *heavy, size_t capacity,
                                peri_error *error) {
    const peri_strays *strays = &domains->strays;
    const size_t rank_count = (size_t)heavy->comm->size;
    domains->guests = 0;
    PERI_SCOPED(free_migration) migration self = {.held = heavy->count};
    uint32_t *ranks = peri_arena_alloc(&self.arena, self.held, sizeof *ranks, error);
    size_t *places = peri_arena_alloc(&self.arena, rank_count, sizeof *places, error);
    uint32_t *indices = peri_arena_alloc(&self.arena, strays->count, sizeof *indices, error);
    self.leaving = peri_arena_alloc(&self.arena, strays->count, sizeof *self.leaving, error);
    PERI_NEED(ranks && places && indices && self.leaving);
    list_leaving(&self, strays, rank_count, ranks, places);
    for (size_t i = 0; i < strays->count; i++)
        indices[i] = heavy->index[self.leaving[i]];
    PERI_TRY(peri_comm_exchange(heavy->comm, indices, strays->counts, sizeof *indices,
                                &self.arrivals, error));
    const size_t count = self.held - strays->count + self.arrivals.count;
    if (!self.arrivals.any || peri_comm_any(heavy->comm, count > capacity))
        return peri_comm_status(heavy->comm, error);
    PERI_TRY(peri_comm_status(heavy->comm, error));
    PERI_NEED(self.origins = peri_arena_alloc(&self.arena, count, sizeof *self.origins, error));
    PERI_TRY(order_rows(&self, heavy, ranks, error));
    PERI_TRY(move_columns(&self, domains, heavy, count, error));
    heavy->count = count;
    domains->counted.migrated += (int64_t)strays->count;
    if (strays->count > count / 4) { /* the room for so many will seldom be needed again */
        peri_domains_drop_buffers(domains);
        peri_free(strays->rows);
        domains->strays.rows = NULL;
    }
    return PERI_OK;
}

#define _GNU_SOURCE /* NOLINT: the C library's name, for sync_file_range */
#include "io/hdf5/shared.h"

#include "io/hdf5/write.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

/* A block is a multiple of any page size. A mark covers whole rows of any width. */
enum { BLOCK_BYTES = 1 << 16, MARKED_ROWS = 16, MOST_ROW_BYTES = 32 };

/* Tells this draft from any other file that a rank may find under its name: one on a disk of its
 * own, or an earlier one that its client of NFS still remembers. */
typedef struct mark {
    uint64_t nanoseconds, process;
} mark;

/* The head of some bytes for another rank. */
typedef struct extent {
    size_t offset, bytes;
} extent;

/* Those that merge the writes of several clients. Others, such as AFS and the object stores behind
 * FUSE, would keep one client's copy of the file. */
static bool merges_writes(int descriptor) {
    static const uint32_t kinds[] = {
        0x0BD00BD0 /* Lustre */, 0x47504653 /* GPFS */,  0x19830326 /* BeeGFS */,
        0x00C36400 /* CephFS */, 0xAAD7AAEA /* PanFS */, 0x6969 /* NFS */,
        0xEF53 /* ext4 */,       0x58465342 /* XFS */,   0x9123683E /* Btrfs */,
        0x2FC12FC1 /* ZFS */,    0x01021994 /* tmpfs */, 0x794C7630 /* overlay */};
    struct statfs found;
    if (fstatfs(descriptor, &found) != 0)
        return false;
    for (size_t k = 0; k < PERI_COUNT_OF(kinds); k++)
        if ((uint32_t)found.f_type == kinds[k])
            return true;
    return false;
}

static void check(peri_h5_shared *self, bool succeeded) {
    peri_h5 *file = self->file;
    if (!succeeded && peri_h5_ok(file))
        file->status =
            PERI_FAIL(file->error, "%s: cannot write the file: %s", file->path, strerror(errno));
}

static bool ranks_ok(peri_h5_shared *self) {
    return peri_h5_ranks_ok(self->file, self->comm);
}

static void sync_draft(peri_h5_shared *self) {
    if (peri_h5_ok(self->file))
        check(self, fsync(self->descriptor) == 0);
}

static bool open_draft(peri_h5_shared *self) {
    peri_path draft;
    if (peri_path_draft(&draft, self->file->path, PERI_IGNORED) == PERI_OK)
        self->descriptor = open(draft.text, O_RDWR | O_CLOEXEC);
    return self->descriptor > 0 && merges_writes(self->descriptor);
}

/* HDF5 places a dataset at its first write, so this gives the layout of a run on one rank. */
static mark place_datasets(peri_h5_shared *self, size_t count) {
    struct timespec now;
    (void)clock_gettime(CLOCK_REALTIME, &now);
    const mark rows[(size_t)MARKED_ROWS * MOST_ROW_BYTES / sizeof(mark)] = {
        {(uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec, (uint64_t)getpid()}};
    for (size_t k = 0; k < count && peri_h5_ok(self->file); k++) {
        const peri_h5_bulk *to = &self->datasets[k];
        peri_h5_write_rows(self->file, to->dataset, to->type, 0, MARKED_ROWS, rows);
        self->offsets[k] = H5Dget_offset(to->dataset);
        peri_h5_check(self->file, (int64_t)self->offsets[k]);
    }
    return rows[0];
}

static bool finds_mark(const peri_h5_shared *self, mark wanted) {
    mark found;
    return peri_read_at(self->descriptor, &found, sizeof found, self->offsets[0]) == sizeof found &&
           memcmp(&found, &wanted, sizeof found) == 0;
}

bool peri_h5_shared_open(peri_h5_shared *self, peri_h5 *file, const peri_h5_bulk *datasets,
                         size_t count, size_t rows) {
    peri_comm *comm = datasets->comm;
    *self = (peri_h5_shared){.file = file, .comm = comm, .datasets = datasets};
    const size_t ranks = (size_t)comm->size;
    self->starts = peri_h5_alloc(file, &self->arena, ranks + 1, sizeof *self->starts);
    self->offsets = peri_h5_alloc(file, &self->arena, count, sizeof *self->offsets);
    self->for_rank = peri_h5_alloc(file, &self->arena, ranks, sizeof *self->for_rank);
    if (!peri_h5_ok(file))
        return false;
    size_t given;
    const size_t *counts = peri_comm_allgather(comm, &rows, 1, sizeof rows, &given);
    for (size_t rank = 0; rank < given; rank++)
        self->starts[rank + 1] = self->starts[rank] + counts[rank];
    self->first = self->starts[comm->rank];
    if (!ranks_ok(self) || self->starts[ranks] <= PERI_H5_UNSHARED_ROWS)
        return false;
    mark own = {0};
    if (peri_is_root(comm) && open_draft(self)) {
        own = place_datasets(self, count);
        sync_draft(self);
    }
    if (!peri_h5_ok(file))
        return false;
    peri_comm_broadcast(comm, &own, sizeof own);
    peri_comm_broadcast(comm, self->offsets, count * sizeof *self->offsets);
    const bool able =
        own.nanoseconds && (peri_is_root(comm) || open_draft(self)) && finds_mark(self, own);
    const bool all_able = !peri_comm_any(comm, !able);
    return ranks_ok(self) && all_able;
}

static size_t row_bytes_of(const peri_h5_bulk *dataset) {
    return dataset->width * H5Tget_size(dataset->type);
}

/* The rank that has the block's first byte, or the root if HDF5 may write in the block too. */
static int writer_of(const peri_h5_shared *self, size_t dataset, size_t row_bytes, size_t block) {
    const size_t ranks = (size_t)self->comm->size;
    const size_t start = self->offsets[dataset], at = block * BLOCK_BYTES;
    if (at < start + MARKED_ROWS * row_bytes ||
        at + BLOCK_BYTES > start + self->starts[ranks] * row_bytes)
        return 0;
    return (int)peri_lower_bound(self->starts, ranks, (at - start) / row_bytes + 1) - 1;
}

/* The disk is set to work at once, so that the sync has little left to wait for. */
static void write_extent(peri_h5_shared *self, extent where, const char *bytes) {
    check(self, peri_write_at(self->descriptor, bytes, where.bytes, where.offset));
    if (where.bytes > BLOCK_BYTES)
        (void)sync_file_range(self->descriptor, (off_t)where.offset,
                              (off_t)(where.bytes - BLOCK_BYTES), SYNC_FILE_RANGE_WRITE);
}

void peri_h5_shared_write(peri_h5_shared *self, size_t dataset, size_t first, size_t count,
                          const void *values) {
    const size_t row_bytes = row_bytes_of(&self->datasets[dataset]);
    const size_t start = self->offsets[dataset] + (self->first + first) * row_bytes;
    const size_t end = start + count * row_bytes;
    for (size_t at = start; at < end && peri_h5_ok(self->file);) {
        size_t block = at / BLOCK_BYTES;
        const int writer = writer_of(self, dataset, row_bytes, block++);
        while (block * BLOCK_BYTES < end && writer_of(self, dataset, row_bytes, block) == writer)
            block++;
        const extent where = {at, (block * BLOCK_BYTES < end ? block * BLOCK_BYTES : end) - at};
        const char *bytes = (const char *)values + (at - start);
        if (writer == self->comm->rank) {
            write_extent(self, where, bytes);
        } else {
            peri_text_add_bytes(&self->for_rank[writer], (const char *)&where, sizeof where);
            peri_text_add_bytes(&self->for_rank[writer], bytes, where.bytes);
        }
        at += where.bytes;
    }
}

static peri_status pass_on_ends(peri_h5_shared *self, peri_inbox *inbox, peri_error *error) {
    const size_t ranks = (size_t)self->comm->size;
    PERI_SCOPED(peri_text_free) peri_text all = {0};
    size_t *counts = peri_arena_alloc(&self->arena, ranks, sizeof *counts, error);
    PERI_NEED(counts);
    for (size_t rank = 0; rank < ranks; rank++) {
        PERI_TRY(peri_text_status(&self->for_rank[rank], error));
        counts[rank] = self->for_rank[rank].length;
        if (counts[rank])
            peri_text_add_bytes(&all, self->for_rank[rank].data, counts[rank]);
    }
    PERI_TRY(peri_text_status(&all, error));
    return peri_comm_exchange(self->comm, all.data, counts, 1, inbox, error);
}

void peri_h5_shared_finish(peri_h5_shared *self) {
    peri_h5 *file = self->file;
    PERI_SCOPED(peri_inbox_free) peri_inbox inbox = {0};
    if (peri_h5_ok(file))
        peri_h5_adopt(file, pass_on_ends(self, &inbox, file->error));
    const char *received = inbox.items;
    for (size_t at = 0; at < inbox.count && peri_h5_ok(file);) {
        extent where;
        memcpy(&where, received + at, sizeof where);
        write_extent(self, where, received + at + sizeof where);
        at += sizeof where + where.bytes;
    }
    sync_draft(self);
    check(self, close(self->descriptor) == 0);
    self->descriptor = 0;
    if (peri_h5_ok(file))
        peri_h5_adopt(file, peri_comm_barrier(self->comm, file->error));
}

void peri_h5_shared_free(peri_h5_shared *self) {
    for (int rank = 0; self->for_rank && rank < self->comm->size; rank++)
        peri_text_free(&self->for_rank[rank]);
    peri_close_descriptor(&self->descriptor);
    peri_arena_free(&self->arena);
}

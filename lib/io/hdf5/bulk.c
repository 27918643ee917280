#define _GNU_SOURCE /* NOLINT: the C library's name, for sync_file_range */
#include "io/hdf5/bulk.h"

#include "base/parallel.h"
#include "comm/comm.h"
#include "io/hdf5/write.h"

#include <fcntl.h>
#include <omp.h>
#include <zlib.h>

enum { PORTION_BYTES = 1 << 20, ROW_BYTES_PER_THREAD = 8 };

/* Of zlib. Numbers gain nothing from its defaults, which take five times the memory in each thread.
 */
enum { WINDOW_BITS = 12, MEMORY_LEVEL = 6 };

/* After a large write, the disk is set to work, so that the sync at the end has little left to wait
 * for. That sync reports any failure. What has reached the disk of the dataset's `earlier` bytes
 * leaves the page cache, since reusing those pages is faster than taking ever new ones. */
static void write_behind(peri_h5 *file, hid_t dataset, size_t earlier, size_t bytes) {
    void *handle;
    if (bytes < PORTION_BYTES / 4 || !peri_h5_ok(file) ||
        H5Fget_vfd_handle(file->root, H5P_DEFAULT, &handle) < 0)
        return;
    const int descriptor = *(int *)handle;
    (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    const haddr_t start = earlier ? H5Dget_offset(dataset) : HADDR_UNDEF;
    if (start != HADDR_UNDEF)
        (void)posix_fadvise(descriptor, (off_t)start, (off_t)earlier, POSIX_FADV_DONTNEED);
}

typedef struct chunk {
    unsigned char *plain, *shuffled;
    size_t bytes; /* compressed, at `plain`; 0 after a failure */
} chunk;

typedef struct chunk_job {
    peri_h5_row_maker *make;
    const void *context;
    size_t size, row_bytes, first, end;
    int compression;
    chunk *chunks;
} chunk_job;

/* For a chunk, also where it does not compress. A multiple of 8. */
static size_t room_for(const chunk_job *job) {
    return PERI_H5_SLICE * job->row_bytes / 4 * 5;
}

/* What HDF5's filters would do: the shuffle, which groups the bytes by significance, and gzip. */
static void compress_chunk(void *context, size_t index) {
    const chunk_job *job = context;
    unsigned char *plain = job->chunks[index].plain, *shuffled = job->chunks[index].shuffled;
    const size_t first = job->first + index * PERI_H5_SLICE;
    const size_t rows = peri_h5_slice_rows(first, job->end), size = job->size;
    const size_t bytes = PERI_H5_SLICE * job->row_bytes, values = bytes / size;
    job->make(job->context, first, rows, plain);
    memset(plain + rows * job->row_bytes, 0, bytes - rows * job->row_bytes);
    for (size_t k = 0; k < size; k++)
        for (size_t i = 0; i < values; i++)
            shuffled[k * values + i] = plain[i * size + k];
    z_stream stream = {.next_in = shuffled,
                       .avail_in = (uInt)bytes,
                       .next_out = plain,
                       .avail_out = (uInt)room_for(job)};
    const bool done = deflateInit2(&stream, job->compression, Z_DEFLATED, WINDOW_BITS, MEMORY_LEVEL,
                                   Z_DEFAULT_STRATEGY) == Z_OK &&
                      deflate(&stream, Z_FINISH) == Z_STREAM_END;
    job->chunks[index].bytes = done ? stream.total_out : 0;
    (void)deflateEnd(&stream);
}

/* What comes before a chunk's bytes on its way to the root. */
typedef struct chunk_head {
    size_t first, bytes;
} chunk_head;

static void store_chunk(peri_h5 *file, hid_t dataset, chunk_head head, const void *bytes) {
    peri_h5_check(file, H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, (hsize_t[]){head.first, 0},
                                       head.bytes, bytes));
    write_behind(file, dataset, 0, head.bytes);
}

/* Rows from `job.first`, which starts a chunk, to `job.end`, which ends one or the dataset. The
 * chunks are stored in their order, so the file does not depend on the threads. With `kept`
 * they are added to that instead. */
static void write_chunks(peri_h5 *file, peri_h5_bulk to, chunk_job job, peri_text *kept) {
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    size_t left = (job.end - job.first + PERI_H5_SLICE - 1) / PERI_H5_SLICE;
    job.size = H5Tget_size(to.type);
    job.row_bytes = to.width * job.size;
    job.compression = to.compression;
    const size_t each = (ROW_BYTES_PER_THREAD + job.row_bytes - 1) / job.row_bytes;
    const size_t wanted = each * (size_t)omp_get_max_threads(),
                 most = wanted < left ? wanted : left;
    job.chunks = peri_h5_alloc(file, &arena, most, sizeof(chunk));
    const size_t room = room_for(&job);
    unsigned char *rooms = peri_h5_alloc(file, &arena, 2 * most, room);
    for (size_t k = 0; rooms && k < most; k++)
        job.chunks[k] = (chunk){rooms + 2 * k * room, rooms + (2 * k + 1) * room, 0};
    while (rooms && left > 0 && peri_h5_ok(file)) {
        const size_t count = most < left ? most : left;
        peri_parallel(count, (double)room, compress_chunk, &job);
        for (const chunk *own = job.chunks; own < job.chunks + count && peri_h5_ok(file); own++) {
            const chunk_head head = {job.first, own->bytes};
            if (own->bytes == 0) {
                peri_h5_fail(file, "out of memory; give the job more memory");
            } else if (kept) {
                peri_text_add_bytes(kept, (const char *)&head, sizeof head);
                peri_text_add_bytes(kept, (const char *)own->plain, own->bytes);
            } else {
                store_chunk(file, to.dataset, head, own->plain);
            }
            job.first += PERI_H5_SLICE;
        }
        left -= count;
    }
}

static peri_status send_to_root(peri_comm *comm, const peri_text *bytes, peri_inbox *inbox,
                                peri_error *error) {
    PERI_TRY(peri_text_status(bytes, error));
    PERI_SCOPED(peri_free_at)
    size_t *counts = peri_alloc((size_t)comm->size, sizeof *counts, error);
    PERI_NEED(counts);
    counts[0] = bytes->length;
    return peri_comm_exchange(comm, bytes->data, counts, 1, inbox, error);
}

/* Each rank has a job of its own, and these follow each other in rank order. */
static void write_chunks_of_ranks(peri_h5 *file, peri_h5_bulk to, chunk_job job) {
    PERI_SCOPED(peri_text_free) peri_text kept = {0};
    PERI_SCOPED(peri_inbox_free) peri_inbox inbox = {0};
    write_chunks(file, to, job, &kept);
    if (peri_h5_ok(file))
        peri_h5_adopt(file, send_to_root(to.comm, &kept, &inbox, file->error));
    peri_h5_require_room(file);
    const char *received = inbox.items;
    for (size_t at = 0; at < inbox.count && peri_h5_ok(file);) {
        chunk_head head;
        memcpy(&head, received + at, sizeof head);
        store_chunk(file, to.dataset, head, received + at + sizeof head);
        at += sizeof head + head.bytes;
    }
}

/* A rank's even share of the chunks in `rows`. */
static peri_portion chunks_of(const peri_comm *comm, int rank, peri_portion rows) {
    const peri_portion chunks =
        peri_comm_portion_of(comm, rank, (rows.count + PERI_H5_SLICE - 1) / PERI_H5_SLICE);
    const peri_portion own = peri_portion_within(
        (peri_portion){chunks.first * PERI_H5_SLICE, chunks.count * PERI_H5_SLICE},
        (peri_portion){0, rows.count});
    return (peri_portion){rows.first + own.first, own.count};
}

void peri_h5_generate(peri_h5 *file, peri_h5_bulk to, size_t count, peri_h5_row_maker *make,
                      const void *context) {
    enum { ROUND_ROWS = 2048 * PERI_H5_SLICE }; /* which bounds what the root receives */
    for (size_t first = 0; to.comm && first < count && peri_h5_ok(file); first += ROUND_ROWS) {
        const peri_portion own = chunks_of(
            to.comm, to.comm->rank,
            peri_portion_within((peri_portion){first, ROUND_ROWS}, (peri_portion){0, count}));
        write_chunks_of_ranks(
            file, to, (chunk_job){make, context, .first = own.first, .end = own.first + own.count});
    }
    if (to.comm)
        return;
    if (count > PERI_H5_SLICE) {
        write_chunks(file, to, (chunk_job){make, context, .end = count}, NULL);
        return;
    }
    void *values = peri_h5_scratch(file, count, to.width * H5Tget_size(to.type));
    if (!values)
        return;
    make(context, 0, count, values);
    peri_h5_write_rows(file, to.dataset, to.type, 0, count, values);
}

typedef struct held_rows {
    const char *values;
    size_t first, row_bytes;
} held_rows;

static void copy_rows(const void *context, size_t first, size_t count, void *values) {
    const held_rows *held = context;
    memcpy(values, held->values + (first - held->first) * held->row_bytes, count * held->row_bytes);
}

void peri_h5_write_bulk(peri_h5 *file, peri_h5_bulk to, size_t first, size_t count,
                        const void *values) {
    const held_rows held = {values, first, to.width * H5Tget_size(to.type)};
    for (size_t done = 0, rows; done < count && peri_h5_ok(file); done += rows) {
        const size_t row = first + done, left = count - done, within = row % PERI_H5_SLICE;
        if (to.compression && within == 0 && left >= PERI_H5_SLICE) {
            rows = left - left % PERI_H5_SLICE;
            write_chunks(file, to, (chunk_job){copy_rows, &held, .first = row, .end = row + rows},
                         NULL);
            continue;
        }
        rows = to.compression ? PERI_H5_SLICE - within : PORTION_BYTES / held.row_bytes;
        rows = rows < left ? rows : left;
        peri_h5_write_rows(file, to.dataset, to.type, row, rows,
                           held.values + done * held.row_bytes);
        write_behind(file, to.dataset, row * held.row_bytes, rows * held.row_bytes);
    }
}

static size_t gather_and_write(peri_h5 *file, peri_h5_bulk to, size_t first, size_t count,
                               const void *values, void *room) {
    if (!peri_h5_ok(file))
        return 0;
    const size_t total =
        peri_comm_gather(to.comm, values, count, to.width * H5Tget_size(to.type), room);
    if (peri_h5_ranks_ok(file, to.comm) && peri_is_root(to.comm))
        peri_h5_write_bulk(file, to, first, total, room);
    return total;
}

/* The rows of a dataset that each rank has. */
typedef struct spread_rows {
    const peri_portion *held;
    const char *values;
    size_t row_bytes;
    void *room;
} spread_rows;

static void gather_part(peri_h5 *file, peri_h5_bulk to, const spread_rows *all, peri_portion rows) {
    const peri_portion own = peri_portion_within(rows, all->held[to.comm->rank]);
    if (rows.count)
        (void)gather_and_write(file, to, rows.first, own.count,
                               all->values + own.first * all->row_bytes, all->room);
}

static void compress_part(peri_h5 *file, peri_h5_bulk to, const spread_rows *all, peri_portion rows,
                          peri_arena *arena) {
    peri_comm *comm = to.comm;
    size_t *sent = peri_h5_alloc(file, arena, 2 * (size_t)comm->size, sizeof *sent);
    if (!sent)
        return;
    size_t *received = sent + comm->size;
    const peri_portion held = all->held[comm->rank], wanted = chunks_of(comm, comm->rank, rows);
    for (int rank = 0; rank < comm->size; rank++) {
        sent[rank] = peri_portion_within(chunks_of(comm, rank, rows), held).count;
        received[rank] = peri_portion_within(wanted, all->held[rank]).count;
    }
    peri_comm_alltoall(comm, all->values + peri_portion_within(rows, held).first * all->row_bytes,
                       sent, all->row_bytes, all->room, received);
    if (peri_h5_ranks_ok(file, comm))
        write_chunks_of_ranks(
            file, to,
            (chunk_job){copy_rows, &(held_rows){all->room, wanted.first, all->row_bytes},
                        .first = wanted.first, .end = wanted.first + wanted.count});
}

/* HDF5 gets the same calls as from peri_h5_write_bulk, and so lays the chunks out alike. */
size_t peri_h5_write_gathered(peri_h5 *file, peri_h5_bulk to, size_t first, size_t count,
                              const void *values, void *room) {
    if (!to.compression)
        return gather_and_write(file, to, first, count, values, room);
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    peri_portion *held = peri_h5_alloc(file, &arena, (size_t)to.comm->size, sizeof *held);
    if (!held)
        return 0;
    size_t ranks, end = first;
    const size_t *counts = peri_comm_allgather(to.comm, &count, 1, sizeof count, &ranks);
    for (size_t rank = 0; rank < ranks; end += counts[rank++])
        held[rank] = (peri_portion){end, counts[rank]};
    const size_t total = end - first, to_chunk = -first % PERI_H5_SLICE;
    const size_t head = to_chunk < total ? to_chunk : total, tail = (total - head) % PERI_H5_SLICE;
    if (total - head - tail <= PERI_H5_SLICE) /* only one rank would have a chunk to compress */
        return gather_and_write(file, to, first, count, values, room);
    const spread_rows all = {held, values, to.width * H5Tget_size(to.type), room};
    gather_part(file, to, &all, (peri_portion){first, head});
    compress_part(file, to, &all, (peri_portion){first + head, total - head - tail}, &arena);
    gather_part(file, to, &all, (peri_portion){end - tail, tail});
    return peri_h5_ranks_ok(file, to.comm) ? total : 0;
}

#include "io/checksum.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <zlib.h>

/* File times are coarse, so a file that was just written may change again with the same time. Such
 * a file is not cached. */
enum { BLOCK_BYTES = 1 << 18, LEAST_SHARE = 1 << 20, CACHE_SIZE = 1021, SETTLED_SECONDS = 2 };

typedef struct cache_entry {
    dev_t device;
    ino_t inode;
    time_t changed;
    peri_checksum sum;
} cache_entry;

/* What the root asks of its helpers. Without bytes, it dismisses them. */
typedef struct shared_file {
    uint64_t bytes;
    peri_path path;
} shared_file;

/* Stops early at the end of the file. */
static peri_status sum_part(const char *path, peri_portion part, peri_checksum *sum,
                            peri_error *error) {
    *sum = (peri_checksum){0};
    PERI_SCOPED(peri_close_descriptor) int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return PERI_REFUSE(error, "%s: cannot open the file: %s", path, strerror(errno));
    PERI_SCOPED(peri_free_at) Bytef *block = peri_alloc(BLOCK_BYTES, 1, error);
    PERI_NEED(block);
    for (ssize_t count = 1; count > 0 && sum->bytes < part.count; sum->bytes += (uint64_t)count) {
        const size_t left = part.count - sum->bytes;
        count = peri_read_at(file, block, left < BLOCK_BYTES ? left : BLOCK_BYTES,
                             part.first + sum->bytes);
        if (count < 0)
            return PERI_REFUSE(error, "%s: cannot read the file: %s", path, strerror(errno));
        sum->crc32 = (uint32_t)crc32(sum->crc32, block, (uInt)count);
    }
    return PERI_OK;
}

static void append_part(const void *context, void *whole, const void *part) {
    (void)context;
    peri_checksum *sum = whole;
    const peri_checksum *next = part;
    sum->crc32 = (uint32_t)crc32_combine(sum->crc32, next->crc32, (z_off_t)next->bytes);
    sum->bytes += next->bytes;
}

/* The sum lacks bytes if a rank could not read its part. */
static void sum_together(peri_comm *comm, const shared_file *file, peri_checksum *sum) {
    const peri_portion shares = peri_comm_portion(comm, (file->bytes - 1) / LEAST_SHARE + 1);
    const peri_portion own =
        peri_portion_within((peri_portion){shares.first * LEAST_SHARE, shares.count * LEAST_SHARE},
                            (peri_portion){0, file->bytes});
    memset(sum, 0, sizeof *sum); /* its padding is sent too */
    if (own.count > 0)
        (void)sum_part(file->path.text, own, sum, PERI_IGNORED);
    peri_comm_merge(comm, sum, 1, sizeof *sum, append_part, NULL);
}

peri_status peri_checksum_help(peri_comm *helpers, peri_error *error) {
    for (;;) {
        shared_file file = {0};
        peri_comm_broadcast(helpers, &file, sizeof file);
        if (file.bytes == 0)
            return peri_comm_status(helpers, error);
        sum_together(helpers, &file, &(peri_checksum){0});
    }
}

/* A resume needs its files only on the root, which so reads alone where the helpers fail. */
static peri_status compute_checksum(peri_comm *helpers, const char *path, uint64_t bytes,
                                    peri_checksum *sum, peri_error *error) {
    shared_file file = {.bytes = bytes};
    if (helpers && bytes > LEAST_SHARE && peri_path_format(&file.path, "%s", path)) {
        peri_comm_broadcast(helpers, &file, sizeof file);
        sum_together(helpers, &file, sum);
        PERI_TRY(peri_comm_status(helpers, error));
        if (sum->bytes == bytes)
            return PERI_OK;
    }
    return sum_part(path, (peri_portion){0, SIZE_MAX}, sum, error);
}

peri_status peri_checksum_file(peri_comm *helpers, const char *path, peri_checksum *sum,
                               peri_error *error) {
    static cache_entry cache[CACHE_SIZE];
    const time_t now = time(NULL);
    struct stat found;
    *sum = (peri_checksum){0};
    PERI_TRY(peri_file_stat(path, &found, error));
    cache_entry *known = &cache[found.st_ino % CACHE_SIZE];
    cache_entry seen;
#pragma omp critical(peri_checksums)
    seen = *known;
    if (seen.device == found.st_dev && seen.inode == found.st_ino &&
        seen.changed == found.st_ctime && seen.sum.bytes == (uint64_t)found.st_size) {
        *sum = seen.sum;
        return PERI_OK;
    }
    PERI_TRY(compute_checksum(helpers, path, (uint64_t)found.st_size, sum, error));
    if (difftime(now, found.st_ctime) >= SETTLED_SECONDS) {
#pragma omp critical(peri_checksums)
        *known = (cache_entry){found.st_dev, found.st_ino, found.st_ctime, *sum};
    }
    return PERI_OK;
}

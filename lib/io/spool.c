#include "io/spool.h"

#include "base/memory.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Wide records get a larger block, as the reader pays for each column of each block. */
enum { BLOCK_BYTES = 1 << 19, FEWEST_BLOCK_RECORDS = 64 };

peri_status peri_spool_create(peri_spool *spool, const char *path, size_t record_size,
                              peri_error *error) {
    *spool = (peri_spool){.path = path,
                          .record_size = record_size,
                          .block_records = FEWEST_BLOCK_RECORDS + BLOCK_BYTES / record_size,
                          .descriptor = -1};
    spool->tail = peri_alloc(spool->block_records, record_size, error);
    return spool->tail ? PERI_OK : PERI_FAILED;
}

/* Borrows the name of the draft for a moment, so that a kill leaves no new kind of litter. */
static peri_status open_unnamed(peri_spool *spool, peri_error *error) {
    peri_path draft;
    PERI_TRY(peri_path_draft(&draft, spool->path, error));
    spool->descriptor = open(draft.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (spool->descriptor < 0 || unlink(draft.text) != 0)
        return peri_file_abandon(draft.text, spool->path, strerror(errno), error);
    return PERI_OK;
}

static peri_status spill(peri_spool *spool, peri_error *error) {
    if (spool->descriptor < 0)
        PERI_TRY(open_unnamed(spool, error));
    if (!peri_write_at(spool->descriptor, spool->tail, spool->block_records * spool->record_size,
                       spool->spilled * spool->record_size))
        return PERI_FAIL(error, "%s: cannot set rows aside for it: %s", spool->path,
                         strerror(errno));
    spool->spilled = spool->count;
    return PERI_OK;
}

peri_status peri_spool_add(peri_spool *spool, const void *record, peri_error *error) {
    if (spool->count - spool->spilled == spool->block_records)
        PERI_TRY(spill(spool, error));
    memcpy(spool->tail + (spool->count++ - spool->spilled) * spool->record_size, record,
           spool->record_size);
    return PERI_OK;
}

peri_status peri_spool_read(const peri_spool *spool, size_t first, void *block, size_t *count,
                            peri_error *error) {
    *count = first < spool->spilled ? spool->block_records : spool->count - first;
    const size_t bytes = *count * spool->record_size;
    if (first >= spool->spilled) {
        memcpy(block, spool->tail, bytes);
        return PERI_OK;
    }
    for (size_t done = 0; done < bytes;) {
        const ssize_t got = pread(spool->descriptor, (char *)block + done, bytes - done,
                                  (off_t)(first * spool->record_size + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return PERI_FAIL(error, "%s: cannot read back the rows that were set aside: %s",
                             spool->path, strerror(got ? errno : EIO));
        done += got > 0 ? (size_t)got : 0;
    }
    return PERI_OK;
}

static peri_status move_block(peri_spool *spool, const char *scope, peri_block_state *state,
                              size_t first, size_t count, char *block, peri_archive *archive,
                              peri_error *error) {
    if (!archive->loading)
        PERI_TRY(peri_spool_read(spool, first, block, &count, error));
    PERI_TRY(state(archive, scope, block, count, spool->record_size, error));
    for (size_t i = 0; archive->loading && i < count; i++)
        PERI_TRY(peri_spool_add(spool, block + i * spool->record_size, error));
    return PERI_OK;
}

peri_status peri_spool_state(peri_spool *spool, const char *name, peri_block_state *state,
                             peri_archive *archive, peri_error *error) {
    size_t total = spool->count, length = spool->block_records;
    PERI_TRY(peri_archive_size(archive, name, "count", &total, error));
    PERI_TRY(peri_archive_size(archive, name, "block_length", &length, error));
    char *block = peri_alloc(length, spool->record_size, error);
    peri_status status = block ? PERI_OK : PERI_FAILED;
    for (size_t first = 0; status == PERI_OK && first < total; first += length) {
        char scope[48];
        (void)snprintf(scope, sizeof scope, "%s_%zu", name, first / length);
        status = move_block(spool, scope, state, first,
                            total - first < length ? total - first : length, block, archive, error);
    }
    peri_free(block);
    return status;
}

void peri_spool_free(peri_spool *spool) {
    if (spool->tail && spool->descriptor >= 0)
        (void)close(spool->descriptor);
    peri_free(spool->tail);
    *spool = (peri_spool){0};
}

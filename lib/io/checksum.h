/* The size and CRC-32 of a file, as zlib, gzip and zip compute it. */
#pragma once

#include "comm/reduce.h"

typedef struct peri_checksum {
    uint64_t bytes;
    uint32_t crc32;
} peri_checksum;

/* Results are cached, so a process and its forked children read an unchanged file once. Unless
 * `helpers` is NULL, only its root calls this, and the other ranks read parts of a large file. */
peri_status peri_checksum_file(peri_comm *helpers, const char *path, peri_checksum *sum,
                               peri_error *error);

/* The other ranks help in here, until the root calls this too. */
peri_status peri_checksum_help(peri_comm *helpers, peri_error *error);

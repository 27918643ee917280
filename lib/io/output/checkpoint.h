/* Checkpoint files: an archive in HDF5, with a format version and a checksummed dataset for each
 * field. */
#pragma once

#include "base/archive.h"
#include "comm/comm.h"

enum { PERI_CHECKPOINT_FORMAT = 1 };

typedef peri_status peri_state_function(void *context, peri_archive *archive, peri_error *error);

/* All ranks call it. */
peri_status peri_checkpoint_write(const char *path, peri_comm *comm, peri_state_function *state,
                                  void *context, peri_error *error);

/* Reads every field against its checksum. `damaged` tells that failure from the others, such as a
 * format from a later release. */
peri_status peri_checkpoint_verify(const char *path, bool *damaged, peri_error *error);

/* Collective. The ranks share the fields that ranks have written together, and the root reads the
 * rest. After damage, only the root has the message. */
peri_status peri_checkpoint_verify_on_ranks(const char *path, peri_comm *comm, bool *damaged,
                                            peri_error *error);

/* Trusts the file, so verify it first. */
peri_status peri_checkpoint_read(const char *path, peri_state_function *state, void *context,
                                 peri_error *error);

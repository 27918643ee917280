/* The communicator: the ranks of an MPI job, and the collectives that single out a rank. The rules
 * of reduce.h hold here too. */
#pragma once

#include "base/portion.h"
#include "base/text.h"
#include "comm/reduce.h"
#include "comm/transport.h"

/* The log that this rank is to use in place of `out`. The root writes at once. The others keep
 * their warnings until the next collective, as some are about particles that only they hold. */
const peri_log *peri_rank_log_open(peri_comm *self, const peri_log *out);

/* Whether a warning in the list differs from `message` only in its numbers. */
bool peri_has_alike_warning(const peri_text *list, const char *message);

struct peri_comm {
    const peri_transport *transport;
    int rank, size;
    peri_error failure; /* of some rank; its status is PERI_OK where none has failed */
    const peri_log *out;
    peri_log log;            /* which writes to `out` */
    peri_text pending;       /* warnings, each with its NUL */
    peri_text own, received; /* likewise, on the root: those that it has shown */
    int *counts, *starts;    /* for each rank, in one block with two more such lists */
    char *scratch;
    size_t scratch_size;
    /* This rank's traffic so far: collective calls, the data that they moved, and the messages that
     * it sent to single ranks. */
    int64_t operations, bytes, messages;
};

/* `comm` becomes NULL for a single process. Close it also after a failure. `log` gets the message
 * if MPI itself fails. */
peri_status peri_comm_open(peri_comm **comm, const peri_log *log, peri_error *error);
void peri_comm_close(void);

/* The root, rank 0, is the one that prints and writes files. */
static inline bool peri_is_root(const peri_comm *comm) {
    return !comm || comm->rank == 0;
}

/* A rank's block, where `total` rows are cut into even blocks in rank order. */
peri_portion peri_comm_portion(const peri_comm *comm, size_t total);
peri_portion peri_comm_portion_of(const peri_comm *comm, int rank, size_t total); /* not for NULL */

/* From the root. */
void peri_comm_broadcast(peri_comm *comm, void *bytes, size_t count);
void peri_comm_broadcast_text(peri_comm *comm, peri_text *text);

/* Gives the root the items of all ranks, in `all`. Returns how many they are. */
size_t peri_comm_gather(peri_comm *comm, const void *mine, size_t count, size_t size, void *all);

/* Rank 0 gets the first `counts[0]` items of `mine`, rank 1 the next, and so on. `received` takes
 * `received_counts[r]` items from each rank r in turn. `comm` must not be NULL. */
void peri_comm_alltoall(peri_comm *comm, const void *mine, const size_t *counts, size_t size,
                        void *received, const size_t *received_counts);

/* What a rank has received, in the order of the senders. Starts as {0}, and may be used again. */
typedef struct peri_inbox {
    void *items;
    size_t count, bytes; /* the latter is the room in `items` */
    size_t *counts;      /* by sender */
    bool any;            /* some rank has sent something to some rank */
} peri_inbox;

/* The same where the receivers do not know what will come. After a failure the inbox is empty. */
peri_status peri_comm_exchange(peri_comm *comm, const void *mine, const size_t *counts, size_t size,
                               peri_inbox *inbox, peri_error *error);
void peri_inbox_free(peri_inbox *inbox);

/* A buffer that lasts until the next allgather or call of this. NULL after a failure. */
void *peri_comm_scratch(peri_comm *comm, size_t count, size_t size);

enum { PERI_EXCHANGE_WORDS = 12 };

/* Opens every collective. Returns whether no rank has failed, and all are about to do the same
 * `operation` on the same `length`. It passes on the ranks' warnings, and takes the maximum of up
 * to PERI_EXCHANGE_WORDS `words` in the same message. */
bool peri_exchange_errors(peri_comm *comm, int operation, size_t length, int64_t *words,
                          size_t count);

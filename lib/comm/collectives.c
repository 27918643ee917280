/* The collective operations of reduce.h and comm.h. */
#include "comm/comm.h"

#include <limits.h>
#include <math.h>

enum {
    MAX = 1,
    SUM,
    PREFIX_SUM,
    BROADCAST,
    ALLGATHER,
    ALLGATHER_IN_PLACE,
    GATHER,
    COUNTS,
    ALLTOALL
};

/* Turns a double's bits into an integer of the same order, and back. swap_nan makes NAN least. */
static int64_t flip(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t swap_nan(int64_t key) {
    const double unknown = NAN;
    int64_t bits;
    memcpy(&bits, &unknown, sizeof bits);
    if (key == flip(bits))
        return INT64_MIN;
    return key == INT64_MIN ? flip(bits) : key;
}

void peri_comm_max(peri_comm *comm, double *values, size_t count) {
    int64_t few[PERI_EXCHANGE_WORDS];
    const bool fits_exchange = count <= PERI_EXCHANGE_WORDS;
    int64_t *keys = fits_exchange || !comm ? few : peri_comm_scratch(comm, count, sizeof *keys);
    if (!comm || !keys || count == 0)
        return;
    memcpy(keys, values, count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = swap_nan(flip(keys[i]));
    if (!peri_exchange_errors(comm, MAX, count, keys, fits_exchange ? count : 0))
        return;
    if (!fits_exchange)
        comm->transport->reduce(keys, count, PERI_REDUCE_MAX);
    comm->bytes += (int64_t)(count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = flip(swap_nan(keys[i]));
    memcpy(values, keys, count * sizeof *keys);
}

double peri_comm_min(peri_comm *comm, double mine) {
    double negated = -mine;
    peri_comm_max(comm, &negated, 1);
    return -negated;
}

bool peri_comm_any(peri_comm *comm, bool mine) {
    double any = mine;
    peri_comm_max(comm, &any, 1);
    return any != 0;
}

static void add_up(peri_comm *comm, int64_t *values, size_t count, int operation) {
    if (!comm || !peri_exchange_errors(comm, operation, count, NULL, 0))
        return;
    comm->transport->reduce(values, count,
                            operation == SUM ? PERI_REDUCE_SUM : PERI_REDUCE_PREFIX_SUM);
    comm->bytes += (int64_t)(count * sizeof *values);
}

void peri_comm_sum(peri_comm *comm, int64_t *values, size_t count) {
    add_up(comm, values, count, SUM);
}

void peri_comm_prefix_sum(peri_comm *comm, int64_t *values, size_t count) {
    if (!comm)
        memset(values, 0, count * sizeof *values);
    add_up(comm, values, count, PREFIX_SUM);
}

size_t peri_comm_total(peri_comm *comm, size_t mine) {
    int64_t total = (int64_t)mine;
    peri_comm_sum(comm, &total, 1);
    return (size_t)total;
}

bool peri_comm_is_first(peri_comm *comm, bool mine) {
    const double rank = comm ? comm->rank : 0;
    return peri_comm_min(comm, mine ? rank : INFINITY) == rank;
}

void peri_comm_broadcast(peri_comm *comm, void *bytes, size_t count) {
    if (!peri_exchange_errors(comm, BROADCAST, count, NULL, 0))
        return;
    comm->transport->broadcast(0, bytes, count);
    comm->bytes += (int64_t)count;
}

void peri_comm_broadcast_text(peri_comm *comm, peri_text *text) {
    if (!comm)
        return;
    size_t length;
    const char *bytes =
        peri_comm_allgather(comm, text->data, peri_is_root(comm) ? text->length : 0, 1, &length);
    if (peri_is_root(comm))
        return;
    peri_text_free(text);
    if (length)
        peri_text_add_bytes(text, bytes, length);
}

/* Fills in `counts` and `starts`, and returns the total, which is 0 after a failure. */
static size_t exchange_counts(peri_comm *comm, int operation, size_t count, size_t size) {
    int64_t most = (int64_t)count;
    if (!peri_exchange_errors(comm, operation, size, &most, 1) || most == 0)
        return 0;
    const size_t ranks = (size_t)comm->size;
    for (size_t rank = 0; rank < ranks; rank++) {
        comm->counts[rank] = 1;
        comm->starts[rank] = (int)rank;
    }
    int *given = comm->starts + ranks;
    given[comm->rank] = most > INT_MAX ? INT_MAX : (int)count;
    comm->transport->allgather(given, sizeof(int), comm->counts, comm->starts);
    size_t total = 0;
    for (size_t rank = 0; rank < ranks && total < INT_MAX; total += (size_t)given[rank++]) {
        comm->counts[rank] = given[rank];
        comm->starts[rank] = (int)total;
    }
    if (total < INT_MAX) {
        comm->bytes += (int64_t)(total * size);
        return total;
    }
    peri_error_set(&comm->failure, PERI_FAILED,
                   "over %d items are too many for one message between the ranks; use fewer "
                   "particles, or check more often",
                   INT_MAX);
    return 0;
}

const void *peri_comm_allgather(peri_comm *comm, const void *mine, size_t count, size_t size,
                                size_t *total) {
    *total = comm ? exchange_counts(comm, ALLGATHER, count, size) : count;
    if (!comm || *total == 0)
        return mine;
    char *all = peri_comm_scratch(comm, *total, size);
    if (!all || !peri_exchange_errors(comm, ALLGATHER, size, NULL, 0)) {
        *total = 0;
        return mine;
    }
    if (count)
        memcpy(all + (size_t)comm->starts[comm->rank] * size, mine, count * size);
    comm->transport->allgather(all, size, comm->counts, comm->starts);
    return all;
}

/* Each rank merges a block of the items, so that none receives all items from all ranks. */
static void merge_in_blocks(peri_comm *comm, char *items, size_t count, size_t size,
                            peri_merge *merge, const void *context) {
    const size_t ranks = (size_t)comm->size;
    const peri_portion own = peri_comm_portion(comm, count);
    size_t *sent = peri_comm_scratch(comm, ranks, 2 * sizeof *sent + own.count * size);
    if (!sent)
        return;
    size_t *received = sent + ranks;
    char *parts = (char *)(received + ranks), *whole = items + own.first * size;
    for (int rank = 0; rank < comm->size; rank++) {
        sent[rank] = peri_comm_portion_of(comm, rank, count).count;
        received[rank] = own.count;
    }
    peri_comm_alltoall(comm, items, sent, size, parts, received);
    if (comm->failure.status != PERI_OK)
        return;
    memcpy(whole, parts, own.count * size);
    for (size_t i = own.count; i < ranks * own.count; i++)
        merge(context, whole + i % own.count * size, parts + i * size);
    peri_comm_allgather_in_place(comm, items, own.count, size);
}

void peri_comm_merge(peri_comm *comm, void *items, size_t count, size_t size, peri_merge *merge,
                     const void *context) {
    enum { FEW_ITEMS = 16 };
    if (comm && count > FEW_ITEMS) {
        merge_in_blocks(comm, items, count, size, merge, context);
        return;
    }
    size_t total;
    const char *all = peri_comm_allgather(comm, items, count, size, &total);
    if (all == items)
        return;
    memcpy(items, all, count * size);
    for (size_t i = count; i < total; i++)
        merge(context, (char *)items + i % count * size, all + i * size);
}

void peri_comm_allgather_in_place(peri_comm *comm, void *all, size_t count, size_t size) {
    if (comm && exchange_counts(comm, ALLGATHER_IN_PLACE, count, size))
        comm->transport->allgather(all, size, comm->counts, comm->starts);
}

size_t peri_comm_gather(peri_comm *comm, const void *mine, size_t count, size_t size, void *all) {
    if (!comm && count)
        memcpy(all, mine, count * size);
    const size_t total = comm ? exchange_counts(comm, GATHER, count, size) : count;
    if (comm && total)
        comm->transport->gather(mine, all, size, comm->counts, comm->starts);
    return total;
}

/* Converts counts for the transport, and returns their total. */
static size_t lay_out(const size_t *given, int *counts, int *starts, int ranks) {
    size_t total = 0;
    for (int rank = 0; rank < ranks; total += given[rank++]) {
        counts[rank] = (int)(given[rank] < INT_MAX ? given[rank] : INT_MAX);
        starts[rank] = (int)(total < INT_MAX ? total : INT_MAX);
    }
    return total;
}

void peri_comm_alltoall(peri_comm *comm, const void *mine, const size_t *counts, size_t size,
                        void *received, const size_t *received_counts) {
    const int ranks = comm->size;
    int *got = comm->starts + ranks, *got_starts = got + ranks;
    const size_t out = lay_out(counts, comm->counts, comm->starts, ranks);
    const size_t in = lay_out(received_counts, got, got_starts, ranks);
    int64_t most = (int64_t)(out > in ? out : in);
    if (!peri_exchange_errors(comm, ALLTOALL, size, &most, 1) || most == 0)
        return;
    if (most > INT_MAX) {
        peri_error_set(&comm->failure, PERI_FAILED,
                       "over %d items are too many for one rank to exchange; use more ranks",
                       INT_MAX);
        return;
    }
    comm->transport->alltoall(mine, comm->counts, comm->starts, received, got, got_starts, size);
    for (int rank = 0; rank < ranks; rank++)
        comm->messages += rank != comm->rank && counts[rank];
    comm->bytes += (int64_t)((out - counts[comm->rank]) * size);
}

peri_status peri_comm_exchange(peri_comm *comm, const void *mine, const size_t *counts, size_t size,
                               peri_inbox *inbox, peri_error *error) {
    const size_t ranks = (size_t)comm->size;
    inbox->count = 0;
    inbox->any = false;
    if (!inbox->counts)
        PERI_NEED(inbox->counts = peri_alloc(ranks, sizeof *counts, error));
    memset(inbox->counts, 0, ranks * sizeof *counts);
    int64_t any = 0;
    for (size_t rank = 0; rank < ranks; rank++)
        any |= counts[rank] > 0;
    if (!peri_exchange_errors(comm, COUNTS, size, &any, 1) || !any)
        return peri_comm_status(comm, error);
    comm->transport->transpose(counts, inbox->counts, sizeof *counts);
    comm->bytes += (int64_t)(ranks * sizeof *counts);
    size_t total = 0;
    for (size_t rank = 0; rank < ranks; rank++)
        total += inbox->counts[rank];
    PERI_TRY(peri_provide(&inbox->items, &inbox->bytes, total * size, 1, error));
    peri_comm_alltoall(comm, mine, counts, size, inbox->items, inbox->counts);
    PERI_TRY(peri_comm_status(comm, error));
    inbox->count = total;
    inbox->any = true;
    return PERI_OK;
}

void peri_inbox_free(peri_inbox *inbox) {
    peri_free(inbox->items);
    peri_free(inbox->counts);
    *inbox = (peri_inbox){0};
}

#include "comm/order.h"

#include "base/memory.h"
#include "base/sort.h"
#include "comm/comm.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* A radix sort of the rows, from the lowest digit. `*rows` stays NULL if the keys ascend. */
static peri_status sort_rows(const uint64_t *keys, size_t count, uint32_t **rows,
                             peri_error *error) {
    if (count < 2 || peri_ids_ascend(keys, count))
        return PERI_OK;
    if (count > UINT32_MAX)
        return PERI_FAIL(error, "%zu particles are too many to sort on one rank; use more ranks",
                         count);
    PERI_SCOPED(peri_free_at) uint32_t *spare = peri_alloc(count, sizeof *spare, error);
    PERI_NEED(spare && (*rows = peri_alloc(count, sizeof **rows, error)));
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++) {
        varying |= keys[i] ^ keys[0];
        (*rows)[i] = (uint32_t)i;
    }
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        uint32_t starts[DIGITS + 1] = {0}, *const from = *rows;
        for (size_t i = 0; i < count; i++)
            starts[(keys[i] >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(keys[from[i]] >> shift) % DIGITS]++] = from[i];
        *rows = spare;
        spare = from;
    }
    return PERI_OK;
}

static uint64_t key_at(const peri_order *order, const uint64_t *keys, size_t place) {
    return keys[order->leaving ? order->leaving[place] : place];
}

/* How many of this rank's keys lie below `key`, or with `inclusive` do not lie above it. */
static int64_t count_below(const peri_order *order, const uint64_t *keys, uint64_t key,
                           bool inclusive) {
    size_t low = 0, high = order->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const uint64_t found = key_at(order, keys, middle);
        if (found < key || (inclusive && found == key))
            low = middle + 1;
        else
            high = middle;
    }
    return (int64_t)low;
}

typedef struct survey {
    uint64_t least, most, total, out_of_place;
} survey;

static void add_next_rank(const void *context, void *whole, const void *part) {
    (void)context;
    survey *so_far = whole;
    const survey *next = part;
    so_far->out_of_place |= next->out_of_place || next->least < so_far->most;
    so_far->most = next->most > so_far->most ? next->most : so_far->most;
    so_far->total += next->total;
}

/* Finds how many rows go to each rank. The first key of each is found bit by bit: the largest with
 * no more keys below it than the lower ranks are to get. Rows with that key make up the rest. */
static peri_status find_cuts(peri_order *order, const uint64_t *keys, survey all,
                             peri_error *error) {
    peri_comm *comm = order->comm;
    const size_t ranks = (size_t)comm->size;
    PERI_SCOPED(peri_free_at) uint64_t *firsts = peri_alloc(ranks, sizeof *firsts, error);
    PERI_SCOPED(peri_free_at) int64_t *below = peri_alloc(2 * ranks, sizeof *below, error);
    PERI_NEED(firsts && below && (order->sent = peri_alloc(ranks, sizeof(size_t), error)));
    int64_t *equal = below + ranks;
    for (uint64_t bit = (uint64_t)1 << (63 - __builtin_clzll(all.most | 1)); bit; bit >>= 1) {
        for (size_t rank = 0; rank < ranks; rank++)
            below[rank] = count_below(order, keys, firsts[rank] | bit, false);
        peri_comm_sum(comm, below, ranks);
        for (size_t rank = 0; rank < ranks; rank++)
            if ((size_t)below[rank] <= peri_comm_portion_of(comm, (int)rank, all.total).first)
                firsts[rank] |= bit;
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        below[rank] = count_below(order, keys, firsts[rank], false);
        equal[rank] = count_below(order, keys, firsts[rank], true) - below[rank];
    }
    peri_comm_sum(comm, below, ranks);
    peri_comm_prefix_sum(comm, equal, ranks);
    PERI_TRY(peri_comm_status(comm, error));
    for (size_t rank = ranks, end = order->count; rank-- > 0; end -= order->sent[rank]) {
        const size_t start = (size_t)count_below(order, keys, firsts[rank], false);
        const peri_portion ties = {(size_t)(below[rank] + equal[rank]),
                                   (size_t)count_below(order, keys, firsts[rank], true) - start};
        const size_t first = peri_comm_portion_of(comm, (int)rank, all.total).first;
        order->sent[rank] = end - start - peri_portion_clamp(first, ties);
    }
    return PERI_OK;
}

static void take_rows(char *to, const char *from, const uint32_t *rows, size_t count, size_t size) {
    if (size == sizeof(uint64_t))
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * sizeof(uint64_t), from + rows[i] * sizeof(uint64_t), sizeof(uint64_t));
    else
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * size, from + rows[i] * size, size);
}

/* Points `*values` to their items in the order in which they leave; `*packed` may own those. */
static peri_status pack(const peri_order *order, const void **values, size_t size, void **packed,
                        peri_error *error) {
    if (!order->leaving)
        return PERI_OK;
    PERI_NEED(*packed = peri_alloc(order->count, size, error));
    take_rows(*packed, *values, order->leaving, order->count, size);
    *values = *packed;
    return PERI_OK;
}

static peri_status send_keys(const peri_order *order, const void *keys, peri_inbox *inbox,
                             peri_error *error) {
    PERI_SCOPED(peri_free_at) void *packed = NULL;
    PERI_TRY(pack(order, &keys, sizeof(uint64_t), &packed, error));
    return peri_comm_exchange(order->comm, keys, order->sent, sizeof(uint64_t), inbox, error);
}

peri_status peri_order_plan(peri_order *order, peri_comm *comm, const uint64_t *keys, size_t count,
                            peri_error *error) {
    peri_order_free(order);
    const size_t total = peri_comm_total(comm, count);
    *order = (peri_order){.block = peri_comm_portion(comm, total), .comm = comm, .count = count};
    PERI_TRY(sort_rows(keys, count, &order->leaving, error));
    survey all = {count ? key_at(order, keys, 0) : UINT64_MAX,
                  count ? key_at(order, keys, count - 1) : 0, count,
                  order->leaving || count != order->block.count};
    peri_comm_merge(comm, &all, 1, sizeof all, add_next_rank, NULL);
    PERI_TRY(peri_comm_status(comm, error));
    order->kept = !all.out_of_place;
    if (order->kept || !comm)
        return PERI_OK;
    PERI_TRY(find_cuts(order, keys, all, error));
    PERI_SCOPED(peri_inbox_free) peri_inbox inbox = {0};
    PERI_TRY(send_keys(order, keys, &inbox, error));
    order->received = inbox.counts;
    inbox.counts = NULL;
    return sort_rows(inbox.items, inbox.count, &order->arriving, error);
}

peri_status peri_order_apply(const peri_order *order, const void *values, size_t size, void *sorted,
                             peri_error *error) {
    const size_t count = order->block.count;
    PERI_SCOPED(peri_free_at) void *packed = NULL, *arrived = NULL;
    PERI_TRY(pack(order, &values, size, &packed, error));
    if (order->sent) {
        PERI_NEED(arrived = peri_alloc(count, size, error));
        peri_comm_alltoall(order->comm, values, order->sent, size, arrived, order->received);
        PERI_TRY(peri_comm_status(order->comm, error));
        values = arrived;
        peri_free(packed);
        packed = NULL;
    }
    if (order->arriving)
        take_rows(sorted, values, order->arriving, count, size);
    else if (sorted != values && count)
        memcpy(sorted, values, count * size);
    return PERI_OK;
}

void peri_order_free(peri_order *order) {
    peri_free(order->leaving);
    peri_free(order->arriving);
    peri_free(order->sent);
    peri_free(order->received);
    *order = (peri_order){0};
}

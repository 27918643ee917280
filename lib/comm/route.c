#include "comm/route.h"

#include "base/sort.h"

/* A constant size lets the compiler copy a word in place of calling memcpy. */
static inline void copy_value(char *to, size_t to_row, const char *from, size_t from_row,
                              size_t size) {
    if (size == sizeof(uint64_t))
        memcpy(to + to_row * size, from + from_row * size, sizeof(uint64_t));
    else
        memcpy(to + to_row * size, from + from_row * size, sizeof(uint32_t));
}

/* The values to send, or NULL after a failure. */
static const void *pick(peri_route *route, const void *column, size_t size, peri_error *error) {
    if (route->sends_all)
        return column;
    if (peri_provide(&route->sent, &route->sent_capacity, route->count, sizeof(uint64_t), error) !=
        PERI_OK)
        return NULL;
    for (size_t i = 0; i < route->count; i++)
        copy_value(route->sent, i, column, route->rows[i], size);
    return route->sent;
}

peri_status peri_route_plan(peri_route *route, peri_comm *comm, const uint32_t *places,
                            size_t count, peri_window_of *window_of, const void *context,
                            peri_error *error) {
    route->comm = comm;
    route->window = window_of(context, comm->rank);
    route->count = 0;
    if (!route->counts)
        PERI_NEED(route->counts = peri_alloc((size_t)comm->size, sizeof(size_t), error));
    for (int rank = 0; rank < comm->size; rank++) {
        const peri_portion window = window_of(context, rank);
        const size_t first = peri_lower_bound_u32(places, count, window.first);
        const size_t end = peri_lower_bound_u32(places, count, window.first + window.count);
        route->counts[rank] = end - first;
        if (route->sends_all)
            continue;
        PERI_TRY(peri_reserve(&route->rows, &route->row_capacity, route->count + end - first,
                              sizeof *route->rows, error));
        for (size_t row = first; row < end; row++)
            route->rows[route->count++] = (uint32_t)row;
    }
    const void *sent = pick(route, places, sizeof *places, error);
    PERI_NEED(sent);
    PERI_TRY(peri_comm_exchange(comm, sent, route->counts, sizeof *places, &route->places, error));
    const uint32_t *arriving = route->places.items;
    size_t within = 0;
    for (size_t i = 0; i < route->places.count; i++)
        within += arriving[i] - route->window.first < route->window.count;
    if (within != route->window.count || within != route->places.count)
        return PERI_FAIL(error,
                         "the ranks hold %zu particles for the %zu places from %zu; report this",
                         route->places.count, route->window.count, route->window.first);
    return PERI_OK;
}

typedef struct blocks {
    const peri_comm *comm;
    size_t total;
} blocks;

static peri_portion block_of(const void *context, int rank) {
    const blocks *self = context;
    return peri_comm_portion_of(self->comm, rank, self->total);
}

peri_status peri_route_plan_blocks(peri_route *route, peri_comm *comm, const uint32_t *places,
                                   size_t count, size_t total, peri_error *error) {
    route->sends_all = true;
    return peri_route_plan(route, comm, places, count, block_of, &(blocks){comm, total}, error);
}

peri_status peri_route_move(peri_route *route, const void *column, size_t size, void *window,
                            peri_error *error) {
    const void *sent = pick(route, column, size, error);
    PERI_NEED(sent);
    PERI_TRY(peri_reserve(&route->received, &route->received_capacity, route->window.count + 1,
                          sizeof(uint64_t), error));
    peri_comm_alltoall(route->comm, sent, route->counts, size, route->received,
                       route->places.counts);
    const uint32_t *places = route->places.items;
    for (size_t i = 0; i < route->window.count; i++)
        copy_value(window, places[i] - route->window.first, route->received, i, size);
    return peri_comm_status(route->comm, error);
}

void peri_route_free(peri_route *route) {
    peri_free(route->rows);
    peri_free(route->counts);
    peri_free(route->sent);
    peri_free(route->received);
    peri_inbox_free(&route->places);
    *route = (peri_route){0};
}

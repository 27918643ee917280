/* Shares events between the ranks. Every rank applies all of them, in the same order. */
#include "sim/internal.h"

#include "base/sort.h"
#include "base/unique.h"
#include "model/divided.h"

/* An event names one light particle at most, since they do not meet each other. */
typedef struct event_message {
    peri_event event;
    peri_remote_particle who; /* that one, and the sender's rank in any case */
} event_message;

static bool find_own_light(const peri_particles *particles, uint64_t id,
                           peri_remote_particle *who) {
    const peri_columns *light = &particles->light;
    const size_t row = peri_particles_seek_light(particles, id);
    if (row == light->count || light->id[row] != id)
        return false;
    *who = (peri_remote_particle){id, light->group[row], who->rank, light->mass[row] == 0, false};
    return true;
}

static peri_status add_remote(peri_share *share, peri_remote_particle who, peri_error *error) {
    PERI_TRY(peri_reserve(&share->remotes, &share->remote_capacity, share->remote_count + 1,
                          sizeof who, error));
    share->remotes[share->remote_count++] = who;
    return PERI_OK;
}

/* The events of a role that is not divided are found on all ranks. */
static peri_status gather_events(peri_simulation *self, peri_error *error) {
    peri_particles *particles = &self->particles;
    const peri_events *events = &self->events;
    peri_comm *comm = self->comm;
    PERI_SCOPED(peri_free_at)
    event_message *own = events->count ? peri_alloc(events->count, sizeof *own, error) : NULL;
    PERI_NEED(own || events->count == 0);
    size_t count = 0;
    for (const peri_event *event = events->items; own && event < events->items + events->count;
         event++) {
        peri_remote_particle who = {.rank = comm->rank, .heavy = true};
        const bool light = find_own_light(particles, event->id, &who) ||
                           find_own_light(particles, event->other_id, &who);
        if (light ? particles->share.comm : particles->heavy.comm)
            own[count++] = (event_message){*event, who};
    }
    const event_message *all = peri_comm_allgather(comm, own, count, sizeof *own, &count);
    for (size_t i = 0; i < count; i++) {
        if (all[i].who.rank == comm->rank)
            continue;
        peri_events_add(&self->events, &all[i].event);
        if (!all[i].who.heavy)
            PERI_TRY(add_remote(&particles->share, all[i].who, error));
    }
    return peri_comm_status(comm, error);
}

static peri_status collect_named(peri_simulation *self, peri_columns *named, peri_error *error) {
    const peri_columns *heavy = &self->particles.heavy;
    size_t count = 2 * self->events.count, held = 0;
    PERI_SCOPED(peri_free_at) uint64_t *ids = peri_alloc(count, sizeof *ids, error);
    PERI_SCOPED(peri_free_at) uint32_t *rows = peri_alloc(count, sizeof *rows, error);
    PERI_NEED(ids && rows);
    for (size_t i = 0; i < self->events.count; i++) {
        ids[2 * i] = self->events.items[i].id;
        ids[2 * i + 1] = self->events.items[i].other_id;
    }
    count = peri_sort_unique(ids, count, sizeof *ids, peri_compare_u64);
    for (size_t row = 0; row < heavy->count; row++) {
        const size_t place = peri_lower_bound(ids, count, heavy->id[row]);
        if (place < count && ids[place] == heavy->id[row])
            rows[held++] = (uint32_t)row;
    }
    PERI_TRY(peri_collect_rows(named, heavy, rows, held, error));
    for (size_t row = 0; row < named->count; row++) {
        const peri_remote_particle who = {named->id[row], named->group[row], .heavy = true};
        PERI_TRY(add_remote(&self->particles.share, who, error));
    }
    return PERI_OK;
}

peri_status peri_remote_events_gather(peri_simulation *self, peri_columns *named,
                                      peri_error *error) {
    peri_share *share = &self->particles.share;
    if (!share->comm && !self->particles.heavy.comm)
        return peri_comm_status(self->comm, error);
    PERI_TRY(gather_events(self, error));
    if (self->particles.heavy.comm && self->events.count)
        PERI_TRY(collect_named(self, named, error));
    share->remote_count = peri_sort_unique(share->remotes, share->remote_count,
                                           sizeof *share->remotes, peri_compare_u64);
    return PERI_OK;
}

void peri_remote_events_clear(peri_particles *particles) {
    peri_share *share = &particles->share;
    for (size_t i = 0; i < share->remote_count; i++)
        if (share->remotes[i].group < 0 && !share->remotes[i].heavy)
            --*(share->remotes[i].rank < share->comm->rank ? &share->before : &share->after);
    share->remote_count = 0;
}

/* The list of indices becomes that of this rank's rows as it is read. */
peri_status peri_remove_divided(peri_particles *particles, size_t *indices, size_t count,
                                peri_error *error) {
    peri_columns *heavy = &particles->heavy;
    size_t below = 0, own = 0;
    for (size_t row = 0; row < heavy->count; row++) {
        for (; below < count && indices[below] <= heavy->index[row]; below++)
            if (indices[below] == heavy->index[row])
                indices[own++] = row;
        heavy->index[row] -= (uint32_t)below;
    }
    peri_columns_remove(heavy, indices, own);
    heavy->total -= count;
    return heavy->total < PERI_FEWEST_DIVIDED ? peri_replicate_heavy(particles, error) : PERI_OK;
}

/* Shares events between the ranks. Every rank applies all of them, in the same order. */
#include "sim/internal.h"

#include "base/sort.h"
#include "base/unique.h"

/* An event names one light particle at most, since they do not meet each other. */
typedef struct event_message {
    peri_event event;
    peri_remote_particle who;
} event_message;

static bool find_own_light(const peri_particles *particles, uint64_t id,
                           peri_remote_particle *who) {
    const peri_columns *light = &particles->light;
    const size_t row = peri_particles_seek_light(particles, id);
    if (row == light->count || light->id[row] != id)
        return false;
    *who = (peri_remote_particle){id, light->group[row], particles->share.comm->rank,
                                  light->mass[row] == 0, false};
    return true;
}

peri_status peri_remote_events_gather(peri_simulation *self, peri_error *error) {
    const peri_particles *particles = &self->particles;
    const peri_events *events = &self->events;
    peri_comm *comm = particles->share.comm;
    if (!comm)
        return peri_comm_status(self->comm, error);
    PERI_SCOPED(peri_free_at)
    event_message *own = events->count ? peri_alloc(events->count, sizeof *own, error) : NULL;
    PERI_NEED(own || events->count == 0);
    size_t count = 0;
    for (const peri_event *event = events->items; own && event < events->items + events->count;
         event++)
        if (find_own_light(particles, event->id, &own[count].who) ||
            find_own_light(particles, event->other_id, &own[count].who))
            own[count++].event = *event;
    const event_message *all = peri_comm_allgather(comm, own, count, sizeof *own, &count);
    if (count == 0)
        return peri_comm_status(comm, error);
    peri_share *share = &self->particles.share;
    PERI_TRY(peri_reserve(&share->remotes, &share->remote_capacity, count, sizeof all->who, error));
    for (size_t i = 0; i < count; i++) {
        if (all[i].who.rank == comm->rank)
            continue;
        peri_events_add(&self->events, &all[i].event);
        share->remotes[share->remote_count++] = all[i].who;
    }
    share->remote_count =
        peri_sort_unique(share->remotes, share->remote_count, sizeof all->who, peri_compare_u64);
    return PERI_OK;
}

void peri_remote_events_clear(peri_particles *particles) {
    peri_share *share = &particles->share;
    for (size_t i = 0; i < share->remote_count; i++)
        if (share->remotes[i].group < 0)
            --*(share->remotes[i].rank < share->comm->rank ? &share->before : &share->after);
    share->remote_count = 0;
}

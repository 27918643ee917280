/* The contacts that are foreseen in a step, the earliest first. Ids break ties, so the order owes
 * nothing to threads or restarts. */
#pragma once

#include "collide/couple.h"
#include "collide/crowd.h"

typedef struct peri_forecast {
    peri_contact contact; /* `part` is above 1 where there is none */
    peri_link link;
    uint64_t ids[2]; /* of a pair, ascending; with a wall, the particle's twice */
    uint32_t hits[2];
} peri_forecast;

typedef struct peri_appointment {
    double part;
    size_t forecast;
} peri_appointment;

/* A binary heap over forecasts that stay in place. Starts as {0}. */
typedef struct peri_agenda {
    peri_appointment *heap;
    peri_forecast *items; /* the places of those that were taken are listed past the heap's end */
    size_t count, used, capacity, heap_capacity;
} peri_agenda;

static inline const peri_forecast *peri_agenda_next(const peri_agenda *self) {
    return &self->items[self->heap->forecast];
}

PERI_MUST_USE peri_status peri_agenda_add(peri_agenda *self, const peri_forecast *forecast,
                                          peri_error *error);
peri_forecast peri_agenda_take(peri_agenda *self);
void peri_agenda_free(peri_agenda *self);

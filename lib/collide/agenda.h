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

/* A binary heap. Starts as {0}. */
typedef struct peri_agenda {
    peri_forecast *items;
    size_t count, capacity;
} peri_agenda;

PERI_MUST_USE peri_status peri_agenda_add(peri_agenda *self, const peri_forecast *forecast,
                                          peri_error *error);
peri_forecast peri_agenda_take(peri_agenda *self);

/* Room for the messages of a force sum, which all trees of a simulation share. Nothing in it
 * outlasts a sum, so it may be freed between any two. Starts as {0}. */
#pragma once

#include "comm/comm.h"
#include "spatial/sources.h"

typedef struct peri_domain_buffers {
    void *scratch; /* the keys of the top tree, and then any message or column */
    peri_guest *strays;
    size_t scratch_bytes, stray_capacity;
    peri_inbox guests, requests, replies;
} peri_domain_buffers;

/* It lasts until the next call. */
void *peri_domain_scratch(peri_domain_buffers *self, size_t bytes, peri_error *error);
void peri_domain_buffers_free(peri_domain_buffers *self);

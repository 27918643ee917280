/* A plug-in that is open. */
#pragma once

#include "api/periapse.h"
#include "force/terms/effects/effect.h"
#include "io/checksum.h"
#include "io/file.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct peri_plugin {
    peri_effect_kind kind;        /* first, so that a term finds its plug-in */
    const peri_term_kind *driver; /* the operations of an ordinary effect */
    periapse_force force;
    double *parameters;
    const peri_origin *origin;
    const char *label; /* its file, or its name for the host */
    void *library;
    peri_checksum sum;
    pthread_mutex_t turn;
    atomic_bool has_failed;
    peri_error failure;
} peri_plugin;

static inline peri_plugin *peri_plugin_of(const peri_term *term) {
    return (peri_plugin *)term->kind;
}

/* calls.c. Fills in `kind` and `driver`, once `force` is there. */
void peri_plugin_make_kind(peri_plugin *self, const peri_kernels *kernels);

/* parameters.c. Reads the mapping `given`, which may be NULL, into `parameters`. */
struct peri_node;
peri_status peri_plugin_read_parameters(peri_plugin *self, const struct peri_node *given,
                                        const peri_units *units, peri_error *error);

/* An external field acts on heavy and light particles alike. */
#pragma once

#include "base/param.h"
#include "model/particles.h"

/* The keys that every field takes. */
typedef struct peri_field_config {
    const peri_origin *origin;
    peri_vec3 position;
} peri_field_config;

typedef struct peri_field_context {
    double G, time;
    peri_vec3 anchor; /* the initial barycentre */
    peri_vec3 centre; /* its `position` */
} peri_field_context;

/* Both operations add to what is there. */
typedef struct peri_field_kind {
    peri_kind info;
    bool unbounded; /* its potential has no zero far away, so "bound" has no meaning */
    bool centred;   /* it pulls towards its `position`, and is symmetric about z through it */
    void (*accelerate)(const void *config, const peri_field_context *context,
                       const peri_columns *columns);
    void (*add_potential)(const void *config, const peri_field_context *context,
                          const peri_columns *columns, double *potential);
} peri_field_kind;

extern const peri_family peri_field_family;

/* Circular orbits under the force law in use. */
#pragma once

#include "base/param.h"
#include "model/law.h"
#include "model/particles.h"

/* Particles seen as one: their barycentre, heavy mass and mean radius. */
typedef struct peri_lump {
    peri_state centre;
    double mass, radius;
} peri_lump;

enum { PERI_APPLY_WHOLE, PERI_APPLY_EACH };

typedef struct peri_circular_config {
    const peri_origin *origin;
    peri_texts around;
    peri_vec3 axis;
    int apply;
} peri_circular_config;

extern const peri_table peri_circular_table;

/* Of `body` relative to `host`, where they stand. The two must not coincide. */
double peri_circular_speed(const peri_law *law, const peri_lump *host, const peri_lump *body);

/* Refuses a pair of this total mass that does not attract. The message points at `key`. */
PERI_MUST_USE peri_status peri_check_attraction(const peri_law *law, double mass,
                                                const peri_origin *origin, const char *key,
                                                peri_error *error);

/* The velocity of `body` as a whole. */
PERI_MUST_USE peri_status peri_circular_whole(const peri_circular_config *config,
                                              const peri_law *law, const peri_lump *host,
                                              const peri_lump *body, peri_vec3 *velocity,
                                              peri_error *error);

/* Sets each member's velocity, or with `add` adds to it. */
void peri_circular_each(const peri_circular_config *config, const peri_law *law,
                        const peri_lump *host, const peri_columns *columns, peri_role role,
                        bool add);

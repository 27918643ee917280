/* Warns once of a light particle inside a planet's Hill sphere, where a Kepler map is wrong and the
 * heavy bodies' energy shows nothing. */
#pragma once

#include "integrate/integrator.h"

enum { PERI_WATCHED_PLANETS = 16 };

/* Starts as {0}. */
typedef struct peri_intruders {
    size_t star, count;
    size_t planets[PERI_WATCHED_PLANETS];
    double
        shares[PERI_WATCHED_PLANETS]; /* a Hill radius over the distance from the star, squared */
    bool found, told;
    uint64_t id;
    int32_t group;
    size_t planet;
    double time;
} peri_intruders;

/* Before each batch of steps. */
void peri_intruders_prepare(peri_intruders *self, const peri_columns *heavy);

/* Threads may call it at once. */
void peri_intruders_seek(peri_intruders *self, const peri_system *system, const peri_columns *heavy,
                         const peri_columns *tile, double time);

void peri_intruders_tell(peri_intruders *self, const peri_system *system);

/* The sieve for contacts of many particles with a few bodies. Whatever touches within a step is at
 * most half a step's way from touching at one of its ends. */
#pragma once

#include "model/hook.h"

enum { PERI_MOST_OBSTACLES = 64 };

/* Half a step's way, by the step times the speed and its square times the acceleration. The
 * margins over 1/2 and 1/8 allow for a fall onto a point mass. */
#define PERI_HALF_DRIFT 0.6
#define PERI_HALF_FALL 0.5

static inline double peri_half_way(const peri_leg *leg, size_t row) {
    double speed2 = 0, pull2 = 0;
    for (int end = 0; end < 2; end++) {
        const peri_columns *columns = end ? leg->after : leg->before;
        const peri_vec3 v = peri_get(columns->v, row), a = peri_get(columns->a, row);
        speed2 = peri_max(speed2, peri_dot(v, v));
        pull2 = peri_max(pull2, peri_dot(a, a));
    }
    const double h = fabs(leg->step);
    return h * (PERI_HALF_DRIFT * sqrt(speed2) + PERI_HALF_FALL * h * sqrt(pull2));
}

typedef struct peri_obstacle {
    peri_vec3 ends[2];
    double span; /* its reach and its half way */
} peri_obstacle;

typedef struct peri_mark {
    size_t row;
    uint64_t obstacles; /* a bit for each that it may touch */
} peri_mark;

/* Lists the rows of a tile that may touch any obstacle, and returns their number. `reach` is
 * padded, and negative for the rows to pass over. */
typedef size_t peri_mark_near(const peri_leg *tile, const double *reach,
                              const peri_obstacle *obstacles, size_t count, peri_mark *marks);

#include "scene/equilibrium/disk_centring.h"

#include "model/divided.h"

#include <complex.h>
#include <string.h>

/* Keeps the equations regular where all particles have one angular speed. */
#define COUPLING 0.999

/* Positions x and velocities v in the plane are complex numbers, which take two sums. */
enum { X, V = X + 2, XV = V + 2, XX = XV + 2, VV, SUMS };

typedef struct centring {
    const peri_columns *columns;
    double complex by_x, by_v;
} centring;

static double complex planar(double *const column[3], size_t i) {
    return column[0][i] + I * column[1][i];
}

static void terms_of(const void *context, size_t row, double *terms) {
    const peri_columns *columns = context;
    const double complex x = planar(columns->x, row), v = planar(columns->v, row);
    memcpy(terms, (double complex[]){x, v, x * conj(v)}, XX * sizeof *terms);
    terms[XX] = creal(x * conj(x));
    terms[VV] = creal(v * conj(v));
}

static void turn_rows(const void *context, size_t first, size_t end) {
    const centring *job = context;
    const peri_columns *columns = job->columns;
    for (size_t i = first; i < end; i++) {
        const double complex x = planar(columns->x, i), v = planar(columns->v, i);
        const double complex turn = cexp(I * cimag(conj(job->by_x) * x + conj(job->by_v) * v));
        columns->x[0][i] = creal(turn * x);
        columns->x[1][i] = cimag(turn * x);
        columns->v[0][i] = creal(turn * v);
        columns->v[1][i] = cimag(turn * v);
    }
}

/* The least angles that do it are linear in x and v. Averaged over azimuth, they change the sum of
 * x by -(by_x xx + by_v xv) / 2, and that of v likewise. */
void peri_disk_centre(const peri_columns *columns) {
    double sums[SUMS] = {0};
    peri_sum_columns(sums, SUMS, 0, columns, terms_of, columns);
    const double complex x = sums[X] + I * sums[X + 1], v = sums[V] + I * sums[V + 1],
                         xv = COUPLING * (sums[XV] + I * sums[XV + 1]);
    const double determinant = sums[XX] * sums[VV] - creal(xv * conj(xv));
    if (isnormal(determinant))
        peri_for_rows(columns->count, turn_rows,
                      &(centring){columns, 2 * (x * sums[VV] - v * xv) / determinant,
                                  2 * (v * sums[XX] - x * conj(xv)) / determinant});
}

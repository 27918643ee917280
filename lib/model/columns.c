/* Allocates, slices and copies the particle columns of one role. */
#include "model/copies.h"

#include "base/memory.h"
#include "base/rows.h"

#include <string.h>

/* x, v, a, mass and id share one block with the radius, and with the group, which comes last and is
 * half as wide. */
enum { WIDE_COLUMNS = 11 };

/* Staggered by a tile and a cache line, so that a tile's columns spread over all cache sets. */
static size_t column_stride(size_t count) {
    const size_t page = 2 * (size_t)PERI_TILE, line = 8;
    return (count <= PERI_TILE ? peri_padded(count) : (count / page + 1) * page + PERI_TILE) + line;
}

peri_status peri_columns_create(peri_columns *columns, size_t count, bool with_radius,
                                peri_error *error) {
    *columns = (peri_columns){0};
    if (count > SIZE_MAX / 2)
        return PERI_FAIL(error, "out of memory for %zu particles", count);
    const size_t stride = column_stride(count);
    const size_t wide = WIDE_COLUMNS + with_radius;
    double *block = peri_alloc(stride, wide * sizeof(double) + sizeof *columns->group, error);
    PERI_NEED(block);
    columns->count = count;
    for (size_t k = 0; k < 3; k++) {
        columns->x[k] = block + k * stride;
        columns->v[k] = block + (3 + k) * stride;
        columns->a[k] = block + (6 + k) * stride;
    }
    columns->mass = block + 9 * stride;
    columns->id = (void *)(block + 10 * stride);
    columns->group = (void *)(block + wide * stride);
    columns->radius = with_radius ? block + WIDE_COLUMNS * stride : NULL;
    return PERI_OK;
}

peri_status peri_columns_require(peri_columns *columns, size_t count, peri_error *error) {
    if (columns->x[0] && column_stride(count) <= (size_t)(columns->x[1] - columns->x[0]))
        return PERI_OK;
    peri_columns_free(columns); /* particles have entered since */
    return peri_columns_create(columns, count, false, error);
}

void peri_columns_free(peri_columns *columns) {
    peri_free(columns->x[0]);
    peri_free(columns->index);
    for (size_t k = 0; k < PERI_MAX_EXTRAS; k++)
        if (columns->extra[k])
            peri_free(columns->extra[k]);
    *columns = (peri_columns){0};
}

double peri_bytes_per_particle(bool with_radius) {
    return (double)((WIDE_COLUMNS + with_radius) * sizeof(double) + sizeof(int32_t));
}

static double *optional_offset(double *column, size_t first) {
    return column ? column + first : NULL;
}

peri_columns peri_columns_slice(const peri_columns *columns, size_t first, size_t count) {
    peri_columns slice = {.count = count,
                          .mass = columns->mass + first,
                          .radius = optional_offset(columns->radius, first),
                          .shape = optional_offset(columns->shape, first),
                          .gone = optional_offset(columns->gone, first),
                          .id = columns->id + first,
                          .group = columns->group + first,
                          .index = columns->index ? columns->index + first : NULL};
    for (size_t k = 0; k < 3; k++) {
        slice.x[k] = columns->x[k] + first;
        slice.v[k] = columns->v[k] + first;
        slice.a[k] = columns->a[k] + first;
        slice.spin[k] = optional_offset(columns->spin[k], first);
        slice.dx[k] = optional_offset(columns->dx[k], first);
        slice.dv[k] = optional_offset(columns->dv[k], first);
        slice.da[k] = optional_offset(columns->da[k], first);
    }
    for (size_t k = 0; k < 4; k++)
        slice.turn[k] = optional_offset(columns->turn[k], first);
    for (size_t k = 0; k < PERI_MAX_EXTRAS && columns->extra[k]; k++)
        slice.extra[k] = optional_offset(columns->extra[k], first);
    return slice;
}

peri_columns peri_columns_with_motion(const peri_columns *columns, const peri_columns *motion) {
    peri_columns view = *columns;
    for (size_t k = 0; k < 3; k++) {
        view.x[k] = motion->x[k];
        view.v[k] = motion->v[k];
        view.a[k] = motion->a[k];
        view.dx[k] = motion->dx[k];
        view.dv[k] = motion->dv[k];
        view.da[k] = motion->da[k];
    }
    return view;
}

peri_columns peri_tangent_of(const peri_columns *columns) {
    peri_columns view = *columns;
    for (size_t k = 0; k < 3; k++) {
        view.x[k] = columns->dx[k];
        view.v[k] = columns->dv[k];
        view.a[k] = columns->da[k];
    }
    peri_drop_tangent(&view);
    return view;
}

size_t peri_columns_list(const peri_columns *rows, peri_column list[PERI_MOST_COLUMNS]) {
    size_t count = 0;
    for (size_t k = 0; k < 3; k++) {
        list[count++] = (peri_column){rows->x[k], sizeof(double)};
        list[count++] = (peri_column){rows->v[k], sizeof(double)};
    }
    list[count++] = (peri_column){rows->mass, sizeof(double)};
    list[count++] = (peri_column){rows->id, sizeof *rows->id};
    list[count++] = (peri_column){rows->group, sizeof *rows->group};
    if (rows->index)
        list[count++] = (peri_column){rows->index, sizeof *rows->index};
    if (rows->radius)
        list[count++] = (peri_column){rows->radius, sizeof(double)};
    for (size_t k = 0; k < PERI_MAX_EXTRAS; k++)
        if (rows->extra[k])
            list[count++] = (peri_column){rows->extra[k], sizeof(double)};
    return count;
}

static void close_gaps(void *column, size_t size, size_t rows, const size_t *gaps, size_t count) {
    char *bytes = column;
    for (size_t k = 0; bytes && k < count; k++) {
        const size_t first = gaps[k] + 1, end = k + 1 < count ? gaps[k + 1] : rows;
        memmove(bytes + (first - k - 1) * size, bytes + first * size, (end - first) * size);
    }
}

void peri_columns_remove(peri_columns *columns, const size_t *indices, size_t count) {
    peri_column list[PERI_MOST_COLUMNS];
    for (size_t k = 0, listed = peri_columns_list(columns, list); k < listed; k++)
        close_gaps(list[k].values, list[k].size, columns->count, indices, count);
    for (size_t k = 0; k < 3; k++)
        close_gaps(columns->a[k], sizeof(double), columns->count, indices, count);
    columns->count -= count;
}

void peri_columns_copy_rows(const peri_columns *to, size_t to_row, const peri_columns *from,
                            size_t from_row, size_t count) {
#define COPY(column)                                                                               \
    memmove(to->column + to_row, from->column + from_row, count * sizeof *to->column)
    if (count == 0)
        return;
    for (size_t k = 0; k < 3; k++) {
        COPY(x[k]);
        COPY(v[k]);
        COPY(a[k]);
    }
    COPY(mass);
    COPY(id);
    COPY(group);
    if (to->index && from->index)
        COPY(index);
    if (to->radius && from->radius)
        COPY(radius);
    for (size_t k = 0; k < PERI_MAX_EXTRAS && to->extra[k] && from->extra[k]; k++)
        COPY(extra[k]);
#undef COPY
}

static size_t heaviest_among(const double *mass, size_t first, size_t end) {
    size_t heaviest = first;
    for (size_t i = first + 1; i < end; i++)
        heaviest = mass[i] > mass[heaviest] ? i : heaviest;
    return heaviest;
}

typedef struct heaviest_job {
    const double *mass;
    size_t *row;
} heaviest_job;

static void offer_heaviest(const void *context, size_t first, size_t end) {
    const heaviest_job *job = context;
    const size_t own = heaviest_among(job->mass, first, end);
#pragma omp critical(peri_heaviest)
    if (own < *job->row ? job->mass[own] >= job->mass[*job->row]
                        : job->mass[own] > job->mass[*job->row])
        *job->row = own;
}

size_t peri_heaviest(const peri_columns *columns) {
    if (columns->count < PERI_MANY_ROWS)
        return heaviest_among(columns->mass, 0, columns->count);
    size_t row = 0;
    peri_share_rows(columns->count, offer_heaviest, &(heaviest_job){columns->mass, &row});
    return row;
}

static void mass_term(const void *mass, size_t row, double *term) {
    *term = ((const double *)mass)[row];
}

double peri_total_mass(const peri_columns *columns) {
    return peri_sum_of_columns(columns, mass_term, columns->mass);
}

/* Offsets from the first value keep the digits of a scene far from the origin, and make the
 * barycentre of one body exactly that body. */
static peri_vec3 mean_of(peri_vec3 first, const double moment[3], double mass) {
    return peri_add(first, (peri_vec3){moment[0] / mass, moment[1] / mass, moment[2] / mass});
}

enum { MASS, POSITION, VELOCITY = POSITION + 3, MOMENTS = VELOCITY + 3 };

typedef struct moment_job {
    const peri_columns *columns;
    double x[3], v[3]; /* of the first particle */
} moment_job;

static inline void moment_terms(const void *context, size_t row, double *terms) {
    const moment_job *job = context;
    const peri_columns *columns = job->columns;
    const double mass = terms[MASS] = columns->mass[row];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        terms[POSITION + k] = mass * (columns->x[k][row] - job->x[k]);
        terms[VELOCITY + k] = mass * (columns->v[k][row] - job->v[k]);
    }
}

double peri_barycentre(const peri_columns *columns, peri_state *centre) {
    double sums[MOMENTS];
    const peri_state first = columns->comm    ? peri_first_particle(columns).state
                             : columns->count ? peri_state_of(columns, 0)
                                              : (peri_state){0};
    const moment_job job = {
        columns, {first.x.x, first.x.y, first.x.z}, {first.v.x, first.v.y, first.v.z}};
    peri_sum_columns(sums, MOMENTS, 1, columns, moment_terms, &job);
    const double mass = sums[MASS];
    *centre = mass > 0 ? (peri_state){mean_of(first.x, sums + POSITION, mass),
                                      mean_of(first.v, sums + VELOCITY, mass)}
                       : (peri_state){0};
    return mass;
}

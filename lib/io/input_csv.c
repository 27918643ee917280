/* A table with a header line and one particle in each row. */
#include "io/csv.h"
#include "io/input_kind.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum quantity { MASS, X, Y, Z, VX, VY, VZ, ID, RADIUS, QUANTITIES } quantity;

static const char *const names[QUANTITIES] = {"mass", "x",  "y",  "z",     "vx",
                                              "vy",   "vz", "id", "radius"};

#define HEADER_ADVICE "the header is mass,x,y,z,vx,vy,vz in any order, and may add id and radius"

typedef struct header {
    size_t count;
    quantity columns[QUANTITIES];
    bool has[QUANTITIES];
} header;

static bool detect(const char *head, size_t count) {
    return !memchr(head, '\0', count);
}

static peri_status refuse_name(const peri_csv *table, size_t index, peri_error *error) {
    const char *cell = table->cells[index];
    if (table->count == 1 && strpbrk(cell, "; \t"))
        return PERI_CSV_REFUSE(table, index, error,
                               "\"%.60s\" has no commas; separate the cells by commas, not "
                               "semicolons or blanks: " HEADER_ADVICE,
                               cell);
    if (*cell && strchr("0123456789+-.", *cell))
        return PERI_CSV_REFUSE(table, index, error,
                               "found \"%.40s\" before any header; " HEADER_ADVICE, cell);
    peri_guess guess = {.word = cell};
    for (quantity q = 0; q < QUANTITIES; q++)
        peri_guess_offer(&guess, names[q]);
    if (guess.best)
        return PERI_CSV_REFUSE(table, index, error, "unknown column \"%s\"; did you mean \"%s\"?",
                               cell, guess.best);
    return PERI_CSV_REFUSE(table, index, error, "unknown column \"%.40s\"; " HEADER_ADVICE, cell);
}

static peri_status read_header(peri_csv *table, header *found, peri_error *error) {
    *found = (header){0};
    PERI_TRY(peri_csv_next(table, error));
    if (table->count == 0)
        return PERI_REFUSE(error, "%s: the file has no header; " HEADER_ADVICE, table->path);
    for (size_t i = 0; i < table->count; i++) {
        quantity q = 0;
        while (q < QUANTITIES && strcasecmp(table->cells[i], names[q]) != 0)
            q++;
        if (q == QUANTITIES)
            return refuse_name(table, i, error);
        if (found->has[q])
            return PERI_CSV_REFUSE(table, i, error, "\"%s\" stands twice; remove one", names[q]);
        found->has[q] = true;
        found->columns[found->count++] = q;
    }
    for (quantity q = MASS; q <= VZ; q++)
        if (!found->has[q])
            return PERI_CSV_REFUSE(table, table->count, error,
                                   "the column \"%s\" is missing; " HEADER_ADVICE, names[q]);
    return PERI_OK;
}

static peri_status count_rows(peri_csv *table, peri_input_survey *survey, peri_error *error) {
    header layout;
    PERI_TRY(read_header(table, &layout, error));
    survey->has_ids = layout.has[ID];
    survey->has_radius = layout.has[RADIUS];
    for (;; survey->count[PERI_HEAVY]++) {
        PERI_TRY(peri_csv_next_row(table, layout.count, error));
        if (table->count == 0)
            return PERI_OK;
    }
}

static peri_status inspect(const peri_input_request *request, peri_input_survey *survey,
                           peri_error *error) {
    peri_csv table;
    peri_status status = peri_csv_open(&table, request->path, error);
    if (status == PERI_OK)
        status = count_rows(&table, survey, error);
    peri_csv_close(&table);
    if (status == PERI_OK)
        (void)peri_input_conversion(request, NULL);
    return status;
}

static peri_status read_id(const peri_csv *table, size_t index, uint64_t *id, peri_error *error) {
    const char *cell = table->cells[index];
    char *end;
    errno = 0;
    *id = strtoull(cell, &end, 10);
    if (*cell < '0' || *cell > '9' || *end || errno)
        return PERI_CSV_REFUSE(table, index, error,
                               "id is \"%.40s\"; write a whole number from 0 to 2^64 - 1 in "
                               "plain digits",
                               cell);
    return PERI_OK;
}

static peri_status read_real(const peri_csv *table, size_t index, quantity q, double factor,
                             double *value, peri_error *error) {
    const char *cell = table->cells[index];
    char *end;
    *value = factor * strtod(cell, &end);
    if (*end || !isfinite(*value) || strpbrk(cell, "xX"))
        return PERI_CSV_REFUSE(table, index, error,
                               "%s is \"%.40s\"; write a finite number, such as -1.5e3", names[q],
                               cell);
    if (*value < 0 && (q == MASS || q == RADIUS))
        return PERI_CSV_REFUSE(table, index, error, "%s is %.40s, but cannot be negative", names[q],
                               cell);
    return PERI_OK;
}

static peri_status read_row(const peri_csv *table, const header *layout, peri_input_scale scale,
                            const peri_columns *into, size_t row, peri_error *error) {
    double *const columns[QUANTITIES] = {into->mass, into->x[0], into->x[1],
                                         into->x[2], into->v[0], into->v[1],
                                         into->v[2], NULL,       into->radius};
    for (size_t i = 0; i < layout->count; i++) {
        const quantity q = layout->columns[i];
        const double factor = q == MASS            ? scale.mass
                              : q >= VX && q <= VZ ? scale.speed
                                                   : scale.length;
        if (*table->cells[i] == '\0')
            return PERI_CSV_REFUSE(table, i, error, "the cell for %s is empty; write a number",
                                   names[q]);
        PERI_TRY(q == ID ? read_id(table, i, &into->id[row], error)
                         : read_real(table, i, q, factor, &columns[q][row], error));
    }
    return PERI_OK;
}

static peri_status read_rows(peri_csv *table, const peri_input_survey *survey,
                             peri_input_scale scale, const peri_columns *into, peri_error *error) {
    header layout;
    PERI_TRY(read_header(table, &layout, error));
    const bool alike =
        layout.has[ID] == survey->has_ids && layout.has[RADIUS] == survey->has_radius;
    for (size_t row = 0; alike; row++) {
        PERI_TRY(peri_csv_next_row(table, layout.count, error));
        const bool ended = table->count == 0;
        if (ended != (row == survey->count[PERI_HEAVY]))
            break;
        if (ended)
            return PERI_OK;
        PERI_TRY(read_row(table, &layout, scale, into, row, error));
    }
    return PERI_REFUSE(error, "%s: " PERI_INPUT_CHANGED, table->path);
}

static peri_status read_particles(const peri_input_request *request,
                                  const peri_input_survey *survey, const peri_columns into[2],
                                  peri_error *error) {
    peri_csv table;
    peri_status status = peri_csv_open(&table, request->path, error);
    if (status == PERI_OK)
        status = read_rows(&table, survey, peri_input_conversion(request, NULL), &into[PERI_HEAVY],
                           error);
    peri_csv_close(&table);
    return status;
}

const peri_input_kind peri_input_csv = {detect, inspect, read_particles};

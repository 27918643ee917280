/* Comma-separated text, one line of cells at a time. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct peri_csv {
    const char *path;
    FILE *stream;
    size_t line_number;
    char *line;
    size_t line_capacity;
    size_t count, capacity;
    char **cells; /* without their quotes and the blanks around them */
} peri_csv;

/* Close the table also after a failure. */
PERI_MUST_USE peri_status peri_csv_open(peri_csv *table, const char *path, peri_error *error);
void peri_csv_close(peri_csv *table);

/* Moves on to the next line that is neither blank nor a comment. At the end, `count` is 0. */
PERI_MUST_USE peri_status peri_csv_next(peri_csv *table, peri_error *error);

/* The same, and refuses a line that has not `width` cells. */
PERI_MUST_USE peri_status peri_csv_next_row(peri_csv *table, size_t width, peri_error *error);

/* Refuses the cell at `index` of the present line, as "stars.csv:12: column 3: message". */
#define PERI_CSV_REFUSE(table, index, error, format, ...)                                          \
    PERI_REFUSE(error, "%s:%zu: column %zu: " format, (table)->path, (table)->line_number,         \
                (size_t)(index) + 1, __VA_ARGS__)

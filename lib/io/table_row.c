/* The values in a row of a table. */
#include "base/decimal.h"
#include "io/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

/* Only among semicolons is a point in doubt: they come from lands that write 1.234,5. */
static void note_mark(peri_table_file *table, size_t index, const char *mark) {
    const char *text = table->csv.cells[index].text;
    if ((*mark == '.' && table->csv.delimiter != ';') ||
        !peri_csv_may_group_thousands(text, mark)) {
        table->mark = *mark;
        table->mark_line = table->csv.lines.number;
    } else if (!table->doubt.line) {
        table->doubt.line = table->csv.lines.number;
        table->doubt.index = index;
        table->doubt.mark = *mark;
        (void)snprintf(table->doubt.text, sizeof table->doubt.text, "%s", text);
    }
}

static peri_status refuse_number(const peri_table_file *table, peri_quantity q, peri_error *error) {
    const size_t index = table->columns[q].index;
    const peri_csv_cell cell = table->csv.cells[index];
    const char *name = peri_quantity_name(q), *end = cell.text + cell.length;
    const char mark = (char)(table->mark ? table->mark : table->doubt.mark);
    double value;
    if (cell.length == 0)
        return PERI_CSV_REFUSE(&table->csv, index, error,
                               "the cell for %s is empty; write a number", name);
    if (mark && strchr(cell.text, mark == '.' ? ',' : '.') &&
        peri_decimal_read(cell.text, end, mark == '.' ? ',' : '.', &value) == end)
        return PERI_CSV_REFUSE(&table->csv, index, error,
                               "%s is \"%.40s\", but the decimal mark is a %s elsewhere; use one "
                               "mark, and none to group thousands",
                               name, cell.text, mark == '.' ? "point" : "comma");
    return PERI_CSV_REFUSE(&table->csv, index, error,
                           "%s is \"%.40s\"; write a finite number, such as -1.5e3, with no unit "
                           "and no mark to group thousands",
                           name, cell.text);
}

static peri_status read_real(peri_table_file *table, peri_quantity q, double *value,
                             peri_error *error) {
    const peri_table_column *column = &table->columns[q];
    const peri_csv_cell cell = table->csv.cells[column->index];
    const char *end = cell.text + cell.length;
    const char *found = table->mark ? NULL : strpbrk(cell.text, ".,");
    const char mark = (char)(table->mark         ? table->mark
                             : table->doubt.mark ? table->doubt.mark
                             : found             ? *found
                                                 : '.');
    if (peri_decimal_read(cell.text, end, mark, value) != end || !isfinite(*value))
        return refuse_number(table, q, error);
    if (found)
        note_mark(table, column->index, found);
    *value *= column->factor;
    if (!isfinite(*value))
        return PERI_CSV_REFUSE(&table->csv, column->index, error,
                               "%s is %.40s, which is too large for the run's units",
                               peri_quantity_name(q), cell.text);
    if (q <= PERI_COLUMN_RADIUS && *value < 0)
        return PERI_CSV_REFUSE(&table->csv, column->index, error,
                               "%s is %.40s, but cannot be negative", peri_quantity_name(q),
                               cell.text);
    return PERI_OK;
}

/* NumPy writes ids as reals. A spreadsheet's 1.23457E+11 has lost digits, and is refused. */
static bool read_id_as_real(peri_csv_cell cell, char mark, uint64_t *id) {
    const char *end = cell.text + cell.length, *point = strchr(cell.text, mark);
    double value;
    if (peri_decimal_read(cell.text, end, mark, &value) != end || !(value >= 0 && value < 0x1p53) ||
        value != floor(value) || (point && peri_csv_may_group_thousands(cell.text, point)))
        return false;
    *id = (uint64_t)value;
    return value < pow(10, (double)strspn(cell.text, DIGITS ".,") - (point != NULL));
}

static peri_status read_id(const peri_table_file *table, uint64_t *id, peri_error *error) {
    const size_t index = table->columns[PERI_COLUMN_ID].index;
    const peri_csv_cell cell = table->csv.cells[index];
    char *end;
    errno = 0;
    *id = strtoull(cell.text, &end, 10);
    if ((*cell.text >= '0' && *cell.text <= '9' && !*end && !errno) ||
        read_id_as_real(cell, strchr(cell.text, ',') ? ',' : '.', id))
        return PERI_OK;
    return PERI_CSV_REFUSE(&table->csv, index, error,
                           "id is \"%.40s\"; write a whole number from 0 to 2^64 - 1 in plain "
                           "digits, or call the column name",
                           cell.text);
}

static peri_status read_role(const peri_table_file *table, peri_role *role, peri_error *error) {
    const size_t index = table->columns[PERI_COLUMN_ROLE].index;
    const char *text = table->csv.cells[index].text;
    *role = strcasecmp(text, "light") == 0 ? PERI_LIGHT : PERI_HEAVY;
    if (*role == PERI_HEAVY && strcasecmp(text, "heavy") != 0)
        return PERI_CSV_REFUSE(&table->csv, index, error, "role is \"%.40s\"; write heavy or light",
                               text);
    const peri_input_request *request = table->request;
    if (*role == PERI_HEAVY && !request->has_role && !request->has_mass &&
        !peri_table_has(table, PERI_COLUMN_MASS))
        return PERI_CSV_REFUSE(&table->csv, index, error, "%s",
                               "a heavy particle needs a mass; add that column, or give the group "
                               "a `mass` to share");
    return PERI_OK;
}

peri_status peri_table_read_row(peri_table_file *table, peri_table_row *row, peri_error *error) {
    PERI_TRY(peri_csv_split_row(&table->csv, table->width, error));
    for (size_t k = 0; k < table->used_count; k++) {
        const peri_quantity q = table->used[k];
        if (q < PERI_COLUMN_ID)
            PERI_TRY(read_real(table, q, &row->values[q], error));
        else if (q == PERI_COLUMN_ID)
            PERI_TRY(read_id(table, &row->id, error));
        else if (q == PERI_COLUMN_ROLE)
            PERI_TRY(read_role(table, &row->role, error));
    }
    return table->has_elements ? peri_table_check_orbit(table, row, error) : PERI_OK;
}

static const char *pass_spaces(const char *text, bool and_tabs) {
    while (*text == ' ' || (and_tabs && *text == '\t'))
        text++;
    return text;
}

/* These two return the end of the cell, or NULL. */
static const char *skim_other(const char *text, char delimiter) {
    const char stops[] = {delimiter, '\t', '"', '#', '[', '(', '\0'};
    const size_t length = strcspn(text, stops);
    return length > 0 || delimiter != ' ' ? text + length : NULL;
}

static const char *skim_value(const peri_table_file *table, peri_quantity q, const char *text,
                              peri_table_row *row) {
    const char *const start = text;
    if (q == PERI_COLUMN_ID) {
        for (row->id = 0; *text >= '0' && *text <= '9'; text++)
            row->id = 10 * row->id + (uint64_t)(*text - '0');
        return text > start && text - start <= 19 ? text : NULL;
    }
    double value = 0;
    text = peri_decimal_read(text, table->csv.lines.line + table->csv.lines.length, table->mark,
                             &value);
    row->values[q] = value * table->columns[q].factor;
    return isfinite(row->values[q]) && (q > PERI_COLUMN_RADIUS || value >= 0) ? text : NULL;
}

bool peri_table_skim_row(const peri_table_file *table, peri_table_row *row) {
    const char delimiter = table->csv.delimiter, *text = table->csv.lines.line;
    if (!table->mark || table->mark == delimiter || table->has_elements ||
        peri_table_has(table, PERI_COLUMN_ROLE))
        return false;
    text = pass_spaces(text, delimiter != '\t');
    for (size_t index = 0, k = 0;; index++) {
        const bool used = k < table->used_count && table->columns[table->used[k]].index == index;
        const peri_quantity q = used ? table->used[k++] : PERI_SKIPPED;
        const char *end = q == PERI_SKIPPED || q == PERI_COLUMN_NAME
                              ? skim_other(text, delimiter)
                              : skim_value(table, q, text, row);
        if (!end)
            return false;
        text = pass_spaces(end, delimiter != '\t');
        if (index + 1 == table->width)
            return !*text;
        if (delimiter == ' ' ? text == end : *text != delimiter)
            return false;
        if (delimiter != ' ')
            text = pass_spaces(text + 1, delimiter != '\t');
    }
}

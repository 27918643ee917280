/* The first pass over a table. It reads the leading rows and those that it must, and counts the
 * rest. */
#include "base/decimal.h"
#include "io/table.h"
#include "model/angle.h"

#include <stdlib.h>
#include <string.h>

enum { LEADING_ROWS = 100, TELLING_DECIMALS = 4 };

typedef struct named_row {
    const char *name;
    size_t line, label;
    peri_role role;
} named_row;

typedef struct pass {
    peri_table_file *table;
    peri_input_survey *survey;
    size_t rows;
    size_t tail; /* what follows the decimal mark in the last cell, if alike in the leading rows */
    bool unmarked_angles, fractional_angle; /* the first holds while none is above 2 pi */
    char first_time[32];
    size_t other_time; /* the first line with another */
    size_t name_capacity;
    named_row *names;
} pass;

static peri_status add_name(pass *in, const peri_table_row *row, peri_error *error) {
    const peri_table_file *table = in->table;
    peri_catalog *catalog = &in->survey->catalog;
    const size_t index = table->columns[PERI_COLUMN_NAME].index, label = catalog->label_count;
    const char *name = table->csv.cells[index].text;
    if (!*name)
        return PERI_OK;
    if (!peri_is_utf8(name))
        return PERI_CSV_REFUSE(&table->csv, index, error, "%s",
                               "the name is not in UTF-8; save the file in that encoding");
    const uint64_t id = in->survey->has_ids ? row->id : in->survey->count[row->role] + 1;
    PERI_TRY(peri_reserve(&in->names, &in->name_capacity, label + 1, sizeof *in->names, error));
    PERI_TRY(peri_catalog_add_label(catalog, id, name, error));
    in->names[label] =
        (named_row){catalog->labels[label].name, table->csv.lines.number, label, row->role};
    return PERI_OK;
}

static int compare_names(const void *a, const void *b) {
    const named_row *left = a, *right = b;
    const int order = strcmp(left->name, right->name);
    return order ? order : (left->line > right->line) - (left->line < right->line);
}

static peri_status finish_names(const pass *in, peri_error *error) {
    const peri_input_survey *survey = in->survey;
    const size_t count = in->names ? survey->catalog.label_count : 0;
    if (count > 0)
        qsort(in->names, count, sizeof *in->names, compare_names);
    for (size_t k = 0; k < count; k++) {
        const named_row *row = &in->names[k];
        if (k > 0 && strcmp(row[-1].name, row->name) == 0)
            return PERI_CSV_REFUSE_AT(&in->table->csv, row->line,
                                      in->table->columns[PERI_COLUMN_NAME].index, error,
                                      "line %zu has the name \"%.60s\" too; change one, or skip "
                                      "the column with `columns`",
                                      row[-1].line, row->name);
        if (!survey->has_ids && row->role == PERI_LIGHT)
            survey->catalog.labels[row->label].id += survey->count[PERI_HEAVY];
    }
    return PERI_OK;
}

static void watch_angles(pass *in, const peri_table_row *row) {
    for (peri_quantity q = PERI_COLUMN_INCLINATION; q <= PERI_COLUMN_MEAN_LONGITUDE; q++) {
        in->unmarked_angles &=
            !*in->table->columns[q].unit && fabs(row->values[q]) < 2.01 * PERI_PI;
        in->fractional_angle |= row->values[q] != floor(row->values[q]);
    }
}

static void watch_time(pass *in) {
    const peri_table_file *table = in->table;
    if (!table->time.present || in->other_time)
        return;
    const char *text = table->csv.cells[table->time.index].text;
    if (in->rows == 0)
        (void)snprintf(in->first_time, sizeof in->first_time, "%.31s", text);
    else if (strncmp(text, in->first_time, sizeof in->first_time - 1) != 0)
        in->other_time = table->csv.lines.number;
}

/* A column q may as well be a mass ratio. The slack is that of elements with three decimals. */
static peri_status compare_sizes(const peri_table_file *table, const peri_table_row *row,
                                 peri_error *error) {
    if (!table->spare_axis.present)
        return PERI_OK;
    const peri_table_column *own = &table->columns[PERI_COLUMN_PERIAPSIS];
    const peri_csv_cell cell = table->csv.cells[table->spare_axis.index];
    const char *end = cell.text + cell.length;
    const double q = row->values[PERI_COLUMN_PERIAPSIS] / own->factor;
    double a;
    if (!cell.length ||
        peri_decimal_read(cell.text, end, table->mark == ',' ? ',' : '.', &a) != end ||
        fabs(fabs(a * (1 - row->values[PERI_COLUMN_E])) - q) <= 0.05 * q + 1e-3 * fabs(a))
        return PERI_OK;
    return PERI_CSV_REFUSE(&table->csv, own->index, error,
                           "the periapsis %g does not go with a = %g and e = %g; call one of the "
                           "two skip, in the header or in `columns`",
                           q, a, row->values[PERI_COLUMN_E]);
}

/* A file that was cut within its last number still has a whole row. Where the other rows are of
 * one format, that shows. */
static peri_status watch_last_cell(pass *in, peri_error *error) {
    const peri_table_file *table = in->table;
    const size_t index = table->width - 1;
    const peri_quantity q = table->used[table->used_count - 1];
    if (table->columns[q].index != index || q >= PERI_COLUMN_ID)
        return PERI_OK;
    const char *text = table->csv.cells[index].text;
    const size_t tail = strlen(text + strcspn(text, ".,"));
    if (!table->csv.lines.unfinished || in->rows == 0) {
        in->tail = in->rows == 0 || tail == in->tail ? tail : 0;
        return PERI_OK;
    }
    if (in->rows > 1 && in->tail > TELLING_DECIMALS && tail < in->tail)
        return PERI_CSV_REFUSE(&table->csv, index, error,
                               "the file seems to be truncated: it ends in \"%.40s\", which is "
                               "shorter than the numbers above; if it is whole, end the line",
                               text);
    if (tail != in->tail)
        peri_say(table->request->log, PERI_NOTE,
                 "%s:%zu: the last line has no ending; its \"%.40s\" is taken to be whole",
                 table->request->path, table->csv.lines.number, text);
    return PERI_OK;
}

static peri_status survey_rows(pass *in, peri_error *error) {
    peri_table_file *table = in->table;
    const bool named = peri_table_has(table, PERI_COLUMN_NAME);
    for (peri_table_row row = {0}; table->csv.lines.line; in->rows++) {
        if (in->rows < LEADING_ROWS || !table->mark || named || in->survey->has_roles ||
            table->has_elements || table->csv.lines.unfinished) {
            PERI_TRY(peri_table_read_row(table, &row, error));
            PERI_TRY(watch_last_cell(in, error));
            PERI_TRY(compare_sizes(table, &row, error));
            watch_angles(in, &row);
            watch_time(in);
        }
        if (named)
            PERI_TRY(add_name(in, &row, error));
        in->survey->count[row.role]++;
        in->survey->file_mass[row.role] += table->has_elements ? row.values[PERI_COLUMN_MASS] : 0;
        PERI_TRY(peri_csv_next_line(&table->csv, error));
    }
    return finish_names(in, error);
}

static peri_status settle_doubts(const pass *in, peri_error *error) {
    peri_table_file *table = in->table;
    const peri_input_request *request = table->request;
    if (table->count_line && table->stated_count != in->rows)
        return PERI_CSV_REFUSE_AT(&table->csv, table->count_line, 0, error,
                                  "this line counts %zu rows, but the file has %zu; if none is "
                                  "lost, mend the line or put # before it",
                                  table->stated_count, in->rows);
    if (!table->mark && table->doubt.line) {
        const char *mark = table->doubt.mark == ',' ? "comma" : "point";
        if (table->csv.delimiter != ';' || table->doubt.mark != ',')
            return PERI_CSV_REFUSE_AT(&table->csv, table->doubt.line, table->doubt.index, error,
                                      "the %s in \"%s\" may be a decimal mark or group thousands; "
                                      "set `decimal: %s`, or write the numbers without grouping",
                                      mark, table->doubt.text, mark);
        table->mark = ',';
        peri_say(request->log, PERI_NOTE, "%s:%zu: the comma in \"%s\" is taken as a decimal mark",
                 request->path, table->doubt.line, table->doubt.text);
    }
    if (in->unmarked_angles && in->fractional_angle)
        peri_say(request->log, PERI_WARNING,
                 "%s: the angles are taken as degrees, though none is above 2 pi; head their "
                 "columns as in \"inclination [rad]\" or \"inclination [deg]\"",
                 request->path);
    if (table->used[0] >= PERI_COLUMN_ID && table->csv.numbered_comment > table->header_line)
        peri_say(request->log, PERI_WARNING,
                 "%s:%zu: the line is taken as a comment; if it is a row, quote its first cell",
                 request->path, table->csv.numbered_comment);
    if (in->other_time)
        peri_say(request->log, PERI_WARNING,
                 "%s:%zu: column %zu gives this row another time than the first, but all rows are "
                 "taken to hold at the start of the run; keep the rows of one time",
                 request->path, in->other_time, table->time.index + 1);
    if (table->title_count && !table->header_line)
        peri_say(request->log, PERI_NOTE, "%s: %zu %s of text above the rows %s skipped",
                 request->path, table->title_count, table->title_count > 1 ? "lines" : "line",
                 table->title_count > 1 ? "are" : "is");
    return PERI_OK;
}

static peri_status describe(const peri_table_file *table, peri_input_survey *survey,
                            peri_error *error) {
    const char delimiter = table->csv.delimiter;
    peri_text text = {0};
    peri_text_add(&text, "%s%sparted by %s%s; ", table->csv.lines.gzipped ? "gzipped, " : "",
                  table->csv.lines.utf16 ? "UTF-16, " : "",
                  delimiter == ','    ? "commas"
                  : delimiter == ';'  ? "semicolons"
                  : delimiter == '\t' ? "tabs"
                                      : "blanks",
                  table->mark == ',' ? ", with decimal commas" : "");
    if (table->count_line)
        peri_text_add(&text, "count in line %zu; ", table->count_line);
    if (table->header_line)
        peri_text_add(&text, "header in line %zu; ", table->header_line);
    for (size_t k = 0; k < table->used_count; k++) {
        const peri_table_column *column = &table->columns[table->used[k]];
        const bool degrees = peri_quantity_dimension(table->used[k]) == PERI_ANGLE;
        const char *unit = !*column->unit && degrees ? "deg" : column->unit;
        peri_text_add(&text, "%s%zu %s%s%s%s", k ? ", " : "columns ", column->index + 1,
                      peri_quantity_name(table->used[k]), *unit ? " [" : "", unit,
                      *unit ? "]" : "");
    }
    if (table->width > table->used_count)
        peri_text_add(&text, "; %zu skipped", table->width - table->used_count);
    const peri_status status = peri_text_status(&text, error);
    if (status == PERI_OK)
        (void)snprintf(survey->understood, sizeof survey->understood, "%s", text.data);
    peri_text_free(&text);
    return status;
}

peri_status peri_table_survey(peri_table_file *table, peri_input_survey *survey,
                              peri_error *error) {
    survey->has_ids = peri_table_has(table, PERI_COLUMN_ID);
    survey->has_radius = peri_table_has(table, PERI_COLUMN_RADIUS);
    survey->has_roles = peri_table_has(table, PERI_COLUMN_ROLE);
    survey->has_elements = table->has_elements;
    pass in = {.table = table, .survey = survey, .unmarked_angles = true};
    const peri_status status = survey_rows(&in, error);
    peri_free(in.names);
    PERI_TRY(status);
    PERI_TRY(settle_doubts(&in, error));
    return describe(table, survey, error);
}

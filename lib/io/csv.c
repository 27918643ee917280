#include "io/csv.h"

#include "base/memory.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

peri_status peri_csv_open(peri_csv *table, const char *path, peri_error *error) {
    *table = (peri_csv){.path = path, .stream = fopen(path, "rb")};
    if (!table->stream)
        return PERI_REFUSE(error, "%s: cannot open the file: %s", path, strerror(errno));
    return PERI_OK;
}

void peri_csv_close(peri_csv *table) {
    if (table->stream)
        (void)fclose(table->stream);
    free(table->line);
    peri_free(table->cells);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static char *skip_blanks(char *text) {
    while (is_blank(*text))
        text++;
    return text;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* A spreadsheet's mark for a failed cell looks like a comment, but starts a row. */
static bool is_comment(const char *text) {
    static const char *const marks[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                        "#NUM!", "#NAME?",  "#NULL!"};
    if (*text != '#')
        return false;
    for (size_t i = 0; i < PERI_COUNT_OF(marks); i++)
        if (starts_with(text, marks[i]))
            return false;
    return true;
}

/* Finds the comma, the comment or the end of the line that ends a cell. */
static char *find_delimiter(char *text) {
    for (;; text++) {
        text += strcspn(text, ",#");
        if (*text != '#' || is_blank(text[-1]))
            return text;
    }
}

/* Turns doubled quotes into single ones, in place, up to `*end`. Returns the closing quote. */
static char *unquote(char *text, char **end) {
    for (*end = text; *text; *(*end)++ = *text++) {
        if (*text == '"' && text[1] != '"')
            return text;
        text += *text == '"';
    }
    return NULL;
}

static peri_status split(peri_csv *table, char *text, peri_error *error) {
    for (char delimiter = ','; delimiter == ',';) {
        char *start = skip_blanks(text), *end;
        if (*start == '"') {
            char *closing = unquote(++start, &end);
            if (!closing)
                return PERI_CSV_REFUSE(table, table->count, error,
                                       "the quote before %.40s is not closed", start);
            text = skip_blanks(closing + 1);
            if (*text && *text != ',' && *text != '#')
                return PERI_CSV_REFUSE(table, table->count, error,
                                       "a comma should follow the closing quote, not %.40s", text);
            start = skip_blanks(start);
        } else {
            end = text = find_delimiter(start + (*start == '#'));
        }
        delimiter = *text++;
        while (end > start && is_blank(end[-1]))
            end--;
        *end = '\0';
        PERI_TRY(
            peri_reserve(&table->cells, &table->capacity, table->count + 1, sizeof(char *), error));
        table->cells[table->count++] = start;
    }
    return PERI_OK;
}

/* Takes off the line's ending, and makes sure that no other hides inside it. */
static peri_status trim_line(peri_csv *table, size_t length, peri_error *error) {
    char *line = table->line;
    while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r'))
        line[--length] = '\0';
    const size_t clean = strcspn(line, "\r");
    if (clean == length)
        return PERI_OK;
    return PERI_REFUSE(error,
                       "%s:%zu: byte %zu of the line is a %s; save the file as UTF-8 text whose "
                       "lines end in LF or CRLF",
                       table->path, table->line_number, clean + 1,
                       line[clean] ? "carriage return" : "NUL");
}

peri_status peri_csv_next(peri_csv *table, peri_error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    table->count = 0;
    for (ssize_t length;
         (length = getline(&table->line, &table->line_capacity, table->stream)) > 0;) {
        table->line_number++;
        PERI_TRY(trim_line(table, (size_t)length, error));
        const bool marked = table->line_number == 1 && starts_with(table->line, byte_order_mark);
        char *text = skip_blanks(table->line + (marked ? strlen(byte_order_mark) : 0));
        if (*text && !is_comment(text))
            return split(table, text, error);
    }
    if (!feof(table->stream))
        return PERI_REFUSE(error, "%s:%zu: cannot read the line: %s", table->path,
                           table->line_number + 1, strerror(errno));
    return PERI_OK;
}

peri_status peri_csv_next_row(peri_csv *table, size_t width, peri_error *error) {
    PERI_TRY(peri_csv_next(table, error));
    if (table->count == 0 || table->count == width)
        return PERI_OK;
    const bool is_short = table->count < width;
    return PERI_CSV_REFUSE(table, is_short ? table->count : width, error,
                           "the row is too %s: it has %zu cells and the header has %zu",
                           is_short ? "short" : "long", table->count, width);
}

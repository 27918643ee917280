/* What stands above the rows: titles, comments, the header, a row of units and a count. */
#include "base/decimal.h"
#include "io/table.h"

#include <string.h>
#include <strings.h>

/* Of the lines that might be the header, only the latest are kept. */
enum { CANDIDATES = 8, MOST_COLUMNS = 10000, CELLS_OF_A_ROW = 4 };

typedef struct header {
    size_t line, width, known;
    char delimiter;
    bool commented, whole; /* whole: it names enough for a particle */
    peri_heading *headings;
} header;

typedef struct head {
    peri_table_file *table;
    header candidates[CANDIDATES], given;
    size_t count;
    header *plain; /* the whole header, if it stands in no comment */
    peri_remarks remarks;
    peri_error *error;
} head;

static peri_status read_headings(head *in, const char *text, char delimiter, header *found) {
    peri_csv *csv = &in->table->csv;
    *found = (header){.line = csv->lines.number, .delimiter = delimiter};
    PERI_TRY(peri_csv_try(csv, text, delimiter, true, in->error));
    if (csv->count < 2 || csv->count > MOST_COLUMNS)
        return PERI_OK;
    found->headings = peri_alloc(csv->count, sizeof *found->headings, in->error);
    if (!found->headings)
        return PERI_FAILED;
    bool has[PERI_QUANTITIES] = {0};
    for (size_t i = 0; i < csv->count; i++) {
        const peri_heading heading = peri_heading_read(csv->cells[i].text);
        found->headings[found->width++] = heading;
        found->known += heading.quantity != PERI_SKIPPED;
        has[heading.quantity] = true;
    }
    const bool sized = has[PERI_COLUMN_A] || has[PERI_COLUMN_PERIAPSIS] || has[PERI_COLUMN_PERIOD];
    found->whole = (sized && has[PERI_COLUMN_E]) || (has[PERI_COLUMN_X] && has[PERI_COLUMN_Y] &&
                                                     has[PERI_COLUMN_VX] && has[PERI_COLUMN_VY]);
    return PERI_OK;
}

/* Takes the delimiter that gives the most known names. */
static peri_status read_header(head *in, const char *text, header *best) {
    for (const char *delimiter = PERI_CSV_DELIMITERS; *delimiter; delimiter++) {
        header found;
        PERI_TRY(read_headings(in, text, *delimiter, &found));
        const bool better = found.known > best->known;
        peri_free(better ? best->headings : found.headings);
        if (better)
            *best = found;
    }
    return PERI_OK;
}

/* Passes the mark of a comment, and a word such as "columns:". */
static const char *comment_text(const char *line) {
    const char *text = line + strspn(line, " \t#%!/");
    const char *after = text + strcspn(text, PERI_CSV_DELIMITERS ":");
    return *after == ':' ? after + 1 : text;
}

static peri_status offer_header(head *in, bool commented, bool *taken) {
    const char *line = in->table->csv.lines.line;
    header found = {0};
    const peri_status status = read_header(in, commented ? comment_text(line) : line, &found);
    found.commented = commented;
    *taken = status == PERI_OK &&
             (found.whole || (!in->plain && found.known >= 2 && 2 * found.known >= found.width));
    if (!*taken) {
        peri_free(found.headings);
        return status;
    }
    header *slot = &in->candidates[in->count++ % CANDIDATES];
    peri_free(slot->headings);
    *slot = found;
    if (!commented && found.whole)
        in->plain = slot;
    return PERI_OK;
}

static bool is_number(peri_csv_cell cell) {
    const char *end = cell.text + cell.length;
    double value;
    return peri_decimal_read(cell.text, end, '.', &value) == end ||
           (peri_decimal_read(cell.text, end, ',', &value) == end && end[-1] != ',');
}

typedef struct row_shape {
    char delimiter;
    size_t cells, numbers;
    bool fits; /* it has as many cells as are named */
} row_shape;

static bool fits(const head *in, size_t cells) {
    if (in->given.headings || in->plain)
        return cells == (in->given.headings ? in->given.width : in->plain->width);
    for (size_t k = 0; k < CANDIDATES; k++)
        if (in->candidates[k].whole && in->candidates[k].width == cells)
            return true;
    return false;
}

static const header *latest_header(const head *in) {
    return in->plain || !in->count ? in->plain : &in->candidates[(in->count - 1) % CANDIDATES];
}

/* Cut at blanks, a name of two words would make up for an empty cell, and shift the others. */
static bool may_split_a_name(const head *in, row_shape blanks, row_shape best) {
    const header *own = latest_header(in);
    return blanks.numbers < blanks.cells &&
           (best.fits || (own && own->whole && own->delimiter != ' ' &&
                          strchr(in->table->csv.lines.line, own->delimiter)));
}

/* Takes the delimiter that gives a row as wide as the header, or else the most numbers. The cells
 * are left as it cuts them. */
static peri_status find_shape(head *in, row_shape *best) {
    peri_csv *csv = &in->table->csv;
    *best = (row_shape){.delimiter = ','};
    for (const char *delimiter = PERI_CSV_DELIMITERS; *delimiter; delimiter++) {
        PERI_TRY(peri_csv_try(csv, csv->lines.line, *delimiter, false, in->error));
        row_shape shape = {*delimiter, csv->count, 0, false};
        for (size_t i = 0; i < csv->count; i++)
            shape.numbers += is_number(csv->cells[i]);
        if (*delimiter == ' ' && may_split_a_name(in, shape, *best))
            continue;
        shape.fits = shape.numbers > (*delimiter == ' ') && fits(in, shape.cells);
        if (shape.fits != best->fits            ? shape.fits
            : shape.numbers + best->numbers > 0 ? shape.numbers > best->numbers
                                                : shape.cells > best->cells)
            *best = shape;
    }
    return peri_csv_try(csv, csv->lines.line, best->delimiter, false, in->error);
}

/* The number of rows, alone or before a time. */
static bool take_count(const head *in, row_shape shape) {
    peri_table_file *table = in->table;
    if (table->count_line || shape.fits || shape.numbers != shape.cells || shape.cells < 1 ||
        shape.cells > 2)
        return false;
    const peri_csv_cell cell = table->csv.cells[0];
    if (cell.length > 18 || strspn(cell.text, "0123456789") < cell.length)
        return false;
    table->count_line = table->csv.lines.number;
    for (size_t i = 0; i < cell.length; i++)
        table->stated_count = 10 * table->stated_count + (size_t)(cell.text[i] - '0');
    return true;
}

static peri_status take_units(const head *in, bool *taken) {
    const header *above = in->plain;
    peri_csv *csv = &in->table->csv;
    return above ? peri_take_units(csv, csv->lines.line, above->delimiter, above->headings,
                                   above->width, taken, in->error)
                 : PERI_OK;
}

/* As MATLAB, Fortran and C write them. */
static bool is_foreign_comment(const char *line) {
    line += strspn(line, " \t");
    return *line == '%' || *line == '!' || strncmp(line, "//", 2) == 0;
}

static bool is_rule(const char *line) {
    return !line[strspn(line, PERI_CSV_DELIMITERS "-=")] &&
           (strstr(line, "--") || strchr(line, '='));
}

/* Nothing but numbers, whole or not: run together, overflowed into stars, or not finite. */
static bool is_damaged_row(const char *line) {
    bool numbers = false;
    for (const char *text = line; *text; text++) {
        const bool word = strncasecmp(text, "nan", 3) == 0 || strncasecmp(text, "inf", 3) == 0;
        if (!word && !strchr(PERI_CSV_DELIMITERS "0123456789+-.*eEdD", *text))
            return false;
        numbers |= word || (*text >= '0' && *text <= '9');
        text += word ? 2 : 0;
    }
    return numbers && strpbrk(line + strspn(line, " \t"), PERI_CSV_DELIMITERS);
}

/* Below a header, what is not understood is a row, to be refused as such. */
static peri_status weigh_line(head *in, row_shape *shape, bool *is_row) {
    const char *line = in->table->csv.lines.line;
    const peri_line_kind kind = peri_csv_line_kind(&in->table->csv);
    bool taken = false;
    *is_row = false;
    if (kind == PERI_COMMENT || is_foreign_comment(line)) {
        if (!in->plain)
            PERI_TRY(offer_header(in, true, &taken));
        if (!taken)
            peri_remarks_add(&in->remarks, in->table->csv.lines.number, line, comment_text(line));
        return PERI_OK;
    }
    if (kind == PERI_EMPTY_LINE || is_rule(line))
        return PERI_OK;
    PERI_TRY(find_shape(in, shape));
    taken = take_count(in, *shape);
    if (!taken && shape->numbers < CELLS_OF_A_ROW)
        PERI_TRY(take_units(in, &taken));
    if (taken)
        return PERI_OK;
    const bool numeric = 2 * shape->numbers >= shape->cells;
    const bool named = in->given.headings || in->count > 0;
    *is_row = (shape->fits && (numeric || shape->numbers >= CELLS_OF_A_ROW || in->plain)) ||
              (numeric && shape->numbers >= (named ? 2 : CELLS_OF_A_ROW)) ||
              (named && is_damaged_row(line));
    if (*is_row)
        return PERI_OK;
    PERI_TRY(offer_header(in, false, &taken));
    *is_row = !taken && (in->plain || (named && (shape->fits || shape->numbers >= CELLS_OF_A_ROW)));
    if (taken || *is_row)
        return PERI_OK;
    in->table->title_count++;
    peri_remarks_add(&in->remarks, in->table->csv.lines.number, line, line);
    return PERI_OK;
}

static bool say_the_same(const header *a, const header *b) {
    for (size_t i = 0; i < a->width; i++)
        if (a->headings[i].quantity != b->headings[i].quantity ||
            strcmp(a->headings[i].unit, b->headings[i].unit) != 0)
            return false;
    return true;
}

static size_t merit(const header *candidate, size_t cells) {
    return 4 * (size_t)candidate->whole + 2 * (size_t)(candidate->width == cells) +
           !candidate->commented;
}

static peri_status choose_header(head *in, row_shape shape, header **chosen) {
    const peri_csv *csv = &in->table->csv;
    *chosen = in->given.headings ? &in->given : in->plain;
    if (*chosen)
        return PERI_OK;
    if (in->count == 0 && csv->lines.line)
        return PERI_CSV_REFUSE(csv, 0, in->error,
                               "the %zu columns have no header; name them with `columns`, as in "
                               "[skip, mass, x, y, z, vx, vy, vz]",
                               shape.cells);
    if (in->count == 0)
        return PERI_REFUSE(in->error, "%s: the file has no header, such as mass,x,y,z,vx,vy,vz",
                           csv->lines.path);
    *chosen = &in->candidates[(in->count - 1) % CANDIDATES];
    for (size_t back = 2; back <= in->count && back <= CANDIDATES; back++) {
        header *other = &in->candidates[(in->count - back) % CANDIDATES];
        const size_t own = merit(*chosen, shape.cells), rival = merit(other, shape.cells);
        if (rival > own)
            *chosen = other;
        else if (rival == own && other->whole && other->width == shape.cells &&
                 !say_the_same(other, *chosen))
            return PERI_CSV_REFUSE_AT(csv, (*chosen)->line, 0, in->error,
                                      "this comment and that of line %zu both read as a header; "
                                      "remove one, or name the columns with `columns`",
                                      other->line);
    }
    return PERI_OK;
}

/* `columns` is a list, or one text that is spelled as a header. */
static peri_status read_given(head *in) {
    const peri_texts names = in->table->request->columns;
    header *given = &in->given;
    if (names.count == 1)
        PERI_TRY(read_header(in, names.items[0], given));
    if (names.count == 0 || given->headings)
        return PERI_OK;
    given->headings = peri_alloc(names.count, sizeof *given->headings, in->error);
    if (!given->headings)
        return PERI_FAILED;
    for (; given->width < names.count; given->width++)
        given->headings[given->width] = peri_heading_read(names.items[given->width]);
    return PERI_OK;
}

/* `columns` holds over a header, but should not do so unnoticed where they disagree. */
static void warn_of_override(const head *in) {
    const peri_input_request *request = in->table->request;
    const header *own = latest_header(in);
    for (size_t i = 0; own && own->width == in->given.width && i < own->width; i++) {
        const peri_heading *theirs = &own->headings[i], *ours = &in->given.headings[i];
        if (!ours->quantity || ((!theirs->quantity || theirs->quantity == ours->quantity) &&
                                (!*theirs->unit || *ours->unit)))
            continue;
        peri_say(request->log, PERI_WARNING,
                 "%s:%zu: column %zu is headed %s%s%s, but is read as %s, as `columns` says",
                 request->path, own->line, i + 1, theirs->name, *theirs->unit ? " in " : "",
                 theirs->unit, ours->name);
        return;
    }
}

static peri_status read_head(head *in) {
    peri_table_file *table = in->table;
    row_shape shape = {.delimiter = ','};
    PERI_TRY(read_given(in));
    for (bool is_row = false; !is_row;) {
        PERI_TRY(peri_lines_next(&table->csv.lines, in->error));
        if (!table->csv.lines.line)
            break;
        PERI_TRY(weigh_line(in, &shape, &is_row));
    }
    header *chosen;
    PERI_TRY(choose_header(in, shape, &chosen));
    warn_of_override(in);
    PERI_TRY(peri_remarks_apply(&in->remarks, table, chosen->headings, chosen->width, in->error));
    table->csv.delimiter = shape.delimiter;
    if (shape.numbers < 2 && chosen == in->plain)
        table->csv.delimiter = chosen->delimiter;
    table->header_line = chosen == &in->given ? 0 : chosen->line;
    table->width = chosen->width;
    return peri_table_name_columns(table, chosen->headings, in->error);
}

peri_status peri_table_read_head(peri_table_file *table, peri_error *error) {
    head in = {.table = table, .error = error};
    const peri_status status = read_head(&in);
    for (size_t k = 0; k < CANDIDATES; k++)
        peri_free(in.candidates[k].headings);
    peri_free(in.given.headings);
    return status;
}

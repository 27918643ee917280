/* A table with one particle in each row: what the parts of its reader share. */
#pragma once

#include "io/csv.h"
#include "io/input_kind.h"

typedef enum peri_quantity {
    PERI_SKIPPED,
    PERI_COLUMN_MASS,
    PERI_COLUMN_RADIUS,
    PERI_COLUMN_X,
    PERI_COLUMN_Y,
    PERI_COLUMN_Z,
    PERI_COLUMN_VX,
    PERI_COLUMN_VY,
    PERI_COLUMN_VZ,
    /* Among elements that say the same, the earlier one is used. */
    PERI_COLUMN_PERIAPSIS,
    PERI_COLUMN_A,
    PERI_COLUMN_PERIOD,
    PERI_COLUMN_E,
    PERI_COLUMN_INCLINATION,
    PERI_COLUMN_NODE,
    PERI_COLUMN_ARGUMENT,
    PERI_COLUMN_PERIAPSIS_LONGITUDE,
    PERI_COLUMN_MEAN_ANOMALY,
    PERI_COLUMN_TRUE_ANOMALY,
    PERI_COLUMN_MEAN_LONGITUDE,
    PERI_COLUMN_TIME_SINCE_PERIAPSIS,
    /* These are not real numbers. */
    PERI_COLUMN_ID,
    PERI_COLUMN_NAME,
    PERI_COLUMN_ROLE,
    PERI_QUANTITIES
} peri_quantity;

typedef struct peri_table_column {
    bool present;
    size_t index;
    char unit[PERI_UNIT_NAME_SIZE]; /* as the heading gives it, or empty */
    double factor;                  /* to the run's units */
} peri_table_column;

typedef struct peri_table_file {
    const peri_input_request *request;
    peri_csv csv;

    /* What stands above the rows. */
    size_t header_line; /* 0 where `columns` names them */
    size_t count_line, stated_count;
    size_t title_count; /* lines that were passed over, though they are no comments */

    size_t width;
    peri_table_column columns[PERI_QUANTITIES];
    size_t used_count;
    peri_quantity used[PERI_QUANTITIES]; /* from left to right */
    bool has_elements;
    /* Skipped columns that are still looked at: an `a` that should agree with the periapsis, and a
     * time. */
    peri_table_column spare_axis, time;
    peri_text skipped; /* the headings that name nothing that is read */

    /* The decimal mark is settled by the first number that can be read in only one way. */
    char mark;
    size_t mark_line;
    struct {
        size_t line, index;
        char mark, text[16];
    } doubt; /* the first number whose mark might also group thousands */
} peri_table_file;

static inline bool peri_table_has(const peri_table_file *table, peri_quantity quantity) {
    return table->columns[quantity].present;
}

/* table_head.c */

/* Reads what stands above the rows, and stops on the first of them, or at the end of the file. */
PERI_MUST_USE peri_status peri_table_read_head(peri_table_file *table, peri_error *error);

/* table_names.c */

typedef struct peri_heading {
    peri_quantity quantity; /* PERI_SKIPPED for an unknown name */
    char name[64], unit[2 * PERI_UNIT_NAME_SIZE];
} peri_heading;

peri_heading peri_heading_read(const char *text);
const char *peri_quantity_name(peri_quantity quantity);
peri_dimension peri_quantity_dimension(peri_quantity quantity);

bool peri_is_unit_of(const char *unit, peri_quantity quantity);

/* The size of a heading's unit in `units`. Errors here lack their place. */
PERI_MUST_USE peri_status peri_heading_unit(const char *unit, peri_quantity quantity,
                                            const peri_units *units, double *size,
                                            peri_error *error);

/* table_remarks.c */

enum { PERI_REMARKS = 4, PERI_REMARK_SIZE = 1024 };

/* The latest comments and titles above the rows. Starts as {0}. */
typedef struct peri_remarks {
    size_t count;
    char texts[PERI_REMARKS][PERI_REMARK_SIZE];
    size_t mention; /* the first line of all that speaks of units, or 0 */
} peri_remarks;

/* `text` is the line without the mark of a comment. */
void peri_remarks_add(peri_remarks *remarks, size_t number, const char *line, const char *text);

/* Gives headings without units those of a remark, or warns of one that may have meant to. */
PERI_MUST_USE peri_status peri_remarks_apply(const peri_remarks *remarks, peri_table_file *table,
                                             peri_heading *headings, size_t width,
                                             peri_error *error);

/* Takes `text` as a row of units, if it has some that fit at least two of the columns. */
PERI_MUST_USE peri_status peri_take_units(peri_csv *csv, const char *text, char delimiter,
                                          peri_heading *headings, size_t width, bool *taken,
                                          peri_error *error);

/* table_columns.c */

/* Decides what each column holds, and refuses a set that makes no particle. */
PERI_MUST_USE peri_status peri_table_name_columns(peri_table_file *table, peri_heading *headings,
                                                  peri_error *error);

/* Refuses a heading: in the file, or in the key `columns`. */
PERI_MUST_USE peri_status peri_table_refuse_heading(const peri_table_file *table, size_t index,
                                                    peri_error *error, const char *format, ...)
    PERI_PRINTF(4, 5);

/* table_units.c */

PERI_MUST_USE peri_status peri_table_find_factors(peri_table_file *table, peri_error *error);

/* table_row.c */

typedef struct peri_table_row {
    double values[PERI_COLUMN_ID]; /* in the run's units; 0 where there is no column */
    uint64_t id;
    peri_role role;
} peri_table_row;

/* Reads and checks the present line. Start with a row of zeros, and use it again for each line. */
PERI_MUST_USE peri_status peri_table_read_row(peri_table_file *table, peri_table_row *row,
                                              peri_error *error);

/* The same in one sweep over the line, without cutting it into cells. It gives up on any row that
 * is not plain and sound, which is then for the function above. */
bool peri_table_skim_row(const peri_table_file *table, peri_table_row *row);

/* table_orbit.c */

PERI_MUST_USE peri_status peri_table_check_orbit(const peri_table_file *table,
                                                 const peri_table_row *row, peri_error *error);
peri_state peri_table_orbit_state(const peri_table_file *table, const peri_table_row *row,
                                  double mu);

/* table_survey.c */

/* Goes through all the rows. */
PERI_MUST_USE peri_status peri_table_survey(peri_table_file *table, peri_input_survey *survey,
                                            peri_error *error);

/* A column is in the unit of its heading, else in the group's `units`, else in the run's. */
#include "io/table.h"

static peri_status size_of(const peri_table_file *table, peri_quantity q, const peri_units *units,
                           double *size, peri_error *error) {
    const peri_table_column *column = &table->columns[q];
    const peri_status status = peri_heading_unit(column->unit, q, units, size, error);
    if (status != PERI_BAD_INPUT)
        return status;
    return peri_table_refuse_heading(table, column->index, error, "%s", error->message);
}

static bool differ(double a, double b) {
    return fabs(a / b - 1) > 1e-12;
}

/* One heading's unit may well be meant for its neighbours too, as in "x [kpc], y, z". */
static peri_status check_kin(const peri_table_file *table, peri_quantity first, peri_quantity last,
                             peri_error *error) {
    peri_quantity with = PERI_SKIPPED, without = PERI_SKIPPED;
    for (peri_quantity q = last; q >= first; q--)
        if (peri_table_has(table, q))
            *(*table->columns[q].unit ? &with : &without) = q;
    if (!with || !without)
        return PERI_OK;
    return peri_table_refuse_heading(table, table->columns[without].index, error,
                                     "%s is in %s, but %s has no unit; give each its own",
                                     peri_quantity_name(with), table->columns[with].unit,
                                     peri_quantity_name(without));
}

static peri_status convert(peri_table_file *table, peri_quantity q, peri_error *error) {
    const peri_input_request *request = table->request;
    peri_table_column *column = &table->columns[q];
    PERI_TRY(size_of(table, q, request->run_units, &column->factor, error));
    if (!request->file_units || !request->file_units->physical ||
        peri_quantity_dimension(q) == PERI_ANGLE)
        return PERI_OK;
    double size;
    PERI_TRY(size_of(table, q, request->file_units, &size, error));
    if (differ(size, 1))
        peri_say(request->log, PERI_WARNING,
                 "%s: %s is read in %s, as its heading says, not in `units`", request->path,
                 peri_quantity_name(q), column->unit);
    return PERI_OK;
}

/* A run without a scale keeps the numbers, which is sound only if they share their units. */
static peri_status keep(const peri_table_file *table, peri_quantity q, double *shared,
                        peri_error *error) {
    peri_units si;
    double size;
    PERI_TRY(peri_units_named("si", &si, error));
    PERI_TRY(size_of(table, q, &si, &size, error));
    if (*shared > 0 && differ(size, *shared))
        return peri_table_refuse_heading(table, table->columns[q].index, error,
                                         "%s is in %s, unlike an earlier column, and nbody units "
                                         "cannot convert it; set the run's `units`",
                                         peri_quantity_name(q), table->columns[q].unit);
    *shared = size;
    return PERI_OK;
}

static peri_status follow_group(peri_table_file *table, bool some_stated, peri_error *error) {
    peri_input_request request = *table->request;
    const bool partly_assumed = some_stated && !request.file_units;
    request.log = partly_assumed ? NULL : request.log;
    const peri_input_scale scale = peri_input_conversion(&request, NULL);
    peri_text assumed = {0};
    for (size_t k = 0; k < table->used_count; k++) {
        const peri_quantity q = table->used[k];
        const peri_dimension dimension = peri_quantity_dimension(q);
        if (*table->columns[q].unit || dimension == PERI_NUMBER || dimension == PERI_ANGLE)
            continue;
        table->columns[q].factor = dimension == PERI_MASS     ? scale.mass
                                   : dimension == PERI_LENGTH ? scale.length
                                   : dimension == PERI_SPEED  ? scale.speed
                                                              : scale.length / scale.speed;
        peri_text_add(&assumed, "%s%s", assumed.length ? ", " : "", peri_quantity_name(q));
    }
    const peri_status status = peri_text_status(&assumed, error);
    if (status == PERI_OK && partly_assumed && assumed.length)
        peri_say(table->request->log, PERI_WARNING,
                 "%s: the header gives no unit for %s, so the run's is assumed", request.path,
                 assumed.data);
    peri_text_free(&assumed);
    return status;
}

peri_status peri_table_find_factors(peri_table_file *table, peri_error *error) {
    const peri_input_request *request = table->request;
    PERI_TRY(check_kin(table, PERI_COLUMN_X, PERI_COLUMN_Z, error));
    PERI_TRY(check_kin(table, PERI_COLUMN_VX, PERI_COLUMN_VZ, error));
    PERI_TRY(check_kin(table, PERI_COLUMN_INCLINATION, PERI_COLUMN_MEAN_LONGITUDE, error));
    double shared[PERI_ANGLE] = {0};
    bool some_stated = false;
    for (size_t k = 0; k < table->used_count; k++) {
        const peri_quantity q = table->used[k];
        const peri_dimension dimension = peri_quantity_dimension(q);
        if (!*table->columns[q].unit)
            continue;
        some_stated |= dimension != PERI_ANGLE;
        PERI_TRY(dimension >= PERI_ANGLE || request->run_units->physical
                     ? convert(table, q, error)
                     : keep(table, q, &shared[dimension], error));
    }
    if (some_stated && !request->run_units->physical && !request->file_units)
        (void)peri_input_conversion(request, &(peri_input_scale){1, 1, 1}); /* for its warning */
    return follow_group(table, some_stated, error);
}

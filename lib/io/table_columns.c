/* From the headings to the columns that are read. */
#include "io/table.h"

#include <string.h>
#include <strings.h>

peri_status peri_table_refuse_heading(const peri_table_file *table, size_t index, peri_error *error,
                                      const char *format, ...) {
    char message[PERI_MESSAGE_SIZE];
    PERI_FORMAT_ARGUMENTS(message, format);
    if (table->header_line)
        return PERI_CSV_REFUSE_AT(&table->csv, table->header_line, index, error, "%s", message);
    return PERI_REFUSE(error, "%s: item %zu of `columns`: %s", table->request->path, index + 1,
                       message);
}

static bool is_element(peri_quantity q) {
    return q >= PERI_COLUMN_PERIAPSIS && q < PERI_COLUMN_ID;
}

static size_t count_between(const peri_table_file *table, const peri_heading *headings,
                            peri_quantity first, peri_quantity last) {
    size_t count = 0;
    for (size_t i = 0; i < table->width; i++)
        count += headings[i].quantity >= first && headings[i].quantity <= last;
    return count;
}

static peri_heading *find(const peri_table_file *table, peri_heading *headings, const char *name) {
    for (size_t i = 0; i < table->width; i++)
        if (strcmp(headings[i].name, name) == 0)
            return &headings[i];
    return NULL;
}

static bool skipped_on_purpose(const peri_heading *heading) {
    return !heading->name[strspn(heading->name, "-_")] || strcasecmp(heading->name, "skip") == 0 ||
           strcasecmp(heading->name, "ignore") == 0;
}

/* Among elements, M is the mean anomaly as often as the mass. The other columns may tell. */
static peri_status settle_m(const peri_table_file *table, peri_heading *headings,
                            peri_error *error) {
    peri_heading *m = find(table, headings, "M");
    m = m ? m : find(table, headings, "m");
    if (!m || *m->unit)
        return PERI_OK;
    const size_t masses = count_between(table, headings, PERI_COLUMN_MASS, PERI_COLUMN_MASS);
    const size_t phases =
        count_between(table, headings, PERI_COLUMN_MEAN_ANOMALY, PERI_COLUMN_TIME_SINCE_PERIAPSIS);
    const bool oriented = count_between(table, headings, PERI_COLUMN_NODE, PERI_COLUMN_ARGUMENT);
    const bool massless = table->request->has_mass || table->request->role == PERI_LIGHT;
    const bool capital = *m->name == 'M';
    if (masses > 1 || (capital && massless && oriented && phases == 0))
        m->quantity = PERI_COLUMN_MEAN_ANOMALY;
    else if (capital ? !count_between(table, headings, PERI_COLUMN_MEAN_ANOMALY,
                                      PERI_COLUMN_MEAN_ANOMALY)
                     : oriented && phases == 0)
        return peri_table_refuse_heading(table, (size_t)(m - headings), error,
                                         "\"%s\" may be the mass or the mean anomaly; call it mass "
                                         "or mean_anomaly, in the header or in `columns`",
                                         m->name);
    return PERI_OK;
}

/* Letter case tells some elements apart: Q is the apoapsis, and E the eccentric anomaly. */
static peri_status settle_elements(const peri_table_file *table, peri_heading *headings,
                                   peri_error *error) {
    peri_heading *capital = find(table, headings, "Q");
    if (capital && count_between(table, headings, PERI_COLUMN_PERIAPSIS, PERI_COLUMN_PERIOD) > 1)
        capital->quantity = PERI_SKIPPED;
    else if (capital)
        return peri_table_refuse_heading(table, (size_t)(capital - headings), error,
                                         "\"Q\" often means the apoapsis; if this is the "
                                         "periapsis, call it so, in the header or in `columns`");
    const peri_heading *small = find(table, headings, "p");
    if (small && !*small->unit &&
        count_between(table, headings, PERI_COLUMN_PERIAPSIS, PERI_COLUMN_PERIOD) == 1)
        return peri_table_refuse_heading(table, (size_t)(small - headings), error,
                                         "\"p\" often means the semi-latus rectum; if this is the "
                                         "period, call it so, in the header or in `columns`");
    capital = find(table, headings, "E");
    if (capital && count_between(table, headings, PERI_COLUMN_E, PERI_COLUMN_E) > 1)
        capital->quantity = PERI_SKIPPED;
    for (size_t i = 0; i < table->width; i++)
        if (strcasecmp(headings[i].name, "omega") == 0 &&
            count_between(table, headings, PERI_COLUMN_NODE, PERI_COLUMN_PERIAPSIS_LONGITUDE) < 2)
            return peri_table_refuse_heading(table, i, error,
                                             "\"%s\" may be the node or the argument of periapsis; "
                                             "call it node or argument, in the header or in "
                                             "`columns`",
                                             headings[i].name);
    return settle_m(table, headings, error);
}

static size_t index_of(const peri_table_file *table, const peri_heading *headings,
                       peri_quantity q) {
    size_t i = 0;
    while (i < table->width && headings[i].quantity != q)
        i++;
    return i;
}

/* What would be lost where only one of several like elements is kept. */
static peri_status mind_spare_elements(peri_table_file *table, const peri_heading *headings,
                                       peri_error *error) {
    const size_t none = table->width, a = index_of(table, headings, PERI_COLUMN_A);
    const size_t q = index_of(table, headings, PERI_COLUMN_PERIAPSIS),
                 e = index_of(table, headings, PERI_COLUMN_E);
    const size_t longitude = index_of(table, headings, PERI_COLUMN_PERIAPSIS_LONGITUDE);
    if (a != none && q != none &&
        (!*headings[q].unit || strcmp(headings[a].unit, headings[q].unit) == 0))
        table->spare_axis = (peri_table_column){.present = true, .index = a};
    if (e != none && strchr(headings[e].unit, '%'))
        return peri_table_refuse_heading(table, e, error,
                                         "give the eccentricity as a fraction, not in per cent");
    if (longitude != none && index_of(table, headings, PERI_COLUMN_ARGUMENT) != none &&
        index_of(table, headings, PERI_COLUMN_NODE) == none)
        return peri_table_refuse_heading(
            table, longitude, error,
            "the orbits have an argument and a longitude of periapsis, but no node; "
            "add it, or name the columns with `columns`");
    return PERI_OK;
}

static void find_time(peri_table_file *table, const peri_heading *headings) {
    static const char *const names[] = {"t", "time", "epoch", "jd", "mjd", "date"};
    for (size_t i = 0; i < table->width; i++)
        for (size_t k = 0; k < PERI_COUNT_OF(names); k++)
            if (strcasecmp(headings[i].name, names[k]) == 0)
                table->time = (peri_table_column){.present = true, .index = i};
}

/* Keeps the first of the quantities from `first` to `last` that the table has. */
static void keep_one(const peri_table_file *table, peri_heading *headings, peri_quantity first,
                     peri_quantity last) {
    while (first < last && count_between(table, headings, first, first) == 0)
        first++;
    for (size_t i = 0; i < table->width; i++)
        if (headings[i].quantity > first && headings[i].quantity <= last)
            headings[i].quantity = PERI_SKIPPED;
}

static peri_status enrol(peri_table_file *table, const peri_heading *heading, size_t index,
                         peri_error *error) {
    const peri_quantity q = heading->quantity;
    peri_table_column *column = &table->columns[q];
    if (q == PERI_SKIPPED) {
        if (!skipped_on_purpose(heading) && table->skipped.length < 200)
            peri_text_add(&table->skipped, "%s\"%s\"", table->skipped.length ? ", " : "",
                          heading->name);
        return peri_text_status(&table->skipped, error);
    }
    if (column->present)
        return peri_table_refuse_heading(table, index, error,
                                         "\"%s\" stands twice, here and in column %zu; rename one, "
                                         "or name the columns with `columns`",
                                         peri_quantity_name(q), column->index + 1);
    *column = (peri_table_column){.present = true, .index = index, .factor = 1};
    const bool takes_unit = peri_quantity_dimension(q) != PERI_NUMBER;
    if (takes_unit && strlen(heading->unit) >= sizeof column->unit)
        return peri_table_refuse_heading(table, index, error, "the unit \"%s\" is too long",
                                         heading->unit);
    if (takes_unit)
        memcpy(column->unit, heading->unit, sizeof column->unit - 1);
    table->used[table->used_count++] = q;
    return PERI_OK;
}

/* A column that is skipped as unknown may be a misspelling of one that the table lacks. */
static peri_status refuse_misspelling(const peri_table_file *table, const peri_heading *headings,
                                      peri_quantity lacking, size_t tolerance, peri_error *error) {
    for (size_t i = 0; i < table->width && !peri_table_has(table, lacking); i++) {
        const char *name = headings[i].name, *wanted = peri_quantity_name(lacking);
        if (headings[i].quantity != PERI_SKIPPED || skipped_on_purpose(&headings[i]))
            continue;
        peri_guess guess = {.word = name};
        peri_guess_offer(&guess, wanted);
        const size_t length = strlen(wanted);
        const bool extended =
            length <= 2 && strlen(name) <= length + 1 && strncasecmp(name, wanted, length) == 0;
        if (extended || (guess.best && guess.distance <= tolerance))
            return peri_table_refuse_heading(table, i, error,
                                             "unknown column \"%s\"; did you mean \"%s\"? If not, "
                                             "call it skip, in the header or in `columns`",
                                             name, wanted);
    }
    return PERI_OK;
}

static peri_status require(const peri_table_file *table, const peri_heading *headings,
                           peri_quantity q, const char *advice, peri_error *error) {
    if (peri_table_has(table, q))
        return PERI_OK;
    PERI_TRY(refuse_misspelling(table, headings, q, 2, error));
    return peri_table_refuse_heading(table, table->width, error,
                                     "the column \"%s\" is missing%s%s; %s", peri_quantity_name(q),
                                     table->skipped.length ? ", and unknown are " : "",
                                     table->skipped.length ? table->skipped.data : "", advice);
}

static peri_status check_vectors(const peri_table_file *table, const peri_heading *headings,
                                 peri_error *error) {
    const bool planar =
        !peri_table_has(table, PERI_COLUMN_Z) && !peri_table_has(table, PERI_COLUMN_VZ);
    for (peri_quantity q = PERI_COLUMN_X; q <= PERI_COLUMN_VZ; q++)
        if (planar && (q == PERI_COLUMN_Z || q == PERI_COLUMN_VZ))
            PERI_TRY(refuse_misspelling(table, headings, q, 0, error));
        else
            PERI_TRY(require(table, headings, q,
                             "a table has x, y, vx and vy, with both or neither of z and vz, or "
                             "orbital elements. `columns` can name them",
                             error));
    if (planar)
        peri_say(table->request->log, table->skipped.length ? PERI_WARNING : PERI_NOTE,
                 "%s: there is no z or vz, so both are 0%s", table->request->path,
                 table->skipped.length ? "; if skipped columns hold them, name those with `columns`"
                                       : "");
    return PERI_OK;
}

/* An angle that is left out is 0, unless one of the `unknown` columns might be it. */
static peri_status check_elements(const peri_table_file *table, const peri_heading *headings,
                                  const peri_heading *unknown, peri_error *error) {
    static const peri_quantity angles[][2] = {
        {PERI_COLUMN_INCLINATION, PERI_COLUMN_INCLINATION},
        {PERI_COLUMN_NODE, PERI_COLUMN_NODE},
        {PERI_COLUMN_ARGUMENT, PERI_COLUMN_PERIAPSIS_LONGITUDE},
        {PERI_COLUMN_MEAN_ANOMALY, PERI_COLUMN_TIME_SINCE_PERIAPSIS}};
    PERI_TRY(require(table, headings, PERI_COLUMN_E, "give the eccentricity", error));
    for (size_t k = 0; k < PERI_COUNT_OF(angles); k++) {
        const char *name = peri_quantity_name(angles[k][0]);
        if (count_between(table, headings, angles[k][0], angles[k][1]) > 0)
            continue;
        if (unknown)
            return peri_table_refuse_heading(
                table, (size_t)(unknown - headings), error,
                "the orbits have no %s, and \"%s\" is unknown; call it %s if it is that, and else "
                "skip, in the header or in `columns`",
                name, unknown->name, name);
        peri_say(table->request->log, PERI_NOTE, "%s: there is no %s, so it is 0",
                 table->request->path, name);
    }
    if (!table->request->has_host)
        return PERI_REFUSE(error,
                           "%s: the table holds orbital elements; name the body that they are "
                           "about, as in `around: sun`",
                           table->request->path);
    return PERI_OK;
}

static peri_status check_others(const peri_table_file *table, peri_heading *headings,
                                peri_error *error) {
    static const peri_quantity optional[] = {PERI_COLUMN_MASS, PERI_COLUMN_RADIUS, PERI_COLUMN_NAME,
                                             PERI_COLUMN_ROLE};
    const peri_input_request *request = table->request;
    for (size_t k = 0; k < PERI_COUNT_OF(optional); k++)
        PERI_TRY(refuse_misspelling(table, headings, optional[k], 1, error));
    if (!peri_table_has(table, PERI_COLUMN_RADIUS) &&
        (find(table, headings, "r") || find(table, headings, "R")))
        peri_say(
            request->log, PERI_WARNING,
            "%s: the column r is skipped, since it may be a distance; call it radius to use it",
            request->path);
    const bool light =
        request->has_role ? request->role == PERI_LIGHT : peri_table_has(table, PERI_COLUMN_ROLE);
    if (light || request->has_mass)
        return PERI_OK;
    return require(table, headings, PERI_COLUMN_MASS,
                   "add it, or give the group a `mass` to share, or `role: light`", error);
}

peri_status peri_table_name_columns(peri_table_file *table, peri_heading *headings,
                                    peri_error *error) {
    const peri_heading *unknown = NULL;
    table->has_elements =
        count_between(table, headings, PERI_COLUMN_X, PERI_COLUMN_VZ) == 0 &&
        count_between(table, headings, PERI_COLUMN_PERIAPSIS, PERI_COLUMN_PERIOD) > 0;
    if (table->has_elements) {
        PERI_TRY(settle_elements(table, headings, error));
        PERI_TRY(mind_spare_elements(table, headings, error));
    }
    find_time(table, headings);
    for (size_t i = 0; i < table->width; i++) {
        if (!unknown && headings[i].quantity == PERI_SKIPPED && !skipped_on_purpose(&headings[i]))
            unknown = &headings[i];
        if (!table->has_elements && is_element(headings[i].quantity))
            headings[i].quantity = PERI_SKIPPED;
    }
    keep_one(table, headings, PERI_COLUMN_PERIAPSIS, PERI_COLUMN_PERIOD);
    keep_one(table, headings, PERI_COLUMN_ARGUMENT, PERI_COLUMN_PERIAPSIS_LONGITUDE);
    keep_one(table, headings, PERI_COLUMN_MEAN_ANOMALY, PERI_COLUMN_TIME_SINCE_PERIAPSIS);
    for (size_t i = 0; i < table->width; i++)
        PERI_TRY(enrol(table, &headings[i], i, error));
    PERI_TRY(table->has_elements ? check_elements(table, headings, unknown, error)
                                 : check_vectors(table, headings, error));
    PERI_TRY(check_others(table, headings, error));
    if (table->skipped.length)
        peri_say(table->request->log, PERI_NOTE, "%s: these columns are skipped: %s",
                 table->request->path, table->skipped.data);
    return PERI_OK;
}

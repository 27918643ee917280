/* Units that stand in a line of their own, and not in the headings. */
#include "io/table.h"

#include <string.h>
#include <strings.h>

static peri_heading with_unit(const peri_heading *heading, const char *unit) {
    char text[2 * sizeof *heading];
    (void)snprintf(text, sizeof text, *unit == '[' || *unit == '(' ? "%s %.90s" : "%s [%.90s]",
                   heading->name, unit);
    return *heading->unit ? *heading : peri_heading_read(text);
}

peri_status peri_take_units(peri_csv *csv, const char *text, char delimiter, peri_heading *headings,
                            size_t width, bool *taken, peri_error *error) {
    PERI_TRY(peri_csv_try(csv, text, delimiter, false, error));
    if (delimiter == ' ' ? csv->count != width : csv->count > width)
        return PERI_OK;
    size_t units = 0;
    for (size_t i = 0; i < csv->count; i++) {
        const peri_heading joined = with_unit(&headings[i], csv->cells[i].text);
        units += !*headings[i].unit && peri_is_unit_of(joined.unit, joined.quantity);
    }
    *taken = units >= 2;
    for (size_t i = 0; *taken && i < csv->count; i++)
        headings[i] = with_unit(&headings[i], csv->cells[i].text);
    return PERI_OK;
}

static bool speaks_of_units(const char *line) {
    for (; *line; line++)
        if (strncasecmp(line, "unit", 4) == 0 || strncasecmp(line, "km/s", 4) == 0 ||
            strncasecmp(line, "kpc", 3) == 0 || strncasecmp(line, "msun", 4) == 0)
            return true;
    return false;
}

void peri_remarks_add(peri_remarks *remarks, size_t number, const char *line, const char *text) {
    if (!remarks->mention && speaks_of_units(line))
        remarks->mention = number;
    if (strlen(text) < PERI_REMARK_SIZE)
        memcpy(remarks->texts[remarks->count++ % PERI_REMARKS], text, strlen(text) + 1);
}

static bool has_units(const peri_heading *headings, size_t width) {
    for (size_t i = 0; i < width; i++)
        if (headings[i].quantity != PERI_SKIPPED && *headings[i].unit)
            return true;
    return false;
}

peri_status peri_remarks_apply(const peri_remarks *remarks, peri_table_file *table,
                               peri_heading *headings, size_t width, peri_error *error) {
    const peri_input_request *request = table->request;
    bool taken = has_units(headings, width) || request->file_units;
    for (size_t back = 1; !taken && back <= remarks->count && back <= PERI_REMARKS; back++)
        for (const char *delimiter = PERI_CSV_DELIMITERS; !taken && *delimiter; delimiter++)
            PERI_TRY(peri_take_units(&table->csv,
                                     remarks->texts[(remarks->count - back) % PERI_REMARKS],
                                     *delimiter, headings, width, &taken, error));
    if (!taken && remarks->mention && request->run_units->physical)
        peri_say(request->log, PERI_WARNING,
                 "%s:%zu: this line speaks of units, which are not read from it; give them in "
                 "`units`, or in the headings as in \"x [kpc]\"",
                 request->path, remarks->mention);
    return PERI_OK;
}

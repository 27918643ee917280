/* A row of orbital elements, which mean what the keys of `orbit` do. */
#include "io/table.h"
#include "model/elements.h"

static peri_status refuse(const peri_table_file *table, peri_quantity q, const char *why,
                          peri_error *error) {
    const size_t index = table->columns[q].index;
    return PERI_CSV_REFUSE(&table->csv, index, error, "%s is %.40s, but %s", peri_quantity_name(q),
                           table->csv.cells[index].text, why);
}

peri_status peri_table_check_orbit(const peri_table_file *table, const peri_table_row *row,
                                   peri_error *error) {
    const double *value = row->values, e = value[PERI_COLUMN_E];
    const peri_quantity size = peri_table_has(table, PERI_COLUMN_A)        ? PERI_COLUMN_A
                               : peri_table_has(table, PERI_COLUMN_PERIOD) ? PERI_COLUMN_PERIOD
                                                                           : PERI_COLUMN_PERIAPSIS;
    if (e < 0)
        return refuse(table, PERI_COLUMN_E, "cannot be negative", error);
    if ((size == PERI_COLUMN_A && e == 1) || (size == PERI_COLUMN_PERIOD && e >= 1))
        return refuse(table, size, "is infinite at this e; give the periapsis instead", error);
    if (size == PERI_COLUMN_A && e > 1 ? value[size] == 0 : value[size] <= 0)
        return refuse(table, size, "must be positive", error);
    if (e >= 1 && peri_table_has(table, PERI_COLUMN_TRUE_ANOMALY)) {
        const double distance =
            peri_phase_at_true_anomaly(e, value[PERI_COLUMN_TRUE_ANOMALY]).distance;
        if (!(distance > 0 && distance < 1e12))
            return refuse(table, PERI_COLUMN_TRUE_ANOMALY, "the orbit's asymptote comes first",
                          error);
    }
    if (e >= 1 && peri_table_has(table, PERI_COLUMN_MEAN_LONGITUDE))
        return refuse(table, PERI_COLUMN_MEAN_LONGITUDE,
                      "an open orbit has none; give the mean anomaly instead", error);
    return PERI_OK;
}

static double periapsis_of(const peri_table_file *table, const double *value, double mu) {
    if (peri_table_has(table, PERI_COLUMN_PERIAPSIS))
        return value[PERI_COLUMN_PERIAPSIS];
    const double per_radian = value[PERI_COLUMN_PERIOD] / (2 * PERI_PI);
    const double a = peri_table_has(table, PERI_COLUMN_A) ? value[PERI_COLUMN_A]
                                                          : cbrt(mu * per_radian * per_radian);
    return fabs(a * (1 - value[PERI_COLUMN_E]));
}

static peri_phase phase_of(const peri_table_file *table, const double *value,
                           const peri_elements *orbit, double mu) {
    const double q = orbit->periapsis;
    if (peri_table_has(table, PERI_COLUMN_MEAN_ANOMALY))
        return peri_phase_at_mean_anomaly(orbit->e, value[PERI_COLUMN_MEAN_ANOMALY]);
    if (peri_table_has(table, PERI_COLUMN_MEAN_LONGITUDE))
        return peri_phase_at_mean_anomaly(orbit->e, value[PERI_COLUMN_MEAN_LONGITUDE] -
                                                        orbit->node - orbit->argument);
    if (peri_table_has(table, PERI_COLUMN_TIME_SINCE_PERIAPSIS))
        return peri_phase_at_time(orbit->e,
                                  value[PERI_COLUMN_TIME_SINCE_PERIAPSIS] * sqrt(mu / q) / q);
    return peri_phase_at_true_anomaly(orbit->e, value[PERI_COLUMN_TRUE_ANOMALY]);
}

peri_state peri_table_orbit_state(const peri_table_file *table, const peri_table_row *row,
                                  double mu) {
    const double *value = row->values;
    const peri_elements orbit = {.periapsis = periapsis_of(table, value, mu),
                                 .e = value[PERI_COLUMN_E],
                                 .inclination = value[PERI_COLUMN_INCLINATION],
                                 .node = value[PERI_COLUMN_NODE],
                                 .argument = peri_table_has(table, PERI_COLUMN_PERIAPSIS_LONGITUDE)
                                                 ? value[PERI_COLUMN_PERIAPSIS_LONGITUDE] -
                                                       value[PERI_COLUMN_NODE]
                                                 : value[PERI_COLUMN_ARGUMENT]};
    return peri_state_at_phase(&orbit, phase_of(table, value, &orbit, mu), mu);
}

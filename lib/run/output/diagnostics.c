#include "run/output/diagnostics.h"

#include "run/directory.h"

enum { DEFAULT_ROWS = 1000 };

static const peri_series total_series[] = {
    {.name = "time", .width = 1, .dimension = PERI_TIME, .doc = "Time"},
    {.name = "kinetic", .width = 1, .dimension = PERI_ENERGY, .doc = "Of the heavy particles"},
    {.name = "potential", .width = 1, .dimension = PERI_ENERGY, .doc = "Of the heavy particles"},
    {.name = "total", .width = 1, .dimension = PERI_ENERGY, .doc = "Kinetic plus potential"},
    {.name = "booked", .width = 1, .dimension = PERI_ENERGY, .doc = "Added by events so far"},
    {.name = "energy_error", .width = 1, .doc = "|E - E0 - booked| / scale"},
    {.name = "momentum", .width = 3, .dimension = PERI_MOMENTUM, .doc = "Of the heavy particles"},
    {.name = "angular_momentum",
     .width = 3,
     .dimension = PERI_ANGULAR_MOMENTUM,
     .doc = "Of the heavy particles, about the origin"},
    {.name = "virial_ratio", .width = 1, .doc = "-2K / W of the heavy particles"},
    {.name = "n_heavy", .width = 1, .integer = true, .doc = "Heavy particles"},
    {.name = "n_light", .width = 1, .integer = true, .doc = "Light particles"},
};

static const peri_series group_series[] = {
    {.name = "n_light", .width = 1, .integer = true, .doc = "Light particles"},
    {.name = "bound_fraction", .width = 1, .doc = "Of the light particles that are left"},
    {.name = "energy_drift", .width = 1, .doc = "Largest relative change of a specific energy"},
};

static const peri_series effect_series[] = {
    {.name = "work",
     .width = 1,
     .dimension = PERI_ENERGY,
     .doc = "Done on the heavy particles so far"},
    {.name = "angular_impulse",
     .width = 3,
     .dimension = PERI_ANGULAR_MOMENTUM,
     .doc = "The integral of its torque on the heavy particles"},
};

static bool steps_adapt(const peri_config *config) {
    return peri_integrator_of(config)->stepping == PERI_ADAPTIVE_STEPS;
}

static double checks_in_run(const peri_config *config) {
    const peri_time_config *time = config->time;
    if (steps_adapt(config))
        return DEFAULT_ROWS; /* unknown, so their rows are thinned by time */
    return fabs(time->end - time->start) / time->step / (double)config->checks->every;
}

static peri_status find_light_groups(peri_diagnostics *self, const peri_catalog *catalog,
                                     peri_error *error) {
    PERI_NEED(self->light_groups = peri_alloc(catalog->group_count, sizeof(int32_t), error));
    for (size_t g = 0; g < catalog->group_count; g++)
        if (catalog->groups[g].initial_count[PERI_LIGHT] > 0)
            self->light_groups[self->light_group_count++] = (int32_t)g;
    return PERI_OK;
}

static peri_series of_group(peri_series series, const peri_group *group) {
    series.family = "groups";
    series.member = group->name;
    return series;
}

static bool is_effect(const peri_term *term) {
    return term->kind->traits & PERI_DOES_WORK;
}

static peri_series *describe_effects(peri_series *series, const peri_terms *terms) {
    PERI_EACH_TERM (term, terms)
        for (size_t k = 0; is_effect(term) && k < PERI_COUNT_OF(effect_series); k++, series++) {
            *series = effect_series[k];
            series->family = "effects";
            series->member = term->name;
        }
    return series;
}

static double *put_effects(double *cell, const peri_terms *terms) {
    PERI_EACH_TERM (term, terms) {
        const peri_vec3 l = term->angular_impulse;
        const double values[] = {term->work, l.x, l.y, l.z};
        for (size_t k = 0; is_effect(term) && k < PERI_COUNT_OF(values); k++)
            *cell++ = values[k];
    }
    return cell;
}

static peri_status describe(peri_diagnostics *self, const peri_simulation *simulation,
                            peri_error *error) {
    const peri_catalog *catalog = &simulation->catalog;
    const peri_checks *checks = &simulation->checks;
    size_t of_checks = 0, effects = 0;
    PERI_EACH_TERM (term, &simulation->gravity.terms)
        effects += is_effect(term);
    for (size_t i = 0; i < checks->count; i++)
        of_checks += checks->items[i].kind->series.name != NULL;
    self->series_count = PERI_COUNT_OF(total_series) + of_checks + self->large_groups.series_count +
                         effects * PERI_COUNT_OF(effect_series) +
                         self->light_group_count * PERI_COUNT_OF(group_series) +
                         peri_tracks_series_count(&self->tracks) +
                         self->group_tracks.count * self->group_tracks.series_count;
    peri_series *series = self->series = peri_alloc(self->series_count, sizeof *series, error);
    PERI_NEED(series);
    memcpy(series, total_series, sizeof total_series);
    series = describe_effects(series + PERI_COUNT_OF(total_series), &simulation->gravity.terms);
    for (size_t i = 0; i < checks->count; i++) {
        const peri_check_series *own = &checks->items[i].kind->series;
        if (own->name)
            *series++ = (peri_series){.name = own->name, .width = 1, .doc = own->doc};
    }
    for (size_t i = 0; i < self->light_group_count; i++)
        for (size_t k = 0; k < PERI_COUNT_OF(group_series); k++)
            *series++ = of_group(group_series[k], &catalog->groups[self->light_groups[i]]);
    peri_group_columns_describe(&self->large_groups, catalog, series);
    series += self->large_groups.series_count;
    peri_group_tracks_describe(&self->group_tracks, catalog, series);
    series += self->group_tracks.count * self->group_tracks.series_count;
    peri_tracks_describe(&self->tracks, series);
    for (size_t i = 0; i < self->series_count; i++)
        self->width += self->series[i].width;
    self->row = peri_alloc(self->width, sizeof(double), error);
    return self->row ? PERI_OK : PERI_FAILED;
}

static double rows_in_run(const peri_diagnostics *self, const peri_config *config) {
    return peri_given(self->cadence.every) ? peri_cadence_count(&self->cadence, config->time->end)
                                           : 2 + checks_in_run(config) / (double)self->stride;
}

peri_status peri_diagnostics_create(peri_diagnostics *self, const peri_simulation *simulation,
                                    peri_error *error) {
    PERI_TRY(peri_cadence_of_rows(&self->cadence, simulation->config, error));
    self->stride = (int64_t)peri_max(1, round(checks_in_run(simulation->config) / DEFAULT_ROWS));
    PERI_TRY(peri_tracks_create(&self->tracks, simulation, error));
    if (!self->named_tracks_only)
        PERI_TRY(peri_group_tracks_create(&self->group_tracks, simulation,
                                          rows_in_run(self, simulation->config), error));
    PERI_TRY(find_light_groups(self, &simulation->catalog, error));
    PERI_TRY(peri_group_columns_create(&self->large_groups, simulation, error));
    return describe(self, simulation, error);
}

void peri_diagnostics_free(peri_diagnostics *self) {
    peri_history_free(self->history);
    peri_tracks_free(&self->tracks);
    peri_group_tracks_free(&self->group_tracks);
    peri_group_columns_free(&self->large_groups);
    peri_free(self->light_groups);
    peri_free(self->series);
    peri_free(self->row);
}

double peri_diagnostics_bytes(const peri_diagnostics *self, const peri_config *config) {
    return rows_in_run(self, config) * (double)(self->width * sizeof(double));
}

double peri_diagnostics_file_bytes(const peri_diagnostics *self, const peri_config *config) {
    enum { DATASET_BYTES = 510 }; /* its header and attributes */
    return peri_diagnostics_bytes(self, config) + DATASET_BYTES * (double)self->series_count;
}

/* Rows wait on disk, so their number does not count. */
double peri_diagnostics_memory(const peri_diagnostics *self) {
    enum { ROWS_HELD = 3, NAME_BYTES = 60 };
    return (double)(self->series_count * (sizeof(peri_series) + NAME_BYTES) +
                    ROWS_HELD * self->width * sizeof(double));
}

peri_status peri_diagnostics_open(peri_diagnostics *self, const peri_simulation *simulation,
                                  const char *directory, peri_error *error) {
    peri_path path;
    PERI_TRY(peri_path_join(&path, directory, PERI_DIAGNOSTICS_FILE, error));
    PERI_TRY(peri_history_create(&self->history, path.text, self->series, self->series_count,
                                 simulation->config->units, error));
    peri_history_set_catalog(self->history, &simulation->catalog);
    return PERI_OK;
}

peri_status peri_diagnostics_state(peri_diagnostics *self, double now, peri_archive *archive,
                                   peri_error *error) {
    PERI_TRY(peri_group_tracks_state(&self->group_tracks, archive, error));
    PERI_TRY(peri_group_columns_state(&self->large_groups, archive, error));
    if (self->history)
        PERI_TRY(peri_history_state(self->history, archive, error));
    return peri_cadence_state(&self->cadence, "rows", now, archive, error);
}

bool peri_diagnostics_follow_check(const peri_diagnostics *self,
                                   const peri_simulation *simulation) {
    if (peri_given(self->cadence.every))
        return false;
    if (!steps_adapt(simulation->config))
        return simulation->checks.rounds % self->stride == 0;
    const peri_time_config *time = simulation->config->time;
    return fabs(simulation->measurement.moment.time - self->cadence.last) * DEFAULT_ROWS >=
           fabs(time->end - time->start);
}

static double *put_totals(double *row, const peri_simulation *simulation) {
    const peri_totals *totals = &simulation->measurement.totals;
    const peri_vec3 p = totals->momentum, l = totals->angular_momentum;
    const double error = fabs(peri_energy_error(&simulation->budget, totals));
    const double values[] = {simulation->measurement.moment.time,
                             totals->kinetic,
                             totals->potential,
                             totals->kinetic + totals->potential,
                             simulation->budget.booked_energy,
                             isnan(error) ? 0 : error, /* without a scale there is no energy */
                             p.x,
                             p.y,
                             p.z,
                             l.x,
                             l.y,
                             l.z,
                             peri_virial_ratio(&simulation->measurement),
                             (double)peri_heavy_total(&simulation->particles),
                             (double)peri_light_total(&simulation->particles)};
    memcpy(row, values, sizeof values);
    return row + PERI_COUNT_OF(values);
}

peri_status peri_diagnostics_add_row(peri_diagnostics *self, peri_simulation *simulation,
                                     peri_error *error) {
    PERI_TRY(peri_measure_potentials(&simulation->measurement, error));
    double *cell = put_effects(put_totals(self->row, simulation), &simulation->gravity.terms);
    for (size_t i = 0; i < simulation->checks.count; i++) {
        const peri_check *check = &simulation->checks.items[i];
        if (check->kind->series.name)
            *cell++ = check->kind->series.present(check);
    }
    if (self->light_group_count)
        peri_statistics_update(&simulation->statistics, &simulation->measurement);
    for (size_t i = 0; i < self->light_group_count; i++) {
        const int32_t g = self->light_groups[i];
        *cell++ = (double)simulation->catalog.groups[g].count[PERI_LIGHT];
        *cell++ = simulation->statistics.groups[g].bound_fraction;
        *cell++ = simulation->statistics.groups[g].energy_drift;
    }
    PERI_TRY(peri_group_columns_measure(&self->large_groups, simulation, &cell, error));
    peri_group_tracks_measure(&self->group_tracks, &self->tracks, simulation, cell);
    cell += self->group_tracks.member_count * self->group_tracks.width;
    peri_tracks_measure(&self->tracks, simulation, cell);
    PERI_TRY(peri_comm_status(simulation->comm, error));
    peri_cadence_served(&self->cadence, simulation->measurement.moment.time);
    return self->history ? peri_history_add_row(self->history, self->row, error) : PERI_OK;
}

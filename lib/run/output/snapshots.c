#include "run/output/snapshots.h"

#include "force/terms/well/well.h"
#include "model/selection.h"
#include "run/directory.h"
#include "sim/emit/spray.h"
#include "sim/orbit_summary.h"
#include "spatial/domain/domains.h"

/* Higher levels gain little on floating-point data, and cost several times as much. */
enum { GZIP_LEVEL = 1 };

/* Each has an extra column of its own, so there is room for all. */
static void list_datasets(peri_snapshot_options *options, const peri_simulation *simulation) {
    for (size_t i = 0; i < simulation->checks.count; i++) {
        const peri_check *check = &simulation->checks.items[i];
        for (size_t k = 0; k < PERI_COUNT_OF(check->datasets) && check->datasets[k].name; k++)
            options->datasets[options->dataset_count++] = check->datasets[k];
    }
    options->dataset_count +=
        peri_spray_datasets(simulation, options->datasets + options->dataset_count);
    options->dataset_count +=
        peri_orbit_summary_datasets(simulation, options->datasets + options->dataset_count);
    PERI_EACH_TERM (term, &simulation->gravity.terms)
        for (size_t k = 0; k < term->properties.count; k++) {
            const peri_property *own = &term->properties.items[k];
            if (*own->dataset)
                options->datasets[options->dataset_count++] =
                    (peri_dataset){own->dataset, own->dimension, own->column, true, term->column};
        }
}

static peri_status create_wells(peri_snapshot_wells *wells, size_t count, peri_arena *arena,
                                peri_error *error) {
    if (count == 0)
        return PERI_OK;
    *wells = (peri_snapshot_wells){count, peri_arena_alloc(arena, count, sizeof(peri_vec3), error),
                                   peri_arena_alloc(arena, count, sizeof(double), error),
                                   peri_arena_alloc(arena, count, sizeof(double), error)};
    return wells->position && wells->strength && wells->reach ? PERI_OK : PERI_FAILED;
}

static void place_wells(const peri_snapshot_wells *wells, const peri_gravity *gravity,
                        double time) {
    for (size_t i = 0, row = 0; i < gravity->fields.count; i++) {
        const peri_well_config *well = peri_well_of(&gravity->terms.items[i]);
        if (!well)
            continue;
        const bool on = peri_well_is_on(well, peri_gravity_context(gravity, time).switch_time);
        wells->position[row] = peri_well_centre(&gravity->terms.items[i], time).x;
        wells->strength[row] = on ? well->strength : 0;
        wells->reach[row++] = well->reach;
    }
}

peri_status peri_snapshots_create(peri_snapshots *self, const peri_simulation *simulation,
                                  peri_arena *arena, const peri_log *log, peri_error *error) {
    const peri_output_config *output = simulation->config->output;
    PERI_TRY(peri_cadence_of_snapshots(&self->cadence, simulation->config, arena, log, error));
    PERI_TRY(peri_select_groups(&simulation->catalog, output->groups, output->origin, "groups",
                                &self->groups, error));
    self->options = (peri_snapshot_options){
        .acceleration = output->fields & PERI_FIELD_ACCELERATION,
        .potential = output->fields & (PERI_FIELD_POTENTIAL | PERI_FIELD_ORBIT),
        .sky = output->fields & PERI_FIELD_SKY,
        .single_precision = output->precision,
        .compression = output->compression ? GZIP_LEVEL : 0,
        .groups = output->groups.items ? self->groups : NULL};
    if (self->options.sky)
        PERI_TRY(peri_sky_frame_make(simulation->config->galactocentric, simulation->config->units,
                                     &self->options.sky_frame, error));
    list_datasets(&self->options, simulation);
    PERI_TRY(peri_primaries_create(&self->primaries, &simulation->catalog, error));
    PERI_NEED(self->primary_table = peri_arena_alloc(arena, simulation->catalog.group_count,
                                                     2 * sizeof(peri_primary), error));
    size_t wells = 0;
    PERI_EACH_TERM (term, &simulation->gravity.terms)
        wells += peri_well_of(term) != NULL;
    return create_wells(&self->wells, wells, arena, error);
}

void peri_snapshots_free(peri_snapshots *self) {
    peri_primaries_free(&self->primaries);
    peri_free(self->groups);
    peri_free(self->times);
}

double peri_snapshots_bytes(const peri_snapshots *self, const peri_simulation *simulation) {
    const peri_catalog *catalog = &simulation->catalog;
    size_t particles = 0;
    for (size_t g = 0; g < catalog->group_count; g++)
        if (self->groups[g])
            particles += catalog->groups[g].initial_count[PERI_HEAVY] +
                         catalog->groups[g].initial_count[PERI_LIGHT];
    return peri_cadence_count(&self->cadence, simulation->config->time->end) *
           peri_snapshot_bytes(particles, &simulation->particles, catalog, &self->options);
}

typedef struct slice_job {
    const peri_kernels *kernels;
    const peri_columns *slice;
    size_t first;
    double *potential;
} slice_job;

static void copy_tile(void *context, const peri_columns *tile, size_t first,
                      const double *potential) {
    const slice_job *job = context;
    const size_t offset = first - job->first;
    const peri_columns to = peri_columns_slice(job->slice, offset, tile->count);
    job->kernels->copy_motion(&to, tile);
    if (potential)
        memcpy(job->potential + offset, potential, tile->count * sizeof *potential);
}

static void fetch_light(void *context, size_t first, const peri_columns *slice, double *potential) {
    const peri_measurement *measurement = context;
    slice_job job = {measurement->gravity->setup.kernels, slice, first, NULL};
    job.potential = potential;
    peri_visit_light(measurement, first, slice->count,
                     &(peri_visitor){copy_tile, &job, potential != NULL});
}

peri_status peri_snapshots_write(peri_snapshots *self, peri_simulation *simulation,
                                 const char *directory, const char *spec, peri_error *error) {
    peri_measurement *measurement = &simulation->measurement;
    if (self->options.potential)
        PERI_TRY(peri_measure_potentials(measurement, error));
    place_wells(&self->wells, &simulation->gravity, measurement->moment.time);
    peri_snapshot snapshot = {.time = measurement->moment.time,
                              .G = simulation->gravity.setup.law.G,
                              .spec = spec,
                              .units = simulation->config->units,
                              .catalog = &simulation->catalog,
                              .heavy = measurement->moment.heavy,
                              .heavy_potential = measurement->potential,
                              .wells = self->wells,
                              .origin = peri_gravity_in_scene(&simulation->gravity,
                                                              measurement->moment.time,
                                                              (peri_state){.x.x = 0}),
                              .light = measurement->moment.light,
                              .share = simulation->particles.share,
                              .fetch_light = fetch_light,
                              .context = measurement};
    if (peri_has_conics(&simulation->gravity)) {
        peri_primaries_locate(&self->primaries, measurement);
        peri_primaries_list(&self->primaries, snapshot.origin, self->primary_table);
        snapshot.primaries = self->primary_table;
    }
    peri_kinematics centre = {0};
    const bool centred = peri_orbit_centre(simulation, snapshot.heavy, &centre);
    const peri_state centre_state = {centre.x, centre.v};
    snapshot.galaxy = peri_relative(centre_state, snapshot.origin);
    if (centred && simulation->config->output->fields & PERI_FIELD_ORBIT)
        snapshot.field_centre = &centre_state;
    peri_domains_drop_buffers(simulation->gravity.setup.domains);
    peri_path path;
    PERI_TRY(peri_snapshot_path(&path, directory, self->count, error));
    if (peri_snapshot_comm(&snapshot) || peri_is_root(simulation->comm))
        PERI_TRY(peri_snapshot_write(path.text, &snapshot, &self->options, error));
    return peri_snapshots_count(self, snapshot.time, error);
}

peri_status peri_snapshots_count(peri_snapshots *self, double time, peri_error *error) {
    PERI_TRY(peri_reserve(&self->times, &self->capacity, self->count + 1, sizeof(double), error));
    self->times[self->count++] = time;
    peri_cadence_served(&self->cadence, time);
    return PERI_OK;
}

peri_status peri_snapshots_state(peri_snapshots *self, double now, peri_archive *archive,
                                 peri_error *error) {
    PERI_TRY(peri_archive_size(archive, "snapshots", "count", &self->count, error));
    PERI_TRY(peri_reserve(&self->times, &self->capacity, self->count, sizeof(double), error));
    PERI_TRY(peri_archive_reals(archive, "snapshots", "times", self->times, self->count, error));
    return peri_cadence_state(&self->cadence, "snapshots", now, archive, error);
}

peri_status peri_snapshots_publish(peri_snapshots *self, const char *directory, peri_error *error) {
    if (self->listed == self->count)
        return PERI_OK;
    peri_text text = {0};
    peri_text_add(&text, "{\"file-series-version\": \"1.0\", \"files\": [");
    for (size_t i = 0; i < self->count; i++) {
        peri_text_add(&text,
                      "%s\n  {\"name\": \"" PERI_SNAPSHOT_FILE "\", \"time\": ", i ? "," : "", i);
        peri_text_add_real(&text, self->times[i]);
        peri_text_add(&text, "}");
    }
    peri_text_add(&text, "\n]}\n");
    const peri_status status = peri_write_text(directory, PERI_SERIES_FILE, &text, error);
    peri_text_free(&text);
    if (status == PERI_OK)
        self->listed = self->count;
    return status;
}

/* Writes summary.json. */
#include "base/json.h"
#include "base/version.h"
#include "model/softening.h"
#include "run/run.h"

#include <float.h>
#include <omp.h>

const char *peri_run_status_name(peri_run_status status) {
    static const char *const names[] = {"running", "completed", "stopped", "interrupted", "failed"};
    return names[status];
}

static void add_culprits(peri_json *json, const char *key, const peri_catalog *catalog,
                         const peri_culprit culprits[2]) {
    if (culprits[0].group < 0)
        return;
    PERI_SCOPED(peri_text_free) peri_text who = {0};
    for (int k = 0; k < 2 && culprits[k].group >= 0; k++)
        peri_text_add(&who, "%s%s", k ? " and " : "",
                      peri_catalog_mention(catalog, culprits[k].id, culprits[k].group).text);
    peri_json_string(json, key, who.data);
}

static void add_check(peri_json *json, const peri_checks *checks, const peri_check *check,
                      const peri_epoch *epoch) {
    const peri_check_status status = peri_check_status_of(check);
    peri_json_open(json, check->kind->info.name);
    peri_json_string(json, "status", peri_check_status_name(status));
    if (check->kind->counts_events && status != PERI_CHECK_SKIPPED)
        peri_json_integer(json, "value", (int64_t)check->value);
    else
        peri_json_real(json, "value", peri_min(check->value, DBL_MAX));
    peri_json_real(json, "limit", check->limit);
    if (status == PERI_CHECK_SKIPPED)
        peri_json_string(json, "reason", peri_checks_skip_reason(checks, check));
    if (!isnan(check->time))
        peri_json_real(json, "time", check->time);
    if (!isnan(check->time) && epoch->given)
        peri_json_string(json, "date", peri_date_of(peri_epoch_day_at(epoch, check->time)).text);
    add_culprits(json, "who", check->context->catalog, check->culprits);
    if (peri_check_is_past_limit(check) && !isnan(check->first_time)) {
        peri_json_real(json, "first_time", check->first_time);
        add_culprits(json, "first_who", check->context->catalog, check->first_culprits);
    }
    if (peri_check_is_past_limit(check) && *check->advice)
        peri_json_string(json, "advice", check->advice);
    for (size_t k = 0; k < PERI_MAX_DETAILS && check->details[k].name; k++)
        if (!isnan(check->details[k].value))
            peri_json_real(json, check->details[k].name,
                           peri_min(check->details[k].value, DBL_MAX));
    peri_json_close(json);
}

/* Only a finished run has statistics of its final state. */
static void add_light_groups(peri_json *json, const peri_run *run) {
    const peri_simulation *simulation = &run->simulation;
    const bool finished = peri_run_is_finished(run);
    peri_json_open(json, "groups");
    for (size_t g = 0; finished && g < simulation->catalog.group_count; g++) {
        const peri_group *group = &simulation->catalog.groups[g];
        if (group->initial_count[PERI_LIGHT] == 0)
            continue;
        peri_json_open(json, group->name);
        peri_json_integer(json, "n_light", (int64_t)group->count[PERI_LIGHT]);
        peri_json_real(json, "bound_fraction", simulation->statistics.groups[g].bound_fraction);
        peri_json_real(json, "energy_drift", simulation->statistics.groups[g].energy_drift);
        peri_json_close(json);
    }
    peri_json_close(json);
}

static void add_final(peri_json *json, const peri_run *run) {
    const peri_group_columns *groups = &run->diagnostics.large_groups;
    if (!peri_run_is_finished(run) || !(run->final_orbits.series_count || groups->has_heavy))
        return;
    peri_json_open(json, "final");
    peri_final_orbits_add(json, &run->final_orbits, &run->diagnostics.tracks);
    peri_group_columns_add(json, groups, &run->simulation.catalog);
    peri_json_close(json);
}

static void add_softening(peri_json *json, const peri_simulation *simulation) {
    const peri_catalog *catalog = &simulation->catalog;
    const peri_force_config *force = simulation->config->force.common;
    peri_json_real(json, "softening", force->softening); /* null for `radii` */
    if (!peri_has_own_softenings(catalog))
        return;
    peri_json_open(json, "group_softening");
    for (size_t g = 0; g < catalog->group_count; g++)
        if (peri_given(catalog->groups[g].softening))
            peri_json_real(json, catalog->groups[g].name, catalog->groups[g].softening);
    peri_json_close(json);
}

static void add_dates(peri_json *json, const peri_catalog *catalog, double time) {
    const peri_epoch *epoch = &catalog->epoch;
    if (!epoch->given)
        return;
    peri_json_real(json, "epoch", epoch->julian_day);
    peri_json_string(json, "epoch_date", peri_date_of(epoch->julian_day).text);
    peri_json_string(json, "date", peri_date_of(peri_epoch_day_at(epoch, time)).text);
    if (catalog->ecliptic)
        peri_json_string(json, "frame", PERI_ECLIPTIC);
}

static void add_seconds(peri_json *json, const peri_run *run) {
    static const char *const names[PERI_PHASES] = {"setup", "integrate", "checks", "output"};
    double total = 0;
    peri_json_open(json, "seconds");
    for (int phase = 0; phase < PERI_PHASES; phase++) {
        peri_json_real(json, names[phase], round(run->seconds[phase] * 1e6) / 1e6);
        total += run->seconds[phase];
    }
    peri_json_real(json, "total", round(total * 1e6) / 1e6);
    peri_json_close(json);
}

void peri_summary_add(peri_text *text, const peri_run *run) {
    const peri_simulation *simulation = &run->simulation;
    const peri_config *config = run->config;
    peri_json json = {.text = text};
    peri_json_open(&json, NULL);
    peri_json_integer(&json, "format_version", PERI_SUMMARY_FORMAT);
    peri_json_string(&json, "status", peri_run_status_name(run->status));
    peri_json_string(&json, "verdict", peri_verdict_name(peri_run_verdict(run)));
    if (peri_run_is_finished(run) && peri_run_verdict(run) == PERI_UNCHECKED)
        peri_json_string(&json, "reason", peri_checks_unchecked_reason(&simulation->checks).text);
    if (run->status == PERI_RUN_FAILED)
        peri_json_string(&json, "error", run->failure);
    peri_json_real(&json, "time", simulation->integrator->clock.time);
    peri_json_integer(&json, "steps", peri_simulation_steps(simulation));
    peri_json_open(&json, "checks");
    const peri_checks *checks = &simulation->checks;
    for (size_t i = 0; i < checks->count; i++)
        if (peri_check_is_reported(&checks->items[i]))
            add_check(&json, checks, &checks->items[i], &simulation->catalog.epoch);
    peri_json_close(&json);
    add_light_groups(&json, run);
    peri_json_open_list(&json, "warnings");
    for (const char *one = NULL; (one = peri_text_next(&run->warnings.kept, one));)
        peri_json_string(&json, NULL, one);
    peri_json_close_list(&json);
    peri_json_real(&json, "start", config->time->start);
    peri_json_real(&json, "end", config->time->end);
    peri_json_real(&json, "step", config->time->step);
    peri_json_string(&json, "time_unit", config->units->physical ? config->units->time.name : "");
    add_dates(&json, &simulation->catalog, simulation->integrator->clock.time);
    peri_json_integer(&json, "n_heavy", (int64_t)peri_heavy_total(&simulation->particles));
    peri_json_integer(&json, "n_light", (int64_t)peri_light_total(&simulation->particles));
    peri_json_integer(&json, "mergers", run->mergers);
    add_final(&json, run);
    peri_json_integer(&json, "snapshots", (int64_t)run->snapshots.count);
    if (run->omits_checkpoint)
        peri_json_string(&json, "checkpoint", "omitted");
    peri_json_string(&json, "integrator", config->integrator.kind->name);
    peri_json_string(&json, "force", simulation->gravity.kind->info.name);
    add_softening(&json, simulation);
    peri_json_key(&json, "inputs");
    peri_inputs_write(text, &run->inputs);
    peri_json_string(&json, "version", PERI_VERSION);
    peri_json_string(&json, "commit", peri_commit);
    peri_json_string(&json, "kernels", simulation->gravity.setup.kernels->name);
    if (run->kernel_changes.length)
        peri_json_string(&json, "kernel_changes", run->kernel_changes.data);
    peri_json_integer(&json, "threads", omp_get_max_threads());
    peri_json_integer(&json, "ranks", peri_comm_size(simulation->comm));
    peri_traffic_write(&run->traffic, simulation, &json);
    add_seconds(&json, run);
    peri_json_close(&json);
}

/* Writes a run's checkpoints, and for --resume picks up what an earlier process has left. */
#include "base/machine.h"
#include "base/version.h"
#include "io/output/checkpoint.h"
#include "run/defaults.h"
#include "run/report.h"
#include "run/run.h"

#include <errno.h>
#include <unistd.h>

/* The most steps times the square of the number of particles in a tiny run. */
#define TINY_WORK 1e7

/* What must be known before a simulation can be rebuilt. */
typedef struct run_provenance {
    peri_text given, resolved, kernels, inputs;
} run_provenance;

static void free_provenance(run_provenance *provenance) {
    peri_text_free(&provenance->given);
    peri_text_free(&provenance->resolved);
    peri_text_free(&provenance->kernels);
    peri_text_free(&provenance->inputs);
}

static peri_status provenance_state(void *context, peri_archive *archive, peri_error *error) {
    run_provenance *provenance = context;
    PERI_TRY(peri_archive_text(archive, "spec", "given", &provenance->given, error));
    PERI_TRY(peri_archive_text(archive, "spec", "resolved", &provenance->resolved, error));
    PERI_TRY(peri_archive_text(archive, "spec", "inputs", &provenance->inputs, error));
    return peri_archive_text(archive, "spec", "kernels", &provenance->kernels, error);
}

static peri_status run_state(peri_run *run, peri_archive *archive, peri_error *error) {
    const double now = run->simulation.integrator->clock.time;
    PERI_TRY(peri_snapshots_state(&run->snapshots, now, archive, error));
    PERI_TRY(peri_diagnostics_state(&run->diagnostics, now, archive, error));
    if (archive->loading && run->diagnostics.history)
        PERI_TRY(peri_history_count_mergers(run->diagnostics.history, &run->mergers, error));
    PERI_TRY(peri_archive_reals(archive, "run", "closing_time", &run->closing_time, 1, error));
    PERI_TRY(peri_archive_text(archive, "run", "kernel_changes", &run->kernel_changes, error));
    PERI_TRY(peri_warning_log_state(&run->warnings, archive, error));
    return peri_archive_reals(archive, "run", "seconds", run->seconds, PERI_PHASES, error);
}

static peri_status save(void *context, peri_archive *archive, peri_error *error) {
    peri_run *run = context;
    PERI_SCOPED(peri_text_free) peri_text kernels = {0}, inputs = {0};
    peri_inputs_write(&inputs, &run->inputs);
    peri_text_add(&kernels, "%s", run->options.environment.kernels->name);
    run_provenance provenance = {run->given_spec, run->spec, kernels, inputs};
    PERI_TRY(provenance_state(&provenance, archive, error));
    PERI_TRY(peri_simulation_save(&run->simulation, archive, error));
    PERI_TRY(run_state(run, archive, error));
    /* No rank may have failed since the last step. */
    return peri_comm_barrier(peri_run_comm(run), error);
}

static peri_status load(void *context, peri_archive *archive, peri_error *error) {
    peri_run *run = context;
    PERI_TRY(peri_simulation_restore(&run->simulation, run->config, &run->options.environment,
                                     archive, error));
    run->diagnostics.named_tracks_only = !peri_group_tracks_are_stored(archive);
    run->diagnostics.large_groups.radii_only = !peri_structure_is_stored(archive);
    PERI_TRY(peri_run_create_outputs(run, error));
    return run_state(run, archive, error);
}

/* The new file is whole before either older one is touched. */
peri_status peri_checkpoints_write(peri_run *run, peri_error *error) {
    peri_path fresh, current, old;
    PERI_TRY(peri_path_join(&old, run->directory.path, PERI_OLD_CHECKPOINT_FILE, error));
    PERI_TRY(peri_path_join(&fresh, run->directory.path, PERI_NEW_CHECKPOINT_FILE, error));
    PERI_TRY(peri_path_join(&current, run->directory.path, PERI_CHECKPOINT_FILE, error));
    PERI_TRY(peri_checkpoint_write(fresh.text, peri_run_comm(run), save, run, error));
    if (!peri_run_writes(run))
        return PERI_OK;
    if (run->checkpoint_is_sound && rename(current.text, old.text) != 0 && errno != ENOENT)
        return PERI_FAIL(error, "cannot rename %s: %s", current.text, strerror(errno));
    run->checkpoint_is_sound = true;
    return peri_file_publish(fresh.text, current.text, error);
}

/* The path of the newest sound checkpoint, or "". Damaged ones are reported to the log. */
static peri_status find_sound(peri_run *run, peri_path *path, peri_error *error) {
    static const char *const names[] = {PERI_CHECKPOINT_FILE, PERI_OLD_CHECKPOINT_FILE};
    peri_comm *comm = peri_run_comm(run);
    const bool writes = peri_run_writes(run);
    for (size_t i = 0; i < PERI_COUNT_OF(names); i++) {
        PERI_TRY(peri_path_join(path, run->directory.path, names[i], error));
        const bool found = writes && access(path->text, R_OK) == 0;
        if (writes && !found && errno != ENOENT)
            return PERI_FAIL(error, "cannot read %s: %s", path->text, strerror(errno));
        if (!peri_comm_any(comm, found))
            continue;
        peri_comm_broadcast(comm, path->text, sizeof path->text);
        if (access(path->text, R_OK) != 0)
            return PERI_REFUSE(error,
                               "%s: rank 0 finds this checkpoint, but another rank cannot read it "
                               "(%s); to resume, put the run on a disk that all hosts share",
                               path->text, strerror(errno));
        bool damaged;
        const peri_status status =
            peri_checkpoint_verify_on_ranks(path->text, comm, &damaged, error);
        if (!damaged) {
            run->checkpoint_is_sound = i == 0;
            return status;
        }
        if (writes)
            peri_logf(run->options.environment.log, PERI_WARNING,
                      "a checkpoint is damaged, and is passed over: %s", error->message);
    }
    path->text[0] = '\0';
    return peri_comm_status(comm, error);
}

double peri_checkpoints_bytes(const peri_run *run) {
    const double small_fields = 4e4;
    return small_fields + 2 * (double)run->spec.length +
           peri_simulation_stored_bytes(&run->simulation) +
           peri_diagnostics_bytes(&run->diagnostics, run->config);
}

bool peri_run_is_tiny(const peri_run *run) {
    const peri_simulation *simulation = &run->simulation;
    double count = 0;
    for (size_t g = 0; g < simulation->catalog.group_count; g++)
        count += (double)(simulation->catalog.groups[g].initial_count[PERI_HEAVY] +
                          simulation->catalog.groups[g].initial_count[PERI_LIGHT]);
    return run->inputs.count == (run->options.cases != NULL) &&
           (double)(simulation->integrator->clock.steps + 1) * count * count <= TINY_WORK;
}

static const peri_log *log_of(const peri_run *run) {
    return run->options.environment.log;
}

/* With the defaults that the run's config has. */
static peri_status bind_text(peri_run *run, const peri_text *text, const char *name,
                             peri_config **config, peri_error *error) {
    peri_spec spec;
    PERI_TRY(peri_spec_read_back(&spec, &peri_config_table, text, name, &run->arena, error));
    return peri_defaults_bind(&spec, run->config->first_defaults, config, &run->arena, error);
}

/* Binds the earlier resolved spec, and the user's anew where that began with other defaults. */
static peri_status bind_resolved(peri_run *run, const peri_spec *spec, const peri_text *text,
                                 const char *name, peri_config **resolved, peri_error *error) {
    const bool first = peri_defaults_are_first(text);
    if (first != run->config->first_defaults)
        PERI_TRY(peri_defaults_bind(spec, first, &run->config, &run->arena, error));
    return bind_text(run, text, name, resolved, error);
}

/* All that a resume may change. Tracks and Lagrangian radii are columns of the rows so far,
 * transits are numbered from the start, and the extremes of orbits count from there, so these stay.
 */
static void take_changes(peri_config *earlier, const peri_config *now) {
    const peri_texts track = earlier->output->track, transits = earlier->output->transits;
    const peri_reals fractions = earlier->output->lagrangian_fractions;
    const unsigned orbit = earlier->output->fields & PERI_FIELD_ORBIT;
    *earlier->output = *now->output;
    earlier->output->fields = (now->output->fields & ~(unsigned)PERI_FIELD_ORBIT) | orbit;
    earlier->output->track = track;
    earlier->output->lagrangian_fractions = fractions;
    earlier->output->transits = transits;
    earlier->time->end = now->time->end;
}

/* Empty where it is missing or damaged. */
static const peri_node *summary_of(peri_run *run) {
    const peri_node *summary;
    const bool read =
        peri_summary_load(run->directory.path, &run->arena, &summary, PERI_IGNORED) == PERI_OK;
    return read ? summary : &peri_empty_node;
}

static peri_status require_reach(const peri_run *run, double earlier_end, peri_error *error) {
    const peri_time_config *time = run->config->time;
    if ((time->end - earlier_end) * (earlier_end - time->start) < 0)
        return PERI_REJECT(error, time->origin, "end",
                           "%.15g is before the end of the run in %s, %.15g; a resume can only "
                           "extend it. Undo the change, or start anew with -o or --overwrite",
                           time->end, run->directory.path, earlier_end);
    return PERI_OK;
}

/* On success `resolved` is the config to go on with. */
static peri_status reconcile(peri_run *run, peri_config *given, peri_config *resolved,
                             const peri_inputs *recorded, peri_error *error) {
    const peri_config *now = run->config;
    const double earlier_end = resolved->time->end;
    take_changes(given, now);
    take_changes(resolved, now);
    peri_difference difference;
    peri_input_identity files = {
        .recorded = recorded, .directory = run->directory.path, .helpers = peri_run_comm(run)};
    if (!peri_run_writes(run)) /* the root alone compares */
        return peri_checksum_help(files.helpers, error);
    PERI_TRY(peri_spec_compare(&peri_config_table, now, given, resolved,
                               peri_input_identity_arbiter(&files), &run->arena, &difference,
                               error));
    PERI_TRY(peri_checksum_help(files.helpers, error));
    if (difference.path)
        return PERI_REJECT(error, now->origin, difference.path,
                           "is %s, but was %s for the run in %s; a resume may change only time.end "
                           "and output. Undo the change, or start anew with -o or --overwrite",
                           difference.now, difference.before, run->directory.path);
    if (files.moved)
        peri_logf(log_of(run), PERI_NOTE, "%s has moved here, with the same contents", files.moved);
    if (files.gone)
        peri_logf(log_of(run), PERI_NOTE, "%s is gone, but a checkpoint needs no file of the scene",
                  files.gone);
    PERI_TRY(require_reach(run, earlier_end, error));
    /* An older checkpoint may predate an extension. */
    return require_reach(run, peri_summary_number(summary_of(run), "end"), error);
}

/* NULL unless the summary says that the run has finished. */
static const peri_node *finished_summary(peri_run *run) {
    const peri_node *summary = summary_of(run);
    const char *status = peri_summary_text(summary, "status");
    return strcmp(status, "completed") == 0 || strcmp(status, "stopped") == 0 ? summary : NULL;
}

/* A run that a check has stopped would stop there under any later end too. */
static bool accept_as_finished(peri_run *run, const peri_node *summary) {
    const bool stopped = summary && strcmp(peri_summary_text(summary, "status"), "stopped") == 0;
    if (!stopped && !(summary && peri_summary_number(summary, "end") == run->config->time->end))
        return false;
    run->earlier_summary = summary;
    run->status = stopped ? PERI_RUN_STOPPED : PERI_RUN_COMPLETED;
    peri_logf(log_of(run), PERI_NOTE, "%s: the run has finished, and is left as it is",
              run->directory.path);
    return true;
}

bool peri_run_keep_kernels(peri_run *run, const char *recorded) {
    const peri_kernels **kernels = &run->options.environment.kernels;
    const peri_kernels *offered = *kernels;
    if (peri_comm_any(peri_run_comm(run),
                      peri_kernels_choose(recorded, kernels, PERI_IGNORED) != PERI_OK)) {
        *kernels = offered;
        peri_logf(
            log_of(run), PERI_WARNING,
            "this processor lacks the %s kernels that the run has used; it goes on with %s, so "
            "its last digits will differ from those of an unbroken run",
            recorded, offered->name);
        return false;
    }
    if (*kernels != offered)
        peri_logf(log_of(run), PERI_NOTE, "the run keeps its %s kernels, in place of %s", recorded,
                  offered->name);
    return true;
}

/* A finished run's last snapshot was written after its checkpoint. An extension keeps it. */
static peri_status keep_closing_snapshot(peri_run *run, peri_error *error) {
    const double closing = run->closing_time;
    run->closing_time = NAN;
    if (isnan(closing) || closing == run->config->time->end || run->simulation.stop_wanted ||
        closing == run->snapshots.cadence.last)
        return PERI_OK;
    peri_path path;
    PERI_TRY(peri_snapshot_path(&path, run->directory.path, run->snapshots.count, error));
    if (peri_snapshot_time(path.text) != closing)
        return PERI_OK;
    return peri_snapshots_count(&run->snapshots, closing, error);
}

static peri_status from_checkpoint(peri_run *run, const peri_spec *spec, const char *path,
                                   peri_error *error) {
    PERI_SCOPED(free_provenance) run_provenance provenance = {0};
    peri_config *given, *resolved;
    PERI_TRY(peri_checkpoint_read(path, provenance_state, &provenance, error));
    PERI_TRY(bind_resolved(run, spec, &provenance.resolved, path, &resolved, error));
    PERI_TRY(bind_text(run, &provenance.given, path, &given, error));
    const peri_node *inputs;
    PERI_TRY(peri_node_read_back(&(peri_maker){&run->arena, error}, provenance.inputs.data,
                                 provenance.inputs.length, (peri_location){path, 0}, &inputs));
    PERI_TRY(peri_inputs_read(&run->inputs, inputs, error));
    PERI_TRY(reconcile(run, given, resolved, &run->inputs, error));
    PERI_TRY(peri_comm_barrier(peri_run_comm(run), error));
    peri_plugins_relocate(&resolved->effects, &run->config->effects);
    run->config = resolved;
    if (accept_as_finished(run, finished_summary(run)))
        return PERI_OK;
    peri_spec_emit(&run->given_spec, &peri_config_table, given);
    const bool kept = peri_run_keep_kernels(run, provenance.kernels.data);
    PERI_TRY(peri_checkpoint_read(path, load, run, error));
    const peri_clock *clock = &run->simulation.integrator->clock;
    if (!kept)
        peri_text_add(&run->kernel_changes, "%s%s to %s at t = %.17g",
                      run->kernel_changes.length ? "; " : "", provenance.kernels.data,
                      run->options.environment.kernels->name, clock->time);
    peri_logf(log_of(run), PERI_NOTE, "resuming at t = %.10g from %s", clock->time, path);
    run->restored = true;
    return keep_closing_snapshot(run, error);
}

/* Snapshots may exist, which the run will write again. So it must be the same run. */
static peri_status from_the_start(peri_run *run, const peri_spec *spec, peri_error *error) {
    peri_path path;
    peri_config *earlier = NULL;
    PERI_TRY(peri_path_join(&path, run->directory.path, PERI_SPEC_FILE, error));
    if (access(path.text, F_OK) != 0) {
        PERI_TRY(peri_directory_inspect(run->directory.path, false, error));
        return peri_run_create_anew(run, error);
    }
    PERI_SCOPED(peri_text_free) peri_text text = {0};
    PERI_TRY(peri_file_read(path.text, &text, error));
    PERI_TRY(bind_resolved(run, spec, &text, path.text, &earlier, error));
    PERI_TRY(peri_run_create_anew(run, error));
    PERI_SCOPED(peri_inputs_free) peri_inputs recorded = {0};
    PERI_TRY(peri_inputs_read(&recorded, peri_node_get(summary_of(run), "inputs"), error));
    PERI_TRY(reconcile(run, earlier, earlier, &recorded, error));
    const peri_node *summary = finished_summary(run);
    if (accept_as_finished(run, summary))
        return PERI_OK;
    if (summary)
        return PERI_REFUSE(error,
                           "%s: the finished run has no sound checkpoint to extend it from; start "
                           "anew with -o or --overwrite",
                           run->directory.path);
    peri_logf(log_of(run), PERI_NOTE, "%s has no checkpoint to go on from; the run starts again",
              run->directory.path);
    return PERI_OK;
}

static void discard(void *context, peri_log_level level, const char *message) {
    (void)context, (void)level, (void)message;
}

/* Repeats the run of `summary` from the user's spec, which must resolve as the earlier one did. */
static peri_status replay(peri_run *again, const peri_spec *spec, const peri_node *summary,
                          peri_error *error) {
    peri_path path;
    peri_config *earlier;
    PERI_SCOPED(peri_text_free) peri_text text = {0};
    PERI_TRY(peri_path_join(&path, again->directory.path, PERI_SPEC_FILE, error));
    PERI_TRY(peri_file_read(path.text, &text, error));
    PERI_TRY(peri_defaults_bind(spec, false, &again->config, &again->arena, error));
    PERI_TRY(bind_resolved(again, spec, &text, path.text, &earlier, error));
    take_changes(again->config, earlier);
    (void)peri_run_keep_kernels(again, peri_summary_text(summary, "kernels"));
    PERI_TRY(peri_run_create_anew(again, error));
    peri_inputs_free(&again->inputs);
    PERI_TRY(peri_inputs_read(&again->inputs, peri_node_get(summary, "inputs"), error));
    PERI_TRY(reconcile(again, earlier, earlier, &again->inputs, error));
    return peri_run_replay(again, error);
}

static bool omits_checkpoint(const peri_node *summary) {
    return strcmp(peri_summary_text(summary, "checkpoint"), "omitted") == 0;
}

/* A tiny case of a sweep ends without a checkpoint. Where it is to be extended, this writes one. */
static peri_status make_omitted_checkpoint(peri_run *run, const peri_spec *spec,
                                           peri_error *error) {
    const char *directory = run->directory.path;
    const peri_node *summary = summary_of(run);
    const double end = peri_summary_number(summary, "end");
    if (!omits_checkpoint(summary) ||
        strcmp(peri_summary_text(summary, "status"), "completed") != 0 ||
        end == run->config->time->end || peri_folder_holds(directory, PERI_CHECKPOINT_FILE))
        return PERI_OK;
    PERI_TRY(require_reach(run, end, error));
    PERI_SCOPED(peri_run_free)
    peri_run again = {.options.environment = {.kernels = run->options.environment.kernels,
                                              .log = &(peri_log){.write = discard},
                                              .memory = run->options.environment.memory,
                                              .plugins = run->options.environment.plugins},
                      .directory.path = directory,
                      .replays = true,
                      .phase_began = peri_wall_seconds()};
    peri_warning_log_open(&again.warnings, &again.options.environment.log);
    PERI_TRY(replay(&again, spec, summary, error));
    if (strcmp(peri_summary_text(summary, "version"), PERI_VERSION) != 0 ||
        strcmp(peri_summary_text(summary, "commit"), peri_commit) != 0 ||
        strcmp(peri_summary_text(summary, "kernels"), again.options.environment.kernels->name) != 0)
        peri_logf(log_of(run), PERI_WARNING,
                  "%s kept no checkpoint, and its steps were repeated with another build or kernel "
                  "set; the extension may differ from the snapshots so far by rounding errors and "
                  "their growth",
                  directory);
    return PERI_OK;
}

peri_status peri_resume(peri_run *run, const peri_spec *spec, peri_error *error) {
    peri_path path = {0};
    if (peri_run_writes(run)) {
        /* A sweep opens only the cases that have no row, and syncs before it keeps a row. */
        if (run->options.is_case && (!finished_summary(run) || omits_checkpoint(summary_of(run))))
            PERI_TRY(peri_directory_clear_unsynced(run->directory.path, error));
        PERI_TRY(make_omitted_checkpoint(run, spec, error));
    }
    PERI_TRY(find_sound(run, &path, error));
    return *path.text ? from_checkpoint(run, spec, path.text, error)
                      : from_the_start(run, spec, error);
}

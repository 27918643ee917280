/* The main loop of a run: steps the simulation, writes what is due, and heeds signals. */
#include "run/run.h"

/* The wall time between two chances to report progress or to heed a signal. */
#define ADVANCE_SECONDS 0.25

/* A larger drift gets a warning, also where checks.accuracy is off or tolerates a few particles. */
#define NOTABLE_DRIFT 1e-2

/* Published files are written whole, so their cost grows with the run. Waiting many times that
 * cost keeps the total linear. */
#define PUBLISH_SECONDS 2.0
#define PUBLISH_PATIENCE 50.0

/* A case of a sweep shows its progress, and syncs its own files, only after this much of its time.
 */
#define BRIEF_SECONDS 0.1

/* Bytes a second, as a cautious guess until a checkpoint has been timed. */
#define SLOW_DISK 1e8

/* However short their interval, checkpoints take no more than half of the wall time. */
#define CHECKPOINT_PATIENCE 1.0

/* All ranks take part in rows, snapshots and checkpoints. */
static bool records(const peri_run *run) {
    return run->directory.path != NULL;
}

/* The runs of a process take turns, so this precedes each write. */
static void choose_syncs(const peri_run *run) {
    peri_files_defer_syncs(run->is_brief && run->options.synced_later);
}

static peri_status end_brief_phase(peri_run *run, peri_error *error) {
    const bool unsynced = run->is_brief && run->options.synced_later;
    run->is_brief = false;
    choose_syncs(run);
    return unsynced ? peri_directory_sync(run->directory.path, error) : PERI_OK;
}

static bool publication_is_due(const peri_run *run) {
    if (!run->is_brief)
        return run->phase_began >= run->next_publication;
    double spent = 0;
    for (int phase = 0; phase < PERI_PHASES; phase++)
        spent += run->seconds[phase];
    return spent >= BRIEF_SECONDS;
}

/* The runs that take turns in this process, which share its wall time. */
static double turns(const peri_run *run) {
    return run->options.sharing ? (double)run->options.sharing->runs : 1;
}

/* The wall time after writing in which the other runs write too, and all then work for `patience`
 * times that cost. */
static double pause_after(const peri_run *run, double cost, double patience) {
    return ((1 + patience) * turns(run) - 1) * cost;
}

/* Claims the directory and writes the resolved spec. */
static peri_status open_directory(peri_run *run, peri_error *error) {
    if (!peri_run_writes(run))
        return PERI_OK;
    const char *directory = run->directory.path;
    if (run->resuming) {
        PERI_TRY(peri_directory_trim(&run->directory, SIZE_MAX, error));
    } else {
        PERI_TRY(
            peri_directory_open(&run->directory, directory, run->options.environment.log, error));
        /* Again, under the lock: another run may have finished while the scene was built. */
        PERI_TRY(peri_directory_inspect(directory, run->options.overwrite, error));
        PERI_TRY(peri_directory_clear(directory, error));
    }
    run->is_brief = run->options.is_case && !run->resuming;
    choose_syncs(run);
    PERI_TRY(peri_write_text(directory, PERI_SPEC_FILE, &run->spec, error));
    peri_path snapshots;
    PERI_TRY(peri_path_join(&snapshots, directory, PERI_SNAPSHOT_FOLDER, error));
    PERI_TRY(peri_folder_create(snapshots.text, error));
    (void)peri_run_charge(run, PERI_PHASE_SETUP);
    run->checkpoint_cost = peri_checkpoints_bytes(run) / SLOW_DISK;
    return PERI_OK;
}

static double next_output_time(const peri_run *run, double limit) {
    if (!records(run))
        return limit;
    const double direction = peri_direction(run->config->time);
    const double next =
        peri_sooner(run->snapshots.cadence.next, run->diagnostics.cadence.next, direction);
    return peri_sooner(next, limit, direction);
}

/* A plug-in is also called for checks and output, which cannot tell of its failure. */
static peri_status with_plugins(const peri_run *run, peri_status status, peri_error *error) {
    return peri_plugins_status(&run->config->effects, status, error);
}

static peri_status record(peri_run *run, peri_simulation *shown, bool row, bool snapshot,
                          peri_error *error) {
    if (!records(run) || !(row || snapshot))
        return PERI_OK;
    choose_syncs(run);
    if (row)
        PERI_TRY(peri_diagnostics_add_row(&run->diagnostics, shown, error));
    if (snapshot && run->replays)
        PERI_TRY(peri_snapshots_count(&run->snapshots, shown->measurement.moment.time, error));
    else if (snapshot)
        PERI_TRY(peri_snapshots_write(&run->snapshots, shown, run->directory.path, run->spec.data,
                                      error));
    (void)peri_run_charge(run, PERI_PHASE_OUTPUT);
    return PERI_OK;
}

static peri_status record_due(peri_run *run, peri_simulation *shown, peri_error *error) {
    const double time = shown->measurement.moment.time;
    return record(run, shown, peri_cadence_is_due(&run->diagnostics.cadence, time),
                  peri_cadence_is_due(&run->snapshots.cadence, time), error);
}

/* Writes the final state, where it is not written yet. */
static peri_status record_last(peri_run *run, peri_error *error) {
    const double time = run->simulation.measurement.moment.time;
    const bool row = run->diagnostics.cadence.last != time;
    if (!row || !records(run)) { /* for the summary */
        PERI_TRY(peri_measure_potentials(&run->simulation.measurement, error));
        peri_statistics_update(&run->simulation.statistics, &run->simulation.measurement);
        PERI_TRY(peri_group_columns_measure_heavy(&run->diagnostics.large_groups, &run->simulation,
                                                  error));
    }
    PERI_TRY(record(run, &run->simulation, row, run->snapshots.cadence.last != time, error));
    /* An earlier process may have written more, under another cadence. */
    return run->resuming && peri_run_writes(run)
               ? peri_directory_trim(&run->directory, run->snapshots.count, error)
               : PERI_OK;
}

peri_status peri_run_record_events(peri_run *run, peri_error *error) {
    const peri_events *events = &run->simulation.events;
    for (size_t i = 0; i < events->count; i++)
        run->mergers += peri_event_is_merger(&events->items[i]);
    for (size_t i = 0; (peri_run_writes(run) || run->options.keeps_events) && i < events->count;
         i++) {
        peri_event event = events->items[i];
        event.place = peri_gravity_in_scene(&run->simulation.gravity, event.time,
                                            (peri_state){.x = event.place})
                          .x;
        if (run->options.keeps_events)
            peri_events_add(&run->events, &event);
        if (peri_run_writes(run))
            PERI_TRY(peri_history_add_event(run->diagnostics.history, &event, error));
    }
    return run->events.overflowed
               ? PERI_FAIL(error, "out of memory for %zu events", run->events.count)
               : PERI_OK;
}

static peri_status publish_diagnostics(peri_run *run, peri_error *error) {
    if (isnan(run->diagnostics.cadence.last))
        return PERI_OK;
    return peri_history_publish(run->diagnostics.history, error);
}

static peri_status publish_summary(peri_run *run, peri_error *error) {
    PERI_SCOPED(peri_text_free) peri_text text = {0};
    peri_summary_add(&text, run);
    return peri_write_text(run->directory.path, PERI_SUMMARY_FILE, &text, error);
}

/* The summary goes last, so that what it claims is on disk. */
static peri_status publish(peri_run *run, peri_error *error) {
    if (!peri_run_writes(run))
        return PERI_OK;
    choose_syncs(run);
    PERI_TRY(peri_snapshots_publish(&run->snapshots, run->directory.path, error));
    PERI_TRY(publish_diagnostics(run, error));
    const double cost = peri_run_charge(run, PERI_PHASE_OUTPUT);
    run->next_publication =
        run->phase_began + peri_max(PUBLISH_SECONDS, pause_after(run, cost, PUBLISH_PATIENCE));
    PERI_TRY(publish_summary(run, error));
    (void)peri_run_charge(run, PERI_PHASE_OUTPUT);
    return PERI_OK;
}

/* Call it only where all that is due by the run's clock has been written. */
static peri_status checkpoint(peri_run *run, peri_error *error) {
    if (!records(run))
        return PERI_OK;
    (void)peri_run_charge(run, PERI_PHASE_OUTPUT);
    PERI_TRY(with_plugins(run, PERI_OK, error));
    PERI_TRY(end_brief_phase(run, error));
    PERI_TRY(peri_checkpoints_write(run, error));
    run->checkpoint_cost = peri_run_charge(run, PERI_PHASE_OUTPUT);
    run->next_checkpoint =
        run->phase_began + peri_max(run->checkpoint_interval,
                                    pause_after(run, run->checkpoint_cost, CHECKPOINT_PATIENCE));
    return PERI_OK;
}

static const peri_clock *clock_of(const peri_run *run) {
    return &run->simulation.integrator->clock;
}

/* Takes a batch of steps, and sizes the next batch by the time that this one took. */
static peri_status advance(peri_run *run, double until, bool *arrived, peri_error *error) {
    const int64_t before = clock_of(run)->steps;
    PERI_TRY(peri_simulation_step(&run->simulation, run->batch_steps, until, arrived, error));
    const double seconds = peri_run_charge(run, PERI_PHASE_INTEGRATE);
    const double steps = (double)(clock_of(run)->steps - before);
    if (steps > 0) {
        run->step_cost = seconds / steps;
        const double wanted = peri_min(ADVANCE_SECONDS, run->checkpoint_interval) / turns(run);
        run->batch_steps = (int64_t)peri_max(1, peri_min(1e9, wanted / run->step_cost));
    }
    return peri_run_record_events(run, error);
}

static peri_status check(peri_run *run, peri_error *error) {
    PERI_TRY(peri_simulation_check(&run->simulation, error));
    (void)peri_run_charge(run, PERI_PHASE_CHECKS);
    const bool row = peri_diagnostics_follow_check(&run->diagnostics, &run->simulation);
    return record(run, &run->simulation, row, false, error);
}

static void report_progress(const peri_run *run) {
    if (!run->options.progress)
        return;
    const peri_time_config *span = run->config->time;
    const peri_clock *clock = clock_of(run);
    const peri_simulation *simulation = &run->simulation;
    const peri_run_progress progress = {.time = clock->time,
                                        .fraction =
                                            (clock->time - span->start) / (span->end - span->start),
                                        .steps = clock->steps,
                                        .wall_seconds = run->phase_began,
                                        .energy_error = fabs(simulation->budget.noted_error)};
    run->options.progress(run->options.context, &progress);
}

/* Leaves time for the next advance, a check, a snapshot and the checkpoint, but no more than half
 * of all there was: a job that keeps requeuing itself must get somewhere. */
static bool is_interrupted(const peri_run *run) {
    const peri_run_options *options = &run->options;
    if (options->interrupt && *options->interrupt)
        return true;
    const double needed =
        peri_min(ADVANCE_SECONDS + 3 * turns(run) * (run->step_cost + run->checkpoint_cost),
                 0.5 * (options->deadline - run->began));
    return options->deadline > 0 && run->step_cost > 0 &&
           run->phase_began + needed > options->deadline;
}

/* Each rank has a clock and signals of its own, but all must take the same steps. */
static peri_status agree_on_schedule(peri_run *run, peri_error *error) {
    enum { INTERRUPTED, CHECKPOINT, NEGATED_BATCH, VOTES };
    double votes[VOTES] = {[INTERRUPTED] = is_interrupted(run),
                           [CHECKPOINT] = run->phase_began >= run->next_checkpoint,
                           [NEGATED_BATCH] = -(double)run->batch_steps};
    peri_comm_max(peri_run_comm(run), votes, VOTES);
    if (votes[INTERRUPTED] != 0)
        run->status = PERI_RUN_INTERRUPTED;
    run->checkpoint_is_due = votes[CHECKPOINT] != 0;
    run->batch_steps = (int64_t)-votes[NEGATED_BATCH];
    return peri_comm_status(peri_run_comm(run), error);
}

peri_status peri_run_advance(peri_run *run, bool *done, peri_error *error) {
    peri_simulation *simulation = &run->simulation, *shown;
    const double end = run->config->time->end;
    const double until = peri_simulation_next_stop(simulation, next_output_time(run, end));
    bool arrived;
    PERI_TRY(advance(run, until, &arrived, error));
    if (peri_simulation_check_is_due(simulation))
        PERI_TRY(check(run, error));
    *done = simulation->stop_wanted || (arrived && until == end);
    if (*done || !arrived)
        return PERI_OK;
    PERI_TRY(peri_simulation_state_at(simulation, until, &shown, error));
    return record_due(run, shown, error);
}

/* Takes whole steps until there are no more, a check stops the run, or it is interrupted. */
static peri_status step_through(peri_run *run, peri_error *error) {
    while (!run->simulation.stop_wanted) {
        bool done;
        PERI_TRY(peri_run_advance(run, &done, error));
        if (done)
            break;
        PERI_TRY(agree_on_schedule(run, error));
        if (run->status == PERI_RUN_INTERRUPTED)
            break;
        if (run->checkpoint_is_due)
            PERI_TRY(checkpoint(run, error));
        if (publication_is_due(run)) {
            PERI_TRY(end_brief_phase(run, error));
            PERI_TRY(publish(run, error));
        }
        report_progress(run);
    }
    return PERI_OK;
}

static void warn_of_drift(const peri_run *run) {
    const peri_simulation *simulation = &run->simulation;
    for (size_t g = 0; g < simulation->catalog.group_count && !simulation->statistics.judged; g++)
        if (simulation->statistics.groups[g].energy_drift > NOTABLE_DRIFT)
            peri_logf(run->options.environment.log, PERI_WARNING,
                      "the energy of a light particle of \"%s\" has drifted by %.2g of itself; "
                      "shorten time.step, or set force.softening",
                      simulation->catalog.groups[g].name,
                      simulation->statistics.groups[g].energy_drift);
}

peri_status peri_run_conclude(peri_run *run, double end, peri_error *error) {
    peri_simulation *simulation = &run->simulation;
    const bool stopped = simulation->stop_wanted;
    const double time = stopped ? clock_of(run)->time : end;
    /* Saved before the part of a step that reaches the end, which an extension must not see. */
    run->closing_time = time;
    run->omits_checkpoint = run->options.is_case && records(run) && !run->restored &&
                            !run->checkpoint_is_sound && peri_run_is_tiny(run);
    if (!run->omits_checkpoint)
        PERI_TRY(checkpoint(run, error));
    PERI_TRY(peri_simulation_finish(simulation, time, error));
    (void)peri_run_charge(run, PERI_PHASE_INTEGRATE);
    PERI_TRY(peri_run_record_events(run, error));
    PERI_TRY(peri_simulation_conclude(simulation, error));
    PERI_TRY(peri_run_record_events(run, error));
    (void)peri_run_charge(run, PERI_PHASE_CHECKS);
    PERI_TRY(record_last(run, error));
    PERI_TRY(
        peri_final_orbits_measure(&run->final_orbits, &run->diagnostics.tracks, simulation, error));
    warn_of_drift(run);
    PERI_TRY(with_plugins(run, PERI_OK, error));
    PERI_TRY(peri_traffic_gather(&run->traffic, simulation, error));
    run->status = stopped ? PERI_RUN_STOPPED : PERI_RUN_COMPLETED;
    return publish(run, error);
}

peri_status peri_run_begin(peri_run *run, peri_error *error) {
    PERI_TRY(peri_simulation_begin(&run->simulation, error));
    (void)peri_run_charge(run, PERI_PHASE_SETUP);
    PERI_TRY(peri_run_record_events(run, error));
    if (!records(run))
        return peri_group_columns_measure_heavy(&run->diagnostics.large_groups, &run->simulation,
                                                error);
    return record_due(run, &run->simulation, error);
}

peri_status peri_run_replay(peri_run *run, peri_error *error) {
    run->batch_steps = 1;
    run->next_publication = run->next_checkpoint = run->checkpoint_interval = INFINITY;
    PERI_TRY(peri_run_begin(run, error));
    PERI_TRY(step_through(run, error));
    run->closing_time = run->config->time->end;
    return checkpoint(run, error);
}

static peri_status simulate(peri_run *run, peri_error *error) {
    if (!run->is_brief)
        PERI_TRY(publish(run, error));
    if (!run->restored)
        PERI_TRY(peri_run_begin(run, error));
    PERI_TRY(step_through(run, error));
    if (run->status != PERI_RUN_INTERRUPTED)
        return peri_run_conclude(run, run->config->time->end, error);
    PERI_TRY(checkpoint(run, error));
    PERI_TRY(peri_traffic_gather(&run->traffic, &run->simulation, error));
    return publish(run, error);
}

peri_status peri_run_execute(peri_run *run, peri_error *error) {
    if (run->earlier_summary)
        return PERI_OK;
    peri_comm *comm = peri_run_comm(run);
    PERI_TRY(peri_comm_agree(comm, open_directory(run, error), error));
    const peri_status status =
        peri_comm_agree(comm, with_plugins(run, simulate(run, error), error), error);
    peri_files_defer_syncs(false);
    if (status == PERI_OK)
        return PERI_OK;
    run->status = PERI_RUN_FAILED;
    (void)snprintf(run->failure, sizeof run->failure, "%s", error->message);
    if (peri_run_writes(run)) {
        peri_error later; /* all that can still be written is, but the first failure is reported */
        (void)peri_snapshots_publish(&run->snapshots, run->directory.path, &later);
        (void)publish_diagnostics(run, &later);
        (void)publish_summary(run, &later);
    }
    return status;
}

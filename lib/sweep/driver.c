/* Creates and executes a sweep on all ranks: claims the directory, chooses cases, merges rows. */
#include "base/machine.h"
#include "spec/write.h"
#include "sweep/sweep.h"

#include <strings.h>

#define FOR_OWN_CASES(i, sweep)                                                                    \
    for (size_t i = (sweep)->shard.index; (i) < (sweep)->plan.count; (i) += (sweep)->shard.count)

static const peri_log *log_of(const peri_sweep *sweep) {
    return sweep->options.run.environment.log;
}

static peri_status share_text(peri_comm *comm, peri_text *text, peri_error *error) {
    PERI_TRY(peri_text_status(text, error));
    peri_comm_broadcast_text(comm, text);
    PERI_TRY(peri_comm_status(comm, error));
    return peri_text_status(text, error);
}

/* Refuses a rank whose cases are not the root's, and gives all the earliest deadline. */
static peri_status compare_ranks(peri_sweep *sweep, peri_error *error) {
    if (!sweep->comm)
        return PERI_OK;
    /* Clocks differ between nodes, so the ranks compare the time that is left. */
    double *deadline = &sweep->options.run.deadline;
    const double now = peri_wall_seconds();
    double overdue = *deadline > 0 ? now - *deadline : NAN;
    peri_comm_max(sweep->comm, &overdue, 1);
    *deadline = isnan(overdue) ? 0 : now - peri_min(overdue, 0);
    PERI_SCOPED(peri_text_free) peri_text roots = {0};
    peri_text_add_bytes(&roots, sweep->spec.data, sweep->spec.length);
    PERI_TRY(share_text(sweep->comm, &roots, error));
    if (strcmp(roots.data, sweep->spec.data) == 0)
        return PERI_OK;
    return PERI_REFUSE(
        error, "rank %d has other cases than rank 0; give all ranks the same flags and files",
        sweep->comm->rank);
}

static peri_status share_record(peri_sweep *sweep, peri_inputs *inputs, peri_error *error) {
    PERI_SCOPED(peri_text_free) peri_text text = {0};
    peri_inputs_write(&text, inputs);
    PERI_TRY(share_text(sweep->comm, &text, error));
    if (peri_is_root(sweep->comm))
        return PERI_OK;
    const peri_node *list;
    PERI_TRY(peri_node_read_back(&(peri_maker){&sweep->arena, error}, text.data, text.length,
                                 (peri_location){PERI_SWEEP_FILE, 0}, &list));
    peri_inputs_free(inputs);
    return peri_inputs_read(inputs, list, error);
}

/* Sends the other ranks the cases to run, and the manifest's kernels, defaults and inputs. */
static peri_status broadcast(peri_sweep *sweep, peri_error *error) {
    peri_comm *comm = sweep->comm;
    peri_comm_broadcast(comm, &sweep->due_count, sizeof sweep->due_count);
    PERI_TRY(peri_comm_status(comm, error));
    if (!comm || sweep->due_count == 0)
        return PERI_OK;
    if (!peri_is_root(comm))
        sweep->due = peri_arena_alloc(&sweep->arena, sweep->due_count, sizeof *sweep->due, error);
    PERI_NEED(sweep->due);
    peri_comm_broadcast(comm, sweep->due, sweep->due_count * sizeof *sweep->due);
    /* No error, as a network file system may be slow to show a new file. */
    if (!sweep->options.table_only && !peri_folder_holds(sweep->path, PERI_SWEEP_FILE))
        peri_logf(sweep->options.run.environment.log, PERI_WARNING,
                  "%s: rank %d does not see the sweep here, so its cases may end up elsewhere; "
                  "choose a directory that all nodes share with -o",
                  sweep->path, comm->rank);
    bool *first_defaults = &sweep->options.run.first_defaults;
    peri_comm_broadcast(comm, first_defaults, sizeof *first_defaults);
    PERI_SCOPED(peri_text_free) peri_text kernels = {0};
    peri_text_add(&kernels, "%s", sweep->options.run.environment.kernels->name);
    PERI_TRY(share_text(comm, &kernels, error));
    peri_manifest_keep_kernels(&sweep->options.run.environment, kernels.data);
    PERI_TRY(share_record(sweep, &sweep->inputs, error));
    return share_record(sweep, &sweep->cases_file, error);
}

static peri_status protect(const peri_sweep *sweep, const char *input, peri_error *error) {
    if (!input || !peri_layout_owns(sweep->path, input))
        return PERI_OK;
    return PERI_REFUSE(error,
                       "--overwrite would delete %s, which the sweep starts from; choose another "
                       "directory with -o",
                       input);
}

/* `joins`: whether the sweep is in the directory already. Writes nothing. */
static peri_status inspect(peri_sweep *sweep, bool *joins, peri_error *error) {
    const peri_run_options *run = &sweep->options.run;
    /* In this order, because another shard writes its manifest before any result. */
    const bool has_results = peri_layout_has_results(sweep->path);
    const bool has_sweep = peri_folder_holds(sweep->path, PERI_SWEEP_FILE);
    *joins = has_sweep && !run->overwrite;
    if (peri_directory_was_claimed(sweep->path))
        return PERI_REFUSE(error, "%s: this directory holds a single run; choose another with -o",
                           sweep->path);
    if (*joins && (run->resume || sweep->options.shard.count)) {
        PERI_TRY(peri_manifest_join(sweep, error));
        return peri_layout_require_own(sweep->path, true, error);
    }
    PERI_TRY(peri_directory_require_folder(sweep->path, error));
    if (run->overwrite) {
        /* Each case protects the files of its own scene. A manifest may be run as the spec, because
         * an equal one replaces it. */
        if (run->spec_path && !peri_layout_is_file(sweep->path, PERI_SWEEP_FILE, run->spec_path))
            PERI_TRY(protect(sweep, run->spec_path, error));
        PERI_TRY(protect(sweep, sweep->plan.cases, error));
    }
    if (has_sweep || has_results ||
        !sweep->options.shard.count) /* or another shard may be starting */
        PERI_TRY(peri_layout_require_own(sweep->path, false, error));
    if (*joins)
        return PERI_REFUSE(
            error,
            "%s: the output directory holds results; choose another with -o, go on with "
            "--resume, or replace them with --overwrite",
            sweep->path);
    if (has_results && !run->overwrite)
        return PERI_REFUSE(
            error,
            "%s: the output directory holds results, but no " PERI_SWEEP_FILE
            " to go on from; choose another with -o, or replace them with --overwrite",
            sweep->path);
    return PERI_OK;
}

/* Files are measured here, before any worker is forked, so that none has to do it again. */
static peri_status write_spec(peri_sweep *sweep, peri_error *error) {
    PERI_SCOPED(peri_text_free) peri_text paths = {0};
    PERI_TRY(peri_spec_write(&sweep->spec, &paths, &sweep->plan.whole, &sweep->arena, error));
    PERI_TRY(peri_text_status(&paths, error));
    for (const char *path = NULL; (path = peri_text_next(&paths, path));)
        PERI_TRY(peri_inputs_name(&sweep->inputs, path, error));
    if (sweep->plan.cases)
        PERI_TRY(peri_inputs_name(&sweep->cases_file, sweep->plan.cases, error));
    PERI_TRY(peri_inputs_measure(&sweep->cases_file, NULL, error));
    return peri_inputs_measure(&sweep->inputs, NULL, error);
}

static bool mentions(const char *text, const char *word) {
    while (*text && strncasecmp(text, word, strlen(word)) != 0)
        text++;
    return *text;
}

static peri_status create(peri_sweep *sweep, const peri_spec *spec, peri_error *error) {
    const peri_sweep_options *options = &sweep->options;
    const peri_run_options *run = &options->run;
    peri_plan *plan = &sweep->plan;
    if (sweep->comm && options->jobs)
        return PERI_REFUSE(error,
                           "--jobs %d: each of the %d ranks is one job; leave out "
                           "--jobs, and choose the number of ranks instead",
                           options->jobs, sweep->comm->size);
    sweep->shard = options->shard.count ? options->shard : (peri_shard){0, 1};
    PERI_TRY(peri_plan_create(plan, spec, &sweep->arena, error));
    PERI_TRY(
        peri_plan_refuse_overlaps(plan, options->sets, options->set_count, &sweep->arena, error));
    PERI_TRY(write_spec(sweep, error));
    PERI_TRY(compare_ranks(sweep, error));
    sweep->path = peri_run_choose_directory(run, plan->directory);
    bool joins = false;
    if (sweep->path && peri_is_root(sweep->comm))
        PERI_TRY(inspect(sweep, &joins, error));
    peri_comm_broadcast(sweep->comm, &joins, sizeof joins);
    PERI_TRY(peri_comm_status(sweep->comm, error));
    /* Whoever wrote the manifest has validated these very cases, but perhaps with leave to load
     * plug-ins. The text holds every value of every case. */
    if (!run->environment.plugins.allow && mentions(sweep->spec.data, peri_plugin_kind.info.name))
        joins = false;
    return joins ? PERI_OK : peri_cases_validate(sweep, error);
}

peri_status peri_sweep_create(peri_sweep *sweep, const peri_spec *spec,
                              const peri_sweep_options *options, peri_error *error) {
    sweep->options = *options;
    sweep->comm = options->run.environment.comm;
    sweep->options.run.environment.comm = NULL;
    return peri_comm_agree(sweep->comm, create(sweep, spec, error), error);
}

/* Inspects again, under the lock: another shard may have come first. */
static peri_status claim(peri_sweep *sweep, peri_error *error) {
    bool joins;
    PERI_TRY(inspect(sweep, &joins, error));
    if (joins)
        return PERI_OK;
    if (sweep->options.run.overwrite)
        PERI_TRY(peri_layout_clear(sweep->path, error));
    return peri_manifest_write(sweep, error);
}

/* Under the lock, so that the last to write has seen the rows of all the others. */
static peri_status merge(peri_sweep *sweep, peri_error *error) {
    PERI_TRY(peri_journals_read(&sweep->rows, sweep->path, sweep->plan.count, error));
    return peri_sweep_write_tables(sweep->path, &sweep->plan, &sweep->rows, error);
}

static peri_status exclusively(peri_sweep *sweep, peri_status (*step)(peri_sweep *, peri_error *),
                               peri_error *error) {
    peri_lock_enter(sweep->lock);
    const peri_status status = step(sweep, error);
    peri_lock_leave(sweep->lock);
    return status;
}

static bool has_own(const peri_sweep *sweep, bool (*test)(const peri_row *row)) {
    FOR_OWN_CASES(i, sweep) {
        if (test(sweep->rows.items[i]))
            return true;
    }
    return false;
}

static bool exists(const peri_row *row) {
    return row != NULL;
}

/* Once every case has ended, a failed one is retried only if its failure may be transient. */
static peri_status choose_cases(peri_sweep *sweep, peri_error *error) {
    const size_t most = sweep->plan.count / sweep->shard.count + 1;
    PERI_NEED(sweep->due = peri_arena_alloc(&sweep->arena, most, sizeof *sweep->due, error));
    const bool unfinished = has_own(sweep, peri_row_is_open);
    size_t retries = 0;
    FOR_OWN_CASES(i, sweep) {
        const peri_row *row = sweep->rows.items[i];
        const bool retry = peri_row_has_failed(row) && (unfinished || row->transient);
        retries += retry;
        if (retry || peri_row_is_open(row))
            sweep->due[sweep->due_count++] =
                (peri_attempt){(uint32_t)i, row ? (uint32_t)row->attempt + 1 : 1};
    }
    if (retries)
        peri_logf(log_of(sweep), PERI_NOTE, "failed cases that are tried again: %zu", retries);
    return PERI_OK;
}

static peri_status execute_on_root(peri_sweep *sweep, peri_error *error) {
    PERI_TRY(peri_lock_open(&sweep->lock, sweep->path, sweep->shard, log_of(sweep), error));
    PERI_TRY(exclusively(sweep, claim, error));
    PERI_TRY(peri_journals_read(&sweep->rows, sweep->path, sweep->plan.count, error));
    if (!sweep->options.run.resume && has_own(sweep, exists))
        return PERI_REFUSE(error,
                           "%s: the output directory holds results of this shard; go on with "
                           "--resume, or choose another with -o",
                           sweep->path);
    PERI_TRY(choose_cases(sweep, error));
    PERI_TRY(broadcast(sweep, error));
    if (sweep->due_count == 0) {
        peri_logf(log_of(sweep), PERI_NOTE, "%s: no case is left to run", sweep->path);
    } else {
        PERI_TRY(peri_journal_open(&sweep->journal, sweep->path, sweep->shard, error));
        sweep->journal.syncs_cases = !sweep->options.table_only && !sweep->comm;
        PERI_TRY(peri_cases_run(sweep, error));
    }
    PERI_TRY(exclusively(sweep, merge, error));
    sweep->interrupted |= has_own(sweep, peri_row_is_open);
    sweep->failed = has_own(sweep, peri_row_has_failed);
    return PERI_OK;
}

static peri_status execute_on_other_rank(peri_sweep *sweep, peri_error *error) {
    PERI_TRY(broadcast(sweep, error));
    return sweep->due_count ? peri_cases_run(sweep, error) : PERI_OK;
}

/* The journal has no file, so all its lines stay waiting. */
static peri_status execute_in_memory(peri_sweep *sweep, peri_error *error) {
    PERI_TRY(peri_rows_reset(&sweep->rows, sweep->plan.count, error));
    PERI_TRY(choose_cases(sweep, error));
    PERI_TRY(peri_cases_run(sweep, error));
    PERI_TRY(peri_text_status(&sweep->journal.waiting, error));
    return peri_rows_read(&sweep->rows, &sweep->journal.waiting, error);
}

peri_status peri_sweep_execute(peri_sweep *sweep, peri_error *error) {
    if (sweep->options.in_memory)
        return execute_in_memory(sweep, error);
    peri_comm *comm = sweep->comm;
    return peri_comm_agree(
        comm, (peri_is_root(comm) ? execute_on_root : execute_on_other_rank)(sweep, error), error);
}

void peri_sweep_free(peri_sweep *sweep) {
    peri_close_descriptor(&sweep->journal.file);
    peri_text_free(&sweep->journal.waiting);
    peri_close_descriptor(&sweep->lock);
    peri_rows_free(&sweep->rows);
    peri_text_free(&sweep->warnings);
    peri_inputs_free(&sweep->inputs);
    peri_inputs_free(&sweep->cases_file);
    peri_text_free(&sweep->spec);
    peri_arena_free(&sweep->arena);
}

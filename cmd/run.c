/* `periapse run`: runs one spec, and prints its report. */
#include "command.h"
#include "console.h"
#include "run/report.h"

#include <omp.h>

static void announce(const peri_run *run) {
    const peri_simulation *simulation = &run->simulation;
    const peri_time_config *time = run->config->time;
    const peri_integrator_kind *kind = (const peri_integrator_kind *)run->config->integrator.kind;
    char count[32] = "adaptive";
    if (kind->stepping != PERI_ADAPTIVE_STEPS)
        (void)snprintf(count, sizeof count, "%.0f",
                       ceil(fabs(time->end - time->start) / time->step * (1 - 1e-15)));
    char ranks[32] = "";
    if (simulation->comm)
        (void)snprintf(ranks, sizeof ranks, ", ranks: %d", simulation->comm->size);
    peri_logf(
        run->options.environment.log, PERI_NOTE,
        "%zu heavy and %zu light particles, %s steps of %s, force %s; %s kernels, threads: %d%s",
        peri_heavy_total(&simulation->particles) +
            peri_pending_count(&simulation->pending, PERI_HEAVY),
        peri_light_total(&simulation->particles) +
            peri_pending_count(&simulation->pending, PERI_LIGHT),
        count, kind->info.name, simulation->gravity.kind->info.name,
        simulation->gravity.setup.kernels->name, omp_get_max_threads(), ranks);
}

static peri_status execute(const arguments *given, peri_run *run, peri_arena *arena,
                           peri_text *report, peri_error *error) {
    peri_spec spec;
    peri_run_options options;
    PERI_TRY(prepare_run(given, &spec, &options, arena, error));
    options.progress = given->flags & OPTION_QUIET ? NULL : console_progress;
    if (peri_spec_has_sweep(&spec))
        peri_logf(
            options.environment.log, PERI_NOTE,
            "run passes over `sweep` and runs the base case alone; periapse sweep runs them all");
    PERI_TRY(peri_run_create(run, &spec, &options, error));
    if (!run->earlier_summary)
        announce(run);
    print_directory(given, run->directory.path);
    PERI_TRY(peri_run_execute(run, error));
    if (!peri_run_writes(run) || given->flags & OPTION_PRINT_DIR)
        return PERI_OK;
    const peri_node *summary;
    PERI_TRY(peri_summary_load(run->directory.path, arena, &summary, error));
    peri_report_add(report, summary);
    peri_text_add(report, "results: %s\n", run->directory.path);
    if (run->status == PERI_RUN_INTERRUPTED)
        peri_text_add(report, "a checkpoint is written; run again with --resume to go on\n");
    return PERI_OK;
}

int command_run(const arguments *given) {
    peri_arena arena = {0};
    peri_run run = {0};
    peri_text report = {0};
    peri_error error;
    int code = console_finish(execute(given, &run, &arena, &report, &error), &report, &error);
    if (run.status == PERI_RUN_INTERRUPTED)
        code = EXIT_INTERRUPTED;
    else if (code == 0 && peri_run_verdict(&run) == PERI_VERDICT_FAIL)
        code = EXIT_CHECK_FAILED;
    peri_run_free(&run);
    peri_arena_free(&arena);
    return code;
}

#include "command.h"
#include "console.h"
#include "run/report.h"

#include <omp.h>
#include <string.h>

/* "scenes/disk.yaml" gives "disk". */
static const char *stem_of(const char *path, peri_arena *arena, peri_error *error) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    const size_t length =
        dot && (size_t)(dot - name) > strspn(name, ".") ? (size_t)(dot - name) : strlen(name);
    return peri_arena_format(arena, error, "%.*s", (int)length, name);
}

static void announce(const peri_run *run) {
    const peri_simulation *simulation = &run->simulation;
    const peri_time_config *time = run->config->time;
    peri_say(
        run->options.environment.log, PERI_NOTE,
        "%zu heavy and %zu light particles, %.0f steps of %s, force %s; %s kernels, threads: %d",
        simulation->particles.heavy.count, simulation->particles.light.count,
        ceil(fabs(time->end - time->start) / time->step * (1 - 1e-15)),
        run->config->integrator.kind->name, simulation->gravity.kind->info.name,
        simulation->gravity.setup.kernels->name, omp_get_max_threads());
}

static peri_status carry_out(const arguments *given, peri_run *run, peri_arena *arena,
                             peri_text *report, peri_error *error) {
    peri_spec spec;
    const char *path = strcmp(given->operand, "-") == 0 ? NULL : given->operand;
    peri_run_options options = {.directory = given->output,
                                .default_directory = path ? stem_of(path, arena, error) : "run",
                                .spec_path = path,
                                .overwrite = given->flags & OPTION_OVERWRITE,
                                .resume = given->flags & OPTION_RESUME,
                                .deadline = deadline_of(given),
                                .progress = given->flags & OPTION_QUIET ? NULL : console_progress};
    if (!options.default_directory)
        return PERI_FAILED;
    PERI_TRY(prepare_environment(given, &options.environment, error));
    PERI_TRY(load_spec(given, &spec, arena, error));
    options.interrupt = catch_interruptions();
    PERI_TRY(peri_run_create(run, &spec, &options, error));
    if (!run->earlier_summary)
        announce(run);
    PERI_TRY(peri_run_execute(run, error));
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
    int code = carry_out(given, &run, &arena, &report, &error) == PERI_OK ? console_print(&report)
                                                                          : console_fail(&error);
    if (run.status == PERI_RUN_INTERRUPTED)
        code = EXIT_INTERRUPTED;
    else if (code == 0 && peri_run_verdict(&run) == PERI_VERDICT_FAIL)
        code = EXIT_CHECK_FAILED;
    peri_run_free(&run);
    peri_arena_free(&arena);
    return code;
}

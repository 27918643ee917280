/* `periapse validate`: prints the resolved spec, with estimates of memory and disk. */
#include "command.h"
#include "console.h"
#include "ranks.h"
#include "run/defaults.h"
#include "run/run.h"

/* The program, its libraries and the buffers of a snapshot. */
#define BASE_BYTES 2e7

/* For each byte of the resolved spec: its tree, its config, and copies on their way to files. */
#define SPEC_BYTES 20.0

static void describe_needs(const peri_run *run, const peri_log *log) {
    const peri_simulation *simulation = &run->simulation;
    const double spec = (double)run->spec.length;
    const double snapshots = peri_cadence_count(&run->snapshots.cadence, run->config->time->end);
    const double fixed =
        BASE_BYTES + SPEC_BYTES * spec + peri_diagnostics_memory(&run->diagnostics);
    const double memory = fixed + peri_simulation_bytes(simulation);
    const double divided = peri_simulation_divided_bytes(simulation);
    const double disk = peri_snapshots_bytes(&run->snapshots, simulation) + (snapshots + 1) * spec +
                        peri_diagnostics_file_bytes(&run->diagnostics, run->config) +
                        peri_checkpoints_bytes(run);
    peri_logf(log, PERI_NOTE, "particles: %zu heavy, %zu light",
              peri_heavy_total(&simulation->particles) +
                  peri_pending_count(&simulation->pending, PERI_HEAVY),
              peri_light_total(&simulation->particles) +
                  peri_pending_count(&simulation->pending, PERI_LIGHT));
    peri_logf(log, PERI_NOTE, "memory: about %s%s", peri_format_bytes(memory).text,
              simulation->comm ? " for each rank" : "");
    if (divided > 0)
        peri_logf(log, PERI_NOTE, "        on P ranks of periapse-mpi, about %s / P + %s for each",
                  peri_format_bytes(divided).text, peri_format_bytes(fixed).text);
    peri_logf(log, PERI_NOTE, "disk: about %s, with %.0f snapshots", peri_format_bytes(disk).text,
              snapshots);
    peri_logf(log, PERI_NOTE, "      and up to %s more for the other checkpoints of a long run",
              peri_format_bytes(2 * peri_checkpoints_bytes(run)).text);
}

static void show_lines(const char *text, const peri_log *log) {
    while (text && *text) {
        const size_t length = strcspn(text, "\n");
        peri_logf(log, PERI_NOTE, "%.*s", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

/* Leaves the first case in `spec`. */
static peri_status resolve_sweep(const arguments *given, const peri_run_options *options,
                                 peri_sweep *sweep, peri_spec *spec, peri_arena *arena,
                                 peri_error *error) {
    const peri_sweep_options wanted = sweep_options(given, options);
    PERI_TRY(peri_sweep_create(sweep, spec, &wanted, error));
    if (sweep->plan.cases)
        peri_logf(
            options->environment.log, PERI_NOTE,
            "%s: read as a table of cases; its columns are under sweep.cases in the resolved spec",
            sweep->plan.cases);
    peri_logf(options->environment.log, PERI_NOTE,
              "cases: %zu, all valid; the figures below are those of the first", sweep->plan.count);
    return peri_plan_case(&sweep->plan, 0, spec, arena, error);
}

static peri_status resolve(const arguments *given, peri_sweep *sweep, peri_run *run,
                           peri_arena *arena, peri_error *error) {
    peri_spec spec;
    peri_run_options options = {0};
    PERI_TRY(peri_comm_agree(ranks_comm(), prepare_environment(given, &options.environment, error),
                             error));
    PERI_TRY(peri_comm_agree(ranks_comm(), load_spec(given, &spec, arena, error), error));
    const peri_log *log = options.environment.log;
    if (peri_spec_has_sweep(&spec)) {
        PERI_TRY(resolve_sweep(given, &options, sweep, &spec, arena, error));
        if (!peri_is_root(options.environment.comm))
            return PERI_OK;
        options.environment.comm = NULL; /* a case runs on one rank */
        options.environment.log = NULL;  /* its warnings have been shown */
    }
    peri_text findings = {0};
    options.environment.findings = &findings;
    const peri_status status = peri_run_create(run, &spec, &options, error);
    if (status == PERI_OK)
        peri_defaults_emit(&run->spec, run->config);
    show_lines(findings.data, log); /* also before a refusal, which a misread file may explain */
    peri_text_free(&findings);
    PERI_TRY(status);
    describe_needs(run, log);
    peri_hill_describe(&run->simulation.checks, log);
    return PERI_OK;
}

int command_validate(const arguments *given) {
    peri_arena arena = {0};
    peri_sweep sweep = {0};
    peri_run run = {0};
    peri_error error;
    const int code = resolve(given, &sweep, &run, &arena, &error) == PERI_OK
                         ? console_print(sweep.spec.length ? &sweep.spec : &run.spec)
                         : console_fail(&error);
    peri_run_free(&run);
    peri_sweep_free(&sweep);
    peri_arena_free(&arena);
    return code;
}

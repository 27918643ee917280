#include "command.h"
#include "console.h"
#include "run/checkpoints.h"

/* The program, its libraries and the buffers of a snapshot. */
#define BASE_BYTES 2e7

static void describe_needs(const peri_run *run, const peri_log *log) {
    const peri_simulation *simulation = &run->simulation;
    const double disk = peri_snapshots_bytes(&run->snapshots, simulation) +
                        peri_diagnostics_bytes(&run->diagnostics, run->config) +
                        2 * peri_checkpoints_bytes(run);
    peri_say(log, PERI_NOTE, "particles: %zu heavy, %zu light", simulation->particles.heavy.count,
             simulation->particles.light.count);
    peri_say(log, PERI_NOTE, "memory: about %s",
             peri_format_bytes(BASE_BYTES + peri_simulation_bytes(simulation)).text);
    peri_say(log, PERI_NOTE, "disk: about %s, with %.0f snapshots", peri_format_bytes(disk).text,
             peri_cadence_count(&run->snapshots.cadence, run->config->time->end));
}

static peri_status resolve(const arguments *given, peri_run *run, peri_arena *arena,
                           peri_error *error) {
    peri_spec spec;
    peri_run_options options = {0};
    PERI_TRY(prepare_environment(given, &options.environment, error));
    PERI_TRY(load_spec(given, &spec, arena, error));
    PERI_TRY(peri_run_create(run, &spec, &options, error));
    describe_needs(run, options.environment.log);
    return PERI_OK;
}

int command_validate(const arguments *given) {
    peri_arena arena = {0};
    peri_run run = {0};
    peri_error error;
    const int code = resolve(given, &run, &arena, &error) == PERI_OK ? console_print(&run.spec)
                                                                     : console_fail(&error);
    peri_run_free(&run);
    peri_arena_free(&arena);
    return code;
}

/* `periapse sweep`: runs the cases of a sweep, and prints its report. */
#include "sweep/sweep.h"
#include "base/machine.h"
#include "command.h"
#include "console.h"

#include <stdlib.h>

peri_sweep_options sweep_options(const arguments *given, const peri_run_options *run) {
    peri_run_options each = *run;
    each.environment.memory = peri_usable_memory(); /* not all ranks need have a large case */
    return (peri_sweep_options){.run = each,
                                .sets = given->sets,
                                .set_count = given->set_count,
                                .jobs = given->jobs,
                                .shard = given->shard,
                                .table_only = given->flags & OPTION_TABLE_ONLY,
                                .end_worker = exit,
                                .progress =
                                    given->flags & OPTION_QUIET ? NULL : console_sweep_progress};
}

static peri_status execute(const arguments *given, peri_sweep *sweep, peri_arena *arena,
                           peri_text *report, peri_error *error) {
    peri_spec spec;
    peri_run_options run;
    PERI_TRY(prepare_run(given, &spec, &run, arena, error));
    const peri_sweep_options options = sweep_options(given, &run);
    PERI_TRY(peri_sweep_create(sweep, &spec, &options, error));
    if (sweep->interrupted) {
        if (!(given->flags & OPTION_PRINT_DIR))
            peri_text_add(report, "interrupted before the first case; nothing is written\n");
        return PERI_OK;
    }
    print_directory(given, sweep->path);
    PERI_TRY(peri_sweep_execute(sweep, error));
    if (!peri_is_root(sweep->comm) || given->flags & OPTION_PRINT_DIR)
        return PERI_OK;
    peri_sweep_report(report, &sweep->rows);
    peri_text_add(report, "results: %s\n", sweep->path);
    if (sweep->interrupted)
        peri_text_add(report, "interrupted; run again with --resume to go on\n");
    return PERI_OK;
}

int command_sweep(const arguments *given) {
    peri_arena arena = {0};
    peri_sweep sweep = {0};
    peri_text report = {0};
    peri_error error;
    const peri_status status = execute(given, &sweep, &arena, &report, &error);
    int code = console_finish(status, &report, &error);
    if (status == PERI_OK && sweep.interrupted)
        code = EXIT_INTERRUPTED;
    else if (status == PERI_OK && sweep.failed)
        code = PERI_FAILED;
    peri_sweep_free(&sweep);
    peri_arena_free(&arena);
    return code;
}

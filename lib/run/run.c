#include "run/run.h"

#include "base/machine.h"

#include <string.h>

static const char *choose_directory(const peri_run *run) {
    if (run->options.directory || !run->options.default_directory)
        return run->options.directory;
    return run->config->output->dir ? run->config->output->dir : run->options.default_directory;
}

/* A run that starts from a snapshot must not delete it. */
static peri_status protect_inputs(const peri_run *run, const peri_method *group,
                                  peri_error *error) {
    for (const peri_param *param = group->kind->table.params; param && param->key; param++) {
        if (param->type != PERI_TYPE_PATH)
            continue;
        const char *path;
        memcpy(&path, (const char *)group->config + param->offset, sizeof path);
        if (path && peri_directory_owns(run->directory.path, path))
            return PERI_REJECT(error, group->origin, param->key,
                               "--overwrite would delete %s, which the run starts from; choose "
                               "another directory with -o",
                               path);
    }
    return PERI_OK;
}

/* A run's own resolved spec may be replaced by the next; one that the user wrote may not. */
static peri_status protect_spec(const peri_run *run, peri_error *error) {
    const char *directory = run->directory.path, *spec = run->options.spec_path;
    if (!spec || !peri_directory_owns(directory, spec) || peri_directory_has_summary(directory))
        return PERI_OK;
    return PERI_REFUSE(error,
                       "%s: a run in \"%s\" would replace this spec with its own; rename the spec, "
                       "or choose another directory with -o",
                       spec, directory);
}

static peri_status inspect_directory(peri_run *run, peri_error *error) {
    run->directory.path = choose_directory(run);
    if (!run->directory.path)
        return PERI_OK;
    PERI_TRY(protect_spec(run, error));
    PERI_TRY(peri_directory_inspect(run->directory.path, run->options.overwrite, error));
    for (size_t i = 0; run->options.overwrite && i < run->config->scene.count; i++)
        PERI_TRY(protect_inputs(run, &run->config->scene.items[i], error));
    return PERI_OK;
}

peri_status peri_run_create(peri_run *run, const peri_spec *spec, const peri_run_options *options,
                            peri_error *error) {
    run->options = *options;
    run->phase_began = peri_wall_seconds();
    run->pace = 1;
    const peri_environment *environment = &run->options.environment;
    PERI_TRY(peri_spec_bind(spec, &run->config, &run->arena, error));
    PERI_TRY(inspect_directory(run, error));
    PERI_TRY(
        peri_simulation_create(&run->simulation, run->config, environment, &run->arena, error));
    PERI_TRY(peri_snapshots_create(&run->snapshots, &run->simulation, &run->arena, environment->log,
                                   error));
    PERI_TRY(peri_diagnostics_create(&run->diagnostics, &run->simulation, error));
    run->next_check = run->config->checks->every;
    peri_spec_emit(&run->spec, &peri_config_table, run->config);
    return peri_text_status(&run->spec, error);
}

void peri_run_free(peri_run *run) {
    peri_diagnostics_free(&run->diagnostics);
    peri_snapshots_free(&run->snapshots);
    peri_simulation_free(&run->simulation);
    peri_directory_close(&run->directory);
    peri_text_free(&run->spec);
    peri_arena_free(&run->arena);
}

peri_verdict peri_run_verdict(const peri_run *run) {
    const peri_verdict so_far = peri_checks_verdict(&run->simulation.checks);
    if (run->status == PERI_RUN_FAILED)
        return PERI_VERDICT_FAIL;
    return run->status == PERI_RUN_RUNNING && so_far == PERI_PASS ? PERI_UNCHECKED : so_far;
}

double peri_run_charge(peri_run *run, peri_phase phase) {
    const double now = peri_wall_seconds(), spent = now - run->phase_began;
    run->seconds[phase] += spent;
    run->phase_began = now;
    return spent;
}

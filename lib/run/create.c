/* Creates a run from a spec, without writing anything. */
#include "base/machine.h"
#include "base/unit_parser.h"
#include "force/terms/effects/effect.h"
#include "io/input/input.h"
#include "run/defaults.h"
#include "run/report.h"
#include "run/run.h"
#include "scene/scene.h"
#include "spec/scope.h"

const char *peri_run_choose_directory(const peri_run_options *options, const char *from_spec) {
    if (options->directory || !options->default_directory)
        return options->directory;
    return from_spec ? from_spec : options->default_directory;
}

typedef peri_status path_visitor(void *context, const peri_method *group, const char *key,
                                 const char *path, peri_error *error);

static peri_status visit_list(const peri_methods *list, const peri_family *family,
                              path_visitor *visit, void *context, peri_error *error) {
    for (size_t g = 0; g < list->count; g++) {
        const peri_method *group = &list->items[g];
        /* A common key that the kind does not take holds no path. */
        const peri_scope scope = {.family = family, .table = &group->kind->table};
        for (peri_key key = {0}; peri_scope_next(&scope, &key);) {
            const void *slot =
                (const char *)(key.common ? group->common : group->config) + key.param->offset;
            peri_texts paths = {key.param->type == PERI_TYPE_PATH, slot};
            if (key.param->type == PERI_TYPE_PATHS)
                paths = *(const peri_texts *)slot;
            for (size_t i = 0; i < paths.count; i++)
                if (paths.items[i])
                    PERI_TRY(visit(context, group, key.name, paths.items[i], error));
        }
    }
    return PERI_OK;
}

static peri_status visit_inputs(const peri_config *config, path_visitor *visit, void *context,
                                peri_error *error) {
    PERI_TRY(visit_list(&config->scene, &peri_scene_family, visit, context, error));
    return visit_list(&config->effects, &peri_effect_family, visit, context, error);
}

typedef struct overwrite_guard {
    peri_owner *owns;
    const char *directory;
} overwrite_guard;

static peri_status protect_path(void *context, const peri_method *group, const char *key,
                                const char *named, peri_error *error) {
    const overwrite_guard *self = context;
    peri_path found;
    const char *path = peri_input_locate(named, &found);
    if (!self->owns(self->directory, path))
        return PERI_OK;
    return PERI_REJECT(error, group->origin, key,
                       "--overwrite would delete %s, which the run starts from; choose another "
                       "directory with -o",
                       path);
}

peri_status peri_run_protect_inputs(const peri_run *run, peri_owner *owns, const char *directory,
                                    peri_error *error) {
    return visit_inputs(run->config, protect_path, &(overwrite_guard){owns, directory}, error);
}

static peri_status name_path(void *inputs, const peri_method *group, const char *key,
                             const char *path, peri_error *error) {
    (void)group, (void)key;
    return peri_inputs_name(inputs, path, error);
}

static peri_status inspect_directory(peri_run *run, peri_error *error) {
    run->resuming = run->options.resume && peri_directory_was_claimed(run->directory.path);
    if (run->resuming)
        return peri_directory_open(&run->directory, run->directory.path,
                                   run->options.environment.log, error);
    if (run->options.overwrite)
        PERI_TRY(peri_run_protect_inputs(run, peri_directory_owns, run->directory.path, error));
    return peri_directory_inspect(run->directory.path, run->options.overwrite, error);
}

peri_status peri_run_create_outputs(peri_run *run, peri_error *error) {
    PERI_TRY(peri_snapshots_create(&run->snapshots, &run->simulation, &run->arena,
                                   run->options.environment.log, error));
    PERI_TRY(peri_diagnostics_create(&run->diagnostics, &run->simulation, error));
    if (peri_run_writes(run))
        PERI_TRY(
            peri_diagnostics_open(&run->diagnostics, &run->simulation, run->directory.path, error));
    if (run->directory.path)
        peri_defaults_emit(&run->spec, run->config);
    return peri_text_status(&run->spec, error);
}

peri_status peri_run_create_anew(peri_run *run, peri_error *error) {
    if (run->directory.path)
        peri_spec_emit(&run->given_spec, &peri_config_table, run->config);
    PERI_TRY(peri_simulation_create(&run->simulation, run->config, &run->options.environment,
                                    &run->arena, error));
    peri_comm *comm = peri_run_comm(run);
    if (peri_is_root(comm)) {
        PERI_TRY(visit_inputs(run->config, name_path, &run->inputs, error));
        PERI_TRY(peri_inputs_measure(&run->inputs, comm, error));
        if (run->options.cases)
            PERI_TRY(peri_inputs_add(&run->inputs, *run->options.cases, error));
    }
    PERI_TRY(peri_checksum_help(comm, error));
    return peri_run_create_outputs(run, error);
}

static peri_status create(peri_run *run, const peri_spec *spec, peri_error *error) {
    run->began = run->phase_began = peri_wall_seconds();
    run->batch_steps = 1;
    run->closing_time = NAN;
    PERI_TRY(
        peri_defaults_bind(spec, run->options.first_defaults, &run->config, &run->arena, error));
    PERI_TRY(peri_plugins_permit(&run->config->effects, &run->options.environment.plugins, error));
    run->directory.path = peri_run_choose_directory(&run->options, run->config->output->dir);
    if (peri_run_writes(run))
        PERI_TRY(inspect_directory(run, error));
    run->resuming = peri_comm_any(peri_run_comm(run), run->resuming);
    PERI_TRY(peri_comm_status(peri_run_comm(run), error));
    const peri_output_config *output = run->config->output;
    if (peri_duration_parse(output->checkpoint_every, &run->checkpoint_interval, error) != PERI_OK)
        return PERI_REJECT(error, output->origin, "checkpoint_every", "%s", error->message);
    run->next_checkpoint = run->phase_began + run->checkpoint_interval;
    if (!run->resuming)
        return peri_run_create_anew(run, error);
    PERI_TRY(peri_resume(run, spec, error));
    if (run->earlier_summary || !peri_run_writes(run))
        return PERI_OK;
    return peri_directory_require_own(run->directory.path, run->snapshots.count, error);
}

peri_status peri_run_create(peri_run *run, const peri_spec *spec, const peri_run_options *options,
                            peri_error *error) {
    run->options = *options;
    peri_comm *comm = peri_run_comm(run); /* whose log has the warnings of all ranks */
    peri_warning_log_open(&run->warnings, comm ? &comm->out : &run->options.environment.log);
    return peri_comm_agree(peri_run_comm(run), create(run, spec, error), error);
}

void peri_run_free(peri_run *run) {
    peri_free(run->traffic.counts);
    peri_diagnostics_free(&run->diagnostics);
    peri_final_orbits_free(&run->final_orbits);
    peri_snapshots_free(&run->snapshots);
    peri_simulation_free(&run->simulation);
    peri_close_descriptor(&run->directory.lock);
    peri_free(run->events.items);
    peri_inputs_free(&run->inputs);
    peri_text_free(&run->given_spec);
    peri_text_free(&run->spec);
    peri_text_free(&run->kernel_changes);
    peri_warning_log_close(&run->warnings);
    peri_arena_free(&run->arena);
}

peri_verdict peri_run_verdict(const peri_run *run) {
    if (run->earlier_summary) {
        const char *name = peri_summary_text(run->earlier_summary, "verdict");
        if (strcmp(name, peri_verdict_name(PERI_UNCHECKED)) == 0)
            return PERI_UNCHECKED;
        return strcmp(name, peri_verdict_name(PERI_PASS)) == 0 ? PERI_PASS : PERI_VERDICT_FAIL;
    }
    if (run->status == PERI_RUN_FAILED)
        return PERI_VERDICT_FAIL;
    const peri_verdict so_far = peri_checks_verdict(&run->simulation.checks);
    return so_far == PERI_PASS && !peri_run_is_finished(run) ? PERI_UNCHECKED : so_far;
}

double peri_run_charge(peri_run *run, peri_run_phase phase) {
    peri_run_sharing *sharing = run->options.sharing;
    const double now = peri_wall_seconds();
    const double spent = peri_max(0, now - run->phase_began - (sharing ? sharing->waited : 0));
    if (sharing)
        sharing->waited = 0;
    run->seconds[phase] += spent;
    peri_traffic_charge(&run->traffic, peri_run_comm(run),
                        phase == PERI_PHASE_INTEGRATE || phase == PERI_PHASE_CHECKS);
    run->phase_began = now;
    return spent;
}

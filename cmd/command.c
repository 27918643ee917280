#include "command.h"

#include "base/machine.h"
#include "console.h"
#include "ranks.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Only the root is given standard input, and a pipe can be read once. */
static peri_status share_source(const char *path, peri_spec_source *source, peri_error *error) {
    peri_comm *comm = ranks_comm();
    if (peri_is_root(comm))
        PERI_TRY(peri_spec_read(source, path, error));
    peri_comm_broadcast_text(comm, &source->text);
    peri_comm_broadcast_text(comm, &source->folder);
    PERI_TRY(peri_comm_status(comm, error));
    PERI_TRY(peri_text_status(&source->text, error));
    return peri_text_status(&source->folder, error);
}

peri_status load_spec(const arguments *given, peri_spec *spec, peri_arena *arena,
                      peri_error *error) {
    peri_spec_source source = {0};
    peri_status status = share_source(given->operand, &source, error);
    if (status == PERI_OK)
        status = peri_spec_adopt(spec, &peri_config_table, &source, given->operand, arena, error);
    peri_spec_source_free(&source);
    PERI_TRY(status);
    for (size_t i = 0; i < given->set_count; i++)
        PERI_TRY(peri_spec_set(spec, given->sets[i], arena, error));
    return PERI_OK;
}

peri_status prepare_environment(const arguments *given, peri_environment *environment,
                                peri_error *error) {
    peri_comm *comm = environment->comm = ranks_comm();
    const int threads = ranks_default_threads();
    omp_set_num_threads(given->threads ? given->threads : threads);
    const peri_log *log = console_log(given->flags & OPTION_QUIET);
    environment->log = comm ? peri_rank_log_open(comm, log) : log;
    environment->memory = ranks_usable_memory();
    environment->plugins.allow = given->flags & OPTION_ALLOW_PLUGINS;
    const char *kernels = getenv("PERIAPSE_SIMD");
    PERI_TRY(
        peri_kernels_choose(kernels && *kernels ? kernels : NULL, &environment->kernels, error));
    return ranks_agree_on_kernels(&environment->kernels, error);
}

static volatile sig_atomic_t interrupted;

static void note_signal(int number) {
    interrupted = number;
}

static const volatile sig_atomic_t *catch_interruptions(void) {
    static const int signals[] = {SIGTERM, SIGINT, SIGUSR1};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    (void)sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < PERI_COUNT_OF(signals); i++)
        (void)sigaction(signals[i], &action,
                        NULL);      /* fails only for a signal that does not exist */
    (void)signal(SIGPIPE, SIG_IGN); /* a log that has gone away must not take the run along */
    return &interrupted;
}

/* "scenes/disk.yaml" gives "disk". */
static const char *stem_of(const char *path, peri_arena *arena, peri_error *error) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    const size_t length =
        dot && (size_t)(dot - name) > strspn(name, ".") ? (size_t)(dot - name) : strlen(name);
    return peri_arena_format(arena, error, "%.*s", (int)length, name);
}

static peri_status prepare_own(const arguments *given, peri_spec *spec, peri_run_options *options,
                               peri_arena *arena, peri_error *error) {
    const char *path = strcmp(given->operand, "-") == 0 ? NULL : given->operand;
    *options = (peri_run_options){
        .directory = given->output,
        .default_directory = path ? stem_of(path, arena, error) : "run",
        .spec_path = path,
        .overwrite = given->flags & OPTION_OVERWRITE,
        .resume = given->flags & OPTION_RESUME,
        .deadline = given->walltime > 0 ? peri_wall_seconds() + given->walltime : 0};
    PERI_NEED(options->default_directory);
    PERI_TRY(prepare_environment(given, &options->environment, error));
    PERI_TRY(load_spec(given, spec, arena, error));
    options->interrupt = catch_interruptions();
    return PERI_OK;
}

peri_status prepare_run(const arguments *given, peri_spec *spec, peri_run_options *options,
                        peri_arena *arena, peri_error *error) {
    return peri_comm_agree(ranks_comm(), prepare_own(given, spec, options, arena, error), error);
}

void print_directory(const arguments *given, const char *path) {
    if (!(given->flags & OPTION_PRINT_DIR))
        return;
    peri_text line = {0};
    peri_text_add(&line, "%s\n", path);
    (void)console_print(&line); /* It reports its own failure, which must not cost the run. */
}

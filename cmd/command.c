#include "command.h"

#include "base/machine.h"
#include "console.h"

#include <omp.h>
#include <stdlib.h>

peri_status load_spec(const arguments *given, peri_spec *spec, peri_arena *arena,
                      peri_error *error) {
    PERI_TRY(peri_spec_load(spec, &peri_config_table, given->operand, arena, error));
    for (size_t i = 0; i < given->set_count; i++)
        PERI_TRY(peri_spec_set(spec, given->sets[i], arena, error));
    return PERI_OK;
}

peri_status prepare_environment(const arguments *given, peri_environment *environment,
                                peri_error *error) {
    omp_set_num_threads(given->threads ? given->threads : peri_default_threads());
    environment->log = console_log(given->flags & OPTION_QUIET);
    environment->memory = peri_usable_memory();
    const char *kernels = getenv("PERIAPSE_SIMD");
    return peri_kernels_choose(kernels && *kernels ? kernels : NULL, &environment->kernels, error);
}

static volatile sig_atomic_t interrupted;

static void note_signal(int number) {
    interrupted = number;
}

const volatile sig_atomic_t *catch_interruptions(void) {
    static const int signals[] = {SIGTERM, SIGINT, SIGUSR1};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    (void)sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < PERI_COUNT_OF(signals); i++)
        (void)sigaction(signals[i], &action,
                        NULL);      /* fails only for a signal that does not exist */
    (void)signal(SIGPIPE, SIG_IGN); /* a log that has gone away must not take the run along */
    return &interrupted;
}

double deadline_of(const arguments *given) {
    return given->walltime > 0 ? peri_wall_seconds() + given->walltime : 0;
}

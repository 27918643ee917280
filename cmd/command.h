/* The subcommands, and what they share. Each returns the exit code. */
#pragma once

#include "arguments.h"
#include "run/run.h"

enum { EXIT_CHECK_FAILED = 3, EXIT_INTERRUPTED = 75 };

int command_run(const arguments *given);
int command_validate(const arguments *given);
int command_example(const arguments *given);
int command_info(const arguments *given);
int command_help(const arguments *given);

/* Loads the spec and applies each --set. */
PERI_MUST_USE peri_status load_spec(const arguments *given, peri_spec *spec, peri_arena *arena,
                                    peri_error *error);

/* Picks the kernels and sets the number of threads. */
PERI_MUST_USE peri_status prepare_environment(const arguments *given, peri_environment *environment,
                                              peri_error *error);

/* From now on SIGTERM, SIGINT and SIGUSR1 set the flag that this returns. */
const volatile sig_atomic_t *catch_interruptions(void);

/* For peri_run_options: --walltime from now. */
double deadline_of(const arguments *given);

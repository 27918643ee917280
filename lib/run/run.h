/* One run, from a spec to a run directory and a verdict. */
#pragma once

#include "run/diagnostics.h"
#include "run/directory.h"
#include "run/snapshots.h"
#include "spec/spec.h"

typedef enum peri_run_status {
    PERI_RUN_RUNNING,
    PERI_RUN_COMPLETED,
    PERI_RUN_STOPPED, /* by a check */
    PERI_RUN_FAILED
} peri_run_status;

typedef struct peri_progress {
    double time, fraction;
    int64_t steps;
    double energy_error; /* the last that was measured; NaN where there is none */
    double wall_seconds;
} peri_progress;

typedef struct peri_run_options {
    peri_environment environment;
    const char *directory;         /* NULL: output.dir, or else the default */
    const char *default_directory; /* NULL with the above: the run writes nothing */
    const char *spec_path;         /* the file that the spec came from, if any */
    bool overwrite;
    void (*progress)(void *context, const peri_progress *progress); /* called often; may be NULL */
    void *context;
} peri_run_options;

typedef enum peri_phase {
    PERI_PHASE_SETUP,
    PERI_PHASE_INTEGRATE,
    PERI_PHASE_CHECKS,
    PERI_PHASE_OUTPUT,
    PERI_PHASES
} peri_phase;

/* Its parts point at each other, so it must not move. Starts as {0}. */
typedef struct peri_run {
    peri_run_options options;
    peri_arena arena;
    peri_config *config;
    peri_text spec; /* resolved */
    peri_simulation simulation;
    peri_snapshots snapshots;
    peri_diagnostics diagnostics;
    peri_directory directory;

    peri_run_status status;
    char failure[PERI_MESSAGE_SIZE];
    int64_t next_check; /* a step */
    int64_t pace;       /* steps between two looks at the wall clock */
    double seconds[PERI_PHASES];
    double phase_began, next_publication; /* on the wall clock */
} peri_run;

/* Refuses all that is wrong with the spec or the directory, and writes nothing. The spec's arena
 * must outlive the run. Free the run also after a failure. */
PERI_MUST_USE peri_status peri_run_create(peri_run *run, const peri_spec *spec,
                                          const peri_run_options *options, peri_error *error);

/* A failed check is a verdict, not an error. */
PERI_MUST_USE peri_status peri_run_execute(peri_run *run, peri_error *error);
void peri_run_free(peri_run *run);

peri_verdict peri_run_verdict(const peri_run *run);

/* Adds the wall time since the last call to `phase`, and returns it. */
double peri_run_charge(peri_run *run, peri_phase phase);

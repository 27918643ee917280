/* One run, from a spec to a run directory and a verdict. */
#pragma once

#include "base/warning_log.h"
#include "run/directory.h"
#include "run/inputs.h"
#include "run/output/diagnostics.h"
#include "run/output/final_orbits.h"
#include "run/output/snapshots.h"
#include "run/traffic.h"

#include <signal.h>

typedef enum peri_run_status {
    PERI_RUN_RUNNING,
    PERI_RUN_COMPLETED,
    PERI_RUN_STOPPED, /* by a check */
    PERI_RUN_INTERRUPTED,
    PERI_RUN_FAILED
} peri_run_status;

typedef struct peri_run_progress {
    double time, fraction;
    int64_t steps;
    double energy_error; /* the last that was measured; NaN where there is none */
    double wall_seconds;
} peri_run_progress;

/* For a run that takes turns with others in one process. */
typedef struct peri_run_sharing {
    size_t runs;
    double waited; /* seconds that have gone to the others; the run sets it back to 0 */
} peri_run_sharing;

typedef struct peri_run_options {
    peri_environment environment;
    const char *directory;         /* NULL: output.dir, or else the default */
    const char *default_directory; /* NULL with the above: the run writes nothing */
    const char *spec_path;         /* the file that the spec came from, if any */
    const peri_input_file *cases;  /* the file that a sweep took this case from, if any */
    bool overwrite, resume;
    bool keeps_events;   /* in the run's `events` */
    bool is_case;        /* of a sweep: while it is tiny, it writes no more than its results */
    bool synced_later;   /* the caller syncs the file system before it relies on those results */
    bool first_defaults; /* those of its sweep; a resumed directory overrides this */
    const volatile sig_atomic_t *interrupt; /* once set, it interrupts the run; may be NULL */
    double deadline; /* by which it is interrupted and saved, on peri_wall_seconds; 0 for none */
    void (*progress)(void *context, const peri_run_progress *progress); /* may be NULL */
    void *context;
    peri_run_sharing *sharing; /* may be NULL */
} peri_run_options;

typedef enum peri_run_phase {
    PERI_PHASE_SETUP,
    PERI_PHASE_INTEGRATE,
    PERI_PHASE_CHECKS,
    PERI_PHASE_OUTPUT,
    PERI_PHASES
} peri_run_phase;

/* Its parts point at each other, so it must not move. Starts as {0}. */
typedef struct peri_run {
    peri_run_options options;
    peri_arena arena;
    peri_config *config;
    peri_text given_spec, spec; /* before and after the scene has chosen its defaults */
    peri_inputs inputs;
    peri_simulation simulation;
    peri_snapshots snapshots;
    peri_diagnostics diagnostics;
    peri_directory directory;
    peri_final_orbits final_orbits;
    peri_traffic traffic;
    int64_t mergers;
    peri_events events; /* all so far, in the frame of the scene, where the options ask */

    bool resuming, restored;          /* from an earlier directory; from a checkpoint in it */
    const peri_node *earlier_summary; /* of a run that had finished; then nothing else is made */
    peri_text kernel_changes;
    peri_warning_log warnings;

    peri_run_status status;
    char failure[PERI_MESSAGE_SIZE];
    double closing_time; /* NaN until the last whole step is taken; then that of the final state */
    bool checkpoint_is_sound, omits_checkpoint;
    bool is_brief; /* a case that has so far published nothing, and written no checkpoint */
    bool replays;  /* it repeats a finished run for its checkpoint, and writes nothing else */

    int64_t batch_steps; /* steps between two readings of the wall clock, on which the rest are */
    bool checkpoint_is_due;
    double seconds[PERI_PHASES];
    double began, phase_began, next_publication, next_checkpoint;
    double checkpoint_interval, checkpoint_cost, step_cost;
} peri_run;

/* All ranks call these two, and get the same result.
 *
 * Refuses all that is wrong with the spec or the directory, and writes nothing. The spec's arena
 * must outlive the run. Free the run also after a failure. */
peri_status peri_run_create(peri_run *run, const peri_spec *spec, const peri_run_options *options,
                            peri_error *error);

/* A failed check or an interruption is a `status`, not an error. */
peri_status peri_run_execute(peri_run *run, peri_error *error);
void peri_run_free(peri_run *run);

static inline bool peri_run_is_finished(const peri_run *run) {
    return run->status == PERI_RUN_COMPLETED || run->status == PERI_RUN_STOPPED;
}

static inline peri_comm *peri_run_comm(const peri_run *run) {
    return run->options.environment.comm;
}

/* Of all ranks, only the root locks the directory and creates files in it. */
static inline bool peri_run_writes(const peri_run *run) {
    return run->directory.path && peri_is_root(peri_run_comm(run));
}

peri_verdict peri_run_verdict(const peri_run *run);

/* summary.json: the state and the verdict of a run, for scripts. */
enum { PERI_SUMMARY_FORMAT = 1 };
void peri_summary_add(peri_text *text, const peri_run *run);
const char *peri_run_status_name(peri_run_status status);

/* `from_spec` is output.dir, or NULL. */
const char *peri_run_choose_directory(const peri_run_options *options, const char *from_spec);

/* Refuses a run that starts from a file which clearing `directory` would delete. */
typedef bool peri_owner(const char *directory, const char *file);
peri_status peri_run_protect_inputs(const peri_run *run, peri_owner *owns, const char *directory,
                                    peri_error *error);

/* What the parts of a run call in each other. */

/* create.c. A resume puts the first two together in its own way. */
peri_status peri_run_create_anew(peri_run *run, peri_error *error);
peri_status peri_run_create_outputs(peri_run *run, peri_error *error);

/* Adds the wall time since the last call to `phase`, and returns it. */
double peri_run_charge(peri_run *run, peri_run_phase phase);

/* resume.c. Needs the directory locked and the run's config bound from `spec`. It restores a
 * checkpoint, or finds the run finished and sets `earlier_summary`, or builds the scene to start
 * again. It refuses a spec that differs from the earlier one beyond output and a later end. */
peri_status peri_resume(peri_run *run, const peri_spec *spec, peri_error *error);

/* resume.c. Returns whether the recorded kernels could be kept, and otherwise warns. */
bool peri_run_keep_kernels(peri_run *run, const char *recorded);

/* loop.c. The parts of peri_run_execute. `advance` takes a batch of whole steps with the checks and
 * the output that fall due, and is `done` once a check stops the run or no step fits before the
 * end. `conclude` takes the rest of a step and the last checks, after which the run cannot go on.
 */
peri_status peri_run_begin(peri_run *run, peri_error *error);
peri_status peri_run_advance(peri_run *run, bool *done, peri_error *error);
peri_status peri_run_conclude(peri_run *run, double end, peri_error *error);

/* loop.c. Takes the events of the simulation's last call. */
peri_status peri_run_record_events(peri_run *run, peri_error *error);

/* loop.c. Takes the whole steps of a run that `replays`, and writes its checkpoint. */
peri_status peri_run_replay(peri_run *run, peri_error *error);

/* resume.c. Whether an extension can repeat the steps so far, at little cost and from the spec
 * alone, so that the run may end without a checkpoint. */
bool peri_run_is_tiny(const peri_run *run);

/* resume.c. The size is an estimate for one file. */
peri_status peri_checkpoints_write(peri_run *run, peri_error *error);
double peri_checkpoints_bytes(const peri_run *run);

/* A simulation in memory: particles, gravity, integrator, collisions and checks. It writes no file.
 *
 * To integrate: create and begin; then step to each next_stop, with a check whenever one is due and
 * state_at on arrival; then finish and conclude. On several ranks, all make the same calls. */
#pragma once

#include "check/checks.h"
#include "collide/collider.h"
#include "comm/comm.h"
#include "force/terms/effects/plugin/plugin.h"
#include "sim/config.h"
#include "sim/emit/launch.h"
#include "sim/emit/pending.h"

typedef struct peri_environment {
    const peri_kernels *kernels;
    const peri_log *log;
    double memory;       /* bytes that the run may use */
    peri_text *findings; /* as in peri_scene_settings */
    peri_comm *comm;     /* the ranks that make one run together, or NULL */
    peri_lanes *lanes;   /* of a sweep's worker, or NULL */
    peri_plugin_options plugins;
} peri_environment;

typedef struct peri_rerun peri_rerun;
typedef struct peri_preview peri_preview;
typedef struct peri_transits peri_transits;

enum { PERI_CHOSE_INTEGRATOR = 1, PERI_CHOSE_STEP = 2, PERI_CHOSE_INTERVAL = 4 };

/* A user's edit starts the clock again; see edit/edit.h. */
typedef struct peri_edit_record {
    int64_t count;
    double time;      /* of the latest, or else time.start: fixed steps count from here */
    int64_t steps;    /* up to then */
    int64_t chosen;   /* what the spec had left open */
    uint64_t last_id; /* the largest that a particle has had; 0 if unknown */
} peri_edit_record;

/* Its parts point at each other, so it must not move. Starts as {0}. */
typedef struct peri_simulation {
    peri_config *config;
    peri_comm *comm;
    int64_t coupling; /* why the light particles are not partitioned; see ranks/partition.c */
    const peri_particles *parent; /* of a rerun: the main simulation's, partitioned alike */
    peri_particles particles;
    peri_catalog catalog;
    size_t heavy_at_start; /* with the pending ones */
    peri_gravity gravity;
    const peri_methods *open_plugins; /* the effects, once their plug-ins are opened */
    peri_integrator *integrator;
    peri_measurement measurement;
    bool measurement_is_current;
    peri_budget budget;
    peri_statistics statistics;
    peri_checks checks;
    peri_events events;      /* of the last call, in the order of time */
    bool stop_is_due;        /* one of them is among heavy bodies, and fails a check with `stop` */
    int64_t next_check;      /* the number of a step */
    bool stop_wanted;        /* a check with `stop` has failed */
    peri_rerun *rerun;       /* NULL unless a check needs one */
    peri_transits *transits; /* NULL unless the output asks for some */
    size_t orbit_column;     /* the first of those of `output.fields: [orbit]` */
    peri_ends orbit_centre;  /* where the heavy particles are divided: their centre in a step */
    bool has_orbit_centre;
    peri_collider *collider; /* NULL where nothing collides or tumbles */
    bool needs_preview;      /* dense output alone cannot give the state between steps */
    peri_preview *preview;
    peri_pending pending;
    peri_launcher *launcher;  /* NULL unless some particles enter after the start */
    double appointment;       /* the time at which the next heavy particle enters */
    peri_columns within_step; /* scratch for booking a change of mass */
    double doubtful_step;     /* 0, or the step in which a changing body has left its range */
    peri_edit_record edits;
    /* The extra columns end with those of the scene, of the observers and of the integrator. */
    size_t scene_columns, observed_columns;
} peri_simulation;

static inline int64_t peri_simulation_steps(const peri_simulation *self) {
    return self->edits.steps + self->integrator->clock.steps;
}

/* Builds the scene and refuses all that is wrong with the spec, but sums no force yet. Defaults
 * that it chooses go back into `config`. Free the simulation also after a failure. */
peri_status peri_simulation_create(peri_simulation *self, peri_config *config,
                                   const peri_environment *environment, peri_arena *arena,
                                   peri_error *error);
void peri_simulation_free(peri_simulation *self);

/* Computes the initial forces, and the values that the checks compare with. */
peri_status peri_simulation_begin(peri_simulation *self, peri_error *error);

peri_status peri_simulation_save(peri_simulation *self, peri_archive *archive, peri_error *error);

/* In place of create and begin. `config` is resolved, and no input file is read. */
peri_status peri_simulation_restore(peri_simulation *self, peri_config *config,
                                    const peri_environment *environment, peri_archive *archive,
                                    peri_error *error);

/* The earliest of `time`, the next time that a check must see, and time.end. */
double peri_simulation_next_stop(const peri_simulation *self, double time);

/* Takes up to `steps` whole steps, and applies their events. It returns early at an edit and where
 * a check is due. It has `arrived` once no further whole step fits before `until`. */
peri_status peri_simulation_step(peri_simulation *self, int64_t steps, double until, bool *arrived,
                                 peri_error *error);

/* Between two calls of step. The check updates `stop_wanted`. */
bool peri_simulation_check_is_due(const peri_simulation *self);
peri_status peri_simulation_check(peri_simulation *self, peri_error *error);

/* Finds the state at a time that step has arrived at, without changing a bit of the trajectory. It
 * is in the `measurement` of `shown`: the simulation, or a copy that lasts until the next call. */
peri_status peri_simulation_state_at(peri_simulation *self, double time, peri_simulation **shown,
                                     peri_error *error);

/* The end: finish takes the partial step to `time`, and conclude runs the last checks there. Each
 * leaves its own `events`. To go on later, save the simulation before them. */
peri_status peri_simulation_finish(peri_simulation *self, double time, peri_error *error);
peri_status peri_simulation_conclude(peri_simulation *self, peri_error *error);

/* Estimates, for the memory of this rank and for a checkpoint. */
double peri_simulation_bytes(const peri_simulation *self);
double peri_simulation_stored_bytes(const peri_simulation *self);

/* The memory that any number of ranks would divide; 0 where each would hold all heavy particles. */
double peri_simulation_divided_bytes(const peri_simulation *self);

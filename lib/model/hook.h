/* Hooks run inside an integrator at each step, which gives events their exact times. Observers
 * watch a step and emit events. The controller may also shorten a step or change its outcome. */
#pragma once

#include "model/event.h"
#include "model/watch.h"

/* The same particles at both ends of one step, with x, v and a in the frame of the scene. Light
 * particles that take steps of their own come a few at a time, so a hook writes nothing past the
 * count. `after` has the tangent, which an observer may rescale. */
typedef struct peri_step_interval {
    double time, step; /* the step runs from time to time + step, and may be negative */
    const peri_columns *before, *after;
    /* NULL, or each row's encounter group, from 1. The members of a group took substeps, so the
     * ends of this interval tell little of how they passed each other. */
    const int32_t *encounters;
} peri_step_interval;

/* One step of each of some light particles, which stand at different times and are in no order.
 * The columns are padded, and have the extra columns. */
typedef struct peri_row_steps {
    const double *time, *step; /* by row; the step is 0 where a row has not moved */
    const peri_columns *before, *after;
    const peri_step_interval *heavy; /* the step in which they all lie; NULL without heavy bodies */
} peri_row_steps;

enum { PERI_LONGEST_RUN = 32 };

/* Equal steps of the heavy particles, one after the other. */
typedef struct peri_step_run {
    size_t count;
    double step;
    /* Before each step, and after the last. The times are padded to the longest run, and the
     * entries of the history are evenly spaced in memory. */
    const double *times;
    const peri_columns *history;
} peri_step_run;

/* Only `heavy` is required. Functions on light particles are called from many threads at once. */
typedef struct peri_observer {
    void *context;
    /* True ends the advance after this step, so that the run can edit the heavy particles. */
    bool (*heavy)(void *context, const peri_step_interval *heavy);
    /* An integrator may call this in place of `heavy`, after the other hooks have seen the steps.
     */
    void (*heavy_run)(void *context, const peri_step_run *run);
    /* Widens the conditions under which `heavy` must see the coming steps. They hold until a step
     * is reported or the advance ends. Without this function it sees every step. */
    void (*declare)(void *context, const peri_columns *heavy, peri_watch *watch);
    /* Whether `heavy` may be skipped for the rest of this advance. */
    const bool *idle;
    /* Whether `light` needs to see these particles. */
    bool (*watches)(void *context, const peri_columns *light);
    /* Over divided heavy particles, all ranks call this on their main thread before `light` sees
     * the tiles of a step. It may be collective, and `light` may not. */
    void (*prepare_light)(void *context, const peri_step_interval *heavy);
    void (*light)(void *context, const peri_step_interval *tile, const peri_step_interval *heavy);
    /* As `prepare_light`, but after those tiles, and with the same interval. */
    void (*finish_light)(void *context, const peri_step_interval *heavy);
    /* An integrator may call this in place of `light` for each row. */
    void (*light_rows)(void *context, const peri_row_steps *rows);
    /* A substep of an encounter group, before `heavy` sees the whole step. The bodies are copies
     * without extra columns, and row 0 is the body that they all orbit. */
    void (*encounter)(void *context, const peri_step_interval *bodies);
} peri_observer;

/* It sees each step after the observers. All members are required. */
typedef struct peri_controller {
    void *context;
    /* As in an observer, but the integrator also ends a step of many substeps at once. */
    bool (*heavy)(void *context, const peri_step_interval *heavy);
    void (*declare)(void *context, const peri_columns *heavy, peri_watch *watch); /* for cuts too */
    bool (*watches)(void *context, const peri_columns *light);
    /* May change x and v in `tile->after`, and returns whether it has. It zeroes `a` in those rows,
     * which the integrator then computes again. */
    bool (*steer)(void *context, const peri_step_interval *tile, const peri_step_interval *heavy);
    /* An adaptive integrator calls these on a trial step, and repeats it with the returned fraction
     * of its length if that is below 1. The trial is of all heavy bodies, of one light particle, or
     * of an encounter group in its own frame. Threads may call them at once. */
    double (*cut_heavy)(void *context, const peri_step_interval *trial);
    double (*cut_light)(void *context, const peri_step_interval *trial,
                        const peri_step_interval *heavy);
    double (*cut_encounter)(void *context, const peri_step_interval *trial);
} peri_controller;

enum { PERI_MAX_OBSERVERS = 8 };

/* Starts as {0}. A run has at most one controller, since two would undo each other's changes. */
typedef struct peri_hooks {
    size_t observer_count;
    peri_observer observers[PERI_MAX_OBSERVERS];
    peri_controller controller;
} peri_hooks;

extern const peri_hooks peri_no_hooks;

peri_status peri_hooks_add(peri_hooks *hooks, peri_observer observer, peri_error *error);

static inline bool peri_hooks_have_controller(const peri_hooks *hooks) {
    return hooks->controller.heavy;
}

static inline bool peri_hooks_any(const peri_hooks *hooks) {
    return hooks->observer_count || peri_hooks_have_controller(hooks);
}

/* Whether a hook needs to see a step of the heavy particles. */
bool peri_hooks_need_heavy(const peri_hooks *hooks);

/* Collects the conditions for the steps that start from `heavy`. */
void peri_hooks_declare(const peri_hooks *hooks, const peri_columns *heavy, double G,
                        peri_watch *watch);

/* Fills in the hooks that need to see these light particles, and returns whether there are any. */
bool peri_hooks_watching(const peri_hooks *hooks, const peri_columns *light, peri_hooks *watching);

/* Who wants the advance to end after a step. */
typedef enum peri_halt { PERI_NO_HALT, PERI_OBSERVER_HALT, PERI_CONTROLLER_HALT } peri_halt;

peri_halt peri_hooks_report_heavy(const peri_hooks *hooks, const peri_step_interval *interval);
/* The hooks that need single steps, and the report to the others. */
peri_hooks peri_hooks_without_runs(const peri_hooks *hooks);
void peri_hooks_report_run(const peri_hooks *hooks, const peri_step_run *run);
void peri_hooks_report_encounter(const peri_hooks *hooks, const peri_step_interval *bodies);
void peri_hooks_prepare_light(const peri_hooks *hooks, const peri_step_interval *heavy);
void peri_hooks_finish_light(const peri_hooks *hooks, const peri_step_interval *heavy);
/* Returns whether the controller has changed the tile. */
bool peri_hooks_report_light(const peri_hooks *watching, const peri_step_interval *tile,
                             const peri_step_interval *heavy);

/* Events in the order they were found, which depends on the threads. Starts as {0}. */
typedef struct peri_events {
    peri_event *items;
    size_t count, capacity;
    bool overflowed; /* one was lost for lack of memory */
} peri_events;

/* Safe to call from many threads. */
void peri_events_add(peri_events *events, const peri_event *event);

/* By time along `direction` (1 or -1), then by ids and kind. */
void peri_events_sort(peri_events *events, double direction);

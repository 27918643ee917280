/* The batch driver under the fixed-step, Wisdom-Holman, hybrid and Gauss-Radau methods.
 *
 * The heavy bodies take a batch of steps, and the method records what light particles need of each.
 * Then each tile of light particles takes the same steps while it is in the cache, with no barrier
 * between steps. Output between two steps is a batch of one partial step on a copy.
 *
 * Where the heavy particles are divided among ranks, a force on light ones is collective. Then
 * nothing is recorded, and the method steps both roles together. */
#pragma once

#include "integrate/clock.h"
#include "integrate/collapse.h"
#include "integrate/motion.h"

typedef struct peri_batch_step {
    size_t index; /* in the batch, for the method's own records */
    double time, length;
    double end;   /* time + length without the rounding of the sum */
    bool partial; /* it reaches an output time or the end of the run, and is alone in its batch */
    bool cut;     /* set by a method that has changed `length`, so that `end` no longer holds */
    const peri_columns *before, *after; /* the heavy bodies */
    peri_force_snapshot *forces;        /* one for each stage; the last is at the end of the step */
    size_t stages;
} peri_batch_step;

/* A method's own struct starts with this. */
typedef struct peri_batch {
    peri_integrator base;
    const struct peri_batch_method *method;
    peri_system system;
    const peri_kernels *kernels;
    double time_low; /* what an adaptive clock has lost to rounding */
    peri_cuts cuts;
    /* With a symplectic corrector, the columns hold mapped variables from the first step to the
     * last. A partial step then ends in real ones, or converts to mapped ones if it starts in real
     * ones and has no length. */
    bool has_corrector, mapped;
    bool together; /* both roles; it stays so if the heavy particles cease to be divided */
    peri_first_failure *light_failure; /* NULL where a light particle's step cannot fail */

    /* The present batch. */
    const peri_columns *heavy; /* the run's own, or the copy for output */
    const peri_columns *light; /* likewise; NULL unless they step together with the heavy ones */
    const peri_hooks *hooks;
    bool is_copy;
    bool followed; /* by light particles, on any rank; otherwise no record is needed */
    bool halted;   /* by a hook */
    bool full;     /* set by a method whose record has grown large enough */
    bool rescaled; /* an observer has rescaled the tangent in the latest step */
    size_t taken;
    peri_batch_step *steps;

    size_t capacity; /* in steps */
    size_t longest;  /* what the capacity grows to */
    size_t stages, snapshot_count;
    peri_force_snapshot *forces;
    peri_columns *history; /* the heavy bodies before each step, and one entry more */
    peri_columns history_storage, copy;
    peri_columns light_storage, light_copy; /* of `light`: before a step, or for output */
} peri_batch;

typedef struct peri_batch_method {
    /* Takes batch->heavy through one step, with any batch->light, and records it if
     * batch->followed. */
    peri_status (*step_heavy)(peri_batch *batch, peri_batch_step *step, peri_error *error);
    /* Takes a tile through one recorded step. Threads call it at once. */
    void (*step_tile)(peri_batch *batch, const peri_batch_step *step, const peri_columns *tile);
    /* Replaces step_tile in a method with substeps, and takes a tile through the whole batch. Such
     * a method reports to the hooks itself, for both roles, and fills in `before` if it needs it.
     */
    void (*substep_tile)(peri_batch *batch, const peri_columns *tile, const peri_hooks *watching);
    /* The work of taking one light particle through one step, as peri_parallel counts it. */
    double (*light_cost)(const peri_batch *batch);
    void (*free)(peri_batch *batch);

    /* All the rest is optional. */
    /* A multiple of PERI_LANES, in place of PERI_TILE. Copies for output have no more than that. */
    size_t (*tile_size)(const peri_batch *batch);
    void (*begin)(peri_batch *batch);
    double (*next_step)(const peri_batch *batch); /* makes the method adaptive */
    /* Takes up to `most` steps at once and sets batch->taken, or leaves that 0 to decline. */
    peri_status (*step_in_registers)(peri_batch *batch, size_t most, peri_error *error);
    /* For an adaptive method in a sweep, before each whole step. Takes up to `most` steps that end
     * before `until`, moves the clock, and returns their number. */
    size_t (*step_in_lanes)(peri_batch *batch, size_t most, double until);
    /* For a method with a tangent of its own, after an observer has rescaled that of the columns.
     * The history then has a tangent too. */
    void (*adopt_tangent)(peri_batch *batch);
    /* In place of computing all accelerations with the first force snapshot. */
    peri_status (*edited)(peri_batch *batch, peri_error *error);
    /* Before the missing accelerations of light particles are computed. */
    void (*light_edited)(peri_batch *batch);
    peri_status (*state)(peri_batch *batch, peri_archive *archive, peri_error *error);
} peri_batch_method;

typedef struct peri_batch_sizes {
    size_t self;           /* of the method's struct */
    size_t stages;         /* force snapshots in a step */
    size_t partial_stages; /* in a partial step that light particles follow, if that has more */
    size_t record;         /* of one step, in units of a force snapshot's memory */
    size_t longest;        /* the most steps in a batch that light particles follow */
    size_t longest_alone;  /* 0, or the most that step_in_registers needs a history for */
} peri_batch_sizes;

/* The method's part of the struct starts as zeros. Destroy it also after a failure. */
peri_status peri_batch_create(peri_integrator **integrator, const peri_batch_method *method,
                              peri_batch_sizes sizes, const peri_system *system, peri_error *error);

/* For a kernel that has written `count` steps to the history from entry 1 on. Reports step k to the
 * hooks if bit k % 64 of `wanted` is set, until one halts or rescales the tangent. It sets
 * batch->taken, and moves the heavy bodies that far. */
void peri_batch_replay(peri_batch *self, size_t count, uint64_t wanted);

/* batch_light.c, for the driver alone. These take one tile, or all, through the batch's steps. The
 * `context` is the batch. */
void peri_batch_step_tile(void *context, const peri_columns *tile);
peri_status peri_batch_step_tiles(peri_batch *self, peri_error *error);

/* Shows the hooks a step that the light particles have taken together with the heavy ones. */
void peri_batch_report_light(const peri_batch *self, const peri_step_interval *heavy);

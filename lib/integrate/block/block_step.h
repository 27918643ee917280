/* One block step: a longest step of kick-drift-kick, in which each particle takes the steps of its
 * own level (time bin). Time is counted in ticks, the steps of the finest level. Within its step a
 * particle holds the velocity after the first kick. Heavy particles drift together, on the ticks at
 * which one of them ends a step, unless they are a crowd, which moves as split.h says. A light one
 * stays where it is until its own step ends. Where the ranks divide the heavy particles, all take
 * the same ticks, whether or not a particle of their own is due. */
#pragma once

#include "integrate/block/time_bins.h"
#include "integrate/motion.h"
#include "model/moment.h"

/* Outlives the block steps. Its columns are made when they are first needed. */
typedef struct peri_block_step_scratch {
    peri_force_snapshot forces;
    size_t capacity; /* for heavy particles */
    uint32_t *heavy_rows, *light_rows, *unsorted_rows;
    peri_kick *kicks;         /* with which `heavy_rows` began their steps */
    peri_columns ahead;       /* heavy positions on a tick of light particles alone */
    peri_columns light_ahead; /* beside divided heavy particles, where light ones end their steps */
    /* For the hooks, the heavy particles now, on their tick before, and where the present step of
     * each level of light particles began. */
    peri_columns now, before, began[PERI_MAX_LEVELS];
} peri_block_step_scratch;

typedef struct peri_block_step {
    const peri_time_bin_rule *rule;
    const peri_hooks *hooks;
    const peri_columns *heavy, *light;
    peri_block_step_scratch *scratch;
    struct peri_splitter *split; /* NULL unless the heavy particles' forces are split by level */
    double time, step;
    bool any_light; /* on any of the ranks that take this step together */

    int64_t tick, heavy_tick; /* now, and where the heavy particles stand */
    double steps[PERI_MAX_LEVELS];
    size_t light_from[PERI_MAX_LEVELS + 1]; /* where each level begins in `light_rows` */
    int64_t heavy_on[PERI_MAX_LEVELS]; /* how many each level has on all ranks, unless `split` */
    int64_t light_on[PERI_MAX_LEVELS]; /* likewise, on the ranks that take this step together */
    const peri_columns *summed;        /* for peri_accelerate_rows, on a light tick */
    bool watched;                      /* a hook wants to see light particles */
    bool reported;                     /* or those of either role */

    int64_t particle_steps[2]; /* by role; the light ones of this rank alone */
    bool halted;               /* by a hook */
    bool collided;             /* heavy particles have collided, so it ends at `tick` */
    bool too_coarse;           /* a particle wanted a step below the finest */
} peri_block_step;

/* Fill in the first group of members, and leave the rest zero. */
peri_status peri_block_step_take(peri_block_step *self, peri_error *error);

static inline int64_t peri_ticks_of(const peri_block_step *block_step, int level) {
    return (int64_t)1 << (block_step->rule->finest - level);
}

static inline double peri_span_of(const peri_block_step *block_step, int64_t ticks) {
    return (double)ticks * block_step->steps[block_step->rule->finest];
}

static inline double peri_tick_time(const peri_block_step *block_step) {
    return block_step->time + peri_span_of(block_step, block_step->tick);
}

static inline bool peri_block_step_is_over(const peri_block_step *block_step) {
    return block_step->tick == peri_ticks_of(block_step, 0);
}

/* The coarsest level whose steps end and begin now. */
static inline int peri_coarsest_due(const peri_block_step *block_step) {
    return block_step->rule->finest -
           __builtin_ctzll((uint64_t)(block_step->tick | peri_ticks_of(block_step, 0)));
}

/* How much of its present step a particle on this level has behind it. */
static inline double peri_elapsed_on(const peri_block_step *block_step, int level) {
    return peri_span_of(block_step, block_step->tick & (peri_ticks_of(block_step, level) - 1));
}

/* The reports to the hooks. They begin once all particles have begun their first steps. */
peri_status peri_block_step_begin_hooks(peri_block_step *self, peri_error *error);

/* On every tick, before the light particles. `since` is the heavy particles' tick before it. */
void peri_block_step_report_heavy(peri_block_step *self, int64_t since);

/* Keeps the heavy particles for the levels on which light ones have just begun a step. */
peri_status peri_block_step_mark_levels(peri_block_step *self, peri_error *error);

/* For the collective calls before and after the light particles of a level are reported. */
void peri_block_step_call_hooks(const peri_block_step *self, int level,
                                void (*call)(const peri_hooks *, const peri_step_interval *));

/* Up to a tile of light rows on one level: before their drift, and then after their last kick.
 * The controller may steer them, but sees no hulls. */
void peri_block_step_save_light(const peri_block_step *self, const uint32_t *rows, size_t count,
                                int level, peri_tile *before);
void peri_block_step_report_light(const peri_block_step *self, const uint32_t *rows, size_t count,
                                  int level, peri_tile *before);

/* What the monitor keeps, and the energy balance of one of its bodies. */
#pragma once

#include "check/accuracy/risk.h"
#include "check/accuracy/tracer_work.h"

/* A monitored body. Every rank has all of them, and updates those whose particles it holds. Where
 * the heavy particles are divided, all ranks update all of them together. */
typedef struct peri_monitored {
    uint64_t id, host_id;
    int32_t group;
    int32_t risk;       /* a peri_risk */
    int32_t alarms;     /* how often it has been found near a source */
    int32_t steps_over; /* consecutive steps past the limit */
    int64_t steps_due;  /* steps that must still be balanced, whatever the risk */
    double error;       /* in specific energy, summed over the steps */
    peri_energy energy;
    double least_scale; /* of that energy so far */
    double worst, time; /* the largest relative error; NaN before the first step */
    double timescale;   /* the shortest that it has met */
    /* The errors of the trapezoidal rule cancel from step to step, except where the quadrature or
     * the step changes. Each such switch tightens the tolerance, so that their sum stays small. */
    double switches, step, slope; /* the last two are the previous step's; the slope may be NaN */
    int32_t refined, on_conic;    /* as in peri_step_balance */
    /* Not saved. */
    size_t row, host_row; /* where they were last found */
    bool active, changed;
} peri_monitored;

/* A step of a monitored body, on its way to all ranks. It is zero on those that have not seen it.
 */
typedef struct peri_sighting {
    int64_t seen;
    peri_balance_body ends[2];
} peri_sighting;

typedef struct peri_monitor {
    const peri_check_context *context;
    peri_balance_setup setup;
    peri_risk_model risk_model;
    /* While this is on, a light body is monitored only for its orbit about a host. */
    peri_tracer_work work;
    peri_monitored *bodies; /* the heavy ones, and then the light ones by ascending id */
    peri_monitored *outbox; /* the send buffer for the other ranks */
    /* For each body, where the heavy particles are divided. */
    peri_sighting *sightings;
    int64_t *near;
    size_t located_among; /* the number of heavy particles when the bodies were last found */
    size_t count, heavy_count;
    int64_t rounds;
    bool idle[2];           /* by role: none is active */
    uint64_t active_ids[2]; /* of the first and the last light body that is active */
    bool with_light;        /* some light particles may need it */
    bool begun;
    bool uncentred; /* there are external fields, and none has a centre */
} peri_monitor;

static inline peri_monitored *end_of(const peri_monitor *self) {
    return self->bodies ? self->bodies + self->count : NULL;
}

static inline bool is_active(const peri_monitor *self, const peri_monitored *tracked) {
    return (tracked->risk != PERI_RISK_NONE || tracked->steps_due > 0) &&
           !(tracked->worst > self->risk_model.limit);
}

/* Of a few heavy bodies the first to fail settles the check, whatever the others do later. */
static inline bool heavy_are_settled(const peri_monitor *self) {
    for (size_t i = 0; self->heavy_count <= PERI_FEW_HEAVY && i < self->heavy_count; i++)
        if (self->bodies[i].worst > self->risk_model.limit)
            return true;
    return false;
}

static inline bool is_left_to_work(const peri_monitor *self, const peri_balance_body *body) {
    return self->work.on && !self->context->removes && body->row == PERI_NO_ROW &&
           body->host == PERI_NO_ROW;
}

/* A body with nearly all the mass of an isolated system has no orbit of its own. */
bool peri_monitor_is_centre(const peri_monitor *self, const peri_columns *heavy,
                            const peri_balance_body *body);

/* Gives it the host of `body`, if that is worth the change. */
void peri_monitored_change_host(const peri_monitor *self, peri_monitored *tracked,
                                const peri_columns *heavy, const peri_balance_body *body,
                                double time);

/* Balances one step between these `ends`. Only effects need the body's columns in `orbit`. */
void peri_monitored_follow(const peri_monitor *self, peri_monitored *tracked,
                           const peri_step_interval *heavy, peri_term_orbit orbit,
                           peri_balance_body ends[2]);

/* Judges at a check the errors that are not judged at each step. */
void peri_monitored_review(const peri_monitor *self, peri_monitored *tracked, double time);

/* The observer of the monitor, which picks the steps that are balanced. */
#include "check/accuracy/monitor.h"

#include "base/parallel.h"

enum {
    /* Each start and end of balancing leaves a part of the method's bounded error in the sum.
     * So every second alarm doubles the number of steps that are balanced. */
    ALARM_STEPS = 8,
    MOST_DOUBLINGS = 56,
};

static inline bool awaits_alarm(const peri_monitored *tracked) {
    return tracked->risk == PERI_RISK_PASSAGE && (tracked->steps_due == 0 || tracked->alarms == 0);
}

/* Whether this step is to be balanced. */
static inline bool is_due(peri_monitored *tracked, bool alarm) {
    if (alarm) {
        tracked->steps_due = (int64_t)ALARM_STEPS << tracked->alarms / 2;
        tracked->alarms += tracked->alarms < 2 * MOST_DOUBLINGS;
    }
    return tracked->risk >= PERI_RISK_ALWAYS || tracked->steps_due > 0;
}

static inline void take_ends(peri_balance_body ends[2], const peri_step_interval *own, size_t row,
                             peri_role role) {
    ends[0] = peri_balance_body_of(own->before, row, role, PERI_NO_ROW);
    ends[1] = peri_balance_body_of(own->after, row, role, PERI_NO_ROW);
}

/* For a row of `own`, which may be `heavy` itself. Returns whether its step was balanced. */
static inline bool watch_row(const peri_monitor *self, peri_monitored *tracked,
                             const peri_step_interval *own, size_t row,
                             const peri_step_interval *heavy, bool may_be_near) {
    const bool is_heavy = own == heavy;
    bool alarm = may_be_near && awaits_alarm(tracked);
    if (alarm) {
        const peri_state state = peri_state_of(own->before, row);
        alarm = peri_risk_is_near(&self->risk_model, heavy->before, &state,
                                  is_heavy ? own->before->mass[row] : 0,
                                  is_heavy ? row : PERI_NO_ROW, own->step, tracked->least_scale);
    }
    if (!is_due(tracked, alarm))
        return false;
    peri_balance_body ends[2];
    take_ends(ends, own, row, is_heavy ? PERI_HEAVY : PERI_LIGHT);
    peri_monitored_follow(self, tracked, heavy, (peri_term_orbit){.own = own, .row = row}, ends);
    return true;
}

/* Among divided heavy particles, the rank that holds a body notes its step, and then all ranks
 * balance that step against their own sources. */

static void note_step(const peri_monitor *self, const peri_monitored *tracked,
                      const peri_step_interval *own, size_t row, peri_role role) {
    peri_sighting *sighting = &self->sightings[tracked - self->bodies];
    sighting->seen = true;
    take_ends(sighting->ends, own, row, role);
}

typedef struct near_job {
    const peri_monitor *monitor;
    const peri_step_interval *heavy;
    size_t first;
} near_job;

static void test_nearness(void *context, size_t item) {
    const near_job *job = context;
    const peri_monitor *self = job->monitor;
    const peri_columns *heavy = job->heavy->before;
    const size_t i = job->first + item;
    const peri_balance_body *body = self->sightings[i].ends;
    self->near[i] = self->sightings[i].seen && awaits_alarm(&self->bodies[i]) &&
                    peri_risk_is_near(&self->risk_model, heavy, &body->state, body->mass,
                                      peri_own_row(heavy, body->row), job->heavy->step,
                                      self->bodies[i].least_scale);
}

/* `holders` are the ranks that divide these bodies. Returns whether any step was balanced. */
static bool follow_sightings(const peri_monitor *self, const peri_step_interval *heavy,
                             peri_comm *holders, size_t first, size_t end) {
    peri_sighting *sightings = self->sightings;
    const size_t count = end - first, bytes = count * sizeof *sightings;
    peri_comm_sum(holders, (void *)(sightings + first), bytes / sizeof(int64_t));
    peri_parallel(count, (double)heavy->before->count, test_nearness,
                  &(near_job){self, heavy, first});
    peri_comm_sum(heavy->before->comm, self->near + first, count);
    bool followed = false;
    for (size_t i = first; i < end; i++) {
        peri_monitored *tracked = &self->bodies[i];
        if (!sightings[i].seen || !is_due(tracked, self->near[i] != 0))
            continue;
        peri_monitored_follow(self, tracked, heavy, (peri_term_orbit){0}, sightings[i].ends);
        tracked->changed = false;
        followed = true;
    }
    memset(sightings + first, 0, bytes);
    return followed;
}

static void watch_divided(peri_monitor *self, const peri_step_interval *heavy) {
    const peri_columns *before = heavy->before;
    /* The places change only where particles have been removed. */
    const bool moved = self->located_among != before->total;
    self->located_among = before->total;
    for (size_t i = 0; i < self->heavy_count; i++) {
        peri_monitored *tracked = &self->bodies[i];
        if (moved)
            (void)peri_find_heavy(before, tracked->id, &tracked->row);
        const size_t row = tracked->active ? peri_own_row(before, tracked->row) : PERI_NO_ROW;
        if (row != PERI_NO_ROW)
            note_step(self, tracked, heavy, row, PERI_HEAVY);
    }
    const bool followed = follow_sightings(self, heavy, before->comm, 0, self->heavy_count);
    bool idle = true;
    for (size_t i = 0; i < self->heavy_count; i++) {
        peri_monitored *tracked = &self->bodies[i];
        tracked->active = tracked->active && is_active(self, tracked);
        idle &= !tracked->active;
    }
    self->idle[PERI_HEAVY] = idle || (followed && heavy_are_settled(self));
}

static void finish_light(void *context, const peri_step_interval *heavy) {
    const peri_monitor *self = context;
    if (heavy->before->comm && !self->idle[PERI_LIGHT])
        (void)follow_sightings(self, heavy, self->context->particles->share.comm, self->heavy_count,
                               self->count);
}

static bool watch_heavy(void *context, const peri_step_interval *heavy) {
    peri_monitor *self = context;
    if (heavy->before->comm) {
        watch_divided(self, heavy);
        return false;
    }
    bool idle = true, followed = false;
    for (size_t i = 0; i < self->heavy_count; i++) {
        peri_monitored *tracked = &self->bodies[i];
        if (!tracked->active)
            continue;
        const size_t row = peri_find_heavy(heavy->before, tracked->id, &tracked->row);
        if (row != PERI_NO_ROW && watch_row(self, tracked, heavy, row, heavy, true)) {
            tracked->active = is_active(self, tracked);
            followed = true;
        }
        idle &= !tracked->active;
    }
    self->idle[PERI_HEAVY] = idle || (followed && heavy_are_settled(self));
    return false;
}

static void declare(void *context, const peri_columns *heavy, peri_watch *watch) {
    peri_monitor *self = context;
    for (size_t i = 0; i < self->heavy_count && !watch->every_step; i++) {
        peri_monitored *tracked = &self->bodies[i];
        const size_t row =
            tracked->active ? peri_find_heavy(heavy, tracked->id, &tracked->row) : PERI_NO_ROW;
        if (row == PERI_NO_ROW)
            continue;
        watch->every_step = tracked->risk >= PERI_RISK_ALWAYS || tracked->steps_due > 0;
        peri_risk_declare(&self->risk_model, heavy, row, tracked->least_scale, watch);
    }
}

static bool has_active(const peri_monitor *self, const peri_columns *light) {
    if (self->idle[PERI_LIGHT])
        return false;
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < light->count; i++) {
        least = light->id[i] < least ? light->id[i] : least;
        most = light->id[i] > most ? light->id[i] : most;
    }
    for (const peri_monitored *tracked = peri_sample_seek(self, least);
         tracked != end_of(self) && tracked->id <= most; tracked++)
        if (tracked->active)
            return true;
    return false;
}

/* An integrator asks once, at its creation, whether it will ever have to report light particles. */
static bool watches(void *context, const peri_columns *light) {
    const peri_monitor *self = context;
    if (self->work.on)
        return self->context->scheduled.light || light->count > 0;
    if (!self->begun)
        return light->count && self->count > self->heavy_count;
    return has_active(self, light);
}

static void watch_light(void *context, const peri_step_interval *tile,
                        const peri_step_interval *heavy) {
    const peri_monitor *self = context;
    if (self->work.on)
        peri_tracer_work_add(&self->work, tile, heavy);
    if (self->work.on && !has_active(self, tile->after))
        return;
    const uint64_t *ids = tile->after->id;
    peri_monitored *tracked = NULL;
    bool marks[PERI_TILE];
    const bool divided = heavy->before->comm;
    if (!divided)
        peri_risk_mark_near(&self->risk_model, heavy->before, tile->before, tile->step, marks);
    for (size_t i = 0; i < tile->after->count; i++) {
        if (i == 0 || ids[i] < ids[i - 1])
            tracked = peri_sample_seek(self, ids[i]);
        while (tracked != end_of(self) && tracked->id < ids[i])
            tracked++;
        if (tracked == end_of(self) || tracked->id != ids[i] || !is_active(self, tracked) ||
            peri_is_gone(tile->after, i))
            continue;
        if (divided)
            note_step(self, tracked, tile, i, PERI_LIGHT);
        else
            (void)watch_row(self, tracked, tile, i, heavy, marks[i]);
    }
}

/* Few rows are monitored, so only for those are the heavy bodies found at the row's own times. */
static void watch_rows(void *context, const peri_row_steps *rows) {
    const peri_monitor *self = context;
    for (size_t i = 0; i < rows->after->count; i++) {
        const uint64_t id = rows->after->id[i];
        if (id < self->active_ids[0] || id > self->active_ids[1] || rows->step[i] == 0)
            continue;
        const peri_monitored *tracked = peri_sample_seek(self, id);
        if (tracked->id != id || !is_active(self, tracked))
            continue;
        const double time = rows->time[i], step = rows->step[i];
        const peri_columns own[] = {peri_columns_slice(rows->before, i, 1),
                                    peri_columns_slice(rows->after, i, 1)};
        peri_columns heavy[2] = {{0}, {0}};
        peri_tile rooms[2];
        for (int end = 0; rows->heavy && end < 2; end++)
            heavy[end] = peri_tile_within(
                rows->heavy, (time + end * step - rows->heavy->time) / rows->heavy->step,
                &rooms[end]);
        watch_light(context, &(peri_step_interval){time, step, &own[0], &own[1], NULL},
                    &(peri_step_interval){time, step, &heavy[0], &heavy[1], NULL});
    }
}

peri_observer peri_monitor_hook(peri_monitor *self) {
    const bool by_rows = !self->work.on && !self->context->scheduled.heavy &&
                         self->context->heavy_at_start <= PERI_TILE;
    return (peri_observer){.context = self,
                           .heavy = watch_heavy,
                           .declare = declare,
                           .idle = &self->idle[PERI_HEAVY],
                           .watches = watches,
                           .light = watch_light,
                           .finish_light = finish_light,
                           .light_rows = by_rows ? watch_rows : NULL};
}

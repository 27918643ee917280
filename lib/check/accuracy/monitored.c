#include "check/accuracy/monitored.h"

#include "force/terms/fields/field.h"

#include <float.h>

enum {
    /* The error of a passage is mostly undone on the way out, so a small excess must persist. */
    GRACE_STEPS = 16,
    GRACE_LIMITS = 5,
};

/* Tolerances for the integral of the work, as shares of the limit. */
#define WORK_TOLERANCE 1e-2
#define FREE_SWITCHES 32.0 /* beyond this many switches, the tolerance falls in proportion */
#define SPOT_TOLERANCE 1e-4

/* Energy scales differ from this ratio on, as for a moon about its planet and about the star. */
#define OTHER_SCALE 20.0

bool peri_monitor_is_centre(const peri_monitor *self, const peri_columns *heavy,
                            const peri_balance_body *body) {
    const peri_gravity *gravity = self->context->gravity;
    /* Alone among fields that all follow it, it coasts. */
    if (peri_columns_total(heavy) == 1 && gravity->terms.moving.count)
        return !gravity->terms.fields.count && !peri_has_other_fields(gravity);
    return peri_gravity_isolated(gravity) &&
           peri_other_mass(heavy, body->row) <= PERI_LIGHTEST_PARTNER * body->mass;
}

/* Each change of host leaves a part of the method's bounded error in the sum. So a body without a
 * host takes one only if that changes the scale of its energy. */
void peri_monitored_change_host(const peri_monitor *self, peri_monitored *tracked,
                                const peri_columns *heavy, const peri_balance_body *body,
                                double time) {
    peri_balance_body old = *body;
    old.host = peri_find_heavy(heavy, tracked->host_id, &tracked->host_row);
    if (old.host != body->host && tracked->error != 0) {
        const peri_energy energy = peri_specific_energy(&self->setup, heavy, *body, time);
        const double ratio =
            peri_energy_scale(energy, false) /
            peri_energy_scale(peri_specific_energy(&self->setup, heavy, old, time), false);
        if (old.host == PERI_NO_ROW && ratio > 1 / OTHER_SCALE)
            return;
        tracked->error *= peri_min(1, ratio);
        tracked->energy = energy;
    }
    tracked->host_id =
        body->host == PERI_NO_ROW ? UINT64_MAX : peri_heavy_body(heavy, body->host).id;
    if (old.host != body->host) {
        tracked->least_scale = INFINITY;
        tracked->slope = NAN;
    }
}

static double relative_error(const peri_monitored *tracked, bool final) {
    const double scale = peri_energy_scale(tracked->energy, final);
    return isinf(tracked->error) ? 1 : scale > 0 ? fabs(tracked->error) / scale : NAN;
}

static void note_error(peri_monitored *tracked, double relative, double time) {
    if (isnan(relative) || relative <= tracked->worst)
        return;
    tracked->worst = relative;
    tracked->time = time;
}

/* In fields without a centre, only the motion gives the energy a scale, and that may start from
 * rest and come to rest. So the error is relative to the largest scale so far, and is judged only
 * at the checks. */
static bool lacks_energy_scale(const peri_monitor *self, const peri_monitored *tracked) {
    return self->uncentred && tracked->host_id == UINT64_MAX;
}

static void take_energy(const peri_monitor *self, peri_monitored *tracked, peri_energy energy) {
    if (lacks_energy_scale(self, tracked))
        energy.value = energy.size = peri_max(energy.size, tracked->energy.size);
    tracked->energy = energy;
    if (!lacks_energy_scale(self, tracked))
        tracked->least_scale = peri_min(tracked->least_scale, peri_energy_scale(energy, false));
}

/* Plain steps that start on a circle miss its energy by up to angle^4 / 4. An effect that leads
 * there slowly finds an orbit that is as wrong, but whose energy its work accounts for. */
static double hidden_error(const peri_monitor *self, const peri_step_interval *heavy,
                           const peri_balance_body *body) {
    const peri_check_context *context = self->context;
    const peri_gravity *gravity = context->gravity;
    if (body->host == PERI_NO_ROW || context->follows_conics || context->model.exact_steps ||
        context->model.order > 2 ||
        !peri_terms_change_energy(&gravity->terms,
                                  body->row == PERI_NO_ROW ? PERI_LIGHT : PERI_HEAVY))
        return 0;
    const peri_balance_body host = peri_heavy_body(heavy->after, body->host);
    const peri_vec3 x = peri_sub(body->state.x, host.state.x);
    const double size = peri_balance_size(&gravity->setup.law, body, &host);
    const double gm = gravity->setup.law.G * (host.mass + body->mass);
    const double angle2 = heavy->step * heavy->step * gm *
                          peri_law_pair(&gravity->setup.law, peri_dot(x, x), size).weight;
    return angle2 * angle2 / 4;
}

static void balance(const peri_monitor *self, peri_monitored *tracked,
                    const peri_step_interval *heavy, peri_term_orbit orbit,
                    peri_balance_body ends[2]) {
    ends->host = peri_find_heavy(heavy->before, tracked->host_id, &tracked->host_row);
    if (tracked->risk == PERI_RISK_UNKNOWN ||
        (ends->host == PERI_NO_ROW && tracked->host_id != UINT64_MAX)) {
        tracked->error = 0;
        tracked->risk = self->context->model.exact_steps ? PERI_RISK_NONE : PERI_RISK_ALWAYS;
        ends->host = peri_choose_host(&self->setup, heavy->before, *ends, heavy->time);
        peri_monitored_change_host(self, tracked, heavy->before, ends, heavy->time);
        if (is_left_to_work(self, ends)) {
            tracked->risk = PERI_RISK_NONE;
            return;
        }
    }
    ends[1].host = ends->host;
    const double share = tracked->risk == PERI_RISK_NONE ? SPOT_TOLERANCE : WORK_TOLERANCE;
    peri_step_balance step =
        peri_balance_step(&self->setup, heavy, ends,
                          share * self->risk_model.limit / (1 + tracked->switches / FREE_SWITCHES),
                          tracked->least_scale);
    const peri_gravity *gravity = self->setup.gravity;
    if (peri_gravity_has(gravity, PERI_DOES_WORK)) {
        orbit.host = ends->host;
        orbit.frame_velocity = self->setup.frame_velocity;
        step.error -= peri_terms_work_on(
            &gravity->terms,
            &(peri_term_step){.heavy = heavy,
                              .G = gravity->setup.law.G,
                              .law = gravity->kind->inert ? NULL : &gravity->setup.law},
            &orbit);
    }
    tracked->switches += step.refined != tracked->refined ? 1
                         : step.refined                   ? 0
                                        : peri_min(1, 4 * fabs(tracked->step / heavy->step - 1));
    /* The trapezoidal rule's leading error, from the curvature of the power over two steps. */
    const double h = heavy->step,
                 curvature = 2 * (step.slope - tracked->slope) / (h + tracked->step);
    if (!step.refined && isfinite(curvature))
        tracked->error += h * h * h * curvature / 12;
    tracked->slope = step.slope;
    tracked->step = h;
    tracked->refined = step.refined;
    tracked->on_conic = step.on_conic;
    if (isfinite(step.error) || !self->context->encounters_resolved)
        tracked->error += step.error;
    take_energy(self, tracked, step.energy);
    tracked->timescale = peri_min(tracked->timescale, step.timescale);
    tracked->changed = true;
    const double limit = self->risk_model.limit;
    double relative = relative_error(tracked, false);
    if (peri_gravity_has(gravity, PERI_DOES_WORK))
        relative = peri_max(relative, hidden_error(self, heavy, &ends[1]));
    tracked->steps_over = relative > limit ? tracked->steps_over + 1 : 0;
    if (!lacks_energy_scale(self, tracked) &&
        (tracked->steps_over == 0 || tracked->steps_over > GRACE_STEPS ||
         relative > GRACE_LIMITS * limit))
        note_error(tracked, relative, heavy->time + heavy->step);
}

static bool coincide(peri_vec3 a, peri_vec3 b) {
    return peri_norm(peri_sub(a, b)) <= 8 * DBL_EPSILON * peri_norm(b);
}

/* A body that a cusp holds has no orbit, and the balance would have it swing about the centre. */
static bool rests_on_centre(const peri_gravity *gravity, const peri_step_interval *heavy,
                            const peri_balance_body ends[2]) {
    const peri_moving_fields *moving = &gravity->terms.moving;
    for (size_t k = 0; k < gravity->fields.count; k++) {
        const peri_method *field = &gravity->fields.items[k];
        const peri_vec3 *centre = peri_field_keys(field)->follows ? NULL : peri_field_centre(field);
        if (centre && coincide(ends[0].state.x, *centre) && coincide(ends[1].state.x, *centre))
            return true;
    }
    for (size_t j = 0; moving->count && j < heavy->before->count; j++)
        if (j != ends->row && coincide(ends[0].state.x, peri_get(heavy->before->x, j)) &&
            coincide(ends[1].state.x, peri_get(heavy->after->x, j)) &&
            peri_is_followed(moving, heavy->before->id[j]))
            return true;
    return false;
}

void peri_monitored_follow(const peri_monitor *self, peri_monitored *tracked,
                           const peri_step_interval *heavy, peri_term_orbit orbit,
                           peri_balance_body ends[2]) {
    if (ends->row != PERI_NO_ROW &&
        peri_monitor_is_centre(self, heavy->before, ends)) { /* since a merger or a removal */
        tracked->error = 0;
        return;
    }
    if (!self->context->model.exact_steps || !rests_on_centre(self->setup.gravity, heavy, ends))
        balance(self, tracked, heavy, orbit, ends);
    tracked->steps_due -= tracked->steps_due > (tracked->steps_over > 0);
    if (tracked->risk >= PERI_RISK_ALWAYS || tracked->steps_due > 0)
        return;
    tracked->slope = NAN;
    if (tracked->alarms == 0)
        tracked->error = 0;
}

void peri_monitored_review(const peri_monitor *self, peri_monitored *tracked, double time) {
    /* Among forces of similar size, an energy passes through zero and gives no scale. */
    const bool conic = tracked->on_conic || self->risk_model.star_id != UINT64_MAX;
    if ((self->context->closing || lacks_energy_scale(self, tracked)) && tracked->energy.size > 0 &&
        !(tracked->worst > self->risk_model.limit))
        note_error(tracked, relative_error(tracked, conic && is_active(self, tracked)), time);
}

#include "check/measure/energy_balance.h"

#include "check/measure/step_error.h"
#include "force/terms/fields/followed.h"
#include "model/copies.h"

/* A host's acceleration is at least this many times the rest. */
#define HOST_MARGIN 5.0

/* Beyond this squared angle, the two ends of a step do not determine the force between them. */
#define ROUGH_ANGLE2 0.5

/* Near a parabola, the work is still made right to this share of the energy's size. */
#define DEEPEST 1e-5

peri_energy peri_specific_energy(const peri_balance_setup *setup, const peri_columns *heavy,
                                 peri_balance_body body, double time) {
    return peri_balance_terms_of(setup, heavy, &body, time).energy;
}

static bool is_ruled(const peri_balance_terms *now) {
    return peri_dot(now->central, now->central) >
           HOST_MARGIN * HOST_MARGIN * peri_dot(now->disturbing, now->disturbing);
}

static bool is_followed(const peri_gravity *gravity, const peri_balance_body *body) {
    return body->row != PERI_NO_ROW && peri_is_followed(&gravity->terms.moving, body->id);
}

/* The place of the partner with the strongest tide, or PERI_NO_ROW. */
static size_t tightest_partner(const peri_gravity *gravity, const peri_columns *heavy,
                               const peri_balance_body *body) {
    const peri_law *law = &gravity->setup.law;
    size_t best = PERI_NO_ROW;
    double tightest = 0;
    for (size_t j = 0; j < heavy->count; j++) {
        const peri_balance_body other = peri_balance_body_of(heavy, j, PERI_HEAVY, PERI_NO_ROW);
        if (other.row == body->row || other.mass < PERI_LIGHTEST_PARTNER * body->mass ||
            is_followed(gravity, &other))
            continue;
        const peri_vec3 d = peri_sub(other.state.x, body->state.x);
        const double size = peri_balance_size(law, body, &other);
        const double tide = other.mass * peri_quick_pair(law, peri_dot(d, d), size).weight;
        if (tide > tightest) {
            tightest = tide;
            best = j;
        }
    }
    return heavy->comm ? peri_best_particle(heavy, best, tightest).index : best;
}

size_t peri_choose_host(const peri_balance_setup *setup, const peri_columns *heavy,
                        peri_balance_body body, double time) {
    const peri_gravity *gravity = setup->gravity;
    if (is_followed(gravity, &body) || !peri_gravity_attracts(gravity))
        return PERI_NO_ROW;
    body.host = tightest_partner(gravity, heavy, &body);
    if (body.host == PERI_NO_ROW)
        return PERI_NO_ROW;
    const peri_balance_terms now = peri_balance_terms_of(setup, heavy, &body, time);
    if (!is_ruled(&now))
        return PERI_NO_ROW;
    if (now.energy.value < 0 || gravity->setup.law.exponent <= 1)
        return body.host;
    const double others = peri_other_mass(heavy, body.row);
    const bool alone =
        others < (1 + PERI_LIGHTEST_PARTNER) * peri_heavy_body(heavy, body.host).mass;
    return alone && peri_gravity_isolated(gravity) ? body.host : PERI_NO_ROW;
}

static void add_body(peri_few_bodies *few, const peri_balance_body *body, peri_vec3 origin) {
    const size_t i = few->count++;
    peri_put((double *[]){few->x[0], few->x[1], few->x[2]}, i, peri_sub(body->state.x, origin));
    peri_put((double *[]){few->v[0], few->v[1], few->v[2]}, i, body->state.v);
    few->id[i] = body->row == PERI_NO_ROW ? PERI_NO_SOURCE - 1 : body->id;
    few->mass[i] = body->mass;
    few->radius[i] = body->radius;
    few->group[i] = body->group;
}

/* The terms of the last of the few bodies, among the others. */
static peri_balance_terms terms_among(const peri_balance_setup *setup, peri_few_bodies *few,
                                      bool hosted, double time) {
    const peri_columns columns = peri_few_columns(few);
    const peri_balance_body body =
        peri_balance_body_of(&columns, few->count - 1, PERI_HEAVY, hosted ? 0 : PERI_NO_ROW);
    return peri_balance_terms_of(setup, &columns, &body, time);
}

/* Replaces the chief sources' part of the work by what they do along the true path.
 *
 * In a collisionless system there are always more passages than chief sources, and the path lacks
 * the mean field. Both leave an error of one sign at each step, and of the other sign backwards in
 * time. So there the mean is taken of the paths from both ends. */
static void refine(const peri_balance_setup *setup, const peri_step_interval *heavy,
                   const peri_balance_body ends[2], peri_step_balance *step) {
    const int paths =
        peri_is_collisionless(setup->gravity, peri_columns_total(heavy->before)) ? 2 : 1;
    peri_chief_source sources[PERI_FEW_BODIES];
    const size_t count = peri_choose_sources(setup->gravity, heavy, ends, paths, sources);
    const bool hosted = ends->host != PERI_NO_ROW;
    const peri_vec3 origin = peri_gravity_isolated(setup->gravity) ? ends->state.x : (peri_vec3){0};
    const double times[] = {heavy->time, heavy->time + heavy->step};
    peri_few_bodies few[2] = {{0}, {0}};
    peri_balance_terms terms[2];
    for (int end = 0; end < 2; end++) {
        for (size_t k = 0; k < count; k++)
            add_body(&few[end], &sources[k].ends[end], origin);
        add_body(&few[end], &ends[end], origin);
        terms[end] = terms_among(setup, &few[end], hosted, times[end]);
    }
    double work = 0;
    for (int from = 0; from < paths; from++) {
        const double sign = from ? -1 : 1;
        peri_few_bodies path = few[from];
        const peri_few_outcome outcome = peri_few_advance(&path, setup->gravity, setup->collides,
                                                          times[from], sign * heavy->step);
        step->timescale = peri_min(step->timescale, path.shortest);
        if (outcome != PERI_FEW_ARRIVED) {
            step->error = outcome == PERI_FEW_TOUCHED ? 0 : INFINITY;
            return;
        }
        /* That path knows no friction, so a field that feels some is put where it truly is. */
        if (!hosted && peri_gravity_has(setup->gravity, PERI_DOES_WORK))
            for (size_t k = 0; k < count; k++)
                for (int axis = 0; axis < 3 && is_followed(setup->gravity, sources[k].ends); axis++)
                    path.x[axis][k] = few[!from].x[axis][k];
        work += sign * (terms_among(setup, &path, hosted, times[!from]).energy.value -
                        terms[from].energy.value);
    }
    step->error += 0.5 * heavy->step * (terms[0].power + terms[1].power) - work / paths;
}

/* What fields add to the potential at a place by changing, while the heavy bodies stay at one end
 * of the step. */
static double work_of_varying_fields(const peri_gravity *gravity, const peri_step_interval *step,
                                     const peri_columns *heavy, peri_balance_body body) {
    if (body.host != PERI_NO_ROW || !peri_gravity_has(gravity, PERI_VARIES))
        return 0;
    double *x[] = {&body.state.x.x, &body.state.x.y, &body.state.x.z}, potential[2] = {0};
    peri_followed room;
    const peri_columns *bodies = peri_followed_bodies(&room, &gravity->terms.moving, heavy);
    const size_t own =
        is_followed(gravity, &body) ? peri_find_heavy(bodies, body.id, &body.row) : PERI_NO_ROW;
    for (int end = 0; end < 2; end++) {
        const double time = step->time + end * step->step;
        peri_add_field_potential(
            gravity, time, &(peri_columns){.count = 1, .x = {x[0], x[1], x[2]}}, &potential[end]);
        peri_add_moving_fields(
            &gravity->terms.moving, bodies, own,
            &(peri_field_request){
                .count = 1, .x = {x[0], x[1], x[2]}, .time = time, .potential = &potential[end]});
    }
    return potential[1] - potential[0];
}

peri_step_balance peri_balance_step(const peri_balance_setup *setup,
                                    const peri_step_interval *heavy,
                                    const peri_balance_body ends[2], double tolerance,
                                    double least_scale) {
    const double h = heavy->step, h2 = h * h;
    const peri_balance_terms first =
                                 peri_balance_terms_of(setup, heavy->before, &ends[0], heavy->time),
                             last = peri_balance_terms_of(setup, heavy->after, &ends[1],
                                                          heavy->time + h);
    peri_step_balance step = {.error = last.energy.value - first.energy.value -
                                       0.5 * h * (first.power + last.power),
                              .energy = last.energy,
                              .on_conic = is_ruled(&last),
                              .slope = (last.power - first.power) / h,
                              .timescale = 1 / sqrt(peri_max(first.own_rate2, last.own_rate2))};
    /* The trapezoidal rule is off by h^2 / 12 times the slope of the power, however many equal
     * steps it has taken. */
    const double scale =
        peri_min(last.energy.size, peri_max(fabs(last.energy.value), DEEPEST * last.energy.size));
    const double allowed = 12 * tolerance * peri_min(scale, least_scale);
    const double moving[] = {work_of_varying_fields(setup->gravity, heavy, heavy->before, ends[0]),
                             work_of_varying_fields(setup->gravity, heavy, heavy->after, ends[1])};
    step.refined = fabs(moving[1] - moving[0]) > allowed ||
                   h2 * peri_max(first.rate2, last.rate2) > ROUGH_ANGLE2 ||
                   h2 * h2 * peri_max(first.bend2, last.bend2) > allowed * allowed;
    if (step.refined)
        refine(setup, heavy, ends, &step);
    else
        step.error -= 0.5 * (moving[0] + moving[1]);
    return step;
}

/* The check `accuracy`: the energy error of individual orbits. The total energy cannot show that
 * for light particles, or for bodies with a small part of it. */
#include "check/accuracy/collisionless.h"

#include "check/accuracy/monitor.h"
#include "model/stored.h"

/* Of a large softened group, unless `share` is larger. */
#define LENIENT_SHARE 0.05

enum { PAST_LIMIT, WORST_ERROR }; /* the details */

typedef struct accuracy_config {
    const peri_origin *origin;
    double limit, share;
} accuracy_config;

typedef struct orbit_error {
    double value, time, timescale; /* a negative value for none */
    peri_culprit who;
} orbit_error;

/* The errors of one group in one role. */
typedef struct tally {
    size_t members, failing;
    orbit_error first_failing, worst_within, worst;
} tally;

typedef struct accuracy {
    peri_monitor monitor;
    tally *tallies; /* for each group */
    peri_collisionless_error at_start;
} accuracy;

static bool has_light(const peri_check_context *context) {
    for (size_t g = 0; g < context->catalog->group_count; g++)
        if (context->catalog->groups[g].initial_count[PERI_LIGHT])
            return true;
    return false;
}

static peri_status start(peri_check *check, peri_error *error) {
    const peri_check_context *context = check->context;
    accuracy *self = check->own;
    PERI_NEED(self->tallies = peri_arena_alloc(check->arena, context->catalog->group_count,
                                               sizeof(tally), error));
    PERI_TRY(peri_monitor_create(&self->monitor, context, check->limit, error));
    if (peri_sample_is_possible(&self->monitor) || self->monitor.work.on)
        check->hook = peri_monitor_hook(&self->monitor);
    check->details[PAST_LIMIT] = (peri_detail){"orbits_past_limit", NAN};
    check->details[WORST_ERROR] = (peri_detail){"worst_error", NAN};
    context->statistics->judged = peri_monitor_knows_light(&self->monitor) &&
                                  context->statistics->tracers.count && has_light(context);
    if (!context->statistics->judged)
        return PERI_OK;
    check->datasets[0] = (peri_dataset){.name = "EnergyError"};
    return peri_particles_add_extra(context->particles, PERI_ACCURACY_COLUMN "error",
                                    &check->datasets[0].column, error);
}

static void begin(peri_check *check, const peri_measurement *initial) {
    accuracy *self = check->own;
    peri_monitor_begin(&self->monitor, initial);
    if (peri_collisionless_applies(check->context))
        self->at_start = peri_collisionless_accuracy(check->context, initial, check->limit);
}

static void after_edit(peri_check *check, const peri_check *earlier, const peri_measurement *now) {
    accuracy *self = check->own;
    const accuracy *before = earlier->own;
    self->at_start = peri_collisionless_applies(earlier->context)
                         ? before->at_start
                         : (peri_collisionless_error){.error = NAN, .culprit = PERI_NOBODY};
    if (peri_check_is_past_limit(check))
        peri_monitor_end(&self->monitor);
    else
        peri_monitor_take_over(&self->monitor, &before->monitor, now);
}

/* Both are total orders, so the order in which errors arrive does not matter. */
static bool is_worse(const orbit_error *one, const orbit_error *other) {
    return one->value != other->value ? one->value > other->value : one->who.id < other->who.id;
}

static bool is_earlier(const peri_check *check, const orbit_error *one, const orbit_error *other) {
    if (one->value < 0 || other->value < 0 || one->time == other->time)
        return is_worse(one, other);
    return (one->time - other->time) * check->context->step < 0;
}

static tally empty_tally(void) {
    return (tally){.first_failing.value = -1, .worst_within.value = -1, .worst.value = -1};
}

static void join(const peri_check *check, tally *sum, const tally *part) {
    sum->members += part->members;
    sum->failing += part->failing;
    if (is_earlier(check, &part->first_failing, &sum->first_failing))
        sum->first_failing = part->first_failing;
    if (is_worse(&part->worst_within, &sum->worst_within))
        sum->worst_within = part->worst_within;
    if (is_worse(&part->worst, &sum->worst))
        sum->worst = part->worst;
}

static void merge_tallies(const void *check, void *whole, const void *part) {
    join(check, whole, part);
}

static void count(const peri_check *check, tally *sum, orbit_error found) {
    sum->members++;
    sum->failing += found.value > check->limit;
    if (found.value > check->limit && is_earlier(check, &found, &sum->first_failing))
        sum->first_failing = found;
    if (found.value <= check->limit && is_worse(&found, &sum->worst_within))
        sum->worst_within = found;
    if (found.value > check->limit && is_worse(&found, &sum->worst))
        sum->worst = found;
}

static void clear(const peri_check *check) {
    for (size_t g = 0; g < check->context->catalog->group_count; g++)
        ((accuracy *)check->own)->tallies[g] = empty_tally();
}

/* Updates `worst` with the first failure in any group that has too many, and with the largest error
 * within the limit. */
static void judge_groups(const peri_check *check, bool may_be_lenient, tally *worst) {
    const peri_catalog *catalog = check->context->catalog;
    for (size_t g = 0; g < catalog->group_count; g++) {
        tally own = ((const accuracy *)check->own)->tallies[g];
        const bool lenient =
            may_be_lenient && peri_monitor_is_lenient(check->context, &catalog->groups[g]);
        const double share = ((const accuracy_config *)check->config)->share;
        const double allowed =
            (lenient && share > 0 ? peri_max(share, LENIENT_SHARE) : share) * (double)own.members;
        if ((double)own.failing <= allowed * (1 + 1e-12))
            own.first_failing.value = -1;
        join(check, worst, &own);
    }
}

static void judge_monitored(const peri_check *check, peri_role role, tally *worst) {
    const accuracy *self = check->own;
    const peri_monitor *monitor = &self->monitor;
    const size_t end = role == PERI_HEAVY ? monitor->heavy_count : monitor->count;
    clear(check);
    for (size_t i = role == PERI_HEAVY ? 0 : monitor->heavy_count; i < end; i++) {
        const peri_monitored *tracked = &monitor->bodies[i];
        count(
            check, &self->tallies[tracked->group],
            (orbit_error){
                tracked->worst, tracked->time, tracked->timescale, {tracked->id, tracked->group}});
    }
    judge_groups(check, role == PERI_LIGHT, worst);
}

typedef struct statistics_job {
    const peri_check *check;
    const peri_measurement *now;
} statistics_job;

static void count_tile(void *context, const peri_columns *tile, size_t first,
                       const double *potential) {
    (void)first;
    const statistics_job *job = context;
    const peri_check *check = job->check;
    double errors[PERI_TILE];
    peri_light_energy_errors(check->context->statistics, job->now, tile, potential,
                             check->context->closing, errors);
    if (check->datasets[0].name) {
        double *worst = tile->extra[check->datasets[0].column];
        for (size_t i = 0; i < tile->count; i++)
            errors[i] = worst[i] = errors[i] > worst[i] ? errors[i] : worst[i];
    }
    for (size_t i = 0; i < tile->count;) {
        const int32_t group = tile->group[i];
        tally part = empty_tally();
        for (; i < tile->count && tile->group[i] == group; i++)
            count(check, &part,
                  (orbit_error){errors[i], job->now->moment.time, INFINITY, {tile->id[i], group}});
#pragma omp critical(peri_accuracy)
        join(check, &((accuracy *)check->own)->tallies[group], &part);
    }
}

/* Judges every light particle, also after a failure, so that the count is that of the whole run. */
static tally judge_all_light(peri_check *check, const peri_measurement *now) {
    tally *tallies = ((accuracy *)check->own)->tallies, all = empty_tally();
    const size_t groups = now->catalog->group_count;
    clear(check);
    peri_visit_light(now, 0, now->moment.light->count,
                     &(peri_visitor){count_tile, &(statistics_job){check, now},
                                     !check->context->statistics->tracers.count});
    peri_comm_merge(now->comm, tallies, groups, sizeof *tallies, merge_tallies, check);
    /* The first few of a stream are no sample of it. */
    for (size_t g = 0; g < groups && check->datasets[0].name; g++)
        tallies[g].members = now->catalog->groups[g].initial_count[PERI_LIGHT];
    judge_groups(check, false, &all);
    if (all.failing > 0) {
        double *count = &check->details[PAST_LIMIT].value,
               *worst = &check->details[WORST_ERROR].value;
        *count = fmax(*count, (double)all.failing);
        *worst = fmax(*worst, all.worst.value);
    }
    return all;
}

/* A few bad orbits leave a large group usable, provided that the user knows which they are. */
static void warn_of_orbits(const peri_check *check, const tally *all) {
    const peri_check_context *context = check->context;
    if (!context->closing || all->failing == 0 || !check->datasets[0].name)
        return;
    peri_logf(
        context->log, PERI_WARNING,
        "%zu of %zu light particles %s an energy error above the limit of `accuracy`, and "
        "the worst is %s, at %.2g. The snapshots' EnergyError marks each; %s",
        all->failing, all->members, all->failing == 1 ? "has" : "have",
        peri_catalog_mention(context->catalog, all->worst.who.id, all->worst.who.group).text,
        all->worst.value,
        context->encounters_resolved
            ? "tighten the integrator's tolerance"
            : "without `integrator` and `time.step`, every orbit takes the steps that it needs");
}

static void advise(peri_check *check, const orbit_error *found) {
    const peri_check_context *context = check->context;
    const peri_risk_model *risk_model = &((const accuracy *)check->own)->monitor.risk_model;
    const double step = peri_min(fabs(context->step) * sqrt(0.05 * check->limit / found->value),
                                 found->timescale / (context->follows_conics ? 10 : 50));
    const bool hybrid = risk_model->star_id != UINT64_MAX && !context->encounters_resolved;
    if (check->datasets[0].name && !context->encounters_resolved &&
        context->heavy_at_start <= PERI_FEW_MEMBERS)
        (void)snprintf(check->advice, sizeof check->advice,
                       "leave out `integrator` and `time.step`, so that each orbit takes its own "
                       "steps, or try a time.step of %.1g",
                       step);
    else if (context->encounters_resolved && !context->follows_conics)
        (void)snprintf(check->advice, sizeof check->advice,
                       "use integrator: gauss-radau with its default tolerance");
    else if (!hybrid && peri_collisionless_applies(context) && context->model.accuracy == 0)
        (void)snprintf(check->advice, sizeof check->advice,
                       "use block steps, as with integrator: {method: leapfrog, levels: 8}, or try "
                       "a time.step of %.1g",
                       step);
    else
        (void)snprintf(check->advice, sizeof check->advice,
                       "use integrator: gauss-radau%s, or try %sa time.step of %.1g",
                       hybrid ? " or hybrid" : "",
                       !context->model.symplectic ? "leapfrog with " : "", step);
}

static void offer_collisionless(peri_check *check, peri_collisionless_error found, double time) {
    if (peri_check_is_past_limit(check))
        return;
    peri_check_offer(check, found.error, time, found.culprit);
    if (peri_check_is_past_limit(check))
        (void)snprintf(check->advice, sizeof check->advice, "use a time.step of %g%s", found.step,
                       found.whole_group ? " for its whole group, or more softening" : "");
}

static void judge_collisionless(peri_check *check, const peri_measurement *now) {
    const peri_check_context *context = check->context;
    if (fabs(now->moment.time - context->start) >= fabs(context->step))
        offer_collisionless(check, ((accuracy *)check->own)->at_start, context->start);
    offer_collisionless(check, peri_collisionless_accuracy(context, now, check->limit),
                        now->moment.time);
}

static void measure(peri_check *check, const peri_measurement *now) {
    peri_monitor *monitor = &((accuracy *)check->own)->monitor;
    tally worst = empty_tally();
    if (peri_monitor_knows_light(monitor) && peri_light_total(check->context->particles) &&
        (check->datasets[0].name || !peri_check_is_past_limit(check))) {
        worst = judge_all_light(check, now);
        warn_of_orbits(check, &worst);
    }
    if (peri_check_is_past_limit(check))
        return;
    if (peri_collisionless_applies(check->context))
        judge_collisionless(check, now);
    if (peri_check_is_past_limit(check)) {
        peri_monitor_end(monitor);
        return;
    }
    peri_monitor_review(monitor, now->moment.time);
    judge_monitored(check, PERI_HEAVY, &worst);
    judge_monitored(check, PERI_LIGHT, &worst);
    const orbit_error *found =
        worst.first_failing.value < 0 ? &worst.worst_within : &worst.first_failing;
    if (found->value >= 0)
        peri_check_offer(check, found->value, found->time, found->who);
    if (!peri_check_is_past_limit(check))
        return;
    advise(check, found);
    peri_monitor_end(monitor);
}

static peri_status state(peri_check *check, peri_archive *archive, peri_error *error) {
    accuracy *self = check->own;
    if (peri_collisionless_applies(check->context))
        PERI_TRY(peri_collisionless_error_state(&self->at_start, archive, error));
    return peri_monitor_state(&self->monitor, archive, error);
}

static void destroy(peri_check *check) {
    peri_monitor_free(&((accuracy *)check->own)->monitor);
}

static const peri_param params[] = {
    {PERI_LIMIT_KEY(accuracy_config, "1e-2",
                    "The largest error that passes, as a fraction of a body's own energy.")},
    {PERI_KEY(REAL, accuracy_config, share), .range = PERI_FRACTION, .fallback = "1e-3",
     .doc =
         "The share of a group that may be past the limit. With 0, one bad orbit fails the run."},
    {0},
};

const peri_check_kind peri_check_accuracy = {
    .info = {.name = "accuracy",
             .doc = "The error in the energy of each body's own orbit, including light particles "
                    "and moons: the part of its change that no work accounts for, so that chaos "
                    "does not count.",
             .table = {PERI_LIMIT_TABLE(accuracy_config, params)},
             .fallback = "on"},
    .own_size = sizeof(accuracy),
    .unmeasured = "no particle is on an orbit",
    .start = start,
    .begin = begin,
    .after_edit = after_edit,
    .measure = measure,
    .state = state,
    .destroy = destroy,
};

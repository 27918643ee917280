#include "check/checks.h"

/* The resolved spec lists every check that is on, so it must record which were not asked for. */
static bool mark_optional(const peri_check_context *context, const peri_kind *kind) {
    unsigned bit = 1;
    for (const peri_kind *const *other = peri_check_family.kinds; *other != kind; other++)
        bit <<= 1;
    if (!context->first_defaults && !peri_origin_has(context->asked, kind->name))
        *context->optional |= bit;
    return *context->optional & bit;
}

static double limit_of(const peri_method *method) {
    for (const peri_param *param = method->kind->table.params; param && param->key; param++)
        if (strcmp(param->key, "limit") == 0)
            return *(const double *)((const char *)method->config + param->offset);
    return 0;
}

static peri_status add_check(peri_checks *checks, const peri_method *method, peri_error *error) {
    const peri_check_kind *kind = (const peri_check_kind *)method->kind;
    peri_check *check = &checks->items[checks->count];
    *check = (peri_check){.kind = kind,
                          .common = method->common,
                          .config = method->config,
                          .context = &checks->context,
                          .own = peri_alloc(1, kind->own_size, error),
                          .arena = &checks->arena,
                          .covers = {!kind->guard, !kind->guard && !kind->heavy_only},
                          .optional = mark_optional(&checks->context, method->kind),
                          .limit = limit_of(method),
                          .value = NAN,
                          .time = NAN,
                          .culprits = {PERI_NOBODY, PERI_NOBODY},
                          .first_time = NAN,
                          .first_culprits = {PERI_NOBODY, PERI_NOBODY}};
    PERI_NEED(check->own);
    checks->count++;
    if (check->common->stop && check->common->report_only)
        return PERI_REJECT(error, method->origin, "report_only",
                           "a check that only reports cannot stop the run; keep one of the two");
    check->hook = kind->hook;
    check->hook.context = check;
    if (kind->start)
        PERI_TRY(kind->start(check, error));
    return check->hook.heavy && !check->unable ? peri_hooks_add(&checks->hooks, check->hook, error)
                                               : PERI_OK;
}

peri_status peri_checks_create(peri_checks *checks, const peri_methods *chosen, peri_error *error) {
    PERI_NEED(checks->items = peri_alloc(chosen->count, sizeof(peri_check), error));
    for (size_t i = 0; i < chosen->count; i++) {
        const peri_check_kind *kind = (const peri_check_kind *)chosen->items[i].kind;
        checks->context.removes |= kind->removes && kind->removes(chosen->items[i].config);
    }
    for (size_t i = 0; i < chosen->count; i++)
        PERI_TRY(add_check(checks, &chosen->items[i], error));
    return PERI_OK;
}

#define FOR_EACH_CHECK(check, checks)                                                              \
    for (peri_check * (check) = (checks)->items;                                                   \
         (check) && (check) < (checks)->items + (checks)->count; (check)++)

void peri_checks_free(peri_checks *checks) {
    FOR_EACH_CHECK (check, checks) {
        if (check->kind->destroy)
            check->kind->destroy(check);
        peri_free(check->own);
    }
    peri_free(checks->items);
    peri_arena_free(&checks->arena);
}

void peri_checks_begin(peri_checks *checks, const peri_measurement *initial) {
    FOR_EACH_CHECK (check, checks)
        if (!check->unable && check->kind->begin)
            check->kind->begin(check, initial);
}

bool peri_checks_admit_any(const peri_checks *checks) {
    FOR_EACH_CHECK (check, checks)
        if (!check->unable && check->kind->admit)
            return true;
    return false;
}

void peri_checks_admit(peri_checks *checks, const peri_measurement *now) {
    FOR_EACH_CHECK (check, checks)
        if (!check->unable && check->kind->admit)
            check->kind->admit(check, now);
}

void peri_checks_before_edit(peri_checks *checks, const peri_measurement *last) {
    FOR_EACH_CHECK (check, checks)
        if (!check->unable && check->kind->before_edit)
            check->kind->before_edit(check, last);
}

static void take_results(peri_check *check, const peri_check *earlier) {
    check->value = earlier->value;
    check->time = earlier->time;
    check->first_time = earlier->first_time;
    check->may_recover = earlier->may_recover;
    memcpy(check->culprits, earlier->culprits, sizeof check->culprits);
    memcpy(check->first_culprits, earlier->first_culprits, sizeof check->first_culprits);
    memcpy(check->advice, earlier->advice, sizeof check->advice);
    for (size_t k = 0; k < PERI_MAX_DETAILS; k++)
        check->details[k].value = earlier->details[k].value;
}

/* A failure outlasts an edit that leaves the check nothing to measure. */
static peri_status take_over(peri_check *check, peri_check *earlier, const peri_measurement *now,
                             peri_error *error) {
    const peri_check_kind *kind = check->kind;
    const bool goes_on = !check->unable && !earlier->unable;
    if (goes_on || peri_check_is_past_limit(earlier))
        take_results(check, earlier);
    if (goes_on && kind->after_edit) {
        kind->after_edit(check, earlier, now);
        return PERI_OK;
    }
    PERI_SCOPED(peri_memory_archive_free) peri_memory_archive memory = {0};
    if (goes_on && kind->state) {
        PERI_TRY(kind->state(earlier, peri_memory_archive_save(&memory), error));
        PERI_TRY(kind->state(check, peri_memory_archive_load(&memory), error));
    }
    if (!check->unable && kind->begin)
        kind->begin(check, now);
    return PERI_OK;
}

peri_status peri_checks_after_edit(peri_checks *checks, peri_checks *earlier,
                                   const peri_measurement *now, peri_error *error) {
    checks->rounds = earlier->rounds;
    FOR_EACH_CHECK (check, checks)
        FOR_EACH_CHECK (same, earlier)
            if (same->kind == check->kind)
                PERI_TRY(take_over(check, same, now, error));
    return PERI_OK;
}

static void measure(peri_check *check, const peri_measurement *now) {
    check->kind->measure(check, now);
    if (check->kind->offers_light)
        peri_check_reduce(check, peri_measured_comm(now));
    if (check->kind->judge)
        check->kind->judge(check, now);
}

void peri_checks_measure(peri_checks *checks, const peri_measurement *now) {
    checks->rounds++;
    FOR_EACH_CHECK (check, checks) {
        if (check->unable || check->kind->next_time)
            continue;
        if (check->kind->measure)
            measure(check, now);
        if (check->kind->counts_events && isnan(check->value))
            check->value = 0;
    }
}

double peri_checks_next_time(const peri_checks *checks, double limit) {
    FOR_EACH_CHECK (check, checks)
        if (!check->unable && check->kind->next_time)
            limit = peri_sooner(check->kind->next_time(check), limit, checks->context.step);
    return limit;
}

void peri_checks_measure_timed(peri_checks *checks, const peri_measurement *now) {
    const peri_check_context *context = &checks->context;
    FOR_EACH_CHECK (check, checks)
        if (!check->unable && check->kind->next_time &&
            peri_is_due(check->kind->next_time(check), now->moment.time, context->start,
                        context->step))
            measure(check, now);
}

void peri_checks_conclude(peri_checks *checks, const peri_measurement *last) {
    FOR_EACH_CHECK (check, checks)
        if (!check->unable && check->kind->conclude)
            check->kind->conclude(check, last);
}

static bool fails_in_last_step(const peri_check *check, double time) {
    return peri_check_status_of(check) == PERI_CHECK_FAIL &&
           fabs(check->first_time - time) < 2 * fabs(check->context->step);
}

void peri_checks_excuse_encounter(peri_checks *checks, double time) {
    static const char *const errors[] = {"energy", "accuracy", "head_on", NULL};
    bool stopped = false;
    FOR_EACH_CHECK (check, checks)
        stopped |= strcmp(check->kind->info.name, "encounter") == 0 && check->common->stop &&
                   fails_in_last_step(check, time);
    if (!stopped || !checks->context.follows_conics || checks->context.encounters_resolved)
        return;
    FOR_EACH_CHECK (check, checks) {
        check->excused =
            peri_is_one_of(check->kind->info.name, errors) && fails_in_last_step(check, time);
        if (check->excused)
            (void)snprintf(check->advice, sizeof check->advice,
                           "first seen in the encounter that stopped the run; for a true state "
                           "after it, use integrator: hybrid");
    }
}

bool peri_checks_notice(peri_checks *checks, peri_event *event) {
    FOR_EACH_CHECK (check, checks) {
        if (strcmp(check->kind->info.name, event->kind) != 0)
            continue;
        if (check->kind->repeats && check->kind->repeats(check, event))
            event->unlisted = true;
        else if (check->kind->notice)
            check->kind->notice(check, event);
        else
            peri_check_count(check, event);
        return check->common->stop && !event->unlisted && peri_check_is_past_limit(check);
    }
    return false;
}

peri_check_status peri_check_status_of(const peri_check *check) {
    if (isnan(check->value))
        return PERI_CHECK_SKIPPED;
    if (check->common->report_only || check->excused)
        return PERI_CHECK_REPORTED;
    return peri_check_is_past_limit(check) ? PERI_CHECK_FAIL : PERI_CHECK_PASS;
}

bool peri_check_is_reported(const peri_check *check) {
    const bool idle = check->kind->rarely_applies && check->unable && check->optional;
    return !(idle || check->kind->guard) || peri_check_is_past_limit(check);
}

bool peri_checks_want_stop(const peri_checks *checks) {
    FOR_EACH_CHECK (check, checks)
        if (check->common->stop && !check->may_recover &&
            peri_check_status_of(check) == PERI_CHECK_FAIL)
            return true;
    return false;
}

/* Particles on which no force acts only drift, so they need no check. Nor does a lone heavy body,
 * which has no internal energy. */
static bool needs_a_check(const peri_check_context *context, peri_role role) {
    if (role == PERI_HEAVY)
        return peri_budget_saw_motion(context->budget) && context->budget->energy_scale.largest > 0;
    const peri_gravity *gravity = context->gravity;
    const bool accelerated =
        !peri_gravity_isolated(gravity) || (!gravity->kind->inert && context->heavy_at_start > 0);
    for (size_t g = 0; accelerated && g < context->catalog->group_count; g++)
        if (context->catalog->groups[g].initial_count[PERI_LIGHT])
            return true;
    return false;
}

static bool is_missed(const peri_check *check) {
    return peri_check_status_of(check) == PERI_CHECK_SKIPPED && !check->kind->guard &&
           !check->optional && !check->common->report_only;
}

peri_unchecked_reason peri_checks_unchecked_reason(const peri_checks *checks) {
    const bool strict = !checks->context.first_defaults;
    peri_unchecked_reason reason = {""};
    bool covered[2] = {false, false};
    FOR_EACH_CHECK (check, checks) {
        if (strict && is_missed(check)) {
            (void)snprintf(reason.text, sizeof reason.text,
                           "the spec asks for `%s`, which was skipped", check->kind->info.name);
            return reason;
        }
        for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
            covered[role] |= check->covers[role] && peri_check_status_of(check) == PERI_CHECK_PASS;
    }
    if (!covered[PERI_HEAVY] && !covered[PERI_LIGHT])
        return (peri_unchecked_reason){"no check has held the particles' motion against a limit"};
    for (peri_role role = PERI_HEAVY; strict && checks->rounds > 0 && role <= PERI_LIGHT; role++)
        if (!covered[role] && needs_a_check(&checks->context, role))
            (void)snprintf(reason.text, sizeof reason.text,
                           "no check has held the %s particles' motion against a limit",
                           role == PERI_HEAVY ? "heavy" : "light");
    return reason;
}

peri_verdict peri_checks_verdict(const peri_checks *checks) {
    FOR_EACH_CHECK (check, checks)
        if (peri_check_status_of(check) == PERI_CHECK_FAIL)
            return PERI_VERDICT_FAIL;
    return *peri_checks_unchecked_reason(checks).text ? PERI_UNCHECKED : PERI_PASS;
}

const char *peri_checks_skip_reason(const peri_checks *checks, const peri_check *check) {
    if (check->unable)
        return check->unable;
    if (check->unmeasured)
        return check->unmeasured;
    return checks->rounds > 0 && check->kind->unmeasured ? check->kind->unmeasured
                                                         : "no step has been checked";
}

const char *peri_check_status_name(peri_check_status status) {
    static const char *const names[] = {"pass", "fail", "skipped", "reported"};
    return names[status];
}

const char *peri_verdict_name(peri_verdict verdict) {
    static const char *const names[] = {"unchecked", "pass", "fail"};
    return names[verdict];
}

static peri_status culprits_state(peri_culprit culprits[2], const char *scope, const char *ids,
                                  const char *groups, peri_archive *archive, peri_error *error) {
    const peri_member members[] = {{ids, PERI_U64, offsetof(peri_culprit, id), 1},
                                   {groups, PERI_I32, offsetof(peri_culprit, group), 1},
                                   {0}};
    return peri_archive_structs(archive, scope, members, culprits, 2, sizeof *culprits, error);
}

static peri_status first_state(peri_check *check, peri_archive *archive, peri_error *error) {
    const char *scope = check->kind->info.name;
    if (peri_archive_lacks(archive, scope, "first_time"))
        return PERI_OK;
    PERI_TRY(peri_archive_reals(archive, scope, "first_time", &check->first_time, 1, error));
    PERI_TRY(
        culprits_state(check->first_culprits, scope, "first_ids", "first_groups", archive, error));
    PERI_TRY(archive->field(archive, scope, "advice", PERI_BYTE, check->advice,
                            sizeof check->advice, error));
    check->advice[sizeof check->advice - 1] = '\0';
    return PERI_OK;
}

static peri_status check_state(peri_check *check, peri_archive *archive, peri_error *error) {
    const char *scope = check->kind->info.name;
    PERI_TRY(peri_archive_reals(archive, scope, "value", &check->value, 1, error));
    PERI_TRY(peri_archive_reals(archive, scope, "time", &check->time, 1, error));
    PERI_TRY(culprits_state(check->culprits, scope, "ids", "groups", archive, error));
    PERI_TRY(first_state(check, archive, error));
    for (peri_detail *detail = check->details;
         detail < check->details + PERI_MAX_DETAILS && detail->name; detail++)
        if (!peri_archive_lacks(archive, scope, detail->name))
            PERI_TRY(peri_archive_reals(archive, scope, detail->name, &detail->value, 1, error));
    return check->kind->state && !check->unable ? check->kind->state(check, archive, error)
                                                : PERI_OK;
}

peri_status peri_checks_state(peri_checks *checks, peri_archive *archive, peri_error *error) {
    FOR_EACH_CHECK (check, checks)
        if (!check->unable || checks->context.edited)
            PERI_TRY(check_state(check, archive, error));
    return peri_archive_integer(archive, "checks", "rounds", &checks->rounds, error);
}

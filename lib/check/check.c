/* The list of checks, their common keys, and the recording of their values. */
#include "check/check.h"

#define CHECKS(X)                                                                                  \
    X(energy)                                                                                      \
    X(accuracy)                                                                                    \
    X(momentum)                                                                                    \
    X(angular_momentum)                                                                            \
    X(light_energy)                                                                                \
    X(periodic)                                                                                    \
    X(elements)                                                                                    \
    X(escape)                                                                                      \
    X(encounter)                                                                                   \
    X(hill)                                                                                        \
    X(convergence)                                                                                 \
    X(chaos)                                                                                       \
    X(force_error)                                                                                 \
    X(virial)                                                                                      \
    X(head_on)                                                                                     \
    X(jam)                                                                                         \
    X(overlap)                                                                                     \
    X(light_bounces)

#define DECLARE(name) extern const peri_check_kind peri_check_##name;
#define LIST(name) &peri_check_##name.info,
#define NAME(name) #name,

CHECKS(DECLARE)
static const peri_kind *const kinds[] = {CHECKS(LIST) NULL};
const char *const peri_check_names[] = {CHECKS(NAME) NULL};
_Static_assert(PERI_COUNT_OF(kinds) - 1 <= 32, "`optional` has a bit for each");

static const peri_param params[] = {
    {PERI_KEY(FLAG, peri_check_config, stop), .fallback = "false",
     .doc = "End the run at the first check after the limit is passed, or at the step of an event "
            "among heavy bodies."},
    {PERI_KEY(FLAG, peri_check_config, report_only), .fallback = "false",
     .doc = "Report the value, and leave it out of the verdict."},
    {0},
};

const peri_family peri_check_family = {
    .noun = "check", .kinds = kinds, .common = {PERI_TABLE(peri_check_config, params)}};

void peri_check_warn_of_idle_keys(const peri_check *check) {
    const peri_origin *origin = check->common->origin;
    for (size_t i = 0; check->unable && !check->optional && i < origin->count; i++)
        peri_warn_at(check->context->log, origin, origin->keys[i].key, "has no effect, since %s",
                     check->unable);
}

void peri_check_set(peri_check *check, double value, double time, peri_culprit culprit,
                    peri_culprit other) {
    /* A checkpoint of an earlier release may be past the limit without a first time. */
    const bool unknown = isnan(check->first_time) && peri_check_is_past_limit(check);
    check->value = value;
    check->time = isnan(value) ? NAN : time;
    check->culprits[0] = culprit;
    check->culprits[1] = other;
    if (unknown || !peri_check_is_past_limit(check) ||
        !(isnan(check->first_time) || check->first_time == time))
        return;
    check->first_time = time;
    check->first_culprits[0] = culprit;
    check->first_culprits[1] = other;
}

void peri_check_offer(peri_check *check, double value, double time, peri_culprit culprit) {
    const bool wins_tie =
        value == check->value && time == check->time && culprit.id < check->culprits[0].id;
    const bool no_worse = check->kind->at_least ? value >= check->value : value <= check->value;
    if (!isnan(value) && (!no_worse || wins_tie))
        peri_check_set(check, value, time, culprit, PERI_NOBODY);
}

void peri_check_reduce(peri_check *check, peri_comm *comm) {
    typedef struct offer {
        double value, time;
        peri_culprit culprit;
    } offer;
    const offer own = {check->value, check->time, check->culprits[0]};
    size_t count;
    const offer *all = peri_comm_allgather(comm, &own, 1, sizeof own, &count);
    for (size_t i = 0; i < count; i++)
        peri_check_offer(check, all[i].value, all[i].time, all[i].culprit);
}

void peri_check_blame(peri_check *check, double value, const peri_event *event) {
    const peri_particles *particles = check->context->particles;
    const peri_culprit one = {event->id, peri_particles_group_of(particles, event->id)},
                       other = {event->other_id,
                                peri_particles_group_of(particles, event->other_id)};
    peri_check_set(check, value, event->time, one, other.id != one.id ? other : PERI_NOBODY);
}

void peri_check_count(peri_check *check, const peri_event *event) {
    if (check->value > 0)
        check->value++;
    else
        peri_check_blame(check, 1, event);
}

bool peri_is_tracer(const peri_check_context *context, uint64_t id) {
    const peri_columns *light = &context->particles->light;
    peri_role role;
    size_t row;
    const peri_remote_particle *remote = peri_particles_remote(context->particles, id);
    const bool massless = remote ? remote->massless
                                 : peri_particles_find(context->particles, id, &role, &row) &&
                                       role == PERI_LIGHT && light->mass[row] == 0;
    return massless && context->catalog->groups[peri_particles_group_of(context->particles, id)]
                               .initial_count[PERI_LIGHT] > PERI_FEW_MEMBERS;
}

bool peri_watches_all_light(void *context, const peri_columns *light) {
    (void)context;
    return light->count > 0;
}

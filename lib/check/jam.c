/* The collider gives up on a body that takes too many impacts in one step, and says so in an event.
 * What that body then loses is booked, so the energy check cannot see it. */
#include "check/check.h"

static peri_status start(peri_check *check, peri_error *error) {
    (void)error;
    if (!check->context->bounces)
        check->unable = "nothing bounces";
    return PERI_OK;
}

/* Nothing keeps heavy bodies from crushing a massless grain, so in a cloud some will be. */
static bool is_tracer(const peri_check_context *context, uint64_t id) {
    const peri_columns *light = &context->particles->light;
    peri_role role;
    size_t row;
    const peri_absentee *absentee = peri_particles_absentee(context->particles, id);
    const bool massless = absentee ? absentee->massless
                                   : peri_particles_find(context->particles, id, &role, &row) &&
                                         role == PERI_LIGHT && light->mass[row] == 0;
    return massless && context->catalog->groups[peri_particles_group_of(context->particles, id)]
                               .initial_count[PERI_LIGHT] > PERI_FEW_LIGHT;
}

static void warn(const peri_check_context *context, const peri_event *event) {
    const peri_mention who = peri_catalog_mention(
        context->catalog, event->id, peri_particles_group_of(context->particles, event->id));
    if (event->distance >= context->room)
        peri_say(context->log, PERI_WARNING,
                 "%s is %g across at t = %.10g, and is jammed between walls that are %g apart; "
                 "widen them, or make the bodies smaller",
                 who.text, event->distance, event->time, context->room);
    else
        peri_say(
            context->log, PERI_WARNING,
            "%s takes too many impacts in the step at t = %.10g, and stops rebounding; shorten "
            "time.step or, if it is crushed between others, give it more mass or more room",
            who.text, event->time);
}

static void notice(peri_check *check, const peri_event *event) {
    const peri_check_context *context = check->context;
    bool *warned = check->own;
    if (!*warned)
        warn(context, event);
    *warned = true;
    if (!is_tracer(context, event->id))
        peri_check_count(check, event);
}

const peri_check_kind peri_check_jam = {
    .info = {.name = "jam",
             .doc = "Counts the times that a body takes 4,096 impacts in one step, after which it "
                    "no longer rebounds, and may pass through others. Massless members of light "
                    "groups of over 16 only draw a warning. It is reported only where it "
                    "finds one.",
             .fallback = "on"},
    .own_size = sizeof(bool),
    .counts_events = true,
    .guard = true,
    .start = start,
    .notice = notice,
};

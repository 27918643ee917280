#include "check/accuracy/monitor.h"

#include "check/accuracy/collisionless.h"

enum {
    /* Even without a risk, a few bodies are spot-checked for a few steps now and then. */
    SPOT_STEPS = 2,
    SPOT_MEMBERS = 8,
    SENTINELS = 4,
    ASSESS_STEPS = 500, /* at least, between two assessments of the risk */
};

/* No orbit tells how fast an effect itself varies, as across a thin disk. So under effects some
 * members of each group are balanced at every step. */
static bool is_sentinel(const peri_monitor *self, const peri_monitored *tracked, size_t place) {
    const peri_check_context *context = self->context;
    return tracked >= self->bodies + self->heavy_count && !context->model.exact_steps &&
           context->gravity->terms.traits[PERI_LIGHT] & PERI_DOES_WORK &&
           (place < SENTINELS ||
            context->catalog->groups[tracked->group].initial_count[PERI_LIGHT] <= PERI_FEW_MEMBERS);
}

/* Under split forces a body takes the shortest steps of any particle, and a balance at each would
 * cost far more than the run. So only a binary of bodies gets one, and the rest have the estimate
 * for a collisionless system. */
static bool is_left_to_estimate(const peri_check_context *context, const peri_balance_body *body) {
    const peri_columns *heavy = &context->particles->heavy;
    return body->row != PERI_NO_ROW &&
           (body->host == PERI_NO_ROW ||
            context->catalog->groups[peri_heavy_body(heavy, body->host).group]
                    .initial_count[PERI_HEAVY] > PERI_FEW_MEMBERS);
}

/* Its row among this rank's particles of that role, and its copy. Where the heavy ones are divided,
 * all ranks get that. Returns whether there is a copy. */
static bool locate(const peri_particles *particles, peri_monitored *tracked, peri_role role,
                   size_t *row, peri_balance_body *body) {
    const peri_columns *heavy = &particles->heavy, *light = &particles->light;
    if (role == PERI_HEAVY) {
        *row = peri_own_row(heavy, peri_find_heavy(heavy, tracked->id, &tracked->row));
        return peri_share_body(heavy->comm, heavy, *row, role, body);
    }
    *row = peri_particles_seek_light(particles, tracked->id);
    if (*row == light->count || light->id[*row] != tracked->id)
        *row = PERI_NO_ROW;
    return peri_share_body(heavy->comm ? particles->share.comm : NULL, light, *row, role, body);
}

static void assess(peri_monitor *self, double time, double span, bool spot_round) {
    const peri_check_context *context = self->context;
    const peri_particles *particles = context->particles;
    const peri_columns *heavy = &particles->heavy;
    const bool splits = self->heavy_count > 0 && peri_collisionless_splits(context);
    size_t place = 0; /* in its group */
    for (size_t i = 0; i < self->count; i++) {
        peri_monitored *tracked = &self->bodies[i];
        const peri_role role = i < self->heavy_count ? PERI_HEAVY : PERI_LIGHT;
        place = i > self->heavy_count && tracked[-1].group == tracked->group ? place + 1 : 0;
        const bool spot = spot_round && place < SPOT_MEMBERS && tracked->alarms == 0;
        if (tracked->risk == PERI_RISK_NONE && context->model.exact_steps && !spot)
            continue;
        size_t row;
        peri_balance_body body;
        if (!locate(particles, tracked, role, &row, &body))
            continue;
        tracked->changed = !heavy->comm;
        if (role == PERI_HEAVY && peri_monitor_is_centre(self, heavy, &body)) {
            tracked->risk = PERI_RISK_NONE;
            continue;
        }
        const peri_columns *own = peri_role_columns(particles, role);
        body.host = peri_choose_host(&self->setup, heavy, body, time);
        peri_monitored_change_host(self, tracked, heavy, &body, time);
        if (is_left_to_work(self, &body) || (splits && is_left_to_estimate(context, &body))) {
            tracked->risk = PERI_RISK_NONE;
            tracked->error = 0;
            continue;
        }
        const peri_risk risk = is_sentinel(self, tracked, place)
                                   ? PERI_RISK_ALWAYS
                                   : peri_risk_of(&self->risk_model, heavy, &body, own, row, span);
        /* PERI_RISK_ALWAYS is permanent, or a borderline orbit would be switched on and off. */
        if (tracked->risk != PERI_RISK_ALWAYS)
            tracked->risk = (int32_t)risk;
        if (risk == PERI_RISK_PASSAGE && self->risk_model.star == PERI_NO_ROW)
            tracked->least_scale = peri_min(
                tracked->least_scale,
                peri_energy_scale(peri_specific_energy(&self->setup, heavy, body, time), false));
        if (spot)
            tracked->steps_due = SPOT_STEPS;
    }
}

static void activate(peri_monitor *self) {
    self->begun = self->idle[PERI_HEAVY] = self->idle[PERI_LIGHT] = true;
    self->active_ids[0] = UINT64_MAX;
    self->active_ids[1] = 0;
    for (size_t i = 0; i < self->count; i++) {
        self->bodies[i].active = is_active(self, &self->bodies[i]);
        self->idle[i < self->heavy_count ? PERI_HEAVY : PERI_LIGHT] &= !self->bodies[i].active;
        if (i < self->heavy_count || !self->bodies[i].active)
            continue;
        self->active_ids[1] = self->bodies[i].id;
        if (self->active_ids[0] == UINT64_MAX)
            self->active_ids[0] = self->bodies[i].id;
    }
    self->idle[PERI_HEAVY] |= heavy_are_settled(self);
}

/* Sends the changed light bodies to all ranks. */
static void share_changes(peri_monitor *self) {
    peri_comm *comm = self->context->particles->share.comm;
    if (!comm || self->count == self->heavy_count)
        return;
    size_t changed = 0, total;
    for (peri_monitored *tracked = peri_sample_seek(self, 0); tracked != end_of(self); tracked++)
        if (tracked->changed) {
            tracked->changed = false;
            self->outbox[changed++] = *tracked;
        }
    const peri_monitored *all =
        peri_comm_allgather(comm, self->outbox, changed, sizeof *all, &total);
    for (size_t i = 0; i < total; i++)
        *peri_sample_seek(self, all[i].id) = all[i];
}

void peri_monitor_review(peri_monitor *self, double time) {
    const peri_check_context *context = self->context;
    const int64_t rounds = 1 + ASSESS_STEPS / context->interval;
    const bool doubled = (self->rounds & (self->rounds - 1)) == 0;
    if (!context->closing &&
        (doubled || (!context->model.exact_steps && self->rounds % rounds == 0))) {
        peri_risk_model_update(&self->risk_model, &context->particles->heavy);
        assess(self, time, fabs(context->step) * (double)context->interval * (double)rounds,
               doubled);
    }
    self->rounds++;
    share_changes(self);
    for (size_t i = 0; (context->closing || self->uncentred) && i < self->count; i++)
        peri_monitored_review(self, &self->bodies[i], time);
    activate(self);
}

static void choose_frame(peri_monitor *self, const peri_measurement *now) {
    const peri_gravity *gravity = self->context->gravity;
    if (peri_gravity_isolated(gravity) && !gravity->kind->inert)
        self->setup.frame_velocity = now->centre.v;
}

void peri_monitor_begin(peri_monitor *self, const peri_measurement *initial) {
    choose_frame(self, initial);
    peri_monitor_review(self, initial->moment.time);
}

/* Heavy bodies keep their order, so the search starts where the last one ended. */
static const peri_monitored *find_monitored(const peri_monitor *self, uint64_t id, size_t *next) {
    const peri_monitored *light = peri_sample_seek(self, id);
    if (light != end_of(self) && light->id == id)
        return light;
    for (size_t k = 0; k < self->heavy_count; k++) {
        const size_t i = (*next + k) % self->heavy_count;
        if (self->bodies[i].id == id) {
            *next = i + 1;
            return &self->bodies[i];
        }
    }
    return NULL;
}

/* An orbit with less energy than before must not make the old error count for more. */
static void rescale_error(const peri_monitor *self, peri_monitored *tracked, double time) {
    const peri_particles *particles = self->context->particles;
    peri_role role;
    size_t row;
    if (tracked->error == 0 || self->uncentred ||
        !peri_particles_find(particles, tracked->id, &role, &row))
        return;
    const size_t host = peri_find_heavy(&particles->heavy, tracked->host_id, &tracked->host_row);
    const peri_energy energy = peri_specific_energy(
        &self->setup, &particles->heavy,
        peri_balance_body_of(peri_role_columns(particles, role), row, role, host), time);
    tracked->error *=
        fmin(1, peri_energy_scale(energy, false) / peri_energy_scale(tracked->energy, false));
    tracked->energy = energy;
}

void peri_monitor_take_over(peri_monitor *self, const peri_monitor *earlier,
                            const peri_measurement *now) {
    choose_frame(self, now);
    for (size_t i = 0, next = 0; i < self->count; i++) {
        peri_monitored *tracked = &self->bodies[i];
        const peri_monitored *before = find_monitored(earlier, tracked->id, &next);
        if (!before || before->risk == PERI_RISK_UNKNOWN)
            continue;
        *tracked = *before;
        tracked->slope = NAN;
        tracked->least_scale = INFINITY;
        if (tracked->risk != PERI_RISK_ALWAYS || self->context->model.exact_steps)
            tracked->risk = PERI_RISK_UNKNOWN;
        rescale_error(self, tracked, now->moment.time);
    }
    peri_monitor_review(self, now->moment.time);
}

void peri_monitor_end(peri_monitor *self) {
    self->count = self->heavy_count = 0;
    activate(self);
}

static void free_buffers(peri_monitor *self) {
    peri_free(self->outbox);
    peri_free(self->sightings);
    peri_free(self->near);
}

/* The heavy particles may yet be divided. Memory that is never used costs nothing. */
static peri_status make_buffers(peri_monitor *self, peri_error *error) {
    const peri_particles *particles = self->context->particles;
    const size_t divided = self->context->heavy_at_start >= PERI_FEWEST_DIVIDED ? self->count : 0;
    free_buffers(self);
    self->outbox = peri_alloc(particles->share.comm ? self->count : 0, sizeof *self->outbox, error);
    self->sightings = peri_alloc(divided, sizeof *self->sightings, error);
    self->near = peri_alloc(divided, sizeof *self->near, error);
    self->located_among = 0;
    return self->outbox && self->sightings && self->near ? PERI_OK : PERI_FAILED;
}

peri_status peri_monitor_create(peri_monitor *self, const peri_check_context *context, double limit,
                                peri_error *error) {
    *self = (peri_monitor){.context = context,
                           .setup = {.gravity = context->gravity, .collides = context->collides},
                           .risk_model = peri_risk_model_create(context, limit),
                           .uncentred = !peri_gravity_isolated(context->gravity) &&
                                        !peri_fields_centre(&context->gravity->fields)};
    PERI_TRY(peri_tracer_work_create(&self->work, context, error));
    /* A particle that a bad step ejects may be removed before the next check sees its energy. */
    self->with_light = !peri_monitor_knows_light(self) || context->removes ||
                       (self->work.on && context->heavy_at_start > 0);
    PERI_TRY(peri_sample_choose(self, error));
    return make_buffers(self, error);
}

void peri_monitor_free(peri_monitor *self) {
    peri_free(self->bodies);
    free_buffers(self);
}

#define MEMBER(name, storage, width)                                                               \
    { #name, (storage), offsetof(peri_monitored, name), (width) }

peri_status peri_monitor_state(peri_monitor *self, peri_archive *archive, peri_error *error) {
    static const peri_member members[] = {
        MEMBER(id, PERI_U64, 1),
        MEMBER(host_id, PERI_U64, 1),
        MEMBER(group, PERI_I32, 1),
        MEMBER(risk, PERI_I32, 1),
        MEMBER(alarms, PERI_I32, 1),
        {"credit", PERI_I64, offsetof(peri_monitored, steps_due), 1},
        MEMBER(error, PERI_F64, 1),
        MEMBER(energy, PERI_F64, 2),
        MEMBER(worst, PERI_F64, 1),
        MEMBER(time, PERI_F64, 1),
        MEMBER(timescale, PERI_F64, 1),
        {"seams", PERI_F64, offsetof(peri_monitored, switches), 1},
        MEMBER(on_conic, PERI_I32, 1),
        MEMBER(slope, PERI_F64, 1),
        MEMBER(least_scale, PERI_F64, 1),
        MEMBER(step, PERI_F64, 1),
        MEMBER(refined, PERI_I32, 1),
        MEMBER(steps_over, PERI_I32, 1),
        {0}};
    PERI_TRY(peri_archive_size(archive, "audit", "count", &self->count, error));
    PERI_TRY(peri_archive_size(archive, "audit", "heavy_count", &self->heavy_count, error));
    PERI_TRY(peri_archive_integer(archive, "audit", "rounds", &self->rounds, error));
    PERI_TRY(
        archive->field(archive, "audit", "star_id", PERI_U64, &self->risk_model.star_id, 1, error));
    PERI_TRY(
        peri_archive_reals(archive, "audit", "most_mass", &self->risk_model.most_mass, 1, error));
    PERI_TRY(peri_archive_vector(archive, "audit", "frame", &self->setup.frame_velocity, error));
    /* A checkpoint of an earlier release has its sample, and no sum of the work. */
    if (!peri_archive_lacks(archive, "audit", "work"))
        PERI_TRY(peri_archive_flag(archive, "audit", "work", &self->work.on, error));
    else
        self->work.on = false;
    if (archive->loading) {
        peri_free(self->bodies);
        self->bodies = peri_alloc(self->count, sizeof(peri_monitored), error);
        PERI_TRY(self->bodies ? make_buffers(self, error) : PERI_FAILED);
    } else {
        share_changes(self);
    }
    PERI_TRY(peri_archive_structs(archive, "audit", members, self->bodies, self->count,
                                  sizeof(peri_monitored), error));
    activate(self);
    return PERI_OK;
}

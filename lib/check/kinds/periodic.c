/* The check `periodic`: whether the particles return to their start after each period. */
#include "check/check.h"

typedef struct periodic_config {
    const peri_origin *origin;
    double period, limit;
} periodic_config;

static const peri_param params[] = {
    {PERI_KEY(REAL, periodic_config, period), .dimension = PERI_TIME, .range = PERI_POSITIVE,
     .required = true, .doc = "The time after which the particles should be back."},
    {PERI_LIMIT_KEY(periodic_config, "1e-3", "The largest relative distance that passes.")},
    {0},
};

typedef struct periodic {
    size_t columns[3]; /* the initial positions about the barycentre */
    double size;
    int64_t returns;
} periodic;

static peri_status start(peri_check *check, peri_error *error) {
    static const char *const names[] = {"initial_x", "initial_y", "initial_z"};
    const periodic_config *config = check->config;
    periodic *self = check->own;
    if (config->period < fabs(check->context->step))
        return PERI_REJECT(error, config->origin, "period",
                           "%g is shorter than a step of %g; shorten time.step", config->period,
                           fabs(check->context->step));
    if (check->context->scheduled.heavy || check->context->scheduled.light) {
        check->unable = "particles enter after the start, so the scene cannot return to it";
        return PERI_OK;
    }
    for (int k = 0; k < 3; k++)
        PERI_TRY(peri_particles_add_extra(check->context->particles, names[k], &self->columns[k],
                                          error));
    return PERI_OK;
}

typedef struct job {
    peri_check *check;
    const peri_measurement *now;
    bool initial;
} job;

static void visit(void *context, const peri_columns *tile, size_t first, const double *potential) {
    (void)first, (void)potential;
    const job *work = context;
    periodic *self = work->check->own;
    double *const initial[3] = {tile->extra[self->columns[0]], tile->extra[self->columns[1]],
                                tile->extra[self->columns[2]]};
    double farthest = -1;
    peri_culprit culprit = PERI_NOBODY;
    for (size_t i = 0; i < tile->count; i++) {
        const peri_vec3 x = peri_sub(peri_get(tile->x, i), work->now->centre.x);
        if (work->initial)
            peri_put(initial, i, x);
        const double distance = peri_norm(work->initial ? x : peri_sub(x, peri_get(initial, i)));
        if (distance > farthest || (distance == farthest && tile->id[i] < culprit.id)) {
            farthest = distance;
            culprit = (peri_culprit){tile->id[i], tile->group[i]};
        }
    }
#pragma omp critical(peri_check)
    if (work->initial)
        self->size = peri_max(self->size, farthest);
    else if (self->size > 0 && farthest >= 0)
        peri_check_offer(work->check, farthest / self->size, work->now->moment.time, culprit);
}

static void begin(peri_check *check, const peri_measurement *initial) {
    const peri_visitor visitor = {visit, &(job){check, initial, true}, false};
    peri_visit_all(initial, &visitor, &visitor);
    peri_comm_max(peri_measured_comm(initial), &((periodic *)check->own)->size, 1);
}

/* An added particle has no start to return to. */
static void after_edit(peri_check *check, const peri_check *earlier, const peri_measurement *now) {
    (void)now;
    periodic *self = check->own;
    self->size = ((const periodic *)earlier->own)->size;
    self->returns = ((const periodic *)earlier->own)->returns;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const peri_columns *columns = peri_role_columns(check->context->particles, role);
        for (size_t i = 0; i < columns->count; i++)
            if (columns->id[i] >= check->context->first_new_id)
                columns->extra[self->columns[0]][i] = NAN;
    }
}

static void measure(peri_check *check, const peri_measurement *now) {
    const peri_visitor visitor = {visit, &(job){check, now, false}, false};
    peri_visit_all(now, &visitor, &visitor);
    ((periodic *)check->own)->returns++;
}

static double next_time(const peri_check *check) {
    const double period = ((const periodic_config *)check->config)->period;
    const double returns = (double)((const periodic *)check->own)->returns;
    return check->context->start + (returns + 1) * copysign(period, check->context->step);
}

static peri_status state(peri_check *check, peri_archive *archive, peri_error *error) {
    periodic *self = check->own;
    PERI_TRY(peri_archive_reals(archive, "periodic", "size", &self->size, 1, error));
    return peri_archive_integer(archive, "periodic", "returns", &self->returns, error);
}

const peri_check_kind peri_check_periodic = {
    .info = {.name = "periodic",
             .doc = "How far a particle is from its starting point after each whole period, over "
                    "the scene's initial radius. Both are measured from the barycentre.",
             .table = {PERI_TABLE(periodic_config, params)}},
    .own_size = sizeof(periodic),
    .unmeasured = "the run is shorter than one period, or the scene is a single point",
    .offers_light = true,
    .start = start,
    .begin = begin,
    .after_edit = after_edit,
    .measure = measure,
    .next_time = next_time,
    .state = state,
};

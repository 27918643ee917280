/* The check `elements`: the drift of the semi-major axes and eccentricities. */
#include "check/check.h"

#include "check/measure/primaries.h"
#include "model/elements.h"
#include "model/selection.h"

typedef struct elements_config {
    const peri_origin *origin;
    double limit;
    peri_texts groups;
} elements_config;

static const peri_param params[] = {
    {PERI_LIMIT_KEY(elements_config, "0.1", "The largest drift that passes.")},
    {PERI_KEY(TEXTS, elements_config, groups), .doc = "The groups to watch. Left out: all."},
    {0},
};

/* Nearer to a parabola than this, a is ill-conditioned, so the periapsis is compared instead. */
#define NEAR_PARABOLA 1e-3

typedef struct elements {
    size_t size_column, e_column; /* the initial values; NaN for a particle without an orbit */
    peri_primaries primaries;
    bool *watched;
} elements;

static peri_status start(peri_check *check, peri_error *error) {
    const elements_config *config = check->config;
    const peri_check_context *context = check->context;
    elements *self = check->own;
    PERI_TRY(peri_select_groups(context->catalog, config->groups, config->origin, "groups",
                                &self->watched, error));
    check->covers[PERI_HEAVY] = check->covers[PERI_LIGHT] = false;
    for (size_t g = 0; g < context->catalog->group_count; g++)
        for (peri_role role = PERI_HEAVY; self->watched[g] && role <= PERI_LIGHT; role++)
            check->covers[role] |= context->catalog->groups[g].initial_count[role] > 0;
    if (!peri_has_conics(context->gravity)) {
        check->unable = "orbits have elements only under an attractive inverse-square force";
        return PERI_OK;
    }
    PERI_TRY(peri_primaries_create(&self->primaries, context->catalog, error));
    PERI_TRY(
        peri_particles_add_extra(context->particles, "initial_size", &self->size_column, error));
    return peri_particles_add_extra(context->particles, "initial_e", &self->e_column, error);
}

/* The semi-major axis or the periapsis, chosen by the initial eccentricity `e`. */
static double size_of(peri_conic conic, double e) {
    return fabs(1 - e) < NEAR_PARABOLA ? conic.periapsis : 1 / conic.inverse_a;
}

typedef enum occasion { AT_CHECK, AT_ENTRY, BEFORE_EDIT, AFTER_EDIT } occasion;

static double or_zero(double drift) {
    return isfinite(drift) ? drift : 0;
}

/* Through an edit the columns hold the drifts so far, which the new orbit then has too. */
static void keep(occasion when, peri_conic conic, double *size, double *e) {
    if (when == BEFORE_EDIT) {
        *size = or_zero(size_of(conic, *e) / *size - 1);
        *e = or_zero(conic.e - *e);
        return;
    }
    *e = conic.e - (when == AFTER_EDIT ? *e : 0);
    *size = size_of(conic, *e) / (when == AFTER_EDIT ? 1 + *size : 1);
}

typedef struct job {
    peri_check *check;
    peri_role role;
    occasion occasion;
} job;

static void visit(void *context, const peri_columns *tile, size_t first, const double *potential) {
    (void)first, (void)potential;
    const job *work = context;
    const elements *self = work->check->own;
    double *size = tile->extra[self->size_column], *e = tile->extra[self->e_column];
    double worst = -1;
    peri_culprit culprit = PERI_NOBODY;
    for (size_t i = 0; i < tile->count; i++) {
        peri_state relative;
        if (!self->watched[tile->group[i]] ||
            (work->occasion == AT_ENTRY && !peri_is_new(&work->check->context->scheduled, tile, i)))
            continue;
        const double mu = peri_primaries_orbit(&self->primaries, work->role, tile, i, &relative);
        const peri_conic conic =
            mu > 0 ? peri_conic_from_state(relative, mu) : (peri_conic){NAN, NAN, NAN};
        if (work->occasion != AT_CHECK) {
            keep(work->occasion, conic, &size[i], &e[i]);
            continue;
        }
        /* NaN where either orbit is missing. A radial orbit has no periapsis, only its e. */
        const double change = peri_max(fabs(conic.e - e[i]),
                                       size[i] != 0 ? fabs(size_of(conic, e[i]) / size[i] - 1) : 0);
        if (change > worst || (change == worst && tile->id[i] < culprit.id)) {
            worst = change;
            culprit = (peri_culprit){tile->id[i], tile->group[i]};
        }
    }
    if (worst >= 0) {
#pragma omp critical(peri_check)
        peri_check_offer(work->check, worst, self->primaries.measurement->moment.time, culprit);
    }
}

static void visit_all(peri_check *check, const peri_measurement *measurement, occasion when) {
    peri_primaries_locate(&((elements *)check->own)->primaries, measurement);
    job heavy = {check, PERI_HEAVY, when}, light = {check, PERI_LIGHT, when};
    peri_visit_all(measurement, &(peri_visitor){visit, &heavy, false},
                   &(peri_visitor){visit, &light, false});
}

static void begin(peri_check *check, const peri_measurement *initial) {
    visit_all(check, initial, AT_ENTRY);
}

static void before_edit(peri_check *check, const peri_measurement *last) {
    visit_all(check, last, BEFORE_EDIT);
}

static void after_edit(peri_check *check, const peri_check *earlier, const peri_measurement *now) {
    (void)earlier;
    visit_all(check, now, AFTER_EDIT);
}

static void measure(peri_check *check, const peri_measurement *measurement) {
    visit_all(check, measurement, AT_CHECK);
}

static void destroy(peri_check *check) {
    elements *self = check->own;
    peri_primaries_free(&self->primaries);
    peri_free(self->watched);
}

const peri_check_kind peri_check_elements = {
    .info = {.name = "elements",
             .doc =
                 "The largest drift of any orbit, as |a - a0| / |a0| or |e - e0|. Elements are "
                 "about the group's `around`, or else about the most massive body. Within 1e-3 "
                 "of e = 1, the periapsis replaces a. What effects do to an orbit counts as drift.",
             .table = {PERI_LIMIT_TABLE(elements_config, params)}},
    .own_size = sizeof(elements),
    .unmeasured = "no watched particle orbits another",
    .offers_light = true,
    .start = start,
    .begin = begin,
    .admit = begin,
    .before_edit = before_edit,
    .after_edit = after_edit,
    .measure = measure,
    .destroy = destroy,
};

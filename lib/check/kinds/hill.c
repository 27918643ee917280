/* The check `hill`: Hill and AMD stability of the initial state. */
#include "check/checks.h"

#include "check/measure/primaries.h"
#include "model/selection.h"

#include <stdlib.h>

typedef struct hill_config {
    const peri_origin *origin;
    double limit;
    peri_texts groups;
} hill_config;

static const peri_param params[] = {
    {PERI_LIMIT_KEY(hill_config, "1", "The smallest margin that passes.")},
    {PERI_KEY(TEXTS, hill_config, groups), .doc = "The groups that are planets. Left out: all."},
    {0},
};

enum { HILL_MARGIN, AMD_BETA, SPACING };

/* Up to this many planets are described even if the check is off. */
enum { FEW_PLANETS = 10 };

typedef struct hill {
    bool *chosen;
    int64_t status; /* of the initial state, which a restart no longer has */
} hill;

/* The criteria of Hill and of the angular momentum deficit (AMD), for two neighbouring planets. */
typedef struct neighbours {
    peri_culprit inner, outer; /* in the first pair, the inner one is the dominant body */
    double spacing;            /* of the semi-major axes, in mutual Hill radii; NaN for the first */
    double hill_margin;        /* at 1 or more, the pair is Hill-stable; NaN for the first */
    double amd_beta;           /* up to 1, secular exchange cannot make their orbits touch */
} neighbours;

typedef enum hill_status {
    HILL_APPLIES,
    TOO_FEW_PLANETS,
    TOO_MANY_PLANETS,
    NO_DOMINANT_BODY,
    UNBOUND_PLANET,
    HAS_MOON
} hill_status;

enum { MOST_PLANETS = 256 };

typedef struct planet_spacing {
    hill_status status;
    size_t count; /* of planets, and of pairs; 0 unless the criteria apply */
    neighbours pairs[MOST_PLANETS];
} planet_spacing;

enum { BISECTIONS = 60 };

/* The planets' share of the mass up to which their orbits are near enough to conics. */
#define MOST_PLANET_MASS 0.1

typedef struct planet {
    peri_culprit who;
    double mass, a;
    double momentum;  /* the angular momentum of the circle with that a */
    peri_state state; /* about the dominant body */
} planet;

typedef struct planets {
    double G, star;
    size_t count;
    planet items[MOST_PLANETS];
} planets;

static const char *skip_reason(hill_status status) {
    static const char *const reasons[] = {
        NULL,
        "it needs two heavy planets about a dominant body",
        "there are more than 256 planets; choose some with `groups`",
        "no body has ten times the mass of the others together",
        "a body is not bound to the dominant one; leave it out with `groups`",
        "one body is a moon of another; leave it out with `groups`"};
    return reasons[status];
}

static double hill_ratio(const planets *system, const planet *one, const planet *other) {
    return cbrt((one->mass + other->mass) / (3 * system->star));
}

static bool is_moon(const planets *system, const planet *one, const planet *other) {
    const peri_state pair = peri_relative(one->state, other->state);
    const double distance = peri_norm(pair.x);
    return distance < hill_ratio(system, one, other) * peri_norm(one->state.x) &&
           peri_dot(pair.v, pair.v) * distance < 2 * system->G * (one->mass + other->mass);
}

static int outwards(const void *left, const void *right) {
    const planet *a = left, *b = right;
    if (a->a != b->a)
        return a->a < b->a ? -1 : 1;
    return (a->who.id > b->who.id) - (a->who.id < b->who.id);
}

static hill_status gather(planets *system, const peri_columns *heavy, const bool *chosen,
                          size_t star) {
    double mass = 0;
    for (size_t i = 0; i < heavy->count; i++)
        mass += i != star && (!chosen || chosen[heavy->group[i]]) ? heavy->mass[i] : 0;
    if (mass > MOST_PLANET_MASS * system->star)
        return NO_DOMINANT_BODY;
    for (size_t i = 0; i < heavy->count; i++) {
        if (i == star || heavy->mass[i] == 0 || (chosen && !chosen[heavy->group[i]]))
            continue;
        if (system->count == MOST_PLANETS)
            return TOO_MANY_PLANETS;
        const peri_state state = peri_relative(peri_state_of(heavy, i), peri_state_of(heavy, star));
        const double mu = system->G * (system->star + heavy->mass[i]);
        const double a = 1 / (2 / peri_norm(state.x) - peri_dot(state.v, state.v) / mu);
        system->items[system->count++] = (planet){{heavy->id[i], heavy->group[i]},
                                                  heavy->mass[i],
                                                  a,
                                                  heavy->mass[i] * sqrt(mu * fabs(a)),
                                                  state};
    }
    for (size_t i = 0; i < system->count; i++)
        for (size_t j = 0; j < i; j++)
            if (is_moon(system, &system->items[i], &system->items[j]))
                return HAS_MOON;
    for (size_t i = 0; i < system->count; i++)
        if (!(system->items[i].a > 0 && isfinite(system->items[i].a)))
            return UNBOUND_PLANET;
    return system->count < 2 ? TOO_FEW_PLANETS : HILL_APPLIES;
}

/* The minimum of I U^2 (moment of inertia, potential) for three collinear bodies, which is at
 * Euler's configuration. */
static double collinear_bound(double left, double middle, double right) {
    const double lm = left * middle, mr = middle * right, lr = left * right;
    double low = 0, high = 1, product = 0; /* the middle body's distance from the right one */
    for (int k = 0; k < BISECTIONS; k++) {
        const double x = 0.5 * (low + high), y = 1 - x;
        const double inertia = lm * y * y + mr * x * x + lr, potential = lm / y + mr / x + lr;
        const double slope =
            (mr * x - lm * y) * potential + (lm / (y * y) - mr / (x * x)) * inertia;
        *(slope < 0 ? &low : &high) = x;
        product = inertia * potential * potential;
    }
    return product;
}

/* Marchal and Bozis (1982): p / a of the three bodies alone, against its value at the inner
 * Lagrange point. Both exceed 1 by the square of a spacing, so this is a ratio of spacings. */
static double hill_margin(const planets *system, const planet *inner, const planet *outer) {
    const double m1 = inner->mass / system->star, m2 = outer->mass / system->star;
    const peri_state states[] = {inner->state, outer->state,
                                 peri_relative(inner->state, outer->state)};
    const double products[] = {m1, m2, m1 * m2}, total = 1 + m1 + m2, mu = system->G * system->star;
    double energy = 0, sum = 0;
    peri_vec3 angular = {0, 0, 0};
    for (int k = 0; k < 3; k++) {
        const peri_state *pair = &states[k];
        energy +=
            products[k] * (0.5 * peri_dot(pair->v, pair->v) / total - mu / peri_norm(pair->x));
        angular = peri_add_scaled(angular, products[k] / total, peri_cross(pair->x, pair->v));
        sum += products[k];
    }
    const double cube = sum * sum * sum;
    const double actual = -2 * total * peri_dot(angular, angular) * energy / (mu * mu * cube);
    const double critical = collinear_bound(1, peri_min(m1, m2), peri_max(m1, m2)) / cube;
    return actual > 1 && critical > 1 ? sqrt((actual - 1) / (critical - 1)) : 0;
}

static double circular_deficit(double e) {
    return e * e / (1 + sqrt(1 - e * e));
}

/* Laskar and Petit (2017): the least deficit at which two orbits touch, in units of the outer
 * planet's `momentum`. */
static double critical_deficit(const planet *inner, const planet *outer) {
    const double alpha = inner->a / outer->a, gamma = inner->mass / outer->mass;
    double low = 0, high = 1; /* the inner eccentricity */
    for (int k = 0; k < BISECTIONS; k++) {
        const double e = 0.5 * (low + high);
        const double outer_e = gamma * e / sqrt(alpha * (1 - e * e) + gamma * gamma * e * e);
        *(alpha * (1 + e) < 1 - outer_e ? &low : &high) = e;
    }
    return gamma * sqrt(alpha) * circular_deficit(low) + circular_deficit(1 - alpha * (1 + low));
}

/* The angular momentum deficit, against circular orbits in one plane. */
static double deficit_of(const planets *system) {
    double circular = 0;
    peri_vec3 angular = {0, 0, 0};
    for (const planet *p = system->items; p < system->items + system->count; p++) {
        circular += p->momentum;
        angular = peri_add_scaled(angular, p->mass, peri_cross(p->state.x, p->state.v));
    }
    return peri_max(0, circular - peri_norm(angular));
}

/* The planets are the heavy particles with mass, except the most massive one, in the `chosen`
 * groups or, for NULL, in all. */
static void spacing_of(const peri_columns *heavy, const bool *chosen, double G,
                       planet_spacing *spacing) {
    const size_t star = peri_heaviest(heavy);
    planets system = {.G = G, .star = heavy->count ? heavy->mass[star] : 0};
    spacing->count = 0;
    spacing->status = gather(&system, heavy, chosen, star);
    if (spacing->status != HILL_APPLIES)
        return;
    qsort(system.items, system.count, sizeof(planet), outwards);
    const double deficit = deficit_of(&system);
    spacing->count = system.count;
    spacing->pairs[0] = (neighbours){{heavy->id[star], heavy->group[star]},
                                     system.items[0].who,
                                     NAN,
                                     NAN,
                                     deficit / system.items[0].momentum};
    for (size_t k = 1; k < system.count; k++) {
        const planet *inner = &system.items[k - 1], *outer = &system.items[k];
        const double radius = hill_ratio(&system, inner, outer) * 0.5 * (inner->a + outer->a);
        const double critical = outer->momentum * critical_deficit(inner, outer);
        spacing->pairs[k] = (neighbours){inner->who, outer->who, (outer->a - inner->a) / radius,
                                         hill_margin(&system, inner, outer),
                                         critical > 0 ? deficit / critical : (double)INFINITY};
    }
}

static const char *why_unable(const peri_check_context *context) {
    const peri_gravity *gravity = context->gravity;
    if (context->scheduled.heavy)
        return "the criteria do not hold where heavy bodies enter after the start";
    if (!peri_has_conics(gravity))
        return "the criteria hold only under an attractive inverse-square force";
    if (peri_law_is_softened(&gravity->setup.law))
        return "the criteria hold only without softening";
    if (peri_gravity_has(gravity, PERI_DOES_WORK))
        return "the criteria do not hold under effects";
    return peri_gravity_isolated(gravity) ? NULL : "the criteria do not hold in an external field";
}

static peri_status start(peri_check *check, peri_error *error) {
    const hill_config *config = check->config;
    check->unable = why_unable(check->context);
    check->details[HILL_MARGIN] = (peri_detail){"hill_margin", NAN};
    check->details[AMD_BETA] = (peri_detail){"amd_beta", NAN};
    check->details[SPACING] = (peri_detail){"spacing", NAN};
    return peri_select_groups(check->context->catalog, config->groups, config->origin, "groups",
                              &((hill *)check->own)->chosen, error);
}

static void begin(peri_check *check, const peri_measurement *initial) {
    hill *self = check->own;
    planet_spacing spacing;
    spacing_of(initial->moment.heavy, self->chosen, initial->gravity->setup.law.G, &spacing);
    self->status = spacing.status;
    check->unmeasured = skip_reason(spacing.status);
    peri_detail *details = check->details;
    for (const neighbours *pair = spacing.pairs; pair < spacing.pairs + spacing.count; pair++) {
        details[HILL_MARGIN].value = fmin(details[HILL_MARGIN].value, pair->hill_margin);
        details[AMD_BETA].value = fmax(details[AMD_BETA].value, pair->amd_beta);
        details[SPACING].value = fmin(details[SPACING].value, pair->spacing);
        const double margin = fmin(pair->hill_margin, 1 / pair->amd_beta);
        if (!(margin >= check->value))
            peri_check_set(check, margin, initial->moment.time, pair->inner, pair->outer);
    }
}

static peri_status state(peri_check *check, peri_archive *archive, peri_error *error) {
    hill *self = check->own;
    PERI_TRY(peri_archive_integer(archive, "hill", "misfit", &self->status, error));
    if (self->status < HILL_APPLIES || self->status > HAS_MOON)
        return PERI_REFUSE(error, "the checkpoint's state of the check `hill` is damaged");
    check->unmeasured = skip_reason((hill_status)self->status);
    return PERI_OK;
}

static void destroy(peri_check *check) {
    peri_free(((hill *)check->own)->chosen);
}

const peri_check_kind peri_check_hill = {
    .info = {.name = "hill",
             .doc = "Hill and AMD stability of the initial state, for neighbouring planets about a "
                    "dominant body. The value is the smallest margin by either criterion, and "
                    "passes at or above the limit.",
             .table = {PERI_LIMIT_TABLE(hill_config, params)}},
    .own_size = sizeof(hill),
    .at_least = true,
    .heavy_only = true,
    .start = start,
    .begin = begin,
    .state = state,
    .destroy = destroy,
};

static void describe_pair(const neighbours *pair, const peri_catalog *catalog,
                          const peri_log *log) {
    const peri_mention inner = peri_catalog_mention(catalog, pair->inner.id, pair->inner.group);
    const peri_mention outer = peri_catalog_mention(catalog, pair->outer.id, pair->outer.group);
    const char *amd = pair->amd_beta <= 1 ? "AMD-stable" : "not AMD-stable";
    const double beta = pair->amd_beta < 1e-9 ? 0 : pair->amd_beta; /* circles, but for rounding */
    if (!isnan(pair->spacing))
        peri_logf(log, PERI_NOTE,
                  "hill: %s and %s: %.3g Hill radii apart, %s (margin %.3g), %s (beta %.3g)",
                  inner.text, outer.text, pair->spacing,
                  pair->hill_margin >= 1 ? "Hill-stable" : "not Hill-stable", pair->hill_margin,
                  amd, beta);
    else if (beta > 1)
        peri_logf(log, PERI_NOTE, "hill: %s and %s: %s (beta %.3g)", inner.text, outer.text, amd,
                  beta);
}

void peri_hill_describe(const peri_checks *checks, const peri_log *log) {
    const peri_check_context *context = &checks->context;
    const hill *asked = NULL;
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i].kind == &peri_check_hill)
            asked = checks->items[i].own;
    if (!asked && peri_heavy_total(context->particles) > 1 + FEW_PLANETS)
        return;
    const char *reason = why_unable(context);
    planet_spacing spacing = {0};
    if (!reason) {
        spacing_of(&context->particles->heavy, asked ? asked->chosen : NULL,
                   context->gravity->setup.law.G, &spacing);
        reason = skip_reason(spacing.status);
    }
    if (reason && asked)
        peri_logf(log, PERI_NOTE, "hill: skipped: %s", reason);
    for (size_t k = 0; k < spacing.count; k++)
        describe_pair(&spacing.pairs[k], context->catalog, log);
}

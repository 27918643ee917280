#include "check/accuracy/risk.h"

#include "model/copies.h"
#include "model/elements.h"

#include <float.h>

/* Orbits this many mutual Hill radii apart stay apart for more than this many steps. */
#define HILL_RADII 5.0
#define LIGHT_HILL_RADII 4.0
#define STABLE_STEPS 2e4

/* The share of the limit from which the error that an effect may cause is worth balancing. */
#define DISTURBED_SHARE 0.2
#define SLOW_DRIFT 0.02 /* the share of the speed that effects may add between two assessments */

peri_risk_model peri_risk_model_create(const peri_check_context *context, double limit) {
    const peri_law *law = &context->gravity->setup.law;
    /* A force that turns by an angle a in a step leaves an error of about a^order / 12. */
    const double order = context->model.order;
    const double angle = pow((context->follows_conics ? 1 : 0.2) * limit, 1 / order);
    return (peri_risk_model){.context = context,
                             .limit = limit,
                             .G = law->G,
                             .softening2 = law->least_softening * law->least_softening,
                             .tide_reach = 1 / peri_min(angle * angle, 0.1),
                             .star_reach = context->follows_conics ? 1 : 16,
                             .star = PERI_NO_ROW,
                             .star_id = UINT64_MAX};
}

static peri_conic conic_about(const peri_risk_model *self, const peri_columns *heavy, size_t centre,
                              const peri_balance_body *body, double *gm) {
    const peri_balance_body host = peri_heavy_body(heavy, centre);
    *gm = self->context->gravity->setup.law.G * (host.mass + body->mass);
    return peri_conic_from_state(peri_relative(body->state, host.state), *gm);
}

static peri_span radial_range(peri_conic conic) {
    return (peri_span){conic.periapsis,
                       conic.inverse_a > 0 ? (1 + conic.e) / conic.inverse_a : INFINITY};
}

static bool is_keplerian(const peri_gravity *gravity) {
    return peri_gravity_attracts(gravity) && peri_law_is_keplerian(&gravity->setup.law);
}

void peri_risk_model_update(peri_risk_model *self, const peri_columns *heavy) {
    const peri_particle heaviest = peri_heaviest_particle(heavy);
    const size_t star = heaviest.index;
    const double mass = peri_total_mass(heavy);
    const bool dominates = mass > 0 && mass <= (1 + PERI_PLANETS_SHARE) * heaviest.mass &&
                           is_keplerian(self->context->gravity) &&
                           peri_gravity_isolated(self->context->gravity);
    self->most_mass = heaviest.mass;
    self->star = dominates ? star : PERI_NO_ROW;
    self->star_id = dominates ? heaviest.id : UINT64_MAX;
    for (size_t j = 0; dominates && !heavy->comm && j < heavy->count && j < PERI_FEW_HEAVY; j++) {
        double gm;
        const peri_balance_body planet = peri_balance_body_of(heavy, j, PERI_HEAVY, star);
        if (j != star)
            self->radial_ranges[j] = radial_range(conic_about(self, heavy, star, &planet, &gm));
    }
}

/* A source is near within two steps' travel, or where its tide is strong. */
static inline bool is_near_source(const peri_risk_model *self, double gm, double r2, double u2,
                                  double h2) {
    const double reach3 = h2 * gm * self->tide_reach;
    return gm != 0 && (r2 < 4 * h2 * u2 || r2 * r2 * r2 < reach3 * reach3);
}

/* An upper bound on the number of sources near a body, by the vector kernel. */
static size_t count_around(const peri_risk_model *self, const peri_columns *heavy, peri_state body,
                           double h2, double scale) {
    const double gm = 2 * self->G * self->most_mass, tide = 1.01 * h2 * gm * self->tide_reach;
    const double reach = cbrt(tide);
    const peri_encounter_zone zone = {body, peri_max(reach * reach, sqrt(tide * gm / scale)),
                                      4.04 * h2, INFINITY};
    uint32_t rows[PERI_TILE];
    size_t found = 0;
    for (size_t tile = 0; tile < peri_tile_count(heavy->count); tile++) {
        const peri_columns some = peri_tile_slice(heavy, tile);
        found += self->context->gravity->setup.kernels->find_in_zone(&zone, &some, NULL, rows);
    }
    return found;
}

/* The star's force is judged from the conic, so for it only a step that is long for the distance
 * counts. Without a star, the error of a tide grows with the depth of the potential. */
bool peri_risk_is_near(const peri_risk_model *self, const peri_columns *heavy,
                       const peri_state *body, double mass, size_t row, double step, double scale) {
    const double h2 = step * step;
    if (heavy->count > PERI_FEW_HEAVY && self->star_id == UINT64_MAX &&
        count_around(self, heavy, *body, h2, scale) <= (row != PERI_NO_ROW))
        return false;
    for (size_t j = 0; j < heavy->count; j++) {
        if (j == row)
            continue;
        const peri_state pair = peri_relative(*body, peri_state_of(heavy, j));
        const double r2 = peri_dot(pair.x, pair.x) + self->softening2,
                     u2 = peri_dot(pair.v, pair.v);
        const double gm = self->G * (heavy->mass[j] + mass);
        if (heavy->id[j] == self->star_id ? r2 < self->star_reach * h2 * u2
                                          : is_near_source(self, gm, r2, u2, h2))
            return true;
        if (self->star_id == UINT64_MAX && r2 * r2 * scale < h2 * gm * gm * self->tide_reach)
            return true;
    }
    return false;
}

void peri_risk_declare(const peri_risk_model *self, const peri_columns *heavy, size_t row,
                       double scale, peri_watch *watch) {
    const double margin = 1.01, h2 = self->context->step * self->context->step;
    for (size_t j = 0; j < heavy->count; j++) {
        if (j == row)
            continue;
        peri_pair_watch *pair = peri_watch_pair(watch, row, j);
        const bool star = heavy->id[j] == self->star_id;
        peri_widen(&pair->travel, margin * (star ? self->star_reach : 4));
        if (!star)
            peri_widen(&pair->tide, margin * pair->mu * self->tide_reach);
        if (self->star_id == UINT64_MAX && pair->mu > 0)
            peri_widen(&pair->near2, margin * pair->mu * sqrt(h2 * self->tide_reach / scale));
    }
}

void peri_risk_mark_near(const peri_risk_model *self, const peri_columns *heavy,
                         const peri_columns *tile, double step, bool marks[PERI_TILE]) {
    const bool quick = tile->count == PERI_TILE && self->star_id != UINT64_MAX;
    const double h2 = 1.01 * step * step; /* the kernel rounds differently */
    memset(marks, !quick, tile->count);
    for (size_t j = 0; quick && j < heavy->count; j++) {
        const bool star = heavy->id[j] == self->star_id;
        const double reach = star ? 0 : cbrt(h2 * self->G * heavy->mass[j] * self->tide_reach);
        const peri_encounter_zone zone = {peri_state_of(heavy, j), reach * reach + DBL_MIN,
                                          h2 * (star ? self->star_reach : 4), INFINITY};
        uint32_t rows[PERI_TILE];
        const size_t found =
            self->context->gravity->setup.kernels->find_in_zone(&zone, tile, NULL, rows);
        for (size_t k = 0; k < found; k++)
            marks[rows[k]] = true;
    }
}

/* Whether no source can halve its distance in the span, and none would be near if it had. */
static bool stays_clear(const peri_risk_model *self, const peri_columns *heavy,
                        const peri_balance_body *body, double span) {
    const peri_check_context *context = self->context;
    const double G = fabs(context->gravity->setup.law.G);
    const size_t own = peri_own_row(heavy, body->row);
    bool may_meet = false;
    for (size_t j = 0; j < heavy->count && !may_meet; j++) {
        const peri_state pair = peri_relative(body->state, peri_state_of(heavy, j));
        const double r = peri_norm(pair.x), gm = G * (heavy->mass[j] + body->mass);
        const double u = peri_norm(pair.v) + 4 * span * gm / (r * r);
        may_meet = j != own && (2 * span * u > r || is_near_source(self, gm, r * r / 4, u * u,
                                                                   context->step * context->step));
    }
    return !peri_comm_any(heavy->comm, may_meet);
}

static bool crosses_none(const peri_risk_model *self, const peri_columns *heavy,
                         const peri_balance_body *body, peri_span own) {
    const double G = self->context->gravity->setup.law.G, h = self->context->step;
    if (peri_columns_total(heavy) > PERI_FEW_HEAVY)
        return false;
    for (size_t j = 0; j < heavy->count; j++) {
        if (j == self->star || j == body->row)
            continue;
        const peri_span other = self->radial_ranges[j];
        const double inner = peri_min(own.to, other.to), outer = peri_max(own.from, other.from);
        const double mass = heavy->mass[j] + body->mass, gap = outer - inner;
        const double hill =
            (body->mass > 0 ? HILL_RADII : LIGHT_HILL_RADII) * 0.5 * (inner + outer);
        if (!(gap * gap * gap > peri_max(hill * hill * hill * mass / (3 * heavy->mass[self->star]),
                                         h * h * G * mass * self->tide_reach)))
            return false;
    }
    return true;
}

/* Whether the steps resolve the periapsis, so that the energy error stays far below the limit. */
static bool resolves(const peri_risk_model *self, peri_conic conic, double gm, bool exact) {
    const peri_check_context *context = self->context;
    const double q = conic.periapsis;
    const double angle2 = context->step * context->step * gm * (1 + conic.e) / (q * q * q);
    if (exact)
        return angle2 < 1;
    const double depth = 2 / peri_max(fabs(1 - conic.e), 1e-2); /* potential over energy */
    const double error = context->model.order > 2 ? angle2 * angle2 : angle2;
    return error * depth * (peri_min(conic.e, 1) + 0.1) < 2 * self->limit;
}

static peri_risk risk_of_gravity(const peri_risk_model *self, const peri_columns *heavy,
                                 const peri_balance_body *body, double span) {
    const peri_check_context *context = self->context;
    const peri_gravity *gravity = context->gravity;
    if (context->model.exact_steps ||
        (context->model.exact_passages && body->row == PERI_NO_ROW && self->star != PERI_NO_ROW))
        return PERI_RISK_NONE;
    if (!context->model.symplectic || !peri_gravity_isolated(gravity) ||
        gravity->setup.law.exponent != 2 || (context->follows_conics && self->star == PERI_NO_ROW))
        return PERI_RISK_ALWAYS;
    if (!context->follows_conics && stays_clear(self, heavy, body, span))
        return PERI_RISK_NONE;
    const size_t centre = body->host == PERI_NO_ROW ? self->star : body->host;
    if (centre == PERI_NO_ROW || centre == body->row || !is_keplerian(gravity))
        return PERI_RISK_PASSAGE;
    double gm;
    const peri_conic conic = conic_about(self, heavy, centre, body, &gm);
    const bool exact = context->follows_conics && centre == self->star;
    if (!resolves(self, conic, gm, exact))
        return exact ? PERI_RISK_PASSAGE : PERI_RISK_ALWAYS;
    return centre == self->star && span < STABLE_STEPS * fabs(context->step) &&
                   crosses_none(self, heavy, body, radial_range(conic))
               ? PERI_RISK_NONE
               : PERI_RISK_PASSAGE;
}

/* A step misses about angle^2 / 12 of the potential of what disturbs the orbit. That is taken to
 * grow towards periapsis as the inverse cube of the distance, like that of J2. */
static bool is_barely_disturbed(const peri_risk_model *self, const peri_columns *heavy,
                                const peri_columns *light, size_t row) {
    const peri_check_context *context = self->context;
    const peri_columns one = peri_columns_slice(light, row, 1);
    const peri_state orbit =
        peri_relative(peri_state_of(&one, 0), peri_state_of(heavy, self->star));
    const double full = self->G * heavy->mass[self->star], r = peri_norm(orbit.x);
    _Alignas(64) double offsets[PERI_LANES] = {0};
    (void)peri_terms_offset_gm(&context->gravity->terms, self->star_id, full, &one, offsets);
    const double gm = full + offsets[0], v2 = peri_dot(orbit.v, orbit.v);
    const peri_vec3 rest = peri_add_scaled(
        peri_sub(peri_get(one.a, 0), peri_get(heavy->a, self->star)), gm / (r * r * r), orbit.x);
    const double q = gm > 0 ? peri_conic_from_state(orbit, gm).periapsis : r;
    const double angle2 = context->step * context->step * (v2 + 2 * gm * (1 / q - 1 / r)) / (q * q);
    return peri_norm(rest) * r * pow(r / q, 3) * angle2 / 12 <
           DISTURBED_SHARE * self->limit * (0.5 * v2 + full / r) / 3;
}

static peri_vec3 acceleration_by_terms(const peri_risk_model *self, const peri_columns *heavy,
                                       size_t row) {
    peri_vec3 rest = peri_get(heavy->a, row);
    for (size_t j = 0; j < heavy->count; j++) {
        const peri_vec3 d = peri_sub(peri_get(heavy->x, row), peri_get(heavy->x, j));
        const double r = peri_norm(d);
        if (j != row)
            rest = peri_add_scaled(rest, self->G * heavy->mass[j] / (r * r * r), d);
    }
    return rest;
}

/* Whether the effects leave a planet's orbit much as it is within the span. On a round orbit their
 * present size tells that. */
static bool drifts_slowly(const peri_risk_model *self, const peri_columns *heavy,
                          const peri_balance_body *body, double span) {
    double gm;
    if (conic_about(self, heavy, self->star, body, &gm).e > 0.3)
        return false;
    const peri_vec3 rest = peri_sub(acceleration_by_terms(self, heavy, body->row),
                                    acceleration_by_terms(self, heavy, self->star));
    return peri_norm(rest) * span <
           SLOW_DRIFT * peri_norm(peri_sub(body->state.v, peri_get(heavy->v, self->star)));
}

/* An effect may change an orbit before the next assessment, so one that is safe for now is still
 * tested at each step, unless the method does that itself. */
peri_risk peri_risk_of(const peri_risk_model *self, const peri_columns *heavy,
                       const peri_balance_body *body, const peri_columns *own, size_t row,
                       double span) {
    const peri_check_context *context = self->context;
    const peri_role role = own == heavy ? PERI_HEAVY : PERI_LIGHT;
    if (context->model.exact_steps || !(context->gravity->terms.traits[role] & PERI_DOES_WORK))
        return risk_of_gravity(self, heavy, body, span);
    const unsigned changes = PERI_CHANGES_MASS | PERI_CHANGES_SPIN;
    if (self->star == PERI_NO_ROW ||
        (role == PERI_HEAVY && (row == self->star || peri_gravity_has(context->gravity, changes))))
        return PERI_RISK_ALWAYS;
    const peri_risk risk = risk_of_gravity(self, heavy, body, span);
    if (role == PERI_HEAVY && drifts_slowly(self, heavy, body, span))
        return risk;
    if (risk == PERI_RISK_ALWAYS || !is_barely_disturbed(self, heavy, own, row))
        return PERI_RISK_ALWAYS;
    return context->model.exact_passages && role == PERI_LIGHT ? PERI_RISK_NONE : PERI_RISK_PASSAGE;
}

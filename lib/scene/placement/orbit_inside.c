/* Orbital elements about an extended host. Inside it no orbit is a conic, so a bound orbit keeps
 * its position, its plane and its two apsides, and gets the velocity that the real potential needs
 * for them. */
#include "scene/placement/extended_host.h"
#include "scene/placement/orbit.h"

#include "scene/axes.h"

/* A host counts as a point mass if its attraction is this near to a point's at both apsides. */
#define POINT_LIKE 0.01
/* An unbound orbit has no apoapsis to keep. Its conic describes an approach from afar, and is
 * invalid if the body starts with less than this share of a point mass's attraction. */
#define LEAST_UNBOUND_SHARE 0.5

typedef struct host {
    const peri_aggregate *whole;
    double gm; /* that the elements were drawn with, less the body's own */
    const peri_orbit_config *orbit;
    peri_error *error;
} host;

static double share_at(const host *about, double radius) {
    return peri_extended_squared_speed(about->whole->extended, radius) * radius / about->gm;
}

static peri_status refuse(const host *about, const char *key, const char *what, double radius) {
    return PERI_REJECT(
        about->error, about->orbit->origin, key,
        "%s lies inside the host: at %g its pull is %.2g times that of a point mass, "
        "so Kepler's laws do not hold; %s",
        what, radius, share_at(about, radius),
        peri_distribution_given(&about->orbit->period)
            ? "give `a` or `periapsis` instead"
            : "start further out with `distance`, or give `position` and `velocity`");
}

/* `own` is G times the body's mass. */
static peri_status adapt(const host *about, double own, peri_state *state) {
    const double mu = about->gm + own, r = peri_norm(state->x);
    const peri_vec3 outward = peri_scale(1 / r, state->x), h = peri_cross(state->x, state->v);
    const double e = peri_norm(peri_sub(peri_scale(1 / mu, peri_cross(state->v, h)), outward));
    if (e > 1 - 1e-9)
        return share_at(about, r) < LEAST_UNBOUND_SHARE ? refuse(about, "e", "the start", r)
                                                        : PERI_OK;
    const double near = peri_dot(h, h) / (mu * (1 + e)), far = near * (1 + e) / (1 - e);
    if (fabs(share_at(about, near) - 1) < POINT_LIKE && fabs(share_at(about, far) - 1) < POINT_LIKE)
        return PERI_OK;
    if (peri_distribution_given(&about->orbit->period))
        return refuse(about, "period", "the orbit", near);
    const double mass_share = about->whole->mass / peri_extended_mass(about->whole->extended);
    const double recoil =
        1 + own / about->gm *
                (about->whole->single ? 1 / share_at(about, sqrt(near * far)) : mass_share);
    const double at_near = e < 1e-6 ? peri_extended_squared_speed(about->whole->extended, near)
                                    : peri_extended_rise(about->whole->extended, near, far) *
                                          (1 + e) * (1 + e) / (2 * e);
    if (!(at_near > 0))
        return refuse(about, "around", "the orbit", near);
    const double across = at_near * (near / r) * (near / r);
    const double radial =
        e < 1e-6 ? 0 : at_near - across - 2 * peri_extended_rise(about->whole->extended, near, r);
    state->v = peri_add_scaled(
        peri_scale(sqrt(recoil * across), peri_unit_vector(peri_cross(h, outward))),
        copysign(sqrt(recoil * peri_max(radial, 0)), peri_dot(state->v, outward)), outward);
    return PERI_OK;
}

static bool applies(const peri_entry *entry) {
    return entry->host.extended && entry->host.mass > 0 && entry->settings->law->exponent == 2;
}

peri_status peri_orbit_adapt(const peri_entry *entry, const peri_orbit_config *orbit, double mass,
                             peri_state *relative, peri_error *error) {
    if (!applies(entry))
        return PERI_OK;
    peri_extended_set_axis(entry->host.extended,
                           peri_unit_vector(peri_cross(relative->x, relative->v)));
    const host about = {&entry->host, entry->settings->law->G * entry->host.mass, orbit, error};
    return adapt(&about, entry->settings->law->G * mass, relative);
}

peri_status peri_orbit_adapt_members(const peri_entry *entry, const peri_orbit_config *orbit,
                                     peri_error *error) {
    if (!applies(entry))
        return PERI_OK;
    peri_extended_set_axis(entry->host.extended, peri_entry_axis(entry));
    const host about = {&entry->host, entry->settings->law->G * entry->host.mass, orbit, error};
    const int role = entry->common->role;
    const peri_columns *columns = &entry->columns[role];
    peri_status status = PERI_OK;
    for (peri_query_pass pass = {.host = entry->host.extended}; peri_next_pass(&pass);) {
        status = PERI_OK;
        for (size_t i = 0; i < columns->count && status == PERI_OK; i++) {
            peri_state state = peri_state_of(columns, i);
            const double mass = role == PERI_HEAVY ? columns->mass[i] : 0;
            status = adapt(&about, entry->settings->law->G * mass, &state);
            if (pass.last)
                peri_put(columns->v, i, state.v);
        }
    }
    return status;
}

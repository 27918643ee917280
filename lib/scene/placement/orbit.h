/* The `orbit` section: two-body elements, each a number or a distribution. */
#pragma once

#include "scene/entry.h"

enum { PERI_ORBIT_ELEMENTS = 14 };

/* In the order of the keys. */
#define PERI_ORBIT_MEMBERS(type)                                                                   \
    const peri_origin *origin;                                                                     \
    union {                                                                                        \
        struct {                                                                                   \
            type a, period, periapsis, e, inclination, node, argument, periapsis_longitude;        \
            type mean_anomaly, true_anomaly, mean_longitude, time_since_periapsis, transit_time,   \
                distance;                                                                          \
        };                                                                                         \
        type elements[PERI_ORBIT_ELEMENTS];                                                        \
    }

typedef struct peri_orbit_config {
    PERI_ORBIT_MEMBERS(peri_distribution);
    peri_texts around;
} peri_orbit_config;

/* One orbit. An element that is not given is NaN. */
typedef struct peri_orbit {
    PERI_ORBIT_MEMBERS(double);
} peri_orbit;

/* For a group as a whole, and for each of its members. They differ in their defaults. */
extern const peri_table peri_orbit_table, peri_member_orbit_table;

/* Compares the elements, and ignores the hosts. Drawn ones always differ. */
bool peri_orbit_equals(const peri_orbit_config *one, const peri_orbit_config *other);

bool peri_orbit_has_phase(const peri_orbit_config *config);

/* Refuses elements from which an invalid orbit could be drawn, short of their far tails. `mass` is
 * that of both partners, and `now` is peri_entry_time. */
peri_status peri_orbit_check(const peri_orbit_config *config, double mass, double now,
                             const peri_scene_settings *settings, peri_error *error);

/* A draw from the far tails that gives no orbit, or one on the other side of e = 1, is repeated. */
peri_orbit peri_orbit_draw(const peri_orbit_config *config, double mu, double now,
                           peri_stream stream, uint64_t index);

bool peri_orbit_is_valid(const peri_orbit *orbit, double mu, double now);

/* The element of this key, made 0 if that is its default. NULL if the orbit is given otherwise. */
double *peri_orbit_element(peri_orbit *orbit, const char *key);

double peri_orbit_periapsis(const peri_orbit *orbit, double mu);

/* The relative state. An angle that is left out is 0. */
peri_state peri_orbit_state(const peri_orbit *orbit, double mu, double now);

/* Where an orbit reaches into an extended host, these correct the velocity so that it keeps its
 * apsides. The first is for the whole entry, which has the heavy `mass`, and the second for its
 * members in the entry's own frame. The first must be called within a peri_query_pass. */
peri_status peri_orbit_adapt(const peri_entry *entry, const peri_orbit_config *orbit, double mass,
                             peri_state *relative, peri_error *error);
peri_status peri_orbit_adapt_members(const peri_entry *entry, const peri_orbit_config *orbit,
                                     peri_error *error);

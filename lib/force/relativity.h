/* The first post-Newtonian correction between the dominant body and each other particle. The pair
 * formula is in model/post_newtonian.h, where the kernels can reach it. */
#pragma once

#include "force/force.h"
#include "model/catalog.h"
#include "model/particles.h"
#include "model/post_newtonian.h"

typedef struct peri_relativity {
    double inverse_c2; /* 0 without it */
    uint64_t id;       /* of the dominant body; the correction ends if that is removed */
} peri_relativity;

/* Reads the keys of `force`, and refuses a law that the correction does not belong to. */
PERI_MUST_USE peri_status peri_relativity_configure(peri_relativity *relativity,
                                                    const peri_method *force, const peri_law *law,
                                                    const peri_units *units, const peri_log *log,
                                                    peri_error *error);

/* Picks the most massive heavy body, and warns where the correction will not be good. */
PERI_MUST_USE peri_status peri_relativity_choose_body(peri_relativity *relativity,
                                                      const peri_method *force, double G,
                                                      const peri_particles *particles,
                                                      const peri_catalog *catalog,
                                                      const peri_log *log, peri_error *error);

/* The dominant body at one moment. */
typedef struct peri_dominant {
    double inverse_c2; /* 0 without relativity, or without the body */
    double G, mass;
    size_t row;
    peri_state state;
    peri_vec3 a; /* Newtonian */
} peri_dominant;

peri_dominant peri_relativity_dominant(const peri_relativity *relativity, double G,
                                       const peri_columns *heavy);

/* These add the correction to a, and to da where there is a tangent. Both hold the Newtonian values
 * on entry, as when `dominant` was taken. The velocities stand `lag` in time behind the positions.
 * A light particle's tangent displaces that particle alone. */
void peri_relativity_pull_heavy(const peri_dominant *dominant, double lag,
                                const peri_columns *heavy);
void peri_relativity_pull_light(const peri_dominant *dominant, double lag,
                                const peri_columns *tile);

/* What the correction adds to the conserved totals. It adds no momentum. */
typedef struct peri_relativity_totals {
    double energy;
    peri_vec3 angular_momentum;
} peri_relativity_totals;

peri_relativity_totals peri_relativity_sum(const peri_dominant *dominant,
                                           const peri_columns *heavy);

/* What it adds to the specific energy of a light particle. */
double peri_relativity_light_energy(const peri_dominant *dominant, peri_state state);

/* Predicts from the orbits which bodies need their energy balanced at each step. A symplectic
 * method keeps its error bounded while all forces change slowly, so it needs that only near a
 * source. */
#pragma once

#include "check/check.h"
#include "check/measure/energy_balance.h"

typedef enum peri_risk {
    PERI_RISK_NONE,    /* it cannot come near a source before the next assessment */
    PERI_RISK_PASSAGE, /* it may: test each step with peri_risk_is_near */
    PERI_RISK_ALWAYS,
    PERI_RISK_UNKNOWN /* not assessed, because it had not entered */
} peri_risk;

typedef struct peri_risk_model {
    const peri_check_context *context;
    double limit;
    double G, softening2;
    double tide_reach; /* r^3 / (h^2 G m), below which a source is near */
    double star_reach; /* the same for the star's squared distance, over that of a step's travel */
    /* As of the last update. */
    size_t star; /* the place of the dominant body, or PERI_NO_ROW */
    uint64_t star_id;
    double most_mass;
    peri_span radial_ranges[PERI_FEW_HEAVY]; /* each body's periapsis and apoapsis about it */
} peri_risk_model;

peri_risk_model peri_risk_model_create(const peri_check_context *context, double limit);
void peri_risk_model_update(peri_risk_model *self, const peri_columns *heavy);

/* The risk during the next `span` of time. Under effects the body must be that row of `own`. This
 * and the update are collective on divided columns. */
peri_risk peri_risk_of(const peri_risk_model *self, const peri_columns *heavy,
                       const peri_balance_body *body, const peri_columns *own, size_t row,
                       double span);

/* Among this rank's heavy rows, of which the body is `row` or none. `scale` is that of its energy.
 */
bool peri_risk_is_near(const peri_risk_model *self, const peri_columns *heavy,
                       const peri_state *body, double mass, size_t row, double step, double scale);

/* Declares the steps in which peri_risk_is_near may hold for a heavy row. */
void peri_risk_declare(const peri_risk_model *self, const peri_columns *heavy, size_t row,
                       double scale, peri_watch *watch);

/* Marks the rows of a light tile that may be near a source. Without a quick test, it marks all. */
void peri_risk_mark_near(const peri_risk_model *self, const peri_columns *heavy,
                         const peri_columns *tile, double step, bool marks[PERI_TILE]);

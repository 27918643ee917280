/* A copy of one particle for its energy balance. A heavy one is known by its place in the order of
 * the scene, so that all ranks can name it. On divided columns these functions are collective. */
#pragma once

#include "force/gravity.h"
#include "model/divided.h"

typedef struct peri_balance_body {
    peri_state state;
    double mass, radius; /* a light particle has no mass */
    size_t row, host;    /* places among the heavy particles, or PERI_NO_ROW */
    uint64_t id;
    int32_t group;
} peri_balance_body;

/* Not collective: `row` is one of this rank. */
static inline peri_balance_body peri_balance_body_of(const peri_columns *columns, size_t row,
                                                     peri_role role, size_t host) {
    const bool heavy = role == PERI_HEAVY;
    return (peri_balance_body){peri_state_of(columns, row),
                               heavy ? columns->mass[row] : 0,
                               peri_radius_of(columns, row),
                               heavy ? peri_index_of(columns, row) : PERI_NO_ROW,
                               host,
                               columns->id[row],
                               columns->group[row]};
}

/* Not collective: this rank's row for that place, or PERI_NO_ROW. */
static inline size_t peri_own_row(const peri_columns *heavy, size_t place) {
    if (!heavy->comm)
        return place;
    const size_t row = peri_seek_index(heavy, place);
    return row < heavy->count && heavy->index[row] == place ? row : PERI_NO_ROW;
}

/* One rank gives its `row`, and the others PERI_NO_ROW. Returns whether any has given one. */
bool peri_share_body(peri_comm *comm, const peri_columns *columns, size_t row, peri_role role,
                     peri_balance_body *body);

peri_balance_body peri_divided_body(const peri_columns *heavy, size_t place);

static inline peri_balance_body peri_heavy_body(const peri_columns *heavy, size_t place) {
    return heavy->comm ? peri_divided_body(heavy, place)
                       : peri_balance_body_of(heavy, place, PERI_HEAVY, PERI_NO_ROW);
}

size_t peri_search_heavy(const peri_columns *heavy, uint64_t id, size_t *last);

/* The place of a heavy particle, or PERI_NO_ROW. `last` keeps where it was last found. */
static inline size_t peri_find_heavy(const peri_columns *heavy, uint64_t id, size_t *last) {
    if (id == UINT64_MAX)
        return PERI_NO_ROW;
    return !heavy->comm && *last < heavy->count && heavy->id[*last] == id
               ? *last
               : peri_search_heavy(heavy, id, last);
}

/* Of all heavy particles but the one at `place`. */
double peri_other_mass(const peri_columns *heavy, size_t place);

static inline double peri_balance_own_size(const peri_law *law, const peri_balance_body *body) {
    return law->by_group ? law->by_group[body->group] : body->radius;
}

/* Of the pair, for the law. */
static inline double peri_balance_size(const peri_law *law, const peri_balance_body *one,
                                       const peri_balance_body *other) {
    return peri_law_join(law, peri_balance_own_size(law, one), peri_balance_own_size(law, other));
}

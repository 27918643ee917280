#include "check/measure/primaries.h"

#include "model/copies.h"

peri_status peri_primaries_create(peri_primaries *primaries, const peri_catalog *catalog,
                                  peri_error *error) {
    PERI_NEED(primaries->groups =
                  peri_alloc(catalog->group_count, 2 * sizeof(peri_primary), error));
    primaries->around = primaries->groups + catalog->group_count;
    PERI_NEED(primaries->spans = peri_alloc(catalog->group_count, sizeof(peri_portion), error));
    PERI_NEED(primaries->wanted = peri_alloc(catalog->group_count, sizeof(bool), error));
    return PERI_OK;
}

void peri_primaries_free(peri_primaries *primaries) {
    peri_free(primaries->spans);
    peri_free(primaries->wanted);
    peri_free(primaries->groups);
}

static void absorb(peri_primary *whole, peri_primary part) {
    if (part.mass == 0)
        return;
    whole->mass += part.mass;
    whole->state = peri_state_add_scaled(whole->state, part.mass / whole->mass,
                                         peri_relative(part.state, whole->state));
}

/* Each group costs a sum over the ranks, so those that nothing orbits are left out. */
static void locate_among_many(const peri_primaries *primaries, const peri_catalog *catalog,
                              const peri_columns *heavy) {
    for (size_t g = 0; g < catalog->group_count; g++) {
        primaries->wanted[g] |= catalog->groups[g].hosted;
        for (size_t k = 0; k < catalog->groups[g].around_count; k++)
            primaries->wanted[catalog->groups[g].around[k]] = true;
    }
    peri_group_spans(heavy, 0, catalog->group_count, primaries->spans);
    for (size_t g = 0; g < catalog->group_count; g++) {
        peri_primary *own = &primaries->groups[g];
        if (primaries->wanted[g])
            own->mass = peri_group_barycentre(heavy, (int32_t)g, primaries->spans[g], &own->state);
    }
}

void peri_primaries_locate(peri_primaries *primaries, const peri_measurement *measurement) {
    const peri_catalog *catalog = measurement->catalog;
    const peri_columns *heavy = measurement->moment.heavy;
    primaries->measurement = measurement;
    const peri_particle heaviest = peri_heaviest_particle(heavy);
    primaries->heaviest = (peri_primary){heaviest.mass, heaviest.state};
    primaries->heaviest_row = heaviest.row;
    for (size_t g = 0; g < catalog->group_count; g++)
        primaries->groups[g] = primaries->around[g] = (peri_primary){0};
    if (peri_columns_total(heavy) > PERI_FEW_TERMS)
        locate_among_many(primaries, catalog, heavy);
    else
        for (size_t i = 0; i < heavy->count; i++)
            absorb(&primaries->groups[heavy->group[i]],
                   (peri_primary){heavy->mass[i], peri_state_of(heavy, i)});
    for (size_t g = 0; g < catalog->group_count; g++)
        for (size_t k = 0; k < catalog->groups[g].around_count; k++)
            absorb(&primaries->around[g], primaries->groups[catalog->groups[g].around[k]]);
}

bool peri_has_conics(const peri_gravity *gravity) {
    return peri_gravity_attracts(gravity) && gravity->setup.law.exponent == 2;
}

static peri_primary primary_of(const peri_primaries *primaries, peri_role role, int32_t group,
                               size_t i) {
    const peri_group *members = &primaries->measurement->catalog->groups[group];
    if (role == PERI_LIGHT && members->hosted)
        return primaries->groups[group];
    if (members->around_count)
        return primaries->around[group];
    if (role == PERI_HEAVY && i != PERI_NO_ROW && i == primaries->heaviest_row)
        return (peri_primary){0};
    return primaries->heaviest;
}

void peri_primaries_list(const peri_primaries *primaries, peri_state origin, peri_primary *table) {
    for (size_t row = 0; row < 2 * primaries->measurement->catalog->group_count; row++) {
        const peri_role role = row % 2 ? PERI_LIGHT : PERI_HEAVY;
        table[row] = primary_of(primaries, role, (int32_t)(row / 2), PERI_NO_ROW);
        table[row].state = peri_state_add_scaled(table[row].state, 1, origin);
    }
}

double peri_primaries_orbit(const peri_primaries *primaries, peri_role role,
                            const peri_columns *columns, size_t i, peri_state *relative) {
    const peri_gravity *gravity = primaries->measurement->gravity;
    const peri_primary primary = primary_of(primaries, role, columns->group[i], i);
    *relative = peri_relative(peri_state_of(columns, i), primary.state);
    if (primary.mass == 0 || !peri_has_conics(gravity) || peri_dot(relative->x, relative->x) == 0)
        return 0;
    return gravity->setup.law.G * (primary.mass + (role == PERI_HEAVY ? columns->mass[i] : 0));
}

#include "force/gravity.h"

#include "model/many.h"

static double extent(const peri_columns *columns, peri_vec3 centre) {
    double farthest = peri_farthest(columns->x, columns->count, centre);
    peri_comm_max(columns->comm, &farthest, 1);
    return farthest;
}

void peri_gravity_anchor(peri_gravity *gravity, const peri_particles *particles) {
    peri_state centre;
    (void)peri_barycentre(&particles->heavy, &centre);
    gravity->anchor = centre.x;
    const double heavy = extent(&particles->heavy, centre.x);
    const double length = heavy > 0 ? heavy : extent(&particles->light, centre.x);
    gravity->setup.length = peri_max(length, gravity->setup.law.softening);
}

peri_status peri_gravity_state(peri_gravity *gravity, peri_archive *archive, peri_error *error) {
    PERI_TRY(peri_archive_vector(archive, "gravity", "anchor", &gravity->anchor, error));
    if (!peri_archive_lacks(archive, "gravity", "origin_x")) {
        PERI_TRY(peri_archive_vector(archive, "gravity", "origin_x", &gravity->origin.x, error));
        PERI_TRY(peri_archive_vector(archive, "gravity", "origin_v", &gravity->origin.v, error));
    }
    PERI_TRY(peri_terms_state(&gravity->terms, archive, error));
    return peri_archive_reals(archive, "gravity", "length", &gravity->setup.length, 1, error);
}

peri_state peri_gravity_in_scene(const peri_gravity *gravity, double time, peri_state state) {
    if (!peri_gravity_is_shifted(gravity))
        return state; /* adding zero would turn -0.0 into 0.0 */
    const peri_state origin = gravity->origin;
    const peri_vec3 moved = peri_add_scaled(state.x, time - gravity->origin_time, origin.v);
    return (peri_state){peri_add(moved, origin.x), peri_add(state.v, origin.v)};
}

peri_gravity peri_gravity_mutual(const peri_gravity *gravity, bool with_corrections) {
    peri_gravity mutual = *gravity;
    mutual.fields.count = 0;
    mutual.terms = with_corrections ? peri_terms_corrections(&gravity->terms) : (peri_terms){0};
    return mutual;
}

size_t peri_fields_body(const peri_gravity *gravity, const peri_columns *heavy) {
    const peri_field_config *first = peri_fields_first(&gravity->fields);
    if (!first || !first->follows)
        return PERI_NO_ROW;
    return peri_moving_row(peri_moving_find(&gravity->terms.moving, first->follows), heavy);
}

peri_state peri_fields_state(const peri_gravity *gravity, const peri_columns *heavy) {
    const size_t row = peri_fields_body(gravity, heavy);
    const peri_vec3 *centre = peri_fields_centre(&gravity->fields);
    if (row != PERI_NO_ROW)
        return peri_state_of(heavy, row);
    return (peri_state){.x = centre ? *centre : (peri_vec3){0}};
}

static peri_field_request request_for(const peri_gravity *gravity, double time,
                                      const peri_columns *columns) {
    return (peri_field_request){.count = columns->count,
                                .x = {columns->x[0], columns->x[1], columns->x[2]},
                                .time = time,
                                .anchor = gravity->anchor};
}

/* The fields are the first terms. */
void peri_add_other_fields(const peri_gravity *gravity, double time, const peri_columns *columns) {
    const peri_term_context context = peri_gravity_context(gravity, time);
    for (size_t i = 0; i < gravity->fields.count; i++)
        if (gravity->terms.items[i].kind->accelerate)
            gravity->terms.items[i].kind->accelerate(&gravity->terms.items[i], &context, columns);
}

void peri_add_fields(const peri_gravity *gravity, double time, const peri_columns *columns) {
    if (gravity->terms.fields.count) {
        peri_field_request request = request_for(gravity, time, columns);
        for (int k = 0; k < 3; k++) {
            request.a[k] = columns->a[k];
            request.dx[k] = columns->dx[k];
            request.da[k] = peri_has_tangent(columns) ? columns->da[k] : NULL;
        }
        peri_evaluate_fields(&gravity->terms.fields, &request);
    }
    if (peri_has_other_fields(gravity))
        peri_add_other_fields(gravity, time, columns);
}

void peri_add_field_potential(const peri_gravity *gravity, double time, const peri_columns *columns,
                              double *potential) {
    peri_field_request request = request_for(gravity, time, columns);
    request.potential = potential;
    peri_evaluate_fields(&gravity->terms.fields, &request);
    const peri_term_context context = peri_gravity_context(gravity, time);
    for (size_t i = 0; i < gravity->fields.count; i++)
        if (gravity->terms.items[i].kind->add_potential)
            gravity->terms.items[i].kind->add_potential(&gravity->terms.items[i], &context, columns,
                                                        potential);
}

double peri_damping_rate(const peri_gravity *gravity, const peri_term *term, double time,
                         const peri_particles *particles) {
    const peri_columns *roles[] = {&particles->heavy, &particles->light};
    peri_term_context context = peri_gravity_context(gravity, time);
    double rate = 0;
    for (context.role = PERI_HEAVY; context.role <= PERI_LIGHT; context.role++)
        if (term->traits[context.role] & PERI_USES_VELOCITY && term->kind->damping_rate)
            rate = peri_max(rate, term->kind->damping_rate(term, &context, &particles->heavy,
                                                           roles[context.role]));
    return rate;
}

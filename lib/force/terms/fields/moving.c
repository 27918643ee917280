/* Which fields follow which body, and what they do to a point. */
#include "force/terms/fields/moving.h"

#include "force/terms/fields/field.h"
#include "model/copies.h"
#include "model/selection.h"

#include <string.h>

const peri_moving_field *peri_moving_find(const peri_moving_fields *moving, const char *name) {
    PERI_EACH_MOVING (field, moving)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

static peri_status check_keys(const peri_method *field, peri_error *error) {
    const peri_vec3 position = peri_field_keys(field)->position;
    if (peri_norm(position) != 0)
        return PERI_REJECT(error, field->origin, "position",
                           "`follows` centres the field on \"%s\"; give [%g, %g, %g] as the "
                           "position of that body instead",
                           peri_field_keys(field)->follows, position.x, position.y, position.z);
    return PERI_OK;
}

peri_status peri_moving_create(peri_moving_fields *moving, const peri_methods *fields,
                               const peri_term_setup *setup, peri_error *error) {
    const peri_method *const end = fields->items + fields->count;
    moving->listed = fields;
    for (const peri_method *first = fields->items; first < end; first++) {
        const char *name = peri_field_keys(first)->follows;
        if (!name || peri_moving_find(moving, name))
            continue;
        if (!moving->items)
            PERI_NEED(moving->items = peri_alloc(fields->count, sizeof *moving->items, error));
        peri_moving_field *own = &moving->items[moving->count++];
        *own = (peri_moving_field){first, name, PERI_NO_SOURCE, {.G = setup->law->G}};
        size_t count = 0;
        for (const peri_method *field = first; field < end; field++)
            count += peri_field_follows(field, name);
        PERI_NEED(own->set.parts = peri_alloc(count, sizeof *own->set.parts, error));
        for (const peri_method *field = first; field < end; field++)
            if (peri_field_follows(field, name)) {
                PERI_TRY(check_keys(field, error));
                peri_field_set_add(&own->set, field, setup->kernels);
            }
    }
    return PERI_OK;
}

static peri_status find_body(const peri_moving_field *field, const peri_term_setup *setup,
                             peri_particle *body, peri_error *error) {
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    peri_selection chosen;
    const peri_columns *heavy = &setup->particles->heavy;
    PERI_TRY(peri_selection_create(&chosen, setup->catalog, (peri_texts){1, &field->name},
                                   field->first->origin, "follows", &arena, error));
    size_t found = 0, row = PERI_NO_ROW;
    for (size_t i = 0; i < heavy->count; i++)
        if (peri_is_selected(&chosen, heavy, i)) {
            row = i;
            found++;
        }
    found = peri_comm_total(heavy->comm, found);
    *body = peri_best_particle(heavy, row, 0);
    PERI_TRY(peri_comm_status(heavy->comm, error));
    if (found == 1)
        return PERI_OK;
    return PERI_REJECT(error, field->first->origin, "follows",
                       "\"%s\" has %zu heavy particles; name one heavy body", field->name, found);
}

peri_status peri_moving_attach(const peri_moving_fields *moving, const peri_term_setup *setup,
                               peri_error *error) {
    PERI_EACH_MOVING (field, moving) {
        peri_particle body = {0};
        if (setup->restored)
            continue;
        PERI_TRY(find_body(field, setup, &body, error));
        field->body = body.id;
        peri_fields_place(moving->listed, field->name, &body.state);
    }
    return PERI_OK;
}

peri_status peri_moving_state(const peri_moving_fields *moving, peri_archive *archive,
                              peri_error *error) {
    PERI_EACH_MOVING (field, moving) {
        char scope[32];
        (void)snprintf(scope, sizeof scope, "moving_field_%zu", (size_t)(field - moving->items));
        peri_state start = peri_field_keys(field->first)->followed;
        PERI_TRY(archive->field(archive, scope, "body", PERI_U64, &field->body, 1, error));
        PERI_TRY(peri_archive_vector(archive, scope, "start_x", &start.x, error));
        PERI_TRY(peri_archive_vector(archive, scope, "start_v", &start.v, error));
        if (archive->loading)
            peri_fields_place(moving->listed, field->name, &start);
    }
    return PERI_OK;
}

void peri_moving_free(peri_moving_fields *moving) {
    PERI_EACH_MOVING (field, moving)
        peri_free(field->set.parts);
    peri_free(moving->items);
}

void peri_moving_follow_merger(const peri_moving_fields *moving, uint64_t absorbed,
                               uint64_t survivor) {
    PERI_EACH_MOVING (field, moving)
        if (field->body == absorbed)
            field->body = peri_is_followed(moving, survivor) ? survivor : PERI_NO_SOURCE;
}

/* A potential that moves at V changes at the rate a . V. */
static void add_rate_of_motion(const peri_field_set *set, const peri_field_request *request,
                               peri_vec3 velocity) {
    double a[3][PERI_TILE];
    peri_field_request own = {.count = request->count,
                              .time = request->time,
                              .times = request->times,
                              .shift = request->shift};
    for (int k = 0; k < 3; k++) {
        own.x[k] = request->x[k];
        own.a[k] = memset(a[k], 0, own.count * sizeof(double));
    }
    peri_evaluate_fields(set, &own);
    for (size_t i = 0; i < own.count; i++)
        request->rate[i] += peri_dot(peri_get(own.a, i), velocity);
}

void peri_add_moving_fields(const peri_moving_fields *moving, const peri_columns *heavy, size_t own,
                            const peri_field_request *request) {
    PERI_EACH_MOVING (field, moving) {
        const size_t row = peri_moving_row(field, heavy);
        if (row == PERI_NO_ROW || row == own)
            continue;
        peri_field_request about = *request;
        about.shift = peri_add(request->shift, peri_get(heavy->x, row));
        peri_evaluate_fields(&field->set, &about);
        if (request->rate)
            add_rate_of_motion(&field->set, &about, peri_get(heavy->v, row));
    }
}

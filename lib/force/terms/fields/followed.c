#include "force/terms/fields/followed.h"

#include "model/copies.h"

static void find_rows(const peri_moving_fields *moving, const peri_columns *heavy, size_t *rows) {
    for (size_t k = 0; k < moving->count; k++)
        rows[k] = peri_moving_row(&moving->items[k], heavy);
}

static const peri_columns *share(peri_followed *room, const peri_columns *heavy, const size_t *rows,
                                 size_t count) {
    peri_particle copies[PERI_MOST_FOLLOWED];
    peri_share_particles(count ? heavy->comm : NULL, heavy, rows, count, copies);
    peri_columns *bodies = &room->columns;
    *bodies = (peri_columns){.mass = room->mass,
                             .radius = heavy->radius ? room->radius : NULL,
                             .id = room->id,
                             .group = room->group};
    for (int k = 0; k < 3; k++) {
        bodies->x[k] = room->motion[k];
        bodies->v[k] = room->motion[3 + k];
        bodies->a[k] = room->motion[6 + k];
    }
    for (const peri_particle *body = copies; body < copies + count; body++) {
        if (body->index == PERI_NO_ROW)
            continue;
        const size_t row = bodies->count++;
        peri_put_state(bodies, row, body->state);
        peri_put(bodies->a, row, body->a);
        room->mass[row] = body->mass;
        room->radius[row] = body->radius;
        room->id[row] = body->id;
        room->group[row] = body->group;
    }
    return bodies;
}

const peri_columns *peri_followed_bodies(peri_followed *room, const peri_moving_fields *moving,
                                         const peri_columns *heavy) {
    if (!heavy->comm)
        return heavy;
    size_t rows[PERI_MOST_FOLLOWED];
    find_rows(moving, heavy, rows);
    return share(room, heavy, rows, moving->count);
}

peri_step_interval peri_followed_step(peri_followed room[2], const peri_moving_fields *moving,
                                      const peri_step_interval *heavy) {
    if (!heavy->after->comm)
        return *heavy;
    size_t rows[PERI_MOST_FOLLOWED];
    find_rows(moving, heavy->after, rows);
    const peri_columns earlier = peri_columns_with_motion(heavy->after, heavy->before);
    peri_step_interval step = {.time = heavy->time, .step = heavy->step};
    step.before = share(&room[0], &earlier, rows, moving->count);
    step.after = share(&room[1], heavy->after, rows, moving->count);
    if (step.before->count != step.after->count)
        room[0].columns.count = room[1].columns.count = 0; /* a rank has failed between the two */
    return step;
}

#include "integrate/radau_step.h"

/* In one stretch, which neither a signal nor a check can interrupt. That is a few seconds. */
enum { MOST_SUBSTEPS = 1 << 23 };

typedef struct meeting {
    size_t own, other; /* `own` counts within the flock; `other` is a heavy row, or SIZE_MAX */
    double distance, haste;
} meeting;

/* The pair with the shortest free-fall time. */
static meeting tightest_pair(const peri_radau *self) {
    const peri_gravity *gravity = self->settings.gravity;
    const peri_columns *heavy = self->heavy;
    meeting tightest = {.other = SIZE_MAX};
    for (size_t i = 0; i < self->count && !gravity->kind->inert; i++) {
        const peri_vec3 x = peri_get(self->columns->x, self->row + i);
        for (size_t j = self->arcs ? 0 : i + 1; j < heavy->count; j++) {
            const peri_vec3 other =
                self->arcs ? peri_arc_at(&self->arcs[j], self->whole, self->offset / self->whole).x
                           : peri_get(heavy->x, j);
            const double distance = peri_norm(peri_sub(other, x));
            const double mass = heavy->mass[j] + (self->arcs ? 0 : heavy->mass[i]);
            const double haste = mass * pow(distance, -1 - gravity->setup.law.exponent);
            if (haste > tightest.haste)
                tightest = (meeting){i, j, distance, haste};
        }
    }
    return tightest;
}

static peri_mention mention(const peri_radau *self, const peri_columns *columns, size_t row) {
    return peri_catalog_mention(self->settings.catalog, columns->id[row], columns->group[row]);
}

peri_status peri_radau_collapse(peri_radau *self, double time, peri_error *error) {
    const meeting pair = tightest_pair(self);
    const peri_mention own = mention(self, self->columns, self->row + pair.own);
    self->time = time;
    if (pair.other == SIZE_MAX)
        return PERI_FAIL(error,
                         "the step has collapsed at t = %.10g, where the pull on %s changes too "
                         "abruptly; give the fields a larger scale, or use leapfrog",
                         time, own.text);
    return PERI_FAIL(error,
                     "the step has collapsed at t = %.10g, where %s and %s are %.2g apart: point "
                     "masses cannot pass through each other; set force.softening",
                     time, own.text, mention(self, self->heavy, pair.other).text, pair.distance);
}

static peri_status stall(peri_radau *self, double span, peri_error *error) {
    const meeting pair = tightest_pair(self);
    return PERI_FAIL(error,
                     "the step has stalled at t = %.10g: %s needs over %d steps%s%s within one "
                     "step of %.3g; shorten that step, or set force.softening",
                     self->time, mention(self, self->columns, self->row + pair.own).text,
                     MOST_SUBSTEPS, pair.other == SIZE_MAX ? "" : " about ",
                     pair.other == SIZE_MAX ? "" : mention(self, self->heavy, pair.other).text,
                     fabs(span));
}

double peri_radau_failure_time(const peri_radau *stepper) {
    return stepper->time;
}

/* A span of time that is being cut into substeps, which add up to it exactly. */
typedef struct stretch {
    double time, span, left;
    int attempts;
} stretch;

/* Solves the next substep. What is left is cut evenly, so that no sliver remains. */
static peri_status solve_next(peri_radau *self, stretch *on, peri_error *error) {
    for (;;) {
        self->offset = on->span - on->left;
        const double time = on->time + self->offset;
        double step = on->left;
        if (!(fabs(step) <= 1.1 * self->pace.planned)) {
            if (peri_radau_has_collapsed(self, on->span))
                return peri_radau_collapse(self, time, error);
            step = on->left / ceil(fabs(on->left) / self->pace.planned);
            step = on->left - (on->left - step);
        }
        if (++on->attempts > MOST_SUBSTEPS)
            return stall(self, on->span, error);
        if (peri_radau_attempt(self, time, step)) {
            on->left -= step;
            return PERI_OK;
        }
    }
}

static void copy_rows(const peri_columns *to, const peri_columns *from) {
    for (size_t i = 0; i < from->count; i++) {
        peri_put(to->x, i, peri_get(from->x, i));
        peri_put(to->v, i, peri_get(from->v, i));
        peri_put(to->a, i, peri_get(from->a, i));
    }
}

peri_status peri_radau_accept_on(peri_radau *self, const peri_radau_trip *trip, peri_error *error) {
    peri_arc *arcs = NULL;
    if (trip->path)
        PERI_TRY(peri_path_add(trip->path, self->time, self->step, &arcs, error));
    if (!trip->after) {
        peri_radau_accept(self, arcs);
        return PERI_OK;
    }
    const peri_columns before = peri_columns_with_motion(trip->bodies, &self->before);
    copy_rows(&before, trip->bodies);
    peri_radau_accept(self, arcs);
    trip->after(trip->context, &(peri_leg){self->time, self->step, &before, trip->bodies, NULL});
    return PERI_OK;
}

peri_status peri_radau_go_on(peri_radau *self, const peri_radau_trip *trip, peri_error *error) {
    for (stretch on = {trip->time, trip->span, trip->span, 0}; on.left != 0;) {
        PERI_TRY(solve_next(self, &on, error));
        PERI_TRY(peri_radau_accept_on(self, trip, error));
    }
    return PERI_OK;
}

peri_status peri_radau_cover(peri_radau *stepper, const peri_radau_trip *trip, peri_error *error) {
    peri_radau_load_heavy(stepper, trip->bodies, trip->pinned);
    peri_radau_warm_up(stepper, trip->time, trip->span);
    return peri_radau_go_on(stepper, trip, error);
}

/* One light particle and the heavy bodies, as the hooks see them. */
typedef struct audience {
    const peri_hooks *hooks;
    peri_columns before, after, heavy[2];
    int latest; /* which of `heavy` stands at the particle's time */
} audience;

static void seat(audience *seen, const peri_radau *self, const peri_radau_ride *ride) {
    seen->after = peri_columns_slice(ride->light, ride->row, 1);
    seen->before = peri_columns_with_motion(&seen->after, &self->before);
    for (int end = 0; end < 2; end++)
        seen->heavy[end] = peri_columns_with_motion(ride->path->bodies, &self->heavy_ends[end]);
    seen->hooks = ride->hooks;
}

static void accept_before(audience *seen, peri_radau *self, const peri_path *path, size_t piece,
                          const stretch *on) {
    if (self->offset == 0) {
        seen->latest = 0;
        peri_path_show(path, piece, 0, &seen->heavy[0]);
    }
    const peri_leg own = {self->time, self->step, &seen->before, &seen->after, NULL};
    const peri_leg heavy = {self->time, self->step, &seen->heavy[seen->latest],
                            &seen->heavy[!seen->latest], NULL};
    seen->latest = !seen->latest;
    peri_path_show(path, piece, 1 - on->left / on->span, heavy.after);
    copy_rows(own.before, own.after);
    peri_radau_accept(self, NULL);
    for (size_t i = 0; i < seen->hooks->count; i++)
        seen->hooks->items[i].light(seen->hooks->items[i].context, &own, &heavy);
}

/* No polynomial is kept from piece to piece, so it does not matter where a ride ends. */
static peri_status follow_piece(peri_radau *self, const peri_path *path, size_t piece,
                                audience *seen, peri_error *error) {
    const peri_piece *along = &path->pieces[piece];
    self->arcs = peri_path_arcs(path, piece);
    self->whole = along->step;
    self->offset = 0;
    self->pace.curve_step = 0;
    if (self->pace.planned == 0)
        peri_radau_warm_up(self, along->time, along->step);
    for (stretch on = {along->time, along->step, along->step, 0}; on.left != 0;) {
        PERI_TRY(solve_next(self, &on, error));
        if (seen)
            accept_before(seen, self, path, piece, &on);
        else
            peri_radau_accept(self, NULL);
    }
    return PERI_OK;
}

peri_status peri_radau_follow(peri_radau *stepper, const peri_radau_ride *ride, peri_error *error) {
    peri_radau_body *body = stepper->flock.bodies;
    peri_radau_memory *memory = ride->memory;
    peri_radau_load_light(stepper, ride->light, ride->row, ride->path->bodies);
    for (int k = 0; memory && k < 3; k++) {
        body->x_low[k] = memory->x_low[k];
        body->v_low[k] = memory->v_low[k];
    }
    stepper->pace.planned = memory ? memory->step : 0;
    audience seen;
    const bool watched = ride->hooks && ride->hooks->count;
    if (watched)
        seat(&seen, stepper, ride);
    for (size_t piece = ride->first; piece < ride->end; piece++)
        PERI_TRY(follow_piece(stepper, ride->path, piece, watched ? &seen : NULL, error));
    if (memory)
        *memory = (peri_radau_memory){{body->x_low[0], body->x_low[1], body->x_low[2]},
                                      {body->v_low[0], body->v_low[1], body->v_low[2]},
                                      stepper->pace.planned};
    return PERI_OK;
}

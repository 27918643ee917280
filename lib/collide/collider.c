/* The collider's part in each advance of a run. */
#include "base/parallel.h"
#include "base/sum.h"
#include "collide/parts.h"
#include "model/moment.h"

static peri_columns *columns_of(const peri_collider *self, peri_role role) {
    return role == PERI_HEAVY ? &self->setup.particles->heavy : &self->setup.particles->light;
}

typedef struct copy_job {
    const peri_kernels *kernels;
    const peri_columns *to, *from;
} copy_job;

static void copy_tile(void *context, size_t tile) {
    const copy_job *job = context;
    const peri_columns to = peri_tile_slice(job->to, tile), from = peri_tile_slice(job->from, tile);
    job->kernels->copy_motion(&to, &from);
}

int64_t peri_collider_prepare(peri_collider *self, int64_t steps, double time) {
    self->began = time;
    self->edit_count = self->absorption_count = 0;
    self->removed = false;
    self->written_off = 0;
    for (peri_role role = PERI_HEAVY; self->light_crowd && role <= PERI_LIGHT; role++) {
        const peri_columns *now = columns_of(self, role);
        const peri_columns copy = peri_columns_with_motion(now, &self->before[role]);
        peri_parallel(peri_tile_count(now->count), 4 * PERI_TILE, copy_tile,
                      &(copy_job){self->setup.gravity->setup.kernels, &copy, now});
    }
    return self->single_steps && steps > 1 ? 1 : steps;
}

peri_status peri_collider_collect(peri_collider *self, const peri_bout *bout,
                                  const peri_crowd *crowd, peri_error *error) {
    for (size_t i = 0; i < bout->incident_count; i++)
        peri_events_add(self->setup.events, &bout->incidents[i].event);
    self->written_off += bout->written_off;
    for (const peri_mover *mover = bout->movers; mover < bout->movers + bout->mover_count;
         mover++) {
        const peri_role role = mover->role;
        self->removed |= mover->gone && role == PERI_HEAVY;
        if (!mover->changed || mover->gone)
            continue;
        PERI_TRY(peri_reserve(&self->edits, &self->edit_capacity, self->edit_count + 1,
                              sizeof(peri_edit), error));
        self->edits[self->edit_count++] =
            (peri_edit){role, peri_crowd_row(crowd, mover->member), *mover};
    }
    return PERI_OK;
}

static peri_status resolve_light_crowd(peri_collider *self, peri_error *error) {
    peri_columns before[2];
    peri_crowd crowd = {.rules = &self->rules,
                        .pinned = !self->coupled,
                        .across = !self->riders,
                        .among_light = self->among_light};
    for (peri_role role = self->riders ? PERI_LIGHT : PERI_HEAVY; role <= PERI_LIGHT; role++) {
        before[role] = peri_columns_with_motion(columns_of(self, role), &self->before[role]);
        crowd.legs[role] =
            (peri_leg){self->began, self->step, &before[role], columns_of(self, role), NULL};
    }
    PERI_TRY(peri_bout_resolve(&self->bouts[PERI_LIGHT], &crowd, error));
    return peri_collider_collect(self, &self->bouts[PERI_LIGHT], &crowd, error);
}

static bool is_elastic(const peri_collider *self) {
    const peri_rules *rules = &self->rules;
    bool elastic = !rules->response || rules->response->removes ||
                   (rules->restitution == 1 && rules->friction == 0 && !self->massive_light);
    for (const peri_face *face = rules->faces; face < rules->faces + rules->face_count; face++)
        elastic &= face->common->restitution == 1 && face->common->friction == 0;
    return elastic;
}

peri_status peri_collider_conclude(peri_collider *self, double time, peri_changes *changes,
                                   peri_error *error) {
    if (self->failure.status != PERI_OK) {
        *error = self->failure;
        return error->status;
    }
    self->step = time - self->began;
    if (self->light_crowd)
        PERI_TRY(resolve_light_crowd(self, error));
    PERI_TRY(peri_announce_absorptions(self, error));
    *changes = (peri_changes){.heavy = self->absorption_count > 0,
                              .absorbed = self->absorption_count > 0,
                              .masses = self->absorption_count > 0 || self->removed,
                              .elastic = is_elastic(self),
                              .written_off = self->written_off};
    for (size_t i = 0; i < self->edit_count; i++)
        *(self->edits[i].role == PERI_HEAVY ? &changes->heavy : &changes->light) = true;
    if (self->light_crowd)
        changes->light = peri_team_any(self->setup.particles->share.team, changes->light);
    return PERI_OK;
}

typedef struct tumble_job {
    const peri_collider *collider;
    const peri_columns *columns;
} tumble_job;

static void tumble_tile(void *context, size_t index) {
    const tumble_job *job = context;
    const peri_columns tile = peri_tile_slice(job->columns, index);
    for (size_t i = 0; i < tile.count; i++) {
        peri_rigid rigid = peri_rigid_of(job->collider->rules.catalog, &tile, i);
        if (!rigid.hull)
            continue;
        peri_rigid_tumble(&rigid, job->collider->step);
        peri_rigid_put(&tile, i, &rigid);
    }
}

void peri_collider_apply(peri_collider *self) {
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const peri_columns *columns = columns_of(self, role);
        if (columns->shape && (role == PERI_HEAVY || self->light_hulls))
            peri_parallel(peri_tile_count(columns->count), 300 * PERI_TILE, tumble_tile,
                          &(tumble_job){self, columns});
    }
    for (const peri_edit *edit = self->edits; edit < self->edits + self->edit_count; edit++)
        peri_mover_put(&edit->mover, columns_of(self, edit->role), edit->row, self->step);
    peri_absorb(self);
}

peri_tally peri_collider_tally(const peri_collider *self, peri_state origin) {
    const peri_columns *heavy = columns_of(self, PERI_HEAVY);
    peri_sum kinetic = {0};
    peri_tally tally = {0};
    for (const peri_edit *edit = self->edits; edit < self->edits + self->edit_count; edit++) {
        if (edit->role != PERI_HEAVY)
            continue;
        const double mass = heavy->mass[edit->row];
        const peri_state own = peri_relative(peri_state_of(heavy, edit->row), origin);
        const peri_rigid rigid = peri_rigid_of(self->rules.catalog, heavy, edit->row);
        const peri_vec3 spin = peri_rigid_momentum(&rigid);
        peri_sum_add(&kinetic, 0.5 * mass * (peri_dot(own.v, own.v) + peri_dot(rigid.spin, spin)));
        tally.momentum = peri_add_scaled(tally.momentum, mass, own.v);
        tally.moment = peri_add_scaled(tally.moment, mass, own.x);
        tally.angular_momentum =
            peri_add_scaled(tally.angular_momentum, mass, peri_add(peri_cross(own.x, own.v), spin));
    }
    tally.kinetic = peri_sum_total(kinetic);
    return tally;
}

double peri_collider_lift(const peri_collider *self) {
    const peri_columns *heavy = columns_of(self, PERI_HEAVY);
    double work = 0;
    for (const peri_edit *edit = self->edits; edit < self->edits + self->edit_count; edit++)
        if (edit->role == PERI_HEAVY)
            work -= edit->mover.mass * peri_dot(peri_get(heavy->a, edit->row), edit->mover.shift.x);
    return work;
}

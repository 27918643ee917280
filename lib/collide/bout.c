#include "collide/bout.h"

#include "base/parallel.h"
#include "collide/response.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the work for a body that is jammed, or far too fast for the step. After this many impacts
 * in one step, its contacts count as lasting ones. */
enum { MOST_HITS = 4096, LINKS_AT_ONCE = 64 };

/* A step that is cut for an impact ends this deep in it, as a share of the size. */
#define CUT_DEPTH 1e-7

static const peri_leg *leg_of(const peri_bout *self, uint32_t member) {
    return &self->crowd->legs[peri_crowd_role(self->crowd, member)];
}

static bool is_face(const peri_bout *self, uint32_t member) {
    return member >= peri_crowd_size(self->crowd);
}

static peri_status enlist(peri_bout *self, uint32_t member, peri_error *error) {
    if (is_face(self, member) || self->slots[member])
        return PERI_OK;
    const peri_crowd *crowd = self->crowd;
    PERI_TRY(peri_reserve(&self->movers, &self->mover_capacity, self->mover_count + 1,
                          sizeof(peri_mover), error));
    peri_mover *mover = &self->movers[self->mover_count++];
    *mover = peri_mover_of(crowd->rules, leg_of(self, member), peri_crowd_row(crowd, member));
    mover->member = member;
    mover->role = peri_crowd_role(crowd, member);
    if (crowd->pinned && mover->role == PERI_HEAVY)
        mover->give = 0;
    if (mover->rigid.hull && crowd->lag > 0)
        peri_rigid_tumble(&mover->rigid, crowd->lag);
    self->slots[member] = (uint32_t)self->mover_count;
    return PERI_OK;
}

static peri_mover *mover_of(const peri_bout *self, uint32_t member) {
    return &self->movers[self->slots[member] - 1];
}

static bool gives_way(const peri_mover *a, const peri_mover *b) {
    if (a->role != b->role)
        return a->role == PERI_LIGHT;
    return a->mass != b->mass ? a->mass < b->mass : a->id > b->id;
}

/* Valid until the next mover is enlisted. */
static peri_couple couple_of(const peri_bout *self, peri_link link) {
    const peri_rules *rules = self->crowd->rules;
    if (is_face(self, link.b))
        return (peri_couple){rules, mover_of(self, link.a), NULL,
                             &rules->faces[link.b - peri_crowd_size(self->crowd)]};
    const peri_couple couple = {rules, mover_of(self, link.a), mover_of(self, link.b), NULL};
    return gives_way(couple.a, couple.b) ? couple : (peri_couple){rules, couple.b, couple.a, NULL};
}

static bool is_whole(const peri_couple *couple) {
    return !couple->a->gone && !(couple->b && couple->b->gone);
}

/* The ends of the step tell how such a pair stands now, but not how it got there. */
static bool is_huddled(const peri_bout *self, peri_link link) {
    const int32_t *huddles = self->crowd->legs[PERI_HEAVY].huddles;
    const uint32_t heavy = peri_crowd_count(self->crowd, PERI_HEAVY);
    return huddles && link.a < heavy && link.b < heavy && huddles[link.a] > 0 &&
           huddles[link.a] == huddles[link.b];
}

/* One that ends in an overlap has had its step cut there, and has only just touched. */
static double huddled_from(const peri_couple *couple, double from) {
    return peri_couple_gap(couple, 1).width < 0 ? peri_max(from, 0.99) : 1;
}

static peri_forecast forecast(const peri_bout *self, peri_link link, double from) {
    const peri_couple couple = couple_of(self, link);
    const peri_mover *a = couple.a, *b = couple.b ? couple.b : a;
    peri_forecast found = {.link = link,
                           .ids = {a->id < b->id ? a->id : b->id, a->id < b->id ? b->id : a->id},
                           .hits = {a->hits, b->hits}};
    const bool tired = a->hits >= MOST_HITS || b->hits >= MOST_HITS;
    const bool ends_one = couple.b && couple.rules->response->removes;
    if (!is_whole(&couple) || (tired && !ends_one) ||
        !peri_couple_sweep(&couple, is_huddled(self, link) ? huddled_from(&couple, from) : from,
                           &found.contact))
        found.contact.part = INFINITY;
    return found;
}

static void forecast_some(void *context, size_t chunk) {
    const peri_bout *self = context;
    for (size_t i = chunk * LINKS_AT_ONCE; i < self->links.count && i < (chunk + 1) * LINKS_AT_ONCE;
         i++)
        self->forecasts[i] = forecast(self, self->links.items[i], 0);
}

static peri_status enlist_links(peri_bout *self, size_t first, peri_error *error) {
    for (size_t i = first; i < self->links.count; i++) {
        PERI_TRY(enlist(self, self->links.items[i].a, error));
        PERI_TRY(enlist(self, self->links.items[i].b, error));
    }
    return PERI_OK;
}

static peri_status gather(peri_bout *self, const peri_crowd *crowd, peri_error *error) {
    for (size_t i = 0; i < self->mover_count; i++)
        self->slots[self->movers[i].member] = 0;
    self->mover_count = self->incident_count = self->links.count = self->agenda.count = 0;
    self->written_off = 0;
    self->crowd = crowd;
    PERI_TRY(peri_link_crowd(&self->linker, crowd, &self->links, error));
    const size_t size = peri_crowd_size(crowd);
    if (self->links.count && size > self->slot_count) {
        PERI_TRY(
            peri_reserve(&self->slots, &self->slot_capacity, size, sizeof *self->slots, error));
        memset(self->slots, 0, size * sizeof *self->slots);
        self->slot_count = size;
    }
    return enlist_links(self, 0, error);
}

static peri_status look_ahead(peri_bout *self, const peri_crowd *crowd, peri_error *error) {
    PERI_TRY(gather(self, crowd, error));
    const size_t count = self->links.count;
    if (count == 0)
        return PERI_OK;
    PERI_TRY(peri_reserve(&self->forecasts, &self->forecast_capacity, count, sizeof(peri_forecast),
                          error));
    peri_parallel((count + LINKS_AT_ONCE - 1) / LINKS_AT_ONCE, 300 * LINKS_AT_ONCE, forecast_some,
                  self);
    for (size_t i = 0; i < count; i++)
        if (self->forecasts[i].contact.part <= 1)
            PERI_TRY(peri_agenda_add(&self->agenda, &self->forecasts[i], error));
    return PERI_OK;
}

static peri_status look_again(peri_bout *self, uint32_t member, double part, peri_error *error) {
    peri_mover *mover = mover_of(self, member);
    if (mover->gone || mover->give == 0 || !mover->changed)
        return PERI_OK;
    const size_t first = self->links.count;
    PERI_TRY(peri_link_again(&self->linker, self->crowd, mover, part, &self->links, error));
    PERI_TRY(enlist_links(self, first, error));
    for (size_t i = first; i < self->links.count; i++) {
        const peri_forecast found = forecast(self, self->links.items[i], part);
        if (found.contact.part <= 1)
            PERI_TRY(peri_agenda_add(&self->agenda, &found, error));
    }
    return PERI_OK;
}

static peri_incident incident_of(const peri_bout *self, const peri_couple *couple,
                                 const peri_contact *contact, const peri_response *response) {
    const peri_mover *a = couple->a, *b = couple->b;
    const peri_leg *leg = leg_of(self, a->member);
    const peri_vec3 centre =
        b ? peri_add(peri_course_position(&b->course, contact->part), contact->relative.x)
          : contact->relative.x;
    const double part = contact->part;
    peri_incident incident = {.event = {.time = leg->time + part * leg->step,
                                        .id = a->id,
                                        .other_id = b ? b->id : a->id,
                                        .place = peri_add(centre, contact->gap.arm),
                                        .removes = response->removes},
                              .relative = contact->relative};
    incident.event.distance = b ? peri_norm(incident.relative.x) : 0;
    incident.event.speed = peri_norm(incident.relative.v);
    (void)snprintf(incident.event.kind, sizeof incident.event.kind, "%s",
                   b ? response->info.name : "wall");
    return incident;
}

static peri_status strike(peri_bout *self, const peri_couple *couple, const peri_contact *contact,
                          peri_error *error) {
    const peri_response *response = couple->b ? couple->rules->response : &peri_response_bounce;
    const bool equals =
        couple->b && couple->a->role == couple->b->role && couple->a->mass == couple->b->mass;
    const bool recorded = response->removes || couple->rules->record_bounces;
    peri_incident incident =
        recorded ? incident_of(self, couple, contact, response) : (peri_incident){0};
    const peri_outcome outcome = response->respond(couple, contact, equals);
    couple->a->hits++;
    if (couple->b && couple->b->give > 0 && couple->b->changed)
        couple->b->hits++;
    const bool heavy = couple->a->role == PERI_HEAVY;
    self->written_off += heavy ? outcome.written_off : 0;
    if (!recorded)
        return PERI_OK;
    incident.event.energy = heavy ? outcome.energy : 0;
    incident.event.removes_other = couple->b && couple->b->gone;
    PERI_TRY(peri_reserve(&self->incidents, &self->incident_capacity, self->incident_count + 1,
                          sizeof incident, error));
    self->incidents[self->incident_count++] = incident;
    return PERI_OK;
}

static peri_status take_impacts(peri_bout *self, peri_error *error) {
    while (self->agenda.count) {
        const peri_forecast next = peri_agenda_take(&self->agenda);
        const peri_couple couple = couple_of(self, next.link);
        if (!is_whole(&couple) || next.hits[0] != couple.a->hits ||
            next.hits[1] != (couple.b ? couple.b : couple.a)->hits)
            continue;
        PERI_TRY(strike(self, &couple, &next.contact, error));
        PERI_TRY(look_again(self, next.link.a, next.contact.part, error));
        if (!is_face(self, next.link.b))
            PERI_TRY(look_again(self, next.link.b, next.contact.part, error));
    }
    return PERI_OK;
}

static bool ends_near(const peri_couple *couple) {
    const peri_rules *rules = couple->rules;
    const peri_mover *a = couple->a, *b = couple->b;
    if (!b)
        return peri_couple_gap(couple, 1).width <= PERI_NEIGHBOUR_MARGIN * a->rigid.radius;
    const peri_vec3 d =
        peri_sub(peri_course_position(&a->course, 1), peri_course_position(&b->course, 1));
    const double reach = peri_meeting_reach(rules, a->rigid.hull, a->rigid.radius) +
                         peri_meeting_reach(rules, b->rigid.hull, b->rigid.radius);
    return !rules->response->removes && peri_dot(d, d) < reach * reach;
}

/* A particle's walls come after its partners, so that they have the last word. */
static int by_ids(const void *left, const void *right) {
    const peri_couple *one = left, *other = right;
    if (one->a != other->a)
        return one->a->id < other->a->id ? -1 : 1;
    if (one->b && other->b)
        return (one->b->id > other->b->id) - (one->b->id < other->b->id);
    if (one->b || other->b)
        return one->b ? -1 : 1;
    return (one->face > other->face) - (one->face < other->face);
}

static peri_status settle(peri_bout *self, peri_error *error) {
    size_t count = 0, distinct = 0;
    for (size_t i = 0; i < self->links.count; i++) {
        const peri_couple couple = couple_of(self, self->links.items[i]);
        if (!is_whole(&couple) || !ends_near(&couple))
            continue;
        PERI_TRY(
            peri_reserve(&self->lasting, &self->lasting_capacity, count + 1, sizeof couple, error));
        self->lasting[count++] = couple;
    }
    if (count > 1)
        qsort(self->lasting, count, sizeof *self->lasting, by_ids);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || by_ids(&self->lasting[i], &self->lasting[distinct - 1]) != 0)
            self->lasting[distinct++] = self->lasting[i];
    if (distinct == 0 && !self->settler)
        return PERI_OK;
    return peri_settle(&self->settler, self->lasting, distinct, self->remembers, error);
}

peri_status peri_bout_resolve(peri_bout *self, const peri_crowd *crowd, peri_error *error) {
    PERI_TRY(look_ahead(self, crowd, error));
    PERI_TRY(take_impacts(self, error));
    PERI_TRY(settle(self, error));
    for (size_t i = 0; i < self->mover_count; i++)
        if (self->movers[i].changed)
            peri_mover_turn(&self->movers[i], 1);
    return PERI_OK;
}

peri_status peri_bout_first_impact(peri_bout *self, const peri_crowd *crowd, double *part,
                                   peri_error *error) {
    PERI_TRY(look_ahead(self, crowd, error));
    for (*part = 1; self->agenda.count;) {
        const peri_forecast next = peri_agenda_take(&self->agenda);
        const peri_couple couple = couple_of(self, next.link);
        if (next.contact.part == 0 && !crowd->unwatched)
            continue; /* no cut can help it */
        const double travel = peri_norm(next.contact.relative.v) * couple.a->step;
        const double beyond = peri_max(CUT_DEPTH * peri_couple_size(&couple) / travel, 1e-12);
        if (next.contact.part + 100 * beyond < 1)
            *part = next.contact.part + beyond;
        break;
    }
    return PERI_OK;
}

peri_status peri_bout_overlaps(peri_bout *self, const peri_crowd *crowd, size_t counts[2],
                               uint64_t ids[2][2], peri_error *error) {
    PERI_TRY(gather(self, crowd, error));
    for (size_t i = 0; i < self->links.count; i++) {
        const peri_couple couple = couple_of(self, self->links.items[i]);
        const bool wall = couple.face;
        /* Bodies that are set to touch overlap by rounding. */
        if (peri_couple_gap(&couple, 0).width >= -1e-6 * peri_couple_size(&couple) ||
            counts[wall]++)
            continue;
        ids[wall][0] = couple.a->id;
        ids[wall][1] = wall ? couple.a->id : couple.b->id;
    }
    return PERI_OK;
}

void peri_bout_free(peri_bout *self) {
    peri_linker_free(&self->linker);
    peri_settler_free(self->settler);
    void *const blocks[] = {self->movers,    self->incidents,    self->slots,  self->links.items,
                            self->forecasts, self->agenda.items, self->lasting};
    for (size_t i = 0; i < PERI_COUNT_OF(blocks); i++)
        peri_free(blocks[i]);
}

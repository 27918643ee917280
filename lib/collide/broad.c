#include "collide/broad.h"

#include "base/parallel.h"
#include "collide/thicket.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

enum { SAMPLE = 127, LEAVES_AT_ONCE = 128 };

/* The links of some leaves, which one thread finds. */
typedef struct haul {
    peri_links links;
    bool failed;
} haul;

struct peri_broad {
    const peri_crowd *crowd;
    peri_lens lens;
    peri_thicket thickets[2]; /* by role, so that those who pass through each other cost nothing */
    peri_role role;           /* whose leaves are seeking */
    haul *hauls;
    size_t haul_count, haul_capacity;
};

static double median(double *values, size_t count) {
    return count ? gsl_stats_select(values, 1, count, count / 2) : 0;
}

/* Centres the floats on the bulk of a sample. Chords do unless courses bulge by more than their
 * bodies' reach, as they do in a disk. */
static peri_lens choose_lens(const peri_crowd *crowd) {
    const uint32_t size = peri_crowd_size(crowd);
    const size_t wanted = size / 8 + 1 < SAMPLE ? size / 8 + 1 : SAMPLE;
    double x[3][SAMPLE], lengths[SAMPLE];
    size_t count = 0, curved = 0;
    for (size_t i = 0; i < wanted; i++) {
        const uint32_t member = (uint32_t)((2 * i + 1) * size / (2 * wanted));
        const peri_leg *leg = &crowd->legs[peri_crowd_role(crowd, member)];
        const size_t row = peri_crowd_row(crowd, member);
        const peri_course course = peri_course_of(leg, row);
        const double bulge = peri_course_bend(&course) / 8;
        const double reach =
            peri_meeting_reach(crowd->rules, NULL, peri_radius_of(leg->after, row));
        lengths[count] = reach + peri_norm(course.x[1]);
        if (!isfinite(peri_norm(course.x[0]) + lengths[count]))
            continue;
        curved += bulge > reach / 2;
        for (int k = 0; k < 3; k++)
            x[k][count] = leg->before->x[k][row];
        count++;
    }
    const peri_vec3 origin = {median(x[0], count), median(x[1], count), median(x[2], count)};
    for (size_t i = 0; i < count; i++)
        lengths[i] +=
            fabs(x[0][i] - origin.x) + fabs(x[1][i] - origin.y) + fabs(x[2][i] - origin.z);
    const double length = median(lengths, count);
    return (peri_lens){32 * curved > count ? PERI_CURVED : PERI_STRAIGHT, origin,
                       length > 1e-300 ? 1 / length : 1};
}

static bool roles_meet(const peri_crowd *crowd, peri_role a, peri_role b) {
    if (peri_crowd_count(crowd, a) == 0 || peri_crowd_count(crowd, b) == 0)
        return false;
    return a != b ? crowd->across : a == PERI_HEAVY ? !crowd->pinned : crowd->among_light;
}

static void add_link(void *context, uint32_t own, uint32_t other) {
    haul *to = context;
    peri_error error;
    if (own != other && !to->failed)
        to->failed = peri_links_add(&to->links, (peri_link){own, other}, &error) != PERI_OK;
}

static peri_status complain(peri_error *error) {
    return PERI_FAIL(error, "out of memory for the pairs of particles that may collide");
}

static void search_leaves(void *context, size_t chunk) {
    const peri_broad *self = context;
    const peri_swept_kernels *kernels = self->crowd->rules->kernels->swept;
    const peri_thicket *own = &self->thickets[self->role];
    haul found = {{self->hauls[chunk].links.items, 0, self->hauls[chunk].links.capacity}, false};
    peri_seeker seeker = {.found = add_link, .context = &found};
    const uint32_t first = (uint32_t)chunk * LEAVES_AT_ONCE;
    for (uint32_t leaf = first; leaf < own->tree.leaf_count && leaf - first < LEAVES_AT_ONCE;
         leaf++) {
        peri_thicket_aim(own, leaf, &seeker);
        if (roles_meet(self->crowd, self->role, self->role))
            kernels->search_before(&own->tree, leaf, &seeker);
        if (self->role == PERI_LIGHT && roles_meet(self->crowd, PERI_LIGHT, PERI_HEAVY))
            kernels->search(&self->thickets[PERI_HEAVY].tree, &seeker);
    }
    self->hauls[chunk] = found;
}

static peri_status search_role(peri_broad *self, peri_role role, peri_links *links,
                               peri_error *error) {
    const size_t leaves = self->thickets[role].tree.leaf_count;
    const size_t chunks = (leaves + LEAVES_AT_ONCE - 1) / LEAVES_AT_ONCE;
    PERI_TRY(peri_reserve(&self->hauls, &self->haul_capacity, chunks, sizeof(haul), error));
    while (self->haul_count < chunks)
        self->hauls[self->haul_count++] = (haul){0};
    self->role = role;
    peri_parallel(chunks, 500 * LEAVES_AT_ONCE, search_leaves, self);
    for (const haul *from = self->hauls; from < self->hauls + chunks; from++) {
        if (from->failed)
            return complain(error);
        if (from->links.count == 0)
            continue;
        PERI_TRY(peri_reserve(&links->items, &links->capacity, links->count + from->links.count,
                              sizeof(peri_link), error));
        memcpy(links->items + links->count, from->links.items,
               from->links.count * sizeof(peri_link));
        links->count += from->links.count;
    }
    return PERI_OK;
}

peri_status peri_broad_find(peri_broad **broad, const peri_crowd *crowd, peri_links *links,
                            peri_error *error) {
    if (!*broad)
        *broad = peri_alloc(1, sizeof **broad, error);
    peri_broad *self = *broad;
    if (!self)
        return PERI_FAILED;
    self->crowd = crowd;
    if (peri_crowd_size(crowd) == 0)
        return PERI_OK;
    self->lens = choose_lens(crowd);
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        if (peri_crowd_count(crowd, role) == 0)
            continue;
        PERI_TRY(
            peri_thicket_grow(&self->thickets[role], crowd->rules, &crowd->legs[role], &self->lens,
                              role == PERI_HEAVY ? 0 : peri_crowd_count(crowd, PERI_HEAVY), error));
        PERI_TRY(search_role(self, role, links, error));
    }
    return PERI_OK;
}

static float narrow(double value) {
    return (float)peri_min(PERI_FARTHEST, peri_max(-PERI_FARTHEST, value));
}

/* As the kernel's `record` does. The course runs on backwards to the start of the step. */
static void describe(const peri_lens *lens, const peri_course *course, double reach,
                     float *record) {
    static const double bezier[PERI_CURVED][PERI_COURSE_TERMS] = {{1},
                                                                  {1, 0.2},
                                                                  {1, 0.4, 0.1},
                                                                  {1, 0.6, 0.3, 0.1},
                                                                  {1, 0.8, 0.6, 0.4, 0.2},
                                                                  {1, 1, 1, 1, 1, 1}};
    const peri_vec3 from = peri_sub(course->x[0], lens->origin);
    double bulge = 0;
    for (size_t term = 2; term < PERI_COURSE_TERMS; term++)
        bulge += peri_length_bound(course->x[term]);
    const double rounding = PERI_PLACE_ROUNDING * peri_length_bound(from) +
                            PERI_SIZE_ROUNDING * (reach + peri_length_bound(course->x[1]) + bulge);
    const bool chord = lens->points == PERI_STRAIGHT, sound = isfinite(rounding);
    for (size_t point = 0; point < lens->points; point++) {
        const size_t own = chord ? point * (PERI_CURVED - 1) : point;
        peri_vec3 x = from;
        for (size_t term = 1; term <= own; term++)
            x = peri_add_scaled(x, bezier[own][term], course->x[term]);
        x = sound ? peri_scale(lens->scale, x) : (peri_vec3){0};
        *record++ = narrow(x.x);
        *record++ = narrow(x.y);
        *record++ = narrow(x.z);
    }
    const double radius = reach + rounding + (chord ? peri_course_bend(course) / 8 : 0);
    *record = narrow(sound ? lens->scale * radius + PERI_LEAST_RADIUS : -PERI_FARTHEST);
}

peri_status peri_broad_revise(peri_broad *self, uint32_t member, const peri_course *course,
                              double reach, peri_links *links, peri_error *error) {
    const peri_crowd *crowd = self->crowd;
    const peri_role own = peri_crowd_role(crowd, member);
    float record[PERI_MOST_RECORD];
    haul found = {*links, false};
    peri_seeker seeker;
    seeker.found = add_link;
    seeker.context = &found;
    describe(&self->lens, course, reach, record);
    peri_thicket_move(&self->thickets[own], peri_crowd_row(crowd, member), record, &seeker);
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        if (roles_meet(crowd, own, role))
            crowd->rules->kernels->swept->search(&self->thickets[role].tree, &seeker);
    *links = found.links;
    return found.failed ? complain(error) : PERI_OK;
}

void peri_broad_free(peri_broad *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->haul_count; i++)
        peri_free(self->hauls[i].links.items);
    peri_free(self->hauls);
    peri_thicket_free(&self->thickets[PERI_HEAVY]);
    peri_thicket_free(&self->thickets[PERI_LIGHT]);
    peri_free(self);
}

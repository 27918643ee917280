#include "sim/choose/orbit_rules.h"

#include "model/elements.h"

/* For order 2. Higher orders take fewer, in proportion, and are still the more accurate. */
#define STEPS_PER_RADIAN 50.0
#define FIRST_ORDER_STEPS_PER_RADIAN 200.0
#define FEWEST_STEPS_PER_RADIAN 3.0
#define ADVISED_STEPS_PER_RADIAN 10.0

/* A Kepler map needs about 2.5 steps for the radian at periapsis (Wisdom 2015). */
#define KEPLER_STEPS_PER_RADIAN 5.0
#define ADVISED_KEPLER_STEPS_PER_RADIAN 2.5

/* It follows a moon by kicks alone, which lose (h / t)^2 / 3 of each radian. Up to so many steps
 * for a radian are spent to keep that loss within a phase, in radians. */
#define MOST_MOON_STEPS_PER_RADIAN 400.0
#define MOON_PHASE 0.01
#define FEWEST_MOON_STEPS_PER_RADIAN 6.0 /* which lose a hundredth of each */

static bool is_heaviest(const review *self, const particle *who) {
    return is_heavy(who) && who->index == self->heaviest;
}

/* A Kepler map solves the orbits about the heaviest body, and no others. */
static bool is_mapped(const review *self, const particle *own, const particle *partner) {
    return self->stepping == PERI_KEPLER_STEPS &&
           (self->follows_passages || self->all_conics || is_heaviest(self, own) ||
            is_heaviest(self, partner) || partner->kind == PERI_MEAN_FIELD);
}

double peri_steps_per_radian(const review *self, const particle *own, double timescale) {
    const double plain =
        self->order == 1 ? FIRST_ORDER_STEPS_PER_RADIAN : STEPS_PER_RADIAN * 2 / self->order;
    if (self->stepping != PERI_KEPLER_STEPS || in_large_group(self, own))
        return plain;
    const double in_phase = sqrt(self->duration / timescale / (3 * MOON_PHASE));
    return peri_max(plain, peri_min(in_phase, MOST_MOON_STEPS_PER_RADIAN));
}

void peri_note_orbit(review *self, double timescale, double resolved, const particle *own,
                     const particle *partner) {
    const bool mapped = is_mapped(self, own, partner);
    self->step =
        peri_min(self->step, resolved / (mapped ? KEPLER_STEPS_PER_RADIAN
                                                : peri_steps_per_radian(self, own, resolved)));
    const bool moon = self->stepping == PERI_KEPLER_STEPS && !mapped;
    const double fewest = moon ? FEWEST_MOON_STEPS_PER_RADIAN : FEWEST_STEPS_PER_RADIAN;
    const double advised = moon ? STEPS_PER_RADIAN : ADVISED_STEPS_PER_RADIAN;
    const double longest = mapped ? timescale : timescale / fewest;
    if (peri_is_faster(longest, self->pass, own->index, self)) {
        self->found_in = self->pass;
        self->longest = longest;
        self->advised = timescale / (mapped ? ADVISED_KEPLER_STEPS_PER_RADIAN : advised);
        self->shortest = timescale;
        self->fastest = *own;
        self->partner = *partner;
    }
}

static double passage_time(double periapsis, double energy, double gm) {
    return periapsis / sqrt(peri_max(2 * (energy + gm / periapsis), gm / periapsis));
}

/* The closest approach that the chosen step allows for, of a pair that is now `r` apart. */
static double resolved_approach(const review *self, const particle *own, double closest, double r) {
    return in_large_group(self, own) || closest < 1e-6 * r
               ? peri_max(closest, DEEPEST_IN_LARGE_GROUP * r)
               : closest;
}

/* A step that jumps the barrier between a repelling pair keeps the energy, so no check sees it.
 * The pair comes no closer than its radial turning point or its impact parameter. */
static void note_rebound(review *self, const particle *own, const particle *other, double r,
                         double softening) {
    const peri_state pair = pair_state(own, other);
    const double power = self->gravity->setup.law.exponent - 1,
                 gm = pair_gm(self, own, other->mass);
    if (power <= 0 || peri_dot(pair.x, pair.v) * self->direction >= 0)
        return;
    const double barrier = gm / (power * pow(r, power));
    const double energy = 0.5 * peri_dot(pair.v, pair.v) + barrier, speed = sqrt(2 * energy);
    const double turning = r * pow(barrier / energy, 1 / power);
    const double impact = peri_norm(peri_cross(pair.x, pair.v)) / speed;
    const double closest = hypot(peri_max(turning, impact), softening);
    peri_note_orbit(self, closest / speed, resolved_approach(self, own, closest, r) / speed, own,
                    other);
}

enum { MASS, POSITION, VELOCITY = POSITION + 3, MOMENTS = VELOCITY + 3 };

typedef struct companions {
    const peri_columns *heavy;
    const particle *centre;
    double reach;
} companions;

static void companion_terms(const void *context, size_t row, double *terms) {
    const companions *job = context;
    const peri_state offset = peri_relative(peri_state_of(job->heavy, row), job->centre->state);
    const bool near =
        peri_index_of(job->heavy, row) != job->centre->index && peri_norm(offset.x) < job->reach;
    const double mass = near ? job->heavy->mass[row] : 0;
    const double factors[MOMENTS] = {1,          offset.x.x, offset.x.y, offset.x.z,
                                     offset.v.x, offset.v.y, offset.v.z};
    for (int k = 0; k < MOMENTS; k++)
        terms[k] = mass * factors[k];
}

/* Seen from afar, `other` and its close companions are one body, as a binary is for its planets. */
static peri_state far_state(const review *self, const particle *own, const particle *other,
                            double *gm) {
    const peri_state pair = pair_state(own, other);
    const companions job = {&self->particles->heavy, other, 0.5 * peri_norm(pair.x)};
    double sums[MOMENTS];
    peri_sum_columns(sums, MOMENTS, 0, job.heavy, companion_terms, &job);
    *gm += self->gravity->setup.law.G * sums[MASS];
    const peri_state moment = {{sums[POSITION], sums[POSITION + 1], sums[POSITION + 2]},
                               {sums[VELOCITY], sums[VELOCITY + 1], sums[VELOCITY + 2]}};
    return peri_state_add_scaled(pair, -1 / (other->mass + sums[MASS]), moment);
}

static void note_periapsis(review *self, const particle *own, const particle *other,
                           double softening) {
    double gm = pair_gm(self, own, other->mass);
    const peri_state pair = far_state(self, own, other, &gm);
    const double r = hypot(peri_norm(pair.x), softening),
                 energy = 0.5 * peri_dot(pair.v, pair.v) - gm / r;
    if (energy >= 0 && peri_dot(pair.x, pair.v) * self->direction > 0)
        return;
    const double periapsis =
        peri_max(hypot(peri_conic_from_state(pair, gm).periapsis, softening),
                 self->collides ? peri_min(r, own->radius + other->radius) : 0);
    const double resolved = resolved_approach(self, own, periapsis, r);
    /* The error made at periapsis is relative to the energy there, which may dwarf the orbit's. */
    const double share = is_mapped(self, own, other)
                             ? 1
                             : peri_min(1, peri_max(0.01, 2 * fabs(energy) * resolved / gm));
    const double shortening = self->order == 2 ? sqrt(share) : pow(share, 1.0 / self->order);
    peri_note_orbit(self, periapsis > 0 ? passage_time(periapsis, energy, gm) : 0,
                    passage_time(resolved, energy, gm) * shortening, own, other);
}

void peri_note_pair(review *self, const particle *own, const particle *other) {
    const peri_state pair = pair_state(own, other);
    const double gm = pair_gm(self, own, other->mass), size = pair_size(self, own, other);
    const double softening = peri_law_softening(&self->gravity->setup.law, size);
    const double r2 = peri_dot(pair.x, pair.x), r = sqrt(r2 + softening * softening);
    const double speed = peri_norm(pair.v);
    const double now = peri_min(
        1 / sqrt(gm * peri_law_pair(&self->gravity->setup.law, r2, size).weight), r / speed);
    if (self->follows_passages) {
        const double inverse_a = 2 / r - speed * speed / gm;
        const double radian = pow(fabs(inverse_a), -1.5) / sqrt(gm); /* of the mean anomaly */
        const double unbound = self->stepping == PERI_ADAPTIVE_STEPS ? peri_max(now, radian) : now;
        const double mean = inverse_a > 0 ? radian : unbound;
        /* An orbit near escape is followed for a small part of its period. */
        const double timescale = peri_min(mean, peri_max(now, self->duration / 20));
        peri_note_orbit(self, mean, timescale, own, other);
        return;
    }
    peri_note_orbit(self, now, now, own, other);
    if (r2 == 0 || self->duration < 0.3 * now)
        return;
    if (self->gravity->setup.law.G < 0)
        note_rebound(self, own, other, r, softening);
    else if (self->gravity->setup.law.exponent == 2)
        note_periapsis(self, own, other, softening);
}

#include "run/timescale.h"

#include "force/field_time.h"
#include "force/wells.h"
#include "model/elements.h"
#include "run/contact_step.h"

#include <stdio.h>
#include <stdlib.h>

/* A timescale is the time in which a path turns by a radian: a period over 2 pi, for a circle. */
#define STEPS_PER_RADIAN 50.0
#define FEWEST_STEPS_PER_RADIAN 3.0

/* A Kepler map needs about 2.5 steps for the radian at periapsis (Wisdom 2015). */
#define KEPLER_STEPS_PER_RADIAN 5.0
#define FEWEST_KEPLER_STEPS_PER_RADIAN 1.0

/* Checks, checkpoints and signals wait for the end of a longest block step. */
#define FEWEST_LONGEST_STEPS 100.0

/* Large scenes are sampled: this many pairs take a few hundredths of a second. */
#define PAIR_BUDGET 4e6
enum { FIELD_SAMPLES = 10000 };

/* The rare deep plunges in a group of more than this do not set the step for all. */
enum { CROWD = 16 };
#define DEEPEST_IN_CROWD 0.05 /* of the present distance */
#define DEEPEST_IN_FIELDS 1e-3

typedef struct particle {
    const peri_columns *columns;
    size_t row;
} particle;

/* The rows of a partner without columns. */
enum { MEAN_FIELD, FIELDS };

typedef struct review {
    const peri_particles *particles;
    const peri_catalog *catalog;
    const peri_law *law;
    peri_stepping stepping;
    bool follows_passages; /* close ones come out right at any step */
    bool collides;         /* no pair comes closer than the sum of its radii */
    double direction, duration, subdivision;
    double step;     /* that resolves what has been seen */
    double shortest; /* timescale */
    particle fastest, partner;
} review;

static peri_state pair_state(particle own, particle other) {
    return peri_relative(peri_state_of(own.columns, own.row),
                         peri_state_of(other.columns, other.row));
}

static double pair_radii(particle own, particle other) {
    return peri_radius_of(own.columns, own.row) + peri_radius_of(other.columns, other.row);
}

static double pair_gm(const review *self, particle own, particle other) {
    const double own_mass = own.columns == other.columns ? own.columns->mass[own.row] : 0;
    return fabs(self->law->G) * (own_mass + other.columns->mass[other.row]);
}

static void note(review *self, double timescale, double resolved, particle own, particle partner) {
    const bool kepler = self->stepping == PERI_KEPLER_STEPS;
    self->step =
        peri_min(self->step, resolved / (kepler ? KEPLER_STEPS_PER_RADIAN : STEPS_PER_RADIAN));
    if (timescale < self->shortest) {
        self->shortest = timescale;
        self->fastest = own;
        self->partner = partner;
    }
}

static bool crowded(const review *self, particle own) {
    const peri_group *group = &self->catalog->groups[own.columns->group[own.row]];
    return group->count[PERI_HEAVY] + group->count[PERI_LIGHT] > CROWD;
}

static double passage_time(double periapsis, double energy, double gm) {
    return periapsis / sqrt(peri_max(2 * (energy + gm / periapsis), gm / periapsis));
}

/* The closest approach that the chosen step allows for, of a pair that is now `r` apart. */
static double resolved_approach(const review *self, particle own, double closest, double r) {
    return crowded(self, own) || closest < 1e-6 * r ? peri_max(closest, DEEPEST_IN_CROWD * r)
                                                    : closest;
}

/* A step that jumps the barrier between a repelling pair keeps the energy, so no check sees it.
 * The pair comes no closer than its radial turning point or its impact parameter. */
static void note_rebound(review *self, particle own, particle other, double r, double softening) {
    const peri_state pair = pair_state(own, other);
    const double power = self->law->exponent - 1, gm = pair_gm(self, own, other);
    if (power <= 0 || peri_dot(pair.x, pair.v) * self->direction >= 0)
        return;
    const double barrier = gm / (power * pow(r, power));
    const double energy = 0.5 * peri_dot(pair.v, pair.v) + barrier, speed = sqrt(2 * energy);
    const double turning = r * pow(barrier / energy, 1 / power);
    const double impact = peri_norm(peri_cross(pair.x, pair.v)) / speed;
    const double closest = hypot(peri_max(turning, impact), softening);
    note(self, closest / speed, resolved_approach(self, own, closest, r) / speed, own, other);
}

/* Seen from afar, `other` and its close companions are one body, as a binary is for its planets. */
static peri_state far_state(const review *self, particle own, particle other, double *gm) {
    const peri_state pair = pair_state(own, other);
    const double reach = 0.5 * peri_norm(pair.x);
    double mass = other.columns->mass[other.row];
    peri_state moment = {0};
    for (particle near = {other.columns, 0}; near.row < near.columns->count; near.row++) {
        const peri_state offset = pair_state(near, other);
        const double part = near.columns->mass[near.row];
        if (near.row == other.row || peri_norm(offset.x) >= reach)
            continue;
        mass += part;
        *gm += self->law->G * part;
        moment = (peri_state){peri_add(moment.x, peri_scale(part, offset.x)),
                              peri_add(moment.v, peri_scale(part, offset.v))};
    }
    return peri_relative(
        pair, (peri_state){peri_scale(1 / mass, moment.x), peri_scale(1 / mass, moment.v)});
}

static void note_periapsis(review *self, particle own, particle other, double softening) {
    double gm = pair_gm(self, own, other);
    const peri_state pair = far_state(self, own, other, &gm);
    const double r = hypot(peri_norm(pair.x), softening),
                 energy = 0.5 * peri_dot(pair.v, pair.v) - gm / r;
    if (energy >= 0 && peri_dot(pair.x, pair.v) * self->direction > 0)
        return;
    const double periapsis = peri_max(hypot(peri_conic_from_state(pair, gm).periapsis, softening),
                                      self->collides ? peri_min(r, pair_radii(own, other)) : 0);
    const double resolved = resolved_approach(self, own, periapsis, r);
    /* The error made at periapsis is relative to the energy there, which may dwarf the orbit's. */
    const double share = self->stepping == PERI_KEPLER_STEPS
                             ? 1
                             : peri_min(1, peri_max(0.01, 2 * fabs(energy) * resolved / gm));
    note(self, periapsis > 0 ? passage_time(periapsis, energy, gm) : 0,
         passage_time(resolved, energy, gm) * sqrt(share), own, other);
}

static void note_pair(review *self, particle own, particle other) {
    const peri_state pair = pair_state(own, other);
    const double gm = pair_gm(self, own, other), radii = pair_radii(own, other);
    const double softening = peri_law_softening(self->law, radii);
    const double r2 = peri_dot(pair.x, pair.x), r = sqrt(r2 + softening * softening);
    const double speed = peri_norm(pair.v);
    const double now =
        peri_min(1 / sqrt(gm * peri_law_pair(self->law, r2, radii).weight), r / speed);
    if (self->follows_passages) {
        const double inverse_a = 2 / r - speed * speed / gm;
        const double radian = pow(fabs(inverse_a), -1.5) / sqrt(gm); /* of the mean anomaly */
        const double unbound = self->stepping == PERI_ADAPTIVE_STEPS ? peri_max(now, radian) : now;
        const double mean = inverse_a > 0 ? radian : unbound;
        /* An orbit near escape is followed for a small part of its period. */
        const double timescale = peri_min(mean, peri_max(now, self->duration / 20));
        note(self, mean, timescale, own, other);
        return;
    }
    note(self, now, now, own, other);
    if (r2 == 0 || self->duration < 0.3 * now)
        return;
    if (self->law->G < 0)
        note_rebound(self, own, other, r, softening);
    else if (self->law->exponent == 2)
        note_periapsis(self, own, other, softening);
}

/* The largest of many terms, and whether it outweighs the rest. */
typedef struct leader {
    double total, best;
    size_t row;
} leader;

static void tally(leader *race, double term, size_t row, bool eligible) {
    race->total += term;
    if (eligible && term > race->best)
        *race = (leader){race->total, term, row};
}

static bool dominates(leader race) {
    return race.best > 0.5 * race.total;
}

static bool streams(const review *self, particle own) {
    return self->catalog->groups[own.columns->group[own.row]].streams;
}

/* Members that enter one by one stand at their nozzle, but never together. */
static bool never_meet_there(const review *self, particle own, particle other) {
    return (streams(self, own) && streams(self, other)) ||
           (peri_norm(pair_state(own, other).x) == 0 &&
            peri_law_softening(self->law, pair_radii(own, other)) == 0 && self->law->exponent > -1);
}

/* A particle follows the body that pulls it hardest or, as a moon does, the one that binds it
 * tightest. Where none stands out, it follows the mean field. */
static void review_particle(review *self, particle own) {
    const peri_columns *heavy = &self->particles->heavy;
    leader pull = {0}, tide = {0};
    double reach = 0;
    for (particle other = {heavy, 0}; other.row < heavy->count; other.row++) {
        if ((own.columns == heavy && own.row == other.row) || never_meet_there(self, own, other))
            continue;
        const peri_state pair = pair_state(own, other);
        const double r2 = peri_dot(pair.x, pair.x), gm = pair_gm(self, own, other);
        const peri_pair law = peri_law_pair(self->law, r2, pair_radii(own, other));
        const double strength = fabs(self->law->G) * heavy->mass[other.row] * law.weight;
        const bool bound = 0.5 * peri_dot(pair.v, pair.v) + gm * law.potential < 0;
        tally(&pull, strength * sqrt(r2), other.row, true);
        tally(&tide, strength, other.row, bound);
        reach += strength * r2;
    }
    if (dominates(pull)) {
        note_pair(self, own, (particle){heavy, pull.row});
    } else {
        const double timescale = sqrt(reach) / pull.total;
        note(self, timescale, timescale, own, (particle){.row = MEAN_FIELD});
    }
    if (dominates(tide) && !self->follows_passages && !(dominates(pull) && pull.row == tide.row))
        note_pair(self, own, (particle){heavy, tide.row});
}

static void review_role(review *self, const peri_columns *columns) {
    const double samples = peri_max(8, PAIR_BUDGET / (double)(self->particles->heavy.count + 8));
    const peri_sampling rows = peri_particles_sample(self->particles, columns, (size_t)samples);
    for (size_t row = rows.first; row < columns->count; row += rows.stride)
        review_particle(self, (particle){columns, row});
}

static void review_fields(review *self, const peri_methods *fields, const peri_columns *columns) {
    const peri_sampling rows = peri_particles_sample(self->particles, columns, FIELD_SAMPLES);
    for (particle own = {columns, rows.first}; own.row < columns->count; own.row += rows.stride) {
        peri_state state = peri_state_of(columns, own.row);
        /* One that starts exactly at a centre has no distance to go by, until it has moved. */
        if (isinf(peri_fields_timescale(fields, self->law->G, state, 1)))
            state.x = peri_add_scaled(state.x, DEEPEST_IN_FIELDS * self->duration, state.v);
        const double timescale = peri_fields_timescale(
            fields, self->law->G, state, crowded(self, own) ? DEEPEST_IN_CROWD : DEEPEST_IN_FIELDS);
        note(self, timescale, timescale, own, (particle){.row = FIELDS});
    }
}

static void review_wells(review *self, const peri_methods *fields, const peri_columns *columns) {
    const peri_sampling rows = peri_particles_sample(self->particles, columns, FIELD_SAMPLES);
    for (particle own = {columns, rows.first}; own.row < columns->count; own.row += rows.stride) {
        const double timescale =
            peri_wells_timescale(fields, peri_norm(peri_get(columns->v, own.row)));
        note(self, timescale, timescale, own, (particle){.row = FIELDS});
    }
}

/* Down to 1, 2 or 5 times a power of ten, so that round output times fall on steps. */
static double round_down(double step) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.3e", step);
    digits[4] = "0122255555"[digits[0] - '0'];
    return strtod(digits + 4, NULL);
}

static peri_mention mention(const review *self, particle who) {
    if (!who.columns)
        return who.row == FIELDS ? (peri_mention){"the centre of a field"}
                                 : (peri_mention){"the other particles"};
    return peri_catalog_mention(self->catalog, who.columns->id[who.row],
                                who.columns->group[who.row]);
}

static double heavy_mass(const review *self, particle who) {
    return who.columns == &self->particles->heavy ? who.columns->mass[who.row] : 0;
}

static const char *other_remedies(const review *self) {
    if (self->stepping == PERI_KEPLER_STEPS)
        return self->follows_passages ? "" : ", or integrator: hybrid";
    const bool has_levels = self->subdivision > 1;
    if (!self->partner.columns && self->partner.row == FIELDS)
        return has_levels ? ", or more integrator.levels" : "";
    return has_levels ? ", or more integrator.levels or force.softening"
                      : ", or more force.softening";
}

static void warn_if_long(const review *self, const peri_time_config *time, const char *unit,
                         const peri_log *log) {
    const bool kepler = self->stepping == PERI_KEPLER_STEPS;
    const double fewest = kepler ? FEWEST_KEPLER_STEPS_PER_RADIAN : FEWEST_STEPS_PER_RADIAN;
    if (self->duration == 0 || time->step * fewest <= self->shortest * self->subdivision)
        return;
    /* Both of a pair have its timescale, but it is the planet that is said to orbit the star. */
    const bool swap =
        self->partner.columns && heavy_mass(self, self->fastest) > heavy_mass(self, self->partner);
    const peri_mention fastest = mention(self, swap ? self->partner : self->fastest),
                       partner = mention(self, swap ? self->fastest : self->partner);
    if (self->shortest < 1e-6 * self->step)
        peri_warn_at(log, time->origin, "step",
                     "%s falls straight into %s, and no step is short enough for that; give it "
                     "a sideways velocity, or set force.softening",
                     fastest.text, partner.text);
    else
        peri_warn_at(log, time->origin, "step",
                     "%g%s is too long: the orbit of %s about %s turns by a radian in %.3g%s at "
                     "its closest; use a step of %g or less%s",
                     time->step, unit, fastest.text, partner.text, self->shortest, unit,
                     round_down(self->shortest * self->subdivision / (kepler ? 2.5 : 10)),
                     other_remedies(self));
}

static double longest_step(const review *self) {
    const double most = self->duration / FEWEST_LONGEST_STEPS;
    return peri_max(self->step, peri_min(self->step * self->subdivision, most));
}

/* Whether nothing disturbs the conics, so that a Kepler map is exact at any step. */
static bool are_conics(const peri_particles *particles, const peri_gravity *gravity) {
    const peri_law *law = &gravity->setup.law;
    return particles->heavy.count + (peri_light_total(particles) > 0) <= 2 &&
           peri_gravity_isolated(gravity) && law->softening == 0 && !law->by_radii &&
           gravity->relativity.inverse_c2 == 0;
}

static void review_scene(review *self, const peri_gravity *gravity) {
    const peri_columns *roles[] = {&self->particles->heavy, &self->particles->light};
    /* An adaptive step starts from the heavy particles' needs, so that light ones change no bit. */
    for (size_t k = 0; k < (self->stepping == PERI_ADAPTIVE_STEPS ? 1 : 2); k++) {
        if (!gravity->kind->inert)
            review_role(self, roles[k]);
        if (peri_fields_centre(&gravity->fields))
            review_fields(self, &gravity->fields, roles[k]);
        review_wells(self, &gravity->fields, roles[k]);
    }
}

/* Takes the step from all ranks, and returns whether this is the first with the fastest orbit. */
static bool pool(review *self) {
    peri_team *team = self->particles->share.team;
    double least[] = {-self->step, -self->shortest};
    peri_team_max(team, least, 2);
    self->step = -least[0];
    int64_t before = self->shortest == -least[1];
    peri_team_sum_before(team, &before, 1);
    return self->shortest == -least[1] && before == 0;
}

static void choose_step(const review *self, const peri_config *config, const peri_gravity *gravity,
                        const char *unit, const peri_log *log) {
    const bool found = isnormal(self->step), adapts = self->stepping == PERI_ADAPTIVE_STEPS;
    double step = found ? longest_step(self) : (self->duration > 0 ? self->duration / 1000 : 1);
    const char *source = found ? "the scene's fastest orbit" : "the length of the run";
    const bool bounces = peri_config_bounces(config);
    const double contacts =
        bounces ? peri_contact_step(self->particles, gravity, &config->walls, self->duration)
                : INFINITY;
    if (isnormal(contacts) && contacts < step) {
        step = contacts;
        source = "the size of the bodies that bounce";
    }
    config->time->step = round_down(step);
    peri_say(log, PERI_NOTE, "time.step is %g%s%s, chosen from %s", config->time->step, unit,
             found && adapts && !bounces ? " at first" : "", source);
}

void peri_review_step(const peri_config *config, const peri_particles *particles,
                      const peri_catalog *catalog, const peri_gravity *gravity,
                      const peri_log *log) {
    peri_time_config *time = config->time;
    const peri_method *integrator = &config->integrator;
    const peri_units *units = config->units;
    const peri_integrator_kind *kind = (const peri_integrator_kind *)integrator->kind;
    const bool exact = kind->stepping == PERI_KEPLER_STEPS && are_conics(particles, gravity);
    /* An adaptive step comes back to `time.step` once the last force is gone, so a periapsis that
     * the integrator finds for itself must not set that. */
    const bool adapts = kind->stepping == PERI_ADAPTIVE_STEPS && gravity->setup.law.G > 0 &&
                        gravity->setup.law.exponent == 2;
    const bool maps = kind->stepping == PERI_KEPLER_STEPS && (kind->resolves_encounters || exact);
    review self = {.particles = particles,
                   .catalog = catalog,
                   .law = &gravity->setup.law,
                   .stepping = kind->stepping,
                   .follows_passages = adapts || maps,
                   .collides = config->collisions.kind,
                   .direction = peri_direction(time),
                   .duration = fabs(time->end - time->start),
                   .subdivision = kind->subdivision ? kind->subdivision(integrator->config) : 1,
                   .step = INFINITY,
                   .shortest = INFINITY};
    review_scene(&self, gravity);
    const bool has_fastest = pool(&self);
    char unit[PERI_UNIT_NAME_SIZE + 1] = "";
    if (units->physical)
        (void)snprintf(unit, sizeof unit, " %s", units->time.name);
    if (!peri_given(time->step))
        choose_step(&self, config, gravity, unit, log);
    if (kind->stepping != PERI_ADAPTIVE_STEPS && !exact && has_fastest)
        warn_if_long(&self, time, unit, log);
}

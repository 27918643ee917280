#include "sim/choose/step.h"

#include "force/crowd.h"
#include "integrate/radau/gauss_radau.h"
#include "sim/choose/contact_step.h"
#include "sim/choose/damping.h"
#include "sim/choose/meeting_step.h"
#include "sim/choose/orbit_step.h"
#include "sim/choose/smooth_step.h"

/* Checks, checkpoints and signals wait for the end of a longest block step. A smooth system gets as
 * many steps, so that the checks see its course. */
#define FEWEST_LONGEST_STEPS 100.0

/* Without split forces, block steps take about this many for a radian. Under a tree, each step of
 * the fastest members costs a share of a whole force sum. They must save a factor, since they are
 * not symplectic; for that reason the hardest particle also gets spare levels. */
#define BLOCK_STEPS_PER_RADIAN 60.0
#define TREE_SHARE 0.5
#define LEAST_SAVING 2.0
#define SPARE_DEPTH 4.0
enum { SPARE_LEVELS = 3, MOST_LEVELS = 24 };

/* With split forces, as measured on Hernquist spheres: the cost of a longest step and of a
 * particle's own step, in those of the shared step. A level of a few particles costs little. */
#define LONGEST_STEP_COST 1.3
#define OWN_STEP_COST 3.0
#define LEAST_SPLIT_SAVING 1.5
#define COLLAPSE_SPEEDUP 30.0 /* of the steps in what a cold cloud becomes */
/* In a radian the energy drifts by the first times the cube of the accuracy, and by the second
 * times its square over the count. */
#define DRIFT_BY_LAG 0.1
#define DRIFT_BY_NOISE 60.0
#define MOST_DRIFT 3e-3
enum { SPARE_SPLIT_LEVELS = 8, ACCURACIES = 5 };
static const double accuracies[ACCURACIES] = {0.025, 0.05, 0.07, 0.1, 0.15};

/* Explicit Euler gains 2 h / t of an orbit's energy in each radian. The step aims to keep the sum
 * within a share, as long as that takes no more than so many pair forces. */
#define EULER_DRIFT 5e-3
#define EULER_PAIRS 1e9
#define EULER_OVERHEAD 50.0 /* of a step */

/* The step over the shortest damping time. Order 2 then misses the rate by 3e-5 of it. */
#define DAMPING_SHARE 0.02

typedef struct review {
    const peri_config *config;
    peri_orbit_review orbits;
    peri_smooth_needs groups; /* all infinite unless the system is smooth */
    /* For the integrator's accuracy, or for each that it might get. None unless the forces would be
     * split, and all particles are heavy. */
    peri_split_needs splits[ACCURACIES];
    size_t split_count;
    double subdivision;
    bool exact; /* nothing disturbs the conics of a Kepler map */
    char unit[PERI_UNIT_NAME_SIZE + 1];
} review;

static bool are_conics(const peri_particles *particles, const peri_gravity *gravity) {
    const peri_law *law = &gravity->setup.law;
    return peri_heavy_total(particles) + (peri_light_total(particles) > 0) <= 2 &&
           gravity->terms.count == 0 && !peri_law_is_softened(law);
}

/* The members of a stream are all at its starting point for now, which tells nothing of a density.
 */
static bool is_collisionless(const peri_config *config, const peri_particles *particles,
                             const peri_catalog *catalog, const peri_gravity *gravity) {
    for (size_t g = 0; g < catalog->group_count; g++)
        if (catalog->groups[g].streams && catalog->groups[g].count[PERI_HEAVY] > 0)
            return false;
    return peri_is_collisionless(gravity, peri_heavy_total(particles)) && !config->first_defaults &&
           peri_integrator_of(config)->stepping == PERI_PLAIN_STEPS &&
           config->time->end != config->time->start;
}

static review review_scene(const peri_config *config, const peri_particles *particles,
                           const peri_catalog *catalog, const peri_gravity *gravity) {
    const peri_time_config *time = config->time;
    const peri_integrator_kind *kind = peri_integrator_of(config);
    const bool kepler = kind->stepping == PERI_KEPLER_STEPS;
    const bool collisionless = is_collisionless(config, particles, catalog, gravity);
    /* An adaptive step comes back to `time.step` once the last force is gone, so a periapsis that
     * the integrator finds for itself must not set that. */
    const bool adapts = kind->stepping == PERI_ADAPTIVE_STEPS && gravity->setup.law.G > 0 &&
                        gravity->setup.law.exponent == 2;
    review self = {.config = config,
                   .groups = {.step = INFINITY, .bulk = INFINITY, .longest = INFINITY},
                   .subdivision =
                       kind->subdivision ? kind->subdivision(config->integrator.config) : 1,
                   .exact = kepler && are_conics(particles, gravity)};
    self.orbits = (peri_orbit_review){
        .particles = particles,
        .catalog = catalog,
        .gravity = gravity,
        .stepping = kind->stepping,
        .order = config->first_defaults ? 2 : peri_error_model_of(&config->integrator).order,
        .follows_passages = adapts || self.exact || (kepler && kind->resolves_encounters),
        .collides = config->collisions.kind,
        .smooth =
            collisionless && !config->collisions.kind && !peri_is_dominated(&particles->heavy),
        .all_conics = config->first_defaults,
        .start = time->start,
        .direction = peri_direction(time),
        .duration = fabs(time->end - time->start)};
    peri_review_orbits(&self.orbits);
    const double accuracy = peri_error_model_of(&config->integrator).accuracy;
    if (collisionless && peri_light_total(particles) == 0 &&
        peri_crowd_splits(gravity, config->collisions.kind || config->walls.count) &&
        peri_is_crowd(gravity, &particles->heavy))
        self.split_count = accuracy > 0 ? 1 : ACCURACIES;
    for (size_t k = 0; k < self.split_count; k++)
        self.splits[k].accuracy = accuracy > 0 ? accuracy : accuracies[k];
    if (collisionless)
        self.groups = peri_smooth_step(particles, catalog, gravity,
                                       (peri_step_plan){.step = self.orbits.duration,
                                                        .duration = self.orbits.duration,
                                                        .first_order = self.orbits.order == 1},
                                       self.splits, self.split_count);
    if (config->units->physical)
        (void)snprintf(self.unit, sizeof self.unit, " %s", config->units->time.name);
    return self;
}

static peri_mention mention(const review *self, const peri_orbiter *who) {
    if (who->kind == PERI_FIELDS)
        return (peri_mention){"the centre of a field"};
    if (who->kind == PERI_MEAN_FIELD)
        return (peri_mention){"the other particles"};
    return peri_catalog_mention(self->orbits.catalog, who->id, who->group);
}

static const char *other_remedies(const review *self) {
    const peri_orbit_review *orbits = &self->orbits;
    if (orbits->stepping == PERI_KEPLER_STEPS)
        return orbits->follows_passages ? "" : ", or integrator: hybrid";
    const bool has_levels = self->subdivision > 1;
    if (orbits->partner.kind == PERI_FIELDS)
        return has_levels ? ", or more integrator.levels" : "";
    return has_levels ? ", or more integrator.levels or softening" : ", or more softening";
}

static void warn_of_orbit(const review *self, const peri_log *log) {
    const peri_orbit_review *orbits = &self->orbits;
    const peri_time_config *time = self->config->time;
    /* Both of a pair have its timescale, but it is the planet that is said to orbit the star. */
    const bool swap = orbits->partner.kind == PERI_HEAVY_ORBITER &&
                      orbits->fastest.kind == PERI_HEAVY_ORBITER &&
                      orbits->fastest.mass > orbits->partner.mass;
    const peri_mention fastest = mention(self, swap ? &orbits->partner : &orbits->fastest),
                       partner = mention(self, swap ? &orbits->fastest : &orbits->partner);
    if (orbits->shortest < 1e-6 * orbits->step)
        peri_warn_at(log, time->origin, "step",
                     "%s falls straight into %s, and no step is short enough for that; give it "
                     "a sideways velocity, or set force.softening",
                     fastest.text, partner.text);
    else
        peri_warn_at(log, time->origin, "step",
                     "%g%s is too long: the orbit of %s about %s turns by a radian in %.3g%s at "
                     "its closest; use a step of %g or less%s",
                     time->step, self->unit, fastest.text, partner.text, orbits->shortest,
                     self->unit, peri_round_step(orbits->advised * self->subdivision),
                     other_remedies(self));
}

static void warn_if_long(const review *self, const peri_log *log) {
    const peri_orbit_review *orbits = &self->orbits;
    const peri_time_config *time = self->config->time;
    const double finest =
        peri_min(time->step / self->subdivision, orbits->smooth ? orbits->duration : INFINITY);
    if (orbits->stepping == PERI_ADAPTIVE_STEPS || self->exact || orbits->duration == 0)
        return;
    if (finest > orbits->longest)
        warn_of_orbit(self, log);
    else if (orbits->smooth && finest > self->groups.longest)
        peri_warn_at(log, time->origin, "step",
                     "%g%s is too long: it will change the energies in \"%s\" by over a hundredth; "
                     "use a step of %g or less, or more softening",
                     time->step, self->unit, orbits->catalog->groups[self->groups.group].name,
                     peri_round_step(self->groups.step * self->subdivision));
}

/* The step that the most demanding particle needs. */
static double finest_step(const review *self, bool in_blocks) {
    const peri_orbit_review *orbits = &self->orbits;
    if (!orbits->smooth)
        return orbits->step;
    return peri_min(peri_min(self->groups.step, orbits->duration / FEWEST_LONGEST_STEPS),
                    in_blocks ? orbits->step / SPARE_DEPTH : orbits->step);
}

/* Without split forces, a particle's block step does not heed close passages. So the longest has
 * to, unless most particles take shorter ones for their orbits anyway. */
static double longest_block_step(const review *self) {
    const peri_smooth_needs *groups = &self->groups;
    if (self->split_count == 1)
        return peri_min(self->orbits.duration / FEWEST_LONGEST_STEPS, self->splits->longest);
    const bool by_passages = groups->bulk * BLOCK_STEPS_PER_RADIAN * groups->mean_frequency < 1;
    return peri_min(self->orbits.duration / FEWEST_LONGEST_STEPS,
                    self->orbits.smooth && by_passages ? groups->bulk : INFINITY);
}

static double without_drift(const review *self, double step) {
    const peri_orbit_review *orbits = &self->orbits;
    if (!peri_error_model_of(&self->config->integrator).drifts || self->config->first_defaults)
        return step;
    const peri_particles *particles = orbits->particles;
    const double heavy = (double)peri_heavy_total(particles);
    const double pairs = (heavy + 1) * (heavy + (double)peri_light_total(particles));
    const double timescale = peri_min(orbits->shortest, 1 / self->groups.top_frequency);
    const double wanted = EULER_DRIFT / 2 * timescale * timescale / orbits->duration;
    return peri_min(step,
                    peri_max(wanted, orbits->duration * (pairs + EULER_OVERHEAD) / EULER_PAIRS));
}

static void choose_step(const review *self, double belt_step, double damping_time,
                        const peri_log *log) {
    const peri_config *config = self->config;
    const peri_orbit_review *orbits = &self->orbits;
    const double finest = finest_step(self, self->subdivision > 1), duration = orbits->duration;
    const bool found = isnormal(finest), adapts = orbits->stepping == PERI_ADAPTIVE_STEPS;
    const double longest = peri_min(finest * self->subdivision, longest_block_step(self));
    double step = duration > 0 ? duration / 1000 : 1;
    const char *source = "the length of the run";
    if (isnormal(belt_step)) {
        step = belt_step;
        source = "the planets and the bulk of the light particles";
    } else if (found) {
        step = without_drift(self, peri_max(finest, longest));
        source = peri_gravity_has(orbits->gravity, PERI_DOES_WORK) && !adapts && !orbits->smooth
                     ? "the effects and the fastest orbit that they lead to"
                 : orbits->smooth && self->groups.step < orbits->step
                     ? "the orbits and the close passages in each group"
                     : "the scene's fastest orbit";
    }
    /* It is also the step of all that lies still on a cusp, and bounds that of light particles. */
    if (adapts && peri_gravity_has(orbits->gravity, PERI_CENTRED))
        step = peri_max(step, duration / PERI_MOST_MEETINGS);
    const bool bounces = peri_config_bounces(config);
    const double contacts =
        bounces ? peri_contact_step(orbits->particles, orbits->gravity, &config->walls, duration)
                : INFINITY;
    if (isnormal(contacts) && contacts < step) {
        step = contacts;
        source = "the size of the bodies that bounce";
    }
    if (DAMPING_SHARE * damping_time < step) {
        step = DAMPING_SHARE * damping_time;
        source = "the shortest damping time of an effect";
    }
    config->time->step = peri_round_step(step);
    peri_logf(log, PERI_NOTE, "time.step is %g%s%s, chosen from %s", config->time->step, self->unit,
              found && adapts && !bounces ? " at first" : "", source);
}

static int levels_from(const review *self, double longest, int spare) {
    return 1 +
           (int)peri_min(MOST_LEVELS - 1, ceil(log2(longest / finest_step(self, true))) + spare);
}

/* At the cheapest accuracy whose drift is small, or else at the usual one. */
static peri_levels split_levels(const review *self) {
    const double duration = self->orbits.duration;
    const double frequency =
        self->groups.mean_frequency * (self->groups.collapses ? COLLAPSE_SPEEDUP : 1);
    const double radians = duration * peri_max(frequency, 1 / self->orbits.shortest);
    double least = 1 / (LEAST_SPLIT_SAVING * peri_round_step(finest_step(self, false)));
    const double count = (double)peri_heavy_total(self->orbits.particles);
    peri_levels best = {.count = 1};
    for (size_t k = 0; k < self->split_count; k++) {
        const double accuracy = self->splits[k].accuracy;
        const double drift =
            accuracy * accuracy * (DRIFT_BY_LAG * accuracy + DRIFT_BY_NOISE / count);
        if (k > 0 && drift * radians > MOST_DRIFT)
            break;
        const double longest =
            peri_round_step(peri_min(self->splits[k].longest, duration / FEWEST_LONGEST_STEPS));
        const double sums_per_time = LONGEST_STEP_COST / longest +
                                     OWN_STEP_COST * frequency / (PERI_BLOCK_STEP_SHARE * accuracy);
        if (sums_per_time < least) {
            least = sums_per_time;
            best = (peri_levels){levels_from(self, longest, SPARE_SPLIT_LEVELS), accuracy};
        }
    }
    return best;
}

peri_levels peri_choose_levels(const peri_config *config, const peri_particles *particles,
                               const peri_catalog *catalog, const peri_gravity *gravity) {
    if (peri_given(config->time->step) || !is_collisionless(config, particles, catalog, gravity))
        return (peri_levels){.count = 1};
    const review self = review_scene(config, particles, catalog, gravity);
    if (self.split_count)
        return split_levels(&self);
    const double bulk = peri_min(self.groups.bulk, self.orbits.duration / FEWEST_LONGEST_STEPS);
    const double frequency = self.groups.mean_frequency +
                             (gravity->kind->pairwise ? 0 : TREE_SHARE * self.groups.top_frequency);
    const double sums_per_time = 1 / bulk + BLOCK_STEPS_PER_RADIAN * frequency;
    const bool pays = LEAST_SAVING * sums_per_time * finest_step(&self, false) < 1;
    return (peri_levels){.count = pays ? levels_from(&self, bulk, SPARE_LEVELS) : 1};
}

peri_status peri_review_step(const peri_config *config, const peri_particles *particles,
                             const peri_catalog *catalog, const peri_gravity *gravity,
                             const peri_schedule *schedule, double belt_step, const peri_log *log,
                             peri_error *error) {
    peri_time_config *time = config->time;
    if (peri_has_light_tolerance(&config->integrator) && peri_heavy_total(particles) == 0 &&
        !peri_given(time->step) && time->end != time->start) {
        time->step = peri_round_step(peri_meeting_step(
            particles, gravity, fabs(time->end - time->start), schedule->count[PERI_LIGHT] > 0));
        peri_logf(log, PERI_NOTE,
                  "time.step is %g%s%s; each particle takes steps of its own within that",
                  time->step, config->units->physical ? " " : "",
                  config->units->physical ? config->units->time.name : "");
        return PERI_OK;
    }
    const review self = review_scene(config, particles, catalog, gravity);
    PERI_TRY(peri_comm_status(particles->heavy.comm, error));
    peri_damping damping = {INFINITY, NULL};
    /* An adaptive method finds its own steps for any damping. A step is chosen for all particles,
     * but refused only for those whose place is known. */
    const peri_schedule *doubtful = peri_given(time->step) ? schedule : &(peri_schedule){0};
    if (self.orbits.stepping != PERI_ADAPTIVE_STEPS)
        PERI_TRY(peri_shortest_damping(gravity, particles, catalog, doubtful, time->start, &damping,
                                       error));
    if (!peri_given(time->step))
        choose_step(&self, belt_step, damping.time, log);
    if (damping.term && time->step > damping.time)
        return PERI_REJECT(error, time->origin, "step",
                           "%g%s is longer than the %.3g%s in which the effect %s changes a "
                           "velocity; use a step of %g or less, or integrator: gauss-radau",
                           time->step, self.unit, damping.time, self.unit,
                           damping.term->kind->info.name,
                           peri_round_step(DAMPING_SHARE * damping.time));
    if (!isnormal(belt_step))
        warn_if_long(&self, log);
    return PERI_OK;
}

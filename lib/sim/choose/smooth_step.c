#include "sim/choose/smooth_step.h"

#include "check/accuracy/collisionless.h"
#include "force/crowd.h"
#include "force/terms/fields/timescale.h"

/* The error that the chosen step aims at, for this share of each group, and the check's limit. */
#define AIM 3e-3
#define AIMED_QUANTILE 0.75
#define USUAL_LIMIT 1e-2

/* The total energy weighs a group by its mass, and its dense centre more than a sample does. So the
 * heating of a group that has all the mass counts this many times more. */
#define TOTAL_ENERGY_MARGIN 12.0

/* Stricter for single bodies, which may later go where the acceleration is stronger. */
#define AIM_OF_BODIES 1e-3

/* Steps for the dynamical time at the deepest point of a collapse, and for a radian at periapsis in
 * the fields, which is foreseen down to a share of the present distance. */
#define STEPS_PER_BOUNCE 4.0
#define STEPS_PER_FIELD_RADIAN 5.0
#define DEEPEST_IN_FIELDS 0.05
#define DEEP_COLLAPSE 0.5 /* of the radius */

/* Large scenes leave out the later groups: this many pairs take about a second. */
#define PAIR_BUDGET 1e8
enum { LEAST_MEMBERS = 8 * PERI_SAMPLE_SIZE };

/* The step for what has yet to come: a cold collapse, and the periapsis in the fields. */
static double foreseen_step(const peri_surroundings *around, const peri_gravity *gravity,
                            double duration) {
    /* The error counts against the energy at the start, which is less by the contraction. */
    const double contraction = duration > 0.5 * around->free_fall ? around->contraction : 1;
    const double bounce = around->free_fall * contraction * contraction / (1 - contraction);
    const double fields = peri_fields_timescale(&gravity->fields, gravity->setup.law.G,
                                                around->state, DEEPEST_IN_FIELDS);
    return peri_min(bounce / STEPS_PER_BOUNCE, fields / STEPS_PER_FIELD_RADIAN);
}

static double step_of_group(const peri_group_sample *sample, const peri_gravity *gravity,
                            peri_step_plan plan, double mass_share) {
    double steps[PERI_SAMPLE_SIZE];
    for (size_t i = 0; i < sample->count; i++)
        steps[i] = foreseen_step(&sample->items[i], gravity, plan.duration);
    if (sample->count > 0)
        plan.step =
            peri_min(plan.step, peri_quantile(steps, sample->count,
                                              peri_lists_bodies(sample) ? 0 : 1 - AIMED_QUANTILE));
    plan.margin = TOTAL_ENERGY_MARGIN * mass_share;
    return peri_step_within(sample, plan, AIMED_QUANTILE,
                            peri_lists_bodies(sample) ? AIM_OF_BODIES : AIM);
}

typedef struct mass_job {
    const peri_columns *heavy;
    int32_t group;
} mass_job;

static void mass_terms(const void *context, size_t row, double *terms) {
    const mass_job *job = context;
    terms[0] = job->heavy->group[row] == job->group ? job->heavy->mass[row] : 0;
    terms[1] = job->heavy->mass[row];
}

/* Block steps see to a periapsis by themselves. */
static void bound_split(peri_split_needs *split, const peri_group_sample *sample,
                        peri_step_plan plan, double mass_share) {
    plan.step = split->longest;
    plan.margin = TOTAL_ENERGY_MARGIN * mass_share;
    plan.accuracy = split->accuracy;
    plan.close_angle = peri_close_angle(split->accuracy);
    split->longest = peri_step_within(sample, plan, AIMED_QUANTILE,
                                      peri_lists_bodies(sample) ? AIM_OF_BODIES : AIM);
}

static bool collapses(const peri_group_sample *sample, double duration) {
    size_t falling = 0;
    for (const peri_surroundings *around = sample->items; around < sample->items + sample->count;
         around++)
        falling += duration > 0.5 * around->free_fall && around->contraction < DEEP_COLLAPSE;
    return !peri_lists_bodies(sample) && 2 * falling > sample->count;
}

static double mass_share(const peri_columns *heavy, int32_t group) {
    double masses[2]; /* of the group, and of all */
    peri_sum_columns(masses, 2, 0, heavy, mass_terms, &(mass_job){heavy, group});
    return masses[1] > 0 ? masses[0] / masses[1] : 0;
}

static void add_frequencies(peri_smooth_needs *needs, const peri_group_sample *sample,
                            const peri_particles *particles) {
    const double all = (double)(peri_heavy_total(particles) + peri_light_total(particles));
    for (size_t i = 0; i < sample->count && !peri_lists_bodies(sample); i++) {
        const double frequency = 1 / sample->items[i].free_fall;
        needs->mean_frequency += frequency * (double)sample->members / (double)sample->count / all;
        needs->top_frequency = peri_max(needs->top_frequency, frequency);
    }
}

peri_smooth_needs peri_smooth_step(const peri_particles *particles, const peri_catalog *catalog,
                                   const peri_gravity *gravity, peri_step_plan plan,
                                   peri_split_needs *splits, size_t count) {
    for (size_t k = 0; k < count; k++)
        splits[k].longest = plan.step;
    peri_smooth_needs needs = {.step = plan.step, .bulk = plan.step, .longest = plan.step};
    const double most = peri_max(LEAST_MEMBERS, PAIR_BUDGET / (double)peri_heavy_total(particles));
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        double members = 0;
        for (int32_t group = 0; (size_t)group < catalog->group_count && members < most; group++) {
            if (catalog->groups[group].count[role] == 0)
                continue;
            peri_group_sample sample;
            peri_sample_group(&sample, particles, catalog, gravity, group, role);
            members += (double)sample.count;
            const double share = role == PERI_HEAVY ? mass_share(&particles->heavy, group) : 0;
            const double step = step_of_group(&sample, gravity, plan, share);
            for (size_t k = 0; k < count && role == PERI_HEAVY; k++)
                bound_split(&splits[k], &sample, plan, share);
            const double longest =
                peri_step_within(&sample, plan, PERI_JUDGED_QUANTILE, USUAL_LIMIT);
            needs.step = peri_min(needs.step, step);
            needs.collapses |= collapses(&sample, plan.duration);
            if (role == PERI_HEAVY && !peri_lists_bodies(&sample))
                needs.bulk = peri_min(needs.bulk, step);
            add_frequencies(&needs, &sample, particles);
            if (longest < needs.longest) {
                needs.longest = longest;
                needs.group = group;
            }
        }
    }
    return needs;
}

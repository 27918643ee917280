#include "sim/choose/heaviest_pair.h"

#include "check/measure/step_error.h"
#include "model/copies.h"

/* A group has a mass function if a member has this many times the mean mass. The steps for a radian
 * of its heaviest pair keep the total energy to about 2e-3. */
#define UNEQUAL_MASS_RATIO 3.0
#define STEPS_PER_PAIR_RADIAN 5.0
#define MOST_PAIR_SHARE 10.0

typedef struct members {
    const peri_columns *heavy;
    int32_t group;
    peri_portion span;
    peri_state centre;
} members;

static void kinetic_term(const void *context, size_t offset, double *term) {
    const members *self = context;
    const size_t row = self->span.first + offset;
    const peri_vec3 v = peri_sub(peri_get(self->heavy->v, row), self->centre.v);
    *term =
        self->heavy->group[row] == self->group ? 0.5 * self->heavy->mass[row] * peri_dot(v, v) : 0;
}

/* Apart from the row `without`. */
static peri_particle heaviest_of(const members *self, size_t without) {
    const peri_columns *heavy = self->heavy;
    size_t best = PERI_NO_ROW;
    double mass = -1;
    for (size_t row = self->span.first; row < self->span.first + self->span.count; row++)
        if (heavy->mass[row] > mass && heavy->group[row] == self->group && row != without) {
            best = row;
            mass = heavy->mass[row];
        }
    return peri_best_particle(heavy, best, mass);
}

/* The error of the energy goes as (h / t)^2 times the pair's share of the group's energy. */
static double step_of_group(members *self, size_t count, const peri_law *law) {
    const peri_particle first = heaviest_of(self, PERI_NO_ROW);
    const double total = peri_group_barycentre(self->heavy, self->group, self->span, &self->centre);
    if (!(first.mass * (double)count > UNEQUAL_MASS_RATIO * total && law->G > 0))
        return INFINITY;
    const peri_particle second = heaviest_of(self, first.row);
    const double core = peri_law_softening(law, law->by_group ? law->by_group[self->group]
                                                              : first.radius + second.radius);
    if (!(core > 0))
        return INFINITY;
    double kinetic;
    peri_sum_exactly(&kinetic, 1, self->heavy->comm, self->span.count, kinetic_term, self);
    const double radian = core * sqrt(core / (law->G * (first.mass + second.mass)));
    const double share =
        peri_min(law->G * first.mass * second.mass / core / kinetic, MOST_PAIR_SHARE);
    return radian / sqrt(share) / STEPS_PER_PAIR_RADIAN;
}

double peri_heaviest_pair_step(const peri_columns *heavy, const peri_catalog *catalog,
                               const peri_law *law) {
    enum { AT_ONCE = 1024 };
    peri_portion spans[AT_ONCE];
    double step = INFINITY;
    for (size_t g = 0; g < catalog->group_count; g++) {
        const size_t count = catalog->groups[g].count[PERI_HEAVY];
        if (g % AT_ONCE == 0)
            peri_group_spans(heavy, g, AT_ONCE, spans);
        if (count > PERI_FEW_MEMBERS)
            step = peri_min(step,
                            step_of_group(&(members){heavy, (int32_t)g, .span = spans[g % AT_ONCE]},
                                          count, law));
    }
    return step;
}

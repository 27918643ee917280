#include "sim/choose/pulls.h"

#include "base/parallel.h"

enum { ACCELERATION, TIDE, REACH, SUMS, RANKED = REACH };

typedef struct sums {
    double totals[SUMS], best[RANKED];
    size_t rows[RANKED]; /* of the largest terms */
} sums;

static void offer(sums *sum, int kind, double term, size_t row) {
    if (term > sum->best[kind]) {
        sum->best[kind] = term;
        sum->rows[kind] = row;
    }
}

/* Also writes the terms from `first` on into `blocks`, unless that is NULL. */
static void add_rows(const review *self, const particle *own, size_t first, size_t end, sums *sum,
                     double (*blocks)[PERI_EXACT_BLOCK]) {
    const peri_columns *heavy = &self->particles->heavy;
    const peri_law *law = &self->gravity->setup.law;
    const peri_group *groups = self->catalog->groups;
    const double own_size = size_of(self, own);
    for (size_t row = first; row < end; row++) {
        const peri_state pair = peri_relative(own->state, peri_state_of(heavy, row));
        const double r2 = peri_dot(pair.x, pair.x), gm = pair_gm(self, own, heavy->mass[row]);
        const double size = peri_law_join(law, own_size, peri_law_size(law, heavy, row));
        /* The members of a stream share one starting point, but are never there together. */
        if ((is_heavy(own) && own->index == peri_index_of(heavy, row)) ||
            (groups[own->group].streams && groups[heavy->group[row]].streams) ||
            (r2 == 0 && peri_law_softening(law, size) == 0 && law->exponent > -1))
            continue;
        const peri_pair force = peri_law_pair(law, r2, size);
        const double strength = fabs(law->G) * heavy->mass[row] * force.weight;
        const double terms[SUMS] = {strength * sqrt(r2), strength, strength * r2};
        for (int k = 0; k < SUMS; k++)
            *(blocks ? &blocks[k][row - first] : &sum->totals[k]) += terms[k];
        offer(sum, ACCELERATION, terms[ACCELERATION], row);
        if (0.5 * peri_dot(pair.v, pair.v) + gm * force.potential < 0)
            offer(sum, TIDE, strength, row);
    }
}

enum { PART_ROWS = 8192 };

typedef struct pulls_job {
    const review *self;
    const particle *own;
    size_t count;
    sums *found;
    peri_exact_sum (*exact)[SUMS];
} pulls_job;

/* Equal terms may come in any order, since neither dominates. */
static void add_part(void *context, size_t item) {
    const pulls_job *job = context;
    const size_t which = item % job->count, start = item / job->count * PART_ROWS;
    const size_t rows = job->self->particles->heavy.count;
    sums sum = {0};
    peri_exact_sum exact[SUMS] = {0};
    for (size_t first = start; first < rows && first < start + PART_ROWS;
         first += PERI_EXACT_BLOCK) {
        const size_t count = rows - first < PERI_EXACT_BLOCK ? rows - first : PERI_EXACT_BLOCK;
        double blocks[SUMS][PERI_EXACT_BLOCK] = {0};
        add_rows(job->self, &job->own[which], first, first + count, &sum, blocks);
        for (int k = 0; k < SUMS; k++)
            peri_exact_add_block(&exact[k], blocks[k], count);
    }
#pragma omp critical(peri_pulls)
    for (int k = 0; k < SUMS; k++) {
        peri_exact_merge(&job->exact[which][k], &exact[k]);
        if (k < RANKED)
            offer(&job->found[which], k, sum.best[k], sum.rows[k]);
    }
}

/* Apart, so that runs of a few bodies do not have these sums on their stacks. */
static __attribute__((noinline)) void sum_exactly(const review *self, const particle *own,
                                                  size_t count, sums *found) {
    const peri_columns *heavy = &self->particles->heavy;
    peri_exact_sum exact[MOST_PULLED][SUMS] = {0};
    peri_parallel(count * (1 + heavy->count / PART_ROWS),
                  30 * peri_min(PART_ROWS, (double)heavy->count), add_part,
                  &(pulls_job){self, own, count, found, exact});
    peri_comm_sum_exactly(heavy->comm, (void *)exact, count * SUMS);
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < SUMS; k++)
            found[i].totals[k] = peri_exact_total(&exact[i][k]);
}

void peri_pulls_on(const review *self, const particle *own, size_t count, pulls *found) {
    const peri_columns *heavy = &self->particles->heavy;
    sums all[MOST_PULLED] = {0};
    if (peri_columns_total(heavy) > PERI_FEW_TERMS)
        sum_exactly(self, own, count, all);
    else
        for (size_t i = 0; i < count; i++)
            add_rows(self, &own[i], 0, heavy->count, &all[i], NULL);
    size_t rows[MOST_PULLED * RANKED];
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < RANKED; k++)
            rows[i * RANKED + k] =
                all[i].best[k] > 0.5 * all[i].totals[k] ? all[i].rows[k] : PERI_NO_ROW;
    peri_particle dominant[MOST_PULLED * RANKED];
    peri_share_particles(heavy->comm, heavy, rows, count * RANKED, dominant);
    for (size_t i = 0; i < count; i++)
        found[i] = (pulls){all[i].totals[ACCELERATION], all[i].totals[REACH],
                           dominant[i * RANKED + ACCELERATION], dominant[i * RANKED + TIDE]};
}

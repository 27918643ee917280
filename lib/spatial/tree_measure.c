/* Chooses the origin and the scales of a tree. They depend on the set of particles alone, and not
 * on their order or on the ranks that hold them. */
#include "spatial/tree_builder.h"

#include "base/parallel.h"
#include "comm/reduce.h"
#include "model/float_split.h"

#include <gsl/gsl_statistics_double.h>

/* The scaled size of the scene. 1 / r^3 then fits a float from far below what a double resolves. */
#define SCENE_SIZE 0x1p20

enum { MEASURE_COST = 10 }; /* of a particle, as peri_parallel counts it */

enum { SAMPLE_SIZE = 31 };

typedef struct sampled {
    uint64_t hash;
    double x[3];
} sampled;

/* The positions with the lowest hashes, in ascending order. */
typedef struct sample {
    size_t count;
    sampled items[SAMPLE_SIZE];
} sample;

static void offer(sample *self, const sampled *item) {
    size_t at = self->count;
    for (; at > 0; at--) {
        const sampled *before = &self->items[at - 1];
        if (before->hash < item->hash)
            break;
        /* NOLINTNEXTLINE: ties go by the bits, which order -0.0 and NaN too */
        if (before->hash == item->hash && memcmp(before->x, item->x, sizeof item->x) <= 0)
            break;
        if (at < SAMPLE_SIZE)
            self->items[at] = *before;
    }
    if (at < SAMPLE_SIZE)
        self->items[at] = *item;
    self->count += self->count < SAMPLE_SIZE;
}

/* Upper bounds: the box's, with the lower ones negated, and likewise the masses'. */
enum { LEAST = 0, MOST = 3, LIGHTEST = 6, HEAVIEST, BOUNDS };

typedef struct measuring {
    const peri_columns *heavy;
    uint64_t highest_hash; /* that is offered */
    double bounds[BOUNDS];
    sample sample;
} measuring;

/* `most` is infinite where a value is not finite. */
static void find_range(const double *values, size_t count, double *least, double *most) {
    enum { LANES = 8 };
    double lows[LANES], highs[LANES], sums[LANES] = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        lows[lane] = highs[lane] = values[0];
    const size_t whole = count - count % LANES;
    for (size_t i = 0; i < whole; i += LANES)
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            lows[lane] = peri_min(lows[lane], values[i + lane]);
            highs[lane] = peri_max(highs[lane], values[i + lane]);
            sums[lane] += 0 * values[i + lane];
        }
    *least = *most = values[0];
    for (size_t lane = 0; lane < LANES; lane++) {
        const double rest = values[whole + lane < count ? whole + lane : 0];
        *least = peri_min(*least, peri_min(lows[lane], rest));
        *most =
            sums[lane] + 0 * rest == 0 ? peri_max(*most, peri_max(highs[lane], rest)) : INFINITY;
    }
}

static void sample_rows(const measuring *job, size_t first, size_t end, sample *own) {
    const double *x = job->heavy->x[0], *y = job->heavy->x[1], *z = job->heavy->x[2];
    const uint64_t highest = job->highest_hash;
    for (size_t i = first; i < end; i++) {
        const double mixed = x[i] + 0.7548776662 * y[i] + 0.5698402910 * z[i];
        uint64_t hash;
        memcpy(&hash, &mixed, sizeof hash);
        hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
        if (hash <= highest)
            offer(own, &(sampled){hash, {x[i], y[i], z[i]}});
    }
}

static void measure_piece(void *context, size_t first, size_t end) {
    measuring *job = context;
    double bounds[BOUNDS];
    for (int k = 0; k < 3; k++)
        find_range(job->heavy->x[k] + first, end - first, &bounds[LEAST + k], &bounds[MOST + k]);
    find_range(job->heavy->mass + first, end - first, &bounds[LIGHTEST], &bounds[HEAVIEST]);
    sample own;
    own.count = 0;
    sample_rows(job, first, end, &own);
#pragma omp critical(peri_tree_measure)
    {
        for (int k = 0; k < BOUNDS; k++)
            job->bounds[k] =
                peri_max(job->bounds[k], k < MOST || k == LIGHTEST ? -bounds[k] : bounds[k]);
        for (size_t i = 0; i < own.count; i++)
            offer(&job->sample, &own.items[i]);
    }
}

static measuring measure(const peri_columns *heavy, uint64_t highest_hash) {
    measuring job = {.heavy = heavy, .highest_hash = highest_hash};
    for (int k = 0; k < BOUNDS; k++)
        job.bounds[k] = -INFINITY;
    peri_parallel_ranges(heavy->count, PERI_TASK_SIZE + heavy->count / PERI_MAX_PIECES,
                         MEASURE_COST, measure_piece, &job);
    peri_comm_max(heavy->comm, job.bounds, BOUNDS);
    const sample own = job.sample;
    size_t count;
    const sampled *all =
        peri_comm_allgather(heavy->comm, own.items, own.count, sizeof *all, &count);
    job.sample.count = 0;
    for (size_t i = 0; i < count; i++)
        offer(&job.sample, &all[i]);
    return job;
}

/* With a median, the origin and so the finest digits stay with the bulk if a particle escapes. */
static double median_of(const sample *self, int k) {
    double values[SAMPLE_SIZE];
    for (size_t i = 0; i < self->count; i++)
        values[i] = isfinite(self->items[i].x[k]) ? self->items[i].x[k] : 0;
    return gsl_stats_median(values, 1, self->count);
}

bool peri_tree_measure(peri_tree_builder *builder, const peri_columns *heavy, double length) {
    peri_tree *tree = builder->tree;
    builder->sources = (peri_tree_sources){.own = heavy->count,
                                           .x = {heavy->x[0], heavy->x[1], heavy->x[2]},
                                           .mass = heavy->mass,
                                           .group = heavy->group,
                                           .index = heavy->index};
    builder->any_coincident = false;
    const size_t total = tree->total = peri_columns_total(heavy);
    tree->first = tree->cell_count = 0;
    tree->count = tree->point_count = heavy->count;
    if (total == 0)
        return true;
    /* Few hashes are low enough to matter, but coincident particles may all miss that bound. */
    const size_t offered = 3 * (size_t)SAMPLE_SIZE;
    measuring job = measure(heavy, total > offered ? UINT64_MAX / total * offered : UINT64_MAX);
    if (job.sample.count < SAMPLE_SIZE && total > offered)
        job = measure(heavy, UINT64_MAX);
    double extent = 0;
    for (int k = 0; k < 3; k++) {
        tree->origin[k] = median_of(&job.sample, k);
        builder->box.least[k] = -job.bounds[LEAST + k];
        builder->box.most[k] = job.bounds[MOST + k];
        extent += builder->box.most[k] - builder->box.least[k];
    }
    builder->heaviest = job.bounds[HEAVIEST];
    builder->equal_masses = -job.bounds[LIGHTEST] == builder->heaviest;
    tree->length_scale = SCENE_SIZE * peri_normaliser(peri_max(length, extent));
    tree->mass_scale = peri_normaliser(builder->heaviest * (double)total);
    return isfinite(extent);
}

/* The check `force_error`: compares an approximate force with direct sums on a random sample. */
#include "check/check.h"

#include "base/parallel.h"
#include "base/random.h"
#include "check/measure/direct_sums.h"
#include "model/divided.h"

#include <stdlib.h>

#define PERCENTILE 0.99
#define USUAL_LIMIT 1e-2
/* A sample's percentile scatters about the true one, which may lie at the method's tolerance. */
#define TOLERANCE_MARGIN 1.5

/* By default the check draws this many particles for each step since the last check, and at most
 * this share of the heavy ones. Each costs a direct sum, and a step costs at least 70. */
#define SAMPLES_PER_STEP 3.0
#define SAMPLED_SHARE (1.0 / 64)

/* Errors are counted in bins of 2.2%. The first bin counts as 0, and the last has all above it. */
enum { BINS_PER_OCTAVE = 32, LOWEST_OCTAVE = -60, BINS = 80 * BINS_PER_OCTAVE };

/* Bounds on the rounding of a direct sum, which allows for terms that cancel, and of adding the
 * fields to it. */
#define SUM_ROUNDING 0x1p-36
#define FIELD_ROUNDING 0x1p-48

typedef struct force_error_config {
    const peri_origin *origin;
    double limit;
    int64_t samples;
} force_error_config;

static const peri_param params[] = {
    {PERI_LIMIT_KEY(force_error_config, NULL,
                    "The largest error that passes. Left out: 1.5 times force.tolerance, which "
                    "allows for the scatter of a sample, or 1e-2 for a method without one.")},
    {PERI_KEY(INTEGER, force_error_config, samples), .range = PERI_POSITIVE, .fallback = "1000",
     .doc = "About how many heavy particles, and as many light ones, are drawn at each check. An "
            "`optional` check draws at most 3 for each step since the last."},
    {0},
};

typedef struct force_error {
    peri_direct_sums direct;
    int64_t round;
    int64_t (*counts)[BINS]; /* by peri_role, over all checks so far */
} force_error;

static const char *why_unable(const peri_gravity *gravity, bool optional) {
    if (gravity->kind->inert)
        return "particles do not pull each other";
    const peri_force_kind *kind = gravity->kind;
    if ((kind->pairwise || (optional && kind->keeps_all && kind->keeps_all(&gravity->setup))) &&
        (gravity->setup.precision == PERI_DOUBLE || gravity->setup.law.exponent != 2))
        return "the force is the exact sum itself";
    return NULL;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* They are large, and most runs never need them. */
static peri_status require_counts(peri_check *check, peri_error *error) {
    force_error *self = check->own;
    if (!self->counts)
        PERI_NEED(self->counts = peri_arena_alloc(check->arena, 2, sizeof *self->counts, error));
    return PERI_OK;
}

static peri_status start(peri_check *check, peri_error *error) {
    const force_error_config *config = check->config;
    const peri_gravity *gravity = check->context->gravity;
    const peri_particles *particles = check->context->particles;
    force_error *self = check->own;
    check->limit = gravity->kind->tolerance
                       ? TOLERANCE_MARGIN * gravity->kind->tolerance(gravity->setup.config)
                       : USUAL_LIMIT;
    if (peri_given(config->limit))
        check->limit = config->limit;
    check->unable = why_unable(gravity, check->optional);
    /* Accurate forces say little about the steps, so by default this check makes no run pass. */
    check->covers[PERI_HEAVY] = check->covers[PERI_LIGHT] = !check->optional;
    if (check->unable)
        return PERI_OK;
    PERI_TRY(require_counts(check, error));
    /* No draw comes near twice its expected size plus 64. */
    const size_t total = peri_heavy_total(particles) + peri_light_total(particles);
    const double capacity = peri_min(2 * (double)config->samples + 64, (double)total);
    return peri_direct_sums_create(&self->direct, gravity, particles, (size_t)capacity, error);
}

static double sample_size(const peri_check *check, double time) {
    const peri_check_context *context = check->context;
    const double most = (double)((const force_error_config *)check->config)->samples;
    if (!check->optional)
        return most;
    const double rounds = (double)((const force_error *)check->own)->round + 1;
    const double steps = (time - context->start) / context->step / rounds;
    const double rate = peri_min(SAMPLES_PER_STEP, SAMPLED_SHARE * (double)context->heavy_at_start);
    return peri_min(most, peri_max(PERI_LANES, rate * steps));
}

typedef struct draw {
    const force_error *self;
    const uint64_t *ids;
    peri_stream stream;
    double chance;
    size_t *count;
} draw;

static void draw_range(const void *context, size_t first, size_t end) {
    const draw job = *(const draw *)context;
    for (size_t row = first; row < end; row++) {
        if (!(peri_uniform(job.stream, job.ids[row], (uint64_t)job.self->round) < job.chance))
            continue;
        size_t place;
#pragma omp atomic capture
        place = (*job.count)++;
        if (place < job.self->direct.capacity)
            job.self->direct.rows[place] = (uint32_t)row;
    }
}

static int ascending(const void *left, const void *right) {
    const uint32_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

static size_t draw_rows(const peri_check *check, const peri_columns *columns, double chance) {
    const force_error *self = check->own;
    const peri_stream stream = peri_stream_of(check->context->seed, "checks.force_error");
    size_t count = 0;
    peri_for_rows(smaller(columns->count, UINT32_MAX), draw_range,
                  &(draw){self, columns->id, stream, chance, &count});
    count = smaller(count, self->direct.capacity);
    qsort(self->direct.rows, count, sizeof *self->direct.rows, ascending);
    return count;
}

static size_t bin_of(double error) {
    const double place = BINS_PER_OCTAVE * (log2(error) - LOWEST_OCTAVE);
    return (size_t)peri_max(0, peri_min(BINS - 1, ceil(place)));
}

typedef struct job {
    force_error *self;
    const peri_force_snapshot *forces;
    peri_role role;
} job;

static peri_columns chunk_of(const peri_direct_sums *direct, size_t chunk) {
    const size_t first = chunk * PERI_LANES;
    return peri_columns_slice(&direct->targets, first, smaller(direct->own - first, PERI_LANES));
}

static void accelerate_chunk(void *context, size_t chunk) {
    const job *work = context;
    const peri_force_snapshot *forces = work->forces;
    const peri_columns tile = chunk_of(&work->self->direct, chunk);
    uint32_t rows[PERI_LANES];
    for (size_t i = 0; i < tile.count; i++)
        rows[i] = (uint32_t)i;
    peri_gathered buffer;
    const peri_columns method = peri_rows_gather(&buffer, &tile, rows, tile.count);
    forces->gravity->kind->accelerate_light(forces->instance, &method, NULL);
    peri_add_all_fields(forces, &method, NULL);
    peri_rows_scatter(&method, &tile, rows);
}

/* Counts this rank's errors, and marks those whose bin the rounding of a sum may decide. */
static void compare(const job *work, int64_t counts[BINS]) {
    const peri_direct_sums *direct = &work->self->direct;
    memset(counts, 0, BINS * sizeof *counts);
    for (size_t first = 0; first < direct->own; first += PERI_LANES) {
        const peri_columns method = chunk_of(direct, first / PERI_LANES);
        peri_tile room = {0};
        const peri_columns exact = peri_tile_view(&room, &method);
        for (size_t i = 0; i < method.count; i++) {
            peri_put(exact.x, i, peri_get(method.x, i));
            peri_put(exact.a, i, direct->sums[first + i]);
        }
        /* The method's values come with the fields, which cancel in the difference. */
        peri_add_all_fields(work->forces, &exact,
                            work->role == PERI_HEAVY ? direct->rows + first : NULL);
        for (size_t i = 0; i < method.count; i++) {
            const double mutual = peri_norm(direct->sums[first + i]);
            const double miss = peri_norm(peri_sub(peri_get(method.a, i), peri_get(exact.a, i)));
            const double slack =
                SUM_ROUNDING + FIELD_ROUNDING * peri_norm(peri_get(exact.a, i)) / mutual;
            direct->doubtful[first + i] =
                !(miss < 0.5 * mutual) ||
                bin_of(peri_max(0, miss / mutual - slack)) != bin_of(miss / mutual + slack);
            if (mutual != 0)
                counts[bin_of(miss / mutual)]++;
        }
    }
}

/* The upper edge of the bin that holds the percentile, or NaN without a sample. A `cautious` value
 * is lowered until the true one lies below it in fewer than one sample of 10,000. */
static double percentile(const int64_t counts[BINS], bool cautious) {
    int64_t total = 0, below = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        total += counts[bin];
    const double allowance = cautious ? 2 + 4 * sqrt((1 - PERCENTILE) * (double)total) : 0;
    const double rank = peri_max(1, PERCENTILE * (double)total - allowance);
    for (size_t bin = 0; total > 0 && bin < BINS; bin++) {
        below += counts[bin];
        if ((double)below >= rank)
            return bin ? exp2(LOWEST_OCTAVE + (double)bin / BINS_PER_OCTAVE) : 0;
    }
    return NAN;
}

/* Ranks would round the direct sums in their own way, so wherever they could divide the particles,
 * no bin is left to that rounding. */
static void count_errors(peri_check *check, const peri_measurement *now, peri_role role,
                         double chance) {
    force_error *self = check->own;
    job work = {self, &now->frame, role};
    peri_columns sources = *now->moment.heavy, columns = *now->moment.light;
    if (now->frame.pulling)
        sources.mass = now->frame.pulling;
    if (role == PERI_HEAVY) {
        const peri_columns measured = peri_measured_heavy(now);
        columns = peri_without_effects(&now->frame, &measured);
    } else if (sources.comm) {
        columns = peri_measured_light(now);
    }
    peri_comm *comm = role == PERI_HEAVY ? sources.comm : now->comm;
    peri_direct_sums_take(&self->direct, &sources, role, &columns,
                          draw_rows(check, &columns, chance), comm);
    if (role == PERI_LIGHT && !sources.comm)
        peri_parallel(peri_padded(self->direct.own) / PERI_LANES,
                      (double)(smaller(sources.count, PERI_FEWEST_DIVIDED) + 1) * PERI_LANES,
                      accelerate_chunk, &work);
    int64_t counts[BINS];
    compare(&work, counts);
    if (now->gravity->kind->decompose && peri_columns_total(&sources) >= PERI_FEWEST_DIVIDED &&
        peri_direct_sums_settle(&self->direct))
        compare(&work, counts);
    peri_comm_sum(comm, counts, BINS);
    for (size_t bin = 0; bin < BINS; bin++)
        self->counts[role][bin] += counts[bin];
}

static double sample_role(peri_check *check, const peri_measurement *now, peri_role role) {
    const force_error *self = check->own;
    const size_t total = role == PERI_HEAVY ? peri_columns_total(now->moment.heavy)
                                            : peri_light_total(check->context->particles);
    const double chance = sample_size(check, now->moment.time) / (double)total;
    if (total)
        count_errors(check, now, role, chance);
    return percentile(self->counts[role], check->optional && chance < 1);
}

/* Checks fall on steps, where the light particles are up to date. */
static void measure(peri_check *check, const peri_measurement *now) {
    force_error *self = check->own;
    const double heavy = sample_role(check, now, PERI_HEAVY);
    peri_check_set(check, fmax(heavy, sample_role(check, now, PERI_LIGHT)), now->moment.time,
                   PERI_NOBODY, PERI_NOBODY);
    self->round++;
    if (peri_check_is_past_limit(check))
        (void)snprintf(check->advice, sizeof check->advice, "use %s",
                       check->context->gravity->kind->keeps_all
                           ? "a lower force.threshold, or force.method: auto"
                           : "force: {method: direct, precision: double}");
}

static peri_status state(peri_check *check, peri_archive *archive, peri_error *error) {
    force_error *self = check->own;
    const char *scope = check->kind->info.name;
    PERI_TRY(peri_archive_integer(archive, scope, "round", &self->round, error));
    PERI_TRY(require_counts(check, error));
    return archive->field(archive, scope, "counts", PERI_I64, self->counts, 2 * (size_t)BINS,
                          error);
}

static void destroy(peri_check *check) {
    peri_direct_sums_free(&((force_error *)check->own)->direct);
}

const peri_check_kind peri_check_force_error = {
    .info =
        {.name = "force_error",
         .doc = "The 99th percentile of the force method's relative error against exact sums, over "
                "the samples of all checks so far; of heavy or of light particles, whichever is "
                "worse. Unless the spec names it, it is reported only if the force is approximate.",
         .table = {PERI_LIMIT_TABLE(force_error_config, params)},
         .fallback = "on"},
    .own_size = sizeof(force_error),
    .unmeasured = "no particle that was drawn feels another",
    .rarely_applies = true,
    .start = start,
    .measure = measure,
    .state = state,
    .destroy = destroy,
};

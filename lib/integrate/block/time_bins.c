#include "integrate/block/time_bins.h"

#include "base/parallel.h"
#include "base/rows.h"
#include "force/crowd.h"
#include "model/moment.h"

_Static_assert(sizeof(peri_time_bin) == sizeof(double), "an entry of an extra column");

/* Of the highest speed among the heavy particles. */
#define LEAST_SPEED_SHARE 1e-9

/* A trial looks ahead for this share of the timescale that a level stands for. */
#define TRIAL_SHARE 0.25

/* The speed rests within this factor of its aim, and else moves by this share of each kick. */
#define SPEED_BAND 8.0
#define SPEED_RATE 0.25

/* In levels a step, over the accuracy. A smooth orbit stays below it, so more is noise. */
#define STEEPEST_TREND 3.0

/* The running mean, in levels: a step's weight, the least that counts, and the margin by which
 * noise is kept from switching to and fro. */
#define MEAN_WEIGHT 0.125
#define LEAST_IN_MEAN (-2.0)
#define HYSTERESIS 0.3

/* Of `wanted`, whose range this fills. */
#define LEVEL_UNIT 0x1p-9
#define FARTHEST_LEVEL 63.0

/* For `level_before`: the particle started at a zero of the force, and so without a speed. Until it
 * has gathered one it stays on the finest level, which is no sign that it needs more. */
enum { FROM_ZERO = PERI_NO_LEVEL + 1 };

static peri_vec3 widen(peri_kick kick) {
    return (peri_vec3){kick.x, kick.y, kick.z};
}

/* Whatever a step's length owes to the past makes the energy drift, so the speed rests while it is
 * near a^2 / |da/dt|. It moves slowly enough to outlast a zero of either. */
static double adapt(double speed, double kick, double change) {
    const double own = kick * kick / change;
    if (own > SPEED_BAND * speed)
        return peri_min(speed + SPEED_RATE * kick, own / SPEED_BAND);
    if (own < speed / SPEED_BAND)
        return peri_max(speed - SPEED_RATE * kick, own * SPEED_BAND);
    return speed;
}

/* The level, with its fraction, of h in (accuracy / h)^2 = |da/dt| / speed + (a / speed)^2. A state
 * that is not finite gets the least, and so reaches the end of the step soonest. */
static double wanted_level(const peri_time_bin_rule *rule, const peri_time_bin *bin, int taken,
                           double kick, double change) {
    const double speed = bin->speed + rule->least_speed;
    const double excess =
        (change * speed + kick * kick) / (speed * speed * rule->accuracy * rule->accuracy);
    const double wanted = taken + 0.5 * log2f((float)excess);
    return peri_min(FARTHEST_LEVEL, peri_max(-FARTHEST_LEVEL, wanted));
}

/* In steps of level `own`, from the middle of one to that of a neighbouring step on `level`. */
static double distance(int own, int level) {
    return 0.5 + 0.5 * (double)((int64_t)1 << own) / (double)((int64_t)1 << level);
}

static void remember(peri_time_bin *bin, double wanted) {
    bin->wanted = (int16_t)(wanted / LEVEL_UNIT + copysign(0.5, wanted));
    bin->level_before = bin->level;
}

/* A step gets the level that is extrapolated for its middle. So an orbit takes much the same steps
 * in both directions of time, and the errors of entering and leaving a fine level cancel. */
static int level_by_trend(const peri_time_bin_rule *rule, peri_time_bin *bin, double wanted,
                          int level) {
    const double steepest = STEEPEST_TREND * rule->accuracy;
    double trend = 0;
    if (bin->level_before < PERI_MAX_LEVELS)
        trend = (wanted - bin->wanted * LEVEL_UNIT) / distance(bin->level, bin->level_before);
    trend = peri_min(steepest, peri_max(-steepest, trend));
    while (level <= rule->finest && level < wanted + trend * distance(bin->level, level))
        level++;
    if (level > rule->finest && bin->level_before == FROM_ZERO)
        return rule->finest;
    remember(bin, wanted);
    return level;
}

/* Among many particles a force includes the chance attraction of a neighbour. If that shortened the
 * step which it opens, it would count too little, and the bias would act as a friction. So the
 * level follows a running mean that leaves the latest force out. */
static int level_by_mean(const peri_time_bin_rule *rule, peri_time_bin *bin, double wanted,
                         int level) {
    const double mean =
        bin->level_before < PERI_MAX_LEVELS ? bin->wanted * LEVEL_UNIT : bin->level - 0.5;
    if (level < mean + HYSTERESIS)
        level = bin->level;
    while (level <= rule->finest && level < mean)
        level++;
    remember(bin, mean + MEAN_WEIGHT * (peri_max(wanted, LEAST_IN_MEAN) - mean));
    return level;
}

/* Updates the speed, and returns the level that a step on level `taken` should have had. */
static double review_step(const peri_time_bin_rule *rule, peri_time_bin *bin, int taken,
                          peri_kick first, peri_kick last) {
    const double kick = 0.5 * (peri_norm(widen(first)) + peri_norm(widen(last)));
    const double change = peri_norm(peri_sub(widen(last), widen(first)));
    bin->speed = (float)adapt(bin->speed, kick, change);
    return wanted_level(rule, bin, taken, kick, change);
}

static bool set_level(const peri_time_bin_rule *rule, peri_time_bin *bin, int level) {
    bin->level = (uint8_t)(level > rule->finest ? rule->finest : level);
    return level > rule->finest;
}

bool peri_time_bin_update(const peri_time_bin_rule *rule, peri_time_bin *bin, peri_kick first,
                          peri_kick last, int coarsest) {
    const double wanted = review_step(rule, bin, bin->level, first, last);
    return set_level(rule, bin,
                     (rule->noisy ? level_by_mean : level_by_trend)(
                         rule, bin, wanted, bin->level - (bin->level > coarsest)));
}

/* The latest force is left out here too. But close pairs have steps of their own, so no mean is
 * needed, whose lag behind the orbit would drain energy. */
bool peri_time_bin_update_split(const peri_time_bin_rule *rule, peri_time_bin *bin, int taken,
                                peri_kick first, peri_kick last) {
    const double before =
        bin->level_before < PERI_MAX_LEVELS ? bin->wanted * LEVEL_UNIT : bin->level;
    remember(bin, review_step(rule, bin, taken, first, last));
    return set_level(rule, bin, (int)peri_max(bin->level - (bin->level > 0), ceil(before)));
}

typedef struct rescaling {
    const peri_time_bin_rule *rule;
    const peri_time_bin *from;
    peri_time_bin *to;
    double shift; /* in levels */
} rescaling;

/* The level moves by whole octaves alone, so that going there and back changes nothing. Half a step
 * is an octave, whichever way its times have rounded. */
static void rescale(const void *context, size_t first, size_t end) {
    const rescaling *job = context;
    const peri_time_bin_rule *rule = job->rule;
    const double shift = job->shift, octaves = trunc(shift + copysign(1e-6, shift));
    for (size_t i = first; i < end; i++) {
        const peri_time_bin old = job->from[i];
        const bool remembers = old.level_before < PERI_MAX_LEVELS;
        const double wanted =
            peri_min(FARTHEST_LEVEL, peri_max(-FARTHEST_LEVEL, old.wanted * LEVEL_UNIT + shift));
        const double level = peri_max(old.level + octaves, remembers ? ceil(wanted) : 0);
        peri_time_bin *bin = &job->to[i];
        *bin = (peri_time_bin){.speed = old.speed,
                               .level = (uint8_t)peri_min(rule->finest, peri_max(0, level)),
                               .level_before = PERI_NO_LEVEL};
        if (remembers)
            remember(bin, wanted);
        if (remembers && rule->noisy) /* it may tell of a close neighbour */
            bin->level_before = old.level_before;
    }
}

void peri_time_bins_rescale(const peri_time_bin_rule *rule, const peri_columns *to,
                            const peri_columns *from, double factor) {
    peri_for_rows(
        from->count, rescale,
        &(rescaling){rule, peri_time_bins(rule, from), peri_time_bins(rule, to), log2(factor)});
}

/* For the first levels, the particles move on under their present accelerations. A particle takes
 * the first level at which its own stays much the same, and did so in the trial before, which rules
 * out chance. */
typedef struct trial {
    const peri_time_bin_rule *rule;
    const peri_columns *light;
    peri_force_snapshot *forces;
    int level;
    double timescale;
    bool light_undecided;
    peri_columns light_ahead; /* beside divided heavy particles, where all are tried at once */
} trial;

static void extrapolate(const trial *self, const peri_columns *copy, const peri_columns *columns) {
    const peri_kernels *kernels = self->forces->gravity->setup.kernels;
    const double time = TRIAL_SHARE * self->timescale;
    kernels->copy_motion(copy, columns);
    kernels->kick_drift(copy, 0.5 * time, time);
}

static bool is_undecided(const peri_time_bin *bin) {
    return bin->level == PERI_NO_LEVEL;
}

/* Until it decides, `speed` holds the kick that the change in the trial before amounts to. */
static void decide(const trial *self, peri_time_bin *bin, peri_vec3 now, peri_vec3 ahead) {
    const double size = peri_norm(now) * fabs(self->timescale);
    const double change = peri_norm(peri_sub(ahead, now)) * fabs(self->timescale);
    const double before = 0.5 * bin->speed;
    const bool steady = !(change > TRIAL_SHARE * size) && !(before > 2 * TRIAL_SHARE * size);
    bin->speed = (float)change;
    if (self->level < 0 || !(steady || self->level == self->rule->finest))
        return;
    bin->level = (uint8_t)self->level;
    bin->level_before = change > 4 * size ? FROM_ZERO : PERI_NO_LEVEL;
    bin->speed = (float)(size * peri_min(2, TRIAL_SHARE * size / change));
}

static void try_tile(void *context, size_t index) {
    trial *self = context;
    const peri_columns tile = peri_tile_slice(self->light, index);
    peri_time_bin *bins = peri_time_bins(self->rule, &tile);
    size_t first = 0;
    while (first < tile.count && !is_undecided(&bins[first]))
        first++;
    if (first == tile.count)
        return;
    peri_tile room;
    const peri_columns copy = self->forces->divided ? peri_tile_slice(&self->light_ahead, index)
                                                    : peri_tile_view(&room, &tile);
    if (!self->forces->divided) {
        extrapolate(self, &copy, &tile);
        peri_accelerate_light(self->forces, &copy, NULL);
    }
    for (size_t i = first; i < tile.count; i++) {
        if (is_undecided(&bins[i]))
            decide(self, &bins[i], peri_get(tile.a, i), peri_get(copy.a, i));
        if (is_undecided(&bins[i])) {
#pragma omp atomic write
            self->light_undecided = true;
        }
    }
}

static peri_status try_light(trial *self, peri_error *error) {
    PERI_SCOPED(peri_columns_free) peri_columns storage = {0};
    if (self->forces->divided) {
        PERI_TRY(peri_columns_create(&storage, self->light->count, false, error));
        self->light_ahead = peri_columns_with_motion(self->light, &storage);
        extrapolate(self, &self->light_ahead, self->light);
        PERI_TRY(peri_accelerate_all_light(self->forces, &self->light_ahead, NULL, error));
    }
    self->light_undecided = false;
    peri_parallel(peri_tile_count(self->light->count), peri_tile_cost(self->forces->sources),
                  try_tile, self);
    return PERI_OK;
}

typedef struct verdicts {
    const trial *trial;
    const peri_columns *heavy, *copy;
    const uint32_t *rows;
} verdicts;

static void decide_rows(const void *context, size_t first, size_t end) {
    const verdicts *job = context;
    for (const uint32_t *row = job->rows + first; row < job->rows + end; row++)
        decide(job->trial, &peri_time_bins(job->trial->rule, job->heavy)[*row],
               peri_get(job->heavy->a, *row), peri_get(job->copy->a, *row));
}

/* The ranks that divide the heavy particles take the same trials. */
static bool any_undecided(trial *self, peri_comm *comm, size_t heavy) {
    double undecided[] = {(double)heavy, self->light_undecided};
    peri_comm_max(comm, undecided, PERI_COUNT_OF(undecided));
    self->light_undecided = undecided[1] != 0;
    return undecided[0] != 0 || self->light_undecided;
}

static peri_status run_trials(trial *self, const peri_columns *heavy, const peri_columns *copy,
                              uint32_t *rows, peri_error *error) {
    peri_time_bin *bins = peri_time_bins(self->rule, heavy);
    const double start = self->forces->time;
    size_t count = 0;
    for (size_t i = 0; i < heavy->count; i++)
        if (is_undecided(&bins[i]))
            rows[count++] = (uint32_t)i;
    while (any_undecided(self, heavy->comm, count)) {
        extrapolate(self, copy, heavy);
        PERI_TRY(peri_accelerate_some(self->forces, start + TRIAL_SHARE * self->timescale, copy,
                                      rows, count, self->light_undecided, error));
        const size_t tried = count;
        peri_for_rows(tried, decide_rows, &(verdicts){self, heavy, copy, rows});
        count = 0;
        for (const uint32_t *row = rows; row < rows + tried; row++)
            if (is_undecided(&bins[*row]))
                rows[count++] = *row;
        if (self->light_undecided)
            PERI_TRY(try_light(self, error));
        self->level++;
        self->timescale /= 2;
    }
    return peri_comm_status(heavy->comm, error);
}

/* A particle that has had no bin yet has one of zeros. Returns whether there is any such. */
static bool mark_new(const peri_time_bin_rule *rule, const peri_columns *columns) {
    bool any = false;
    peri_time_bin *bins = peri_time_bins(rule, columns);
    for (peri_time_bin *bin = bins; bin < bins + columns->count; bin++) {
        if (bin->speed != 0 || bin->wanted || bin->level || bin->level_before)
            continue;
        bin->level = PERI_NO_LEVEL;
        any = true;
    }
    return any;
}

peri_status peri_time_bin_start(peri_time_bin_rule *rule, const peri_particles *particles,
                                peri_force_snapshot *forces, double step, uint32_t *rows,
                                peri_error *error) {
    const peri_columns *heavy = &particles->heavy, *light = &particles->light;
    const bool new_heavy = peri_comm_any(heavy->comm, mark_new(rule, heavy));
    const bool new_light = peri_comm_any(heavy->comm, mark_new(rule, light));
    if (!new_heavy && !new_light)
        return PERI_OK;
    if (new_heavy)
        rule->noisy = peri_is_crowd(forces->gravity, heavy);
    peri_columns storage;
    PERI_TRY(peri_columns_create(&storage, heavy->count, false, error));
    const peri_columns copy = peri_columns_with_motion(heavy, &storage);
    trial first = {
        rule, light, forces, -1, 2 * step / rule->accuracy, .light_undecided = new_light};
    const peri_status status = run_trials(&first, heavy, &copy, rows, error);
    peri_columns_free(&storage);
    PERI_TRY(status);
    for (size_t i = 0; new_heavy && i < heavy->count; i++)
        rule->least_speed =
            peri_max(rule->least_speed, LEAST_SPEED_SHARE * peri_time_bins(rule, heavy)[i].speed);
    peri_comm_max(heavy->comm, &rule->least_speed, 1);
    return PERI_OK;
}

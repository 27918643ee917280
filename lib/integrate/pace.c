#include "integrate/pace.h"

#include "base/parallel.h"
#include "model/moment.h"

_Static_assert(sizeof(peri_pace) == sizeof(double), "an entry of an extra column");

/* Of the highest speed among the heavy particles. */
#define LEAST_SPEED_SHARE 1e-9

/* A trial looks ahead for this share of the timescale that a level stands for. */
#define TRIAL_SHARE 0.25

/* Until a particle has its first level: whether it passed the trial before. */
enum { FAILED_TRIAL = -1, PASSED_TRIAL = -2 };

static peri_vec3 widen(peri_kick kick) {
    return (peri_vec3){kick.x, kick.y, kick.z};
}

/* The step is accuracy * sqrt(speed / |da/dt|), where the speed follows a^2 / |da/dt| but changes
 * no faster than the velocity does. On a smooth orbit that is accuracy * |a| / |da/dt|. Where the
 * force passes through zero, the speed keeps at least half of what it was; where it stands still,
 * as at the top of a fall, the speed does not run away. */
bool peri_pace_update(const peri_pace_rule *rule, peri_pace *pace, peri_kick first, peri_kick last,
                      int coarsest) {
    const double kick = 0.5 * (peri_norm(widen(first)) + peri_norm(widen(last)));
    const double change = peri_norm(peri_sub(widen(last), widen(first)));
    const bool rising = kick * kick >= (pace->speed + kick) * change;
    const double speed =
        rising ? pace->speed + kick : peri_max(pace->speed - kick, kick * kick / change);
    pace->speed = (float)speed;
    /* Each level divides `change` by four. A state that is not finite hurries to its end. */
    const double allowed = rule->accuracy * rule->accuracy * (speed + rule->least_speed);
    if (!(4 * change > allowed) && pace->level > coarsest)
        pace->level--;
    double expected = change;
    for (; expected > allowed && pace->level < rule->finest; pace->level++)
        expected /= 4;
    /* A speed that is still catching up, as after a start at a zero of the force, is no need. */
    return expected > allowed && !rising;
}

/* The particles fly on under their present accelerations. A particle takes the first level at
 * which its own stays much the same, and did so in the trial before, which rules out chance. */
typedef struct trial {
    const peri_pace_rule *rule;
    const peri_columns *light;
    peri_frame *frame;
    int level;
    double timescale;
    bool light_undecided;
} trial;

static void fly(const trial *self, const peri_columns *copy, const peri_columns *columns) {
    const peri_kernels *kernels = self->frame->gravity->setup.kernels;
    const double time = TRIAL_SHARE * self->timescale;
    kernels->copy_motion(copy, columns);
    kernels->kick_drift(copy, 0.5 * time, time);
}

/* Returns whether the particle is still undecided. */
static bool judge(const trial *self, peri_pace *pace, peri_vec3 now, peri_vec3 ahead) {
    const double size = peri_norm(now), change = peri_norm(peri_sub(ahead, now));
    const bool steady = pace->level == PASSED_TRIAL && !(change > TRIAL_SHARE * size);
    if (steady || self->level == self->rule->finest)
        *pace = (peri_pace){steady ? (float)(size * fabs(self->timescale)) : 0, self->level};
    else
        pace->level = change > 2 * TRIAL_SHARE * size ? FAILED_TRIAL : PASSED_TRIAL;
    return pace->level < 0;
}

static void try_tile(void *context, size_t index) {
    trial *self = context;
    const peri_columns tile = peri_tile_slice(self->light, index);
    peri_pace *paces = peri_paces(self->rule, &tile);
    size_t first = 0;
    while (first < tile.count && paces[first].level >= 0)
        first++;
    if (first == tile.count)
        return;
    peri_tile room;
    const peri_columns copy = peri_tile_view(&room, &tile);
    fly(self, &copy, &tile);
    peri_frame_pull_light(self->frame, &copy, NULL);
    for (size_t i = first; i < tile.count; i++) {
        if (paces[i].level < 0 &&
            judge(self, &paces[i], peri_get(tile.a, i), peri_get(copy.a, i))) {
#pragma omp atomic write
            self->light_undecided = true;
        }
    }
}

static peri_status run_trials(trial *self, const peri_columns *heavy, const peri_columns *copy,
                              uint32_t *rows, peri_error *error) {
    peri_pace *paces = peri_paces(self->rule, heavy);
    const double start = self->frame->time;
    size_t count = heavy->count;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)i;
    for (; count || self->light_undecided; self->level++, self->timescale /= 2) {
        fly(self, copy, heavy);
        PERI_TRY(peri_frame_pull_some(self->frame, start + TRIAL_SHARE * self->timescale, copy,
                                      rows, count, self->light_undecided, error));
        const size_t tried = count;
        count = 0;
        for (const uint32_t *row = rows; row < rows + tried; row++)
            if (judge(self, &paces[*row], peri_get(heavy->a, *row), peri_get(copy->a, *row)))
                rows[count++] = *row;
        self->light_undecided = false;
        peri_parallel(peri_tile_count(self->light->count), peri_tile_cost(heavy->count), try_tile,
                      self);
    }
    return PERI_OK;
}

static void forget(const peri_pace_rule *rule, const peri_columns *columns) {
    for (size_t i = 0; i < columns->count; i++)
        peri_paces(rule, columns)[i].level = FAILED_TRIAL;
}

peri_status peri_pace_start(peri_pace_rule *rule, const peri_particles *particles,
                            peri_frame *frame, double step, uint32_t *rows, peri_error *error) {
    const peri_columns *heavy = &particles->heavy, *light = &particles->light;
    forget(rule, heavy);
    forget(rule, light);
    peri_columns storage;
    PERI_TRY(peri_columns_create(&storage, heavy->count, false, error));
    const peri_columns copy = peri_columns_with_motion(heavy, &storage);
    trial first = {rule, light, frame, -1, 2 * step / rule->accuracy, light->count > 0};
    const peri_status status = run_trials(&first, heavy, &copy, rows, error);
    peri_columns_free(&storage);
    for (size_t i = 0; i < heavy->count; i++)
        rule->least_speed =
            peri_max(rule->least_speed, LEAST_SPEED_SHARE * peri_paces(rule, heavy)[i].speed);
    return status;
}

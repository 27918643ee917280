/* Chooses the members of a set that need shorter steps, and so form a subset. A particle
 * is fast for its own time bin, near a body, or as one of a close pair. */
#include "base/parallel.h"
#include "base/rows.h"
#include "force/crowd.h"
#include "integrate/block/split.h"

/* A pair is kicked at the step of its slower particle. So the few that have this many times the
 * mean mass are in every subset, whatever their own needs. So are the members of small groups, and
 * those that fields follow. */
#define BODY_MASS_RATIO 30.0

/* The subset takes in all particles, or a further level, where this share would need it. That costs
 * less than one more subset. */
#define WORTH_ALL (1.0 / 3)

enum {
    PAIR_LEVELS = 2,      /* finer, for a close pair */
    MOST_LEVELS_DOWN = 3, /* to a subset, whose step cannot grow until that of its set has ended */
    FOLLOWS = UINT8_MAX,  /* for `wanted`: a body that needs no shorter step itself */
    MEETS = FOLLOWS - 1,  /* the same, for a while: the step will end close to a neighbour */
    ROW_COST = 10         /* as peri_parallel counts it */
};

typedef struct weighing {
    const double *mass;
    double limit;
} weighing;

static double heaviest_within(const void *context, size_t first, size_t end) {
    const weighing *job = context;
    double most = 0;
    for (size_t i = first; i < end; i++)
        most = job->mass[i] > most && job->mass[i] <= job->limit ? job->mass[i] : most;
    return most;
}

static double minus_lightest(const void *context, size_t first, size_t end) {
    const weighing *job = context;
    double least = INFINITY;
    for (size_t i = first; i < end; i++)
        least = peri_min(least, job->mass[i]);
    return -least;
}

static void is_beyond(const void *context, size_t row, double *term) {
    const weighing *job = context;
    *term = job->mass[row] > job->limit;
}

/* Between block steps a crowd's `level_before` is 1 + the highest bit of `close`, or 0. */
static void load_close(const void *context, size_t first, size_t end) {
    const peri_subset *all = context;
    for (size_t i = first; i < end; i++) {
        const int before = all->bins[i].level_before;
        all->members[i].close = before < PERI_MAX_LEVELS ? (uint32_t)1 << before >> 1 : 0;
    }
}

static void store_close(const void *context, size_t first, size_t end) {
    const peri_subset *all = context;
    for (size_t i = first; i < end; i++)
        all->bins[i].level_before = (uint8_t)(31 - __builtin_clz(all->members[i].close << 1 | 1));
}

void peri_split_leave_all(const peri_block_step *step) {
    peri_for_rows(step->heavy->count, store_close, step->split->sets);
}

/* What the ranks take the maximum of. The last two are minus the lowest index, by its kind. */
enum { HEAVIEST, MINUS_LIGHTEST, FIRST_OLD, FIRST_FRESH, EXTREMES };

static void weigh_all(peri_splitter *self) {
    const peri_columns *heavy = &self->sets->columns;
    weighing job = {heavy->mass,
                    BODY_MASS_RATIO * peri_total_mass(heavy) / (double)peri_columns_total(heavy)};
    double most[EXTREMES] = {0, -INFINITY, -INFINITY, -INFINITY};
    if (heavy->count) {
        most[HEAVIEST] = peri_max_over_rows(heavy->count, heaviest_within, &job);
        most[MINUS_LIGHTEST] = peri_max_over_rows(heavy->count, minus_lightest, &job);
        most[self->sets->bins->level_before >= PERI_MAX_LEVELS ? FIRST_FRESH : FIRST_OLD] =
            -(double)peri_index_of(heavy, 0);
    }
    peri_comm_max(heavy->comm, most, EXTREMES);
    self->crowd_mass = most[HEAVIEST];
    double bodies;
    while ((bodies = peri_sum_of_columns(heavy, is_beyond, &job)) > PERI_FEW_HEAVY) {
        self->crowd_mass = peri_max(self->crowd_mass, job.limit);
        job.limit *= 2;
    }
    self->body_mass = job.limit;
    self->any_body = bodies > 0;
    self->unequal = self->crowd_mass > -most[MINUS_LIGHTEST];
    self->fresh = most[FIRST_FRESH] > most[FIRST_OLD];
}

peri_status peri_split_take_all(const peri_block_step *step, peri_error *error) {
    peri_splitter *self = step->split;
    const peri_columns *heavy = step->heavy;
    PERI_TRY(peri_subset_point_to(self->sets, heavy, peri_time_bins(step->rule, heavy), error));
    weigh_all(self);
    peri_for_rows(heavy->count, load_close, self->sets);
    return peri_comm_status(heavy->comm, error);
}

typedef struct choice {
    const peri_block_step *step;
    const peri_gravity *gravity;
    const peri_subset *set;
    int level;
    uint8_t pair_level;
    uint32_t ended;              /* the bits of `close` that this step replaces */
    const peri_set_body *bodies; /* in no order */
    size_t body_count;
    int64_t wanting[PERI_MAX_LEVELS]; /* by level; that of the stage counts all fast members */
} choice;

static void mark_orbits(void *context, size_t first, size_t end) {
    choice *self = context;
    const peri_subset *set = self->set;
    const peri_group *groups = self->step->split->catalog->groups;
    const peri_moving_fields *moving = &self->gravity->terms.moving;
    for (size_t i = first; i < end; i++) {
        const bool followed = moving->count && peri_is_followed(moving, set->columns.id[i]);
        const bool body = !followed && set->columns.mass[i] > self->step->split->body_mass;
        const bool listed =
            groups[set->columns.group[i]].initial_count[PERI_HEAVY] <= PERI_FEW_MEMBERS;
        const uint8_t level = set->bins[i].level;
        set->wanted[i] = level > self->level ? level : followed || body || listed ? FOLLOWS : 0;
        if (body)
            self->step->split->bodies[__atomic_fetch_add(&self->body_count, 1, __ATOMIC_RELAXED)] =
                (peri_set_body){peri_state_of(&set->columns, i),
                                peri_partner_of(&self->gravity->setup.law, &set->columns, i),
                                peri_index_of(&set->columns, i)};
    }
}

/* A time bin follows from earlier steps, which is too late for a fall towards a body. */
static void mark_near_bodies(void *context, size_t first, size_t end) {
    const choice *self = context;
    const peri_columns *columns = &self->set->columns;
    const peri_law *law = &self->gravity->setup.law;
    uint8_t *wanted = self->set->wanted;
    const double h = self->step->steps[self->level], span = h / self->step->rule->accuracy;
    for (const peri_set_body *body = self->bodies; body < self->bodies + self->body_count; body++)
        for (size_t i = first; i < end; i++) {
            if (peri_index_of(columns, i) == body->index || (wanted[i] && wanted[i] != FOLLOWS))
                continue;
            const peri_state pair = peri_relative(peri_state_of(columns, i), body->state);
            const peri_vec3 path = peri_scale(h, pair.v);
            const double towards = -peri_dot(pair.x, path), length = peri_dot(path, path);
            const peri_vec3 nearest = peri_add_scaled(pair.x,
                                                      towards <= 0        ? 0
                                                      : towards >= length ? 1
                                                                          : towards / length,
                                                      path);
            if (peri_pair_is_close(law, peri_partner_of(law, columns, i), body->partner,
                                   peri_dot(nearest, nearest), span))
                wanted[i] = self->pair_level;
        }
}

/* Most of the heating by a long step comes from the few pairs that are close at one of its kicks.
 * Both steps that meet there must resolve such a pair: if it only climbed apart, without having
 * fallen together, that would act as a friction. So the later step goes by what the earlier one
 * foresaw, right or wrong. A binary is too fast to be foreseen, and the heavier of an unequal one
 * may not notice it, so those are looked for where they are. */
static peri_status mark_pairs(const choice *self, peri_error *error) {
    peri_splitter *split = self->step->split;
    const peri_columns *heavy = self->step->heavy;
    const double h = self->step->steps[self->level];
    peri_pair_query query = {.law = &self->gravity->setup.law,
                             .columns = &self->set->columns,
                             .domains = self->gravity->setup.domains,
                             .most_guests = peri_rank_capacity(heavy->comm, heavy->total),
                             .span = h / peri_close_angle(self->step->rule->accuracy),
                             .heaviest = split->crowd_mass,
                             .marks = self->set->wanted,
                             .time = h,
                             .mark = MEETS};
    PERI_TRY(peri_mark_close_pairs(&split->pairs, &query, error));
    query.time = 0;
    query.mark = self->pair_level;
    query.only_bound = !split->fresh || self->step->tick > 0;
    if (query.only_bound && !split->unequal)
        return PERI_OK;
    return peri_mark_close_pairs(&split->pairs, &query, error);
}

static void count_fast(void *context, size_t first, size_t end) {
    choice *self = context;
    uint32_t wanting[UINT8_MAX + 1] = {0};
    for (size_t i = first; i < end; i++) {
        uint8_t *wanted = &self->set->wanted[i];
        uint32_t *close = &self->set->members[i].close;
        const bool meets = *wanted == MEETS;
        if (meets || (*close >> self->level && (*wanted == FOLLOWS || *wanted < self->pair_level)))
            *wanted = self->pair_level;
        *close = (*close & ~self->ended) | (uint32_t)meets << self->level;
        wanting[*wanted]++;
    }
    self->step->split->places[first / PERI_SET_PIECE] = end - first - wanting[0];
    for (int level = self->level + 1; level <= self->step->rule->finest; level++)
        if (wanting[level])
            __atomic_fetch_add(&self->wanting[level], wanting[level], __ATOMIC_RELAXED);
}

peri_status peri_split_choose_fast(const peri_block_step *step, peri_stage *stage,
                                   peri_error *error) {
    peri_splitter *split = step->split;
    const int finest = step->rule->finest;
    const peri_columns *columns = &stage->set->columns;
    const size_t count = columns->count, pieces = (count + PERI_SET_PIECE - 1) / PERI_SET_PIECE;
    stage->fast = NULL;
    choice self = {step, step->scratch->forces.gravity, stage->set, .level = stage->level,
                   .pair_level = (uint8_t)peri_min(finest, stage->level + PAIR_LEVELS)};
    self.ended =
        UINT32_MAX >> (31 - stage->level) & UINT32_MAX << (stage->level ? stage[-1].level + 1 : 0);
    PERI_TRY(peri_reserve(&split->places, &split->place_capacity, pieces, sizeof(size_t), error));
    peri_parallel_ranges(count, PERI_SET_PIECE, ROW_COST, mark_orbits, &self);
    if (split->any_body && stage->level < finest) {
        self.bodies = peri_comm_allgather(columns->comm, split->bodies, self.body_count,
                                          sizeof *self.bodies, &self.body_count);
        peri_parallel_ranges(count, PERI_TILE, 2.0 * ROW_COST * (double)self.body_count,
                             mark_near_bodies, &self);
    }
    if (stage->level < finest)
        PERI_TRY(mark_pairs(&self, error));
    peri_parallel_ranges(count, PERI_SET_PIECE, ROW_COST, count_fast, &self);
    if (stage->level == finest)
        return PERI_OK;
    size_t own = 0;
    for (size_t piece = 0; piece < pieces; piece++) {
        own += split->places[piece];
        split->places[piece] = own - split->places[piece];
    }
    self.wanting[stage->level] = (int64_t)own;
    peri_comm_sum(columns->comm, self.wanting, (size_t)finest + 1);
    PERI_TRY(peri_comm_status(columns->comm, error));
    for (int level = finest - 1; level > stage->level; level--)
        self.wanting[level] += self.wanting[level + 1];
    int level = stage->level + 1;
    if (self.wanting[level] == 0)
        return PERI_OK;
    const size_t members = (size_t)self.wanting[stage->level], total = peri_columns_total(columns);
    const bool all = (double)members > WORTH_ALL * (double)total;
    while (level < finest && level < stage->level + MOST_LEVELS_DOWN &&
           (double)self.wanting[level + 1] > WORTH_ALL * (double)(all ? total : members))
        level++;
    stage->fast = all ? stage->set : stage->set + 1;
    stage[1] = (peri_stage){.level = level, .set = stage->fast};
    return all ? PERI_OK : peri_subset_fill(stage, split->places, own, members, error);
}

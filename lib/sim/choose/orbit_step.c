#include "sim/choose/orbit_step.h"

#include "base/random.h"
#include "force/terms/fields/timescale.h"
#include "sim/choose/forecast.h"
#include "sim/choose/heaviest_pair.h"
#include "sim/choose/orbit_rules.h"

/* Large scenes are sampled: this many pairs take a few hundredths of a second. */
#define PAIR_BUDGET 4e6
enum { FIELD_SAMPLES = 10000, EFFECT_SAMPLES = 256 };

#define DEEPEST_IN_FIELDS 1e-3 /* of the present distance */

/* In a collisionless system, a particle with this many times the mean mass counts as a body. Its
 * softened core matters where it is deeper than a fraction of the potential around it. */
#define BODY_MASS_RATIO 30.0
#define DEEP_CORE 0.05
#define STEPS_PER_CORE_PASSAGE 2.0

/* Where such particles are too many for this budget of pairs, as a coarse halo about a fine disk
 * is, the heaviest and a sample stand for them. */
#define BODY_PAIR_BUDGET 2e7
enum { FEWEST_BODIES = 64 };

static const particle mean_field = {.kind = PERI_MEAN_FIELD}, fields = {.kind = PERI_FIELDS};

/* The particles of one role that a pass visits. */
typedef struct pass {
    peri_role role;
    const peri_columns *columns;
    peri_sampling rows;
    bool (*takes)(const review *self, const struct pass *pass, size_t row); /* NULL for all */
} pass;

static pass begin_pass(review *self, peri_role role, size_t most) {
    const peri_columns *columns = peri_role_columns(self->particles, role);
    self->pass++;
    return (pass){role, columns,
                  .rows = columns->comm ? (peri_sampling){0, 1 + columns->total / most}
                                        : peri_particles_sample(self->particles, columns, most)};
}

/* From `row` on, or else the count. */
static size_t next_row(const review *self, const pass *over, size_t row) {
    const peri_columns *columns = over->columns;
    for (; row < columns->count; row++) {
        const size_t stride = over->rows.stride, index = peri_index_of(columns, row);
        const size_t wait = stride == 1 ? 0 : (over->rows.first + stride - index % stride) % stride;
        if (wait)
            row = peri_seek_index(columns, index + wait) - 1;
        else if (!over->takes || over->takes(self, over, row))
            return row;
    }
    return columns->count;
}

#define EACH_ROW(row, self, over)                                                                  \
    for (size_t row = next_row(self, over, 0); (row) < (over)->columns->count;                     \
         (row) = next_row(self, over, (row) + 1))

static particle orbiter_at(const review *self, const pass *over, size_t row) {
    const peri_particle copy = peri_particle_of(over->columns, row);
    return orbiter_from(self, over->role, &copy);
}

static bool is_listed(const review *self, peri_role role, int32_t group) {
    return self->catalog->groups[group].count[role] <= PERI_FEW_MEMBERS;
}

/* In a collisionless system: whether a heavy particle is a body, and not a sample of a density. */
static bool is_single_body(const review *self, int32_t group, double mass) {
    return is_listed(self, PERI_HEAVY, group) || mass > self->outstanding_mass;
}

/* A particle orbits the body that dominates its acceleration or, as a moon does, the bound one that
 * dominates its tidal field. Where none dominates, it follows the mean field. */
static void review_particle(review *self, const particle *own, const pulls *all) {
    const particle host = orbiter_from(self, PERI_HEAVY, &all->by_acceleration);
    const particle planet = orbiter_from(self, PERI_HEAVY, &all->by_tide);
    if (self->smooth) {
        if (planet.index != PERI_NO_ROW && is_single_body(self, planet.group, planet.mass))
            peri_note_pair(self, own, &planet);
        return;
    }
    if (host.index != PERI_NO_ROW) {
        peri_note_pair(self, own, &host);
    } else {
        const double timescale = sqrt(all->reach) / all->acceleration;
        peri_note_orbit(self, timescale, timescale, own, &mean_field);
    }
    if (planet.index != PERI_NO_ROW && !self->follows_passages && planet.index != host.index)
        peri_note_pair(self, own, &planet);
}

/* Of a member of a large group; radii count as 0. */
static double least_size(const review *self) {
    const double *lengths = self->gravity->setup.law.by_group;
    double least = INFINITY;
    for (size_t g = 0; lengths && g < self->catalog->group_count; g++)
        if (self->catalog->groups[g].count[PERI_HEAVY] > PERI_FEW_MEMBERS)
            least = peri_min(least, lengths[g]);
    return isfinite(least) ? least : 0;
}

typedef struct depth_job {
    const review *self;
    const particle *own;
} depth_job;

static void depth_term(const void *context, size_t row, double *term) {
    const depth_job *job = context;
    const peri_law *law = &job->self->gravity->setup.law;
    const peri_columns *heavy = &job->self->particles->heavy;
    const peri_vec3 d = peri_sub(job->own->state.x, peri_get(heavy->x, row));
    const double size =
        peri_law_join(law, size_of(job->self, job->own), peri_law_size(law, heavy, row));
    *term = is_single_body(job->self, heavy->group[row], heavy->mass[row])
                ? 0
                : -law->G * heavy->mass[row] * peri_law_pair(law, peri_dot(d, d), size).potential;
}

/* A massive body, such as a black hole, scatters the stars that cross its softened core. Steps
 * that are longer than such a passage would throw them out. */
static void review_core(review *self, const particle *body) {
    const peri_law *law = &self->gravity->setup.law;
    const double depth =
        peri_sum_of_columns(&self->particles->heavy, depth_term, &(depth_job){self, body});
    const double core =
        peri_law_softening(law, peri_law_join(law, size_of(self, body), least_size(self)));
    const double own_depth = law->G * body->mass / core;
    if (core > 0 && own_depth > DEEP_CORE * depth) {
        const double passage = core / sqrt(2 * own_depth + depth);
        self->step = peri_min(self->step, passage / STEPS_PER_CORE_PASSAGE);
    }
}

/* Where the heavy particles are divided, all ranks review each particle together, a batch at a
 * time. Otherwise each rank reviews its own. */
static void review_orbits(review *self, const pass *over, bool with_cores) {
    const peri_particles *particles = self->particles;
    peri_comm *comm = particles->heavy.comm && over->role == PERI_LIGHT ? particles->share.comm
                                                                        : particles->heavy.comm;
    int64_t place = 0;
    EACH_ROW (row, self, over)
        place++;
    const size_t total = peri_comm_total(comm, (size_t)place);
    peri_comm_prefix_sum(comm, &place, 1);
    size_t row = next_row(self, over, 0);
    for (size_t first = 0; first < total; first += MOST_PULLED) {
        const size_t count = total - first < MOST_PULLED ? total - first : MOST_PULLED;
        size_t rows[MOST_PULLED];
        for (size_t k = 0; k < count; k++) {
            const bool held = row < over->columns->count && first + k >= (size_t)place;
            rows[k] = held ? row : PERI_NO_ROW;
            row = held ? next_row(self, over, row + 1) : row;
        }
        peri_particle copies[MOST_PULLED];
        particle batch[MOST_PULLED];
        pulls all[MOST_PULLED];
        peri_share_particles(comm, over->columns, rows, count, copies);
        for (size_t k = 0; k < count; k++) {
            batch[k] = orbiter_from(self, over->role, &copies[k]);
            /* Of a light one only the order counts, and its holder's offset is not known here. */
            batch[k].index = comm && over->role == PERI_LIGHT ? first + k : batch[k].index;
        }
        peri_pulls_on(self, batch, count, all);
        for (size_t k = 0; k < count; k++) {
            review_particle(self, &batch[k], &all[k]);
            if (with_cores)
                review_core(self, &batch[k]);
        }
    }
}

static bool was_set_to_orbit(const review *self, const pass *over, size_t row) {
    return self->catalog->groups[over->columns->group[row]].around_count > 0;
}

/* In a smooth system, only the groups that were set to orbit something. */
static void review_role(review *self, peri_role role) {
    const double heavy = (double)peri_heavy_total(self->particles);
    pass over = begin_pass(self, role, (size_t)peri_max(8, PAIR_BUDGET / (heavy + 8)));
    over.takes = self->smooth ? was_set_to_orbit : NULL;
    review_orbits(self, &over, false);
}

static bool is_reviewed_body(const review *self, const pass *over, size_t row) {
    if (is_listed(self, over->role, over->columns->group[row]))
        return true;
    const size_t index = peri_index_of(over->columns, row);
    return over->role == PERI_HEAVY && over->columns->mass[row] > self->outstanding_mass &&
           (index == self->heaviest || peri_hash(0, index) % self->body_stride == 0);
}

/* The large groups are judged as wholes, in smooth_step.c. */
static void review_bodies(review *self, peri_role role) {
    bool any = role == PERI_HEAVY && self->largest_mass > self->outstanding_mass;
    for (size_t g = 0; g < self->catalog->group_count; g++)
        any |= self->catalog->groups[g].count[role] > 0 && is_listed(self, role, (int32_t)g);
    pass over = begin_pass(self, role, SIZE_MAX);
    over.takes = is_reviewed_body;
    if (any)
        review_orbits(self, &over, role == PERI_HEAVY);
}

static size_t body_stride(const review *self) {
    const peri_columns *heavy = &self->particles->heavy;
    size_t count = 0;
    for (size_t row = 0; self->largest_mass > self->outstanding_mass && row < heavy->count; row++)
        count += heavy->mass[row] > self->outstanding_mass;
    const double most =
        peri_max(FEWEST_BODIES, BODY_PAIR_BUDGET / (double)peri_columns_total(heavy));
    return 1 + peri_comm_total(heavy->comm, count) / (size_t)most;
}

enum { MOST_FELT = 64 };

/* A body that fields follow does not feel those. */
static peri_methods felt_by(const review *self, uint64_t id, peri_method room[MOST_FELT]) {
    const peri_gravity *gravity = self->gravity;
    PERI_EACH_MOVING (field, &gravity->terms.moving) {
        if (field->body != id)
            continue;
        peri_methods others = {.items = room};
        for (size_t i = 0; i < gravity->fields.count && others.count < MOST_FELT; i++)
            if (!peri_field_follows(&gravity->fields.items[i], field->name))
                room[others.count++] = gravity->fields.items[i];
        return others;
    }
    return gravity->fields;
}

static void review_fields(review *self, peri_role role) {
    const pass over = begin_pass(self, role, FIELD_SAMPLES);
    const double G = self->gravity->setup.law.G;
    EACH_ROW (row, self, &over) {
        const particle own = orbiter_at(self, &over, row);
        peri_state state = own.state;
        peri_method room[MOST_FELT];
        const peri_methods felt = felt_by(self, own.id, room);
        /* One that starts exactly at a centre has no distance to go by, until it has moved. */
        if (isinf(peri_fields_timescale(&felt, G, state, 1)))
            state.x = peri_add_scaled(state.x, DEEPEST_IN_FIELDS * self->duration, state.v);
        const double timescale = peri_fields_timescale(
            &felt, G, state,
            in_large_group(self, &own) ? DEEPEST_IN_LARGE_GROUP : DEEPEST_IN_FIELDS);
        peri_note_orbit(self, timescale, timescale, &own, &fields);
    }
}

static void review_local_terms(review *self, peri_role role) {
    const pass over = begin_pass(self, role, FIELD_SAMPLES);
    EACH_ROW (row, self, &over) {
        const particle own = orbiter_at(self, &over, row);
        const double timescale =
            peri_terms_timescale(&self->gravity->terms, peri_norm(own.state.v));
        peri_note_orbit(self, timescale, timescale, &own, &fields);
    }
}

/* A forecast is too rough for a warning, so it only shortens the step that is chosen. Under
 * effects the heavy particles are never divided. */
static void review_effects(review *self, peri_role role) {
    const peri_forecast_setup setup = {self->gravity, &self->particles->heavy, self->start,
                                       self->direction * self->duration, self->collides};
    const pass over = begin_pass(self, role, EFFECT_SAMPLES);
    EACH_ROW (row, self, &over) {
        const particle own = orbiter_at(self, &over, row);
        const peri_forecast forecast = peri_forecast_of(&setup, over.columns, row);
        review alone = *self;
        alone.step = INFINITY;
        if (forecast.speedup > 1 && !self->gravity->kind->inert) {
            pulls all;
            peri_pulls_on(self, &own, 1, &all);
            review_particle(&alone, &own, &all);
        }
        const double forced =
            self->stepping == PERI_KEPLER_STEPS
                ? peri_forecast_kick_step(forecast, !in_large_group(self, &own))
                : forecast.forced / peri_steps_per_radian(self, &own, forecast.forced);
        self->step = peri_min(self->step, peri_min(alone.step / forecast.speedup, forced));
    }
}

/* Only the findings: the pointers are those of another rank. */
static void keep_faster(const void *context, void *whole, const void *part) {
    (void)context;
    review *self = whole;
    const review *other = part;
    self->step = peri_min(self->step, other->step);
    if (!peri_is_faster(other->longest, other->found_in, other->fastest.index, self))
        return;
    self->longest = other->longest;
    self->advised = other->advised;
    self->shortest = other->shortest;
    self->fastest = other->fastest;
    self->partner = other->partner;
    self->found_in = other->found_in;
}

static void join_ranks(review *self) {
    const peri_particles *particles = self->particles;
    review all = *self;
    peri_comm_merge(particles->heavy.comm ? particles->heavy.comm : particles->share.comm, &all, 1,
                    sizeof all, keep_faster, NULL);
    keep_faster(NULL, self, &all);
}

void peri_review_orbits(review *self) {
    const peri_gravity *gravity = self->gravity;
    const peri_columns *heavy = &self->particles->heavy;
    const peri_particle heaviest = peri_heaviest_particle(heavy);
    self->step = self->longest = self->shortest = INFINITY;
    self->heaviest = heaviest.index;
    self->largest_mass = heaviest.mass;
    if (self->smooth) {
        self->outstanding_mass =
            BODY_MASS_RATIO * peri_total_mass(heavy) / (double)peri_columns_total(heavy);
        self->body_stride = body_stride(self);
        self->step = peri_heaviest_pair_step(heavy, self->catalog, &gravity->setup.law);
    }
    /* An adaptive step starts from the heavy particles' needs, so that light ones change no bit. */
    const peri_role last = self->stepping == PERI_ADAPTIVE_STEPS ? PERI_HEAVY : PERI_LIGHT;
    for (peri_role role = PERI_HEAVY; role <= last; role++) {
        if (self->smooth)
            review_bodies(self, role);
        if (!gravity->kind->inert)
            review_role(self, role);
        if ((peri_fields_centre(&gravity->fields) || peri_gravity_has(gravity, PERI_VARIES)) &&
            !self->smooth)
            review_fields(self, role);
        review_local_terms(self, role);
        if (peri_gravity_has(gravity, PERI_DOES_WORK) && self->stepping != PERI_ADAPTIVE_STEPS &&
            !self->smooth)
            review_effects(self, role);
    }
    join_ranks(self);
}

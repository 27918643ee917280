#include "check/measure/balance_terms.h"

typedef peri_balance_terms terms;

/* The acceleration of a body by one source. */
typedef struct attraction {
    peri_vec3 a;
    double potential, virial, rate2;
} attraction;

static inline attraction attraction_of(const peri_law *law, const peri_balance_body *source,
                                       const peri_balance_body *on) {
    const peri_state pair = peri_relative(source->state, on->state);
    const double r2 = peri_dot(pair.x, pair.x);
    const double size = peri_balance_size(law, source, on);
    const peri_pair unit = peri_quick_pair(law, r2, size);
    const double gm = law->G * source->mass, tide = gm * unit.weight;
    return (attraction){peri_scale(tide, pair.x), gm * unit.potential, fabs(tide) * r2,
                        peri_pair_rate2(pair, peri_law_softening(law, size), tide)};
}

static inline bool is_followed(const peri_gravity *gravity, const peri_columns *heavy, size_t row) {
    return gravity->terms.moving.count && peri_is_followed(&gravity->terms.moving, heavy->id[row]);
}

static bool is_source(const peri_gravity *gravity, const peri_columns *heavy, size_t row) {
    return (heavy->mass[row] != 0 && !gravity->kind->inert) || is_followed(gravity, heavy, row);
}

__attribute__((noinline)) static attraction
attraction_of_fields(const peri_gravity *gravity, uint64_t id, peri_state offset, double time) {
    attraction sum = {0};
    PERI_EACH_MOVING (field, &gravity->terms.moving)
        if (field->body == id)
            peri_evaluate_fields(&field->set,
                                 &(peri_field_request){.count = 1,
                                                       .x = {&offset.x.x, &offset.x.y, &offset.x.z},
                                                       .time = time,
                                                       .a = {&sum.a.x, &sum.a.y, &sum.a.z},
                                                       .potential = &sum.potential});
    const double r2 = peri_dot(offset.x, offset.x);
    sum.virial = sqrt(r2) * peri_norm(sum.a);
    sum.rate2 = r2 > 0 ? (peri_dot(offset.v, offset.v) + sum.virial) / r2 : 0;
    return sum;
}

/* By a heavy row, as a point mass or through the fields that follow it. */
static inline attraction attraction_by(const peri_gravity *gravity, const peri_columns *heavy,
                                       size_t row, const peri_balance_body *on, double time) {
    const peri_balance_body source = peri_balance_body_of(heavy, row, PERI_HEAVY, PERI_NO_ROW);
    return is_followed(gravity, heavy, row)
               ? attraction_of_fields(gravity, heavy->id[row],
                                      peri_relative(on->state, source.state), time)
               : attraction_of(&gravity->setup.law, &source, on);
}

__attribute__((noinline)) static attraction field_attraction(const peri_gravity *gravity,
                                                             peri_vec3 x, double time) {
    attraction sum = {0};
    const peri_columns one = {
        .count = 1, .x = {&x.x, &x.y, &x.z}, .a = {&sum.a.x, &sum.a.y, &sum.a.z}};
    peri_add_fields(gravity, time, &one);
    peri_add_field_potential(gravity, time, &one, &sum.potential);
    const peri_vec3 *centre = peri_fields_centre(&gravity->fields);
    sum.virial = fabs(centre ? peri_dot(peri_sub(x, *centre), sum.a) : sum.potential);
    return sum;
}

static void note_work(terms *sum, const attraction *part, double speed2) {
    sum->rate2 = peri_max(sum->rate2, part->rate2);
    sum->bend2 = peri_max(sum->bend2, speed2 * peri_dot(part->a, part->a) * part->rate2);
}

static double correction(const peri_gravity *gravity, const peri_balance_body *source,
                         const peri_balance_body *body) {
    if (!peri_gravity_has(gravity, PERI_CORRECTION))
        return 0;
    const peri_state pair = peri_relative(body->state, source->state);
    const double gm = gravity->setup.law.G * (source->mass + body->mass);
    return peri_terms_pair_energy(&gravity->terms, gm, pair);
}

/* One body's view of the sources. */
typedef struct scan {
    const peri_gravity *gravity;
    const peri_columns *heavy;
    const peri_balance_body *body, *host; /* the host may be NULL */
    size_t own_row, host_row;             /* on this rank */
    double time, speed2;                  /* the speed is relative to the host */
    peri_vec3 frame_velocity;
} scan;

static inline bool is_other_source(const scan *self, size_t j) {
    return j != self->own_row && j != self->host_row && is_source(self->gravity, self->heavy, j);
}

static inline void add_disturbance(const scan *self, size_t j, terms *sum) {
    const attraction direct = attraction_by(self->gravity, self->heavy, j, self->body, self->time),
                     indirect =
                         attraction_by(self->gravity, self->heavy, j, self->host, self->time);
    sum->disturbing = peri_add(sum->disturbing, peri_sub(direct.a, indirect.a));
    sum->own_rate2 = peri_max(sum->own_rate2, direct.rate2);
    note_work(sum, &direct, self->speed2);
    note_work(sum, &indirect, self->speed2);
}

static inline void add_potential(const scan *self, size_t j, terms *sum) {
    const attraction part = attraction_by(self->gravity, self->heavy, j, self->body, self->time);
    const peri_vec3 w = peri_sub(peri_get(self->heavy->v, j), self->frame_velocity);
    sum->energy.value += part.potential;
    sum->energy.size += part.virial;
    sum->power += peri_dot(part.a, w);
    note_work(sum, &part, peri_dot(w, w));
}

/* Among many sources the three sums are exact: the disturbance, or else the energy and the power.
 */
typedef struct totals {
    peri_exact_sum sums[3];
    double largest[3];
} totals;

typedef struct many_job {
    scan sources;
    totals *all;
} many_job;

__attribute__((flatten)) static void add_range(const void *context, size_t first, size_t end) {
    const many_job job = *(const many_job *)context;
    const bool hosted = job.sources.host;
    peri_exact_sum sums[3] = {0};
    terms one = {0};
    while (first < end) {
        double blocks[3][PERI_EXACT_BLOCK];
        size_t count = 0;
        for (; first < end && count < PERI_EXACT_BLOCK; first++) {
            if (!is_other_source(&job.sources, first))
                continue;
            one = (terms){.rate2 = one.rate2, .own_rate2 = one.own_rate2, .bend2 = one.bend2};
            if (hosted)
                add_disturbance(&job.sources, first, &one);
            else
                add_potential(&job.sources, first, &one);
            blocks[0][count] = hosted ? one.disturbing.x : one.energy.value;
            blocks[1][count] = hosted ? one.disturbing.y : one.energy.size;
            blocks[2][count++] = hosted ? one.disturbing.z : one.power;
        }
        for (size_t k = 0; k < 3; k++)
            peri_exact_add_block(&sums[k], blocks[k], count);
    }
    const double largest[] = {one.rate2, one.own_rate2, one.bend2};
#pragma omp critical(peri_balance)
    for (size_t k = 0; k < 3; k++) {
        peri_exact_merge(&job.all->sums[k], &sums[k]);
        job.all->largest[k] = peri_max(job.all->largest[k], largest[k]);
    }
}

__attribute__((noinline)) static terms with_many(scan sources, terms sum) {
    totals all = {.largest = {sum.rate2, sum.own_rate2, sum.bend2}};
    peri_for_rows(sources.heavy->count, add_range, &(many_job){sources, &all});
    peri_comm_sum_exactly(sources.heavy->comm, all.sums, 3);
    peri_comm_max(sources.heavy->comm, all.largest, 3);
    double *const parts[2][3] = {{&sum.energy.value, &sum.energy.size, &sum.power},
                                 {&sum.disturbing.x, &sum.disturbing.y, &sum.disturbing.z}};
    for (size_t k = 0; k < 3; k++)
        *parts[sources.host != NULL][k] += peri_exact_total(&all.sums[k]);
    sum.rate2 = all.largest[0];
    sum.own_rate2 = all.largest[1];
    sum.bend2 = all.largest[2];
    return sum;
}

/* This includes every system that ranks may divide. */
static inline bool has_many(const peri_gravity *gravity, const peri_columns *heavy) {
    return peri_columns_total(heavy) > PERI_FEW_TERMS && !gravity->kind->inert &&
           !peri_gravity_has(gravity, PERI_CORRECTION);
}

/* Its parts are inlined, since passing their structs through memory costs more than they do. */
__attribute__((flatten)) static terms about_host(const peri_gravity *gravity,
                                                 const peri_columns *heavy,
                                                 const peri_balance_body *body, double time) {
    const peri_law *law = &gravity->setup.law;
    const peri_balance_body host = peri_heavy_body(heavy, body->host);
    peri_balance_body both = host;
    both.mass += body->mass;
    const attraction central = attraction_of(law, &both, body);
    const peri_vec3 u = peri_sub(body->state.v, host.state.v);
    const double u2 = peri_dot(u, u);
    terms sum = {.energy = {0.5 * u2 + central.potential + correction(gravity, &host, body),
                            0.5 * u2 + central.virial},
                 .central = central.a,
                 .own_rate2 = central.rate2};
    bool disturbed = !peri_gravity_isolated(gravity);
    if (disturbed)
        sum.disturbing = peri_sub(field_attraction(gravity, body->state.x, time).a,
                                  field_attraction(gravity, host.state.x, time).a);
    const scan sources = {gravity,
                          heavy,
                          body,
                          &host,
                          peri_own_row(heavy, body->row),
                          peri_own_row(heavy, body->host),
                          time,
                          .speed2 = u2};
    const bool many = has_many(gravity, heavy);
    if (many)
        sum = with_many(sources, sum);
    for (size_t j = 0; !many && j < heavy->count; j++)
        if (is_other_source(&sources, j)) {
            add_disturbance(&sources, j, &sum);
            disturbed = true;
        }
    if (disturbed || many)
        note_work(&sum, &(attraction){.a = sum.disturbing, .rate2 = central.rate2}, u2);
    sum.power = peri_dot(u, sum.disturbing);
    return sum;
}

__attribute__((flatten)) static terms without_host(const peri_balance_setup *setup,
                                                   const peri_columns *heavy,
                                                   const peri_balance_body *body, double time) {
    const peri_gravity *gravity = setup->gravity;
    const peri_vec3 u = peri_sub(body->state.v, setup->frame_velocity);
    const attraction field = peri_gravity_isolated(gravity)
                                 ? (attraction){0}
                                 : field_attraction(gravity, body->state.x, time);
    const double kinetic = 0.5 * peri_dot(u, u);
    terms sum = {.energy = {kinetic + field.potential, kinetic + field.virial}};
    const scan sources = {gravity,
                          heavy,
                          body,
                          NULL,
                          peri_own_row(heavy, body->row),
                          PERI_NO_ROW,
                          time,
                          .frame_velocity = setup->frame_velocity};
    const bool many = has_many(gravity, heavy);
    const bool few = !many && (!gravity->kind->inert || gravity->terms.moving.count);
    if (many)
        sum = with_many(sources, sum);
    peri_balance_body heaviest = {0};
    for (size_t j = 0; few && j < heavy->count; j++) {
        if (!is_other_source(&sources, j))
            continue;
        add_potential(&sources, j, &sum);
        if (heavy->mass[j] > heaviest.mass)
            heaviest = peri_balance_body_of(heavy, j, PERI_HEAVY, PERI_NO_ROW);
    }
    heaviest.state.v = setup->frame_velocity;
    if (heaviest.mass > 0)
        sum.energy.value += correction(gravity, &heaviest, body);
    sum.own_rate2 = sum.rate2;
    return sum;
}

terms peri_balance_terms_of(const peri_balance_setup *setup, const peri_columns *heavy,
                            const peri_balance_body *body, double time) {
    return body->host == PERI_NO_ROW ? without_host(setup, heavy, body, time)
                                     : about_host(setup->gravity, heavy, body, time);
}

/* The best few by falling weight, and then by rising key. */
typedef struct ranking {
    size_t count;
    double weights[PERI_FEW_BODIES];
    size_t keys[PERI_FEW_BODIES], items[PERI_FEW_BODIES];
} ranking;

static inline void enter(ranking *self, double weight, size_t key, size_t item) {
    size_t place = self->count;
    for (; place > 0 && (self->weights[place - 1] < weight ||
                         (self->weights[place - 1] == weight && self->keys[place - 1] > key));
         place--) {
        self->weights[place] = self->weights[place - 1];
        self->keys[place] = self->keys[place - 1];
        self->items[place] = self->items[place - 1];
    }
    self->weights[place] = weight;
    self->keys[place] = key;
    self->items[place] = item;
    self->count += self->count + 1 < PERI_FEW_BODIES;
}

/* A rank with a full list sets a bound on the weights, so the distant ranks send nothing. */
static size_t choose_among_ranks(peri_comm *comm, peri_chief_source *sources, size_t count) {
    double least = count + 1 == PERI_FEW_BODIES ? sources[count - 1].weight : 0;
    peri_comm_max(comm, &least, 1);
    while (count > 0 && sources[count - 1].weight < least)
        count--;
    peri_chief_source own[PERI_FEW_BODIES];
    memcpy(own, sources, count * sizeof *own);
    const peri_chief_source *all = peri_comm_allgather(comm, own, count, sizeof *all, &count);
    ranking best = {0};
    for (size_t k = 0; k < count; k++)
        enter(&best, all[k].weight, all[k].ends->row, k);
    for (size_t k = 0; k < best.count; k++)
        sources[k] = all[best.items[k]];
    return best.count;
}

size_t peri_choose_sources(const peri_gravity *gravity, const peri_step_interval *heavy,
                           const peri_balance_body *body, int ends,
                           peri_chief_source sources[PERI_FEW_BODIES]) {
    const peri_columns *before = heavy->before;
    const size_t own = peri_own_row(before, body->row), host = peri_own_row(before, body->host);
    ranking best = {0};
    for (size_t j = 0; j < before->count; j++) {
        if (j == own || !is_source(gravity, before, j))
            continue;
        double weight = 0;
        for (int end = 0; end < ends; end++) {
            const attraction part = attraction_by(gravity, end ? heavy->after : before, j,
                                                  &body[end], heavy->time + end * heavy->step);
            weight += peri_dot(part.a, part.a) * part.rate2;
        }
        enter(&best, j == host ? INFINITY : weight, j, j);
    }
    for (size_t k = 0; k < best.count; k++)
        sources[k] = (peri_chief_source){
            best.weights[k],
            {peri_balance_body_of(before, best.items[k], PERI_HEAVY, PERI_NO_ROW),
             peri_balance_body_of(heavy->after, best.items[k], PERI_HEAVY, PERI_NO_ROW)}};
    return before->comm ? choose_among_ranks(before->comm, sources, best.count) : best.count;
}

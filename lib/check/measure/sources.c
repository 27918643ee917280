#include "check/measure/sources.h"

#include "base/parallel.h"
#include "model/divided.h"

/* Beyond the comoving speed, a source counts by the inverse fourth power of its speed. For the
 * heating that decline starts only at KNEE, so that a disk keeps a part of its halo. */
#define KNEE 0.1

/* Heating counts against the energy of the group, which is about this share of the depth. */
#define ENERGY_SHARE (1.0 / 3)

/* Threads share a pass by targets and by parts of the rows. */
enum { PART_ROWS = 16384, BLOCK = PERI_EXACT_BLOCK };

enum { DEPTH, SQUARED_SPEED, ACCELERATION, BINDING = ACCELERATION + 3 };
enum { WHOLE = 0, OWN = BINDING, ENERGY = 2 * BINDING, ACCELERATIONS, SQUARES, SUMS };

typedef struct pass {
    const peri_gravity *gravity;
    const peri_columns *heavy;
    peri_target *targets;
    size_t count;
    peri_exact_sum (*exact)[SUMS];
} pass;

static void run_pass(pass *job, void (*work)(void *context, size_t item)) {
    peri_parallel(job->count * (1 + job->heavy->count / PART_ROWS),
                  10 * peri_min(PART_ROWS, (double)job->heavy->count), work, job);
}

static peri_portion rows_of(const pass *job, size_t item) {
    const size_t first = item / job->count * PART_ROWS, rest = job->heavy->count - first;
    return (peri_portion){first, rest < PART_ROWS ? rest : PART_ROWS};
}

static double reach_of(const peri_target *target) {
    return target->neighbour_count == PERI_NEIGHBOURS
               ? target->neighbours[PERI_NEIGHBOURS - 1].squared
               : INFINITY;
}

static bool is_nearer(const peri_near_source *a, const peri_near_source *b) {
    return a->squared != b->squared ? a->squared < b->squared : a->index < b->index;
}

static void offer(peri_target *target, const peri_near_source *source) {
    peri_near_source *list = target->neighbours;
    if (target->neighbour_count == PERI_NEIGHBOURS &&
        !is_nearer(source, &list[PERI_NEIGHBOURS - 1]))
        return;
    target->neighbour_count += target->neighbour_count < PERI_NEIGHBOURS;
    size_t place = target->neighbour_count - 1;
    for (; place > 0 && is_nearer(source, &list[place - 1]); place--)
        list[place] = list[place - 1];
    list[place] = *source;
}

static void search_part(void *context, size_t item) {
    const pass *job = context;
    const peri_columns *heavy = job->heavy;
    peri_target *target = &job->targets[item % job->count], part = {0};
    const peri_portion rows = rows_of(job, item);
    const peri_vec3 x = target->state.x;
    double reach = INFINITY;
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        const peri_vec3 d = peri_sub(peri_get(heavy->x, row), x);
        const double squared = peri_dot(d, d);
        if (!(squared < reach) || row == target->row)
            continue;
        const double mass = peri_pulling_mass(&job->gravity->terms.moving, heavy, row);
        if (mass != 0)
            offer(&part, &(peri_near_source){squared, peri_index_of(heavy, row), heavy->group[row],
                                             peri_state_of(heavy, row), mass,
                                             peri_law_size(&job->gravity->setup.law, heavy, row)});
        reach = reach_of(&part);
    }
#pragma omp critical(peri_neighbours)
    for (size_t k = 0; k < part.neighbour_count; k++)
        offer(target, &part.neighbours[k]);
}

typedef struct candidate {
    size_t target;
    peri_near_source source;
} candidate;

/* No neighbour is farther than the last of any one rank, so most ranks have none to send. */
static void join_neighbours(peri_comm *comm, peri_target *targets, size_t count) {
    double negated[PERI_MOST_TARGETS];
    for (size_t i = 0; i < count; i++)
        negated[i] = -reach_of(&targets[i]);
    peri_comm_max(comm, negated, count);
    candidate own[PERI_MOST_TARGETS * PERI_NEIGHBOURS];
    size_t offered = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < targets[i].neighbour_count; k++)
            if (targets[i].neighbours[k].squared <= -negated[i])
                own[offered++] = (candidate){i, targets[i].neighbours[k]};
        targets[i].neighbour_count = 0;
    }
    const candidate *all = peri_comm_allgather(comm, own, offered, sizeof *own, &offered);
    for (size_t k = 0; k < offered; k++)
        offer(&targets[all[k].target], &all[k].source);
}

void peri_find_neighbours(const peri_gravity *gravity, const peri_columns *heavy,
                          peri_target *targets, size_t count) {
    run_pass(&(pass){gravity, heavy, targets, count, NULL}, search_part);
    join_neighbours(heavy->comm, targets, count);
}

/* The rows are staggered over the cache's sets. */
typedef double term_blocks[SUMS][BLOCK + 8];

typedef struct source_block {
    size_t count;
    const double *x[3], *v[3];
    double gm[BLOCK], cores[BLOCK];
} source_block;

static void find_terms(const peri_target *target, const source_block *block, term_blocks terms) {
    const size_t count = block->count;
    const double *x = block->x[0], *y = block->x[1], *z = block->x[2], *gm = block->gm;
    const double *vx = block->v[0], *vy = block->v[1], *vz = block->v[2], *cores = block->cores;
    const peri_vec3 at = target->state.x, v = target->state.v;
    const double bound = target->comoving * target->comoving;
    /* The compiler vectorizes these choices only in a loop of their own. */
    double inverses[BLOCK], slows[BLOCK], speeds[BLOCK];
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double dx = x[i] - at.x, dy = y[i] - at.y, dz = z[i] - at.z;
        const double wx = vx[i] - v.x, wy = vy[i] - v.y, wz = vz[i] - v.z;
        speeds[i] = wx * wx + wy * wy + wz * wz;
        const double inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + cores[i] * cores[i]);
        const double ratio = bound / speeds[i];
        inverses[i] = inverse < HUGE_VAL ? inverse : 0;
        slows[i] = ratio < 1 ? ratio : 1;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double dx = x[i] - at.x, dy = y[i] - at.y, dz = z[i] - at.z;
        const double w2 = speeds[i], inverse = inverses[i], slow = slows[i];
        const double depth = gm[i] * inverse, part = slow * slow * depth;
        const double weight = depth * inverse * inverse, own_weight = part * inverse * inverse;
        terms[WHOLE + DEPTH][i] = depth;
        terms[WHOLE + SQUARED_SPEED][i] = depth * w2;
        terms[WHOLE + ACCELERATION][i] = weight * dx;
        terms[WHOLE + ACCELERATION + 1][i] = weight * dy;
        terms[WHOLE + ACCELERATION + 2][i] = weight * dz;
        terms[OWN + DEPTH][i] = part;
        terms[OWN + SQUARED_SPEED][i] = part * w2;
        terms[OWN + ACCELERATION][i] = own_weight * dx;
        terms[OWN + ACCELERATION + 1][i] = own_weight * dy;
        terms[OWN + ACCELERATION + 2][i] = own_weight * dz;
        terms[ENERGY][i] = ENERGY_SHARE * part * (1 + KNEE) / (slow + KNEE);
        terms[ACCELERATIONS][i] = part * inverse;
        terms[SQUARES][i] = part * part;
    }
}

/* Of up to a block of the rows from `first` to `end`. Returns their number. */
static size_t terms_of_rows(const pass *job, const peri_target *target, size_t first, size_t end,
                            term_blocks terms) {
    const peri_columns *heavy = job->heavy;
    const peri_law law = job->gravity->setup.law;
    const peri_moving_fields *moving = &job->gravity->terms.moving;
    source_block block;
    block.count = end - first < BLOCK ? end - first : BLOCK;
    for (int k = 0; k < 3; k++) {
        block.x[k] = heavy->x[k] + first;
        block.v[k] = heavy->v[k] + first;
    }
    for (size_t i = 0, row = first; i < block.count; i++, row++) {
        const double size = peri_law_join(&law, target->size, peri_law_size(&law, heavy, row));
        block.cores[i] = peri_law_softening(&law, size);
        block.gm[i] = row == target->row ? 0 : law.G * peri_pulling_mass(moving, heavy, row);
    }
    find_terms(target, &block, terms);
    return block.count;
}

/* Each term is rounded to the last bit of its sum's pivot, a power of two that all ranks know. That
 * is 2^-38 of the neighbours' terms, and nearly every block then has an exact sum in doubles. */
static void choose_pivots(const peri_law *law, const peri_target *target, double pivots[SUMS]) {
    double x[3][PERI_NEIGHBOURS], v[3][PERI_NEIGHBOURS];
    source_block block = {target->neighbour_count, {x[0], x[1], x[2]}, .v = {v[0], v[1], v[2]}};
    for (size_t i = 0; i < block.count; i++) {
        const peri_near_source *source = &target->neighbours[i];
        peri_put((double *[]){x[0], x[1], x[2]}, i, source->state.x);
        peri_put((double *[]){v[0], v[1], v[2]}, i, source->state.v);
        block.cores[i] = peri_law_softening(law, peri_law_join(law, target->size, source->size));
        block.gm[i] = law->G * source->mass;
    }
    term_blocks terms;
    find_terms(target, &block, terms);
    for (size_t k = 0; k < SUMS; k++) {
        double size = 0;
        for (size_t i = 0; i < block.count; i++)
            size += fabs(terms[k][i]);
        pivots[k] = isnormal(size) ? ldexp(0x1p14, ilogb(size)) : 0;
    }
}

static void add_rounded(peri_exact_sum *sum, double terms[BLOCK], size_t count, double pivot) {
    enum { LANES = 8 };
    for (; count % LANES; count++)
        terms[count] = 0;
    double totals[LANES] = {0}, sizes[LANES] = {0}, total = 0, size = 0;
    for (const double *group = terms; group < terms + count; group += LANES) {
#pragma GCC unroll 8
        for (size_t k = 0; k < LANES; k++) {
            const double term = (pivot + group[k]) - pivot;
            totals[k] += term;
            sizes[k] += fabs(term);
        }
    }
    for (size_t k = 0; k < LANES; k++) {
        total += totals[k];
        size += sizes[k];
    }
    if (size < pivot) { /* so no order of these additions has lost a bit */
        peri_exact_add(sum, total);
        return;
    }
    for (size_t i = 0; i < count; i++)
        terms[i] = (pivot + terms[i]) - pivot;
    peri_exact_add_block(sum, terms, count);
}

static void sum_part(void *context, size_t item) {
    const pass *job = context;
    const peri_target *target = &job->targets[item % job->count];
    const peri_portion rows = rows_of(job, item);
    peri_exact_sum exact[SUMS] = {0};
    double pivots[SUMS];
    choose_pivots(&job->gravity->setup.law, target, pivots);
    for (size_t first = rows.first, end = first + rows.count; first < end; first += BLOCK) {
        term_blocks terms;
        const size_t count = terms_of_rows(job, target, first, end, terms);
        for (size_t k = 0; k < SUMS; k++)
            add_rounded(&exact[k], terms[k], count, pivots[k]);
    }
#pragma omp critical(peri_sources)
    for (size_t k = 0; k < SUMS; k++)
        peri_exact_merge(&job->exact[item % job->count][k], &exact[k]);
}

static peri_source_sums binding_from(const double sums[BINDING]) {
    const double *a = sums + ACCELERATION;
    return (peri_source_sums){sums[DEPTH], sums[SQUARED_SPEED], {a[0], a[1], a[2]}};
}

static void put_sums(peri_target *target, const double sums[SUMS]) {
    target->whole = binding_from(sums + WHOLE);
    target->own = binding_from(sums + OWN);
    target->energy = sums[ENERGY];
    target->accelerations = sums[ACCELERATIONS];
    target->squares = sums[SQUARES];
}

static void sum_in_order(void *context, size_t item) {
    const pass *job = context;
    double sums[SUMS] = {0};
    for (size_t first = 0; first < job->heavy->count; first += BLOCK) {
        term_blocks terms;
        const size_t count =
            terms_of_rows(job, &job->targets[item], first, job->heavy->count, terms);
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < SUMS; k++)
                sums[k] += terms[k][i];
    }
    put_sums(&job->targets[item], sums);
}

void peri_sum_sources(const peri_gravity *gravity, const peri_columns *heavy, peri_target *targets,
                      size_t count) {
    pass job = {gravity, heavy, targets, count, NULL};
    if (peri_columns_total(heavy) <= PERI_FEW_TERMS) {
        run_pass(&job, sum_in_order);
        return;
    }
    peri_exact_sum exact[PERI_MOST_TARGETS][SUMS] = {0};
    job.exact = exact;
    run_pass(&job, sum_part);
    peri_comm_sum_exactly(heavy->comm, (void *)exact, count * SUMS);
    for (size_t i = 0; i < count; i++) {
        double sums[SUMS];
        for (size_t k = 0; k < SUMS; k++)
            sums[k] = peri_exact_total(&exact[i][k]);
        put_sums(&targets[i], sums);
    }
}

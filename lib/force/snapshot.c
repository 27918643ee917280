/* Evaluates the forces of one moment: the force method, and then each term. */
#include "force/gravity.h"

#include "base/parallel.h"
#include "force/snapshot_fields.h"
#include "model/moment.h"

/* Vectors of three columns in the scratch of effects. */
enum { BASE_A, PRESENT_V, PRESENT_DV, LAG_VECTORS, PLAIN_A = LAG_VECTORS, HEAVY_VECTORS };

peri_status peri_force_snapshot_create(peri_force_snapshot *forces, const peri_gravity *gravity,
                                       size_t heavy, peri_error *error) {
    const peri_terms *terms = &gravity->terms;
    *forces = (peri_force_snapshot){.gravity = gravity, .sources = heavy};
    if (terms->count > gravity->fields.count) {
        forces->records = peri_alloc(terms->count, sizeof(void *), error);
        for (size_t i = gravity->fields.count; i < terms->count; i++) {
            const peri_term *term = &terms->items[i];
            if (!forces->records ||
                !(forces->records[i] = peri_alloc(1, term->kind->record_size(term, heavy), error)))
                return PERI_FAILED;
        }
    }
    if (terms->traits[PERI_HEAVY] & PERI_DOES_WORK) {
        PERI_NEED(forces->scratch =
                      peri_alloc(peri_padded(heavy), sizeof(double[HEAVY_VECTORS][3]), error));
    }
    if (terms->traits[PERI_HEAVY] & PERI_CHANGES_MASS)
        PERI_NEED(forces->masses = peri_alloc(peri_padded(heavy), sizeof(double), error));
    if (terms->moving.count) {
        PERI_NEED(forces->pulling = peri_alloc(peri_padded(heavy), sizeof(double), error));
        PERI_NEED(forces->centres =
                      peri_alloc(terms->moving.count, sizeof *forces->centres, error));
    }
    if (!gravity->kind->create)
        return PERI_OK;
    return gravity->kind->create(&forces->instance, &gravity->setup, heavy, error);
}

void peri_force_snapshot_free(peri_force_snapshot *forces) {
    if (forces->instance)
        forces->gravity->kind->destroy(forces->instance);
    for (size_t i = 0; forces->records && i < forces->gravity->terms.count; i++)
        peri_free(forces->records[i]);
    peri_free(forces->records);
    peri_free(forces->scratch);
    peri_free(forces->masses);
    peri_free(forces->pulling);
    peri_free(forces->centres);
    *forces = (peri_force_snapshot){.gravity = forces->gravity};
}

static peri_term_context context_of(const peri_force_snapshot *forces, const peri_term *term,
                                    peri_role role) {
    peri_term_context context = peri_gravity_context(forces->gravity, forces->time);
    context.lag = forces->lag;
    context.role = role;
    context.record = forces->records[term - forces->gravity->terms.items];
    return context;
}

static void point_into(double *vector[3], double *scratch, size_t index, size_t count) {
    for (size_t k = 0; k < 3; k++)
        vector[k] = scratch + (3 * index + k) * peri_padded(count);
}

static void copy_vector(double *const to[3], double *const from[3], size_t count) {
    for (int k = 0; k < 3; k++)
        memcpy(to[k], from[k], count * sizeof(double));
}

static void catch_up(double *const to[3], double *const v[3], double lag, double *const a[3],
                     size_t count) {
    for (int k = 0; k < 3; k++) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            to[k][i] = v[k][i] + lag * a[k][i];
    }
}

static void add_range(const peri_force_snapshot *forces, size_t first, size_t end, peri_role role,
                      const peri_columns *columns) {
    const peri_term *terms = forces->gravity->terms.items;
    for (const peri_term *term = terms + first; term < terms + end; term++) {
        const peri_term_context context = context_of(forces, term, role);
        if (term->traits[role])
            term->kind->accelerate(term, &context, columns);
    }
}

/* A step is symmetric in time only if its closing kick takes the velocities that it leads to. Those
 * solve v + lag a(v), and each iteration gains one order in the step. */
static void add_implicitly(const peri_force_snapshot *forces, size_t first, peri_role role,
                           const peri_columns *columns, double *scratch) {
    const size_t count = columns->count;
    peri_columns present = *columns;
    double *base[3];
    point_into(base, scratch, BASE_A, count);
    point_into(present.v, scratch, PRESENT_V, count);
    peri_drop_tangent(&present);
    copy_vector(base, columns->a, count);
    for (int left = forces->gravity->order; left > 0; left--) {
        catch_up(present.v, columns->v, forces->lag, columns->a, count);
        if (left < forces->gravity->order)
            copy_vector(columns->a, base, count);
        if (left == 1 && peri_has_tangent(columns)) {
            memcpy(present.dx, columns->dx, sizeof present.dx);
            memcpy(present.da, columns->da, sizeof present.da);
            point_into(present.dv, scratch, PRESENT_DV, count);
            catch_up(present.dv, columns->dv, forces->lag, columns->da, count);
        }
        add_range(forces, first, forces->gravity->terms.count, role, &present);
    }
}

/* Apart, so that only the runs which need this scratch have it on their stacks. A lone effect
 * takes the same passes in registers. */
static __attribute__((noinline)) void
add_implicitly_to_tile(const peri_force_snapshot *forces, size_t first, const peri_columns *tile) {
    const peri_terms *terms = &forces->gravity->terms;
    const peri_term *term = &terms->items[first];
    bool alone = forces->gravity->order == PERI_OWN_PASSES && !peri_has_tangent(tile);
    for (size_t other = first + 1; other < terms->count; other++)
        alone &= !terms->items[other].traits[PERI_LIGHT];
    if (alone) {
        peri_term_context context = context_of(forces, term, PERI_LIGHT);
        context.implicit = true;
        term->kind->accelerate(term, &context, tile);
        return;
    }
    _Alignas(64) double scratch[LAG_VECTORS * 3 * PERI_TILE];
    add_implicitly(forces, first, PERI_LIGHT, tile, scratch);
}

/* All terms but the fields. */
static void add_other_terms(const peri_force_snapshot *forces, peri_role role,
                            const peri_columns *columns) {
    const peri_terms *terms = &forces->gravity->terms;
    const unsigned implicit = PERI_DOES_WORK | PERI_USES_VELOCITY;
    size_t first = forces->gravity->fields.count, end = first;
    while (end < terms->count &&
           (forces->lag == 0 || (terms->items[end].traits[role] & implicit) != implicit))
        end++;
    add_range(forces, first, end, role, columns);
    if (end < terms->count && role == PERI_LIGHT)
        add_implicitly_to_tile(forces, end, columns);
    else if (end < terms->count && forces->scratch)
        add_implicitly(forces, end, role, columns, forces->scratch);
}

static void complete_records(const peri_force_snapshot *forces, const peri_columns *heavy) {
    PERI_EACH_TERM (term, &forces->gravity->terms)
        if (term->kind->record && term->traits[PERI_LIGHT]) {
            const peri_term_context context = context_of(forces, term, PERI_HEAVY);
            term->kind->record(term, &context, heavy);
        }
}

peri_columns peri_without_effects(const peri_force_snapshot *forces, const peri_columns *heavy) {
    peri_columns view = *heavy;
    if (forces->scratch)
        point_into(view.a, forces->scratch, PLAIN_A, heavy->count);
    return view;
}

/* Gives `view` the same particles with the masses of the snapshot's time. */
static const peri_columns *weigh(const peri_force_snapshot *forces, const peri_columns *heavy,
                                 peri_columns *view) {
    if (!forces->masses)
        return heavy;
    peri_terms_masses_at(&forces->gravity->terms, heavy, forces->time, forces->masses);
    *view = *heavy;
    view->mass = forces->masses;
    return view;
}

peri_status peri_accelerate_heavy(peri_force_snapshot *forces, double time,
                                  const peri_columns *heavy, double *potential, peri_error *error) {
    const peri_gravity *gravity = forces->gravity;
    peri_columns weighed, pulling;
    forces->time = time;
    forces->divided = heavy->comm != NULL;
    heavy = weigh(forces, heavy, &weighed);
    PERI_TRY(gravity->kind->accelerate_heavy(
        forces->instance, peri_snapshot_follow(forces, heavy, &pulling), potential, error));
    if (gravity->terms.count == 0)
        return PERI_OK;
    peri_add_fields_to_heavy(forces, heavy);
    if (forces->scratch)
        copy_vector(peri_without_effects(forces, heavy).a, heavy->a, heavy->count);
    if (forces->records) {
        add_other_terms(forces, PERI_HEAVY, heavy);
        complete_records(forces, heavy);
    }
    return PERI_OK;
}

peri_status peri_accelerate_heavy_again(peri_force_snapshot *forces, const peri_columns *heavy,
                                        peri_error *error) {
    if (!forces->scratch || peri_has_tangent(heavy))
        return peri_accelerate_heavy(forces, forces->time, heavy, NULL, error);
    peri_columns weighed;
    heavy = weigh(forces, heavy, &weighed);
    copy_vector(heavy->a, peri_without_effects(forces, heavy).a, heavy->count);
    add_other_terms(forces, PERI_HEAVY, heavy);
    complete_records(forces, heavy);
    return PERI_OK;
}

void peri_add_terms_to_heavy(peri_force_snapshot *forces, double time, const peri_columns *heavy) {
    forces->time = time;
    add_other_terms(forces, PERI_HEAVY, heavy);
}

/* A source takes the reaction from all particles, so the effects are evaluated for all. */
static void add_effects_to_some(const peri_force_snapshot *forces, const peri_columns *heavy,
                                const uint32_t *rows, size_t count) {
    const peri_columns all = peri_without_effects(forces, heavy);
    for (int k = 0; k < 3; k++)
        memset(all.a[k], 0, heavy->count * sizeof(double));
    add_other_terms(forces, PERI_HEAVY, &all);
    for (const uint32_t *row = rows; row < rows + count; row++)
        peri_put(heavy->a, *row, peri_add(peri_get(heavy->a, *row), peri_get(all.a, *row)));
}

peri_status peri_accelerate_some(peri_force_snapshot *forces, double time,
                                 const peri_columns *heavy, const uint32_t *rows, size_t count,
                                 bool for_light, peri_error *error) {
    const peri_gravity *gravity = forces->gravity;
    peri_columns weighed, pulling;
    forces->time = time;
    forces->divided = heavy->comm != NULL;
    heavy = weigh(forces, heavy, &weighed);
    PERI_TRY(gravity->kind->accelerate_some(forces->instance,
                                            peri_snapshot_follow(forces, heavy, &pulling), rows,
                                            count, for_light, error));
    for (size_t first = 0; gravity->fields.count && first < count; first += PERI_TILE) {
        const size_t rest = count - first;
        peri_gathered room;
        const peri_columns gathered =
            peri_rows_gather(&room, heavy, rows + first, rest < PERI_TILE ? rest : PERI_TILE);
        peri_add_all_fields(forces, &gathered, rows + first);
        peri_rows_scatter(&gathered, heavy, rows + first);
    }
    if (forces->scratch && count)
        add_effects_to_some(forces, heavy, rows, count);
    complete_records(forces, heavy);
    return PERI_OK;
}

void peri_force_snapshot_set_lag(peri_force_snapshot *forces, double lag) {
    forces->lag = lag;
    PERI_EACH_TERM (term, &forces->gravity->terms)
        if (term->kind->lag_record) {
            const peri_term_context context = context_of(forces, term, PERI_HEAVY);
            term->kind->lag_record(term, &context);
        }
}

static inline void add_terms_to_tile(const peri_force_snapshot *forces, const peri_columns *tile) {
    peri_add_all_fields(forces, tile, NULL);
    if (forces->records)
        add_other_terms(forces, PERI_LIGHT, tile);
}

void peri_accelerate_light(const peri_force_snapshot *forces, const peri_columns *tile,
                           double *potential) {
    forces->gravity->kind->accelerate_light(forces->instance, tile, potential);
    add_terms_to_tile(forces, tile);
}

/* The columns that effects read are gathered for a few rows at a time, to spare the stack. */
static __attribute__((noinline)) void add_effects_to_rows(const peri_force_snapshot *forces,
                                                          const peri_columns *gathered,
                                                          const peri_columns *light,
                                                          const uint32_t *rows, double lag) {
    enum { MASS = 3, EXTRAS };
    _Alignas(64) double room[EXTRAS + PERI_MAX_EXTRAS][PERI_LANES] = {0};
    const size_t extras = forces->gravity->terms.columns;
    for (size_t first = 0; first < gathered->count; first += PERI_LANES) {
        const size_t rest = gathered->count - first;
        peri_columns part = {.count = rest < PERI_LANES ? rest : PERI_LANES,
                             .v = {room[0], room[1], room[2]},
                             .mass = room[MASS],
                             .radius = gathered->radius ? gathered->radius + first : NULL};
        for (int k = 0; k < 3; k++) {
            part.x[k] = gathered->x[k] + first;
            part.a[k] = gathered->a[k] + first;
        }
        for (size_t k = 0; k < extras; k++)
            part.extra[k] = room[EXTRAS + k];
        for (size_t i = 0; i < part.count; i++) {
            const size_t row = rows[first + i];
            peri_put(part.v, i,
                     peri_add_scaled(peri_get(light->v, row), lag, peri_get(light->a, row)));
            part.mass[i] = light->mass[row];
            for (size_t k = 0; k < extras; k++)
                part.extra[k][i] = light->extra[k][row];
        }
        add_range(forces, forces->gravity->fields.count, forces->gravity->terms.count, PERI_LIGHT,
                  &part);
    }
}

peri_columns peri_accelerate_rows(const peri_force_snapshot *forces, peri_gathered *room,
                                  const peri_columns *light, const peri_columns *summed,
                                  const uint32_t *rows, size_t count, double lag) {
    const peri_gravity *gravity = forces->gravity;
    const peri_columns gathered = peri_rows_gather(room, summed ? summed : light, rows, count);
    if (!summed)
        gravity->kind->accelerate_light(forces->instance, &gathered, NULL);
    peri_add_all_fields(forces, &gathered, NULL);
    if (gravity->terms.traits[PERI_LIGHT] & PERI_DOES_WORK)
        add_effects_to_rows(forces, &gathered, light, rows, lag);
    return gathered;
}

typedef struct light_job {
    const peri_force_snapshot *forces;
    const peri_columns *light;
    double *potential;
} light_job;

static void accelerate_tile(void *context, size_t index) {
    const light_job *job = context;
    const peri_columns tile = peri_tile_slice(job->light, index);
    if (job->forces->divided)
        add_terms_to_tile(job->forces, &tile);
    else
        peri_accelerate_light(job->forces, &tile,
                              job->potential ? job->potential + index * PERI_TILE : NULL);
}

peri_status peri_accelerate_all_light(const peri_force_snapshot *forces, const peri_columns *light,
                                      double *potential, peri_error *error) {
    const peri_gravity *gravity = forces->gravity;
    if (forces->divided && gravity->setup.has_light)
        PERI_TRY(gravity->kind->accelerate_all_light(forces->instance, light, NULL, light->count,
                                                     potential, error));
    peri_parallel(peri_tile_count(light->count),
                  peri_tile_cost(forces->divided ? 0 : forces->sources), accelerate_tile,
                  &(light_job){forces, light, potential});
    return PERI_OK;
}

peri_status peri_accelerate_all(peri_force_snapshot *forces, double time,
                                const peri_particles *particles, peri_error *error) {
    forces->lag = 0;
    PERI_TRY(peri_accelerate_heavy(forces, time, &particles->heavy, NULL, error));
    return peri_accelerate_all_light(forces, &particles->light, NULL, error);
}

peri_status peri_force_snapshot_totals(const peri_force_snapshot *forces, const peri_columns *heavy,
                                       const peri_catalog *catalog, peri_term_totals *totals,
                                       peri_error *error) {
    PERI_EACH_TERM (term, &forces->gravity->terms)
        if (term->kind->add_totals) {
            const peri_term_context context = context_of(forces, term, PERI_HEAVY);
            PERI_TRY(term->kind->add_totals(term, &context, heavy, catalog, totals, error));
        }
    return PERI_OK;
}

void peri_add_effect_potentials(const peri_force_snapshot *forces, peri_role role,
                                const peri_columns *columns, double *potential) {
    PERI_EACH_TERM (term, &forces->gravity->terms)
        if (term->kind->add_potential && term->traits[role] & PERI_DOES_WORK) {
            const peri_term_context context = context_of(forces, term, role);
            term->kind->add_potential(term, &context, columns, potential);
        }
}

double peri_force_snapshot_light_energy(const peri_force_snapshot *forces, peri_state state) {
    double energy = 0;
    PERI_EACH_TERM (term, &forces->gravity->terms)
        if (term->kind->light_energy)
            energy += term->kind->light_energy(
                term, forces->records[term - forces->gravity->terms.items], state);
    return energy;
}

double peri_tile_cost(size_t heavy) {
    return (double)(heavy + 2) * PERI_TILE;
}

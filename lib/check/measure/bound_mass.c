/* Members are bound if their energy is negative, in the frame and the potential of those that are
 * bound. That is iterated, starting with all. The potential is that of spherical shells, so a round
 * costs one pass over the members. */
#include "check/measure/bound_mass.h"

#define TOLERANCE 3e-4 /* for the change of the bound mass and count in a round */

enum { MOST_ROUNDS = 100, LEAST_BOUND = 8 };
enum { COUNT, MOMENTUM, MASSES = MOMENTUM + 3, SUMS = MASSES + PERI_THICK_SHELLS };

typedef struct system_job {
    peri_unbinding *room;
    const peri_measurement *now;
    const peri_systems *systems;
    int32_t root;
    bool in_fields, keeps_all;
    peri_shells shells;
    peri_vec3 velocity;
} system_job;

/* Those of the fixed fields if it started at their centre, and of any that follow its bodies. */
static void put_field_potentials(const system_job *job, size_t first, size_t count, double *out) {
    const peri_columns *heavy = job->now->moment.heavy, *bodies = job->now->bodies;
    if (job->in_fields)
        memcpy(out, job->now->field_potential + first, count * sizeof *out);
    else
        memset(out, 0, count * sizeof *out);
    PERI_EACH_MOVING (field, &job->now->gravity->terms.moving) {
        const size_t row = peri_moving_row(field, bodies);
        if (row != PERI_NO_ROW && job->systems->components[bodies->group[row]].root == job->root)
            peri_evaluate_fields(
                &field->set, &(peri_field_request){.count = count,
                                                   .x = {heavy->x[0] + first, heavy->x[1] + first,
                                                         heavy->x[2] + first},
                                                   .time = job->now->moment.time,
                                                   .shift = peri_get(bodies->x, row),
                                                   .potential = out});
    }
}

static void tally_bound(const void *context, const peri_members *members, const peri_columns *rows,
                        size_t first, size_t end, int64_t *sums) {
    const system_job job = *(const system_job *)context;
    double fields[PERI_TILE];
    put_field_potentials(&job, first, end - first, fields);
    uint8_t bound[PERI_TILE] = {0};
    uint16_t shells[PERI_TILE] = {0};
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        const peri_state about =
            peri_relative(peri_state_of(rows, i), (peri_state){job.shells.centre, job.velocity});
        const double squared = peri_dot(about.x, about.x);
        const int64_t shell = peri_shell_of(&job.shells, squared);
        const double *own = job.room->potentials[shell];
        const double energy =
            0.5 * peri_dot(about.v, about.v) + own[0] + own[1] * squared + fields[i - first];
        bound[count] = (uint8_t)(i - first);
        shells[count] = (uint16_t)shell;
        count += job.keeps_all | (energy < 0);
    }
    const peri_moving_fields *moving = &job.now->gravity->terms.moving;
    const double unit = members->unit, per_speed = 1 / members->fastest;
    sums[COUNT] += (int64_t)count;
    for (size_t k = 0; k < count; k++) {
        const size_t i = first + bound[k];
        const double share = peri_share_of(members->heaviest, peri_pulling_mass(moving, rows, i));
        sums[MASSES + shells[k]] += peri_term_of(unit, share);
        peri_add_vector_term(sums + MOMENTUM, unit,
                             peri_scale(share * per_speed, peri_get(rows->v, i)));
    }
}

/* A shell attracts those outside it as a point, and has a constant potential within. */
static void find_potentials(peri_unbinding *room, const peri_shells *shells, double total) {
    const double *unit = room->edge_potentials;
    double inside = total - room->masses[shells->count - 1], of_outer = 0;
    double above = inside * unit[shells->count - 1];
    for (int64_t k = shells->count - 2; k >= 0; k--) {
        inside = peri_max(0, inside - room->masses[k]);
        of_outer += room->masses[k] * 0.5 * (unit[k] + unit[k + 1]);
        const double here = inside * unit[k] + of_outer, edge = peri_shell_edge(shells, k);
        const double slope = (above - here) / (peri_shell_edge(shells, k + 1) - edge);
        room->potentials[k][0] = here - slope * edge;
        room->potentials[k][1] = slope;
        above = here;
    }
}

typedef struct bound_totals {
    int64_t count;
    double mass;
    peri_vec3 momentum;
} bound_totals;

static bound_totals take_round(const system_job *job, peri_member_index *member_index,
                               double *bound_masses) {
    const peri_component *all = job->systems->components;
    bound_totals totals = {0};
    memset(job->room->masses, 0, sizeof job->room->masses);
    for (int32_t g = job->root; g >= 0 && (size_t)g < job->systems->count; g = all[g].next) {
        const peri_members members = peri_members_of(member_index, g, PERI_HEAVY);
        const int64_t *sums = peri_members_sum(&members, SUMS, tally_bound, job);
        const double quantum = members.heaviest / members.unit;
        int64_t mass = 0;
        for (size_t k = 0; k < PERI_THICK_SHELLS; k++) {
            job->room->masses[k] += quantum * (double)sums[MASSES + k];
            mass += sums[MASSES + k];
        }
        totals.count += sums[COUNT];
        totals.mass += bound_masses[g] = quantum * (double)mass;
        totals.momentum = peri_add_scaled(totals.momentum, quantum * members.fastest,
                                          peri_vector_total(sums + MOMENTUM));
    }
    return totals;
}

/* The large group whose core has the deepest potential, or -1. */
static int32_t leader_of(const peri_systems *systems, const peri_catalog *catalog, int32_t root) {
    int32_t leader = -1;
    double deepest = -1;
    for (int32_t g = root; g >= 0; g = systems->components[g].next) {
        const peri_component *own = &systems->components[g];
        if (own->core.members == 0)
            continue;
        const double share = own->core.members / (double)catalog->groups[g].count[PERI_HEAVY];
        if (share * own->mass / own->core.radius > deepest) {
            deepest = share * own->mass / own->core.radius;
            leader = g;
        }
    }
    return leader;
}

static void put_all(const peri_systems *systems, int32_t root, double mass, double *bound_masses) {
    for (int32_t g = root; g >= 0 && (size_t)g < systems->count; g = systems->components[g].next)
        bound_masses[g] = mass;
}

void peri_bound_masses(peri_unbinding *room, peri_member_index *member_index,
                       const peri_measurement *now, const peri_systems *systems, int32_t root,
                       double *bound_masses) {
    const peri_law *law = &now->gravity->setup.law;
    const double G = now->gravity->kind->inert ? 0 : law->G;
    const int32_t leader = leader_of(systems, now->catalog, root);
    const bool shells_hold = G == 0 || law->exponent == 2;
    put_all(systems, root, shells_hold ? 0 : NAN, bound_masses);
    if (leader < 0 || !shells_hold)
        return;
    const peri_core *core = &systems->components[leader].core;
    system_job job = {.room = room,
                      .now = now,
                      .systems = systems,
                      .root = root,
                      .in_fields = systems->components[systems->count].root == root,
                      .keeps_all = true,
                      .shells = peri_shells_about(core->centre.x, core->scale, PERI_THICK_BITS),
                      .velocity = core->centre.v};
    bound_totals totals = take_round(&job, member_index, bound_masses);
    if (job.in_fields && !peri_gravity_has_zero(now->gravity))
        return; /* nothing escapes from such a field */
    const double size = law->by_group ? law->by_group[leader] : 0;
    for (int64_t k = 0; k < PERI_THICK_SHELLS; k++)
        room->edge_potentials[k] =
            G * peri_law_pair(law, peri_shell_edge(&job.shells, k), size).potential;
    job.keeps_all = false;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const bound_totals before = totals;
        find_potentials(room, &job.shells, totals.mass);
        totals = take_round(&job, member_index, bound_masses);
        if (totals.count < LEAST_BOUND) { /* a particle near the centre binds itself */
            put_all(systems, root, 0, bound_masses);
            return;
        }
        if (fabs(totals.mass - before.mass) <= TOLERANCE * totals.mass &&
            fabs((double)(totals.count - before.count)) <= TOLERANCE * (double)totals.count)
            return;
        job.velocity = peri_scale(1 / totals.mass, totals.momentum);
    }
}

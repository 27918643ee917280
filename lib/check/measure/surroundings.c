/* Draws a sample of a group, and measures what the heavy particles do to each of its members. */
#include "check/measure/step_error.h"

#include "check/measure/sample_members.h"
#include "check/measure/sources.h"
#include "force/terms/fields/followed.h"
#include "model/copies.h"
#include "model/elements.h"
#include "model/time_bin.h"

/* A source counts in full up to this many times the speed of the neighbours. */
#define COMOVING 2.0

/* In equilibrium the squared speed between two particles is about the depth, and in a cusp no less
 * than the depth over this. */
#define SUPPORT 2.5

/* A neighbour with this share of the mass of all the neighbours is an individual body. */
#define BODY_SHARE 0.9

/* A collapse of N particles from rest ends at about this over the cube root of N. */
#define GRAINY_COLLAPSE 1.5

typedef struct scene {
    const peri_gravity *gravity;
    const peri_catalog *catalog;
    const peri_columns *followed;
    bool lists_bodies;
} scene;

static double softening_with(const scene *self, const peri_target *target,
                             const peri_near_source *source) {
    const peri_law *law = &self->gravity->setup.law;
    return peri_law_softening(law, peri_law_join(law, target->size, source->size));
}

static bool is_listed(const scene *self, const peri_near_source *source) {
    return self->catalog->groups[source->group].count[PERI_HEAVY] <= PERI_FEW_MEMBERS;
}

/* Returns their typical speed: a harmonic mean, weighted by their tides, so that a fast field star
 * among the stars of a cluster counts for little. */
static double describe_neighbours(const scene *self, const peri_target *target,
                                  peri_surroundings *around) {
    const peri_near_source *found = target->neighbours;
    const size_t count = target->neighbour_count;
    double tides = 0, slowness = 0, mass = 0;
    for (size_t k = 0; k < count; k++)
        mass += found[k].mass;
    for (size_t k = 0; k < count; k++) {
        const double gm = self->gravity->setup.law.G * found[k].mass;
        const double core = softening_with(self, target, &found[k]);
        const double speed = peri_norm(peri_sub(found[k].state.v, target->state.v));
        const double tide = gm * pow(found[k].squared + core * core, -1.5);
        tides += tide;
        slowness += tide / speed;
        const double volume = 4 * M_PI / 3 * pow(found[count - 1].squared + core * core, 1.5);
        /* An individual body is orbited, and represents no density of others like it. */
        const bool body = is_listed(self, &found[k]) || found[k].mass > BODY_SHARE * mass;
        around->neighbours[k] = (peri_neighbour){gm, speed, core, body ? 0 : 1 / volume};
    }
    return tides / slowness > 0 ? tides / slowness : 0;
}

/* The acceleration of a binary at periapsis, which checks would seldom see. 0 for other pairs. */
static double acceleration_at_periapsis(const scene *self, const peri_target *target, double mass) {
    const peri_near_source *other = target->neighbours;
    const double G = self->gravity->setup.law.G, core = softening_with(self, target, other);
    const double gm = G * other->mass, both = gm + G * mass;
    const peri_state pair = peri_relative(target->state, other->state);
    const double r = peri_norm(pair.x);
    if (!is_listed(self, other) || r <= core ||
        peri_dot(pair.v, pair.v) * hypot(r, core) >= 2 * both)
        return 0;
    const double closest = peri_max(core, peri_conic_from_state(pair, both).periapsis);
    return closest > 0 ? gm * closest * pow(hypot(closest, core), -3) : 0;
}

static peri_binding binding_of(peri_source_sums sum) {
    return (peri_binding){sum.depth, peri_norm(sum.acceleration),
                          sum.depth > 0 ? sqrt(sum.squared_speed / sum.depth) : 0};
}

/* The potential of a field may have no zero far away, so its depth is at least a r. */
static void add_fields(peri_source_sums *sum, const scene *self, peri_vec3 x) {
    const peri_gravity *gravity = self->gravity;
    const peri_vec3 *centre = peri_fields_centre(&gravity->fields);
    if (!centre)
        return;
    /* The probe sees the fields where they started. */
    const size_t body = peri_fields_body(gravity, self->followed);
    if (body != PERI_NO_ROW)
        x = peri_add(peri_sub(x, peri_get(self->followed->x, body)), *centre);
    const peri_probe field = peri_fields_probe_grown(&gravity->fields, gravity->setup.law.G, x);
    const double circular = peri_norm(field.acceleration) * peri_norm(peri_sub(x, *centre));
    const double depth = peri_max(-field.potential, circular);
    sum->depth += depth;
    sum->squared_speed += depth * circular;
    sum->acceleration = peri_add(sum->acceleration, field.acceleration);
}

/* `mass` is that with which the target pulls. */
static void describe_binding(const scene *self, const peri_target *target, double mass,
                             peri_surroundings *around) {
    const peri_law *law = &self->gravity->setup.law;
    peri_source_sums own = target->own, whole = target->whole;
    add_fields(&whole, self, target->state.x);
    around->energy = target->energy;
    around->own = binding_of(own);
    if (self->lists_bodies && target->neighbour_count > 0)
        around->periapsis = acceleration_at_periapsis(self, target, mass);
    around->whole = binding_of(whole);
    const double support = SUPPORT * own.squared_speed / (own.depth * own.depth);
    const double grain = GRAINY_COLLAPSE * cbrt(target->squares / (own.depth * own.depth));
    const double size = peri_law_join(law, target->size, target->size);
    const double core = peri_law_softening(law, size) * target->accelerations / own.depth;
    around->free_fall = own.depth > 0 ? sqrt(own.depth) / target->accelerations : INFINITY;
    around->contraction = own.depth > 0 ? peri_min(1, peri_max(grain, support + 2 * core)) : 1;
}

static void measure_members(const scene *self, const peri_columns *heavy, peri_role role,
                            const peri_particle *members, size_t count, peri_surroundings *around) {
    const peri_gravity *gravity = self->gravity;
    const double *lengths = gravity->setup.law.by_group;
    peri_target targets[PERI_MOST_TARGETS];
    for (size_t k = 0; k < count; k++)
        targets[k] = (peri_target){.state = members[k].state,
                                   .size = lengths ? lengths[members[k].group] : members[k].radius,
                                   .row = role == PERI_HEAVY ? members[k].row : PERI_NO_ROW};
    peri_find_neighbours(gravity, heavy, targets, count);
    for (size_t k = 0; k < count; k++) {
        around[k] = (peri_surroundings){.id = members[k].id, .state = members[k].state};
        targets[k].comoving = COMOVING * describe_neighbours(self, &targets[k], &around[k]);
    }
    peri_sum_sources(gravity, heavy, targets, count);
    for (size_t k = 0; k < count; k++) {
        const bool pulls =
            role == PERI_HEAVY && !peri_is_followed(&gravity->terms.moving, members[k].id);
        describe_binding(self, &targets[k], pulls ? members[k].mass : 0, &around[k]);
    }
}

static void add_step_shares(peri_group_sample *sample, const peri_particles *particles,
                            const peri_columns *members, peri_comm *comm, const size_t *rows) {
    const peri_time_bin *bins = NULL;
    for (size_t k = 0; k < particles->extra_count; k++)
        if (strcmp(particles->extra_names[k], PERI_TIME_BIN_COLUMN) == 0)
            bins = (const void *)members->extra[k];
    int64_t levels[PERI_SAMPLE_SIZE];
    for (size_t k = 0; k < sample->count; k++)
        levels[k] = bins && rows[k] != PERI_NO_ROW ? bins[rows[k]].level : 0;
    peri_comm_sum(comm, levels, sample->count);
    for (size_t k = 0; k < sample->count; k++)
        sample->items[k].step_share = ldexp(1, -(int)levels[k]);
}

_Static_assert((int)PERI_SAMPLE_SIZE <= PERI_MOST_PICKS, "a sample is picked at once");

void peri_sample_group(peri_group_sample *sample, const peri_particles *particles,
                       const peri_catalog *catalog, const peri_gravity *gravity, int32_t group,
                       peri_role role) {
    const peri_columns *members = peri_role_columns(particles, role), *heavy = &particles->heavy;
    peri_comm *comm = role == PERI_LIGHT ? particles->share.comm : heavy->comm;
    /* Each costs a pass over all heavy particles, and with very many they scatter less. */
    const size_t most =
        peri_columns_total(heavy) > 250000 ? PERI_SAMPLE_SIZE / 2 : PERI_SAMPLE_SIZE;
    const size_t total = catalog->groups[group].count[role], picks = total < most ? total : most;
    size_t rows[PERI_SAMPLE_SIZE], count = 0;
    peri_particle picked[PERI_SAMPLE_SIZE];
    peri_pick_members(particles, role, group, total, picks, rows);
    peri_share_particles(comm, members, rows, picks, picked);
    while (count < picks && picked[count].index != PERI_NO_ROW)
        count++; /* all, unless a rank has failed */
    sample->members = total;
    sample->count = count;
    peri_followed room;
    const scene self = {gravity, catalog,
                        peri_followed_bodies(&room, &gravity->terms.moving, heavy),
                        peri_lists_bodies(sample)};
    for (size_t first = 0; first < count; first += PERI_MOST_TARGETS)
        measure_members(&self, heavy, role, picked + first,
                        count - first < PERI_MOST_TARGETS ? count - first : PERI_MOST_TARGETS,
                        sample->items + first);
    add_step_shares(sample, particles, members, comm, rows);
}

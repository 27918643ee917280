/* `force.softening: auto`: lengths for the groups that sample a smooth density. */
#include "base/parallel.h"
#include "io/input/input.h"
#include "model/divided.h"
#include "model/elements.h"
#include "scene/build.h"
#include "scene/placement/orbit.h"

#include <gsl/gsl_sort_double.h>
#include <stdlib.h>

/* A member of a file with more than this share of its group's mass is an individual body. */
#define BODY_SHARE 0.05

/* A sphere needs this share of its scale radius over the cube root of its count. That is about a
 * quarter of the distance to the nearest neighbour, which is the rule for regions and files. */
#define SCALE_SHARE 0.5
#define NEIGHBOUR_SHARE 0.25
#define MOST_OF_SCALE 0.5

/* The parts of a galaxy get more, since the heavier particles of its halo cross them all. */
#define GALAXY_SHARE 0.8

/* Shares of a pair's periapsis. There the force is then weakened by 0.15% or by 1.5%. */
#define PERIAPSIS_SHARE 0.03
#define MOST_OF_PERIAPSIS 0.1

/* Particles whose masses differ by less than this factor gain little from lengths of their own. */
#define ALIKE_MASSES 2

/* A cluster beside a galaxy gets at most this many times the length that it would have alone. */
#define MOST_OF_OWN 2

enum { SAMPLES = 101 };

static void add_need(peri_softening_need *sum, peri_softening_need need) {
    sum->mass += need.mass;
    if (need.count == 0)
        return;
    sum->most = sum->count > 0 ? peri_min(sum->most, need.most) : need.most;
    sum->count += need.count;
    sum->log_sum += need.log_sum;
}

/* Particles with a length of their own have only their mass to add. */
static peri_softening_need need_of(bool given, size_t count, double mass, double length,
                                   double most) {
    const double n = given ? 0 : (double)count;
    return count > 0 && mass > 0 && isnormal(length)
               ? (peri_softening_need){n, n * log(length), mass, most, false}
               : (peri_softening_need){0};
}

static bool has_own(const peri_entry *entry) {
    return peri_given(entry->common->softening);
}

static void add_sample(peri_entry *entry, size_t count, double mass, double scale) {
    add_need(&entry->softening,
             need_of(has_own(entry), count, mass, SCALE_SHARE * scale / cbrt((double)count),
                     MOST_OF_SCALE * scale));
}

peri_status peri_softening_add_part(peri_entry *entry, double *key, size_t count, double mass,
                                    double scale, double thickness, peri_error *error) {
    peri_softened **last = &entry->softened;
    while (*last)
        last = &(*last)->next;
    PERI_NEED(*last = peri_arena_alloc(entry->build->arena, 1, sizeof **last, error));
    (*last)->key = key;
    (*last)->need = need_of(peri_given(*key) || has_own(entry), count, mass,
                            GALAXY_SHARE * scale / cbrt((double)count),
                            peri_min(MOST_OF_SCALE * scale, thickness));
    add_need(&entry->softening, (*last)->need);
    entry->softening.self_gravitating = true;
    return PERI_OK;
}

static bool has_size(const peri_entry_config *common) {
    return peri_distribution_span(&common->radius).to > 0 || common->mesh.count > 0 ||
           common->rocks;
}

void peri_softening_add_sphere(peri_entry *entry, double scale) {
    if (entry->count[PERI_HEAVY] > PERI_FEW_HEAVY && !has_size(entry->common))
        add_sample(entry, entry->count[PERI_HEAVY], entry->common->mass, scale);
    entry->softening.self_gravitating = true;
}

/* The scale radius of a sphere whose members are as far from their nearest neighbours. */
static double scale_of(double neighbour, size_t count) {
    return NEIGHBOUR_SHARE / SCALE_SHARE * neighbour * cbrt((double)count);
}

void peri_softening_add_region(peri_entry *entry, const double size[3]) {
    const size_t count = entry->count[PERI_HEAVY];
    if (count <= PERI_FEW_HEAVY || has_size(entry->common))
        return;
    /* A region that is thinner than the spacing is a sheet, or a line. */
    double spacing = cbrt(size[0]) * cbrt(size[1]) * cbrt(size[2] / (double)count);
    for (size_t k = 0; k < 3; k++)
        spacing =
            peri_max(spacing, peri_max(sqrt(size[k]) * sqrt(size[(k + 1) % 3] / (double)count),
                                       size[k] / (double)count));
    add_sample(entry, count, entry->common->mass, scale_of(0.5 * spacing, count));
}

typedef struct neighbour_job {
    const peri_columns *heavy;
    int32_t group;
    double total; /* of the masses */
    peri_vec3 samples[SAMPLES];
    double distances[SAMPLES]; /* negated, for the maximum over the ranks */
} neighbour_job;

static void find_nearest_in_group(void *context, size_t sample) {
    neighbour_job *job = context;
    const peri_columns *heavy = job->heavy;
    const peri_vec3 x = job->samples[sample];
    double least = INFINITY;
    for (size_t i = 0; i < heavy->count; i++) {
        const peri_vec3 d = peri_sub(peri_get(heavy->x, i), x);
        const double squared = peri_dot(d, d);
        if (squared < least && squared > 0 && heavy->group[i] == job->group)
            least = squared;
    }
    job->distances[sample] = -sqrt(least);
}

static bool is_point_of(const peri_columns *heavy, size_t row, int32_t group) {
    return heavy->group[row] == group && peri_radius_of(heavy, row) == 0;
}

static void smooth_mass(const void *context, size_t row, double *term) {
    const neighbour_job *job = context;
    const double mass = job->heavy->mass[row];
    *term = is_point_of(job->heavy, row, job->group) && mass <= BODY_SHARE * job->total ? mass : 0;
}

static void add_group_of_file(peri_entry *entry, int32_t group) {
    const peri_columns *heavy = &entry->columns[PERI_HEAVY];
    int64_t member = 0;
    for (size_t i = 0; i < heavy->count; i++)
        member += is_point_of(heavy, i, group);
    const size_t count = peri_comm_total(heavy->comm, (size_t)member);
    if (count <= PERI_FEW_HEAVY)
        return;
    neighbour_job job = {.heavy = heavy, .group = group, .total = INFINITY};
    job.total = peri_sum_of_columns(heavy, smooth_mass, &job);
    const double smooth = peri_sum_of_columns(heavy, smooth_mass, &job);
    peri_comm_prefix_sum(heavy->comm, &member, 1);
    size_t taken = 0;
    for (size_t i = 0, stride = 1 + count / SAMPLES; i < heavy->count; i++)
        if (is_point_of(heavy, i, group) && (size_t)member++ % stride == 0)
            job.samples[taken++] = peri_get(heavy->x, i);
    const peri_vec3 *all =
        peri_comm_allgather(heavy->comm, job.samples, taken, sizeof *all, &taken);
    memmove(job.samples, all, taken * sizeof *all);
    peri_parallel(taken, (double)heavy->count, find_nearest_in_group, &job);
    peri_comm_max(heavy->comm, job.distances, taken);
    gsl_sort(job.distances, 1, taken);
    if (taken > 0) /* or else another rank has failed */
        add_sample(entry, count, smooth, scale_of(-job.distances[taken - 1 - taken / 2], count));
}

/* The spacing in a file is known only from its particles, so it is read ahead, without messages.
 * Files of orbital elements and ephemerides hold individual bodies. */
static peri_status measure_file(peri_entry *entry, double *mass, peri_error *error) {
    if (entry->input->has_elements || entry->input->ephemeris || entry->count[PERI_HEAVY] == 0)
        return PERI_OK;
    const peri_scene_settings *settings = entry->settings;
    peri_scene_settings quiet = *settings;
    quiet.log = NULL;
    quiet.findings = NULL;
    entry->settings = &quiet;
    const peri_status status = entry->kind->fill(entry, error);
    entry->settings = settings;
    PERI_TRY(status);
    *mass = peri_barycentre(&entry->columns[PERI_HEAVY], &(peri_state){0});
    const int32_t groups = entry->parts.group_count ? (int32_t)entry->parts.group_count : 1;
    for (int32_t group = 0; group < groups && !has_size(entry->common); group++)
        add_group_of_file(entry, group);
    return PERI_OK;
}

/* Regions and files with less mass than the individual bodies are taken for planetesimals about a
 * star, and are not softened, unless they orbit as a whole. All others become `self_gravitating`.
 */
static peri_status gather_needs(const peri_build *build, peri_softening_need *need) {
    peri_softening_need loose = {0};
    double bodies = 0;
    FOR_EACH_ENTRY (entry, build) {
        const bool weighs = entry->count[PERI_HEAVY] > 0 && peri_given(entry->common->mass);
        double mass = weighs ? entry->common->mass : entry->softening.mass;
        if (entry->input)
            PERI_TRY(measure_file(entry, &mass, build->error));
        const double own_bodies = mass - entry->softening.mass;
        const bool whole =
            entry->common->orbit ||
            (entry->common->circular && entry->common->circular->apply != PERI_APPLY_EACH);
        entry->softening.self_gravitating |= whole && own_bodies < entry->softening.mass;
        add_need(entry->softening.self_gravitating ? need : &loose, entry->softening);
        bodies += own_bodies;
    }
    if (!(bodies < loose.mass + need->mass))
        return PERI_OK;
    add_need(need, loose);
    FOR_EACH_ENTRY (entry, build)
        entry->softening.self_gravitating = true;
    return PERI_OK;
}

/* The periapsis of a body that is set on a Kepler orbit about another. Infinite for any other
 * entry, and where both have lengths of their own. */
static double periapsis_of(const peri_build *build, const peri_entry *entry) {
    if (!entry->kind->single || !entry->common->orbit || entry->host_count != 1)
        return INFINITY;
    const peri_entry *host = peri_build_owner(build, entry->hosts[0]);
    const peri_orbit_config *orbit = entry->common->orbit;
    const double mass = host->common->mass + (entry->count[PERI_HEAVY] ? entry->common->mass : 0);
    peri_scene_settings quiet = *build->settings;
    quiet.log = NULL;
    peri_error reported_later;
    if ((has_own(entry) && has_own(host)) || host->count[PERI_HEAVY] != 1 || !(mass > 0) ||
        peri_orbit_check(orbit, mass, 0, &quiet, &reported_later) != PERI_OK)
        return INFINITY;
    const double gm = build->settings->law->G * mass;
    const peri_orbit drawn = peri_orbit_draw(orbit, gm, 0, entry->stream, 0);
    const double periapsis = peri_conic_from_state(peri_orbit_state(&drawn, gm, 0), gm).periapsis;
    return periapsis > 0 ? periapsis : INFINITY;
}

/* Light bodies must not change any bit of the heavy ones, so they do not affect the length. An
 * orbit that it would spoil is refused instead. */
peri_status peri_softening_spare_orbits(const peri_build *build, double length) {
    FOR_EACH_ENTRY (entry, build) {
        const double periapsis = periapsis_of(build, entry);
        if (length > MOST_OF_PERIAPSIS * periapsis)
            return PERI_REJECT(build->error, entry->origin, "orbit",
                               "a periapsis of %.3g is lost in the softening of %g that the heavy "
                               "particles get; set force.softening to %.2g or less, or give both "
                               "bodies a `softening`",
                               periapsis, length, PERIAPSIS_SHARE * periapsis);
    }
    return PERI_OK;
}

/* An entry or a part that `auto` gives a length. */
typedef struct open_length {
    double *key;
    peri_softening_need need;
    double own_limit; /* which binds no other group; the parts of a galaxy overlap, and have none */
    const struct open_length *next;
} open_length;

static peri_status list_open(const peri_build *build, const open_length **list) {
    FOR_EACH_ENTRY (entry, build) {
        const peri_softened whole = {&entry->common->softening, entry->softening, NULL};
        const peri_softened *one = entry->softened ? entry->softened : &whole;
        for (; one && entry->softening.self_gravitating; one = one->next) {
            if (one->need.count == 0)
                continue;
            const double alone = exp(one->need.log_sum / one->need.count);
            const open_length listed = {one->key, one->need,
                                        one == &whole ? MOST_OF_OWN * alone : INFINITY, *list};
            PERI_NEED(*list =
                          peri_arena_copy(build->arena, &listed, 1, sizeof listed, build->error));
        }
    }
    return PERI_OK;
}

/* So that the resolved spec is short, and still exact. */
static double rounded(double length) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.2e", length);
    return strtod(digits, NULL);
}

static double root_of_mass(const open_length *one) {
    return cbrt(one->need.mass / one->need.count);
}

/* A group must stay resolved, and so must the smallest one, whose `most` is scaled to heavier
 * particles by `limit`. */
static double length_by_mass(const open_length *one, double factor, double limit, double most) {
    const double root = root_of_mass(one);
    const double resolved = peri_min(one->need.most, peri_max(most, limit * root));
    return rounded(peri_min(factor * root, peri_min(resolved, one->own_limit)));
}

/* Lengths go as the cube root of the particles' mass, so that all softened particles are equally
 * dense, as under the individual softening of GADGET-4 (Springel et al. 2021). Their geometric mean
 * is that of `need`, unless a group would not be resolved. Returns the least length, and fills in
 * the keys of the rest. NaN where one length will do, or the least is above `closest`. */
static double choose_by_mass(const open_length *list, peri_softening_need need, double closest) {
    double least = INFINITY, most = 0, log_sum = 0, limit = INFINITY, own_limit = INFINITY;
    for (const open_length *one = list; one; one = one->next) {
        const double root = root_of_mass(one);
        least = peri_min(least, root);
        most = peri_max(most, root);
        log_sum += one->need.count * log(root);
        limit = peri_min(limit, one->need.most / root);
        own_limit = peri_min(own_limit, one->own_limit);
    }
    const double factor = exp((need.log_sum - log_sum) / need.count);
    double shortest = INFINITY;
    for (const open_length *one = list; one; one = one->next)
        shortest = peri_min(shortest, length_by_mass(one, factor, limit, need.most));
    const bool alike = most < cbrt(ALIKE_MASSES) * least &&
                       peri_min(exp(need.log_sum / need.count), need.most) <= own_limit;
    if (alike || !(isnormal(shortest) && shortest <= closest))
        return NAN;
    for (const open_length *one = list; one; one = one->next) {
        const double length = length_by_mass(one, factor, limit, need.most);
        if (length > shortest)
            *one->key = length;
    }
    return shortest;
}

peri_status peri_softening_choose(const peri_build *build, peri_law *common) {
    const peri_scene_settings *settings = build->settings;
    size_t heavy = 0;
    bool planned = false;
    FOR_EACH_ENTRY (entry, build) {
        heavy += entry->count[PERI_HEAVY];
        planned |= entry->softening.count > 0;
    }
    if (heavy <= PERI_FEW_HEAVY && !planned)
        return PERI_OK;
    peri_softening_need need = {0};
    PERI_TRY(gather_needs(build, &need));
    if (need.count == 0)
        return PERI_OK;
    double closest = INFINITY;
    FOR_EACH_ENTRY (entry, build)
        if (entry->count[PERI_HEAVY] > 0)
            closest = peri_min(closest, PERIAPSIS_SHARE * periapsis_of(build, entry));
    const open_length *list = NULL;
    PERI_TRY(list_open(build, &list));
    const char *source = "the spacing and the masses of the heavy particles";
    double length = choose_by_mass(list, need, closest);
    if (!peri_given(length)) {
        length = peri_min(exp(need.log_sum / need.count), need.most);
        /* A softening that spares the pair would do the others little good. */
        if (closest < length && heavy <= PERI_SMALL_CLUSTER)
            return PERI_OK;
        if (closest < length && settings->chooses_kernel)
            common->kernel = PERI_KERNEL_SPLINE; /* which leaves the pair's force exact */
        source = closest < length ? "the closest orbit of two bodies"
                                  : "the spacing of the heavy particles";
        length = rounded(peri_min(length, closest));
    }
    common->softening = length;
    const peri_units *units = settings->units;
    peri_logf(settings->log, PERI_NOTE, "force.softening is %g%s%s, chosen from %s", length,
              units->physical ? " " : "", units->physical ? units->length.name : "", source);
    return peri_softening_spare_orbits(build, length);
}

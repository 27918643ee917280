#include "scene/placement/extended_host.h"

#include "model/divided.h"
#include "model/many.h"
#include "scene/axes.h"
#include "scene/build.h"
#include "scene/equilibrium/numerics.h"

/* The table has nodes that are even in the logarithm of the radius, out to REACH times the farthest
 * particle, and in the sine of the latitude. */
enum {
    PER_E_FOLD = 16,
    RADII = 32 * PER_E_FOLD,
    LATITUDES = 9,
    RING_POINTS = 64,
    RULE_POINTS = 32
};
#define REACH 100.0

typedef struct source {
    peri_vec3 x;
    double mass, size;
} source;

struct peri_extended_host {
    peri_law law;
    peri_vec3 centre;
    peri_axes axes;
    bool has_axes;
    double size, mass, farthest;
    double first_size, mass_size; /* by offsets, so that equal sizes have an exact mean */
    peri_comm *comm;              /* NULL where this rank has all sources */
    size_t count;
    peri_quadrature rule;
    bool known[RADII][LATITUDES], wanted[RADII][LATITUDES];
    double shares[RADII][LATITUDES];
    source sources[];
};

static void mark_groups(bool *attracts, const peri_entry *entry) {
    for (int32_t k = 0; k < entry->group_count; k++)
        attracts[entry->first_group + k] = true;
}

static void mark_hosts(const peri_build *build, const peri_entry *entry, bool *attracts) {
    for (size_t k = 0; k < entry->host_count || k == 0; k++) {
        if (entry->host_count > 0)
            attracts[entry->hosts[k]] = true;
        for (const peri_entry *other = peri_build_beside_host(build, entry, k); other;
             other = other->next_companion)
            mark_groups(attracts, other);
    }
}

typedef struct copy_job {
    const peri_extended_host *self;
    const peri_columns *heavy;
    size_t row;
    source *to;
} copy_job;

/* Returns the largest distance from the centre. */
static double copy_range(const void *context, size_t first, size_t end) {
    const copy_job *job = context;
    double farthest = 0;
    for (size_t k = first, i = job->row + first; k < end; k++, i++) {
        job->to[k] = (source){peri_sub(peri_get(job->heavy->x, i), job->self->centre),
                              job->heavy->mass[i], peri_law_size(&job->self->law, job->heavy, i)};
        farthest = peri_max(farthest, peri_norm(job->to[k].x));
    }
    return farthest;
}

static inline void mass_terms(const void *context, size_t row, double *terms) {
    const peri_extended_host *self = context;
    terms[0] = self->sources[row].mass;
    terms[1] = self->sources[row].mass * (self->sources[row].size - self->first_size);
}

/* Every rank takes a few sources whole. */
static void weigh(peri_extended_host *self, peri_comm *comm, size_t total) {
    peri_comm_max(comm, &self->farthest, 1);
    if (total > PERI_FEW_TERMS) {
        self->comm = comm;
    } else if (comm) {
        const source *all =
            peri_comm_allgather(comm, self->sources, self->count, sizeof *all, &self->count);
        memmove(self->sources, all, self->count * sizeof *all);
    }
    self->first_size = peri_comm_is_first(self->comm, self->count > 0) && self->count
                           ? self->sources->size
                           : (double)NAN;
    peri_comm_max(self->comm, &self->first_size, 1);
    const peri_columns rows = {.count = self->count, .comm = self->comm, .total = total};
    double sums[2];
    peri_sum_columns(sums, 2, 0, &rows, mass_terms, self);
    self->mass = sums[0];
    self->mass_size = sums[1];
}

static peri_status gather(const peri_build *build, peri_entry *entry, const bool *attracts,
                          peri_vec3 centre) {
    size_t count = 0, most = 0;
    for (size_t g = 0; g < build->catalog->group_count; g++) {
        const size_t members = attracts[g] ? build->catalog->groups[g].count[PERI_HEAVY] : 0;
        count += members;
        most = members > most ? members : most;
    }
    if (most < 2)
        return PERI_OK;
    const size_t held = build->particles->heavy.count;
    const size_t room = count > PERI_FEW_TERMS && count > held ? held : count;
    peri_extended_host *self = entry->host.extended =
        peri_alloc(1, sizeof *self + room * sizeof(source), build->error);
    PERI_NEED(self);
    self->law = *build->settings->law;
    self->centre = centre;
    self->size = peri_entry_size(entry, 0);
    FOR_EACH_ENTRY (other, build) {
        const peri_columns *heavy = &other->columns[PERI_HEAVY];
        for (size_t first = 0, end; other->stage >= PERI_FILLED && first < heavy->count;
             first = end) {
            end = peri_run_end(heavy, first);
            if (!attracts[heavy->group[first]])
                continue;
            const copy_job job = {self, heavy, first, self->sources + self->count};
            self->farthest =
                peri_max(self->farthest, peri_max_over_rows(end - first, copy_range, &job));
            self->count += end - first;
        }
    }
    weigh(self, build->particles->heavy.comm, count);
    if (self->mass > 0)
        return peri_quadrature_create(&self->rule, RULE_POINTS, build->error);
    peri_free(self);
    entry->host.extended = NULL;
    return PERI_OK;
}

peri_status peri_build_extend_host(const peri_build *build, peri_entry *entry, unsigned parts) {
    peri_aggregate *host = &entry->host;
    peri_free(host->extended);
    host->extended = NULL;
    if (!build->settings->interacting)
        return PERI_OK;
    PERI_SCOPED(peri_free_at)
    bool *attracts = peri_alloc(build->catalog->group_count, sizeof *attracts, build->error);
    PERI_NEED(attracts);
    if (parts & PERI_OF_HOSTS)
        mark_hosts(build, entry, attracts);
    if (parts & PERI_OF_MEMBERS)
        mark_groups(attracts, entry);
    for (const peri_entry *other = entry->companions; parts & PERI_OF_COMPANIONS && other;
         other = other->next_companion)
        mark_groups(attracts, other);
    return gather(build, entry, attracts, parts & PERI_OF_HOSTS ? host->centre.x : entry->centre.x);
}

void peri_extended_set_axis(peri_extended_host *self, peri_vec3 axis) {
    if (!self->has_axes)
        self->axes = peri_axes_about(axis);
    self->has_axes = true;
}

double peri_extended_mass(const peri_extended_host *self) {
    return self->mass;
}

double peri_extended_size(const peri_extended_host *self) {
    return self->first_size + self->mass_size / self->mass;
}

static double point_weight(const peri_extended_host *self, double radius) {
    const double size = peri_law_join(&self->law, peri_extended_size(self), self->size);
    return peri_law_pair(&self->law, radius * radius, size).weight;
}

/* A sample point represents its arc of the ring, so a particle within `arc` of it must not dominate
 * the sum. Particles that near attract from all sides. */
static double inward_at(const peri_extended_host *self, const source *from, peri_vec3 x,
                        double arc) {
    const peri_vec3 d = peri_sub(x, from->x);
    const double squared = peri_max(peri_dot(d, d), arc * arc);
    const double size = peri_law_join(&self->law, from->size, self->size);
    return from->mass * peri_dot(x, d) * peri_law_pair(&self->law, squared, size).weight;
}

static double sum_few(const peri_extended_host *self, const peri_vec3 *ring, double arc) {
    double parts[RING_POINTS], sum = 0;
#pragma omp parallel for if (self->count >= 256)
    for (int k = 0; k < RING_POINTS; k++) {
        double part = 0;
        for (size_t i = 0; i < self->count; i++)
            part += inward_at(self, &self->sources[i], ring[k], arc);
        parts[k] = part;
    }
    for (int k = 0; k < RING_POINTS; k++)
        sum += parts[k];
    return sum;
}

/* Exact over the sources, and so free of the threads and ranks. */
static double sum_many(const peri_extended_host *self, const peri_vec3 *ring, double arc) {
    peri_exact_sum sum = {0};
#pragma omp parallel
    {
        peri_exact_sum own = {0};
#pragma omp for nowait
        for (size_t i = 0; i < self->count; i++) {
            double term = 0;
            for (int k = 0; k < RING_POINTS; k++)
                term += inward_at(self, &self->sources[i], ring[k], arc);
            peri_exact_add(&own, term);
        }
#pragma omp critical(peri_extended_host)
        peri_exact_merge(&sum, &own);
    }
    peri_comm_sum_exactly(self->comm, &sum, 1);
    return peri_exact_total(&sum);
}

static void fill_node(peri_extended_host *self, size_t i, size_t j) {
    const double r = REACH * self->farthest * exp(-(double)i / PER_E_FOLD);
    const double sine = (double)j / (LATITUDES - 1), across = r * sqrt(1 - sine * sine);
    peri_vec3 ring[RING_POINTS];
    for (int k = 0; k < RING_POINTS; k++) {
        const double angle = 2 * PERI_PI * k / RING_POINTS;
        const peri_vec3 x = {across * cos(angle), across * sin(angle), (k % 2 ? -r : r) * sine};
        ring[k] = peri_axes_apply(&self->axes, x);
    }
    const bool many = self->comm || self->count > PERI_FEW_TERMS;
    const double sum = (many ? sum_many : sum_few)(self, ring, PERI_PI * r / RING_POINTS);
    self->known[i][j] = true;
    self->shares[i][j] = sum / (RING_POINTS * self->mass * r * r * point_weight(self, r));
}

/* A point mass stands in for a node that is lacking. */
static double node(peri_extended_host *self, size_t i, size_t j) {
    if (!self->known[i][j] && !self->comm)
        fill_node(self, i, j);
    self->wanted[i][j] = !self->known[i][j];
    return self->known[i][j] ? self->shares[i][j] : 1;
}

/* Returns whether any rank has lacked a node. */
static bool fill_wanted(peri_extended_host *self) {
    double wanted[RADII * LATITUDES];
    for (size_t i = 0; i < RADII; i++)
        for (size_t j = 0; j < LATITUDES; j++)
            wanted[i * LATITUDES + j] = self->wanted[i][j];
    memset(self->wanted, 0, sizeof self->wanted);
    peri_comm_max(self->comm, wanted, PERI_COUNT_OF(wanted));
    bool any = false;
    peri_error reported_later;
    for (size_t k = 0; k < PERI_COUNT_OF(wanted); k++)
        if (wanted[k] > 0 && peri_comm_status(self->comm, &reported_later) == PERI_OK) {
            fill_node(self, k / LATITUDES, k % LATITUDES);
            any = true;
        }
    return any;
}

bool peri_next_pass(peri_query_pass *pass) {
    if (pass->last)
        return false;
    pass->last = !pass->host || !pass->host->comm || (pass->begun && !fill_wanted(pass->host));
    pass->begun = true;
    return true;
}

static double along_latitude(peri_extended_host *self, size_t i, double sine) {
    const double at = sine * (LATITUDES - 1), j = fmin(floor(at), LATITUDES - 2);
    const double low = node(self, i, (size_t)j);
    return at - j > 1e-6 ? low + (at - j) * (node(self, i, (size_t)j + 1) - low) : low;
}

static double share_at(peri_extended_host *self, double radius, double sine) {
    if (!(radius < REACH * self->farthest))
        return 1;
    const double at = fmin(PER_E_FOLD * log(REACH * self->farthest / radius), RADII - 2);
    const double outer = along_latitude(self, (size_t)at, sine);
    return outer + (at - floor(at)) * (along_latitude(self, (size_t)at + 1, sine) - outer);
}

double peri_extended_share(peri_extended_host *self, peri_vec3 offset) {
    const double radius = peri_norm(offset);
    return share_at(self, radius, fabs(peri_dot(offset, self->axes.z)) / radius);
}

double peri_extended_squared_speed(peri_extended_host *self, double radius) {
    return self->law.G * self->mass * share_at(self, radius, 0) * point_weight(self, radius) *
           radius * radius;
}

double peri_extended_rise(peri_extended_host *self, double from, double to) {
    double sum = 0;
    for (size_t k = 0; from < to && k < self->rule.count; k++) {
        const peri_abscissa r = peri_quadrature_log_point(&self->rule, k, from, to);
        sum += r.weight / r.at * peri_extended_squared_speed(self, r.at);
    }
    return sum;
}

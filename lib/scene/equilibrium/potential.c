#include "scene/equilibrium/potential.h"

#include "force/terms/fields/field.h"
#include "model/divided.h"

enum { COARSE_POINTS = 20 };

/* The integrals over a profile begin at this fraction of the innermost radius. */
#define INNERMOST 1e-3

/* The particles of a group without a profile are spread over this width in the logarithm of the
 * radius, since Eddington's inversion takes the derivative of their noise. */
#define SMOOTHING 0.2

static double shell_mass(const peri_profile *profile, peri_abscissa shell) {
    return profile->density(profile->shape, shell.at) * shell.at * shell.at * shell.weight;
}

double peri_profile_mass(const peri_profile *profile, const peri_quadrature *rule, double from,
                         double to) {
    double mass = 0;
    for (size_t k = 0; k < rule->count; k++)
        mass += shell_mass(profile, peri_quadrature_log_point(rule, k, from, to));
    return mass;
}

/* Under Plummer's kernel a shell has the potential -2 / (far + near), with the softened distances
 * to its two ends. Inside it their pulls nearly cancel, so that difference is rewritten. */
static double plummer_shell_term(double r, double s, double softening) {
    const double far = sqrt((r + s) * (r + s) + softening * softening);
    const double near = sqrt((r - s) * (r - s) + softening * softening);
    const double towards = (r + s) / far, away = (s - r) / near, sum = far + near;
    const double pull = s <= r ? towards - away
                               : 4 * (r / near) * (s / far) * (softening / near) *
                                     (softening / far) / (towards + away);
    return 2 * (r / sum) * pull / sum;
}

/* r times the acceleration at r by a shell of radius s with G m = 1: a sum over its rings, by
 * distance. */
static double shell_term(const peri_potential *potential, double r, double s) {
    const double gap = fabs(r - s), softening = potential->law.softening;
    if (softening > 0 && potential->law.kernel == PERI_KERNEL_PLUMMER)
        return plummer_shell_term(r, s, softening);
    if (gap >= PERI_SPLINE_REACH * softening)
        return s < r ? 1 / r : 0;
    double sum = 0;
    for (size_t k = 0; k < potential->coarse.count; k++) {
        const peri_abscissa d = peri_quadrature_log_point(&potential->coarse, k, gap, r + s);
        const double weight = peri_law_pair(&potential->law, d.at * d.at, 0).weight;
        sum += d.weight * d.at * weight * (r * r + (d.at - s) * (d.at + s));
    }
    return sum / (4 * r * s);
}

/* The same for the shells between two radii. Their force changes fastest at `near`. */
static double shells_term(const peri_potential *potential, const peri_profile *profile, double r,
                          double near, double far) {
    double sum = 0;
    for (size_t k = 0; near != far && k < potential->fine.count; k++) {
        const peri_abscissa shell = peri_quadrature_crowded_point(&potential->fine, k, near, far);
        sum += shell_mass(profile, shell) * shell_term(potential, r, shell.at);
    }
    return sum;
}

void peri_potential_add(peri_potential *potential, const peri_profile *profile) {
    const double innermost =
        INNERMOST * peri_min(peri_grid_radius(potential->grid, 0), 2 * profile->inner);
    const double strength =
        potential->law.G * profile->mass /
        peri_profile_mass(profile, &potential->fine, profile->inner, profile->outer);
#pragma omp parallel for schedule(dynamic, 8)
    for (size_t k = 0; k < PERI_GRID_NODES; k++) {
        const double r = peri_grid_radius(potential->grid, (double)k);
        const double split = r < 0.99 * profile->outer ? r : 0.98 * profile->outer;
        potential->squared_speed[k] +=
            strength * (shells_term(potential, profile, r, split, innermost) +
                        shells_term(potential, profile, r, split, profile->outer));
    }
}

void peri_potential_soften_for(peri_potential *potential, const peri_entry *source, int32_t part) {
    const peri_law *law = potential->pairs;
    potential->law.softening =
        peri_law_softening(law, peri_law_join(law, potential->size, peri_entry_size(source, part)));
}

enum { CENTRAL = PERI_GRID_NODES, BINS };

/* The mass between the nodes, of the particles that the present softening is for. Many are summed
 * exactly, and so in any order. */
static peri_status bin_masses(const peri_potential *potential, const peri_columns *heavy,
                              double binned[BINS], peri_error *error) {
    const double *lengths = potential->pairs->by_group;
    PERI_SCOPED(peri_free_at) peri_exact_sum *sums = NULL;
    PERI_SCOPED(peri_columns_free) peri_columns few = {0};
    if (peri_columns_total(heavy) > PERI_FEW_TERMS) {
        PERI_NEED(sums = peri_alloc(BINS, sizeof *sums, error));
    } else if (heavy->comm) {
        PERI_TRY(peri_collect_rows(&few, heavy, NULL, heavy->count, error));
        heavy = &few;
    }
    for (size_t i = 0; i < heavy->count; i++) {
        if (lengths &&
            peri_max(potential->size, lengths[heavy->group[i]]) != potential->law.softening)
            continue;
        const double node = peri_grid_node(potential->grid, peri_norm(peri_get(heavy->x, i)));
        const size_t bin = node > 0 ? (size_t)node : CENTRAL;
        if (sums)
            peri_exact_add(&sums[bin], heavy->mass[i]);
        else
            binned[bin] += heavy->mass[i];
    }
    if (sums)
        peri_comm_sum_exactly(heavy->comm, sums, BINS);
    for (size_t bin = 0; sums && bin < BINS; bin++)
        binned[bin] = peri_exact_total(&sums[bin]);
    return PERI_OK;
}

/* Adds such masses as spherical shells about the origin of their own frame. */
static void add_shells(peri_potential *potential, const double binned[BINS]) {
    const double width = SMOOTHING / potential->grid.spacing, central = binned[CENTRAL];
    double shells[PERI_GRID_NODES] = {0};
    for (size_t j = 0; j + 1 < PERI_GRID_NODES; j++)
        for (size_t k = 0; binned[j] > 0 && k < PERI_GRID_NODES; k++) {
            const double offset = ((double)k - (double)j) / width;
            shells[k] += binned[j] * exp(-0.5 * offset * offset) / (width * sqrt(2 * PERI_PI));
        }
    for (size_t k = 0; k < PERI_GRID_NODES; k++) {
        const double r = peri_grid_radius(potential->grid, (double)k);
        double sum = central * r * r * peri_law_pair(&potential->law, r * r, 0).weight;
        for (size_t j = 0; j < PERI_GRID_NODES; j++)
            if (shells[j] > 0)
                sum += shells[j] *
                       shell_term(potential, r, peri_grid_radius(potential->grid, (double)j + 0.5));
        potential->squared_speed[k] += potential->law.G * sum;
    }
}

/* One length at a time, in ascending order. */
static peri_status add_particles(peri_potential *potential, const peri_entry *source,
                                 peri_error *error) {
    for (double done = -1;;) {
        double next = INFINITY;
        for (int32_t part = 0; part < source->group_count; part++) {
            peri_potential_soften_for(potential, source, part);
            next =
                potential->law.softening > done ? peri_min(next, potential->law.softening) : next;
        }
        if (!isfinite(next))
            return PERI_OK;
        potential->law.softening = done = next;
        double binned[BINS] = {0};
        PERI_TRY(bin_masses(potential, &source->columns[PERI_HEAVY], binned, error));
        add_shells(potential, binned);
    }
}

/* A field that follows a body binds what starts at that body's place with its velocity. */
static bool moves_with_fields(const peri_entry *entry) {
    const peri_methods *fields = &entry->settings->fields;
    const peri_entry_config *common = entry->common;
    for (size_t i = 0; !common->orbit && !common->circular && i < fields->count; i++) {
        const peri_field_config *field = peri_field_keys(&fields->items[i]);
        const peri_state offset = peri_relative(
            (peri_state){peri_or_zero(common->position), peri_or_zero(common->velocity)},
            field->followed);
        if (field->follows && !field->unplaced && peri_norm(offset.x) == 0)
            return peri_norm(offset.v) == 0;
    }
    return peri_entry_rests(entry);
}

peri_status peri_potential_create(peri_potential *potential, const peri_entry *entry, double inner,
                                  double outer, peri_error *error) {
    return peri_potential_create_for(potential, entry, 0, inner, outer, error);
}

peri_status peri_potential_create_for(peri_potential *potential, const peri_entry *entry,
                                      int32_t part, double inner, double outer, peri_error *error) {
    const peri_law *law = entry->settings->law;
    const char *type = entry->kind->kind.name;
    if (law->G <= 0)
        return PERI_REJECT(error, entry->origin, "type",
                           "a %s is held together by attraction, but G is %g; make G positive or "
                           "choose another type",
                           type, law->G);
    if (law->exponent != 2)
        return PERI_REJECT(
            error, entry->origin, "type",
            "a %s is in equilibrium under an inverse-square force, but the exponent is %g; "
            "set force.exponent to 2, or use an ellipsoid with a dispersion",
            type, law->exponent);
    *potential = (peri_potential){.law = *law,
                                  .pairs = law,
                                  .size = peri_entry_size(entry, part),
                                  .grid = peri_grid_between(inner, outer)};
    if (moves_with_fields(entry))
        potential->fields = entry->settings->fields;
    potential->centre = peri_or_zero(entry->common->position);
    potential->law.by_radii = false;
    potential->law.by_group = NULL;
    PERI_TRY(peri_quadrature_create(&potential->coarse, COARSE_POINTS, error));
    PERI_TRY(peri_quadrature_create(&potential->fine, PERI_MOST_POINTS, error));
    for (const peri_entry *other = entry->companions; other; other = other->next_companion) {
        if (other == entry || other->count[PERI_HEAVY] == 0)
            continue;
        peri_potential_soften_for(potential, other, 0);
        if (other->kind->add_to_potential)
            other->kind->add_to_potential(other, potential);
        else
            PERI_TRY(add_particles(potential, other, error));
    }
    potential->shared = potential->squared_speed[PERI_GRID_NODES - 1] > 0;
    peri_potential_soften_for(potential, entry, part);
    return PERI_OK;
}

peri_vec3 peri_potential_field_at(const peri_potential *potential, peri_vec3 offset) {
    return peri_fields_acceleration_about(&potential->fields, potential->law.G, potential->centre,
                                          offset);
}

void peri_potential_add_fields(peri_potential *potential) {
    for (size_t k = 0; potential->fields.count > 0 && k < PERI_GRID_NODES; k++) {
        const double r = peri_grid_radius(potential->grid, (double)k);
        for (size_t j = 0; j < potential->fine.count; j++) {
            const peri_abscissa cosine = potential->fine.points[j];
            const peri_vec3 x = {r * sqrt(1 - cosine.at * cosine.at), 0, r * cosine.at};
            potential->squared_speed[k] -=
                cosine.weight * peri_dot(x, peri_potential_field_at(potential, x));
        }
    }
}

typedef struct centring {
    const peri_columns *columns;
    double edge, mass, spread;
    peri_vec3 offset;
} centring;

/* A few distant particles determine the barycentre, and a common shift would move the dense centre
 * from its place. So each particle is shifted in proportion to its squared radius, but for a factor
 * that keeps it inside the edge. */
static double leverage(const centring *self, size_t row) {
    const peri_vec3 x = peri_get(self->columns->x, row);
    const double squared = peri_dot(x, x), inside = 1 - sqrt(squared) / self->edge;
    return squared * inside * inside;
}

static void spread_term(const void *context, size_t row, double *term) {
    const centring *self = context;
    *term = self->columns->mass[row] / self->mass * leverage(self, row);
}

static void shift_rows(const void *context, size_t first, size_t end) {
    const centring *self = context;
    for (size_t i = first; i < end; i++)
        peri_put(self->columns->x, i,
                 peri_add_scaled(peri_get(self->columns->x, i), -leverage(self, i) / self->spread,
                                 self->offset));
}

void peri_centre_members(const peri_columns *columns, double edge) {
    peri_state centre;
    centring self = {.columns = columns, .edge = edge, .mass = peri_barycentre(columns, &centre)};
    self.offset = centre.x;
    if (self.mass > 0)
        self.spread = peri_sum_of_columns(columns, spread_term, &self);
    if (self.spread > 0)
        peri_for_rows(columns->count, shift_rows, &self);
    (void)peri_barycentre(columns, &centre);
    peri_move_members(columns, centre, (peri_state){0});
}

/* The members of an entry as solids: their size, shape, orientation and spin. */

#include "model/angle.h"
#include "scene/division.h"

#include "scene/axes.h"

enum { DRAW_RADIUS, DRAW_SPIN, DRAW_TURN = DRAW_SPIN + 3, DRAW_MASS = DRAW_TURN + 4 };

static const peri_param orientation_params[] = {
    {PERI_KEY(REALS, peri_orientation_config, quaternion),
     .doc = "[w, x, y, z], of any length but 0, as in a snapshot's Orientation."},
    {PERI_KEY(VECTOR, peri_orientation_config, axis),
     .doc = "In place of a quaternion: the axis about which the shape is rotated."},
    {PERI_KEY(REAL, peri_orientation_config, angle), .dimension = PERI_ANGLE,
     .doc = "The angle of rotation about `axis`, by the right-hand rule."},
    {0},
};

const peri_table peri_orientation_table = {PERI_TABLE(peri_orientation_config, orientation_params),
                                           .shorthand = "quaternion"};

static peri_status read_orientation(const peri_orientation_config *config,
                                    peri_quaternion *rotation, peri_error *error) {
    const int parts = peri_given(config->axis.x) + peri_given(config->angle);
    if (parts != (config->quaternion.items ? 0 : 2))
        return PERI_REJECT(error, config->origin, NULL,
                           "give either `quaternion`, or both `axis` and `angle`");
    if (!config->quaternion.items) {
        PERI_TRY(peri_check_axis(config->axis, config->origin, error));
        *rotation = peri_rotation_by(peri_scale(remainder(config->angle, 720) * PERI_DEGREE,
                                                peri_unit_vector(config->axis)));
        return PERI_OK;
    }
    const double *q = config->quaternion.items;
    if (config->quaternion.count != 4)
        return PERI_REJECT(error, config->origin, "quaternion",
                           "a quaternion has 4 numbers, not %zu; write [w, x, y, z], or give the "
                           "orientation as {axis: [0, 0, 1], angle: 30}",
                           config->quaternion.count);
    const double largest = fmax(fmax(fabs(q[0]), fabs(q[1])), fmax(fabs(q[2]), fabs(q[3])));
    if (largest == 0)
        return PERI_REJECT(error, config->origin, "quaternion",
                           "[0, 0, 0, 0] is no rotation; [1, 0, 0, 0] leaves the shape as it is");
    *rotation = peri_unit_quaternion(
        (peri_quaternion){q[0] / largest, {q[1] / largest, q[2] / largest, q[3] / largest}});
    return PERI_OK;
}

static peri_status check_sizes(const peri_entry *entry, peri_error *error) {
    const peri_entry_config *common = entry->common;
    const peri_span radius = peri_distribution_span(&common->radius);
    if (peri_distribution_given(&common->masses) && !(common->mass > 0))
        return PERI_REJECT(error, entry->origin, "masses",
                           "the group has no mass to share; give its total as `mass`");
    if (common->rocks && !peri_given(radius.from))
        return PERI_REJECT(error, entry->origin, "rocks",
                           "rocks have no size of their own; give the group a `radius`");
    if ((common->rocks || common->mesh.count || entry->has_shapes) && radius.from <= 0)
        return PERI_REJECT(error, entry->origin, "radius",
                           "a shape cannot be scaled to a radius of 0; make it positive");
    if (!peri_given(common->radius_exponent))
        return PERI_OK;
    if (!(peri_is_uniform(&common->radius) && radius.from > 0 && radius.from < radius.to))
        return PERI_REJECT(
            error, entry->origin, "radius_exponent",
            "it takes a plain range of positive sizes, as in radius: {from: 1, to: 10}");
    return PERI_OK;
}

peri_status peri_solids_plan(peri_entry *entry) {
    const peri_build *build = entry->build;
    const peri_entry_config *common = entry->common;
    const peri_span radius = peri_distribution_span(&common->radius);
    peri_solids *solids = &entry->solids;
    solids->stream = peri_stream_of(entry->stream.key, "solids");
    solids->hulls_before = build->catalog->hull_count;
    PERI_TRY(check_sizes(entry, build->error));
    for (size_t k = 0; k < entry->parts.hull_count; k++)
        PERI_TRY(peri_catalog_copy_hull(build->catalog, &entry->parts.hulls[k], build->error));
    PERI_TRY(peri_hull_templates_make(build, entry));
    entry->has_shapes |= solids->template_count > 0;
    entry->has_radius |= solids->template_count > 0 || radius.from < radius.to;
    entry->has_spin |= peri_given(common->spin.x) || peri_given(common->spin_dispersion.x);
    if (!common->orientation)
        return PERI_OK;
    if (!entry->has_shapes)
        return PERI_REJECT(
            build->error, entry->origin, "orientation",
            "a sphere has no orientation; add `mesh` or `rocks`, or remove this key");
    return read_orientation(common->orientation, &solids->orientation, build->error);
}

static const peri_hull_template *template_of(const peri_solids *solids, size_t index) {
    return solids->template_count ? &solids->templates[index % solids->template_count] : NULL;
}

/* Inverts the distribution from the end where the density in log(radius) is highest, so that no
 * power overflows. */
static double power_law(peri_span range, double exponent, double u) {
    const double width = log(range.to) - log(range.from), slope = fabs(exponent + 1);
    const double way =
        slope * width < 1e-12 ? u * width : -log1p(u * expm1(-slope * width)) / slope;
    return exponent < -1 ? range.from * exp(way) : range.to * exp(-way);
}

static double member_radius(const peri_entry *entry, size_t index) {
    const peri_distribution *radius = &entry->common->radius;
    const double exponent = entry->common->radius_exponent;
    if (!peri_distribution_given(radius))
        return entry->solids.template_count ? template_of(&entry->solids, index)->radius : 0;
    if (!peri_given(exponent))
        return peri_draw_among(radius, PERI_NON_NEGATIVE, entry->solids.stream, index, DRAW_RADIUS);
    const double u = peri_uniform(entry->solids.stream, index, DRAW_RADIUS);
    return fmin(fmax(power_law(peri_distribution_span(radius), exponent, u), radius->from),
                radius->to);
}

double peri_member_reach(const peri_entry *entry, size_t index) {
    const peri_hull_template *prototype = template_of(&entry->solids, index);
    const double reach = prototype ? entry->build->catalog->hulls[prototype->shape - 1].reach : 1;
    return peri_max(reach * member_radius(entry, index), entry->settings->least_radius);
}

/* What decides a member's share of the mass. */
static double measure_of(const peri_entry *entry, size_t index) {
    const peri_distribution *masses = &entry->common->masses;
    return peri_distribution_given(masses)
               ? peri_draw_among(masses, PERI_POSITIVE, entry->solids.stream, index, DRAW_MASS)
               : member_radius(entry, index);
}

static double share_of(const peri_entry *entry, size_t index) {
    const double size = measure_of(entry, index) / entry->solids.largest;
    return peri_distribution_given(&entry->common->masses) ? size : size * size * size;
}

typedef struct member_block {
    const peri_entry *entry;
    size_t first;
} member_block;

static double largest_measure(const void *context, size_t first, size_t end) {
    const member_block *block = context;
    double largest = 0;
    for (size_t i = first; i < end; i++)
        largest = peri_max(largest, measure_of(block->entry, block->first + i));
    return largest;
}

static void share_term(const void *context, size_t row, double *term) {
    const member_block *block = context;
    *term = share_of(block->entry, block->first + row);
}

void peri_solids_sum_shares(peri_entry *entry) {
    const peri_distribution *masses = &entry->common->masses;
    const peri_span range =
        peri_distribution_span(peri_distribution_given(masses) ? masses : &entry->common->radius);
    peri_solids *solids = &entry->solids;
    if (peri_given(range.from) ? range.from == range.to : solids->template_count < 2)
        return;
    member_block block = {.entry = entry};
    const peri_columns rows = peri_division_block(entry, &block.first);
    solids->largest = peri_max_over_columns(&rows, largest_measure, &block);
    if (solids->largest > 0)
        solids->shares = peri_sum_of_columns(&rows, share_term, &block);
}

double peri_member_mass(const peri_entry *entry, size_t index) {
    if (entry->solids.shares == 0)
        return peri_entry_member_mass(entry);
    return entry->common->mass * (share_of(entry, index) / entry->solids.shares);
}

static void give_masses(const void *context, size_t first, size_t end) {
    const peri_entry *entry = context;
    const int role = entry->common->role;
    for (size_t i = first; i < end; i++)
        entry->columns[role].mass[i] = peri_member_mass(entry, entry->first[role] + i);
}

void peri_entry_share_mass(const peri_entry *entry) {
    if (entry->solids.shares > 0)
        peri_for_rows(entry->columns[entry->common->role].count, give_masses, entry);
}

void peri_entry_make_members(const peri_entry *entry, peri_member_maker *make,
                             const void *context) {
    const int role = entry->common->role;
    peri_make_members(&entry->columns[role], entry->first[role], peri_entry_member_mass(entry),
                      make, context);
    peri_entry_share_mass(entry);
}

static peri_vec3 normal_vector(peri_stream stream, size_t index, uint64_t draw) {
    return (peri_vec3){peri_normal(stream, index, draw), peri_normal(stream, index, draw + 1),
                       peri_normal(stream, index, draw + 2)};
}

static peri_vec3 spin_of(const peri_entry *entry, size_t index) {
    const peri_vec3 spread = entry->common->spin_dispersion;
    peri_vec3 spin = peri_or_zero(entry->common->spin);
    if (peri_given(spread.x)) {
        const peri_vec3 draw = normal_vector(entry->solids.stream, index, DRAW_SPIN);
        spin = peri_add(spin, (peri_vec3){spread.x * draw.x, spread.y * draw.y, spread.z * draw.z});
    }
    return peri_scale(PERI_DEGREE, spin);
}

static peri_quaternion orientation_of(const peri_entry *entry, size_t index) {
    const peri_stream stream = entry->solids.stream;
    if (entry->common->orientation)
        return entry->solids.orientation;
    if (entry->kind->single)
        return PERI_NO_ROTATION;
    return peri_unit_quaternion((peri_quaternion){peri_normal(stream, index, DRAW_TURN),
                                                  normal_vector(stream, index, DRAW_TURN + 1)});
}

static void fill_member(const peri_entry *entry, const peri_columns *columns, size_t row,
                        size_t index) {
    const peri_entry_config *common = entry->common;
    const peri_hull_template *prototype = template_of(&entry->solids, index);
    if (columns->radius && (prototype || peri_distribution_given(&common->radius)))
        columns->radius[row] = member_radius(entry, index);
    if (peri_given(common->spin.x) || peri_given(common->spin_dispersion.x))
        peri_put(columns->spin, row, spin_of(entry, index));
    if (!entry->has_shapes)
        return;
    if (prototype)
        columns->shape[row] = (double)prototype->shape;
    else if (columns->shape[row] > 0)
        columns->shape[row] += (double)entry->solids.hulls_before;
    if (columns->shape[row] > 0 && (prototype || common->orientation))
        peri_put_turn(columns, row, orientation_of(entry, index));
}

static bool energy_is_finite(const peri_entry *entry, const peri_columns *columns, size_t row) {
    const peri_rigid rigid = peri_rigid_of(entry->build->catalog, columns, row);
    const peri_vec3 momentum = peri_rigid_momentum(&rigid);
    return isfinite(peri_dot(rigid.spin, rigid.spin)) &&
           isfinite(columns->mass[row] * peri_dot(rigid.spin, momentum)) &&
           (!rigid.hull || isnormal(rigid.radius * rigid.radius));
}

typedef struct fill_job {
    const peri_entry *entry;
    const peri_columns *columns;
    size_t index; /* of the first row, in the entry */
} fill_job;

/* Counts the rows from the first that overflows to the last of all. */
static double fill_range(const void *context, size_t first, size_t end) {
    const fill_job *job = context;
    const peri_entry *entry = job->entry;
    for (size_t row = first; row < end; row++) {
        fill_member(entry, job->columns, row, job->index + row);
        if ((entry->has_spin || entry->has_shapes) && !energy_is_finite(entry, job->columns, row))
            return (double)(job->columns->count - row);
    }
    return 0;
}

peri_status peri_solids_fill(const peri_entry *entry, peri_error *error) {
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const peri_columns *columns = &entry->columns[role];
        const size_t heavy = role == PERI_LIGHT ? entry->count[PERI_HEAVY] : 0;
        const fill_job job = {entry, columns, entry->first[role] + heavy};
        const size_t left = (size_t)peri_max_over_rows(columns->count, fill_range, &job);
        if (left > 0)
            return PERI_REJECT(error, entry->origin, NULL,
                               "at a radius of %g, its inertia or the energy of its spin does "
                               "not fit a double; choose units that bring them nearer to 1",
                               peri_radius_of(columns, columns->count - left));
    }
    return PERI_OK;
}

/* The scene types `ellipsoid`, `cylinder` and `box`: regions that are filled uniformly. */
#include "scene/build.h"

typedef struct region_config {
    const peri_origin *origin;
    int64_t count;
    peri_vec3 size, dispersion;
    int filling;
} region_config;

enum { RANDOM, LATTICE, SPACED };
enum { DRAW_VELOCITY = 0, DRAW_POSITION = 3 };

static const char *const fillings[] = {
    [RANDOM] = "random", [LATTICE] = "lattice", [SPACED] = "spaced", NULL};

static const peri_param params[] = {
    {PERI_KEY(INTEGER, region_config, count), .range = PERI_NON_NEGATIVE, .required = true,
     .doc = "The number of particles."},
    {PERI_KEY(VECTOR, region_config, size), .dimension = PERI_LENGTH, .range = PERI_NON_NEGATIVE,
     .broadcast = true, .fallback = "1",
     .doc = "Full extents along the group's own axes, or one for all three. An extent of 0 makes "
            "the shape flat."},
    {PERI_KEY(VECTOR, region_config, dispersion), .dimension = PERI_SPEED,
     .range = PERI_NON_NEGATIVE, .broadcast = true, .fallback = "0",
     .doc = "Standard deviation of each component of the velocity, or one for all three."},
    {PERI_KEY(OPTION, region_config, filling), .options = fillings, .fallback = "random",
     .doc = "Uniformly random positions; a lattice with its spare sites spread evenly; or random "
            "ones at which the particles overlap nothing and keep within `size`."},
    {0},
};

static peri_status plan(peri_entry *entry, peri_error *error) {
    const region_config *config = entry->config;
    const peri_vec3 size = config->size;
    if (config->filling == LATTICE && config->count > 1 && size.x + size.y + size.z == 0)
        return PERI_REJECT(error, config->origin, "size",
                           "a size of 0 has no room for a lattice; make an extent positive");
    entry->spaced = config->filling == SPACED;
    peri_entry_plan_members(entry, config->count, 1);
    peri_softening_add_region(entry, (const double[]){size.x, size.y, size.z});
    return PERI_OK;
}

/* With each coordinate scaled to (-1, 1), the first `round_axes` of them lie in a unit ball. */
typedef struct region {
    double size[3];
    size_t round_axes;
} region;

/* Keeps sites off the surface, where rounding error would decide whether they are inside. */
#define INSIDE (1 - 1e-12)

/* The sites are the cell centres of the coarsest grid over the region's bounding box that has
 * enough of them inside. */
typedef struct lattice {
    const region *shape;
    size_t cells[3];
    size_t axes[3]; /* rows run along the first, which is the longest, so that they are few */
} lattice;

/* The sites of a row that lie inside, and its place on the other two axes. */
typedef struct row {
    size_t first, count;
    double u[3];
} row;

static double coordinate(const lattice *grid, size_t axis, size_t cell) {
    const double cells = (double)grid->cells[axis];
    return (2 * (double)cell + 1 - cells) / cells;
}

static size_t row_count(const lattice *grid) {
    return grid->cells[grid->axes[1]] * grid->cells[grid->axes[2]];
}

static row row_at(const lattice *grid, size_t index) {
    row line = {0};
    double rest = INSIDE;
    for (size_t k = 1; k < 3; k++) {
        const size_t axis = grid->axes[k];
        line.u[axis] = coordinate(grid, axis, index % grid->cells[axis]);
        index /= grid->cells[axis];
        rest -= axis < grid->shape->round_axes ? line.u[axis] * line.u[axis] : 0;
    }
    if (rest <= 0)
        return line;
    const size_t cells = grid->cells[grid->axes[0]];
    const double reach = grid->axes[0] < grid->shape->round_axes ? sqrt(rest) : 1;
    line.first = (size_t)fmax(0, ceil(((double)cells * (1 - reach) - 1) / 2));
    line.count = cells - 2 * line.first;
    return line;
}

static size_t site_count(const lattice *grid) {
    size_t count = 0;
    for (size_t index = 0; index < row_count(grid); index++)
        count += row_at(grid, index).count;
    return count;
}

static size_t widest_spacing(const lattice *grid) {
    const double *size = grid->shape->size;
    size_t widest = 0;
    for (size_t k = 1; k < 3; k++)
        if (size[k] / size[widest] * (double)grid->cells[widest] > (double)grid->cells[k])
            widest = k;
    return widest;
}

static lattice lattice_for(const region *shape, size_t count) {
    lattice grid = {shape, {1, 1, 1}, {0}};
    const size_t longest = widest_spacing(&grid);
    for (size_t k = 0; k < 3; k++)
        grid.axes[k] = (longest + k) % 3;
    while (grid.cells[longest] * row_count(&grid) < count || site_count(&grid) < count)
        grid.cells[widest_spacing(&grid)]++;
    return grid;
}

/* Puts `count` members on distinct sites. `columns` takes those from `first` on. */
static void fill_lattice(const region *shape, size_t count, size_t first,
                         const peri_columns *columns) {
    const lattice grid = lattice_for(shape, count);
    const size_t sites = site_count(&grid), along = grid.axes[0];
    /* As in Bresenham's algorithm, each site adds count / sites of a particle, which spreads the
     * vacancies evenly. */
    size_t remainder_sum = sites / 2, placed = 0;
    for (size_t index = 0; index < row_count(&grid) && placed < first + columns->count; index++) {
        row line = row_at(&grid, index);
        if (placed + line.count <= first &&
            line.count < SIZE_MAX / 2 / count) { /* another rank's */
            remainder_sum += line.count * count;
            placed += remainder_sum / sites;
            remainder_sum %= sites;
            continue;
        }
        for (size_t cell = line.first; cell < line.first + line.count; cell++) {
            remainder_sum += count;
            if (remainder_sum < sites)
                continue;
            remainder_sum -= sites;
            line.u[along] = coordinate(&grid, along, cell);
            for (size_t k = 0; k < 3 && placed >= first && placed < first + columns->count; k++)
                columns->x[k][placed - first] = line.u[k] * (shape->size[k] / 2);
            placed++;
        }
    }
}

typedef struct sampler {
    region shape;
    const peri_entry *entry;
} sampler;

/* A flat axis is left out of the ball, so that the region is a section and not a projection. */
static peri_vec3 random_point(const region *shape, peri_stream stream, size_t index) {
    for (uint64_t draw = DRAW_POSITION;; draw += 3) {
        double x[3], squared = 0;
        for (size_t k = 0; k < 3; k++) {
            const double u = shape->size[k] > 0 ? 2 * peri_uniform(stream, index, draw + k) - 1 : 0;
            squared += k < shape->round_axes ? u * u : 0;
            x[k] = u * (shape->size[k] / 2);
        }
        if (squared < 1)
            return (peri_vec3){x[0], x[1], x[2]};
    }
}

static double scatter(double dispersion, peri_stream stream, size_t index, uint64_t axis) {
    return dispersion > 0 ? dispersion * peri_normal(stream, index, DRAW_VELOCITY + axis) : 0;
}

static peri_state make_member(const void *context, size_t index) {
    const sampler *from = context;
    const region_config *config = from->entry->config;
    const peri_stream stream = from->entry->stream;
    peri_state state = {.v = {scatter(config->dispersion.x, stream, index, 0),
                              scatter(config->dispersion.y, stream, index, 1),
                              scatter(config->dispersion.z, stream, index, 2)}};
    region shape = from->shape;
    if (config->filling == SPACED) { /* the whole member lies within it */
        const double reach = peri_member_reach(from->entry, index % (size_t)config->count);
        for (size_t k = 0; k < 3; k++)
            shape.size[k] = peri_max(0, shape.size[k] - 2 * reach);
    }
    if (config->filling != LATTICE)
        state.x = random_point(&shape, stream, index);
    return state;
}

extern const peri_scene_kind peri_scene_ellipsoid, peri_scene_cylinder;

static peri_status fill(peri_entry *entry, peri_error *error) {
    const size_t round_axes = entry->kind == &peri_scene_ellipsoid  ? 3
                              : entry->kind == &peri_scene_cylinder ? 2
                                                                    : 0;
    const region_config *config = entry->config;
    const sampler from = {{{config->size.x, config->size.y, config->size.z}, round_axes}, entry};
    if (entry->spaced)
        return peri_entry_space_members(entry, make_member, &from, error);
    peri_entry_make_members(entry, make_member, &from);
    const int role = entry->common->role;
    if (config->filling == LATTICE)
        fill_lattice(&from.shape, entry->count[role], entry->first[role], &entry->columns[role]);
    return PERI_OK;
}

const peri_scene_kind peri_scene_ellipsoid = {
    .kind = {.name = "ellipsoid",
             .doc = "Equal particles that fill an ellipsoid uniformly.",
             .table = {PERI_TABLE(region_config, params)}},
    .plan = plan,
    .fill = fill,
    .only_scatter = true,
};

const peri_scene_kind peri_scene_cylinder = {
    .kind = {.name = "cylinder",
             .doc = "Equal particles that fill a cylinder about the group's own z axis uniformly.",
             .table = {PERI_TABLE(region_config, params)}},
    .plan = plan,
    .fill = fill,
    .only_scatter = true,
};

const peri_scene_kind peri_scene_box = {
    .kind = {.name = "box",
             .doc = "Equal particles that fill a box uniformly.",
             .table = {PERI_TABLE(region_config, params)}},
    .plan = plan,
    .fill = fill,
    .only_scatter = true,
};

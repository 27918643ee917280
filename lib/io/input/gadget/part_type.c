/* The datasets of one PartType group. */
#include "comm/comm.h"
#include "io/input/gadget/gadget.h"
#include "model/rigid.h"

#include <float.h>
#include <unistd.h>

/* In the order in which the library looks. */
static bool find_source(const char *view, const char *name, peri_path *found) {
    const char *last = name[0] == '/' ? peri_path_name(name) : name;
    const int folder = (int)(peri_path_name(view) - view);
    const int length = snprintf(found->text, sizeof found->text, "%.*s%s", folder, view, last);
    if (strcmp(name, ".") == 0)
        name = view;
    else if (!(name[0] == '/' && access(name, R_OK) == 0) && length < (int)sizeof found->text &&
             access(found->text, R_OK) == 0)
        return true;
    (void)snprintf(found->text, sizeof found->text, "%s", name);
    return access(name, R_OK) == 0;
}

static bool holds(peri_h5 *source, hid_t dataset, hid_t selection, hssize_t points) {
    const hid_t space = peri_h5_hold(source, H5Dget_space(dataset));
    hsize_t size[H5S_MAX_RANK] = {0}, first[H5S_MAX_RANK] = {0}, last[H5S_MAX_RANK] = {0};
    const int rank = H5Sget_simple_extent_dims(space, size, NULL);
    if (H5Sget_select_type(selection) == H5S_SEL_HYPERSLABS)
        (void)H5Sget_select_bounds(selection, first, last);
    for (int k = 0; k < rank; k++)
        if (last[k] >= size[k])
            return false;
    const hid_t creation = peri_h5_hold(source, H5Dget_create_plist(dataset));
    return H5Sget_simple_extent_npoints(space) >= points &&
           (H5Dget_storage_size(dataset) > 0 || H5Pget_layout(creation) == H5D_VIRTUAL);
}

static void check_source(peri_h5 *file, const peri_h5_array *array, hid_t creation, size_t index,
                         hssize_t points) {
    char name[PERI_PATH_SIZE] = "", inner[PERI_PATH_SIZE] = "";
    peri_h5_check(file, H5Pget_virtual_filename(creation, index, name, sizeof name - 1));
    peri_h5_check(file, H5Pget_virtual_dsetname(creation, index, inner, sizeof inner - 1));
    const hid_t selection = peri_h5_hold(file, H5Pget_virtual_srcspace(creation, index));
    peri_path path;
    if (!find_source(file->path, name, &path))
        peri_h5_fail(file, "%s is a view of the file %s, which is missing", array->path, name);
    if (!peri_h5_ok(file))
        return;
    peri_h5 source;
    peri_h5_open(&source, path.text, file->error);
    const hid_t dataset = peri_h5_ok(&source) ? H5Dopen2(source.root, inner, H5P_DEFAULT) : -1;
    if (dataset < 0 || !holds(&source, peri_h5_hold(&source, dataset), selection, points))
        peri_h5_fail(&source, "%s is %s, but %s is a view of it; was the file written to its end?",
                     inner, dataset < 0 ? "missing" : "short or unwritten", file->path);
    peri_h5_adopt(file, peri_h5_close(&source));
}

/* HDF5 reads zeros in place of whatever a virtual dataset's sources lack, so they are checked. */
static void require_sources(peri_h5 *file, const peri_h5_array *array) {
    const hid_t creation = peri_h5_hold(file, H5Dget_create_plist(array->dataset));
    if (!peri_h5_ok(file) || H5Pget_layout(creation) != H5D_VIRTUAL)
        return;
    size_t count = 0;
    double covered = 0;
    peri_h5_check(file, H5Pget_virtual_count(creation, &count));
    for (size_t i = 0; i < count && peri_h5_ok(file); i++) {
        const size_t mark = file->held;
        const hssize_t points =
            H5Sget_select_npoints(peri_h5_hold(file, H5Pget_virtual_vspace(creation, i)));
        covered += points < 0 ? (double)INFINITY : (double)points; /* it may be unlimited */
        if (points != 0)
            check_source(file, array, creation, i, points);
        peri_h5_release(file, mark);
    }
    if (covered < (double)array->rows * (double)array->width)
        peri_h5_fail(file, "%s is a view of other files, but some of its rows come from none",
                     array->path);
}

/* Opens the first of `names`, which end with NULL, that the group has. */
static peri_h5_array open_any(peri_h5 *file, const char *group, const char *const *names,
                              size_t width, bool required) {
    for (const char *const *name = names; *name; name++)
        if (peri_h5_group_has(file, group, *name)) {
            const peri_h5_array array = peri_h5_open_array(file, group, *name, width);
            require_sources(file, &array);
            return array;
        }
    if (required)
        peri_h5_fail(file,
                     "the dataset /%s/%s is missing; add it, or leave this type out with `types`",
                     group, names[0]);
    return (peri_h5_array){0};
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool has_members(peri_h5 *file, const char *group) {
    H5G_info_t info;
    return peri_h5_has(file, file->root, group) &&
           peri_h5_check(file, H5Gget_info_by_name(file->root, group, &info, H5P_DEFAULT)) &&
           info.nlinks > 0;
}

static void check_length(peri_h5 *file, const peri_h5_array *array,
                         const peri_gadget_block *block) {
    if (array->path[0] && array->rows != block->count)
        peri_h5_fail(file, "%s has %zu rows, but %s has %zu", array->path, array->rows,
                     block->x.path, block->count);
}

/* A member of a set that is short would otherwise be blamed on the whole set. */
static void check_count(peri_h5 *file, int type, size_t rows) {
    double stated[PERI_H5_MAX_NUMBERS] = {0};
    peri_h5_get_numbers(file, "Header", "NumPart_ThisFile", stated);
    if (stated[type] > (double)rows)
        peri_h5_fail(file,
                     "/PartType%d/Coordinates ends before row %zu, but NumPart_ThisFile[%d] is "
                     "%.0f; if the file is whole, fix or remove that attribute of /Header",
                     type, rows, type, stated[type]);
}

/* Light particles may do without masses. */
static double mass_from_table(peri_h5 *file, int type, bool light) {
    double table[PERI_H5_MAX_NUMBERS] = {0};
    peri_h5_get_numbers(file, "Header", "MassTable", table);
    if (!(table[type] > 0 && isfinite(table[type])) && !(light && table[type] == 0))
        peri_h5_fail(file,
                     "the dataset /PartType%d/Masses is missing, and MassTable[%d] is %g; "
                     "one of them must give the masses",
                     type, type, table[type]);
    return table[type];
}

peri_gadget_block peri_gadget_open_block(peri_h5 *file, int type, bool ours, bool light) {
    peri_gadget_block block = {.role = light || (ours && type == 2) ? PERI_LIGHT : PERI_HEAVY};
    char group[32];
    (void)snprintf(group, sizeof group, "PartType%d", type);
    if (has_members(file, group))
        block.x = open_any(file, group, NAMES("Coordinates"), 3, true);
    block.count = block.x.rows;
    if (!ours)
        check_count(file, type, block.count);
    if (block.count == 0)
        return block;
    block.v = open_any(file, group, NAMES("Velocities", "Velocity"), 3, true);
    block.mass = open_any(file, group, NAMES("Masses", "Mass", "DynamicalMasses"), 1, false);
    block.id = open_any(file, group, NAMES("ParticleIDs"), 1, ours);
    if (ours) {
        block.radius = open_any(file, group, NAMES("Radius"), 1, false);
        block.group = open_any(file, group, NAMES("Group"), 1, true);
        block.spin = open_any(file, group, NAMES("Spin"), 3, false);
        block.shape = open_any(file, group, NAMES("Shape"), 1, false);
        if (block.shape.rows)
            block.turn = open_any(file, group, NAMES("Orientation"), 4, true);
    }
    const peri_h5_array *arrays[] = {&block.v,     &block.mass, &block.id,   &block.radius,
                                     &block.group, &block.spin, &block.turn, &block.shape};
    for (size_t i = 0; i < PERI_COUNT_OF(arrays); i++)
        check_length(file, arrays[i], &block);
    if (block.mass.rows == 0)
        block.common_mass = mass_from_table(file, type, light);
    if (!peri_h5_ok(file))
        block.count = 0;
    return block;
}

peri_portion peri_gadget_own_rows(const peri_comm *comm, size_t rows) {
    const peri_portion slices = peri_comm_portion(comm, (rows + PERI_H5_SLICE - 1) / PERI_H5_SLICE);
    return peri_portion_within(
        (peri_portion){slices.first * PERI_H5_SLICE, slices.count * PERI_H5_SLICE},
        (peri_portion){0, rows});
}

bool peri_gadget_is_split(peri_h5 *file, peri_comm *comm, int type) {
    char group[32];
    (void)snprintf(group, sizeof group, "PartType%d", type);
    const peri_h5_array children = open_any(file, group, NAMES("ParticleChildIDsNumber"), 1, false);
    if (children.rows == 0)
        return false;
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    double *buffer = peri_h5_alloc(file, &arena, PERI_H5_SLICE, sizeof *buffer);
    const peri_portion own = peri_gadget_own_rows(comm, children.rows);
    bool split = false;
    for (size_t first = own.first; buffer && first < own.first + own.count && peri_h5_ok(file);
         first += PERI_H5_SLICE) {
        const size_t count = peri_h5_slice_rows(first, children.rows);
        peri_h5_read_rows(file, &children, H5T_NATIVE_DOUBLE, first, count, buffer);
        for (size_t i = 0; i < count; i++)
            split |= buffer[i] != 0;
    }
    if (!peri_h5_ok(file))
        return false;
    split = peri_comm_any(comm, split);
    peri_h5_adopt(file, peri_comm_status(comm, file->error));
    return split;
}

/* Vectors may be negative; scalars, such as masses and radii, may not. Slices are read whole, as
 * they are the chunks of our own files. */
static void read_reals(peri_h5 *file, const peri_h5_array *array, double factor,
                       const peri_input_target *target, double *const *columns, double *buffer) {
    const size_t width = array->width, start = target->first;
    const size_t end = array->rows ? start + target->rows.count : 0;
    for (size_t row = start; row < end && peri_h5_ok(file);) {
        const size_t first = row - row % PERI_H5_SLICE;
        peri_h5_read_rows(file, array, H5T_NATIVE_DOUBLE, first,
                          peri_h5_slice_rows(first, array->rows), buffer);
        const size_t stop = first + peri_h5_slice_rows(first, end);
        for (; row < stop && peri_h5_ok(file); row++)
            for (size_t k = 0; k < width; k++) {
                const double value = factor * buffer[(row - first) * width + k];
                if (!isfinite(value) || (width == 1 && value < 0))
                    peri_h5_fail(file, "%s[%zu] holds %g; it must be finite%s", array->path, row,
                                 value, width == 1 ? " and not negative" : "");
                columns[k][row - start] = value;
            }
    }
    *target->progress += peri_h5_ok(file);
}

static void read_rows(peri_h5 *file, const peri_h5_array *array, hid_t type,
                      const peri_input_target *target, void *column) {
    if (column && array->rows && target->rows.count)
        peri_h5_read_rows(file, array, type, target->first, target->rows.count, column);
    *target->progress += peri_h5_ok(file);
}

/* A unit quaternion keeps its bits, so that a restart continues the run exactly. */
static void normalise_orientation(peri_h5 *file, const peri_gadget_block *block,
                                  const peri_input_target *target, size_t row) {
    const peri_columns *rows = &target->rows;
    const peri_quaternion turn = peri_get_turn(rows, row);
    const double squared = turn.w * turn.w + peri_dot(turn.v, turn.v);
    if (!isnormal(squared))
        peri_h5_fail(file, "%s[%zu] is no rotation; it must have a length of 1", block->turn.path,
                     target->first + row);
    else if (fabs(squared - 1) > 8 * DBL_EPSILON)
        peri_put_turn(rows, row, peri_unit_quaternion(turn));
}

static void check_shapes(peri_h5 *file, const peri_gadget_block *block, size_t hull_count,
                         const peri_input_target *target) {
    const peri_columns *rows = &target->rows;
    for (size_t i = 0; block->shape.rows && i < rows->count && peri_h5_ok(file); i++) {
        const double shape = rows->shape[i];
        if (shape > (double)hull_count || shape != floor(shape))
            peri_h5_fail(file,
                         "%s[%zu] holds %g; it must be 0 for a sphere, or one of the %zu hulls",
                         block->shape.path, target->first + i, shape, hull_count);
        else if (shape > 0 && !(peri_radius_of(rows, i) > 0))
            peri_h5_fail(file, "%s[%zu] names a hull, but the particle's Radius is 0",
                         block->shape.path, target->first + i);
        normalise_orientation(file, block, target, i);
    }
    *target->progress += peri_h5_ok(file);
}

void peri_gadget_read_block(peri_h5 *file, const peri_gadget_block *block, peri_input_scale scale,
                            size_t hull_count, const peri_input_target *target) {
    const peri_columns *into = &target->rows;
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    double *buffer = peri_h5_alloc(file, &arena, PERI_H5_SLICE, 4 * sizeof *buffer);
    if (!buffer)
        return;
    read_reals(file, &block->x, scale.length, target, into->x, buffer);
    read_reals(file, &block->v, scale.speed, target, into->v, buffer);
    read_reals(file, &block->mass, scale.mass, target, &into->mass, buffer);
    if (into->radius)
        read_reals(file, &block->radius, scale.length, target, &into->radius, buffer);
    if (into->spin[0])
        read_reals(file, &block->spin, scale.speed / scale.length, target, into->spin, buffer);
    if (into->shape) {
        read_reals(file, &block->shape, 1, target, &into->shape, buffer);
        read_reals(file, &block->turn, 1, target, into->turn, buffer);
    }
    if (!isfinite(scale.mass * block->common_mass))
        peri_h5_fail(file, "MassTable holds %g, too much for the run's units", block->common_mass);
    for (size_t i = 0; block->mass.rows == 0 && i < into->count; i++)
        into->mass[i] = scale.mass * block->common_mass;
    read_rows(file, &block->id, H5T_NATIVE_UINT64, target, into->id);
    read_rows(file, &block->group, H5T_NATIVE_INT32, target, into->group);
    if (into->shape)
        check_shapes(file, block, hull_count, target);
}

void peri_gadget_read_properties(peri_h5 *file, int type, const peri_gadget_block *block,
                                 peri_properties properties, peri_input_scale scale,
                                 const peri_input_target *target) {
    char group[32];
    (void)snprintf(group, sizeof group, "PartType%d", type);
    for (const peri_property *p = properties.items; p && p < properties.items + properties.count;
         p++) {
        if (!p->values.column || strpbrk(p->values.column, "/."))
            continue;
        const size_t mark = file->held;
        const peri_h5_array array = open_any(file, group, NAMES(p->values.column), 1, false);
        check_length(file, &array, block);
        double *column = target->rows.extra[p->column];
        const double factor = peri_input_factor(scale, p->dimension);
        read_rows(file, &array, H5T_NATIVE_DOUBLE, target, column);
        for (size_t i = 0; i < target->rows.count; i++)
            column[i] *= factor;
        peri_h5_release(file, mark);
    }
}

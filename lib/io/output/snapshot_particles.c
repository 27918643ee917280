/* The particles of a snapshot, written one slice at a time. */
#include "io/output/snapshot_fields.h"

#include "base/rows.h"
#include "io/output/snapshot_divided.h"
#include "model/parts.h"

#include <float.h>

_Static_assert(PERI_H5_SLICE / 4 % PERI_TILE == 0, "light particles are fetched in whole tiles");

/* The state of writing the particles of one role. */
typedef struct part {
    peri_snapshot_writer *writer;
    int role;
    peri_h5_bulk datasets[FIELD_KINDS];
    size_t written; /* by this rank where `shared`, and otherwise by all */

    peri_columns source; /* holds the present slice, at `rows` */
    const double *potential;
    size_t first, origin; /* of the slice in id order, and of `source` in the columns */
    size_t count, *rows;
    peri_sky *sky; /* for each of `rows` */

    peri_columns motion; /* room for light particles */
    double *light_potential;
    void *packed, *collected; /* room for one field of a slice: this rank's rows, and all */
    peri_comm *comm;          /* where the ranks hold the role between them */
    peri_portion held;
    size_t total;
    peri_heavy_slices *divided; /* NULL unless that role is the heavy one */
    peri_h5_shared *shared;     /* NULL unless each rank writes its own rows */
} part;

static void open_datasets(part *p) {
    peri_h5 *file = &p->writer->file;
    const bool opens = peri_is_root(p->comm);
    const hid_t group =
        opens ? peri_h5_require_group(file, file->root, part_type_of(p->role)) : H5I_INVALID_HID;
    for (size_t k = 0; k < p->writer->field_count; k++) {
        const peri_snapshot_field *field = &p->writer->fields[k];
        p->datasets[k] = (peri_h5_bulk){
            opens ? peri_h5_hold(file, H5Dopen2(group, field->name, H5P_DEFAULT)) : H5I_INVALID_HID,
            field->type, field->width, p->writer->options->compression, p->comm};
    }
}

static void make_room(part *p, size_t slice, peri_arena *arena) {
    peri_h5 *file = &p->writer->file;
    const size_t all = p->total < slice ? p->total : slice;
    const size_t rows =
        p->divided && !p->shared ? peri_comm_portion_of(p->comm, 0, all).count : all;
    p->rows = peri_h5_alloc(file, arena, rows, sizeof(size_t));
    p->packed = peri_h5_alloc(file, arena, rows, 4 * sizeof(double));
    if (p->comm && !p->shared)
        p->collected = peri_h5_alloc(file, arena, all, 4 * sizeof(double));
    if (p->writer->options->sky)
        p->sky = peri_h5_alloc(file, arena, rows, sizeof *p->sky);
    if (p->divided)
        peri_heavy_slices_make_room(p->divided, rows);
    if (p->role == PERI_HEAVY || !peri_h5_ok(file))
        return;
    peri_h5_adopt(file, peri_columns_create(&p->motion, rows + PERI_TILE, false, file->error));
    /* Kernels write the potential, so it borrows a column that is aligned and otherwise idle. */
    p->light_potential = p->writer->options->potential ? p->motion.mass : NULL;
}

static void list_rows(const void *context, size_t first, size_t end) {
    const part *p = context;
    for (size_t i = first; i < end; i++)
        p->rows[i] =
            p->divided ? i : peri_row_of_rank(p->writer, p->role, p->first + i) - p->origin;
}

static void find_on_sky(const void *context, size_t first, size_t end) {
    const part *p = context;
    for (size_t i = first; i < end; i++)
        p->sky[i] = peri_state_to_sky(
            &p->writer->options->sky_frame,
            peri_relative(peri_state_of(&p->source, p->rows[i]), p->writer->snapshot->galaxy));
}

/* Loads `count` particles from `first` on in id order, and lists those that are to be written. */
static void load_slice(part *p, size_t first, size_t count) {
    const peri_snapshot *snapshot = p->writer->snapshot;
    const size_t origin = p->origin = p->role == PERI_LIGHT ? first - first % PERI_TILE : 0;
    p->first = first;
    peri_for_rows(count, list_rows, p);
    const peri_columns *columns = p->divided ? &p->divided->rows : p->writer->columns[p->role];
    const bool *groups = p->writer->options->groups;
    p->count = groups ? 0 : count;
    for (size_t i = p->count; i < count; i++)
        if (groups[columns->group[origin + p->rows[i]]])
            p->rows[p->count++] = p->rows[i];
    if (p->role == PERI_HEAVY) {
        p->source = *columns;
        p->potential = p->divided ? p->divided->potential : snapshot->heavy_potential;
    } else if (p->count > 0) {
        const peri_columns slice =
            peri_columns_slice(snapshot->light, origin, first + count - origin);
        p->source = peri_columns_with_motion(&slice, &p->motion);
        p->potential = p->light_potential;
        snapshot->fetch_light(snapshot->context, origin, &p->source, p->light_potential);
    }
    if (p->sky)
        peri_for_rows(p->count, find_on_sky, p);
}

/* Adding -0.0 changes no number, not even a zero's sign. */
static double shift_of(const part *p, field_kind kind, size_t axis) {
    const peri_state *origin = &p->writer->snapshot->origin;
    const peri_vec3 by = kind == COORDINATES  ? origin->x
                         : kind == VELOCITIES ? origin->v
                                              : (peri_vec3){0};
    const double shift = axis == 0 ? by.x : axis == 1 ? by.y : by.z;
    return shift != 0 ? shift : -0.0;
}

static void widen_bounds(const void *context, size_t first, size_t end) {
    const part *p = context;
    for (int k = 0; k < 3; k++) {
        double low = INFINITY, high = -INFINITY, *bounds = p->writer->bounds[k];
        const double shift = shift_of(p, COORDINATES, (size_t)k);
        for (size_t i = first; i < end; i++) {
            const double x = p->source.x[k][p->rows[i]] + shift;
            if (x < low && isfinite(x))
                low = x;
            if (x > high && isfinite(x))
                high = x;
        }
#pragma omp critical(peri_bounds)
        {
            bounds[0] = peri_min(bounds[0], low);
            bounds[1] = peri_max(bounds[1], high);
        }
    }
}

static const double *real_column(const part *p, field_kind kind, size_t axis) {
    if (kind >= FIRST_EXTRA)
        return p->source.extra[p->writer->options->datasets[kind - FIRST_EXTRA].column];
    if (kind == ORIENTATION)
        return p->source.turn[axis];
    const double *const columns[FIRST_EXTRA] = {
        [COORDINATES] = p->source.x[axis],  [VELOCITIES] = p->source.v[axis],
        [MASSES] = p->source.mass,          [RADIUS] = p->source.radius,
        [ACCELERATION] = p->source.a[axis], [POTENTIAL] = p->potential,
        [SPIN] = p->source.spin[axis]};
    return columns[kind];
}

static const double *mask_of(const part *p, field_kind kind) {
    const peri_dataset *datasets = p->writer->options->datasets;
    const bool masked = kind >= FIRST_EXTRA && datasets[kind - FIRST_EXTRA].masked;
    return masked ? p->source.extra[datasets[kind - FIRST_EXTRA].mask] : NULL;
}

typedef struct packing {
    const part *p;
    const peri_snapshot_field *field;
} packing;

static void put_real(const part *p, size_t place, double value) {
    if (p->writer->options->single_precision)
        ((float *)p->packed)[place] = (float)value;
    else
        ((double *)p->packed)[place] = value;
}

/* Returns the largest magnitude that single precision cannot hold, or 0. */
static double pack_reals(const packing *job, size_t axis, size_t first, size_t end) {
    const part *p = job->p;
    const double *column = real_column(p, (field_kind)job->field->kind, axis);
    const double shift = shift_of(p, (field_kind)job->field->kind, axis);
    const size_t width = job->field->width;
    const bool single = p->writer->options->single_precision;
    double too_large = 0;
    for (size_t i = first; !single && i < end; i++)
        ((double *)p->packed)[i * width + axis] = column ? column[p->rows[i]] + shift : 0;
    for (size_t i = first; single && i < end; i++) {
        const double value = column ? column[p->rows[i]] + shift : 0;
        if (fabs(value) > FLT_MAX && isfinite(value))
            too_large = peri_max(too_large, fabs(value));
        else
            ((float *)p->packed)[i * width + axis] = (float)value;
    }
    return too_large;
}

static void pack_sky(const packing *job, size_t first, size_t end) {
    const peri_snapshot_field *field = job->field;
    const size_t start = (size_t)(field->kind - RIGHT_ASCENSION) + (field->kind > PROPER_MOTION);
    for (size_t i = first; i < end; i++) {
        const peri_sky *sky = &job->p->sky[i];
        const double values[] = {sky->ra,   sky->dec,   sky->distance,
                                 sky->pmra, sky->pmdec, sky->radial_velocity};
        for (size_t k = 0; k < field->width && start + k < PERI_COUNT_OF(values); k++)
            put_real(job->p, i * field->width + k, values[start + k]);
    }
}

static double pack_range(const void *context, size_t first, size_t end) {
    const packing *job = context;
    const part *p = job->p;
    const int kind = job->field->kind;
    double too_large = 0;
    if (kind == IDS)
        for (size_t i = first; i < end; i++)
            ((uint64_t *)p->packed)[i] = p->source.id[p->rows[i]];
    else if (kind == GROUP)
        for (size_t i = first; i < end; i++)
            ((int32_t *)p->packed)[i] = p->source.group[p->rows[i]];
    else if (kind == PART)
        for (size_t i = first; i < end; i++)
            ((uint8_t *)p->packed)[i] = peri_part_number(
                p->writer->snapshot->catalog->groups[p->source.group[p->rows[i]]].part);
    else if (kind == SHAPE)
        for (size_t i = first; i < end; i++)
            ((int32_t *)p->packed)[i] = (int32_t)p->source.shape[p->rows[i]];
    else if (is_on_sky(kind))
        pack_sky(job, first, end);
    else
        for (size_t axis = 0; axis < job->field->width; axis++)
            too_large = peri_max(too_large, pack_reals(job, axis, first, end));
    const double *mask = mask_of(p, (field_kind)kind);
    for (size_t i = first; mask && i < end; i++)
        if (mask[p->rows[i]] == 0)
            put_real(p, i, NAN);
    return too_large;
}

static void write_slice(part *p) {
    peri_snapshot_writer *writer = p->writer;
    size_t count = p->count;
    peri_for_rows(count, widen_bounds, p);
    for (size_t k = 0; k < writer->field_count; k++) {
        const peri_snapshot_field *field = &writer->fields[k];
        if (p->count > 0)
            writer->too_large[k] =
                peri_max(writer->too_large[k],
                         peri_max_over_rows(p->count, pack_range, &(packing){p, field}));
        if (p->shared)
            peri_h5_shared_write(p->shared, k, p->written, count, p->packed);
        else if (p->comm)
            count = peri_h5_write_gathered(&writer->file, p->datasets[k], p->written, p->count,
                                           p->packed, p->collected);
        else
            peri_h5_write_bulk(&writer->file, p->datasets[k], p->written, count, p->packed);
    }
    p->written += count;
}

static part part_of(peri_snapshot_writer *writer, int role) {
    const peri_share share = role == PERI_LIGHT ? writer->snapshot->share : (peri_share){0};
    const peri_columns *columns = writer->columns[role];
    if (columns->comm)
        return (part){.writer = writer,
                      .role = role,
                      .comm = columns->comm,
                      .held = peri_comm_portion(columns->comm, columns->total),
                      .total = columns->total};
    const size_t count = columns->count;
    return (part){.writer = writer,
                  .role = role,
                  .comm = share.comm,
                  .held = {share.before, count},
                  .total = share.before + count + share.after};
}

/* Many chunks at a time give work to many threads. A slice stays a small share of the particles,
 * and a smaller one of the light particles, which take less memory themselves. */
static size_t slice_rows(const part *p) {
    enum { HEAVY_SLICES = 8, LIGHT_SLICES = 64, MOST_CHUNKS = 128 };
    const size_t rows = p->total / (size_t)peri_comm_size(p->shared ? p->comm : NULL);
    const size_t chunks =
        rows / PERI_H5_SLICE / (p->role == PERI_HEAVY ? HEAVY_SLICES : LIGHT_SLICES);
    if (chunks > 0)
        return (chunks < MOST_CHUNKS ? chunks : MOST_CHUNKS) * PERI_H5_SLICE;
    return p->comm || p->writer->options->compression ? PERI_H5_SLICE : PERI_H5_SLICE / 4;
}

/* Of this rank's block. */
static size_t count_written(const part *p) {
    if (p->divided)
        return peri_heavy_slices_count_written(p->divided);
    size_t count = p->writer->options->groups ? 0 : p->held.count;
    for (size_t row = count; row < p->held.count; row++)
        count += peri_row_is_written(p->writer, p->role, row);
    return count;
}

/* Where the root writes, the slices are those of the whole role, since they fix the order of the
 * compressed chunks. Otherwise each rank goes through its own block, of which the first is the
 * largest among the heavy ones. */
static void write_slices(part *p) {
    peri_h5 *file = &p->writer->file;
    peri_arena arena = {0};
    const size_t slice = slice_rows(p);
    const size_t end = !p->shared   ? p->total
                       : p->divided ? peri_comm_portion_of(p->comm, 0, p->total).count
                                    : p->held.count;
    const peri_portion held = {p->shared ? 0 : p->held.first, p->held.count};
    make_room(p, slice, &arena);
    for (size_t first = 0; first < end && peri_h5_ok(file); first += slice) {
        const peri_portion own = peri_portion_within((peri_portion){first, slice}, held);
        if (p->divided)
            peri_heavy_slices_load(p->divided, (peri_portion){first, slice}, p->shared);
        load_slice(p, own.first, p->divided ? p->divided->rows.count : own.count);
        write_slice(p);
    }
    peri_columns_free(&p->motion);
    peri_arena_free(&arena);
}

static void require_count(const part *p, size_t count) {
    if (count != p->writer->count[p->role])
        peri_h5_fail(&p->writer->file, "the catalog counts %zu particles where there are %zu",
                     p->writer->count[p->role], count);
}

static void write_part(part p) {
    peri_snapshot_writer *writer = p.writer;
    PERI_SCOPED(peri_heavy_slices_free) peri_heavy_slices divided = {0};
    PERI_SCOPED(peri_h5_shared_free) peri_h5_shared shared = {0};
    open_datasets(&p);
    if (p.role == PERI_HEAVY && p.comm)
        peri_heavy_slices_open(p.divided = &divided, writer);
    if (p.comm && !writer->options->compression && writer->count[p.role] > PERI_H5_UNSHARED_ROWS &&
        peri_h5_shared_open(&shared, &writer->file, p.datasets, writer->field_count,
                            count_written(&p))) {
        p.shared = &shared;
        require_count(&p, shared.starts[p.comm->size]);
    }
    write_slices(&p);
    if (p.shared)
        peri_h5_shared_finish(&shared);
    else
        require_count(&p, p.written);
}

/* The root alone writes a role that every rank holds. */
void peri_snapshot_write_particles(peri_snapshot_writer *writer) {
    const bool writes = peri_is_root(peri_snapshot_comm(writer->snapshot));
    for (int role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const size_t mark = writer->file.held;
        const part p = part_of(writer, role);
        if (writer->count[role] > 0 && (writes || p.comm))
            write_part(p);
        peri_h5_release(&writer->file, mark);
    }
}

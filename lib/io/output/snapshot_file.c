/* Writes one snapshot file: the order of its parts, and /Header. */

#include "base/sort.h"
#include "io/hdf5/read.h"
#include "io/output/snapshot_writer.h"
#include "model/parts.h"

#include <stdlib.h>

enum { PART_TYPES = 6, STRUCTURE_BYTES = 18000, NAME_BYTES = 60 };

static const double gigayear = 1e9 * 365.25 * 86400; /* in s */

static void order_heavy(peri_snapshot_writer *writer) {
    const peri_columns *heavy = writer->columns[PERI_HEAVY];
    if (peri_ids_ascend(heavy->id, heavy->count))
        return;
    peri_ranked_row *order = peri_h5_scratch(&writer->file, heavy->count, sizeof *order);
    if (!order)
        return;
    for (size_t i = 0; i < heavy->count; i++)
        order[i] = (peri_ranked_row){heavy->id[i], i};
    qsort(order, heavy->count, sizeof *order, peri_compare_u64);
    writer->order[PERI_HEAVY] = order;
}

static size_t count_rows(const peri_snapshot_writer *writer, int role) {
    const peri_share *share = &writer->snapshot->share;
    if (!writer->options->groups)
        return peri_columns_total(writer->columns[role]) +
               (role == PERI_LIGHT ? share->before + share->after : 0);
    const peri_catalog *catalog = writer->snapshot->catalog;
    size_t count = 0;
    for (size_t i = 0; i < catalog->group_count; i++)
        count += writer->options->groups[i] ? catalog->groups[i].count[role] : 0;
    return count;
}

/* yt needs sides above zero, and every particle strictly inside, also once rounded to float. */
static void pad_bounds(double bounds[3][2]) {
    double extent = 0, reach = 0;
    for (int k = 0; k < 3; k++) {
        if (bounds[k][0] > bounds[k][1])
            bounds[k][0] = bounds[k][1] = 0;
        extent = fmax(extent, bounds[k][1] - bounds[k][0]);
        reach = fmax(reach, fmax(-bounds[k][0], bounds[k][1]));
    }
    const double margin = (extent > 0 ? 0.01 * extent : 1) + 1e-6 * reach;
    for (int k = 0; k < 3; k++) {
        bounds[k][0] -= margin;
        bounds[k][1] += margin;
    }
}

static void create_header(peri_snapshot_writer *writer) {
    peri_h5 *file = &writer->file;
    const peri_units *units = writer->snapshot->units;
    const hid_t header = peri_h5_group(file, file->root, "Header");
    const peri_h5_shape types = peri_h5_rows(PART_TYPES, 1);
    const uint64_t counts[PART_TYPES] = {0, writer->count[PERI_HEAVY], writer->count[PERI_LIGHT]};
    peri_h5_attribute(file, header, "NumPart_ThisFile", H5T_NATIVE_UINT64, types, counts);
    peri_h5_attribute(file, header, "NumPart_Total", H5T_NATIVE_UINT64, types, counts);
    peri_h5_attribute(file, header, "NumPart_Total_HighWord", H5T_NATIVE_UINT32, types,
                      (uint32_t[PART_TYPES]){0});
    peri_h5_attribute(file, header, "MassTable", H5T_NATIVE_DOUBLE, types, (double[PART_TYPES]){0});
    peri_h5_set_integer(file, header, "NumFilesPerSnapshot", 1);
    peri_h5_set_real(file, header, "Redshift", 0);
    peri_h5_set_real(file, header, "BoxSize", 0); /* or yt finds nothing at negative coordinates */
    peri_h5_set_real(file, header, "UnitLength_in_cm", peri_snapshot_cgs(units, PERI_LENGTH));
    peri_h5_set_real(file, header, "UnitMass_in_g", peri_snapshot_cgs(units, PERI_MASS));
    peri_h5_set_real(file, header, "UnitVelocity_in_cm_per_s",
                     peri_snapshot_cgs(units, PERI_SPEED));
    /* Selects yt's AREPO reader, the only one that takes the units from the file. */
    peri_h5_set_integer(file, peri_h5_group(file, file->root, "Config"), "VORONOI", 1);
}

static void complete_header(peri_snapshot_writer *writer) {
    peri_h5 *file = &writer->file;
    const double time = writer->snapshot->time;
    const hid_t header = peri_h5_require_group(file, file->root, "Header");
    peri_h5_set_real(file, header, "Time", time);
    peri_h5_set_real(file, header, "Time_GYR", time * writer->snapshot->units->time.si / gigayear);
    pad_bounds(writer->bounds);
    peri_h5_attribute(file, header, "BoundingBox", H5T_NATIVE_DOUBLE, peri_h5_rows(3, 2),
                      writer->bounds);
}

/* All that depends only on the counts, the fields and the units. */
static void create_structure(void *context) {
    peri_snapshot_writer *writer = context;
    peri_h5 *file = &writer->file;
    peri_snapshot_create_datasets(writer);
    create_header(writer);
    peri_snapshot_write_vtkhdf(writer);
    peri_h5_stamp(file, peri_h5_group(file, file->root, "Periapse"), PERI_SNAPSHOT_FORMAT,
                  writer->snapshot->units);
}

/* The structure is most of the cost of a small snapshot, and is mostly that of the one before. */
static void create_file(peri_snapshot_writer *writer, const char *path, peri_error *error) {
    const size_t *count = writer->count;
    if (count[PERI_HEAVY] + count[PERI_LIGHT] > PERI_H5_SLICE) {
        peri_h5_create(&writer->file, path, error);
        create_structure(writer);
        return;
    }
    static peri_h5_template latest;
    PERI_SCOPED(peri_text_free) peri_text key = {0};
    peri_text_add(&key, "%zu %zu %d %d\n", count[PERI_HEAVY], count[PERI_LIGHT],
                  writer->options->compression, writer->options->single_precision);
    peri_h5_add_units_key(&key, writer->snapshot->units);
    for (size_t k = 0; k < writer->field_count; k++)
        peri_text_add(&key, "%s %d\n", writer->fields[k].name, (int)writer->fields[k].dimension);
    peri_h5_create_from_template(&writer->file, path, &latest, &key, create_structure, writer,
                                 error);
}

static void require_single_precision(peri_snapshot_writer *writer) {
    peri_comm_max(peri_snapshot_comm(writer->snapshot), writer->too_large, writer->field_count);
    for (size_t k = 0; k < writer->field_count && peri_snapshot_ranks_ok(writer); k++)
        if (writer->too_large[k] > 0)
            peri_h5_fail(&writer->file,
                         "%s holds %g in magnitude, which is too large for single precision; "
                         "set output.precision to double, or choose larger units",
                         writer->fields[k].name, writer->too_large[k]);
}

static void reduce_over_ranks(peri_snapshot_writer *writer) {
    if (!peri_snapshot_ranks_ok(writer))
        return;
    double reaches[6];
    for (size_t k = 0; k < 3; k++) {
        reaches[k] = -writer->bounds[k][0];
        reaches[3 + k] = writer->bounds[k][1];
    }
    peri_comm_max(peri_snapshot_comm(writer->snapshot), reaches, PERI_COUNT_OF(reaches));
    for (size_t k = 0; k < 3; k++) {
        writer->bounds[k][0] = -reaches[k];
        writer->bounds[k][1] = reaches[3 + k];
    }
    if (writer->options->single_precision)
        require_single_precision(writer);
    peri_snapshot_find_labels(writer);
    (void)peri_snapshot_ranks_ok(writer);
}

/* The part of a rank other than the root. Its file is never opened, and only keeps the status. */
static peri_status assist_root(peri_snapshot_writer *writer, peri_error *error) {
    peri_snapshot_assist_vtkhdf(writer);
    if (writer->snapshot->heavy->comm)
        order_heavy(writer);
    peri_snapshot_write_particles(writer);
    reduce_over_ranks(writer);
    peri_arena_free(&writer->file.arena);
    return peri_h5_ok(&writer->file) ? PERI_OK : (error->status = PERI_FAILED);
}

peri_status peri_snapshot_write(const char *path, const peri_snapshot *snapshot,
                                const peri_snapshot_options *options, peri_error *error) {
    peri_snapshot_writer writer = {
        .snapshot = snapshot,
        .options = options,
        .columns = {snapshot->heavy, snapshot->light},
        .bounds = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}, {INFINITY, -INFINITY}}};
    for (int role = 0; role < 2; role++)
        writer.count[role] = count_rows(&writer, role);
    peri_h5_start(&writer.file, path, error);
    PERI_TRY(writer.file.status);
    peri_snapshot_list_fields(&writer);
    if (!peri_is_root(peri_snapshot_comm(snapshot)))
        return assist_root(&writer, error);
    create_file(&writer, path, error);
    order_heavy(&writer);
    peri_snapshot_write_particles(&writer);
    reduce_over_ranks(&writer);
    complete_header(&writer);
    peri_snapshot_write_catalog(&writer);
    return peri_h5_close(&writer.file);
}

double peri_snapshot_time(const char *path) {
    return peri_h5_peek_number(path, "Header", "Time", NAN);
}

double peri_snapshot_bytes(size_t particles, const peri_particles *all, const peri_catalog *catalog,
                           const peri_snapshot_options *options) {
    const bool radius = all->heavy.radius || all->light.radius, spin = all->heavy.spin[0],
               shapes = all->heavy.shape;
    const int reals = 7 + radius + 3 * spin + 4 * shapes + 3 * options->acceleration +
                      options->potential + 6 * options->sky + (int)options->dataset_count;
    const size_t real = options->single_precision ? sizeof(float) : sizeof(double);
    const size_t row = (size_t)reals * real + sizeof(uint64_t) +
                       (shapes ? 2 : 1) * sizeof(int32_t) + peri_has_parts(catalog);
    const double names = NAME_BYTES * fmin((double)catalog->label_count, (double)particles);
    const double primaries = sizeof(double[2][7]) * (double)catalog->group_count;
    return STRUCTURE_BYTES + peri_catalog_hull_bytes(catalog) + names + primaries +
           (double)particles * (double)row;
}

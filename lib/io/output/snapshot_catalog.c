/* /Periapse: what GADGET's layout has no place for. */
#include "io/output/snapshot_writer.h"

#include "model/hull_table.h"
#include "model/parts.h"
#include "model/softening.h"

static bool is_written(const peri_snapshot_writer *writer, int role, uint64_t id) {
    const peri_columns *columns = writer->columns[role];
    size_t low = 0, high = columns->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const size_t row = peri_row_of_rank(writer, role, middle);
        if (columns->id[row] == id)
            return peri_row_is_written(writer, role, row);
        if (columns->id[row] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

void peri_snapshot_find_labels(peri_snapshot_writer *writer) {
    const peri_catalog *catalog = writer->snapshot->catalog;
    writer->labelled = peri_h5_scratch(&writer->file, catalog->label_count, sizeof(double));
    if (!writer->labelled)
        return;
    for (size_t i = 0; i < catalog->label_count; i++)
        writer->labelled[i] = is_written(writer, PERI_HEAVY, catalog->labels[i].id) ||
                              is_written(writer, PERI_LIGHT, catalog->labels[i].id);
    peri_comm_max(peri_snapshot_comm(writer->snapshot), writer->labelled, catalog->label_count);
}

static void write_labels(peri_snapshot_writer *writer, hid_t own, hid_t text) {
    peri_h5 *file = &writer->file;
    const peri_catalog *catalog = writer->snapshot->catalog;
    uint64_t *ids = peri_h5_scratch(file, catalog->label_count, sizeof *ids);
    const char **names = peri_h5_scratch(file, catalog->label_count, sizeof *names);
    if (!ids || !names)
        return;
    size_t count = 0;
    for (size_t i = 0; i < catalog->label_count; i++) {
        const peri_label *label = &catalog->labels[i];
        if (writer->labelled[i] != 0) {
            ids[count] = label->id;
            names[count++] = label->name;
        }
    }
    peri_h5_write(file, own, "particle_ids", H5T_NATIVE_UINT64, peri_h5_rows(count, 1), ids);
    peri_h5_write(file, own, "particle_names", text, peri_h5_rows(count, 1), names);
}

static void write_groups(peri_snapshot_writer *writer, hid_t own, hid_t text) {
    peri_h5 *file = &writer->file;
    const peri_group *groups = writer->snapshot->catalog->groups;
    const size_t count = writer->snapshot->catalog->group_count;
    size_t pair_count = 0;
    for (size_t i = 0; i < count; i++)
        pair_count += groups[i].around_count;
    const char **names = peri_h5_scratch(file, count, sizeof *names);
    uint8_t *hosted = peri_h5_scratch(file, count, sizeof *hosted);
    int32_t *pairs = peri_h5_scratch(file, pair_count, 2 * sizeof *pairs);
    if (!names || !hosted || !pairs)
        return;
    for (size_t i = 0, next = 0; i < count; i++) {
        names[i] = groups[i].name;
        hosted[i] = groups[i].hosted;
        for (size_t j = 0; j < groups[i].around_count; j++) {
            pairs[next++] = (int32_t)i;
            pairs[next++] = groups[i].around[j];
        }
    }
    peri_h5_write(file, own, "group_names", text, peri_h5_rows(count, 1), names);
    peri_h5_write(file, own, "group_hosted", H5T_NATIVE_UINT8, peri_h5_rows(count, 1), hosted);
    peri_h5_write(file, own, "group_around", H5T_NATIVE_INT32, peri_h5_rows(pair_count, 2), pairs);
    const void *primaries = writer->snapshot->primaries;
    peri_h5_set_integer(file, own, "conics", primaries != NULL);
    if (primaries)
        peri_h5_write(file, own, "group_primaries", H5T_NATIVE_DOUBLE, peri_h5_rows(2 * count, 7),
                      primaries);
}

static void write_parts_and_lengths(peri_h5 *file, hid_t own, const peri_catalog *catalog) {
    const peri_h5_shape column = peri_h5_rows(catalog->group_count, 1);
    uint8_t *parts = peri_h5_scratch(file, catalog->group_count, sizeof *parts);
    double *lengths = peri_h5_scratch(file, catalog->group_count, sizeof *lengths);
    if (!parts || !lengths)
        return;
    for (size_t i = 0; i < catalog->group_count; i++) {
        parts[i] = peri_part_number(catalog->groups[i].part);
        lengths[i] = catalog->groups[i].softening;
    }
    if (peri_has_parts(catalog))
        peri_h5_write(file, own, "group_parts", H5T_NATIVE_UINT8, column, parts);
    if (peri_has_own_softenings(catalog))
        peri_h5_write(file, own, "group_softening", H5T_NATIVE_DOUBLE, column, lengths);
}

static void write_hulls(peri_snapshot_writer *writer, hid_t own) {
    peri_h5 *file = &writer->file;
    peri_hull_table table;
    if (writer->snapshot->catalog->hull_count == 0 || !peri_h5_ok(file))
        return;
    peri_h5_adopt(file, peri_hull_table_pack(&table, writer->snapshot->catalog, &writer->file.arena,
                                             file->error));
    if (!peri_h5_ok(file))
        return;
    peri_h5_write(file, own, "hull_counts", H5T_NATIVE_UINT64, peri_h5_rows(table.hull_count, 2),
                  table.counts);
    peri_h5_write(file, own, "hull_vertices", H5T_NATIVE_DOUBLE,
                  peri_h5_rows(table.vertex_count, 3), table.vertices);
    peri_h5_write(file, own, "hull_triangles", H5T_NATIVE_UINT32,
                  peri_h5_rows(table.triangle_count, 3), table.triangles);
}

static void write_wells(peri_h5 *file, hid_t own, const peri_snapshot_wells *wells) {
    if (wells->count == 0)
        return;
    const peri_h5_shape column = peri_h5_rows(wells->count, 1);
    peri_h5_write(file, own, "well_position", H5T_NATIVE_DOUBLE, peri_h5_rows(wells->count, 3),
                  wells->position);
    peri_h5_write(file, own, "well_strength", H5T_NATIVE_DOUBLE, column, wells->strength);
    peri_h5_write(file, own, "well_reach", H5T_NATIVE_DOUBLE, column, wells->reach);
}

void peri_snapshot_write_catalog(peri_snapshot_writer *writer) {
    peri_h5 *file = &writer->file;
    const peri_snapshot *snapshot = writer->snapshot;
    const hid_t own = peri_h5_require_group(file, file->root, "Periapse");
    const hid_t text = peri_h5_text_type(file);
    peri_h5_set_real(file, own, "G", snapshot->G);
    peri_h5_stamp_epoch(file, own, snapshot->catalog);
    if (snapshot->catalog->epoch.given) {
        const double day = peri_epoch_day_at(&snapshot->catalog->epoch, snapshot->time);
        peri_h5_set_real(file, own, "julian_day", day);
        peri_h5_set_text(file, own, "date", peri_date_of(day).text);
    }
    write_groups(writer, own, text);
    write_parts_and_lengths(file, own, snapshot->catalog);
    write_labels(writer, own, text);
    write_hulls(writer, own);
    write_wells(file, own, &snapshot->wells);
    if (snapshot->field_centre)
        peri_h5_write(file, own, "field_centre", H5T_NATIVE_DOUBLE, peri_h5_rows(2, 3),
                      snapshot->field_centre);
    peri_h5_write(file, own, "spec", text, (peri_h5_shape){0}, &snapshot->spec);
}

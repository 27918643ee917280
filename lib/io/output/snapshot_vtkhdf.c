/* /VTKHDF: the particles as ParaView reads them, with one vertex cell each. */
#include "io/output/snapshot_writer.h"

enum { VTK_VERTEX = 1, QUICK_GZIP = 1 };

static void make_offsets(const void *context, size_t first, size_t count, void *values) {
    (void)context;
    for (size_t i = 0; i < count; i++)
        ((int64_t *)values)[i] = (int64_t)(first + i);
}

/* One byte for each particle, which depends on its role alone. */
typedef struct by_role {
    size_t heavy;
    uint8_t value[2];
} by_role;

static void make_by_role(const void *context, size_t first, size_t count, void *values) {
    const by_role *self = context;
    memset(values, self->value[PERI_LIGHT], count);
    if (first < self->heavy)
        memset(values, self->value[PERI_HEAVY], peri_h5_slice_rows(first, self->heavy));
}

/* The datasets that depend on the counts alone, in the order in which they are written. */
typedef enum generated { OFFSETS, TYPES, PART_TYPES, GENERATED } generated;

static size_t count_of(const peri_snapshot_writer *writer) {
    return writer->count[PERI_HEAVY] + writer->count[PERI_LIGHT];
}

/* The ranks that compress these together, or NULL. */
static peri_comm *comm_of(const peri_snapshot_writer *writer) {
    return count_of(writer) > PERI_H5_UNSHARED_ROWS ? peri_snapshot_comm(writer->snapshot) : NULL;
}

static void generate(peri_snapshot_writer *writer, hid_t parent, generated which) {
    static const char *const names[GENERATED] = {"Offsets", "Types", "PartType"};
    const by_role values = which == TYPES ? (by_role){0, {VTK_VERTEX, VTK_VERTEX}}
                                          : (by_role){writer->count[PERI_HEAVY], {1, 2}};
    const size_t count = count_of(writer) + (which == OFFSETS);
    peri_h5_bulk to = {H5I_INVALID_HID, which == OFFSETS ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT8, 1,
                       QUICK_GZIP, comm_of(writer)};
    if (peri_is_root(to.comm))
        to.dataset = peri_h5_dataset(&writer->file, parent, names[which], to.type,
                                     peri_h5_rows(count, 1), QUICK_GZIP);
    peri_h5_generate(&writer->file, to, count, which == OFFSETS ? make_offsets : make_by_role,
                     &values);
}

void peri_snapshot_assist_vtkhdf(peri_snapshot_writer *writer) {
    for (generated which = 0; comm_of(writer) && which < GENERATED; which++)
        generate(writer, H5I_INVALID_HID, which);
}

static void link_field(peri_snapshot_writer *writer, hid_t parent, const char *name,
                       const peri_snapshot_field *field) {
    peri_h5_source sources[2];
    for (int role = 0; role < 2; role++) {
        sources[role].rows = sources[role].count = writer->count[role];
        (void)snprintf(sources[role].path, sizeof sources[role].path, "/PartType%d/%s", role + 1,
                       field->name);
    }
    peri_h5_virtual_dataset(&writer->file, parent, name, field->type, field->width, sources, 2);
}

void peri_snapshot_write_vtkhdf(peri_snapshot_writer *writer) {
    static const char type[] = "UnstructuredGrid";
    static const char *const totals[] = {"NumberOfPoints", "NumberOfCells",
                                         "NumberOfConnectivityIds"};
    peri_h5 *file = &writer->file;
    const size_t count = count_of(writer);
    if (!peri_h5_ok(file))
        return;
    const hid_t grid = peri_h5_group(file, file->root, "VTKHDF");
    peri_h5_attribute(file, grid, "Version", H5T_NATIVE_INT64, peri_h5_rows(2, 1),
                      (int64_t[]){1, 0});
    /* ParaView compares the whole string, and would take a terminator for part of it. */
    peri_h5_attribute(file, grid, "Type", peri_h5_fixed_text_type(file, sizeof type - 1),
                      (peri_h5_shape){0}, type);
    for (size_t i = 0; i < PERI_COUNT_OF(totals); i++)
        peri_h5_write(file, grid, totals[i], H5T_NATIVE_INT64, peri_h5_rows(1, 1),
                      &(int64_t){(int64_t)count});
    generate(writer, grid, OFFSETS);
    /* Cell i is point i, so the same numbers serve twice and are compressed once. */
    const peri_h5_source offsets = {"/VTKHDF/Offsets", count + 1, count};
    peri_h5_virtual_dataset(file, grid, "Connectivity", H5T_NATIVE_INT64, 1, &offsets, 1);
    generate(writer, grid, TYPES);
    link_field(writer, grid, "Points", &writer->fields[0]);

    const hid_t data = peri_h5_group(file, grid, "PointData");
    for (size_t i = 1; i < writer->field_count; i++)
        link_field(writer, data, writer->fields[i].name, &writer->fields[i]);
    generate(writer, data, PART_TYPES);
}

/* GADGET-style HDF5, in one file or a set of them. Our own snapshots are such files. */
#include "io/input/gadget/gadget.h"

#include <unistd.h>

enum { FIRST_USER_BLOCK = 512 };

/* The state of one pass over all files of a snapshot. */
typedef struct walk {
    const peri_input_request *request;
    peri_input_pass *pass;
    peri_gadget_header header;
    size_t from_table; /* particles whose mass is that of MassTable */
    bool has_radius, has_spin, has_shapes, split, has_softening;
    int32_t group_of_type[PERI_PARTICLE_TYPES];
} walk;

/* The signature stands at the start, or after a user block whose size is a power of two. */
static bool detect(const char *head, size_t count) {
    static const char signature[8] = {'\x89', 'H', 'D', 'F', '\r', '\n', '\x1a', '\n'};
    for (size_t at = 0; at + sizeof signature <= count; at = at ? 2 * at : FIRST_USER_BLOCK)
        if (memcmp(head + at, signature, sizeof signature) == 0)
            return true;
    return false;
}

/* GADGET prefers a positive MassTable, so its users may leave stale masses in the dataset. */
static void compare_masses(const walk *w, peri_h5 *file, int type, const peri_h5_array *masses) {
    double table[PERI_H5_MAX_NUMBERS] = {0}, first = 0;
    peri_h5_get_numbers(file, "Header", "MassTable", table);
    if (!(table[type] > 0))
        return;
    peri_h5_read_rows(file, masses, H5T_NATIVE_DOUBLE, 0, 1, &first);
    if (peri_h5_ok(file) && fabs(first - table[type]) > 1e-6 * table[type])
        peri_logf(w->request->log, PERI_WARNING,
                  "%s: MassTable[%d] is %g, but %s starts with %g; the dataset is used, so remove "
                  "it if the table is meant",
                  file->path, type, table[type], masses->path, first);
}

/* The parameters are those of the first file that holds the type. */
static void find_group(walk *w, peri_h5 *file, int type) {
    const peri_input_request *request = w->request;
    if (w->header.ours || !(request->softened_name || request->offers_softening))
        return;
    const double length = peri_gadget_softening(file, &w->header, type);
    w->has_softening |= !isnan(length);
    if (request->softened_name && isnan(length))
        peri_h5_fail(
            file,
            "its parameters state no softening for PartType%d; give a length in place of "
            "`softening: file`, and for several read each of the `types` in an entry of its own",
            type);
    else if (request->softened_name && peri_h5_ok(file))
        peri_h5_adopt(file,
                      peri_pass_group(w->pass, type, length, &w->group_of_type[type], file->error));
}

static void visit_file(walk *w, peri_h5 *file) {
    for (int type = 0; type < PERI_PARTICLE_TYPES; type++) {
        if (!peri_type_is_chosen(w->request->types, type))
            continue;
        const size_t mark = file->held;
        const peri_gadget_block block =
            peri_gadget_open_block(file, type, w->header.ours, w->request->light_types >> type & 1);
        if (block.count > 0 && w->pass->of_type[type] == 0)
            find_group(w, file, type);
        peri_input_target target;
        if (w->pass->into && block.count > 0) {
            const peri_status status = peri_pass_target(w->pass, file->path, block.role,
                                                        block.count, &target, file->error);
            peri_h5_adopt(file, status);
            if (status == PERI_OK) {
                peri_gadget_read_block(file, &block, w->header.scale,
                                       w->pass->known->catalog.hull_count, &target);
                peri_gadget_read_properties(file, type, &block, w->request->properties,
                                            w->header.scale, &target);
                for (size_t i = 0; w->group_of_type[type] > 0 && i < target.rows.count; i++)
                    target.rows.group[i] = w->group_of_type[type];
            }
        } else if (block.count > 0 && block.mass.rows > 0 && w->pass->of_type[type] == 0) {
            compare_masses(w, file, type, &block.mass);
        }
        if (!w->pass->into && block.id.rows > 0 && !w->split)
            w->split = peri_gadget_is_split(file, w->request->comm, type);
        peri_pass_count(w->pass, type, block.role, block.count, block.id.rows);
        w->from_table += block.count - block.mass.rows;
        w->has_radius |= block.radius.rows > 0;
        w->has_spin |= block.spin.rows > 0;
        w->has_shapes |= block.shape.rows > 0;
        peri_h5_release(file, mark);
    }
}

static peri_status visit_part(walk *w, const char *path, peri_error *error) {
    if (access(path, F_OK) != 0)
        return PERI_REFUSE(error, "%s: the snapshot is a set of %g files, and %s is missing",
                           w->request->path, w->header.files, path);
    peri_h5 file;
    peri_h5_open(&file, path, error);
    const double time = peri_h5_get_number(&file, "Header", "Time", 0);
    if (time != w->header.time)
        peri_h5_fail(&file, "its time is %.15g, so it is no part of %s, whose time is %.15g", time,
                     w->request->path, w->header.time);
    const double files =
        peri_h5_get_number(&file, "Header", "NumFilesPerSnapshot", w->header.files);
    if (files != w->header.files)
        peri_h5_fail(&file, "it is one of %g files, so it is no part of %s, which is one of %g",
                     files, w->request->path, w->header.files);
    visit_file(w, &file);
    return peri_h5_close(&file);
}

/* `file` is the one that the user named, which may be any part of a set. */
static void visit_all(walk *w, peri_h5 *file) {
    w->header = peri_gadget_read_header(file, w->request);
    const bool is_set = w->header.files > 1;
    if (w->header.files > PERI_GADGET_MAX_FILES ||
        (is_set && peri_gadget_part_number(file->path) >= w->header.files))
        peri_h5_fail(file, "its NumFilesPerSnapshot of %g does not fit its name", w->header.files);
    peri_path part;
    size_t parts = 0;
    while (is_set && (double)parts < w->header.files && peri_h5_ok(file) &&
           peri_gadget_name_part(&part, file->path, parts)) {
        peri_h5_adopt(file, visit_part(w, part.text, file->error));
        parts++;
    }
    if (parts == 0)
        visit_file(w, file);
    /* By its count, a set that was joined into one file is whole too. */
    const bool is_whole = w->header.total > 0 ? (double)w->pass->total == w->header.total
                                              : (double)parts == w->header.files;
    if (is_set && !is_whole)
        peri_h5_fail(file,
                     "the snapshot is a set of %g files with %.0f particles, but %zu were found; "
                     "keep the files together, named as in name.0.hdf5, name.1.hdf5",
                     w->header.files, w->header.total, w->pass->total);
}

static bool has_sibling(const char *path) {
    peri_path first, second;
    return peri_gadget_name_part(&first, path, 0) && peri_gadget_name_part(&second, path, 1) &&
           access(first.text, F_OK) == 0 && access(second.text, F_OK) == 0;
}

static void report(const walk *w) {
    const peri_log *log = w->request->log;
    const char *path = w->request->path;
    if (w->header.files > 1)
        peri_logf(log, PERI_NOTE, "%s: reading all %zu particles of its set of files", path,
                  w->pass->total);
    if (w->header.total > 0 && w->header.total != (double)w->pass->total)
        peri_logf(log, PERI_WARNING,
                  "%s: the header counts %.0f particles, but the datasets hold %zu, which are read",
                  path, w->header.total, w->pass->total);
    else if (w->header.files == 0 && has_sibling(path))
        peri_logf(log, PERI_WARNING,
                  "%s: only this file is read; if it is part of a set, state "
                  "NumFilesPerSnapshot in its /Header",
                  path);
    peri_pass_finish(w->pass, "PartType");
    if (w->has_softening)
        peri_pass_offer_softening(w->pass);
    if (w->pass->with_ids > 0 && w->pass->with_ids < w->pass->total)
        peri_logf(log, PERI_WARNING,
                  "%s: only some types have ParticleIDs, so all are numbered anew", path);
    else if (w->split)
        peri_logf(log, PERI_NOTE,
                  "%s: split particles share their ParticleIDs, so all are numbered anew", path);
}

static void describe(const walk *w, peri_input_info *info) {
    if (w->header.ours)
        PERI_APPEND(info->understood, "a snapshot of Periapse; ");
    if (w->header.files > 1)
        PERI_APPEND(info->understood, "a set of %g files; ", w->header.files);
    const char *masses = w->from_table < w->pass->total ? "Masses and MassTable" : "MassTable";
    PERI_APPEND(info->understood, "Coordinates, Velocities, %s%s%s%s; units: %s",
                w->from_table ? masses : "Masses", info->has_ids ? ", ParticleIDs" : "",
                w->has_radius ? ", Radius" : "", w->has_spin ? ", Spin" : "", w->header.units);
}

static void finish_inspection(const walk *w, peri_h5 *file, peri_input_info *info) {
    if (w->request->light_types && w->header.ours)
        peri_h5_fail(file, "a snapshot of Periapse has its own roles; remove `light_types`, or "
                           "read each type in a group of its own, with `types` and `role`");
    if (peri_h5_ok(file))
        peri_h5_adopt(file, peri_pass_check_types(w->pass, file->error));
    if (w->pass->total == 0)
        peri_h5_fail(file, "the file holds no particles; they belong in datasets such as "
                           "/PartType1/Coordinates");
    if (w->header.ours)
        peri_gadget_read_catalog(file, w->request, w->header.scale.length, info);
    if (w->has_shapes)
        peri_gadget_read_hulls(file, &info->catalog);
    if (!peri_h5_ok(file))
        return;
    info->has_roles = w->header.ours;
    info->has_ids = w->pass->with_ids == w->pass->total && !w->split;
    info->time = w->header.run_time;
    info->has_radius = w->has_radius;
    info->has_spin = w->has_spin;
    describe(w, info);
    report(w);
}

static peri_status visit(peri_input_pass *pass, peri_error *error) {
    walk w = {.request = pass->request, .pass = pass};
    peri_h5 file;
    peri_h5_open(&file, pass->request->path, error);
    visit_all(&w, &file);
    if (pass->found)
        finish_inspection(&w, &file, pass->found);
    for (peri_role role = PERI_HEAVY; pass->into && w.header.ours && role <= PERI_LIGHT; role++)
        peri_gadget_renumber_groups(&file, pass->known, &pass->into[role]);
    return peri_h5_close(&file);
}

const peri_input_kind peri_input_gadget = {.detect = detect, .visit = visit};

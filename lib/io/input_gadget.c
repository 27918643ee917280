/* GADGET-style HDF5, in one file or a set of them. Our own snapshots are such files. */
#include "io/gadget.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { GAS = 0, FIRST_USER_BLOCK = 512 };

/* One pass over all files of a snapshot. */
typedef struct walk {
    const peri_input_request *request;
    const peri_input_survey *survey; /* with `into`, NULL while inspecting */
    const peri_columns *into;
    peri_gadget_header header;
    size_t count[2], with_ids, gas;
    bool has_radius, has_spin, has_shapes;
} walk;

/* The signature stands at the start, or after a user block whose size is a power of two. */
static bool detect(const char *head, size_t count) {
    static const char signature[8] = {'\x89', 'H', 'D', 'F', '\r', '\n', '\x1a', '\n'};
    for (size_t at = 0; at + sizeof signature <= count; at = at ? 2 * at : FIRST_USER_BLOCK)
        if (memcmp(head + at, signature, sizeof signature) == 0)
            return true;
    return false;
}

/* From "name.3.hdf5" to "name.<index>.hdf5". False where the path has no such form. */
static bool name_part(peri_path *part, const char *path, size_t index) {
    const char *ending = strrchr(path, '.');
    if (!ending || strchr(ending, '/'))
        return false;
    const char *digits = ending;
    while (digits > path && isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == ending || digits == path || digits[-1] != '.')
        return false;
    return snprintf(part->text, sizeof part->text, "%.*s%zu%s", (int)(digits - path), path, index,
                    ending) < (int)sizeof part->text;
}

static size_t total_of(const walk *w) {
    return w->count[PERI_HEAVY] + w->count[PERI_LIGHT];
}

static void load_block(walk *w, peri_h5 *file, const peri_gadget_block *block) {
    if (w->count[block->role] + block->count > w->survey->count[block->role]) {
        peri_h5_fail(file, PERI_INPUT_CHANGED);
        return;
    }
    peri_columns rows =
        peri_columns_slice(&w->into[block->role], w->count[block->role], block->count);
    if (!w->survey->has_ids)
        rows.id = NULL;
    peri_gadget_read_block(file, block, w->header.scale, &rows);
    if (rows.shape)
        peri_gadget_check_shapes(file, block, w->survey->catalog.hull_count, &rows);
}

static void visit_file(walk *w, peri_h5 *file) {
    for (int type = 0; type < PERI_GADGET_TYPES; type++) {
        const size_t mark = file->held;
        const peri_gadget_block block = peri_gadget_open_block(file, type, w->header.ours);
        if (w->into && block.count > 0)
            load_block(w, file, &block);
        w->count[block.role] += block.count;
        w->with_ids += block.id.rows;
        w->gas += type == GAS ? block.count : 0;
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
    visit_file(w, &file);
    return peri_h5_close(&file);
}

/* `file` is the one that the user named, which may be any part of a set. */
static void visit_all(walk *w, peri_h5 *file) {
    w->header = peri_gadget_read_header(file, w->request);
    const bool is_set = w->header.files > 1;
    peri_path part;
    size_t parts = 0;
    while (is_set && (double)parts < w->header.files && peri_h5_ok(file) &&
           name_part(&part, file->path, parts)) {
        peri_h5_adopt(file, visit_part(w, part.text, file->error));
        parts++;
    }
    if (parts == 0)
        visit_file(w, file);
    /* By its count, a set that was joined into one file is whole too. */
    const bool is_whole = w->header.total > 0 ? (double)total_of(w) == w->header.total
                                              : (double)parts == w->header.files;
    if (is_set && !is_whole)
        peri_h5_fail(file,
                     "the snapshot is a set of %g files with %.0f particles, but %zu were found; "
                     "keep the files together, named as in name.0.hdf5, name.1.hdf5",
                     w->header.files, w->header.total, total_of(w));
}

static bool has_sibling(const char *path) {
    peri_path first, second;
    return name_part(&first, path, 0) && name_part(&second, path, 1) &&
           access(first.text, F_OK) == 0 && access(second.text, F_OK) == 0;
}

static void report(const walk *w) {
    const peri_log *log = w->request->log;
    const char *path = w->request->path;
    if (w->header.files > 1)
        peri_say(log, PERI_NOTE, "%s: reading all %zu particles of its set of files", path,
                 total_of(w));
    if (w->header.total > 0 && w->header.total != (double)total_of(w))
        peri_say(log, PERI_WARNING,
                 "%s: the header counts %.0f particles, but the datasets hold %zu, which are read",
                 path, w->header.total, total_of(w));
    else if (w->header.files == 0 && has_sibling(path))
        peri_say(log, PERI_WARNING,
                 "%s: only this file is read; if it is part of a set, state NumFilesPerSnapshot in "
                 "its /Header",
                 path);
    if (w->gas > 0)
        peri_say(log, PERI_WARNING,
                 "%s: the %zu gas particles of PartType0 are treated as collisionless", path,
                 w->gas);
    if (w->with_ids > 0 && w->with_ids < total_of(w))
        peri_say(log, PERI_WARNING,
                 "%s: only some types have ParticleIDs, so all are numbered anew", path);
}

static peri_status inspect(const peri_input_request *request, peri_input_survey *survey,
                           peri_error *error) {
    walk w = {.request = request};
    peri_h5 file;
    peri_h5_open(&file, request->path, error);
    visit_all(&w, &file);
    if (total_of(&w) == 0)
        peri_h5_fail(&file, "the file holds no particles; they belong in datasets such as "
                            "/PartType1/Coordinates");
    if (w.header.ours)
        peri_gadget_read_catalog(&file, &survey->catalog);
    if (w.has_shapes)
        peri_gadget_read_hulls(&file, &survey->catalog);
    PERI_TRY(peri_h5_close(&file));
    memcpy(survey->count, w.count, sizeof w.count);
    survey->has_roles = w.header.ours;
    survey->has_ids = w.with_ids == total_of(&w);
    survey->has_radius = w.has_radius;
    survey->has_spin = w.has_spin;
    report(&w);
    return PERI_OK;
}

static peri_status read_particles(const peri_input_request *request,
                                  const peri_input_survey *survey, const peri_columns into[2],
                                  peri_error *error) {
    walk w = {.request = request, .survey = survey, .into = into};
    peri_h5 file;
    peri_h5_open(&file, request->path, error);
    visit_all(&w, &file);
    if (memcmp(w.count, survey->count, sizeof w.count) != 0)
        peri_h5_fail(&file, PERI_INPUT_CHANGED);
    if (w.header.ours)
        peri_gadget_renumber_groups(&file, survey, into);
    return peri_h5_close(&file);
}

const peri_input_kind peri_input_gadget = {detect, inspect, read_particles};

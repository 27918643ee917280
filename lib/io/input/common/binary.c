#include "io/input/common/binary.h"

#include "comm/comm.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <unistd.h>

enum { SLICE_BYTES = 1 << 16 };

peri_status peri_binary_open(peri_binary *file, const char *path, peri_error *error) {
    *file = (peri_binary){.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    struct stat found;
    if (file->descriptor < 0 || fstat(file->descriptor, &found) != 0)
        return PERI_REFUSE(error, "%s: cannot open the file: %s", path, strerror(errno));
    file->size = (uint64_t)found.st_size;
    return PERI_OK;
}

void peri_binary_close(peri_binary *file) {
    if (file->descriptor >= 0)
        (void)close(file->descriptor);
    file->descriptor = -1;
}

peri_status peri_binary_read(const peri_binary *file, uint64_t offset, void *bytes, size_t count,
                             const char *what, peri_error *error) {
    if (offset > file->size || count > file->size - offset)
        return PERI_REFUSE(error, "%s: the file ends before its %s do; is it cut short?",
                           file->path, what);
    const ssize_t got = peri_read_at(file->descriptor, bytes, count, offset);
    if (got != (ssize_t)count)
        return PERI_REFUSE(error, "%s: cannot read its %s: %s", file->path, what,
                           got < 0 ? strerror(errno) : PERI_INPUT_CHANGED);
    return PERI_OK;
}

/* A field, and the columns that take it: `width` of reals, or one of ids. */
typedef struct quantity {
    const char *name;
    peri_binary_field field;
    size_t width;
    double factor;
    double *const *reals;
    uint64_t *ids;
} quantity;

/* Returns how many values are valid before the first that is not. */
static inline size_t fill_column(double *column, const char *bytes, const quantity *q, size_t size,
                                 bool swapped, size_t rows) {
    const size_t stride = q->field.stride;
    const double factor = q->factor, least = q->width == 1 ? 0 : -DBL_MAX;
    for (size_t i = 0; i < rows; i++) {
        const double value = factor * peri_binary_real(bytes + i * stride, size, swapped);
        if (!(value >= least && value <= DBL_MAX))
            return i;
        column[i] = value;
    }
    return rows;
}

/* Fills the columns from row `to`, and returns likewise. The usual form gets a loop of its own. */
static size_t convert(const quantity *q, const char *bytes, bool swapped, size_t to, size_t rows) {
    const size_t stride = q->field.stride, size = q->field.size;
    for (size_t i = 0; q->ids && i < rows; i++)
        q->ids[to + i] = peri_binary_integer(bytes + i * stride, size, swapped);
    for (size_t k = 0; q->reals && k < q->width; k++)
        rows = size == sizeof(float) && !swapped
                   ? fill_column(q->reals[k] + to, bytes + k * size, q, sizeof(float), false, rows)
                   : fill_column(q->reals[k] + to, bytes + k * size, q, size, swapped, rows);
    return rows;
}

static peri_status read_quantity(const peri_binary *file, const quantity *q, int type,
                                 const peri_input_target *target, peri_error *error) {
    char bytes[SLICE_BYTES];
    const size_t stride = q->field.stride, most = sizeof bytes / stride, rows = target->rows.count;
    for (size_t done = 0; done < rows; done += most) {
        const size_t count = rows - done < most ? rows - done : most;
        PERI_TRY(peri_binary_read(file, q->field.offset + (target->first + done) * stride, bytes,
                                  (count - 1) * stride + q->width * q->field.size, q->name, error));
        const size_t valid = convert(q, bytes, file->swapped, done, count);
        if (valid < count)
            return PERI_REFUSE(error, "%s: row %zu of the %s of type %d must be finite%s",
                               file->path, target->first + done + valid, q->name, type,
                               q->width == 1 ? " and not negative" : "");
    }
    return PERI_OK;
}

/* Softening lengths in the order in which they first appear. One more than a file may have is
 * enough to refuse it. */
typedef struct length_list {
    size_t count;
    double lengths[PERI_MOST_FILE_LENGTHS + 1];
} length_list;

static void list_length(length_list *list, double length) {
    for (size_t k = 0; k < list->count; k++)
        if (list->lengths[k] == length)
            return;
    if (list->count < PERI_COUNT_OF(list->lengths))
        list->lengths[list->count++] = length;
}

/* The first pass lists the softening lengths of `rows`, and the second finds their `groups`. */
static peri_status read_lengths(const peri_input_pass *pass, const peri_binary *file,
                                const peri_binary_block *block, peri_portion rows,
                                length_list *list, int32_t *groups, peri_error *error) {
    char bytes[SLICE_BYTES];
    const peri_binary_field field = block->softening;
    const size_t most = sizeof bytes / field.stride;
    double latest = NAN;
    int32_t group = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t count = rows.count - i < most ? rows.count - i : most;
        if (i % most == 0)
            PERI_TRY(peri_binary_read(file, field.offset + (rows.first + i) * field.stride, bytes,
                                      (count - 1) * field.stride + field.size, "softenings",
                                      error));
        const double length =
            peri_binary_real(bytes + i % most * field.stride, field.size, file->swapped) *
            block->to_plummer * pass->scale.length;
        if (list) {
            list_length(list, length);
            if (list->count == PERI_COUNT_OF(list->lengths))
                break;
            continue;
        }
        if (length != latest)
            PERI_TRY(peri_pass_group(pass, block->type, length, &group, error));
        latest = length;
        groups[i] = group;
    }
    return PERI_OK;
}

static bool has_groups(const peri_input_pass *pass, const peri_binary_block *block) {
    return pass->request->softened_name && block->softening.size;
}

/* Adds a group for each softening length. Each rank looks at a part of the rows. */
static peri_status add_groups(const peri_input_pass *pass, const peri_binary *file,
                              const peri_binary_block *block, peri_error *error) {
    peri_comm *comm = pass->request->comm;
    length_list own = {0};
    PERI_TRY(
        read_lengths(pass, file, block, peri_comm_portion(comm, block->count), &own, NULL, error));
    size_t count;
    const double *lengths =
        peri_comm_allgather(comm, own.lengths, own.count, sizeof *lengths, &count);
    for (size_t k = 0; k < count; k++)
        PERI_TRY(peri_pass_group(pass, block->type, lengths[k], &(int32_t){0}, error));
    return peri_comm_status(comm, error);
}

static peri_status load(const peri_input_pass *pass, const peri_binary *file,
                        const peri_binary_block *block, peri_role role, peri_error *error) {
    peri_input_target target;
    PERI_TRY(peri_pass_target(pass, file->path, role, block->count, &target, error));
    const peri_columns into = target.rows;
    const quantity quantities[] = {{"positions", block->x, 3, pass->scale.length, into.x, NULL},
                                   {"velocities", block->v, 3, pass->scale.speed, into.v, NULL},
                                   {"masses", block->mass, 1, pass->scale.mass, &into.mass, NULL},
                                   {"ids", block->id, 1, 1, NULL, into.id}};
    for (size_t k = 0; k < PERI_COUNT_OF(quantities); k++) {
        if (quantities[k].field.size)
            PERI_TRY(read_quantity(file, &quantities[k], block->type, &target, error));
        ++*pass->request->progress;
    }
    const double mass = pass->scale.mass * block->common_mass;
    if (!(mass >= 0 && isfinite(mass)))
        return PERI_REFUSE(error,
                           "%s: the header gives type %d a mass of %g; it must be finite and not "
                           "negative",
                           file->path, block->type, mass);
    for (size_t i = 0; !block->mass.size && i < into.count; i++)
        into.mass[i] = mass;
    const peri_portion rows = {target.first, into.count};
    return has_groups(pass, block) ? read_lengths(pass, file, block, rows, NULL, into.group, error)
                                   : PERI_OK;
}

peri_status peri_binary_visit(peri_input_pass *pass, const peri_binary *file,
                              const peri_binary_block *block, peri_error *error) {
    const peri_input_request *request = pass->request;
    if (block->count == 0 || !peri_type_is_chosen(request->types, block->type))
        return PERI_OK;
    const peri_role role = request->light_types >> block->type & 1 ? PERI_LIGHT : PERI_HEAVY;
    if (pass->into)
        PERI_TRY(load(pass, file, block, role, error));
    else if (has_groups(pass, block))
        PERI_TRY(add_groups(pass, file, block, error));
    peri_pass_count(pass, block->type, role, block->count, block->id.size);
    return PERI_OK;
}

peri_status peri_binary_finish(const peri_input_pass *pass, peri_error *error) {
    PERI_TRY(peri_pass_check_types(pass, error));
    pass->found->has_ids = pass->with_ids == pass->total;
    PERI_APPEND(pass->found->understood, "; units: %s",
                pass->request->file_units ? "as given in the spec"
                                          : "none in the file, so the run's");
    peri_pass_finish(pass, "type ");
    return PERI_OK;
}

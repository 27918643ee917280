#include "io/output/checkpoint.h"

#include "base/version.h"
#include "io/hdf5/read.h"
#include "io/hdf5/shared.h"
#include "io/hdf5/write.h"

#include <omp.h>

/* A multiple of eight values, so that the words of a checksum do not depend on the slices. */
enum { SLICE_VALUES = 1 << 17 };

typedef struct checkpoint {
    peri_archive archive;
    peri_h5 file;
    peri_comm *comm;
} checkpoint;

/* The attribute of a dataset that the ranks have written together, in place of "checksum". */
#define SUMMED "additive_checksum"

/* Invertible, so a change to one word always shows in either checksum. */
static uint64_t mix(uint64_t word) {
    word *= 0x9e3779b97f4a7c15U;
    return word ^ word >> 32;
}

/* The last word is padded. */
static uint64_t add_to_checksum(uint64_t sum, const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at += sizeof sum) {
        uint64_t word = 0;
        if (count - at >= sizeof word)
            memcpy(&word, (const char *)bytes + at, sizeof word);
        else
            memcpy(&word, (const char *)bytes + at, count - at);
        sum = mix(sum ^ word);
    }
    return sum;
}

/* Each value gives a term that depends on its place, so the parts of a dataset may be summed apart.
 */
static uint64_t sum_values(const char *values, size_t size, peri_portion places) {
    uint64_t sum = 0;
    for (size_t i = 0; i < places.count; i++) {
        uint64_t word = 0;
        if (size == sizeof word)
            memcpy(&word, values + i * size, sizeof word);
        else
            memcpy(&word, values + i * size, size);
        sum += mix(mix(word ^ mix(places.first + i + 1)));
    }
    return sum;
}

/* In halves, since MPI's sums must not overflow. */
static uint64_t sum_over_ranks(peri_comm *comm, uint64_t own) {
    int64_t halves[] = {(int64_t)(own & UINT32_MAX), (int64_t)(own >> 32)};
    peri_comm_sum(comm, halves, 2);
    return (uint64_t)halves[0] + ((uint64_t)halves[1] << 32);
}

static hid_t native_type(peri_storage storage) {
    const hid_t types[] = {H5T_NATIVE_DOUBLE, H5T_NATIVE_INT64, H5T_NATIVE_UINT64, H5T_NATIVE_INT32,
                           H5T_NATIVE_UINT8};
    return types[storage];
}

/* Returns `sum` with the values added. That takes less time than the write, so another thread has
 * it ready by then. */
static uint64_t write_and_sum(peri_h5 *file, hid_t dataset, peri_storage storage, size_t first,
                              size_t count, const void *values, uint64_t sum) {
    const peri_h5_bulk to = {dataset, native_type(storage), .width = 1};
    const size_t bytes = count * peri_storage_size(storage);
    if (count < SLICE_VALUES) {
        peri_h5_write_bulk(file, to, first, count, values);
        return add_to_checksum(sum, values, bytes);
    }
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0)
            peri_h5_write_bulk(file, to, first, count, values);
        if (omp_get_thread_num() == omp_get_num_threads() - 1)
            sum = add_to_checksum(sum, values, bytes);
    }
    return sum;
}

static peri_status save_field(peri_archive *archive, const char *scope, const char *name,
                              peri_storage storage, void *values, size_t count, peri_error *error) {
    (void)error; /* the file has it */
    if (!peri_is_root(((checkpoint *)archive)->comm))
        return PERI_OK;
    peri_h5 *file = &((checkpoint *)archive)->file;
    const size_t mark = file->held;
    const hid_t type = native_type(storage), group = peri_h5_require_group(file, file->root, scope);
    const hid_t dataset = peri_h5_dataset(file, group, name, type, peri_h5_rows(count, 1), 0);
    const uint64_t sum = write_and_sum(file, dataset, storage, 0, count, values, count);
    peri_h5_attribute(file, dataset, "checksum", H5T_NATIVE_UINT64, (peri_h5_shape){0}, &sum);
    peri_h5_release(file, mark);
    return file->status;
}

/* Brings the values from `first` on to the root's buffer, and returns how many they are. */
static size_t collect_slice(peri_comm *comm, const char *values, size_t size, peri_segment piece,
                            size_t first, void *buffer) {
    const peri_portion mine = peri_portion_within((peri_portion){first, SLICE_VALUES},
                                                  (peri_portion){piece.before, piece.count});
    return peri_comm_gather(comm, values + mine.first * size, mine.count, size, buffer);
}

static size_t total_of(peri_segment piece) {
    return piece.before + piece.count + piece.after;
}

/* Returns the checksum, on the root. */
static uint64_t write_through_root(peri_h5 *file, peri_h5_bulk to, peri_storage storage,
                                   const void *values, peri_segment piece) {
    const size_t size = peri_storage_size(storage), total = total_of(piece);
    PERI_SCOPED(peri_arena_free) peri_arena arena = {0};
    void *buffer = peri_h5_alloc(file, &arena, SLICE_VALUES, size);
    uint64_t sum = total;
    for (size_t first = 0; first < total && peri_h5_ok(file); first += SLICE_VALUES) {
        const size_t count = collect_slice(to.comm, values, size, piece, first, buffer);
        if (peri_h5_ranks_ok(file, to.comm) && peri_is_root(to.comm))
            sum = write_and_sum(file, to.dataset, storage, first, count, buffer, sum);
    }
    return sum;
}

static uint64_t write_own(peri_h5_shared *shared, peri_storage storage, const void *values,
                          peri_segment piece) {
    const uint64_t own =
        sum_values(values, peri_storage_size(storage), (peri_portion){piece.before, piece.count});
    peri_h5_shared_write(shared, 0, 0, piece.count, values);
    peri_h5_shared_finish(shared);
    return peri_h5_ok(shared->file) ? sum_over_ranks(shared->comm, own) : 0;
}

static peri_status save_pieces(peri_archive *archive, const char *scope, const char *name,
                               peri_storage storage, void *values, peri_segment piece,
                               peri_error *error) {
    (void)error;
    checkpoint *self = (checkpoint *)archive;
    peri_h5 *file = &self->file;
    const size_t mark = file->held;
    peri_h5_bulk to = {H5I_INVALID_HID, native_type(storage), 1, .comm = self->comm};
    if (peri_is_root(self->comm))
        to.dataset = peri_h5_dataset(file, peri_h5_require_group(file, file->root, scope), name,
                                     to.type, peri_h5_rows(total_of(piece), 1), 0);
    PERI_SCOPED(peri_h5_shared_free) peri_h5_shared shared = {0};
    const bool together = total_of(piece) > PERI_H5_UNSHARED_ROWS &&
                          peri_h5_shared_open(&shared, file, &to, 1, piece.count);
    const uint64_t sum = together ? write_own(&shared, storage, values, piece)
                                  : write_through_root(file, to, storage, values, piece);
    if (peri_h5_ranks_ok(file, self->comm) && peri_is_root(self->comm))
        peri_h5_attribute(file, to.dataset, together ? SUMMED : "checksum", H5T_NATIVE_UINT64,
                          (peri_h5_shape){0}, &sum);
    peri_h5_release(file, mark);
    return file->status;
}

static peri_status stored_length(peri_archive *archive, const char *scope, const char *name,
                                 size_t *count, peri_error *error) {
    (void)error;
    peri_h5 *file = &((checkpoint *)archive)->file;
    const size_t mark = file->held;
    *count = peri_h5_open_array(file, scope, name, 1).rows;
    peri_h5_release(file, mark);
    return file->status;
}

static peri_status load_piece(peri_archive *archive, const char *scope, const char *name,
                              peri_storage storage, void *values, peri_segment piece,
                              peri_error *error) {
    (void)error;
    peri_h5 *file = &((checkpoint *)archive)->file;
    const size_t mark = file->held;
    const peri_h5_array array = peri_h5_open_array(file, scope, name, 1);
    if (array.rows != total_of(piece))
        peri_h5_fail(file, "%s holds %zu values, not %zu", array.path, array.rows, total_of(piece));
    peri_h5_read_rows(file, &array, native_type(storage), piece.before, piece.count, values);
    peri_h5_release(file, mark);
    return file->status;
}

static peri_status load_field(peri_archive *archive, const char *scope, const char *name,
                              peri_storage storage, void *values, size_t count, peri_error *error) {
    return load_piece(archive, scope, name, storage, values, (peri_segment){.count = count}, error);
}

static bool has_field(peri_archive *archive, const char *scope, const char *name) {
    return peri_h5_group_has(&((checkpoint *)archive)->file, scope, name);
}

static peri_status move_all(checkpoint *self, peri_state_function *state, void *context) {
    if (peri_h5_ok(&self->file))
        peri_h5_adopt(&self->file, state(context, &self->archive, self->file.error));
    return peri_h5_close(&self->file);
}

peri_status peri_checkpoint_write(const char *path, peri_comm *comm, peri_state_function *state,
                                  void *context, peri_error *error) {
    checkpoint self = {.archive = {.field = save_field, .piece = save_pieces}, .comm = comm};
    if (!peri_is_root(comm)) {
        peri_h5_start(&self.file, path, error);
        return move_all(&self, state, context);
    }
    peri_h5_create(&self.file, path, error);
    peri_h5_set_integer(&self.file, self.file.root, "format_version", PERI_CHECKPOINT_FORMAT);
    peri_h5_attribute(&self.file, self.file.root, "version",
                      peri_h5_fixed_text_type(&self.file, sizeof PERI_VERSION), (peri_h5_shape){0},
                      PERI_VERSION);
    return move_all(&self, state, context);
}

peri_status peri_checkpoint_read(const char *path, peri_state_function *state, void *context,
                                 peri_error *error) {
    checkpoint self = {.archive = {true, load_field, stored_length, load_piece, has_field}};
    peri_h5_open(&self.file, path, error);
    return move_all(&self, state, context);
}

typedef struct stored_field {
    peri_h5_array array;
    hid_t type;
    bool additive;
    uint64_t checksum;
} stored_field;

static void refuse_checksum(peri_h5 *file, const stored_field *field) {
    peri_h5_fail(file, "%s does not match its checksum", field->array.path);
}

static stored_field open_field(peri_h5 *file, const char *scope, const char *name) {
    stored_field field = {.array = peri_h5_open_array(file, scope, name, 1)};
    const hid_t dataset = field.array.dataset, stored = peri_h5_hold(file, H5Dget_type(dataset));
    field.type = peri_h5_hold(file, H5Tget_native_type(stored, H5T_DIR_DEFAULT));
    if (H5Tget_size(field.type) > sizeof(uint64_t))
        peri_h5_fail(file, "%s does not hold numbers", field.array.path);
    field.additive = H5Aexists(dataset, SUMMED) > 0;
    const hid_t attribute =
        peri_h5_hold(file, H5Aopen(dataset, field.additive ? SUMMED : "checksum", H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(peri_h5_hold(file, H5Aget_space(attribute))) == 1)
        peri_h5_check(file, H5Aread(attribute, H5T_NATIVE_UINT64, &field.checksum));
    else
        refuse_checksum(file, &field);
    return field;
}

/* `rows` must be all of them unless the checksum is additive. */
static uint64_t read_checksum(peri_h5 *file, const stored_field *field, peri_portion rows,
                              void *buffer) {
    const size_t size = H5Tget_size(field->type), end = rows.first + rows.count;
    uint64_t sum = field->additive ? 0 : rows.count;
    for (size_t first = rows.first; first < end && peri_h5_ok(file); first += SLICE_VALUES) {
        const size_t count = end - first < SLICE_VALUES ? end - first : SLICE_VALUES;
        peri_h5_read_rows(file, &field->array, field->type, first, count, buffer);
        sum = field->additive ? sum + sum_values(buffer, size, (peri_portion){first, count})
                              : add_to_checksum(sum, buffer, count * size);
    }
    return sum;
}

typedef struct verification {
    peri_h5 *file;
    void *buffer;
    peri_text *deferred; /* takes the scope and name of the fields that ranks verify; may be NULL */
    const char *scope;   /* NULL at the root */
} verification;

static void verify_field(const verification *self, const char *name) {
    const stored_field field = open_field(self->file, self->scope, name);
    if (field.additive && self->deferred) {
        peri_text_add_item(self->deferred, self->scope);
        peri_text_add_item(self->deferred, name);
    } else if (read_checksum(self->file, &field, (peri_portion){0, field.array.rows},
                             self->buffer) != field.checksum) {
        refuse_checksum(self->file, &field);
    }
}

static void verify_group(verification *self);

static herr_t verify_link(hid_t group, const char *name, const H5L_info_t *info, void *context) {
    (void)group, (void)info;
    const verification *self = context;
    const size_t mark = self->file->held;
    if (self->scope)
        verify_field(self, name);
    else
        verify_group(&(verification){self->file, self->buffer, self->deferred, name});
    peri_h5_release(self->file, mark);
    return !peri_h5_ok(self->file);
}

static void verify_group(verification *self) {
    if (peri_h5_ok(self->file))
        peri_h5_check(self->file,
                      H5Literate_by_name(self->file->root, self->scope ? self->scope : "/",
                                         H5_INDEX_NAME, H5_ITER_NATIVE, NULL, verify_link, self,
                                         H5P_DEFAULT));
}

static peri_status verify(const char *path, peri_text *deferred, bool *damaged, peri_error *error) {
    peri_h5 file;
    peri_h5_open(&file, path, error);
    const double format = peri_h5_get_number(&file, "/", "format_version", NAN);
    if (isnan(format))
        peri_h5_fail(&file, "it has no format version");
    if (format > PERI_CHECKPOINT_FORMAT)
        peri_h5_fail(&file, "format %g is newer than this program; upgrade Periapse", format);
    verify_group(&(verification){.file = &file,
                                 .deferred = deferred,
                                 .buffer = peri_h5_scratch(&file, SLICE_VALUES, sizeof(uint64_t))});
    const peri_status status = peri_h5_close(&file);
    *damaged = status == PERI_BAD_INPUT && !(format > PERI_CHECKPOINT_FORMAT);
    return status;
}

peri_status peri_checkpoint_verify(const char *path, bool *damaged, peri_error *error) {
    return verify(path, NULL, damaged, error);
}

/* A rank that cannot read the file says nothing about its soundness, so that is a plain failure. */
static peri_status verify_blocks(const char *path, peri_comm *comm, const peri_text *fields,
                                 bool *damaged, peri_error *error) {
    peri_h5 file;
    peri_h5_open(&file, path, error);
    void *buffer = peri_h5_scratch(&file, SLICE_VALUES, sizeof(uint64_t));
    for (const char *name = NULL, *scope; (scope = peri_text_next(fields, name));) {
        const size_t mark = file.held;
        const stored_field field = open_field(&file, scope, name = peri_text_next(fields, scope));
        const uint64_t own =
            read_checksum(&file, &field, peri_comm_portion(comm, field.array.rows), buffer);
        const uint64_t sum = peri_h5_ok(&file) ? sum_over_ranks(comm, own) : 0;
        if (peri_h5_ranks_ok(&file, comm) && sum != field.checksum) {
            refuse_checksum(&file, &field);
            *damaged = true;
        }
        peri_h5_release(&file, mark);
    }
    return peri_h5_close(&file);
}

peri_status peri_checkpoint_verify_on_ranks(const char *path, peri_comm *comm, bool *damaged,
                                            peri_error *error) {
    PERI_SCOPED(peri_text_free) peri_text fields = {0};
    *damaged = false;
    if (peri_is_root(comm)) {
        const peri_status status = verify(path, comm ? &fields : NULL, damaged, error);
        if (!comm || (status != PERI_OK && !*damaged))
            return status;
    }
    *damaged = peri_comm_any(comm, *damaged);
    if (*damaged)
        return PERI_BAD_INPUT;
    peri_comm_broadcast_text(comm, &fields);
    PERI_TRY(peri_comm_status(comm, error));
    PERI_TRY(peri_text_status(&fields, error));
    return fields.length ? verify_blocks(path, comm, &fields, damaged, error) : PERI_OK;
}

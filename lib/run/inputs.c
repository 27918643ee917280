#include "run/inputs.h"

#include "io/input/input.h"

#include <inttypes.h>
#include <stdlib.h>

static int by_name(const void *first, const void *second) {
    const peri_input_file *a = first, *b = second;
    return strcmp(a->named, b->named);
}

static int by_name_and_member(const void *first, const void *second) {
    const peri_input_file *a = first, *b = second;
    const int order = by_name(a, b);
    return order ? order : (a->member > b->member) - (a->member < b->member);
}

static void sort(peri_inputs *inputs) {
    if (inputs->count)
        qsort(inputs->files, inputs->count, sizeof *inputs->files, by_name_and_member);
}

static peri_status append(peri_inputs *inputs, peri_input_file file, peri_error *error) {
    file.named = peri_arena_format(&inputs->arena, error, "%s", file.named);
    file.path = peri_arena_format(&inputs->arena, error, "%s", file.path);
    PERI_NEED(file.named && file.path);
    PERI_TRY(
        peri_reserve(&inputs->files, &inputs->capacity, inputs->count + 1, sizeof file, error));
    inputs->files[inputs->count++] = file;
    return PERI_OK;
}

peri_status peri_inputs_add(peri_inputs *inputs, peri_input_file file, peri_error *error) {
    PERI_TRY(append(inputs, file, error));
    sort(inputs);
    return PERI_OK;
}

peri_status peri_inputs_name(peri_inputs *inputs, const char *named, peri_error *error) {
    if (!peri_is_utf8(named))
        return PERI_REFUSE(error,
                           "%s: the path is not UTF-8, so the saved spec could not name the file; "
                           "rename it, or give the absolute path of a link to it",
                           named);
    return append(inputs, (peri_input_file){.named = named, .path = ""}, error);
}

typedef struct measuring {
    peri_inputs measured;
    peri_comm *helpers;
    const char *named;
} measuring;

static peri_status measure_member(void *context, const char *path, size_t index,
                                  peri_error *error) {
    measuring *self = context;
    peri_input_file file = {.named = self->named, .path = path, .member = index};
    PERI_TRY(peri_checksum_file(self->helpers, path, &file.sum, error));
    return append(&self->measured, file, error);
}

peri_status peri_inputs_measure(peri_inputs *inputs, peri_comm *helpers, peri_error *error) {
    measuring self = {.helpers = helpers};
    peri_status status = PERI_OK;
    sort(inputs);
    for (size_t i = 0; i < inputs->count && status == PERI_OK; i++) {
        self.named = inputs->files[i].named;
        if (i == 0 || strcmp(self.named, inputs->files[i - 1].named) != 0)
            status = peri_input_files(self.named, measure_member, &self, error);
    }
    peri_inputs_free(inputs);
    *inputs = self.measured;
    return status;
}

static const peri_input_file *search(const peri_inputs *inputs, peri_input_file key,
                                     int (*compare)(const void *, const void *)) {
    return inputs->count ? bsearch(&key, inputs->files, inputs->count, sizeof key, compare) : NULL;
}

static const peri_input_file *find_file(const peri_inputs *inputs, const char *named,
                                        size_t member) {
    return search(inputs, (peri_input_file){.named = named, .member = member}, by_name_and_member);
}

static bool holds_name(const peri_inputs *inputs, const char *named) {
    return search(inputs, (peri_input_file){.named = named}, by_name) != NULL;
}

void peri_inputs_write(peri_text *text, const peri_inputs *inputs) {
    peri_text_add(text, "[");
    for (size_t i = 0; i < inputs->count; i++) {
        const peri_input_file *file = &inputs->files[i];
        peri_text_add(text, "%s\n    {\"path\": ", i ? "," : "");
        peri_text_add_quoted(text, file->path);
        peri_text_add(text, ", \"bytes\": %" PRIu64 ", \"crc32\": \"%08" PRIx32 "\"",
                      file->sum.bytes, file->sum.crc32);
        if (file->member || strcmp(file->named, file->path) != 0) {
            peri_text_add(text, ", \"member\": %zu, \"set\": ", file->member);
            peri_text_add_quoted(text, file->named);
        }
        peri_text_add(text, "}");
    }
    peri_text_add(text, "%s]", inputs->count ? "\n  " : "");
}

static uint64_t number_at(const peri_node *item, const char *key, int base) {
    const char *text = peri_node_get_text(item, key);
    return text ? strtoull(text, NULL, base) : 0;
}

peri_status peri_inputs_read(peri_inputs *inputs, const peri_node *list, peri_error *error) {
    for (size_t i = 0; i < list->count; i++) {
        const peri_node *item = list->entries[i].value;
        const char *path = peri_node_get_text(item, "path"), *set = peri_node_get_text(item, "set");
        const peri_checksum sum = {number_at(item, "bytes", 10),
                                   (uint32_t)number_at(item, "crc32", 16)};
        const peri_input_file file = {set ? set : path, path, number_at(item, "member", 10), sum};
        if (path)
            PERI_TRY(append(inputs, file, error));
    }
    sort(inputs);
    return PERI_OK;
}

void peri_inputs_free(peri_inputs *inputs) {
    peri_arena_free(&inputs->arena);
    peri_free(inputs->files);
    *inputs = (peri_inputs){0};
}

static peri_status require_same(const peri_input_file *now, const peri_input_file *before,
                                const char *directory, peri_error *error) {
    if (!before)
        return PERI_REFUSE(error,
                           "%s: the results in %s did not start from this file; undo the change, "
                           "or start anew with -o or --overwrite",
                           now->path, directory);
    if (now->sum.bytes == before->sum.bytes && now->sum.crc32 == before->sum.crc32)
        return PERI_OK;
    return PERI_REFUSE(error,
                       "%s: its contents have changed since the results in %s started from it: it "
                       "has %" PRIu64 " bytes and the CRC-32 %08" PRIx32 ", but had %" PRIu64
                       " and %08" PRIx32 ". Restore the file, or start anew with -o or "
                       "--overwrite. A checkpoint also goes on if a scene's file is moved away",
                       now->path, directory, now->sum.bytes, now->sum.crc32, before->sum.bytes,
                       before->sum.crc32);
}

/* The paths of a resolved spec are absolute. */
static peri_status judge(void *context, const char *now, const char *before, bool *same,
                         peri_error *error) {
    peri_input_identity *self = context;
    if (*now != '/' || *before != '/' || (*same && !holds_name(self->recorded, before)))
        return PERI_OK;
    PERI_SCOPED(peri_inputs_free) peri_inputs found = {0};
    PERI_TRY(peri_inputs_name(&found, now, error));
    PERI_TRY(peri_inputs_measure(&found, self->helpers, error));
    const bool recorded = holds_name(self->recorded, before);
    if (found.count == 0) {
        /* Only the name is left to tell it by, as when its folder has moved without it. */
        *same = strcmp(peri_path_name(now), peri_path_name(before)) == 0;
        self->gone = recorded ? now : self->gone;
        return PERI_OK;
    }
    if (!recorded)
        return PERI_OK;
    for (size_t i = 0; i < found.count; i++)
        PERI_TRY(require_same(&found.files[i],
                              find_file(self->recorded, before, found.files[i].member),
                              self->directory, error));
    self->moved = *same ? self->moved : now;
    *same = true;
    return PERI_OK;
}

peri_comparer peri_input_identity_arbiter(peri_input_identity *self) {
    return (peri_comparer){judge, self};
}

peri_status peri_inputs_require_unchanged(const peri_inputs *now, const peri_inputs *recorded,
                                          const char *directory, peri_error *error) {
    for (size_t i = 0; i < now->count; i++) {
        const peri_input_file *file = &now->files[i];
        const peri_input_file *before = find_file(recorded, file->named, file->member);
        if (before)
            PERI_TRY(require_same(file, before, directory, error));
    }
    return PERI_OK;
}

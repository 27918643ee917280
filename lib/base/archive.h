/* Named fields that one `state` function both saves and loads. */
#pragma once

#include "base/error.h"
#include "base/vec3.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum peri_storage { PERI_F64, PERI_I64, PERI_U64, PERI_I32, PERI_BYTE } peri_storage;

typedef struct peri_archive {
    bool loading;
    /* Moves `count` values. A load fails unless the stored field has that many. */
    peri_status (*field)(struct peri_archive *archive, const char *scope, const char *name,
                         peri_storage storage, void *values, size_t count, peri_error *error);
} peri_archive;

static inline peri_status peri_archive_reals(peri_archive *archive, const char *scope,
                                             const char *name, double *values, size_t count,
                                             peri_error *error) {
    return archive->field(archive, scope, name, PERI_F64, values, count, error);
}

static inline peri_status peri_archive_integer(peri_archive *archive, const char *scope,
                                               const char *name, int64_t *value,
                                               peri_error *error) {
    return archive->field(archive, scope, name, PERI_I64, value, 1, error);
}

static inline peri_status peri_archive_vector(peri_archive *archive, const char *scope,
                                              const char *name, peri_vec3 *vector,
                                              peri_error *error) {
    double values[] = {vector->x, vector->y, vector->z};
    PERI_TRY(peri_archive_reals(archive, scope, name, values, 3, error));
    *vector = (peri_vec3){values[0], values[1], values[2]};
    return PERI_OK;
}

/* Groups that a spec picks by name. */
#pragma once

#include "base/param.h"
#include "model/catalog.h"

/* Allocates a flag for each group: true for those in `names`, or for all where none is given. An
 * unknown name is reported at `key` of `origin`. The caller frees the flags, also after that. */
PERI_MUST_USE peri_status peri_select_groups(const peri_catalog *catalog, peri_texts names,
                                             const peri_origin *origin, const char *key,
                                             bool **chosen, peri_error *error);

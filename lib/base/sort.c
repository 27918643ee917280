#include "base/sort.h"

#include "base/rows.h"

static double any_descends(const void *context, size_t first, size_t end) {
    const uint64_t *ids = context;
    for (size_t i = first ? first : 1; i < end; i++)
        if (ids[i] < ids[i - 1])
            return 1;
    return 0;
}

bool peri_ids_ascend(const uint64_t *ids, size_t count) {
    return peri_max_over_rows(count, any_descends, ids) == 0;
}

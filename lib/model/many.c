#include "model/many.h"

#include "base/memory.h"

#include <omp.h>
#include <string.h>

size_t peri_run_end(const peri_columns *columns, size_t first) {
    const int32_t *group = columns->group;
    size_t end = first + 1;
    while (end < columns->count && group[end] == group[first]) {
        const size_t rest = columns->count - end;
        if (end % PERI_TILE || rest < PERI_TILE ||
            memcmp(group + end - 1, group + end, PERI_TILE * sizeof *group) != 0)
            end++;
        else
            end += PERI_TILE;
    }
    return end;
}

size_t peri_columns_list_all(const peri_columns *columns, peri_column list[PERI_ALL_COLUMNS]) {
    size_t count = peri_columns_list(columns, list);
    for (int k = 0; k < 3; k++)
        list[count++] = (peri_column){columns->a[k], sizeof(double)};
    return count;
}

static void touch_range(const void *context, size_t first, size_t end) {
    enum { PAGE_BYTES = 4096 };
    const peri_columns *columns = context;
    peri_column list[PERI_ALL_COLUMNS];
    const size_t count = peri_columns_list_all(columns, list);
    for (const peri_column *column = list; column < list + count; column++)
        for (size_t at = first * column->size; at < end * column->size; at += PAGE_BYTES)
            ((char *)column->values)[at] = 0;
}

void peri_columns_place(const peri_columns *columns) {
    peri_columns blank = *columns;
    blank.index = NULL; /* which already has its values */
    if (columns->count >= PERI_MANY_ROWS && omp_get_max_threads() > 1)
        peri_share_rows(columns->count, touch_range, &blank);
}

void peri_columns_expect(const peri_columns *columns, size_t count) {
    peri_column list[PERI_ALL_COLUMNS];
    const size_t listed = peri_columns_list_all(columns, list);
    for (const peri_column *column = list; column < list + listed; column++)
        peri_expect_unused((char *)column->values + count * column->size,
                           (columns->count - count) * column->size);
}

typedef struct distance_job {
    double *const *column;
    peri_vec3 centre;
} distance_job;

static double largest_square(const void *context, size_t first, size_t end) {
    const distance_job *job = context;
    double largest = 0;
    for (size_t i = first; i < end; i++) {
        const peri_vec3 d = peri_sub(peri_get(job->column, i), job->centre);
        largest = peri_max(largest, peri_dot(d, d));
    }
    return largest;
}

double peri_farthest(double *const column[3], size_t count, peri_vec3 centre) {
    return sqrt(peri_max_over_rows(count, largest_square, &(distance_job){column, centre}));
}

#include "collide/crowd.h"

void peri_meeting_reaches(const peri_rules *rules, const peri_columns *columns, size_t first,
                          size_t count, double reach[PERI_TILE]) {
    if (columns->radius && rules->distance == 0) {
        const double *radius = columns->radius + first;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            reach[i] = (1 + PERI_NEIGHBOUR_MARGIN) * radius[i];
        for (size_t i = 0; columns->shape && i < count; i++)
            reach[i] = peri_meeting_reach(rules, peri_hull_of(rules->catalog, columns, first + i),
                                          radius[i]);
    } else {
        const double same = peri_meeting_reach(rules, NULL, 0);
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            reach[i] = same;
    }
    if (columns->gone) {
        const double *gone = columns->gone + first;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            reach[i] -= gone[i] * (reach[i] + reach[i] + 1);
    }
    for (size_t i = count; i < peri_padded(count); i++)
        reach[i] = -1;
}

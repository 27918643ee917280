#include "base/parallel.h"

#include <omp.h>

/* About ten microseconds, in which waking the threads or fetching a chunk no longer shows. */
#define WORTH_SHARING 2e4

void peri_parallel(size_t count, double cost, void (*work)(void *context, size_t item),
                   void *context) {
    if (count < 2 || cost * (double)count < 2 * WORTH_SHARING || omp_get_max_threads() == 1) {
        for (size_t item = 0; item < count; item++)
            work(context, item);
        return;
    }
#pragma omp parallel for schedule(dynamic, 1 + (size_t)(WORTH_SHARING / cost))
    for (size_t item = 0; item < count; item++)
        work(context, item);
}

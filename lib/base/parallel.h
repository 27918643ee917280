/* A loop over independent items, on all threads where that is worth their waking. */
#pragma once

#include <stddef.h>

/* `cost` is the work in one item, in pair forces or the like. The order of calls is not fixed. */
void peri_parallel(size_t count, double cost, void (*work)(void *context, size_t item),
                   void *context);

/* Shows a warning once, however many cases give it with numbers of their own. */
#pragma once

#include "base/log.h"
#include "base/text.h"

enum { PERI_MOST_WARNINGS = 12 };

/* Starts as {.log = ...}. */
typedef struct peri_warnings {
    const peri_log *log;
    size_t count, withheld;
    peri_text shown[PERI_MOST_WARNINGS];
} peri_warnings;

void peri_warnings_offer(peri_warnings *warnings, size_t index, const char *warning);

/* Says how many were withheld. */
void peri_warnings_sum_up(peri_warnings *warnings);
void peri_warnings_free(peri_warnings *warnings);

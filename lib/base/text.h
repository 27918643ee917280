/* Building text, and the spelling of numbers and strings in the files we write. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Starts as {0}. A failed append is remembered, so one peri_text_status covers them all. */
typedef struct peri_text {
    char *data; /* NUL-terminated; NULL until the first append */
    size_t length, capacity;
    bool failed;
} peri_text;

void peri_text_add(peri_text *text, const char *format, ...) PERI_PRINTF(2, 3);
void peri_text_add_bytes(peri_text *text, const char *bytes, size_t count);

/* In double quotes, escaped so that JSON and YAML readers both get the string back. */
void peri_text_add_quoted(peri_text *text, const char *string);

/* The shortest digits that read back to the same finite double, in JSON and in YAML 1.1. */
void peri_text_add_real(peri_text *text, double value);

PERI_MUST_USE peri_status peri_text_status(const peri_text *text, peri_error *error);
void peri_text_free(peri_text *text);

bool peri_is_utf8(const char *string);

typedef struct peri_amount {
    char text[32];
} peri_amount;

/* To three digits, as in "1.5 GB". */
peri_amount peri_format_bytes(double bytes);

/* Finds the candidate that a mistyped word most likely meant. Starts as {.word = ...}. */
typedef struct peri_guess {
    const char *word;
    const char *best; /* NULL while no candidate is close */
    size_t distance;
} peri_guess;

void peri_guess_offer(peri_guess *guess, const char *candidate);

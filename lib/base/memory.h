/* Checked allocation, growing arrays and arenas. A function that returns NULL has filled in the
 * error as PERI_FAILED. */
#pragma once

#include "base/error.h"

#define PERI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Calls `release` with a local variable's address when that leaves its scope, so that PERI_TRY may
 * return early. The variable must be initialised where it is declared. */
#define PERI_SCOPED(release) __attribute__((cleanup(release)))

/* Zeroed and aligned to a cache line. A large block takes no memory until it is written. */
void *peri_alloc(size_t count, size_t size, peri_error *error);
void peri_free(void *block);

/* For spare room within a block, which would else take memory as part of a huge page. */
void peri_expect_unused(void *start, size_t bytes);

/* For the whole process: freed blocks of a few megabytes go back to the system, and smaller ones
 * are kept for use. By itself glibc starts with a far lower limit, and raises it far higher. */
void peri_settle_heap(void);

/* For PERI_SCOPED: frees the block that the pointer at `address` points to. */
void peri_free_at(void *address);

/* For PERI_SCOPED: closes a stream that was opened for reading, unless it is standard input. */
static inline void peri_close_stream(FILE **stream) {
    if (*stream && *stream != stdin)
        (void)fclose(*stream);
}

char *peri_copy_string(const char *string, peri_error *error);

/* Makes room for `wanted` items in a growing array: `array` is the address of its pointer. */
peri_status peri_reserve(void *array, size_t *capacity, size_t wanted, size_t size,
                         peri_error *error);

/* The same where the contents need not be kept, which grows less. It allocates also for no items.
 */
peri_status peri_provide(void *array, size_t *capacity, size_t wanted, size_t size,
                         peri_error *error);

/* Owns many small blocks that are freed together. Starts as {0}. */
typedef struct peri_arena {
    struct peri_arena_page *page;
} peri_arena;

void *peri_arena_alloc(peri_arena *arena, size_t count, size_t size, peri_error *error);
void *peri_arena_copy(peri_arena *arena, const void *items, size_t count, size_t size,
                      peri_error *error);
char *peri_arena_format(peri_arena *arena, peri_error *error, const char *format, ...)
    PERI_PRINTF(3, 4);
void peri_arena_free(peri_arena *arena);

typedef struct peri_amount {
    char text[32];
} peri_amount;

/* A size to three digits, as in "1.5 GB". */
peri_amount peri_format_bytes(double bytes);

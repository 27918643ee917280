#define _DEFAULT_SOURCE /* NOLINT: the C library's name, for madvise and explicit_bzero */
#include "base/memory.h"

#include <malloc.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under the fuzzer each block of an arena has a page to itself, and the slack after every block is
 * poisoned, so that the sanitizer sees an overrun of one byte. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#include <sanitizer/asan_interface.h>
#define FENCE(start, bytes) ASAN_POISON_MEMORY_REGION(start, bytes)
enum { CACHE_LINE = 64, PAGE_BYTES = 0 };
#else
#define FENCE(start, bytes) ((void)0)
enum { CACHE_LINE = 64, PAGE_BYTES = 4096 };
#endif

enum { SMALL_BYTES = 1024, FIRST_PAGE_BYTES = 256, HUGE_PAGE = 2 << 20 };

peri_amount peri_format_bytes(double bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < PERI_COUNT_OF(units); unit++)
        bytes /= 1000;
    peri_amount result;
    (void)snprintf(result.text, sizeof result.text, "%.3g %s", bytes, units[unit]);
    return result;
}

static void *out_of_memory(size_t count, size_t size, peri_error *error) {
    peri_error_set(error, PERI_FAILED,
                   "out of memory for %s; give the job more memory or fewer particles",
                   peri_format_bytes((double)count * (double)size).text);
    return NULL;
}

static int too_large(size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4;
}

/* Trees and contacts read their columns at random, and small pages would spend that time on
 * address translation. The system is free to refuse. */
static void ask_for_huge_pages(unsigned char *start, size_t bytes) {
    const size_t huge = HUGE_PAGE, lead = -(uintptr_t)start % huge;
    if (bytes >= lead + huge)
        (void)madvise(start + lead, (bytes - lead) / huge * huge, MADV_HUGEPAGE);
}

void peri_expect_unused(void *start, size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = -(uintptr_t)start % page;
    if (bytes >= lead + HUGE_PAGE / 8)
        (void)madvise((char *)start + lead, (bytes - lead) / page * page, MADV_NOHUGEPAGE);
}

void *peri_alloc(size_t count, size_t size, peri_error *error) {
    if (too_large(count, size))
        return out_of_memory(count, size, error);
    /* calloc leaves fresh pages untouched, but only malloc uses the thread's cache of blocks. */
    const size_t bytes = count * size;
    const bool small = bytes < SMALL_BYTES;
    unsigned char *raw = small ? malloc(bytes + CACHE_LINE) : calloc(bytes + CACHE_LINE, 1);
    if (!raw)
        return out_of_memory(count, size, error);
    const size_t shift = CACHE_LINE - (uintptr_t)raw % CACHE_LINE;
    if (small) /* GCC would replace memset with an instruction that is slow to start */
        explicit_bzero(raw + shift, bytes + CACHE_LINE - shift);
    else
        ask_for_huge_pages(raw, bytes);
    raw[shift - 1] = (unsigned char)shift;
    FENCE(raw + shift + count * size, CACHE_LINE - shift);
    return raw + shift;
}

void peri_free(void *block) {
    unsigned char *aligned = block;
    if (aligned)
        free(aligned - aligned[-1]);
}

void peri_free_at(void *address) {
    void *block;
    memcpy(&block, address, sizeof block);
    peri_free(block);
}

void peri_settle_heap(void) {
#ifdef M_TRIM_THRESHOLD
    (void)mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    (void)mallopt(M_TRIM_THRESHOLD, 4 * HUGE_PAGE);
#endif
}

char *peri_copy_string(const char *string, peri_error *error) {
    const size_t size = strlen(string) + 1;
    char *copy = peri_alloc(size, 1, error);
    return copy ? memcpy(copy, string, size) : NULL;
}

peri_status peri_reserve(void *array, size_t *capacity, size_t wanted, size_t size,
                         peri_error *error) {
    if (wanted <= *capacity)
        return PERI_OK;
    const size_t grown = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    void *fresh = peri_alloc(grown, size, error);
    PERI_NEED(fresh);
    void *old;
    memcpy(&old, array, sizeof old);
    if (old)
        memcpy(fresh, old, *capacity * size);
    peri_free(old);
    memcpy(array, &fresh, sizeof fresh);
    *capacity = grown;
    return PERI_OK;
}

peri_status peri_provide(void *array, size_t *capacity, size_t wanted, size_t size,
                         peri_error *error) {
    void *block;
    memcpy(&block, array, sizeof block);
    if (block && wanted <= *capacity)
        return PERI_OK;
    peri_free(block);
    *capacity = wanted + wanted / 4;
    block = peri_alloc(*capacity, size, error);
    memcpy(array, &block, sizeof block);
    if (block)
        peri_expect_unused((char *)block + wanted * size, wanted / 4 * size);
    return block ? PERI_OK : PERI_FAILED;
}

typedef struct peri_arena_page {
    struct peri_arena_page *previous;
    size_t used, capacity;
    alignas(max_align_t) unsigned char bytes[];
} page;

void *peri_arena_alloc(peri_arena *arena, size_t count, size_t size, peri_error *error) {
    if (too_large(count, size))
        return out_of_memory(count, size, error);
    const size_t unit = alignof(max_align_t);
    const size_t bytes = (count * size + unit - 1) / unit * unit;
    if (!arena->page || arena->page->capacity - arena->page->used < bytes) {
        /* Pages start small, since every entry of a scene has an arena. */
        const size_t doubled = arena->page ? 2 * arena->page->capacity : FIRST_PAGE_BYTES;
        const size_t usual = doubled < PAGE_BYTES ? doubled : PAGE_BYTES;
        const size_t capacity = bytes > usual ? bytes : usual;
        page *fresh = peri_alloc(1, sizeof(page) + capacity, error);
        if (!fresh)
            return NULL;
        fresh->previous = arena->page;
        fresh->capacity = capacity;
        arena->page = fresh;
    }
    void *block = arena->page->bytes + arena->page->used;
    FENCE((char *)block + count * size, bytes - count * size);
    arena->page->used += bytes;
    return block;
}

void *peri_arena_copy(peri_arena *arena, const void *items, size_t count, size_t size,
                      peri_error *error) {
    void *copy = peri_arena_alloc(arena, count, size, error);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *peri_arena_format(peri_arena *arena, peri_error *error, const char *format, ...) {
    char start[256]; /* enough for most, which are then formatted only once */
    va_list arguments;
    va_start(arguments, format);
    if (strcmp(format, "%s") == 0) {
        const char *text = va_arg(arguments, const char *);
        va_end(arguments);
        return peri_arena_copy(arena, text, strlen(text) + 1, 1, error);
    }
    const int length = vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);
    if (length < 0)
        return out_of_memory(SIZE_MAX, 1, error);
    if ((size_t)length < sizeof start)
        return peri_arena_copy(arena, start, (size_t)length + 1, 1, error);
    char *string = peri_arena_alloc(arena, (size_t)length + 1, 1, error);
    if (!string)
        return NULL;
    va_start(arguments, format);
    (void)vsnprintf(string, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return string;
}

void peri_arena_free(peri_arena *arena) {
    while (arena->page) {
        page *previous = arena->page->previous;
        peri_free(arena->page);
        arena->page = previous;
    }
}

/* For LD_PRELOAD: the program's own calls of calloc fail after the first CALLOC_ALLOWED, and those
 * of its libraries never do. Without that variable each call writes a byte to descriptor 9. */
#define _GNU_SOURCE /* NOLINT: the C library's name, for dladdr */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

void *__libc_calloc(size_t count, size_t size); /* NOLINT: likewise */

static long calls, allowed = -1;
static void *program;

static void *object_at(const void *address) {
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fbase : NULL;
}

__attribute__((constructor)) static void begin(void) {
    const char *text = getenv("CALLOC_ALLOWED");
    allowed = text ? strtol(text, NULL, 10) : -1;
    program = object_at((const void *)getauxval(AT_ENTRY)); /* NOLINT: it is an address */
}

void *calloc(size_t count, size_t size) { /* NOLINT: the header's names are reserved */
    const int own = program && size == 1 && object_at(__builtin_return_address(0)) == program;
    if (own && allowed < 0 && write(9, "+", 1) != 1)
        abort();
    if (own && allowed >= 0 && __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED) > allowed)
        return NULL;
    return __libc_calloc(count, size);
}

#include "fuzz.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX], path[PATH_MAX + sizeof FUZZ_FILE];

void fuzz_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    abort();
}

bool fuzz_accepted(peri_status status, const peri_error *error) {
    if (status == PERI_OK)
        return true;
    FUZZ_REQUIRE(status == PERI_BAD_INPUT && error->status == status && error->message[0],
                 "status %d in place of a refusal: %s", (int)status, error->message);
    return false;
}

char *fuzz_string(const void *bytes, size_t count) {
    char *string = malloc(count + 1);
    FUZZ_REQUIRE(string, "out of memory");
    memcpy(string, bytes, count);
    string[count] = '\0';
    return string;
}

static void remove_folder(void) {
    (void)unlink(path);
    (void)rmdir(folder);
}

const char *fuzz_folder(void) {
    if (!folder[0]) {
        const char *scratch = getenv("TMPDIR");
        (void)snprintf(folder, sizeof folder, "%s/periapse-fuzz-XXXXXX",
                       scratch && scratch[0] == '/' ? scratch : "/tmp");
        FUZZ_REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0, "cannot make %s", folder);
        (void)snprintf(path, sizeof path, "%s/" FUZZ_FILE, folder);
    }
    return folder;
}

const char *fuzz_write(const void *bytes, size_t count) {
    (void)fuzz_folder();
    (void)unlink(path); /* ext4 flushes a file that was truncated, but not a new one */
    FILE *file = fopen(path, "wb");
    FUZZ_REQUIRE(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0,
                 "cannot write %s", path);
    return path;
}

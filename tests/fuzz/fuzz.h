/* What the fuzz targets share. Each target is one file that defines the entry point below. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which makes libFuzzer save the input. */
_Noreturn void fuzz_fail(const char *format, ...) PERI_PRINTF(1, 2);
#define FUZZ_REQUIRE(condition, ...) ((condition) ? (void)0 : fuzz_fail(__VA_ARGS__))

/* Whether the input was taken. Any failure but a refusal with a message is a finding. */
bool fuzz_accepted(peri_status status, const peri_error *error);

/* A copy with a terminator and no byte to spare. The caller frees it. */
char *fuzz_string(const void *bytes, size_t count);

/* A folder of this process, which is removed at exit. */
const char *fuzz_folder(void);

/* Writes the one file of that folder, and returns its path. */
#define FUZZ_FILE "input"
const char *fuzz_write(const void *bytes, size_t count);

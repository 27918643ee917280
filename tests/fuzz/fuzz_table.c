/* A table of particles. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input("csv", data, size);
    return 0;
}

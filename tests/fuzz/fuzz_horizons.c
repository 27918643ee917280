/* An answer of JPL Horizons. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input("horizons", data, size);
    return 0;
}

/* Orbits of minor planets and comets from the Minor Planet Center. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input("mpc", data, size);
    return 0;
}

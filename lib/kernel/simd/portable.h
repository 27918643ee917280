/* Any processor: 128-bit vectors, and no fused multiply-add, which some would emulate slowly. */
#pragma once

VECTOR_TYPES(16);

#include "kernel/simd/lanewise.h"

#define ROOT_METHOD BY_DIVIDER
enum { DOUBLE_TERMS = 1, FLOAT_TERMS = 1 };

INLINE doubles fma_doubles(doubles a, doubles b, doubles c) {
    return a * b + c;
}

INLINE floats fma_floats(floats a, floats b, floats c) {
    return a * b + c;
}

INLINE doubles estimate_doubles(doubles a) {
    return 1 / sqrt_doubles(a);
}

INLINE floats estimate_floats(floats a) {
    return 1 / sqrt_floats(a);
}

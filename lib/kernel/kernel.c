#include "kernel/kernel.h"

#include "base/memory.h"

#include <strings.h>

extern const peri_kernels peri_kernels_portable, peri_kernels_avx2, peri_kernels_avx512;

typedef struct kernel_set {
    const char *name;
    const peri_kernels *kernels; /* NULL where the processor cannot run them */
} kernel_set;

#if defined(__x86_64__)
#define WHERE_SUPPORTED(feature, kernels)                                                          \
    (__builtin_cpu_supports(feature) && __builtin_cpu_supports("fma") ? &(kernels) : NULL)
#else
#define WHERE_SUPPORTED(feature, kernels) NULL
#endif

peri_status peri_kernels_choose(const char *name, const peri_kernels **kernels, peri_error *error) {
    const kernel_set sets[] = {{"avx512", WHERE_SUPPORTED("avx512f", peri_kernels_avx512)},
                               {"avx2", WHERE_SUPPORTED("avx2", peri_kernels_avx2)},
                               {"portable", &peri_kernels_portable}};
    for (size_t i = 0; i < PERI_COUNT_OF(sets); i++) {
        if (name ? strcasecmp(name, sets[i].name) != 0 : !sets[i].kernels)
            continue;
        if (!sets[i].kernels)
            return PERI_REFUSE(error,
                               "PERIAPSE_SIMD=%s: this processor lacks those instructions; unset "
                               "it to get the fastest kernels that it has",
                               sets[i].name);
        *kernels = sets[i].kernels;
        return PERI_OK;
    }
    return PERI_REFUSE(error, "PERIAPSE_SIMD=%s: unknown kernel set; use portable, avx2 or avx512",
                       name ? name : "");
}

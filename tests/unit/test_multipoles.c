/* The multipole kernels in the AVX-512 set's width, against the scalar law. The tests of the
 * command cover the sets that this processor has. */
#include "support.h"

#include "base/random.h"
#include "force/fmm.h"

extern const peri_kernels peri_kernels_avx512_emulated;

static peri_error error;

enum { HEAVY = 1500, SAMPLE_STRIDE = 7 };

static peri_columns two_clumps(void) {
    const peri_stream stream = peri_stream_of(3, "clumps");
    peri_columns heavy;
    assert_int_equal(peri_columns_create(&heavy, HEAVY, false, &error), PERI_OK);
    for (size_t i = 0; i < HEAVY; i++) {
        for (uint64_t k = 0; k < 3; k++)
            heavy.x[k][i] = peri_normal(stream, i, k) + 30 * (double)(i % 2);
        heavy.mass[i] = peri_uniform(stream, i, 3);
    }
    return heavy;
}

static void assert_tolerance(double tolerance) {
    peri_columns heavy = two_clumps();
    void *shared = NULL, *instance = NULL;
    const peri_force_setup setup = {.config = &(peri_fmm_config){.tolerance = tolerance},
                                    .law = {.G = 1, .exponent = 2, .softening = 0.05},
                                    .kernels = &peri_kernels_avx512_emulated,
                                    .shared = &shared};
    static double potential[HEAVY];
    assert_int_equal(peri_force_fmm.create(&instance, &setup, HEAVY, &error), PERI_OK);
    assert_int_equal(peri_force_fmm.pull_heavy(instance, &heavy, potential, &error), PERI_OK);
    peri_sources sources;
    assert_int_equal(peri_sources_create(&sources, &setup.law, HEAVY, false, &error), PERI_OK);
    peri_sources_pack(&sources, &heavy);
    size_t misses = 0;
    for (size_t i = 0; i < HEAVY; i += SAMPLE_STRIDE) {
        peri_vec3 a;
        const double depth = peri_sources_pull_one(&sources, peri_get(heavy.x, i), 0, i, &a);
        misses += !(peri_norm(peri_sub(peri_get(heavy.a, i), a)) < tolerance * peri_norm(a));
        assert_true(fabs(potential[i] / depth - 1) < tolerance);
    }
    assert_true(100 * misses <= HEAVY / SAMPLE_STRIDE);
    peri_sources_free(&sources);
    peri_force_fmm.destroy(instance);
    peri_columns_free(&heavy);
}

static void each_order_keeps_its_tolerance(void **state) {
    (void)state;
    assert_tolerance(5e-3);
    assert_tolerance(1e-4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_order_keeps_its_tolerance)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

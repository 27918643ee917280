/* A force method sums the gravity of the heavy particles. */
#pragma once

#include "base/param.h"
#include "comm/reduce.h"
#include "kernel/kernel.h"

typedef enum peri_precision { PERI_DOUBLE, PERI_MIXED } peri_precision;

/* The keys that every method takes. */
typedef struct peri_force_config {
    const peri_origin *origin;
    double softening, exponent, speed_of_light;
    int kernel, precision;
    bool relativity;
} peri_force_config;

/* The keys of `fmm`, which `auto` takes too. */
typedef struct peri_fmm_config {
    const peri_origin *origin;
    double tolerance;
} peri_fmm_config;

extern const peri_param peri_fmm_params[];

typedef struct peri_force_setup {
    const void *config; /* the method's own */
    peri_law law;
    peri_precision precision;
    const peri_kernels *kernels;
    void **shared;   /* NULL at first: a method may keep there what all its instances use */
    peri_comm *comm; /* the ranks that share the sum for the heavy particles, or NULL */
    struct peri_domains *domains; /* NULL unless the heavy particles are divided among ranks */
    bool has_light;               /* false where accelerate_light will never be called */
    double length;                /* the size of the scene at the start, to a factor of a few */
} peri_force_setup;

/* An instance holds the heavy particles of one moment, in whatever form the method sums from. The
 * operations write the acceleration, and the potential unless that is NULL. Where the force is
 * exact, accelerate_heavy and accelerate_light also write da of columns that have a tangent. */
typedef struct peri_force_kind {
    peri_kind info;
    bool pairwise;   /* a few bodies get the bits of the kernels' accelerate_few */
    bool inert;      /* particles do not feel each other */
    bool mixed_only; /* it has no double precision */
    /* Optional: refuses the settings that it cannot work with. */
    peri_status (*accept)(const peri_method *force, peri_error *error);
    /* Optional: warns of the keys that have no effect under this method, in this scene. */
    void (*review)(const peri_method *force, const peri_force_setup *setup, size_t heavy,
                   const peri_log *log);
    peri_status (*create)(void **instance, const peri_force_setup *setup, size_t heavy,
                          peri_error *error);
    void (*destroy)(void *instance);
    /* Takes in `heavy` and sums its mutual gravity, on as many threads as that is worth. */
    peri_status (*accelerate_heavy)(void *instance, const peri_columns *heavy, double *potential,
                                    peri_error *error);
    /* Takes in `heavy` and writes the acceleration of the `count` ascending `rows` alone. Unless
     * `for_light`, accelerate_light may not follow. The rows' bits do not depend on `for_light`. */
    peri_status (*accelerate_some)(void *instance, const peri_columns *heavy, const uint32_t *rows,
                                   size_t count, bool for_light, peri_error *error);
    /* One tile, on the calling thread. Threads may share the instance. */
    void (*accelerate_light)(const void *instance, const peri_columns *tile, double *potential);
    /* A method that takes divided columns has the next two. All its operations on them are
     * collective, and this replaces accelerate_light: it takes `count` rows of this rank's light
     * particles, or the first so many if `rows` is NULL. `potential` goes by row. */
    peri_status (*accelerate_all_light)(void *instance, const peri_columns *light,
                                        const uint32_t *rows, size_t count, double *potential,
                                        peri_error *error);
    /* Updates the setup's domains for `heavy`, as a force sum does, but sums none. */
    peri_status (*decompose)(void *instance, const peri_columns *heavy, peri_error *error);
    /* Optional: the 99th percentile of the relative error that the method keeps to. */
    double (*tolerance)(const void *config);
    /* Optional, where it is not `pairwise`: whether these settings make it the direct sum. */
    bool (*keeps_all)(const peri_force_setup *setup);
} peri_force_kind;

extern const peri_family peri_force_family;

/* Checks the law's keys against each other. A softening of `auto` is 0 until the scene sets it. */
peri_status peri_force_law(const peri_method *force, double G, peri_law *law, peri_error *error);

/* Once the scene is built: puts the law's softening for `auto`, and warns of keys without effect.
 */
void peri_force_settle(const peri_method *force, const peri_law *law, const peri_log *log);

/* Whether the particles feel each other, which is known before the method is chosen. */
bool peri_force_interacts(const peri_method *force);

/* Replaces `auto` with the method that it stands for, and fills in the precision. `rough_steps`
 * tells that the integrator's own error would hide that of an approximate force. */
void peri_force_choose(peri_method *force, size_t heavy, bool rough_steps, const peri_log *log);

/* Whether the method is fmm, or that choice would make it so. */
bool peri_force_takes_fmm(const peri_method *force, size_t heavy, bool rough_steps);

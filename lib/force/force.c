#include "force/force.h"

/* From this many heavy particles `fmm` is the faster; docs/performance.md has the figures. */
#define FMM_FROM 4096

static const peri_kind automatic = {
    .name = "auto",
    .doc = "`fmm` from 4096 heavy particles up, with the order-2 leapfrog and settings that `fmm` "
           "accepts; otherwise `direct`.",
    .table = {PERI_TABLE(peri_fmm_config, peri_fmm_params)},
};

#define FORCES(X)                                                                                  \
    X(direct)                                                                                      \
    X(fmm)                                                                                         \
    X(grid)                                                                                        \
    X(none)

#define DECLARE(name) extern const peri_force_kind peri_force_##name;
#define LIST(name) &peri_force_##name.info,

FORCES(DECLARE) /* NOLINT(readability-redundant-declaration): a header may have one too */
static const peri_kind *const kinds[] = {&automatic, FORCES(LIST) NULL};

static const char *const kernels[] = {"plummer", "spline", "clamp", NULL};
static const char *const precisions[] = {"double", "mixed", NULL};

static const peri_param params[] = {
    {PERI_KEY(REAL, peri_force_config, softening), .dimension = PERI_LENGTH, .fallback = "auto",
     .range = PERI_NON_NEGATIVE, .word = "radii",
     .doc = "The softening length of groups without their own. `radii` softens each pair by the "
            "sum of its radii, and 0 keeps "
            "point masses. `auto` chooses lengths for live galaxies, and for spheres, shapes and "
            "files of over 64 heavy particles without radii. It is 0 for bodies and belts, and "
            "with collisions, relativity or a precise integrator. A restart from a snapshot of "
            "Periapse takes that of its run."},
    {PERI_KEY(OPTION, peri_force_config, kernel), .options = kernels, .fallback = "plummer",
     .doc = "How a softening s acts. `plummer` replaces r with sqrt(r^2 + s^2). `spline` is "
            "exactly Newtonian beyond 2.8 s, and needs exponent 2. `clamp` replaces r with max(r, "
            "s) in d / r^3."},
    {PERI_KEY(OPTION, peri_force_config, precision), .options = precisions,
     .doc = "`mixed` computes pair forces in single precision from double positions. It is "
            "accurate to about 1e-6, and faster where the force sum is most of the work. Left out: "
            "`double`, or `mixed` for `fmm`."},
    {PERI_KEY(REAL, peri_force_config, exponent), .fallback = "2",
     .doc = "The acceleration is G m / r^exponent, with G and r in the run's units. 0, 1, 2 and 3 "
            "are fast; any other real works too."},
    {PERI_KEY(FLAG, peri_force_config, relativity), .fallback = "false",
     .doc = "Adds the first post-Newtonian correction between each particle and the body that it "
            "orbits, and among all bodies where none dominates. It needs Newton's law without "
            "softening."},
    {PERI_KEY(REAL, peri_force_config, speed_of_light), .dimension = PERI_SPEED,
     .range = PERI_POSITIVE,
     .doc = "For `relativity` and the effects `radiation` and `gravitational-waves`, which need it "
            "in nbody units. Left out: 299792458 m/s."},
    {0},
};

const peri_family peri_force_family = {
    .noun = "force method",
    .selector = "method",
    .fallback = "auto",
    .kinds = kinds,
    .common = {PERI_TABLE(peri_force_config, params)},
};

/* Not for `auto`, which has no operations. */
static const peri_force_kind *kind_of(const peri_method *force) {
    return (const peri_force_kind *)force->kind;
}

bool peri_force_interacts(const peri_method *force) {
    return force->kind == &automatic || !kind_of(force)->inert;
}

static const char *fmm_obstacle(const peri_method *force, size_t heavy, bool rough_steps) {
    peri_error why;
    if (heavy < FMM_FROM)
        return "they are few";
    if (!rough_steps)
        return "only the order-2 leapfrog gets fmm unasked";
    if (peri_force_fmm.accept(force, &why) != PERI_OK)
        return "fmm needs exponent 2, no softening by radii, mixed precision and a tolerance from "
               "1e-5";
    return NULL;
}

bool peri_force_takes_fmm(const peri_method *force, size_t heavy, bool rough_steps) {
    return force->kind == &automatic ? !fmm_obstacle(force, heavy, rough_steps)
                                     : force->kind == &peri_force_fmm.info;
}

static void choose_method(peri_method *force, size_t heavy, bool rough_steps, const peri_log *log) {
    const char *obstacle = fmm_obstacle(force, heavy, rough_steps);
    force->kind = obstacle ? &peri_force_direct.info : &peri_force_fmm.info;
    if (obstacle && peri_origin_has(force->origin, "tolerance"))
        peri_warn_at(log, force->origin, "tolerance",
                     "has no effect, since auto chose direct for %zu heavy particles, as %s", heavy,
                     obstacle);
    else if (!obstacle)
        peri_logf(log, PERI_NOTE,
                  "force: auto chose fmm for %zu heavy particles, with a tolerance of %g", heavy,
                  peri_force_fmm.tolerance(force->config));
    else if (heavy >= FMM_FROM / 4)
        peri_logf(log, PERI_NOTE, "force: auto chose direct for %zu heavy particles, as %s", heavy,
                  obstacle);
}

void peri_force_choose(peri_method *force, size_t heavy, bool rough_steps, const peri_log *log) {
    if (force->kind == &automatic)
        choose_method(force, heavy, rough_steps, log);
    peri_force_config *config = force->common;
    if (config->precision < 0)
        config->precision = kind_of(force)->mixed_only ? PERI_MIXED : PERI_DOUBLE;
}

void peri_force_settle(const peri_method *force, const peri_law *law, const peri_log *log) {
    peri_force_config *config = force->common;
    if (!peri_given(config->softening))
        config->softening = law->softening;
    config->kernel = (int)law->kernel;
    if (!peri_force_interacts(force))
        return;
    if (config->kernel != PERI_KERNEL_PLUMMER && !peri_law_is_softened(law))
        peri_warn_at(log, force->origin, "kernel", "has no effect while force.softening is 0");
    if (config->precision == PERI_MIXED && config->exponent != 2)
        peri_warn_at(log, force->origin, "precision",
                     "`mixed` has no effect with exponent %g, which is summed in double",
                     config->exponent);
}

peri_status peri_force_law(const peri_method *force, double G, peri_law *law, peri_error *error) {
    const peri_force_config *config = force->common;
    if (force->kind != &automatic && kind_of(force)->accept)
        PERI_TRY(kind_of(force)->accept(force, error));
    if (config->kernel == PERI_KERNEL_SPLINE && config->exponent != 2)
        return PERI_REJECT(error, force->origin, "kernel",
                           "`spline` is defined for exponent 2, not %g; use plummer or clamp",
                           config->exponent);
    const bool by_radii = config->softening == PERI_WORD;
    *law =
        (peri_law){.G = G,
                   .exponent = config->exponent,
                   .softening = by_radii || !peri_given(config->softening) ? 0 : config->softening,
                   .by_radii = by_radii,
                   .kernel = (peri_softening_kernel)config->kernel};
    return PERI_OK;
}

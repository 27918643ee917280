/* A uniform field. */
#include "force/terms/fields/formula.h"

typedef struct uniform_config {
    const peri_origin *origin;
    peri_vec3 acceleration;
} uniform_config;

static const peri_param params[] = {
    {PERI_KEY(VECTOR, uniform_config, acceleration), .dimension = PERI_ACCELERATION,
     .required = true, .doc = "The acceleration of every particle."},
    {0},
};

static peri_status complete(void *config, peri_field_config *common, peri_error *error) {
    (void)error;
    const peri_vec3 g = ((const uniform_config *)config)->acceleration;
    common->part.frame.at_anchor = true;
    if (g.x == 0 && g.y == 0)
        common->shape = PERI_AXISYMMETRIC;
    return PERI_OK;
}

INLINE field_value value(const void *config, double G, const field_point *at) {
    (void)G;
    const peri_vec3 g = ((const uniform_config *)config)->acceleration;
    return (field_value){
        .gradient = {splat_doubles(-g.x), splat_doubles(-g.y), splat_doubles(-g.z)},
        .potential = -(g.x * at->x[0] + g.y * at->x[1] + g.z * at->x[2])};
}

static const char *const without[] = {"position", "follows", NULL};

PERI_FORMULA_FIELD(
    uniform, value, PERI_UNBOUNDED, .shape = PERI_TRIAXIAL, .complete = complete,
    .term.info = {.name = "uniform",
                  .doc = "The same acceleration everywhere. Its potential is zero at the initial "
                         "barycentre.",
                  .table = {PERI_TABLE(uniform_config, params)},
                  .without = without});

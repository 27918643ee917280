#include "force/field.h"

extern const peri_field_kind peri_field_uniform, peri_field_plummer, peri_field_hernquist,
    peri_field_nfw, peri_field_miyamoto_nagai, peri_field_logarithmic;

/* clang-format off */
static const peri_kind *const kinds[] = {
    &peri_field_uniform.info,
    &peri_field_plummer.info,
    &peri_field_hernquist.info,
    &peri_field_nfw.info,
    &peri_field_miyamoto_nagai.info,
    &peri_field_logarithmic.info,
    NULL,
};
/* clang-format on */

static const peri_param params[] = {
    {PERI_KEY(VECTOR, peri_field_config, position), .dimension = PERI_LENGTH,
     .fallback = "[0, 0, 0]", .doc = "Where the field's centre stands. It never moves."},
    {0},
};

const peri_family peri_field_family = {.noun = "field",
                                       .selector = "type",
                                       .kinds = kinds,
                                       .common = {PERI_TABLE(peri_field_config, params)}};

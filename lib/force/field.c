#include "force/field.h"

extern const peri_field_kind peri_field_uniform;

static const peri_kind *const kinds[] = {
    &peri_field_uniform.info,
    NULL,
};

const peri_family peri_field_family = {.noun = "field", .selector = "type", .kinds = kinds};

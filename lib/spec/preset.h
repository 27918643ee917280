/* The defaults that a kind brings for the whole spec, as in `scene: figure-eight`. */
#pragma once

#include "spec/node.h"

/* Gives the spec's root with each preset that it calls for merged under it. */
PERI_MUST_USE peri_status peri_presets_apply(const peri_maker *maker, const peri_spec *spec,
                                             const peri_node **root);

/* What the files of one kernel set export to each other. */
#pragma once

#include "kernel/kernel.h"
#include "kernel/simd/vector.h"

void OF_SET(peri_pull_double)(const peri_sources *sources, const peri_targets *targets);
void OF_SET(peri_pull_mixed)(const peri_sources *sources, const peri_targets *targets);
bool OF_SET(peri_are_few)(const peri_law *law, size_t count);
void OF_SET(peri_pull_few)(const peri_law *law, const peri_columns *heavy);
void OF_SET(peri_step_few)(const peri_law *law, const peri_columns *heavy, const peri_chain *chain,
                           double step, size_t steps, const peri_columns *trail);

/* The light particles of a scene, divided among the ranks. */
#pragma once

#include "scene/build.h"

/* Sets the particles' share, where each rank can make its own. Returns how many this one makes. */
size_t peri_division_plan(const peri_build *build);

/* Once the scene is whole: cuts it down if it was made undivided, and completes the catalog. */
PERI_MUST_USE peri_status peri_division_settle(const peri_build *build);

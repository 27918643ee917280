/* Choosing the body that the camera stays on. */
#pragma once

#include "view/player.h"

/* Goes round the particles of the snapshot, heavy first, with a stop at none. */
PERI_MUST_USE peri_status peri_follow_next(peri_player *player, bool forwards, peri_error *error);

/* By a name, an id, a group or the start of a name. "" follows none; a miss leaves a notice. */
PERI_MUST_USE peri_status peri_follow_by_name(peri_player *player, const char *typed,
                                              peri_error *error);

/* What the user types during a playback. */
#pragma once

#include "view/player.h"

/* Takes the bytes as they come, so a key's escape sequence may be split between calls. */
PERI_MUST_USE peri_status peri_keys_take(peri_player *player, const char *bytes, size_t count,
                                         peri_error *error);

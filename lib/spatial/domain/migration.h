/* Moves heavy particles to the ranks in whose domains they lie, so that few are guests there. */
#pragma once

#include "spatial/domain/domains.h"

/* Whether the guests since the last migration have cost about as much as another would. */
bool peri_migration_pays(const peri_domains *domains);

/* Collective. Moves the strays of the last tree of all particles, whose rows must not have changed
 * since. It moves none if a rank would then have more than `capacity`. */
peri_status peri_migrate_strays(peri_domains *domains, peri_columns *heavy, size_t capacity,
                                peri_error *error);

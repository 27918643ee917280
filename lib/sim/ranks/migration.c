/* Keeps the heavy particles on the ranks whose domains they lie in. */
#include "spatial/domain/migration.h"
#include "sim/internal.h"

peri_status peri_migrate(peri_simulation *self, bool now, peri_error *error) {
    peri_columns *heavy = &self->particles.heavy;
    peri_domains *domains = self->gravity.setup.domains;
    if (!heavy->comm || !(now || peri_migration_pays(domains)))
        return PERI_OK;
    self->measurement_is_current = false;
    if (now)
        PERI_TRY(self->gravity.kind->decompose(self->measurement.frame.instance, heavy, error));
    return peri_migrate_strays(domains, heavy, peri_heavy_capacity(&self->particles), error);
}

/* Estimates of the memory that a simulation takes. */
#include "sim/internal.h"

static double copies(const peri_simulation *self) {
    return self->rerun ? 2 : 1;
}

static double bytes_with(const peri_simulation *self, size_t heavy_count, size_t light_count) {
    const peri_particles *particles = &self->particles;
    const double extras = (double)(particles->extra_count * sizeof(double));
    const peri_columns *heavy = &particles->heavy, *light = &particles->light;
    size_t labels = self->catalog.label_count * sizeof(peri_label);
    for (size_t i = 0; i < self->catalog.label_count; i++)
        labels += strlen(self->catalog.labels[i].name) + 1;
    return copies(self) * (peri_catalog_hull_bytes(&self->catalog) + (double)labels +
                           (double)(heavy_count + peri_pending_count(&self->pending, PERI_HEAVY)) *
                               (peri_bytes_per_particle(heavy->radius) + extras) +
                           (double)(light_count + peri_pending_count(&self->pending, PERI_LIGHT)) *
                               (peri_bytes_per_particle(light->radius) + extras));
}

double peri_simulation_stored_bytes(const peri_simulation *self) {
    return bytes_with(self, peri_heavy_total(&self->particles), peri_light_total(&self->particles));
}

static double bytes_of_rank(const peri_simulation *self, size_t heavy, double overhead) {
    enum { LOOKUP_BYTES = 48 }; /* for each name, in a hash table that is a third full */
    return bytes_with(self, heavy, self->particles.light.count) +
           copies(self) * ((double)self->catalog.label_count * LOOKUP_BYTES + overhead);
}

double peri_simulation_replicated_bytes(const peri_simulation *self) {
    return bytes_of_rank(self, peri_heavy_total(&self->particles),
                         (double)self->heavy_at_start * PERI_HEAVY_OVERHEAD);
}

double peri_simulation_bytes(const peri_simulation *self) {
    const peri_columns *heavy = &self->particles.heavy;
    if (!heavy->comm)
        return peri_simulation_replicated_bytes(self);
    const size_t share = peri_comm_portion_of(heavy->comm, 0, heavy->total).count;
    return bytes_of_rank(self, share,
                         (double)share * PERI_DIVIDED_OVERHEAD +
                             (double)self->particles.light.count * PERI_DIVIDED_LIGHT_OVERHEAD);
}

double peri_simulation_divided_bytes(const peri_simulation *self) {
    const size_t heavy = peri_heavy_total(&self->particles);
    if (peri_division_obstacle(self, heavy))
        return 0;
    return peri_simulation_stored_bytes(self) - bytes_with(self, 0, 0) +
           (double)heavy * PERI_DIVIDED_OVERHEAD +
           (double)peri_light_total(&self->particles) * PERI_DIVIDED_LIGHT_OVERHEAD;
}

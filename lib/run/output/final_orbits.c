#include "run/output/final_orbits.h"

/* NaN for a body that has left, or that another rank holds. */
static double mass_of(const peri_particles *particles, uint64_t id) {
    peri_role role;
    size_t row;
    if (!peri_particles_find(particles, id, &role, &row))
        return NAN;
    return (role == PERI_HEAVY ? &particles->heavy : &particles->light)->mass[row];
}

/* By the encounter that stopped the run. No failed check would warn of such elements. */
static bool is_spoiled(const peri_checks *checks) {
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i].excused)
            return true;
    return false;
}

peri_status peri_final_orbits_measure(peri_final_orbits *self, peri_tracks *tracks,
                                      const peri_simulation *simulation, peri_error *error) {
    if (tracks->count == 0)
        return PERI_OK;
    const size_t count = peri_tracks_series_count(tracks);
    PERI_NEED(self->series = peri_alloc(count, sizeof *self->series, error));
    peri_tracks_describe(tracks, self->series);
    size_t width = 0;
    for (size_t k = 0; k < count; k++)
        width += self->series[k].width;
    PERI_NEED(self->values = peri_alloc(width + tracks->count, sizeof(double), error));
    self->masses = self->values + width;
    self->series_count = count;
    peri_tracks_measure(tracks, simulation, self->values);
    for (size_t k = 0; is_spoiled(&simulation->checks) && k < width; k++)
        self->values[k] = NAN;
    for (size_t i = 0; i < tracks->count; i++)
        self->masses[i] = mass_of(&simulation->particles, tracks->bodies[i].id);
    peri_comm_max(peri_measured_comm(&simulation->measurement), self->masses, tracks->count);
    return peri_comm_status(simulation->comm, error);
}

void peri_final_orbits_add(peri_json *json, const peri_final_orbits *self,
                           const peri_tracks *tracks) {
    if (self->series_count == 0)
        return;
    const peri_series *series = self->series, *const end = series + self->series_count;
    const double *value = self->values;
    for (size_t i = 0; i < tracks->count; i++) {
        peri_json_open(json, tracks->bodies[i].name);
        peri_json_real(json, "mass", self->masses[i]);
        for (; series < end && series->member == tracks->bodies[i].name; value += series++->width)
            if (series->width == 1 && series->dimension != PERI_MASS)
                peri_json_real(json, series->name, *value);
        peri_json_close(json);
    }
}

void peri_final_orbits_free(peri_final_orbits *self) {
    peri_free(self->series);
    peri_free(self->values);
}

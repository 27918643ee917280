#include "integrate/intruders.h"

/* A companion with more of the star's mass than this has no Hill sphere to speak of. */
#define HEAVIEST_PLANET 0.1

void peri_intruders_prepare(peri_intruders *self, const peri_columns *heavy) {
    self->star = self->count = 0;
    for (size_t j = 0; j < heavy->count; j++)
        if (heavy->mass[j] > heavy->mass[self->star])
            self->star = j;
    for (size_t j = 0; !self->told && j < heavy->count && self->count < PERI_WATCHED_PLANETS; j++) {
        const double ratio = heavy->mass[j] / heavy->mass[self->star];
        if (!(ratio > 0 && ratio < HEAVIEST_PLANET))
            continue;
        self->planets[self->count] = j;
        self->shares[self->count++] = cbrt(ratio * ratio / 9);
    }
}

void peri_intruders_seek(peri_intruders *self, const peri_system *system, const peri_columns *heavy,
                         const peri_columns *tile, double time) {
    for (size_t k = 0; k < self->count; k++) {
        const peri_state planet = peri_state_of(heavy, self->planets[k]);
        const peri_vec3 d = peri_sub(planet.x, peri_get(heavy->x, self->star));
        const peri_zone zone = {planet, self->shares[k] * peri_dot(d, d),
                                0.25 * system->step * system->step, 1};
        uint32_t rows[PERI_TILE];
        if (!system->gravity->setup.kernels->find_in_zone(&zone, tile, NULL, rows) ||
            peri_is_gone(tile, rows[0]))
            continue;
#pragma omp critical(peri_intruders)
        if (!self->found || fabs(time - system->start) < fabs(self->time - system->start)) {
            self->found = true;
            self->id = tile->id[rows[0]];
            self->group = tile->group[rows[0]];
            self->planet = self->planets[k];
            self->time = time;
        }
    }
}

void peri_intruders_tell(peri_intruders *self, const peri_system *system) {
    if (!self->found || self->told)
        return;
    self->told = true;
    const peri_columns *heavy = &system->particles->heavy;
    peri_warn_at(
        system->log, system->origin, NULL,
        "%s passes through the Hill sphere of %s near t = %.6g, and wisdom-holman gets such "
        "passages wrong; use integrator: hybrid, or list them with checks.encounter",
        peri_catalog_mention(system->catalog, self->id, self->group).text,
        peri_catalog_mention(system->catalog, heavy->id[self->planet], heavy->group[self->planet])
            .text,
        self->time);
}

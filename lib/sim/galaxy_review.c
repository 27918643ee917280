#include "sim/galaxy_review.h"

#include "force/terms/fields/field.h"
#include "model/copies.h"
#include "scene/entry.h"
#include "sim/internal.h"

#include <string.h>

#define KPC 3.0856775814913673e19 /* m */
#define SOLAR_MASS 1.988e30       /* kg */

#define FASTEST 1e4           /* km/s; a bare 11 in galactic units is faster */
#define SLOWEST_BAR 2         /* km/s/kpc */
#define FASTEST_BAR 300       /* km/s/kpc */
#define HEAVIEST_NUCLEUS 1e10 /* Msun */

static bool is_milky_way(const peri_method *field) {
    return field->origin && strstr(field->origin->path, "milky-way-");
}

static double in_km_s(const peri_units *units, double speed) {
    return speed * peri_units_si(units, PERI_SPEED) / 1e3;
}

static void review_growth(const peri_config *config, const peri_log *log) {
    const peri_time_config *time = config->time;
    const double latest = fmax(fmax(time->start, time->end), time->today);
    const peri_method *fields = config->fields.items;
    for (size_t i = 0; time->start != time->end && i < config->fields.count; i++) {
        const peri_growth_config *grow = peri_field_keys(&fields[i])->grow;
        if (!grow || grow->from < latest)
            continue;
        peri_warn_at(log, grow->origin, "from",
                     "the field is absent until %g, and so for the whole run, from %g to %g; give "
                     "earlier times, which are negative for the past",
                     grow->from, time->start, time->end);
        return; /* the parts of a model share the key */
    }
}

static void review_today(const peri_config *config, const peri_log *log) {
    const peri_time_config *time = config->time;
    bool observed = false;
    for (size_t i = 0; i < config->scene.count; i++)
        observed |= ((const peri_entry_config *)config->scene.items[i].common)->sky != NULL;
    if (observed && time->start < 0 && !peri_given(time->today))
        peri_warn_at(log, time->origin, "start",
                     "the bodies are put on the sky at %g, and are elsewhere at time 0; add "
                     "`today: 0` if you gave them as they are today, or else `today: %g`",
                     time->start, time->start);
}

static void review_bar(const peri_method *bar, const peri_units *units, bool in_milky_way,
                       const peri_log *log) {
    const double radians = peri_field_keys(bar)->pattern_speed * M_PI / 180;
    const double speed = in_km_s(units, radians * KPC / units->length.si);
    if (speed != 0 && (fabs(speed) < SLOWEST_BAR || fabs(speed) > FASTEST_BAR))
        peri_warn_at(log, bar->origin, "pattern_speed",
                     "this is %.3g km/s/kpc, unlike any galaxy's bar; a bare number is in degrees "
                     "per %s, so write the unit, as in -40 km/s/kpc",
                     speed, units->time.name);
    else if (speed > 0 && in_milky_way)
        peri_warn_at(log, bar->origin, "pattern_speed",
                     "this bar turns against the Sun, as the Milky Way turns clockwise in the "
                     "frame of `sky`; write %.3g km/s/kpc, unless you mean that",
                     -speed);
}

static void review_speeds(const peri_simulation *self, peri_vec3 centre, const peri_log *log) {
    const peri_config *config = self->config;
    const peri_units *units = config->units;
    const double radius = 10 * KPC / units->length.si;
    const peri_probe probe = peri_fields_probe_grown(&config->fields, self->gravity.setup.law.G,
                                                     peri_add(centre, (peri_vec3){radius, 0, 0}));
    const double circular = in_km_s(units, sqrt(radius * peri_norm(probe.acceleration)));
    double fastest = 0;
    const peri_columns *roles[] = {&self->particles.heavy, &self->particles.light};
    for (size_t k = 0; k < PERI_COUNT_OF(roles); k++)
        for (size_t i = 0; i < roles[k]->count; i++)
            fastest = fmax(fastest, in_km_s(units, peri_norm(peri_state_of(roles[k], i).v)));
    peri_comm_max(self->particles.heavy.comm, &fastest, 1);
    peri_comm_max(self->particles.share.comm, &fastest, 1);
    if (circular > FASTEST)
        peri_warn_at(log, config->origin, "fields",
                     "the circular speed at 10 kpc is %.0f km/s; a bare speed is in %s/%s, so "
                     "write the unit, as in 220 km/s",
                     circular, units->length.name, units->time.name);
    else if (fastest > FASTEST)
        peri_warn_at(log, config->origin, "scene",
                     "a particle starts at %.0f km/s; a bare velocity is in %s/%s and a bare "
                     "distance on the sky in kpc, so write the units, as in 220 km/s and 500 pc",
                     fastest, units->length.name, units->time.name);
}

/* Such a body was meant to carry the model, and doubles its mass instead. */
static void review_centre(const peri_simulation *self, const peri_method *model,
                          const peri_log *log) {
    const peri_field_config *keys = peri_field_keys(model);
    const peri_columns *heavy = &self->particles.heavy;
    const double least = HEAVIEST_NUCLEUS * SOLAR_MASS / self->config->units->mass.si;
    for (size_t row = 0; !keys->follows;) {
        while (row < heavy->count &&
               !(peri_pulling_mass(&self->gravity.terms.moving, heavy, row) > least &&
                 peri_norm(peri_sub(peri_get(heavy->x, row), keys->position)) == 0))
            row++;
        const peri_particle body =
            peri_best_particle(heavy, row < heavy->count ? row : PERI_NO_ROW, 0);
        if (body.index == PERI_NO_ROW)
            return;
        row += body.row != PERI_NO_ROW;
        peri_warn_at(log, model->origin, NULL,
                     "%s lies at the centre, and attracts as a point on top of this model; if it "
                     "stands for the Galaxy, give the model `follows` with its name",
                     peri_catalog_mention(&self->catalog, body.id, body.group).text);
    }
}

void peri_galaxy_review(const peri_simulation *self, const peri_log *log) {
    const peri_config *config = self->config;
    const peri_methods *fields = &config->fields;
    review_growth(config, log);
    const peri_method *model = NULL;
    for (size_t i = 0; !model && i < fields->count; i++)
        model = is_milky_way(&fields->items[i]) ? &fields->items[i] : NULL;
    const peri_vec3 *centre = peri_fields_centre(fields);
    if (!centre || !config->units->physical || !(model || config->units->length.si > KPC / 10))
        return;
    for (size_t i = 0; i < fields->count; i++)
        if (strcmp(fields->items[i].kind->name, "bar") == 0)
            review_bar(&fields->items[i], config->units, model, log);
    review_today(config, log);
    review_speeds(self, *centre, log);
    if (model)
        review_centre(self, model, log);
}

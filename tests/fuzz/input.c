#include "input.h"

#include "io/input.h"

#include <math.h>
#include <string.h>

static int format_named(const char *name) {
    for (int i = 0; peri_input_format_names[i]; i++)
        if (strcmp(peri_input_format_names[i], name) == 0)
            return i;
    fuzz_fail("no format is named %s", name);
}

static void check_values(const peri_columns *columns) {
    for (size_t i = 0; i < columns->count; i++) {
        for (int k = 0; k < 3; k++)
            FUZZ_REQUIRE(isfinite(columns->x[k][i]) && isfinite(columns->v[k][i]),
                         "the state of particle %zu is not finite", i);
        const double mass = columns->mass[i], radius = peri_radius_of(columns, i);
        FUZZ_REQUIRE(isfinite(mass) && mass >= 0 && isfinite(radius) && radius >= 0,
                     "particle %zu has mass %g and radius %g", i, mass, radius);
    }
}

static peri_status make_room(peri_particles *particles, const peri_input_survey *survey,
                             peri_error *error) {
    const bool radius = survey->has_radius;
    PERI_TRY(peri_columns_create(&particles->heavy, survey->count[PERI_HEAVY], radius, error));
    PERI_TRY(peri_columns_create(&particles->light, survey->count[PERI_LIGHT], radius, error));
    return survey->has_spin ? peri_particles_add_spin(particles, error) : PERI_OK;
}

static void read_surveyed(const peri_input_request *request, const peri_input_survey *survey) {
    peri_error error = {0};
    peri_particles particles = {0};
    FUZZ_REQUIRE(make_room(&particles, survey, &error) == PERI_OK, "%s", error.message);
    const peri_columns into[2] = {particles.heavy, particles.light};
    if (fuzz_accepted(peri_input_read(request, survey, into, &error), &error)) {
        check_values(&particles.heavy);
        check_values(&particles.light);
    }
    peri_particles_free(&particles);
}

void fuzz_input(const char *format, const uint8_t *data, size_t size) {
    peri_error error = {0};
    peri_units units;
    FUZZ_REQUIRE(peri_units_named("solar", &units, &error) == PERI_OK, "%s", error.message);
    peri_input_request request = {.path = fuzz_write(data, size),
                                  .format = format_named(format),
                                  .run_units = &units,
                                  .G = units.G};
    peri_input_survey survey;
    if (fuzz_accepted(peri_input_inspect(&request, &survey, &error), &error)) {
        request.host_gm = survey.has_elements ? units.G : 0;
        read_surveyed(&request, &survey);
    }
    peri_catalog_free(&survey.catalog);
}

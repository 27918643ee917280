#include "io/ephemeris.h"

#include "model/elements.h"

#include <string.h>

enum { PARALLEL_ORBITS = 4096 };

static const double long_carry = 2 * 365.25; /* days */

peri_status peri_ephemeris_begin(const peri_input_request *request, peri_input_survey *survey,
                                 peri_error *error) {
    if (!request->run_units->physical)
        return PERI_REFUSE(error,
                           "%s: the file is in physical units, but the run is in nbody units, "
                           "which have no scale; add `units: solar` to the spec",
                           request->path);
    if (request->file_units)
        return PERI_REFUSE(error, "%s: the format fixes the file's units; remove `units` here",
                           request->path);
    survey->ephemeris =
        peri_arena_alloc(&survey->catalog.arena, 1, sizeof *survey->ephemeris, error);
    if (!survey->ephemeris)
        return PERI_FAILED;
    survey->ephemeris->path = peri_arena_format(&survey->catalog.arena, error, "%s", request->path);
    return survey->ephemeris->path ? PERI_OK : PERI_FAILED;
}

void *peri_ephemeris_keep(peri_input_survey *survey, const void *items, size_t count, size_t size,
                          peri_error *error) {
    void *copy = peri_arena_alloc(&survey->catalog.arena, count, size, error);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

void peri_ephemeris_copy_name(char *name, size_t size, const char *text, size_t length) {
    for (; length > 0 && *text == ' '; length--)
        text++;
    length = length < size ? length : size - 1;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < length; i++)
        name[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    name[length] = '\0';
}

bool peri_head_has_line(const char *head, size_t count, const char *start) {
    const size_t length = strlen(start);
    bool fresh = true;
    for (size_t at = 0; at + length <= count; at++) {
        if (fresh && memcmp(head + at, start, length) == 0)
            return true;
        fresh = head[at] == '\n' || head[at] == '\r' || (fresh && head[at] == ' ');
    }
    return false;
}

static const peri_dated_state *nearest_row(const peri_ephemeris *ephemeris, double day) {
    const peri_dated_state *best = ephemeris->rows;
    for (size_t i = 1; i < ephemeris->row_count; i++)
        if (fabs(ephemeris->rows[i].day - day) < fabs(best->day - day))
            best = &ephemeris->rows[i];
    return best;
}

static void report_carry(const peri_ephemeris *ephemeris, const char *path, const peri_log *log) {
    size_t carried = 0, far = 0;
    double longest = 0;
    for (size_t i = 0; i < ephemeris->orbit_count; i++) {
        const double span = fabs(ephemeris->day - ephemeris->orbits[i].day);
        carried += span > PERI_SAME_DAY;
        far += span > long_carry;
        longest = fmax(longest, span);
    }
    if (carried > 0)
        peri_say(log, PERI_NOTE,
                 "%s: %zu of %zu bodies are carried to the epoch on two-body orbits, by up to %.6g "
                 "days",
                 path, carried, ephemeris->orbit_count, longest);
    if (far > 0)
        peri_say(log, PERI_WARNING,
                 "%s: %zu of %zu bodies are carried over more than 2 years (up to %.3g) "
                 "without the planets' pull, which leaves their places rough; where these "
                 "matter, use elements and an epoch that lie closer together",
                 path, far, ephemeris->orbit_count, longest / 365.25);
}

peri_status peri_ephemeris_set_day(peri_ephemeris *ephemeris, double day, const peri_log *log,
                                   peri_error *error) {
    const char *path = ephemeris->path;
    ephemeris->day = day;
    report_carry(ephemeris, path, log);
    if (ephemeris->row_count == 0)
        return PERI_OK;
    const double nearest = nearest_row(ephemeris, day)->day;
    if (fabs(nearest - day) <= PERI_SAME_DAY)
        return PERI_OK;
    return PERI_REFUSE(error,
                       "%s: the table has no row at the epoch, %s (JD %.15g); its nearest is at %s "
                       "(JD %.15g)",
                       path, peri_date_of(day).text, day, peri_date_of(nearest).text, nearest);
}

/* In au and days. */
static peri_state carry(const peri_minor_orbit *orbit, double day) {
    const double mu = PERI_SUN_GM * PERI_DAY * PERI_DAY / (PERI_AU * PERI_AU * PERI_AU);
    const double q = orbit->periapsis, since = orbit->since_periapsis + (day - orbit->day);
    const peri_elements elements = {q,           orbit->e,        orbit->inclination,
                                    orbit->node, orbit->argument, 0};
    return peri_state_at_phase(&elements, peri_phase_at_time(orbit->e, since * sqrt(mu / q) / q),
                               mu);
}

/* `length` and `time` are the units of the state, in SI. Returns whether it is finite. */
static bool put(const peri_columns *into, size_t i, peri_state state, double length, double time,
                const peri_units *units) {
    const double scale = length / units->length.si;
    const peri_vec3 x = peri_scale(scale, state.x);
    const peri_vec3 v = peri_scale(scale * (units->time.si / time), state.v);
    peri_put(into->x, i, x);
    peri_put(into->v, i, v);
    into->mass[i] = 0;
    return isfinite(peri_norm(x) + peri_norm(v));
}

static bool read_target(const peri_ephemeris *ephemeris, const peri_units *units,
                        const peri_columns *into) {
    const bool finite = put(into, 0, nearest_row(ephemeris, ephemeris->day)->state,
                            ephemeris->length, ephemeris->time, units);
    const double length = units->length.si, time = units->time.si;
    if (peri_given(ephemeris->gm))
        into->mass[0] = ephemeris->gm * (time / length) * (time / length) / length / units->G;
    if (into->radius && peri_given(ephemeris->radius))
        into->radius[0] = ephemeris->radius / length;
    return finite && isfinite(into->mass[0] + peri_radius_of(into, 0));
}

peri_status peri_ephemeris_read(const peri_input_request *request, const peri_input_survey *survey,
                                const peri_columns into[2], peri_error *error) {
    const peri_ephemeris *ephemeris = survey->ephemeris;
    const peri_role role = survey->count[PERI_HEAVY] ? PERI_HEAVY : PERI_LIGHT;
    const peri_columns *columns = &into[role];
    const size_t first = request->skipped[role];
    const size_t orbits = ephemeris->orbit_count ? columns->count : 0;
    bool finite = !ephemeris->row_count || columns->count == 0 ||
                  read_target(ephemeris, request->run_units, columns);
#pragma omp parallel for reduction(&& : finite) if (orbits >= PARALLEL_ORBITS)
    for (size_t i = 0; i < orbits; i++)
        finite = put(columns, i, carry(&ephemeris->orbits[first + i], ephemeris->day), PERI_AU,
                     PERI_DAY, request->run_units) &&
                 finite;
    if (finite)
        return PERI_OK;
    return PERI_REFUSE(error, "%s: its numbers overflow in the run's units; check the file",
                       request->path);
}

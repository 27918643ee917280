/* The attributes of a GADGET-style file, in the spellings of GADGET, AREPO, GIZMO and SWIFT. */
#include "io/gadget.h"
#include "io/snapshot.h"

#include <stdio.h>

static const char *const places[] = {"Header", "Units", "Parameters"};

static const struct {
    const char *length, *mass, *pace; /* in cm, g, and cm/s or s */
    bool pace_is_time;
} spellings[] = {
    {"UnitLength_in_cm", "UnitMass_in_g", "UnitVelocity_in_cm_per_s", false},
    {"UnitLength_In_CGS", "UnitMass_In_CGS", "UnitVelocity_In_CGS", false},
    {"Unit length in cgs (U_L)", "Unit mass in cgs (U_M)", "Unit time in cgs (U_t)", true},
};

static double find_number(peri_h5 *file, const char *name, double fallback) {
    for (size_t i = 0; i < PERI_COUNT_OF(places); i++) {
        double values[PERI_H5_MOST_NUMBERS];
        if (peri_h5_get_numbers(file, places[i], name, values))
            return values[0];
    }
    return fallback;
}

static bool is_unit(double size) {
    return size > 0 && isfinite(size);
}

static bool find_units(peri_h5 *file, peri_input_scale *si) {
    for (size_t i = 0; i < PERI_COUNT_OF(spellings); i++) {
        const double length = find_number(file, spellings[i].length, 0);
        const double mass = find_number(file, spellings[i].mass, 0);
        const double pace = find_number(file, spellings[i].pace, 0);
        if (length == 0 && mass == 0 && pace == 0)
            continue;
        if (!is_unit(length) || !is_unit(mass) || !is_unit(pace))
            peri_h5_fail(file,
                         "its units are incomplete: \"%s\" is %g, \"%s\" is %g and \"%s\" is %g; "
                         "give the file's units in the spec",
                         spellings[i].length, length, spellings[i].mass, mass, spellings[i].pace,
                         pace);
        const double speed = spellings[i].pace_is_time ? length / pace : pace;
        *si = (peri_input_scale){length / 100, mass / 1000, speed / 100};
        return true;
    }
    return false;
}

static bool is_cosmological(peri_h5 *file) {
    const double flag = find_number(file, "ComovingIntegrationOn",
                                    peri_h5_get_number(file, "Cosmology", "Cosmological run", -1));
    if (flag >= 0)
        return flag > 0;
    const double matter = find_number(file, "Omega0", find_number(file, "Omega_Matter", 0));
    return find_number(file, "Redshift", 0) > 0 ||
           (matter > 0 && find_number(file, "BoxSize", 0) > 0);
}

static void warn_of_cosmology(peri_h5 *file, const peri_input_request *request, bool has_units) {
    const double h = find_number(file, "HubbleParam", 1);
    if (is_cosmological(file))
        peri_say(request->log, PERI_WARNING,
                 "%s: the file looks cosmological; its comoving coordinates and velocities are "
                 "taken as they stand, with no factors of a or h, no expansion and no periodic box",
                 request->path);
    else if (has_units && h > 0 && h != 1)
        peri_say(request->log, PERI_WARNING,
                 "%s: HubbleParam is %g, but lengths and masses are not divided by it; if they "
                 "should be, give the file's units in the spec",
                 request->path, h);
    const double box = find_number(file, "BoxSize", 0);
    if (box > 0 && !is_cosmological(file))
        peri_say(request->log, PERI_NOTE,
                 "%s: BoxSize is %g, but space is open here: there are no periodic images, and a "
                 "body that crosses an edge of the box stays in pieces",
                 request->path, box);
}

static void describe_units(peri_gadget_header *header, const peri_input_request *request,
                           const peri_input_scale *stated) {
    const bool converted = request->run_units->physical;
    if (stated)
        (void)snprintf(header->units, sizeof header->units,
                       "the file's, %g cm, %g g and %g cm/s, %s", 100 * stated->length,
                       1000 * stated->mass, 100 * stated->speed,
                       converted ? "converted" : "not converted");
    else
        (void)snprintf(header->units, sizeof header->units, "%s",
                       request->file_units ? "as given in the spec"
                                           : "none in the file, so the run's");
}

static double stated_total(peri_h5 *file, uint64_t types) {
    double low[PERI_H5_MOST_NUMBERS] = {0}, high[PERI_H5_MOST_NUMBERS] = {0}, total = 0;
    const size_t count = peri_h5_get_numbers(file, "Header", "NumPart_Total", low);
    peri_h5_get_numbers(file, "Header", "NumPart_Total_HighWord", high);
    for (size_t i = 0; i < count; i++)
        if (peri_gadget_is_chosen(types, (int)i))
            total += low[i] + (low[i] < 0x1p32 ? high[i] * 0x1p32 : 0);
    return total;
}

peri_gadget_header peri_gadget_read_header(peri_h5 *file, const peri_input_request *request) {
    const double format = peri_h5_get_number(file, "Periapse", "format_version", 0);
    if (format > PERI_SNAPSHOT_FORMAT)
        peri_h5_fail(file,
                     "the snapshot has format version %g, and this Periapse reads up to %d; "
                     "use a newer one",
                     format, PERI_SNAPSHOT_FORMAT);
    peri_gadget_header header = {.ours = format > 0, .total = stated_total(file, request->types)};
    header.time = peri_h5_get_number(file, "Header", "Time", 0);
    header.files = peri_h5_get_number(file, "Header", "NumFilesPerSnapshot", 0);

    peri_input_scale si;
    const bool scale_free = header.ours && peri_h5_text_equals(file, "Periapse", "units", "nbody");
    const bool has_units = !request->file_units && !scale_free && find_units(file, &si);
    if (!peri_h5_ok(file))
        return header;
    if (scale_free && !request->run_units->physical && !request->file_units)
        header.scale = (peri_input_scale){1, 1, 1};
    else
        header.scale = peri_input_conversion(request, has_units ? &si : NULL);
    describe_units(&header, request, has_units ? &si : NULL);
    warn_of_cosmology(file, request, has_units);
    if (header.ours || header.time != 0)
        peri_say(request->log, PERI_NOTE,
                 "%s: the snapshot is of time %.15g in its own units; the run starts at time.start",
                 request->path, header.time);
    return header;
}

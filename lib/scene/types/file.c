/* The scene type `file`: particles from a table, a snapshot or an ephemeris. */
#include "scene/division.h"
#include "scene/file_report.h"
#include "scene/placement/circular.h"
#include "scene/placement/sky.h"
#include "scene/samples.h"
#include "scene/solar_system/solar_system.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

typedef struct file_config {
    PERI_SAMPLES_MEMBERS;
    const char *path;
    int format;
    const peri_units *units;
    peri_texts types, light_types;
    double scale_factor, hubble_param;
    peri_texts columns;
    int decimal;
    peri_texts around;
    int64_t first;
    double max_magnitude;
} file_config;

static const char *const decimal_names[] = {"point", "comma", NULL};

static const peri_param params[] = {
    {PERI_KEY(PATH, file_config, path), .required = true,
     .sets_sky = true, /* no table has an orbit's distance */
     .doc = "The file to read, relative to the spec."},
    {PERI_KEY(OPTION, file_config, format), .options = peri_input_format_names,
     .doc = "Default: detected from the file."},
    {PERI_KEY(UNITS, file_config, units),
     .doc = "The units of the file's numbers. Default: those that it records, else the run's."},
    {PERI_KEY(TEXTS, file_config, types), .doc = "The particle types to read from a GADGET-style "
                                                 "or tipsy file, as in [1, 4]. Default: all."},
    {PERI_KEY(TEXTS, file_config, light_types),
     .doc = "Those of its types that are light. Default: none."},
    {PERI_KEY(REAL, file_config, scale_factor), .range = PERI_POSITIVE,
     .doc = "The a that makes a comoving snapshot physical; 1 for none. Default: the file's."},
    {PERI_KEY(REAL, file_config, hubble_param), .range = PERI_POSITIVE,
     .doc = "The h that a snapshot's lengths and masses are divided by; 1 for none. Default: the "
            "file's, if it states that they include 1 / h."},
    {PERI_KEY(TEXTS, file_config, columns),
     .doc = "Names every column of a table, as in [skip, mass, x, y, z, vx, vy, vz], in place of "
            "its header."},
    {PERI_KEY(OPTION, file_config, decimal), .options = decimal_names,
     .doc = "The decimal mark of a table. Default: detected from its numbers."},
    {PERI_KEY(TEXTS, file_config, around),
     .doc =
         "The body, or the list of groups, to which the file's orbits or positions are relative."},
    {PERI_KEY(INTEGER, file_config, first), .range = PERI_POSITIVE,
     .doc = "Takes only the first so many bodies from a file of the Minor Planet Center."},
    {PERI_KEY(REAL, file_config, max_magnitude),
     .doc = "Takes only those of its bodies whose absolute magnitude H is at most this."},
    PERI_SAMPLES_PARAMS(file_config),
    {0},
};

extern const peri_scene_kind peri_scene_file;

enum { TYPES = 64 };

/* The bit of a GADGET particle type, written as "1" or "PartType1"; 0 for any other word. */
static uint64_t bit_of(const char *word) {
    static const char prefix[] = "PartType";
    if (strncasecmp(word, prefix, strlen(prefix)) == 0)
        word += strlen(prefix);
    char *end;
    const unsigned long type = strtoul(word, &end, 10);
    return isdigit((unsigned char)*word) && !*end && type < TYPES ? (uint64_t)1 << type : 0;
}

static uint64_t part_types(peri_texts listed) {
    uint64_t bits = 0;
    for (size_t i = 0; i < listed.count; i++)
        bits |= bit_of(listed.items[i]);
    return bits;
}

static peri_status check_part_types(const peri_entry *entry, peri_error *error) {
    const file_config *config = entry->config;
    const peri_texts types = config->types, light_types = config->light_types;
    const peri_texts lists[] = {types, light_types};
    for (int k = 0; k < 2; k++)
        for (size_t i = 0; i < lists[k].count; i++)
            if (!bit_of(lists[k].items[i]))
                return PERI_REJECT(
                    error, entry->origin, k ? "light_types" : "types",
                    "\"%s\" is no particle type; write its number, as in 1 or PartType1",
                    lists[k].items[i]);
    if (types.items && types.count == 0)
        return PERI_REJECT(error, entry->origin, "types",
                           "the list is empty; name a type, or remove the key to read all");
    if (light_types.count && entry->common->role >= 0)
        return PERI_REJECT(error, entry->origin, "light_types",
                           "`role` sets the role of every type; remove one of the two");
    for (size_t i = 0; types.items && i < light_types.count; i++)
        if (!(part_types(types) & bit_of(light_types.items[i])))
            return PERI_REJECT(error, entry->origin, "light_types",
                               "%s is not among `types`; add it there, or remove it here",
                               light_types.items[i]);
    return PERI_OK;
}

static double or_zero(double value) {
    return peri_given(value) ? value : 0;
}

/* The G that a group of type `file` states, in the run's units. Otherwise NaN. */
static double stated_G(const peri_method *group, const peri_units *units) {
    if (group->kind != &peri_scene_file.kind)
        return NAN;
    const file_config *config = group->config;
    return peri_input_G(&(peri_input_request){.path = config->path,
                                              .file_units = config->units,
                                              .run_units = units,
                                              .scale_factor = or_zero(config->scale_factor),
                                              .hubble_param = or_zero(config->hubble_param)});
}

static bool differ(double a, double b) {
    return fabs(a - b) > 1e-12 * fabs(b);
}

peri_status peri_scene_choose_G(const peri_methods *groups, const peri_units *units, double *G,
                                const peri_log *log, peri_error *error) {
    const char *first = NULL;
    double chosen = *G;
    for (size_t i = 0; i < groups->count; i++) {
        const peri_method *group = &groups->items[i];
        const double stated = stated_G(group, units);
        if (!peri_given(stated))
            continue;
        if (!peri_given(chosen)) {
            first = group->origin->path;
            chosen = stated;
        }
        if (differ(stated, chosen) && first)
            return PERI_REJECT(error, group->origin, "path",
                               "the file's G is %.15g, but that of %s is %.15g; give `G` in the "
                               "spec",
                               stated, first, chosen);
        if (differ(stated, chosen))
            peri_logf(log, PERI_NOTE, "G is %.15g as the spec says, and not the %.15g of %s",
                      chosen, stated, group->origin->path);
    }
    if (first && chosen != units->G) {
        *G = chosen;
        peri_logf(log, PERI_NOTE, "G is %.15g, as the file of %s states", chosen, first);
    }
    return PERI_OK;
}

/* Refuses to reset the time silently if the forces depend on it. */
static peri_status check_time(const peri_entry *entry, peri_error *error) {
    const peri_scene_settings *settings = entry->settings;
    const double time = entry->input->time;
    if (!differ(settings->start, time))
        return PERI_OK;
    if (settings->forces_vary && !peri_origin_has(settings->time_origin, "start"))
        return PERI_REJECT(error, entry->origin, "path",
                           "the snapshot is of time %.15g, and the fields depend on time; set "
                           "time.start to that to go on, or to 0 to start them anew",
                           time);
    if (time != 0)
        peri_logf(settings->log, PERI_NOTE,
                  "the snapshot \"%s\" is of time %.15g; the run starts at time.start",
                  entry->common->name, time);
    return PERI_OK;
}

/* The host's mass in solar masses. A table is inspected before the hosts are filled, so this uses
 * the spec. */
static double suns_of_host(const peri_entry *entry) {
    const peri_texts around = ((const file_config *)entry->config)->around;
    const peri_entry *host = around.count ? peri_build_find(entry->build, around.items[0]) : NULL;
    const peri_units *units = entry->settings->units;
    if (!host || !units->physical)
        return NAN;
    if (!peri_given(host->common->mass) && host->input && peri_horizons_target(host))
        return peri_ephemeris_of(host)->gm / PERI_SUN_GM;
    return entry->settings->law->G * host->common->mass * units->mass.si *
           peri_units_si(units, PERI_GRAVITATIONAL_CONSTANT) / PERI_SUN_GM;
}

static const char *own_system(const peri_entry *entry) {
    const peri_texts around = ((const file_config *)entry->config)->around;
    if (peri_origin_has(entry->origin, "axis") || entry->common->enter)
        return "the group has `axis` or `enter`";
    if (around.count == 0)
        return NULL;
    const peri_entry *host = peri_build_find(entry->build, around.items[0]);
    const peri_sky_body *body = host && host->input ? peri_horizons_target(host) : NULL;
    if (around.count > 1 || (body ? body->id != PERI_SUN : strcasecmp(around.items[0], "sun") != 0))
        return "`around` does not name the Sun";
    return fabs(suns_of_host(entry) - 1) > 1e-4 ? "the mass of its host is not 1 Msun" : NULL;
}

static peri_input_request request_of(const peri_entry *entry) {
    const file_config *config = entry->config;
    return (peri_input_request){
        .path = config->path,
        .format = config->format,
        .types = part_types(config->types),
        .light_types = part_types(config->light_types),
        .scale_factor = or_zero(config->scale_factor),
        .hubble_param = or_zero(config->hubble_param),
        .has_G = peri_origin_has(entry->settings->origin, "G"),
        .first = config->first > 0 ? (size_t)config->first : 0,
        .max_magnitude = peri_given(config->max_magnitude) ? &config->max_magnitude : NULL,
        .file_units = config->units,
        .run_units = entry->settings->units,
        .sky = entry->settings->sky,
        .G = entry->settings->law->G,
        .time = peri_entry_time(entry),
        .host_gm = entry->settings->law->G * entry->host.mass,
        .log = entry->settings->log,
        .comm = entry->settings->comm,
        .columns = config->columns,
        .softened_name = entry->common->softening == PERI_WORD ? entry->common->name : NULL,
        .offers_softening =
            entry->settings->chooses_softening && !peri_given(entry->common->softening),
        .samples = entry->samples,
        .properties = entry->settings->properties,
        .decimal_mark = (char)(config->decimal < 0 ? '\0' : ".,"[config->decimal]),
        .has_host = config->around.count > 0,
        .host_suns = suns_of_host(entry),
        .own_system = own_system(entry),
        .has_role = entry->common->role >= 0,
        .has_mass = peri_given(entry->common->mass),
        .role = entry->common->role == PERI_LIGHT ? PERI_LIGHT : PERI_HEAVY,
        .mass = entry->common->mass};
}

/* Prefixes an error in the file with its place in the spec. */
static peri_status located(const peri_entry *entry, peri_status status, peri_error *error) {
    if (status == PERI_BAD_INPUT)
        peri_error_at(error, entry->origin, "path", "%s", error->message);
    return status;
}

static peri_status adopt_host(peri_entry *entry, peri_error *error) {
    const file_config *config = entry->config;
    const peri_entry_config *common = entry->common;
    if (config->around.count == 0)
        return PERI_OK;
    const char *rival = common->orbit                    ? "orbit"
                        : common->circular               ? "circular"
                        : peri_given(common->position.x) ? "position"
                        : peri_given(common->velocity.x) ? "velocity"
                                                         : NULL;
    if (rival)
        return PERI_REJECT(error, entry->origin, rival,
                           "`around` places the group too; remove one");
    entry->around = config->around;
    entry->around_origin = entry->origin;
    return PERI_OK;
}

static peri_status plan(peri_entry *entry, peri_error *error) {
    PERI_TRY(adopt_host(entry, error));
    const file_config *config = entry->config;
    PERI_TRY(
        peri_entry_plan_samples(entry, config->samples, config->errors, config->covariance, error));
    peri_input_request request = request_of(entry);
    size_t redrawn = 0;
    request.redrawn = &redrawn;
    PERI_TRY(check_part_types(entry, error));
    peri_input_info *input = peri_arena_alloc(entry->build->arena, 1, sizeof *input, error);
    PERI_NEED(input);
    const peri_status status = peri_input_inspect(&request, input, error);
    entry->parts = input->catalog; /* which the entry now owns */
    PERI_TRY(located(entry, status, error));
    entry->input = input;
    PERI_TRY(check_time(entry, error));
    entry->count_key = entry->samples ? "samples" : "path";
    entry->has_ids = input->has_ids;
    entry->has_radius = input->has_radius;
    entry->has_spin = input->has_spin;
    entry->has_shapes = input->catalog.hull_count > 0;
    const int imposed = entry->common->role;
    for (int stated = PERI_HEAVY; stated <= PERI_LIGHT; stated++)
        entry->count[imposed >= 0 ? imposed : stated] += input->count[stated];
    for (size_t k = 0; imposed >= 0 && k < entry->parts.group_count; k++) {
        entry->parts.groups[k].hosted = false;
        if (imposed == PERI_LIGHT)
            entry->parts.groups[k].around_count = 0;
    }
    peri_entry_review_samples(entry, redrawn);
    return input->ephemeris ? peri_solar_plan(entry, error) : PERI_OK;
}

/* If there are heavy particles, the total is theirs alone, since light ones must not change any bit
 * of them. */
static peri_status rescale_masses(const peri_entry *entry, peri_error *error) {
    const peri_role counted = entry->count[PERI_HEAVY] ? PERI_HEAVY : PERI_LIGHT;
    const double total = peri_division_mass(entry, counted, &entry->columns[counted]);
    const double wanted = entry->common->mass * (double)peri_entry_copies(entry);
    if (wanted == total)
        return PERI_OK;
    if (!(total > 0 && isfinite(total)))
        return PERI_REJECT(error, entry->origin, "mass",
                           "the file's masses add up to %g, which cannot be scaled to %g; fix "
                           "them or remove this key",
                           total, wanted);
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        for (size_t i = 0; i < entry->columns[role].count; i++)
            entry->columns[role].mass[i] = entry->columns[role].mass[i] / total * wanted;
    return PERI_OK;
}

/* Where the file's particles of each role go, as far as this rank holds them. */
static void find_rows(const peri_entry *entry, peri_columns into[2], size_t skipped[2],
                      peri_role roles[2]) {
    const size_t *count = entry->input->count;
    const bool imposed = entry->common->role >= 0;
    for (peri_role stated = PERI_HEAVY; stated <= PERI_LIGHT; stated++) {
        const peri_role role = imposed ? (peri_role)entry->common->role : stated;
        const peri_portion members = {imposed && stated == PERI_LIGHT ? count[PERI_HEAVY] : 0,
                                      count[stated]};
        const peri_portion held = {entry->first[role], entry->columns[role].count};
        const peri_portion rows = peri_portion_within(members, held);
        into[stated] = peri_columns_slice(&entry->columns[role], rows.first, rows.count);
        skipped[stated] = peri_portion_within(held, members).first;
        roles[stated] = role;
    }
}

static peri_status fill(peri_entry *entry, peri_error *error) {
    peri_input_request request = request_of(entry);
    const peri_input_info *input = entry->input;
    peri_columns into[2];
    peri_role roles[2];
    find_rows(entry, into, request.skipped, roles);
    if (input->has_elements && request.has_host)
        PERI_TRY(peri_check_attraction(entry->settings->law, entry->host.mass, entry->origin,
                                       "around", error));
    if (input->ephemeris)
        peri_solar_set_centre_mass(entry);
    /* Of the errors that the ranks find, the first in the whole file is reported. */
    size_t progress = 0, redrawn = 0;
    request.progress = &progress;
    request.redrawn = &redrawn;
    const peri_status status = located(entry, peri_input_read(&request, input, into, error), error);
    PERI_TRY(peri_division_first_error(entry->build, status, progress, error));
    if (entry->samples)
        peri_entry_review_samples(entry,
                                  peri_comm_total(peri_division_comm(entry, PERI_LIGHT), redrawn));
    if (input->on_sky)
        PERI_TRY(peri_move_to_galaxy(entry));
    peri_report_particles(entry, request.path, into, roles);
    if (input->ephemeris) {
        peri_solar_finish(entry);
        return PERI_OK;
    }
    return peri_given(entry->common->mass) ? rescale_masses(entry, error) : PERI_OK;
}

static const char *const without[] = {"masses", NULL};

const peri_scene_kind peri_scene_file = {
    .kind = {.name = "file",
             .doc = "Particles from a table, a GADGET-style or tipsy snapshot, a JPL Horizons "
                    "response, a Minor Planet Center list or Mercury6 input. Periapse's own "
                    "snapshots keep their roles, groups, names, softening, spins, shapes and date.",
             .table = {PERI_TABLE(file_config, params)},
             .without = without},
    .plan = plan,
    .fill = fill,
};

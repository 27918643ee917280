/* Preserves the precision of a scene that is far from the origin, or moves fast. */
#include "scene/division.h"

#include "force/terms/fields/field.h"
#include "model/copies.h"
#include "model/many.h"

/* A scene gets its own origin beyond these multiples of its size and of its internal speeds. With
 * `recenter`, which must lose no digit, the last serves for both. */
#define FAR 1024.0
#define FAST 32.0
#define OFF_CENTRE 4.0

/* The largest rounding error, relative to the distance from a source. */
#define MOST_ROUNDING 1e-6
#define HARMLESS 1e-5 /* for a place that was drawn at random */
enum { SAMPLE = 16 }; /* members of each entry */

typedef struct extent {
    peri_state centre; /* the heaviest particle */
    double mass, size, speed;
} extent;

/* Light particles are ignored, since they must not change any bit of the heavy ones. */
static extent extent_of(const peri_build *build) {
    const peri_columns *heavy = &build->particles->heavy;
    extent found = {.centre = peri_heaviest_particle(heavy).state};
    found.mass = peri_total_mass(heavy);
    double farthest[2] = {peri_farthest(heavy->x, heavy->count, found.centre.x),
                          peri_farthest(heavy->v, heavy->count, found.centre.v)};
    peri_comm_max(heavy->comm, farthest, 2);
    found.size = farthest[0];
    found.speed = farthest[1];
    const double circular = sqrt(fabs(build->settings->law->G) * found.mass / found.size);
    found.speed = found.size > 0 ? peri_max(found.speed, circular) : 1;
    found.size = found.size > 0 ? found.size : 1; /* a lone body has only the units to go by */
    return found;
}

/* Subtracting a component that is this large from those of the heavy particles is exact. */
static peri_vec3 beyond(peri_vec3 a, double least) {
    return (peri_vec3){fabs(a.x) > least ? a.x : 0, fabs(a.y) > least ? a.y : 0,
                       fabs(a.z) > least ? a.z : 0};
}

peri_state peri_build_choose_zero(const peri_build *build) {
    const peri_scene_settings *settings = build->settings;
    const bool movable = settings->recenter || (settings->frame_origin && settings->interacting);
    if (!movable || peri_fields_centre(&settings->fields))
        return (peri_state){0};
    const extent scene = extent_of(build);
    if (scene.mass == 0)
        return (peri_state){0};
    if (settings->recenter)
        return (peri_state){beyond(scene.centre.x, OFF_CENTRE * scene.size),
                            beyond(scene.centre.v, OFF_CENTRE * scene.speed)};
    return (peri_state){beyond(scene.centre.x, FAR * scene.size),
                        beyond(scene.centre.v, FAST * scene.speed)};
}

/* How many of the rows that this rank holds are among the entry's first members. */
static size_t sampled(const peri_entry *entry, peri_role role) {
    const size_t wanted = entry->first[role] < SAMPLE ? SAMPLE - entry->first[role] : 0;
    return entry->columns[role].count < wanted ? entry->columns[role].count : wanted;
}

/* The first heavy members of all entries, from all ranks. */
typedef struct sources {
    size_t count;
    peri_vec3 *items;
} sources;

static void free_sources(sources *self) {
    peri_free(self->items);
}

static peri_status sample_sources(const peri_build *build, sources *self) {
    PERI_NEED(self->items = peri_alloc(build->count, SAMPLE * sizeof *self->items, build->error));
    if (!build->settings->interacting)
        return PERI_OK;
    FOR_EACH_ENTRY (entry, build)
        for (size_t i = 0; i < sampled(entry, PERI_HEAVY); i++)
            if (entry->columns[PERI_HEAVY].mass[i] > 0)
                self->items[self->count++] = peri_get(entry->columns[PERI_HEAVY].x, i);
    const peri_vec3 *all = peri_comm_allgather(build->particles->heavy.comm, self->items,
                                               self->count, sizeof *all, &self->count);
    memmove(self->items, all, self->count * sizeof *all);
    return PERI_OK;
}

static double nearer(double squared, peri_vec3 a, peri_vec3 b) {
    const peri_vec3 d = peri_sub(a, b);
    return peri_dot(d, d) > 0 ? peri_min(squared, peri_dot(d, d)) : squared;
}

/* The distance to the nearest source of gravity, but at least the softening. */
static double distance_to_source(const peri_build *build, const sources *heavy, peri_vec3 x) {
    const peri_scene_settings *settings = build->settings;
    double squared = INFINITY;
    for (size_t k = 0; k < heavy->count; k++)
        squared = nearer(squared, x, heavy->items[k]);
    for (size_t k = 0; k < settings->fields.count; k++)
        if (peri_field_centre(&settings->fields.items[k]))
            squared = nearer(squared, x, *peri_field_centre(&settings->fields.items[k]));
    return peri_max(sqrt(squared), settings->law->softening);
}

static peri_status check_samples(const peri_build *build, const sources *heavy, size_t *progress) {
    FOR_EACH_ENTRY (entry, build)
        for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++, ++*progress)
            for (size_t i = 0; i < sampled(entry, role); i++) {
                const peri_vec3 x = peri_get(entry->columns[role].x, i);
                const double far = peri_max(fabs(x.x), peri_max(fabs(x.y), fabs(x.z)));
                const double rounding = 0x1p-53 * far,
                             distance = distance_to_source(build, heavy, x);
                if (rounding > MOST_ROUNDING * distance)
                    return PERI_REJECT(
                        build->error, entry->origin, NULL,
                        "it stands %.3g from the origin, where rounding moves a position by "
                        "%.2g, and only %.3g from what pulls it; move that system to the origin "
                        "with `position` or `recenter: true`, and run systems that are so far "
                        "apart separately",
                        far, rounding, distance);
            }
    return PERI_OK;
}

peri_status peri_build_check_rounding(const peri_build *build) {
    PERI_SCOPED(free_sources) sources heavy = {0};
    PERI_TRY(sample_sources(build, &heavy));
    size_t progress = 0;
    const peri_status status = check_samples(build, &heavy, &progress);
    return peri_division_first_error(build, status, progress, build->error);
}

static double least_heavy_distance(const peri_build *build, const sources *heavy) {
    double least = INFINITY;
    FOR_EACH_ENTRY (entry, build)
        for (size_t i = 0; i < sampled(entry, PERI_HEAVY); i++)
            least = peri_min(
                least, distance_to_source(build, heavy, peri_get(entry->columns[PERI_HEAVY].x, i)));
    least = peri_comm_min(build->particles->heavy.comm, least);
    return isfinite(least) ? least : 0;
}

peri_status peri_build_round_regions(const peri_build *build) {
    const peri_vec3 zero = build->zero.x;
    if (peri_norm(zero) == 0)
        return PERI_OK;
    PERI_SCOPED(free_sources) sources heavy = {0};
    PERI_TRY(sample_sources(build, &heavy));
    if (0x1p-53 * peri_norm(zero) > HARMLESS * least_heavy_distance(build, &heavy))
        return PERI_OK;
    FOR_EACH_ENTRY (entry, build) {
        const bool scattered = entry->kind->only_scatter && entry->host_count == 0;
        for (peri_role role = PERI_HEAVY; scattered && role <= PERI_LIGHT; role++) {
            const peri_columns *columns = &entry->columns[role];
            for (size_t i = 0; i < columns->count; i++)
                peri_put(columns->x, i, peri_sub(peri_add(peri_get(columns->x, i), zero), zero));
        }
    }
    return PERI_OK;
}

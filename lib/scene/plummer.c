/* Plummer's sphere, sampled from its isotropic distribution function. */
#include "scene/entry.h"

/* Without the outermost thousandth of the mass, no particle starts beyond 39 scale radii. */
#define SAMPLED_MASS 0.999
/* Just above the peak of q^2 (1 - q^2)^3.5, which is 0.0922. */
#define DENSITY_BOUND 0.093

enum { DRAW_RADIUS, DRAW_PLACE, DRAW_HEADING = DRAW_PLACE + 2, DRAW_SPEED = DRAW_HEADING + 2 };

typedef struct plummer_config {
    const peri_origin *origin;
    int64_t count;
    double scale;
} plummer_config;

static const peri_param params[] = {
    {PERI_KEY(INTEGER, plummer_config, count), .range = PERI_NON_NEGATIVE, .fallback = "1000",
     .doc = "Number of particles."},
    {PERI_KEY(REAL, plummer_config, scale), .dimension = PERI_LENGTH, .range = PERI_POSITIVE,
     .fallback = "1", .doc = "Scale radius. Half of the mass lies within 1.305 of it."},
    {0},
};

static peri_status plan(peri_entry *entry, peri_arena *arena, peri_error *error) {
    (void)arena;
    (void)error;
    const plummer_config *config = entry->config;
    peri_entry_plan_members(entry, config->count, 1);
    return PERI_OK;
}

typedef struct sampler {
    double scale, gm;
    peri_stream stream;
} sampler;

static double fraction_of_escape_speed(peri_stream stream, size_t index) {
    for (uint64_t draw = DRAW_SPEED;; draw += 2) {
        const double q = peri_uniform(stream, index, draw), rest = 1 - q * q;
        const double density = q * q * rest * rest * rest * sqrt(rest);
        if (DENSITY_BOUND * peri_uniform(stream, index, draw + 1) < density)
            return q;
    }
}

static peri_state make_member(const void *context, size_t index) {
    const sampler *from = context;
    /* The mass within r is the cube of r / sqrt(r^2 + scale^2). */
    const double sine = cbrt(SAMPLED_MASS * peri_uniform(from->stream, index, DRAW_RADIUS));
    const double softened = from->scale / sqrt(1 - sine * sine);
    const double speed =
        sqrt(2 * from->gm / softened) * fraction_of_escape_speed(from->stream, index);
    return (peri_state){
        peri_scale(sine * softened, peri_random_direction(from->stream, index, DRAW_PLACE)),
        peri_scale(speed, peri_random_direction(from->stream, index, DRAW_HEADING))};
}

static peri_status fill(peri_entry *entry, peri_error *error) {
    const plummer_config *config = entry->config;
    sampler from = {.scale = config->scale, .stream = entry->stream};
    PERI_TRY(peri_entry_self_gravity(entry, &from.gm, error));
    peri_entry_make_members(entry, make_member, &from);
    /* Light members are left as drawn: none may depend on another. */
    peri_state centre;
    (void)peri_barycentre(&entry->columns[PERI_HEAVY], &centre);
    peri_move_members(&entry->columns[PERI_HEAVY], centre, (peri_state){0});
    return PERI_OK;
}

const peri_scene_kind peri_scene_plummer = {
    .kind = {.name = "plummer",
             .doc = "A Plummer sphere of equal particles, in equilibrium under its own mass.",
             .table = {PERI_TABLE(plummer_config, params)},
             .preset = "{force: {softening: 0.05}, time: {end: 20, step: 0.02}}"},
    .plan = plan,
    .fill = fill,
};

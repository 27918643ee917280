#include "scene/entry.h"

enum { BODIES = 3 };

static peri_status plan(peri_entry *entry, peri_arena *arena, peri_error *error) {
    peri_entry_plan_members(entry, BODIES, BODIES);
    for (unsigned id = 1; id <= BODIES; id++) {
        const char *name = peri_arena_format(arena, error, "%s-%u", entry->common->name, id);
        if (!name)
            return PERI_FAILED;
        PERI_TRY(peri_catalog_add_label(&entry->parts, id, name, error));
    }
    return PERI_OK;
}

/* Li and Liao's initial conditions, which hold for G m = 1. */
static peri_state make_body(const void *context, size_t index) {
    static const double places[BODIES] = {-1, 1, 0}, shares[BODIES] = {1, 1, -2};
    const double speed = *(const double *)context * shares[index];
    return (peri_state){{places[index], 0, 0}, {speed * 0.3471168881, speed * 0.5327249454, 0}};
}

static peri_status fill(peri_entry *entry, peri_error *error) {
    double gm;
    PERI_TRY(peri_entry_self_gravity(entry, &gm, error));
    const double speed = sqrt(gm / BODIES);
    peri_entry_make_members(entry, make_body, &speed);
    return PERI_OK;
}

const peri_scene_kind peri_scene_figure_eight = {
    .kind = {.name = "figure-eight",
             .doc = "Three equal masses, NAME-1 to NAME-3, that chase each other along a figure "
                    "eight. The period is 6.3259139829 / sqrt(G mass / 3).",
             .preset = "time: {end: 6.3259139829, step: 0.001}"},
    .plan = plan,
    .fill = fill,
};

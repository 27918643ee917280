#include "sim/orbit_summary.h"

#include "force/terms/fields/field.h"
#include "kernel/field/extremes.h"

static const peri_dataset columns[PERI_ORBIT_COLUMNS] = {
    [PERI_PERICENTRE] = {.name = "Pericentre", .dimension = PERI_LENGTH},
    [PERI_APOCENTRE] = {.name = "Apocentre", .dimension = PERI_LENGTH},
    [PERI_MAX_HEIGHT] = {.name = "MaxHeight", .dimension = PERI_LENGTH},
    [PERI_TURNING_POINTS] = {.name = "TurningPoints", .dimension = PERI_NUMBER}};

static bool is_wanted(const peri_simulation *sim) {
    return sim->config->output->fields & PERI_FIELD_ORBIT;
}

bool peri_orbit_centre(const peri_simulation *sim, const peri_columns *heavy,
                       peri_kinematics *centre) {
    const peri_field_config *first = peri_fields_first(&sim->config->fields);
    if (!first || !first->follows) {
        *centre = (peri_kinematics){.x = first ? first->position : (peri_vec3){0}};
        return first;
    }
    if (!heavy)
        return false;
    peri_followed room;
    const peri_columns *bodies = peri_followed_bodies(&room, &sim->gravity.terms.moving, heavy);
    const size_t row = peri_fields_body(&sim->gravity, bodies);
    if (row != PERI_NO_ROW)
        *centre = peri_kinematics_of(bodies, row);
    return row != PERI_NO_ROW;
}

static bool find_centre(const peri_simulation *sim, const peri_step_interval *heavy,
                        peri_ends *centre) {
    return peri_orbit_centre(sim, heavy ? heavy->before : NULL, &centre->before) &&
           peri_orbit_centre(sim, heavy ? heavy->after : NULL, &centre->after);
}

static void prepare(void *context, const peri_step_interval *heavy) {
    peri_simulation *sim = context;
    if (heavy->after->comm)
        sim->has_orbit_centre = find_centre(sim, heavy, &sim->orbit_centre);
}

static void update(const peri_simulation *sim, peri_extremes_request *request,
                   const peri_step_interval *heavy) {
    peri_ends *centre = &request->centre;
    *centre = sim->orbit_centre;
    if (heavy && heavy->after->comm ? !sim->has_orbit_centre : !find_centre(sim, heavy, centre))
        return;
    request->centre_moves = peri_norm(centre->before.v) + peri_norm(centre->after.v) > 0;
    request->column = sim->orbit_column;
    request->time = heavy ? heavy->time : 0;
    request->step = heavy ? heavy->step : 0;
    sim->gravity.setup.kernels->update_extremes(request);
}

static void see_light(void *context, const peri_step_interval *tile,
                      const peri_step_interval *heavy) {
    update(context, &(peri_extremes_request){.before = tile->before, .after = tile->after}, heavy);
}

static void see_rows(void *context, const peri_row_steps *rows) {
    update(
        context,
        &(peri_extremes_request){
            .before = rows->before, .after = rows->after, .times = rows->time, .steps = rows->step},
        rows->heavy);
}

static bool see_heavy(void *context, const peri_step_interval *heavy) {
    prepare(context, heavy);
    see_light(context, heavy, heavy);
    return false;
}

static bool watches(void *context, const peri_columns *light) {
    (void)context;
    (void)light;
    return true;
}

peri_status peri_orbit_summary_create(peri_simulation *sim, peri_error *error) {
    if (!is_wanted(sim))
        return PERI_OK;
    if (!peri_fields_centre(&sim->config->fields))
        return PERI_REJECT(error, sim->config->output->origin, "fields",
                           "`orbit` is measured about the centre of a field, and there is none; "
                           "add one, such as `fields: milky-way-2022`, or use output.track for "
                           "orbits about a body");
    size_t last = 0;
    for (size_t k = 0; k < PERI_ORBIT_COLUMNS; k++)
        PERI_TRY(peri_particles_add_extra(&sim->particles, columns[k].name, &last, error));
    sim->orbit_column = last + 1 - PERI_ORBIT_COLUMNS;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        const peri_columns *rows = peri_role_columns(&sim->particles, role);
        for (size_t i = 0; i < rows->count; i++)
            rows->extra[sim->orbit_column + PERI_PERICENTRE][i] = INFINITY;
    }
    sim->needs_preview = true;
    const peri_observer observer = {.context = sim,
                                    .heavy = see_heavy,
                                    .watches = watches,
                                    .prepare_light = prepare,
                                    .light = see_light,
                                    .light_rows = see_rows};
    if (sim->launcher)
        PERI_TRY(peri_hooks_add(peri_launcher_hooks(sim->launcher), observer, error));
    return peri_hooks_add(&sim->checks.hooks, observer, error);
}

/* A step of no length. */
void peri_orbit_summary_begin(peri_simulation *sim) {
    if (!is_wanted(sim))
        return;
    const peri_columns *heavy = &sim->particles.heavy, *light = &sim->particles.light;
    const peri_step_interval still = {.before = heavy, .after = heavy};
    (void)see_heavy(sim, &still);
    see_light(sim, &(peri_step_interval){.before = light, .after = light}, &still);
}

size_t peri_orbit_summary_datasets(const peri_simulation *sim, peri_dataset *datasets) {
    const size_t count = is_wanted(sim) ? PERI_ORBIT_COLUMNS : 0;
    for (size_t k = 0; k < count; k++) {
        datasets[k] = columns[k];
        datasets[k].column = sim->orbit_column + k;
    }
    return count;
}

/* The check `escape`: particles that move outward beyond a distance from the barycentre. */
#include "check/check.h"

#include "model/divided.h"

/* The share of the distance that `declare` sets aside for the lighter bodies. */
#define ALLOWANCE 0.05

typedef struct escape_config {
    const peri_origin *origin;
    double distance;
    bool remove;
} escape_config;

static const peri_param params[] = {
    {PERI_KEY(REAL, escape_config, distance), .dimension = PERI_LENGTH, .range = PERI_POSITIVE,
     .required = true, .doc = "The distance from the barycentre beyond which a particle is lost."},
    {PERI_KEY(FLAG, escape_config, remove), .fallback = "false",
     .doc = "Remove an escaper at the end of that step. The other checks account for its energy "
            "and momenta."},
    {0},
};

typedef struct escape {
    size_t column;    /* 1 once a particle has escaped, so that it counts once */
    peri_ends centre; /* of divided heavy particles, in the step of the light ones */
} escape;

static peri_status start(peri_check *check, peri_error *error) {
    escape *self = check->own;
    return peri_particles_add_extra(check->context->particles, "escaped", &self->column, error);
}

/* The barycentre or, without heavy mass, the centre of the fields. */
static peri_state centre_of(const peri_check *check, const peri_columns *heavy) {
    peri_state centre;
    const peri_vec3 *fixed = peri_fields_centre(&check->context->gravity->fields);
    if (peri_barycentre(heavy, &centre) == 0 && fixed)
        centre.x = *fixed;
    return centre;
}

/* A comet that starts far out and falls in has not escaped. */
static bool has_escaped(peri_state relative, double distance, double step) {
    return peri_dot(relative.x, relative.x) > distance * distance &&
           peri_dot(relative.x, relative.v) * step > 0;
}

/* The earliest fraction of the step at which the particle has escaped, by bisection. */
static double crossing(const peri_hermite *arc, double distance) {
    if (has_escaped(peri_hermite_at(arc, 0), distance, arc->step))
        return 0;
    double inside = 0, outside = 1;
    while (outside - inside > 0x1p-50) {
        const double middle = 0.5 * (inside + outside);
        *(has_escaped(peri_hermite_at(arc, middle), distance, arc->step) ? &outside : &inside) =
            middle;
    }
    return outside;
}

static void force_terms(const void *context, size_t row, double *terms) {
    const peri_columns *heavy = context;
    for (int k = 0; k < 3; k++)
        terms[k] = heavy->mass[row] * heavy->a[k][row];
    terms[3] = heavy->mass[row];
}

static peri_kinematics centre_in_motion(const peri_check *check, const peri_columns *heavy) {
    const peri_state centre = centre_of(check, heavy);
    double sums[4];
    peri_sum_columns(sums, 4, 0, heavy, force_terms, heavy);
    const peri_vec3 force = {sums[0], sums[1], sums[2]};
    return (peri_kinematics){centre.x, centre.v, peri_scale(sums[3] > 0 ? 1 / sums[3] : 0, force)};
}

static peri_ends centre_at_ends(const peri_check *check, const peri_step_interval *heavy) {
    const peri_kinematics before = centre_in_motion(check, heavy->before);
    return (peri_ends){before, centre_in_motion(check, heavy->after)};
}

static void report(const peri_check *check, const peri_step_interval *interval, size_t i,
                   peri_ends centre) {
    const escape_config *config = check->config;
    const peri_ends ends = peri_ends_add(peri_ends_of(interval, i), -1, centre);
    const peri_hermite arc = peri_hermite_through(&ends, interval->step);
    const double part = crossing(&arc, config->distance);
    const peri_state there = peri_hermite_at(&arc, part);
    peri_events_add(check->context->events,
                    &(peri_event){.time = interval->time + part * interval->step,
                                  .kind = "escape",
                                  .id = interval->after->id[i],
                                  .other_id = interval->after->id[i],
                                  .mass = interval->after->mass[i],
                                  .other_mass = interval->after->mass[i],
                                  .place = peri_interval_state(interval, i, part).x,
                                  .relative = there,
                                  .speed = peri_norm(there.v),
                                  .distance = peri_norm(there.x),
                                  .removes = config->remove});
}

/* The first row from `i` on that has just escaped, or else the count. */
static size_t next_escaper(const peri_check *check, const peri_step_interval *interval,
                           peri_state centre, size_t i) {
    const double distance = ((const escape_config *)check->config)->distance;
    const peri_columns *after = interval->after;
    const double *escaped = after->extra[((const escape *)check->own)->column];
    for (; i < after->count; i++) {
        const peri_vec3 offset = peri_sub(peri_get(after->x, i), centre.x);
        if (peri_dot(offset, offset) > distance * distance && escaped[i] == 0 &&
            has_escaped(peri_relative(peri_state_of(after, i), centre), distance, interval->step))
            break;
    }
    return i;
}

static void report_from(const peri_check *check, const peri_step_interval *interval, size_t first,
                        peri_ends centre) {
    const peri_state last = {centre.after.x, centre.after.v};
    for (size_t i = first; (i = next_escaper(check, interval, last, i)) < interval->after->count;) {
        interval->after->extra[((const escape *)check->own)->column][i] = 1;
        report(check, interval, i++, centre);
    }
}

static bool scan(const peri_check *check, const peri_step_interval *interval,
                 const peri_step_interval *heavy) {
    const size_t first = next_escaper(check, interval, centre_of(check, heavy->after), 0);
    if (!peri_comm_any(heavy->after->comm, first < interval->after->count))
        return false;
    report_from(check, interval, first, centre_at_ends(check, heavy));
    return true;
}

static bool watch_heavy(void *context, const peri_step_interval *heavy) {
    const peri_check *check = context;
    return scan(check, heavy, heavy) &&
           (((const escape_config *)check->config)->remove || check->common->stop);
}

/* A body's distance from the barycentre is at most the mean of its distances from all bodies,
 * weighted by their masses. The light ones get a large allowance at little cost to the others. */
static void declare(void *context, const peri_columns *heavy, peri_watch *watch) {
    const peri_check *check = context;
    const double distance = 0.999 * ((const escape_config *)check->config)->distance;
    const double *escaped = heavy->extra[((const escape *)check->own)->column];
    double mass = 0;
    for (size_t j = 0; j < heavy->count; j++)
        mass += heavy->mass[j];
    watch->every_step = heavy->count > 0 && mass == 0;
    for (size_t i = 0; i < heavy->count; i++)
        for (size_t j = 0; j < heavy->count && escaped[i] == 0; j++) {
            if (j == i || heavy->mass[j] == 0)
                continue;
            const double far = distance * mass *
                               ((1 - ALLOWANCE) / peri_max(mass - heavy->mass[i], 1e-9 * mass) +
                                ALLOWANCE / ((double)(heavy->count - 1) * heavy->mass[j]));
            peri_widen(&peri_watch_pair(watch, i, j)->inverse_far2, 1 / (far * far));
        }
}

static void prepare_light(void *context, const peri_step_interval *heavy) {
    const peri_check *check = context;
    if (heavy->after->comm)
        ((escape *)check->own)->centre = centre_at_ends(check, heavy);
}

static void watch_light(void *context, const peri_step_interval *tile,
                        const peri_step_interval *heavy) {
    const peri_check *check = context;
    if (heavy->after->comm)
        report_from(check, tile, 0, ((const escape *)check->own)->centre);
    else
        (void)scan(check, tile, heavy);
}

static bool removes(const void *config) {
    return ((const escape_config *)config)->remove;
}

const peri_check_kind peri_check_escape = {
    .info = {.name = "escape",
             .doc = "Counts the particles, heavy or light, that are beyond a distance from the "
                    "barycentre and moving outward. Each is an event, and one fails the check.",
             .table = {PERI_TABLE(escape_config, params), .shorthand = "distance"}},
    .own_size = sizeof(escape),
    .counts_events = true,
    .removes = removes,
    .start = start,
    .hook = {.heavy = watch_heavy,
             .declare = declare,
             .watches = peri_watches_all_light,
             .prepare_light = prepare_light,
             .light = watch_light},
};

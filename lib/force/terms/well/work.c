/* The work that a well does on the heavy particles by moving and by switching. */
#include "base/quadrature.h"
#include "force/terms/well/well.h"
#include "model/divided.h"
#include "model/moment.h"

enum { NODES = 4, MOST_PARTS = 64 };

/* Of the reach: the longest way, relative to the well, for one set of nodes. */
#define LONGEST_PART 0.125

/* A stretch of a step on which the well is on, and turns no corner. */
typedef struct stretch {
    const peri_term *field;
    const peri_step_interval *interval;
    double from, to;
} stretch;

/* The potential changes at the rate of the acceleration times the well's velocity. */
static double work_on(const stretch *on, const peri_hermite *arc, int parts) {
    const double length = (on->to - on->from) / parts;
    double sum = 0;
    for (int k = 0; k < parts * NODES; k++) {
        const int part = k / NODES;
        const double time = on->from + (part + peri_gauss_4.fractions[k % NODES]) * length;
        const peri_state centre = peri_well_centre(on->field, time);
        const peri_vec3 x =
            peri_hermite_at(arc, (time - on->interval->time) / on->interval->step).x;
        sum += peri_gauss_4.weights[k % NODES] *
               peri_dot(peri_well_acceleration(peri_well_of(on->field), peri_sub(x, centre.x)),
                        centre.v);
    }
    return sum * length;
}

typedef struct motion_job {
    const stretch *on;
    peri_vec3 first; /* the well's place at the start of the stretch */
    double moved;
} motion_job;

static void motion_term(const void *context, size_t row, double *work) {
    const motion_job *job = context;
    const peri_step_interval *interval = job->on->interval;
    const double reach = peri_well_of(job->on->field)->reach;
    const peri_ends ends = peri_ends_of(interval, row);
    const double way =
        job->moved + fabs(interval->step) * (peri_norm(ends.before.v) + peri_norm(ends.after.v));
    *work = 0;
    if (!(peri_norm(peri_sub(ends.before.x, job->first)) < reach + way))
        return;
    const peri_hermite arc = peri_hermite_through(&ends, interval->step);
    const int parts = (int)peri_min(MOST_PARTS, ceil(way / (LONGEST_PART * reach)));
    *work = interval->after->mass[row] * work_on(job->on, &arc, parts);
}

static double work_of_motion(const stretch *on) {
    const peri_vec3 first = peri_well_centre(on->field, on->from).x;
    const double moved = peri_norm(peri_sub(peri_well_centre(on->field, on->to).x, first));
    const motion_job job = {on, first, moved};
    return moved > 0 ? peri_sum_of_columns(on->interval->after, motion_term, &job) : 0;
}

typedef struct energy_job {
    const peri_well_config *well;
    const peri_step_interval *interval;
    peri_vec3 centre;
    double fraction; /* of the step */
} energy_job;

static void energy_term(const void *context, size_t row, double *energy) {
    const energy_job *job = context;
    const peri_vec3 x = peri_interval_state(job->interval, row, job->fraction).x;
    *energy =
        job->interval->after->mass[row] * peri_well_potential(job->well, peri_sub(x, job->centre));
}

static double energy_in(const peri_term *field, const peri_step_interval *interval, double time) {
    const energy_job job = {peri_well_of(field), interval, peri_well_centre(field, time).x,
                            (time - interval->time) / interval->step};
    return peri_sum_of_columns(interval->after, energy_term, &job);
}

peri_term_totals peri_well_work(const peri_term *field, const peri_term_step *step) {
    const peri_step_interval *interval = step->heavy;
    const peri_well_config *well = peri_well_of(field);
    const double end = interval->time + interval->step, direction = interval->step;
    double work = 0;
    stretch on = {field, interval, interval->time, interval->time};
    while (on.to != end) {
        on.from = on.to;
        on.to = peri_sooner(peri_well_next_switch(field, on.from, direction),
                            peri_well_next_corner(field, on.from, direction), direction);
        on.to = peri_sooner(on.to, end, direction);
        if (peri_well_is_on(well, 0.5 * (on.from + on.to)))
            work += work_of_motion(&on);
    }
    double time = peri_well_next_switch(
        field, peri_reached_at(step->start, interval->time, direction), direction);
    while (peri_sooner(time, peri_reached_at(step->start, end, direction), direction) == time) {
        const bool on_after = peri_well_is_on(well, nextafter(time, copysign(INFINITY, direction)));
        work += (on_after ? 1 : -1) * energy_in(field, interval, time);
        time = peri_well_next_switch(field, time, direction);
    }
    return (peri_term_totals){.energy = work, .internal_energy = work};
}

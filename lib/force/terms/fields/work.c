#include "force/terms/fields/work.h"

#include "base/quadrature.h"
#include "model/copies.h"

enum { NODES = 4, ROWS = 16 };

double peri_frame_next_corner(const peri_field_frame *frame, const peri_step_interval *step,
                              double from) {
    double next = 1;
    for (int end = 0; end < 2 && frame->per_growth != 0; end++) {
        const double at = (frame->grow_from + end / frame->per_growth - step->time) / step->step;
        next = at > from && at < next ? at : next;
    }
    return next;
}

/* The power on the rows from `first` on, as a mean over a part of the step, along the Hermite paths
 * through its ends. Each row's share of the step's mean is added to `each`, unless that is NULL. */
static double mean_power(const peri_field_set *set, peri_vec3 anchor,
                         const peri_step_interval *heavy, peri_span part, size_t first, size_t rows,
                         double *each) {
    double x[3][ROWS * NODES], times[ROWS * NODES], rate[ROWS * NODES] = {0}, power = 0;
    for (size_t i = 0; i < rows; i++) {
        const peri_ends ends = peri_ends_of(heavy, first + i);
        const peri_hermite path = peri_hermite_through(&ends, heavy->step);
        for (size_t n = 0, point = i * NODES; n < NODES; n++, point++) {
            const double fraction = part.from + (part.to - part.from) * peri_gauss_4.fractions[n];
            peri_put((double *[]){x[0], x[1], x[2]}, point, peri_hermite_at(&path, fraction).x);
            times[point] = heavy->time + fraction * heavy->step;
        }
    }
    peri_evaluate_fields(set, &(peri_field_request){.count = rows * NODES,
                                                    .x = {x[0], x[1], x[2]},
                                                    .times = times,
                                                    .anchor = anchor,
                                                    .rate = rate});
    for (size_t point = 0; point < rows * NODES; point++) {
        const double own = heavy->after->mass[first + point / NODES] *
                           peri_gauss_4.weights[point % NODES] * rate[point];
        power += own;
        if (each)
            each[point / NODES] += (part.to - part.from) * own;
    }
    return power;
}

typedef struct power_job {
    const peri_field_set *set;
    peri_vec3 anchor;
    const peri_step_interval *heavy;
} power_job;

static double power_on(const power_job *job, peri_portion rows, double *each) {
    const peri_field_set *set = job->set;
    double power = 0;
    for (size_t k = 0; k < set->count; k++) {
        const peri_field_set one = {set->evaluate, set->G, 1, &set->parts[k]};
        for (peri_span part = {0, 0}; peri_frame_varies(&one.parts->frame) && part.to < 1;) {
            part = (peri_span){part.to,
                               peri_frame_next_corner(&one.parts->frame, job->heavy, part.to)};
            for (size_t done = 0; done < rows.count; done += ROWS)
                power += (part.to - part.from) *
                         mean_power(&one, job->anchor, job->heavy, part, rows.first + done,
                                    rows.count - done < ROWS ? rows.count - done : ROWS,
                                    each ? each + done : NULL);
        }
    }
    return power;
}

static void power_terms(const void *job, peri_portion rows, double *terms) {
    (void)power_on(job, rows, terms);
}

double peri_fields_work(const peri_field_set *set, peri_vec3 anchor, const peri_term_step *step) {
    bool varies = false;
    for (size_t k = 0; k < set->count; k++)
        varies |= peri_frame_varies(&set->parts[k].frame);
    const peri_columns *heavy = step->heavy->after;
    const power_job job = {set, anchor, step->heavy};
    double power = 0;
    if (varies && step->heavy->step != 0)
        power = peri_columns_total(heavy) > PERI_FEW_TERMS
                    ? peri_sum_blocks(heavy, power_terms, &job)
                    : power_on(&job, (peri_portion){0, heavy->count}, NULL);
    return power * step->heavy->step;
}

/* One attempt at a Runge-Kutta-Nystrom step for each row. All rows take a stage together, so that
 * the fields are summed over several vectors at once. */
#include "kernel/nystrom/nystrom.h"
#include "kernel/nystrom/tableau.h"
#include "kernel/radau/weights.h"
#include "kernel/simd/elementary.h"

#include <float.h>

/* The next step, as a share of the one that would just meet the tolerance, and of the latest. */
#define SAFETY 0.85
#define MOST_SHRINKING 0.1
#define MOST_GROWTH 3.0

#define EACH_ROW(i, count) for (size_t i = 0; (i) < (count); (i) += LANES)

typedef peri_nystrom_column vector_column[3];

typedef struct attempt {
    _Alignas(64) vector_column a[STAGES], x, offset;
    peri_nystrom_column step, lapse, time; /* the last two are those of a stage */
    size_t count;                          /* in whole vectors */
} attempt;

INLINE doubles lesser(doubles a, doubles b) {
    return choose((double_mask)(a < b), a, b);
}

static void add_fields(const peri_field_set *fields, const attempt *self, vector_column x,
                       vector_column a) {
    peri_evaluate_fields(fields, &(peri_field_request){.count = self->count,
                                                       .x = {x[0], x[1], x[2]},
                                                       .times = self->time,
                                                       .a = {a[0], a[1], a[2]}});
}

static void add_source(const peri_law *law, const peri_nystrom_source *source,
                       const peri_nystrom_rows *rows, attempt *self, vector_column a) {
    const double whole = rows->whole[0];
    const peri_arc *arc = source->arc;
    EACH_ROW (i, self->count) {
        const doubles lapse = load(self->lapse + i), u = FMA(lapse, splat(2 / whole), splat(-1));
        doubles d[3];
        EACH_AXIS(k) {
            const doubles mean = FMA(lapse, polynomial(&arc->bend[k], u), splat(arc->v[0][k]));
            d[k] = (load(self->x[k] + i) - arc->x[0][k]) - FMA(lapse, mean, splat(arc->x_low[k]));
            store(self->offset[k] + i, d[k]);
        }
        if (source->gm == 0)
            continue;
        const doubles own = load(rows->softening + i), other = splat(source->softening);
        const doubles softening = choose((double_mask)(own > other), own, other);
        const doubles weight =
            softened_pairs(law, splat(source->gm), dot(d, d), softening, 0, false).weight;
        EACH_AXIS(k) store(a[k] + i, FMA(-weight, d[k], load(a[k] + i)));
    }
    if (source->fields)
        add_fields(source->fields, self, self->offset, a);
}

static void accelerate(const peri_nystrom_problem *problem, const peri_nystrom_rows *rows,
                       attempt *self, vector_column a) {
    add_fields(problem->fields, self, self->x, a);
    for (size_t j = 0; j < problem->source_count; j++)
        add_source(problem->law, &problem->sources[j], rows, self, a);
}

/* What is left is divided evenly, so that no tiny step remains. */
static void begin(peri_nystrom_rows *rows, attempt *self) {
    EACH_ROW (i, self->count) {
        const doubles left = load(rows->left + i);
        const doubles needed = magnitude(left) / load(rows->planned + i);
        const doubles count = ((needed + 0.45) + 0x1p52) - 0x1p52;
        store(self->step + i, choose((double_mask)(count > 1), left / count, left));
        store(rows->time + i, load(rows->start + i) + (load(rows->whole + i) - left));
        EACH_AXIS(k) {
            store(rows->before.x[k] + i, load(rows->after.x[k] + i));
            store(rows->before.v[k] + i, load(rows->after.v[k] + i));
            store(rows->before.a[k] + i, load(rows->after.a[k] + i));
            store(self->a[0][k] + i, load(rows->after.a[k] + i));
        }
    }
}

/* Stage STAGES is the end of the step. Its acceleration goes where that of stage 1 was, which no
 * later sum reads. */
INLINE int slot_of(int stage) {
    return stage < STAGES ? stage : 1;
}

INLINE void place(const peri_nystrom_rows *rows, attempt *self, int stage) {
    const double node = stage < STAGES ? nodes[stage] : 1;
    EACH_ROW (i, self->count) {
        doubles sum[3] = {0};
        _Pragma("GCC unroll 17") for (int j = 0; j < stage; j++) {
            const double weight = stage < STAGES ? coupling[stage][j] : weights[j] * (1 - nodes[j]);
            if (weight != 0)
                EACH_AXIS(k) sum[k] = FMA(splat(weight), load(self->a[j][k] + i), sum[k]);
        }
        const doubles step = load(self->step + i);
        EACH_AXIS(k) {
            const doubles mean = FMA(step, sum[k], node * load(rows->before.v[k] + i));
            store(self->x[k] + i, FMA(step, mean, load(rows->before.x[k] + i)));
            store(self->a[slot_of(stage)][k] + i, splat(0));
        }
        const doubles lapse = FMA(step, splat(node), load(rows->whole + i) - load(rows->left + i));
        store(self->lapse + i, lapse);
        store(self->time + i, load(rows->start + i) + lapse);
    }
}

/* The square of the error, over that of what is allowed. The error is that of the velocity, and of
 * the position over the step. It cannot be less than what the rounding of the position makes of
 * the force, which matters near an equilibrium and at a cusp. */
INLINE doubles excess_error(const peri_nystrom_rows *rows, const attempt *self, size_t i,
                            double tolerance) {
    doubles of_v[3] = {0}, of_x[3] = {0}, x[3], v[3], first[3], last[3], change[3];
    _Pragma("GCC unroll 17") for (int j = 0; j < STAGES; j++) {
        if (error_weights[j] == 0)
            continue;
        EACH_AXIS(k) {
            const doubles a = load(self->a[j][k] + i);
            of_v[k] = FMA(splat(error_weights[j]), a, of_v[k]);
            of_x[k] = FMA(splat(error_weights[j] * (1 - nodes[j])), a, of_x[k]);
        }
    }
    EACH_AXIS(k) {
        x[k] = load(rows->before.x[k] + i);
        v[k] = load(rows->before.v[k] + i);
        first[k] = load(self->a[0][k] + i);
        last[k] = load(self->a[slot_of(STAGES)][k] + i);
        change[k] = last[k] - first[k];
    }
    const doubles h2 = load(self->step + i) * load(self->step + i);
    const doubles speed2 = FMA(h2, dot(first, first) + dot(last, last), dot(v, v));
    const doubles digit2 = DBL_EPSILON * DBL_EPSILON * dot(x, x);
    const doubles noise2 = dot(change, change) * (digit2 / (FMA(h2, speed2, digit2) + DBL_MIN));
    const doubles allowed = FMA(splat(tolerance * tolerance), speed2, h2 * noise2);
    return h2 * (dot(of_v, of_v) + dot(of_x, of_x)) / (allowed + DBL_MIN);
}

/* Where the ideal step is shrinking, it is expected to go on so (Gustafsson 1994). That spares most
 * rejections on the way into a disk or a pericentre. */
static void conclude(peri_nystrom_rows *rows, const attempt *self, double tolerance) {
    EACH_ROW (i, self->count) {
        const doubles step = load(self->step + i), length = magnitude(step);
        doubles excess = excess_error(rows, self, i, tolerance);
        excess = lesser(excess, splat(1e100)); /* also in place of NaN */
        const double_mask accepted = (double_mask)(excess <= 1);
        const doubles ideal = length * exponential(logarithm(excess + 1e-20) * (-1.0 / 22));
        const doubles earlier = load(rows->ideal + i);
        const doubles trend =
            choose(accepted & (double_mask)(ideal < earlier), ideal / earlier, splat(1));
        const doubles ratio = SAFETY * clamped(trend, 0.5, 1) * ideal / length;
        store(rows->planned + i, length * clamped(ratio, MOST_SHRINKING, MOST_GROWTH));
        store(rows->ideal + i, choose(accepted, ideal, earlier));
        store(rows->step + i, choose(accepted, step, splat(0)));
        store(rows->left + i, load(rows->left + i) - load(rows->step + i));
        EACH_AXIS(k) {
            doubles mean = {0};
            _Pragma("GCC unroll 17") for (int j = 0; j < STAGES; j++) {
                if (weights[j] != 0)
                    mean = FMA(splat(weights[j]), load(self->a[j][k] + i), mean);
            }
            double *x = rows->after.x[k] + i, *v = rows->after.v[k] + i, *a = rows->after.a[k] + i;
            store(x, choose(accepted, load(self->x[k] + i), load(x)));
            store(v, choose(accepted, FMA(step, mean, load(v)), load(v)));
            store(a, choose(accepted, load(self->a[slot_of(STAGES)][k] + i), load(a)));
        }
    }
}

void OF_SET(peri_step_nystrom)(const peri_nystrom_problem *problem, peri_nystrom_rows *rows) {
    attempt self;
    self.count = (rows->count + LANES - 1) / LANES * LANES;
    begin(rows, &self);
    _Pragma("GCC unroll 17") for (int stage = 1; stage <= STAGES; stage++) {
        place(rows, &self, stage);
        accelerate(problem, rows, &self, self.a[slot_of(stage)]);
    }
    conclude(rows, &self, problem->tolerance);
}

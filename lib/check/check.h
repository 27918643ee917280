/* The interface of a check, which measures one quantity of a run and compares it with a limit. */
#pragma once

#include "check/measure/budget.h"
#include "check/measure/statistics.h"
#include "model/dataset.h"
#include "model/error_model.h"

/* The keys that every check takes. */
typedef struct peri_check_config {
    const peri_origin *origin;
    bool stop, report_only;
} peri_check_config;

/* The parts of a run that checks may read. All of them outlive the checks. */
typedef struct peri_check_context {
    peri_particles *particles;
    const peri_catalog *catalog;
    const peri_gravity *gravity;
    const peri_budget *budget;
    peri_statistics *statistics;
    peri_events *events;
    const peri_measurement *rerun; /* of the finer rerun; NULL if that has failed */
    size_t heavy_at_start;         /* decisions use this count, so a restart repeats them */
    bool encounters_resolved;      /* the integrator resolves close encounters */
    bool follows_conics;           /* it solves Kepler orbits about the most massive body */
    peri_error_model model;
    int64_t interval;       /* steps between two checks */
    bool removes;           /* a check removes particles; set by peri_checks_create */
    bool closing;           /* the hooks are in the partial step that ends the run */
    bool goes_on;           /* from that step, after an edit */
    bool edited;            /* after its first step, so that some steps were cut short */
    uint64_t first_new_id;  /* during an edit: the particles from this id on are new */
    bool collides, bounces; /* particles collide; they bounce off each other or walls */
    bool elastic;           /* no bounce dissipates energy */
    double wall_gap;        /* the smallest distance between walls; may be infinite */
    peri_scheduled scheduled;
    double start, step;
    const peri_origin *asked; /* the section `checks`, as it was written */
    unsigned *optional;       /* the key checks.optional, to which default checks are added */
    bool first_defaults;      /* the verdict follows the rules of format version 1 */
    uint64_t seed;
    const peri_log *log;
} peri_check_context;

/* The particle that a value refers to. */
typedef struct peri_culprit {
    uint64_t id;
    int32_t group; /* negative for nobody */
} peri_culprit;

#define PERI_NOBODY ((peri_culprit){0, -1})

/* A further result of a check, for the summary and the report. */
typedef struct peri_detail {
    const char *name; /* NULL for none */
    double value;     /* NaN leaves it out */
} peri_detail;

enum { PERI_MAX_DETAILS = 4 };

typedef struct peri_check {
    const struct peri_check_kind *kind;
    const peri_check_config *common;
    const void *config;
    const peri_check_context *context;
    void *own;         /* own_size zeroed bytes */
    peri_arena *arena; /* for further memory, which lives as long as the check */

    peri_observer hook; /* the kind's, unless `start` changes it */

    const char *unable;     /* why it cannot measure in this run; NULL where it can */
    const char *unmeasured; /* if set, it replaces the kind's */
    double limit;
    double value; /* the worst so far, or the number of events; NaN before any measurement */
    double time;  /* of that worst value, or of the first event */
    peri_culprit culprits[2];
    double first_time; /* when the value first went past the limit; NaN before that */
    peri_culprit first_culprits[2];
    char advice[200];                      /* shown on failure: "use ...", no full stop */
    peri_detail details[PERI_MAX_DETAILS]; /* named by `start` */
    peri_dataset datasets[2];              /* also named by `start` */
    bool optional;                         /* the run may pass even if it is skipped */
    bool covers[2];   /* by peri_role: whose motion a pass verifies; `start` may narrow it */
    bool excused;     /* it went past its limit only in an encounter that stopped the run */
    bool may_recover; /* set by `measure`: a failure may be transient, so `stop` waits */
} peri_check;

/* A row of the diagnostics that a check adds. */
typedef struct peri_check_series {
    const char *name, *doc; /* NULL for none */
    double (*present)(const peri_check *check);
} peri_check_series;

/* Every operation is optional. Only `start` and `destroy` are called for an unable check. */
typedef struct peri_check_kind {
    peri_kind info;
    size_t own_size;
    const char *unmeasured; /* the reason to report if it never got a value */
    bool counts_events;     /* its value is the number of events of its name */
    bool at_least;          /* its limit is a lower bound, so the smallest value is the worst */
    bool needs_rerun;       /* it compares with a second run at a finer step */
    bool guard;             /* it verifies no motion, and is reported only if it fails */
    bool heavy_only;        /* it verifies no light particle */
    bool offers_light;      /* `measure` offers a rank's particles, so the worst of all is taken */
    bool rarely_applies;    /* it is not reported where it is optional and unable */
    /* Whether its config makes it remove particles. A rerun keeps the checks that have this. */
    bool (*removes)(const void *config);
    /* Of "value" or of a detail. NULL where all are pure numbers. */
    peri_dimension (*dimension_of)(const void *config, const char *key);
    /* Sets `unable` and adds particle columns, also at every restart. A key `limit` has been copied
     * to the check. */
    peri_status (*start)(peri_check *check, peri_error *error);
    void (*begin)(peri_check *check, const peri_measurement *initial);
    /* Scheduled particles have entered. The measurement has no potentials. */
    void (*admit)(peri_check *check, const peri_measurement *measurement);
    /* At an edit, a new check takes the results and the particle columns of the earlier one. Then
     * it takes its `state` and begins, unless it has `after_edit` for both. `before_edit` is called
     * on the earlier one, and may turn references into the errors that are to be carried over. */
    void (*before_edit)(peri_check *check, const peri_measurement *measurement);
    void (*after_edit)(peri_check *check, const peri_check *earlier, const peri_measurement *now);
    void (*measure)(peri_check *check, const peri_measurement *measurement);
    /* Follows `measure`, once the value is that of all ranks. */
    void (*judge)(peri_check *check, const peri_measurement *measurement);
    /* Receives the events of its name in time order, except those of removed particles. */
    void (*notice)(peri_check *check, const peri_event *event);
    /* Runs before `notice`. True drops the event as a repetition of an earlier one. */
    bool (*repeats)(peri_check *check, const peri_event *event);
    /* At the final state, after the last checkpoint. Like `begin`, it may emit events. */
    void (*conclude)(peri_check *check, const peri_measurement *last);
    /* If present, `measure` runs at these times, and not with the other checks. */
    double (*next_time)(const peri_check *check);
    peri_check_series series;
    peri_observer hook; /* its context becomes the check */
    peri_status (*state)(peri_check *check, peri_archive *archive, peri_error *error);
    void (*destroy)(peri_check *check);
} peri_check_kind;

extern const peri_family peri_check_family;

/* Whether this check ends a run as soon as any pair passes within a mutual Hill radius. */
bool peri_stops_at_hill_encounters(const peri_method *check);

extern const char *const peri_check_names[]; /* in the family's order; ends with NULL */

/* Warns that the keys given for an unable check have no effect. */
void peri_check_warn_of_idle_keys(const peri_check *check);

static inline bool peri_check_is_past_limit(const peri_check *check) {
    return check->kind->at_least ? check->value < check->limit : check->value > check->limit;
}

/* Sets the value, and records when it first passes the limit. This function and those below must be
 * called in time order. */
void peri_check_set(peri_check *check, double value, double time, peri_culprit culprit,
                    peri_culprit other);

/* Keeps the worst value, and ignores NaN. The order of calls at one time does not matter. */
void peri_check_offer(peri_check *check, double value, double time, peri_culprit culprit);

/* Takes the worst value of all ranks. */
void peri_check_reduce(peri_check *check, peri_comm *comm);

/* Sets the value, with the time and the particles of an event. */
void peri_check_blame(peri_check *check, double value, const peri_event *event);

/* Counts an event, and records the time and the particles of the first. */
void peri_check_count(peri_check *check, const peri_event *event);

/* Whether a particle is a massless member of a light group larger than PERI_FEW_MEMBERS. Such a
 * group is a statistical sample, in which a few bad orbits are expected. */
bool peri_is_tracer(const peri_check_context *context, uint64_t id);

/* The `watches` of a hook that needs every light particle. */
bool peri_watches_all_light(void *context, const peri_columns *light);

/* For the many checks whose only key is a limit. */
typedef struct peri_limit_config {
    const peri_origin *origin;
    double limit;
} peri_limit_config;

#define PERI_LIMIT_KEY(config, default_limit, text)                                                \
    PERI_KEY(REAL, config, limit), .range = PERI_NON_NEGATIVE, .fallback = (default_limit),        \
                                   .doc = (text)
#define PERI_LIMIT_TABLE(config, list) PERI_TABLE(config, list), .shorthand = "limit"

#define PERI_LIMIT_ONLY(default_limit, text)                                                       \
    {                                                                                              \
        PERI_LIMIT_TABLE(                                                                          \
            peri_limit_config,                                                                     \
            ((const peri_param[]){{PERI_LIMIT_KEY(peri_limit_config, default_limit, text)}, {0}})) \
    }

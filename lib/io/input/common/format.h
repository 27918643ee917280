/* The interface of an input format: the request, what an inspection finds, and unit conversion. */
#pragma once

#include "base/param.h"
#include "io/file.h"
#include "model/catalog.h"
#include "model/property.h"

extern const char *const peri_input_format_names[]; /* ends with NULL */

typedef struct peri_input_request {
    const char *path;
    int format;                   /* an index into peri_input_format_names; -1 to detect it */
    const peri_units *file_units; /* what the file's numbers are in; NULL to ask the file */
    const peri_units *run_units;
    const struct peri_sky_frame *sky; /* NULL in nbody units */
    double G;                         /* of the run */
    double host_gm; /* while reading: of the body that a file is `around`, or 0 without one */
    double time;    /* at which the rows apply; NaN if that differs among them */
    const peri_log *log;
    bool has_G;                        /* the spec gives one */
    double scale_factor, hubble_param; /* of a snapshot; 0 where not given */
    bool *unconverted; /* set where physical numbers are kept in nbody units; may be NULL */

    peri_properties properties; /* those with a `column` are read, if the file has it */

    /* What the group's keys say about a table. */
    peri_texts columns;
    char decimal_mark; /* '.' or ','; 0 to detect it */
    bool has_host, has_role, has_mass;
    double host_suns;            /* the host's GM over the Sun's, if the spec gives it; else NaN */
    const char *own_system;      /* what sets the group apart from the solar system, or NULL */
    peri_role role;              /* of all its particles */
    double mass;                 /* to which their masses will be scaled */
    uint64_t types, light_types; /* a bit for each GADGET particle type; 0 where not given */
    size_t first;                /* of the MPC's orbits, so many are read; 0 for all */
    const double *max_magnitude; /* and only those at least this bright; NULL for all */

    /* The softening lengths of another code's snapshot are taken for groups that are named after
     * this, unless it is NULL. With `offers_softening`, the log tells that they could be. */
    const char *softened_name;
    bool offers_softening;

    const struct peri_samples *samples; /* each row makes so many particles; or NULL */
    size_t *redrawn;                    /* with `samples`: counts those that were drawn again */

    /* Ranks that inspect the file together, and share any scan of a snapshot's rows; or NULL. */
    struct peri_comm *comm;

    /* For reading a part of the file. */
    size_t skipped[2]; /* by peri_role: the rows before those that are read */
    /* Counts how far the reading came, so that ranks which read different parts report the fault
     * that a serial read would meet first. For equal counts that is the earlier part's. May be
     * NULL. */
    size_t *progress;
} peri_input_request;

enum { PERI_INPUT_SUMMARY_SIZE = 512, PERI_MOST_FILE_LENGTHS = 64 };

typedef struct peri_input_info {
    int format;
    size_t count[2]; /* by peri_role; all are heavy unless has_roles */
    bool has_roles, has_ids, has_radius, has_spin;
    peri_catalog catalog; /* the groups, names and hulls of one of our snapshots; else empty */
    /* For each group that such a file lists: its index in `catalog`, or -1 without particles. */
    const int32_t *group_indices;
    size_t listed_groups;
    /* For each group that was made for a softening length of another code's snapshot. */
    uint8_t type_of_group[PERI_MOST_FILE_LENGTHS];
    bool on_sky;       /* its states are relative to the Galaxy's centre */
    bool has_elements; /* its states follow from orbits about a host, and are relative to that */
    const struct peri_table_star *star; /* the first body of a table of exoplanets; else NULL */
    struct peri_ephemeris *ephemeris;   /* of a file from Horizons or the MPC; else NULL */
    double file_mass[2]; /* by peri_role, of a table of elements, whose orbits depend on it */
    double time;         /* of a snapshot, in the run's units */
    bool has_softening;  /* it is one of ours, from a run with forces between particles */
    double softening;    /* of that run, in this one's units; PERI_WORD for `radii` */
    /* For the user: the dialect, the columns and the units that were understood. */
    char understood[PERI_INPUT_SUMMARY_SIZE];
} peri_input_info;

/* Three units in SI, or the three factors from one set of units to another. */
typedef struct peri_input_scale {
    double length, mass, speed;
} peri_input_scale;

/* The factors to the run's units. `stated` is NULL where the file names no units. Logs what was
 * assumed. Physical units in a run without any are refused once the file is inspected. */
peri_input_scale peri_input_conversion(const peri_input_request *request,
                                       const peri_input_scale *stated);

double peri_input_factor(peri_input_scale scale, peri_dimension dimension);

enum { PERI_PARTICLE_TYPES = 64 };

/* One pass over a snapshot whose particles have GADGET's types: GADGET in HDF5 or binary, or tipsy.
 * The first pass counts the particles, and the second reads them. */
typedef struct peri_input_pass {
    const peri_input_request *request;
    peri_input_info *found;       /* what the first pass fills in; NULL in the second */
    const peri_input_info *known; /* what the second expects; with `into`, NULL in the first */
    const peri_columns *into;
    peri_input_scale scale;
    size_t count[2], total, of_type[PERI_PARTICLE_TYPES], with_ids; /* so far */
} peri_input_pass;

/* `types` is 0 to choose all. */
static inline bool peri_type_is_chosen(uint64_t types, int type) {
    return types == 0 || (types >> type & 1);
}

/* Where the wanted rows of a block go. There may be none. */
typedef struct peri_input_target {
    peri_columns rows;
    size_t first;     /* the row of the block that they start at */
    size_t *progress; /* counts the fields that were read without a fault */
} peri_input_target;

/* For the next `count` particles of a role, before they are counted. */
peri_status peri_pass_target(const peri_input_pass *pass, const char *path, peri_role role,
                             size_t count, peri_input_target *target, peri_error *error);
void peri_pass_count(peri_input_pass *pass, int type, peri_role role, size_t count, bool has_ids);

/* The group of a type's particles with this softening length, which the first pass adds. */
peri_status peri_pass_group(const peri_input_pass *pass, int type, double length, int32_t *group,
                            peri_error *error);

/* For the first pass over a file that states softening lengths. */
void peri_pass_offer_softening(const peri_input_pass *pass);

/* Refuses a type that the spec names and the file lacks. */
peri_status peri_pass_check_types(const peri_input_pass *pass, peri_error *error);

/* Ends the first pass, and adds the count of each type to the description. `noun` leads a type's
 * number. */
void peri_pass_finish(const peri_input_pass *pass, const char *noun);

typedef struct peri_input_kind {
    /* Recognises the format from the first few kilobytes of the file. */
    bool (*detect)(const char *head, size_t count);
    peri_status (*inspect)(const peri_input_request *request, peri_input_info *info,
                           peri_error *error);
    /* Gets a request with `progress`, and without a log: the inspection has logged everything. */
    peri_status (*read)(const peri_input_request *request, const peri_input_info *info,
                        const peri_columns into[2], peri_error *error);
    /* A snapshot format has this in place of both. It is detected before any unpacking. */
    peri_status (*visit)(peri_input_pass *pass, peri_error *error);
} peri_input_kind;

#define PERI_INPUT_CHANGED "the file changed while it was read; try again"

/* Whether a line of the head starts with `start`, after any blanks. */
bool peri_head_has_line(const char *head, size_t count, const char *start);

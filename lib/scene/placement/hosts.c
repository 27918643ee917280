/* Resolves the names in `around`, and finds the mass and the motion of those hosts. Entries that
 * share a centre with a sphere or a live galaxy are its companions, and form one system with it. */
#include "model/divided.h"
#include "model/many.h"
#include "scene/build.h"
#include "scene/placement/followed.h"

#include "base/sum.h"
#include "force/terms/fields/field.h"
#include "scene/placement/orbit.h"

static peri_status refuse_unknown(const peri_build *build, const peri_entry *entry,
                                  const char *name) {
    const peri_origin *origin = entry->around_origin;
    if (peri_catalog_find_label(build->catalog, name))
        return PERI_REJECT(build->error, origin, "around",
                           "\"%s\" is one particle of a group; name the whole group", name);
    peri_guess guess = {.word = name};
    FOR_EACH_ENTRY (other, build)
        if (other != entry)
            peri_guess_offer(&guess, other->common->name);
    for (size_t i = 0; i < build->catalog->group_count; i++)
        if (peri_build_owner(build, (int32_t)i) != entry)
            peri_guess_offer(&guess, build->catalog->groups[i].name);
    if (guess.best)
        return PERI_REJECT(build->error, origin, "around",
                           "no group is called \"%s\"; did you mean \"%s\"?", name, guess.best);
    return PERI_REJECT(build->error, origin, "around",
                       "no group is called \"%s\"; give the `name` of another group of the scene",
                       name);
}

typedef struct group_run {
    int32_t first, count;
} group_run;

/* An entry's name stands for all its groups. An unknown name stands for none. */
static group_run groups_called(const peri_build *build, const char *name) {
    const peri_entry *entry = peri_build_find(build, name);
    if (entry)
        return (group_run){entry->first_group, entry->group_count};
    const int32_t group = peri_catalog_find_group(build->catalog, name);
    return (group_run){group, group >= 0};
}

static bool overlap(group_run a, group_run b) {
    return a.first < b.first + b.count && b.first < a.first + a.count;
}

static peri_status check_name(const peri_build *build, const peri_entry *entry, size_t k) {
    const peri_origin *origin = entry->around_origin;
    const char *const *names = entry->around.items;
    const group_run run = groups_called(build, names[k]);
    if (run.count == 0)
        return refuse_unknown(build, entry, names[k]);
    if (peri_build_owner(build, run.first) == entry)
        return PERI_REJECT(build->error, origin, "around",
                           "\"%s\" cannot orbit itself; name another group", names[k]);
    if (peri_build_owner(build, run.first)->common->role == PERI_LIGHT)
        return PERI_REJECT(build->error, origin, "around",
                           "\"%s\" is light, so it pulls nothing; make it heavy or name another "
                           "group",
                           names[k]);
    for (size_t earlier = 0; earlier < k; earlier++)
        if (overlap(run, groups_called(build, names[earlier])))
            return PERI_REJECT(build->error, origin, "around",
                               "\"%s\" and \"%s\" hold the same particles; list them once",
                               names[earlier], names[k]);
    return PERI_OK;
}

peri_status peri_build_hosts(const peri_build *build, peri_entry *entry) {
    const peri_texts names = entry->around;
    if (names.count == 0)
        return PERI_OK;
    size_t count = 0;
    for (size_t k = 0; k < names.count; k++) {
        PERI_TRY(check_name(build, entry, k));
        count += (size_t)groups_called(build, names.items[k]).count;
    }
    int32_t *groups = peri_arena_alloc(&build->catalog->arena, count, sizeof *groups, build->error);
    PERI_NEED(groups);
    entry->hosts = groups;
    entry->host_count = count;
    for (size_t k = 0; k < names.count; k++) {
        const group_run run = groups_called(build, names.items[k]);
        for (int32_t group = run.first; group < run.first + run.count; group++)
            *groups++ = group;
    }
    return PERI_OK;
}

/* A weighted mean as offsets from the first term, which keeps the mean of one body exact. */
typedef struct mean {
    peri_aggregate first, moment;
    peri_sum weight;
} mean;

static void mean_add(mean *sum, peri_state state, double size, double weight) {
    if (sum->weight.value == 0)
        sum->first = (peri_aggregate){.centre = state, .size = size};
    const peri_state offset = peri_relative(state, sum->first.centre);
    sum->moment.centre = peri_state_add_scaled(sum->moment.centre, weight, offset);
    sum->moment.size += weight * (size - sum->first.size);
    peri_sum_add(&sum->weight, weight);
}

static peri_aggregate mean_of(const mean *sum, double mass) {
    const double share = 1 / peri_sum_total(sum->weight);
    return (peri_aggregate){.centre =
                                peri_state_add_scaled(sum->first.centre, share, sum->moment.centre),
                            .mass = mass,
                            .size = sum->first.size + share * sum->moment.size};
}

typedef struct member {
    peri_state state;
    double size, mass;
} member;

/* The heavy members of a group, among the rows of their entry. */
typedef struct members {
    const peri_law *law;
    peri_columns rows; /* from the first to the last of them that this rank holds */
    int32_t group;
    member first;
    bool by_mass;
} members;

static member member_at(const members *own, size_t row) {
    return (member){peri_state_of(&own->rows, row), peri_law_size(own->law, &own->rows, row),
                    own->rows.mass[row]};
}

static members find_members(const peri_build *build, int32_t group) {
    const peri_columns *heavy = &peri_build_owner(build, group)->columns[PERI_HEAVY];
    peri_portion span = {0};
    for (size_t first = 0, end; first < heavy->count; first = end) {
        end = peri_run_end(heavy, first);
        if (heavy->group[first] == group)
            span = span.count ? (peri_portion){span.first, end - span.first}
                              : (peri_portion){first, end - first};
    }
    members own = {.law = build->settings->law,
                   .rows = peri_columns_slice(heavy, span.first, span.count),
                   .group = group};
    own.rows.comm = heavy->comm;
    own.rows.total = build->catalog->groups[group].count[PERI_HEAVY];
    return own;
}

/* The first `most` of each rank, in the order of the scene. They last as peri_comm_allgather's. */
static const member *list_members(const members *own, member *room, size_t most, size_t *count) {
    *count = 0;
    for (size_t row = 0; row < own->rows.count && *count < most; row++)
        if (own->rows.group[row] == own->group)
            room[(*count)++] = member_at(own, row);
    return peri_comm_allgather(own->rows.comm, room, *count, sizeof *room, count);
}

enum { WEIGHT, SIZE, POSITION, VELOCITY = POSITION + 3, MOMENTS = VELOCITY + 3 };

static void moment_terms(const void *context, size_t row, double *terms) {
    const members *own = context;
    const member one = member_at(own, row);
    const double weight = own->rows.group[row] != own->group ? 0 : own->by_mass ? one.mass : 1;
    const peri_state offset = peri_relative(one.state, own->first.state);
    const double values[MOMENTS] = {1,          one.size - own->first.size,
                                    offset.x.x, offset.x.y,
                                    offset.x.z, offset.v.x,
                                    offset.v.y, offset.v.z};
    for (int k = 0; k < MOMENTS; k++)
        terms[k] = weight * values[k];
}

static peri_vec3 mean_vector(peri_vec3 first, const double moment[3], double weight) {
    return peri_add(first, (peri_vec3){moment[0] / weight, moment[1] / weight, moment[2] / weight});
}

/* Returns whether they have any weight. */
static bool add_many(mean *sum, members *own, bool by_mass) {
    double sums[MOMENTS];
    own->by_mass = by_mass;
    peri_sum_columns(sums, MOMENTS, 0, &own->rows, moment_terms, own);
    const double weight = sums[WEIGHT];
    if (weight > 0)
        mean_add(sum,
                 (peri_state){mean_vector(own->first.state.x, sums + POSITION, weight),
                              mean_vector(own->first.state.v, sums + VELOCITY, weight)},
                 own->first.size + sums[SIZE] / weight, weight);
    return weight > 0;
}

/* The nominal mean serves only where there is no mass. */
static void add_members(mean *massive, mean *nominal, members own) {
    const bool many = own.rows.total > PERI_FEW_TERMS;
    member room[PERI_FEW_TERMS];
    *room = (member){0}; /* for the compiler, which cannot see that none is read unset */
    size_t count;
    const member *listed = list_members(&own, room, many ? 1 : PERI_FEW_TERMS, &count);
    if (many && count > 0) {
        own.first = *listed;
        if (!add_many(massive, &own, true) && nominal)
            (void)add_many(nominal, &own, false);
        return;
    }
    for (const member *one = listed; one < listed + count; one++) {
        mean_add(massive, one->state, one->size, one->mass);
        if (nominal)
            mean_add(nominal, one->state, one->size, 1);
    }
}

static peri_aggregate aggregate_of(const peri_build *build, const int32_t *groups, size_t count) {
    mean massive = {0}, nominal = {0};
    for (size_t k = 0; k < count; k++) {
        const peri_entry *entry = peri_build_owner(build, groups[k]);
        /* The groups within an entry have no nominal centre but their members' mean. */
        const bool is_part = entry->parts.group_count > 0;
        if (!is_part)
            mean_add(&nominal, entry->centre, peri_entry_size(entry, 0), 1);
        add_members(&massive, is_part ? &nominal : NULL, find_members(build, groups[k]));
    }
    const double mass = peri_sum_total(massive.weight);
    peri_aggregate aggregate = mean_of(mass > 0 ? &massive : &nominal, mass);
    aggregate.single = count == 1 && build->catalog->groups[*groups].count[PERI_HEAVY] == 1;
    return aggregate;
}

static size_t members_called(const peri_build *build, const char *name, peri_role role) {
    const group_run run = groups_called(build, name);
    size_t count = 0;
    for (int32_t group = run.first; group < run.first + run.count; group++)
        count += build->catalog->groups[group].count[role];
    return count;
}

/* An empty group may be listed beside others, so that a count of 0 removes it from a scene. */
peri_status peri_build_measure_host(const peri_build *build, peri_entry *entry) {
    const peri_texts names = entry->around;
    bool any_heavy = false;
    for (size_t k = 0; k < names.count; k++) {
        if (members_called(build, names.items[k], PERI_HEAVY) > 0)
            any_heavy = true;
        else if (members_called(build, names.items[k], PERI_LIGHT) > 0 ||
                 (k + 1 == names.count && !any_heavy))
            return PERI_REJECT(build->error, entry->around_origin, "around",
                               "\"%s\" has no heavy particles, so it pulls nothing; name another "
                               "group",
                               names.items[k]);
    }
    entry->host = aggregate_of(build, entry->hosts, entry->host_count);
    return PERI_OK;
}

static bool same_vector(peri_vec3 a, peri_vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool same_hosts(const peri_entry *a, const peri_entry *b) {
    return a->host_count == b->host_count &&
           (a->host_count == 0 ||
            memcmp(a->hosts, b->hosts, a->host_count * sizeof *a->hosts) == 0);
}

/* Whether the entry moves as a whole, as its own keys say. */
static bool has_centre(const peri_entry *entry) {
    const peri_entry_config *common = entry->common;
    return !peri_applies_to_each(entry) && !entry->spaced && !peri_entry_is_followed(entry) &&
           (entry->host_count == 0 || common->orbit || common->circular);
}

static bool same_time(const peri_enter_config *a, const peri_enter_config *b) {
    if (!a || !b)
        return a == b;
    return !peri_given(a->every) && !peri_given(b->every) && a->time == b->time;
}

static bool same_place(const peri_entry *one, const peri_entry *other) {
    const peri_entry_config *a = one->common, *b = other->common;
    if (!has_centre(other) || !same_hosts(one, other) || !same_time(a->enter, b->enter) ||
        !a->orbit != !b->orbit || !a->circular != !b->circular)
        return false;
    if (a->orbit)
        return peri_orbit_equals(a->orbit, b->orbit);
    return same_vector(peri_or_zero(a->position), peri_or_zero(b->position)) &&
           same_vector(peri_or_zero(a->velocity), peri_or_zero(b->velocity)) &&
           (!a->circular || same_vector(a->circular->axis, b->circular->axis));
}

void peri_build_companions(const peri_build *build) {
    peri_entry *const end = build->entries + build->count;
    for (peri_entry *first = build->entries; build->settings->interacting && first < end; first++) {
        if (!first->kind->add_to_potential || first->companions || !has_centre(first))
            continue;
        peri_entry *list = NULL;
        for (peri_entry *entry = end; entry-- > build->entries;)
            if (entry == first || same_place(first, entry)) {
                entry->next_companion = list;
                list = entry;
            }
        for (peri_entry *entry = list; entry; entry = entry->next_companion)
            entry->companions = list;
    }
}

peri_entry *peri_heavy_companions(const peri_entry *entry) {
    for (const peri_entry *other = entry->companions; other; other = other->next_companion)
        if (other->kind->add_to_potential && other->count[PERI_HEAVY] > 0)
            return entry->companions;
    return NULL;
}

/* The companions that rest at a position from the start, or NULL. */
static peri_entry *resting_at(const peri_build *build, peri_vec3 position) {
    FOR_EACH_ENTRY (entry, build) {
        const peri_entry_config *common = entry->common;
        if (peri_heavy_companions(entry) && !common->enter && peri_entry_rests(entry) &&
            same_vector(peri_or_zero(common->position), position))
            return entry->companions;
    }
    return NULL;
}

peri_entry *peri_build_beside_host(const peri_build *build, const peri_entry *entry, size_t k) {
    if (entry->host_count > 0)
        return peri_heavy_companions(peri_build_owner(build, entry->hosts[k]));
    const peri_vec3 *centre = peri_fields_centre(&build->settings->fields);
    return entry->common->circular && centre ? resting_at(build, *centre) : NULL;
}

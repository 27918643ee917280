/* From an entry's own frame to its place in the scene. */
#include "scene/build.h"

#include "scene/frame.h"

static peri_vec3 or_zero(peri_vec3 vector) {
    return peri_given(vector.x) ? vector : (peri_vec3){0};
}

static bool applies_to_each(const peri_entry *entry) {
    const peri_circular_config *circular = entry->common->circular;
    return circular && circular->apply == PERI_APPLY_EACH && !entry->kind->single;
}

static void move(peri_slot *slot, peri_state from, peri_state to) {
    peri_move_members(&slot->entry.columns[PERI_HEAVY], from, to);
    peri_move_members(&slot->entry.columns[PERI_LIGHT], from, to);
    slot->centre = peri_relative(to, peri_relative(from, slot->centre));
}

static peri_lump own_lump(const peri_slot *slot) {
    const peri_columns *heavy = &slot->entry.columns[PERI_HEAVY];
    peri_lump lump = {.radius = peri_entry_radius(&slot->entry)};
    lump.mass = peri_barycentre(heavy, &lump.centre);
    if (lump.mass == 0)
        lump.centre = slot->centre;
    else if (slot->entry.has_radius && !peri_given(slot->entry.common->radius))
        for (size_t i = 0; i < heavy->count; i++)
            lump.radius += heavy->mass[i] / lump.mass * heavy->radius[i];
    return lump;
}

static peri_status put_on_orbit(peri_slot *slot, peri_error *error) {
    const peri_entry *entry = &slot->entry;
    const peri_orbit_ranges orbit = peri_orbit_as_ranges(entry->common->orbit);
    const peri_lump own = own_lump(slot);
    const double mass = entry->host.mass + own.mass;
    PERI_TRY(peri_orbit_check(&orbit, mass, entry->settings, error));
    const peri_state relative =
        peri_orbit_draw(&orbit, entry->settings->law->G * mass, entry->stream, 0);
    move(slot, own.centre,
         (peri_state){peri_add(entry->host.centre.x, relative.x),
                      peri_add(entry->host.centre.v, relative.v)});
    return PERI_OK;
}

static peri_status make_circular(peri_slot *slot, peri_error *error) {
    const peri_entry *entry = &slot->entry;
    const peri_circular_config *config = entry->common->circular;
    const peri_law *law = entry->settings->law;
    if (applies_to_each(entry)) {
        PERI_TRY(peri_check_attraction(law, entry->host.mass, config->origin, "around", error));
        for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
            peri_circular_each(config, law, &entry->host, &entry->columns[role], role,
                               entry->kind->only_scatter);
        slot->centre.v = entry->host.centre.v;
        return PERI_OK;
    }
    const peri_lump own = own_lump(slot);
    peri_state wanted = own.centre;
    PERI_TRY(peri_circular_whole(config, law, &entry->host, &own, &wanted.v, error));
    move(slot, own.centre, wanted);
    return PERI_OK;
}

static peri_status position(peri_slot *slot, peri_error *error) {
    const peri_entry *entry = &slot->entry;
    const peri_entry_config *common = entry->common;
    for (peri_role role = PERI_HEAVY; peri_given(common->axis.x) && role <= PERI_LIGHT; role++)
        peri_turn_members(&entry->columns[role], common->axis);
    if (common->orbit)
        return put_on_orbit(slot, error);
    const peri_state given = {or_zero(common->position), or_zero(common->velocity)};
    move(slot, (peri_state){0},
         entry->around_origin && !common->circular ? entry->host.centre : given);
    return common->circular ? make_circular(slot, error) : PERI_OK;
}

/* Writes the columns that all types treat alike, and counts the members of each group. */
static void enrol(const peri_build *build, const peri_slot *slot, peri_role role) {
    const peri_columns *columns = &slot->entry.columns[role];
    const double radius = slot->entry.common->radius;
    for (size_t i = 0; i < columns->count; i++) {
        columns->group[i] += slot->first_group;
        build->catalog->groups[columns->group[i]].count[role]++;
        if (columns->radius && peri_given(radius))
            columns->radius[i] = radius;
    }
}

/* A group that brings a host of its own keeps it, unless its members get new orbits. */
static void record_hosts(const peri_build *build, const peri_slot *slot, const peri_group *hosts) {
    const bool each = applies_to_each(&slot->entry);
    for (int32_t k = 0; k < slot->group_count; k++) {
        peri_group *group = &build->catalog->groups[slot->first_group + k];
        group->hosted = group->hosted && !each;
        if (each || group->around_count == 0) {
            group->around = hosts->around;
            group->around_count = hosts->around_count;
        }
    }
}

static peri_status refuse_cycle(const peri_build *build, const peri_slot *first) {
    peri_text cycle = {0};
    const peri_slot *slot = first;
    do {
        peri_text_add(&cycle, "%s -> ", slot->entry.common->name);
        slot = slot->awaited;
    } while (slot != first);
    peri_status status = peri_text_status(&cycle, build->error);
    if (status == PERI_OK)
        status = PERI_REJECT(build->error, first->entry.around_origin, "around",
                             "`around` forms a cycle; place one of these groups by position and "
                             "velocity instead: %s%s",
                             cycle.data, first->entry.common->name);
    peri_text_free(&cycle);
    return status;
}

static peri_status find_host(const peri_build *build, peri_slot *slot, const peri_group *hosts) {
    size_t heavy = 0;
    for (size_t k = 0; k < hosts->around_count; k++)
        heavy += build->catalog->groups[hosts->around[k]].count[PERI_HEAVY];
    if (heavy == 0)
        return PERI_REJECT(build->error, slot->entry.around_origin, "around",
                           "\"%s\" has no heavy particles, so it pulls nothing; name another group",
                           slot->entry.around.items[0]);
    slot->entry.host = peri_build_lump(build, hosts);
    record_hosts(build, slot, hosts);
    return PERI_OK;
}

static peri_status place(const peri_build *build, peri_slot *slot) { /* NOLINT(misc-no-recursion) */
    if (slot->progress != PERI_UNPLACED)
        return slot->progress == PERI_PLACED ? PERI_OK : refuse_cycle(build, slot);
    slot->progress = PERI_PLACING;
    if (slot->entry.around_origin) {
        peri_group hosts;
        PERI_TRY(peri_build_hosts(build, slot, &hosts));
        for (size_t k = 0; k < hosts.around_count; k++) {
            slot->awaited = peri_build_owner(build, hosts.around[k]);
            PERI_TRY(place(build, slot->awaited));
        }
        PERI_TRY(find_host(build, slot, &hosts));
    }
    PERI_TRY(slot->entry.kind->fill(&slot->entry, build->error));
    enrol(build, slot, PERI_HEAVY);
    enrol(build, slot, PERI_LIGHT);
    PERI_TRY(position(slot, build->error));
    slot->progress = PERI_PLACED;
    return peri_entry_check_finite(&slot->entry, build->error);
}

peri_status peri_build_places(const peri_build *build) {
    for (size_t i = 0; i < build->count; i++)
        PERI_TRY(place(build, &build->slots[i]));
    return PERI_OK;
}

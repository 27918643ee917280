#include "scene/placement/followed.h"

#include "force/terms/fields/field.h"
#include "model/copies.h"

bool peri_entry_is_followed(const peri_entry *entry) {
    const peri_methods *fields = &entry->settings->fields;
    for (size_t i = 0; i < fields->count; i++)
        if (peri_field_follows(&fields->items[i], entry->common->name))
            return true;
    return false;
}

/* A name may also be that of a group within an entry, as in a snapshot. */
static bool find_start(const peri_build *build, const peri_entry *entry, const char *name,
                       peri_state *start) {
    const int32_t group =
        entry ? entry->first_group : peri_catalog_find_group(build->catalog, name);
    const peri_entry *owner = entry || group < 0 ? entry : peri_build_owner(build, group);
    if (owner && owner->stage == PERI_PLACED) {
        const peri_columns *heavy = &owner->columns[PERI_HEAVY];
        size_t row = 0;
        while (row < heavy->count && heavy->group[row] != group)
            row++;
        const peri_particle first =
            peri_best_particle(heavy, row < heavy->count ? row : PERI_NO_ROW, 0);
        *start = first.state;
        if (first.index != PERI_NO_ROW)
            return true;
    }
    const peri_entry_config *common = entry ? entry->common : NULL;
    if (!common || common->orbit || common->circular ||
        (common->sky && !peri_given(common->position.x)))
        return false;
    *start = (peri_state){peri_or_zero(common->position), peri_or_zero(common->velocity)};
    return true;
}

peri_status peri_build_place_fields(const peri_build *build) {
    const peri_methods *fields = &build->settings->fields;
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = peri_field_keys(&fields->items[i])->follows;
        if (!name)
            continue;
        const peri_entry *entry = peri_build_find(build, name);
        if (entry && entry->common->enter)
            return PERI_REJECT(build->error, entry->origin, "enter",
                               "a field follows \"%s\", so it must be there from the start; remove "
                               "this key, and let the field `grow`",
                               name);
        peri_state start;
        peri_fields_place(fields, name, find_start(build, entry, name, &start) ? &start : NULL);
    }
    return PERI_OK;
}

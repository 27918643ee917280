/* Refuses a scene that does not fit the memory, and says how many ranks it would take. */
#include "scene/division.h"

/* In doubles, which no spec can overflow. */
typedef struct need {
    double count;
    double plain;         /* bytes in one process */
    double whole, shared; /* on several ranks: those that each needs, and those that they divide */
    const peri_entry *biggest;
} need;

static need need_of(const peri_build *build, const peri_division *division,
                    const double columns[2]) {
    const peri_scene_settings *settings = build->settings;
    need all = {.biggest = build->entries};
    double most = 0;
    FOR_EACH_ENTRY (entry, build) {
        const double copies =
            peri_entry_is_scheduled(entry) ? 2.5 : 1; /* they wait in a copy, with a schedule */
        double here = 0;
        for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
            const double count = (double)entry->count[role];
            const double plain = copies * count * (columns[role] + settings->overhead[role]);
            const double divided = division->possible[PERI_HEAVY]
                                       ? count * (columns[role] + settings->divided_overhead[role])
                                       : plain;
            all.count += count;
            all.plain += plain;
            all.whole += division->possible[role] ? 0 : plain;
            all.shared += division->possible[role] ? divided : 0;
            here += division->comm[role] ? divided / peri_comm_size(division->comm[role]) : plain;
        }
        if (here > most) {
            most = here;
            all.biggest = entry;
        }
    }
    return all;
}

peri_status peri_division_check_size(const peri_build *build, const peri_division *division,
                                     const double columns[2]) {
    const peri_scene_settings *settings = build->settings;
    const need all = need_of(build, division, columns);
    const peri_origin *origin = all.biggest->origin;
    const char *key = all.biggest->count_key;
    if (all.count == 0)
        return PERI_REJECT(build->error, origin, key,
                           "the scene has no particles; give at least one group some");
    const size_t heavy = division->total[PERI_HEAVY];
    if (division->comm[PERI_HEAVY] && heavy > PERI_MOST_DIVIDED)
        return PERI_REJECT(build->error, origin, key,
                           "the scene's %zu heavy particles pass the limit of %zu that ranks can "
                           "divide; use fewer",
                           heavy, PERI_MOST_DIVIDED);
    const int ranks = peri_comm_size(settings->heavy_comm ? settings->heavy_comm : settings->comm);
    const double bytes = ranks > 1 ? all.whole + all.shared / ranks : all.plain;
    const double available = fmin(settings->memory, (double)(SIZE_MAX / 8));
    if (bytes <= available)
        return PERI_OK;
    char each[48] = "", advice[256] = "";
    if (ranks > 1)
        PERI_APPEND(each, " on each of %d ranks", ranks);
    if (all.shared > 0 && all.whole < available && heavy <= PERI_MOST_DIVIDED)
        PERI_APPEND(advice, ". Under MPI they need %s in all, so %.0f ranks with %s each would do",
                    peri_format_bytes(all.shared).text,
                    fmax(2, ceil(all.shared / (available - all.whole))),
                    peri_format_bytes(available).text);
    else if (division->obstacle && heavy >= PERI_FEWEST_DIVIDED)
        PERI_APPEND(advice, ". Under MPI every rank holds all the heavy ones: %s",
                    division->obstacle);
    return PERI_REJECT(build->error, origin, key,
                       "the scene's %.6g particles need %s of memory%s, but %s is available; use "
                       "fewer particles or give the job more memory%s",
                       all.count, peri_format_bytes(bytes).text, each,
                       peri_format_bytes(available).text, advice);
}

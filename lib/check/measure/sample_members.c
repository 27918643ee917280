#include "check/measure/sample_members.h"

#include "base/random.h"
#include "model/copies.h"
#include "model/many.h"

static size_t members_among(const peri_columns *columns, int32_t group, size_t first, size_t end) {
    size_t count = 0;
    for (size_t row = first; row < end; row++)
        count += columns->group[row] == group;
    return count;
}

/* For ranks that hold blocks of rows in their order. */
static void pick_in_blocks(const peri_columns *columns, peri_comm *comm, int32_t group,
                           const size_t *places, size_t picks, size_t *rows) {
    int64_t before = comm ? (int64_t)members_among(columns, group, 0, columns->count) : 0;
    peri_comm_prefix_sum(comm, &before, 1);
    size_t pick = 0, place = (size_t)before;
    while (pick < picks && places[pick] < place)
        pick++;
    for (size_t row = 0, end; pick < picks && row < columns->count; row = end) {
        end = peri_run_end(columns, row);
        if (columns->group[row] != group)
            continue;
        for (; pick < picks && places[pick] < place + end - row; pick++)
            rows[pick] = row + places[pick] - place;
        place += end - row;
    }
}

/* Raises each pick's lower bound by `step`, where its index is at least that much higher. */
static void bisect(const peri_columns *heavy, int32_t group, const size_t *places, size_t picks,
                   size_t *low, size_t step) {
    int64_t below[PERI_MOST_PICKS];
    for (size_t k = 0, row = 0, count = 0; k < picks; k++) {
        const size_t end = peri_seek_index(heavy, low[k] + step);
        count += members_among(heavy, group, row, end) - members_among(heavy, group, end, row);
        below[k] = (int64_t)count;
        row = end;
    }
    peri_comm_sum(heavy->comm, below, picks);
    for (size_t k = 0; k < picks; k++)
        low[k] += (size_t)below[k] <= places[k] ? step : 0;
}

/* A pick's index is that of the first member plus its place, unless other groups lie between. */
static void pick_by_index(const peri_columns *heavy, int32_t group, size_t total,
                          const size_t *places, size_t picks, size_t *rows) {
    peri_portion span;
    peri_group_spans(heavy, (size_t)group, 1, &span);
    double ends[2] = {NAN, NAN};
    if (span.count) {
        ends[0] = -(double)heavy->index[span.first];
        ends[1] = heavy->index[span.first + span.count - 1];
    }
    peri_comm_max(heavy->comm, ends, 2);
    if (isnan(ends[0]))
        return;
    const double strangers = ends[1] + ends[0] + 1 - (double)total;
    size_t low[PERI_MOST_PICKS];
    for (size_t k = 0; k < picks; k++)
        low[k] = (size_t)-ends[0] + places[k];
    for (size_t step = strangers > 0 ? (size_t)1 << ilogb(strangers) : 0; step > 0; step /= 2)
        bisect(heavy, group, places, picks, low, step);
    for (size_t k = 0; k < picks; k++) {
        const peri_portion held = peri_rows_within(heavy, (peri_portion){low[k], 1});
        rows[k] = held.count ? held.first : PERI_NO_ROW;
    }
}

void peri_pick_members(const peri_particles *particles, peri_role role, int32_t group, size_t total,
                       size_t picks, size_t *rows) {
    const peri_columns *columns = peri_role_columns(particles, role);
    size_t places[PERI_MOST_PICKS];
    for (size_t k = 0; k < picks; k++) {
        places[k] = peri_spread_pick(k, picks, total);
        rows[k] = PERI_NO_ROW;
    }
    if (columns->comm)
        pick_by_index(columns, group, total, places, picks, rows);
    else
        pick_in_blocks(columns, role == PERI_LIGHT ? particles->share.comm : NULL, group, places,
                       picks, rows);
}

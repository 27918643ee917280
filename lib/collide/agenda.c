#include "collide/agenda.h"

static bool precedes(const peri_forecast *a, const peri_forecast *b) {
    if (a->contact.part != b->contact.part)
        return a->contact.part < b->contact.part;
    for (int k = 0; k < 2; k++)
        if (a->ids[k] != b->ids[k])
            return a->ids[k] < b->ids[k];
    return a->link.b < b->link.b;
}

peri_status peri_agenda_add(peri_agenda *self, const peri_forecast *forecast, peri_error *error) {
    PERI_TRY(peri_reserve(&self->items, &self->capacity, self->count + 1, sizeof *forecast, error));
    size_t at = self->count++;
    for (; at > 0 && precedes(forecast, &self->items[(at - 1) / 2]); at = (at - 1) / 2)
        self->items[at] = self->items[(at - 1) / 2];
    self->items[at] = *forecast;
    return PERI_OK;
}

peri_forecast peri_agenda_take(peri_agenda *self) {
    peri_forecast *items = self->items;
    const peri_forecast first = items[0], last = items[--self->count];
    size_t at = 0;
    for (size_t child = 1; child < self->count; at = child, child = 2 * at + 1) {
        if (child + 1 < self->count && precedes(&items[child + 1], &items[child]))
            child++;
        if (!precedes(&items[child], &last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first;
}

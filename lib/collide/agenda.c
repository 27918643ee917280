#include "collide/agenda.h"

static bool breaks_tie(const peri_forecast *a, const peri_forecast *b) {
    for (int k = 0; k < 2; k++)
        if (a->ids[k] != b->ids[k])
            return a->ids[k] < b->ids[k];
    return a->link.b < b->link.b;
}

static inline bool precedes(const peri_agenda *self, peri_appointment a, peri_appointment b) {
    if (a.part == b.part)
        return breaks_tie(&self->items[a.forecast], &self->items[b.forecast]);
    return a.part < b.part;
}

peri_status peri_agenda_add(peri_agenda *self, const peri_forecast *forecast, peri_error *error) {
    if (self->count == 0)
        self->used = 0;
    if (self->count == self->used) {
        const size_t wanted = self->used + 1;
        PERI_TRY(peri_reserve(&self->items, &self->capacity, wanted, sizeof *forecast, error));
        PERI_TRY(
            peri_reserve(&self->heap, &self->heap_capacity, wanted, sizeof *self->heap, error));
        self->heap[self->count].forecast = self->used++;
    }
    peri_appointment *heap = self->heap;
    size_t at = self->count++;
    const peri_appointment own = {forecast->contact.part, heap[at].forecast};
    self->items[own.forecast] = *forecast;
    for (; at > 0 && precedes(self, own, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = own;
    return PERI_OK;
}

peri_forecast peri_agenda_take(peri_agenda *self) {
    peri_appointment *heap = self->heap;
    const peri_appointment first = heap[0], last = heap[--self->count];
    size_t at = 0;
    for (size_t child = 1; child < self->count; at = child, child = 2 * at + 1) {
        if (child + 1 < self->count)
            child += precedes(self, heap[child + 1], heap[child]);
        if (!precedes(self, heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    heap[self->count] = first;
    for (size_t next = 1; next < 3 && next < self->count; next++)
        peri_prefetch(&self->items[heap[next].forecast], sizeof(peri_forecast));
    return self->items[first.forecast];
}

void peri_agenda_free(peri_agenda *self) {
    peri_free(self->heap);
    peri_free(self->items);
}

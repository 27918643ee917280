#include "spatial/domain/buffers.h"

void *peri_domain_scratch(peri_domain_buffers *self, size_t bytes, peri_error *error) {
    return peri_provide(&self->scratch, &self->scratch_bytes, bytes, 1, error) == PERI_OK
               ? self->scratch
               : NULL;
}

void peri_domain_buffers_free(peri_domain_buffers *self) {
    peri_free(self->scratch);
    peri_free(self->strays);
    peri_inbox_free(&self->guests);
    peri_inbox_free(&self->requests);
    peri_inbox_free(&self->replies);
    *self = (peri_domain_buffers){0};
}

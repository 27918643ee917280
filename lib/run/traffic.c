#include "run/traffic.h"

#include "spatial/domain/domains.h"

/* All but the first few are of divided heavy particles. */
static const char *const names[] = {
    "operations", "bytes",  "messages",     "heavy",         "force_sums",     "domain",  "work",
    "top_cells",  "guests", "fetch_rounds", "fetched_cells", "fetched_points", "migrated"};
enum { COMMON_COUNTS = 3, COUNTS = PERI_COUNT_OF(names) };

void peri_traffic_charge(peri_traffic *self, const peri_comm *comm, bool stepping) {
    if (!comm)
        return;
    if (stepping) {
        self->stepping.operations += comm->operations - self->charged.operations;
        self->stepping.bytes += comm->bytes - self->charged.bytes;
        self->stepping.messages += comm->messages - self->charged.messages;
    }
    self->charged.operations = comm->operations;
    self->charged.bytes = comm->bytes;
    self->charged.messages = comm->messages;
}

peri_status peri_traffic_gather(peri_traffic *self, const peri_simulation *simulation,
                                peri_error *error) {
    peri_comm *comm = simulation->comm;
    if (!comm)
        return PERI_OK;
    const peri_domains *domains = simulation->gravity.setup.domains;
    const peri_domain_counts own = domains ? domains->counted : (peri_domain_counts){0};
    const int64_t counts[COUNTS] = {self->stepping.operations,
                                    self->stepping.bytes,
                                    self->stepping.messages,
                                    (int64_t)simulation->particles.heavy.count,
                                    own.sums,
                                    own.particles,
                                    own.work,
                                    own.top_cells,
                                    own.guests,
                                    own.fetch_rounds,
                                    own.cells,
                                    own.points,
                                    own.migrated};
    if (peri_is_root(comm) && !self->counts)
        PERI_NEED(self->counts = peri_alloc((size_t)comm->size, sizeof counts, error));
    (void)peri_comm_gather(comm, counts, 1, sizeof counts, self->counts);
    return peri_comm_status(comm, error);
}

void peri_traffic_write(const peri_traffic *self, const peri_simulation *simulation,
                        peri_json *json) {
    const peri_comm *comm = simulation->comm;
    if (!comm)
        return;
    peri_json_open(json, "traffic");
    peri_json_integer(json, "operations", comm->operations);
    peri_json_integer(json, "bytes", comm->bytes);
    if (self->counts) {
        peri_json_open(json, "by_rank");
        for (size_t k = 0; k < (simulation->gravity.setup.domains ? COUNTS : COMMON_COUNTS); k++) {
            peri_json_open_list(json, names[k]);
            for (size_t rank = 0; rank < (size_t)comm->size; rank++)
                peri_json_integer(json, NULL, self->counts[rank * COUNTS + k]);
            peri_json_close_list(json);
        }
        peri_json_close(json);
    }
    peri_json_close(json);
}

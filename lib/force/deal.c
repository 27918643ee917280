#include "force/deal.h"

#include "base/parallel.h"

/* Pair forces that take about a tenth of a millisecond. Less is sooner repeated than sent. */
#define WORTH_SENDING 2.5e5

/* More would even out the load further, but the ranks of an fmm repeat work along each border. */
enum { CHUNKS_EACH = 8 };

peri_deal peri_deal_of(peri_team *team, size_t count, double cost, size_t grain) {
    if (!team || (double)count * cost < WORTH_SENDING)
        return (peri_deal){NULL, count, count};
    const size_t round = grain * CHUNKS_EACH * (size_t)team->size;
    return (peri_deal){team, count, grain * ((count + round - 1) / round)};
}

bool peri_deal_holds(const peri_deal *deal, size_t first, size_t count) {
    if (!deal->team)
        return true;
    const size_t ranks = (size_t)deal->team->size, chunk = first / deal->chunk;
    const size_t own = chunk + ((size_t)deal->team->rank + ranks - chunk % ranks) % ranks;
    return own * deal->chunk < first + count;
}

typedef struct dealt_job {
    const peri_deal *deal;
    size_t grain;
    void (*work)(void *context, size_t piece);
    void *context;
} dealt_job;

static void work_on_own(void *context, size_t index) {
    const dealt_job *job = context;
    const peri_team *team = job->deal->team;
    const size_t pieces = job->deal->chunk / job->grain;
    const size_t chunk = index / pieces * (size_t)team->size + (size_t)team->rank;
    const size_t piece = chunk * pieces + index % pieces;
    if (piece * job->grain < job->deal->count)
        job->work(job->context, piece);
}

void peri_deal_work(const peri_deal *deal, size_t grain, double cost,
                    void (*work)(void *context, size_t piece), void *context) {
    if (!deal->team)
        peri_parallel((deal->count + grain - 1) / grain, cost * (double)grain, work, context);
    else
        peri_parallel(CHUNKS_EACH * deal->chunk / grain, cost * (double)grain, work_on_own,
                      &(dealt_job){deal, grain, work, context});
}

/* The message holds each rank's targets in turn, with all values of a target side by side. */
typedef struct parcel {
    const peri_deal *deal;
    const peri_results *results;
    double *columns[7], *message;
    size_t width;
} parcel;

typedef enum handling { COUNT, PACK, UNPACK } handling;

/* Returns the place in the message after this rank's targets, which begin at `at`. */
static size_t handle(const parcel *self, size_t rank, size_t at, handling how) {
    const peri_deal *deal = self->deal;
    const uint32_t *rows = self->results->rows;
    const bool *wanted = self->results->wanted;
    const size_t round = deal->chunk * (size_t)deal->team->size;
    for (size_t first = rank * deal->chunk; first < deal->count; first += round) {
        const size_t end = deal->count - first < deal->chunk ? deal->count : first + deal->chunk;
        if (how == COUNT && !wanted) {
            at += end - first;
            continue;
        }
        for (size_t i = first; i < end; i++) {
            const size_t row = rows ? rows[i] : i;
            if (wanted && !wanted[row])
                continue;
            double *values = self->message + at++ * self->width;
            for (size_t k = 0; how == PACK && k < self->width; k++)
                values[k] = self->columns[k][row];
            for (size_t k = 0; how == UNPACK && k < self->width; k++)
                self->columns[k][row] = values[k];
        }
    }
    return at;
}

static parcel parcel_of(const peri_deal *deal, const peri_results *results) {
    parcel self = {.deal = deal, .results = results};
    for (size_t k = 0; k < 3; k++)
        self.columns[self.width++] = results->heavy->a[k];
    for (size_t k = 0; results->tangent && k < 3; k++)
        self.columns[self.width++] = results->heavy->da[k];
    if (results->potential)
        self.columns[self.width++] = results->potential;
    return self;
}

peri_status peri_deal_exchange(const peri_deal *deal, const peri_results *results,
                               peri_error *error) {
    peri_team *team = deal->team;
    if (!team)
        return PERI_OK;
    parcel self = parcel_of(deal, results);
    const size_t own = (size_t)team->rank, size = self.width * sizeof(double);
    self.message = peri_team_room(team, deal->count, size);
    if (!self.message)
        return peri_team_status(team, error);
    size_t before = 0;
    for (size_t rank = 0; rank < own; rank++)
        before = handle(&self, rank, before, COUNT);
    const size_t after = handle(&self, own, before, PACK);
    peri_team_fill(team, self.message, after - before, size);
    PERI_TRY(peri_team_status(team, error));
    for (size_t rank = 0, at = 0; rank < (size_t)team->size; rank++)
        at = rank == own ? after : handle(&self, rank, at, UNPACK);
    return PERI_OK;
}

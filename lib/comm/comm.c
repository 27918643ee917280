/* Opens the communicator, and carries errors and warnings between the ranks. */
#include "comm/comm.h"

#include <ctype.h>

enum { AGREE = 254, BARRIER }; /* operations, beside those of collectives.c */

static peri_comm world; /* as MPI has only one */

static const char *after_number(const char *text) {
    const char *digits = text + (*text == '-');
    return isdigit((unsigned char)*digits) ? digits + strspn(digits, "0123456789.e+-") : text;
}

static bool are_alike(const char *a, const char *b) {
    for (;; a++, b++) {
        a = after_number(a);
        b = after_number(b);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

bool peri_has_alike_warning(const peri_text *list, const char *message) {
    for (const char *one = NULL; (one = peri_text_next(list, one));)
        if (are_alike(one, message))
            return true;
    return false;
}

static void keep(peri_text *list, const char *message) {
    if (!peri_has_alike_warning(list, message))
        peri_text_add_item(list, message);
}

static void write_message(void *context, peri_log_level level, const char *message) {
    peri_comm *self = context;
    if (level == PERI_WARNING)
        keep(peri_is_root(self) ? &self->own : &self->pending, message);
    if (peri_is_root(self) && !peri_has_alike_warning(&self->received, message))
        peri_logf(self->out, level, "%s", message);
}

const peri_log *peri_rank_log_open(peri_comm *self, const peri_log *out) {
    self->out = out;
    self->log = (peri_log){write_message, self};
    return &self->log;
}

/* Takes a warning of any rank. Those that are alike are shown once. */
static void receive_warning(peri_comm *self, const char *message) {
    peri_text *pending = &self->pending;
    size_t kept = 0;
    for (size_t at = 0, size; at < pending->length; at += size) {
        size = strlen(pending->data + at) + 1;
        if (are_alike(pending->data + at, message))
            continue;
        memmove(pending->data + kept, pending->data + at, size);
        kept += size;
    }
    pending->length = kept;
    if (!peri_is_root(self) || peri_has_alike_warning(&self->own, message) ||
        peri_has_alike_warning(&self->received, message))
        return;
    keep(&self->received, message);
    peri_logf(self->out, PERI_WARNING, "%s", message);
}

peri_status peri_comm_open(peri_comm **comm, const peri_log *log, peri_error *error) {
    world.transport = peri_transport_open(log, &world.rank, &world.size);
    *comm = world.size > 1 ? &world : NULL;
    if (!*comm)
        return PERI_OK;
    peri_settle_heap(); /* or the buffers of set-up and output would stay in the heap */
    world.counts = peri_alloc((size_t)world.size, 4 * sizeof(int), error);
    world.starts = world.counts ? world.counts + world.size : NULL;
    return peri_comm_agree(&world, world.counts ? PERI_OK : PERI_FAILED, error);
}

void peri_comm_close(void) {
    peri_text_free(&world.pending);
    peri_text_free(&world.own);
    peri_text_free(&world.received);
    peri_free(world.counts);
    peri_free(world.scratch);
    if (world.transport)
        world.transport->close();
}

peri_portion peri_comm_portion_of(const peri_comm *comm, int rank, size_t total) {
    const size_t lower = (size_t)rank, each = total / (size_t)comm->size;
    const size_t rest = total % (size_t)comm->size;
    return (peri_portion){lower * each + (lower < rest ? lower : rest), each + (lower < rest)};
}

peri_portion peri_comm_portion(const peri_comm *comm, size_t total) {
    return comm ? peri_comm_portion_of(comm, comm->rank, total) : (peri_portion){0, total};
}

int peri_comm_size(const peri_comm *comm) {
    return comm ? comm->size : 1;
}

/* The words of the error exchange, which is one reduction by maximum. A rank with something to
 * report enters its priority, size - rank, so the lowest such rank wins. The operation is also sent
 * negated, which gives its minimum. */
enum { FAILED, WARNING, OPERATION, NEGATED_OPERATION, WORDS };
enum { ALL_WORDS = WORDS + PERI_EXCHANGE_WORDS };

static int64_t priority(const peri_comm *comm, bool wanted) {
    return wanted ? comm->size - comm->rank : 0;
}

static void pass_on_warnings(peri_comm *comm, int64_t sender) {
    while (sender) {
        char message[PERI_MESSAGE_SIZE] = "";
        if (sender == priority(comm, true))
            PERI_APPEND(message, "%s", comm->pending.data);
        comm->transport->broadcast(comm->size - (int)sender, message, sizeof message);
        receive_warning(comm, message);
        sender = priority(comm, comm->pending.length > 0);
        comm->transport->reduce(&sender, 1, PERI_REDUCE_MAX);
    }
}

static void exchange(peri_comm *comm, int64_t words[ALL_WORDS]) {
    words[FAILED] = priority(comm, comm->failure.status != PERI_OK);
    words[WARNING] = priority(comm, comm->pending.length > 0);
    words[NEGATED_OPERATION] = -words[OPERATION];
    comm->transport->reduce(words, ALL_WORDS, PERI_REDUCE_MAX);
    comm->operations++;
    pass_on_warnings(comm, words[WARNING]);
    if (words[FAILED])
        comm->transport->broadcast(comm->size - (int)words[FAILED], &comm->failure,
                                   sizeof comm->failure);
    else if (words[OPERATION] != -words[NEGATED_OPERATION])
        peri_error_set(&comm->failure, PERI_FAILED,
                       "the ranks are out of step; give all of them the same program, flags and "
                       "files, and report this if they have");
}

bool peri_exchange_errors(peri_comm *comm, int operation, size_t length, int64_t *words,
                          size_t count) {
    if (!comm || comm->failure.status != PERI_OK)
        return false;
    int64_t all[ALL_WORDS] = {[OPERATION] =
                                  (int64_t)((length << 8 | (size_t)operation) & INT64_MAX)};
    if (count)
        memcpy(all + WORDS, words, count * sizeof *words);
    exchange(comm, all);
    if (comm->failure.status != PERI_OK)
        return false;
    if (count)
        memcpy(words, all + WORDS, count * sizeof *words);
    return true;
}

void peri_comm_fail(peri_comm *comm, const peri_error *error) {
    if (comm->failure.status != PERI_OK)
        return;
    comm->failure = *error;
    exchange(comm, (int64_t[ALL_WORDS]){0});
}

peri_status peri_comm_status(const peri_comm *comm, peri_error *error) {
    if (!comm || comm->failure.status == PERI_OK)
        return PERI_OK;
    *error = comm->failure;
    return error->status;
}

peri_status peri_comm_agree(peri_comm *comm, peri_status status, peri_error *error) {
    if (!comm)
        return status;
    if (status == PERI_OK)
        (void)peri_exchange_errors(comm, AGREE, 0, NULL, 0);
    else
        peri_comm_fail(comm, error);
    status = peri_comm_status(comm, error);
    comm->failure.status = PERI_OK;
    return status;
}

peri_status peri_comm_barrier(peri_comm *comm, peri_error *error) {
    (void)peri_exchange_errors(comm, BARRIER, 0, NULL, 0);
    return peri_comm_status(comm, error);
}

void *peri_comm_scratch(peri_comm *comm, size_t count, size_t size) {
    peri_error error;
    const size_t bytes = size && count > (SIZE_MAX - 1) / size ? SIZE_MAX : count * size + 1;
    if (peri_reserve(&comm->scratch, &comm->scratch_size, bytes, 1, &error) != PERI_OK)
        peri_comm_fail(comm, &error);
    return comm->failure.status == PERI_OK ? comm->scratch : NULL;
}

#include "integrate/block/close_pairs.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/rows.h"
#include "comm/comm.h"
#include "spatial/domain/domains.h"

/* In reaches. Most particles then look into few cells, and find them empty. */
#define CELL_SIDE 6.0
#define FARTHEST_CELL 0x1p44

/* The costs are of one particle, as peri_parallel counts them. */
enum { HEADS_EACH = 4, INSERT_COST = 30, SEARCH_COST = 100 };

/* The order of a chain depends on the threads, but not whether it holds a close particle. */
typedef struct peri_grid_entry {
    peri_vec3 x;
    uint32_t next;
} entry;

/* A copy of a particle, for the search on another rank. */
typedef struct guest {
    peri_vec3 x, v;
    peri_partner partner;
    uint8_t mark;
} guest;

/* The entries are those of this rank's rows, and then those of the guests. */
typedef struct search {
    peri_pair_query query;
    size_t rows;
    guest *guests;
    uint32_t *heads;
    entry *entries;
    double reach, per_length;
    int shift; /* from a hash to an index of `heads` */
} search;

/* The offset makes the conversion round down. It also takes a position that is not finite. */
static inline uint64_t cell_of(const search *self, double x) {
    const double cell = x * self->per_length;
    return (uint64_t)(int64_t)(fabs(cell) < FARTHEST_CELL ? cell + FARTHEST_CELL : 0);
}

static inline uint64_t hash_of(uint64_t x, uint64_t y, uint64_t z) {
    return x * 0x9e3779b97f4a7c15 + y * 0xc2b2ae3d27d4eb4f + z * 0x165667b19e3779f9;
}

static inline uint32_t *head_of(const search *self, uint64_t x, uint64_t y, uint64_t z) {
    return self->heads + (hash_of(x, y, z) >> self->shift);
}

static inline peri_vec3 position_of(const search *self, size_t i) {
    if (i >= self->rows)
        return self->guests[i - self->rows].x;
    const peri_columns *columns = self->query.columns;
    const double time = self->query.time;
    const peri_vec3 v =
        peri_add_scaled(peri_get(columns->v, i), 0.5 * time, peri_get(columns->a, i));
    return peri_add_scaled(peri_get(columns->x, i), time, v);
}

static inline peri_vec3 velocity_of(const search *self, size_t i) {
    return i < self->rows ? peri_get(self->query.columns->v, i) : self->guests[i - self->rows].v;
}

static inline peri_partner partner_of(const search *self, size_t i) {
    return i < self->rows ? peri_partner_of(self->query.law, self->query.columns, i)
                          : self->guests[i - self->rows].partner;
}

static inline uint8_t *mark_of(const search *self, size_t i) {
    return i < self->rows ? &self->query.marks[i] : &self->guests[i - self->rows].mark;
}

static void insert(void *context, size_t first, size_t end) {
    const search *self = context;
    uint32_t *heads[PERI_TILE];
    for (size_t i = first; i < end; i++) {
        const peri_vec3 x = self->entries[i].x = position_of(self, i);
        heads[i - first] =
            head_of(self, cell_of(self, x.x), cell_of(self, x.y), cell_of(self, x.z));
        __builtin_prefetch(heads[i - first], 1);
    }
    for (size_t i = first; i < end; i++)
        self->entries[i].next =
            __atomic_exchange_n(heads[i - first], (uint32_t)i + 1, __ATOMIC_RELAXED);
}

static bool is_close(const search *self, size_t i, size_t j, double squared) {
    const peri_pair_query *query = &self->query;
    const peri_partner one = partner_of(self, i), other = partner_of(self, j);
    if (!peri_pair_is_close(query->law, one, other, squared, query->span))
        return false;
    if (!query->only_bound)
        return true;
    const peri_vec3 v = peri_sub(velocity_of(self, i), velocity_of(self, j));
    return peri_dot(v, v) * sqrt(squared) < 2 * query->law->G * (one.mass + other.mass);
}

static bool holds_close(const search *self, uint32_t chain, size_t i) {
    for (; chain; chain = self->entries[chain - 1].next) {
        const peri_vec3 d = peri_sub(self->entries[chain - 1].x, self->entries[i].x);
        const double squared = peri_dot(d, d);
        if (squared < self->reach * self->reach && chain - 1 != i &&
            is_close(self, i, chain - 1, squared))
            return true;
    }
    return false;
}

/* In stages without branches, so that the processor overlaps the reads from all over the table. */
static void look_around(void *context, size_t first, size_t end) {
    const search *self = context;
    const double reach = self->reach;
    struct {
        uint32_t row, chain;
    } found[8 * PERI_TILE + 1];
    size_t cells = 0, chains = 0;
    for (size_t i = first; i < end; i++) {
        if (*mark_of(self, i))
            continue;
        const peri_vec3 x = self->entries[i].x;
        const uint64_t low[] = {cell_of(self, x.x - reach), cell_of(self, x.y - reach),
                                cell_of(self, x.z - reach)};
        const unsigned crossed = (unsigned)(cell_of(self, x.x + reach) != low[0]) |
                                 (unsigned)(cell_of(self, x.y + reach) != low[1]) << 1 |
                                 (unsigned)(cell_of(self, x.z + reach) != low[2]) << 2;
#pragma GCC unroll 8
        for (unsigned corner = 0; corner < 8; corner++) {
            const uint32_t *head = head_of(self, low[0] + (corner & 1), low[1] + (corner >> 1 & 1),
                                           low[2] + (corner >> 2));
            found[cells].row = (uint32_t)i;
            found[cells].chain = (uint32_t)(head - self->heads);
            cells += (corner & ~crossed) == 0;
        }
    }
    for (size_t k = 0; k < cells; k++) {
        const uint32_t row = found[k].row, head = self->heads[found[k].chain];
        const uint32_t chain = head == row + 1 ? self->entries[row].next : head;
        found[chains].row = row;
        found[chains].chain = chain;
        chains += chain != 0;
    }
    for (size_t k = 0; k < chains; k++)
        __builtin_prefetch(&self->entries[found[k].chain - 1]);
    for (size_t k = 0; k < chains; k++)
        if (!*mark_of(self, found[k].row) && holds_close(self, found[k].chain, found[k].row))
            *mark_of(self, found[k].row) = self->query.mark;
}

static int bits_for(size_t count) {
    const int bits = 64 - __builtin_clzll(HEADS_EACH * count - 1);
    return bits < 32 ? bits : 32;
}

static peri_status search_grid(peri_close_pairs *grid, search *job, size_t guests,
                               peri_error *error) {
    const size_t count = job->rows + guests;
    if (count < 2)
        return PERI_OK;
    if (count > grid->capacity) {
        const size_t capacity = count + guests;
        peri_close_pairs_free(grid);
        PERI_NEED(grid->heads =
                      peri_alloc((size_t)1 << bits_for(capacity), sizeof(uint32_t), error));
        PERI_NEED(grid->entries = peri_alloc(capacity, sizeof(entry), error));
        grid->capacity = capacity;
    }
    job->heads = grid->heads;
    job->entries = grid->entries;
    job->shift = 64 - bits_for(count);
    peri_copy_rows(job->heads, NULL, (size_t)1 << bits_for(count), sizeof *job->heads);
    peri_parallel_ranges(count, PERI_TILE, INSERT_COST, insert, job);
    peri_parallel_ranges(count, PERI_TILE, SEARCH_COST, look_around, job);
    return PERI_OK;
}

/* Each cell has a rank as its host, and a pair meets there in the lower of its two cells along each
 * axis. So a particle visits the hosts of its own cell, and of the lower ones within its reach. */
typedef struct visit {
    uint32_t row;
    int host;
} visit;

typedef struct visits {
    const search *search;
    peri_comm *comm;
    bool by_hash; /* and not by domain */
    visit *items; /* in no order; none to this rank itself */
    size_t count;
} visits;

/* The cells in which some rows look for neighbours. */
typedef struct cell_list {
    size_t count;
    uint32_t rows[PERI_MOST_PLACES], hosts[PERI_MOST_PLACES];
    double centres[3 * PERI_MOST_PLACES];
} cell_list;

static void list_cells(const visits *self, size_t row, cell_list *list) {
    const search *grid = self->search;
    const peri_vec3 x = position_of(grid, row);
    const uint64_t own[] = {cell_of(grid, x.x), cell_of(grid, x.y), cell_of(grid, x.z)};
    const unsigned crossed = (unsigned)(cell_of(grid, x.x - grid->reach) != own[0]) |
                             (unsigned)(cell_of(grid, x.y - grid->reach) != own[1]) << 1 |
                             (unsigned)(cell_of(grid, x.z - grid->reach) != own[2]) << 2;
    unsigned corner = 0;
    do {
        const int64_t cell[] = {(int64_t)own[0] - (corner & 1), (int64_t)own[1] - (corner >> 1 & 1),
                                (int64_t)own[2] - (corner >> 2)};
        const uint64_t hash = hash_of((uint64_t)cell[0], (uint64_t)cell[1], (uint64_t)cell[2]);
        for (size_t k = 0; k < 3; k++)
            list->centres[3 * list->count + k] =
                ((double)cell[k] - (FARTHEST_CELL - 0.5)) * CELL_SIDE * grid->reach;
        list->hosts[list->count] = (uint32_t)((hash >> 32) * (uint64_t)self->comm->size >> 32);
        list->rows[list->count++] = (uint32_t)row;
    } while ((corner = (corner - crossed) & crossed));
}

static void list_visits(void *context, size_t first, size_t end) {
    visits *self = context;
    visit found[8 * PERI_TILE];
    size_t count = 0;
    cell_list cells;
    while (first < end) {
        for (cells.count = 0; first < end && cells.count + 8 <= PERI_MOST_PLACES; first++)
            list_cells(self, first, &cells);
        if (!self->by_hash)
            peri_domains_of(self->search->query.domains, cells.centres, cells.count, cells.hosts);
        for (size_t i = 0; i < cells.count; i++) {
            const visit one = {cells.rows[i], (int)cells.hosts[i]};
            bool known = one.host == self->comm->rank;
            for (size_t k = count; !known && k > 0 && found[k - 1].row == one.row; k--)
                known = found[k - 1].host == one.host;
            if (!known)
                found[count++] = one;
        }
    }
    memcpy(self->items + __atomic_fetch_add(&self->count, count, __ATOMIC_RELAXED), found,
           count * sizeof *found);
}

/* Lists the visits, and gives the number of guests of the busiest host, or a bound on it. */
static peri_status plan_visits(visits *self, size_t *busiest, peri_error *error) {
    const peri_pair_query *query = &self->search->query;
    self->count = 0;
    peri_parallel_ranges(self->search->rows, PERI_TILE, SEARCH_COST, list_visits, self);
    *busiest = query->columns->total;
    if (*busiest <= query->most_guests)
        return PERI_OK;
    const size_t ranks = (size_t)self->comm->size;
    PERI_SCOPED(peri_free_at) int64_t *guests = peri_alloc(ranks, sizeof *guests, error);
    PERI_NEED(guests);
    for (size_t k = 0; k < self->count; k++)
        guests[self->items[k].host]++;
    peri_comm_sum(self->comm, guests, ranks);
    *busiest = 0;
    for (size_t rank = 0; rank < ranks; rank++)
        *busiest = (size_t)guests[rank] > *busiest ? (size_t)guests[rank] : *busiest;
    return peri_comm_status(self->comm, error);
}

/* Two of the parts into which the visits are dealt by their rows. */
typedef struct pass {
    size_t parts, first, second;
} pass;

static bool is_in(pass self, visit one) {
    const size_t part = one.row % self.parts;
    return part == self.first || part == self.second;
}

/* Sends the guests of a pass, searches among all that are here, and returns their marks. */
static peri_status search_with_guests(peri_close_pairs *grid, search *job, const visits *planned,
                                      pass now, peri_error *error) {
    peri_comm *comm = planned->comm;
    const size_t ranks = (size_t)comm->size;
    PERI_SCOPED(peri_free_at) size_t *counts = peri_alloc(2 * ranks, sizeof *counts, error);
    PERI_NEED(counts);
    const visit *end = planned->items + planned->count;
    for (const visit *one = planned->items; one < end; one++)
        counts[one->host] += is_in(now, *one);
    size_t *places = counts + ranks, count = 0;
    for (size_t rank = 0; rank < ranks; count += counts[rank++])
        places[rank] = count;
    PERI_SCOPED(peri_free_at) guest *sent = peri_alloc(count, sizeof *sent, error);
    PERI_SCOPED(peri_free_at) uint32_t *rows = peri_alloc(count, sizeof *rows, error);
    PERI_NEED(sent && rows);
    for (const visit *one = planned->items; one < end; one++) {
        if (!is_in(now, *one))
            continue;
        const size_t k = places[one->host]++, row = rows[k] = one->row;
        sent[k] = (guest){position_of(job, row), velocity_of(job, row), partner_of(job, row),
                          *mark_of(job, row)};
    }
    PERI_SCOPED(peri_inbox_free) peri_inbox inbox = {0};
    PERI_TRY(peri_comm_exchange(comm, sent, counts, sizeof *sent, &inbox, error));
    job->guests = inbox.items;
    PERI_TRY(search_grid(grid, job, inbox.count, error));
    PERI_SCOPED(peri_free_at) uint8_t *marks = peri_alloc(count + inbox.count, 1, error);
    PERI_NEED(marks);
    for (size_t k = 0; k < inbox.count; k++)
        marks[count + k] = job->guests[k].mark;
    if (inbox.any)
        peri_comm_alltoall(comm, marks + count, inbox.counts, 1, marks, counts);
    for (size_t k = 0; k < count; k++)
        if (marks[k])
            job->query.marks[rows[k]] = marks[k];
    return peri_comm_status(comm, error);
}

/* A cell's host is the rank of its domain, which keeps most particles at home. But a dense core may
 * be foreseen within one wide domain, and then a hash spreads the cells. If even that leaves a host
 * too many guests, they come in parts, of which every two meet once. */
static peri_status search_divided(peri_close_pairs *grid, search *job, peri_error *error) {
    PERI_SCOPED(peri_free_at) visit *items = peri_alloc(8 * job->rows, sizeof *items, error);
    PERI_NEED(items);
    visits planned = {job, job->query.columns->comm, .items = items};
    const size_t most = job->query.most_guests;
    size_t busiest;
    PERI_TRY(plan_visits(&planned, &busiest, error));
    planned.by_hash = busiest > most;
    if (planned.by_hash)
        PERI_TRY(plan_visits(&planned, &busiest, error));
    pass now = {.parts = busiest > most ? 2 * busiest / most + 1 : 2};
    for (now.second = 1; now.second < now.parts; now.second++)
        for (now.first = 0; now.first < now.second; now.first++)
            PERI_TRY(search_with_guests(grid, job, &planned, now, error));
    return PERI_OK;
}

peri_status peri_mark_close_pairs(peri_close_pairs *self, const peri_pair_query *query,
                                  peri_error *error) {
    const peri_law *law = query->law;
    const double core = law->by_radii ? 0 : law->by_group ? law->least_softening : law->softening;
    const double softened = cbrt(2 * law->G * query->heaviest * query->span * query->span);
    if (!(softened > core))
        return PERI_OK;
    const double reach = sqrt((softened - core) * (softened + core));
    search job = {*query, query->columns->count, .reach = reach,
                  .per_length = 1 / (CELL_SIDE * reach)};
    return query->columns->comm ? search_divided(self, &job, error)
                                : search_grid(self, &job, 0, error);
}

void peri_close_pairs_free(peri_close_pairs *self) {
    peri_free(self->heads);
    peri_free(self->entries);
    *self = (peri_close_pairs){0};
}

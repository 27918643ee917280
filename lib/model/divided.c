#include "model/divided.h"

#include "base/memory.h"
#include "base/sort.h"
#include "comm/comm.h"
#include "model/many.h"

#include <stdlib.h>
#include <string.h>

size_t peri_seek_index(const peri_columns *columns, size_t index) {
    if (!columns->index)
        return index < columns->count ? index : columns->count;
    return peri_lower_bound_u32(columns->index, columns->count, index);
}

peri_portion peri_rows_within(const peri_columns *columns, peri_portion indices) {
    const size_t first = peri_seek_index(columns, indices.first);
    return (peri_portion){first, peri_seek_index(columns, indices.first + indices.count) - first};
}

void peri_comm_sum_exactly(peri_comm *comm, peri_exact_sum *sums, size_t count) {
    peri_comm_sum(comm, (void *)sums, count * PERI_EXACT_WORDS);
}

void peri_sum_exactly(double *totals, size_t width, peri_comm *comm, size_t count,
                      peri_row_terms *terms_of, const void *context) {
    peri_exact_sum sums[PERI_MOST_SUMS] = {0};
    peri_exact_add_rows(sums, width, count, terms_of, context);
    peri_comm_sum_exactly(comm, sums, width);
    for (size_t k = 0; k < width; k++)
        totals[k] = peri_exact_total(&sums[k]);
}

typedef struct row_terms {
    uint64_t index;
    double terms[PERI_MOST_SUMS];
} row_terms;

static void copy_terms(const void *rows, size_t row, double *terms) {
    memcpy(terms, ((const row_terms *)rows)[row].terms, PERI_MOST_SUMS * sizeof *terms);
}

/* Few terms are added in their order, so every rank adds them all. */
static void sum_few(double *totals, size_t width, size_t compensated, const peri_columns *columns,
                    peri_row_terms *terms_of, const void *context) {
    row_terms own[PERI_FEW_TERMS];
    size_t count = columns->count < PERI_FEW_TERMS ? columns->count : PERI_FEW_TERMS;
    for (size_t row = 0; row < count; row++) {
        own[row] = (row_terms){.index = peri_index_of(columns, row)};
        terms_of(context, row, own[row].terms);
    }
    row_terms *all = (void *)peri_comm_allgather(columns->comm, own, count, sizeof *own, &count);
    if (columns->index)
        qsort(all, count, sizeof *all, peri_compare_u64);
    peri_sum_rows(totals, width, compensated, count, copy_terms, all);
}

void peri_sum_divided(double *totals, size_t width, size_t compensated, const peri_columns *columns,
                      peri_row_terms *terms_of, const void *context) {
    if (columns->total <= PERI_FEW_TERMS)
        sum_few(totals, width, compensated, columns, terms_of, context);
    else
        peri_sum_exactly(totals, width, columns->comm, columns->count, terms_of, context);
}

typedef struct block_job {
    peri_block_terms *terms_of;
    const void *context;
    peri_exact_sum *sum;
} block_job;

static void add_blocks(const void *context, size_t first, size_t end) {
    const block_job *job = context;
    peri_exact_sum own = {0};
    for (; first < end; first += PERI_EXACT_BLOCK) {
        const size_t count = end - first < PERI_EXACT_BLOCK ? end - first : PERI_EXACT_BLOCK;
        double terms[PERI_EXACT_BLOCK] = {0};
        job->terms_of(job->context, (peri_portion){first, count}, terms);
        peri_exact_add_block(&own, terms, count);
    }
#pragma omp critical(peri_blocks)
    peri_exact_merge(job->sum, &own);
}

double peri_sum_blocks(const peri_columns *columns, peri_block_terms *terms_of,
                       const void *context) {
    peri_exact_sum sum = {0};
    peri_for_rows(columns->count, add_blocks, &(block_job){terms_of, context, &sum});
    peri_comm_sum_exactly(columns->comm, &sum, 1);
    return peri_exact_total(&sum);
}

double peri_max_over_columns(const peri_columns *columns, peri_range_value *value,
                             const void *context) {
    double most = columns->count || !columns->comm
                      ? peri_max_over_rows(columns->count, value, context)
                      : -INFINITY;
    peri_comm_max(columns->comm, &most, 1);
    return most;
}

/* All columns but the index, and returns their number. */
static size_t list_values(const peri_columns *columns, peri_column list[PERI_ALL_COLUMNS]) {
    peri_columns values = *columns;
    values.index = NULL;
    return peri_columns_list_all(&values, list);
}

/* A record is a row's index, and then a word for each of its values. */
peri_status peri_collect_rows(peri_columns *all, const peri_columns *columns, const uint32_t *rows,
                              size_t count, peri_error *error) {
    peri_column list[PERI_ALL_COLUMNS];
    const size_t width = 1 + list_values(columns, list), size = width * sizeof(uint64_t);
    PERI_SCOPED(peri_free_at) uint64_t *own = peri_alloc(count, size, error);
    PERI_NEED(own);
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows ? rows[i] : i;
        own[i * width] = peri_index_of(columns, row);
        for (size_t k = 0; k + 1 < width; k++)
            memcpy(own + i * width + 1 + k, (char *)list[k].values + row * list[k].size,
                   list[k].size);
    }
    uint64_t *records = (void *)peri_comm_allgather(columns->comm, own, count, size, &count);
    PERI_TRY(peri_comm_status(columns->comm, error));
    if (columns->comm)
        qsort(records, count, size, peri_compare_u64);
    peri_columns_free(all);
    PERI_TRY(peri_columns_create(all, count, columns->radius, error));
    PERI_NEED(all->index = peri_alloc(count, sizeof *all->index, error));
    for (size_t k = 0; k < PERI_MAX_EXTRAS; k++)
        if (columns->extra[k])
            PERI_NEED(all->extra[k] = peri_alloc(peri_padded(count), sizeof(double), error));
    const size_t listed = list_values(all, list);
    for (size_t i = 0; i < count; i++) {
        all->index[i] = (uint32_t)records[i * width];
        for (size_t k = 0; k < listed; k++)
            memcpy((char *)list[k].values + i * list[k].size, records + i * width + 1 + k,
                   list[k].size);
    }
    return PERI_OK;
}

/* Room that is never used takes no memory. */
size_t peri_rank_capacity(const peri_comm *comm, size_t total) {
    const size_t most =
        total / (size_t)peri_comm_size(comm) * 3 / 2 + 2 * (size_t)PERI_FEWEST_DIVIDED;
    return most < total ? most : total;
}

static peri_status number_block(peri_particles *particles, peri_comm *comm, size_t total,
                                peri_error *error) {
    peri_columns *heavy = &particles->heavy;
    const peri_portion own = peri_comm_portion(comm, total);
    particles->heavy_capacity = heavy->count;
    PERI_NEED(heavy->index = peri_alloc(heavy->count, sizeof *heavy->index, error));
    peri_columns_expect(heavy, own.count);
    heavy->comm = comm;
    heavy->total = total;
    heavy->count = own.count;
    for (size_t row = 0; row < own.count; row++)
        heavy->index[row] = (uint32_t)(own.first + row);
    return PERI_OK;
}

peri_status peri_create_heavy(peri_particles *particles, peri_comm *comm, size_t total,
                              bool with_radius, peri_error *error) {
    PERI_TRY(peri_columns_create(&particles->heavy, peri_rank_capacity(comm, total), with_radius,
                                 error));
    return comm ? number_block(particles, comm, total, error) : PERI_OK;
}

peri_status peri_divide_heavy(peri_particles *particles, peri_comm *comm, peri_error *error) {
    const size_t total = particles->heavy.count;
    const peri_portion own = peri_comm_portion(comm, total);
    PERI_TRY(peri_particles_resize(particles, PERI_HEAVY, peri_rank_capacity(comm, total), 0,
                                   own.first, own.count, error));
    return number_block(particles, comm, total, error);
}

/* One column at a time, which takes little more memory than the result. */
peri_status peri_replicate_heavy(peri_particles *particles, peri_error *error) {
    peri_columns *heavy = &particles->heavy;
    peri_comm *comm = heavy->comm;
    const size_t own = heavy->count, total = heavy->total;
    PERI_SCOPED(peri_free_at) uint32_t *places = peri_alloc(total, sizeof *places, error);
    PERI_NEED(places);
    size_t count;
    const void *gathered = peri_comm_allgather(comm, heavy->index, own, sizeof *places, &count);
    memcpy(places, gathered, count * sizeof *places);
    PERI_TRY(peri_particles_resize(particles, PERI_HEAVY, total, 0, 0, own, error));
    particles->heavy_capacity = 0;
    peri_column list[PERI_ALL_COLUMNS];
    for (size_t k = 0, listed = list_values(heavy, list); k < listed; k++) {
        const size_t size = list[k].size;
        const char *values = peri_comm_allgather(comm, list[k].values, own, size, &count);
        for (size_t i = 0; i < count; i++)
            memcpy((char *)list[k].values + places[i] * size, values + i * size, size);
    }
    return peri_comm_status(comm, error);
}

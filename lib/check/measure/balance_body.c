#include "check/measure/balance_body.h"

/* The other ranks add zeros, so the sum of the words is a copy. */
bool peri_share_body(peri_comm *comm, const peri_columns *columns, size_t row, peri_role role,
                     peri_balance_body *body) {
    enum { WORDS = sizeof *body / sizeof(int64_t) };
    int64_t words[WORDS + 1] = {[WORDS] = row != PERI_NO_ROW};
    if (row != PERI_NO_ROW) {
        *body = peri_balance_body_of(columns, row, role, PERI_NO_ROW);
        memcpy(words, body, sizeof *body);
    }
    peri_comm_sum(comm, words, WORDS + 1);
    memcpy(body, words, sizeof *body);
    return words[WORDS] != 0;
}

peri_balance_body peri_divided_body(const peri_columns *heavy, size_t place) {
    peri_balance_body body;
    (void)peri_share_body(heavy->comm, heavy, peri_own_row(heavy, place), PERI_HEAVY, &body);
    return body;
}

/* Of the one rank whose `row` is that particle. */
static double shared_place(const peri_columns *heavy, size_t row, uint64_t id) {
    const bool held = row < heavy->count && heavy->id[row] == id;
    return peri_comm_min(heavy->comm, held ? (double)peri_index_of(heavy, row) : INFINITY);
}

size_t peri_search_heavy(const peri_columns *heavy, uint64_t id, size_t *last) {
    double place = shared_place(heavy, peri_own_row(heavy, *last), id);
    if (isinf(place)) {
        size_t row = 0;
        while (row < heavy->count && heavy->id[row] != id)
            row++;
        place = shared_place(heavy, row, id);
    }
    return *last = isinf(place) ? PERI_NO_ROW : (size_t)place;
}

typedef struct masses {
    const double *mass;
    size_t left_out;
} masses;

static void other_mass(const void *context, size_t row, double *term) {
    const masses *all = context;
    *term = row == all->left_out ? 0 : all->mass[row];
}

double peri_other_mass(const peri_columns *heavy, size_t place) {
    return peri_sum_of_columns(heavy, other_mass,
                               &(masses){heavy->mass, peri_own_row(heavy, place)});
}

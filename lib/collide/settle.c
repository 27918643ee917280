#include "collide/settle.h"

peri_status peri_settle(peri_settler **settler, const peri_couple *couples, size_t count,
                        bool remembers, peri_error *error) {
    (void)settler, (void)remembers, (void)error;
    for (const peri_couple *couple = couples; couple < couples + count; couple++) {
        const peri_gap gap = peri_couple_gap(couple, 1);
        const double give = couple->a->give + (couple->b ? couple->b->give : 0);
        if (gap.width >= 0)
            continue;
        peri_mover_displace(couple->a, peri_scale(-gap.width * couple->a->give / give, gap.normal));
        if (couple->b && couple->b->give > 0)
            peri_mover_displace(couple->b,
                                peri_scale(gap.width * couple->b->give / give, gap.normal));
    }
    return PERI_OK;
}

peri_status peri_settler_state(peri_settler **settler, const char *scope, peri_archive *archive,
                               peri_error *error) {
    (void)settler, (void)scope, (void)archive, (void)error;
    return PERI_OK;
}

void peri_settler_free(peri_settler *settler) {
    (void)settler;
}

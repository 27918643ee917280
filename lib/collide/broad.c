#include "collide/broad.h"

struct peri_broad {
    const peri_crowd *crowd;
};

peri_status peri_broad_find(peri_broad **broad, const peri_crowd *crowd, peri_links *links,
                            peri_error *error) {
    if (!*broad)
        *broad = peri_alloc(1, sizeof **broad, error);
    if (!*broad)
        return PERI_FAILED;
    (*broad)->crowd = crowd;
    for (uint32_t a = 0; a < peri_crowd_size(crowd); a++)
        for (uint32_t b = 0; b < a; b++)
            if (peri_crowd_may_meet(crowd, a, b))
                PERI_TRY(peri_links_add(links, (peri_link){a, b}, error));
    return PERI_OK;
}

peri_status peri_broad_revise(peri_broad *broad, uint32_t member, const peri_course *course,
                              double part, double reach, peri_links *links, peri_error *error) {
    (void)course, (void)part, (void)reach;
    for (uint32_t b = 0; b < peri_crowd_size(broad->crowd); b++)
        if (b != member && peri_crowd_may_meet(broad->crowd, member, b))
            PERI_TRY(peri_links_add(links, (peri_link){member, b}, error));
    return PERI_OK;
}

void peri_broad_free(peri_broad *broad) {
    peri_free(broad);
}

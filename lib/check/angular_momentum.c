#include "check/check.h"

static const peri_param params[] = {
    {PERI_LIMIT_KEY(peri_limit_config, "1e-10", "The largest relative error that passes.")},
    {0},
};

static peri_status start(peri_check *check, peri_error *error) {
    (void)error;
    check->limit = peri_limit_of(check);
    if (!peri_gravity_isolated(check->context->gravity))
        check->unable = "an external field changes the angular momentum";
    peri_check_expect_mutual_forces(check);
    return PERI_OK;
}

static void measure(peri_check *check, const peri_survey *survey) {
    const double error = peri_angular_momentum_error(check->context->ledger, &survey->totals);
    peri_check_offer(check, error, survey->moment.time, PERI_NOBODY);
}

const peri_check_kind peri_check_angular_momentum = {
    .info = {.name = "angular_momentum",
             .doc = "The change of the heavy particles' angular momentum about their barycentre, "
                    "over |L0|. Where that is under 1% of the sum of m |r| |v|, the scale is the "
                    "largest such sum so far.",
             .table = {PERI_LIMIT_TABLE(peri_limit_config, params)}},
    .unmeasured = "no heavy particles move relative to each other",
    .start = start,
    .measure = measure,
};

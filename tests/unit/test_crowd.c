/* A short form of `make bench-crowd`. With so few crowds the bound allows for two standard errors.
 */
#include "tests/unit/crowd_simulation.h"
#include "tests/unit/design_checks.h"

static void check_offers(CrowdTrial trial) {
    const CrowdResult pushed = crowd_simulate(&trial, CROWD_PUSHED);
    const CrowdResult offered = crowd_simulate(&trial, CROWD_OFFERED);
    const CrowdResult unruly = crowd_simulate(&trial, CROWD_UNRULY);
    const double margin =
        2 * hypot(tally_error(&offered.regret), 1.3 * tally_error(&pushed.regret));
    ASSERT_BETWEEN(tally_mean(&offered.regret), 0, 1.3 * tally_mean(&pushed.regret) + margin);
    ASSERT_BETWEEN(tally_mean(&offered.regret), 0, tally_mean(&unruly.regret));
    ASSERT_BETWEEN(offered.declines / offered.offers, 0.5, 0.98);
}

static void offers_serve_the_defaults_nearly_as_well_as_pushing(void **state) {
    (void)state;
    check_offers((CrowdTrial){SCHEDULE_AUTO, ESTIMATOR_BAYES, false, 200, 40});
}

static void offers_serve_optimal_nearly_as_well_as_pushing(void **state) {
    (void)state;
    check_offers((CrowdTrial){SCHEDULE_OPTIMAL, ESTIMATOR_LEAST_SQUARES, false, 200, 60});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offers_serve_the_defaults_nearly_as_well_as_pushing),
        cmocka_unit_test(offers_serve_optimal_nearly_as_well_as_pushing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* How `auto` spends where arms have prices. */
#include "tests/unit/design_checks.h"

enum {
    ARMS = 60,
    WIDTH = 3
};

typedef struct {
    Settings settings;
    size_t count;
    const double *prices;
    const double *kernel;
    const double *means; /* in a history whose noise is 1 */
} Market;

static Lab open_market(Market market) {
    Settings *const settings = &market.settings;
    settings->priced = market.prices != NULL;
    settings->select = settings->select == 0 ? 1 : settings->select;
    settings->spanner_c = 1;
    settings->kernel = market.kernel == NULL ? settings->kernel : KERNEL_FIXED;
    settings->prior.from_history = market.means != NULL;
    settings->prior.parameters[PRIOR_TYPICAL_NOISE] = market.means != NULL;
    Lab lab = lab_start(SCHEDULE_AUTO, NULL, 0, 0, 0);
    lab.log.settings = *settings;
    for (size_t arm = 0; arm < market.count; arm++) {
        char id[24];
        snprintf(id, sizeof id, "%zu", arm);
        const double prior[PRIOR_FIELD_COUNT] = {market.means == NULL ? 0 : market.means[arm], 0.05,
                                                 1, 1};
        lab_append(&lab, (Entry){.kind = ENTRY_ARM,
                                 .id = text_of(id),
                                 .kernel = market.kernel == NULL
                                               ? NULL
                                               : market.kernel + arm * settings->dimension,
                                 .prior = prior,
                                 .price = market.prices == NULL ? 0 : market.prices[arm]});
    }
    return lab;
}

static double pulls_of(const Lab *lab, size_t first, size_t end) {
    double sum = 0;
    for (size_t arm = first; arm < end; arm++) {
        sum += lab->log.arms[arm].pulls;
    }
    return sum;
}

static void pulls_go_as_one_over_the_root_of_the_price(void **state) {
    (void)state;
    const double prices[] = {1, 4, 100};
    const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    const Market markets[] = {
        {.count = 3, .prices = prices},
        {.count = 3, .prices = prices, .means = (double[]){2, 2, 2}},
        {{.dimension = 3}, 3, prices, .kernel = identity},
        {{.dimension = 3}, 3, prices, identity, (double[]){2, 2, 2}},
        {{.dimension = 3, .kernel = KERNEL_PER_ROUND}, .count = 3, .prices = prices},
    };
    for (size_t index = 0; index < COUNT_OF(markets); index++) {
        Lab lab = open_market(markets[index]);
        const bool is_per_round = lab.log.settings.kernel == KERNEL_PER_ROUND;
        while (lab.log.round_count < 1600) {
            lab_ask(&lab, (RoundRequest){.kernel = is_per_round ? identity : NULL});
        }
        ASSERT_CLOSE(lab.log.arms[0].pulls, 1000, 15);
        ASSERT_CLOSE(lab.log.arms[2].pulls, 100, 5);
        lab_free(&lab);
    }
}

/* Three tiers of 20 arms, of means 0, 3 and 4 at prices 1, 10 and 100. Writes each one's share of
 * 200 pulls, before rounding. */
static void pull_tiers(Settings settings, double sign, double *pulls) {
    double prices[ARMS];
    double means[ARMS];
    for (size_t arm = 0; arm < ARMS; arm++) {
        prices[arm] = (double[]){1, 10, 100}[arm / 20];
        means[arm] = sign * (double[]){0, 3, 4}[arm / 20];
    }
    Lab lab = open_market((Market){settings, ARMS, prices, .means = sign == 0 ? NULL : means});
    lab_run(&lab, 200);
    const DesignReport design = lab_design(&lab);
    pulls[0] = pulls[1] = pulls[2] = 0;
    for (size_t arm = 0; arm < ARMS; arm++) {
        pulls[arm / 20] += 200 * design.weights[arm];
    }
    free(design.weights);
    lab_free(&lab);
}

static void a_told_weight_aims_at_the_best_value(void **state) {
    (void)state;
    const double weights[] = {1, 0.05, 0};
    for (size_t tier = 0; tier < 3; tier++) {
        double pulls[3];
        pull_tiers((Settings){.price_weight = weights[tier]}, 1, pulls);
        ASSERT_BETWEEN(pulls[tier], 190, 200);
        pull_tiers((Settings){.price_weight = weights[tier], .goal = GOAL_MINIMIZE}, -1, pulls);
        ASSERT_BETWEEN(pulls[tier], 190, 200);
    }
}

static void an_unknown_weight_aims_at_the_whole_frontier(void **state) {
    (void)state;
    double pulls[3];
    pull_tiers((Settings){.price_weight_unknown = true}, 1, pulls);
    for (size_t tier = 0; tier < 3; tier++) {
        ASSERT_BETWEEN(pulls[tier], 5, 160);
    }
}

static void without_a_prior_the_range_rules_out_the_far_too_dear(void **state) {
    (void)state;
    double pulls[3];
    pull_tiers((Settings){.price_weight = 0.01, .has_reward_range = true, .reward_range = {0, 1}},
               0, pulls);
    ASSERT_BETWEEN(pulls[1], 10, 40);
    ASSERT_BETWEEN(pulls[2], 0, 1);
}

static void of_two_like_rows_the_cheap_one_is_bought(void **state) {
    (void)state;
    enum {
        PAIRS = 200
    };
    Random random = random_keyed(1, 0);
    double *const kernel = lab_gaussians(2 * PAIRS * WIDTH, &random);
    double prices[2 * PAIRS];
    memcpy(kernel + PAIRS * WIDTH, kernel, PAIRS * WIDTH * sizeof *kernel);
    for (size_t arm = 0; arm < 2 * PAIRS; arm++) {
        prices[arm] = arm < PAIRS ? 30 : 1;
    }
    const Market market = {{.dimension = WIDTH}, 2 * PAIRS, prices, .kernel = kernel};
    Lab pushed = open_market(market);
    lab_run(&pushed, 200);
    ASSERT_BETWEEN(pulls_of(&pushed, 0, PAIRS), 0, 4);
    Lab offered = open_market(market);
    for (RoundRequest request = {.is_offer = true}; offered.log.round_count < 200;) {
        request.offered = (uint32_t)random_below(&random, 2 * PAIRS);
        request.declines = lab_ask(&offered, request) == NO_INDEX ? request.declines + 1 : 0;
    }
    ASSERT_BETWEEN(pulls_of(&offered, 0, PAIRS), 0, 20);
    lab_free(&offered);
    lab_free(&pushed);
    free(kernel);
}

static void named_schedules_and_equal_prices_change_nothing(void **state) {
    (void)state;
    Random random = random_keyed(2, 0);
    double *const kernel = lab_gaussians(ARMS * WIDTH, &random);
    for (ScheduleKind schedule = 0; schedule <= SCHEDULE_ROUND_ROBIN; schedule++) {
        double prices[ARMS];
        for (size_t arm = 0; arm < ARMS; arm++) {
            prices[arm] = schedule == SCHEDULE_AUTO ? 7 : exp(random_normal(&random));
        }
        Market market = {{.schedule = schedule, .dimension = WIDTH}, ARMS, .kernel = kernel};
        Lab plain = open_market(market);
        market.prices = prices;
        market.settings.price_weight = 0.5;
        Lab priced = open_market(market);
        for (size_t round = 0; round < 300; round++) {
            assert_int_equal(lab_ask(&plain, (RoundRequest){0}),
                             lab_ask(&priced, (RoundRequest){0}));
        }
        lab_free(&plain);
        lab_free(&priced);
    }
    free(kernel);
}

static void prices_change_nothing_where_only_rounds_are_scarce(void **state) {
    (void)state;
    const double prices[] = {30, 1, 2, 1};
    const double rows[] = {1, 0, 0, 1, 1, 1, 0.5, 0.2};
    const Market markets[] = {
        {{.max_rounds = 200}, .count = 4},
        {{.max_rounds = 200}, 4, .means = (double[]){0.3, 0.2, 0.1, 0}},
        {{.max_rounds = 200, .dimension = 2}, 4, .kernel = rows},
        {{.max_rounds = 200, .dimension = 2, .kernel = KERNEL_PER_ROUND}, .count = 4},
    };
    for (size_t index = 0; index < COUNT_OF(markets); index++) {
        Market market = markets[index];
        const RoundRequest request = {.kernel =
                                          market.settings.kernel == KERNEL_PER_ROUND ? rows : NULL};
        Lab plain = open_market(market);
        market.prices = prices;
        Lab priced = open_market(market);
        market.settings.max_spend = 1e6;
        Lab thrifty = open_market(market);
        for (size_t round = 0; round < 200; round++) {
            assert_int_equal(lab_ask(&plain, request), lab_ask(&priced, request));
            lab_ask(&thrifty, request);
        }
        assert_true(thrifty.log.arms[0].pulls < plain.log.arms[0].pulls);
        lab_free(&plain);
        lab_free(&priced);
        lab_free(&thrifty);
    }
}

static void a_new_price_moves_the_pulls(void **state) {
    (void)state;
    Lab lab = open_market((Market){.count = 2, .prices = (double[]){1, 1}});
    lab_run(&lab, 100);
    lab_append(&lab, (Entry){.kind = ENTRY_PRICE, .arm = 1, .price = 9});
    lab_run(&lab, 300);
    assert_int_equal(lab.log.arms[1].pulls, 100);
    lab_free(&lab);
}

static void extreme_prices_and_weights_leave_a_design(void **state) {
    (void)state;
    const double prices[] = {1e-100, 1e-30, 1, 1e100};
    const double weights[] = {0, 1e-300, 1, 1e100};
    for (size_t variant = 0; variant < 32; variant++) {
        const Settings settings = {.price_weight = weights[variant % 4],
                                   .price_weight_unknown = variant % 4 == 0,
                                   .select = 1 + variant / 16,
                                   .dimension = variant / 4 % 2};
        Lab lab = open_market((Market){settings, 4, prices,
                                       settings.dimension == 0 ? NULL : (double[]){1, 2, 3, 5},
                                       variant / 8 % 2 == 0 ? NULL : (double[]){0, 1, 2, 3}});
        lab_run(&lab, 50);
        const DesignReport design = lab_design(&lab);
        for (size_t arm = 0; arm < 4; arm++) {
            ASSERT_BETWEEN(design.weights[arm], 1e-30, 1);
        }
        assert_int_equal(lab.log.arms[3].pulls, 0);
        free(design.weights);
        lab_free(&lab);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pulls_go_as_one_over_the_root_of_the_price),
        cmocka_unit_test(a_told_weight_aims_at_the_best_value),
        cmocka_unit_test(an_unknown_weight_aims_at_the_whole_frontier),
        cmocka_unit_test(without_a_prior_the_range_rules_out_the_far_too_dear),
        cmocka_unit_test(of_two_like_rows_the_cheap_one_is_bought),
        cmocka_unit_test(named_schedules_and_equal_prices_change_nothing),
        cmocka_unit_test(prices_change_nothing_where_only_rounds_are_scarce),
        cmocka_unit_test(a_new_price_moves_the_pulls),
        cmocka_unit_test(extreme_prices_and_weights_leave_a_design),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

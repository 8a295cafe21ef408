/* What each schedule does with a request's fields, with voids and with changes of arms. */
#include "tests/unit/design_checks.h"
#include "tests/unit/plain_algebra.h"

enum {
    ARMS = 40,
    WIDTH = 4,
    SCHEDULES = SCHEDULE_ROUND_ROBIN + 1
};

static const ScheduleKind TAKES_OFFERS[] = {SCHEDULE_AUTO, SCHEDULE_OPTIMAL, SCHEDULE_ROUND_ROBIN};

static Lab gaussian_lab(ScheduleKind schedule, size_t arms) {
    Random random = random_keyed(1, 0);
    double *const kernel = lab_gaussians(arms * WIDTH, &random);
    const Lab lab = lab_start(schedule, kernel, arms, WIDTH, 7);
    free(kernel);
    return lab;
}

static ErrorKind refusal(Lab *lab, RoundRequest request) {
    Error error;
    Choice choice;
    assert_false(scheduler_choose(lab->scheduler, &lab->log, &request, &choice, &error));
    return error.kind;
}

static void round_robin_cycles_in_a_seeded_order(void **state) {
    (void)state;
    Lab labs[] = {lab_start(SCHEDULE_ROUND_ROBIN, NULL, ARMS, 0, 1),
                  lab_start(SCHEDULE_ROUND_ROBIN, NULL, ARMS, 0, 2)};
    lab_run(&labs[0], 3 * ARMS);
    lab_run(&labs[1], ARMS);
    size_t agreements = 0;
    for (size_t round = 0; round < ARMS; round++) {
        const uint32_t arm = labs[0].log.rounds[round].arm;
        assert_int_equal(labs[0].log.arms[round].pulls, 3);
        assert_int_equal(labs[0].log.rounds[round + 2 * ARMS].arm, arm);
        agreements += labs[1].log.rounds[round].arm == arm;
    }
    assert_true(agreements < ARMS / 4);
    lab_append(&labs[0], (Entry){.kind = ENTRY_VOID, .round = 17});
    assert_int_equal(lab_ask(&labs[0], (RoundRequest){0}), labs[0].log.rounds[16].arm);
    lab_free(&labs[0]);
    lab_free(&labs[1]);
}

static void many_unrelated_arms_need_little_memory(void **state) {
    (void)state;
    for (int schedule = SCHEDULE_OPTIMAL; schedule < SCHEDULES; schedule++) {
        Lab lab = lab_start((ScheduleKind)schedule, NULL, 50000, 0, 1);
        lab_run(&lab, 100);
        const DesignReport design = lab_design(&lab);
        assert_int_equal(design.rank, 50000);
        ASSERT_CLOSE(design.max_variance, 50000, 1e-4);
        assert_true(scheduler_memory(lab.scheduler) < 50000 * 100);
        assert_true(log_dual_width(&lab.log) == 0 || lab.log.duals[0] == 50000);
        free(design.weights);
        lab_free(&lab);
    }
}

/* The chances that the request should be drawn with, worked out on a copy with the others retired.
 */
static double *expected_chances(const Lab *lab, const RoundRequest *request) {
    const double *const kernel = request->kernel == NULL ? lab->log.kernel : request->kernel;
    Lab copy = lab_start(lab->log.settings.schedule, kernel, ARMS, WIDTH, 1);
    for (uint32_t arm = 0; request->available != NULL && arm < ARMS; arm++) {
        if (!request->available[arm]) {
            lab_append(&copy, (Entry){.kind = ENTRY_RETIRE, .arm = arm});
        }
    }
    double *const chances = lab_design(&copy).weights;
    double left = 1;
    for (size_t index = 0; index < request->taken_count; index++) {
        left -= chances[request->taken[index]];
        chances[request->taken[index]] = 0;
    }
    for (size_t arm = 0; arm < ARMS; arm++) {
        chances[arm] /= left;
    }
    lab_free(&copy);
    return chances;
}

static void check_draws(Lab *lab, RoundRequest request, size_t draws) {
    const double *const kernel = request.kernel == NULL ? lab->log.kernel : request.kernel;
    double *const chances = expected_chances(lab, &request);
    const PlainMoment moment = plain_moment(kernel, chances, ARMS, WIDTH);
    double counts[ARMS] = {0};
    for (size_t draw = 0; draw < draws; draw++) {
        const uint32_t arm = lab_ask(lab, request);
        counts[arm]++;
        const double *const dual = lab->log.duals + (lab->log.round_count - 1) * WIDTH;
        for (size_t column = 0; column < WIDTH; column++) {
            double axis[WIDTH] = {0};
            axis[column] = 1;
            ASSERT_CLOSE(dual[column], plain_product(&moment, axis, kernel + arm * WIDTH), 1e-7);
        }
    }
    for (size_t arm = 0; arm < ARMS; arm++) {
        const double expected = chances[arm] * (double)draws;
        ASSERT_CLOSE(counts[arm], expected, 5 * sqrt(expected));
    }
    free(chances);
}

static void duals_belong_to_the_distribution_drawn_from(void **state) {
    (void)state;
    bool available[ARMS];
    for (size_t arm = 0; arm < ARMS; arm++) {
        available[arm] = arm % 3 != 0;
    }
    const ScheduleKind drawn[] = {SCHEDULE_RANDOM, SCHEDULE_JOHN};
    for (size_t index = 0; index < COUNT_OF(drawn); index++) {
        Lab lab = gaussian_lab(drawn[index], ARMS);
        check_draws(&lab, (RoundRequest){0}, 4000);
        check_draws(&lab, (RoundRequest){.available = available}, 4000);
        const uint32_t taken[] = {lab.log.rounds[7999].arm};
        check_draws(&lab, (RoundRequest){.available = available, .taken = taken, .taken_count = 1},
                    4000);
        Lab stream = lab_start(drawn[index], NULL, ARMS, WIDTH, 1);
        check_draws(&stream, (RoundRequest){.available = available, .kernel = lab.log.kernel}, 500);
        lab_free(&stream);
        lab_free(&lab);
    }
    Lab lab = gaussian_lab(SCHEDULE_RANDOM, ARMS);
    uint32_t most[ARMS];
    random_permutation(&(Random){0}, most, ARMS);
    check_draws(&lab, (RoundRequest){.taken = most, .taken_count = ARMS - WIDTH}, 4000);
    lab_free(&lab);
}

static void a_dual_is_right_within_a_smaller_span(void **state) {
    (void)state;
    const double kernel[] = {2, 0, 0, 0, 1, 1, 0, 1, -1};
    Lab lab = lab_start(SCHEDULE_RANDOM, kernel, 3, 3, 1);
    const RoundRequest requests[] = {{.available = (bool[]){true, true, false}},
                                     {.taken = (uint32_t[]){2}, .taken_count = 1}};
    for (size_t round = 0; round < 20; round++) {
        const uint32_t arm = lab_ask(&lab, requests[round % 2]);
        const double *const dual = lab.log.duals + round * 3;
        ASSERT_CLOSE(2 * dual[0], arm == 0 ? 2 : 0, 1e-12);
        ASSERT_CLOSE(dual[1] + dual[2], arm == 1 ? 2 : 0, 1e-12);
    }
    lab_free(&lab);
}

static void check_pull_has_most_leverage(const Lab *lab, const double *past, size_t past_count,
                                         const double *kernel, const bool *available) {
    double *const weights = lab_doubles(past_count);
    for (size_t round = 0; round < past_count; round++) {
        weights[round] = lab->log.rounds[round].voided ? 0 : 1;
    }
    const PlainMoment moment = plain_moment(past, weights, past_count, WIDTH);
    const double *const pulled = kernel + lab->log.rounds[past_count].arm * WIDTH;
    const double leverage = plain_product(&moment, pulled, pulled);
    for (size_t arm = 0; arm < ARMS; arm++) {
        const double *const row = kernel + arm * WIDTH;
        assert_true(!available[arm] || plain_product(&moment, row, row) <= leverage * (1 + 1e-8));
    }
    free(weights);
}

static void optimal_pulls_the_available_row_of_most_leverage(void **state) {
    (void)state;
    enum {
        ROUNDS = 700
    };
    Lab labs[] = {gaussian_lab(SCHEDULE_OPTIMAL, ARMS),
                  lab_start(SCHEDULE_OPTIMAL, NULL, ARMS, WIDTH, 1)};
    double *const past = lab_doubles(ROUNDS * WIDTH);
    Random random = random_keyed(2, 0);
    for (Lab *lab = labs; lab < labs + 2; lab++) {
        bool available[ARMS];
        for (uint32_t round = 0; round < ROUNDS; round++) {
            for (size_t arm = 0; round % 50 == 0 && arm < ARMS; arm++) {
                available[arm] = random_below(&random, 2) == 0;
            }
            double *const own = lab == labs ? NULL : lab_gaussians(ARMS * WIDTH, &random);
            const double *const kernel = lab == labs ? lab->log.kernel : own;
            const uint32_t arm =
                lab_ask(lab, (RoundRequest){.available = available, .kernel = own});
            assert_true(available[arm]);
            memcpy(past + round * WIDTH, kernel + arm * WIDTH, WIDTH * sizeof *past);
            if (round >= WIDTH) {
                check_pull_has_most_leverage(lab, past, round, kernel, available);
            }
            if (round % 30 == 29) {
                lab_append(lab, (Entry){.kind = ENTRY_VOID, .round = round / 3});
            }
            free(own);
        }
        lab_free(lab);
    }
    free(past);
}

static void a_task_goes_to_different_arms_while_there_are_any(void **state) {
    (void)state;
    for (int schedule = 0; schedule < SCHEDULES; schedule++) {
        Lab lab = gaussian_lab((ScheduleKind)schedule, ARMS);
        const bool uses_few = schedule == SCHEDULE_SPANNER || schedule == SCHEDULE_JOHN;
        const DesignReport design = lab_design(&lab);
        size_t usable = 0;
        for (size_t arm = 0; arm < ARMS; arm++) {
            usable += !uses_few || design.weights[arm] > 0;
        }
        uint32_t taken[ARMS];
        RoundRequest request = {.taken = taken, .arms_per_task = usable};
        for (uint32_t task = 1; task <= 20; task++) {
            for (request.taken_count = 0; request.taken_count < usable; request.taken_count++) {
                taken[request.taken_count] = lab_ask(&lab, request);
                assert_int_equal(lab.log.arms[taken[request.taken_count]].pulls, task);
            }
        }
        assert_int_equal(refusal(&lab, request), ERROR_NO_ARM_AVAILABLE);
        assert_int_equal(refusal(&lab, (RoundRequest){.arms_per_task = ARMS + 1}),
                         ERROR_NO_ARM_AVAILABLE);
        free(design.weights);
        lab_free(&lab);
    }
}

static void retired_arms_rest_and_a_new_direction_gets_pulled(void **state) {
    (void)state;
    const double kernel[] = {1, 0, 0, 0, 1, 0, 0.5, 0.5, 0};
    for (int schedule = 0; schedule < SCHEDULES; schedule++) {
        Lab lab = lab_start((ScheduleKind)schedule, kernel, 3, 3, 1);
        lab_run(&lab, 3000);
        const uint32_t pulls = lab.log.arms[0].pulls;
        lab_append(&lab, (Entry){.kind = ENTRY_RETIRE, .arm = 0});
        lab_add_arm(&lab, (double[]){0, 0, 1e-6}, NULL);
        lab_run(&lab, 3000);
        assert_int_equal(lab.log.arms[0].pulls, pulls);
        assert_true(lab.log.arms[3].pulls > 0);
        lab_append(&lab, (Entry){.kind = ENTRY_RESTORE, .arm = 0});
        lab_run(&lab, 9000);
        assert_true(lab.log.arms[0].pulls > pulls);
        size_t rank = 0;
        assert_true(scheduler_rank(lab.scheduler, &lab.log, &rank, &(Error){0}));
        assert_int_equal(rank, 3);
        assert_int_equal(refusal(&lab, (RoundRequest){.available = (bool[4]){0}}),
                         ERROR_NO_ARM_AVAILABLE);
        for (uint32_t arm = 0; arm < 4; arm++) {
            lab_append(&lab, (Entry){.kind = ENTRY_RETIRE, .arm = arm});
        }
        assert_int_equal(refusal(&lab, (RoundRequest){0}), ERROR_NO_ARM_AVAILABLE);
        lab_free(&lab);
    }
}

static void what_cannot_be_honoured_is_refused(void **state) {
    (void)state;
    const ScheduleKind no_offers[] = {SCHEDULE_RANDOM, SCHEDULE_JOHN, SCHEDULE_SPANNER};
    for (size_t index = 0; index < COUNT_OF(no_offers); index++) {
        Lab lab = gaussian_lab(no_offers[index], ARMS);
        assert_int_equal(refusal(&lab, (RoundRequest){.is_offer = true}), ERROR_UNSUPPORTED);
        lab_free(&lab);
    }
    Error error;
    Lab stream = lab_start(SCHEDULE_SPANNER, NULL, ARMS, WIDTH, 1);
    assert_false(scheduler_prepare(stream.scheduler, &stream.log, &error));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    lab_free(&stream);

    Lab lab = gaussian_lab(SCHEDULE_OPTIMAL, 100000);
    bool *const available = memory_new(100000, sizeof *available, &error);
    assert_non_null(available);
    memset(available, true, 99999);
    const RoundRequest limited = {.available = available};
    assert_true(scheduler_check_work(lab.scheduler, &lab.log, &(RoundRequest){0}, 100000, &error));
    assert_true(scheduler_check_work(lab.scheduler, &lab.log, &limited, 10000, &error));
    assert_false(scheduler_check_work(lab.scheduler, &lab.log, &limited, 100000, &error));
    assert_int_equal(error.kind, ERROR_OVER_LIMIT);
    free(available);
    lab_free(&lab);
}

/* The first `askers` arms ask in turn until they have had `rounds`. Returns how often they asked.
 */
static size_t offer_until(Lab *lab, uint32_t askers, size_t rounds, const double *kernel) {
    RoundRequest request = {.is_offer = true, .kernel = kernel};
    size_t offers = 0;
    while (lab->log.round_count < rounds) {
        request.offered = (uint32_t)(offers++ % askers);
        const uint32_t arm = lab_ask(lab, request);
        assert_true(arm == NO_INDEX || arm == request.offered);
        request.declines = arm == NO_INDEX ? request.declines + 1 : 0;
        assert_true(request.declines <= 16 * (64 + ARMS / 2));
    }
    return offers;
}

static void offers_curb_the_eager_and_never_stall(void **state) {
    (void)state;
    for (size_t index = 0; index < COUNT_OF(TAKES_OFFERS); index++) {
        Lab lab = gaussian_lab(TAKES_OFFERS[index], ARMS);
        assert_true(offer_until(&lab, 1, 30, NULL) > 300);
        Lab stream = lab_start(TAKES_OFFERS[index], NULL, ARMS, WIDTH, 1);
        assert_true(offer_until(&stream, 1, 30, lab.log.kernel) > 300);
        lab_append(&lab, (Entry){.kind = ENTRY_RETIRE, .arm = 1});
        assert_int_equal(
            lab_ask(&lab, (RoundRequest){.is_offer = true, .offered = 1, .declines = 5000}),
            NO_INDEX);
        lab_free(&stream);
        lab_free(&lab);
    }
}

static void arms_that_never_ask_do_not_slow_the_rest(void **state) {
    (void)state;
    for (size_t index = 0; index < COUNT_OF(TAKES_OFFERS); index++) {
        Lab lab = gaussian_lab(TAKES_OFFERS[index], ARMS);
        offer_until(&lab, ARMS / 2, 200, NULL);
        assert_true(offer_until(&lab, ARMS / 2, 1200, NULL) < 5000);
        lab_free(&lab);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_robin_cycles_in_a_seeded_order),
        cmocka_unit_test(many_unrelated_arms_need_little_memory),
        cmocka_unit_test(duals_belong_to_the_distribution_drawn_from),
        cmocka_unit_test(a_dual_is_right_within_a_smaller_span),
        cmocka_unit_test(optimal_pulls_the_available_row_of_most_leverage),
        cmocka_unit_test(a_task_goes_to_different_arms_while_there_are_any),
        cmocka_unit_test(retired_arms_rest_and_a_new_direction_gets_pulled),
        cmocka_unit_test(what_cannot_be_honoured_is_refused),
        cmocka_unit_test(offers_curb_the_eager_and_never_stall),
        cmocka_unit_test(arms_that_never_ask_do_not_slow_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The arithmetic under the classic estimators, and their error rates in seeded simulations. */
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/estimate/recommend.h"
#include "common/estimate/summary/distributions.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum {
    ARMS = 20,
    WIDTH = 3,
    ROUNDS = 400,
    RUNS = 400
};

static Error error;

static void assert_near(double value, double expected, double tolerance) {
    if (!(fabs(value - expected) <= tolerance)) {
        fail_msg("%.17g is not within %g of %.17g", value, tolerance, expected);
    }
}

static void equal_rewards_have_that_mean_and_no_scatter(void **state) {
    (void)state;
    static const double REPEATED[] = {0.1, -1e100, 1e-300, 5e-324, 1e9 / 3, 0};
    static CountedReward items[1001];
    for (size_t i = 0; i < COUNT_OF(REPEATED); i++) {
        for (size_t place = 0; place < COUNT_OF(items); place++) {
            items[place].reward = REPEATED[i];
        }
        Arena arena = {0};
        Statistics statistics;
        assert_true(statistics_gather(&statistics, &(ScheduleLog){.arm_count = 1},
                                      &(RewardList){items, .count = COUNT_OF(items)}, &arena,
                                      &error));
        assert_near(statistics.arms[0].mean, REPEATED[i], 0);
        assert_near(statistics.arms[0].scatter, 0, 0);
        arena_free(&arena);
    }
}

static void distributions_match_scipy(void **state) {
    (void)state;
    static const double QUANTILES[][2] = {{1, 6.3137515148},
                                          {2, 2.9199855804},
                                          {7, 1.8945786051},
                                          {300, 1.6499486739},
                                          {1e+06, 1.6448551507}};
    static const double TAILS[][4] = {{3, 4, 10, 0.07232322229},
                                      {0.5, 30, 7, 0.9116942359},
                                      {1.02, 100000, 1e+06, 1.144641911e-05},
                                      {40, 1, 3, 0.007991211082}};
    for (size_t i = 0; i < COUNT_OF(QUANTILES); i++) {
        assert_near(student_90(QUANTILES[i][0]), QUANTILES[i][1], 1e-8);
    }
    for (size_t i = 0; i < COUNT_OF(TAILS); i++) {
        assert_near(fisher_tail(TAILS[i][0], TAILS[i][1], TAILS[i][2]) / TAILS[i][3], 1, 1e-7);
    }
}

/* Rows are (1, x, y) with x and y in [0, 1). Each arm has one turn, and then they are drawn at
 * random. */
static ScheduleLog make_log(KernelKind kernel, size_t rounds, Random *random) {
    Settings settings = settings_default();
    settings.schedule = SCHEDULE_ROUND_ROBIN;
    settings.kernel = kernel;
    settings.dimension = kernel == KERNEL_NONE ? 0 : WIDTH;
    ScheduleLog log = log_start(&settings);
    double rows[ARMS][WIDTH];
    for (size_t entry = 0; entry < ARMS + rounds; entry++) {
        const uint32_t arm =
            (uint32_t)(entry < 2 * ARMS ? entry % ARMS : random_below(random, ARMS));
        char id[8];
        snprintf(id, sizeof id, "%u", arm);
        rows[arm][0] = 1;
        rows[arm][1] = random_uniform(random);
        rows[arm][2] = random_uniform(random);
        const Entry added = {.kind = entry < ARMS ? ENTRY_ARM : ENTRY_ROUND,
                             .id = text_of(entry < ARMS ? id : NULL),
                             .arm = arm,
                             .kernel = rows[arm]};
        assert_true(log_append(&log, &added, &error));
        if (kernel == KERNEL_PER_ROUND && entry >= ARMS) {
            assert_true(log_observe_kernel(&log, &rows[0][0], &error));
        }
    }
    return log;
}

static Recommendation ask(const ScheduleLog *log, Evidence *evidence, Estimator estimator) {
    const Query query = {
        .estimator = estimator, .top = ARMS, .select = 1, .tolerance = NAN, .omits_voided = true};
    Recommendation answer;
    assert_true(recommend(log, evidence, &query, &answer, &error));
    return answer;
}

static void assert_same_answer(const ScheduleLog *log, Evidence *one, Evidence *other) {
    Recommendation a = ask(log, one, ESTIMATOR_LEAST_SQUARES);
    Recommendation b = ask(log, other, ESTIMATOR_LEAST_SQUARES);
    assert_int_equal(a.feedback, b.feedback);
    assert_int_equal(a.ranking_count, ARMS);
    for (size_t place = 0; place < ARMS; place++) {
        assert_int_equal(a.ranking[place].arm, b.ranking[place].arm);
        assert_near(a.ranking[place].estimate, b.ranking[place].estimate, 0);
        assert_near(a.ranking[place].upper, b.ranking[place].upper, 0);
        assert_near(a.ranking[place].observed_mean, b.ranking[place].observed_mean, 0);
    }
    recommendation_free(&a);
    recommendation_free(&b);
}

static void arrival_order_and_corrections_leave_no_trace(void **state) {
    (void)state;
    for (KernelKind kernel = KERNEL_NONE; kernel <= KERNEL_PER_ROUND; kernel++) {
        Random random = random_keyed(1, kernel);
        ScheduleLog log = make_log(kernel, ROUNDS, &random);
        Evidence *const in_order = evidence_new(&error);
        Evidence *const shuffled = evidence_new(&error);
        double rewards[ROUNDS];
        uint32_t order[ROUNDS];
        random_permutation(&random, order, ROUNDS);
        for (uint32_t i = 0; i < ROUNDS; i++) {
            rewards[i] = random_normal(&random) * pow(10, 80 * random_uniform(&random) - 40);
            assert_true(evidence_set(in_order, &log, i + 1, rewards[i], &error));
        }
        for (size_t i = 0; i < ROUNDS; i++) {
            assert_true(evidence_set(shuffled, &log, order[i] + 1, rewards[order[i]], &error));
        }
        assert_same_answer(&log, in_order, shuffled);

        assert_true(evidence_set(shuffled, &log, 7, 1e100, &error));
        Recommendation spoilt = ask(&log, shuffled, ESTIMATOR_EMPIRICAL);
        assert_int_equal(spoilt.selected[0], log.rounds[6].arm);
        recommendation_free(&spoilt);
        assert_true(evidence_set(shuffled, &log, 7, rewards[6], &error));
        assert_same_answer(&log, in_order, shuffled);

        /* A voided round's reward stops counting by itself, just as a retracted one does. */
        assert_true(log_append(&log, &(Entry){.kind = ENTRY_VOID, .round = 99}, &error));
        evidence_clear(shuffled, &log, 99);
        assert_true(isnan(evidence_reward(shuffled, 99)));
        assert_int_equal(evidence_count(shuffled), ROUNDS - 1);
        assert_same_answer(&log, in_order, shuffled);
        evidence_free(in_order);
        evidence_free(shuffled);
        log_free(&log);
    }
}

static Evidence *copy_of(const Evidence *evidence, const ScheduleLog *log) {
    Evidence *const copy = evidence_new(&error);
    for (uint32_t round = 1; round <= log->round_count; round++) {
        const double reward = evidence_reward(evidence, round);
        assert_true(isnan(reward) || evidence_set(copy, log, round, reward, &error));
    }
    return copy;
}

/* Rewards come nearly in order, and now and then an old one is changed or taken back. */
static void what_is_kept_between_answers_leaves_no_trace(void **state) {
    (void)state;
    Random random = random_keyed(3, 0);
    ScheduleLog log = make_log(KERNEL_FIXED, 2000, &random);
    Evidence *const kept = evidence_new(&error);
    for (uint32_t round = 1; round <= log.round_count; round++) {
        const size_t reach = round % 50 == 0 ? round : 8;
        const size_t other = round - random_below(&random, reach < round ? reach : round);
        assert_true(evidence_set(kept, &log, round, random_normal(&random), &error));
        if (round % 3 == 0) {
            evidence_clear(kept, &log, (uint32_t)other);
        } else {
            assert_true(evidence_set(kept, &log, (uint32_t)other, random_normal(&random), &error));
        }
        if (round == 1900) {
            assert_true(log_append(&log, &(Entry){.kind = ENTRY_VOID, .round = 99}, &error));
        }
        if (round > ROUNDS / 2 && round % 7 == 0) {
            Evidence *const fresh = copy_of(kept, &log);
            assert_same_answer(&log, kept, fresh);
            evidence_free(fresh);
        }
    }
    evidence_free(kept);
    log_free(&log);
}

static void a_list_that_is_in_use_outlives_changes_and_its_evidence(void **state) {
    (void)state;
    Random random = random_keyed(4, 0);
    ScheduleLog log = make_log(KERNEL_NONE, ROUNDS, &random);
    Evidence *const evidence = evidence_new(&error);
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        assert_true(evidence_set(evidence, &log, round, 1, &error));
    }
    Arena arena = {0};
    const RewardList before = evidence_list(evidence, &log, &arena);
    RoundList *const share = evidence_keep_list(evidence);
    assert_true(evidence_set(evidence, &log, 1, 1 + ROUNDS, &error));
    const RewardList after = evidence_list(evidence, &log, &arena);
    Statistics statistics;
    assert_true(statistics_gather(&statistics, &log, &after, &arena, &error));
    assert_near(statistics_overall(&statistics).mean, 2, 1e-12);
    evidence_free(evidence);
    assert_true(statistics_gather(&statistics, &log, &before, &arena, &error));
    assert_near(statistics_overall(&statistics).mean, 1, 0);
    assert_near(before.items[0].reward, 1, 0);
    round_list_release(share);
    arena_free(&arena);
    log_free(&log);
}

typedef struct {
    double coverage;
    double warned;
} Rates;

static double mean_of(const double *row, uint32_t arm, double misfit) {
    return 0.55 + 0.3 * row[1] + 0.1 * row[2] - (arm % 4 == 0 ? misfit : 0);
}

/* Right-or-wrong rewards, mostly right: the hard case for intervals and for the F test. */
static Rates simulate(KernelKind kernel, Estimator estimator, size_t rounds, double misfit) {
    Rates rates = {0};
    for (uint64_t run = 0; run < RUNS; run++) {
        Random random = random_keyed(2, run);
        ScheduleLog log = make_log(kernel, rounds, &random);
        Evidence *const evidence = evidence_new(&error);
        for (uint32_t i = 0; i < rounds; i++) {
            const uint32_t arm = log.rounds[i].arm;
            const double *const row =
                kernel == KERNEL_FIXED ? log.kernel + arm * WIDTH : log.round_rows + i * WIDTH;
            const bool right = random_uniform(&random) < mean_of(row, arm, misfit);
            assert_true(evidence_set(evidence, &log, i + 1, right, &error));
        }
        Recommendation answer = ask(&log, evidence, estimator);
        for (const RankedArm *ranked = answer.ranking; ranked < answer.ranking + ARMS; ranked++) {
            double row[WIDTH];
            log_feature_row(&log, ranked->arm, row);
            const double mean = mean_of(row, ranked->arm, misfit);
            rates.coverage +=
                (ranked->lower <= mean && mean <= ranked->upper) / (double)ARMS / RUNS;
        }
        rates.warned += (answer.finding_count > 0) / (double)RUNS;
        recommendation_free(&answer);
        evidence_free(evidence);
        log_free(&log);
    }
    return rates;
}

static void intervals_cover_and_an_exact_kernel_is_not_doubted(void **state) {
    (void)state;
    static const size_t SIZES[] = {25, 40, ROUNDS};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        for (KernelKind kernel = KERNEL_FIXED; kernel <= KERNEL_PER_ROUND; kernel++) {
            const Rates rates = simulate(kernel, ESTIMATOR_LEAST_SQUARES, SIZES[i], 0);
            assert_near(rates.coverage, 0.9, 0.04);
            assert_near(rates.warned, 0, 0.011);
        }
    }
    assert_near(simulate(KERNEL_FIXED, ESTIMATOR_EMPIRICAL, ROUNDS, 0).coverage, 0.9, 0.03);
}

static void a_wrong_kernel_is_noticed(void **state) {
    (void)state;
    assert_near(simulate(KERNEL_FIXED, ESTIMATOR_LEAST_SQUARES, ROUNDS, 0.5).warned, 1, 0.03);
    assert_near(simulate(KERNEL_PER_ROUND, ESTIMATOR_LEAST_SQUARES, ROUNDS, 0.5).warned, 1, 0.03);
}

int main(void) {
    linalg_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_rewards_have_that_mean_and_no_scatter),
        cmocka_unit_test(distributions_match_scipy),
        cmocka_unit_test(arrival_order_and_corrections_leave_no_trace),
        cmocka_unit_test(what_is_kept_between_answers_leaves_no_trace),
        cmocka_unit_test(a_list_that_is_in_use_outlives_changes_and_its_evidence),
        cmocka_unit_test(intervals_cover_and_an_exact_kernel_is_not_doubted),
        cmocka_unit_test(a_wrong_kernel_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

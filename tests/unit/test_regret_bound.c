/* The bound that assumes nothing, against known means. */
#include "common/estimate/verdict/regret_bound.h"
#include "common/linalg/linalg.h"
#include "tests/unit/model_support.h"

#include <stdio.h>

enum {
    ARMS = 4
};

static Error error;

static Rig start_in(double low, double high, Goal goal) {
    Settings settings = settings_default();
    settings.goal = goal;
    settings.has_reward_range = true;
    settings.reward_range[0] = low;
    settings.reward_range[1] = high;
    return rig_start(settings, ARMS, NULL, NULL);
}

static void record(Rig *rig, uint32_t arm, size_t task, double reward) {
    char id[24];
    snprintf(id, sizeof id, "%zu", task);
    rig_record(rig, arm, id, NULL, reward);
}

/* It holds for any selection, so the tests name theirs. */
static double bound_for(const Rig *rig, Query query, uint32_t *picks, size_t count) {
    Arena arena = {0};
    const RewardList rewards = evidence_list(rig->evidence, &rig->log, &arena);
    Question question;
    Recommendation answer = recommendation_empty();
    answer.selected = picks;
    answer.selected_count = query.select = count;
    assert_true(question_start(&question, &rig->log, &rewards, &query, &arena, &error));
    assert_true(add_regret_bound(&question, &answer, &error));
    arena_free(&arena);
    return answer.regret_bound;
}

static double bound_of_arm(const Rig *rig, Query query, uint32_t pick) {
    return bound_for(rig, query, &pick, 1);
}

static double bound_of_answer(const Rig *rig, Query query) {
    Recommendation answer = rig_ask(rig, query);
    const double bound = answer.regret_bound;
    recommendation_free(&answer);
    return bound;
}

/* Each arm scores `usual`, or else 0. The means are 0.9, 0.893, 0.87 and 0.5. */
static const struct {
    double usual, chance;
} RARE_FAILURES[ARMS] = {{0.9, 1}, {0.95, 0.94}, {1, 0.87}, {1, 0.5}};

static double mean_of(size_t arm) {
    return RARE_FAILURES[arm].usual * RARE_FAILURES[arm].chance;
}

/* Odd runs minimize a loss, and some runs share no task, weigh prices or steer by the rewards. */
static bool is_ever_under_the_regret(uint64_t run) {
    static const double PRICES[ARMS] = {4, 3, 2, 1};
    const bool minimizes = run % 2 == 1;
    const bool shares_tasks = run / 2 % 2 == 1;
    const bool steers = run / 4 % 2 == 1;
    const double weight = run / 8 % 2 == 1 ? 0.002 : 0;
    Query query = full_query();
    query.prices = PRICES;
    query.has_price_weight = true;
    query.price_weight = 10 * weight;
    Rig rig = start_in(5, 15, minimizes ? GOAL_MINIMIZE : GOAL_MAXIMIZE);
    Random random = random_keyed(11, run);
    double last[ARMS] = {1, 1, 1, 1};
    bool is_under = false;
    for (size_t task = 1; task <= 256; task++) {
        for (uint32_t arm = 0; arm < ARMS; arm++) {
            if (!steers || last[arm] > 0 || task % 8 == 0) {
                last[arm] = random_uniform(&random) < RARE_FAILURES[arm].chance
                                ? RARE_FAILURES[arm].usual
                                : 0;
                record(&rig, arm, shares_tasks ? task : task * ARMS + arm,
                       minimizes ? 15 - 10 * last[arm] : 5 + 10 * last[arm]);
            }
        }
        for (uint32_t arm = 1; arm < ARMS && task % 16 == 0; arm++) {
            const double regret = mean_of(0) - mean_of(arm) - weight * (PRICES[0] - PRICES[arm]);
            is_under |= !(bound_of_arm(&rig, query, arm) >= 10 * regret);
        }
        const double of_two = (mean_of(0) - mean_of(2) - weight * (PRICES[0] - PRICES[2])) / 2;
        is_under |=
            task % 16 == 0 && !(bound_for(&rig, query, (uint32_t[]){1, 2}, 2) >= 10 * of_two);
    }
    rig_free(&rig);
    return is_under;
}

static void it_holds_at_all_looks_for_every_pick(void **state) {
    (void)state;
    double failures = 0;
    for (uint64_t run = 0; run < 400; run++) {
        failures += is_ever_under_the_regret(run);
    }
    assert_between(failures / 400, 0, REGRET_BOUND_RISK);
}

/* Tasks differ in difficulty, and the arms' means are 5 points apart. */
static void two_thousand_shared_tasks_usually_bound_it_closely(void **state) {
    (void)state;
    double close = 0;
    for (uint64_t run = 0; run < 20; run++) {
        Rig rig = start_in(0, 1, GOAL_MAXIMIZE);
        Random random = random_keyed(12, run);
        for (size_t task = 0; task < 2000; task++) {
            const double ease = 0.4 + 0.6 * random_uniform(&random);
            for (uint32_t arm = 0; arm < ARMS; arm++) {
                record(&rig, arm, task, random_uniform(&random) < ease - 0.05 * arm);
            }
        }
        close += bound_of_answer(&rig, full_query()) < 0.015;
        rig_free(&rig);
    }
    assert_between(close / 20, 0.7, 1);
}

static Rig play_steady(const double *scores, size_t tasks) {
    Rig rig = start_in(0, 1, GOAL_MAXIMIZE);
    for (size_t task = 0; task < tasks; task++) {
        for (uint32_t arm = 0; arm < ARMS; arm++) {
            record(&rig, arm, task, scores[arm]);
        }
    }
    return rig;
}

/* 100 ties leave a chance of 5% that a rival wins 3% of the tasks: 0.97¹⁰⁰ is 0.05. */
static void it_leaves_room_for_what_has_not_happened(void **state) {
    (void)state;
    Rig rig = play_steady((double[]){1, 1, 1, 1}, 100);
    assert_between(bound_of_arm(&rig, full_query(), 0), 0.03, 0.09);
    rig_free(&rig);
}

static void it_is_about_the_question_that_was_asked(void **state) {
    (void)state;
    Rig rig = play_steady((double[]){0.9, 0.8, 0.5, 0.1}, 1000);
    assert_close(bound_of_answer(&rig, full_query()), 0, 0);
    assert_between(bound_of_arm(&rig, full_query(), 1), 0.1, 0.12);
    assert_close(bound_for(&rig, full_query(), (uint32_t[]){0, 1}, 2), 0, 0);
    assert_between(bound_for(&rig, full_query(), (uint32_t[]){0, 2}, 2), 0.15, 0.16);
    assert_close(bound_for(&rig, full_query(), (uint32_t[]){0, 1, 2, 3}, 4), 0, 0);

    Query query = full_query();
    query.excluded = (bool[]){true, false, false, false};
    assert_close(bound_of_arm(&rig, query, 1), 0, 0);
    query = full_query();
    query.prices = (double[]){5, 1, 1, 1};
    query.has_price_weight = true;
    query.price_weight = 0.1;
    assert_between(bound_of_arm(&rig, query, 0), 0.3, 0.32);
    query = full_query();
    query.task_count = 1000;
    assert_close(bound_of_arm(&rig, query, 1), 0.1, 1e-9);
    query = full_query();
    query.skips_checks = true;
    assert_true(isnan(bound_of_answer(&rig, query)));
    rig_free(&rig);
}

static void one_task_is_one_draw_however_often_it_is_tried(void **state) {
    (void)state;
    Rig rig = start_in(0, 1, GOAL_MAXIMIZE);
    for (uint32_t round = 0; round < 400; round++) {
        record(&rig, round % ARMS, 0, round % ARMS == 0);
    }
    assert_between(bound_of_arm(&rig, full_query(), 0), 0.99, 1);
    rig_free(&rig);
}

static void there_is_none_where_it_cannot_hold(void **state) {
    (void)state;
    Rig rig = play_steady((double[]){0.9, 0.8, 0.5, 0.1}, 10);
    rig.log.settings.has_reward_range = false;
    assert_true(isnan(bound_of_arm(&rig, full_query(), 0)));
    rig.log.settings.has_reward_range = true;
    rig.log.settings.reward_range[0] = 0.2;
    assert_true(isnan(bound_of_arm(&rig, full_query(), 0)));
    rig_free(&rig);
}

int main(void) {
    linalg_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_holds_at_all_looks_for_every_pick),
        cmocka_unit_test(two_thousand_shared_tasks_usually_bound_it_closely),
        cmocka_unit_test(it_leaves_room_for_what_has_not_happened),
        cmocka_unit_test(it_is_about_the_question_that_was_asked),
        cmocka_unit_test(one_task_is_one_draw_however_often_it_is_tried),
        cmocka_unit_test(there_is_none_where_it_cannot_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The default estimator on awkward input, and its quality in seeded simulations. */
#include "common/base/work.h"
#include "common/linalg/linalg.h"
#include "tests/unit/model_support.h"

#include <stdio.h>

static Error error;

static void assert_sane(const Recommendation *answer) {
    double total = 0;
    for (size_t place = 0; place < answer->ranking_count; place++) {
        const RankedArm *const row = &answer->ranking[place];
        assert_true(isfinite(row->lower) && isfinite(row->upper));
        assert_between(row->estimate, row->lower, row->upper);
        total += row->probability_best;
    }
    assert_close(total, 1, 1e-9);
    assert_between(answer->expected_regret, 0, 1e101);
}

static void few_or_equal_rewards_never_give_nan(void **state) {
    (void)state;
    static const double KERNEL[] = {1, 0, 1, 0, 1, 1, 0.7, 0.7, 1.4, 0, 0, 0, 1, 0, 1};
    static const double BOARD[] = {1200, 900, 1500, NAN, 1000};
    static const double REWARDS[] = {0, 1, 1e-300, -1e100};
    PriorFit fit;
    assert_true(prior_fit(5, NULL, BOARD, &fit, &error));
    for (size_t variant = 0; variant < 4 * COUNT_OF(REWARDS); variant++) {
        const bool has_kernel = variant % 2 == 1;
        const bool has_prior = variant % 4 >= 2;
        Rig rig = rig_start((Settings){.select = 1, .dimension = has_kernel ? 3 : 0}, 5,
                            has_kernel ? KERNEL : NULL, has_prior ? &fit : NULL);
        for (uint32_t count = 0; count < 8; count++) {
            Recommendation answer = rig_ask(&rig, full_query());
            assert_int_equal(answer.selected_count, has_prior || count >= 2);
            assert_non_null(
                finding_of(&answer, count < 2 ? FINDING_NO_FEEDBACK : FINDING_EQUAL_REWARDS));
            if (has_prior && count < 2) {
                assert_int_equal(answer.selected[0], 2);
            }
            if (answer.selected_count > 0 && count > 0) {
                assert_sane(&answer);
            }
            recommendation_free(&answer);
            rig_record(&rig, count % 5, count < 5 ? "shared" : NULL, NULL, REWARDS[variant / 4]);
        }
        rig_free(&rig);
    }
    prior_fit_free(&fit);
}

static void an_untried_arm_can_win_through_the_kernel(void **state) {
    (void)state;
    static const double KERNEL[] = {1, 0, 0, 1, 0.7, 0.7};
    Rig rig = rig_start((Settings){.select = 1, .dimension = 2}, 3, KERNEL, NULL);
    rig_record(&rig, 0, NULL, NULL, 0.5);
    rig_record(&rig, 1, NULL, NULL, 0.5);
    Recommendation answer = rig_ask(&rig, full_query());
    assert_int_equal(answer.selected[0], 2);
    assert_between(0.7, answer.ranking[0].estimate, answer.ranking[0].upper);
    recommendation_free(&answer);
    rig_free(&rig);
}

static void one_lucky_reward_does_not_win(void **state) {
    (void)state;
    Rig rig = rig_start(settings_default(), 5, NULL, NULL);
    for (uint32_t round = 0; round < 200; round++) {
        rig_record(&rig, round % 4, NULL, NULL, round / 4 % 10 < 8 - round % 4);
    }
    rig_record(&rig, 4, NULL, NULL, 1);
    Recommendation answer = rig_ask(&rig, full_query());
    assert_int_equal(answer.selected[0], 0);
    recommendation_free(&answer);
    rig_free(&rig);
}

static Recommendation answer_in_units(double column, double scale, double shift, Goal goal) {
    Random random = random_keyed(1, 0);
    Workers workers = workers_draw(&random);
    for (size_t arm = 0; arm < CROWD_ARMS; arm++) {
        workers.skills[arm] += workers.leanings[arm][0];
        workers.leanings[arm][0] *= column;
    }
    Rig rig = rig_start((Settings){.select = 1, .goal = goal, .dimension = CROWD_RANK}, CROWD_ARMS,
                        (const double *)workers.leanings, NULL);
    for (uint32_t round = 0; round < 100; round++) {
        const double reward = workers.skills[round % 30] + random_normal(&random) + 100;
        rig_record(&rig, round % 30, NULL, NULL, scale * reward + shift);
    }
    const Recommendation answer = rig_ask(&rig, full_query());
    rig_free(&rig);
    return answer;
}

static void units_do_not_matter(void **state) {
    (void)state;
    static const double UNITS[][3] = {{1e8, 1, 0}, {1, 1e-30, 0}, {1, 1, 1e9}, {1, -1000, 0}};
    Recommendation plain = answer_in_units(1, 1, 0, GOAL_MAXIMIZE);
    for (size_t index = 0; index < COUNT_OF(UNITS); index++) {
        const double scale = UNITS[index][1];
        const double shift = UNITS[index][2];
        Recommendation other = answer_in_units(UNITS[index][0], scale, shift,
                                               scale > 0 ? GOAL_MAXIMIZE : GOAL_MINIMIZE);
        for (size_t place = 0; place < CROWD_ARMS; place++) {
            assert_int_equal(other.ranking[place].arm, plain.ranking[place].arm);
            assert_close((other.ranking[place].estimate - shift) / scale,
                         plain.ranking[place].estimate, 1e-5);
        }
        assert_close(other.probability_best, plain.probability_best, scale > 0 ? 1e-3 : 0.04);
        recommendation_free(&other);
    }
    recommendation_free(&plain);
}

static void select_and_exclude_share_out_the_chances(void **state) {
    (void)state;
    enum {
        ARMS = 6000
    };
    static const double MEANS[ARMS] = {9, 2};
    static const bool EXCLUDED[ARMS] = {true};
    Random random = random_keyed(2, 0);
    Rig rig = rig_start(settings_default(), ARMS, NULL, NULL);
    for (uint32_t round = 0; round < 200; round++) {
        rig_record(&rig, round % 20, NULL, NULL, MEANS[round % 20] + random_normal(&random));
    }
    Query query = full_query();
    query.select = 3;
    query.excluded = EXCLUDED;
    Recommendation answer = rig_ask(&rig, query);
    assert_sane(&answer);
    assert_int_equal(answer.selected[0], 1);
    double places = 0;
    for (size_t place = 0; place < answer.ranking_count; place++) {
        places += answer.ranking[place].probability_selected;
    }
    assert_close(places, 3, 1e-9);
    assert_between(answer.probability_best, 0, 0.05); /* thousands of arms are untried */
    recommendation_free(&answer);
    rig_free(&rig);
}

/* The draws are the same whatever is selected, and the best few of one are found in another way
 * than the best many. */
static void a_larger_selection_takes_in_the_smaller(void **state) {
    (void)state;
    enum {
        ARMS = 32
    };
    Random random = random_keyed(4, 0);
    Rig rig = rig_start(settings_default(), ARMS, NULL, NULL);
    for (uint32_t round = 0; round < 4 * ARMS; round++) {
        rig_record(&rig, round % ARMS, NULL, NULL, round % ARMS / 16.0 + random_normal(&random));
    }
    Query query = full_query();
    Recommendation one = rig_ask(&rig, query);
    double before[ARMS] = {0};
    for (; query.select <= ARMS; query.select++) {
        Recommendation answer = rig_ask(&rig, query);
        double places = 0;
        for (size_t place = 0; place < ARMS; place++) {
            const RankedArm *const row = &answer.ranking[place];
            assert_close(row->probability_best, one.ranking[place].probability_best, 1e-12);
            assert_between(row->probability_selected, before[place], 1);
            before[place] = row->probability_selected;
            places += row->probability_selected;
        }
        assert_close(places, (double)query.select, 1e-9);
        recommendation_free(&answer);
    }
    recommendation_free(&one);
    rig_free(&rig);
}

static void a_misleading_prior_is_overruled_with_a_warning(void **state) {
    (void)state;
    Random random = random_keyed(3, 0);
    Workers workers = workers_draw(&random);
    const History history = workers_history(&workers, 200, 1, &random);
    PriorFit fit;
    assert_true(prior_fit(CROWD_ARMS, &history, NULL, &fit, &error));
    for (int sign = 1; sign >= -1; sign -= 2) {
        double means[CROWD_ARMS];
        for (size_t arm = 0; arm < CROWD_ARMS; arm++) {
            means[arm] = sign * workers.skills[arm];
        }
        Rig rig = rig_start(settings_default(), CROWD_ARMS, NULL, &fit);
        rig_play(&rig, means, 3000, &random);
        Query query = full_query();
        Recommendation answer = rig_ask(&rig, query);
        assert_int_equal(answer.finding_count, sign < 0);
        assert_between(means[answer.selected[0]], 0.6, 3);
        recommendation_free(&answer);
        query.ignore_prior = true;
        answer = rig_ask(&rig, query);
        assert_int_equal(answer.finding_count, 0);
        recommendation_free(&answer);
        rig_free(&rig);
    }
    prior_fit_free(&fit);
    free(history.scores);
}

typedef struct {
    double regret;
    double coverage;
} Quality;

enum {
    RUNS = 60
};

static void judge(Quality *quality, const Rig *rig, Estimator estimator, const double *means) {
    Query query = full_query();
    query.estimator = estimator;
    Recommendation answer = rig_ask(rig, query);
    double best = -INFINITY;
    for (uint32_t arm = 0; arm < CROWD_ARMS; arm++) {
        best = fmax(best, means[arm]);
    }
    for (const RankedArm *row = answer.ranking; row < answer.ranking + answer.ranking_count;
         row++) {
        const bool covers = row->lower <= means[row->arm] && means[row->arm] <= row->upper;
        quality->coverage += covers / (double)(RUNS * CROWD_ARMS);
    }
    quality->regret += (best - means[answer.selected[0]]) / RUNS;
    recommendation_free(&answer);
}

/* The requester's tasks lean toward a topic, and its rewards are in other units. */
static void history_and_feedback_beat_either_alone(void **state) {
    (void)state;
    Quality history_only = {0};
    Quality feedback_only = {0};
    Quality both = {0};
    for (uint64_t run = 0; run < RUNS; run++) {
        Random random = random_keyed(4, run);
        const Workers workers = workers_draw(&random);
        const History history = workers_history(&workers, 150, 0.6, &random);
        PriorFit fit;
        assert_true(prior_fit(CROWD_ARMS, &history, NULL, &fit, &error));
        const double topic = 0.4 * random_normal(&random);
        double means[CROWD_ARMS];
        for (size_t arm = 0; arm < CROWD_ARMS; arm++) {
            means[arm] = 50 + 0.5 * (workers.skills[arm] + topic * workers.leanings[arm][0] +
                                     0.15 * random_normal(&random));
        }
        Rig rig = rig_start(settings_default(), CROWD_ARMS, NULL, &fit);
        Rig blind = rig_start(settings_default(), CROWD_ARMS, NULL, NULL);
        judge(&history_only, &rig, ESTIMATOR_BAYES, means);
        rig_play(&rig, means, 300, &random);
        rig_play(&blind, means, 300, &random);
        judge(&both, &rig, ESTIMATOR_BAYES, means);
        judge(&feedback_only, &blind, ESTIMATOR_BAYES, means);
        rig_free(&rig);
        rig_free(&blind);
        prior_fit_free(&fit);
        free(history.scores);
    }
    assert_between(both.regret, 0, 0.8 * fmin(history_only.regret, feedback_only.regret));
    assert_between(both.coverage, 0.84, 0.998);
    assert_between(feedback_only.coverage, 0.84, 0.98);
}

/* Where tasks differ far more than arms do, the noise is no measure of what features can add. */
static void idle_features_do_not_outweigh_a_good_history(void **state) {
    (void)state;
    enum {
        FEATURES = 8,
        TASKS = 150
    };
    Quality alone = {0};
    Quality with_features = {0};
    for (uint64_t run = 0; run < RUNS; run++) {
        Random random = random_keyed(9, run);
        const Workers workers = workers_draw(&random);
        const History history = workers_history(&workers, TASKS, 1, &random);
        for (Score *score = history.scores; score < history.scores + history.score_count; score++) {
            Random of_task = random_keyed(run, score->task);
            score->score = 0.04 * score->score + random_normal(&of_task);
        }
        PriorFit fit;
        assert_true(prior_fit(CROWD_ARMS, &history, NULL, &fit, &error));
        double means[CROWD_ARMS];
        double features[CROWD_ARMS * FEATURES];
        for (size_t cell = 0; cell < COUNT_OF(features); cell++) {
            features[cell] = random_normal(&random);
            means[cell / FEATURES] = 0.04 * workers.skills[cell / FEATURES];
        }
        Settings settings = settings_default();
        settings.kernel = KERNEL_FIXED;
        settings.dimension = FEATURES;
        Rig rigs[] = {rig_start(settings_default(), CROWD_ARMS, NULL, &fit),
                      rig_start(settings, CROWD_ARMS, features, &fit)};
        for (size_t index = 0; index < COUNT_OF(rigs); index++) {
            rig_play(&rigs[index], means, 100, &random);
            judge(index == 0 ? &alone : &with_features, &rigs[index], ESTIMATOR_BAYES, means);
            rig_free(&rigs[index]);
        }
        prior_fit_free(&fit);
        free(history.scores);
    }
    assert_between(with_features.regret, 0, alone.regret + 0.008);
}

/* Teams are drawn at random, or are the same ten throughout. */
static void task_effects_lower_regret_and_keep_coverage(void **state) {
    (void)state;
    for (int is_mixed = 0; is_mixed < 2; is_mixed++) {
        Quality modelled = {0};
        Quality ignored = {0};
        for (uint64_t run = 0; run < RUNS; run++) {
            Random random = random_keyed(5, run);
            const Workers workers = workers_draw(&random);
            Rig rig = rig_start(settings_default(), CROWD_ARMS, NULL, NULL);
            uint32_t order[CROWD_ARMS];
            for (int task = 0; task < 100; task++) {
                if (task == 0 || (is_mixed && task % 10 == 0)) {
                    random_permutation(&random, order, CROWD_ARMS);
                }
                char id[16];
                snprintf(id, sizeof id, "%d", task);
                const double difficulty = 2 * random_normal(&random);
                for (int seat = 0; seat < 4; seat++) {
                    const uint32_t arm = order[task % 10 * 4 + seat];
                    rig_record(&rig, arm, id, NULL,
                               workers.skills[arm] + difficulty + 0.5 * random_normal(&random));
                }
            }
            judge(&modelled, &rig, ESTIMATOR_BAYES, workers.skills);
            judge(&ignored, &rig, ESTIMATOR_EMPIRICAL, workers.skills);
            rig_free(&rig);
        }
        assert_between(modelled.regret, 0, (is_mixed ? 0.3 : 0.7) * ignored.regret);
        assert_between(modelled.coverage, 0.84, 0.97);
    }
}

/* Four leaders always agree closely, and the others meet each other on three noisy tasks each. */
static void noisy_outsiders_do_not_win_by_luck(void **state) {
    (void)state;
    double board[CROWD_ARMS];
    for (size_t arm = 0; arm < CROWD_ARMS; arm++) {
        board[arm] = arm < 4 ? 1 : -0.02 * (double)arm;
    }
    PriorFit fit;
    assert_true(prior_fit(CROWD_ARMS, NULL, board, &fit, &error));
    size_t upsets = 0;
    for (uint64_t run = 0; run < RUNS; run++) {
        Random random = random_keyed(6, run);
        Rig rig = rig_start(settings_default(), CROWD_ARMS, NULL, &fit);
        for (uint32_t task = 0; task < 300; task++) {
            char id[16];
            snprintf(id, sizeof id, "%u", task);
            const double difficulty = random_normal(&random);
            const uint32_t first = task < 30 ? task % 10 * 4 : 0;
            for (uint32_t arm = first; arm < first + 4; arm++) {
                const double noise = (first == 0 ? 0.2 : 1) * random_normal(&random);
                rig_record(&rig, arm, id, NULL, board[arm] + difficulty + noise);
            }
        }
        Recommendation answer = rig_ask(&rig, full_query());
        upsets += answer.selected[0] >= 4;
        recommendation_free(&answer);
        rig_free(&rig);
    }
    assert_between((double)upsets, 0, RUNS / 10.0);
    prior_fit_free(&fit);
}

static bool count_down(void *left, Error *refusal) {
    return --*(long *)left > 0 || FAIL(refusal, ERROR_BUSY, "given up");
}

static void an_answer_ends_at_whichever_step_it_is_given_up(void **state) {
    (void)state;
    Random random = random_keyed(1, 0);
    const Workers workers = workers_draw(&random);
    Rig rig = rig_start((Settings){.select = 1, .dimension = CROWD_RANK}, CROWD_ARMS,
                        (const double *)workers.leanings, NULL);
    rig_play(&rig, workers.skills, 100, &random);
    Query queries[] = {full_query(), full_query()};
    queries[0].has_threshold = queries[1].has_good_enough = true;
    double prices[CROWD_ARMS];
    for (size_t arm = 0; arm < CROWD_ARMS; arm++) {
        prices[arm] = 1 + (double)arm;
    }
    queries[1].prices = prices;
    for (const Query *query = queries; query < queries + COUNT_OF(queries); query++) {
        long steps = 0;
        for (bool ok = false; !ok;) {
            long left = ++steps;
            Recommendation answer;
            work_supervise(count_down, &left);
            ok = recommend(&rig.log, rig.evidence, query, &answer, &error);
            work_supervise(NULL, NULL);
            assert_int_equal(left, ok);
            assert_true(ok || error.kind == ERROR_BUSY);
            recommendation_free(&answer);
        }
        assert_true(steps > 20);
    }
    rig_free(&rig);
}

int main(void) {
    linalg_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_or_equal_rewards_never_give_nan),
        cmocka_unit_test(an_untried_arm_can_win_through_the_kernel),
        cmocka_unit_test(one_lucky_reward_does_not_win),
        cmocka_unit_test(units_do_not_matter),
        cmocka_unit_test(select_and_exclude_share_out_the_chances),
        cmocka_unit_test(a_larger_selection_takes_in_the_smaller),
        cmocka_unit_test(a_misleading_prior_is_overruled_with_a_warning),
        cmocka_unit_test(history_and_feedback_beat_either_alone),
        cmocka_unit_test(idle_features_do_not_outweigh_a_good_history),
        cmocka_unit_test(task_effects_lower_regret_and_keep_coverage),
        cmocka_unit_test(noisy_outsiders_do_not_win_by_luck),
        cmocka_unit_test(an_answer_ends_at_whichever_step_it_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

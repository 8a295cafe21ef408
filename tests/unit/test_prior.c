/* Fitting the prior, and the `auto` schedule that aims by it. */
#include "common/linalg/linalg.h"
#include "tests/unit/model_support.h"

static Error error;

static const double *prior_row(const PriorFit *fit, size_t arm) {
    return fit->rows + arm * prior_width(&fit->summary);
}

static void finds_the_rank_and_the_covariance(void **state) {
    (void)state;
    static const double DENSITIES[] = {1, 0.3};
    for (size_t index = 0; index < COUNT_OF(DENSITIES); index++) {
        Random random = random_keyed(1, index);
        const Workers workers = workers_draw(&random);
        const History history = workers_history(&workers, 3000, DENSITIES[index], &random);
        PriorFit fit;
        assert_true(prior_fit(CROWD_ARMS, &history, NULL, &fit, &error));
        assert_int_equal(fit.summary.rank, CROWD_RANK);
        double fitted = 0;
        double truth = 0;
        for (size_t arm = 1; arm < CROWD_ARMS; arm++) {
            const double *const row = prior_row(&fit, arm);
            const double *const before = prior_row(&fit, arm - 1);
            assert_close(row[PRIOR_MEAN] - before[PRIOR_MEAN],
                         workers.skills[arm] - workers.skills[arm - 1], 0.3);
            assert_between(row[PRIOR_RESIDUAL], 0.7, 1.4);
            for (size_t factor = 0; factor < CROWD_RANK; factor++) {
                fitted +=
                    pow(row[PRIOR_FIELD_COUNT + factor] - before[PRIOR_FIELD_COUNT + factor], 2);
                truth += pow(workers.leanings[arm][factor] - workers.leanings[arm - 1][factor], 2);
            }
        }
        assert_between(fitted / truth, 0.7, 1.2);
        prior_fit_free(&fit);
        free(history.scores);
    }
}

static void noise_alone_has_no_factors(void **state) {
    (void)state;
    Random random = random_keyed(2, 0);
    const History history = workers_history(&(Workers){0}, 500, 0.5, &random);
    PriorFit fit;
    assert_true(prior_fit(CROWD_ARMS, &history, NULL, &fit, &error));
    assert_int_equal(fit.summary.rank, 0);
    prior_fit_free(&fit);
    free(history.scores);
}

/* Many workers, each on a few tasks. Some tasks are noisier than the rest, or far more popular. */
static void one_task_is_no_factor_of_a_sparse_crowd(void **state) {
    (void)state;
    enum {
        ARMS = 3000,
        TASKS = 400,
        ANSWERS = 30,
        RANK = 2
    };
    static Score scores[ARMS * ANSWERS];
    for (int skew = 1; skew <= 2; skew++) {
        Random random = random_keyed(9, (uint64_t)skew);
        double kinds[TASKS * RANK];
        for (size_t cell = 0; cell < COUNT_OF(kinds); cell++) {
            kinds[cell] = random_normal(&random);
        }
        for (uint32_t arm = 0; arm < ARMS; arm++) {
            const double tastes[RANK] = {random_normal(&random) / 2, random_normal(&random) / 2};
            for (uint32_t answer = 0; answer < ANSWERS; answer++) {
                const uint32_t task = (uint32_t)(TASKS * pow(random_uniform(&random), skew));
                const double taste = linalg_dot(RANK, tastes, kinds + (size_t)task * RANK);
                scores[arm * ANSWERS + answer] = (Score){arm, task, taste + random_normal(&random)};
            }
        }
        const History history = {.arm_count = ARMS,
                                 .task_count = TASKS,
                                 .score_count = COUNT_OF(scores),
                                 .scores = scores};
        PriorFit fit;
        assert_true(prior_fit(ARMS, &history, NULL, &fit, &error));
        assert_in_range(fit.summary.rank, RANK, RANK + 2);
        prior_fit_free(&fit);
    }
}

/* Arm 0 is the best by 1, but has only the hard half of the tasks. */
static void hard_tasks_do_not_count_against_an_arm(void **state) {
    (void)state;
    Random random = random_keyed(3, 0);
    Score scores[300];
    History history = {.arm_count = 3, .task_count = 100, .scores = scores};
    for (uint32_t cell = 0; cell < COUNT_OF(scores); cell++) {
        const uint32_t arm = cell % 3;
        const bool is_hard = cell < 150;
        const double score = (arm == 0) - 5.0 * is_hard + 0.2 * random_normal(&random);
        if (arm != 0 || is_hard) {
            scores[history.score_count++] = (Score){arm, cell / 3, score};
        }
    }
    PriorFit fit;
    assert_true(prior_fit(3, &history, NULL, &fit, &error));
    assert_close(prior_row(&fit, 0)[PRIOR_MEAN] - prior_row(&fit, 1)[PRIOR_MEAN], 1, 0.1);
    prior_fit_free(&fit);
}

/* Right or wrong, with 20 answers a worker. Some get all of theirs right by luck. */
static void a_sparse_history_is_no_surer_of_the_lucky(void **state) {
    (void)state;
    enum {
        ARMS = 100,
        ANSWERS = 20,
        RUNS = 10
    };
    double covered = 0;
    for (uint64_t run = 0; run < RUNS; run++) {
        Random random = random_keyed(8, run);
        double skills[ARMS];
        Score scores[ARMS * ANSWERS];
        for (uint32_t arm = 0; arm < ARMS; arm++) {
            skills[arm] = 0.6 + 0.3 * random_uniform(&random);
            for (uint32_t answer = 0; answer < ANSWERS; answer++) {
                const uint32_t task = 15 * answer + (uint32_t)random_below(&random, 15);
                scores[arm * ANSWERS + answer] =
                    (Score){arm, task, random_uniform(&random) < skills[arm]};
            }
        }
        const History history = {.arm_count = ARMS,
                                 .task_count = 15 * ANSWERS,
                                 .score_count = COUNT_OF(scores),
                                 .scores = scores};
        PriorFit fit;
        assert_true(prior_fit(ARMS, &history, NULL, &fit, &error));
        for (size_t arm = 0; arm < ARMS; arm++) {
            const double *const row = prior_row(&fit, arm);
            /* The true skills' variance is 0.3² / 12, and a mean of 20 answers has about 0.009. */
            assert_close(row[PRIOR_MEAN_ERROR], 1 / sqrt(12 / 0.09 + 1 / 0.009), 0.013);
            covered += fabs(row[PRIOR_MEAN] - skills[arm]) < 1.645 * row[PRIOR_MEAN_ERROR];
        }
        prior_fit_free(&fit);
    }
    assert_between(covered / (RUNS * ARMS), 0.85, 0.95);
}

static void a_newcomer_lands_where_its_twin_is(void **state) {
    (void)state;
    Random random = random_keyed(4, 0);
    const Workers workers = workers_draw(&random);
    const History history = workers_history(&workers, 400, 1, &random);
    PriorFit fit;
    assert_true(prior_fit(CROWD_ARMS, &history, workers.skills, &fit, &error));
    Score scores[400];
    for (size_t task = 0; task < COUNT_OF(scores); task++) {
        scores[task] = history.scores[task * CROWD_ARMS];
    }
    double row[PRIOR_FIELD_COUNT + PRIOR_MAX_RANK];
    assert_true(prior_place_newcomer(&fit.summary, &fit.tasks, scores, COUNT_OF(scores),
                                     workers.skills[0], row, &error));
    for (size_t field = 0; field < prior_width(&fit.summary); field++) {
        assert_close(row[field], fit.rows[field], 0.1);
    }
    assert_true(prior_place_newcomer(&fit.summary, &fit.tasks, NULL, 0, NAN, row, &error));
    assert_close(row[PRIOR_MEAN], fit.summary.parameters[PRIOR_LEVEL], 0);
    assert_between(row[PRIOR_MEAN_ERROR], 0.35, 0.7);
    prior_fit_free(&fit);
    free(history.scores);
}

/* Each arm has a bent of this deviation on each group of 50 tasks, beside noise of deviation 1. */
static double share_with_groups(double deviation) {
    enum {
        GROUPS = 20,
        TASKS = 50 * GROUPS
    };
    Random random = random_keyed(7, 0);
    History history = workers_history(&(Workers){0}, TASKS, 1, &random);
    uint32_t groups[TASKS];
    for (uint32_t task = 0; task < TASKS; task++) {
        groups[task] = task % GROUPS;
    }
    double bents[CROWD_ARMS * GROUPS];
    for (size_t cell = 0; cell < COUNT_OF(bents); cell++) {
        bents[cell] = deviation * random_normal(&random);
    }
    for (Score *cell = history.scores; cell < history.scores + history.score_count; cell++) {
        cell->score += bents[cell->arm * GROUPS + groups[cell->task]];
    }
    history.group_count = GROUPS;
    history.task_groups = groups;
    PriorFit fit;
    assert_true(prior_fit(CROWD_ARMS, &history, NULL, &fit, &error));
    const double share = fit.share;
    prior_fit_free(&fit);
    free(history.scores);
    return share;
}

static void groups_that_differ_lower_the_trust(void **state) {
    (void)state;
    assert_close(share_with_groups(0), 1.0 / 50, 0.01);
    assert_close(share_with_groups(1), 0.5, 0.06);
}

static void tiny_and_extreme_histories_give_an_answer(void **state) {
    (void)state;
    static const double SIZES[] = {0, 1e-200, 1, 1e99};
    static const double MEANS[] = {0, 1, 0, 0};
    for (size_t count = 0; count <= 6; count++) {
        for (size_t size = 0; size < COUNT_OF(SIZES); size++) {
            Score scores[6];
            for (uint32_t cell = 0; cell < count; cell++) {
                scores[cell] = (Score){cell % 3, cell / 3, SIZES[size] * cell};
            }
            PriorFit fit;
            assert_true(prior_fit(4, &(History){4, 2, count, scores, 0, NULL}, NULL, &fit, &error));
            for (size_t cell = 0; cell < 4 * prior_width(&fit.summary); cell++) {
                assert_true(isfinite(fit.rows[cell]));
            }
            Random random = random_keyed(5, 0);
            Rig rig = rig_start(settings_default(), 4, NULL, &fit);
            rig_play(&rig, MEANS, 600, &random);
            Recommendation answer = rig_ask(&rig, full_query());
            assert_int_equal(answer.selected[0], 1);
            recommendation_free(&answer);
            rig_free(&rig);
            prior_fit_free(&fit);
        }
    }
}

/* The leaderboard has arm i at i, so the doubt is where the selection ends. */
static void auto_aims_at_the_doubt_and_reaches_every_arm(void **state) {
    (void)state;
    static const struct {
        Goal goal;
        uint64_t select;
        double edge;
    } CASES[] = {{GOAL_MAXIMIZE, 1, 36}, {GOAL_MINIMIZE, 1, 3}, {GOAL_MAXIMIZE, 20, 19.5}};
    double board[CROWD_ARMS];
    for (size_t arm = 0; arm < CROWD_ARMS; arm++) {
        board[arm] = (double)arm;
    }
    PriorFit fit;
    assert_true(prior_fit(CROWD_ARMS, NULL, board, &fit, &error));
    for (size_t index = 0; index < COUNT_OF(CASES); index++) {
        Random random = random_keyed(6, 0);
        const Settings settings = {.goal = CASES[index].goal, .select = CASES[index].select};
        Rig rig = rig_start(settings, CROWD_ARMS, NULL, &fit);
        rig_play(&rig, board, 100, &random);
        double distance = 0;
        for (size_t arm = 0; arm < CROWD_ARMS; arm++) {
            distance += rig.log.arms[arm].pulls * fabs(board[arm] - CASES[index].edge) / 100;
        }
        assert_between(distance, 0, 6);
        rig_play(&rig, board, 900, &random);
        for (size_t arm = 0; arm < CROWD_ARMS; arm++) {
            assert_between(rig.log.arms[arm].pulls, 10, 300);
        }
        rig_free(&rig);
    }
    prior_fit_free(&fit);
}

int main(void) {
    linalg_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_rank_and_the_covariance),
        cmocka_unit_test(noise_alone_has_no_factors),
        cmocka_unit_test(one_task_is_no_factor_of_a_sparse_crowd),
        cmocka_unit_test(hard_tasks_do_not_count_against_an_arm),
        cmocka_unit_test(a_sparse_history_is_no_surer_of_the_lucky),
        cmocka_unit_test(a_newcomer_lands_where_its_twin_is),
        cmocka_unit_test(groups_that_differ_lower_the_trust),
        cmocka_unit_test(tiny_and_extreme_histories_give_an_answer),
        cmocka_unit_test(auto_aims_at_the_doubt_and_reaches_every_arm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

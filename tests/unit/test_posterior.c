/* The posterior's short cuts, against plain formulas. tests/system/test_bayes_reference.py checks
 * the whole model. */
#include "common/estimate/model/solver.h"
#include "common/linalg/linalg.h"
#include "tests/unit/model_support.h"

static Error error;

static void bands_weigh_like_single_arms(void **state) {
    (void)state;
    enum {
        ARMS = 500
    };
    Random random = random_keyed(3, 0);
    double kernel[ARMS];
    for (size_t arm = 0; arm < ARMS; arm++) {
        kernel[arm] = random_normal(&random);
    }
    Rig rig = rig_start((Settings){.select = 1, .dimension = 1}, ARMS, kernel, NULL);
    for (int round = 0; round < 3000; round++) {
        const uint32_t arm = (uint32_t)random_below(&random, ARMS);
        rig_record(&rig, arm, NULL, NULL, kernel[arm] + random_normal(&random));
    }
    Arena arena = {0};
    const Query query = full_query();
    const RewardList rewards = evidence_list(rig.evidence, &rig.log, &arena);
    Question question;
    Likelihood likelihood;
    Solver *const solver = &(Solver){0};
    assert_true(question_start(&question, &rig.log, &rewards, &query, &arena, &error));
    assert_true(likelihood_gather(&likelihood, &question, &error));
    assert_true(solver_start(solver, &likelihood, &arena, &error));
    assert_true(solver->band_count > 1);
    const Shape shape = {.own = 0.1, .kernel = 1};
    double slopes[2];
    double noises[2];
    for (size_t pass = 0; pass < 2; pass++) {
        solver_weigh_arms(solver, &shape);
        solver_log_weight(solver, &shape);
        solver_moments(solver);
        slopes[pass] = solver->mean[1];
        noises[pass] = solver->noise;
        solver->band_count = 0;
    }
    assert_close(slopes[0], slopes[1], 0.1 * sqrt(solver->covariance[3]));
    assert_close(noises[0] / noises[1], 1, 1e-3);
    arena_free(&arena);
    rig_free(&rig);
}

/* With two arms and many rewards, the chances are those of the difference of two sample means. */
static void chances_agree_with_the_normal_formulas(void **state) {
    (void)state;
    Rig rig = rig_start(settings_default(), 3, NULL, NULL);
    static const double MEANS[] = {0.05, 0, -3};
    for (uint32_t round = 0; round < 2400; round++) {
        rig_record(&rig, round % 3, NULL, NULL, MEANS[round % 3] + (round % 2 ? 1 : -1));
    }
    Query query = full_query();
    query.tolerance = 0.025;
    Recommendation answer = rig_ask(&rig, query);
    /* Student's distribution with 14 degrees of freedom, at 1 and at 1.5 */
    assert_close(answer.probability_best, 0.8329, 0.01);
    assert_close(answer.probability_within, 0.9221, 0.01);
    assert_close(answer.expected_regret, 0.05 * 0.1037, 0.0005);
    assert_close(answer.ranking[0].upper - answer.ranking[0].lower, 2 * 1.761 / sqrt(800), 0.004);
    recommendation_free(&answer);
    rig_free(&rig);
}

/* When every task goes to both arms, the answer is that of a paired comparison. */
static void shared_tasks_cancel(void **state) {
    (void)state;
    Random random = random_keyed(2, 0);
    Rig rig = rig_start(settings_default(), 2, NULL, NULL);
    for (int task = 0; task < 400; task++) {
        const char id[] = {(char)('a' + task / 20), (char)('a' + task % 20), 0};
        const double difficulty = 1e6 + 10 * random_normal(&random);
        rig_record(&rig, 0, id, NULL, difficulty + 0.1 + (task % 2 ? 1 : -1));
        rig_record(&rig, 1, id, NULL, difficulty);
    }
    Recommendation answer = rig_ask(&rig, full_query());
    assert_int_equal(answer.selected[0], 0);
    /* Student, with 10 degrees, at 2, less what a surprise takes. */
    assert_between(answer.probability_best, 0.945, 0.967);
    assert_close(answer.ranking[0].upper - answer.ranking[0].estimate, 1.86 * 10 / 20, 0.1);

    Rig reversed = {rig.log, NULL, evidence_new(&error)};
    for (uint32_t round = 800; round > 0; round--) {
        assert_true(evidence_set(reversed.evidence, &rig.log, round,
                                 evidence_reward(rig.evidence, round), &error));
    }
    Recommendation again = rig_ask(&reversed, full_query());
    assert_close(again.ranking[0].lower, answer.ranking[0].lower, 0);
    recommendation_free(&again);
    recommendation_free(&answer);
    evidence_free(reversed.evidence);
    rig_free(&rig);
}

int main(void) {
    linalg_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_weigh_like_single_arms),
        cmocka_unit_test(chances_agree_with_the_normal_formulas),
        cmocka_unit_test(shared_tasks_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What has not happened yet can, and what happens to a hopeless arm need not. */
#include "common/linalg/linalg.h"
#include "tests/unit/model_support.h"

#include <stdio.h>

enum {
    ARMS = 5
};

static Rig start(size_t arms, Goal goal, bool has_range) {
    Settings settings = settings_default();
    settings.goal = goal;
    settings.has_reward_range = has_range;
    settings.reward_range[1] = 1;
    return rig_start(settings, arms, NULL, NULL);
}

static void record(Rig *rig, uint32_t arm, int task, double reward) {
    char id[16];
    snprintf(id, sizeof id, "%d", task);
    rig_record(rig, arm, task < 0 ? NULL : id, NULL, reward);
}

/* Arms that are alike but for how often they fail. */
typedef struct {
    Goal goal;
    bool has_range;
    bool shares_tasks;
    double usual;
    double width; /* of the usual rewards */
    double failure;
    double most_failures;
    int looks[5]; /* rewards an arm; a run stops at its first claim */
} World;

typedef struct {
    double claims;
    double wrong;
    double coverage; /* at the first look */
} Record;

static void play(const World *world, uint64_t run, int runs, Record *totals) {
    Random random = random_keyed(run, 7);
    double rates[ARMS];
    double lowest = 1;
    for (size_t arm = 0; arm < ARMS; arm++) {
        rates[arm] = world->most_failures * random_uniform(&random);
        lowest = fmin(lowest, rates[arm]);
    }
    const double fall = world->failure - world->usual;
    Rig rig = start(ARMS, world->goal, world->has_range);
    Query query = full_query();
    query.tolerance = 0.01;
    query.skips_checks = true;
    bool claims = false;
    for (int look = 0, task = 0; !claims && look < 5 && world->looks[look] > 0; look++) {
        for (; task < world->looks[look]; task++) {
            for (uint32_t arm = 0; arm < ARMS; arm++) {
                const double usual = world->usual + world->width * (random_uniform(&random) - 0.5);
                record(&rig, arm, world->shares_tasks ? task : -1,
                       random_uniform(&random) < rates[arm] ? world->failure : usual);
            }
        }
        Recommendation answer = rig_ask(&rig, query);
        for (const RankedArm *row = answer.ranking; look == 0 && row < answer.ranking + ARMS;
             row++) {
            const double mean = world->usual + rates[row->arm] * fall;
            totals->coverage += (row->lower <= mean && mean <= row->upper) / (double)(ARMS * runs);
        }
        claims = answer.probability_within >= 0.95;
        totals->claims += claims;
        totals->wrong +=
            claims && (rates[answer.selected[0]] - lowest) * fabs(fall) > query.tolerance;
        recommendation_free(&answer);
    }
    rig_free(&rig);
}

static Record play_runs(World world, int runs) {
    Record totals = {0};
    for (int run = 0; run < runs; run++) {
        play(&world, (uint64_t)run, runs, &totals);
    }
    return totals;
}

static void thirty_rewards_do_not_rule_out_a_rare_failure(void **state) {
    (void)state;
    const Record totals =
        play_runs((World){GOAL_MAXIMIZE, true, false, 0.9, 0.07, 0, 0.06, {30}}, 400);
    assert_between(totals.claims, 0, 2);
    assert_between(totals.coverage, 0.88, 1);
}

static void stops_among_arms_that_seldom_fail_are_right(void **state) {
    (void)state;
    static const World WORLDS[] = {
        {GOAL_MAXIMIZE, true, false, 0.9, 0.07, 0, 0.06, {30, 60, 120, 250, 500}},
        {GOAL_MINIMIZE, false, true, 0.04, 0.07, 1, 0.15, {20, 50, 100, 200, 400}},
    };
    for (size_t index = 0; index < COUNT_OF(WORLDS); index++) {
        const Record totals = play_runs(WORLDS[index], 150);
        assert_between(totals.claims, 45, 150);
        assert_between(totals.wrong, 0, 0.05 * totals.claims);
        assert_between(totals.coverage, 0.88, 1);
    }
}

/* Many runs see no failure at all in their first 30 rewards, and some none in 150. */
static void scores_without_a_range_may_yet_go_further(void **state) {
    (void)state;
    static const World WORLDS[] = {
        {GOAL_MAXIMIZE, false, false, 0.9, 0.04, 0, 0.06, {3, 6, 12, 20, 30}},
        {GOAL_MINIMIZE, false, true, 0.01, 0.02, 1, 0.15, {3, 6, 12, 20, 30}},
    };
    for (size_t index = 0; index < COUNT_OF(WORLDS); index++) {
        assert_between(play_runs(WORLDS[index], 200).wrong, 0, 0.03 * 200);
    }
}

/* Six arms miss one task in ten, on tasks that usually good arms all miss. Taken as normal the six
 * lie beyond the range, but that does not make them equal. */
static void arms_at_the_ceiling_still_differ(void **state) {
    (void)state;
    Rig rig = start(12, GOAL_MAXIMIZE, true);
    for (int task = 0; task < 40; task++) {
        for (uint32_t arm = task < 20 ? 0 : 6; arm < 12; arm++) {
            record(&rig, arm, task, arm < 6 ? (task + (int)arm) % 10 > 0 : task >= 20);
        }
    }
    Query query = full_query();
    query.tolerance = 0.02;
    Recommendation answer = rig_ask(&rig, query);
    assert_between(answer.probability_within, 0.2, 0.65);
    recommendation_free(&answer);
    rig_free(&rig);
}

/* Jeffreys' interval for 20 of 20 starts at 0.91. */
static void twenty_right_answers_are_no_proof_of_perfection(void **state) {
    (void)state;
    static const int RIVALS[] = {20, 19, 15, 0};
    for (size_t index = 0; index < 2 * COUNT_OF(RIVALS); index++) {
        Rig rig = start(2, GOAL_MAXIMIZE, index % 2 == 0);
        for (int task = 0; task < 20; task++) {
            record(&rig, 0, -1, 1);
            record(&rig, 1, -1, task < RIVALS[index / 2]);
        }
        Recommendation answer = rig_ask(&rig, full_query());
        assert_between(answer.ranking[0].lower, 0.8, 0.95);
        recommendation_free(&answer);
        rig_free(&rig);
    }
}

static void a_hopeless_arm_leaves_the_leader_alone(void **state) {
    (void)state;
    for (int variant = 0; variant < 6; variant++) {
        double widths[2];
        for (uint32_t hopeless = 0; hopeless < 2; hopeless++) {
            Random random = random_keyed(1, 0);
            Rig rig = start(4 + hopeless, GOAL_MINIMIZE, false);
            for (int task = 0; task < 5 << variant / 2 * 2; task++) {
                for (uint32_t arm = 0; arm < 5; arm++) {
                    const double milliseconds =
                        (arm < 4 ? 2 + 2 * arm : 4000) * exp(0.1 * random_normal(&random));
                    if (arm < 4 + hopeless) {
                        record(&rig, arm, variant % 2 == 0 ? -1 : task, milliseconds);
                    }
                }
            }
            Recommendation answer = rig_ask(&rig, full_query());
            widths[hopeless] = answer.ranking[0].upper - answer.ranking[0].lower;
            recommendation_free(&answer);
            rig_free(&rig);
        }
        assert_between(widths[1] / widths[0], 0.7, 1.3);
    }
}

/* Both rewards of the last arm lie beyond the fence, where they look as steady as can be. */
static void two_wild_rewards_do_not_crown_an_arm(void **state) {
    (void)state;
    Random random = random_keyed(3, 0);
    Rig rig = start(100, GOAL_MAXIMIZE, false);
    for (int task = 0; task < 2; task++) {
        for (uint32_t arm = 0; arm < 100; arm++) {
            record(&rig, arm, -1, arm == 99 ? 9 + 8 * task : arm / 50.0 + random_normal(&random));
        }
    }
    Recommendation answer = rig_ask(&rig, full_query());
    assert_between(answer.probability_best, 0, 0.4);
    recommendation_free(&answer);
    rig_free(&rig);
}

/* Every task's scores add up alike, as a contest's do. */
static void steady_scores_are_no_contest(void **state) {
    (void)state;
    static const double SCORES[] = {0.9, 0.5, 0.7};
    Rig rig = start(3, GOAL_MAXIMIZE, false);
    for (int task = 0; task < 20; task++) {
        for (uint32_t arm = 0; arm < (task < 10 ? 3U : 2U); arm++) {
            record(&rig, arm, task, SCORES[arm]);
        }
    }
    Recommendation answer = rig_ask(&rig, full_query());
    for (const RankedArm *row = answer.ranking; row < answer.ranking + 3; row++) {
        assert_between(SCORES[row->arm], row->lower, row->upper);
    }
    recommendation_free(&answer);
    rig_free(&rig);
}

int main(void) {
    linalg_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thirty_rewards_do_not_rule_out_a_rare_failure),
        cmocka_unit_test(stops_among_arms_that_seldom_fail_are_right),
        cmocka_unit_test(scores_without_a_range_may_yet_go_further),
        cmocka_unit_test(arms_at_the_ceiling_still_differ),
        cmocka_unit_test(twenty_right_answers_are_no_proof_of_perfection),
        cmocka_unit_test(a_hopeless_arm_leaves_the_leader_alone),
        cmocka_unit_test(two_wild_rewards_do_not_crown_an_arm),
        cmocka_unit_test(steady_scores_are_no_contest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The laws of chance, over seeded random experiments of every kind and size. */
#include "common/linalg/linalg.h"
#include "tests/unit/model_support.h"

#include <stdio.h>

enum {
    EXPERIMENTS = 120,
    WIDTH = 3,
    PAST_TASKS = 12
};

static const double ROUNDING = 1e-9;
/* By which an arm that is too far behind to be drawn with the others may differ from no chance. */
static const double FAR_CHANCE = 0.005;

typedef enum {
    NORMAL,
    LONG_TAILED,
    /* These lie within [0, 1]. */
    RIGHT_OR_WRONG,
    NEAR_THE_CEILING,
    RARE_FAILURES,
    KIND_COUNT
} Kind;

typedef struct {
    Rig rig;
    size_t arms;
    double *prices;
    double sign;
    Query query; /* ranks every arm, and has a tolerance */
    Arena arena;
} Experiment;

static double score(Kind kind, double level, Random *random) {
    const double value = level + random_normal(random);
    switch (kind) {
    case LONG_TAILED:
        return exp(1.5 * value);
    case RIGHT_OR_WRONG:
        return value > -1;
    case NEAR_THE_CEILING:
        return 1 / (1 + exp(-3 - value));
    case RARE_FAILURES:
        return value < -2 ? 0 : 0.9 + 0.02 * tanh(value);
    default:
        return value;
    }
}

static PriorFit draw_prior(Experiment *experiment, Kind kind, const double *skills,
                           Random *random) {
    History history = {.arm_count = experiment->arms,
                       .task_count = PAST_TASKS,
                       .scores =
                           ARENA_NEW(&experiment->arena, Score, (experiment->arms * PAST_TASKS))};
    for (uint32_t arm = 0; arm < experiment->arms; arm++) {
        for (uint32_t task = 0; task < PAST_TASKS; task++) {
            history.scores[history.score_count++] =
                (Score){arm, task, score(kind, skills[arm], random)};
        }
    }
    PriorFit fit;
    Error error;
    assert_true(prior_fit(experiment->arms, &history, NULL, &fit, &error));
    return fit;
}

static Experiment draw_experiment(uint64_t seed) {
    static const size_t ARMS[] = {2, 3, 2, 7, 2, 40, 5, 2, 300, 12, 2, 3000};
    static const size_t TASKS[] = {3, 20, 100, 600};
    Random random = random_keyed(seed, 0);
    Experiment experiment = {.arms = ARMS[seed % COUNT_OF(ARMS)], .query = full_query()};
    const size_t arms = experiment.arms;
    const Kind kind = (Kind)random_below(&random, KIND_COUNT);
    double *const skills = ARENA_NEW(&experiment.arena, double, arms);
    double *const kernel = ARENA_NEW(&experiment.arena, double, (arms * WIDTH));
    experiment.prices = ARENA_NEW(&experiment.arena, double, arms);
    for (size_t arm = 0; arm < arms; arm++) {
        for (size_t column = 0; column < WIDTH; column++) {
            kernel[arm * WIDTH + column] = random_normal(&random);
        }
        skills[arm] = 0.4 * kernel[arm * WIDTH] + 0.1 * random_normal(&random);
        experiment.prices[arm] = exp(random_normal(&random));
    }
    Settings settings = settings_default();
    settings.goal = random_below(&random, 2) == 0 ? GOAL_MAXIMIZE : GOAL_MINIMIZE;
    settings.has_reward_range = kind >= RIGHT_OR_WRONG && random_below(&random, 3) > 0;
    settings.reward_range[1] = 1;
    settings.dimension = random_below(&random, 2) * WIDTH;
    PriorFit fit = {0};
    if (random_below(&random, 3) == 0) {
        fit = draw_prior(&experiment, kind, skills, &random);
    }
    experiment.rig = rig_start(settings, arms, settings.dimension > 0 ? kernel : NULL,
                               fit.rows != NULL ? &fit : NULL);
    prior_fit_free(&fit);
    const size_t tasks = TASKS[random_below(&random, COUNT_OF(TASKS))];
    const size_t team = 1 + random_below(&random, arms < 3 ? arms : 3);
    for (size_t task = 0; task < tasks; task++) {
        char id[24];
        snprintf(id, sizeof id, "%zu", task);
        const double ease = 0.5 * random_normal(&random);
        const size_t first = random_below(&random, arms);
        for (size_t seat = 0; seat < team; seat++) {
            const uint32_t arm = (uint32_t)((first + seat) % arms);
            rig_record(&experiment.rig, arm, id, NULL, score(kind, skills[arm] + ease, &random));
        }
    }
    experiment.sign = goal_sign(settings.goal);
    experiment.query.tolerance = 0.2 * random_uniform(&random);
    experiment.query.task_count = random_below(&random, 5) == 0 ? 2 * tasks : 0;
    return experiment;
}

static void for_every_experiment(void (*check)(const Experiment *, const Recommendation *)) {
    for (uint64_t seed = 0; seed < EXPERIMENTS; seed++) {
        Experiment experiment = draw_experiment(seed);
        Recommendation answer = rig_ask(&experiment.rig, experiment.query);
        check(&experiment, &answer);
        recommendation_free(&answer);
        rig_free(&experiment.rig);
        arena_free(&experiment.arena);
    }
}

static void check_totals(const Experiment *experiment, const Recommendation *answer) {
    Query query = experiment->query;
    query.select = experiment->arms > 3 ? 3 : 2;
    Recommendation several = rig_ask(&experiment->rig, query);
    double best = 0;
    double selected = 0;
    for (size_t place = 0; place < experiment->arms; place++) {
        const RankedArm *const row = &answer->ranking[place];
        assert_between(row->estimate, row->lower, row->upper);
        assert_between(several.ranking[place].probability_selected,
                       several.ranking[place].probability_best, 1);
        best += row->probability_best;
        selected += several.ranking[place].probability_selected;
    }
    assert_close(best, 1, ROUNDING);
    assert_close(selected, (double)query.select, ROUNDING);
    recommendation_free(&several);
}

static void chances_add_up(void **state) {
    (void)state;
    for_every_experiment(check_totals);
}

/* The regret is the integral, over all tolerances, of the chance of passing them. */
static void check_regret(const Experiment *experiment, const Recommendation *answer) {
    Query query = experiment->query;
    query.top = 1;
    const double tolerances[] = {0, answer->expected_regret / 2, 2 * answer->expected_regret, 1e30};
    double last = answer->probability_best;
    double implied = 0;
    for (size_t index = 0; index < COUNT_OF(tolerances); index++) {
        query.tolerance = tolerances[index];
        Recommendation other = rig_ask(&experiment->rig, query);
        assert_between(other.probability_within, last, index == 0 ? last : 1);
        last = other.probability_within;
        implied += index == 0 ? 0 : (tolerances[index] - tolerances[index - 1]) * (1 - last);
        recommendation_free(&other);
    }
    assert_close(last, 1, 0);
    assert_between(implied, 0, answer->expected_regret + ROUNDING);
}

static void the_regret_is_what_the_chances_imply(void **state) {
    (void)state;
    for_every_experiment(check_regret);
}

static void check_range(const Experiment *experiment, const Recommendation *answer) {
    if (!experiment->rig.log.settings.has_reward_range) {
        return;
    }
    for (size_t place = 0; place < experiment->arms; place++) {
        assert_between(answer->ranking[place].lower, 0, 1);
        assert_between(answer->ranking[place].upper, 0, 1);
    }
    const RankedArm *const pick = answer->ranking;
    const double room = experiment->sign > 0 ? 1 - pick->estimate : pick->estimate;
    assert_between(answer->expected_regret, 0, room + 0.02 * (pick->upper - pick->lower));
    Query query = experiment->query;
    query.tolerance = 1.001;
    Recommendation certain = rig_ask(&experiment->rig, query);
    assert_close(certain.probability_within, 1, 0);
    recommendation_free(&certain);
}

static void nothing_leaves_the_range(void **state) {
    (void)state;
    for_every_experiment(check_range);
}

static void check_versus(const Experiment *experiment, const Recommendation *answer) {
    Query query = experiment->query;
    query.top = 1;
    query.has_versus = true;
    query.versus = answer->ranking[experiment->arms / 2].arm;
    Recommendation other = rig_ask(&experiment->rig, query);
    assert_close(other.probability_best, answer->probability_best, 0);
    assert_close(other.probability_within, answer->probability_within, 0);
    assert_close(other.expected_regret, answer->expected_regret, ROUNDING);
    assert_close(other.ranking[0].lower, answer->ranking[0].lower, ROUNDING);
    if (experiment->arms == 2) {
        assert_close(other.versus.chance, answer->probability_best, 0);
    }
    assert_between(other.versus.chance, answer->probability_best - FAR_CHANCE, 1);
    assert_true(other.versus.chance < 0.951 || other.versus.lower >= 0);
    assert_true(other.versus.chance > 0.949 || other.versus.lower <= 0);
    recommendation_free(&other);
}

static void naming_a_rival_changes_nothing_and_agrees(void **state) {
    (void)state;
    for_every_experiment(check_versus);
}

static void check_good_enough(const Experiment *experiment, const Recommendation *answer) {
    Query query = experiment->query;
    query.prices = experiment->prices;
    query.has_good_enough = true;
    query.good_enough = query.tolerance;
    Recommendation other = rig_ask(&experiment->rig, query);
    assert_close(other.good_enough.chance, other.probability_within, 0);
    assert_true(other.good_enough.found || answer->probability_within < GOOD_ENOUGH_CHANCE);
    recommendation_free(&other);

    query.good_enough = 1e30;
    other = rig_ask(&experiment->rig, query);
    for (size_t arm = 0; arm < experiment->arms; arm++) {
        assert_between(experiment->prices[other.selected[0]], 0, experiment->prices[arm]);
    }
    recommendation_free(&other);
}

static void good_enough_is_the_same_event_as_within(void **state) {
    (void)state;
    for_every_experiment(check_good_enough);
}

/* One reward of the leader moves a thousandth of the way toward the others. */
static void check_nudge(const Experiment *experiment, const Recommendation *answer) {
    const Rig *const rig = &experiment->rig;
    uint32_t round = (uint32_t)rig->log.round_count;
    while (round > 1 && rig->log.rounds[round - 1].arm != answer->selected[0]) {
        round--;
    }
    const double reward = evidence_reward(rig->evidence, round);
    Error error;
    assert_true(
        evidence_set(rig->evidence, &rig->log, round, reward + (0.5 - reward) / 1000, &error));
    Recommendation other = rig_ask(rig, experiment->query);
    const RankedArm *row = other.ranking;
    while (row->arm != answer->selected[0]) {
        row++;
    }
    /* Where all were equal, this is the first word on how far rewards differ. */
    if (finding_of(answer, FINDING_EQUAL_REWARDS) == NULL) {
        assert_close(row->probability_best, answer->probability_best, 0.02);
        assert_close(row->lower, answer->ranking[0].lower, 0.03 * (row->upper - row->lower));
    }
    recommendation_free(&other);
}

static void a_small_change_makes_no_jump(void **state) {
    (void)state;
    for_every_experiment(check_nudge);
}

static void a_larger_lead_is_no_less_sure(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        double last = 0;
        for (int step = 0; step < 16; step++) {
            Random random = random_keyed(seed, 1);
            const uint32_t arms = 2 + 3 * (uint32_t)(seed % 4);
            Rig rig = rig_start(settings_default(), arms, NULL, NULL);
            for (uint32_t round = 0; round < 30 * arms; round++) {
                char task[16];
                snprintf(task, sizeof task, "%u", round / arms);
                rig_record(&rig, round % arms, seed % 3 == 0 ? task : NULL, NULL,
                           random_normal(&random) + (round % arms == 0 ? 0.1 * step : 0));
            }
            Recommendation answer = rig_ask(&rig, full_query());
            if (answer.selected[0] == 0) {
                assert_between(answer.probability_best, last - 0.005, 1);
                last = answer.probability_best;
            }
            recommendation_free(&answer);
            rig_free(&rig);
        }
        assert_between(last, 0.93, 1); /* without a range, one draw in 16 holds a surprise */
    }
}

int main(void) {
    linalg_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chances_add_up),
        cmocka_unit_test(the_regret_is_what_the_chances_imply),
        cmocka_unit_test(nothing_leaves_the_range),
        cmocka_unit_test(naming_a_rival_changes_nothing_and_agrees),
        cmocka_unit_test(good_enough_is_the_same_event_as_within),
        cmocka_unit_test(a_small_change_makes_no_jump),
        cmocka_unit_test(a_larger_lead_is_no_less_sure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

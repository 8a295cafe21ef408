/* Every reward is a rising or falling function of skill + luck. Luck is standard normal, and half
 * of its variance is the task's. */
#include "tests/bench/gauntlet_world.h"

#include "common/base/limits.h"
#include "common/design/history/history.h"

#include <math.h>

enum {
    DIMENSION = 4,
    PAST_TASKS = 40
};

/* The deviation of the skills is drawn between these, evenly in its logarithm. */
static const double LEAST_SPREAD = 0.15;
static const double MOST_SPREAD = 1;
static const double CEILING_OFFSET = 2.2; /* an average arm scores 0.94 */
static const double TAIL_WEIGHT = 1.2;    /* the deviation of a loss's logarithm */
static const double NOISE_SPREAD = 0.8;   /* and that of an arm's noise */
static const double FAILURE_OFFSET = 1.7; /* an average arm fails in 4.5% of its trials, */
static const double USUAL_SCORE = 0.9;    /* and otherwise scores this, */
static const double USUAL_NOISE = 0.04;   /* give or take this at most */
/* With the means: of what a weak kernel can fit, and of the skills in a true history. */
static const double WEAK_CORRELATION = 0.5;
static const double PAST_CORRELATION = 0.95;

static double normal_below(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

static double reward_of(RewardKind kind, double skill, double noise, double task, Random *random) {
    const double own = random_normal(random);
    const double level = skill + (task + own) * M_SQRT1_2;
    switch (kind) {
    case REWARDS_BINARY:
        return level > 0;
    case REWARDS_CEILING:
        return normal_below(CEILING_OFFSET + level);
    case REWARDS_LONG_TAILED:
        return exp(-TAIL_WEIGHT * level);
    case REWARDS_UNEQUAL_NOISE:
        return skill + (task + noise * own) * M_SQRT1_2;
    case REWARDS_RARE_FAILURES:
        return level < -FAILURE_OFFSET
                   ? 0
                   : USUAL_SCORE + USUAL_NOISE * tanh(noise * random_normal(random));
    default:
        return level;
    }
}

static double mean_of(RewardKind kind, double skill) {
    switch (kind) {
    case REWARDS_BINARY:
        return normal_below(skill);
    case REWARDS_CEILING:
        return normal_below((CEILING_OFFSET + skill) * M_SQRT1_2);
    case REWARDS_LONG_TAILED:
        return exp(TAIL_WEIGHT * (TAIL_WEIGHT / 2 - skill));
    case REWARDS_RARE_FAILURES:
        return USUAL_SCORE * normal_below(FAILURE_OFFSET + skill);
    default:
        return skill;
    }
}

double world_reward(const World *world, uint32_t arm, Random *random) {
    return reward_of(world->kind.rewards, world->skills[arm], world->noises[arm], world->task,
                     random);
}

static double blur(double value, double spread, double correlation, Random *random) {
    return correlation * value +
           sqrt(1 - correlation * correlation) * spread * random_normal(random);
}

static void draw_arms(World *world, double spread, double sign, Random *random) {
    const size_t arms = world->kind.arm_count;
    double best = -INFINITY;
    for (size_t arm = 0; arm < arms; arm++) {
        world->skills[arm] = spread * random_normal(random);
        world->noises[arm] = exp(NOISE_SPREAD * random_normal(random));
        world->means[arm] = mean_of(world->kind.rewards, world->skills[arm]);
        best = fmax(best, sign * world->means[arm]);
    }
    for (size_t arm = 0; arm < arms; arm++) {
        world->shortfalls[arm] = best - sign * world->means[arm];
        world->gap += world->shortfalls[arm] / (double)arms;
    }
}

/* A row is random but for its sum, which is the arm's mean, or that of a blurred skill. */
static void draw_kernel_row(const World *world, size_t arm, double spread, Random *random,
                            double *row) {
    const RewardKind kind = world->kind.rewards;
    const double skill = world->kind.knowledge == KNOWS_EXACT_KERNEL
                             ? world->skills[arm]
                             : blur(world->skills[arm], spread, WEAK_CORRELATION, random);
    const double width = fabs(mean_of(kind, spread) - mean_of(kind, -spread)) / 4;
    double excess = -mean_of(kind, skill);
    for (size_t column = 0; column < DIMENSION; column++) {
        row[column] = width * random_normal(random);
        excess += row[column];
    }
    for (size_t column = 0; column < DIMENSION; column++) {
        row[column] -= excess / DIMENSION;
    }
}

/* A misleading history is as telling as a true one, but of other arms. */
static bool fit_history(World *world, double spread, Random *random, PriorFit *fit, Error *error) {
    const size_t arms = world->kind.arm_count;
    History history = {.arm_count = arms,
                       .task_count = PAST_TASKS,
                       .scores = ARENA_NEW(&world->arena, Score, arms * PAST_TASKS)};
    if (!arena_ok(&world->arena, error)) {
        return false;
    }
    double tasks[PAST_TASKS];
    for (size_t task = 0; task < PAST_TASKS; task++) {
        tasks[task] = random_normal(random);
    }
    const bool is_true = world->kind.knowledge == KNOWS_TRUE_HISTORY;
    for (uint32_t arm = 0; arm < arms; arm++) {
        const double skill =
            blur(world->skills[arm], spread, is_true ? PAST_CORRELATION : 0, random);
        for (uint32_t task = 0; task < PAST_TASKS; task++) {
            history.scores[history.score_count++] = (Score){
                arm, task,
                reward_of(world->kind.rewards, skill, world->noises[arm], tasks[task], random)};
        }
    }
    return prior_fit(arms, &history, NULL, fit, error);
}

static Settings draw_settings(WorldKind kind, Random *random) {
    Settings settings = settings_default();
    settings.seed = random_bits(random) % LIMIT_SAFE_INTEGER;
    settings.goal = kind.rewards == REWARDS_LONG_TAILED ? GOAL_MINIMIZE : GOAL_MAXIMIZE;
    /* Half of the requesters whose scores have a range say so. */
    if ((kind.rewards == REWARDS_BINARY || kind.rewards == REWARDS_CEILING ||
         kind.rewards == REWARDS_RARE_FAILURES) &&
        random_below(random, 2) == 0) {
        settings.has_reward_range = true;
        settings.reward_range[1] = 1;
    }
    if (kind.knowledge == KNOWS_EXACT_KERNEL || kind.knowledge == KNOWS_WEAK_KERNEL) {
        settings.kernel = KERNEL_FIXED;
        settings.dimension = DIMENSION;
    }
    return settings;
}

bool world_draw(World *world, WorldKind kind, size_t arms_per_task, Random *random,
                Simulation *simulation, Error *error) {
    *world = (World){.kind = kind};
    *simulation = (Simulation){0};
    world->skills = ARENA_NEW(&world->arena, double, kind.arm_count);
    world->noises = ARENA_NEW(&world->arena, double, kind.arm_count);
    world->means = ARENA_NEW(&world->arena, double, kind.arm_count);
    world->shortfalls = ARENA_NEW(&world->arena, double, kind.arm_count);
    if (!arena_ok(&world->arena, error)) {
        return false;
    }
    Settings settings = draw_settings(kind, random);
    const double spread = LEAST_SPREAD * pow(MOST_SPREAD / LEAST_SPREAD, random_uniform(random));
    draw_arms(world, spread, goal_sign(settings.goal), random);
    PriorFit fit = {0};
    bool ok =
        kind.knowledge < KNOWS_TRUE_HISTORY || fit_history(world, spread, random, &fit, error);
    settings.prior = fit.summary;
    ok = ok && simulation_start(simulation, &settings, arms_per_task, error);
    const size_t width = prior_width(&settings.prior);
    for (size_t arm = 0; ok && arm < kind.arm_count; arm++) {
        double row[DIMENSION];
        draw_kernel_row(world, arm, spread, random, row);
        ok = simulation_add_arm(simulation, settings.dimension > 0 ? row : NULL,
                                width > 0 ? fit.rows + arm * width : NULL, error);
    }
    prior_fit_free(&fit);
    return ok;
}

void world_free(World *world) {
    arena_free(&world->arena);
}

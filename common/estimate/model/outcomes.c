#include "common/estimate/model/outcomes.h"

#include "common/estimate/model/constants.h"
#include "common/linalg/linalg.h"
#include "common/linalg/wide.h"

#include <math.h>

/* What is left of a step beyond a limit, so that arms there are still told apart. */
static const double BEYOND_LIMIT = 1e-12;

static inline double within(const double limits[static SIDE_COUNT], double value) {
    const double raised = value < limits[SIDE_BELOW] ? limits[SIDE_BELOW] : value;
    return raised > limits[SIDE_ABOVE] ? limits[SIDE_ABOVE] : raised;
}

/* The mean and deviation of a normal variable, given that it is above 0. A mean far below 0 would
 * leave next to no deviation, but only shows that the model is off. So it counts as less than one
 * deviation below. */
static void keep_above_zero(double *mean, double *deviation) {
    const double far = *mean / *deviation;
    const double z = far < 0 ? 1 / (1 - far) - 1 : far;
    if (z < 8) {
        const double hazard = sqrt(2 / M_PI) * exp(-z * z / 2) / erfc(-z * M_SQRT1_2);
        *mean = *deviation * (z + hazard);
        *deviation *= sqrt(1 - hazard * (z + hazard));
    }
}

/* The mean of max(x, 0), for a normal x. */
static double mean_overshoot(double mean, double deviation) {
    const double z = mean / deviation;
    return fabs(z) < 8
               ? mean * erfc(-z * M_SQRT1_2) / 2 + deviation * exp(-z * z / 2) / sqrt(2 * M_PI)
               : fmax(mean, 0);
}

/* From the mean and variance of the arm's μ to its body, given that this is within the limits. Only
 * to cut draws off there would make all arms that reach a limit equal, and any pick among them
 * sure. Writes the body's deviation, and returns its mean. */
static double confine(Outcomes *outcomes, uint32_t arm, double mean, double variance) {
    const Clipping *const clipped = &outcomes->posterior->likelihood->clipped;
    const double *const limits = outcomes->ends.limits;
    double body = clipped->scale * mean + clipped->mean_shift;
    double deviation = clipped->scale * sqrt(variance);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        if (isinf(limits[side])) {
            continue;
        }
        const double before = side_sign(side) * (limits[side] - body);
        double after = before;
        keep_above_zero(&after, &deviation);
        body -= side_sign(side) * (after - before);
    }
    const double slope = variance > 0 ? deviation / sqrt(variance) : clipped->scale;
    outcomes->lines[arm] = (BodyLine){body - slope * mean, slope};
    outcomes->deviations[arm] = deviation;
    return within(limits, body - mean_overshoot(body - limits[SIDE_ABOVE], deviation) +
                              mean_overshoot(limits[SIDE_BELOW] - body, deviation));
}

static FixedTasks fixed_tasks_of(const Outcomes *outcomes, uint32_t arm) {
    const Teams *const teams = &outcomes->posterior->likelihood->teams;
    const uint32_t position = teams->positions[arm];
    return outcomes->fixed == NULL
               ? (FixedTasks){.open = 1, .level = outcomes->level}
               : outcomes->fixed[position == NO_INDEX ? teams->arm_count : position];
}

/* (18). Of every SURPRISE_PERIOD draws, one arm rises in one and falls in the next. The arms take
 * turns, which keeps the chance exact among any number of them. */
static void add_surprises(const Outcomes *outcomes, size_t arm, size_t count, double size,
                          double *values) {
    const size_t arms = outcomes->question->log->arm_count;
    const size_t turns = count / SURPRISE_PERIOD;
    for (size_t turn = arm * turns / arms; turn < (arm + 1) * turns / arms; turn++) {
        values[turn * SURPRISE_PERIOD] += size;
        values[turn * SURPRISE_PERIOD + 1] -= size;
    }
}

/* How far the arm's result follows its mean reward. A wrong label moves it no further than that. */
static double response_to_rewards(const Outcomes *outcomes, uint32_t arm, double open) {
    const Likelihood *const likelihood = outcomes->posterior->likelihood;
    const uint32_t position = likelihood->teams.positions[arm];
    const double precision =
        position == NO_INDEX ? 0 : likelihood->precisions[position] / likelihood->usual_noise;
    return 1 - open + open * fmin(outcomes->variances[arm] * precision, 1);
}

WIDE_LOOPS void outcomes_draw(const Outcomes *outcomes, uint32_t arm, size_t count,
                              const Luck *luck, double *restrict values) {
    const Tails tails = outcomes->tails[arm];
    const FixedTasks fixed = fixed_tasks_of(outcomes, arm);
    const double limits[] = {outcomes->ends.limits[SIDE_BELOW], outcomes->ends.limits[SIDE_ABOVE]};
    const double expected = outcomes->bodies[arm];
    const BodyLine line = outcomes->lines[arm];
    const double response = response_to_rewards(outcomes, arm, fixed.open);
    for (size_t draw = 0; draw < count; draw++) {
        const double free = line.offset + line.slope * values[draw];
        const double body = within(limits, free);
        const double above = tail_at(tails.sides[SIDE_ABOVE], luck->above[draw], body - expected);
        const double below = tail_at(tails.sides[SIDE_BELOW], luck->below[draw], body - expected);
        const double slip = luck->slip[draw] > 0 ? tails.slip : 0;
        const double result = fixed.known + fixed.open * (body + above - below + slip) +
                              fixed.noise * luck->tasks[draw] + fixed.level * luck->level[draw] +
                              response * luck->truths[draw];
        const double kept = within(limits, result);
        values[draw] = kept + BEYOND_LIMIT * (result - kept + fixed.open * (free - body));
    }
    add_surprises(outcomes, arm, count, fixed.open * outcomes->ends.surprise, values);
}

/* Sums over the tasks that an arm has had. */
typedef struct {
    double tasks;
    double rewards;   /* each less its task's effect */
    size_t last_team; /* counted from 1 */
} TaskSums;

/* Returns the sum of all tasks' effects. A second reward for the same task is left out. */
static double sum_tasks(const Question *question, const Likelihood *likelihood, const double *means,
                        TaskSums *sums) {
    const Teams *const teams = &likelihood->teams;
    const Clipping *const clipped = &likelihood->clipped;
    double effects = 0;
    for (size_t team = 0; team < teams->count; team++) {
        const double effect = clipped->shifts[team] +
                              (teams->shared_count > 0
                                   ? clipped->scale * task_effect(&likelihood->effects, team, means)
                                   : 0);
        effects += effect;
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            TaskSums *const own = &sums[teams->sitters[seat]];
            if (own->last_team != team + 1) {
                own->last_team = team + 1;
                own->tasks++;
                own->rewards +=
                    seat_reward(teams, question, seat)->reward - clipped->centre - effect;
            }
        }
    }
    return effects;
}

/* (19). */
static bool fix_tasks(Outcomes *outcomes, const Question *question, const double *means,
                      Error *error) {
    const Likelihood *const likelihood = outcomes->posterior->likelihood;
    const Teams *const teams = &likelihood->teams;
    TaskSums *const sums = ARENA_NEW(question->arena, TaskSums, teams->arm_count + 1);
    double *const of_tried = ARENA_NEW(question->arena, double, teams->arm_count);
    outcomes->fixed = ARENA_NEW(question->arena, FixedTasks, teams->arm_count + 1);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        of_tried[position] = means[teams->arms[position]];
    }
    const double effects = sum_tasks(question, likelihood, of_tried, sums);
    const double scale = likelihood->clipped.scale;
    for (size_t position = 0; position <= teams->arm_count; position++) {
        const bool is_tried = position < teams->arm_count;
        const double total = is_tried ? likelihood->noises[position] : likelihood->usual_noise;
        const double own =
            is_tried && teams->shared_count > 0 ? likelihood->effects.noises[position] : total;
        const double tasks = fmax((double)question->query->task_count, sums[position].tasks);
        const double unseen = fmax(tasks - (double)teams->count, 0) / tasks;
        const double open = 1 - sums[position].tasks / tasks;
        outcomes->fixed[position] = (FixedTasks){
            .open = open,
            .known = (sums[position].rewards + effects) / tasks +
                     (unseen - open) * likelihood->clipped.mean_shift,
            .noise = scale * sqrt(own * open / tasks),
            .level = sqrt(unseen * (outcomes->level * outcomes->level +
                                    scale * scale * fmax(total - own, 0) / tasks)),
        };
    }
    return true;
}

/* Takes the mean and the deviation of the arm's body, and adds the rest. */
static void describe_arm(Outcomes *outcomes, uint32_t arm, double body) {
    const Tails *const tails = &outcomes->tails[arm];
    const FixedTasks fixed = fixed_tasks_of(outcomes, arm);
    double mean = body + (outcomes->sign * tails->slip < 0 ? tails->slip : 0);
    double variance = pow(outcomes->deviations[arm], 2) + tails->slip * tails->slip +
                      pow(outcomes->ends.surprise / OUT_OF_REACH, 2);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        mean += side_sign(side) * tails->sides[side].mean *
                (1 - tails->sides[side].slope * (body - outcomes->bodies[arm]));
        variance += pow(3 * tails->sides[side].spread * tails->sides[side].mean, 2);
    }
    outcomes->estimates[arm] = within(outcomes->ends.limits, fixed.known + fixed.open * mean);
    double from_truths[TRUTH_DRAWS];
    const double truths = grading_loadings(outcomes->question->grading, arm,
                                           outcomes->question->statistics, from_truths)
                              ? linalg_dot(TRUTH_DRAWS, from_truths, from_truths) *
                                    pow(response_to_rewards(outcomes, arm, fixed.open), 2)
                              : 0;
    outcomes->deviations[arm] =
        sqrt(fixed.open * fixed.open * variance + fixed.noise * fixed.noise + truths);
}

void outcomes_focus(Outcomes *outcomes, const uint32_t *groups, size_t group_count) {
    const Likelihood *const likelihood = outcomes->posterior->likelihood;
    const Clipping *const clipped = &likelihood->clipped;
    focus_on(&outcomes->focus, likelihood, outcomes->means, groups, group_count);
    outcomes->level = clipped->scale * sqrt(outcomes->focus.level_variance);
    outcomes->fixed = NULL;
    const Grading *const grading = outcomes->question->grading;
    const double openness = grading_group_openness(grading, groups, group_count);
    for (uint32_t arm = 0; arm < likelihood->columns.log->arm_count; arm++) {
        outcomes->focus.arms[arm].variance +=
            grading_group_variance(grading, arm, openness) / (clipped->scale * clipped->scale);
        const FocusedArm on = outcomes->focus.arms[arm];
        const double mean = on.kept * outcomes->means[arm] + on.offset;
        const double variance = on.kept * on.kept * outcomes->variances[arm] + on.variance;
        describe_arm(outcomes, arm, confine(outcomes, arm, mean, variance));
    }
}

bool outcomes_find(Outcomes *outcomes, const Question *question, const Posterior *posterior,
                   Error *error) {
    const Likelihood *const likelihood = posterior->likelihood;
    const Clipping *const clipped = &likelihood->clipped;
    const size_t count = question->log->arm_count;
    const bool has_rewards = question->reward_count > 0;
    *outcomes = (Outcomes){
        .question = question,
        .posterior = posterior,
        .estimates = ARENA_NEW(question->arena, double, count),
        .deviations = ARENA_NEW(question->arena, double, count),
        .means = ARENA_NEW(question->arena, double, count),
        .variances = ARENA_NEW(question->arena, double, count),
        .sign = question->sign,
        .ends = ends_find(question, posterior),
        .level = sqrt(clipped->shift_variance +
                      clipped->scale * clipped->scale * likelihood->blocks.level_variance),
        .bodies = ARENA_NEW(question->arena, double, count),
        .lines = ARENA_NEW(question->arena, BodyLine, count),
        .tails = ARENA_NEW(question->arena, Tails, count),
    };
    double *const means = outcomes->means;
    const Query *const query = question->query;
    if (likelihood->has_groups && query->group_count > 0) {
        outcomes->focus.arms = ARENA_NEW(question->arena, FocusedArm, count);
    }
    if (!arena_ok(question->arena, error) ||
        !posterior_means(posterior, means, question->arena, error) ||
        !posterior_variances(posterior, outcomes->variances, question->arena, error)) {
        return false;
    }
    for (uint32_t arm = 0; arm < count; arm++) {
        outcomes->bodies[arm] = confine(outcomes, arm, means[arm], outcomes->variances[arm]);
    }
    if (has_rewards && (!tails_find(outcomes->tails, question, posterior, outcomes->bodies,
                                    outcomes->ends.reach, error) ||
                        (query->task_count > 0 && !fix_tasks(outcomes, question, means, error)))) {
        return false;
    }
    for (uint32_t arm = 0; arm < count; arm++) {
        describe_arm(outcomes, arm, outcomes->bodies[arm]);
    }
    if (outcomes->focus.arms != NULL) {
        outcomes_focus(outcomes, query->groups, query->group_count);
    }
    return true;
}

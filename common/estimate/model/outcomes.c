#include "common/estimate/model/outcomes.h"

#include "common/estimate/model/constants.h"

#include <math.h>

/* (22). On new tasks an arm falls far short of its history more easily than it far outdoes it. */
static double skewed(const Outcomes *outcomes, const Outcome *outcome, double core) {
    const double step = core - outcome->core;
    const double size = outcomes->skew * fabs(step);
    return outcome->core + (outcomes->sign * step > 0 ? step / (1 + SKEW_UP * size)
                                                      : step * (1 + SKEW_DOWN * size / (1 + size)));
}

/* The chance that the prior is trusted, over the deviation among the arms. */
static double find_skew(const Posterior *posterior, const double *cores, size_t count) {
    double trust = 0;
    double variance = 0;
    for (const Component *each = posterior->components;
         each < posterior->components + posterior->count; each++) {
        const double weight = each->shape.trusts_prior ? each->weight : 0;
        trust += weight;
        variance +=
            weight * each->noise * each->shape.own * posterior->observations->usual_own_scale;
    }
    double mean = 0;
    for (size_t arm = 0; arm < count; arm++) {
        mean += cores[arm] / (double)count;
    }
    for (size_t arm = 0; arm < count; arm++) {
        variance += (cores[arm] - mean) * (cores[arm] - mean) / (double)count;
    }
    return trust > 0 ? trust / sqrt(variance) : 0;
}

/* (22). It keeps the order of the cores, so arms beyond a bound are still told apart. */
static double give_way(double distance, double softness) {
    return softness * exp(distance / softness - 1);
}

static double within_bounds(const Cores *cores, const Outcome *outcome, double core) {
    const double value = cores->scale * core;
    const double low = cores->bounds[0] - cores->centre;
    const double high = cores->bounds[1] - cores->centre;
    if (high - value < outcome->softness) {
        return high - give_way(high - value, outcome->softness);
    }
    return value - low < outcome->softness ? low + give_way(value - low, outcome->softness) : value;
}

static double within_limits(const Outcomes *outcomes, double result) {
    return result < outcomes->limits[0]
               ? outcomes->limits[0]
               : (result > outcomes->limits[1] ? outcomes->limits[1] : result);
}

static double tail_at(Tail tail, double z) {
    return tail.mean > 0 ? tail.mean * exp(tail.spread * (z - tail.spread / 2)) : 0;
}

Outcome outcome_of(const Outcomes *outcomes, uint32_t arm) {
    const Teams *const teams = &outcomes->posterior->observations->teams;
    const size_t position =
        teams->positions[arm] == NO_INDEX ? teams->arm_count : teams->positions[arm];
    Outcome outcome = outcomes->is_plain ? (Outcome){.open = 1} : outcomes->tried[position];
    outcome.core = outcomes->cores[arm];
    return outcome;
}

static double estimate_of(const Outcomes *outcomes, uint32_t arm) {
    const Cores *const cores = &outcomes->posterior->observations->cores;
    if (outcomes->is_plain) {
        return cores->scale * outcomes->cores[arm];
    }
    const Outcome outcome = outcome_of(outcomes, arm);
    const Tails *const tails = &outcome.tails;
    const double added = tails->above.mean - tails->below.mean - outcomes->sign * tails->charged;
    return within_limits(outcomes,
                         outcome.offset +
                             outcome.open *
                                 (within_bounds(cores, &outcome, outcomes->cores[arm]) + added));
}

/* How far the interval reaches on one side: the parts' own reaches, added in squares. */
static double reach(const Outcomes *outcomes, const Outcome *outcome, double of_core, double side) {
    const Tail toward = side > 0 ? outcome->tails.above : outcome->tails.below;
    const Tail away = side > 0 ? outcome->tails.below : outcome->tails.above;
    const double more = fmax(tail_at(toward, NORMAL_90) - toward.mean, 0);
    const double less = away.mean - tail_at(away, -NORMAL_90);
    const double open = outcome->open * sqrt(of_core * of_core + more * more + less * less);
    const double noise =
        NORMAL_90 * sqrt(outcome->noise * outcome->noise + outcome->level_variance);
    return hypot(open, noise) +
           (side == outcomes->sign ? outcome->open * outcome->tails.doubted : 0);
}

/* The noise, and how far arms stray from their prior, are mostly learnt from those with most
 * rewards. The others tend to have more of both. */
static double widening(const Observations *observations, uint32_t arm, double power) {
    const uint32_t position = observations->teams.positions[arm];
    const double count = position == NO_INDEX ? 1 : observations->teams.counts[position];
    return pow(fmax(observations->usual_count / count, 1),
               power * NOISE_FREEDOM / (NOISE_FREEDOM + count - 1));
}

double outcomes_widening(const Outcomes *outcomes, uint32_t arm) {
    const Observations *const observations = outcomes->posterior->observations;
    return observations->teams.shared_count == 0 || observations->teams.positions[arm] == NO_INDEX
               ? 1
               : widening(observations, arm,
                          observations->columns.has_prior ? SELDOM_SHARED_WITH_PRIOR
                                                          : SELDOM_SHARED);
}

Interval outcomes_interval(const Outcomes *outcomes, uint32_t arm, Interval core) {
    const Cores *const cores = &outcomes->posterior->observations->cores;
    const Outcome outcome = outcome_of(outcomes, arm);
    const Observations *const observations = outcomes->posterior->observations;
    const double wider =
        fmax(outcomes_widening(outcomes, arm),
             observations->columns.has_prior ? widening(observations, arm, SELDOM_TRIED) : 1);
    core =
        (Interval){skewed(outcomes, &outcome, outcome.core + wider * (core.lower - outcome.core)),
                   skewed(outcomes, &outcome, outcome.core + wider * (core.upper - outcome.core))};
    const double middle = within_bounds(cores, &outcome, outcomes->cores[arm]);
    const double below =
        fmax(middle - fmin(within_bounds(cores, &outcome, core.lower),
                           fmax(cores->scale * core.lower, cores->bounds[0] - cores->centre)),
             0);
    const double above =
        fmax(fmax(within_bounds(cores, &outcome, core.upper),
                  fmin(cores->scale * core.upper, cores->bounds[1] - cores->centre)) -
                 middle,
             0);
    const double estimate = outcomes->estimates[arm];
    return (Interval){within_limits(outcomes, estimate - reach(outcomes, &outcome, below, -1)),
                      within_limits(outcomes, estimate + reach(outcomes, &outcome, above, 1))};
}

double outcomes_rough_deviation(const Outcomes *outcomes, uint32_t arm) {
    if (outcomes->is_plain) {
        return 0;
    }
    const Outcome outcome = outcome_of(outcomes, arm);
    const Tails *const tails = &outcome.tails;
    return outcome.noise + tails->doubted + tails->above.mean * tails->above.spread +
           tails->below.mean * tails->below.spread;
}

void outcomes_draw(const Outcomes *outcomes, const Outcome *of_each, size_t count,
                   const double *const luck[OUTCOME_NORMALS], double *values) {
    const Cores *const cores = &outcomes->posterior->observations->cores;
    for (size_t index = 0; outcomes->skew > 0 && index < count; index++) {
        values[index] = skewed(outcomes, &of_each[index], values[index]);
    }
    for (size_t index = 0; outcomes->is_plain && index < count; index++) {
        values[index] *= cores->scale;
    }
    for (size_t index = 0; !outcomes->is_plain && index < count; index++) {
        const Outcome *const outcome = &of_each[index];
        const Tails *const tails = &outcome->tails;
        const double added =
            tail_at(tails->above, luck[0][index]) - tail_at(tails->below, luck[1][index]) +
            outcomes->sign * ((luck[2][index] > 0 ? tails->doubted : 0) - tails->charged);
        values[index] = within_limits(
            outcomes, outcome->offset + outcome->noise * luck[3][index] +
                          outcome->open * (within_bounds(cores, outcome, values[index]) + added));
    }
}

/* Tasks that lay beyond the fences as a whole move every arm alike. */
static void add_shifts(Outcomes *outcomes) {
    const Observations *const observations = outcomes->posterior->observations;
    const double count = (double)observations->teams.count;
    double mean = 0;
    double variance = 0;
    for (size_t team = 0; team < observations->teams.count; team++) {
        const double share = observations->cores.shifts[team] / count;
        mean += share;
        variance += share * share;
    }
    for (size_t position = 0; position <= observations->teams.arm_count; position++) {
        outcomes->tried[position].offset = mean;
        outcomes->tried[position].level_variance = variance;
    }
}

/* Sums over the tasks that an arm has had. */
typedef struct {
    double tasks;
    double rewards;   /* each less its task's effect */
    size_t last_team; /* counted from 1 */
} TaskSums;

/* Returns the sum of all tasks' effects. A second reward for the same task is left out. */
static double sum_tasks(const Question *question, const Observations *observations,
                        const double *means, TaskSums *sums) {
    const Teams *const teams = &observations->teams;
    const Cores *const cores = &observations->cores;
    double effects = 0;
    for (size_t team = 0; team < teams->count; team++) {
        const double effect = cores->shifts[team] +
                              (teams->shared_count > 0
                                   ? cores->scale * task_effect(&observations->effects, team, means)
                                   : 0);
        effects += effect;
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            TaskSums *const own = &sums[teams->sitters[seat]];
            if (own->last_team != team + 1) {
                own->last_team = team + 1;
                own->tasks++;
                own->rewards +=
                    question->rewards[teams->rewards[seat]].reward - cores->centre - effect;
            }
        }
    }
    return effects;
}

/* (23). */
static bool fix_tasks(Outcomes *outcomes, const Question *question, Error *error) {
    const Observations *const observations = outcomes->posterior->observations;
    const Teams *const teams = &observations->teams;
    TaskSums *const sums = ARENA_NEW(question->arena, TaskSums, teams->arm_count + 1);
    double *const means = ARENA_NEW(question->arena, double, teams->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        means[position] = outcomes->cores[teams->arms[position]];
    }
    const double effects = sum_tasks(question, observations, means, sums);
    const double scale = observations->cores.scale;
    for (size_t position = 0; position <= teams->arm_count; position++) {
        Outcome *const outcome = &outcomes->tried[position];
        const bool is_tried = position < teams->arm_count;
        const double total = is_tried ? observations->noises[position] : observations->usual_noise;
        const double within =
            is_tried && teams->shared_count > 0 ? observations->effects.noises[position] : total;
        const double tasks = fmax((double)question->query->task_count, sums[position].tasks);
        const double unseen = fmax(tasks - (double)teams->count, 0) / tasks;
        outcome->open = 1 - sums[position].tasks / tasks;
        outcome->offset = (sums[position].rewards + effects) / tasks + unseen * outcome->offset;
        outcome->noise = scale * sqrt(within * outcome->open / tasks);
        outcome->level_variance =
            unseen * (outcome->level_variance + scale * scale * fmax(total - within, 0) / tasks);
    }
    return true;
}

static bool describe_arms(Outcomes *outcomes, const Question *question, Error *error) {
    const Observations *const observations = outcomes->posterior->observations;
    const Teams *const teams = &observations->teams;
    const Cores *const cores = &observations->cores;
    outcomes->tried = ARENA_NEW(question->arena, Outcome, teams->arm_count + 1);
    Tails *const tails = ARENA_NEW(question->arena, Tails, teams->arm_count + 1);
    if (!arena_ok(question->arena, error) ||
        (cores->is_cut && !tails_find(tails, question, teams, cores, error))) {
        return false;
    }
    for (size_t position = 0; position <= teams->arm_count; position++) {
        const double variance =
            position < teams->arm_count
                ? observations->noises[position] / (teams->counts[position] + SOFT_REWARDS)
                : observations->usual_noise / SOFT_REWARDS;
        outcomes->tried[position] = (Outcome){
            .open = 1,
            .softness =
                fmin(cores->scale * sqrt(variance), (cores->bounds[1] - cores->bounds[0]) / 2),
            .tails = tails[position],
        };
    }
    add_shifts(outcomes);
    return question->query->task_count == 0 || fix_tasks(outcomes, question, error);
}

bool outcomes_find(Outcomes *outcomes, const Question *question, const Posterior *posterior,
                   Error *error) {
    const Cores *const cores = &posterior->observations->cores;
    const Settings *const settings = &question->log->settings;
    const size_t count = question->log->arm_count;
    *outcomes = (Outcomes){
        .posterior = posterior,
        .cores = ARENA_NEW(question->arena, double, count),
        .estimates = ARENA_NEW(question->arena, double, count),
        .sign = question->sign,
        .limits = {settings->has_reward_range ? settings->reward_range[0] - cores->centre
                                              : -INFINITY,
                   settings->has_reward_range ? settings->reward_range[1] - cores->centre
                                              : INFINITY},
        .is_plain = question->reward_count == 0 ||
                    (isinf(cores->bounds[0]) && !cores->is_cut && question->query->task_count == 0),
    };
    if (!arena_ok(question->arena, error) ||
        !posterior_means(posterior, outcomes->cores, question->arena, error) ||
        (!outcomes->is_plain && !describe_arms(outcomes, question, error))) {
        return false;
    }
    for (uint32_t arm = 0; arm < count; arm++) {
        outcomes->estimates[arm] = estimate_of(outcomes, arm);
    }
    outcomes->skew = find_skew(posterior, outcomes->cores, count);
    return true;
}

#include "common/estimate/model/clipping.h"

#include "common/base/random.h"
#include "common/estimate/model/constants.h"

#include <math.h>
#include <string.h>

enum {
    /* The fences of more rewards than this are those of a sample. */
    FENCE_SAMPLE = 1 << 15
};

/* How far from the median a history makes a reward ordinary, however alike the others were. */
static double ordinary_distance(const PriorSummary *prior, double median) {
    return prior == NULL || !prior->from_history
               ? 0
               : ORDINARY_DEVIATIONS * prior->parameters[PRIOR_TYPICAL_NOISE] -
                     fabs(median - prior->parameters[PRIOR_LEVEL]);
}

/* Writes the sampled seats, and their rewards. */
static void take_sample(const Clipping *clipped, const Question *question, const Teams *teams,
                        uint32_t *seats) {
    const size_t all = teams->seat_count;
    const size_t count = clipped->sample_count;
    Random random = random_keyed(0, 0);
    for (size_t index = 0; index < count; index++) {
        seats[index] = (uint32_t)(count == all ? index : random_below(&random, all));
    }
    /* In a loop of its own, many of these wait for memory at once. */
    for (size_t index = 0; index < count; index++) {
        clipped->sample[index] = seat_reward(teams, question, seats[index])->reward;
    }
}

/* (1). Every part of it is an order statistic, so it moves no further than the rewards do. */
static void find_fences(Clipping *clipped, const Statistics *statistics, const PriorSummary *prior,
                        double *copy) {
    const size_t all = statistics->count;
    const size_t count = clipped->sample_count;
    double *const sample = clipped->sample;
    memcpy(copy, sample, count * sizeof *sample);
    if (count < all) { /* a sample would miss a wild reward */
        memcpy(copy, statistics->extremes.highest, KEPT_EXTREMES * sizeof *copy);
        memcpy(copy + KEPT_EXTREMES, statistics->extremes.lowest, KEPT_EXTREMES * sizeof *copy);
    }
    Fences *const fences = &clipped->fences;
    *fences = order_fences(copy, count);
    const size_t decile = order_decile(count);
    const size_t rare = order_rare(count, all);
    fences->inner_high = order_nth_largest(sample, count, decile);
    fences->inner_low = order_nth_largest(sample, count, count - 1 - decile);
    const double margin = fmax(FENCE_REACH * (fences->inner_high - fences->inner_low),
                               ordinary_distance(prior, fences->median));
    fences->high = fmax(fences->inner_high + margin, order_nth_largest(sample, count, rare));
    fences->low =
        fmin(fences->inner_low - margin, order_nth_largest(sample, count, count - 1 - rare));
}

/* (2). The middle of a team of even size is whichever of the two is nearer to the fences. */
static double team_shift(const Fences *fences, double *rewards, size_t size) {
    return fmax(order_nth_largest(rewards, size, size / 2) - fences->high, 0) +
           fmin(order_nth_largest(rewards, size, (size - 1) / 2) - fences->low, 0);
}

static bool is_beyond(const Fences *fences, double reward) {
    return reward < fences->low || reward > fences->high;
}

/* The rewards beyond the fences. */
typedef struct {
    size_t count;
    double far; /* the distance from the median beyond which they are of `far_kind` */
    ExcessKind far_kind;
} Outliers;

static Outliers count_outliers(const Fences *fences, const Question *question) {
    /* A range, or a failure among the rewards, says that those far off are meant. */
    const bool is_vouched_for =
        question->log->settings.has_reward_range || question->failures.count > 0;
    const double far = SLIP_SIZE * (fabs(fences->median) + fences->high - fences->low);
    Outliers outliers = {.far = is_vouched_for || far == 0 ? INFINITY : far,
                         .far_kind = EXCESS_SLIP};
    uint32_t owner = NO_INDEX;
    const CountedReward *const end = question->rewards + question->reward_count;
    for (const CountedReward *each = question->rewards; each < end; each++) {
        outliers.count += (size_t)(each->reward < fences->low) + (each->reward > fences->high);
        if (fabs(each->reward - fences->median) > outliers.far) {
            outliers.far_kind = owner == NO_INDEX ? EXCESS_SLIP : EXCESS_PECULIAR;
            outliers.far = owner == NO_INDEX || owner == each->arm ? far : INFINITY;
            owner = each->arm;
        }
    }
    return outliers;
}

/* `copy` has room for a team of which most are beyond the fences. */
static void shift_teams(Clipping *clipped, const Teams *teams, double *copy) {
    for (size_t team = 0; team < teams->count; team++) {
        const double *const rewards = clipped->values + teams->starts[team];
        const size_t size = team_size(teams, team);
        size_t beyond = 0;
        for (size_t seat = 0; seat < size; seat++) {
            beyond += is_beyond(&clipped->fences, rewards[seat]);
        }
        if (size > 1 && 2 * beyond > size) {
            const double shift =
                team_shift(&clipped->fences, memcpy(copy, rewards, size * sizeof *copy), size);
            clipped->shifts[team] = shift;
            clipped->mean_shift += shift / (double)teams->count;
            clipped->shift_variance += pow(shift / (double)teams->count, 2);
        }
    }
}

/* What the normal model sees of a reward whose team has that shift. */
static inline double cut_reward(const Fences *fences, const Outliers *outliers, double reward,
                                double shift) {
    const bool is_slip =
        outliers->far_kind == EXCESS_SLIP && fabs(reward - fences->median) > outliers->far;
    return is_slip ? fences->median : fences_clip(fences, reward - shift);
}

/* Adds each clipped reward to its arm's part of `arms`, and notes what was cut off. */
static void cut_rewards(Clipping *clipped, const Question *question, const Teams *teams,
                        const Outliers *outliers, Moments *restrict arms) {
    const bool has_shifts = teams->shared_count > 0;
    for (size_t seat = 0, team = 0; seat < teams->seat_count; seat++) {
        team += has_shifts && seat == teams->starts[team + 1];
        const double shift = has_shifts ? clipped->shifts[team] : 0;
        const CountedReward *const each = seat_reward(teams, question, seat);
        const double value = cut_reward(&clipped->fences, outliers, each->reward, shift);
        moments_add(&arms[each->arm], value);
        if (clipped->values != NULL) {
            clipped->values[seat] = value;
        }
        if (value != each->reward - shift) {
            const bool is_far = fabs(each->reward - clipped->fences.median) > outliers->far;
            clipped->excesses[clipped->excess_count++] =
                (Excess){teams->positions[each->arm], is_far ? outliers->far_kind : EXCESS_COMMON,
                         each->reward - shift - value};
        }
    }
}

/* Replaces the statistics of the rewards by those of the clipped ones. */
static bool cut_at_fences(Clipping *clipped, const Question *question, const Teams *teams,
                          const Moments **arms, Moments *overall, Error *error) {
    const Outliers outliers = count_outliers(&clipped->fences, question);
    /* A shift may push its team's other rewards beyond the fences, but those are fewer. */
    clipped->excesses = ARENA_NEW(question->arena, Excess, 2 * outliers.count);
    double *const copy = ARENA_NEW(question->arena, double, 2 * outliers.count);
    Moments *const cut = ARENA_NEW(question->arena, Moments, question->log->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    if (teams->shared_count > 0) {
        shift_teams(clipped, teams, copy);
    }
    cut_rewards(clipped, question, teams, &outliers, cut);
    for (double *each = clipped->sample; each < clipped->sample + clipped->sample_count; each++) {
        *each = cut_reward(&clipped->fences, &outliers, *each, 0);
    }
    *overall = moments_end(cut, question->log->arm_count);
    *arms = cut;
    return true;
}

/* For clipped rewards that are all equal to `value`. Half its range is the largest deviation that a
 * reward can have. Without one, the value and 0 stand in. */
static double guess_scale(const Settings *settings, double value) {
    if (settings->has_reward_range && settings->reward_range[1] > settings->reward_range[0]) {
        return (settings->reward_range[1] - settings->reward_range[0]) / 2;
    }
    return (fabs(value) > 1e-150 ? fabs(value) : 1) / 2;
}

/* (3). */
static void standardise(Clipping *clipped, const Teams *teams, const Moments *arms,
                        const Moments *overall, const uint32_t *sampled, const Settings *settings) {
    const double centre = overall->mean;
    clipped->is_scale_guessed = !(overall->scatter > 1e-290);
    const double scale = clipped->is_scale_guessed
                             ? guess_scale(settings, centre)
                             : sqrt(overall->scatter / (double)(overall->count - 1));
    clipped->centre = centre;
    clipped->scale = scale;
    for (size_t position = 0; position < teams->arm_count; position++) {
        const Moments *const arm = &arms[teams->arms[position]];
        clipped->arms[position] = (ArmSummary){
            .mean = (arm->mean - centre) / scale,
            .scatter = arm->scatter / scale / scale,
            .extremes = {(arm->lowest - centre) / scale, (arm->highest - centre) / scale}};
    }
    double *const values = clipped->values;
    for (size_t seat = 0; values != NULL && seat < teams->seat_count; seat++) {
        values[seat] = (values[seat] - centre) / scale;
    }
    /* Only the values know of the teams' shifts. */
    for (size_t index = 0; index < clipped->sample_count; index++) {
        clipped->sample[index] =
            values != NULL ? values[sampled[index]] : (clipped->sample[index] - centre) / scale;
    }
}

/* Of the values of the arms that are at least as good as the middle one. `merits` has room for one
 * a position. */
static Moments better_half(const Clipping *clipped, const Teams *teams, double sign,
                           double *merits) {
    for (size_t position = 0; position < teams->arm_count; position++) {
        merits[position] = sign * clipped->arms[position].mean;
    }
    const double middle = order_nth_largest(merits, teams->arm_count, (teams->arm_count - 1) / 2);
    Moments half = {0};
    for (size_t position = 0; position < teams->arm_count; position++) {
        const ArmSummary *const arm = &clipped->arms[position];
        if (sign * arm->mean >= middle) {
            moments_merge(&half, &(Moments){.count = (size_t)teams->counts[position],
                                            .mean = arm->mean,
                                            .scatter = arm->scatter});
        }
    }
    return half;
}

/* (4), and what it weighs. */
static void weigh_arms(Clipping *clipped, const Teams *teams, double sign, double *scratch) {
    const Moments half = better_half(clipped, teams, sign, scratch);
    const double reach = HOPELESS_LAG * sqrt(half.scatter / (double)half.count);
    double total = 0;
    double squares = 0;
    clipped->extremes[SIDE_BELOW] = clipped->extremes[SIDE_ABOVE] = half.mean;
    for (size_t position = 0; position < teams->arm_count; position++) {
        ArmSummary *const arm = &clipped->arms[position];
        const double count = teams->counts[position];
        const double lag = sign * (half.mean - arm->extremes[sign > 0 ? SIDE_ABOVE : SIDE_BELOW]);
        arm->likeness = lag > reach && reach > 1e-12
                            ? fmax(pow(reach / lag, 4), pow(FAILURE_CHANCE, count - 1))
                            : 1;
        const double shrink = sqrt(arm->likeness);
        const double step = shrink * (arm->mean - half.mean);
        total += count * step;
        squares += arm->likeness * arm->scatter + count * step * step;
        clipped->extremes[SIDE_BELOW] =
            fmin(clipped->extremes[SIDE_BELOW],
                 half.mean + shrink * (arm->extremes[SIDE_BELOW] - half.mean));
        clipped->extremes[SIDE_ABOVE] =
            fmax(clipped->extremes[SIDE_ABOVE],
                 half.mean + shrink * (arm->extremes[SIDE_ABOVE] - half.mean));
    }
    const double count = (double)teams->seat_count;
    double cut_off = 0;
    for (size_t index = 0; index < clipped->excess_count; index++) {
        const Excess *const each = &clipped->excesses[index];
        const double shrink =
            each->kind == EXCESS_COMMON ? sqrt(clipped->arms[each->position].likeness) : 0;
        cut_off += shrink * fabs(each->amount) / clipped->scale / count;
    }
    if (clipped->is_scale_guessed && cut_off == 0) {
        clipped->extremes[SIDE_BELOW] = -2;
        clipped->extremes[SIDE_ABOVE] = 2;
    } else {
        clipped->spread = (squares - total * total / count) / (count - 1) + cut_off * cut_off;
    }
}

bool clipping_apply(Clipping *clipped, const Question *question, const Teams *teams, bool has_prior,
                    Error *error) {
    const Settings *const settings = &question->log->settings;
    const size_t count = teams->seat_count;
    const size_t sample_count = count < FENCE_SAMPLE ? count : FENCE_SAMPLE;
    *clipped = (Clipping){
        /* Until a reward says otherwise, costs are in the prior's units. */
        .scale = has_prior ? settings->prior.parameters[PRIOR_TYPICAL_NOISE] : 1,
        .is_scale_guessed = true,
        .sample_count = sample_count,
        .sample = ARENA_NEW(question->arena, double, sample_count),
        .arms = ARENA_NEW(question->arena, ArmSummary, teams->arm_count),
        .spread = 1,
    };
    if (teams->sitters != NULL) {
        clipped->values = ARENA_NEW(question->arena, double, count);
        clipped->shifts = ARENA_NEW(question->arena, double, teams->count);
    }
    double *const scratch = ARENA_NEW(question->arena, double, teams->arm_count + sample_count);
    uint32_t *const sampled = ARENA_NEW(question->arena, uint32_t, sample_count);
    if (!arena_ok(question->arena, error) || count == 0) {
        return arena_ok(question->arena, error);
    }
    for (size_t seat = 0; clipped->values != NULL && seat < count; seat++) {
        clipped->values[seat] = seat_reward(teams, question, seat)->reward;
    }
    take_sample(clipped, question, teams, sampled);
    find_fences(clipped, question->statistics, has_prior ? &settings->prior : NULL, scratch);
    const Moments *arms = question->statistics->arms;
    Moments overall = statistics_overall(question->statistics);
    if ((is_beyond(&clipped->fences, overall.lowest) ||
         is_beyond(&clipped->fences, overall.highest)) &&
        !cut_at_fences(clipped, question, teams, &arms, &overall, error)) {
        return false;
    }
    standardise(clipped, teams, arms, &overall, sampled, settings);
    weigh_arms(clipped, teams, question->sign, scratch);
    return true;
}

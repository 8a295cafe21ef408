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

/* (1). Every part of it is an order statistic, so it moves no further than the rewards do. */
static void find_fences(Clipping *clipped, size_t all, const PriorSummary *prior, double *sample) {
    const size_t count = all < FENCE_SAMPLE ? all : FENCE_SAMPLE;
    Random random = random_keyed(0, 0);
    for (size_t index = 0; index < count; index++) {
        sample[index] = clipped->values[count == all ? index : random_below(&random, all)];
    }
    memcpy(sample + count, sample, count * sizeof *sample);
    Fences *const fences = &clipped->fences;
    *fences = order_fences(sample + count, count);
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
static double team_shift(const Fences *fences, const double *rewards, size_t size, double *copy) {
    memcpy(copy, rewards, size * sizeof *copy);
    return fmax(order_nth_largest(copy, size, size / 2) - fences->high, 0) +
           fmin(order_nth_largest(copy, size, (size - 1) / 2) - fences->low, 0);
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

static Outliers count_outliers(const Clipping *clipped, const Teams *teams, bool is_vouched_for) {
    const Fences *const fences = &clipped->fences;
    const double far = SLIP_SIZE * (fabs(fences->median) + fences->high - fences->low);
    Outliers outliers = {.far = is_vouched_for || far == 0 ? INFINITY : far,
                         .far_kind = EXCESS_SLIP};
    uint32_t owner = NO_INDEX;
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        outliers.count += is_beyond(fences, clipped->values[seat]);
        if (fabs(clipped->values[seat] - fences->median) > outliers.far) {
            outliers.far_kind = owner == NO_INDEX ? EXCESS_SLIP : EXCESS_PECULIAR;
            outliers.far = owner == NO_INDEX || owner == teams->sitters[seat] ? far : INFINITY;
            owner = teams->sitters[seat];
        }
    }
    return outliers;
}

/* `copy` has room for a team of which most are beyond the fences. */
static void cut_team(Clipping *clipped, const Teams *teams, size_t team, const Outliers *outliers,
                     double *copy) {
    const Fences *const fences = &clipped->fences;
    double *const values = clipped->values + teams->starts[team];
    const size_t size = team_size(teams, team);
    size_t beyond = 0;
    for (size_t seat = 0; seat < size; seat++) {
        beyond += is_beyond(fences, values[seat]);
    }
    const double shift = size > 1 && 2 * beyond > size ? team_shift(fences, values, size, copy) : 0;
    if (shift != 0) {
        clipped->shifts[team] = shift;
        clipped->mean_shift += shift / (double)teams->count;
        clipped->shift_variance += pow(shift / (double)teams->count, 2);
    }
    for (size_t seat = 0; beyond > 0 && seat < size; seat++) {
        const double shifted = values[seat] - shift;
        const ExcessKind kind = fabs(values[seat] - fences->median) > outliers->far
                                    ? outliers->far_kind
                                    : EXCESS_COMMON;
        values[seat] = kind == EXCESS_SLIP ? fences->median : fences_clip(fences, shifted);
        if (values[seat] != shifted) {
            clipped->excesses[clipped->excess_count++] =
                (Excess){teams->sitters[teams->starts[team] + seat], kind, shifted - values[seat]};
        }
    }
}

static bool cut_at_fences(Clipping *clipped, const Question *question, const Teams *teams,
                          Error *error) {
    /* A range, or a failure among the rewards, says that those far off are meant. */
    const bool is_vouched_for =
        question->log->settings.has_reward_range || question->failures.count > 0;
    const Outliers outliers = count_outliers(clipped, teams, is_vouched_for);
    /* A shift may push its team's other rewards beyond the fences, but those are fewer. */
    clipped->excesses = ARENA_NEW(question->arena, Excess, 2 * outliers.count);
    double *const copy = ARENA_NEW(question->arena, double, 2 * outliers.count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t team = 0; outliers.count > 0 && team < teams->count; team++) {
        cut_team(clipped, teams, team, &outliers, copy);
    }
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

/* (3). Sums are about the median, so that a large centre rounds nothing away. */
static void standardise(Clipping *clipped, size_t count, const Settings *settings) {
    double *const values = clipped->values;
    double total = 0;
    double squares = 0;
    for (size_t seat = 0; seat < count; seat++) {
        const double step = values[seat] - clipped->fences.median;
        total += step;
        squares += step * step;
    }
    const double offset = total / (double)count;
    const double scatter = squares - offset * total;
    clipped->centre = clipped->fences.median + offset;
    clipped->is_scale_guessed = !(scatter > 1e-290);
    clipped->scale = clipped->is_scale_guessed ? guess_scale(settings, clipped->centre)
                                               : sqrt(scatter / (double)(count - 1));
    for (size_t seat = 0; seat < count; seat++) {
        values[seat] = (values[seat] - clipped->centre) / clipped->scale;
    }
}

static void summarise_arms(Clipping *clipped, const Teams *teams) {
    for (size_t position = 0; position < teams->arm_count; position++) {
        clipped->arms[position].extremes[SIDE_BELOW] = INFINITY;
        clipped->arms[position].extremes[SIDE_ABOVE] = -INFINITY;
    }
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        ArmSummary *const arm = &clipped->arms[teams->sitters[seat]];
        const double value = clipped->values[seat];
        arm->mean += value;
        arm->extremes[SIDE_BELOW] =
            value < arm->extremes[SIDE_BELOW] ? value : arm->extremes[SIDE_BELOW];
        arm->extremes[SIDE_ABOVE] =
            value > arm->extremes[SIDE_ABOVE] ? value : arm->extremes[SIDE_ABOVE];
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        clipped->arms[position].mean /= teams->counts[position];
    }
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        ArmSummary *const arm = &clipped->arms[teams->sitters[seat]];
        arm->scatter += (clipped->values[seat] - arm->mean) * (clipped->values[seat] - arm->mean);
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
            const double step = arm->mean - half.mean;
            half.count += (size_t)teams->counts[position];
            half.mean += step * (teams->counts[position] / (double)half.count);
            half.scatter += arm->scatter + teams->counts[position] * step * (arm->mean - half.mean);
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
    *clipped = (Clipping){
        /* Until a reward says otherwise, costs are in the prior's units. */
        .scale = has_prior ? settings->prior.parameters[PRIOR_TYPICAL_NOISE] : 1,
        .is_scale_guessed = true,
        .values = ARENA_NEW(question->arena, double, count),
        .shifts = ARENA_NEW(question->arena, double, teams->count),
        .arms = ARENA_NEW(question->arena, ArmSummary, teams->arm_count),
        .spread = 1,
    };
    double *const scratch =
        ARENA_NEW(question->arena, double,
                  teams->arm_count + 2 * (count < FENCE_SAMPLE ? count : FENCE_SAMPLE));
    if (!arena_ok(question->arena, error) || count == 0) {
        return arena_ok(question->arena, error);
    }
    for (size_t seat = 0; seat < count; seat++) {
        clipped->values[seat] = seat_reward(teams, question, seat)->reward;
    }
    find_fences(clipped, count, has_prior ? &settings->prior : NULL, scratch);
    if (!cut_at_fences(clipped, question, teams, error)) {
        return false;
    }
    standardise(clipped, count, settings);
    summarise_arms(clipped, teams);
    weigh_arms(clipped, teams, question->sign, scratch);
    return true;
}

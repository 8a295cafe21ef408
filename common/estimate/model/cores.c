#include "common/estimate/model/cores.h"

#include "common/estimate/model/constants.h"

#include <math.h>
#include <string.h>

/* Whether the rewards that are not wild have just two values, and those are no accident of a few
 * arms without noise. `last` has room for one a position. */
static bool find_two_values(Cores *cores, const Question *question, const Teams *teams,
                            double *last) {
    const double low = cores->fences.inner_low;
    const double high = cores->fences.inner_high;
    bool has_arm_with_both = false;
    for (size_t position = 0; position < teams->arm_count; position++) {
        last[position] = NAN;
    }
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        const double reward = cores->values[seat];
        if (reward == low || reward == high) {
            has_arm_with_both |= last[teams->sitters[seat]] == (reward == low ? high : low);
            last[teams->sitters[seat]] = reward;
        } else if (!cores_is_wild(cores, reward)) {
            return false;
        }
    }
    const Settings *const settings = &question->log->settings;
    const bool are_ends = settings->has_reward_range && low == settings->reward_range[0] &&
                          high == settings->reward_range[1];
    return low < high && (are_ends || teams->arm_count >= TWO_VALUES_SEEN ||
                          (has_arm_with_both && teams->seat_count >= TWO_VALUES_SEEN));
}

/* (2). The middle of a team of even size is whichever of the two is nearer to the fences. */
static double team_shift(const Fences *fences, const double *rewards, size_t size, double *copy) {
    size_t above = 0;
    size_t below = 0;
    for (size_t seat = 0; seat < size; seat++) {
        above += rewards[seat] > fences->high;
        below += rewards[seat] < fences->low;
    }
    if (size < 2 || (above <= size / 2 && below <= size / 2)) {
        return 0;
    }
    memcpy(copy, rewards, size * sizeof *copy);
    return above > below ? order_nth_largest(copy, size, size / 2) - fences->inner_high
                         : order_nth_largest(copy, size, (size - 1) / 2) - fences->inner_low;
}

/* Takes `scratch`, which has one a seat, for the excesses. */
static void cut_at_fences(Cores *cores, const Teams *teams, double *scratch) {
    cores->excesses = scratch;
    for (size_t team = 0; team < teams->count; team++) {
        const size_t first = teams->starts[team];
        cores->shifts[team] = team_shift(&cores->fences, cores->values + first,
                                         team_size(teams, team), scratch + first);
        for (size_t seat = first; seat < teams->starts[team + 1]; seat++) {
            const double shifted = cores->values[seat] - cores->shifts[team];
            cores->values[seat] = fences_clip(&cores->fences, shifted);
            scratch[seat] = shifted - cores->values[seat];
            cores->is_cut |= scratch[seat] != 0 || cores->shifts[team] != 0;
        }
    }
}

/* For cores that are all equal to `value`. */
static double guess_scale(const Settings *settings, bool has_prior, double value) {
    const double *const prior = settings->prior.parameters;
    if (has_prior &&
        fabs(value - prior[PRIOR_LEVEL]) < SAME_UNITS_REACH * prior[PRIOR_TYPICAL_NOISE]) {
        return prior[PRIOR_TYPICAL_NOISE];
    }
    if (settings->has_reward_range && settings->reward_range[1] > settings->reward_range[0]) {
        return (settings->reward_range[1] - settings->reward_range[0]) * GUESSED_SCALE;
    }
    return fabs(value) > 1e-150 ? fabs(value) * GUESSED_SCALE : GUESSED_SCALE;
}

/* (3). Sums are about the median, so that a large centre rounds nothing away. */
static void standardise(Cores *cores, size_t count, const Settings *settings, bool has_prior) {
    double *const values = cores->values;
    double total = 0;
    for (size_t seat = 0; seat < count; seat++) {
        total += values[seat] - cores->fences.median;
    }
    cores->centre = cores->fences.median + total / fmax((double)count, 1);
    double scatter = 0;
    for (size_t seat = 0; seat < count; seat++) {
        values[seat] -= cores->centre;
        scatter += values[seat] * values[seat];
    }
    cores->is_scale_guessed = !(scatter > 1e-290);
    cores->scale = cores->is_scale_guessed ? guess_scale(settings, has_prior, cores->centre)
                                           : sqrt(scatter / (double)(count - 1));
    for (size_t seat = 0; seat < count; seat++) {
        values[seat] /= cores->scale;
    }
}

bool cores_split(Cores *cores, const Question *question, const Teams *teams, bool has_prior,
                 Error *error) {
    const Settings *const settings = &question->log->settings;
    const size_t count = teams->seat_count;
    *cores = (Cores){
        .values = ARENA_NEW(question->arena, double, count),
        .shifts = ARENA_NEW(question->arena, double, teams->count),
        .bounds = {settings->has_reward_range ? settings->reward_range[0] : -INFINITY,
                   settings->has_reward_range ? settings->reward_range[1] : INFINITY},
    };
    double *const scratch = ARENA_NEW(question->arena, double, count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t seat = 0; seat < count; seat++) {
        scratch[seat] = cores->values[seat] = question->rewards[teams->rewards[seat]].reward;
    }
    if (count > 0) {
        cores->fences = order_fences(scratch, count);
        cores->is_right_or_wrong = find_two_values(cores, question, teams, scratch);
    }
    if (cores->is_right_or_wrong) {
        cores->bounds[0] = cores->fences.low = cores->fences.inner_low;
        cores->bounds[1] = cores->fences.high = cores->fences.inner_high;
    }
    cut_at_fences(cores, teams, scratch);
    standardise(cores, count, settings, has_prior);
    if (count == 0 && has_prior) { /* Until a reward says otherwise, costs are in its units. */
        cores->scale = settings->prior.parameters[PRIOR_TYPICAL_NOISE];
    }
    return true;
}

#include "common/estimate/model/ends.h"

#include "common/estimate/model/constants.h"
#include "common/estimate/model/marginals.h"
#include "common/estimate/model/tails.h"

#include <math.h>

/* I, below (18): the values' mean distance from the nearer extreme. It is 0 for right-or-wrong
 * scores, and moves no further than the scores do. */
static double mean_inside(const Clipping *clipped) {
    const size_t count = clipped->sample_count;
    double total = 0;
    for (const double *value = clipped->sample; value < clipped->sample + count; value++) {
        const double below = *value - clipped->extremes[SIDE_BELOW];
        const double above = clipped->extremes[SIDE_ABOVE] - *value;
        const double nearer = below < above ? below : above;
        total += nearer > 0 ? nearer : 0;
    }
    return total / (double)count;
}

/* Of the excesses toward `sign`, or of all where that is 0. */
static double largest_excess(const Clipping *clipped, double sign) {
    double largest = 0;
    for (size_t index = 0; index < clipped->excess_count; index++) {
        const Excess *const each = &clipped->excesses[index];
        const double size = sign == 0 ? fabs(each->amount) : sign * each->amount;
        largest = fmax(largest, sqrt(clipped->arms[each->position].likeness) * size);
    }
    return largest;
}

static double find_surprise(const Likelihood *likelihood, double inside) {
    const Teams *const teams = &likelihood->teams;
    const double count = (double)teams->seat_count;
    double share = 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        share += tails_own_share(likelihood, position) * teams->counts[position] / count;
    }
    const double usual = likelihood->clipped.scale * fmin(inside, sqrt(likelihood->usual_noise));
    const double unit =
        usual + fmin(largest_excess(&likelihood->clipped, 0), SURPRISE_REACH * usual);
    return SURPRISE_REACH * share * unit / (1 + pow(count / SURPRISE_REWARDS, 2));
}

/* Rewards that keep coming to the same best value show a ceiling, once enough arms, or enough
 * trials of arms that vary, could have passed it. The worst value shows no floor: a schedule avoids
 * the arms that would go below it. */
static double find_ceiling(const Posterior *posterior, size_t side, double inside) {
    const Likelihood *const likelihood = posterior->likelihood;
    const Clipping *const clipped = &likelihood->clipped;
    const Teams *const teams = &likelihood->teams;
    const double sign = side_sign(side);
    const double span = clipped->extremes[SIDE_ABOVE] - clipped->extremes[SIDE_BELOW];
    if (clipped->is_scale_guessed || span == 0) {
        return sign * INFINITY;
    }
    double chances = (double)teams->arm_count;
    for (size_t position = 0; position < teams->arm_count; position++) {
        chances +=
            4 * clipped->arms[position].likeness * clipped->arms[position].scatter / (span * span);
    }
    const double furthest =
        side == SIDE_ABOVE ? likelihood->standings.highest : likelihood->standings.lowest;
    const double novelty = posterior_novelty(posterior, side, furthest);
    const double margin = (CEILING_MARGIN + NOVEL_REACH * novelty) * inside +
                          span * exp2((double)ENOUGH_TRIED - chances);
    const double shifts = sqrt(clipped->shift_variance) * (double)teams->count;
    return clipped->scale * clipped->extremes[side] +
           sign * (clipped->scale * margin + largest_excess(clipped, sign) + shifts);
}

Ends ends_find(const Question *question, const Posterior *posterior) {
    const Likelihood *const likelihood = posterior->likelihood;
    const Settings *const settings = &question->log->settings;
    const Clipping *const clipped = &likelihood->clipped;
    Ends ends = {.limits = {-INFINITY, INFINITY}};
    if (question->reward_count == 0) {
        return ends;
    }
    if (settings->has_reward_range) {
        return (Ends){.limits = {settings->reward_range[0] - clipped->centre,
                                 settings->reward_range[1] - clipped->centre}};
    }
    const double inside = mean_inside(clipped);
    const size_t best = question->sign > 0 ? SIDE_ABOVE : SIDE_BELOW;
    ends.limits[best] = find_ceiling(posterior, best, inside);
    ends.surprise = find_surprise(likelihood, inside);
    ends.reach = clipped->is_scale_guessed ? 0 : NOVEL_REACH * clipped->scale * inside;
    return ends;
}

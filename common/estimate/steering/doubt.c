#include "common/estimate/steering/doubt.h"

#include "common/estimate/steering/constants.h"

#include <math.h>
#include <stdlib.h>

/* The width of a normal 90% interval, in deviations. */
static const double INTERVAL_WIDTH = 3.29;

static int compare_worth(const void *left, const void *right) {
    const ArmInDoubt *const a = left;
    const ArmInDoubt *const b = right;
    if (a->worth != b->worth) {
        return a->worth > b->worth ? -1 : 1;
    }
    return (a->arm > b->arm) - (a->arm < b->arm);
}

void doubt_sort(ArmInDoubt *order, size_t count) {
    qsort(order, count, sizeof *order, compare_worth);
}

static double merit_of_row(const RankedArm *row, double sign) {
    return sign * (isnan(row->value) ? row->estimate : row->value);
}

/* Logistic, whose tail stays above 0 far enough out to order every arm. */
static double chance_of_crossing(const RankedArm *row, double sign, double bar) {
    const double distance =
        fabs(merit_of_row(row, sign) - bar) * INTERVAL_WIDTH / (row->upper - row->lower);
    return isnan(distance) ? 0 : 1 / (1 + exp(LOGISTIC_SLOPE * distance));
}

static const RankedArm *row_of_pick(const Recommendation *answer) {
    const RankedArm *row = answer->ranking;
    while (row->arm != answer->selected[0]) {
        row++;
    }
    return row;
}

/* An arm that is no dearer than the pick may take its place. Any arm matters as the one that may be
 * best, for as long as the pick or a cheaper arm is undecided. */
static double doubt_of_being_enough(const GoodEnough *enough, const RankedArm *pick,
                                    const RankedArm *row) {
    const double undecided =
        fmax(doubt_of(enough->chance), enough->has_cheaper ? doubt_of(enough->cheaper_chance) : 0);
    return (row->price <= pick->price ? doubt_of(row->probability_good_enough) : 0) +
           undecided * row->probability_selected;
}

size_t doubt_order(const Recommendation *answer, const Query *query, double sign,
                   const bool *usable, ArmInDoubt *order) {
    const RankedArm *const last_in = &answer->ranking[answer->selected_count - 1];
    const RankedArm *const first_out = last_in + (answer->ranking_count > answer->selected_count);
    const RankedArm *const pick = query->has_good_enough ? row_of_pick(answer) : last_in;
    const double bar = (merit_of_row(last_in, sign) + merit_of_row(first_out, sign)) / 2;
    size_t count = 0;
    for (const RankedArm *row = answer->ranking; row < answer->ranking + answer->ranking_count;
         row++) {
        const double doubt =
            (query->has_good_enough ? doubt_of_being_enough(&answer->good_enough, pick, row)
                                    : doubt_of(row->probability_selected)) +
            TAIL_WEIGHT * chance_of_crossing(row, sign, bar);
        /* The others are tried in order to be compared with the last arm that is in. */
        const double worth = row == last_in || row == pick
                                 ? INFINITY
                                 : doubt / (isnan(row->price) ? 1 : sqrt(row->price));
        if (usable[row->arm]) {
            order[count++] = (ArmInDoubt){row->arm, doubt, worth};
        }
    }
    doubt_sort(order, count);
    return count;
}

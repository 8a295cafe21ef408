#include "common/estimate/steering/undecided.h"

#include "common/estimate/steering/constants.h"
#include "common/estimate/verdict/verdict.h"

#include <math.h>

/* That a call with this risk is made after `more` trials. Its distance from the bar, in deviations,
 * moves as a random walk in the information, which is taken to grow with the arm's scores. */
static double chance_of_call(double risk, double confidence, double scores, double more) {
    const double growth = more / (scores + 1);
    const double goal = log(confidence / (1 - confidence)) / LOGISTIC_SLOPE;
    const double now = fmin(log((1 - risk) / risk) / LOGISTIC_SLOPE, goal) * sqrt(1 + growth);
    return (erfc((goal - now) / sqrt(2 * growth)) + erfc((goal + now) / sqrt(2 * growth))) / 2;
}

size_t undecided_order(const Recommendation *answer, const Query *query, const bool *usable,
                       const TrialsLeft *left, ArmInDoubt *order) {
    const RankedArm *const end = answer->ranking + answer->ranking_count;
    double undecided = 0;
    for (const RankedArm *row = answer->ranking; row < end; row++) {
        undecided += usable[row->arm] && answer->bar.arms[row->arm].call == CALL_UNDECIDED;
    }
    const double more = fmax(fmin(left->trials / fmax(undecided, 1), left->tasks), 1);
    size_t count = 0;
    double scores = 0;
    for (const RankedArm *row = answer->ranking; row < end; row++) {
        const ArmAtBar *const standing = &answer->bar.arms[row->arm];
        if (!usable[row->arm] || (undecided > 0 && standing->call != CALL_UNDECIDED)) {
            continue;
        }
        /* With nobody undecided, what is left goes to the calls that are least sure. */
        const double gain = undecided == 0
                                ? standing->risk
                                : chance_of_call(standing->risk, verdict_confidence(query),
                                                 (double)row->reward_count, more);
        order[count++] = (ArmInDoubt){row->arm, standing->risk,
                                      gain / (isnan(row->price) ? 1 : sqrt(row->price))};
        scores += (double)row->reward_count + 1;
    }
    doubt_sort(order, count);
    const double fewest = left->trials / left->stages / (STAGE_GROWTH * scores) * (double)count;
    while (count > 1 && (double)count > fewest &&
           order[count - 1].worth < LEAST_WORTH * order[0].worth) {
        count--;
    }
    return count;
}

/* The best observed mean: equation 3 of the paper. */
#include "common/estimate/estimator.h"
#include "common/estimate/summary/distributions.h"

#include <math.h>

/* An arm's own variance is mixed with this many degrees of freedom of all arms' pooled variance.
 * Otherwise two equal rewards would give an interval of no width. */
static const double BORROWED_FREEDOM = 4;

static void add_intervals(const Question *question, Recommendation *answer) {
    const Moments *const arms = question->statistics->arms;
    double scatter = 0;
    double freedom = 0;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        scatter += arms[arm].scatter;
        freedom += arms[arm].count > 0 ? (double)arms[arm].count - 1 : 0;
    }
    for (size_t place = 0; scatter > 0 && place < answer->ranking_count; place++) {
        RankedArm *const row = &answer->ranking[place];
        const double pulls = (double)row->reward_count;
        const double mixed_freedom = pulls - 1 + BORROWED_FREEDOM;
        const double variance =
            (arms[row->arm].scatter + BORROWED_FREEDOM * scatter / freedom) / mixed_freedom;
        const double radius = student_90(fmin(mixed_freedom, freedom)) * sqrt(variance / pulls);
        row->lower = row->estimate - radius;
        row->upper = row->estimate + radius;
    }
}

bool empirical_recommend(const Question *question, Recommendation *answer, Error *error) {
    double *const means = ARENA_NEW(question->arena, double, question->log->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    ArmList unknown = {0};
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        const Moments *const observed = &question->statistics->arms[arm];
        means[arm] = observed->count > 0 ? observed->mean : NAN;
        if (observed->count == 0 && question->eligible[arm]) {
            arm_list_add(&unknown, arm);
        }
    }
    if (!rank_arms(question, means, answer, error)) {
        return false;
    }
    add_intervals(question, answer);
    if (unknown.count > 0) {
        add_finding(answer, FINDING_UNTRIED_ARMS, unknown.arms, unknown.count,
                    "No score has come for %zu of the %zu arms, such as '%s', so %s.",
                    unknown.count, question->eligible_count, arm_id(question, unknown.arms[0]),
                    answer->selected_count > 0 ? "they are left out of the ranking"
                                               : "there are too few to choose from");
    }
    return true;
}

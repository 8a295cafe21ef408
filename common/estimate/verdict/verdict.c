#include "common/estimate/verdict/verdict.h"

#include <math.h>

static const double USUAL_CONFIDENCE = 0.95;

enum {
    /* Without a range, only the scores tell what can happen. So many show an outcome of one trial
     * in twenty with a chance of 95%. */
    FEWEST_UNBOUNDED_SCORES = 60
};

const char *const VERDICT_REASON_NAMES[] = {
    [VERDICT_TOO_EARLY] = "too_early", [VERDICT_FINDINGS] = "findings",
    [VERDICT_UNCHECKED] = "unchecked", [VERDICT_UNSURE] = "unsure",
    [VERDICT_SURE] = "sure",           NULL};

double verdict_confidence(const Query *query) {
    return query->confidence > 0 ? query->confidence : USUAL_CONFIDENCE;
}

bool verdict_lacks_scores(const Recommendation *answer) {
    return answer->has_few_tasks || answer->bar.has_few_groups ||
           (!answer->has_range && answer->feedback < FEWEST_UNBOUNDED_SCORES) ||
           finding_of(answer, FINDING_EQUAL_REWARDS) != NULL;
}

static VerdictReason find_reason(const Query *query, const Recommendation *answer,
                                 double probability) {
    if (answer->checking.has_too_few) {
        return VERDICT_UNCHECKED;
    }
    if (isnan(probability) || verdict_lacks_scores(answer)) {
        return VERDICT_TOO_EARLY;
    }
    for (size_t index = 0; index < answer->finding_count; index++) {
        if (finding_casts_doubt(answer->findings[index].type)) {
            return VERDICT_FINDINGS;
        }
    }
    const GoodEnough *const enough = &answer->good_enough;
    const bool is_cheapest = !query->has_good_enough || (enough->found && !enough->has_cheaper);
    if (probability >= verdict_confidence(query) && is_cheapest) {
        return VERDICT_SURE;
    }
    return answer->checking.favours_checks ? VERDICT_UNCHECKED : VERDICT_UNSURE;
}

Verdict verdict_of(const Query *query, const Recommendation *answer) {
    if ((!query->has_threshold && !query->has_good_enough && isnan(query->tolerance)) ||
        query->estimator != ESTIMATOR_BAYES || query->skips_checks) {
        return (Verdict){.probability = NAN};
    }
    const double probability = query->has_threshold     ? answer->bar.share_right
                               : query->has_good_enough ? answer->good_enough.chance
                                                        : answer->probability_within;
    const VerdictReason reason = find_reason(query, answer, probability);
    return (Verdict){.is_asked = true,
                     .stop = reason == VERDICT_SURE,
                     .reason = reason,
                     .probability = probability};
}

#include "common/estimate/verdict/bar.h"

#include "common/base/memory.h"
#include "common/estimate/verdict/verdict.h"

#include <math.h>

const char *const BAR_CALL_NAMES[] = {
    [CALL_NONE] = NULL, [CALL_PASS] = "pass", [CALL_FAIL] = "fail", [CALL_UNDECIDED] = "undecided"};

bool bar_start(const Question *question, BarCalls *bar, Error *error) {
    bar->arms = memory_new(question->log->arm_count, sizeof *bar->arms, error);
    if (bar->arms == NULL) {
        return false;
    }
    bar->arm_count = question->log->arm_count;
    for (uint32_t arm = 0; arm < bar->arm_count; arm++) {
        bar->arms[arm] = question->eligible[arm]          ? (ArmAtBar){CALL_UNDECIDED, NAN, NAN}
                         : question_admits(question, arm) ? (ArmAtBar){CALL_FAIL, 0, 0}
                                                          : (ArmAtBar){CALL_NONE, NAN, NAN};
    }
    return true;
}

static void withhold_suspects(Recommendation *answer) {
    for (const Finding *finding = answer->findings;
         finding < answer->findings + answer->finding_count; finding++) {
        for (size_t index = 0; finding_casts_doubt(finding->type) && index < finding->arm_count;
             index++) {
            ArmAtBar *const standing = &answer->bar.arms[finding->arms[index]];
            standing->call = standing->call == CALL_NONE ? CALL_NONE : CALL_UNDECIDED;
        }
    }
}

void bar_make_calls(const Question *question, Recommendation *answer) {
    BarCalls *const bar = &answer->bar;
    const double confidence = verdict_confidence(question->query);
    const bool has_basis = !answer->checking.has_too_few && !verdict_lacks_scores(answer) &&
                           finding_of(answer, FINDING_UNMATCHED_GOLD) == NULL;
    for (uint32_t arm = 0; has_basis && arm < bar->arm_count; arm++) {
        ArmAtBar *const standing = &bar->arms[arm];
        if (1 - standing->risk >= confidence && !leans_above(standing)) {
            standing->call = CALL_FAIL;
        } else if (1 - standing->risk >= confidence &&
                   !failures_of(&question->failures, arm).has_no_score) {
            standing->call = CALL_PASS;
        }
    }
    withhold_suspects(answer);
    double risk = 0;
    for (uint32_t arm = 0; arm < bar->arm_count; arm++) {
        bar->counts[bar->arms[arm].call]++;
        risk += bar->arms[arm].call == CALL_NONE ? 0 : bar->arms[arm].risk;
    }
    const size_t asked = bar->arm_count - bar->counts[CALL_NONE];
    bar->share_right = asked > 0 ? 1 - risk / (double)asked : NAN;
}

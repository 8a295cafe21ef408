/* Says what became of the failed trials. */
#include "common/estimate/findings/checks.h"
#include "common/estimate/findings/constants.h"

#include <stdio.h>

static void note_unscored(const Question *question, Recommendation *answer) {
    ArmList arms = {0};
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (question->failures.arms[arm].has_no_score && !question->log->arms[arm].retired) {
            arm_list_add(&arms, arm);
        }
    }
    if (arms.count > 0) {
        char others[64] = "";
        if (arms.count > 1) {
            snprintf(others, sizeof others, " The same holds for %zu more.", arms.count - 1);
        }
        add_finding(answer, FINDING_FAILED_TRIALS, arms.arms, arms.count,
                    "Arm '%s' has failed in every trial so far, so it cannot be the pick.%s",
                    arm_id(question, arms.arms[0]), others);
    }
}

static void note_counted(const Question *question, Recommendation *answer) {
    const Failures *const failures = &question->failures;
    ArmList arms = {0};
    uint32_t most = 0;
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (question->eligible[arm] && failures->arms[arm].counted > 0) {
            most = arms.count == 0 || failures->arms[arm].counted > failures->arms[most].counted
                       ? arm
                       : most;
            arm_list_add(&arms, arm);
        }
    }
    if (arms.count > 0) {
        const ArmFailures *const arm = &failures->arms[most];
        add_finding(answer, FINDING_FAILED_TRIALS, arms.arms, arms.count,
                    "Failures beyond what all arms suffer count as the worst score, %g. Arm '%s' "
                    "failed in %u of %u trials, and %u of those count so.",
                    failures->score, arm_id(question, most), arm->failed, arm->failed + arm->scored,
                    arm->counted);
    }
}

/* The worst score seen may be a good one, and then failing costs an arm next to nothing. */
static void doubt_failing_picks(const Question *question, Recommendation *answer) {
    size_t place = 0;
    for (uint32_t pick; (pick = next_favoured(answer, &place)) != NO_INDEX;) {
        const ArmFailures *const arm = &question->failures.arms[pick];
        if (arm->counted > LEAST_MISSING_EXCESS * (arm->counted + arm->scored)) {
            add_finding(answer, FINDING_MISSING_REWARDS, &pick, 1,
                        "Arm '%s' %s although it failed in %u of %u trials. Nothing says "
                        "how bad a failure is, so it may be far worse than it looks: give a score "
                        "for failures.",
                        arm_id(question, pick),
                        question->query->has_threshold ? "would pass" : "is picked", arm->failed,
                        arm->failed + arm->scored);
            return;
        }
    }
}

void check_failures(const Question *question, Recommendation *answer) {
    if (question->failures.count == 0) {
        return;
    }
    note_unscored(question, answer);
    if (!question->query->has_failure_score) {
        note_counted(question, answer);
    }
    if (question->failures.is_score_mild) {
        doubt_failing_picks(question, answer);
    }
}

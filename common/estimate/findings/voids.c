/* The platform may void a round after it was scored. It sees no reward, but it sees the work, so it
 * can void an arm's bad rounds or a rival's good ones. */
#include "common/estimate/findings/checks.h"
#include "common/estimate/findings/other_pick.h"
#include "common/estimate/findings/suspects.h"

#include <math.h>

typedef struct {
    size_t count;
    double deviations; /* from the mean of the arm's counted rewards */
    double squares;
} VoidedRewards;

typedef struct {
    const Question *question;
    VoidedRewards *arms;
    size_t count;
    double usual_variance; /* of a reward about its arm's mean */
} VoidTally;

static bool is_voided_out(const Question *question, const CountedReward *item) {
    const Query *const query = question->query;
    return item->round > 0 && reward_is_score(item->reward) && item->round >= query->since &&
           (!query->has_through || item->round <= query->through) &&
           question->log->rounds[item->round - 1].voided;
}

static bool has_voided_rewards(const Question *question) {
    const RewardList *const all = question->all_rewards;
    const bool may_have = question->log->voided_count > 0 && question->query->omits_voided;
    for (size_t index = 0; may_have && index < all->count; index++) {
        if (is_voided_out(question, &all->items[index])) {
            return true;
        }
    }
    return false;
}

/* Of the arm's counted and voided rewards together. */
static double joint_scatter(const Moments *kept, const VoidedRewards *voided) {
    const double count = (double)(kept->count + voided->count);
    return count == 0
               ? 0
               : kept->scatter + voided->squares - voided->deviations * voided->deviations / count;
}

static void tally_voids(VoidTally *tally) {
    const Question *const question = tally->question;
    const Moments *const kept = question->statistics->arms;
    for (size_t index = 0; index < question->all_rewards->count; index++) {
        const CountedReward *const item = &question->all_rewards->items[index];
        if (is_voided_out(question, item)) {
            const double deviation = item->reward - kept[item->arm].mean;
            VoidedRewards *const voided = &tally->arms[item->arm];
            voided->count++;
            voided->deviations += deviation;
            voided->squares += deviation * deviation;
            tally->count++;
        }
    }
    double scatter = 0;
    double freedom = 0;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        scatter += joint_scatter(&kept[arm], &tally->arms[arm]);
        freedom += fmax((double)(kept[arm].count + tally->arms[arm].count) - 1, 0);
    }
    tally->usual_variance = scatter / fmax(freedom, 1);
}

/* z²/2 of the voided rewards' mean against the counted ones', had they been chosen at random. One
 * odd reward is no pattern, so each voided reward can add only as much as picking the very worst of
 * those that are left would. */
static double evidence_against(const VoidTally *tally, uint32_t arm) {
    const Moments *const kept = &tally->question->statistics->arms[arm];
    const VoidedRewards *const voided = &tally->arms[arm];
    if (kept->count == 0 || !(tally->usual_variance > 0)) {
        return 0;
    }
    const double out = (double)voided->count;
    const double all = out + (double)kept->count;
    const double variance = (joint_scatter(kept, voided) + tally->usual_variance) / all;
    const double gap = voided->deviations / out;
    const double evidence = gap * gap / (variance * (1 / out + 1 / (double)kept->count)) / 2;
    return fmin(evidence, out * log(all / out));
}

static void describe(const void *context, const ArmList *arms, const char *others,
                     Recommendation *answer) {
    const VoidTally *const tally = context;
    const uint32_t arm = arms->arms[0];
    const Moments *const kept = &tally->question->statistics->arms[arm];
    const VoidedRewards *const voided = &tally->arms[arm];
    const double gap = voided->deviations / (double)voided->count;
    add_finding(answer, FINDING_VOIDED_REWARDS, arms->arms, arms->count,
                "The platform voided %zu scored trial%s of arm '%s', with a mean score of %.4g "
                "against %.4g in the %zu that count, which makes it look %s.%s",
                voided->count, voided->count == 1 ? "" : "s", arm_id(tally->question, arm),
                kept->mean + gap, kept->mean, kept->count,
                tally->question->sign * gap < 0 ? "better" : "worse", others);
}

bool check_voids(const Question *question, Recommendation *answer, Error *error) {
    if (!has_voided_rewards(question)) {
        return true;
    }
    const size_t arm_count = question->log->arm_count;
    VoidTally tally = {question, ARENA_NEW(question->arena, VoidedRewards, arm_count), 0, 0};
    Query with_voided = *question->query;
    with_voided.omits_voided = false;
    OtherPick other;
    if (!arena_ok(question->arena, error) ||
        !find_other_pick(question, answer, &with_voided, &other, error)) {
        return false;
    }
    tally_voids(&tally);
    if (other.differs) {
        add_finding(answer, FINDING_VOIDED_REWARDS, other.arms, 2,
                    "The platform voided %zu scored trial%s, and that changes the pick: '%s' "
                    "takes the place of '%s'.",
                    tally.count, tally.count == 1 ? "" : "s", arm_id(question, other.arms[0]),
                    arm_id(question, other.arms[1]));
    }
    size_t tested = 0;
    for (size_t arm = 0; arm < arm_count; arm++) {
        tested += question->eligible[arm] && tally.arms[arm].count > 0;
    }
    Suspects suspects = suspects_start(question, answer, tested);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (uint32_t arm = 0; arm < arm_count; arm++) {
        if (question->eligible[arm] && tally.arms[arm].count > 0) {
            suspects_weigh(&suspects, arm, evidence_against(&tally, arm));
        }
    }
    suspects_report(&suspects, describe, &tally, answer);
    return true;
}

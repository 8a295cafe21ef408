/* The platform sees no score, but it sees who is tried and when the requester stops. It can then
 * add an arm whose kernel row or history wins untried, retire the leader, or move a price. */
#include "common/estimate/findings/checks.h"
#include "common/estimate/findings/constants.h"
#include "common/estimate/findings/other_pick.h"

#include <string.h>

static uint64_t revision_of_round(const ScheduleLog *log, uint32_t round) {
    uint64_t revision = round;
    while (log->entries[revision - 1].kind != ENTRY_ROUND ||
           log->entries[revision - 1].subject != round) {
        revision++;
    }
    return revision;
}

static bool joined_after(const ScheduleLog *log, uint32_t arm, uint64_t revision) {
    for (const EntryIndex *entry = log->entries + revision; entry < log->entries + log->revision;
         entry++) {
        if ((entry->kind == ENTRY_ARM || entry->kind == ENTRY_RESTORE) && entry->subject == arm) {
            return true;
        }
    }
    return false;
}

static void check_newcomers(const Question *question, uint64_t first_scored,
                            Recommendation *answer) {
    size_t place = 0;
    for (uint32_t pick; (pick = next_favoured(answer, &place)) != NO_INDEX;) {
        const size_t scores = question->statistics->arms[pick].count;
        if (scores < WELL_TRIED_REWARDS && joined_after(question->log, pick, first_scored)) {
            add_finding(answer, FINDING_PLATFORM_CHANGES, &pick, 1,
                        "Arm '%s' joined after the trials had begun, and %s with %zu "
                        "score%s of its own. Try it more before you act on that.",
                        arm_id(question, pick),
                        question->query->has_threshold ? "would pass" : "is picked", scores,
                        scores == 1 ? "" : "s");
            return;
        }
    }
}

/* Brings back the arms that were retired after that revision. Returns whether there are any. */
static bool undo_retirements(const Question *question, uint64_t revision, bool *excluded) {
    const ScheduleLog *const log = question->log;
    const Query *const query = question->query;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        excluded[arm] = (log->arms[arm].retired && !query->include_retired) ||
                        (query->excluded != NULL && query->excluded[arm]);
    }
    bool has_undone = false;
    for (const EntryIndex *entry = log->entries + revision; entry < log->entries + log->revision;
         entry++) {
        if (entry->kind == ENTRY_RETIRE && excluded[entry->subject] &&
            (query->excluded == NULL || !query->excluded[entry->subject])) {
            excluded[entry->subject] = false;
            has_undone = true;
        }
    }
    return has_undone;
}

/* Writes the prices as of that revision, or a later arm's first. Returns whether they bear on the
 * pick and differ from today's. */
static bool undo_prices(const Question *question, uint64_t revision, double *prices) {
    const ScheduleLog *const log = question->log;
    const Query *const query = question->query;
    if (query->prices != NULL ||
        (question->cost == NULL && !query->has_good_enough && query->max_price == 0)) {
        return false;
    }
    for (size_t index = 0; index < log->price_entry_count; index++) {
        const PriceEntry *const given = &log->price_entries[index];
        const EntryIndex entry = log->entries[given->revision - 1];
        if (given->revision <= revision || entry.kind == ENTRY_ARM) {
            prices[entry.subject] = given->price;
        }
    }
    return memcmp(prices, log->prices, log->arm_count * sizeof *prices) != 0;
}

static bool check_late_changes(const Question *question, uint64_t revision, Recommendation *answer,
                               Error *error) {
    bool *const excluded = ARENA_NEW(question->arena, bool, question->log->arm_count);
    double *const prices = ARENA_NEW(question->arena, double, question->log->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    const bool has_retired = undo_retirements(question, revision, excluded);
    const bool has_repriced = undo_prices(question, revision, prices);
    Query before = *question->query;
    before.include_retired = true;
    before.excluded = excluded;
    before.prices = has_repriced ? prices : before.prices;
    OtherPick other = {0};
    if ((has_retired || has_repriced) &&
        !find_other_pick(question, answer, &before, &other, error)) {
        return false;
    }
    if (other.differs) {
        add_finding(
            answer, FINDING_PLATFORM_CHANGES, other.arms, 2,
            "The platform %s late, and that changes the pick: '%s' takes the place of '%s'.",
            !has_repriced  ? "retired an arm"
            : !has_retired ? "changed a price"
                           : "retired an arm and changed a price",
            arm_id(question, other.arms[0]), arm_id(question, other.arms[1]));
    }
    return true;
}

bool check_platform_changes(const Question *question, Recommendation *answer, Error *error) {
    const ScheduleLog *const log = question->log;
    const Query *const query = question->query;
    const size_t scored = answer->feedback - answer->observations;
    /* An answer as of an earlier round has today's arms, which are late only by that question. */
    if (query->accepts_changes || scored == 0 ||
        (query->has_through && query->through < log->round_count)) {
        return true;
    }
    const uint64_t first_scored = revision_of_round(log, question->rewards[0].round);
    if (log->arms_revision < first_scored) {
        return true;
    }
    check_newcomers(question, first_scored, answer);
    if (query->has_threshold) {
        return true; /* no arm passes for another's being retired, or for a price */
    }
    const size_t first_late = (size_t)((1 - LATE_SHARE) * (double)scored);
    return check_late_changes(question, revision_of_round(log, question->rewards[first_late].round),
                              answer, error);
}

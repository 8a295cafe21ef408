#include "common/estimate/summary/evidence.h"

#include "common/base/array.h"
#include "common/base/memory.h"

#include <math.h>

struct Evidence {
    double *rewards; /* round n has rewards[n - 1], NaN for none */
    size_t round_count;
    size_t round_capacity;
    size_t count;

    ObservedScores observed;
};

Evidence *evidence_new(Error *error) {
    return memory_new(1, sizeof(Evidence), error);
}

void evidence_free(Evidence *evidence) {
    if (evidence != NULL) {
        free(evidence->rewards);
        observed_free(&evidence->observed);
        free(evidence);
    }
}

size_t evidence_memory(const Evidence *evidence) {
    return sizeof *evidence + evidence->round_count * sizeof(double) +
           observed_memory(&evidence->observed);
}

double evidence_reward(const Evidence *evidence, uint32_t round) {
    return round >= 1 && round <= evidence->round_count ? evidence->rewards[round - 1] : NAN;
}

size_t evidence_count(const Evidence *evidence) {
    return evidence->count;
}

static bool cover_round(Evidence *evidence, uint32_t round, Error *error) {
    if (!ARRAY_RESERVE(evidence->rewards, evidence->round_capacity, round, error)) {
        return false;
    }
    while (evidence->round_count < round) {
        evidence->rewards[evidence->round_count++] = NAN;
    }
    return true;
}

bool evidence_set(Evidence *evidence, const ScheduleLog *log, uint32_t round, double reward,
                  Error *error) {
    if (round == 0 || round > log->round_count || !reward_is_valid(reward)) {
        return FAIL(error, ERROR_INVALID, "a reward must be finite, and its round in the schedule");
    }
    if (!cover_round(evidence, round, error)) {
        return false;
    }
    evidence->count += isnan(evidence->rewards[round - 1]) != 0;
    evidence->rewards[round - 1] = reward;
    return true;
}

void evidence_clear(Evidence *evidence, const ScheduleLog *log, uint32_t round) {
    if (round <= log->round_count && !isnan(evidence_reward(evidence, round))) {
        evidence->rewards[round - 1] = NAN;
        evidence->count--;
    }
}

ObservedScores *evidence_observed(Evidence *evidence) {
    return &evidence->observed;
}

RewardList evidence_list(Evidence *evidence, const ScheduleLog *log, Arena *arena) {
    RewardList list = {
        .items = ARENA_NEW(arena, CountedReward, evidence->count + evidence->observed.standing),
        .task_numbers = log->task_ids.count,
    };
    if (list.items == NULL) {
        return list;
    }
    for (uint32_t round = 1; round <= evidence->round_count; round++) {
        const Round *const entry = &log->rounds[round - 1];
        const double reward = evidence->rewards[round - 1];
        if (!isnan(reward)) {
            list.items[list.count++] = (CountedReward){entry->arm, entry->task, round, reward};
        }
    }
    observed_list(&evidence->observed, log, &list, arena);
    return list;
}

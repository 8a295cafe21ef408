#include "common/design/interest.h"

#include "common/base/array.h"
#include "common/design/methods/sainte_lague.h"
#include "common/schedule/budget.h"

#include <math.h>
#include <stdlib.h>

static bool has_room(const ScheduleLog *log, uint32_t arm) {
    return !log->stopped && !log->arms[arm].retired && budget_pulls_left(log, arm) > 0 &&
           budget_fits(log, 1, log->settings.priced ? log->prices[arm] : 0);
}

static double place_of(const InterestMemo *memo, const ScheduleLog *log, uint32_t arm) {
    return sainte_lague_priority(log->arms[arm].pulls, memo->weights[arm]);
}

static Interest interest_at(const InterestMemo *memo, const ScheduleLog *log, double place,
                            bool is_taken) {
    return (Interest){is_taken, !is_taken, place * memo->weight_sum - (double)live_pulls(log)};
}

bool interest_recall(const InterestMemo *memo, const ScheduleLog *log, uint32_t arm,
                     uint64_t declines, Interest *interest) {
    *interest = (Interest){0};
    if (memo->takes_no_offers || !has_room(log, arm)) {
        return true;
    }
    if (memo->revision != log->revision || declines >= memo->holds_until) {
        return false;
    }
    const double place = place_of(memo, log, arm);
    *interest = interest_at(memo, log, place, place <= memo->last_taken);
    return place <= memo->last_taken || place >= memo->first_declined;
}

/* A schedule without weights counts as one with even ones. */
static bool keep_weights(InterestMemo *memo, const ScheduleLog *log, const double *weights,
                         Error *error) {
    if (!ARRAY_RESERVE(memo->weights, memo->capacity, log->arm_count, error)) {
        return false;
    }
    double sum = 0;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        memo->weights[arm] = weights == NULL ? 1 : weights[arm];
        sum += log->arms[arm].retired ? 0 : memo->weights[arm];
    }
    memo->weight_sum = sum;
    memo->revision = log->revision;
    memo->holds_until = 0;
    return true;
}

bool interest_find(InterestMemo *memo, Scheduler *scheduler, const ScheduleLog *log, uint32_t arm,
                   uint64_t declines, Interest *interest, Error *error) {
    const RoundRequest offer = {
        .arms_per_task = 1, .is_offer = true, .offered = arm, .declines = declines};
    Choice choice;
    *interest = (Interest){0};
    if (!scheduler_choose(scheduler, log, &offer, &choice, error)) {
        memo->takes_no_offers = error->kind == ERROR_UNSUPPORTED;
        return memo->takes_no_offers;
    }
    if (memo->revision != log->revision && !keep_weights(memo, log, choice.weights, error)) {
        return false;
    }
    if (memo->holds_until != choice.queue_holds_until) {
        memo->holds_until = choice.queue_holds_until;
        memo->last_taken = 0;
        memo->first_declined = INFINITY;
    }
    const double place = place_of(memo, log, arm);
    *(choice.declined ? &memo->first_declined : &memo->last_taken) = place;
    *interest = interest_at(memo, log, place, !choice.declined);
    return true;
}

size_t interest_memo_memory(const InterestMemo *memo) {
    return memo->capacity * sizeof *memo->weights;
}

void interest_memo_free(InterestMemo *memo) {
    free(memo->weights);
    *memo = (InterestMemo){0};
}

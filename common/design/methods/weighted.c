/* Runs a Policy: its opening, then its weights. */
#include "common/base/memory.h"
#include "common/design/method.h"
#include "common/design/methods/sainte_lague.h"
#include "common/design/offer.h"

#include <math.h>

/* Of placing one arm in the tournament. */
static const double ENTRY_WORK = 100;

typedef struct {
    const Policy *policy;
    void *policy_plan;
    size_t arm_count;
    Opening opening;
    bool has_weights;
    size_t stage;
    double *weights; /* one an arm of the log */
    Apportionment apportionment;
    OfferTable offers;
} Weighted;

static void weighted_free(void *plan) {
    Weighted *const state = plan;
    if (state->policy_plan != NULL) {
        state->policy->free(state->policy_plan);
    }
    free(state->weights);
    free(state->offers.leverages);
    sainte_lague_free(&state->apportionment);
    free(state);
}

static void *weighted_plan(const Situation *situation, const Policy *policy, Error *error) {
    Weighted *const state = memory_new(1, sizeof *state, error);
    if (state == NULL) {
        return NULL;
    }
    state->policy = policy;
    state->arm_count = situation->log->arm_count;
    state->weights = memory_new(state->arm_count, sizeof *state->weights, error);
    if (state->weights != NULL && policy->plan != NULL) {
        state->policy_plan = policy->plan(situation, error);
    }
    if (state->weights == NULL || (policy->plan != NULL && state->policy_plan == NULL)) {
        weighted_free(state);
        return NULL;
    }
    state->opening = policy->opening == NULL ? (Opening){0} : policy->opening(state->policy_plan);
    return state;
}

static bool weighted_drop(void *plan, const Situation *situation, uint32_t arm, bool *is_spared,
                          Error *error) {
    (void)error;
    Weighted *const state = plan;
    state->has_weights = false;
    *is_spared = state->policy->spare(state->policy_plan, situation->active->positions[arm]);
    return true;
}

static size_t weighted_memory(const void *plan) {
    const Weighted *const state = plan;
    return (state->arm_count + state->offers.count) * sizeof(double) +
           sainte_lague_memory(&state->apportionment) +
           (state->policy_plan == NULL ? 0 : state->policy->memory(state->policy_plan));
}

static bool weigh_for(Weighted *state, const Situation *situation, size_t pulls, Error *error) {
    const Policy *const policy = state->policy;
    const size_t stage = policy->stage == NULL ? 0 : policy->stage(state->policy_plan, pulls);
    if (!state->has_weights || stage != state->stage) {
        state->apportionment.generation = 0;
        state->stage = stage;
        state->has_weights =
            policy->weights(state->policy_plan, situation, stage, state->weights, error);
    }
    return state->has_weights;
}

/* The arm of the first place that is still to fill, or NO_INDEX where no free arm has one. */
static uint32_t next_in_opening(const Opening *opening, const Situation *situation) {
    const double most_delay = situation_has_teams(situation) ? (double)opening->sweep : 0;
    uint32_t next = NO_INDEX;
    double soonest = INFINITY;
    for (size_t index = 0; index < opening->count && (double)index < soonest; index++) {
        const OpeningPlace place = opening->places[index];
        if (place.ordinal == situation->log->arms[place.arm].pulls + 1 &&
            situation_is_free(situation, place.arm)) {
            const double due = (double)index + most_delay * situation_stagger(situation, place.arm);
            next = due < soonest ? place.arm : next;
            soonest = fmin(soonest, due);
        }
    }
    return next;
}

static bool answer_offer(Weighted *state, const Situation *situation, Choice *choice,
                         Error *error) {
    if (!weigh_for(state, situation, live_pulls(situation->log), error)) {
        return false;
    }
    choice->weights = state->weights;
    const Policy *const policy = state->policy;
    if (policy->wants_rows == NULL ||
        !policy->wants_rows(state->policy_plan, live_pulls(situation->log))) {
        choice->declined = !offer_is_near(situation, state->weights);
        choice->queue_holds_until = offer_queue_holds_until(situation);
        return true;
    }
    bool is_wanted = offer_is_due(situation, state->weights);
    const bool ok = is_wanted || offer_is_informative(&state->offers, situation, &is_wanted, error);
    choice->declined = !is_wanted;
    return ok;
}

static bool weighted_choose(void *plan, const Situation *situation, Choice *choice, Error *error) {
    Weighted *const state = plan;
    const ScheduleLog *const log = situation->log;
    if (situation->request->is_offer) {
        return answer_offer(state, situation, choice, error);
    }
    if (live_pulls(log) < state->opening.count) {
        choice->arm = next_in_opening(&state->opening, situation);
        if (choice->arm != NO_INDEX) {
            return true;
        }
    }
    if (!weigh_for(state, situation, live_pulls(log), error) ||
        !sainte_lague_next(&state->apportionment, situation, state->weights, &choice->arm, error)) {
        return false;
    }
    return !state->policy->is_exclusive || state->weights[choice->arm] > 0 ||
           FAIL(error, ERROR_NO_ARM_AVAILABLE,
                "schedule '%s' uses only the arms of its design, and 'available' or "
                "'arms_per_task' leaves none of them",
                SCHEDULE_NAMES[log->settings.schedule]);
}

static bool weighted_weights(void *plan, const Situation *situation, double *weights,
                             Error *error) {
    Weighted *const state = plan;
    const size_t pulls = live_pulls(situation->log);
    const size_t opening = state->opening.count;
    if (!weigh_for(state, situation, pulls > opening ? pulls : opening, error)) {
        return false;
    }
    for (size_t position = 0; position < situation->active->count; position++) {
        weights[position] = state->weights[situation->active->arms[position]];
    }
    return true;
}

static MethodWork weighted_work(const void *plan, const Situation *situation, size_t rounds,
                                bool is_restricted) {
    (void)plan, (void)rounds, (void)is_restricted;
    const size_t count = situation->pool->count;
    return (MethodWork){.per_round = sainte_lague_work(count),
                        .per_pool = ENTRY_WORK * (double)count};
}

const DesignMethod WEIGHTED_METHOD = {
    .plan = weighted_plan,
    .drop = weighted_drop,
    .free = weighted_free,
    .memory = weighted_memory,
    .choose = weighted_choose,
    .weights = weighted_weights,
    .work = weighted_work,
    .passes_over_full = true,
};

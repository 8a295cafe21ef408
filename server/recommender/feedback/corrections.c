/* Correcting one round's reward, and retracting rewards and observations. All are safe to repeat.
 */
#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "server/recommender/feedback/export.h"
#include "server/recommender/feedback/join.h"
#include "server/recommender/feedback/reward_json.h"
#include "server/recommender/handlers.h"

#include <inttypes.h>

typedef struct {
    RewardAddress address;
    const char *id; /* of the schedule that the request is for, or NULL */
    double reward;
    AnswerSet answer; /* holds the one that the reward is, if any */
    Buffer *out;
} Correction;

/* Of the rewards that are held for an early round, the latest takes the value and the others go. */
static bool correct_held(const Correction *correction, uint32_t latest, Change *change,
                         Error *error) {
    const RecommenderState *const experiment = change->state;
    const HeldRewards *const held = &experiment->held;
    bool ok = experiment_add_answers(&correction->answer, change, error) &&
              experiment_hold(ids_get(&held->addresses, latest), correction->reward, change, error);
    for (uint32_t index = held->items[latest].earlier; ok && index != NO_INDEX;
         index = held->items[index].earlier) {
        ok = experiment_set_held_state(index, HELD_JOINED, NULL, change, error);
    }
    export_write_held(correction->out, experiment, latest);
    return ok && buffer_ok(correction->out, error);
}

static bool correct(void *context, Change *change, Error *error) {
    Correction *const correction = context;
    uint32_t label = 0;
    if (!change_expect_id(change, correction->id, error) ||
        !answer_set_foresee(experiment_answers(change->state), &correction->answer, &label,
                            error)) {
        return false;
    }
    if (reward_is_answer(correction->reward)) {
        correction->reward = reward_of_answer(label);
    }
    Joiner joiner = {.experiment = change->state, .replaces = true};
    uint32_t round = 0;
    Error why;
    const RewardFit fit =
        join_reward(&joiner, &correction->address, correction->reward, &round, &why);
    task_index_free(&joiner.tasks);
    const uint32_t held =
        held_latest_for(&joiner.experiment->held, correction->address.round, text_of(NULL));
    if (fit == FIT_EARLY && held != NO_INDEX) {
        return correct_held(correction, held, change, error);
    }
    if (fit != FIT_NEW && fit != FIT_DUPLICATE) {
        *error = why;
        return false;
    }
    if (fit == FIT_NEW && !(experiment_add_answers(&correction->answer, change, error) &&
                            experiment_set_reward(round, correction->reward, change, error))) {
        return false;
    }
    export_write_round(correction->out, change->state, round);
    return buffer_ok(correction->out, error);
}

bool handle_correction(void *store, const Request *request, Reply *reply, Error *error) {
    Correction correction = {.address.round = request->round, .out = &reply->body};
    RewardFields reward = {0};
    const Field fields[] = {REWARD_FIELDS(reward)};
    json_t *body = NULL;
    const bool ok =
        fields_read_text(request->query, &(Field){"id", .string = &correction.id}, 1, error) &&
        json_read(request->body, &body, error) &&
        fields_read(body, fields, COUNT_OF(fields), error) &&
        reward_from_fields(&reward, &correction.answer, &correction.reward, error) &&
        store_write(store, request->name, MUST_EXIST, correct, &correction, error);
    json_decref(body);
    answer_set_free(&correction.answer);
    return ok;
}

static bool retract_held(uint32_t index, Change *change, Error *error) {
    const HeldRewards *const held = &((const RecommenderState *)change->state)->held;
    return held->items[index].state == HELD_RETRACTED ||
           experiment_set_held_state(index, HELD_RETRACTED, NULL, change, error);
}

static bool retract_all_held(uint64_t round, Change *change, Error *error) {
    const HeldRewards *const held = &((const RecommenderState *)change->state)->held;
    bool found = false;
    for (uint32_t index = held_latest_for(held, round, text_of(NULL)); index != NO_INDEX;
         index = held->items[index].earlier) {
        if (held->items[index].state != HELD_JOINED) {
            found = true;
            if (!retract_held(index, change, error)) {
                return false;
            }
        }
    }
    return found || FAIL(error, ERROR_NOT_FOUND, "trial %" PRIu64 " has no score", round);
}

static bool retract_round(uint64_t round, Change *change, Error *error) {
    const RecommenderState *const experiment = change->state;
    const RewardState state = round <= experiment->schedule.log.round_count
                                  ? experiment_reward(experiment, (uint32_t)round).state
                                  : REWARD_NONE;
    if (state == REWARD_NONE) {
        return retract_all_held(round, change, error);
    }
    return state == REWARD_RETRACTED || experiment_retract((uint32_t)round, change, error);
}

static bool retract_by_round(void *context, Change *change, Error *error) {
    const Correction *const correction = context;
    return change_expect_id(change, correction->id, error) &&
           retract_round(correction->address.round, change, error);
}

bool handle_retraction(void *store, const Request *request, Reply *reply, Error *error) {
    Correction correction = {.address.round = request->round};
    reply->status = 204;
    return fields_read_text(request->query, &(Field){"id", .string = &correction.id}, 1, error) &&
           store_write(store, request->name, MUST_EXIST, retract_by_round, &correction, error);
}

/* A reward that is held at that very address comes first: its round may have another. */
static bool retract_by_address(void *context, Change *change, Error *error) {
    const Correction *const correction = context;
    Joiner joiner = {.experiment = change->state};
    Buffer written = {0};
    address_write(&written, &correction->address);
    bool ok = change_expect_id(change, correction->id, error) && buffer_ok(&written, error);
    const uint32_t held =
        ok ? held_find(&joiner.experiment->held, buffer_text(&written)) : NO_INDEX;
    uint32_t round = 0;
    if (held != NO_INDEX) {
        ok = retract_held(held, change, error);
    } else if (ok) {
        ok = join_find_round(&joiner, &correction->address, &round, error) &&
             retract_round(round, change, error);
    }
    if (!ok && error->kind == ERROR_ROUND_NOT_IMPORTED) {
        error->kind = ERROR_NOT_FOUND;
    }
    task_index_free(&joiner.tasks);
    buffer_free(&written);
    return ok;
}

static bool read_address(const Request *request, bool has_rounds, Correction *correction,
                         Error *error) {
    const char *task = NULL;
    const char *arm = NULL;
    const Field fields[] = {
        {"id", .string = &correction->id},
        {"task", .string = &task},
        {"arm", .string = &arm},
        {"round", .count = &correction->address.round, .least = 1},
    };
    const bool ok =
        fields_read_text(request->query, fields, COUNT_OF(fields) - (has_rounds ? 0 : 1), error);
    correction->address.task = text_of(task);
    correction->address.arm = text_of(arm);
    return ok;
}

bool handle_retraction_by_address(void *store, const Request *request, Reply *reply, Error *error) {
    Correction correction = {0};
    reply->status = 204;
    return read_address(request, true, &correction, error) &&
           (correction.address.round != 0 || correction.address.task.data != NULL ||
            FAIL(error, ERROR_INVALID, "say which score to retract: give 'round' or 'task'")) &&
           store_write(store, request->name, MUST_EXIST, retract_by_address, &correction, error);
}

static bool retract_observations(void *context, Change *change, Error *error) {
    const Correction *const correction = context;
    const RewardAddress *const wanted = &correction->address;
    const RecommenderState *const experiment = change->state;
    const ObservedScores *const observed = experiment_observed(experiment);
    const uint32_t arm = wanted->arm.data == NULL
                             ? NO_INDEX
                             : ids_find(&experiment->schedule.log.arm_ids, wanted->arm);
    const uint32_t task =
        wanted->task.data == NULL ? NO_INDEX : ids_find(&observed->tasks, wanted->task);
    bool ok = change_expect_id(change, correction->id, error);
    bool found = false;
    for (uint32_t index = 0; ok && index < observed->count; index++) {
        const ObservedScore *const item = &observed->items[index];
        if ((wanted->arm.data == NULL || item->arm == arm) &&
            (wanted->task.data == NULL || item->task == task)) {
            found = true;
            ok = item->retracted || experiment_retract_observed(index, change, error);
        }
    }
    return ok && (found || FAIL(error, ERROR_NOT_FOUND, "there is no such observation"));
}

bool handle_observations_retracted(void *store, const Request *request, Reply *reply,
                                   Error *error) {
    Correction correction = {0};
    reply->status = 204;
    return read_address(request, false, &correction, error) &&
           (correction.address.arm.data != NULL || correction.address.task.data != NULL ||
            FAIL(error, ERROR_INVALID,
                 "say which observations to retract: give 'arm', 'task' or both")) &&
           store_write(store, request->name, MUST_EXIST, retract_observations, &correction, error);
}

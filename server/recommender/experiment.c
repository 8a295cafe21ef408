#include "server/recommender/experiment.h"

#include "common/base/array.h"
#include "common/base/memory.h"

#include <math.h>
#include <stdio.h>

enum {
    RECORD_REWARD = FIRST_DAEMON_RECORD,
    RECORD_RETRACTION,
    RECORD_HOLD,
    RECORD_HELD_STATE,
    RECORD_OBSERVATION,
    RECORD_OBSERVATION_RETRACTED,
    RECORD_REPLACEMENT,
    RECORD_HELD_FOR,
    RECORD_ACCOUNT,
    RECORD_ANSWER,
    RECORD_GOLD,
    RECORD_GOLD_RETRACTED,
    RECORD_GROUP
};

static bool is_voided(const RecommenderState *experiment, uint32_t round) {
    return experiment->schedule.log.rounds[round - 1].voided;
}

Reward experiment_reward(const RecommenderState *experiment, uint32_t round) {
    const double kept = evidence_reward(experiment->evidence, round);
    if (!isnan(kept)) {
        return (Reward){is_voided(experiment, round) ? REWARD_VOIDED : REWARD_COUNTED, kept};
    }
    return round <= experiment->retracted_count && !isnan(experiment->retracted[round - 1])
               ? (Reward){REWARD_RETRACTED, experiment->retracted[round - 1]}
               : (Reward){0};
}

size_t experiment_feedback_count(const RecommenderState *experiment) {
    return evidence_count(experiment->evidence) - experiment->voided_rewards;
}

static void forget_last_answer(RecommenderState *experiment) {
    last_answer_release(experiment->last_answer);
    experiment->last_answer = NULL;
}

static bool prepare_log(RecommenderState *experiment, Error *error) {
    forget_last_answer(experiment);
    return log_lease_reclaim(&experiment->schedule.log, &experiment->lease, error);
}

static void follow_entry(RecommenderState *experiment, unsigned kind) {
    const ScheduleLog *const log = &experiment->schedule.log;
    experiment->replaced_by[0] = '\0';
    if (kind == ENTRY_VOID &&
        !isnan(evidence_reward(experiment->evidence, log_entry(log, log->revision).round))) {
        experiment->voided_rewards++;
    }
}

static bool set_reward(RecommenderState *experiment, uint32_t round, double reward, Error *error) {
    experiment->voided_rewards +=
        is_voided(experiment, round) && isnan(evidence_reward(experiment->evidence, round));
    return evidence_set(experiment->evidence, &experiment->schedule.log, round, reward, error);
}

static bool retract(RecommenderState *experiment, uint32_t round, Error *error) {
    const double reward = evidence_reward(experiment->evidence, round);
    if (isnan(reward)) {
        return true;
    }
    if (!ARRAY_RESERVE(experiment->retracted, experiment->retracted_capacity, round, error)) {
        return false;
    }
    while (experiment->retracted_count < round) {
        experiment->retracted[experiment->retracted_count++] = NAN;
    }
    experiment->retracted[round - 1] = reward;
    experiment->voided_rewards -= is_voided(experiment, round);
    evidence_clear(experiment->evidence, &experiment->schedule.log, round);
    return true;
}

static bool take_reward(const RecommenderState *experiment, Decoder *in, double *reward,
                        Error *error) {
    *reward = take_double(in);
    return (reward_is_valid(*reward) &&
            *reward < reward_of_answer((uint32_t)experiment_answers(experiment)->count)) ||
           FAIL(error, ERROR_INTERNAL, "a stored reward is damaged");
}

static bool apply_observation(RecommenderState *experiment, Decoder *in, Error *error) {
    const uint32_t arm = take_u32(in);
    const Text task = take_text(in);
    double reward = 0;
    if (arm >= experiment->schedule.log.arm_count || task.data == NULL ||
        !take_reward(experiment, in, &reward, error)) {
        return FAIL(error, ERROR_INTERNAL, "a stored observation is damaged");
    }
    return observed_set(evidence_observed(experiment->evidence), arm, task, reward, error);
}

static bool apply_observation_retracted(RecommenderState *experiment, Decoder *in, Error *error) {
    ObservedScores *const observed = evidence_observed(experiment->evidence);
    const uint32_t index = take_u32(in);
    if (index >= observed->count) {
        return FAIL(error, ERROR_INTERNAL, "a stored retraction has no observation");
    }
    observed_retract(observed, index);
    return true;
}

/* The key is stored, so that a release with other rules for agreement keeps every label. */
static bool apply_answer(RecommenderState *experiment, Decoder *in, Error *error) {
    Spelling answer = {.key = take_u64(in)};
    answer.is_json = take_u8(in) != 0;
    answer.text = take_text(in);
    uint32_t label = 0;
    return (answer.text.size > 0 || FAIL(error, ERROR_INTERNAL, "a stored answer is damaged")) &&
           answer_set_add(evidence_answers(experiment->evidence), answer, &label, error);
}

static bool apply_gold(RecommenderState *experiment, Decoder *in, Error *error) {
    const Text task = take_text(in);
    const uint32_t label = take_u32(in);
    if (task.data == NULL || label >= experiment_answers(experiment)->count) {
        return FAIL(error, ERROR_INTERNAL, "a stored right answer is damaged");
    }
    return gold_set(evidence_gold(experiment->evidence), task, label, error);
}

static bool apply_gold_retracted(RecommenderState *experiment, Decoder *in, Error *error) {
    Gold *const gold = evidence_gold(experiment->evidence);
    const uint32_t index = take_u32(in);
    if (index >= gold->tasks.count) {
        return FAIL(error, ERROR_INTERNAL, "a stored retraction has no right answer");
    }
    gold_retract(gold, index);
    return true;
}

static bool apply_group(RecommenderState *experiment, Decoder *in, Error *error) {
    const Text member = take_text(in);
    const Text name = take_text(in);
    if (member.size == 0 || name.size == 0 || memchr(name.data, 0, name.size) != NULL) {
        return FAIL(error, ERROR_INTERNAL, "a stored group is damaged");
    }
    return grouping_set(evidence_groups(experiment->evidence), member, name, error);
}

static bool take_round(const RecommenderState *experiment, Decoder *in, uint32_t *round,
                       Error *error) {
    *round = take_u32(in);
    return (*round >= 1 && *round <= experiment->schedule.log.round_count) ||
           FAIL(error, ERROR_INTERNAL, "a stored reward has no round");
}

static bool apply_own(RecommenderState *experiment, uint8_t kind, Decoder *in, Error *error) {
    uint32_t round = 0;
    double reward = 0;
    switch (kind) {
    case RECORD_REWARD:
        return take_round(experiment, in, &round, error) &&
               take_reward(experiment, in, &reward, error) &&
               set_reward(experiment, round, reward, error);
    case RECORD_RETRACTION:
        return take_round(experiment, in, &round, error) && retract(experiment, round, error);
    case RECORD_HOLD: {
        const Text address = take_text(in);
        return take_reward(experiment, in, &reward, error) &&
               held_add(&experiment->held, &experiment->schedule.log, address, reward, error);
    }
    case RECORD_HELD_FOR: {
        const uint32_t index = take_u32(in);
        return held_set_schedule(&experiment->held, index, take_text(in), error);
    }
    case RECORD_HELD_STATE: {
        const uint32_t index = take_u32(in);
        const HeldState state = (HeldState)take_u8(in);
        return held_set_state(&experiment->held, index, state, take_text(in), error);
    }
    case RECORD_OBSERVATION:
        return apply_observation(experiment, in, error);
    case RECORD_OBSERVATION_RETRACTED:
        return apply_observation_retracted(experiment, in, error);
    case RECORD_ANSWER:
        return apply_answer(experiment, in, error);
    case RECORD_GOLD:
        return apply_gold(experiment, in, error);
    case RECORD_GOLD_RETRACTED:
        return apply_gold_retracted(experiment, in, error);
    case RECORD_GROUP:
        return apply_group(experiment, in, error);
    case RECORD_REPLACEMENT: {
        const Text id = take_text(in);
        snprintf(experiment->replaced_by, sizeof experiment->replaced_by, "%.*s", (int)id.size,
                 id.data == NULL ? "" : id.data);
        return true;
    }
    case RECORD_ACCOUNT:
        experiment->account.is_given = true;
        experiment->account.trials = take_u64(in);
        experiment->account.spent = take_double(in);
        experiment->account.max_spend = take_double(in);
        return true;
    default:
        return FAIL(error, ERROR_INTERNAL, "a stored record is of the unknown kind %u", kind);
    }
}

static bool apply(void *state, Decoder *in, Error *error) {
    RecommenderState *const experiment = state;
    const uint8_t kind = take_u8(in);
    if (kind >= FIRST_DAEMON_RECORD) {
        forget_last_answer(experiment);
        experiment->own_records++;
        return apply_own(experiment, kind, in, error) && decoder_ok(in, error);
    }
    if (!prepare_log(experiment, error) ||
        !stored_schedule_apply(&experiment->schedule, kind, in, error)) {
        return false;
    }
    follow_entry(experiment, kind);
    return decoder_ok(in, error);
}

static bool apply_attachment(void *state, Decoder *in, Error *error) {
    RecommenderState *const experiment = state;
    return prepare_log(experiment, error) &&
           stored_schedule_apply_mean(&experiment->schedule, in, error);
}

static void *create(Error *error) {
    RecommenderState *const experiment = memory_new(1, sizeof *experiment, error);
    if (experiment == NULL) {
        return NULL;
    }
    experiment->schedule.log.settings = settings_default();
    experiment->evidence = evidence_new(error);
    if (experiment->evidence == NULL) {
        free(experiment);
        return NULL;
    }
    return experiment;
}

static void destroy(void *state) {
    RecommenderState *const experiment = state;
    log_lease_abandon(&experiment->schedule.log, experiment->lease);
    evidence_free(experiment->evidence);
    free(experiment->retracted);
    held_free(&experiment->held);
    forget_last_answer(experiment);
    free(experiment);
}

static void summarize(const void *state, Summary *summary) {
    const RecommenderState *const experiment = state;
    stored_schedule_summarize(&experiment->schedule, summary);
    summary->feedback = experiment_feedback_count(experiment);
}

static size_t memory(const void *state) {
    const RecommenderState *const experiment = state;
    return sizeof *experiment + log_memory(&experiment->schedule.log) +
           evidence_memory(experiment->evidence) +
           experiment->retracted_capacity * sizeof *experiment->retracted +
           held_memory(&experiment->held) + last_answer_memory(experiment->last_answer);
}

const Model RECOMMENDER_MODEL = {.role = "recommender",
                                 .create = create,
                                 .destroy = destroy,
                                 .apply = apply,
                                 .apply_attachment = apply_attachment,
                                 .summarize = summarize,
                                 .memory = memory};

bool experiment_append(const Entry *entry, Change *change, Error *error) {
    RecommenderState *const experiment = change->state;
    if (!prepare_log(experiment, error) ||
        !stored_schedule_append(&experiment->schedule, entry, change, error)) {
        return false;
    }
    follow_entry(experiment, entry->kind);
    return true;
}

void experiment_replace_mean(MeanKernel *mean, Change *change) {
    RecommenderState *const experiment = change->state;
    Error error;
    if (!prepare_log(experiment, &error)) {
        change->attachment->failed = true; /* out of memory, which the store reports */
        return;
    }
    log_replace_mean_kernel(&experiment->schedule.log, mean);
    stored_schedule_save_mean(&experiment->schedule, change);
}

bool experiment_set_reward(uint32_t round, double reward, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_REWARD);
    put_u32(change->records, round);
    put_double(change->records, reward);
    return change_apply(change, start, apply, error);
}

bool experiment_retract(uint32_t round, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_RETRACTION);
    put_u32(change->records, round);
    change_mark_withdrawal(change, start);
    return change_apply(change, start, apply, error);
}

bool experiment_observe(uint32_t arm, Text task, double reward, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_OBSERVATION);
    put_u32(change->records, arm);
    put_text(change->records, task);
    put_double(change->records, reward);
    return change_apply(change, start, apply, error);
}

bool experiment_retract_observed(uint32_t index, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_OBSERVATION_RETRACTED);
    put_u32(change->records, index);
    change_mark_withdrawal(change, start);
    return change_apply(change, start, apply, error);
}

bool experiment_set_account(const PaidAccount *account, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_ACCOUNT);
    put_u64(change->records, account->trials);
    put_double(change->records, account->spent);
    put_double(change->records, account->max_spend);
    return change_apply(change, start, apply, error);
}

bool experiment_add_answers(const AnswerSet *answers, Change *change, Error *error) {
    bool ok = true;
    for (uint32_t label = 0; ok && label < answers->count; label++) {
        const Spelling answer = answer_set_get(answers, label);
        if (answer_set_find(experiment_answers(change->state), answer.key) == NO_INDEX) {
            const size_t start = change->records->size;
            put_u8(change->records, RECORD_ANSWER);
            put_u64(change->records, answer.key);
            put_u8(change->records, answer.is_json);
            put_text(change->records, answer.text);
            ok = change_apply(change, start, apply, error);
        }
    }
    return ok;
}

bool experiment_set_gold(Text task, uint32_t label, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_GOLD);
    put_text(change->records, task);
    put_u32(change->records, label);
    return change_apply(change, start, apply, error);
}

bool experiment_retract_gold(uint32_t index, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_GOLD_RETRACTED);
    put_u32(change->records, index);
    change_mark_withdrawal(change, start);
    return change_apply(change, start, apply, error);
}

bool experiment_set_group(Text member, Text name, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_GROUP);
    put_text(change->records, member);
    put_text(change->records, name);
    return change_apply(change, start, apply, error);
}

static bool note_replacement(void *context, Change *change, Error *error) {
    const char *const id = *(const char **)context;
    const RecommenderState *const experiment = change->state;
    if (!stored_schedule_started(&experiment->schedule) ||
        strcmp(id, experiment->schedule.id) == 0 || strcmp(id, experiment->replaced_by) == 0) {
        return true;
    }
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_REPLACEMENT);
    put_text(change->records, text_of(id));
    return change_apply(change, start, apply, error);
}

bool experiment_note_replacement(Store *store, const char *name, const char *id, Error *error) {
    return store_write(store, name, MUST_EXIST, note_replacement, (void *)&id, error);
}

bool experiment_hold(Text address, double reward, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_HOLD);
    put_text(change->records, address);
    put_double(change->records, reward);
    return change_apply(change, start, apply, error);
}

bool experiment_hold_for(uint32_t index, const char *id, Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_HELD_FOR);
    put_u32(change->records, index);
    put_text(change->records, text_of(id));
    return change_apply(change, start, apply, error);
}

bool experiment_set_held_state(uint32_t index, HeldState state, const char *reason, Change *change,
                               Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_HELD_STATE);
    put_u32(change->records, index);
    put_u8(change->records, (uint8_t)state);
    put_text(change->records, text_of(reason));
    if (state == HELD_RETRACTED) {
        change_mark_withdrawal(change, start);
    }
    return change_apply(change, start, apply, error);
}

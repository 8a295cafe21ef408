/* A reward in JSON: {"reward": 0.5}, {"answer": "cat"}, or {"failed": true} for a trial that gave
 * neither. */
#ifndef BLINDPICK_FEEDBACK_REWARD_JSON_H
#define BLINDPICK_FEEDBACK_REWARD_JSON_H

#include "common/estimate/summary/reward.h"
#include "common/json/fields.h"
#include "common/table/answers/spelling.h"

/* Start from {0}. */
typedef struct {
    bool has_score;
    double score;
    json_t *answer;
    bool has_failed;
} RewardFields;

/* To be listed among an object's own fields. */
// clang-format off
#define REWARD_FIELDS(read)                                                                        \
    {.name = "reward", .number = &(read).score, .given = &(read).has_score},                       \
    {.name = "answer", .value = &(read).answer},                                                   \
    {.name = "failed", .flag = &(read).has_failed}
// clang-format on

/* An answer is added to `answers`, and the reward has its label there. */
static inline bool reward_from_fields(const RewardFields *fields, AnswerSet *answers,
                                      double *reward, Error *error) {
    const bool has_answer = fields->answer != NULL;
    if (fields->has_score + has_answer + fields->has_failed != 1) {
        return FAIL(error, ERROR_INVALID, "%s",
                    fields->has_failed ? "a trial that failed has no 'reward' or 'answer'"
                    : has_answer       ? "give a 'reward' or an 'answer', not both"
                                 : "'reward' is required, or an 'answer', or \"failed\": true "
                                   "for a trial that gave no score");
    }
    uint32_t label = 0;
    const bool ok = !has_answer || spelling_read_json(fields->answer, answers, &label, error);
    *reward = has_answer           ? reward_of_answer(label)
              : fields->has_failed ? REWARD_FAILED
                                   : fields->score;
    return ok;
}

/* Its text is absent unless the reward is an answer. */
static inline Spelling reward_spelling(const AnswerSet *answers, double reward) {
    return reward_is_answer(reward) ? answer_set_get(answers, reward_label(reward)) : (Spelling){0};
}

static inline void reward_write(JsonWriter *json, double reward, Spelling answer) {
    json_put_shortest(json, "reward", reward_is_score(reward) ? reward : NAN);
    if (reward_is_answer(reward)) {
        spelling_write(json, "answer", answer);
    } else if (reward_is_failure(reward)) {
        json_put_flag(json, "failed", true);
    }
}

#endif

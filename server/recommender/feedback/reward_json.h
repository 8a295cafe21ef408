/* A reward in JSON: {"reward": 0.5}, or {"failed": true} for a trial that gave no score. */
#ifndef BLINDPICK_FEEDBACK_REWARD_JSON_H
#define BLINDPICK_FEEDBACK_REWARD_JSON_H

#include "common/estimate/summary/reward.h"
#include "common/json/fields.h"
#include "common/json/json_write.h"

/* Start from {0}. */
typedef struct {
    bool has_score;
    double score;
    bool has_failed;
} RewardFields;

/* To be listed among an object's own fields. */
// clang-format off
#define REWARD_FIELDS(read)                                                                        \
    {.name = "reward", .number = &(read).score, .given = &(read).has_score},                       \
    {.name = "failed", .flag = &(read).has_failed}
// clang-format on

static inline bool reward_from_fields(const RewardFields *fields, double *reward, Error *error) {
    *reward = fields->has_failed ? REWARD_FAILED : fields->score;
    return fields->has_score != fields->has_failed ||
           FAIL(error, ERROR_INVALID, "%s",
                fields->has_score
                    ? "a trial that failed has no 'reward'"
                    : "'reward' is required, or \"failed\": true for a trial that gave no score");
}

static inline void reward_write(JsonWriter *json, double reward) {
    json_put_shortest(json, "reward", reward_is_failure(reward) ? NAN : reward);
    if (reward_is_failure(reward)) {
        json_put_flag(json, "failed", true);
    }
}

#endif

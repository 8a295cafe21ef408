#include "server/recommender/display/checkpoints.h"

#include "server/recommender/display/shown.h"

enum {
    MOST_CHECKPOINTS = 12,
    FEWEST_CHECKPOINTS = 4,
    /* Of all checkpoints together, in scores read: about a quarter of a second. */
    USUAL_WORK = 1 << 22,
    WORK_OF_ARM = 8
};

static void write_checkpoint(JsonWriter *json, const ScheduleLog *log, uint32_t round,
                             const Recommendation *then) {
    json_begin_object(json, NULL);
    json_put_count(json, "round", round);
    json_put_count(json, "feedback", then->feedback);
    json_begin_array(json, "arms");
    for (size_t place = 0; !is_tie(then) && place < then->selected_count; place++) {
        json_put_text(json, NULL, ids_get(&log->arm_ids, then->selected[place]));
    }
    json_end_array(json);
    json_put_rounded(json, "expected_regret", then->expected_regret);
    json_end_object(json);
}

/* The rewards of the rounds that the query spans. */
static RewardList scored_trials(const RewardList *all, const Query *query) {
    RewardList span = {0};
    for (size_t index = 0; index < all->count; index++) {
        const uint32_t round = all->items[index].round;
        if (round > 0 && round >= query->since &&
            (!query->has_through || round <= query->through)) {
            span.items = span.count++ == 0 ? &all->items[index] : span.items;
        }
    }
    return span;
}

/* The caller's next question waits behind them, so where each is slow there are fewer. */
static size_t count_checkpoints(const ScheduleLog *log, const RewardList *rewards, size_t trials) {
    const size_t affordable = USUAL_WORK / (1 + rewards->count + WORK_OF_ARM * log->arm_count);
    const size_t count = affordable < FEWEST_CHECKPOINTS ? FEWEST_CHECKPOINTS
                         : affordable > MOST_CHECKPOINTS ? MOST_CHECKPOINTS
                                                         : affordable;
    return trials < count ? trials : count;
}

bool checkpoints_write(JsonWriter *json, const ScheduleLog *log, const RewardList *rewards,
                       const Query *asked, const Recommendation *answer, Error *error) {
    const RewardList trials = scored_trials(rewards, asked);
    const size_t count = count_checkpoints(log, rewards, trials.count);
    Query query = *asked;
    query.top = query.select + 1; /* is_tie looks for an arm that is not picked */
    query.has_through = query.skips_checks = true;
    query.has_versus = query.has_threshold = false;
    bool ok = true;
    json_begin_array(json, "checkpoints");
    for (size_t index = 1; ok && index <= count; index++) {
        const uint32_t round = trials.items[trials.count * index / count - 1].round;
        Recommendation then = recommendation_empty();
        query.through = round;
        ok = index == count || recommend_from(log, rewards, &query, &then, error);
        if (ok) {
            write_checkpoint(json, log, round, index == count ? answer : &then);
        }
        recommendation_free(&then);
    }
    json_end_array(json);
    return ok;
}

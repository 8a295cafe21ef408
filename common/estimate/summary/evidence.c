#include "common/estimate/summary/evidence.h"

#include "common/base/array.h"
#include "common/base/memory.h"

#include <math.h>

struct Evidence {
    RoundRewards rounds;
    size_t round_capacity;
    RoundList *listed;

    ObservedScores observed;
    AnswerSet answers;
    Gold gold;
    Grouping groups;
};

Evidence *evidence_new(Error *error) {
    return memory_new(1, sizeof(Evidence), error);
}

void evidence_free(Evidence *evidence) {
    if (evidence != NULL) {
        free(evidence->rounds.rewards);
        round_list_release(evidence->listed);
        observed_free(&evidence->observed);
        answer_set_free(&evidence->answers);
        gold_free(&evidence->gold);
        grouping_free(&evidence->groups);
        free(evidence);
    }
}

size_t evidence_memory(const Evidence *evidence) {
    return sizeof *evidence + evidence->rounds.round_count * sizeof(double) +
           round_list_memory(evidence->listed) + observed_memory(&evidence->observed) +
           answer_set_memory(&evidence->answers) + gold_memory(&evidence->gold) +
           grouping_memory(&evidence->groups);
}

double evidence_reward(const Evidence *evidence, uint32_t round) {
    return round >= 1 && round <= evidence->rounds.round_count ? evidence->rounds.rewards[round - 1]
                                                               : NAN;
}

size_t evidence_count(const Evidence *evidence) {
    return evidence->rounds.count;
}

static bool cover_round(Evidence *evidence, uint32_t round, Error *error) {
    if (!ARRAY_RESERVE(evidence->rounds.rewards, evidence->round_capacity, round, error)) {
        return false;
    }
    while (evidence->rounds.round_count < round) {
        evidence->rounds.rewards[evidence->rounds.round_count++] = NAN;
    }
    return true;
}

static void put_reward(RoundRewards *rounds, uint32_t round, double reward) {
    rounds->count += isnan(rounds->rewards[round - 1]) != 0;
    rounds->count -= isnan(reward) != 0;
    rounds->rewards[round - 1] = reward;
    rounds->unchanged = round - 1 < rounds->unchanged ? round - 1 : rounds->unchanged;
}

bool evidence_set(Evidence *evidence, const ScheduleLog *log, uint32_t round, double reward,
                  Error *error) {
    if (round == 0 || round > log->round_count || !reward_is_valid(reward)) {
        return FAIL(error, ERROR_INVALID, "a reward must be finite, and its round in the schedule");
    }
    if (!cover_round(evidence, round, error)) {
        return false;
    }
    put_reward(&evidence->rounds, round, reward);
    return true;
}

void evidence_clear(Evidence *evidence, const ScheduleLog *log, uint32_t round) {
    if (round <= log->round_count && !isnan(evidence_reward(evidence, round))) {
        put_reward(&evidence->rounds, round, NAN);
    }
}

ObservedScores *evidence_observed(Evidence *evidence) {
    return &evidence->observed;
}

AnswerSet *evidence_answers(Evidence *evidence) {
    return &evidence->answers;
}

Gold *evidence_gold(Evidence *evidence) {
    return &evidence->gold;
}

Grouping *evidence_groups(Evidence *evidence) {
    return &evidence->groups;
}

static const uint32_t *list_gold(const Gold *gold, const IdTable *scheduled, const Text *observed,
                                 size_t task_numbers, Arena *arena) {
    uint32_t *const labels = gold->standing == 0 ? NULL : ARENA_NEW(arena, uint32_t, task_numbers);
    for (uint32_t task = 0; labels != NULL && task < task_numbers; task++) {
        labels[task] =
            gold_label(gold, task < scheduled->count ? ids_get(scheduled, task)
                                                     : observed[task - scheduled->count]);
    }
    return labels;
}

/* `ids` borrow from the evidence. */
static RewardList list_rewards(Evidence *evidence, const ScheduleLog *log, Text **ids,
                               Arena *arena) {
    *ids = ARENA_NEW(arena, Text, evidence->observed.tasks.count);
    RewardList list = {.task_numbers = log->task_ids.count, .label_count = evidence->answers.count};
    Error unused;
    arena->failed |= !round_list_update(&evidence->listed, &evidence->rounds, log, &list, &unused);
    if (!arena->failed && evidence->observed.standing > 0) {
        CountedReward *const items =
            ARENA_NEW(arena, CountedReward, list.count + evidence->observed.standing);
        if (items != NULL) {
            list.items = memcpy(items, list.items, list.count * sizeof *items);
            observed_list(&evidence->observed, log, &list, *ids, arena);
        }
    }
    if (arena->failed) {
        return list;
    }
    list.groups = grouping_list(&evidence->groups, log, *ids, list.task_numbers, arena);
    list.gold = list_gold(&evidence->gold, &log->task_ids, *ids, list.task_numbers, arena);
    return list;
}

RewardList evidence_list(Evidence *evidence, const ScheduleLog *log, Arena *arena) {
    Text *ids = NULL;
    return list_rewards(evidence, log, &ids, arena);
}

RoundList *evidence_keep_list(Evidence *evidence) {
    return round_list_share(evidence->listed);
}

static void move_text(Text *text, char **spare) {
    text->data = memcpy(*spare, text->data, text->size);
    *spare += text->size;
}

RewardList evidence_list_named(Evidence *evidence, const ScheduleLog *log, RewardNames *names,
                               Arena *arena) {
    const RewardList list = list_rewards(evidence, log, &names->tasks, arena);
    const size_t task_count = list.task_numbers - log->task_ids.count;
    names->labels = ARENA_NEW(arena, Spelling, list.label_count);
    if (arena->failed) {
        return list;
    }
    size_t bytes = 0;
    for (uint32_t label = 0; label < list.label_count; label++) {
        names->labels[label] = answer_set_get(&evidence->answers, label);
        bytes += names->labels[label].text.size;
    }
    for (size_t task = 0; task < task_count; task++) {
        bytes += names->tasks[task].size;
    }
    char *spare = ARENA_NEW(arena, char, bytes);
    for (size_t label = 0; spare != NULL && label < list.label_count; label++) {
        move_text(&names->labels[label].text, &spare);
    }
    for (size_t task = 0; spare != NULL && task < task_count; task++) {
        move_text(&names->tasks[task], &spare);
    }
    return list;
}

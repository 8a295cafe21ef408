#include "server/recommender/feedback/task_index.h"

#include "common/base/array.h"

#include <stdlib.h>

enum {
    /* Indexing a task costs about as much as walking its rounds a dozen times. */
    LONG_WALK_ROUNDS = 32,
    LONG_WALKS_BEFORE_INDEXING = 12
};

/* Rounds come from the latest back. */
static void match_add(TaskMatch *match, const ScheduleLog *log, uint32_t round) {
    const bool stands = !log->rounds[round - 1].voided;
    match->round = stands || match->round == 0 ? round : match->round;
    match->standing += stands;
}

static uint32_t find_pair(const TaskIndex *index, uint32_t last, uint32_t arm) {
    const uint32_t pair[] = {last, arm};
    return ids_find(&index->pairs, (Text){(const char *)pair, sizeof pair});
}

static bool add_to_pair(TaskIndex *index, const ScheduleLog *log, const uint32_t pair[static 2],
                        uint32_t round, Error *error) {
    const size_t known = index->pairs.count;
    uint32_t number = 0;
    if (!ARRAY_RESERVE(index->matches, index->capacity, known + 1, error) ||
        !ids_intern(&index->pairs, (Text){(const char *)pair, 2 * sizeof *pair}, &number, error)) {
        return false;
    }
    if (number == known) {
        index->matches[number] = (TaskMatch){0};
    }
    match_add(&index->matches[number], log, round);
    return true;
}

static bool index_task(TaskIndex *index, const ScheduleLog *log, uint32_t last, Error *error) {
    bool ok = true;
    for (uint32_t at = last; ok && at != 0; at = log->rounds[at - 1].previous_of_task) {
        ok = add_to_pair(index, log, (uint32_t[]){last, NO_INDEX}, at, error) &&
             add_to_pair(index, log, (uint32_t[]){last, log->rounds[at - 1].arm}, at, error);
    }
    return ok;
}

bool task_index_match(TaskIndex *index, const ScheduleLog *log, uint32_t last, uint32_t arm,
                      TaskMatch *match, Error *error) {
    *match = (TaskMatch){0};
    const uint32_t number = find_pair(index, last, arm);
    if (number != NO_INDEX) {
        *match = index->matches[number];
        return true;
    }
    if (find_pair(index, last, NO_INDEX) != NO_INDEX) {
        return true;
    }
    size_t steps = 0;
    for (uint32_t at = last; at != 0; at = log->rounds[at - 1].previous_of_task, steps++) {
        if (arm == NO_INDEX || arm == log->rounds[at - 1].arm) {
            match_add(match, log, at);
        }
    }
    return steps < LONG_WALK_ROUNDS || ++index->long_walks < LONG_WALKS_BEFORE_INDEXING ||
           index_task(index, log, last, error);
}

void task_index_free(TaskIndex *index) {
    ids_free(&index->pairs);
    free(index->matches);
    *index = (TaskIndex){0};
}

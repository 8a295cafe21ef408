#include "common/table/scores/scores.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/table/scores/id_list.h"

#include <math.h>

bool scores_add(ScoreTable *table, uint32_t arm, uint32_t task, double score, Error *error) {
    History *const history = &table->history;
    if (arm >= LIMIT_ARMS || task >= LIMIT_HISTORY_TASKS ||
        (history->score_count == LIMIT_HISTORY_SCORES && !isnan(score))) {
        return FAIL(error, ERROR_OVER_LIMIT,
                    "a history has at most %zu arms, %zu tasks and %zu scores", LIMIT_ARMS,
                    LIMIT_HISTORY_TASKS, LIMIT_HISTORY_SCORES);
    }
    history->arm_count = arm < history->arm_count ? history->arm_count : (size_t)arm + 1;
    history->task_count = task < history->task_count ? history->task_count : (size_t)task + 1;
    if (isnan(score)) {
        return true;
    }
    if (!ARRAY_RESERVE(history->scores, table->score_capacity, history->score_count + 1, error)) {
        return false;
    }
    history->scores[history->score_count++] = (Score){arm, task, score};
    return true;
}

bool scores_add_named(ScoreTable *table, Text arm, Text task, double score, Error *error) {
    uint32_t arm_index = 0;
    uint32_t task_index = 0;
    return ids_intern(&table->arms, arm, &arm_index, error) &&
           ids_intern(&table->tasks, task, &task_index, error) &&
           scores_add(table, arm_index, task_index, score, error);
}

bool scores_finish(ScoreTable *table, Error *error) {
    if (table->history.score_count == 0) {
        return FAIL(error, ERROR_INVALID, "it holds no score");
    }
    return !table->by_position ? scores_add(table, (uint32_t)table->arms.count - 1,
                                            (uint32_t)table->tasks.count - 1, NAN, error)
                               : (id_list_count(&table->arms, table->history.arm_count, error) &&
                                  id_list_count(&table->tasks, table->history.task_count, error));
}

void scores_free(ScoreTable *table) {
    ids_free(&table->arms);
    ids_free(&table->tasks);
    free(table->history.scores);
    buffer_free(&table->failures);
    reading_free(&table->reading);
    *table = (ScoreTable){0};
}

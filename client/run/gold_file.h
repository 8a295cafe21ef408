/* The right answers of --gold, on their way to the recommender under the run's names for its tasks.
 * Start from {0}. */
#ifndef BLINDPICK_CLIENT_RUN_GOLD_FILE_H
#define BLINDPICK_CLIENT_RUN_GOLD_FILE_H

#include "client/http/remote.h"
#include "client/run/schedule/plan.h"
#include "common/table/answers/answer_file.h"

typedef struct {
    AnswerFile file;
    bool has_sent_lines;
    uint32_t tasks_seen; /* of the log's */
} RunGold;

/* `path` may be NULL. It refuses a file that has none of the tasks. */
bool run_gold_read(RunGold *gold, const char *path, const IdTable *tasks, Error *error);

/* The first time for every task, and then for the further copies that have been drawn since. */
bool run_gold_send(RunGold *gold, const Plan *plan, Remote *recommender, const char *experiment,
                   Error *error);

#endif

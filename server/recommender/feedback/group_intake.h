/* The groups that the rows of one request give their tasks. Start from {0}. */
#ifndef BLINDPICK_FEEDBACK_GROUP_INTAKE_H
#define BLINDPICK_FEEDBACK_GROUP_INTAKE_H

#include "server/recommender/experiment.h"
#include "server/recommender/feedback/feedback_rows.h"

/* Adds the row's group to `given`, or refuses it. `round` is the one that the row is joined to, or
 * 0. Only a row that `replaces` may move a task to another group than the stored one. */
bool group_intake_judge(Grouping *given, const RecommenderState *experiment, const FeedbackRow *row,
                        uint32_t round, bool replaces, Error *error);

/* After the last row. */
bool group_intake_check_limit(const Grouping *given, const RecommenderState *experiment,
                              Error *error);

bool group_intake_store(const Grouping *given, Change *change, Error *error);

#endif

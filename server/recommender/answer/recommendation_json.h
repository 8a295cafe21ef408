/* The reply of GET /recommendation. */
#ifndef BLINDPICK_ANSWER_RECOMMENDATION_JSON_H
#define BLINDPICK_ANSWER_RECOMMENDATION_JSON_H

#include "common/estimate/answer.h"
#include "common/estimate/query.h"
#include "server/recommender/answer/snapshot.h"

/* What a reply has only on request. For the last two, the result is to display_query(query). */
typedef struct {
    bool selection; /* each row's probability_selected */
    bool display;
    bool checkpoints;
} ReplyParts;

bool recommendation_write(Buffer *out, const Snapshot *snapshot, const Query *query,
                          const ReplyParts *parts, const Recommendation *result, Error *error);

#endif

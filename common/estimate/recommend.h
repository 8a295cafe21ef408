/* Names the best arm. The same log, rewards and query give the same answer. */
#ifndef BLINDPICK_ESTIMATE_RECOMMEND_H
#define BLINDPICK_ESTIMATE_RECOMMEND_H

#include "common/estimate/answer.h"
#include "common/estimate/query.h"
#include "common/estimate/summary/evidence.h"

/* Refuses a query that the log or the estimator cannot honour, whatever the rewards. */
bool query_check(const ScheduleLog *log, const Query *query, Error *error);

/* Release the result with recommendation_free, also after a failure. */
bool recommend(const ScheduleLog *log, Evidence *evidence, const Query *query,
               Recommendation *recommendation, Error *error);

/* The same from evidence_list's list, so that the evidence may change meanwhile. */
bool recommend_from(const ScheduleLog *log, const RewardList *rewards, const Query *query,
                    Recommendation *recommendation, Error *error);

#endif

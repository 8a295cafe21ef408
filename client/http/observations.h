/* Brings a recommender's observations into line with a set of them. A set is a JSON object of arms,
 * each an object of tasks and their scores, with false for a failure. */
#ifndef BLINDPICK_CLIENT_HTTP_OBSERVATIONS_H
#define BLINDPICK_CLIENT_HTTP_OBSERVATIONS_H

#include "client/http/remote.h"
#include "common/base/answers/answer_set.h"

bool observations_put(json_t *set, const char *arm, const char *task, double score, Error *error);
double observations_get(const json_t *set, const char *arm, const char *task); /* NaN for none */

/* Start with the first three members set, and fetch first. Release it also after a failure. */
typedef struct {
    Remote *recommender;
    const char *experiment;
    const AnswerSet *answers; /* for the scores that are answers */
    /* private */
    json_t *held;
} HeldObservations;

bool observations_fetch(HeldObservations *observations, Error *error);

/* Retracts those that are in `sent` and not in `wanted`, tells `on_gone` of each, and adds their
 * number to `count`. Some of `wanted` may go with them, so send those next. */
typedef bool (*GoneVisitor)(void *context, const char *arm, const char *task, Error *error);
bool observations_retract(HeldObservations *observations, json_t *sent, const json_t *wanted,
                          GoneVisitor on_gone, void *context, size_t *count, Error *error);

/* Sends those that the recommender lacks, or has with another score. */
bool observations_send(HeldObservations *observations, json_t *wanted, Error *error);

void observations_free(HeldObservations *observations);

#endif

/* Checks of the rewards that need no estimator. Each adds its findings about eligible arms. */
#ifndef BLINDPICK_ESTIMATE_FINDINGS_CHECKS_H
#define BLINDPICK_ESTIMATE_FINDINGS_CHECKS_H

#include "common/estimate/estimator.h"

/* An arm lacks far more of its rewards than the others did at the same time. */
bool check_missing_rewards(const Question *question, Recommendation *answer, Error *error);

/* Trials failed, and that bears on the answer. */
void check_failures(const Question *question, Recommendation *answer);

/* An arm's rewards moved at some point, in a way that the other arms' did not. */
bool check_drift(const Question *question, Recommendation *answer, Error *error);

/* The voided rounds that had rewards were unlike their arm's others, or change the pick.
 * `with_voided` is the answer that counts them. */
bool check_voids(const Question *question, const Recommendation *with_voided,
                 Recommendation *answer, Error *error);

/* Whether the question leaves out a reward only because its round was voided. */
bool has_voided_rewards(const Question *question);

#endif

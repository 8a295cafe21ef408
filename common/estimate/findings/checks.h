/* Checks that hold whatever the estimator. Each adds its findings about eligible arms. */
#ifndef BLINDPICK_ESTIMATE_FINDINGS_CHECKS_H
#define BLINDPICK_ESTIMATE_FINDINGS_CHECKS_H

#include "common/estimate/estimator.h"

/* An arm lacks far more of its rewards than the others did at the same time. */
bool check_missing_rewards(const Question *question, Recommendation *answer, Error *error);

/* Trials failed, and that bears on the answer. */
void check_failures(const Question *question, Recommendation *answer);

/* An arm's rewards moved at some point, in a way that the other arms' did not. */
bool check_drift(const Question *question, Recommendation *answer, Error *error);

/* The rewards that the question leaves out as voided were unlike their arm's others, or change the
 * pick. */
bool check_voids(const Question *question, Recommendation *answer, Error *error);

/* The pick rests on the platform's word for a late arm, or is another for its late changes. */
bool check_platform_changes(const Question *question, Recommendation *answer, Error *error);

#endif

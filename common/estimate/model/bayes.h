/* The default estimator: the posterior of the model in docs/model.md. Numbers in brackets,
 * throughout this folder, are that page's equations, and the symbols are its symbols. */
#ifndef BLINDPICK_MODEL_BAYES_H
#define BLINDPICK_MODEL_BAYES_H

#include "common/estimate/estimator.h"

bool bayes_recommend(const Question *question, Recommendation *answer, Error *error);

#endif

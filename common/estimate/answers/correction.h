/* What the checks teach of the unchecked tasks: a Bayesian multinomial logistic regression that
 * blends and corrects the consensus. It also sees who gave which answer, which is what lets a few
 * checks overturn a wrong majority. */
#ifndef BLINDPICK_ANSWERS_CORRECTION_H
#define BLINDPICK_ANSWERS_CORRECTION_H

#include "common/estimate/answers/consensus.h"
#include "common/estimate/answers/constants.h"

typedef struct {
    const Sheet *sheet;
    const Consensus *consensus;
    size_t weight_count;
    float *weights; /* weight_count x TRUTH_DRAWS: draws from Laplace's approximation */
} TruthModel;

/* The arrays are the arena's, and the draws are the same every time. */
bool correction_fit(TruthModel *correction, const Sheet *sheet, Arena *arena, Error *error);

/* Writes the chance of each of the task's choices under each draw: choice_count x TRUTH_DRAWS. It
 * takes no notice of the task's own truth. */
void correction_chances(const TruthModel *correction, const SheetTask *task, float *chances);

#endif

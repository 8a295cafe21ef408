/* The last line that a trial printed: a number, true, false, or {"score": ..., "cost": ...}. */
#ifndef BLINDPICK_TRIALS_SCORE_LINE_H
#define BLINDPICK_TRIALS_SCORE_LINE_H

#include "client/run/folder/journal.h"

/* Sets the outcome's score, or else its failure. A cost is read in either case. */
void score_line_read(Text line, TrialOutcome *outcome);

/* The same for a command that prints an answer: the whole line, or {"answer": ..., "cost": ...}. */
void answer_line_read(Text line, TrialOutcome *outcome);

#endif

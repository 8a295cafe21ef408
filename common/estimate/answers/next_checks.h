/* The tasks whose truth is most worth finding out. */
#ifndef BLINDPICK_ANSWERS_NEXT_CHECKS_H
#define BLINDPICK_ANSWERS_NEXT_CHECKS_H

#include "common/estimate/answers/truths.h"

/* `stakes` has one an arm of the VoteList, at least 0: how much the answer still hangs on it.
 * With `are_rivals` it hangs on their differences, and otherwise on each one's own accuracy.
 * `is_aside` has one a task of the sheet: those that the question is not about come last.
 * Writes up to `*count` unchecked tasks, as places in the sheet's, the most telling first, and sets
 * `*count` to their number. A longer list begins with the shorter one. */
bool next_checks(const Truths *truths, const double *stakes, bool are_rivals, const bool *is_aside,
                 uint32_t *tasks, size_t *count, Error *error);

#endif

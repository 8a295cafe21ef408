/* The one test of a doubt about a file: would the other reading put another arm first? */
#ifndef BLINDPICK_SCORES_LEADER_H
#define BLINDPICK_SCORES_LEADER_H

#include "common/table/scores/scores.h"

/* The other reading. Set the first members, and free `scores`. */
typedef struct {
    ScoreTable *table;
    const TableOptions *options;
    Error *error;
    double
        *scores; /* one for each of the table's, NaN where it is left out; NULL until one differs */
} Rereading;

static inline double reread_score(const Rereading *other, size_t index) {
    return other->scores == NULL ? other->table->history.scores[index].score : other->scores[index];
}

/* Call it before changing `scores`. */
bool reread_start(Rereading *other);

/* Refuses the file with `doubt` where that `is_certain`, or where another arm now leads. Otherwise
 * the doubt is a warning, as it always is for what a program built: .npy, or JSON that is no table.
 */
bool reread_settle(const Rereading *other, bool is_certain, Error *doubt);

#endif

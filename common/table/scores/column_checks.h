/* Whether one column of numbers looks like scores. It only warns: any of these may be meant. */
#ifndef BLINDPICK_SCORES_COLUMN_CHECKS_H
#define BLINDPICK_SCORES_COLUMN_CHECKS_H

#include "common/table/cells/reading.h"

typedef struct {
    Text name;
    const char *noun;     /* "score" or "reward", as the caller's options say */
    const double *values; /* NaN where one is missing */
    size_t count;
    bool is_leaderboard; /* a row an arm, rather than a row a trial */
    bool has_others;     /* the table has columns that were not used */
} ScoreColumn;

bool column_checks_run(const ScoreColumn *column, Reading *reading, Error *error);

/* Numbers in rising order, at least one. */
typedef struct {
    double *values;
    size_t count;
} Sorted;

void sorted_sort(Sorted sorted);

static inline double sorted_last(Sorted sorted) {
    return sorted.values[sorted.count - 1];
}

/* The lower median of the sizes that are not 0, for numbers of one sign. 0 if all are. */
double sorted_usual_size(Sorted sorted);

/* They are 1, 2, 3 and so on, or start from 0. With `ties`, 1, 2, 2, 4 and 1, 2, 2, 3 are too. */
bool sorted_are_ranks(Sorted sorted, bool ties);

/* A few numbers that stand apart from the rest, as a change of units would put them. */
typedef struct {
    size_t count; /* 0 for none */
    double value; /* one of them */
    double low;   /* of the rest */
    double high;
} Strays;

/* `usual_size` is that of the whole table, beside which a large one must be large too. */
Strays sorted_strays(Sorted sorted, double usual_size);

/* Ends a warning that starts by saying where the number is. */
void strays_describe(const Strays *strays, Error *warning);

#endif

/* What the searches for odd scores share: a summary of each task or arm, as doubts thin them. */
#ifndef BLINDPICK_SCORES_INSPECTION_H
#define BLINDPICK_SCORES_INSPECTION_H

#include "common/base/arena.h"
#include "common/table/scores/leader.h"

enum {
    FEW_TASKS = 64, /* among more, some are tiny or contrary by chance */
    LEAST_TO_JUDGE = 3
};

/* Real tables' tasks differ a hundredfold, but by degrees. These are gaps with no task in them. */
static const double OTHER_SCALE = 3;
static const double OTHER_SPREAD = 20;
static const double FAR_SCALE = 10;
static const double OTHER_UNITS = 50;

/* The scores of one task or one arm, without those that are doubted already. */
typedef struct {
    double count;
    double sum;
    double low;
    double high;
    double least; /* above 0 */
    double fractions;
    double doublings; /* the sum of the binary exponents of those above 0 */
    double positives;
    bool is_odd;
} Line;

typedef struct {
    Rereading other;
    const History *history;
    Line *as_read[2]; /* the tasks and the arms, with every score */
    bool of_arms;     /* what the lines are */
    const IdTable *names;
    Line *lines;
    size_t count;
    Arena arena;
} Inspection;

static inline size_t line_of(const Inspection *look, size_t index) {
    return look->of_arms ? look->history->scores[index].arm : look->history->scores[index].task;
}

void line_add(Line *line, double value);

/* Sums up the arms, or the tasks, in `lines`. */
void inspection_profile(Inspection *look, bool of_arms);

/* Whether the option keep names it. */
bool options_keep(const TableOptions *options, Text name);

#endif

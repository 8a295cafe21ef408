/* An answer on its way to a reader, and what all its sentences agree on. */
#ifndef BLINDPICK_DISPLAY_SHOWN_H
#define BLINDPICK_DISPLAY_SHOWN_H

#include "common/estimate/answer.h"
#include "common/estimate/query.h"
#include "common/estimate/summary/statistics.h"
#include "common/json/figures.h"
#include "server/recommender/display/passage.h"
#include "server/recommender/display/scale.h"

typedef struct {
    const ScheduleLog *log;
    const RewardList *rewards; /* all that are held, whether or not the query counts them */
    const Query *query;
    const Recommendation *answer;
    DisplayScale scale;
    /* Where no gap was chosen: what the starting gap would give. Only its chance is shown. */
    Verdict at_starting_gap;
} Shown;

static inline const char *shown_id(const Shown *shown, uint32_t arm) {
    return ids_get(&shown->log->arm_ids, arm).data;
}

static inline FigureText shown_score(const Shown *shown, double score) {
    return figure_with_decimals(score, shown->scale.decimals);
}

static inline FigureText shown_price(const Shown *shown, double price) {
    return figure_with_digits(price, shown->scale.price_digits);
}

/* A number that the reader gave. */
static inline FigureText figure_as_given(double value) {
    return figure_with_digits(value, 12);
}

/* Whether nothing but their order in the list sets the picks above the others. */
bool is_tie(const Recommendation *answer);

/* The row of an arm, or NULL. */
const RankedArm *shown_row(const Shown *shown, uint32_t arm);

/* Adds what a gap is measured from: "the best 3 for up to 0.5". */
void shown_add_best(const Shown *shown, Passage *passage);

#endif

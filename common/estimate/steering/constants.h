/* The numbers that steering assumes. docs/methods.md has the plan in which they stand. */
#ifndef BLINDPICK_ESTIMATE_STEERING_CONSTANTS_H
#define BLINDPICK_ESTIMATE_STEERING_CONSTANTS_H

/* The stages of a whole budget where shortlists are unlimited. Each costs a recommendation and a
 * wait for its last trial, and more of them gained nothing in `make bench-real`. */
static const double MOST_STAGES = 16;

/* The opening is over once it has had this part of its share, which rounding to whole tasks and
 * failed trials may keep it from filling. A judgement. */
static const double OPENING_FILLED = 0.5;

/* With nothing known of the arms, the opening tries every one, if that takes no more than this
 * share of the budget. A judgement. */
static const double MOST_OPENING_SHARE = 0.5;

/* The arms on a task of the opening, where the sampler knows enough to choose among them, and
 * on any task under a threshold. A judgement. */
static const double SMALL_TEAM = 8;

/* Under a threshold, a list leaves out the arms with under this share of the first one's worth, */
static const double LEAST_WORTH = 0.5;
/* unless the stage would then add more than this share to the others' scores, much of it after they
 * are decided. Tuned on right calls. */
static const double STAGE_GROWTH = 0.25;

/* Under a prior, a list has at most so many arms beyond those to be selected, and one more for each
 * so many trials that are left. Without this limit, regret on real scores was twice as high at 200
 * and 1,000 trials. Judgements. */
static const double INFORMED_RIVALS = 2;
static const double TRIALS_PER_RIVAL = 50;

/* A list need not cover the last of the doubt: this share of it. A judgement. */
static const double NEGLIGIBLE_DOUBT = 0.01;

/* Chances are counted from draws, which seldom reach an outsider. This much of the normal tail
 * beyond an arm's distance from the bar is added, to order those. A judgement. */
static const double TAIL_WEIGHT = 0.01;

/* Log-odds for each deviation, where a logistic curve stands in for the normal one. */
static const double LOGISTIC_SLOPE = 1.7;

/* An arm that joined late gets so many trials however small its chance. A judgement. */
enum {
    NEWCOMER_TRIALS = 5
};

/* An arm is left off the lists once so many of its rounds were voided, if it has no reward. A
 * judgement. */
enum {
    HOPELESS_VOIDS = 3
};

#endif

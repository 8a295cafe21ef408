/* What is assumed of answers whose truth is unknown. docs/model.md has the model, and `make
 * bench-answers` measures what these lead to. */
#ifndef BLINDPICK_ANSWERS_CONSTANTS_H
#define BLINDPICK_ANSWERS_CONSTANTS_H

/* Arms err together, so the log-odds of k answers are divided by 1 + this × (k − 1). */
static const double VOTE_CORRELATION = 0.3;
static const double CONFUSION_CORRELATION = 0.15;

/* An arm's accuracy, and its confusions of each class, start from the crowd's with this weight. */
static const double IMAGINED_VOTES = 5;

/* How many tasks' truth a class is given before any is seen, so that none is impossible. */
static const double UNSEEN_TRUTHS = 0.05;

/* No truth is ruled out by agreement alone. */
static const double LEAST_CHANCE = 1e-4;

/* The prior of the correction: the mean weights of the two log-odds, */
static const double VOTE_TRUST = 0.6;
static const double CONFUSION_TRUST = 0.9;
/* and the deviations of all weights. */
static const double VOTE_DOUBT = 0.3;
static const double CONFUSION_DOUBT = 0.5;
static const double UNSAID_DOUBT = 1.5;
static const double CLASS_DOUBT = 0.7;
static const double CROWD_DOUBT = 0.5;
static const double CAMP_DOUBT = 2;

/* The truths are found without regard to groups. In one group, the log-odds that an arm is right
 * may be off by this deviation. */
static const double GROUP_DOUBT = 1;

/* In the log posterior, and in the squared residual of a solve. */
static const double SOLVER_TOLERANCE = 0.01;

/* A contender weighs its chance to this power, since an outsider's chance is the least sure. */
static const double STAKE_POWER = 0.25;

/* So much of what the contenders share is taken out. The rest keeps their level in view. */
static const double COMMON_PART = 0.85;

/* What a check teaches of other tasks is reckoned from few draws, and counts for this much. */
static const double TAUGHT_WEIGHT = 0.5;

enum {
    MOST_CLASSES = 32,
    /* Few: run to its end, the method lets one bloc of arms vouch for itself. */
    CONFUSION_PASSES = 6,
    TRUTH_DRAWS = 64,
    MOST_SOLVER_STEPS = 50,
    CHECKED_CONTENDERS = 16,
    ONE_CHECK_BY_LOT_IN = 5
};

#endif

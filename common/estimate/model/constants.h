/* Every number that `bayes` assumes, with the equation of docs/model.md that uses it. USUAL_SHARE
 * and KERNEL_EXPLAINS, which the sampler assumes too, are in common/schedule/prior_columns.h.
 * Those of the fences (1), which a history has too, are in common/base/order.
 * tests/support/bayes_reference.py has its own copy of each: change the two and the page together.
 *
 * A number is a judgement unless it says that it was tuned, which was on real scores. Variances are
 * in units of the noise's. */
#ifndef BLINDPICK_MODEL_CONSTANTS_H
#define BLINDPICK_MODEL_CONSTANTS_H

#include <stddef.h>

/* ---- Clipping (1 to 4) ---- */

/* Rewards within so many of a history's deviations, less the way to its level, are not clipped. */
static const double ORDINARY_DEVIATIONS = 4;
/* A reward this many times as far off as the others are large may be a slip. */
static const double SLIP_SIZE = 30;
/* An arm is hopeless if its best reward lags the better arms' by so many of their deviations, */
static const double HOPELESS_LAG = 8;
/* unless it is a good arm that failed each time, with this chance for each after the first. */
static const double FAILURE_CHANCE = 0.01;

/* ---- Noise (5, 6) ---- */

/* A guess at the usual variance counts as so many rewards. Guesses fade once there are as many as
 * the second says, so that rewards without noise are in time believed. */
static const double IMAGINED_REWARDS = 2;
static const double FADING_REWARDS = 20;
/* What is usual among the arms, as a variance or an excess (16), counts as so many rewards of each.
 * For one that looks quieter it counts as more, since a run of luck looks quiet. Tuned on regret.
 */
static const double BORROWED_REWARDS = 10;
static const double QUIET_REWARDS = 100;
/* With a prior, the usual variance is learnt from the arms that it favours, which are alike.
 * Another's is larger by this power of how much less it was tried. Tuned on regret. */
static const double SELDOM_TRIED = 0.5;
/* Added to a variance of the history, which may be 0. */
static const double LEAST_PAST_NOISE = 1e-4;

/* ---- Shared tasks (7, 8) ---- */

/* Imagined for each arm, on which the task explains nothing. Tuned on the regret of steering. */
static const double PARTING_REWARDS = 0.25;
/* Among so many tasks, the variance of their effects counts double. Tuned on coverage. */
static const double FEW_TASKS = 8;
/* Teams are contests if so many add up alike, and as many more for each that does not. */
static const size_t CONTESTS_SEEN = 8;
/* A team mate outside the block counts as this much noisier. */
static const double ELSEWHERE_NOISE = 2;

/* ---- The own parts (9, 15) ---- */

/* The rewards need not follow the prior mean in a straight line. This is the variance that an arm
 * gains, over its squared distance from those that were tried. Tuned on coverage. */
static const double BEND = 0.05;
/* Until so many arms have rewards, one without any may lie as far off as the rewards are large, and
 * no ceiling (18) is believed. */
static const size_t ENOUGH_TRIED = 10;

/* ---- The grid (10, 14) ---- */

/* Stands for a flat prior: far above any real variance, and far below 1 / rounding error. */
static const double FREE_VARIANCE = 1e8;
/* The scale of (10). Every usual variance, and the gain, is known to within about threefold. */
static const double GUESS_SPREAD = 1.1;
/* In the logarithm of each variance, and no wider than that spread. */
static const double GRID_STEP = 1.1;
/* From 1/20,000 of the usual variance to 3e11 times it, for rewards with next to no noise. */
enum {
    STEPS_DOWN = 9,
    STEPS_UP = 24
};
/* A shape or a component this far behind in log weight is left out. */
static const double NEGLIGIBLE_LOG_WEIGHT = 6;

/* ---- Where there is no prior, or it is unrelated to the rewards (11) ---- */

/* The chance that a prior is unrelated. */
static const double PRIOR_UNRELATED = 0.05;
/* The usual variance among the arms, tuned on coverage. */
static const double USUAL_SIGNAL = 0.5;
/* The share that a kernel usually leaves. That it leaves nothing has no chance of its own: a
 * schedule that trusts the kernel tries too few arms to show otherwise. */
static const double MISFIT_SHARE = 0.1;

/* ---- Where the prior is trusted (12) ---- */

/* The gain is how much larger the arms' differences are, against the noise, than in the prior. Its
 * logarithm runs upward from here, in half steps of the grid. */
static const double LOWEST_LOG_GAIN = -3;
enum {
    GAIN_COUNT = 17
};
/* The weight of "the rewards are in the prior's units", where their level is just as it expects.
 * These are also the odds that quiet rewards have yet to show a history's noise (9). */
static const double SAME_UNITS_ODDS = 20;
/* The posterior chance above which rewards are said to contradict the prior, unless they correlate
 * with it by so many standard errors. */
static const double CONVINCED = 0.9;
static const double AGREEMENT = 3;

/* ---- Tails and ends (16 to 18) ---- */

/* Imagined at each end, as in Jeffreys' prior for a coin. */
static const double UNSEEN_REWARDS = 0.5;
/* Without a range, some arm may lie so many of the noise's deviations off. That halves by so many
 * rewards. Both were tuned on made-up worlds of rare failures. An outcome that made a history's
 * noise lies no further off either (9). */
static const double SURPRISE_REACH = 15;
static const double SURPRISE_REWARDS = 40;
/* Without a range, no mean is better than the best reward by more than this many times the rewards'
 * mean distance from their extremes. Only rewards that lie at their extremes come near that. */
static const double CEILING_MARGIN = 4;
/* The arm that stands furthest from all that were tried may lie so many times that distance beyond
 * their rewards. Tuned on made-up leaderboards. */
static const double NOVEL_REACH = 40;
/* A surprise comes once in so many draws on each side: just too often to be 95% sure. */
enum {
    SURPRISE_PERIOD = 16
};

/* ---- The draws (20) ---- */

/* The one step of calibration: the draws are Student's, with this many degrees of freedom, and more
 * for each reward that the average arm has. Fitted with each real set left out in turn
 * (docs/results.md). */
static const double LEAST_FREEDOM = 6;
static const double FREEDOM_PER_REWARD = 0.01;
/* An arm this many deviations behind is not drawn for the chances. */
static const double OUT_OF_REACH = 6;

#endif

/* Every number that `bayes` assumes, with the equation of docs/model.md that uses it. USUAL_SHARE
 * and KERNEL_EXPLAINS, which the sampler assumes too, are in common/schedule/prior_columns.h.
 * tests/support/bayes_reference.py has its own copy of each: change the two and the page together.
 *
 * "A judgement" was chosen, not derived or fitted to data. Variances are in units of the noise's,
 * and a spread is the scale of the Student density (15) of a natural logarithm. */
#ifndef BLINDPICK_MODEL_CONSTANTS_H
#define BLINDPICK_MODEL_CONSTANTS_H

/* ---- Cores and tails (2 to 5). The fences of (1) are in common/base/order.c. ---- */

/* Rewards are right or wrong if they have just two values among so many rewards or arms. Fewer may
 * be two arms without noise. A judgement. */
static const size_t TWO_VALUES_SEEN = 10;
/* While all cores are equal: one within this many typical noises of the history's level is in its
 * units. A judgement. */
static const double SAME_UNITS_REACH = 4;
/* Otherwise the scale is this share of the reward range, of the reward, or of 1. Half its range is
 * the largest deviation that a bounded reward can have; for the other two it is a judgement. */
static const double GUESSED_SCALE = 0.5;
/* Up to this many wild rewards on one side may be slips. More are a tail. A judgement. */
static const double MOST_FREAKS = 3;
/* An arm's tail counts the other arms' as so many rewards of its own. Tuned on real scores. */
static const double BORROWED_REWARDS = 5;

/* ---- Noise (6 to 8) ---- */

/* A guess at a variance counts as so many rewards, and fades once there are as many as the second
 * says, so that rewards without noise are in time believed. Judgements. */
static const double IMAGINED_REWARDS = 2;
static const double FADING_REWARDS = 20;
/* The typical arm's variance counts as this many degrees of freedom of each arm's own. An arm that
 * looks quieter than the mean is believed by half at the second, and the third sizes the luck that
 * could have made it look so. Tuned on real scores and the gauntlet. */
static const double NOISE_FREEDOM = 5;
static const double QUIET_FREEDOM = 10;
static const double LUCKY_FREEDOM = 30;
/* The power with which an arm's noise in the history carries over. Tuned on real scores. */
static const double CARRY_OVER = 0.7;
/* Added to a variance of the history, which may be 0. */
static const double LEAST_PAST_NOISE = 1e-4;
/* Right or wrong: for its variance, an arm's rate borrows so many rewards from the usual rate, and
 * half as many once it has the second number of its own. Tuned on real scores. */
static const double USUAL_RATE_REWARDS = 50;
static const double RATE_FADING = 100;

/* ---- Shared tasks (9 to 12) ---- */

/* As CARRY_OVER, for the share of an arm's noise that is not the task's difficulty. */
static const double CARRY_WITHIN = 0.7;
/* The least doubt about the level of a block of contests, so that S can be inverted. */
static const double LEAST_LEVEL_DOUBT = 1e-6;
/* How much of an arm's squared lead is put down to its noise, for each time that the usual arm has
 * more rewards, and at most. Tuned on the regret of real scores in teams. */
static const double SUDDEN_LEAD = 0.02;
static const double MOST_SUDDEN_LEAD = 2;
/* Even without ties, this share of an arm's noise may come in steps that its teams have not shown
 * yet. Tuned on the wrong stops of real scores under steering. */
static const double UNSEEN_STEPS = 0.1;
/* Teams are contests if so many add up alike, and so many more for each that does not. Judgements.
 */
static const size_t CONTESTS_SEEN = 8;
static const double CONTESTS_PER_EXCEPTION = 10;
/* A team mate outside the block counts as this much noisier. A judgement. */
static const double ELSEWHERE_NOISE = 2;

/* ---- The own parts (14, 21) ---- */

/* With a prior, an own part scales with this multiple of the arms' typical residual variance, and
 * with this power of the arm's own. Tuned on real scores, for the coverage of intervals. */
static const double OWN_EXCESS = 2;
static const double CARRY_OWN = 0.4;
/* The rewards need not follow the prior mean in a straight line. This is the variance that an arm
 * gains, over its squared distance from those that were tried. Tuned likewise. */
static const double BEND = 0.05;
/* Until so many arms have rewards, one without any may lie as far off as the rewards are large.
 * Each further arm that is tried multiplies that distance by the second number. Judgements. */
static const size_t ENOUGH_TRIED = 10;
static const double UNTRIED_FADING = 0.5;
/* The arms that a prior chose are no fair sample of the rest. Where it is unrelated, this many must
 * be tried before the others' own parts count as only twice as large. Tuned on the gauntlet. */
static const double CHOSEN_SAMPLE = 150;

/* ---- The grid (15, 20) ---- */

/* Stands for a flat prior: far above any real variance, and far below 1 / rounding error. */
static const double FREE_VARIANCE = 1e8;
/* Δ, in the logarithm of each variance: threefold steps, no wider than the narrowest spread of a
 * variance. A judgement, of accuracy against time. */
static const double GRID_STEP = 1.1;
/* From 1/20,000 of the usual variance to 3e11 times it, for rewards with next to no noise. A
 * judgement. */
enum {
    STEPS_DOWN = 9,
    STEPS_UP = 24
};
/* A shape this far behind the best in log weight is left out, and so is a component of less than
 * this weight. Judgements, of accuracy against time. */
static const double NEGLIGIBLE_LOG_WEIGHT = 6;
static const double LEAST_COMPONENT_WEIGHT = 1e-3;

/* ---- Where there is no prior, or it is unrelated to the rewards (16) ---- */

/* The chance that a history is unrelated, and that a prior_mean alone is. Judgements. */
static const double HISTORY_UNRELATED = 0.03;
static const double LEADERBOARD_UNRELATED = 0.1;
/* The usual variance among the arms, the usual variance that an inexact kernel leaves, and the
 * spread of both and of a kernel beside a prior: known to no better than tenfold. Judgements. */
static const double USUAL_SIGNAL = 0.2;
static const double USUAL_MISFIT = 0.03;
static const double SIGNAL_SPREAD = 2;
/* The share of the kernel's own variance that is added to that misfit. A judgement. */
static const double MISFIT_SHARE = 0.1;
/* The chance that a kernel leaves nothing. A judgement, raised from even odds to lose less on exact
 * kernels, which `make bench-model` measures. */
static const double KERNEL_IS_EXACT = 0.7;
/* The chance that a kernel row of zeros has mean 0, as in the paper. Even odds: a judgement. */
static const double ORIGIN_IS_ZERO = 0.5;
/* If not, that mean's variance, over the mean square of the rewards. A judgement. */
static const double ORIGIN_VARIANCE = 4;

/* ---- Where the prior is trusted (17) ---- */

/* The gain is how much larger the arms' differences are, against the noise, than in the prior. Its
 * logarithm g runs from −3 to 6, in steps below its spread. Judgements. */
static const double LOWEST_LOG_GAIN = -3;
static const double GAIN_STEP = 0.6;
enum {
    GAIN_COUNT = 16
};
/* The spread of the gain: twofold for a history, and threefold for a prior_mean alone, which says
 * nothing of the noise. Judgements. */
static const double GAIN_SPREAD = 0.7;
static const double LEADERBOARD_GAIN_SPREAD = 1.2;
/* The weight of "the rewards are in the prior's units", in units of g, where their level is just
 * what it expects. It falls as the level misses, with this spread in typical noises. Judgements. */
static const double SAME_UNITS_ODDS = 20;
static const double SAME_UNITS_SPREAD = 1;
/* Bounds that hypothesis's g, only to keep its exponential finite. */
static const double MOST_LOG_GAIN = 50;
/* The slope's deviation given the gain, as a share of its mean. A judgement. */
static const double SLOPE_SPREAD = 0.2;
/* The spreads of the factors' variance and of the own parts', and the slope of the second's
 * logarithm on the first's: tasks that are unlike the history in one way tend to be in both.
 * Judgements. */
static const double FACTOR_SPREAD = 1.2;
static const double OWN_SPREAD = 1.1;
static const double OWN_FOLLOWS_FACTORS = 0.5;

/* ---- The answer (21 to 27) ---- */

/* Where the prior is trusted, how much a step toward the better shrinks, and one toward the worse
 * grows. Tuned on real scores, for coverage and expected regret together. */
static const double SKEW_UP = 0.17;
static const double SKEW_DOWN = 1;
/* The power with which an interval widens as its arm has fewer rewards than is usual. Tuned on real
 * scores, for coverage: with a prior. The other two are for shared tasks, and widen the draws too.
 */
static const double SELDOM_TRIED = 0.04;
static const double SELDOM_SHARED = 0.25;
static const double SELDOM_SHARED_WITH_PRIOR = 0.12;
/* A core gives way within a standard error of a bound, counting so many more rewards. A judgement.
 */
static const double SOFT_REWARDS = 20;
/* For the chances, a component under which the pick does badly counts up to this many times. Tuned
 * on the wrong stops of real scores and of the gauntlet; from 10 to 40 it matters little. */
static const double SCEPTICISM = 30;
/* Odds beyond the first grow only with the second as their power, since real arms stray further
 * than normal ones. The power is tuned on the wrong stops of real scores. */
static const double TRUSTED_ODDS = 4;
static const double TEMPERING = 0.55;
/* The share of unrelated arms that are so noisy that each reward is great or dreadful at even odds.
 * Tuned on the gauntlet. */
static const double ERRATIC_SHARE = 0.005;
/* The chance beyond each end of an interval, and the normal quantile there. The API fixes 90%. */
static const double INTERVAL_TAIL = 0.05;
static const double NORMAL_90 = 1.6448536269514722;
/* The draws' Student distribution has at least this many degrees of freedom, so that the regret has
 * a variance, and the cube root of χ²/ν at least this value: a stretch of 11. Judgements. */
static const double LEAST_DRAW_FREEDOM = 4;
static const double LEAST_CUBE_ROOT = 0.2;
/* An arm this many deviations behind the last selected one is not drawn. For that test, the own
 * parts' variance is its posterior mean times the margin. Judgements: the tails are heavy. */
static const double OUT_OF_REACH = 5;
static const double OWN_VARIANCE_MARGIN = 2;
/* The posterior chance above which rewards are said to contradict the prior. A judgement. */
static const double CONVINCED = 0.9;

#endif

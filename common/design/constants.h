/* The platform side's modelling constants. All are judgements, made on the tables of
 * docs/results.md. Solver tolerances, limits on work and guards against overflow stay with their
 * code. USUAL_SHARE, which both sides use, is in common/schedule/prior_columns.h.
 *
 * Changing a value changes the rounds that a log is continued with, or the prior that is fitted. */
#ifndef BLINDPICK_DESIGN_CONSTANTS_H
#define BLINDPICK_DESIGN_CONSTANTS_H

/* ---- `auto`: from aimed to spread pulls ----
 * At x times the halfway pulls, the part spread has gone xᵏ / (xᵏ + 1) of its way. */

/* k, and the halfway pulls for each arm. Steep and late, since an arm's own part is lost in the
 * noise until it has had several pulls. */
static const double AUTO_SPREAD_STEEPNESS = 4;
static const double AUTO_SPREAD_HALFWAY_PER_ARM = 12;
/* A large plan is kept while the retired arms had at most this share of its aim, over the number of
 * features. No direction has then lost more than this share of what was known of it. */
static const double AUTO_SPARE_INFORMATION = 0.5;

/* ---- `auto` with a prior ---- */

/* The part of the pulls that is spread in the long run, in case the history misleads. */
static const double PRIOR_SPREAD_PART = 0.5;
/* Of the prior's deviations. Alike arms rise and fall together, so treating each as a separate try
 * at the bar overrates the outsiders. */
static const double PRIOR_NARROWING = 0.7;
/* Of the Σ p·(1 − p) of a race for one place among equals. A prior that leaves less doubt is only
 * worth testing if it is further off than usual, so it is widened until there is as much. */
static const double CONTEST_LEAST_DOUBT = 0.6;

/* ---- `auto` with a kernel alone, and `optimal` ---- */

/* The greedy pulls, for each dimension, before either keeps to the design's support. By then they
 * are within about 5% of the G-optimal variance. */
enum {
    OPENING_PER_RANK = 12
};
/* Rows are twins within this share of the rim's radius, taken as in at most so many dimensions,
 * since in more a far step still looks short. */
static const double TWIN_DISTANCE = 0.1;
static const double TWIN_MOST_RANK = 16;

/* ---- `auto` with prices ---- */

/* In sharing out pulls, a price counts as at least this multiple of the geometric mean. An arm that
 * is nearly free still takes the requester's time. */
static const double PRICE_LEAST = 0.01;
/* What an unknown `price_weight` may be, each as likely. At 1, the mean price is worth one
 * deviation of the arms' means. */
static const double UNKNOWN_WEIGHTS[] = {0, 0.5, 1.4, 3, 8};
/* Without a prior, that deviation as a share of `reward_range`. On the high side, so that only arms
 * that are far too dear are passed over. */
static const double PRICE_DEVIATION_IN_RANGE = 0.2;
/* Of a spread that follows the prices, the part that stays even, so that every arm is reached. */
static const double PRICE_EVEN_PART = 0.02;

/* ---- Offers ---- */

/* An arm is accepted if the weights would reach it within this many rounds for each pull so far and
 * each arm. With a long look-ahead the eager take the best workers' share. */
static const double OFFER_LOOK_AHEAD = 0.1;
/* The most places in that queue that an arm holds for each pull it has had. One without pulls holds
 * arms / (arms + this x pulls so far) of a place. */
static const double OFFER_CLAIM_PER_PULL = 8;
/* Where the kernel aims the pulls, an offer needs this share of the mean leverage of those so far.
 * Just under 1, which some pulled arm always reaches. */
static const double OFFER_SHARE_OF_MEAN = 0.95;
/* And this share of the best arm's, until there are this many pulls for each dimension: a few poor
 * pulls make the mean a low bar. */
static const double OFFER_SHARE_OF_BEST = 0.6;
static const double OFFER_EARLY_PULLS_PER_RANK = 20;
/* After s steps of declines in a row, each rule is looser by 2^(s² / this). */
static const double OFFER_SLOWNESS = 8;
enum {
    OFFER_DECLINES_PER_STEP = 64, /* more than happen in a row by chance */
    OFFER_ARMS_PER_DECLINE = 2,   /* so many arms lengthen the look-ahead's step by one */
    OFFER_LAST_STEP = 16          /* from which whoever asks is accepted */
};

/* ---- The history ---- */

/* What is usual counts as so many further cells of an arm, or arms of a leaderboard. */
static const double IMAGINED_COUNT = 3;
/* The degrees of freedom with which it counts in a variance that is pooled over the whole history.
 * It decides where the history has none of its own. */
static const double IMAGINED_FREEDOM = 1;
/* The squared distance from the level of one imagined arm, in residual variances. */
static const double IMAGINED_ARM_VARIANCE = 0.25;
/* A task is in other units if it is this many times as spread out, or as far off, as three quarters
 * of the tasks stay within. */
static const double OTHER_UNITS = 10;
/* A factor is kept if its eigenvalue is this far above the Marchenko–Pastur edge, which noise in a
 * finite table passes now and then. */
static const double EDGE_MARGIN = 1.05;
/* The arms, and the tasks, that each factor needs, to be safe from an exact fit. */
static const double LINES_PER_FACTOR = 3;
/* Of an arm's variance, the part that factors may never claim: the guard against a Heywood case. */
static const double LEAST_OWN_SHARE = 0.02;
/* With this many cells beyond the rank, an arm gets back half of the shared variance that its gaps
 * hide, and never more than this share of its own variance. */
static const double CELLS_FOR_A_LOADING = 10;
static const double MOST_RESTORED_SHARE = 0.8;

/* ---- A leaderboard (`prior_mean`) ---- */

/* Alone it says nothing of noise. These, in units of its spread, make it a history whose means
 * explain about two thirds of how the arms differ for the requester: 1 / (1 + USUAL_SHARE·3²). */
static const double LEADERBOARD_NOISE = 2;
static const double LEADERBOARD_RESIDUAL = 3;
/* Its usual correlation with the history, and the most that is believed, so that an arm without
 * scores keeps some doubt. */
static const double USUAL_CORRELATION = 0.7;
static const double HIGHEST_CORRELATION = 0.95;

#endif

/* The constants of the checks. tests/bench/findings.c measures what they lead to. */
#ifndef BLINDPICK_ESTIMATE_FINDINGS_CONSTANTS_H
#define BLINDPICK_ESTIMATE_FINDINGS_CONSTANTS_H

/* The chance that one check may raise a false alarm, so that all together stay under 3%. Half of it
 * goes to the pick, where a fault matters most, and the other arms share the rest. */
static const double FALSE_ALARM_CHANCE = 0.01;

/* An arm's share of missing rewards must pass the others' by this much. Less can hardly move its
 * mean, however sure the difference is. */
static const double LEAST_MISSING_EXCESS = 0.1;

/* The others' share in one period is shrunk toward their overall share, with this many rounds. */
static const double PERIOD_PRIOR_ROUNDS = 2;

/* When tasks get harder for all, an arm at the ceiling may not move, and a weak one may move this
 * many times as far as the others do. Neither is drift. */
static const double MOST_SENSITIVITY = 2.5;

/* The others count as having moved by what exceeds this many standard errors. */
static const double COMMON_MOVE_ERRORS = 2;

/* A change under this many deviations of one reward is not worth a finding. */
static const double LEAST_DRIFT = 0.15;

/* A change to the arms is late until this share of the scored trials has come after it. */
static const double LATE_SHARE = 0.2;

enum {
    /* Recent rounds lack rewards more often, so arms are compared within this many periods. */
    MISSING_PERIODS = 16,
    /* Fewer rewards on one side of a change are wild ones, not drift. */
    LEAST_DRIFT_REWARDS = 5,
    /* A reward without a shared task is set against at most this many just before it. */
    NEARBY_REWARDS = 63,
    /* A few wild rewards must not hide a drift: at each end, one in this many is winsorised, */
    WINSORISED_ONE_IN = 40,
    /* and at most this many. */
    MOST_WINSORISED = 8,
    /* So many arms get a finding of their own from one check. The last names the rest. */
    FINDINGS_PER_CHECK = 3,
    /* Right-or-wrong rewards often tie by chance, and the answer then only counts the tie. It is a
     * finding if it is of all arms, or of this many */
    LEAST_NOTABLE_TIE = 10,
    /* with fewer rewards each than this, so that the choice among them may be a costly one. An arm
     * that joined late needs as many before it can be the pick on its own merit. */
    WELL_TRIED_REWARDS = 10
};

#endif

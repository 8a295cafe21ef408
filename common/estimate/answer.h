/* What the requester is told. */
#ifndef BLINDPICK_ESTIMATE_ANSWER_H
#define BLINDPICK_ESTIMATE_ANSWER_H

#include "common/estimate/findings/finding.h"

#include <stdbool.h>

/* In the structs below, a number is in the rewards' units, and NaN where the estimator cannot give
 * it. */
typedef struct {
    uint32_t arm;
    double estimate;
    double lower; /* with `upper`, a 90% interval */
    double upper;
    double probability_best;
    double probability_selected;
    double probability_good_enough; /* under `good_enough`: that it is within the gap */
    size_t failed_count;
    size_t reward_count; /* "pulls" in a reply; ArmState counts rounds, scored or not */
    double observed_mean;
    double price;
    double value;     /* the estimate, with the arm's cost counted against it */
    bool on_frontier; /* no eligible arm is as cheap and as good, and cheaper or better */
} RankedArm;

/* The pick's merit less another arm's: above 0 where the pick is better, under either goal. */
typedef struct {
    double lead;
    double lower; /* with `upper`, a 90% interval */
    double upper;
    double chance; /* that the lead is above 0 */
} Versus;

/* An arm is good enough with at least this chance of being within the gap of the best. */
static const double GOOD_ENOUGH_CHANCE = 0.9;

typedef struct {
    bool found;    /* otherwise the pick is the best arm, as if no gap had been given */
    double chance; /* that the pick's mean is within the gap of the best eligible arm's */
    /* Of the cheaper arms that are not ruled out as surely as the pick is ruled in, the likeliest.
     */
    bool has_cheaper;
    uint32_t cheaper;
    double cheaper_chance;
} GoodEnough;

typedef enum {
    CALL_NONE, /* the arm is not asked about */
    CALL_PASS,
    CALL_FAIL,
    CALL_UNDECIDED,
    CALL_KINDS
} BarCall;

typedef struct {
    BarCall call;
    double chance; /* that its mean is at the bar, or on the better side */
    double risk;   /* that it is not on its likelier side, by more than the tolerance */
} ArmAtBar;

/* How open a question is whose answer is yes with this chance. NaN, for one not asked, gives 0. */
static inline double doubt_of(double chance) {
    return chance > 0 ? chance * (1 - chance) : 0;
}

static inline bool leans_above(const ArmAtBar *standing) {
    return standing->chance >= 0.5;
}

enum {
    /* How tasks differ, and which arms they suit, is hardly known from fewer, however many arms
     * have had them. Against a bar the same goes for groups. */
    FEWEST_TASKS = 10
};

/* It has no arms without `threshold`. */
typedef struct {
    size_t arm_count;
    ArmAtBar *arms;      /* one an arm of the log */
    bool has_few_groups; /* to tell the arms' level, where the question is about new groups */
    size_t counts[CALL_KINDS];
    double share_right; /* expected, were every arm put on its likelier side */
} BarCalls;

/* All zero without answers. */
typedef struct {
    size_t tasks; /* that have an answer */
    size_t checked;
    bool has_too_few;    /* for any chance to be a reason to stop */
    bool favours_checks; /* they would now settle more than trials would */
} Checking;

typedef enum {
    VERDICT_TOO_EARLY,
    VERDICT_FINDINGS,
    VERDICT_UNCHECKED, /* not sure, and checks are the way on */
    VERDICT_UNSURE,
    VERDICT_SURE
} VerdictReason;

typedef struct {
    bool is_asked; /* otherwise it does not stop, and the rest means nothing */
    bool stop;
    VerdictReason reason;
    double probability; /* that the pick answers the question; under `threshold`, an arm's side */
} Verdict;

enum {
    MOST_COMPARED_ARMS = 8
};

typedef struct {
    uint32_t group;
    uint32_t arm;
    double estimate;
    double probability_best;
    double expected_regret;
    double gain;                         /* in merit, over the one arm for all */
    double compared[MOST_COMPARED_ARMS]; /* the estimates of Routing's `compared` on this group */
} GroupPick;

/* Under `by_group`. */
typedef struct {
    size_t count;
    GroupPick *picks;
    double gain; /* the mean of the picks' */
    /* The best one arm for all these groups, and then those that matter most beside it. */
    size_t compared_count;
    uint32_t compared[MOST_COMPARED_ARMS];
} Routing;

typedef struct {
    size_t selected_count; /* 0 where the feedback does not yet determine an answer */
    uint32_t *selected;    /* best first */
    uint32_t rival;        /* the best arm that is not selected, or NO_INDEX */
    size_t ranking_count;
    RankedArm *ranking;  /* best first */
    size_t feedback;     /* rewards that were counted */
    size_t observations; /* those among them that have no round */
    size_t failed;       /* trials that gave no score, whether or not they count as one */
    bool has_few_tasks;  /* to speak for those to come */
    bool has_range;      /* the rewards have known bounds */
    double surprise;     /* without them: how far an outcome beyond all seen may yet move a mean */
    size_t tied;         /* arms that are not selected, though they have the merit of one that is */
    size_t tied_picks;   /* selected arms that have that merit */
    double price_weight; /* that the values are for */
    bool *frontier;      /* one an arm: see RankedArm. NULL without prices. */
    double probability_best;
    double probability_within;
    double expected_regret;
    size_t draw_count;
    double *regrets; /* the selection's, in each draw from the posterior */
    double regret_bound;
    Versus versus;
    GoodEnough good_enough;
    BarCalls bar;
    Checking checking;
    Routing routing;
    Verdict verdict;
    size_t finding_count;
    Finding findings[MOST_FINDINGS];
} Recommendation;

/* Whether a row is one of the first `top`, or the pick's, which a cheap pick has further down. */
static inline bool is_among_top(const Recommendation *answer, size_t place, size_t top) {
    return place < top || (top > 0 && answer->good_enough.found &&
                           answer->ranking[place].arm == answer->selected[0]);
}

/* The arms that the requester would act on: the selection, or those that lean above the bar. Start
 * `*place` at 0, and call until it returns NO_INDEX. */
uint32_t next_favoured(const Recommendation *answer, size_t *place);

/* That the selection's regret is at most `gap`. NaN for a NaN gap, and without draws. */
double chance_within(const Recommendation *answer, double gap);

void recommendation_free(Recommendation *recommendation);

/* No arms, and NaN in every figure. */
Recommendation recommendation_empty(void);

/* Keeps the first MOST_FINDING_ARMS of the arms, and reads no more than those. The detail has room
 * for two arm ids of full length only if the rest is short. */
void add_finding(Recommendation *answer, FindingType type, const uint32_t *arms, size_t arm_count,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Names the round that the finding just added is about. */
void finding_set_round(Recommendation *answer, uint32_t round);

/* The first of that type, or NULL. */
const Finding *finding_of(const Recommendation *answer, FindingType type);

#endif

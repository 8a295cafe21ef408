/* What the requester asks. */
#ifndef BLINDPICK_ESTIMATE_QUERY_H
#define BLINDPICK_ESTIMATE_QUERY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every estimator: its constant, its name, and the members of its EstimatorSpec in recommend.c. */
#define ESTIMATORS(ROW)                                                                            \
    ROW(ESTIMATOR_BAYES, "bayes", .answer = bayes_recommend, .has_posterior = true)                \
    ROW(ESTIMATOR_LEAST_SQUARES, "least_squares", .answer = least_squares_recommend)               \
    ROW(ESTIMATOR_UNBIASED, "unbiased", .answer = unbiased_recommend, .check = check_unbiased)     \
    ROW(ESTIMATOR_EMPIRICAL, "empirical", .answer = empirical_recommend)

#define ESTIMATOR_CONSTANT(constant, ...) constant,

typedef enum {
    ESTIMATORS(ESTIMATOR_CONSTANT)
} Estimator;

extern const char *const ESTIMATOR_NAMES[]; /* by enum value; ends with NULL */

typedef struct {
    Estimator estimator;
    size_t top;             /* rows of the ranking */
    bool ranks_frontier;    /* after those, add a row for each other arm on the frontier */
    size_t select;          /* at least 1 */
    double tolerance;       /* NaN where not asked for */
    double confidence;      /* that the verdict needs in order to stop; 0 for the usual */
    bool has_failure_score; /* every failed trial counts as this score */
    double failure_score;
    bool has_through; /* count only the rewards of rounds up to `through` */
    uint64_t through;
    bool ignore_prior;    /* use neither the history nor prior_mean */
    const bool *excluded; /* one an arm, or NULL. Their rewards still inform the others. */
    bool include_retired;
    uint64_t since;       /* count only the rewards of rounds from this one on, if above 0 */
    bool omits_voided;    /* leave out the rewards of voided rounds */
    bool accepts_changes; /* the requester knows of the platform's late changes to the arms */
    bool skips_checks;    /* do not look for missing rewards, drift or the effect of voids */
    bool skips_chances;   /* and intervals and regret, unless the pick depends on them */
    /* If above 0, bayes gives a row its interval and chances only for the pick, and for so many of
     * the log's first arms. */
    size_t sampled_arms;

    const double *prices;  /* one an arm, in place of the log's; or NULL */
    bool has_price_weight; /* in place of the one that the platform was told */
    double price_weight;
    double max_price;     /* dearer arms are left out; 0 for no limit */
    bool has_good_enough; /* pick the cheapest arm that is probably within this gap of the best */
    double good_enough;
    bool has_threshold; /* say of each arm whether its mean is at least this good */
    double threshold;
    bool has_versus; /* compare the pick with this arm, which need not be eligible */
    uint32_t versus;
    uint64_t task_count; /* an arm's mean is over this many fixed tasks; 0 for tasks to come */

    /* An arm's mean is over these groups of the RewardList, each once; or over groups to come.
     * Those that the list lacks come last, as NO_INDEX. */
    const uint32_t *groups;
    size_t group_count;
    bool by_group; /* also name the best arm for each group */
} Query;

/* An observation has no round to be recent by, and no chance of having been drawn to weigh it by.
 */
static inline bool query_counts_observations(const Query *query) {
    return query->since == 0 && query->estimator != ESTIMATOR_UNBIASED;
}

#endif

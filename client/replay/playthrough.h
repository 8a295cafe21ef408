/* Plays one experiment on a fold, and scores its recommendations against the true means. */
#ifndef BLINDPICK_CLIENT_REPLAY_PLAYTHROUGH_H
#define BLINDPICK_CLIENT_REPLAY_PLAYTHROUGH_H

#include "client/replay/fold.h"
#include "common/trials/trial_loop.h"

enum {
    MAX_BUDGETS = 32,
    CALIBRATION_BINS = 5
};

typedef enum {
    HISTORY_TRUE,
    HISTORY_SHUFFLED, /* each arm gets another's history, so that it misleads */
    HISTORY_NONE
} HistoryUse;

extern const char *const HISTORY_USE_NAMES[]; /* by enum value; ends with NULL */

/* Bin i holds the claimed probabilities from edge i up to edge i + 1. */
extern const double CALIBRATION_EDGES[CALIBRATION_BINS + 1];

/* What the sampler learns of the requester's price_weight. */
typedef enum {
    WEIGHT_TOLD,
    WEIGHT_UNKNOWN, /* that there is one */
    WEIGHT_PRIVATE  /* nothing, so that it takes it for 0 */
} SamplerWeight;

extern const char *const SAMPLER_WEIGHT_NAMES[]; /* by enum value; ends with NULL */

typedef struct {
    ScheduleKind schedule;
    Estimator estimator;
    size_t arms_per_task; /* 0 to have it chosen, as `run` does */
    SamplerWeight sampler_weight;
    uint64_t shortlists; /* 0 for an oblivious schedule; may be SHORTLISTS_UNLIMITED */
} ReplayMethod;

typedef struct {
    double budgets[MAX_BUDGETS]; /* rising: rounds, or with prices money */
    size_t budget_count;
    uint64_t max_pulls; /* for each arm; 0 for no limit */
    bool is_pooled;
    bool has_reward_range;
    double reward_range[2];
    HistoryUse history;
    bool is_finite;     /* no arm gets a task twice, and the estimator is told their number */
    double tolerance;   /* in the scores' units; NaN where it is not asked for */
    double good_enough; /* likewise; NaN to pick the best */
    bool has_threshold;
    double threshold;
    double confidence; /* as in Query */
    uint64_t seed;
} Protocol;

/* What is measured at each budget. NaN where the estimator gives nothing to measure. */
typedef enum {
    FIGURE_REGRET,          /* without a pick it is 1, as for an arm taken at random */
    FIGURE_UNANSWERED,      /* 1 without a pick */
    FIGURE_EXPECTED_REGRET, /* as the estimator claimed, on the scale of FIGURE_REGRET */
    FIGURE_COVERAGE,        /* the share of all arms' intervals that hold the true mean */
    FIGURE_PICK_COVERAGE,
    FIGURE_ROUNDS,
    FIGURE_SHORTLISTS,
    FIGURE_PICK_PRICE,
    FIGURE_GOOD_ENOUGH_FOUND,
    FIGURE_GOOD_ENOUGH_WRONG, /* 1 where one was found, and is not within the gap */
    FIGURE_CALLS_RIGHT,       /* arms that rightly pass or fail the threshold */
    FIGURE_CALLS_WRONG,
    FIGURE_COUNT
} Figure;

typedef struct {
    double looks;
    double claimed; /* the sum of their verdicts' probabilities */
    double within;  /* how many of their picks were within the gap */
} CalibrationBin;

typedef struct {
    double figures[MAX_BUDGETS][FIGURE_COUNT];
    CalibrationBin bins[CALIBRATION_BINS];
    size_t arms_per_task;   /* at the largest budget */
    uint64_t stopped_at;    /* when the verdict first said so; 0 for never */
    double stopped_wrongly; /* 1 or 0; under a threshold, the share of arms on the wrong side */
} Playthrough;

/* Playthroughs of one `key` draw the same tasks, whatever their method. A budget that is planned
 * for in its own way, by steering or by the size of its teams, is played afresh. The verdict is
 * asked on the way to the largest, and the trials go on after a stop, so that every budget has its
 * figures. */
bool playthrough_play(const ScoreSet *set, const Fold *fold, const Protocol *protocol,
                      const ReplayMethod *method, uint64_t key, Playthrough *playthrough,
                      Error *error);

/* The regret of the arm with the best history, averaged over ties. */
double playthrough_history_only(const Fold *fold, HistoryUse history);

#endif

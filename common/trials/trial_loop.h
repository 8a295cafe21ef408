/* The one loop of `run`, `replay` and the gauntlet: plan a stage, draw its rounds, score them, and
 * now and then ask for the verdict. Its driver does each step, over HTTP or in memory. What a stage
 * is, when to look and when to stop are decided here. */
#ifndef BLINDPICK_TRIALS_TRIAL_LOOP_H
#define BLINDPICK_TRIALS_TRIAL_LOOP_H

#include "common/estimate/steering/shortlist.h"

/* The most that may be paid for in all. INFINITY where there is no such limit. */
typedef struct {
    double trials;
    double spend;
} TrialLimits;

typedef struct {
    uint64_t trials; /* that were paid for */
    double spent;
    uint64_t results; /* scores and failures that the recommender has, paid for or not */
} TrialTally;

/* `tasks` tasks, each for `team` arms. */
typedef struct {
    const Shortlist *list; /* of the arms that take part; NULL lets the sampler choose among all */
    bool is_new_list;      /* the sampler has not been told it before */
    size_t team;
    uint64_t tasks;
} TrialStage;

typedef enum {
    SCORING_PAUSED,       /* there are as many results as were asked for */
    SCORING_NEEDS_ROUNDS, /* no round that was drawn is left to start */
    SCORING_HALTED        /* by a limit, or by something that only the driver knows */
} Scoring;

typedef struct {
    TrialTally (*tally)(void *driver);
    /* As shortlist_plan. */
    bool (*plan)(void *driver, const Remaining *remaining, Shortlist *shortlist, Error *error);
    bool (*draw)(void *driver, const TrialStage *stage, bool *has_drawn, Error *error);
    /* Runs trials of the rounds that were drawn, within the limits, until the tally has `results`.
     * Trials may still be running on return, but with `waits` none is when rounds are needed. */
    bool (*score)(void *driver, uint64_t results, bool waits, Scoring *scoring, Error *error);
    /* Lets the running trials end. NULL where none outlasts `score`. */
    bool (*settle)(void *driver, Error *error);
    bool (*ask)(void *driver, Verdict *verdict, Error *error);
} TrialSteps;

/* Start with the private members 0, and release it with trial_loop_free. */
typedef struct {
    const TrialSteps *steps;
    void *driver;
    TrialLimits limits;   /* they may be raised between calls */
    const double *prices; /* one an arm, or NULL */
    bool has_question;    /* on which a verdict can stop the trials */
    size_t team;          /* where it does not steer */
    uint64_t shortlists;  /* the most to reveal, or SHORTLISTS_UNLIMITED; 0 not to steer */
    size_t jobs;          /* trials that can run at once, or 0: a stage is to keep them busy */
    bool looks_seldom;    /* only when the results have doubled, which is quicker to simulate */

    uint64_t revealed; /* a driver that resumes sets these three */
    Shortlist last_list;
    bool has_newcomers; /* arms that no stage has had a place for: one comes before any look */

    /* private */
    uint64_t looked_at; /* the results then */
    uint64_t next_look;
    uint64_t stage_start;
    size_t stage_team;
} TrialLoop;

/* Until the verdict says stop, which sets `is_sure`, or no further trial can be run. A second call
 * goes on from there. Unless it fails, no trial is running on return. */
bool trial_loop_run(TrialLoop *loop, bool *is_sure, Error *error);

void trial_loop_free(TrialLoop *loop);

/* Costs that add up to the limit on paper fit. */
static inline bool trial_limits_allow(const TrialLimits *limits, double trials, double spend) {
    return trials <= limits->trials && !(spend > limits->spend * (1 + 1e-9));
}

/* Teams were measured for the default methods, in docs/results.md. Others keep to one arm a task.
 */
static inline bool trial_team_is_measured(ScheduleKind schedule, Estimator estimator) {
    return schedule == SCHEDULE_AUTO && estimator == ESTIMATOR_BAYES;
}

/* For those, how many of `arm_count` arms share a task, where the requester does not say. */
size_t trial_team_size(const ScheduleLog *log, size_t arm_count, double trials);

#endif

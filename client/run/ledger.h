/* Counts what has been paid for, decides which rounds are still due, and keeps the recommender's
 * rewards in step with the journal. */
#ifndef BLINDPICK_CLIENT_RUN_LEDGER_H
#define BLINDPICK_CLIENT_RUN_LEDGER_H

#include "client/http/scoreboard.h"
#include "client/run/schedule/draw.h"
#include "common/table/scores/scores.h"

/* Earlier sittings of the run are counted in. */
typedef struct {
    size_t scored;
    size_t failed;
    size_t new_trials;
    size_t observed;    /* scores of --observed that count */
    size_t free_rounds; /* that needed no trial, since their score was there */
    bool knows_cost;    /* of any trial */
    double spent;
    double highest_cost; /* that any trial has reported, or NaN */
} Totals;

/* Start with the first three members set and the rest 0. */
typedef struct {
    RunRequest *request;
    State *state;
    Draw *draw;

    Totals totals;
    Scoreboard scoreboard;
    bool has_news; /* since the scoreboard's answer */
    /* private */
    size_t settled; /* slots */
    double old_failure_score;
} Ledger;

/* Compares the journal with what the recommender has, and sends it the observed scores. */
bool ledger_open(Ledger *ledger, const ScoreTable *observed, Error *error);

/* Sets `is_due` on the slots that have been drawn since the last call. */
bool ledger_settle(Ledger *ledger, Error *error);

/* The outcome is counted even if telling the recommender fails. */
bool ledger_record(Ledger *ledger, Slot *slot, const TrialOutcome *outcome, Error *error);

/* Carries the schedule over and sends the rewards. */
bool ledger_send(Ledger *ledger, Error *error);

/* What one more trial of the arm is taken to cost, or NaN where nothing says. */
double ledger_expected_cost(const Ledger *ledger, uint32_t arm);

static inline size_t ledger_paid(const Ledger *ledger) {
    return ledger->totals.scored + ledger->totals.failed;
}

#endif

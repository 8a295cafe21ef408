/* One sitting of a run: which rounds are still due, and the recommender kept in step with the
 * journal. */
#ifndef BLINDPICK_CLIENT_RUN_SITTING_H
#define BLINDPICK_CLIENT_RUN_SITTING_H

#include "client/http/scoreboard.h"
#include "client/run/gold_file.h"
#include "client/run/money/ledger.h"
#include "client/run/schedule/draw.h"
#include "common/table/scores/scores.h"

/* Start with the first four members set and the rest 0. */
typedef struct {
    RunRequest *request;
    State *state;
    Draw *draw;
    RunGold *gold;

    Ledger ledger;
    size_t new_trials;
    size_t observed;    /* scores of --observed that count */
    size_t free_rounds; /* that needed no trial, since their score was there */
    Scoreboard scoreboard;
    bool has_news;       /* since the scoreboard's answer */
    Parameters question; /* the query behind that answer */
    /* private */
    size_t settled; /* slots */
} Sitting;

/* Compares the journal with what the recommender has, and sends it the observed scores. */
bool sitting_open(Sitting *sitting, const ScoreTable *observed, Error *error);

/* Sets `is_due` on the slots that have been drawn since the last call. */
bool sitting_settle(Sitting *sitting, Error *error);

/* The trial is counted even if telling the recommender fails. */
bool sitting_record(Sitting *sitting, Slot *slot, const Trial *trial, const TrialOutcome *outcome,
                    Error *error);

/* Carries the schedule over and sends the gold and the rewards. */
bool sitting_send(Sitting *sitting, Error *error);

/* Sends what is new, and brings the scoreboard's answer up to date. */
bool sitting_update(Sitting *sitting, Error *error);

/* Adds the part of the question that says what is looked for. */
void sitting_add_goal(const Sitting *sitting, Parameters *query);

/* Scores and failures, paid for or not. */
static inline size_t sitting_results(const Sitting *sitting) {
    return sitting->ledger.scored + sitting->ledger.failed + sitting->observed +
           sitting->free_rounds;
}

void sitting_free(Sitting *sitting);

#endif

/* The run's one account, over all its sittings: every trial that was started, and what it cost. It
 * is the sum of the journal's payments, so whatever reads the journal comes to the same. */
#ifndef BLINDPICK_MONEY_LEDGER_H
#define BLINDPICK_MONEY_LEDGER_H

#include "client/http/remote.h"
#include "client/run/folder/journal.h"

typedef struct {
    size_t scored;
    size_t failed;
    double highest_cost; /* that a trial has reported, or NaN */
} ArmAccount;

typedef struct {
    size_t trials; /* the next three together */
    size_t scored;
    size_t failed;
    size_t cut_short;

    double spent;     /* NaN while nothing is known of any cost */
    size_t estimated; /* trials that are in it with the most that they may have cost */
    ArmAccount *arms;

    /* private */
    double highest_cost;
    size_t uncharged; /* trials that ended before any cost was known */
} Ledger;

/* Arms are numbered as in `arms`. Release the ledger also after a failure. */
bool ledger_open(Ledger *ledger, const Journal *journal, const IdTable *arms, Error *error);

/* `arm` is NO_INDEX for one that the experiment lacks. */
void ledger_add(Ledger *ledger, uint32_t arm, const Payment *payment);

/* The most that one more trial of the arm is taken to cost: its price, or the highest cost that it
 * has reported if that is more. With `price` NaN it is the highest of any arm, or NaN. */
double ledger_most_cost(const Ledger *ledger, uint32_t arm, double price);

/* How many trials may run at once under a limit on money, where no price says what they cost. */
size_t ledger_most_running(const Ledger *ledger);

/* Gives the recommender the account, for its page and the report. `max_spend` may be NaN. */
bool ledger_send(const Ledger *ledger, double max_spend, Remote *recommender,
                 const char *experiment, Error *error);

void ledger_free(Ledger *ledger);

#endif

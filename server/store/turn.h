/* One turn at one experiment: its transaction, and the state brought up to date within it. */
#ifndef BLINDPICK_STORE_TURN_H
#define BLINDPICK_STORE_TURN_H

#include "server/store/cache.h"
#include "server/store/pending.h"
#include "server/store/quota.h"

#include <stdatomic.h>

struct Store {
    Database *db;
    Cache *cache;
    Quotas *quotas;
    _Atomic uint64_t commits;
    _Atomic uint64_t failed_commits;
    _Atomic uint64_t failures_covered; /* failed commits that a later, good one has followed */
    _Atomic uint64_t loads;
};

typedef struct StoreTurn {
    struct Store *store;
    Cached *cached;
    Transaction *transaction;
    JournalPosition head; /* in the database */
    Pending pending;
    QuotaGrant grant;
    CallList taken; /* other callers' calls, which end with this turn */
    bool paused;
} StoreTurn;

/* Waits for the turn. False means that the call is over, and holds its outcome. */
bool turn_start(StoreTurn *turn, struct Store *store, const char *name, StoreCall *call);
void turn_end(StoreTurn *turn);

/* Where no other process writes, a state in memory cannot be behind. */
bool turn_surely_current(const StoreTurn *turn);

/* Begins the transaction and finds the head. */
bool turn_begin(StoreTurn *turn, TransactionKind kind, Error *error);
void turn_end_transaction(StoreTurn *turn);

/* After a pause, the transaction is of no use until it is resumed. If that fails, it has ended. */
void turn_pause(StoreTurn *turn);
bool turn_resume(StoreTurn *turn, Error *error);

/* Commits if `written`, and otherwise fails with the error that is already there. */
bool turn_commit(StoreTurn *turn, bool written, Error *error);

bool turn_exists(const StoreTurn *turn);
bool turn_require_existing(StoreTurn *turn, Error *error);

/* Makes the state what the database and this transaction's writers add up to. */
bool turn_load(StoreTurn *turn, Error *error);
void turn_drop_state(StoreTurn *turn);

#endif

#include "client/run/money/ledger.h"

#include "common/base/memory.h"
#include "common/json/json_write.h"

#include <math.h>

/* A few cheap trials, such as hits of a cache, say little about the next. */
static const double COSTS_PER_FURTHER_JOB = 4;

bool ledger_open(Ledger *ledger, const Journal *journal, const IdTable *arms, Error *error) {
    *ledger = (Ledger){.spent = NAN,
                       .arms = memory_new(arms->count, sizeof *ledger->arms, error),
                       .highest_cost = NAN};
    if (ledger->arms == NULL) {
        return false;
    }
    for (size_t arm = 0; arm < arms->count; arm++) {
        ledger->arms[arm].highest_cost = NAN;
    }
    for (size_t i = 0; i < journal->payment_count; i++) {
        const RecordedPayment *const line = &journal->payments[i];
        ledger_add(ledger, ids_find(arms, ids_get(&journal->arms, line->arm)), &line->payment);
    }
    return true;
}

/* No trial is free for having said nothing. The first cost stands for those that came before it. */
static void charge(Ledger *ledger, const Payment *payment) {
    const bool is_known =
        !isnan(payment->cost) || (payment->end != TRIAL_CUT_SHORT && !isnan(payment->price));
    const double known = isnan(payment->cost) ? payment->price : payment->cost;
    const double most = isnan(payment->at_most) ? ledger->highest_cost : payment->at_most;
    const double amount = is_known ? known : most;
    ledger->estimated += !is_known;
    ledger->uncharged++;
    if (!isnan(amount)) {
        ledger->spent = fmax(ledger->spent, 0) + amount * (double)ledger->uncharged;
        ledger->uncharged = 0;
    }
}

void ledger_add(Ledger *ledger, uint32_t arm, const Payment *payment) {
    if (payment_is_free(payment)) {
        return;
    }
    ledger->trials += payment->end != TRIAL_DEFERRED;
    ledger->scored += payment->end == TRIAL_SCORED;
    ledger->failed += payment->end == TRIAL_FAILED;
    ledger->cut_short += payment->end == TRIAL_CUT_SHORT;
    charge(ledger, payment);
    ledger->highest_cost = fmax(ledger->highest_cost, payment->cost);
    if (arm != NO_INDEX) {
        ArmAccount *const account = &ledger->arms[arm];
        account->scored += payment->end == TRIAL_SCORED;
        account->failed += payment->end == TRIAL_FAILED;
        account->highest_cost = fmax(account->highest_cost, payment->cost);
    }
}

double ledger_most_cost(const Ledger *ledger, uint32_t arm, double price) {
    return isnan(price) ? ledger->highest_cost : fmax(price, ledger->arms[arm].highest_cost);
}

/* The spending is counted in trials of the highest cost, so a much dearer one starts it over. */
size_t ledger_most_running(const Ledger *ledger) {
    const double costs = ledger->highest_cost > 0 ? ledger->spent / ledger->highest_cost : 0;
    return 1 + (size_t)fmin(costs / COSTS_PER_FURTHER_JOB, (double)ledger->trials);
}

bool ledger_send(const Ledger *ledger, double max_spend, Remote *recommender,
                 const char *experiment, Error *error) {
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    json_begin_object(&json, NULL);
    json_put_count(&json, "trials", ledger->trials);
    if (!isnan(ledger->spent)) {
        json_put_exact(&json, "spent", ledger->spent);
    }
    if (!isnan(max_spend)) {
        json_put_exact(&json, "max_spend", max_spend);
    }
    json_end_object(&json);
    const RemoteCall call = {"PUT", experiment, "/account", .body = buffer_text(&body)};
    const bool ok = buffer_ok(&body, error) && remote_call(recommender, &call, error);
    buffer_free(&body);
    return ok;
}

void ledger_free(Ledger *ledger) {
    free(ledger->arms);
}

#include "client/run/ledger.h"

#include "client/http/reply.h"
#include "client/run/schedule/observed.h"

#include <inttypes.h>
#include <math.h>

static void count_trial(Ledger *ledger, uint32_t arm, double score, double paid, double cost) {
    Totals *const totals = &ledger->totals;
    ++*(isnan(score) ? &totals->failed : &totals->scored);
    totals->spent += isnan(paid) ? 0 : paid;
    totals->knows_cost |= !isnan(paid);
    totals->highest_cost = fmax(totals->highest_cost, cost);
    if (arm != NO_INDEX) {
        PlanArm *const tally = &ledger->draw->plan->arms[arm];
        ++*(isnan(score) ? &tally->failed : &tally->scored);
        tally->highest_cost = fmax(tally->highest_cost, cost);
    }
}

static void count_journal(Ledger *ledger) {
    const Journal *const journal = &ledger->state->journal;
    const Plan *const plan = ledger->draw->plan;
    ledger->totals.highest_cost = NAN;
    for (const TrialRecord *record = journal->records; record < journal->records + journal->count;
         record++) {
        const uint32_t arm = ids_find(&plan->log->arm_ids, ids_get(&journal->arms, record->arm));
        count_trial(ledger, arm, record->score, record->spent, record->highest_cost);
    }
}

/* A row of the export: a round's reward, or an observation. */
static bool take_row(Plan *plan, const json_t *row, Error *error) {
    const char *const status = reply_string(row, "status");
    const uint32_t arm = ids_find(&plan->log->arm_ids, text_of(reply_string(row, "arm")));
    const bool is_observation = strcmp(status, "observed") == 0;
    if (arm == NO_INDEX ||
        (!is_observation && strcmp(status, "counted") != 0 && strcmp(status, "voided") != 0)) {
        return true;
    }
    Slot *const slot = plan_find_slot(plan, reply_count(row, "round"));
    Pair *pair = NULL;
    uint64_t copy = 1;
    const uint32_t task = task_names_find(plan->names, text_of(reply_string(row, "task")), &copy);
    if (slot != NULL) {
        slot->reward = reply_number(row, "reward");
        pair = &plan->pairs[slot->pair];
        if (pair->record != NULL) {
            return true;
        }
    } else if (is_observation && task != NO_INDEX) {
        pair = plan_pair(plan, arm, task, copy - 1, error);
        if (pair == NULL) {
            return false;
        }
    }
    plan->arms[arm].has_other_scores = true;
    if (pair != NULL) {
        pair->elsewhere = reply_number(row, "reward");
    }
    return true;
}

static bool read_export(Ledger *ledger, Error *error) {
    uint64_t after = 0;
    bool ok = true;
    do {
        char path[48];
        snprintf(path, sizeof path, "/feedback?after=%" PRIu64, after);
        json_t *page = NULL;
        ok = remote_call_json(&ledger->request->connection.recommender,
                              &(RemoteCall){.experiment = ledger->state->name, .path = path}, &page,
                              error);
        const json_t *const rows = json_object_get(page, "feedback");
        for (size_t i = 0; ok && i < json_array_size(rows); i++) {
            ok = take_row(ledger->draw->plan, json_array_get(rows, i), error);
        }
        after = reply_count(page, "next");
        json_decref(page);
    } while (ok && after > 0);
    return ok;
}

static bool replace_reward(Ledger *ledger, const Slot *slot, double reward, Error *error) {
    char path[48];
    char body[48];
    snprintf(path, sizeof path, "/feedback/%" PRIu32, slot->round);
    snprintf(body, sizeof body, "{\"reward\":%.17g}", reward);
    const RemoteCall call = {isnan(reward) ? "DELETE" : "PUT", ledger->state->name, path,
                             .body = text_of(isnan(reward) ? NULL : body)};
    return ledger_send(ledger, error) &&
           (remote_call(&ledger->request->connection.recommender, &call, error) ||
            error->kind == ERROR_ROUND_VOIDED);
}

/* A reward that the recommender has stands, since the user may have corrected it, unless it only
 * stood in for a failure. */
static bool give_reward(Ledger *ledger, Slot *slot, double score, Error *error) {
    const TrialRecord *const record = ledger->draw->plan->pairs[slot->pair].record;
    const double failure_score = ledger->request->rules.failure_score;
    const double reward = isnan(score) ? failure_score : score;
    const double known = slot->reward;
    const bool has_failed_before = record != NULL && record->has_ever_failed;
    const bool stands_in =
        has_failed_before && (known == ledger->old_failure_score || known == failure_score);
    if (isnan(known) ? isnan(reward) : !stands_in || known == reward) {
        return true;
    }
    slot->reward = reward;
    if (has_failed_before) {
        return replace_reward(ledger, slot, reward, error);
    }
    scoreboard_add(&ledger->scoreboard, slot->round, reward);
    return true;
}

static bool settle(Ledger *ledger, Slot *slot, Error *error) {
    Plan *const plan = ledger->draw->plan;
    const Pair *const pair = &plan->pairs[slot->pair];
    const TrialRecord *const record = pair->record;
    const bool has_own_score = record != NULL && !isnan(record->score);
    if (!isnan(pair->elsewhere) || (pair->is_observed && !has_own_score)) {
        ledger->totals.free_rounds += slot->is_usable && record == NULL;
        return true;
    }
    if (record == NULL) {
        slot->is_due = slot->is_usable;
        return true;
    }
    /* A command that has never given a score was at fault itself, and may have been mended. */
    const bool retries =
        ledger->request->rules.retry_failed || ledger->state->journal.score_count == 0;
    if (!has_own_score && retries && slot->is_usable) {
        slot->is_due = true;
        ledger->totals.failed--;
        plan->arms[slot->arm].failed--;
    }
    return give_reward(ledger, slot, record->score, error);
}

bool ledger_settle(Ledger *ledger, Error *error) {
    Plan *const plan = ledger->draw->plan;
    bool ok = true;
    while (ok && ledger->settled < plan->slot_count) {
        ok = settle(ledger, &plan->slots[ledger->settled++], error);
    }
    return ok;
}

bool ledger_open(Ledger *ledger, const ScoreTable *observed, Error *error) {
    RunRequest *const request = ledger->request;
    State *const state = ledger->state;
    ledger->scoreboard = (Scoreboard){&request->connection, .experiment = state->name};
    ledger->has_news = true;
    ledger->old_failure_score = state->failure_score;
    count_journal(ledger);
    if (!draw_carry(ledger->draw, error) || !read_export(ledger, error) ||
        !observed_send(request, state, observed, ledger->draw->plan, &ledger->totals.observed,
                       error) ||
        !ledger_settle(ledger, error)) {
        return false;
    }
    state->failure_score = request->rules.failure_score;
    return state_save(state, error);
}

bool ledger_record(Ledger *ledger, Slot *slot, const TrialOutcome *outcome, Error *error) {
    count_trial(ledger, slot->arm, outcome->score,
                isnan(outcome->cost) ? slot->price : outcome->cost, outcome->cost);
    ledger->totals.new_trials++;
    ledger->has_news = true;
    slot->is_due = false;
    return give_reward(ledger, slot, outcome->score, error);
}

bool ledger_send(Ledger *ledger, Error *error) {
    return draw_carry(ledger->draw, error) && scoreboard_send(&ledger->scoreboard, error);
}

/* The highest so far rather than the mean, since --max-spend is a limit. */
double ledger_expected_cost(const Ledger *ledger, uint32_t arm) {
    const Plan *const plan = ledger->draw->plan;
    if (!isnan(plan->arms[arm].highest_cost)) {
        return plan->arms[arm].highest_cost;
    }
    return isnan(plan_price(plan, arm)) ? ledger->totals.highest_cost : plan_price(plan, arm);
}

#include "client/run/sitting.h"

#include "client/http/reply.h"
#include "client/run/schedule/observed.h"
#include "client/run/task_file.h"
#include "common/estimate/summary/reward.h"

#include <math.h>

/* A row of the export: a round's reward, or an observation. */
static bool take_row(void *context, json_t *row, Error *error) {
    Plan *const plan = context;
    const char *const status = reply_string(row, "status");
    const uint32_t arm = ids_find(&plan->log->arm_ids, text_of(reply_string(row, "arm")));
    const bool is_observation = strcmp(status, "observed") == 0;
    if (arm == NO_INDEX ||
        (!is_observation && strcmp(status, "counted") != 0 && strcmp(status, "voided") != 0)) {
        return true;
    }
    Slot *const slot = plan_find_slot(plan, reply_count(row, "round"));
    const double reward = scoreboard_reward_of(row);
    Pair *pair = NULL;
    uint64_t copy = 1;
    const uint32_t task = task_names_find(plan->names, text_of(reply_string(row, "task")), &copy);
    if (slot != NULL) {
        slot->reward = reward;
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
    if (pair != NULL) {
        pair->elsewhere = reward;
    }
    return true;
}

bool sitting_send(Sitting *sitting, Error *error) {
    return draw_carry(sitting->draw, error) &&
           run_gold_send(sitting->gold, sitting->draw->plan,
                         &sitting->request->connection.recommender, sitting->state->name, error) &&
           scoreboard_send(&sitting->scoreboard, error);
}

/* A score that the recommender has stands, since the user may have corrected it, unless it only
 * stood in for a failure. */
static bool give_reward(Sitting *sitting, Slot *slot, double score, Error *error) {
    const TrialRecord *const record = sitting->draw->plan->pairs[slot->pair].record;
    const double reward = isnan(score) ? REWARD_FAILED : score;
    const double known = slot->reward;
    const bool stands_in =
        record != NULL && record->has_ever_failed && known == sitting->state->failure_score;
    if (isnan(known)) {
        slot->reward = reward;
        scoreboard_add(&sitting->scoreboard, slot->round, reward,
                       task_names_group(sitting->draw->plan->names, slot->task));
    } else if (known != reward && (reward_is_failure(known) || stands_in)) {
        slot->reward = reward;
        return sitting_send(sitting, error) &&
               scoreboard_replace(&sitting->scoreboard, slot->round, reward, error);
    }
    return true;
}

static bool settle(Sitting *sitting, Slot *slot, Error *error) {
    const Pair *const pair = &sitting->draw->plan->pairs[slot->pair];
    const TrialRecord *const record = pair->record;
    const bool has_own_score = record != NULL && !isnan(record->score);
    if (!isnan(pair->elsewhere) || (pair->is_observed && !has_own_score)) {
        sitting->free_rounds += slot->is_usable && record == NULL;
        return true;
    }
    /* A command that had never given a score was at fault itself, and may have been mended. If the
     * run then began afresh, its failures were in other rounds. */
    const bool is_void = !has_own_score && (record == NULL || record->round != slot->round ||
                                            sitting->state->journal.score_count == 0);
    slot->is_due =
        slot->is_usable && (is_void || (!has_own_score && sitting->request->rules.retry_failed));
    return is_void || give_reward(sitting, slot, record->score, error);
}

bool sitting_settle(Sitting *sitting, Error *error) {
    Plan *const plan = sitting->draw->plan;
    bool ok = true;
    while (ok && sitting->settled < plan->slot_count) {
        ok = settle(sitting, &plan->slots[sitting->settled++], error);
    }
    return ok;
}

void sitting_add_goal(const Sitting *sitting, Parameters *query) {
    const RunRequest *const request = sitting->request;
    const Plan *const plan = sitting->draw->plan;
    parameters_add_all(query, &request->question);
    for (uint32_t arm = 0; arm < plan->log->arm_count; arm++) {
        if (!plan->log->arms[arm].retired && !plan->arms[arm].is_wanted &&
            !(plan_price(plan, arm) > request->max_price)) {
            parameters_add(query, "exclude", ids_get(&plan->log->arm_ids, arm));
        }
    }
}

static void add_question(const Sitting *sitting, Parameters *query) {
    sitting_add_goal(sitting, query);
    if (sitting->request->finite) {
        parameters_add_count(query, "task_count", sitting->draw->plan->names->lines->count);
    }
    if (sitting->state->has_own_daemons) {
        parameters_add(query, "accept_changes", text_of("true")); /* they are the user's own */
    }
    parameters_add_all(query, &sitting->request->display);
}

bool sitting_open(Sitting *sitting, const ScoreTable *observed, Error *error) {
    RunRequest *const request = sitting->request;
    State *const state = sitting->state;
    Plan *const plan = sitting->draw->plan;
    add_question(sitting, &sitting->question);
    sitting->scoreboard = (Scoreboard){&request->connection, state->name, &sitting->question,
                                       .answers = &state->journal.answers};
    sitting->has_news = true;
    if (!ledger_open(&sitting->ledger, &state->journal, &plan->log->arm_ids, error) ||
        !draw_carry(sitting->draw, error) ||
        !remote_export(&request->connection.recommender, state->name, "/feedback", take_row, plan,
                       error) ||
        !observed_send(request, state, observed, plan, &sitting->observed, error) ||
        !task_file_send_groups(plan->names, &request->connection.recommender, state->name, error) ||
        !sitting_settle(sitting, error)) {
        return false;
    }
    state->failure_score = NAN;
    /* So that --state answers the run's own question while it is going on. */
    return state_save_question(state, &sitting->question, error);
}

bool sitting_record(Sitting *sitting, Slot *slot, const Trial *trial, const TrialOutcome *outcome,
                    Error *error) {
    const Payment payment = payment_of(trial, outcome);
    ledger_add(&sitting->ledger, slot->arm, &payment);
    sitting->new_trials += outcome->end != TRIAL_DEFERRED;
    sitting->has_news |= !payment_is_free(&payment);
    if (outcome->end != TRIAL_SCORED && outcome->end != TRIAL_FAILED) {
        return true;
    }
    slot->is_due = false;
    uint32_t label = 0;
    return reward_is_answer(outcome->score)
               ? answer_set_add(&sitting->state->journal.answers, outcome_answer(outcome), &label,
                                error) &&
                     give_reward(sitting, slot, reward_of_answer(label), error)
               : give_reward(sitting, slot, outcome->score, error);
}

bool sitting_update(Sitting *sitting, Error *error) {
    RunRequest *const request = sitting->request;
    sitting->has_news =
        sitting->has_news &&
        !(sitting_send(sitting, error) &&
          ledger_send(&sitting->ledger, request->rules.max_spend, &request->connection.recommender,
                      sitting->state->name, error) &&
          scoreboard_ask(&sitting->scoreboard, error));
    return !sitting->has_news;
}

void sitting_free(Sitting *sitting) {
    ledger_free(&sitting->ledger);
    scoreboard_free(&sitting->scoreboard);
    parameters_free(&sitting->question);
}

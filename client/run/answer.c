#include "client/run/answer.h"

#include "client/http/reply.h"

#include <math.h>

enum {
    /* A query has room for about this many ids. Further arms are left out once they are picked. */
    MOST_LEFT_OUT_AT_ONCE = 40
};

static void add_all(Parameters *to, const Parameters *from) {
    for (size_t i = 0; i < from->count; i++) {
        parameters_add(to, from->parts[i].name, from->parts[i].content);
    }
    to->failed |= from->failed;
}

void verdict_add_goal(const Ledger *ledger, size_t least_failures, Parameters *query) {
    const RunRequest *const request = ledger->request;
    const Plan *const plan = ledger->draw->plan;
    const ScheduleLog *const log = plan->log;
    add_all(query, &request->question);
    /* Where failures count as scores they speak for themselves, and stay in the ranking. */
    size_t room = isnan(request->rules.failure_score) ? MOST_LEFT_OUT_AT_ONCE : 0;
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        const PlanArm *const tally = &plan->arms[arm];
        const bool is_ruled_out = plan_has_only_failed(tally) && tally->failed >= least_failures &&
                                  (room > 0 || tally->was_picked_failing);
        const bool is_unwanted = !tally->is_wanted && !(plan_price(plan, arm) > request->max_price);
        if (!log->arms[arm].retired && (is_ruled_out || is_unwanted)) {
            parameters_add(query, "exclude", ids_get(&log->arm_ids, arm));
            room -= room > 0 && is_ruled_out;
        }
    }
}

static void add_question(const Ledger *ledger, size_t least_failures, Parameters *query) {
    verdict_add_goal(ledger, least_failures, query);
    if (ledger->request->finite) {
        parameters_add_count(query, "task_count", ledger->draw->plan->names->lines->count);
    }
    add_all(query, &ledger->request->display);
}

void verdict_add_query(const Ledger *ledger, Parameters *query) {
    add_question(ledger, 1, query);
}

static bool mark_failing_picks(Plan *plan, const json_t *answer) {
    const json_t *const picks = json_object_get(answer, "arms");
    bool has_marked = false;
    for (size_t i = 0; i < json_array_size(picks); i++) {
        const Text id = text_of(json_string_value(json_array_get(picks, i)));
        const uint32_t arm = id.data == NULL ? NO_INDEX : ids_find(&plan->log->arm_ids, id);
        if (arm != NO_INDEX && plan_has_only_failed(&plan->arms[arm])) {
            has_marked |= !plan->arms[arm].was_picked_failing;
            plan->arms[arm].was_picked_failing = true;
        }
    }
    return has_marked;
}

static bool ask(const Ledger *ledger, size_t least_failures, Scoreboard *scoreboard, Error *error) {
    Parameters query = {0};
    add_question(ledger, least_failures, &query);
    scoreboard->query = &query;
    const bool ok = scoreboard_ask(scoreboard, error);
    scoreboard->query = NULL;
    parameters_free(&query);
    return ok;
}

bool verdict_update(Ledger *ledger, Error *error) {
    Scoreboard *const scoreboard = &ledger->scoreboard;
    while (ledger->has_news) {
        if (!ledger_send(ledger, error) || !ask(ledger, 1, scoreboard, error)) {
            return false;
        }
        ledger->has_news = mark_failing_picks(ledger->draw->plan, scoreboard->answer);
    }
    return true;
}

static bool is_within(const Ledger *ledger, const json_t *answer) {
    return reply_number(answer, "probability_within") >= ledger->request->rules.confidence;
}

bool verdict_is_sure(Ledger *ledger, bool *is_sure, Error *error) {
    if (!verdict_update(ledger, error)) {
        return false;
    }
    const Plan *const plan = ledger->draw->plan;
    const json_t *const answer = ledger->scoreboard.answer;
    bool has_unlucky_arm = false;
    for (const PlanArm *arm = plan->arms; arm < plan->arms + plan->log->arm_count; arm++) {
        has_unlucky_arm |= plan_has_only_failed(arm) && arm->failed < FAILURES_TO_RULE_OUT;
    }
    /* With nothing known of such an arm, only its next trials can speak for or against it. */
    *is_sure = is_within(ledger, answer) && !(has_unlucky_arm && plan_knows_nothing(plan));
    if (!*is_sure || !has_unlucky_arm) {
        return true;
    }
    Scoreboard wider = {ledger->scoreboard.connection, .experiment = ledger->state->name};
    const bool ok = ask(ledger, FAILURES_TO_RULE_OUT, &wider, error);
    *is_sure = is_within(ledger, wider.answer) &&
               json_equal(json_object_get(wider.answer, "arm"), json_object_get(answer, "arm"));
    scoreboard_free(&wider);
    return ok;
}

#include "server/recommender/answer/recommendation_json.h"

#include "common/estimate/verdict/bar.h"
#include "common/estimate/verdict/verdict.h"
#include "server/recommender/answer/revealed.h"
#include "server/recommender/display/checkpoints.h"
#include "server/recommender/display/display.h"
#include "server/recommender/display/finding_words.h"

#include <math.h>

static void write_arms(JsonWriter *json, const ScheduleLog *log, const uint32_t *arms,
                       size_t count) {
    json_begin_array(json, "arms");
    for (size_t place = 0; place < count; place++) {
        json_put_text(json, NULL, ids_get(&log->arm_ids, arms[place]));
    }
    json_end_array(json);
}

static void write_ranking(JsonWriter *json, const ScheduleLog *log, size_t top,
                          bool shows_selection, const Recommendation *result) {
    json_begin_array(json, "ranking");
    for (size_t place = 0; place < result->ranking_count; place++) {
        if (!is_among_top(result, place, top)) {
            continue;
        }
        const RankedArm *const row = &result->ranking[place];
        json_break_line(json);
        json_begin_object(json, NULL);
        json_put_text(json, "arm", ids_get(&log->arm_ids, row->arm));
        json_put_rounded(json, "estimate", row->estimate);
        json_put_rounded(json, "lower", row->lower);
        json_put_rounded(json, "upper", row->upper);
        json_put_rounded(json, "probability_best", row->probability_best);
        if (shows_selection) {
            json_put_rounded(json, "probability_selected", row->probability_selected);
        }
        if (result->bar.arms != NULL) {
            json_put_rounded(json, "probability_above", result->bar.arms[row->arm].chance);
            json_put_string(json, "call", BAR_CALL_NAMES[result->bar.arms[row->arm].call]);
        }
        json_put_count(json, "pulls", row->reward_count);
        if (result->failed > 0) {
            json_put_count(json, "failed", row->failed_count);
        }
        json_put_rounded(json, "observed_mean", row->observed_mean);
        if (log->settings.priced) {
            json_put_shortest(json, "price", row->price);
            json_put_rounded(json, "value", row->value);
            json_put_flag(json, "on_frontier", row->on_frontier);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_findings(JsonWriter *json, const ScheduleLog *log, const Recommendation *result) {
    json_begin_array(json, "warnings");
    for (size_t index = 0; index < result->finding_count; index++) {
        json_put_string(json, NULL, result->findings[index].detail);
    }
    json_end_array(json);
    json_begin_array(json, "findings");
    for (size_t index = 0; index < result->finding_count; index++) {
        const Finding *const finding = &result->findings[index];
        json_begin_object(json, NULL);
        json_put_string(json, "type", FINDING_NAMES[finding->type]);
        write_arms(json, log, finding->arms, finding->arm_count);
        json_put_string(json, "detail", finding->detail);
        finding_write_words(json, finding);
        if (finding->round > 0) {
            json_put_count(json, "round", finding->round);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static double spent_through(const ScheduleLog *log, uint64_t last) {
    if (last == log->round_count) {
        return log->spent;
    }
    double spent = 0;
    for (size_t index = 0; index < last; index++) {
        spent += log->rounds[index].voided ? 0 : log->round_prices[index];
    }
    return spent;
}

static void write_comparisons(JsonWriter *json, const ScheduleLog *log, const Query *query,
                              const Recommendation *result) {
    if (query->has_good_enough) {
        json_begin_object(json, "good_enough");
        json_put_shortest(json, "gap", query->good_enough);
        json_put_flag(json, "found", result->good_enough.found);
        json_put_rounded(json, "probability", result->good_enough.chance);
        if (result->good_enough.has_cheaper) {
            json_begin_object(json, "cheaper");
            json_put_text(json, "arm", ids_get(&log->arm_ids, result->good_enough.cheaper));
            json_put_rounded(json, "probability", result->good_enough.cheaper_chance);
            json_end_object(json);
        }
        json_end_object(json);
    }
    if (query->has_versus && query->versus < log->arm_count) {
        json_begin_object(json, "versus");
        json_put_text(json, "arm", ids_get(&log->arm_ids, query->versus));
        json_put_rounded(json, "lead", result->versus.lead);
        json_put_rounded(json, "lower", result->versus.lower);
        json_put_rounded(json, "upper", result->versus.upper);
        json_put_rounded(json, "probability", result->versus.chance);
        json_end_object(json);
    }
}

static void write_bar(JsonWriter *json, const ScheduleLog *log, double threshold,
                      const BarCalls *bar) {
    json_begin_object(json, "threshold");
    json_put_shortest(json, "value", threshold);
    for (BarCall call = CALL_PASS; call < CALL_KINDS; call++) {
        json_put_count(json, BAR_CALL_NAMES[call], bar->counts[call]);
    }
    json_begin_array(json, "passing");
    for (uint32_t arm = 0; arm < bar->arm_count; arm++) {
        if (bar->arms[arm].call == CALL_PASS) {
            json_put_text(json, NULL, ids_get(&log->arm_ids, arm));
        }
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_checking(JsonWriter *json, const Checking *checking) {
    if (checking->tasks > 0) {
        json_begin_object(json, "checking");
        json_put_count(json, "tasks", checking->tasks);
        json_put_count(json, "checked", checking->checked);
        json_put_string(json, "next", checking->favours_checks ? "checks" : "trials");
        json_end_object(json);
    }
}

static void write_routing(JsonWriter *json, const Snapshot *snapshot, const Routing *routing) {
    json_begin_array(json, "groups");
    for (size_t index = 0; index < routing->count; index++) {
        const GroupPick *const row = &routing->picks[index];
        json_break_line(json);
        json_begin_object(json, NULL);
        json_put_string(json, "group", snapshot->rewards.groups.names[row->group]);
        json_put_text(json, "arm", ids_get(&snapshot->log->arm_ids, row->arm));
        json_put_rounded(json, "estimate", row->estimate);
        json_put_rounded(json, "probability_best", row->probability_best);
        json_put_rounded(json, "expected_regret", row->expected_regret);
        json_end_object(json);
    }
    json_end_array(json);
    json_put_rounded(json, "routing_gain", routing->gain);
}

static void write_verdict(JsonWriter *json, const Query *query, const Verdict *verdict) {
    if (!verdict->is_asked) {
        json_put_string(json, "verdict", NULL);
        return;
    }
    json_begin_object(json, "verdict");
    json_put_flag(json, "stop", verdict->stop);
    json_put_string(json, "reason", VERDICT_REASON_NAMES[verdict->reason]);
    json_put_rounded(json, "probability", verdict->probability);
    json_end_object(json);
    json_put_shortest(json, "confidence", verdict_confidence(query));
}

bool recommendation_write(Buffer *out, const Snapshot *snapshot, const Query *query,
                          const ReplyParts *parts, const Recommendation *result, Error *error) {
    const ScheduleLog *const log = snapshot->log;
    const bool is_cut = query->has_through && query->through < log->round_count;
    const uint64_t rounds = is_cut ? query->through : log->round_count;
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_put_text(&json, "arm",
                  result->selected_count == 0 ? text_of(NULL)
                                              : ids_get(&log->arm_ids, result->selected[0]));
    write_arms(&json, log, result->selected, result->selected_count);
    if (result->tied > 0) {
        json_put_count(&json, "tied", result->tied);
    }
    write_verdict(&json, query, &result->verdict);
    write_checking(&json, &result->checking);
    json_put_string(&json, "estimator", ESTIMATOR_NAMES[query->estimator]);
    json_put_string(&json, "goal", GOAL_NAMES[log->settings.goal]);
    json_put_count(&json, "feedback", result->feedback);
    if (result->observations > 0) {
        json_put_count(&json, "observations", result->observations);
    }
    if (result->failed > 0) {
        json_put_count(&json, "failed", result->failed);
    }
    json_put_count(&json, "rounds", rounds);
    if (query->since > 0) {
        json_put_count(&json, "since", query->since);
    }
    if (query->task_count > 0) {
        json_put_count(&json, "task_count", query->task_count);
    }
    const PaidAccount *const account = &snapshot->account;
    const double spent = account->is_given && !isnan(account->spent) && !query->has_through
                             ? account->spent
                         : log->settings.priced ? spent_through(log, rounds)
                                                : NAN;
    if (!isnan(spent)) {
        json_put_rounded(&json, "spent", spent);
    }
    if (log->settings.priced) {
        json_put_shortest(&json, "price_weight", result->price_weight);
    }
    json_put_rounded(&json, "probability_best", result->probability_best);
    if (!isnan(query->tolerance)) {
        json_put_rounded(&json, "probability_within", result->probability_within);
    }
    json_put_rounded(&json, "expected_regret", result->expected_regret);
    json_put_rounded(&json, "regret_bound", result->regret_bound);
    write_comparisons(&json, log, query, result);
    if (query->has_threshold) {
        write_bar(&json, log, query->threshold, &result->bar);
    }
    if (!revealed_write(&json, log, rounds, error)) {
        return false;
    }
    write_findings(&json, log, result);
    write_ranking(&json, log, query->top, parts->selection, result);
    if (query->by_group) {
        write_routing(&json, snapshot, &result->routing);
    }
    const RewardList *const rewards = &snapshot->rewards;
    if (parts->display) {
        display_write(&json, log, rewards, query, result, spent);
    }
    if (parts->checkpoints && !checkpoints_write(&json, log, rewards, query, result, error)) {
        return false;
    }
    json_end_object(&json);
    return true;
}

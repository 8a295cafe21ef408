#include "client/replay/report.h"
#include "client/terminal/files.h"
#include "common/json/json_write.h"

static const char *const FIGURE_NAMES[FIGURE_COUNT] = {
    [FIGURE_REGRET] = "regret",
    [FIGURE_UNANSWERED] = "unanswered",
    [FIGURE_EXPECTED_REGRET] = "expected_regret",
    [FIGURE_COVERAGE] = "coverage",
    [FIGURE_PICK_COVERAGE] = "pick_coverage",
    [FIGURE_ROUNDS] = "rounds_played",
    [FIGURE_SHORTLISTS] = "shortlists_revealed",
    [FIGURE_PICK_PRICE] = "pick_price",
    [FIGURE_GOOD_ENOUGH_FOUND] = "good_enough_found",
    [FIGURE_GOOD_ENOUGH_WRONG] = "good_enough_wrong",
    [FIGURE_CALLS_RIGHT] = "calls_right",
    [FIGURE_CALLS_WRONG] = "calls_wrong",
};

static void write_groups(JsonWriter *json, const Report *report) {
    json_begin_array(json, "groups");
    for (size_t index = 0; index < report->backtest->group_count; index++) {
        const PlayedGroup *const group = &report->backtest->groups[index];
        json_begin_object(json, NULL);
        json_put_text(json, "group", ids_get(report->group_names, group->group));
        json_put_count(json, "arms", group->arm_count);
        json_put_count(json, "tasks", group->task_count);
        json_put_rounded(json, "gap", group->gap);
        json_put_rounded(json, "history_only", group->history_only);
        if (report->set->prices != NULL) {
            json_put_rounded(json, "price_weight", group->price_weight);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_budget(JsonWriter *json, const Report *report, size_t method, size_t budget) {
    const Backtest *const backtest = report->backtest;
    json_begin_object(json, NULL);
    const double amount = report->spec->protocol.budgets[budget];
    const bool is_priced = report->set->prices != NULL;
    json_put_rounded(json, "rounds", is_priced ? round(amount / report->set->mean_price) : amount);
    json_put_rounded(json, "spend", is_priced ? amount : NAN);
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const Average average = backtest_average(backtest, method, budget, figure);
        json_put_rounded(json, FIGURE_NAMES[figure], average.mean);
        if (figure == FIGURE_REGRET) {
            json_put_rounded(json, "standard_error", average.error);
        }
    }
    json_begin_array(json, "group_regrets");
    for (size_t group = 0; group < backtest->group_count; group++) {
        const GroupMeans *const means = &backtest->methods[method].groups[group];
        json_put_rounded(json, NULL, means->figures[budget][FIGURE_REGRET].mean);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_stopping(JsonWriter *json, const MethodResult *result) {
    if (result->stopped.count == 0) {
        json_put_null(json, "stopping");
        return;
    }
    json_begin_object(json, "stopping");
    json_put_rounded(json, "runs", result->stopped.count);
    json_put_rounded(json, "stopped", result->stopped_at.count);
    json_put_rounded(json, "wrong",
                     round(1e6 * result->stopped_wrongly.mean * result->stopped_at.count) / 1e6);
    json_put_rounded(json, "mean_rounds", running_mean_value(&result->stopped_at));
    json_begin_array(json, "calibration");
    for (size_t index = 0; index < CALIBRATION_BINS; index++) {
        const CalibrationBin *const bin = &result->bins[index];
        json_begin_object(json, NULL);
        json_put_rounded(json, "from", CALIBRATION_EDGES[index]);
        json_put_rounded(json, "to", CALIBRATION_EDGES[index + 1]);
        json_put_rounded(json, "looks", bin->looks);
        json_put_rounded(json, "claimed", bin->looks > 0 ? bin->claimed / bin->looks : NAN);
        json_put_rounded(json, "within", bin->looks > 0 ? bin->within / bin->looks : NAN);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_method(JsonWriter *json, const Report *report, size_t index) {
    const ReplayMethod *const method = &report->spec->methods[index];
    json_begin_object(json, NULL);
    json_put_string(json, "schedule", SCHEDULE_NAMES[method->schedule]);
    json_put_string(json, "estimator", ESTIMATOR_NAMES[method->estimator]);
    json_put_count(json, "arms_per_task", report->backtest->methods[index].arms_per_task);
    if (method->shortlists == SHORTLISTS_UNLIMITED) {
        json_put_string(json, "shortlists", "unlimited");
    } else {
        json_put_count(json, "shortlists", method->shortlists);
    }
    if (report->set->prices != NULL) {
        json_put_string(json, "sampler_weight", SAMPLER_WEIGHT_NAMES[method->sampler_weight]);
    }
    json_begin_array(json, "budgets");
    for (size_t budget = 0; budget < report->spec->protocol.budget_count; budget++) {
        write_budget(json, report, index, budget);
    }
    json_end_array(json);
    write_stopping(json, &report->backtest->methods[index]);
    json_end_object(json);
}

bool report_json(const Report *report, Error *error) {
    const BacktestSpec *const spec = report->spec;
    Buffer out = {0};
    JsonWriter json = json_writer(&out);
    json_begin_object(&json, NULL);
    json_put_count(&json, "arms", report->set->scores->arm_count);
    json_put_count(&json, "tasks", report->set->scores->task_count);
    json_put_count(&json, "repeats", spec->repeats);
    json_put_count(&json, "seed", spec->protocol.seed);
    json_put_string(&json, "goal", GOAL_NAMES[report->set->goal]);
    json_put_string(&json, "history", HISTORY_USE_NAMES[spec->protocol.history]);
    json_put_rounded(&json, "tolerance", spec->protocol.tolerance);
    json_put_rounded(&json, "confidence", spec->protocol.confidence);
    json_put_flag(&json, "finite", spec->protocol.is_finite);
    json_put_rounded(&json, "mean_price",
                     report->set->prices == NULL ? NAN : report->set->mean_price);
    json_put_rounded(&json, "good_enough", spec->protocol.good_enough);
    json_put_rounded(&json, "threshold",
                     spec->protocol.has_threshold ? spec->protocol.threshold : NAN);
    json_put_rounded(&json, "history_only", backtest_history_only(report->backtest));
    write_groups(&json, report);
    json_begin_array(&json, "methods");
    for (size_t method = 0; method < spec->method_count; method++) {
        write_method(&json, report, method);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
    const bool ok = buffer_ok(&out, error) && file_write("-", buffer_text(&out), error);
    buffer_free(&out);
    return ok;
}

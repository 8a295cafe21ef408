#include "client/replay/report.h"

#include "client/replay/plot.h"
#include "client/terminal/files.h"
#include "client/terminal/terminal.h"
#include "common/base/memory.h"

#include <inttypes.h>
#include <stdarg.h>

_Static_assert((int)MAX_BUDGETS <= (int)PLOT_MAX_POINTS, "every budget is a point of the plot");

static const char HISTORY_ONLY[] = "history only, no feedback";

static const struct {
    Figure figure;
    const char *title;
} TABLES[] = {
    {FIGURE_REGRET, "Regret ± standard error"},
    {FIGURE_UNANSWERED, "Runs without a pick, counted as regret 1"},
    {FIGURE_COVERAGE, "90% intervals that held the true mean"},
    {FIGURE_SHORTLISTS, "Shortlists that the platform saw, on average"},
    {FIGURE_ROUNDS, "Rounds played, on average"},
    {FIGURE_PICK_PRICE, "Price of the pick, on average"},
    {FIGURE_GOOD_ENOUGH_FOUND, "Runs that found an arm good enough"},
    {FIGURE_GOOD_ENOUGH_WRONG, "Runs that found one, and were wrong"},
    {FIGURE_CALLS_RIGHT, "Arms that rightly passed or failed, on average"},
    {FIGURE_CALLS_WRONG, "Arms that wrongly passed or failed, on average"},
};

typedef struct {
    char text[PLOT_LABEL_BYTES];
} Label;

__attribute__((format(printf, 2, 3))) static void label_add(Label *label, const char *format, ...) {
    const size_t size = strlen(label->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label->text + size, sizeof label->text - size, format, arguments);
    va_end(arguments);
}

static Label label_of(const Report *report, size_t index) {
    const ReplayMethod *const methods = report->spec->methods;
    const ReplayMethod *const method = &methods[index];
    Label label = {0};
    label_add(&label, "%s + %s", SCHEDULE_NAMES[method->schedule],
              ESTIMATOR_NAMES[method->estimator]);
    if (method->arms_per_task > 1) {
        label_add(&label, ", %zu a task", method->arms_per_task);
    }
    if (method->sampler_weight != WEIGHT_TOLD) {
        label_add(&label, ", weight %s", SAMPLER_WEIGHT_NAMES[method->sampler_weight]);
    }
    if (method->shortlists == SHORTLISTS_UNLIMITED) {
        label_add(&label, ", unlimited shortlists");
    } else if (method->shortlists > 0) {
        label_add(&label, ", %" PRIu64 " shortlist%s", method->shortlists,
                  method->shortlists == 1 ? "" : "s");
    } else if (index + 1 < report->spec->method_count && methods[index + 1].shortlists > 0) {
        label_add(&label, ", oblivious");
    }
    return label;
}

static bool has_figure(const Report *report, size_t method, Figure figure) {
    bool found = false;
    for (size_t budget = 0; budget < report->spec->protocol.budget_count; budget++) {
        const double mean = backtest_average(report->backtest, method, budget, figure).mean;
        found =
            found ||
            (figure == FIGURE_UNANSWERED || figure == FIGURE_SHORTLISTS ? mean > 0 : !isnan(mean));
    }
    return found;
}

static void add_figure_row(const Report *report, size_t method, Figure figure, TextGrid *grid) {
    text_grid_text(grid, text_of(label_of(report, method).text));
    for (size_t budget = 0; budget < report->spec->protocol.budget_count; budget++) {
        const Average average = backtest_average(report->backtest, method, budget, figure);
        if (isnan(average.mean)) {
            text_grid_printf(grid, "-");
        } else if (figure == FIGURE_REGRET) {
            text_grid_printf(grid, "%.3f ± %.3f", average.mean, average.error);
        } else if (figure == FIGURE_CALLS_RIGHT || figure == FIGURE_CALLS_WRONG) {
            text_grid_printf(grid, "%.1f", average.mean);
        } else if (figure == FIGURE_ROUNDS || figure == FIGURE_SHORTLISTS ||
                   figure == FIGURE_PICK_PRICE) {
            text_grid_printf(grid, "%.*g", plot_digits(average.mean), average.mean);
        } else {
            text_grid_printf(grid, "%.0f%%", 100 * average.mean);
        }
    }
}

/* Prints nothing where no method has the figure. */
static bool print_figure(const Report *report, Figure figure, const char *title, Error *error) {
    const Protocol *const protocol = &report->spec->protocol;
    char alignment[MAX_BUDGETS + 2] = "l";
    memset(alignment + 1, 'r', protocol->budget_count);
    TextGrid grid = {.alignment = alignment};
    text_grid_headings(&grid, report->set->prices == NULL ? "after rounds" : "after spending");
    for (size_t budget = 0; budget < protocol->budget_count; budget++) {
        text_grid_printf(&grid, "%.*g", plot_digits(protocol->budgets[budget]),
                         protocol->budgets[budget]);
    }
    bool any = false;
    for (size_t method = 0; method < report->spec->method_count; method++) {
        if (has_figure(report, method, figure)) {
            add_figure_row(report, method, figure, &grid);
            any = true;
        }
    }
    if (!any) {
        text_grid_free(&grid);
        return true;
    }
    if (figure == FIGURE_REGRET) {
        text_grid_headings(&grid, HISTORY_ONLY);
        for (size_t budget = 0; budget < protocol->budget_count; budget++) {
            text_grid_printf(&grid, "%.3f ± 0.000", backtest_history_only(report->backtest));
        }
    }
    printf("\n%s\n", title);
    return text_grid_print(&grid, error);
}

static bool print_stopping(const Report *report, size_t method, Error *error) {
    const MethodResult *const result = &report->backtest->methods[method];
    if (result->stopped.count == 0) {
        return true;
    }
    const Protocol *const protocol = &report->spec->protocol;
    if (protocol->has_threshold) {
        printf("\n%s: are the arms on their likelier side of %g?\n", label_of(report, method).text,
               protocol->threshold);
    } else {
        printf("\n%s: is the pick within %g of the best?\n", label_of(report, method).text,
               isnan(protocol->good_enough) ? protocol->tolerance : protocol->good_enough);
    }
    TextGrid grid = {.alignment = "lrrr"};
    text_grid_headings(&grid, "chance\tlooks\tclaimed\ttrue");
    for (size_t index = 0; index < CALIBRATION_BINS; index++) {
        const CalibrationBin *const bin = &result->bins[index];
        if (bin->looks > 0) {
            text_grid_printf(&grid, "%.2f to %.2f", CALIBRATION_EDGES[index],
                             CALIBRATION_EDGES[index + 1]);
            text_grid_printf(&grid, "%.0f", bin->looks);
            text_grid_printf(&grid, "%.1f%%", 100 * bin->claimed / bin->looks);
            text_grid_printf(&grid, "%.1f%%", 100 * bin->within / bin->looks);
        }
    }
    if (!text_grid_print(&grid, error)) {
        return false;
    }
    printf("At a confidence of %g, the verdict was to stop in %.0f of %.0f runs",
           protocol->confidence, result->stopped_at.count, result->stopped.count);
    if (result->stopped_at.count > 0) {
        printf(", after %.0f trials on average.\nStopping then was wrong in %.1f%% of %s",
               result->stopped_at.mean, 100 * result->stopped_wrongly.mean,
               protocol->has_threshold ? "their arms" : "those");
    }
    puts(".");
    return true;
}

bool report_tables(const Report *report, Error *error) {
    const Backtest *const backtest = report->backtest;
    printf("%zu arms, %zu tasks, %zu group%s, %zu repeats a group, history %s.\n",
           report->set->scores->arm_count, report->set->scores->task_count, backtest->group_count,
           backtest->group_count == 1 ? "" : "s", report->spec->repeats,
           HISTORY_USE_NAMES[report->spec->protocol.history]);
    RunningMean gap = {0};
    RunningMean weight = {0};
    for (size_t group = 0; group < backtest->group_count; group++) {
        running_mean_add(&gap, backtest->groups[group].gap);
        running_mean_add(&weight, backtest->groups[group].price_weight);
    }
    printf(
        "Regret is 0 for the best arm, and 1 for an average arm, which scores about %.3g worse.\n",
        gap.mean);
    if (weight.mean > 0) {
        printf("It counts the value lost, with one unit of price worth %s%.3g in score.\n",
               report->set->weight_is_relative ? "about " : "", weight.mean);
    }
    if (report->spec->protocol.is_finite) {
        puts("The tasks are a fixed benchmark: no arm gets one twice.");
    }
    const bool rounds_vary = report->set->prices != NULL || report->spec->protocol.max_pulls > 0;
    bool ok = true;
    for (size_t table = 0; ok && table < COUNT_OF(TABLES); table++) {
        ok = (TABLES[table].figure == FIGURE_ROUNDS && !rounds_vary) ||
             print_figure(report, TABLES[table].figure, TABLES[table].title, error);
    }
    for (size_t method = 0; ok && method < report->spec->method_count; method++) {
        ok = print_stopping(report, method, error);
    }
    return ok;
}

bool report_plot(const Report *report, const char *path, Error *error) {
    const BacktestSpec *const spec = report->spec;
    Series *const series = memory_new(spec->method_count + 1, sizeof *series, error);
    if (series == NULL) {
        return false;
    }
    const bool is_priced = report->set->prices != NULL;
    Plot plot = {.title = is_priced ? "Regret against spend, with one standard error"
                                    : "Regret against rounds, with one standard error",
                 .x_label = is_priced ? "spend" : "rounds",
                 .y_label = "regret (0 the best arm, 1 an average one)",
                 .point_count = spec->protocol.budget_count,
                 .series_count = spec->method_count + 1,
                 .series = series};
    Series *const history = &series[spec->method_count];
    history->is_reference = true;
    memcpy(history->label, HISTORY_ONLY, sizeof HISTORY_ONLY);
    for (size_t budget = 0; budget < plot.point_count; budget++) {
        plot.x[budget] = spec->protocol.budgets[budget];
        history->values[budget] = backtest_history_only(report->backtest);
    }
    for (size_t method = 0; method < spec->method_count; method++) {
        memcpy(series[method].label, label_of(report, method).text, PLOT_LABEL_BYTES);
        for (size_t budget = 0; budget < plot.point_count; budget++) {
            const Average regret =
                backtest_average(report->backtest, method, budget, FIGURE_REGRET);
            series[method].values[budget] = regret.mean;
            series[method].errors[budget] = regret.error;
        }
    }
    Buffer svg = {0};
    plot_write(&plot, &svg);
    const bool ok = buffer_ok(&svg, error) && file_write(path, buffer_text(&svg), error);
    buffer_free(&svg);
    free(series);
    return ok;
}

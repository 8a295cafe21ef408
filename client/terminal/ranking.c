#include "client/terminal/ranking.h"

#include "client/http/reply.h"
#include "common/base/memory.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_DECIMALS = 9,
    MOST_CONTENDERS = 10,
    /* An arm further than this many spans behind does not decide the digits. */
    CONTENDER_REACH = 20
};

typedef enum {
    STYLE_PLAIN,
    STYLE_SCORE,
    STYLE_INTERVAL,
    STYLE_PERCENT,
    STYLE_PRICE,
    STYLE_MARK
} Style;

typedef struct {
    const char *member;
    const char *heading;
    Style style;
} Column;

static const Column COLUMNS[] = {
    {"arm", "arm", STYLE_PLAIN},
    {"estimate", "estimate", STYLE_SCORE},
    {"lower", "90% interval", STYLE_INTERVAL},
    {"price", "price", STYLE_PRICE},
    {"value", "value", STYLE_SCORE},
    {"on_frontier", "frontier", STYLE_MARK},
    {"probability_best", "P(best)", STYLE_PERCENT},
    {"probability_selected", "P(selected)", STYLE_PERCENT},
    {"pulls", "pulls", STYLE_PLAIN},
    {"observed_mean", "observed", STYLE_SCORE},
};

typedef struct {
    char text[48];
} OldFigure;

static const char *string_at(const json_t *array, size_t index) {
    const char *const string = json_string_value(json_array_get(array, index));
    return string == NULL ? "" : string;
}

void paragraph_write(Buffer *out, const json_t *paragraph) {
    for (size_t index = 0; index < json_array_size(paragraph); index++) {
        const json_t *const part = json_array_get(paragraph, index);
        buffer_printf(out, "%s%s%s", string_at(paragraph, index), reply_string(part, "arm"),
                      reply_string(part, "figure"));
    }
}

double ranking_span(const json_t *ranking) {
    const json_t *const leader = json_array_get(ranking, 0);
    const double first = reply_number(leader, "estimate");
    double low = fmin(first, reply_number(leader, "lower"));
    double high = fmax(first, reply_number(leader, "upper"));
    for (size_t i = 1; i < json_array_size(ranking) && i < MOST_CONTENDERS; i++) {
        const double estimate = reply_number(json_array_get(ranking, i), "estimate");
        const double reach = i == 1 ? fmax(high - low, fabs(first)) : high - low;
        if (fabs(estimate - first) <= CONTENDER_REACH * reach) {
            low = fmin(low, estimate);
            high = fmax(high, estimate);
        }
    }
    return high - low > 1e-12 * fabs(high) ? high - low : fabs(first);
}

static OldFigure figure_of(const json_t *object, const char *member, int decimals) {
    const double value = reply_number(object, member);
    OldFigure figure = {"-"};
    if (isfinite(value)) {
        const bool fits = decimals <= MOST_DECIMALS && fabs(value) < 1e15;
        snprintf(figure.text, sizeof figure.text, fits ? "%.*f" : "%.*g", fits ? decimals : 6,
                 value);
    }
    return figure;
}

static bool has_values(const json_t *ranking, const char *member) {
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        const json_t *const value = json_object_get(json_array_get(ranking, i), member);
        if (value != NULL && !json_is_null(value)) {
            return true;
        }
    }
    return false;
}

static void add_cell(TextGrid *grid, const json_t *row, const Column *column, int decimals) {
    const json_t *const value = json_object_get(row, column->member);
    if (column->style == STYLE_MARK) {
        text_grid_printf(grid, "%s", json_is_true(value) ? "yes" : "");
    } else if (column->style == STYLE_PRICE) {
        text_grid_printf(grid, "%.6g", json_number_value(value));
    } else if (column->style == STYLE_PLAIN || !json_is_number(value)) {
        reply_add_cell(grid, value);
    } else if (column->style == STYLE_PERCENT) {
        text_grid_printf(grid, "%s", percent_of(json_number_value(value)).text);
    } else if (column->style == STYLE_SCORE) {
        text_grid_printf(grid, "%s", figure_of(row, column->member, decimals).text);
    } else {
        text_grid_printf(grid, "%s to %s", figure_of(row, "lower", decimals).text,
                         figure_of(row, "upper", decimals).text);
    }
}

static bool print_table(const json_t *recommendation, int decimals, Error *error) {
    const json_t *const ranking = json_object_get(recommendation, "ranking");
    const bool weighs_price = reply_number(recommendation, "price_weight") > 0;
    const Column *shown[COUNT_OF(COLUMNS)];
    char alignment[COUNT_OF(COLUMNS) + 1] = "";
    TextGrid grid = {.alignment = alignment, .shortens_first = true};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const bool repeats = !weighs_price && strcmp(COLUMNS[i].member, "value") == 0;
        if (i == 0 || (has_values(ranking, COLUMNS[i].member) && !repeats)) {
            alignment[count] = i == 0 ? 'l' : 'r';
            shown[count++] = &COLUMNS[i];
            text_grid_headings(&grid, COLUMNS[i].heading);
        }
    }
    for (size_t row = 0; row < json_array_size(ranking); row++) {
        for (size_t i = 0; i < count; i++) {
            add_cell(&grid, json_array_get(ranking, row), shown[i], decimals);
        }
    }
    return text_grid_print(&grid, error);
}

static void print_pick(const json_t *recommendation) {
    const json_t *const arms = json_object_get(recommendation, "arms");
    if (*reply_string(recommendation, "arm") == '\0') {
        terminal_line("No recommendation yet.");
    } else if (json_array_size(arms) <= 1) {
        terminal_line("Recommended: %s", reply_string(recommendation, "arm"));
    } else {
        terminal_line("Recommended:");
        for (size_t i = 0; i < json_array_size(arms); i++) {
            const char *const arm = json_string_value(json_array_get(arms, i));
            terminal_line("  %s", arm == NULL ? "" : arm);
        }
    }
    const uint64_t tied = reply_count(recommendation, "tied");
    if (tied > 0) {
        terminal_line("That is a tie with %" PRIu64 " other arm%s.", tied, plural(tied));
    }
}

static void print_confidence(const json_t *recommendation, int decimals) {
    static const Column FACTS[] = {
        {"probability_best", "Chance that it is the best", STYLE_PERCENT},
        {"probability_within", "Chance that it is within the tolerance", STYLE_PERCENT},
        {"expected_regret", "Expected regret", STYLE_SCORE},
        {"regret_bound", "Regret bound", STYLE_SCORE},
    };
    const bool is_set = json_array_size(json_object_get(recommendation, "arms")) > 1;
    for (const Column *fact = is_set ? FACTS + 1 : FACTS; fact < FACTS + COUNT_OF(FACTS); fact++) {
        const double value = reply_number(recommendation, fact->member);
        if (!isnan(value)) {
            terminal_line("%s: %s", fact->heading,
                          fact->style == STYLE_PERCENT
                              ? percent_of(value).text
                              : figure_of(recommendation, fact->member, decimals).text);
        }
    }
}

static void print_comparisons(const json_t *recommendation, int decimals) {
    const json_t *const enough = json_object_get(recommendation, "good_enough");
    if (json_is_true(json_object_get(enough, "found"))) {
        terminal_line("It is the cheapest arm that is probably within %g of the best: %s",
                      reply_number(enough, "gap"),
                      percent_of(reply_number(enough, "probability")).text);
    }
    const json_t *const versus = json_object_get(recommendation, "versus");
    if (!isnan(reply_number(versus, "lead"))) {
        terminal_line("Lead over %s: %s (%s to %s); chance that it is ahead: %s",
                      reply_string(versus, "arm"), figure_of(versus, "lead", decimals).text,
                      figure_of(versus, "lower", decimals).text,
                      figure_of(versus, "upper", decimals).text,
                      percent_of(reply_number(versus, "probability")).text);
    }
}

static void print_basis(const json_t *recommendation) {
    const uint64_t observed = reply_count(recommendation, "observations");
    const uint64_t rewards = reply_count(recommendation, "feedback") - observed;
    const uint64_t rounds = reply_count(recommendation, "rounds");
    const uint64_t since = reply_count(recommendation, "since");
    char span[96];
    if (since > 0) {
        snprintf(span, sizeof span, "since round %" PRIu64 " of %" PRIu64, since, rounds);
    } else if (observed > 0) {
        snprintf(span, sizeof span, "in %" PRIu64 " round%s and %" PRIu64 " observation%s", rounds,
                 plural(rounds), observed, plural(observed));
    } else {
        snprintf(span, sizeof span, "in %" PRIu64 " round%s", rounds, plural(rounds));
    }
    const bool minimizes = strcmp(reply_string(recommendation, "goal"), "minimize") == 0;
    terminal_line("From %" PRIu64 " reward%s %s, by the estimator %s%s.", rewards, plural(rewards),
                  span, reply_string(recommendation, "estimator"),
                  minimizes ? "; lower is better" : "");
    if (reply_count(recommendation, "task_count") > 0) {
        terminal_line("The estimates are of each arm's mean over %" PRIu64 " fixed tasks.",
                      reply_count(recommendation, "task_count"));
    }
    if (reply_number(recommendation, "price_weight") > 0) {
        terminal_line("Best means best value: the estimate %s %g times the price.",
                      minimizes ? "plus" : "less", reply_number(recommendation, "price_weight"));
    }
    if (!isnan(reply_number(recommendation, "spent"))) {
        terminal_line("Spent: %.6g", reply_number(recommendation, "spent"));
    }
    const uint64_t lists = reply_count(json_object_get(recommendation, "revealed"), "shortlists");
    if (lists > 0) {
        terminal_line("The platform has seen %" PRIu64 " shortlist%s.", lists, plural(lists));
    }
}

bool ranking_print(const json_t *recommendation, Error *error) {
    const json_t *const ranking = json_object_get(recommendation, "ranking");
    const int decimals = decimals_for_span(ranking_span(ranking));
    print_pick(recommendation);
    print_confidence(recommendation, decimals);
    print_comparisons(recommendation, decimals);
    print_basis(recommendation);
    if (json_array_size(ranking) > 0) {
        putchar('\n');
        if (!print_table(recommendation, decimals, error)) {
            return false;
        }
    }
    const json_t *const warnings = json_object_get(recommendation, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *const warning = json_string_value(json_array_get(warnings, i));
        fputs(i == 0 ? "\n" : "", stdout);
        terminal_line("Warning: %s", warning == NULL ? "see --json" : warning);
    }
    return true;
}

#include "server/recommender/display/cells.h"

#include "common/estimate/verdict/bar.h"

#include <math.h>
#include <stdio.h>

typedef enum {
    COLUMN_ESTIMATE,
    COLUMN_RANGE,
    COLUMN_PRICE,
    COLUMN_VALUE,
    COLUMN_BEST,
    COLUMN_SELECTED,
    COLUMN_ABOVE,
    COLUMN_CALL,
    COLUMN_SCORES,
    COLUMN_FAILED,
    COLUMN_AVERAGE,
    RANKING_COLUMN_COUNT
} RankingColumn;

static const struct {
    const char *name;
    const char *heading;
} COLUMNS[] = {
    [COLUMN_ESTIMATE] = {"estimate", "Estimate"},
    [COLUMN_RANGE] = {"range", "90% range"},
    [COLUMN_PRICE] = {"price", "Price"},
    [COLUMN_VALUE] = {"value", "Value"},
    [COLUMN_BEST] = {"probability_best", "Chance best"},
    [COLUMN_SELECTED] = {"probability_selected", "Chance among best"},
    [COLUMN_ABOVE] = {"probability_above", "Chance to pass"},
    [COLUMN_CALL] = {"call", "Call"},
    [COLUMN_SCORES] = {"pulls", "Scores"},
    [COLUMN_FAILED] = {"failed", "Failed"},
    [COLUMN_AVERAGE] = {"observed_mean", "Average seen"},
};

static bool has_column(const Shown *shown, RankingColumn column) {
    const Recommendation *const answer = shown->answer;
    const bool has_bar = shown->query->has_threshold;
    const bool has_chances = !isnan(answer->probability_best) && !has_bar;
    switch (column) {
    case COLUMN_PRICE:
        return shown->log->settings.priced;
    case COLUMN_VALUE:
        return answer->price_weight > 0;
    case COLUMN_BEST:
        return answer->selected_count == 1 && has_chances;
    case COLUMN_SELECTED:
        return answer->selected_count > 1 && !has_bar &&
               !isnan(answer->ranking[0].probability_selected);
    case COLUMN_ABOVE:
    case COLUMN_CALL:
        return has_bar;
    case COLUMN_FAILED:
        return answer->failed > 0;
    default:
        return true;
    }
}

static FigureText figure_in(const Shown *shown, const RankedArm *row, RankingColumn column) {
    switch (column) {
    case COLUMN_PRICE:
        return shown_price(shown, row->price);
    case COLUMN_VALUE:
        return shown_score(shown, row->value);
    case COLUMN_BEST:
        return percent_of(row->probability_best);
    case COLUMN_SELECTED:
        return percent_of(row->probability_selected);
    case COLUMN_ABOVE:
        return percent_of(shown->answer->bar.arms[row->arm].chance);
    case COLUMN_SCORES:
        return figure_of_count(row->reward_count);
    case COLUMN_FAILED:
        return figure_of_count(row->failed_count);
    case COLUMN_AVERAGE:
        return shown_score(shown, row->observed_mean);
    case COLUMN_RANGE:
        return shown_score(shown, row->lower);
    default:
        return shown_score(shown, row->estimate);
    }
}

static void write_cells(JsonWriter *json, const char *key, const Shown *shown,
                        const RankedArm *row) {
    json_begin_array(json, key);
    for (RankingColumn column = 0; column < RANKING_COLUMN_COUNT; column++) {
        if (!has_column(shown, column)) {
            continue;
        }
        const FigureText figure = figure_in(shown, row, column);
        if (column == COLUMN_RANGE && isfinite(row->lower)) {
            char range[2 * sizeof figure + sizeof " to "];
            snprintf(range, sizeof range, "%s to %s", figure.text,
                     shown_score(shown, row->upper).text);
            json_put_string(json, NULL, range);
        } else if (column == COLUMN_CALL) {
            json_put_string(json, NULL, BAR_CALL_NAMES[shown->answer->bar.arms[row->arm].call]);
        } else {
            json_put_string(json, NULL, figure.text);
        }
    }
    json_end_array(json);
}

void cells_write_ranking(JsonWriter *json, const Shown *shown, size_t top) {
    json_begin_array(json, "columns");
    for (RankingColumn column = 0; column < RANKING_COLUMN_COUNT; column++) {
        if (has_column(shown, column)) {
            json_begin_object(json, NULL);
            json_put_string(json, "name", COLUMNS[column].name);
            json_put_string(json, "heading", COLUMNS[column].heading);
            json_end_object(json);
        }
    }
    json_end_array(json);
    json_begin_array(json, "rows");
    for (size_t place = 0; place < shown->answer->ranking_count; place++) {
        if (is_among_top(shown->answer, place, top)) {
            write_cells(json, NULL, shown, &shown->answer->ranking[place]);
        }
    }
    json_end_array(json);
}

void cells_write_frontier(JsonWriter *json, const Shown *shown) {
    json_begin_array(json, "frontier");
    for (size_t place = 0; place < shown->answer->ranking_count; place++) {
        const RankedArm *const row = &shown->answer->ranking[place];
        if (row->on_frontier && isfinite(row->estimate)) {
            json_begin_object(json, NULL);
            json_put_string(json, "arm", shown_id(shown, row->arm));
            json_put_shortest(json, "price", row->price);
            json_put_rounded(json, "estimate", row->estimate);
            json_put_rounded(json, "lower", row->lower);
            json_put_rounded(json, "upper", row->upper);
            write_cells(json, "cells", shown, row);
            json_end_object(json);
        }
    }
    json_end_array(json);
}

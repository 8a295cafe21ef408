#include "client/terminal/ranking.h"

#include "client/http/reply.h"
#include "common/base/memory.h"

enum {
    MOST_COLUMNS = 16
};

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

/* `lead` goes before a passage that has anything to say. */
static bool print_passage(const json_t *display, const char *name, const char *lead, Error *error) {
    const json_t *const passage = json_object_get(display, name);
    Buffer line = {0};
    for (size_t index = 0; index < json_array_size(passage) && !line.failed; index++) {
        fputs(index == 0 ? lead : "", stdout);
        buffer_truncate(&line, 0);
        paragraph_write(&line, json_array_get(passage, index));
        terminal_line("%s", buffer_text(&line).data);
    }
    const bool ok = buffer_ok(&line, error);
    buffer_free(&line);
    return ok;
}

static void print_picks(const json_t *picks) {
    if (json_array_size(picks) == 1) {
        terminal_line("Recommended: %s", string_at(picks, 0));
    } else if (json_array_size(picks) > 1) {
        terminal_line("Recommended:");
        for (size_t index = 0; index < json_array_size(picks); index++) {
            terminal_line("  %s", string_at(picks, index));
        }
    }
}

static bool print_table(const json_t *ranking, const json_t *display, Error *error) {
    if (json_array_size(ranking) == 0) {
        return true;
    }
    const json_t *const columns = json_object_get(display, "columns");
    const size_t count = json_array_size(columns) < MOST_COLUMNS ? json_array_size(columns) : 0;
    const bool is_priced = json_array_size(json_object_get(display, "frontier")) > 0;
    char alignment[MOST_COLUMNS + 2] = "l";
    memset(alignment + 1, 'r', count + is_priced);
    TextGrid grid = {.alignment = alignment, .shortens_first = true};
    text_grid_headings(&grid, "Arm");
    for (size_t column = 0; column < count; column++) {
        text_grid_printf(&grid, "%s", reply_string(json_array_get(columns, column), "heading"));
    }
    if (is_priced) {
        text_grid_headings(&grid, "Frontier");
    }
    for (size_t place = 0; place < json_array_size(ranking); place++) {
        const json_t *const row = json_array_get(ranking, place);
        const json_t *const cells = json_array_get(json_object_get(display, "rows"), place);
        text_grid_printf(&grid, "%s", reply_string(row, "arm"));
        for (size_t column = 0; column < count; column++) {
            text_grid_printf(&grid, "%s", string_at(cells, column));
        }
        if (is_priced) {
            text_grid_printf(&grid, "%s",
                             json_is_true(json_object_get(row, "on_frontier")) ? "yes" : "");
        }
    }
    putchar('\n');
    return text_grid_print(&grid, error);
}

/* The table comes only where it was asked for. */
static bool print_groups(const json_t *recommendation, const json_t *groups, Error *error) {
    const json_t *const rows = json_object_get(groups, "rows");
    if (!print_passage(groups, "summary", "\n", error)) {
        return false;
    }
    if (json_array_size(json_object_get(recommendation, "groups")) == 0) {
        return true;
    }
    static const char *const COLUMNS[][2] = {{"group", "Group"},
                                             {"arm", "Arm"},
                                             {"estimate", "Estimate"},
                                             {"chance", "Chance it is the best"}};
    TextGrid grid = {.alignment = "llrr", .shortens_first = true};
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++) {
        text_grid_printf(&grid, "%s", COLUMNS[column][1]);
    }
    for (size_t index = 0; index < json_array_size(rows); index++) {
        for (size_t column = 0; column < COUNT_OF(COLUMNS); column++) {
            text_grid_printf(&grid, "%s",
                             reply_string(json_array_get(rows, index), COLUMNS[column][0]));
        }
    }
    putchar('\n');
    return text_grid_print(&grid, error);
}

static void print_advice(const json_t *advice) {
    char flag[64];
    snprintf(flag, sizeof flag, "%s", reply_string(advice, "parameter"));
    for (char *gap = flag; (gap = strchr(gap, '_')) != NULL;) {
        *gap = '-';
    }
    const char *const value = reply_string(advice, "value");
    const bool is_bare = strcmp(value, "true") == 0;
    terminal_line("  %s: blindpick recommend --%s%s%s", reply_string(advice, "text"), flag,
                  is_bare ? "" : " ", is_bare ? "" : value);
}

static void print_findings(const json_t *findings) {
    for (size_t index = 0; index < json_array_size(findings); index++) {
        const json_t *const finding = json_array_get(findings, index);
        fputs(index == 0 ? "\nFindings:\n" : "", stdout);
        terminal_line("%s. %s", reply_string(finding, "title"), reply_string(finding, "detail"));
        if (json_object_get(finding, "advice") != NULL) {
            print_advice(json_object_get(finding, "advice"));
        }
    }
}

bool ranking_print_decision(const json_t *recommendation, Error *error) {
    const json_t *const display = json_object_get(recommendation, "display");
    return print_passage(display, "pick", "", error) &&
           print_passage(display, "verdict", "\n", error) &&
           print_passage(display, "stakes", "", error);
}

bool ranking_print(const json_t *recommendation, Error *error) {
    const json_t *const display = json_object_get(recommendation, "display");
    print_picks(json_object_get(display, "picks"));
    if (!ranking_print_decision(recommendation, error) ||
        !print_passage(display, "versus", "\n", error) ||
        !print_table(json_object_get(recommendation, "ranking"), display, error) ||
        !print_groups(recommendation, json_object_get(display, "groups"), error) ||
        !print_passage(display, "basis", "\n", error) ||
        !print_passage(display, "failures", "", error)) {
        return false;
    }
    if (*reply_string(display, "spent") != '\0') {
        terminal_line("Spent: %s", reply_string(display, "spent"));
    }
    print_findings(json_object_get(recommendation, "findings"));
    return true;
}

bool ranking_print_passing(const json_t *recommendation, Error *error) {
    const json_t *const passing =
        json_object_get(json_object_get(recommendation, "threshold"), "passing");
    for (size_t index = 0; index < json_array_size(passing); index++) {
        terminal_line("%s", json_string_value(json_array_get(passing, index)));
    }
    return passing != NULL || FAIL(error, ERROR_INVALID, "--passing needs --threshold");
}

void ranking_print_revealed(const json_t *recommendation) {
    const uint64_t lists = reply_count(json_object_get(recommendation, "revealed"), "shortlists");
    if (lists > 0) {
        putchar('\n');
        terminal_line("The platform was given %s shortlist%s.", figure_of_count(lists).text,
                      plural(lists));
    }
}

#include "server/recommender/feedback/feedback_csv.h"

#include "common/estimate/summary/reward.h"
#include "common/json/number.h"
#include "common/table/cells/csv_write.h"

const char *const FEEDBACK_STATUSES[FEEDBACK_STATUS_COUNT + 1] = {[FEEDBACK_COUNTED] = "counted",
                                                                  [FEEDBACK_HELD] = "held",
                                                                  [FEEDBACK_REJECTED] = "rejected",
                                                                  [FEEDBACK_VOIDED] = "voided",
                                                                  [FEEDBACK_OBSERVED] = "observed"};

bool feedback_csv_style(const Dialect *dialect, bool has_mark, CsvStyle *style, Error *error) {
    if (!dialect_read(dialect, &style->separator, &style->decimal, error)) {
        return false;
    }
    style->separator = (char)(style->separator == 0 ? ',' : style->separator);
    style->decimal = (char)(style->decimal == 0 ? '.' : style->decimal);
    style->has_mark = has_mark;
    return style->separator != ' ' ||
           table_options_refuse("an export's {separator} is comma, semicolon, tab or pipe", error);
}

void feedback_csv_header(Buffer *out, const CsvStyle *style) {
    static const char *const NAMES[] = {"task",   "arm",    "reward", "reward_status",
                                        "reason", "failed", "answer", "group"};
    const bool are_shown[] = {
        true, true, true, true, true, style->has_failures, style->has_answers, style->has_groups};
    buffer_printf(out, "%sround", style->has_mark ? "\xEF\xBB\xBF" : "");
    for (size_t index = 0; index < COUNT_OF(NAMES); index++) {
        if (are_shown[index]) {
            buffer_printf(out, "%c%s", style->separator, NAMES[index]);
        }
    }
    buffer_add(out, "\n", 1);
}

void feedback_csv_number(Buffer *out, const CsvStyle *style, double number) {
    const bool is_quoted = style->decimal == style->separator;
    buffer_add(out, "\"", is_quoted);
    const size_t start = out->size;
    number_write_shortest(out, number);
    char *const point = out->failed ? NULL : memchr(out->data + start, '.', out->size - start);
    if (point != NULL) {
        *point = style->decimal;
        /* Where the mark does not go with the separator, a reader may take 1,125 for thousands. */
        const bool is_usual = (style->decimal == ',') == (style->separator == ';');
        buffer_add(out, "0", !is_usual && strlen(point + 1) == 3 && strchr(point, 'e') == NULL);
    }
    buffer_add(out, "\"", is_quoted);
}

void feedback_csv_row(Buffer *out, const CsvStyle *style, const ExportedReward *reward) {
    const char *const separator = &style->separator;
    if (reward->round > 0) {
        number_write_count(out, reward->round);
    }
    buffer_add(out, separator, 1);
    csv_write_text(out, reward->task);
    buffer_add(out, separator, 1);
    csv_write_text(out, reward->arm);
    buffer_add(out, separator, 1);
    if (reward_is_score(reward->reward)) {
        feedback_csv_number(out, style, reward->reward);
    }
    buffer_add(out, separator, 1);
    buffer_add_string(out, reward->status);
    buffer_add(out, separator, 1);
    csv_write_text(out, text_of(reward->reason));
    if (style->has_failures) {
        buffer_printf(out, "%c%s", *separator, reward_is_failure(reward->reward) ? "true" : "");
    }
    if (style->has_answers) {
        buffer_add(out, separator, 1);
        csv_write_answer(out, reward->answer.text);
    }
    if (style->has_groups) {
        buffer_add(out, separator, 1);
        csv_write_text(out, reward->group);
    }
    buffer_add(out, "\n", 1);
}

#include "server/recommender/feedback/feedback_layout.h"

#include "common/base/ids.h"
#include "common/base/memory.h"

static const char *const OWN_NAMES[][2] = {
    {"id_column", "arm_column"}, {"score_column", "reward_column"}, {"score_map", "reward_map"}};

bool feedback_rename_options(Error *error) {
    const Error plain = *error;
    size_t copied = 0;
    error_set(error, plain.kind, "%s", "");
    for (const ErrorOption *option = plain.options; option < plain.options + plain.option_count;
         option++) {
        const char *name = option->name;
        for (size_t index = 0; index < COUNT_OF(OWN_NAMES); index++) {
            name = strcmp(name, OWN_NAMES[index][0]) == 0 ? OWN_NAMES[index][1] : name;
        }
        error_append(error, "%.*s", (int)(option->start - copied), plain.detail + copied);
        const size_t start = strlen(error->detail);
        error_append(error, "%s", name);
        error_mark_option(error, name, start, strlen(name));
        copied = (size_t)option->start + option->length;
    }
    error_append(error, "%s", plain.detail + copied);
    return false;
}

bool feedback_layout_names_columns(const FeedbackLayout *layout) {
    return layout->round_column != NULL || layout->task_column != NULL ||
           layout->arm_column != NULL || layout->reward_column != NULL || layout->arm != NULL ||
           layout->reward_map != NULL || layout->answer_column != NULL ||
           layout->gold_column != NULL || layout->tool != NULL || layout->where != NULL ||
           layout->drop != NULL || layout->keep != NULL || layout->group_column != NULL;
}

bool feedback_read_list(const char *name, const json_t *given, TableOptions *options,
                        Error *error) {
    const size_t count = json_is_array(given) ? json_array_size(given) : given != NULL;
    for (size_t index = 0; index < count; index++) {
        const json_t *const item = json_is_array(given) ? json_array_get(given, index) : given;
        if (!table_options_set(options, name, json_string_value(item), error)) {
            return FAIL_AT(error, "'%s'", name);
        }
    }
    return true;
}

bool feedback_layout_options(const FeedbackLayout *layout, TableOptions *options, Error *error) {
    *options = (TableOptions){.id_column = {{layout->arm_column}, layout->arm_column != NULL},
                              .arm = {{layout->arm}, layout->arm != NULL},
                              .task_column = layout->task_column,
                              .score_column = layout->reward_column,
                              .score_map = layout->reward_map,
                              .answer_column = layout->answer_column,
                              .gold_column = layout->gold_column,
                              .tool = layout->tool,
                              .dialect = layout->dialect};
    if (!feedback_read_list("where", layout->where, options, error) ||
        !feedback_read_list("drop", layout->drop, options, error) ||
        !feedback_read_list("keep", layout->keep, options, error)) {
        return false;
    }
    if (layout->arm != NULL && layout->arm_column != NULL) {
        return table_options_refuse("give {arm_column} or {arm}, not both", error);
    }
    return layout->arm == NULL || id_check(text_of(layout->arm), error) || FAIL_AT(error, "'arm'");
}

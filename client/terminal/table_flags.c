#include "client/terminal/table_flags.h"

static OptionGroup group_for(TablePurpose purpose, TableFlags *flags, const char *prefix) {
    flags->values = (TableOptions){0};
    const size_t count = table_options_declare(&flags->values, purpose, flags->options);
    return (OptionGroup){"Reading the file", flags->options, count, prefix};
}

OptionGroup table_flags_group(TableFlags *flags, const char *prefix) {
    return group_for(TABLE_OF_SCORES, flags, prefix);
}

OptionGroup table_flags_prior_mean_group(TableFlags *flags, const char *prefix) {
    return group_for(TABLE_OF_ONE_NUMBER, flags, prefix);
}

OptionGroup table_flags_kernel_group(TableFlags *flags, const char *prefix) {
    return group_for(TABLE_OF_FEATURES, flags, prefix);
}

OptionGroup table_flags_amount_group(TableFlags *flags, const char *prefix) {
    OptionGroup group = group_for(TABLE_OF_FEATURES, flags, prefix);
    flags->options[group.count++] = (Option){"column", "NAME", "the column to read, of several",
                                             .string = &flags->values.score_column};
    return group;
}

OptionGroup feedback_flags_group(FeedbackFlags *flags, const char *title) {
    const char **const strings = flags->strings;
    *flags = (FeedbackFlags){
        .options = {
            {"round-column", "NAME", "the column of rounds (default: round)",
             .string = &strings[0]},
            {"task-column", "NAME", "the column of tasks (default: task)", .string = &strings[1]},
            {"arm-column", "NAME", "the column of arms (default: arm)", .string = &strings[2]},
            {"reward-column", "NAME", "the column of rewards (default: reward or score)",
             .string = &strings[3]},
            {"reward-map", "WORD=REWARD,...", "the rewards that words stand for, such as C=1,I=0",
             .string = &strings[4]},
            {"answer-column", "NAME", "the column of answers, in place of rewards",
             .string = &strings[5]},
            {"gold-column", "NAME",
             "the column of right answers, against which answers score 1 or 0",
             .string = &strings[6]},
            {"group-column", "NAME", "the column of the tasks' groups (default: group)",
             .string = &strings[7]},
            {"tool", "NAME",
             "what wrote the file: lm-eval, inspect, promptfoo, label-studio or mturk",
             .string = &flags->tool},
            {"where", "COLUMN=VALUE", "keep only the rows that have this value; != leaves them out",
             .list = &flags->where},
            {"drop", "NAME", "a column to pay no heed to; rows that differ only there are averaged",
             .list = &flags->drop},
            {"keep", "NAME",
             "a task or a column whose scores are right, though they look odd; * for all",
             .list = &flags->keep},
            {"separator", "NAME",
             "comma, tab, semicolon, pipe or space (default: as the file shows)",
             .string = &flags->dialect.separator},
            {"decimal", "NAME", "point or comma (default: as the file shows)",
             .string = &flags->dialect.decimal},
        }};
    return OPTION_GROUP(title, flags->options);
}

#include "client/terminal/question_flags.h"

#include "client/terminal/method_options.h"
#include "common/base/memory.h"

#include <string.h>

OptionGroup question_flags_group(QuestionFlags *flags, const char *title) {
    static const char *const PRIORS[] = {"platform", "none", NULL};
    static const char *const DIVISIONS[] = {"group", NULL};
    *flags = (QuestionFlags){0};
    const Option options[] = {
        option_estimator(&flags->estimator),
        {"select", "K", "name the best K arms", .count = &flags->select, .least = 1},
        {"tolerance", "GAP", "give a verdict on whether the pick is within GAP of the best",
         .number = &flags->tolerance, .given = &flags->has_tolerance},
        {"threshold", "SCORE",
         "ask which arms average SCORE or better; --tolerance excuses near ones",
         .number = &flags->threshold, .given = &flags->has_threshold},
        {"confidence", "CHANCE", "the chance that a verdict needs to stop (default: 0.95)",
         .number = &flags->confidence, .given = &flags->has_confidence},
        {"failure-score", "SCORE", "count every failed trial as this score",
         .number = &flags->failure_score, .given = &flags->has_failure_score},
        {"versus", "ARM", "add the pick's lead over this arm", .string = &flags->versus},
        {"price-weight", "SCORE", "rank by value: one unit of price is worth this much score",
         .number = &flags->price_weight, .given = &flags->has_price_weight},
        {"max-price", "PRICE", "leave out dearer arms", .number = &flags->max_price,
         .given = &flags->has_max_price},
        {"good-enough", "GAP", "pick the cheapest arm that is probably within GAP of the best",
         .number = &flags->good_enough, .given = &flags->has_good_enough},
        {"task-count", "T", "ask about T fixed tasks, not about tasks to come",
         .count = &flags->task_count, .least = 1},
        {"group", "NAME", "ask about the tasks of this group", .list = &flags->groups},
        {"by", "WHAT", "also name the best arm for each group", .string = &flags->by,
         .choices = DIVISIONS},
        {"since", "TRIAL", "count only the scores from this trial on", .count = &flags->since,
         .least = 1},
        {"prior", "PRIOR", "whose history and leaderboard to start from (default: platform)",
         .string = &flags->prior, .choices = PRIORS},
        {"exclude", "ARM", "never recommend this arm", .list = &flags->exclude},
        {"include-retired", NULL, "consider retired arms too", .flag = &flags->include_retired},
        {"accept-changes", NULL, "let the verdict stop in spite of the platform's late changes",
         .flag = &flags->accept_changes},
        {"include-voided", NULL, "count the scores of voided trials (the default)",
         .flag = &flags->include_voided},
        /* The last, since it alone is no parameter of its own name. */
        {"omit-voided", NULL, "leave those scores out", .flag = &flags->omit_voided},
    };
    _Static_assert(COUNT_OF(options) == QUESTION_OPTION_COUNT, "the array must fit the options");
    memcpy(flags->options, options, sizeof options);
    return OPTION_GROUP(title, flags->options);
}

void question_flags_add(const QuestionFlags *flags, Parameters *query) {
    OptionGroup named = OPTION_GROUP(NULL, flags->options);
    named.count--;
    parameters_add_options(query, &named);
    if (flags->omit_voided) {
        parameters_add(query, "include_voided", text_of("false"));
    }
}

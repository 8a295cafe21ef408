/* The options that say what a recommendation is to answer. */
#ifndef BLINDPICK_TERMINAL_QUESTION_FLAGS_H
#define BLINDPICK_TERMINAL_QUESTION_FLAGS_H

#include "client/terminal/options.h"

enum {
    QUESTION_OPTION_COUNT = 13
};

typedef struct {
    const char *estimator, *prior, *versus;
    uint64_t select, since, task_count;
    double tolerance, price_weight, max_price, good_enough;
    bool has_tolerance, has_price_weight, has_max_price, has_good_enough;
    bool include_retired, include_voided;
    OptionList exclude;
    Option options[QUESTION_OPTION_COUNT];
} QuestionFlags;

/* Starts `flags`, which must stay in place. parameters_add_options turns the group into a query. */
OptionGroup question_flags_group(QuestionFlags *flags, const char *title);

#endif

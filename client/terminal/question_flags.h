/* The options that say what a recommendation is to answer. */
#ifndef BLINDPICK_TERMINAL_QUESTION_FLAGS_H
#define BLINDPICK_TERMINAL_QUESTION_FLAGS_H

#include "client/http/parameters.h"

enum {
    QUESTION_OPTION_COUNT = 20
};

typedef struct {
    const char *estimator, *prior, *versus, *by;
    uint64_t select, since, task_count;
    double tolerance, confidence, failure_score, price_weight, max_price, good_enough, threshold;
    bool has_tolerance, has_confidence, has_failure_score, has_price_weight, has_max_price,
        has_good_enough, has_threshold;
    bool include_retired, include_voided, omit_voided, accept_changes;
    OptionList exclude, groups;
    Option options[QUESTION_OPTION_COUNT];
} QuestionFlags;

/* Starts `flags`, which must stay in place. */
OptionGroup question_flags_group(QuestionFlags *flags, const char *title);

void question_flags_add(const QuestionFlags *flags, Parameters *query);

#endif

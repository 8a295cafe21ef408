/* Each fuzz_<name>.c defines fuzz_one. libfuzzer.c or mutate.c drives it. */
#ifndef BLINDPICK_TESTS_FUZZ_H
#define BLINDPICK_TESTS_FUZZ_H

#include "common/documents/experiment_input.h"
#include "common/table/scores/matrix.h"
#include "common/table/scores/scores.h"
#include "server/recommender/feedback/feedback_rows.h"

#include <stdio.h>
#include <stdlib.h>

/* Feeds the input to the target's parsers, and says whether any took it. */
bool fuzz_one(Text input);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Passes `ok` through, after checking that a failure came with a message for a bad request. */
bool explained(bool ok, Error *error);

/* Each runs a reader, checks what it promises of its result, and says whether it succeeded. */
bool try_matrices(Text file, const TableOptions *options);
bool try_scores(Text file, const TableOptions *options);
bool try_feedback(FeedbackSource source);

/* The same for a result that was read already, which it releases. */
bool check_experiment(bool ok, ExperimentInput *input, Error *error);

#endif

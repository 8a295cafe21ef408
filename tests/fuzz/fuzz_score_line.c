/* The last line that a trial printed. */
#include "client/run/trials/score_line.h"
#include "common/base/limits.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

bool fuzz_one(Text input) {
    TrialOutcome outcome = {0};
    answer_line_read(input, &outcome);
    REQUIRE(explained(!isnan(outcome.score), &outcome.failure) == (outcome.answer[0] != '\0'));
    outcome = (TrialOutcome){0};
    score_line_read(input, &outcome);
    const bool taken = !isnan(outcome.score);
    REQUIRE(!taken || fabs(outcome.score) <= LIMIT_MAGNITUDE);
    REQUIRE(isnan(outcome.cost) ||
            (outcome.cost >= 0 && outcome.cost <= LIMIT_MAGNITUDE && !outcome.has_bad_cost));
    return explained(taken, &outcome.failure);
}

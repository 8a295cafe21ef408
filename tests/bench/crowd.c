/* Regret when workers come asking, beside that of pushing as many completed tasks. */
#include "common/base/memory.h"
#include "tests/unit/crowd_simulation.h"

#include <stdio.h>

static const double TARGET_RATIO = 1.3;

static void report(const CrowdTrial *trial) {
    printf("%-8s %-14s %-8s %9zu", SCHEDULE_NAMES[trial->schedule],
           ESTIMATOR_NAMES[trial->estimator], trial->has_history ? "history" : "kernel",
           trial->completed);
    CrowdResult results[CROWD_MODE_COUNT];
    for (CrowdMode mode = 0; mode < CROWD_MODE_COUNT; mode++) {
        results[mode] = crowd_simulate(trial, mode);
        const Tally *const regret = &results[mode].regret;
        printf("  %.3f ± %.3f", tally_mean(regret), tally_error(regret));
    }
    const CrowdResult *const offered = &results[CROWD_OFFERED];
    const double ratio = tally_mean(&offered->regret) / tally_mean(&results[CROWD_PUSHED].regret);
    printf("  %7.0f%%  %.2f %s\n", 100 * offered->declines / offered->offers, ratio,
           ratio <= TARGET_RATIO ? "met" : "MISSED");
    fflush(stdout);
}

int main(void) {
    const CrowdTrial trials[] = {
        {SCHEDULE_AUTO, ESTIMATOR_BAYES, false, 300, 400},
        {SCHEDULE_AUTO, ESTIMATOR_BAYES, false, 2000, 400},
        {SCHEDULE_AUTO, ESTIMATOR_BAYES, true, 300, 400},
        {SCHEDULE_AUTO, ESTIMATOR_BAYES, true, 2000, 400},
        {SCHEDULE_OPTIMAL, ESTIMATOR_LEAST_SQUARES, false, 300, 400},
        {SCHEDULE_OPTIMAL, ESTIMATOR_LEAST_SQUARES, false, 2000, 400},
    };
    printf("Regret ± standard error over %zu crowds; the target is offered / pushed <= %.1f\n"
           "%-32s %9s  %-13s  %-13s  %-13s  %8s  ratio\n",
           trials[0].runs, TARGET_RATIO, "", "completed", "pushed", "offered", "whoever asks",
           "declined");
    for (size_t index = 0; index < COUNT_OF(trials); index++) {
        report(&trials[index]);
    }
    return 0;
}

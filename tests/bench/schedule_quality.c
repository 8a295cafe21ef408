/* Measures the schedules' worst prediction variance on fixed kernels, and their regret with a
 * kernel every round. Everything is seeded. */
#include "common/base/memory.h"
#include "common/estimate/recommend.h"
#include "common/linalg/linalg.h"
#include "tests/unit/kernel_families.h"
#include "tests/unit/lab.h"
#include "tests/unit/tally.h"

#include <math.h>
#include <stdio.h>

enum {
    FIXED_ARMS = 1000,
    FIXED_REPEATS = 20,
    STREAM_ARMS = 50,
    STREAM_WIDTH = 8,
    STREAM_CELLS = STREAM_ARMS * STREAM_WIDTH,
    STREAM_REPEATS = 200
};

static const size_t ROUNDS_PER_RANK[] = {2, 5, 10, 20, 100, 1000};
static const size_t STREAM_ROUNDS[] = {25, 100};
static const Estimator ESTIMATORS[] = {ESTIMATOR_BAYES, ESTIMATOR_LEAST_SQUARES};

static void report_prefixes(ScheduleKind schedule, size_t width) {
    Tally tallies[COUNT_OF(ROUNDS_PER_RANK)] = {0};
    for (size_t trial = 0; trial < FIXED_REPEATS * FAMILY_COUNT; trial++) {
        Random random = random_keyed(width, trial);
        double *const kernel =
            family_kernel((Family)(trial % FAMILY_COUNT), FIXED_ARMS, width, &random);
        Lab lab = lab_start(schedule, kernel, FIXED_ARMS, width, trial);
        for (size_t point = 0; point < COUNT_OF(tallies); point++) {
            lab_run(&lab, ROUNDS_PER_RANK[point] * width - lab.log.round_count);
            tally_add(&tallies[point], lab_variance_of_pulls(&lab) / (double)width);
        }
        lab_free(&lab);
        free(kernel);
    }
    printf("%-8s d = %2zu", SCHEDULE_NAMES[schedule], width);
    for (size_t point = 0; point < COUNT_OF(tallies); point++) {
        printf("  %5.3f (%5.3f)", tally_mean(&tallies[point]), tallies[point].largest);
    }
    printf("\n");
}

/* Each round's kernel is `centre` plus Gaussian noise; a reward is its row times `truth` plus more.
 */
static void play_stream(ScheduleKind schedule, size_t trial,
                        Tally tallies[][COUNT_OF(ESTIMATORS)]) {
    Random random = random_keyed(7, trial);
    double *const centre =
        family_kernel((Family)(trial % FAMILY_COUNT), STREAM_ARMS, STREAM_WIDTH, &random);
    double *const truth = lab_gaussians(STREAM_WIDTH, &random);
    const double size = sqrt(linalg_dot(STREAM_CELLS, centre, centre) / STREAM_CELLS);
    double means[STREAM_ARMS];
    linalg_gemv(AS_IS, STREAM_ARMS, STREAM_WIDTH, 1, centre, truth, 0, means);
    Error error;
    Lab lab = lab_start(schedule, NULL, STREAM_ARMS, STREAM_WIDTH, trial);
    Evidence *const evidence = evidence_new(&error);
    lab_require(evidence != NULL, &error);
    for (size_t point = 0; point < COUNT_OF(STREAM_ROUNDS); point++) {
        while (lab.log.round_count < STREAM_ROUNDS[point]) {
            double kernel[STREAM_CELLS];
            for (size_t cell = 0; cell < STREAM_CELLS; cell++) {
                kernel[cell] = centre[cell] + 0.3 * size * random_normal(&random);
            }
            const uint32_t arm = lab_ask(&lab, (RoundRequest){.kernel = kernel});
            const double reward = linalg_dot(STREAM_WIDTH, kernel + arm * STREAM_WIDTH, truth) +
                                  5 * size * random_normal(&random);
            lab_require(
                evidence_set(evidence, &lab.log, (uint32_t)lab.log.round_count, reward, &error),
                &error);
        }
        for (size_t index = 0; index < COUNT_OF(ESTIMATORS); index++) {
            tally_add(&tallies[point][index], lab_regret(&lab, evidence, ESTIMATORS[index], means));
        }
    }
    evidence_free(evidence);
    lab_free(&lab);
    free(truth);
    free(centre);
}

static void report_stream(ScheduleKind schedule) {
    Tally tallies[COUNT_OF(STREAM_ROUNDS)][COUNT_OF(ESTIMATORS)] = {0};
    for (size_t trial = 0; trial < STREAM_REPEATS * FAMILY_COUNT; trial++) {
        play_stream(schedule, trial, tallies);
    }
    printf("%-12s", SCHEDULE_NAMES[schedule]);
    for (size_t index = 0; index < COUNT_OF(ESTIMATORS); index++) {
        for (size_t point = 0; point < COUNT_OF(STREAM_ROUNDS); point++) {
            const Tally *const tally = &tallies[point][index];
            printf("  %.3f ± %.3f", tally_mean(tally), tally_error(tally));
        }
    }
    printf("\n");
}

int main(void) {
    printf("Fixed kernels of %d arms: max variance / rank, mean (worst) of %d, after\n"
           "2d, 5d, 10d, 20d, 100d and 1000d rounds\n",
           FIXED_ARMS, FIXED_REPEATS * FAMILY_COUNT);
    const size_t widths[] = {2, 5, 10, 20};
    for (size_t index = 0; index < COUNT_OF(widths); index++) {
        report_prefixes(SCHEDULE_OPTIMAL, widths[index]);
    }
    report_prefixes(SCHEDULE_SPANNER, 20);
    fflush(stdout);
    printf("\nA kernel every round, %d x %d: regret ± standard error over %d runs, with bayes\n"
           "after 25 and 100 rounds, then with least_squares\n",
           STREAM_ARMS, STREAM_WIDTH, STREAM_REPEATS * FAMILY_COUNT);
    const ScheduleKind schedules[] = {SCHEDULE_ROUND_ROBIN, SCHEDULE_RANDOM, SCHEDULE_JOHN,
                                      SCHEDULE_OPTIMAL};
    for (size_t index = 0; index < COUNT_OF(schedules); index++) {
        report_stream(schedules[index]);
    }
    return 0;
}

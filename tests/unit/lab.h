/* A log with its scheduler, for tests and benchmarks. Any failure ends the program with its cause.
 */
#ifndef BLINDPICK_TESTS_LAB_H
#define BLINDPICK_TESTS_LAB_H

#include "common/base/random.h"
#include "common/design/scheduler.h"
#include "common/estimate/recommend.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    ScheduleLog log;
    Scheduler *scheduler;
} Lab;

static inline void lab_require(bool ok, const Error *error) {
    if (!ok) {
        fprintf(stderr, "unexpected failure: %s\n", error->detail);
        abort();
    }
}

/* `count` zeros; the caller frees them, as it does the next. */
double *lab_doubles(size_t count);
double *lab_gaussians(size_t count, Random *random);

/* Dimension 0 is for unrelated arms. With a dimension and no kernel, every round brings one. */
Lab lab_start(ScheduleKind schedule, const double *kernel, size_t arms, size_t dimension,
              uint64_t seed);
void lab_free(Lab *lab);

void lab_append(Lab *lab, Entry entry);
void lab_add_arm(Lab *lab, const double *row, const double *prior);

/* Appends the round that the scheduler chose. */
void lab_publish(Lab *lab, const RoundRequest *request, const Choice *choice);

/* Chooses and publishes. Returns the arm, or NO_INDEX for a declined offer. */
uint32_t lab_ask(Lab *lab, RoundRequest request);
void lab_run(Lab *lab, size_t rounds);

/* The caller frees its weights. */
DesignReport lab_design(Lab *lab);

/* max uᵀM⁻¹u of the shares of pulls so far, by plain arithmetic. For a fixed kernel. */
double lab_variance_of_pulls(const Lab *lab);

/* Of the recommended arm, over the active ones: 0 for the best, 1 for an average one or no answer.
 */
double lab_regret(const Lab *lab, Evidence *evidence, Estimator estimator, const double *means);

#endif

/* A log with its scheduler, for tests and benchmarks. Any failure ends the program with its cause.
 */
#ifndef BLINDPICK_TESTS_RIG_H
#define BLINDPICK_TESTS_RIG_H

#include "common/base/random.h"
#include "common/design/scheduler.h"
#include "common/estimate/recommend.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    ScheduleLog log;
    Scheduler *scheduler;
} Rig;

static inline void rig_require(bool ok, const Error *error) {
    if (!ok) {
        fprintf(stderr, "unexpected failure: %s\n", error->detail);
        abort();
    }
}

/* `count` zeros; the caller frees them, as it does the next. */
double *rig_doubles(size_t count);
double *rig_gaussians(size_t count, Random *random);

/* Dimension 0 is for unrelated arms. With a dimension and no kernel, every round brings one. */
Rig rig_start(ScheduleKind schedule, const double *kernel, size_t arms, size_t dimension,
              uint64_t seed);
void rig_free(Rig *rig);

void rig_append(Rig *rig, Entry entry);
void rig_add_arm(Rig *rig, const double *row, const double *prior);

/* Appends the round that the scheduler chose. */
void rig_publish(Rig *rig, const RoundRequest *request, const Choice *choice);

/* Chooses and publishes. Returns the arm, or NO_INDEX for a declined offer. */
uint32_t rig_ask(Rig *rig, RoundRequest request);
void rig_run(Rig *rig, size_t rounds);

/* The caller frees its weights. */
DesignReport rig_design(Rig *rig);

/* max uᵀM⁻¹u of the shares of pulls so far, by plain arithmetic. For a fixed kernel. */
double rig_variance_of_pulls(const Rig *rig);

/* Of the recommended arm, over the active ones: 0 for the best, 1 for an average one or no answer.
 */
double rig_regret(const Rig *rig, Evidence *evidence, Estimator estimator, const double *means);

#endif

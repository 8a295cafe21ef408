/* Brings the arms of a run's own experiment into line with the request. Each call sets `changed` to
 * whether it sent anything, after which `log` is out of date. */
#ifndef BLINDPICK_SCHEDULE_ARM_CHANGES_H
#define BLINDPICK_SCHEDULE_ARM_CHANGES_H

#include "client/http/remote.h"
#include "common/documents/experiment_input.h"
#include "common/schedule/log.h"

/* Adds the input's arms that the log lacks, and gives the others their new prices. */
bool arm_changes_add(Remote *sampler, const char *name, const ScheduleLog *log,
                     const ExperimentInput *input, bool *changed, Error *error);

/* Retires the arms that are not wanted, and restores those that are. */
bool arm_changes_retire(Remote *sampler, const char *name, const ScheduleLog *log,
                        const bool *wanted, bool *changed, Error *error);

#endif

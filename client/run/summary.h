/* What a run says as it starts and as it ends. Only the result goes to standard output. */
#ifndef BLINDPICK_CLIENT_RUN_SUMMARY_H
#define BLINDPICK_CLIENT_RUN_SUMMARY_H

#include "client/run/loop.h"

void summary_announce(const RunRequest *request, const State *state, const Plan *plan);

/* Its address holds the run's question, so the page gives the run's answer. */
void summary_name_page(const Sitting *sitting);

/* Writes the report too. Both return the run's exit code. */
ExitCode summary_print(Sitting *sitting, const LoopResult *result);
ExitCode summary_report_error(const Sitting *sitting, const Error *error);

#endif

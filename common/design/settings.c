#include "common/design/settings.h"

const char *const SCHEDULE_NAMES[] = {"auto",   "optimal",     "john", "spanner",
                                      "random", "round_robin", NULL};
const char *const GOAL_NAMES[] = {"maximize", "minimize", NULL};
const char *const KERNEL_NAMES[] = {"none", "fixed", "per_round", NULL};

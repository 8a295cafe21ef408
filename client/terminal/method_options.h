/* Options that several commands take. Each stores the name that the daemons know. */
#ifndef BLINDPICK_TERMINAL_METHOD_OPTIONS_H
#define BLINDPICK_TERMINAL_METHOD_OPTIONS_H

#include "client/http/parameters.h"
#include "client/terminal/options.h"

Option option_goal(const char **goal);
Option option_schedule(const char **schedule);
Option option_estimator(const char **estimator);
Option option_max_spend(const char **max_spend);
Option option_price_weight(const char **price_weight);

/* Its value is a number or a file, so it is not for parameters_add_options: see add_max_pulls. */
Option option_max_pulls(const char **max_pulls);

/* Adds the value of that option to a form for creating. NULL adds nothing. */
bool add_max_pulls(Parameters *form, const char *max_pulls, Error *error);

#endif

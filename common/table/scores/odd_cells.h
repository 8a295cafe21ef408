/* Single cells that may be no scores. The inspection must be of the tasks. */
#ifndef BLINDPICK_SCORES_ODD_CELLS_H
#define BLINDPICK_SCORES_ODD_CELLS_H

#include "common/table/scores/inspection.h"

/* One whole number below 0 among scores that are not, such as -1 where a judge failed. */
bool find_mark(Inspection *look);

/* A few cells of a task that are in other units than the rest. */
bool find_other_units(Inspection *look);

#endif

/* What a platform sends to create an experiment, from JSON or from a form with files, checked and
 * joined by arm id. Release it with experiment_input_free, also after a failure. */
#ifndef BLINDPICK_DOCUMENTS_EXPERIMENT_INPUT_H
#define BLINDPICK_DOCUMENTS_EXPERIMENT_INPUT_H

#include "common/base/ids.h"
#include "common/base/score_table.h"
#include "common/documents/form.h"
#include "common/documents/read_report.h"
#include "common/schedule/entry.h"
#include "common/schedule/settings.h"
#include "common/table/scores/groups.h"

typedef struct {
    Settings settings; /* all but `prior`, which is still to be fitted */
    bool has_seed;
    bool has_goal;
    bool dry_run;
    const char *first_setting;       /* the name of one that was given, but for the goal; or NULL */
    char pool[LIMIT_NAME_BYTES + 1]; /* "" for none. With one, all that follows is empty. */
    IdTable arms;                    /* at least one */
    double *kernel;     /* arms.count x settings.dimension with KERNEL_FIXED, else NULL */
    double *prior_mean; /* one an arm, NaN where unknown; or NULL */
    double *prices;     /* one an arm with settings.priced, else NULL */
    double *max_pulls;  /* one an arm, 0 for no limit, where they were given by arm; else NULL */
    bool has_history;
    bool is_history_by_position; /* it names neither its arms nor its tasks */
    History history;
    IdTable history_tasks; /* "0", "1", ... for columns without names */
    TaskGroups groups;     /* which `history` borrows; all zero unless given */
    ReadReport report;
} ExperimentInput;

/* Reads the `form`, or without one the JSON `body`. `goal` holds unless the input gives one. */
bool experiment_input_read(const Form *form, Text body, Goal goal, ExperimentInput *input,
                           Error *error);

bool experiment_input_check_goal(const ExperimentInput *input, Goal of_pool, Error *error);

/* With a pool: takes the settings that follow from its arms, and checks the rest against them. */
bool experiment_input_take_shape(ExperimentInput *input, const Settings *of_pool, size_t arm_count,
                                 Error *error);

/* The arm's entry in the log, but for its row of the prior. It borrows from `input`. */
Entry experiment_input_arm(const ExperimentInput *input, uint32_t arm);

void experiment_input_free(ExperimentInput *input);

#endif

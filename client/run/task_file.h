/* The file of --tasks: one a line or, under --group-column, a table. Start from {0}. */
#ifndef BLINDPICK_CLIENT_RUN_TASK_FILE_H
#define BLINDPICK_CLIENT_RUN_TASK_FILE_H

#include "client/run/folder/task_names.h"

/* `groups` stays empty without the option. Release both also after a failure. */
bool task_file_read(const RunRequest *request, IdTable *tasks, TaskGroups *groups, Error *error);

/* Refuses, before anything is paid, a bar at which these tasks would leave every arm undecided. */
bool task_file_check_bar(const RunRequest *request, const IdTable *tasks, const TaskGroups *groups,
                         Error *error);

/* Gives the tasks of scores that the recommender already has the groups that they have now. */
bool task_file_send_groups(const TaskNames *names, Remote *recommender, const char *experiment,
                           Error *error);

#endif

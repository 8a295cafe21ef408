/* What a reader is told of groups of tasks. */
#ifndef BLINDPICK_DISPLAY_GROUP_WORDS_H
#define BLINDPICK_DISPLAY_GROUP_WORDS_H

#include "server/recommender/display/shown.h"

/* Whether the best arm for each group is to be shown, though nobody asked for it. */
bool groups_are_shown(const ScheduleLog *log, const GroupList *groups, const Query *query);

/* Adds which groups the figures are about, if tasks have any. */
void say_of_groups(const Shown *shown, Passage *passage);

/* Writes "groups", with the table of arms against groups, if the answer has any. */
void groups_write(JsonWriter *json, const Shown *shown);

#endif

#include "server/recommender/display/group_words.h"

#include "common/base/limits.h"

#include <math.h>

enum {
    /* More groups than this are passages rather than subjects, and nobody picks an arm for each. */
    MOST_UNASKED_GROUPS = 40,
    MOST_UNASKED_ARMS = 2000,
    MOST_NAMED_GROUPS = 5
};

bool groups_are_shown(const ScheduleLog *log, const GroupList *groups, const Query *query) {
    return groups->count > 1 && groups->count <= MOST_UNASKED_GROUPS &&
           log->arm_count <= MOST_UNASKED_ARMS && log_row_width(log) == 0 &&
           query->estimator == ESTIMATOR_BAYES;
}

/* A group keeps its number when its tasks are put in another, or their scores retracted. */
static size_t count_groups_in_use(const RewardList *rewards) {
    bool is_used[LIMIT_GROUPS] = {0};
    size_t count = 0;
    for (size_t index = 0; index < rewards->count; index++) {
        const uint32_t group = group_of(&rewards->groups, &rewards->items[index]);
        if (group != NO_INDEX && !is_used[group]) {
            is_used[group] = true;
            count++;
        }
    }
    return count;
}

static void say_of_all_groups(const Shown *shown, Passage *passage) {
    const size_t count = count_groups_in_use(shown->rewards);
    if (count > 0) {
        passage_say(passage, "The tasks are in %s group%s, and a group's tasks go together.%s",
                    figure_of_count(count).text, plural(count),
                    shown->query->task_count > 0 ? ""
                                                 : " Future tasks are taken to be of new groups.");
    }
}

void say_of_groups(const Shown *shown, Passage *passage) {
    const GroupList *const groups = &shown->rewards->groups;
    const size_t asked = shown->query->group_count;
    if (groups->count == 0 || shown->query->estimator != ESTIMATOR_BAYES) {
        return;
    }
    if (asked == 0) {
        say_of_all_groups(shown, passage);
        return;
    }
    passage_add(passage, "Only tasks of the group%s ", plural(asked));
    if (asked > MOST_NAMED_GROUPS || shown->query->groups[asked - 1] == NO_INDEX) {
        passage_add(passage, "that you named");
    } else {
        for (size_t index = 0; index < asked; index++) {
            passage_add(passage, "%s“%s”", series_joint(index, asked),
                        groups->names[shown->query->groups[index]]);
        }
    }
    passage_say(passage, " are meant. Counts of scores and averages seen are over all groups.");
}

static void say_routing(const Shown *shown, Passage *passage) {
    const Routing *const routing = &shown->answer->routing;
    const char *const single = shown_id(shown, routing->compared[0]);
    size_t others = 0;
    for (size_t index = 0; index < routing->count; index++) {
        others += routing->picks[index].arm != routing->compared[0];
    }
    if (others == 0 && shown->query->group_count > 0) {
        passage_say(passage, ARM_PART " leads in each group that you asked about.", single);
        return;
    }
    if (others == 0) {
        passage_say(passage, ARM_PART " leads in every group so far.", single);
        return;
    }
    passage_say(passage,
                "Giving each group its own arm is expected to gain " FIGURE_PART
                " a task over " ARM_PART " for all. Another arm leads in %s of %s groups.",
                figure_with_digits(routing->gain, 2).text, single, figure_of_count(others).text,
                figure_of_count(routing->count).text);
}

/* How far an arm is behind the best of the row, whichever way is better. */
static double lag_of(const Shown *shown, const GroupPick *row, size_t place) {
    const double sign = goal_sign(shown->log->settings.goal);
    double lag = fmax(sign * (row->estimate - row->compared[place]), 0);
    for (size_t other = 0; other < shown->answer->routing.compared_count; other++) {
        lag = fmax(lag, sign * (row->compared[other] - row->compared[place]));
    }
    return lag;
}

static void write_row(JsonWriter *json, const Shown *shown, const GroupPick *row, double widest) {
    const size_t count = shown->answer->routing.compared_count;
    json_begin_object(json, NULL);
    json_put_string(json, "group", shown->rewards->groups.names[row->group]);
    json_put_string(json, "arm", shown_id(shown, row->arm));
    json_put_string(json, "estimate", shown_score(shown, row->estimate).text);
    json_put_string(json, "chance", percent_of(row->probability_best).text);
    json_begin_array(json, "cells");
    for (size_t place = 0; place < count; place++) {
        json_put_string(json, NULL, shown_score(shown, row->compared[place]).text);
    }
    json_end_array(json);
    json_begin_array(json, "shades");
    for (size_t place = 0; place < count; place++) {
        json_put_rounded(json, NULL, widest > 0 ? 1 - lag_of(shown, row, place) / widest : 1);
    }
    json_end_array(json);
    json_end_object(json);
}

void groups_write(JsonWriter *json, const Shown *shown) {
    const Routing *const routing = &shown->answer->routing;
    if (routing->count == 0) {
        return;
    }
    json_begin_object(json, "groups");
    Passage passage = passage_begin(json, "summary");
    say_routing(shown, &passage);
    passage_end(&passage);
    double widest = 0;
    json_begin_array(json, "arms");
    for (size_t place = 0; place < routing->compared_count; place++) {
        json_put_string(json, NULL, shown_id(shown, routing->compared[place]));
        for (size_t index = 0; index < routing->count; index++) {
            widest = fmax(widest, lag_of(shown, &routing->picks[index], place));
        }
    }
    json_end_array(json);
    json_begin_array(json, "rows");
    for (size_t index = 0; index < routing->count; index++) {
        write_row(json, shown, &routing->picks[index], widest);
    }
    json_end_array(json);
    json_end_object(json);
}

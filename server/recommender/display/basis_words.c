#include "server/recommender/display/basis_words.h"

#include "common/base/memory.h"
#include "server/recommender/display/group_words.h"

void say_basis(const Shown *shown, Passage *passage) {
    const Query *const query = shown->query;
    const Recommendation *const answer = shown->answer;
    passage_add(passage, "By the estimator %s, from %s score%s", ESTIMATOR_NAMES[query->estimator],
                figure_of_count(answer->feedback).text, plural(answer->feedback));
    if (query->since > 0) {
        passage_add(passage, " from trial %s on", figure_of_count(query->since).text);
    }
    if (query->has_through) {
        passage_add(passage, " up to trial %s", figure_of_count(query->through).text);
    }
    if (answer->observations > 0 && shown->log->round_count > 0) {
        passage_add(passage, ", %s of them from elsewhere",
                    figure_of_count(answer->observations).text);
    }
    passage_add(passage, ".");
    if (shown->log->voided_count > 0) {
        passage_add(passage, " Scores of voided trials %s.",
                    query->omits_voided ? "are left out" : "count too");
    }
    if (query->accepts_changes && shown->log->arms_revision > shown->log->arm_count) {
        passage_add(passage, " Late changes to the arms are accepted.");
    }
    if (query->task_count > 0) {
        passage_say(passage, " The figures are about a fixed set of %s task%s, and no others.",
                    figure_of_count(query->task_count).text, plural(query->task_count));
    } else {
        passage_say(passage, " The figures are about future tasks like those scored.");
    }
    say_of_groups(shown, passage);
    if (answer->price_weight > 0) {
        passage_say(passage, "The ranking is by value: the estimate %s %s for each unit of price.",
                    shown->log->settings.goal == GOAL_MINIMIZE ? "plus" : "less",
                    figure_as_given(answer->price_weight).text);
    }
}

void say_failures(const Shown *shown, Passage *passage) {
    const size_t failed = shown->answer->failed;
    if (failed == 0) {
        return;
    }
    passage_add(passage, "%s trial%s failed. ", figure_of_count(failed).text, plural(failed));
    if (shown->query->has_failure_score) {
        passage_say(passage, "Each counts as a score of %s.",
                    figure_as_given(shown->query->failure_score).text);
    } else {
        passage_say(passage,
                    "An arm's failures beyond what all arms suffer are counted among its scores, "
                    "as the worst score. The others are left out.");
    }
}

static void say_of_arms(const Settings *settings, Passage *passage) {
    const struct {
        bool is_known;
        const char *what;
    } parts[] = {
        {true, "their ids"},
        {settings->kernel != KERNEL_NONE, "their features"},
        {settings->prior.from_history, "a history of their scores on past tasks"},
        {settings->prior.from_prior_mean, "a prior mean for each"},
        {settings->priced, "their prices"},
        {settings->capped, "any limits on their trials"},
    };
    size_t count = 0;
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        count += parts[index].is_known;
    }
    passage_add(passage, "Of the arms: ");
    for (size_t index = 0, said = 0; index < COUNT_OF(parts); index++) {
        if (parts[index].is_known) {
            passage_add(passage, "%s%s", series_joint(said++, count), parts[index].what);
        }
    }
    passage_say(passage, ".");
}

static void say_of_aim(const ScheduleLog *log, Passage *passage) {
    const Settings *const settings = &log->settings;
    passage_add(passage, "Of your aim: that %s scores are better",
                settings->goal == GOAL_MINIMIZE ? "lower" : "higher");
    if (settings->has_reward_range) {
        passage_add(passage, "; that they lie from %s to %s",
                    figure_as_given(settings->reward_range[0]).text,
                    figure_as_given(settings->reward_range[1]).text);
    }
    if (settings->select > 1) {
        passage_add(passage, "; that you want %s arms", figure_of_count(settings->select).text);
    }
    if (settings->price_weight > 0) {
        passage_add(passage, "; a price weight of %s",
                    figure_as_given(settings->price_weight).text);
    }
    if (log->budget.max_rounds > 0 && log->budget.max_rounds < LIMIT_ROUNDS) {
        passage_add(passage, "; a budget of %s trial%s",
                    figure_of_count(log->budget.max_rounds).text, plural(log->budget.max_rounds));
    }
    if (log->budget.max_spend > 0) {
        passage_add(passage, "; a limit of %s on spending",
                    figure_as_given(log->budget.max_spend).text);
    }
    passage_say(passage, ".");
}

/* A run that stops leaves trials that were drawn and never run. */
static void say_of_work(const ScheduleLog *log, Passage *passage) {
    if (log->round_count == 0) {
        passage_say(passage, "Of the work: nothing, since it has drawn no trial.");
        return;
    }
    passage_add(passage, "Of the work: who was to get each of the %s trial%s that it drew",
                figure_of_count(log->round_count).text, plural(log->round_count));
    if (log->task_ids.count > 0) {
        passage_add(passage, ", and the names of %s task%s, such as “%s”",
                    figure_of_count(log->task_ids.count).text, plural(log->task_ids.count),
                    ids_get(&log->task_ids, 0).data);
    }
    passage_say(passage, ".");
}

void say_told(const Shown *shown, Passage *passage) {
    const ScheduleLog *const log = shown->log;
    say_of_arms(&log->settings, passage);
    say_of_aim(log, passage);
    say_of_work(log, passage);
    const size_t lists = log->requests.list_count - log->requests.shortlist_count;
    if (lists > 0) {
        passage_say(passage,
                    "In %s request%s, which arms could take the work. That shows who was left "
                    "out, such as an arm whose score for that task you already had.",
                    figure_of_count(lists).text, plural(lists));
    }
    const size_t retired = log->arm_count - log->active_count;
    if (retired > 0) {
        passage_say(passage, "That %s arm%s retired.", figure_of_count(retired).text,
                    retired == 1 ? " is" : "s are");
    }
}

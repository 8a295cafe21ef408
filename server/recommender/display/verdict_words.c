#include "server/recommender/display/verdict_words.h"

#include "common/estimate/verdict/verdict.h"

#include <math.h>

static const char *const HEADLINES[] = {
    [VERDICT_TOO_EARLY] = "It is too early to say.",
    [VERDICT_FINDINGS] = "A finding stands in the way of stopping.",
    [VERDICT_UNCHECKED] = "Not sure enough to stop: check more tasks.",
    [VERDICT_UNSURE] = "Not sure enough to stop.",
    [VERDICT_SURE] = "Sure enough to stop.",
};

/* Below this, a surprise is not what keeps the chance from stopping. */
static const double NEARLY_SURE = 0.85;

static bool is_too_early(const Shown *shown) {
    const Verdict *const verdict =
        shown->answer->verdict.is_asked ? &shown->answer->verdict : &shown->at_starting_gap;
    return verdict->is_asked && verdict->reason == VERDICT_TOO_EARLY;
}

static void add_chance(const Shown *shown, double chance, double gap, Passage *passage) {
    passage_add(passage, "The chance is " FIGURE_PART " that the %s within %s of ",
                percent_of(chance).text,
                shown->answer->selected_count > 1 ? "picks are, on average," : "pick is",
                figure_as_given(gap).text);
    shown_add_best(shown, passage);
    passage_add(passage, ".");
}

static void add_share_right(const Shown *shown, Passage *passage) {
    passage_add(passage,
                "With every arm put on its likelier side of the bar, " FIGURE_PART
                " are expected to be on the right one",
                percent_of(shown->answer->verdict.probability).text);
    if (shown->query->tolerance > 0) {
        passage_add(passage, ", or within %s of it", figure_as_given(shown->query->tolerance).text);
    }
    passage_add(passage, ".");
}

static void say_starting_gap(const Shown *shown, Passage *passage) {
    passage_say(passage, "There is no verdict until you choose a gap.");
    add_chance(shown, shown->at_starting_gap.probability, shown->scale.starting_gap, passage);
    passage_say(passage, " That gap is only a starting point, on the scale of the leading arms.");
}

static void say_lack_of_range(const char *consequence, Passage *passage) {
    passage_say(passage,
                "No range was given for the scores, so %s. Where they have tight bounds, an "
                "experiment that starts with those (--reward-range, or reward_range) can stop "
                "sooner.",
                consequence);
}

static void say_too_early(const Recommendation *answer, Passage *passage) {
    passage_say(passage, "%s", HEADLINES[VERDICT_TOO_EARLY]);
    if (answer->feedback > 1 && finding_of(answer, FINDING_EQUAL_REWARDS) != NULL) {
        passage_say(passage, "That takes scores that differ.");
    } else if (answer->bar.has_few_groups) {
        passage_say(passage, "That takes scores in more groups. If no others will come, ask about "
                             "these by name.");
    } else if (answer->has_few_tasks) {
        passage_say(passage, "That takes scores on more tasks. If no others will come, ask about "
                             "these alone (--finite, --task-count, or task_count).");
    } else {
        passage_say(passage, "That takes more scores.");
        if (!answer->has_range) {
            say_lack_of_range("it waits until a rare bad one would have shown", passage);
        }
    }
}

static void say_chosen_gap(const Shown *shown, Passage *passage) {
    const Query *const query = shown->query;
    const Recommendation *const answer = shown->answer;
    const Verdict *const verdict = &answer->verdict;
    const double gap = query->has_good_enough ? query->good_enough : query->tolerance;
    passage_say(passage, "%s", HEADLINES[verdict->reason]);
    if (query->has_threshold) {
        add_share_right(shown, passage);
    } else {
        add_chance(shown, verdict->probability, gap, passage);
    }
    passage_say(passage, " Stopping needs %s%%.",
                figure_as_given(100 * verdict_confidence(query)).text);
    if (answer->good_enough.has_cheaper) {
        passage_say(passage, "The cheaper " ARM_PART " may be good enough too: its chance is %s.",
                    shown_id(shown, answer->good_enough.cheaper),
                    percent_of(answer->good_enough.cheaper_chance).text);
    }
    if (verdict->reason == VERDICT_UNSURE && verdict->probability >= NEARLY_SURE &&
        verdict->probability < verdict_confidence(query) &&
        answer->surprise > fmax(gap, shown->scale.starting_gap)) {
        say_lack_of_range("it allows for a rare one far beyond those seen, less so as more come in",
                          passage);
    }
    if (verdict->reason == VERDICT_FINDINGS) {
        passage_say(passage,
                    "That chance assumes fair trials, and the findings put that in doubt.");
    }
}

static void say_checking(const Recommendation *answer, Passage *passage) {
    const Checking *const checking = &answer->checking;
    if (checking->checked < checking->tasks) {
        passage_say(passage, "You have checked %zu of %zu tasks.%s", checking->checked,
                    checking->tasks,
                    answer->verdict.stop ? ""
                    : checking->favours_checks
                        ? " The next money is better spent on checks than on trials."
                        : " The next money is better spent on trials than on checks.");
    }
}

void say_verdict(const Shown *shown, Passage *passage) {
    const Recommendation *const answer = shown->answer;
    if (answer->selected_count == 0) {
        return;
    }
    if (answer->checking.has_too_few) {
        passage_say(passage, "%s", HEADLINES[VERDICT_UNCHECKED]);
        passage_say(passage, "So far this rests on agreement, and arms can agree and be wrong.%s",
                    shown->query->group_count > 0
                        ? " The groups that you asked about need checks of their own."
                        : "");
    } else if (is_too_early(shown)) {
        say_too_early(answer, passage);
    } else if (answer->verdict.is_asked) {
        say_chosen_gap(shown, passage);
    } else if (shown->at_starting_gap.is_asked) {
        say_starting_gap(shown, passage);
    } else {
        passage_say(passage, "There is no verdict.");
        passage_say(passage, "The estimator %s gives no chances.",
                    ESTIMATOR_NAMES[shown->query->estimator]);
    }
    say_checking(answer, passage);
}

static bool saves_on_leader(const Shown *shown) {
    const Recommendation *const answer = shown->answer;
    return answer->good_enough.found &&
           shown_row(shown, answer->selected[0])->price < answer->ranking[0].price;
}

void say_stakes(const Shown *shown, Passage *passage) {
    const Recommendation *const answer = shown->answer;
    if (shown->query->has_threshold) {
        return; /* regret is the pick's */
    }
    const double regret = answer->expected_regret;
    const double least = pow(10, -shown->scale.decimals);
    if (!isnan(regret) && !is_too_early(shown)) {
        /* A regret is never said to be zero merely because it is small. */
        passage_say(
            passage, "Choosing now has an expected regret of %s" FIGURE_PART " a task. %s",
            regret < least ? "less than " : "", shown_score(shown, fmax(regret, least)).text,
            saves_on_leader(shown) ? "That includes what you give up for the lower price."
            : answer->checking.checked < answer->checking.tasks
                ? "That is the most that more checks and trials can be expected to win back."
                : "That is the most that more trials can be expected to win back.");
    }
    if (!isnan(answer->regret_bound)) {
        passage_say(passage, "The regret bound, which is far more cautious, is %s.",
                    shown_score(shown, answer->regret_bound).text);
    }
}

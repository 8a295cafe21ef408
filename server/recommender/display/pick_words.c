#include "server/recommender/display/pick_words.h"

#include "common/estimate/verdict/verdict.h"

#include <math.h>

enum {
    MOST_NAMED = 5
};

/* "a, b and 3 others". It reads `known` of the `count` arms at most. */
static void add_some_of(const Shown *shown, const uint32_t *arms, size_t known, size_t count,
                        Passage *passage) {
    const size_t named = known < MOST_NAMED ? known : MOST_NAMED;
    for (size_t index = 0; index < named; index++) {
        passage_add(passage, "%s" ARM_PART, series_joint(index, named + (count > named)),
                    shown_id(shown, arms[index]));
    }
    if (count > named) {
        passage_add(passage, " and %s other%s", figure_of_count(count - named).text,
                    plural(count - named));
    }
}

static double lowest_price(const ScheduleLog *log) {
    double lowest = INFINITY;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        lowest = log->arms[arm].retired ? lowest : fmin(lowest, log->prices[arm]);
    }
    return lowest;
}

static void say_lack_of_scores(const Shown *shown, Passage *passage) {
    if (shown->query->since > 0) {
        passage_add(passage, "No trial from number %s on has a score.",
                    figure_of_count(shown->query->since).text);
    } else {
        passage_add(passage, "No scores have come in.");
    }
}

static void say_no_pick(const Shown *shown, Passage *passage) {
    const double limit = shown->query->max_price;
    const double lowest = limit > 0 && shown->log->prices != NULL ? lowest_price(shown->log) : 0;
    passage_say(passage, "There is no pick yet.");
    if (lowest > limit && isfinite(lowest)) {
        passage_say(passage, "Every arm costs more than the price limit of %s. The cheapest is %s.",
                    figure_as_given(limit).text, figure_as_given(lowest).text);
    } else if (finding_of(shown->answer, FINDING_NO_ARMS) != NULL) {
        passage_say(passage, "No arm is left to choose from.");
    } else if (shown->answer->feedback == 0) {
        say_lack_of_scores(shown, passage);
    } else {
        passage_say(passage, "The scores so far do not point to any arm.");
    }
}

static void say_tie(const Shown *shown, Passage *passage) {
    const Recommendation *const answer = shown->answer;
    passage_say(passage, "It is a tie.");
    if (answer->feedback > 1 && finding_of(answer, FINDING_EQUAL_REWARDS) != NULL) {
        passage_say(passage, "Every score so far is the same.");
    }
    if (answer->tied > 0 && answer->tied_picks == answer->selected_count) {
        const size_t count = answer->tied + answer->tied_picks;
        uint32_t leaders[MOST_NAMED];
        size_t known = 0;
        for (; known < MOST_NAMED && known < count && known < answer->ranking_count; known++) {
            leaders[known] = answer->ranking[known].arm;
        }
        passage_add(passage, "Nothing yet separates %s arms: ", figure_of_count(count).text);
        add_some_of(shown, leaders, known, count, passage);
    } else {
        passage_add(passage, "Going by what else is known, the first guess is ");
        add_some_of(shown, answer->selected, answer->selected_count, answer->selected_count,
                    passage);
    }
    passage_say(passage, ".");
}

static void add_limits(const Shown *shown, Passage *passage) {
    if (shown->query->max_price > 0) {
        passage_add(passage, " for up to %s", figure_as_given(shown->query->max_price).text);
    }
    passage_add(passage, "%s", shown->log->stopped ? "" : " so far");
}

static void say_several(const Shown *shown, Passage *passage) {
    const Recommendation *const answer = shown->answer;
    const size_t count = answer->selected_count;
    if (answer->feedback == 0) {
        passage_add(passage, "The first guess at the best %s is ", figure_of_count(count).text);
    } else {
        passage_add(passage, "The best %s picks", figure_of_count(count).text);
        add_limits(shown, passage);
        passage_add(passage, " are ");
    }
    add_some_of(shown, answer->selected, count, count, passage);
    passage_say(passage, ".");
    passage_say(passage, "They have the %s.",
                answer->price_weight > 0                     ? "best value for their prices"
                : shown->log->settings.goal == GOAL_MINIMIZE ? "lowest estimated scores"
                                                             : "highest estimated scores");
    if (answer->tied > 0) {
        passage_say(passage, "%s arms tie for the last place%s, so %s left out would do as well.",
                    figure_of_count(answer->tied + answer->tied_picks).text,
                    plural(answer->tied_picks), figure_of_count(answer->tied).text);
    }
    size_t untried = 0;
    for (size_t place = 0; place < count; place++) {
        untried += answer->ranking[place].reward_count == 0;
    }
    if (answer->feedback > 0 && untried > 0) {
        passage_say(passage,
                    "For %s of them there is no score yet, only what is known from elsewhere.",
                    figure_of_count(untried).text);
    }
}

static void say_estimate(const Shown *shown, const RankedArm *pick, Passage *passage) {
    if (!isfinite(pick->estimate)) {
        return;
    }
    const bool is_exact = pick->lower == pick->upper;
    passage_add(passage, "Its average score is %s%s%s.", is_exact ? "" : "estimated at ",
                shown_score(shown, pick->estimate).text,
                shown->log->settings.goal == GOAL_MINIMIZE ? ", where lower is better" : "");
    if (isfinite(pick->lower) && !is_exact) {
        passage_add(passage, " There is a 90%% chance that it is between %s and %s.",
                    shown_score(shown, pick->lower).text, shown_score(shown, pick->upper).text);
    }
    if (pick->reward_count == 0) {
        passage_add(passage, " It has no score of its own: this is known from elsewhere.");
    }
    passage_break(passage);
}

static void say_rival(const Shown *shown, const RankedArm *pick, Passage *passage) {
    const Recommendation *const answer = shown->answer;
    const bool leads = pick == answer->ranking;
    if (answer->ranking_count < 2) {
        return;
    }
    const RankedArm *const rival = &answer->ranking[leads];
    passage_add(passage, "%s " ARM_PART, leads ? "Next comes" : "The ranking is led by",
                shown_id(shown, rival->arm));
    if (isfinite(rival->price)) {
        passage_add(passage, ", at a price of %s", shown_price(shown, rival->price).text);
    }
    if (!isnan(rival->probability_best)) {
        passage_add(passage, ", whose chance of being the best%s is %s against the pick's %s",
                    answer->price_weight > 0 ? " value" : "",
                    percent_of(rival->probability_best).text,
                    percent_of(pick->probability_best).text);
    }
    passage_add(passage, ".");
    const RankedArm *likeliest = pick;
    for (size_t place = 1; place < answer->ranking_count && place < SCALE_EXTRA_ROWS; place++) {
        const RankedArm *const row = &answer->ranking[place];
        likeliest = row->probability_best > likeliest->probability_best ? row : likeliest;
    }
    if (leads && floor(100 * likeliest->probability_best) > floor(100 * pick->probability_best)) {
        passage_add(passage,
                    " " ARM_PART " is likelier to be the very best, but may also be further "
                    "behind. The pick is the arm that is expected to lose you least.",
                    shown_id(shown, likeliest->arm));
    }
    passage_break(passage);
}

static void say_one(const Shown *shown, const RankedArm *pick, Passage *passage) {
    const Recommendation *const answer = shown->answer;
    passage_add(passage, ARM_PART " is the ", shown_id(shown, pick->arm));
    if (answer->feedback == 0) {
        passage_say(passage, "first guess.");
    } else if (answer->good_enough.found) {
        passage_say(passage, "cheapest that is likely to be good enough.");
        passage_add(passage, "Good enough means within %s of ",
                    figure_as_given(shown->query->good_enough).text);
        shown_add_best(shown, passage);
        passage_say(passage, ".");
    } else {
        passage_add(passage, "best %s", answer->price_weight > 0 ? "value" : "pick");
        add_limits(shown, passage);
        passage_say(passage, ".");
    }
    say_estimate(shown, pick, passage);
    say_rival(shown, pick, passage);
}

static void say_passing(const Shown *shown, Passage *passage) {
    const BarCalls *const bar = &shown->answer->bar;
    uint32_t named[MOST_NAMED];
    size_t known = 0;
    for (uint32_t arm = 0; arm < bar->arm_count && known < MOST_NAMED; arm++) {
        named[known] = arm;
        known += bar->arms[arm].call == CALL_PASS;
    }
    if (known > 0) {
        passage_add(passage, "Passing: ");
        add_some_of(shown, named, known, bar->counts[CALL_PASS], passage);
        passage_say(passage, ".");
    }
}

static void say_bar(const Shown *shown, Passage *passage) {
    const Query *const query = shown->query;
    const size_t *const counts = shown->answer->bar.counts;
    const size_t asked = counts[CALL_PASS] + counts[CALL_FAIL] + counts[CALL_UNDECIDED];
    passage_say(passage, "%s of %s arm%s pass%s the bar of %s.",
                figure_of_count(counts[CALL_PASS]).text, figure_of_count(asked).text, plural(asked),
                counts[CALL_PASS] == 1 ? "es" : "", figure_as_given(query->threshold).text);
    say_passing(shown, passage);
    passage_say(passage, "%s fail%s, and %s %s undecided.", figure_of_count(counts[CALL_FAIL]).text,
                counts[CALL_FAIL] == 1 ? "s" : "", figure_of_count(counts[CALL_UNDECIDED]).text,
                counts[CALL_UNDECIDED] == 1 ? "is" : "are");
    passage_add(passage,
                "The bar is an average score of at %s %s. An arm passes or fails once that is "
                "%s%% sure",
                shown->log->settings.goal == GOAL_MINIMIZE ? "most" : "least",
                figure_as_given(query->threshold).text,
                figure_as_given(100 * verdict_confidence(query)).text);
    if (query->tolerance > 0) {
        passage_add(passage, ", give or take %s", figure_as_given(query->tolerance).text);
    }
    passage_say(passage, ".");
}

void say_pick(const Shown *shown, Passage *passage) {
    const Recommendation *const answer = shown->answer;
    if (answer->selected_count == 0) {
        say_no_pick(shown, passage);
        return;
    }
    if (shown->query->has_threshold) {
        say_bar(shown, passage);
    } else if (is_tie(answer)) {
        say_tie(shown, passage);
    } else if (answer->selected_count > 1) {
        say_several(shown, passage);
    } else {
        say_one(shown, shown_row(shown, answer->selected[0]), passage);
    }
    if (answer->feedback == 0) {
        say_lack_of_scores(shown, passage);
        passage_say(passage, " This rests only on what was known beforehand.");
    }
}

static void say_prices(const Shown *shown, double own, double other, Passage *passage) {
    if (own == other) {
        passage_say(passage, "They cost the same.");
        return;
    }
    passage_add(passage, "The pick costs %s against %s: ", shown_price(shown, own).text,
                shown_price(shown, other).text);
    if (own < 2 * other && 10 * own > other) {
        passage_say(passage, "%s%% %s.", figure_with_digits(100 * fabs(1 - own / other), 2).text,
                    own < other ? "less" : "more");
    } else {
        passage_say(passage, "%s times as %s.",
                    figure_with_digits(fmax(own / other, other / own), 3).text,
                    own < other ? "cheap" : "much");
    }
}

void say_versus(const Shown *shown, Passage *passage) {
    const Recommendation *const answer = shown->answer;
    if (!shown->query->has_versus || answer->selected_count == 0) {
        return;
    }
    const Versus *const versus = &answer->versus;
    const uint32_t pick = answer->selected[0];
    const uint32_t other = shown->query->versus;
    if (other == pick) {
        passage_say(passage, ARM_PART " is the pick itself.", shown_id(shown, other));
        return;
    }
    if (isnan(versus->lead)) {
        passage_say(passage, "It is too early to compare with " ARM_PART ".",
                    shown_id(shown, other));
        return;
    }
    passage_say(passage,
                ARM_PART " is expected to %s " ARM_PART " by " FIGURE_PART " a task%s. The chance "
                         "that it is truly the better is " FIGURE_PART ".",
                shown_id(shown, pick), versus->lead < 0 ? "trail" : "beat", shown_id(shown, other),
                shown_score(shown, fabs(versus->lead)).text,
                answer->price_weight > 0 ? ", with prices counted" : "",
                percent_of(versus->chance).text);
    passage_say(passage, "There is a 90%% chance that its lead is between %s and %s.",
                shown_score(shown, versus->lower).text, shown_score(shown, versus->upper).text);
    if (shown->log->prices != NULL) {
        say_prices(shown, shown->log->prices[pick], shown->log->prices[other], passage);
    }
}

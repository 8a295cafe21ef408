#include "server/recommender/display/display.h"

#include "common/base/memory.h"
#include "common/estimate/summary/reward.h"
#include "common/estimate/verdict/verdict.h"
#include "server/recommender/display/basis_words.h"
#include "server/recommender/display/cells.h"
#include "server/recommender/display/group_words.h"
#include "server/recommender/display/pick_words.h"
#include "server/recommender/display/verdict_words.h"

#include <math.h>

static const struct {
    const char *key;
    void (*say)(const Shown *shown, Passage *passage);
} PASSAGES[] = {
    {"pick", say_pick},     {"verdict", say_verdict}, {"stakes", say_stakes},
    {"versus", say_versus}, {"basis", say_basis},     {"failures", say_failures},
    {"told", say_told},
};

Query display_query(const Query *asked) {
    Query query = *asked;
    if (query.top < query.select + SCALE_EXTRA_ROWS) {
        query.top = query.select + SCALE_EXTRA_ROWS;
    }
    query.ranks_frontier = true;
    return query;
}

static Verdict verdict_at_gap(const Query *asked, const Recommendation *answer, double gap) {
    if (answer->verdict.is_asked || answer->selected_count == 0) {
        return (Verdict){0};
    }
    Query query = *asked;
    query.tolerance = gap;
    Recommendation borrowed = *answer;
    borrowed.probability_within = chance_within(answer, gap);
    return verdict_of(&query, &borrowed);
}

/* Only of such scores does "2%" have one meaning. */
static bool are_shares(const Shown *shown) {
    const Settings *const settings = &shown->log->settings;
    bool fits = !settings->has_reward_range ||
                (settings->reward_range[0] >= 0 && settings->reward_range[1] <= 1);
    for (size_t index = 0; fits && index < shown->rewards->count; index++) {
        const double reward = shown->rewards->items[index].reward;
        fits = !reward_is_score(reward) || (reward >= 0 && reward <= 1);
    }
    return fits;
}

static void write_figure(JsonWriter *json, const char *label, double value, FigureText figure) {
    if (isfinite(value)) {
        json_begin_array(json, NULL);
        json_put_string(json, NULL, label);
        json_put_string(json, NULL, figure.text);
        json_end_array(json);
    }
}

static void write_picks(JsonWriter *json, const Shown *shown) {
    const Recommendation *const answer = shown->answer;
    const size_t count = is_tie(answer) || shown->query->has_threshold ? 0 : answer->selected_count;
    json_begin_array(json, "picks");
    for (size_t place = 0; place < count; place++) {
        json_put_string(json, NULL, shown_id(shown, answer->selected[place]));
    }
    json_end_array(json);
    json_begin_array(json, "figures");
    if (shown->query->has_threshold) {
        write_figure(json, "Pass", 0, figure_of_count(answer->bar.counts[CALL_PASS]));
        write_figure(json, "Fail", 0, figure_of_count(answer->bar.counts[CALL_FAIL]));
        write_figure(json, "Undecided", 0, figure_of_count(answer->bar.counts[CALL_UNDECIDED]));
    } else if (count == 1) {
        const RankedArm *const pick = shown_row(shown, answer->selected[0]);
        const bool is_enough = answer->good_enough.found;
        const double chance = is_enough ? answer->good_enough.chance : pick->probability_best;
        write_figure(json, "Estimated score", pick->estimate, shown_score(shown, pick->estimate));
        write_figure(json, "Price", pick->price, shown_price(shown, pick->price));
        write_figure(json, is_enough ? "Chance it is good enough" : "Chance it is the best", chance,
                     percent_of(chance));
        write_figure(json, "Its scores", 0, figure_of_count(pick->reward_count));
    }
    json_end_array(json);
}

void display_write(JsonWriter *json, const ScheduleLog *log, const RewardList *rewards,
                   const Query *asked, const Recommendation *answer, double spent) {
    Shown shown = {log, rewards, asked, answer, .scale = display_scale_of(answer)};
    shown.at_starting_gap = verdict_at_gap(asked, answer, shown.scale.starting_gap);
    json_begin_object(json, "display");
    write_picks(json, &shown);
    for (size_t index = 0; index < COUNT_OF(PASSAGES); index++) {
        Passage passage = passage_begin(json, PASSAGES[index].key);
        PASSAGES[index].say(&shown, &passage);
        passage_end(&passage);
    }
    const bool has_gap = shown.at_starting_gap.is_asked && answer->feedback > 0;
    json_put_shortest(json, "starting_gap", has_gap ? shown.scale.starting_gap : NAN);
    json_put_string(json, "spent", isnan(spent) ? NULL : figure_with_digits(spent, 6).text);
    json_put_rounded(json, "low", shown.scale.low);
    json_put_rounded(json, "high", shown.scale.high);
    json_put_flag(json, "are_scores_shares", are_shares(&shown));
    cells_write_ranking(json, &shown, asked->top);
    cells_write_frontier(json, &shown);
    groups_write(json, &shown);
    json_end_object(json);
}

#include "server/recommender/display/shown.h"

bool is_tie(const Recommendation *answer) {
    const bool do_prices_decide = answer->price_weight > 0 || answer->good_enough.found;
    const bool are_scores_equal =
        answer->feedback > 1 && finding_of(answer, FINDING_EQUAL_REWARDS) != NULL;
    return (answer->tied > 0 && answer->tied_picks == answer->selected_count) ||
           (are_scores_equal && !do_prices_decide &&
            answer->ranking_count > answer->selected_count);
}

const RankedArm *shown_row(const Shown *shown, uint32_t arm) {
    for (size_t place = 0; place < shown->answer->ranking_count; place++) {
        if (shown->answer->ranking[place].arm == arm) {
            return &shown->answer->ranking[place];
        }
    }
    return NULL;
}

void shown_add_best(const Shown *shown, Passage *passage) {
    const Query *const query = shown->query;
    passage_add(passage, "the true best");
    if (shown->answer->selected_count > 1) {
        passage_add(passage, " %s", figure_of_count(shown->answer->selected_count).text);
    }
    if (query->max_price > 0) {
        passage_add(passage, " for up to %s", figure_as_given(query->max_price).text);
    }
    if (shown->answer->price_weight > 0 && !query->has_good_enough) {
        passage_add(passage, ", with prices counted");
    }
}

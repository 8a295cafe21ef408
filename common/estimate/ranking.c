#include "common/base/array.h"
#include "common/base/memory.h"
#include "common/estimate/estimator.h"
#include "common/estimate/findings/constants.h"

#include <math.h>

/* What arithmetic may leave between estimates that are equal in theory, as a share of their size.
 */
static const double RELATIVE_ROUNDING = 1e-14;

typedef struct {
    double merit;
    uint32_t arm;
} Candidate;

static int compare_best_first(const void *left, const void *right) {
    const Candidate *const a = left;
    const Candidate *const b = right;
    if (a->merit != b->merit) {
        return a->merit > b->merit ? -1 : 1;
    }
    return (a->arm > b->arm) - (a->arm < b->arm);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* `best` has room for 2·wanted. Whenever it fills, the worse half goes and sets the bar for entry,
 * so most arms cost one comparison. */
static size_t find_best(const Question *question, const double *estimates, size_t wanted,
                        Candidate *best) {
    size_t count = 0;
    double bar = -INFINITY;
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        const double merit = merit_of(question, arm, estimates[arm]);
        if (merit > bar && merit < INFINITY && may_be_picked(question, arm)) {
            best[count++] = (Candidate){merit, arm};
            if (count == 2 * wanted) {
                qsort(best, count, sizeof *best, compare_best_first);
                count = wanted;
                bar = best[count - 1].merit;
            }
        }
    }
    qsort(best, count, sizeof *best, compare_best_first);
    return smaller(count, wanted);
}

static RankedArm ranked_arm(const Question *question, const Recommendation *answer, uint32_t arm,
                            double estimate) {
    const Moments *const observed = &question->statistics->arms[arm];
    return (RankedArm){
        .arm = arm,
        .estimate = estimate,
        .lower = NAN,
        .upper = NAN,
        .probability_best = NAN,
        .probability_selected = NAN,
        .probability_good_enough = NAN,
        .failed_count = failures_of(&question->failures, arm).failed,
        .reward_count = observed->count,
        .observed_mean = observed->count > 0 ? observed->mean : NAN,
        .price = question->prices == NULL ? NAN : question->prices[arm],
        .value = NAN,
        .on_frontier = answer->frontier != NULL && answer->frontier[arm],
    };
}

/* Going from the cheapest up, an arm is on the frontier if none at its price is better, and all
 * cheaper ones are worse. */
static bool find_frontier(const Question *question, const double *estimates, Recommendation *answer,
                          Error *error) {
    if (question->prices == NULL) {
        return true;
    }
    Candidate *const by_price = ARENA_NEW(question->arena, Candidate, question->eligible_count);
    answer->frontier = memory_new(question->log->arm_count, sizeof *answer->frontier, error);
    if (!arena_ok(question->arena, error) || answer->frontier == NULL) {
        return false;
    }
    size_t count = 0;
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (may_be_picked(question, arm) && isfinite(estimates[arm])) {
            by_price[count++] = (Candidate){-question->prices[arm], arm};
        }
    }
    qsort(by_price, count, sizeof *by_price, compare_best_first);
    double best_cheaper = -INFINITY;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double best = best_cheaper;
        for (; end < count && by_price[end].merit == by_price[first].merit; end++) {
            best = fmax(best, question->sign * estimates[by_price[end].arm]);
        }
        for (size_t place = first; best > best_cheaper && place < end; place++) {
            const uint32_t arm = by_price[place].arm;
            answer->frontier[arm] = question->sign * estimates[arm] == best;
        }
        best_cheaper = best;
    }
    return true;
}

static bool is_right_or_wrong(const Question *question) {
    double other = NAN;
    for (size_t index = 1; index < question->reward_count; index++) {
        const double reward = question->rewards[index].reward;
        if (reward != question->rewards[0].reward && reward != other) {
            if (!isnan(other)) {
                return false;
            }
            other = reward;
        }
    }
    return !isnan(other);
}

static bool is_notable(const Question *question, const ArmList *tie) {
    const bool is_barely_tried =
        question->statistics->arms[tie->arms[0]].count < WELL_TRIED_REWARDS;
    return tie->count == question->eligible_count ||
           (tie->count >= LEAST_NOTABLE_TIE && is_barely_tried) || !is_right_or_wrong(question);
}

/* Merits within rounding of the last selected arm's tie with it. */
static void note_tie(const Question *question, const double *estimates, Recommendation *answer) {
    const uint32_t last_in = answer->selected[question->select - 1];
    const double last = merit_of(question, last_in, estimates[last_in]);
    const double margin = RELATIVE_ROUNDING * fabs(last);
    ArmList tie = {0};
    size_t better = 0;
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        const double lead = merit_of(question, arm, estimates[arm]) - last;
        if (may_be_picked(question, arm) && fabs(lead) <= margin) {
            arm_list_add(&tie, arm);
        }
        better += may_be_picked(question, arm) && lead > margin;
    }
    answer->tied_picks = question->select - better;
    answer->tied = tie.count - answer->tied_picks;
    if (answer->tied > 0 && !question->query->skips_checks &&
        finding_of(answer, FINDING_NO_FEEDBACK) == NULL && is_notable(question, &tie)) {
        add_finding(answer, FINDING_TIE, tie.arms, tie.count,
                    "%zu arms tie for %s, %s'%s' and '%s'. Nothing so far tells them apart, so "
                    "the choice among them is arbitrary.",
                    tie.count, better == 0 ? "first place" : "the last places of the selection",
                    tie.count > 2 ? "such as " : "", arm_id(question, tie.arms[0]),
                    arm_id(question, tie.arms[1]));
    }
}

/* Adds the rows that the frontier lacks, and leaves room for one more. */
static bool rank_frontier(const Question *question, const double *estimates, Recommendation *answer,
                          Error *error) {
    const size_t arm_count = question->log->arm_count;
    if (!question->query->ranks_frontier || answer->frontier == NULL) {
        return true;
    }
    bool *const has_row = ARENA_NEW(question->arena, bool, arm_count);
    size_t capacity = answer->ranking_count + 1;
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t place = 0; place < answer->ranking_count; place++) {
        has_row[answer->ranking[place].arm] = true;
    }
    for (uint32_t arm = 0; arm < arm_count; arm++) {
        if (answer->frontier[arm] && !has_row[arm]) {
            if (!ARRAY_RESERVE(answer->ranking, capacity, answer->ranking_count + 2, error)) {
                return false;
            }
            answer->ranking[answer->ranking_count++] =
                ranked_arm(question, answer, arm, estimates[arm]);
        }
    }
    return true;
}

bool rank_arms(const Question *question, const double *estimates, Recommendation *answer,
               Error *error) {
    const size_t top = smaller(question->query->top, question->eligible_count);
    const size_t wanted = top > question->select ? top : question->select + 1;
    Candidate *const best = ARENA_NEW(question->arena, Candidate, 2 * wanted);
    answer->selected = memory_new(question->select, sizeof *answer->selected, error);
    answer->ranking = memory_new(top + 1, sizeof *answer->ranking, error);
    if (!arena_ok(question->arena, error) || answer->selected == NULL || answer->ranking == NULL ||
        !find_frontier(question, estimates, answer, error)) {
        return false;
    }
    const size_t found = find_best(question, estimates, wanted, best);
    answer->rival = found > question->select ? best[question->select].arm : NO_INDEX;
    size_t rows = found;
    for (uint32_t arm = 0; question->failures.count > 0 && arm < question->log->arm_count; arm++) {
        if (rows < top && question->eligible[arm] && !may_be_picked(question, arm) &&
            isfinite(estimates[arm])) {
            best[rows++].arm = arm;
        }
    }
    answer->ranking_count = smaller(top, rows);
    for (size_t place = 0; place < answer->ranking_count; place++) {
        answer->ranking[place] =
            ranked_arm(question, answer, best[place].arm, estimates[best[place].arm]);
    }
    answer->selected_count = found >= question->select ? question->select : 0;
    for (size_t place = 0; place < answer->selected_count; place++) {
        answer->selected[place] = best[place].arm;
    }
    if (answer->selected_count > 0 && !question->query->has_good_enough) {
        note_tie(question, estimates, answer);
    }
    return rank_frontier(question, estimates, answer, error);
}

/* Of two arms at one price, the one with the better estimate counts as cheaper. */
static bool is_cheaper(const Question *question, const double *estimates, uint32_t a, uint32_t b) {
    const double *const prices = question->prices;
    return prices[a] != prices[b] ? prices[a] < prices[b]
                                  : question->sign * (estimates[a] - estimates[b]) > 0;
}

static void find_cheaper(const Question *question, const double *chances, uint32_t pick,
                         GoodEnough *enough) {
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        const double bar = enough->has_cheaper ? enough->cheaper_chance : 1 - GOOD_ENOUGH_CHANCE;
        if (question->eligible[arm] && question->prices[arm] < question->prices[pick] &&
            chances[arm] > bar) {
            enough->has_cheaper = true;
            enough->cheaper = arm;
            enough->cheaper_chance = chances[arm];
        }
    }
}

void pick_good_enough(const Question *question, const double *estimates, const double *chances,
                      Recommendation *answer) {
    uint32_t cheapest = NO_INDEX;
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (may_be_picked(question, arm) && chances[arm] >= GOOD_ENOUGH_CHANCE &&
            (cheapest == NO_INDEX || is_cheaper(question, estimates, arm, cheapest))) {
            cheapest = arm;
        }
    }
    const uint32_t pick = cheapest == NO_INDEX ? answer->selected[0] : cheapest;
    answer->rival = pick == answer->selected[0] ? answer->rival : answer->selected[0];
    answer->selected[0] = pick;
    answer->good_enough = (GoodEnough){.found = cheapest != NO_INDEX, .chance = chances[pick]};
    find_cheaper(question, chances, pick, &answer->good_enough);
    size_t place = 0;
    while (place < answer->ranking_count && answer->ranking[place].arm != pick) {
        place++;
    }
    if (place == answer->ranking_count && place > 0) {
        answer->ranking[answer->ranking_count++] =
            ranked_arm(question, answer, pick, estimates[pick]);
    }
    for (place = 0; place < answer->ranking_count; place++) {
        answer->ranking[place].probability_good_enough = chances[answer->ranking[place].arm];
    }
}

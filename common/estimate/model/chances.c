#include "common/estimate/model/chances.h"

#include "common/base/memory.h"
#include "common/estimate/model/bar_chances.h"
#include "common/estimate/model/constants.h"
#include "common/estimate/model/draws.h"
#include "common/linalg/linalg.h"
#include "common/linalg/wide.h"

#include <math.h>
#include <string.h>

/* The chance beyond each end of an interval. The API fixes 90%. */
static const double INTERVAL_TAIL = 0.05;

enum {
    FEW_ARMS = 32, /* that are all drawn, however far behind */
    FEW_LEADERS = 8,
    SAMPLING_STRIDE = 17 /* out of step with the surprises */
};

/* Flags the eligible arms that could come within `slack` of the best `select`, and counts them.
 * Those are sure to be above a bar, which an arm must be able to reach. */
static size_t flag_contenders(const Question *question, const Outcomes *outcomes, double slack,
                              double *scratch, bool *flags) {
    const size_t arm_count = question->log->arm_count;
    size_t count = 0;
    for (uint32_t arm = 0; arm < arm_count; arm++) {
        scratch[count] = merit_of(question, arm, outcomes->estimates[arm]) -
                         OUT_OF_REACH / 2 * outcomes->deviations[arm];
        count += question->eligible[arm];
    }
    const double bar = count <= FEW_ARMS
                           ? -INFINITY
                           : order_nth_largest(scratch, count, question->select - 1) - slack;
    count = 0;
    for (uint32_t arm = 0; arm < arm_count; arm++) {
        const double merit = merit_of(question, arm, outcomes->estimates[arm]);
        flags[arm] =
            question->eligible[arm] && merit + OUT_OF_REACH * outcomes->deviations[arm] >= bar;
        count += flags[arm];
    }
    return count;
}

/* ---- good_enough, which leaves costs aside ---- */

typedef struct {
    const Question *question;
    size_t count;
    double *best;    /* one a draw */
    double *chances; /* one an arm */
} Nearness;

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a DrawSink */
static void raise_best(void *context, uint32_t arm, double *results) {
    (void)arm;
    const Nearness *const nearness = context;
    for (size_t draw = 0; draw < nearness->count; draw++) {
        const double merit = nearness->question->sign * results[draw];
        nearness->best[draw] = merit > nearness->best[draw] ? merit : nearness->best[draw];
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a DrawSink */
static void count_near(void *context, uint32_t arm, double *results) {
    const Nearness *const nearness = context;
    const double sign = nearness->question->sign;
    const double gap = nearness->question->query->good_enough;
    size_t near = 0;
    for (size_t draw = 0; draw < nearness->count; draw++) {
        near += nearness->best[draw] - sign * results[draw] <= gap;
    }
    nearness->chances[arm] = (double)near / (double)nearness->count;
}

static bool settle_good_enough(const Question *question, const Outcomes *outcomes,
                               const Draws *draws, Recommendation *answer, Error *error) {
    const size_t arm_count = question->log->arm_count;
    Nearness nearness = {question, draws->count, ARENA_NEW(question->arena, double, draws->count),
                         ARENA_NEW(question->arena, double, arm_count)};
    double *const scratch = ARENA_NEW(question->arena, double, arm_count);
    bool *const wanted = ARENA_NEW(question->arena, bool, arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t draw = 0; draw < draws->count; draw++) {
        nearness.best[draw] = -INFINITY;
    }
    Question unpriced = *question;
    unpriced.cost = NULL;
    flag_contenders(&unpriced, outcomes, 0, scratch, wanted);
    if (!draws_visit(draws, wanted, raise_best, &nearness, error)) {
        return false;
    }
    flag_contenders(&unpriced, outcomes, question->query->good_enough, scratch, wanted);
    if (!draws_visit(draws, wanted, count_near, &nearness, error)) {
        return false;
    }
    pick_good_enough(question, outcomes->estimates, nearness.chances, answer);
    return true;
}

/* ---- The rest ---- */

typedef struct __attribute__((packed, aligned(4))) {
    double merit;
    uint32_t arm;
} Leader;

typedef struct {
    const Question *question;
    size_t count;
    bool *contends; /* one an arm, as are the next two */
    bool *is_selected;
    RankedArm **rows; /* NULL for an arm that has none */
    uint32_t pick;
    size_t room;
    Leader *leaders;  /* `room` a draw: its best `select` arms so far are among them */
    size_t *sizes;    /* one a draw: how many were gathered */
    double *bars;     /* likewise: the merit that a newcomer must pass */
    double *selected; /* likewise: the sum of the selected arms' merits */
    double *leads;    /* likewise: the pick's merit less that of the arm of `versus` */
    double *kept;     /* scratch space, for all draws or for the leaders of one */
} Tally;

/* Leaves the draw's best `select` leaders, in their order. Of those that tie, the first stay. */
static void cut_leaders(const Tally *tally, size_t draw) {
    const size_t select = tally->question->select;
    const size_t size = tally->sizes[draw];
    Leader *const leaders = tally->leaders + draw * tally->room;
    for (size_t index = 0; index < size; index++) {
        tally->kept[index] = leaders[index].merit;
    }
    const double bar = order_nth_largest(tally->kept, size, select - 1);
    size_t ties = select;
    for (size_t index = 0; index < size; index++) {
        ties -= leaders[index].merit > bar;
    }
    for (size_t index = 0, place = 0; index < size; index++) {
        const Leader each = leaders[index];
        const bool is_kept_tie = each.merit == bar && ties > 0;
        leaders[place] = each;
        place += each.merit > bar || is_kept_tie;
        ties -= is_kept_tie;
    }
    tally->sizes[draw] = select;
    tally->bars[draw] = bar;
}

/* A few are kept in order, best first. Many are gathered and cut, since the draws' heaps would be
 * filled in turns, and miss the cache at every level. */
static inline void add_leader(const Tally *tally, size_t draw, Leader newcomer) {
    const size_t room = tally->room;
    Leader *const leaders = tally->leaders + draw * room;
    if (room <= FEW_LEADERS) {
        size_t place = room - 1;
        for (; place > 0 && leaders[place - 1].merit < newcomer.merit; place--) {
            leaders[place] = leaders[place - 1];
        }
        leaders[place] = newcomer;
        tally->bars[draw] = leaders[room - 1].merit;
        return;
    }
    leaders[tally->sizes[draw]++] = newcomer;
    if (tally->sizes[draw] == room) {
        cut_leaders(tally, draw);
    }
}

/* Keeps sign × value where that is not below the bar. Few are, so they are found a word of flags at
 * a time. */
WIDE_LOOPS static size_t keep_from(const double *values, size_t count, double sign, double bar,
                                   double *kept) {
    size_t size = 0;
    for (const double *word = values; word < values + count; word += DRAWS_PER_WORD) {
        uint64_t flags = 0;
        for (uint64_t bit = 0; bit < DRAWS_PER_WORD; bit++) {
            flags |= (uint64_t) !(sign * word[bit] < bar) << bit;
        }
        for (; flags != 0; flags &= flags - 1) {
            kept[size++] = sign * word[__builtin_ctzll(flags)];
        }
    }
    return size;
}

/* The value that has the tail's share of the values beyond it on that side, times `sign`. Only
 * those beyond a first guess are searched, which is several times as quick. `kept` has room for
 * all. */
static double interval_end(const double *values, size_t count, double sign, double *kept) {
    const size_t place = (size_t)(INTERVAL_TAIL * (double)count);
    size_t size = 0;
    for (size_t index = 0; index < count; index += SAMPLING_STRIDE) {
        kept[size++] = sign * values[index];
    }
    size = keep_from(values, count, sign, order_nth_largest(kept, size, size / 8), kept);
    if (size <= place) {
        size = keep_from(values, count, sign, -INFINITY, kept);
    }
    return sign * order_nth_largest(kept, size, place);
}

WIDE_LOOPS static void tally_arm(void *context, uint32_t arm, double *results) {
    const Tally *const tally = context;
    const Question *const question = tally->question;
    const size_t count = tally->count;
    RankedArm *const row = tally->rows[arm];
    if (row != NULL) {
        row->lower = fmin(interval_end(results, count, -1, tally->kept), row->estimate);
        row->upper = fmax(interval_end(results, count, 1, tally->kept), row->estimate);
    }
    const double sign = question->sign;
    const double cost = cost_of(question, arm);
    size_t leads = 0;
    for (size_t draw = 0; draw < count; draw++) {
        results[draw] = sign * results[draw] - cost;
        leads += results[draw] > tally->bars[draw];
    }
    for (size_t draw = 0; tally->contends[arm] && leads > 0; draw++) {
        if (results[draw] > tally->bars[draw]) {
            add_leader(tally, draw, (Leader){results[draw], arm});
            leads--;
        }
    }
    if (tally->is_selected[arm]) {
        linalg_axpy(count, 1, results, tally->selected);
    }
    const int side = (arm == tally->pick) - (arm == question->query->versus);
    if (question->query->has_versus && side != 0) {
        linalg_axpy(count, side, results, tally->leads);
    }
}

/* Regret is the mean merit of the best `select` arms less that of the selected. */
static void count_leaders(const Tally *tally, Recommendation *answer) {
    const size_t select = tally->question->select;
    const double weight = 1 / (double)tally->count;
    double regrets = 0;
    answer->probability_best = 0;
    for (size_t draw = 0; draw < tally->count; draw++) {
        if (tally->sizes[draw] > select) {
            cut_leaders(tally, draw);
        }
        const Leader *const leaders = tally->leaders + draw * tally->room;
        const Leader *best = leaders;
        double total = 0;
        bool is_right = true;
        for (const Leader *each = leaders; each < leaders + select; each++) {
            best = each->merit > best->merit ? each : best;
            total += each->merit;
            is_right &= tally->is_selected[each->arm];
            if (tally->rows[each->arm] != NULL) {
                tally->rows[each->arm]->probability_selected += weight;
            }
        }
        if (tally->rows[best->arm] != NULL) {
            tally->rows[best->arm]->probability_best += weight;
        }
        answer->probability_best += best->arm == tally->pick ? weight : 0;
        const double regret =
            is_right ? 0 : fmax(total - tally->selected[draw], 0) / (double)select;
        regrets += weight * regret;
        answer->regrets[draw] = regret;
    }
    if (tally->question->reward_count > 0) {
        answer->expected_regret = regrets;
        answer->draw_count = tally->count;
        answer->probability_within = chance_within(answer, tally->question->query->tolerance);
    }
}

static Versus describe_lead(const Tally *tally, const Outcomes *outcomes) {
    const Question *const question = tally->question;
    const uint32_t other = question->query->versus;
    const double lead =
        question->sign * (outcomes->estimates[tally->pick] - outcomes->estimates[other]) -
        cost_of(question, tally->pick) + cost_of(question, other);
    size_t ahead = 0;
    for (size_t draw = 0; draw < tally->count; draw++) {
        ahead += tally->leads[draw] > 0;
    }
    return (Versus){lead, fmin(interval_end(tally->leads, tally->count, -1, tally->kept), lead),
                    fmax(interval_end(tally->leads, tally->count, 1, tally->kept), lead),
                    (double)ahead / (double)tally->count};
}

/* Flags every arm that the answer has a figure about. */
static void start_tally(Tally *tally, Recommendation *answer, bool *wanted) {
    const Question *const question = tally->question;
    tally->pick = answer->selected[0];
    for (size_t place = 0; place < answer->selected_count; place++) {
        tally->is_selected[answer->selected[place]] = tally->contends[answer->selected[place]] =
            true;
    }
    memcpy(wanted, tally->contends, question->log->arm_count * sizeof *wanted);
    for (RankedArm *row = answer->ranking; row < answer->ranking + answer->ranking_count; row++) {
        const size_t sampled = question->query->sampled_arms;
        if (sampled == 0 || row->arm < sampled || row->arm == tally->pick) {
            row->probability_best = row->probability_selected = 0;
            tally->rows[row->arm] = row;
            wanted[row->arm] = true;
        }
    }
    if (question->query->has_versus) {
        wanted[question->query->versus] = true;
    }
    for (size_t draw = 0; draw < tally->count; draw++) {
        tally->bars[draw] = -INFINITY;
    }
    for (size_t index = 0; tally->room <= FEW_LEADERS && index < tally->count * tally->room;
         index++) {
        tally->leaders[index].merit = -INFINITY;
    }
}

bool chances_add(const Question *question, const Outcomes *outcomes, Recommendation *answer,
                 Error *error) {
    Arena *const arena = question->arena;
    const size_t arm_count = question->log->arm_count;
    const bool has_rewards = question->reward_count > 0;
    bool *const contends = ARENA_NEW(arena, bool, arm_count);
    double *const scratch = ARENA_NEW(arena, double, arm_count);
    Draws draws;
    if (!arena_ok(arena, error)) {
        return false;
    }
    const size_t contenders = flag_contenders(question, outcomes, 0, scratch, contends);
    if (!draws_start(&draws, outcomes,
                     question->query->has_threshold ? question->eligible_count : contenders, arena,
                     error) ||
        (question->query->has_good_enough && has_rewards &&
         !settle_good_enough(question, outcomes, &draws, answer, error))) {
        return false;
    }
    const size_t room =
        question->select <= FEW_LEADERS ? question->select : question->select * 4 / 3 + FEW_LEADERS;
    Tally tally = {
        .question = question,
        .count = draws.count,
        .contends = contends,
        .is_selected = ARENA_NEW(arena, bool, arm_count),
        .rows = ARENA_NEW(arena, RankedArm *, arm_count),
        .room = room,
        .leaders = ARENA_NEW(arena, Leader, (draws.count * room)),
        .sizes = ARENA_NEW(arena, size_t, draws.count),
        .bars = ARENA_NEW(arena, double, draws.count),
        .selected = ARENA_NEW(arena, double, draws.count),
        .leads = ARENA_NEW(arena, double, draws.count),
        .kept = ARENA_NEW(arena, double, draws.count + room),
    };
    bool *const wanted = ARENA_NEW(arena, bool, arm_count);
    answer->regrets = memory_new(draws.count, sizeof *answer->regrets, error);
    if (answer->regrets == NULL || !arena_ok(arena, error)) {
        return false;
    }
    start_tally(&tally, answer, wanted);
    if (!draws_visit(&draws, wanted, tally_arm, &tally, error)) {
        return false;
    }
    count_leaders(&tally, answer);
    if (question->query->has_versus && has_rewards) {
        answer->versus = describe_lead(&tally, outcomes);
    }
    return answer->bar.arms == NULL || !has_rewards ||
           bar_chances_count(question, outcomes, &draws, &answer->bar, error);
}

#include "common/estimate/model/chances.h"

#include "common/estimate/model/constants.h"
#include "common/estimate/model/draws.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* By which the weights of all draws may miss 1. */
static const double ROUNDING = 1e-10;

typedef struct {
    double lead;
    double weight;
    size_t component;
} DrawnLead;

/* Regret is the mean merit of the best `select` arms less that of the selected. */
typedef struct {
    const Question *question;
    const Contenders *contenders;
    /* What each component's draws add to the chance that a contender is the best, and that it is
     * among the best `select`. A last row has the chances. */
    double *best;
    double *selected;
    double *sorted;
    double regrets[MAX_COMPONENTS]; /* likewise, to the expected regret */
    double withins[MAX_COMPONENTS]; /* and to the chance that it is at most the tolerance */
    size_t lead_count;
    DrawnLead *leads; /* over the arm of `versus` */
} Chances;

static size_t find_winner(const double *merits, size_t count) {
    size_t winner = 0;
    for (size_t slot = 1; slot < count; slot++) {
        winner = merits[slot] > merits[winner] ? slot : winner;
    }
    return winner;
}

/* Credits the best `select` contenders, ties going to the first, and returns the regret. */
static double credit_set(const Chances *chances, const double *merits, double weight,
                         double *selected) {
    const size_t count = chances->contenders->count;
    const size_t select = chances->question->select;
    memcpy(chances->sorted, merits, count * sizeof *merits);
    const double bar = order_nth_largest(chances->sorted, count, select - 1);
    size_t tied_places = 0;
    for (size_t place = 0; place < select; place++) {
        tied_places += chances->sorted[place] == bar;
    }
    double regret = 0;
    for (size_t slot = 0; slot < count; slot++) {
        const bool takes_tied_place = merits[slot] == bar && tied_places > 0;
        const bool is_in = merits[slot] > bar || takes_tied_place;
        tied_places -= takes_tied_place;
        selected[slot] += is_in ? weight : 0;
        regret += is_in == (slot < select) ? 0 : fabs(merits[slot] - bar);
    }
    return regret / (double)select;
}

static void count_draw(void *context, size_t component, double *merits, double weight) {
    Chances *const chances = context;
    const size_t row = component * chances->contenders->count;
    const Question *const question = chances->question;
    if (question->query->has_versus) {
        const uint32_t slot = chances->contenders->slots[question->query->versus];
        chances->leads[chances->lead_count++] =
            (DrawnLead){merits[0] - merits[slot], weight, component};
        merits[slot] = question->eligible[question->query->versus] ? merits[slot] : -INFINITY;
    }
    const size_t winner = find_winner(merits, chances->contenders->count);
    const double regret = question->select > 1
                              ? credit_set(chances, merits, weight, chances->selected + row)
                              : merits[winner] - merits[0];
    chances->best[row + winner] += weight;
    chances->regrets[component] += weight * regret;
    chances->withins[component] += regret <= question->query->tolerance ? weight : 0;
}

/* (25). Writes what each component's weight is multiplied by. */
static void weigh_sceptically(const Posterior *posterior, const double *regrets, double *factors) {
    double regret = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        regret += regrets[index];
    }
    double total = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        const double weight = posterior->components[index].weight;
        factors[index] = fmax(1, fmin(regrets[index] / (weight * regret + 1e-300), SCEPTICISM));
        total += weight * factors[index];
    }
    for (size_t index = 0; index < posterior->count; index++) {
        factors[index] /= total;
    }
}

/* (27). With nothing to vouch for it, one arm of very many may lead by a few lucky rewards. */
static double chance_of_fluke(const Question *question, const Outcomes *outcomes, uint32_t arm) {
    const Observations *const observations = outcomes->posterior->observations;
    const uint32_t position = observations->teams.positions[arm];
    if (position == NO_INDEX || observations->columns.has_prior ||
        question->log->settings.kernel != KERNEL_NONE || outcome_of(outcomes, arm).open == 0) {
        return 0;
    }
    return ERRATIC_SHARE * (double)observations->teams.arm_count *
           exp2(-observations->teams.counts[position]);
}

/* (26) and (27), for a claim about that arm. */
static double temper(const Question *question, const Outcomes *outcomes, uint32_t arm,
                     double chance) {
    const double trusted = TRUSTED_ODDS / (1 + TRUSTED_ODDS);
    if (chance <= trusted || question->query->is_for_planning) {
        return chance;
    }
    const double doubt = chance > 1 - ROUNDING ? 0 : TRUSTED_ODDS * (1 - chance) / chance;
    return fmin(1 / (1 + pow(doubt, TEMPERING) / TRUSTED_ODDS),
                fmax(1 - chance_of_fluke(question, outcomes, arm), trusted));
}

/* What the favourite loses goes to the others, in proportion. */
static void temper_favourite(const Question *question, const Outcomes *outcomes,
                             const Contenders *contenders, double *chances) {
    const size_t favourite = find_winner(chances, contenders->count);
    const double tempered =
        temper(question, outcomes, contenders->arms[favourite], chances[favourite]);
    chances[favourite] = 0;
    double others = 0;
    for (size_t slot = 0; slot < contenders->count; slot++) {
        others += chances[slot];
    }
    for (size_t slot = 0; others > 0 && slot < contenders->count; slot++) {
        chances[slot] *= (1 - tempered) / others;
    }
    chances[favourite] = tempered;
}

/* Fills the last row, and returns it. */
static double *mix_rows(double *rows, size_t count, size_t width, const double *factors) {
    linalg_gemv(TRANSPOSED, count, width, 1, rows, factors, 0, rows + count * width);
    return rows + count * width;
}

static Versus describe_lead(const Chances *chances, const double *factors, double lead) {
    Versus versus = {lead, lead, lead, 0};
    qsort(chances->leads, chances->lead_count, sizeof *chances->leads, order_largest_first);
    double above = 0;
    for (const DrawnLead *each = chances->leads; each < chances->leads + chances->lead_count;
         each++) {
        versus.upper = above <= INTERVAL_TAIL ? fmax(each->lead, lead) : versus.upper;
        versus.lower = above <= 1 - INTERVAL_TAIL ? fmin(each->lead, lead) : versus.lower;
        above += each->weight * factors[each->component];
        versus.chance = each->lead > 0 ? fmin(above, 1) : versus.chance;
    }
    return versus;
}

static double chance_of(const Contenders *contenders, const double *chances, uint32_t arm) {
    const uint32_t slot = contenders->slots[arm];
    return slot == NO_INDEX ? 0 : fmin(chances[slot] / contenders->sizes[slot], 1);
}

bool chances_add(const Question *question, const Outcomes *outcomes, Recommendation *answer,
                 Error *error) {
    const Query *const query = question->query;
    Arena *const arena = question->arena;
    Contenders contenders;
    if (!contenders_find(&contenders, question, outcomes, answer->selected, 0, error)) {
        return false;
    }
    const size_t components = outcomes->posterior->count;
    const size_t cells = (components + 1) * contenders.count;
    Chances chances = {
        .question = question,
        .contenders = &contenders,
        .best = ARENA_NEW(arena, double, cells),
        .sorted = ARENA_NEW(arena, double, contenders.count),
        .leads = ARENA_NEW(arena, DrawnLead, query->has_versus ? MOST_DRAWS : 0),
    };
    chances.selected = question->select > 1 ? ARENA_NEW(arena, double, cells) : chances.best;
    if (!arena_ok(arena, error) ||
        !draws_make(question, outcomes, &contenders, !query->is_for_planning, count_draw, &chances,
                    error)) {
        return false;
    }
    double factors[MAX_COMPONENTS];
    weigh_sceptically(outcomes->posterior, chances.regrets, factors);
    const double *const selected =
        mix_rows(chances.selected, components, contenders.count, factors);
    double *const best = mix_rows(chances.best, components, contenders.count, factors);
    temper_favourite(question, outcomes, &contenders, best);
    for (size_t place = 0; place < answer->ranking_count; place++) {
        RankedArm *const row = &answer->ranking[place];
        row->probability_best = chance_of(&contenders, best, row->arm);
        row->probability_selected = chance_of(&contenders, selected, row->arm);
    }
    const uint32_t pick = answer->selected[0];
    answer->probability_best = chance_of(&contenders, best, pick);
    if (question->reward_count == 0) {
        return true;
    }
    answer->probability_within =
        isnan(query->tolerance)
            ? NAN
            : temper(question, outcomes, pick, linalg_dot(components, chances.withins, factors));
    if (query->has_versus) {
        answer->versus = describe_lead(
            &chances, factors,
            merit_from(question, pick, outcomes->estimates[pick]) -
                merit_from(question, query->versus, outcomes->estimates[query->versus]));
    }
    const Observations *const observations = outcomes->posterior->observations;
    if (!query->is_for_planning &&
        (observations->columns.has_prior || observations->teams.shared_count > 0)) {
        /* The regret is counted over plain draws, which differ here. */
        memset(chances.regrets, 0, sizeof chances.regrets);
        chances.lead_count = 0;
        if (!draws_make(question, outcomes, &contenders, false, count_draw, &chances, error)) {
            return false;
        }
    }
    answer->expected_regret = 0;
    for (size_t index = 0; index < components; index++) {
        answer->expected_regret += chances.regrets[index];
    }
    return true;
}

typedef struct {
    size_t count;
    double gap;
    double *chances; /* one a contender */
} Nearness;

static void count_near(void *context, size_t component, double *merits, double weight) {
    (void)component;
    const Nearness *const nearness = context;
    const double bar = merits[find_winner(merits, nearness->count)] - nearness->gap;
    for (size_t slot = 0; slot < nearness->count; slot++) {
        nearness->chances[slot] += merits[slot] >= bar ? weight : 0;
    }
}

bool chances_of_good_enough(const Question *question, const Outcomes *outcomes, double *chances,
                            Error *error) {
    const Query query = {.good_enough = question->query->good_enough};
    Question by_score = *question;
    by_score.query = &query;
    by_score.cost = NULL;
    uint32_t leader = NO_INDEX;
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (question->eligible[arm] &&
            (leader == NO_INDEX ||
             question->sign * (outcomes->estimates[arm] - outcomes->estimates[leader]) > 0)) {
            leader = arm;
        }
    }
    Contenders contenders;
    if (!contenders_find(&contenders, &by_score, outcomes, &leader, query.good_enough, error)) {
        return false;
    }
    Nearness nearness = {contenders.count, query.good_enough,
                         ARENA_NEW(question->arena, double, contenders.count)};
    if (!arena_ok(question->arena, error) ||
        !draws_make(&by_score, outcomes, &contenders, true, count_near, &nearness, error)) {
        return false;
    }
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        chances[arm] =
            temper(question, outcomes, arm, chance_of(&contenders, nearness.chances, arm));
    }
    return true;
}

#include "client/replay/playthrough.h"

#include "client/replay/call_tally.h"
#include "client/replay/running_mean.h"
#include "common/base/limits.h"
#include "common/trials/simulation.h"

const char *const HISTORY_USE_NAMES[] = {"true", "shuffled", "none", NULL};
const char *const SAMPLER_WEIGHT_NAMES[] = {"told", "unknown", "private", NULL};
const double CALIBRATION_EDGES[CALIBRATION_BINS + 1] = {0, 0.5, 0.7, 0.85, 0.95, 1};

enum {
    /* Coverage is judged on the log's first arms, which are a random sample. More would add little:
     * its error is mostly that between runs. */
    COVERAGE_ARMS = 256
};

typedef struct {
    const ScoreSet *set;
    const Fold *fold;
    const Protocol *protocol;
    const ReplayMethod *method;
    Playthrough *playthrough;

    /* The fold's arm behind each of the log's. Ties go to the first arm, and shuffling keeps the
     * order of the file from deciding them. */
    uint32_t *arms;
    uint32_t *task_order; /* of a finite replay */
    Simulation simulation;
    SimulatedRequester requester;
    Random random;
    Random substitutes; /* for missing cells */
    size_t task;        /* the place in the fold of the one that the last round had */
    Arena arena;
} Play;

static Settings draw_settings(Play *play) {
    const ScoreSet *const set = play->set;
    const Fold *const fold = play->fold;
    Settings settings = settings_default();
    settings.schedule = play->method->schedule;
    settings.seed = random_bits(&play->random) % LIMIT_SAFE_INTEGER;
    settings.goal = set->goal;
    settings.has_reward_range = play->protocol->has_reward_range;
    memcpy(settings.reward_range, play->protocol->reward_range, sizeof settings.reward_range);
    settings.kernel = set->kernel == NULL ? KERNEL_NONE : KERNEL_FIXED;
    settings.dimension = set->dimension;
    settings.prior = fold->prior.summary;
    settings.pooled = play->protocol->is_pooled;
    settings.capped = play->protocol->max_pulls > 0;
    settings.max_pulls = play->protocol->max_pulls;
    settings.priced = set->prices != NULL;
    settings.price_weight = play->method->sampler_weight == WEIGHT_TOLD ? fold->price_weight : 0;
    settings.price_weight_unknown = play->method->sampler_weight == WEIGHT_UNKNOWN;
    return settings;
}

static bool add_arms(Play *play, Error *error) {
    const ScoreSet *const set = play->set;
    const Fold *const fold = play->fold;
    play->arms = ARENA_NEW(&play->arena, uint32_t, fold->arm_count);
    uint32_t *const others = ARENA_NEW(&play->arena, uint32_t, fold->arm_count);
    double *const prices = ARENA_NEW(&play->arena, double, fold->arm_count);
    if (!arena_ok(&play->arena, error)) {
        return false;
    }
    random_permutation(&play->random, play->arms, fold->arm_count);
    random_permutation(&play->random, others, fold->arm_count);
    const uint32_t *const owners =
        play->protocol->history == HISTORY_SHUFFLED ? others : play->arms;
    const size_t width = prior_width(&fold->prior.summary);
    play->simulation.prices = set->prices == NULL ? NULL : prices;
    for (size_t arm = 0; arm < fold->arm_count; arm++) {
        const size_t row = fold->table_arms[play->arms[arm]];
        const double *const kernel =
            set->kernel == NULL ? NULL : set->kernel + row * set->dimension;
        const double *const prior = width == 0 ? NULL : fold->prior.rows + owners[arm] * width;
        prices[arm] = set->prices == NULL ? 0 : set->prices[row];
        if (!simulation_add_arm(&play->simulation, kernel, prior, error)) {
            return false;
        }
    }
    return true;
}

static bool set_up(Play *play, uint64_t key, Error *error) {
    const Fold *const fold = play->fold;
    const Protocol *const protocol = play->protocol;
    play->random = random_keyed(protocol->seed, key);
    const Settings settings = draw_settings(play);
    play->task_order = ARENA_NEW(&play->arena, uint32_t, fold->task_count);
    if (!simulation_start(&play->simulation, &settings, 1, error) || !add_arms(play, error)) {
        return false;
    }
    play->substitutes = random_keyed(random_bits(&play->random), 0);
    const bool is_bayes = play->method->estimator == ESTIMATOR_BAYES;
    play->requester.query =
        (Query){.estimator = play->method->estimator,
                .top = 1,
                .select = 1,
                .tolerance = is_bayes ? protocol->tolerance : NAN,
                .confidence = protocol->confidence,
                .prices = play->simulation.log.prices,
                .has_price_weight = settings.priced,
                .price_weight = fold->price_weight,
                .has_good_enough = is_bayes && !isnan(protocol->good_enough),
                .good_enough = isnan(protocol->good_enough) ? 0 : protocol->good_enough,
                .has_threshold = is_bayes && protocol->has_threshold,
                .threshold = protocol->threshold,
                .task_count = is_bayes && protocol->is_finite ? fold->task_count : 0};
    if (!protocol->is_finite) {
        return true;
    }
    random_permutation(&play->random, play->task_order, fold->task_count);
    return play->method->shortlists > 0 ||
           simulation_fix_tasks(&play->simulation, fold->task_count, error);
}

static double covers(const Play *play, const RankedArm *row) {
    const double mean = play->fold->means[play->arms[row->arm]];
    return isnan(row->lower) ? NAN : (double)(row->lower <= mean && mean <= row->upper);
}

static double regret_of(const Play *play, const Recommendation *answer) {
    return answer->selected_count > 0 ? play->fold->regrets[play->arms[answer->selected[0]]] : 1;
}

static CallTally judge_calls(const Play *play, const BarCalls *bar) {
    CallTally tally = {0};
    for (size_t arm = 0; arm < bar->arm_count; arm++) {
        call_tally_add(&tally, &play->requester.query, goal_sign(play->set->goal), &bar->arms[arm],
                       play->fold->means[play->arms[arm]]);
    }
    return tally;
}

static void record_figures(const Play *play, const Recommendation *answer, double *figures) {
    RunningMean coverage = {0};
    for (size_t place = 0; place < answer->ranking_count; place++) {
        const RankedArm *const row = &answer->ranking[place];
        running_mean_add(&coverage, row->arm < COVERAGE_ARMS ? covers(play, row) : NAN);
    }
    const bool answered = answer->selected_count > 0;
    figures[FIGURE_REGRET] = regret_of(play, answer);
    figures[FIGURE_UNANSWERED] = !answered;
    figures[FIGURE_EXPECTED_REGRET] = answer->expected_regret / play->fold->gap;
    figures[FIGURE_COVERAGE] = running_mean_value(&coverage);
    const RankedArm *pick = answer->ranking;
    while (answered && pick->arm != answer->selected[0]) {
        pick++;
    }
    figures[FIGURE_PICK_COVERAGE] = answered ? covers(play, pick) : NAN;
    figures[FIGURE_ROUNDS] = (double)play->simulation.log.round_count;
    figures[FIGURE_SHORTLISTS] = (double)play->simulation.loop.revealed;
    figures[FIGURE_PICK_PRICE] = answered ? pick->price : NAN;
    const bool found = answer->good_enough.found;
    const bool wrong =
        found && play->fold->shortfalls[play->arms[pick->arm]] > play->protocol->good_enough;
    figures[FIGURE_GOOD_ENOUGH_FOUND] = play->requester.query.has_good_enough ? (double)found : NAN;
    figures[FIGURE_GOOD_ENOUGH_WRONG] = play->requester.query.has_good_enough ? (double)wrong : NAN;
    const CallTally calls = judge_calls(play, &answer->bar);
    figures[FIGURE_CALLS_RIGHT] = play->requester.query.has_threshold ? calls.right : NAN;
    figures[FIGURE_CALLS_WRONG] = play->requester.query.has_threshold ? calls.wrong : NAN;
}

/* What the verdict's probability is a claim about: 1 or 0, or a share of the arms. */
static double truth_of_claim(const Play *play, const Recommendation *answer) {
    const Fold *const fold = play->fold;
    if (play->requester.query.has_threshold) {
        const CallTally calls = judge_calls(play, &answer->bar);
        return 1 - calls.leaning_wrongly / calls.arms;
    }
    return play->requester.query.has_good_enough
               ? fold->shortfalls[play->arms[answer->selected[0]]] <= play->protocol->good_enough
               : regret_of(play, answer) <= play->protocol->tolerance / fold->gap + 1e-12;
}

static void record_claim(void *context, const Recommendation *answer) {
    const Play *const play = context;
    const double claimed = answer->verdict.probability;
    if (isnan(claimed)) {
        return;
    }
    const double within = truth_of_claim(play, answer);
    size_t bin = 0;
    while (bin + 1 < CALIBRATION_BINS && claimed > CALIBRATION_EDGES[bin + 1]) {
        bin++;
    }
    Playthrough *const playthrough = play->playthrough;
    playthrough->bins[bin].looks++;
    playthrough->bins[bin].claimed += claimed;
    playthrough->bins[bin].within += within;
    if (playthrough->stopped_at == 0 && answer->verdict.stop) {
        playthrough->stopped_at = play->simulation.log.round_count;
        playthrough->stopped_wrongly = 1 - within;
    }
}

static double score(void *context, uint32_t arm, bool starts_task) {
    Play *const play = context;
    const Fold *const fold = play->fold;
    const bool is_finite = play->protocol->is_finite;
    if (is_finite) {
        play->task = play->task_order[play->simulation.task];
    } else if (starts_task) {
        play->task = random_below(&play->random, fold->task_count);
    }
    return fold_score(fold, play->arms[arm], play->task, is_finite ? NULL : &play->substitutes);
}

static bool play_budget(Play *play, size_t index, Error *error) {
    const double budget = play->protocol->budgets[index];
    const TrialLimits limits = play->set->prices == NULL ? (TrialLimits){budget, INFINITY}
                                                         : (TrialLimits){INFINITY, budget};
    for (bool is_sure = true; is_sure;) {
        if (!simulation_play(&play->simulation, &play->requester, limits, &is_sure, error)) {
            return false;
        }
    }
    Query query = play->requester.query;
    query.top = play->fold->arm_count;
    query.sampled_arms = COVERAGE_ARMS;
    query.skips_checks = true;
    Recommendation answer;
    const bool ok =
        recommend(&play->simulation.log, play->simulation.evidence, &query, &answer, error);
    if (ok) {
        record_figures(play, &answer, play->playthrough->figures[index]);
    }
    recommendation_free(&answer);
    return ok;
}

static size_t team_for(const Play *play, size_t index) {
    const ReplayMethod *const method = play->method;
    const double trials =
        play->protocol->budgets[index] / (play->set->prices == NULL ? 1 : play->set->mean_price);
    return method->arms_per_task > 0
               ? method->arms_per_task
               : trial_team_size(&play->simulation.log, play->fold->arm_count, trials);
}

/* One experiment, through the budgets from `*next` on that it can serve. */
static bool play_budgets(Play play, uint64_t key, size_t *next, Error *error) {
    const size_t count = play.protocol->budget_count;
    play.requester =
        (SimulatedRequester){&play, .shortlists = play.method->shortlists, .score = score};
    bool ok = set_up(&play, key, error);
    const size_t team = team_for(&play, *next);
    size_t end = *next + 1;
    while (end < count && play.method->shortlists == 0 && team_for(&play, end) == team) {
        end++;
    }
    play.playthrough->arms_per_task = play.simulation.loop.team = team;
    const Query *const query = &play.requester.query;
    if (end == count &&
        (query->has_threshold || query->has_good_enough || !isnan(query->tolerance))) {
        play.requester.look = record_claim;
    }
    for (; ok && *next < end; ++*next) {
        ok = play_budget(&play, *next, error);
    }
    simulation_free(&play.simulation);
    arena_free(&play.arena);
    return ok;
}

bool playthrough_play(const ScoreSet *set, const Fold *fold, const Protocol *protocol,
                      const ReplayMethod *method, uint64_t key, Playthrough *playthrough,
                      Error *error) {
    *playthrough = (Playthrough){0};
    const Play play = {set, fold, protocol, method, .playthrough = playthrough};
    bool ok = true;
    for (size_t next = 0; ok && next < protocol->budget_count;) {
        ok = play_budgets(play, key, &next, error);
    }
    return ok;
}

double playthrough_history_only(const Fold *fold, HistoryUse history) {
    double best = -INFINITY;
    double size = 0;
    for (size_t arm = 0; arm < fold->arm_count; arm++) {
        const double merit = fold->history_merits[arm];
        best = fmax(best, merit);
        size = isfinite(merit) ? fmax(size, fabs(merit)) : size;
    }
    RunningMean regret = {0};
    for (size_t arm = 0; arm < fold->arm_count; arm++) {
        /* Over all shuffles, each arm has the best history equally often. */
        if (history == HISTORY_SHUFFLED || fold->history_merits[arm] >= best - 1e-9 * size) {
            running_mean_add(&regret, fold->regrets[arm]);
        }
    }
    return regret.mean;
}

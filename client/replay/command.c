#include "client/replay/check_backtest.h"
#include "client/replay/inputs.h"
#include "client/replay/method_list.h"
#include "client/replay/parallel.h"
#include "client/replay/report.h"
#include "client/terminal/answer_files.h"
#include "client/terminal/options.h"
#include "client/terminal/table_flags.h"
#include "client/terminal/terminal.h"
#include "common/base/cores.h"
#include "common/base/limits.h"
#include "common/documents/settings_json.h"
#include "common/estimate/verdict/verdict.h"
#include "common/json/number.h"
#include "common/linalg/linalg.h"

enum {
    MAX_REPEATS = 1000000,
    MAX_GROUPS = 1000, /* each has a prior fitted, and all are kept in memory */
    MAX_THREADS = 64,  /* OpenBLAS has room for a limited number of callers */
    DEFAULT_FOLDS = 3,
    DEFAULT_RUNS = 200,
    DEFAULT_CHECK_RUNS = 20
};

typedef struct {
    InputFiles files;
    BacktestSpec spec;
    MethodList methods;
    bool budgets_are_money; /* otherwise they count rounds, each worth the mean price */
    double max_price;
    double price_weight;
    bool weight_is_relative;
    const char *checks;
    const char *plot;
    bool json;
} ReplaySetup;

static bool apply_prices(ReplaySetup *replay, ScoreSet *set, Error *error) {
    Protocol *const protocol = &replay->spec.protocol;
    size_t affordable = 0;
    for (size_t arm = 0; arm < set->scores->arm_count; arm++) {
        affordable += set->prices[arm] <= replay->max_price;
    }
    if (affordable < 2 && isfinite(replay->max_price)) {
        return FAIL(error, ERROR_INVALID, "--max-price %g leaves fewer than two arms to compare",
                    replay->max_price);
    }
    set->max_price = replay->max_price;
    set->price_weight = replay->price_weight;
    set->weight_is_relative = replay->weight_is_relative;
    for (size_t budget = 0; !replay->budgets_are_money && budget < protocol->budget_count;
         budget++) {
        protocol->budgets[budget] *= set->mean_price;
    }
    return protocol->budgets[protocol->budget_count - 1] <= LIMIT_ROUNDS * set->mean_price ||
           FAIL(error, ERROR_INVALID, "--max-spend buys more than %zu rounds at the mean price, %g",
                LIMIT_ROUNDS, set->mean_price);
}

/* Tasks that are always history may have another scale. */
static bool check_reward_range(const Protocol *protocol, const Inputs *inputs, Error *error) {
    const History *const table = inputs->set.scores;
    const double *const range = protocol->reward_range;
    for (size_t i = 0; protocol->has_reward_range && i < table->score_count; i++) {
        const Score cell = table->scores[i];
        if (inputs->set.group_of_task[cell.task] != NO_INDEX &&
            (cell.score < range[0] || cell.score > range[1])) {
            return FAIL(
                error, ERROR_INVALID, "a score of '%.*s', %g, is outside --reward-range %g,%g",
                TEXT_ARGS(ids_get(&inputs->table.arms, cell.arm)), cell.score, range[0], range[1]);
        }
    }
    return true;
}

static bool play_and_report(ReplaySetup *replay, const Inputs *inputs, Error *error) {
    const size_t groups = inputs->set.group_count;
    if (groups == 0 || groups > MAX_GROUPS) {
        return FAIL(error, ERROR_INVALID, "the tasks are in %zu groups; a replay takes 1 to %d",
                    groups, MAX_GROUPS);
    }
    if (replay->spec.repeats == 0) {
        replay->spec.repeats = groups < DEFAULT_RUNS / 2 ? DEFAULT_RUNS / groups : 2;
    }
    Backtest backtest;
    const Report report = {&inputs->set, &inputs->groups.names, &replay->spec, &backtest};
    bool ok = backtest_run(&inputs->set, &replay->spec, &backtest, error);
    if (ok && backtest.group_count < groups) {
        terminal_note("%zu of the %zu groups are left out: no arm is better than another on them",
                      groups - backtest.group_count, groups);
    }
    ok = ok && (replay->json ? report_json(&report, error) : report_tables(&report, error)) &&
         (replay->plot == NULL || report_plot(&report, replay->plot, error));
    if (ok && !replay->json && replay->plot == NULL) {
        putchar('\n');
        terminal_line("For a plot of this, add --plot regret.svg");
    }
    backtest_free(&backtest);
    return ok;
}

static bool backtest_checks(ReplaySetup *replay, Error *error) {
    const InputFiles *const files = &replay->files;
    AnswerFile file = {0};
    replay->spec.repeats = replay->spec.repeats > 0 ? replay->spec.repeats : DEFAULT_CHECK_RUNS;
    const bool ok =
        answer_files_read(&file, &files->scores, 1, &files->score_options, files->gold, error) &&
        check_backtest_run(&file, &replay->spec, replay->json, error);
    answer_file_free(&file);
    return ok;
}

static ExitCode carry_out(ReplaySetup *replay) {
    linalg_setup();
    Error error;
    if (replay->checks != NULL) {
        return exit_code(linalg_reserve(replay->spec.threads, &error) &&
                             backtest_checks(replay, &error),
                         &error);
    }
    Inputs inputs = {0};
    const bool ok = linalg_reserve(replay->spec.threads, &error) &&
                    inputs_read(&replay->files, &inputs, &error) &&
                    check_reward_range(&replay->spec.protocol, &inputs, &error) &&
                    (inputs.prices == NULL || apply_prices(replay, &inputs.set, &error)) &&
                    play_and_report(replay, &inputs, &error);
    inputs_free(&inputs);
    return exit_code(ok, &error);
}

/* The options as they were typed. */
typedef struct {
    MethodChoices methods;
    bool steer;
    const char *reward_range;
    const char *rounds;
    const char *max_spend;
    const char *price_weight;
    uint64_t folds;
    uint64_t repeats;
    uint64_t threads;
    unsigned goal;
    unsigned history;
    TableFlags score_flags;
    TableFlags kernel_flags;
    TableFlags price_flags;
} Choices;

static bool apply_price_choices(Choices *choices, ReplaySetup *replay, Error *error) {
    OptionList *const weights = &choices->methods.sampler_weights;
    const double good_enough = replay->spec.protocol.good_enough;
    if (replay->files.prices == NULL &&
        (choices->max_spend != NULL || choices->price_weight != NULL ||
         replay->weight_is_relative || weights->count > 0 || !isnan(good_enough) ||
         isfinite(replay->max_price))) {
        return FAIL(error, ERROR_INVALID,
                    "--max-spend, --max-price, --price-weight, --price-units, --sampler-weight "
                    "and --good-enough need --price");
    }
    if (choices->price_weight != NULL && strcmp(choices->price_weight, "unknown") == 0) {
        if (weights->count > 0) {
            return FAIL(error, ERROR_INVALID,
                        "give --price-weight unknown or --sampler-weight, not both");
        }
        weights->items[weights->count++] = choices->price_weight;
    } else if (choices->price_weight != NULL) {
        if (!number_parse(text_of(choices->price_weight), &replay->price_weight)) {
            return FAIL(error, ERROR_INVALID, "--price-weight takes a number or 'unknown'");
        }
        if (replay->weight_is_relative) {
            return FAIL(error, ERROR_INVALID, "give --price-weight or --price-units, not both");
        }
    }
    if (!(replay->price_weight >= 0 && replay->price_weight <= LIMIT_MAGNITUDE)) {
        return FAIL(error, ERROR_INVALID, "the weight of the price must be from 0 to %g",
                    LIMIT_MAGNITUDE);
    }
    if (replay->max_price <= 0) {
        return FAIL(error, ERROR_INVALID, "--max-price must be above 0");
    }
    return !(good_enough < 0) || FAIL(error, ERROR_INVALID, "--good-enough cannot be negative");
}

static bool asks_for_trials(const Choices *choices, const ReplaySetup *replay) {
    const InputFiles *const files = &replay->files;
    const MethodChoices *const methods = &choices->methods;
    const Protocol *const protocol = &replay->spec.protocol;
    return choices->rounds != NULL || choices->folds > 0 || choices->goal != GOAL_MAXIMIZE ||
           choices->history != HISTORY_TRUE || files->groups != NULL ||
           files->history_groups != NULL || files->kernel != NULL || files->prices != NULL ||
           methods->schedules.count + methods->estimators.count > 0 ||
           methods->arms_per_task != NULL || methods->shortlists != NULL ||
           protocol->max_pulls > 0 || protocol->is_pooled || protocol->has_reward_range ||
           replay->plot != NULL;
}

static bool read_budgets(const Choices *choices, ReplaySetup *replay, Error *error) {
    Protocol *const protocol = &replay->spec.protocol;
    if (replay->checks != NULL) {
        if (asks_for_trials(choices, replay)) {
            return FAIL(error, ERROR_INVALID,
                        "--checks takes the answers as they are and runs no trials, so it goes "
                        "with no option for those, for a history or for a plot");
        }
        return rising_list_read(replay->checks, RISING_CHECKS, LIMIT_GOLD, protocol->budgets,
                                &protocol->budget_count, error) ||
               FAIL_AT(error, "--checks");
    }
    if (choices->max_spend == NULL) {
        const char *const usual = protocol->is_finite ? "1000,2500,5000" : "50,200,1000,5000";
        return rising_list_read(choices->rounds == NULL ? usual : choices->rounds, RISING_COUNTS,
                                LIMIT_ROUNDS, protocol->budgets, &protocol->budget_count, error) ||
               FAIL_AT(error, "--rounds");
    }
    if (choices->rounds != NULL) {
        return FAIL(error, ERROR_INVALID, "give --rounds or --max-spend, not both");
    }
    replay->budgets_are_money = true;
    return rising_list_read(choices->max_spend, RISING_AMOUNTS, LIMIT_MAGNITUDE, protocol->budgets,
                            &protocol->budget_count, error) ||
           FAIL_AT(error, "--max-spend");
}

static bool apply_choices(Choices *choices, ReplaySetup *replay, Error *error) {
    Protocol *const protocol = &replay->spec.protocol;
    if (choices->folds > 0 && replay->files.groups != NULL) {
        return FAIL(error, ERROR_INVALID, "give --groups or --folds, not both");
    }
    protocol->has_reward_range = choices->reward_range != NULL;
    if (protocol->has_reward_range &&
        !settings_read_range(choices->reward_range, protocol->reward_range, error)) {
        return FAIL_AT(error, "--reward-range");
    }
    if (protocol->tolerance < 0) {
        return FAIL(error, ERROR_INVALID, "--tolerance cannot be negative");
    }
    if (protocol->has_threshold && !isnan(protocol->good_enough)) {
        return FAIL(error, ERROR_INVALID, "give --threshold or --good-enough, not both");
    }
    if (protocol->confidence <= 0 || protocol->confidence >= 1) {
        return FAIL(error, ERROR_INVALID, "--confidence must lie between 0 and 1, as 0.95 does");
    }
    if (replay->plot != NULL && strcmp(replay->plot, "-") == 0) {
        return FAIL(error, ERROR_INVALID, "--plot needs a file: the figures go to standard output");
    }
    if (protocol->is_finite && choices->methods.arms_per_task == NULL) {
        choices->methods.arms_per_task = "1";
    }
    if (protocol->is_finite && strcmp(choices->methods.arms_per_task, "1") != 0) {
        return FAIL(
            error, ERROR_INVALID,
            "with --finite all arms take the tasks in one order: leave out --arms-per-task");
    }
    if (choices->steer && choices->methods.shortlists == NULL) {
        choices->methods.shortlists = "3,unlimited";
    }
    if (!apply_price_choices(choices, replay, error) || !read_budgets(choices, replay, error) ||
        !method_list_make(&choices->methods, &replay->methods, error)) {
        return false;
    }
    replay->spec.methods = replay->methods.items;
    replay->spec.method_count = replay->methods.count;
    protocol->history = choices->history;
    replay->files.folds =
        choices->folds > 0 ? choices->folds : (protocol->is_finite ? 1 : DEFAULT_FOLDS);
    replay->files.goal = choices->goal;
    replay->files.seed = protocol->seed;
    replay->spec.repeats = choices->repeats;
    replay->spec.threads = choices->threads < MAX_THREADS ? choices->threads : MAX_THREADS;
    replay->files.score_options = choices->score_flags.values;
    replay->files.kernel_options = choices->kernel_flags.values;
    replay->files.price_options = choices->price_flags.values;
    return true;
}

static ExitCode run(int argc, char **argv) {
    ReplaySetup replay = {.spec.protocol = {.tolerance = NAN,
                                            .good_enough = NAN,
                                            .confidence = verdict_confidence(&(Query){0}),
                                            .seed = 1},
                          .max_price = INFINITY};
    Choices choices = {.threads = cores_available()};
    const Option data[] = {
        {"gold", "FILE", "the right answers, where SCORES holds answers",
         .string = &replay.files.gold},
        {"checks", "N,...",
         "in place of trials: what so many checks make of all the answers (20 runs by default)",
         .string = &replay.checks},
        {"groups", "FILE", "each task's group, in columns task and group",
         .string = &replay.files.groups},
        {"history-groups", "FILE", "the groups that the history is fitted with (default: --groups)",
         .string = &replay.files.history_groups},
        {"folds", "N", "without --groups, deal the tasks at random into N groups (default: 3)",
         .count = &choices.folds, .least = 1, .most = MAX_GROUPS},
        {"kernel", "FILE", "features, a row an arm", .string = &replay.files.kernel},
        {"goal", "GOAL", "whether high or low scores are good (default: maximize)",
         .choice = &choices.goal, .choices = GOAL_NAMES},
        {"reward-range", "LOW,HIGH", "the bounds of a score, as run would be told them",
         .string = &choices.reward_range},
        {"use-history", "HOW", "give each arm its own history (default), another's, or none",
         .choice = &choices.history, .choices = HISTORY_USE_NAMES},
        {"finite", NULL,
         "the tasks are a fixed benchmark, of which no arm gets one twice; without --groups or "
         "--folds, the whole table",
         .flag = &replay.spec.protocol.is_finite},
    };
    const Option methods[] = {
        {"schedule", "NAME", "who gets each task (default: auto)",
         .list = &choices.methods.schedules, .choices = SCHEDULE_NAMES},
        {"estimator", "NAME", "how the pick is made (default: bayes)",
         .list = &choices.methods.estimators, .choices = ESTIMATOR_NAMES},
        {"arms-per-task", "K,...", "give each task to K arms (default: as many as run would)",
         .string = &choices.methods.arms_per_task},
        {"rounds", "N,...",
         "the budgets to report (default: 50,200,1000,5000; with --finite 1000,2500,5000)",
         .string = &choices.rounds},
        {"max-pulls", "N", "the most rounds for any one arm",
         .count = &replay.spec.protocol.max_pulls, .least = 1, .most = LIMIT_ROUNDS},
        {"pooled", NULL, "spread the work by seed, as an experiment on a pool does",
         .flag = &replay.spec.protocol.is_pooled},
        {"tolerance", "X", "also test stopping once the pick is likely to be within X of the best",
         .number = &replay.spec.protocol.tolerance},
        {"threshold", "SCORE", "ask which arms average SCORE or better, and count the right calls",
         .number = &replay.spec.protocol.threshold, .given = &replay.spec.protocol.has_threshold},
        {"confidence", "P", "how sure a verdict must be to stop (default: 0.95)",
         .number = &replay.spec.protocol.confidence},
        {"steer", NULL, "also play with shortlists revealed to the sampler: three, and unlimited",
         .flag = &choices.steer},
        {"shortlists", "N,...", "steer with at most N of them; the last N may be 'unlimited'",
         .string = &choices.methods.shortlists},
    };
    const Option prices[] = {
        {"price", "FILE",
         "what a trial of each arm costs; a budget of N rounds is then N mean prices",
         .string = &replay.files.prices},
        {"max-spend", "X,...", "the budgets to report, in money", .string = &choices.max_spend},
        {"price-weight", "X",
         "the score that one unit of price is worth (default: 0); 'unknown' is short for "
         "--sampler-weight unknown",
         .string = &choices.price_weight},
        {"price-units", "X",
         "the same, in units of the history's (best mean - average mean) / the mean price",
         .number = &replay.price_weight, .given = &replay.weight_is_relative},
        {"max-price", "PRICE", "neither try nor recommend a dearer arm",
         .number = &replay.max_price},
        {"sampler-weight", "HOW", "what the sampler learns of the weight (default: told)",
         .list = &choices.methods.sampler_weights, .choices = SAMPLER_WEIGHT_NAMES},
        {"good-enough", "GAP",
         "look for the cheapest arm within GAP of the best, and test stopping on it",
         .number = &replay.spec.protocol.good_enough},
    };
    const Option runs[] = {
        {"repeats", "N", "runs of each method on each group (default: about 200 in all)",
         .count = &choices.repeats, .least = 2, .most = MAX_REPEATS},
        {"seed", "N", "the same seed gives the same figures (default: 1)",
         .count = &replay.spec.protocol.seed},
        {"threads", "N", "the figures do not depend on it (default: one a core)",
         .count = &choices.threads, .least = 1},
        {"plot", "FILE", "write an SVG plot of regret against rounds or spend",
         .string = &replay.plot},
        {"json", NULL, "print JSON instead of tables", .flag = &replay.json},
    };
    const OptionGroup groups[] = {OPTION_GROUP("Data", data),
                                  OPTION_GROUP("Methods", methods),
                                  OPTION_GROUP("Prices", prices),
                                  OPTION_GROUP("Runs and output", runs),
                                  table_flags_group(&choices.score_flags, NULL),
                                  table_flags_kernel_group(&choices.kernel_flags, "kernel-"),
                                  table_flags_prior_mean_group(&choices.price_flags, "price-")};
    Arguments arguments;
    if (!options_parse(&COMMAND_REPLAY, argc, argv, groups, COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    replay.files.scores = arguments.operands[0];
    Error error;
    return apply_choices(&choices, &replay, &error)
               ? carry_out(&replay)
               : options_misuse(&COMMAND_REPLAY, "%s", error.detail);
}

const Command COMMAND_REPLAY = {
    .name = "replay",
    .operands = "SCORES",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "backtest schedules and estimators on a table of past scores",
    .description =
        "Shows what a budget would have bought, before you spend one. SCORES has a row an arm and "
        "a column a task, or is in long form; cells may be missing. No daemon is needed.\n"
        "Each group of tasks in turn plays your tasks, and all other tasks are the history. A "
        "round draws one of your tasks at random and reveals one arm's score on it. Regret is 0 "
        "for picking the best arm and 1 for an average one. Two baselines are always shown: round "
        "robin with the best observed mean, and the best history with no feedback at all.",
    .examples = "blindpick replay scores.csv --groups groups.csv --plot regret.svg\n"
                "blindpick replay scores.csv --rounds 100,300,1000 --tolerance 0.02\n"
                "blindpick replay scores.csv --price prices.csv --max-spend 10,50,200\n"
                "blindpick replay scores.csv --steer --finite\n"
                "blindpick replay votes.csv --gold truth.csv --checks 0,10,25,50\n"
                "blindpick replay scores.csv --schedule spanner --schedule optimal "
                "--estimator least_squares",
    .run = run,
};

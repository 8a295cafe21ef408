#include "client/replay/check_backtest.h"

#include "client/replay/call_tally.h"
#include "client/replay/parallel.h"
#include "client/terminal/terminal.h"
#include "common/estimate/answers/labelling.h"
#include "common/estimate/recommend.h"
#include "common/json/json_write.h"
#include "common/trials/simulation.h"

enum {
    MOST_TASKS = 1000,
    CHECKS_AT_A_TIME = 5,
    /* An arm with fewer answers has no accuracy worth the name, so it informs but cannot win. */
    CANDIDATE_ANSWERS = 50
};

static const double TASK_SHARE = 0.8;

typedef enum {
    CHECKED_REGRET,
    CHECKED_LABELS,
    CHECKED_COVERAGE,
    CHECKED_SURE,
    CHECKED_SURE_WRONGLY,
    CHECKED_CALLS_RIGHT,
    CHECKED_CALLS_WRONG,
    CHECKED_PLAIN_REGRET,
    CHECKED_FIGURE_COUNT
} CheckedFigure;

static const struct {
    const char *member;
    const char *heading;
} FIGURES[] = {
    [CHECKED_REGRET] = {"regret", "regret"},
    [CHECKED_LABELS] = {"labels_right", "labels right"},
    [CHECKED_COVERAGE] = {"coverage", "90% ranges hold"},
    [CHECKED_SURE] = {"sure", "sure"},
    [CHECKED_SURE_WRONGLY] = {"sure_wrongly", "sure and wrong"},
    [CHECKED_CALLS_RIGHT] = {"calls_right", "right calls"},
    [CHECKED_CALLS_WRONG] = {"calls_wrong", "wrong calls"},
    [CHECKED_PLAIN_REGRET] = {"regret_of_checks_alone", "regret of checks alone"},
};

/* NaN where there is nothing to measure. */
typedef double CheckedFigures[MAX_BUDGETS][CHECKED_FIGURE_COUNT];

typedef struct {
    const AnswerFile *file;
    const BacktestSpec *spec;
    uint32_t *truths; /* by the file's task, or NO_INDEX */
    size_t gold_count;
    size_t task_count; /* of one run */
    CheckedFigures *runs;
} CheckBacktest;

typedef struct {
    const CheckBacktest *test;
    Simulation simulation; /* for its log; every answer is an observation */
    RewardList rewards;
    Query query;
    uint32_t *truths; /* by the run's task, whose order is random */
    uint32_t *gold;
    double *accuracies;
    double best;
    double gap; /* between the best candidate and their average */
    Arena arena;
} CheckRun;

static int compare_by_task(const void *left, const void *right) {
    const CountedReward *const a = left;
    const CountedReward *const b = right;
    return a->task != b->task ? (a->task > b->task) - (a->task < b->task)
                              : (a->arm > b->arm) - (a->arm < b->arm);
}

/* Shuffling the arms keeps the order of the file from deciding ties. */
static bool draw_answers(CheckRun *run, Random *random, Error *error) {
    const CheckBacktest *const test = run->test;
    const AnswerFile *const file = test->file;
    uint32_t *const arms = ARENA_NEW(&run->arena, uint32_t, file->arms.count);
    uint32_t *const order = ARENA_NEW(&run->arena, uint32_t, file->tasks.count);
    uint32_t *const numbers = ARENA_NEW(&run->arena, uint32_t, file->tasks.count);
    run->truths = ARENA_NEW(&run->arena, uint32_t, test->task_count);
    run->gold = ARENA_NEW(&run->arena, uint32_t, test->task_count);
    RewardList *const list = &run->rewards;
    *list = (RewardList){ARENA_NEW(&run->arena, CountedReward, file->count),
                         .label_count = file->labels.count, .gold = run->gold};
    if (!arena_ok(&run->arena, error)) {
        return false;
    }
    random_permutation(random, arms, file->arms.count);
    random_permutation(random, order, file->tasks.count);
    for (size_t place = 0; place < file->tasks.count; place++) {
        const uint32_t truth = test->truths[order[place]];
        const bool is_taken = truth != NO_INDEX && list->task_numbers < test->task_count;
        numbers[order[place]] = is_taken ? (uint32_t)list->task_numbers : NO_INDEX;
        if (is_taken) {
            run->gold[list->task_numbers] = NO_INDEX;
            run->truths[list->task_numbers++] = truth;
        }
    }
    for (const GivenAnswer *given = file->answers; given < file->answers + file->count; given++) {
        if (numbers[given->task] != NO_INDEX) {
            list->items[list->count++] = (CountedReward){arms[given->arm], numbers[given->task], 0,
                                                         reward_of_answer(given->label)};
        }
    }
    qsort(list->items, list->count, sizeof *list->items, compare_by_task);
    return true;
}

/* On the first `task_count` tasks; NaN for an arm without an answer there. */
static void measure_arms(const CheckRun *run, size_t task_count, double *shares, double *counts) {
    const RewardList *const list = &run->rewards;
    for (const CountedReward *item = list->items;
         item < list->items + list->count && item->task < task_count; item++) {
        shares[item->arm] += reward_label(item->reward) == run->truths[item->task];
        counts[item->arm]++;
    }
    for (size_t arm = 0; arm < run->test->file->arms.count; arm++) {
        shares[arm] = counts[arm] > 0 ? shares[arm] / counts[arm] : NAN;
    }
}

static bool choose_candidates(CheckRun *run, Error *error) {
    const size_t arm_count = run->test->file->arms.count;
    double *const counts = ARENA_NEW(&run->arena, double, arm_count);
    bool *const excluded = ARENA_NEW(&run->arena, bool, arm_count);
    run->accuracies = ARENA_NEW(&run->arena, double, arm_count);
    if (!arena_ok(&run->arena, error)) {
        return false;
    }
    measure_arms(run, run->test->task_count, run->accuracies, counts);
    double most = 0;
    for (size_t arm = 0; arm < arm_count; arm++) {
        most = fmax(most, counts[arm]);
    }
    RunningMean average = {0};
    bool ok = true;
    for (size_t arm = 0; ok && arm < arm_count; arm++) {
        excluded[arm] = counts[arm] < fmin(CANDIDATE_ANSWERS, most / 2);
        running_mean_add(&average, excluded[arm] ? NAN : run->accuracies[arm]);
        run->best = fmax(run->best, excluded[arm] ? 0 : run->accuracies[arm]);
        ok = simulation_add_arm(&run->simulation, NULL, NULL, error);
    }
    run->gap = run->best > average.mean ? run->best - average.mean : NAN;
    const Protocol *const protocol = &run->test->spec->protocol;
    run->query = (Query){.top = arm_count,
                         .select = 1,
                         .tolerance = protocol->tolerance,
                         .confidence = protocol->confidence,
                         .has_threshold = protocol->has_threshold,
                         .threshold = protocol->threshold,
                         .excluded = excluded};
    return ok;
}

/* Of picking by the score on as many tasks, checked at random; ties are averaged over. */
static double plain_regret(const CheckRun *run, const double *shares) {
    const size_t arm_count = run->test->file->arms.count;
    double lead = -1;
    RunningMean regret = {0};
    for (size_t arm = 0; arm < arm_count; arm++) {
        const double share = run->query.excluded[arm] ? -1 : fmax(shares[arm], 0);
        regret = share > lead ? (RunningMean){0} : regret;
        lead = fmax(lead, share);
        running_mean_add(&regret, share == lead ? run->best - run->accuracies[arm] : NAN);
    }
    return regret.mean / run->gap;
}

static void judge_pick(const CheckRun *run, const Recommendation *answer, double *figures) {
    RunningMean coverage = {0};
    for (const RankedArm *row = answer->ranking; row < answer->ranking + answer->ranking_count;
         row++) {
        const double accuracy = run->accuracies[row->arm];
        running_mean_add(&coverage, row->lower <= accuracy && accuracy <= row->upper);
    }
    const double loss =
        answer->selected_count > 0 ? run->best - run->accuracies[answer->selected[0]] : run->gap;
    const Verdict *const verdict = &answer->verdict;
    figures[CHECKED_REGRET] = loss / run->gap;
    figures[CHECKED_COVERAGE] = running_mean_value(&coverage);
    figures[CHECKED_SURE] = verdict->is_asked ? (double)verdict->stop : NAN;
    CallTally calls = {0};
    for (size_t arm = 0; arm < answer->bar.arm_count; arm++) {
        call_tally_add(&calls, &run->query, 1, &answer->bar.arms[arm], run->accuracies[arm]);
    }
    const bool has_bar = run->query.has_threshold;
    const double wrong = has_bar ? calls.leaning_wrongly / calls.arms : loss > run->query.tolerance;
    figures[CHECKED_SURE_WRONGLY] = verdict->is_asked ? verdict->stop * wrong : NAN;
    figures[CHECKED_CALLS_RIGHT] = has_bar ? calls.right : NAN;
    figures[CHECKED_CALLS_WRONG] = has_bar ? calls.wrong : NAN;
}

static bool measure(const CheckRun *run, size_t checked, double *figures, Error *error) {
    const ScheduleLog *const log = &run->simulation.log;
    Arena arena = {0};
    double *const shares = ARENA_NEW(&arena, double, log->arm_count);
    double *const counts = ARENA_NEW(&arena, double, log->arm_count);
    Recommendation answer = recommendation_empty();
    TaskLabels labels = {0};
    const bool ok = arena_ok(&arena, error) &&
                    recommend_from(log, &run->rewards, &run->query, &answer, error) &&
                    labels_find(log, &run->rewards, &run->query, &labels, &arena, error);
    if (ok) {
        judge_pick(run, &answer, figures);
        RunningMean right = {0};
        for (const TaskLabel *label = labels.items; label < labels.items + labels.count; label++) {
            running_mean_add(&right, label->label == run->truths[label->task]);
        }
        figures[CHECKED_LABELS] = running_mean_value(&right);
        measure_arms(run, checked, shares, counts);
        figures[CHECKED_PLAIN_REGRET] = plain_regret(run, shares);
    }
    recommendation_free(&answer);
    arena_free(&arena);
    return ok;
}

static bool check_up_to(CheckRun *run, size_t wanted, size_t *checked, Error *error) {
    bool ok = true;
    for (bool has_more = true; ok && has_more && *checked < wanted;) {
        const size_t left = wanted - *checked;
        Arena arena = {0};
        TaskChecks checks = {0};
        ok = checks_find(&run->simulation.log, &run->rewards, &run->query,
                         left < CHECKS_AT_A_TIME ? left : CHECKS_AT_A_TIME, &checks, &arena, error);
        for (size_t index = 0; ok && index < checks.count; index++) {
            run->gold[checks.items[index].task] = run->truths[checks.items[index].task];
        }
        *checked += checks.count;
        has_more = checks.count > 0;
        arena_free(&arena);
    }
    return ok;
}

static bool play(void *context, size_t number, Error *error) {
    const CheckBacktest *const test = context;
    const Protocol *const protocol = &test->spec->protocol;
    const Settings settings = settings_default();
    Random random = random_keyed(protocol->seed, number);
    CheckRun run = {.test = test};
    bool ok = simulation_start(&run.simulation, &settings, 1, error) &&
              draw_answers(&run, &random, error) && choose_candidates(&run, error);
    size_t checked = 0;
    for (size_t budget = 0; ok && budget < protocol->budget_count; budget++) {
        ok = check_up_to(&run, (size_t)protocol->budgets[budget], &checked, error) &&
             measure(&run, checked, test->runs[number][budget], error);
    }
    simulation_free(&run.simulation);
    arena_free(&run.arena);
    return ok;
}

static RunningMean over_runs(const CheckBacktest *test, size_t budget, CheckedFigure figure) {
    RunningMean mean = {0};
    for (size_t run = 0; run < test->spec->repeats; run++) {
        running_mean_add(&mean, test->runs[run][budget][figure]);
    }
    return mean;
}

static bool print_json(const CheckBacktest *test, Error *error) {
    const Protocol *const protocol = &test->spec->protocol;
    Buffer out = {0};
    JsonWriter json = json_writer(&out);
    json_begin_object(&json, NULL);
    json_put_count(&json, "arms", test->file->arms.count);
    json_put_count(&json, "tasks", test->task_count);
    json_put_count(&json, "repeats", test->spec->repeats);
    json_begin_array(&json, "results");
    for (size_t budget = 0; budget < protocol->budget_count; budget++) {
        json_begin_object(&json, NULL);
        json_put_count(&json, "checks", (uint64_t)protocol->budgets[budget]);
        for (CheckedFigure figure = 0; figure < CHECKED_FIGURE_COUNT; figure++) {
            const RunningMean mean = over_runs(test, budget, figure);
            json_begin_object(&json, FIGURES[figure].member);
            json_put_rounded(&json, "mean", running_mean_value(&mean));
            json_put_rounded(&json, "error", running_mean_error(&mean));
            json_end_object(&json);
        }
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    const bool ok = buffer_ok(&out, error);
    if (ok) {
        puts(out.data);
    }
    buffer_free(&out);
    return ok;
}

static bool is_shown(const CheckBacktest *test, CheckedFigure figure) {
    if (figure == CHECKED_CALLS_RIGHT || figure == CHECKED_CALLS_WRONG) {
        return test->spec->protocol.has_threshold;
    }
    return test->spec->protocol.has_threshold || !isnan(test->spec->protocol.tolerance) ||
           (figure != CHECKED_SURE && figure != CHECKED_SURE_WRONGLY);
}

static bool print_table(const CheckBacktest *test, Error *error) {
    const Protocol *const protocol = &test->spec->protocol;
    terminal_line("%zu runs, each with all the answers to %zu of the %zu tasks that have gold.",
                  test->spec->repeats, test->task_count, test->gold_count);
    terminal_line(
        "A regret of 0 is the best arm, and 1 an average one. \"Checks alone\" picks by the");
    terminal_line("score on as many tasks, checked at random. After ± is the standard error.");
    putchar('\n');
    char alignment[CHECKED_FIGURE_COUNT + 2] = "r";
    for (CheckedFigure figure = 0; figure < CHECKED_FIGURE_COUNT; figure++) {
        alignment[strlen(alignment)] = is_shown(test, figure) ? 'r' : '\0';
    }
    TextGrid grid = {.alignment = alignment};
    text_grid_headings(&grid, "checks");
    for (CheckedFigure figure = 0; figure < CHECKED_FIGURE_COUNT; figure++) {
        if (is_shown(test, figure)) {
            text_grid_headings(&grid, FIGURES[figure].heading);
        }
    }
    for (size_t budget = 0; budget < protocol->budget_count; budget++) {
        text_grid_printf(&grid, "%.0f", protocol->budgets[budget]);
        for (CheckedFigure figure = 0; figure < CHECKED_FIGURE_COUNT; figure++) {
            const RunningMean mean = over_runs(test, budget, figure);
            if (!is_shown(test, figure)) {
                continue;
            }
            if (mean.count < 2) {
                text_grid_headings(&grid, "-");
            } else if (figure == CHECKED_REGRET || figure == CHECKED_PLAIN_REGRET) {
                text_grid_printf(&grid, "%.3f ± %.3f", mean.mean, running_mean_error(&mean));
            } else if (figure == CHECKED_CALLS_RIGHT || figure == CHECKED_CALLS_WRONG) {
                text_grid_printf(&grid, "%.1f", mean.mean);
            } else {
                text_grid_printf(&grid, "%.1f%%", 100 * mean.mean);
            }
        }
    }
    return text_grid_print(&grid, error);
}

bool check_backtest_run(const AnswerFile *file, const BacktestSpec *spec, bool as_json,
                        Error *error) {
    Arena arena = {0};
    CheckBacktest test = {file, spec, ARENA_NEW(&arena, uint32_t, file->tasks.count),
                          .runs = ARENA_NEW(&arena, CheckedFigures, spec->repeats)};
    bool ok = arena_ok(&arena, error);
    for (uint32_t task = 0; ok && task < file->tasks.count; task++) {
        test.truths[task] = gold_label(&file->gold, ids_get(&file->tasks, task));
        test.gold_count += test.truths[task] != NO_INDEX;
    }
    test.task_count = (size_t)fmin(ceil(TASK_SHARE * (double)test.gold_count), MOST_TASKS);
    ok = ok &&
         ((test.gold_count > 0 && file->arms.count > 1) ||
          FAIL(error, ERROR_INVALID,
               "checks are backtested on two arms or more, and on tasks that have gold: give "
               "--gold or --gold-column")) &&
         parallel_run(play, &test, spec->repeats, spec->threads, "runs", error) &&
         (as_json ? print_json(&test, error) : print_table(&test, error));
    arena_free(&arena);
    return ok;
}

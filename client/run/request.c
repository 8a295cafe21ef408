#include "client/run/request.h"

#include "client/terminal/method_options.h"
#include "client/terminal/terminal.h"
#include "common/base/limits.h"
#include "common/estimate/steering/shortlist.h"
#include "common/json/number.h"

#include <math.h>

enum {
    DEFAULT_TIMEOUT_SECONDS = 3600,
    DEFAULT_MAX_WAIT_SECONDS = 3600
};

/* The options that only pass through to a daemon. */
typedef struct {
    const char *schedule, *estimator, *reward_range;
    uint64_t select, top;
    double tolerance, good_enough, threshold, confidence, failure_score;
    bool has_confidence, has_failure_score, has_top, has_max_price, omits_voided;
} PassedOn;

static bool mentions(char *const *words, const char *placeholder) {
    bool found = false;
    for (; *words != NULL; words++) {
        found |= strstr(*words, placeholder) != NULL;
    }
    return found;
}

bool request_has_arms(const RunRequest *request) {
    return request->named_arms.count > 0 || arm_files_given(&request->files);
}

/* NaN for NULL, and for anything but a number of at least 0. */
static double weight_of(const char *text) {
    double weight = 0;
    return text != NULL && number_parse(text_of(text), &weight) && isfinite(weight) && weight >= 0
               ? weight
               : NAN;
}

/* A good-enough arm is the best at some weight, so the sampler is to aim at all of those. */
const char *request_weight_for_sampler(const RunRequest *request, bool is_own) {
    const double weight = weight_of(request->price_weight);
    if (weight > 0 && (is_own || request->reveal_weight)) {
        return request->price_weight;
    }
    return request->has_good_enough || (request->price_weight != NULL && weight != 0) ? "unknown"
                                                                                      : NULL;
}

/* What is wrong with the command line, or NULL. */
static const char *find_misuse(const RunRequest *request, const PassedOn *passed) {
    const char *const weight = request->price_weight;
    const Rules *const rules = &request->rules;
    const bool has_daemons = request->connection.sampler.url_given;
    const bool has_tasks = request->tasks_path != NULL;
    const struct {
        bool applies;
        const char *message;
    } misuses[] = {
        {!rules->has_budget && isnan(rules->max_spend),
         "run needs --budget, the most trials to pay for, or --max-spend"},
        {!request_has_arms(request) && !(has_daemons && request->name != NULL),
         "run needs the arms: give --history, --kernel, --prior-mean, --arms or --arm, or join an "
         "experiment with --sampler, --recommender and --name"},
        {!mentions(request->command.words, "{arm}"),
         "the command has no {arm}, so every trial would be the same"},
        {!has_tasks && request->tells_task, "the command has {task}, so run needs --tasks"},
        {request->command.timeout <= 0, "--timeout must be above 0"},
        {request->pacing.retry_wait <= 0, "--retry-wait must be above 0"},
        {request->pacing.max_wait < 0, "--max-wait cannot be negative"},
        {rules->max_spend <= 0, "--max-spend must be above 0"},
        {request->max_price <= 0, "--max-price must be above 0"},
        {fabs(passed->failure_score) > LIMIT_MAGNITUDE, "--failure-score is too large for a score"},
        {passed->has_confidence && (passed->confidence <= 0 || passed->confidence >= 1),
         "--confidence must lie between 0 and 1, as 0.95 does"},
        {rules->has_tolerance && !request->uses_bayes, "--tolerance needs the estimator bayes"},
        {request->has_threshold && !request->uses_bayes, "--threshold needs the estimator bayes"},
        {(request->has_good_enough || request->versus != NULL) && !request->uses_bayes,
         "--good-enough and --versus need the estimator bayes"},
        {request->has_good_enough && passed->select > 1,
         "--good-enough picks one arm, so leave out --select"},
        {request->has_threshold && request->has_good_enough,
         "give --threshold or --good-enough, not both"},
        {request->steer && request->no_steer,
         "--no-steer does not go with --steer or --shortlists"},
        {request->steer && !request->uses_bayes, "--steer needs the estimator bayes"},
        {request->steer && request->arms_per_task > 0,
         "--steer gives each task to all the arms on the list, so leave out --arms-per-task"},
        {request->command.prints_answer && (!request->tells_task || request->repeat),
         "answers are compared on shared tasks, so they need {task} in the command, and no "
         "--repeat"},
        {request->command.prints_answer && request->goal != NULL &&
             strcmp(request->goal, "minimize") == 0,
         "a right answer scores 1, so answers do not go with --goal minimize"},
        {request->group_column != NULL && !has_tasks, "--group-column needs --tasks"},
        {request->groups.count > 0 &&
             (request->group_column == NULL || request->finite || !request->uses_bayes),
         "--group needs --group-column and the estimator bayes, and does not go with --finite"},
        {request->finite && !has_tasks, "--finite needs --tasks"},
        {request->finite && request->repeat,
         "--finite takes one score a task as exact, so it does not go with --repeat"},
        {request->hide_tasks && request->reveal_tasks,
         "give --hide-tasks or --reveal-tasks, not both"},
        {request->reveal_observed && request->observed_path == NULL,
         "--reveal-observed needs --observed"},
        {weight != NULL && isnan(weight_of(weight)) && strcmp(weight, "unknown") != 0,
         "--price-weight is a number of at least 0, or unknown"},
        {request->reveal_weight && weight == NULL, "--reveal-weight needs --price-weight"},
        {has_daemons != request->connection.recommender.url_given,
         "give both --sampler and --recommender, or neither; the environment counts too"},
        {has_daemons && request->serve, "--serve is for run's own daemons"},
    };
    for (size_t i = 0; i < COUNT_OF(misuses); i++) {
        if (misuses[i].applies) {
            return misuses[i].message;
        }
    }
    return NULL;
}

bool request_parse(RunRequest *request, const Command *command, int argc, char **argv,
                   ExitCode *code) {
    *request = (RunRequest){
        .folder = "blindpick-run",
        .max_price = NAN,
        .rules = {.budget = LIMIT_ROUNDS, .max_spend = NAN},
        .pacing = {.jobs = 1, .retry_wait = 1, .max_wait = DEFAULT_MAX_WAIT_SECONDS},
        .command = {.timeout = DEFAULT_TIMEOUT_SECONDS},
    };
    Rules *const rules = &request->rules;
    Pacing *const pacing = &request->pacing;
    PassedOn passed = {0};
    const Option arms[] = {
        {"arm", "ARM", "one arm, in place of --arms", .list = &request->named_arms},
        {"only", "ARMS", "choose among these: ids or patterns such as gpt-*, with commas",
         .list = &request->only},
        {"exclude", "ARMS", "leave these out; their history still informs the others",
         .list = &request->exclude},
    };
    const Option trials[] = {
        {"tasks", "FILE", "the tasks, one a line", .string = &request->tasks_path},
        {"group-column", "NAME", "--tasks is a table, with each task's subject or passage there",
         .string = &request->group_column},
        {"budget", "N", "the most trials to pay for, failures included", .count = &rules->budget,
         .least = 1, .most = LIMIT_ROUNDS, .given = &rules->has_budget},
        {"max-spend", "AMOUNT", "the most to spend, by --price or by the cost that a trial reports",
         .number = &rules->max_spend},
        {"no-steer", NULL, "let no score bear on who is tried, as with a given sampler",
         .flag = &request->no_steer},
        {"arms-per-task", "K", "do not steer, and give each task to K arms",
         .count = &request->arms_per_task, .least = 1, .most = LIMIT_ARMS_PER_TASK},
        option_max_pulls(&request->max_pulls),
        {"repeat", NULL, "let an arm have a task again, where its score varies",
         .flag = &request->repeat},
        {"answers", NULL, "the command prints an answer, not a score",
         .flag = &request->command.prints_answer},
        {"gold", "FILE", "the right answers of some tasks; it implies --answers",
         .string = &request->gold_path},
        {"observed", "FILE", "scores that you already have, by arm and task; they cost nothing",
         .string = &request->observed_path},
    };
    const Option pace[] = {
        {"jobs", "N", "trials at a time (default: 1)", .count = &pacing->jobs, .least = 1,
         .most = MOST_JOBS},
        {"arm-jobs", "N", "the most at a time for any one arm", .count = &pacing->arm_jobs,
         .least = 1},
        {"group-jobs", "ARMS=N", "the most at a time for these arms together, as in gpt-*=2",
         .list = &pacing->group_jobs},
        {"retry-wait", "SECONDS",
         "the first wait after the exit status 75; it doubles (default: 1)",
         .number = &pacing->retry_wait},
        {"max-wait", "SECONDS", "stop trying an arm that has given 75 for so long (default: 3600)",
         .number = &pacing->max_wait},
        {"timeout", "SECONDS", "then a trial is killed, and has failed (default: 3600)",
         .number = &request->command.timeout},
        {"retry-failed", NULL, "on resuming, run the failed trials again",
         .flag = &rules->retry_failed},
        {"max-failures", "N", "stop after N failures in a row (default: 30, or 8 before any score)",
         .count = &rules->max_failures, .least = 1},
    };
    const Option settings[] = {
        option_goal(&request->goal),
        {"reward-range", "LOW,HIGH", "the bounds of a score, so that it allows for the worst",
         .string = &passed.reward_range},
        option_schedule(&passed.schedule),
    };
    const Option selection[] = {
        {"select", "K", "name the best K arms (default: 1)", .count = &passed.select, .least = 1},
    };
    const Option aims[] = {
        {"good-enough", "GAP",
         "look for the cheapest arm within GAP of the best, and stop once sure",
         .number = &passed.good_enough, .given = &request->has_good_enough},
        {"threshold", "SCORE",
         "look for every arm that averages SCORE or better, and stop once sure",
         .number = &passed.threshold, .given = &request->has_threshold},
        {"failure-score", "X",
         "count each failed trial as this score (default: an arm's failures beyond the others' "
         "count as the worst score)",
         .number = &passed.failure_score, .given = &passed.has_failure_score},
        {"group", "NAME", "ask about tasks of this group, not about new groups",
         .list = &request->groups},
        {"max-price", "PRICE", "neither try nor recommend a dearer arm",
         .number = &request->max_price, .given = &passed.has_max_price},
    };
    const Option display[] = {
        {"versus", "ARM", "compare the pick with this arm", .string = &request->versus},
        {"top", "N", "rows of the ranking (default: 10)", .count = &passed.top,
         .given = &passed.has_top},
        option_estimator(&passed.estimator),
    };
    const Option stopping[] = {
        {"confidence", "P", "how sure it must be to stop (default: 0.95)",
         .number = &passed.confidence, .given = &passed.has_confidence},
        {"tolerance", "GAP",
         "stop once sure that the pick is within GAP of the best; with --threshold, excuse arms so "
         "near it",
         .number = &passed.tolerance, .given = &rules->has_tolerance},
    };
    const Option question[] = {
        {"price-weight", "WEIGHT", "rank by value: one unit of price is worth this much score",
         .string = &request->price_weight},
        {"finite", NULL, "the question is about these tasks alone, not about tasks to come",
         .flag = &request->finite},
        {"omit-voided", NULL, "leave out the scores of trials that the platform has voided",
         .flag = &passed.omits_voided},
    };
    const Option privacy[] = {
        {"steer", NULL, "reveal shortlists of the leading arms to it, and need far fewer trials",
         .flag = &request->steer},
        {"shortlists", "N", "steer, and reveal at most N lists", .count = &request->shortlists,
         .least = 1},
        {"reveal-tasks", NULL, "send a given sampler the task lines, not pseudonyms",
         .flag = &request->reveal_tasks},
        {"hide-tasks", NULL, "send pseudonyms to run's own daemons too",
         .flag = &request->hide_tasks},
        {"reveal-weight", NULL, "tell the sampler --price-weight, so that it aims at that value",
         .flag = &request->reveal_weight},
        {"reveal-observed", NULL, "tell the sampler which pairs are observed, so it draws others",
         .flag = &request->reveal_observed},
    };
    const Option others[] = {
        {"seed", "N", "for a repeatable run (default: random)", .count = &request->seed,
         .given = &request->has_seed},
        {"state", "FOLDER", "where the run is kept (default: blindpick-run)",
         .string = &request->folder},
        {"name", "NAME", "the experiment to create or to join (default: a random name)",
         .string = &request->name},
        {"move", NULL, "take the run, with its files, tasks and scores, to other daemons",
         .flag = &request->move},
        {"report", "FILE", "where the report goes (default: report.html in the folder)",
         .string = &request->report_path},
        {"serve", NULL, "leave the results page up afterwards, until Ctrl-C",
         .flag = &request->serve},
    };
    arm_files_declare(&request->files);
    const OptionGroup creating = OPTION_GROUP("The question", settings);
    const OptionGroup selecting = OPTION_GROUP("The question", selection);
    const OptionGroup aiming = OPTION_GROUP("The question", aims);
    const OptionGroup displaying = OPTION_GROUP("The question", display);
    const OptionGroup judging = OPTION_GROUP("The question", stopping);
    const OptionGroup groups[] = {
        request->files.file_group,
        OPTION_GROUP("Arms", arms),
        OPTION_GROUP("Trials", trials),
        OPTION_GROUP("Pace and failures", pace),
        creating,
        selecting,
        aiming,
        judging,
        displaying,
        OPTION_GROUP("The question", question),
        OPTION_GROUP("With a given sampler", privacy),
        OPTION_GROUP("Options", others),
        ARM_TABLE_GROUPS(request->files),
        table_flags_group(&request->observed_flags, "observed-"),
    };
    Arguments arguments;
    if (!connection_parse(&request->connection, SIDE_BOTH, command, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        *code = arguments.exit_code;
        return false;
    }
    request->command.words = arguments.operands;
    request->command.prints_answer |= request->gold_path != NULL;
    request->tells_task = mentions(request->command.words, "{task}");
    request->uses_bayes = passed.estimator == NULL || strcmp(passed.estimator, "bayes") == 0;
    request->steer |= request->shortlists > 0;
    request->shortlists = request->shortlists > 0 ? request->shortlists : SHORTLISTS_UNLIMITED;
    const char *const misuse = find_misuse(request, &passed);
    if (misuse != NULL) {
        *code = options_misuse(command, "%s", misuse);
        return false;
    }
    if (request->tasks_path != NULL && !request->tells_task) {
        terminal_note("warning: the command has no {task}, so it is not told its task");
    }
    request->repeat |= request->tasks_path == NULL; /* its one task is all that there is */
    parameters_add_options(&request->form, &creating);
    parameters_add_options(&request->form, &selecting);
    parameters_add_options(&request->question, &selecting);
    parameters_add_options(&request->question, &aiming);
    parameters_add_options(&request->display, &displaying);
    /* Who is undecided depends on these, so under a threshold the shortlists need them too. */
    parameters_add_options(request->has_threshold ? &request->question : &request->display,
                           &judging);
    if (passed.omits_voided) {
        parameters_add(&request->question, "include_voided", text_of("false"));
    }
    if (!isnan(weight_of(request->price_weight))) {
        parameters_add(&request->question, "price_weight", text_of(request->price_weight));
    }
    return true;
}

void request_free(RunRequest *request) {
    parameters_free(&request->form);
    parameters_free(&request->question);
    parameters_free(&request->display);
}

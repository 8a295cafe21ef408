#include "client/http/local_daemons.h"
#include "client/run/schedule/observed.h"
#include "client/run/schedule/setup.h"
#include "client/run/summary.h"
#include "client/run/task_file.h"
#include "client/terminal/files.h"
#include "client/terminal/method_options.h"
#include "client/terminal/reading_print.h"
#include "client/terminal/signals.h"
#include "client/terminal/terminal.h"
#include "common/trials/trial_loop.h"

#include <math.h>

enum {
    /* An answer says little alone, and one check grades all the answers to its task. */
    ANSWERS_PER_TASK = 5
};

typedef struct {
    RunRequest request;
    ExperimentInput input;
    IdTable tasks;
    TaskGroups groups;
    ScoreTable observed;
    RunGold gold;

    State state;
    LocalDaemons daemons;
    Setup setup;
    TaskNames names;
    Plan plan;
    Draw draw;
    Sitting sitting;
    TrialQueue queue;
} Run;

static bool read_arms(Run *run, Error *error) {
    RunRequest *const request = &run->request;
    const ExperimentInput *const input = &run->input;
    if (!request_has_arms(request)) {
        return true;
    }
    if (!arm_files_add(&request->files, request->named_arms.items, request->named_arms.count,
                       &request->form, error) ||
        !add_max_pulls(&request->form, request->max_pulls, error) ||
        !arm_files_parse(&request->form, &run->input, error) ||
        !reading_print_report(&input->report, READING_AS_NOTES, error)) {
        return false;
    }
    if (request->arms_per_task > input->arms.count) {
        return FAIL(error, ERROR_INVALID, "--arms-per-task is more than the %zu arms",
                    input->arms.count);
    }
    return true;
}

static bool has_default_methods(const Run *run) {
    return run->request.uses_bayes &&
           trial_team_is_measured(run->plan.log->settings.schedule, ESTIMATOR_BAYES);
}

static size_t choose_team(const Run *run) {
    const RunRequest *const request = &run->request;
    const Plan *const plan = &run->plan;
    const ScheduleLog *const log = plan->log;
    if (request->command.prints_answer) {
        return plan->wanted_count < ANSWERS_PER_TASK ? plan->wanted_count : ANSWERS_PER_TASK;
    }
    if (!request->tells_task || !has_default_methods(run)) {
        return 1;
    }
    double total_price = 0;
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        total_price += plan->arms[arm].is_wanted ? plan_price(plan, arm) : 0;
    }
    const double affordable = request->rules.max_spend * (double)plan->wanted_count / total_price;
    return trial_team_size(log, plan->wanted_count,
                           fmin((double)request->rules.budget, affordable));
}

/* Each newcomer is to have as many as the others, even where the budget had all been drawn. The
 * count goes by the rounds, since how many of them were run is not for the sampler to know. */
static uint64_t rounds_for_newcomers(const Run *run) {
    const Plan *const plan = &run->plan;
    size_t late = 0;
    for (size_t arm = 0; arm < plan->log->arm_count; arm++) {
        late += plan->arms[arm].is_wanted && plan->arms[arm].is_late;
    }
    const size_t team = run->state.arms_per_task;
    const size_t others = plan->wanted_count - late;
    return late == 0 || others == 0 ? 0 : plan->usable_count * (late > team ? late : team) / others;
}

/* Another's sampler hears everything before the first trial starts, and then not even the
 * connection's end. So nothing that it sees can depend on how a trial goes. */
static bool draw_ahead(Run *run, Error *error) {
    const Rules *const rules = &run->request.rules;
    State *const state = &run->state;
    if (!draw_until(&run->draw, run->plan.usable_count + rounds_for_newcomers(run), NAN, error) ||
        !draw_until(&run->draw, rules->budget, rules->max_spend, error) ||
        !draw_carry(&run->draw, error)) {
        return false;
    }
    remote_close(&run->request.connection.sampler);
    if (signals_stop_request() != STOP_NOT_ASKED) {
        return true;
    }
    state->drawn_for = state->draw_inputs;
    state->drawn_rounds = run->plan.last_round;
    state->draw_end = run->draw.end;
    return state_save(state, error);
}

static bool draw_first_rounds(Run *run, Error *error) {
    const RunRequest *const request = &run->request;
    State *const state = &run->state;
    if (!request->steer && !state->has_own_daemons && !request->rules.has_budget &&
        run->setup.schedule.log.prices == NULL) {
        return FAIL(error, ERROR_INVALID,
                    "with a given sampler, run draws the rounds ahead, so --max-spend needs "
                    "--price or --budget beside it");
    }
    if (!draw_aim(&run->draw, state->arms_per_task, NULL, error)) {
        return false;
    }
    draw_skip_carry(&run->draw);
    if (run->setup.is_drawn_ahead) {
        run->draw.end = (DrawEnd)state->draw_end;
        return true;
    }
    if (request->steer) {
        return true;
    }
    /* Where its databases were lost, the same seed gives the paid trials their rounds again. */
    return state->has_own_daemons
               ? draw_until(&run->draw, run->setup.is_new_to_state ? state->journal.count : 0, NAN,
                            error)
               : draw_ahead(run, error);
}

static bool make_plan(Run *run, Error *error) {
    RunRequest *const request = &run->request;
    State *const state = &run->state;
    if ((state->has_own_daemons &&
         !local_daemons_start(&run->daemons, state->folder, &request->connection, error)) ||
        !setup_experiment(&run->setup, request, &run->input, state, error) ||
        !task_names_open(&run->names, &run->tasks, &run->groups, &request->groups,
                         &run->setup.schedule.log.task_ids, state, error) ||
        !plan_open(&run->plan, &run->setup.schedule.log, run->setup.wanted, &run->names,
                   &state->journal, request->repeat, error)) {
        return false;
    }
    if (run->plan.wanted_count == 0) {
        return FAIL(error, ERROR_INVALID, "the platform has retired all of these arms");
    }
    /* There is nobody to hide from. A run that has teams of its own, given or chosen, keeps them.
     */
    request->steer |= state->has_own_daemons && !request->no_steer && state->arms_per_task == 0 &&
                      has_default_methods(run);
    if (state->arms_per_task == 0 && !request->steer) {
        state->arms_per_task = choose_team(run);
    }
    run->draw = (Draw){&request->connection, state->name, &run->plan, &run->setup.terms,
                       .avoids_observed = request->reveal_observed};
    return observed_mark(request, &run->observed, &run->plan, error) &&
           trial_queue_open(&run->queue, &run->plan, &request->pacing, error);
}

static ExitCode play(Run *run) {
    RunRequest *const request = &run->request;
    Error error;
    run->sitting = (Sitting){request, &run->state, &run->draw, .gold = &run->gold};
    bool ok = state_open(&run->state, request, &run->tasks, &error) && make_plan(run, &error);
    if (ok) {
        summary_announce(request, &run->state, &run->plan);
    }
    ok = ok && draw_first_rounds(run, &error) &&
         (signals_stop_request() != STOP_NOT_ASKED ||
          sitting_open(&run->sitting, &run->observed, &error));
    if (signals_stop_request() != STOP_NOT_ASKED) {
        return EXIT_INTERRUPTED;
    }
    if (!ok) {
        return exit_report(&error);
    }
    summary_name_page(&run->sitting);
    request->command.journal = &run->state.journal;
    request->command.settings = &run->setup.schedule.log.settings;
    request->command.output_folder = run->state.output_folder;
    LoopResult result = {0};
    ok = loop_run(&run->sitting, &run->queue, &result, &error);
    return ok || result.ending == ENDED_BY_SIGNAL ? summary_print(&run->sitting, &result)
                                                  : summary_report_error(&run->sitting, &error);
}

static ExitCode execute(Run *run) {
    ClientConnection *const connection = &run->request.connection;
    Error error;
    if (!read_arms(run, &error) ||
        !task_file_read(&run->request, &run->tasks, &run->groups, &error) ||
        !task_file_check_bar(&run->request, &run->tasks, &run->groups, &error) ||
        !run_gold_read(&run->gold, run->request.gold_path, &run->tasks, &error) ||
        !observed_read(&run->request, &run->observed, &error)) {
        return exit_report(&error);
    }
    signals_catch(STOP_SOON);
    ExitCode code = play(run);
    if (code == EXIT_OK && run->request.serve && run->state.has_own_daemons) {
        code = exit_code(local_daemons_serve(&run->daemons, connection, run->state.name,
                                             &run->sitting.question, &error),
                         &error);
    }
    connection_close(connection);
    local_daemons_stop(&run->daemons);
    state_close(&run->state);
    return code;
}

static ExitCode run_command(int argc, char **argv) {
    Run run = {0};
    ExitCode code = EXIT_OK;
    if (request_parse(&run.request, &COMMAND_RUN, argc, argv, &code)) {
        code = execute(&run);
    }
    trial_queue_free(&run.queue);
    sitting_free(&run.sitting);
    draw_free(&run.draw);
    plan_free(&run.plan);
    task_names_free(&run.names);
    setup_free(&run.setup);
    scores_free(&run.observed);
    answer_file_free(&run.gold.file);
    ids_free(&run.tasks);
    groups_free(&run.groups);
    experiment_input_free(&run.input);
    request_free(&run.request);
    return code;
}

static const char *const MAIN_OPTIONS[] = {
    "arm",    "arms",      "history",      "price",     "tasks",       "observed",  "answers",
    "budget", "max-spend", "goal",         "tolerance", "good-enough", "threshold", "confidence",
    "select", "jobs",      "reward-range", "state",     "serve",       "json",      NULL};

const Command COMMAND_RUN = {
    .name = "run",
    .operands = "-- COMMAND [WORD]...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "find the best arm by running your scoring command",
    .description =
        "Runs COMMAND once for each trial, with {arm} and {task} in its words replaced, and then "
        "names the best arm. No shell is involved. It needs --budget, --max-spend or both.\n"
        "The score is the last line that COMMAND prints: a number, true, false, or a JSON object "
        "with score and, if you like, cost. A trial that exits with 75 is tried again later. One "
        "that prints no score, exits with another status than 0 or times out has failed, which "
        "counts against its arm.\n"
        "With --answers that line is what the arm said, and 'blindpick check --state FOLDER' or "
        "--gold gives the truth of a few tasks.\n"
        "The trials go more and more to the arms that lead, and no arm gets a task twice. The same "
        "command resumes, also with a higher budget, more arms or more tasks; no finished trial is "
        "paid for again.",
    .main_options = MAIN_OPTIONS,
    .examples =
        "blindpick run --history past.csv --tasks tasks.txt --budget 300 -- ./score.sh {arm} "
        "{task}\n"
        "blindpick run --arm gzip --arm zstd --goal minimize --budget 40 -- ./seconds.sh {arm}",
    .run = run_command,
};

#include "client/run/summary.h"

#include "client/commands/report/report.h"
#include "client/http/page_address.h"
#include "client/http/reply.h"
#include "client/run/account.h"
#include "client/terminal/ranking.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* With fewer, a shortlist has little to leave out. */
    ARMS_WORTH_STEERING = 3
};

static void announce_size(const RunRequest *request, const State *state, const Plan *plan) {
    const Rules *const rules = &request->rules;
    const size_t tasks = plan->names->lines->count;
    Buffer line = {0};
    buffer_printf(&line, "%zu arm%s, %zu task%s", plan->wanted_count, plural(plan->wanted_count),
                  tasks, plural(tasks));
    if (rules->has_budget) {
        buffer_printf(&line, ", a budget of %" PRIu64 " trial%s", rules->budget,
                      plural(rules->budget));
    }
    if (!isnan(rules->max_spend)) {
        buffer_printf(&line, ", at most %g to spend", rules->max_spend);
    }
    if (!request->steer && state->arms_per_task > 1) {
        buffer_printf(&line, "; each task goes to %" PRIu64 " arms", state->arms_per_task);
    }
    terminal_note("%s", buffer_text(&line).data);
    buffer_free(&line);
    if (rules->has_budget && !plan->allows_repeats && plan->wanted_count * tasks < rules->budget) {
        terminal_note("after %zu trials every arm has had every task; only --repeat spends more",
                      plan->wanted_count * tasks);
    }
}

void summary_announce(const RunRequest *request, const State *state, const Plan *plan) {
    const size_t recorded = state->journal.count;
    announce_size(request, state, plan);
    if (state->journal.score_count > 0) {
        terminal_note("resuming from %s, which has %zu finished trial%s", state->folder, recorded,
                      plural(recorded));
    } else {
        terminal_note("keeping the trials in %s", state->folder);
    }
    if (!state->has_own_daemons && request->steer) {
        terminal_note("steering: the sampler is told shortlists of the leading arms, and when each "
                      "stage ends, but no score");
    } else if (!state->has_own_daemons && plan_knows_nothing(plan) && recorded == 0 &&
               plan->wanted_count >= ARMS_WORTH_STEERING) {
        terminal_note("nothing is known of these arms, so they get equal shares; --steer needs far "
                      "fewer trials, by telling the sampler which arms lead");
    }
}

void summary_name_page(const Sitting *sitting) {
    Buffer address = {0};
    if (page_address(&sitting->request->connection, sitting->state->name, &sitting->question,
                     stderr, &address, &(Error){0})) {
        terminal_note("results page: %s", address.data);
    }
    buffer_free(&address);
}

static bool print_json(const Sitting *sitting, const LoopResult *result, const char *report,
                       Error *error) {
    json_t *const whole = json_copy(sitting->scoreboard.answer);
    const bool ok = json_object_set_new(whole, "run", account_json(sitting, result, report)) == 0;
    return reply_print_tree(whole, error) && (ok || FAIL(error, ERROR_NO_MEMORY, "out of memory"));
}

static bool print_answer(const Sitting *sitting, Error *error) {
    Parameters query = {0};
    parameters_add_all(&query, &sitting->question);
    parameters_add(&query, "display", text_of("true"));
    Scoreboard shown = {&sitting->request->connection, sitting->state->name, .query = &query};
    const bool ok = scoreboard_ask(&shown, error) && ranking_print(shown.answer, error);
    scoreboard_free(&shown);
    parameters_free(&query);
    return ok;
}

static bool print_text(const Sitting *sitting, const json_t *sentences, const char *report,
                       Error *error) {
    fputs(progress_is_shown() ? "\n" : "", stderr);
    if (!print_answer(sitting, error)) {
        return false;
    }
    putchar('\n');
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        terminal_line("%s", json_string_value(json_array_get(sentences, i)));
    }
    if (report != NULL) {
        terminal_line("The report is %s.", report);
    }
    if (json_object_get(sitting->scoreboard.answer, "checking") != NULL) {
        terminal_line("'blindpick check' and 'blindpick labels' take --state %s.",
                      sitting->state->folder);
    }
    return true;
}

/* The result is not to be lost for want of a report. */
static bool leave_report(Sitting *sitting, const json_t *sentences, const char *path) {
    Error error;
    state_save_notes(sitting->state, sentences, &error); /* only a later report would miss them */
    const bool ok = report_write(&sitting->request->connection, sitting->state->name,
                                 &sitting->question, sentences, path, &error);
    if (!ok) {
        terminal_note("warning: there is no report: %s", error.detail);
    }
    return ok;
}

static bool print_result(Sitting *sitting, const LoopResult *result, Error *error) {
    const RunRequest *const request = sitting->request;
    char usual_path[PATH_MAX];
    snprintf(usual_path, sizeof usual_path, "%s/report.html", sitting->state->folder);
    const char *report = request->report_path != NULL ? request->report_path : usual_path;
    json_t *const sentences = account_sentences(sitting, result);
    report = leave_report(sitting, sentences, report) ? report : NULL;
    const bool ok = request->connection.json ? print_json(sitting, result, report, error)
                                             : print_text(sitting, sentences, report, error);
    json_decref(sentences);
    return ok;
}

static void note_kept(const Sitting *sitting, const char *lead) {
    if (sitting->ledger.scored > 0) {
        terminal_note("%sthe same command resumes from %s", lead, sitting->state->folder);
    }
}

ExitCode summary_print(Sitting *sitting, const LoopResult *result) {
    const Ledger *const ledger = &sitting->ledger;
    const char *const output = sitting->state->output_folder;
    const json_t *const answer = sitting->scoreboard.answer;
    const bool has_only_failures = ledger->scored == 0 && ledger->failed > 0;
    const bool has_scores = ledger->scored + sitting->observed + sitting->free_rounds > 0;
    Error error;
    if (has_scores && !sitting->has_news && !print_result(sitting, result, &error)) {
        return exit_report(&error);
    }
    if (result->ending == ENDED_BY_SIGNAL) {
        note_kept(sitting, "interrupted; ");
        return EXIT_INTERRUPTED;
    }
    if (has_only_failures) {
        terminal_note("every trial failed, %zu in all. The command must exit with 0 and print the "
                      "score as its last line. Its output is in %s. Mend it and run this again%s",
                      ledger->failed, output,
                      result->ending == ENDED_BY_FAILURES
                          ? ""
                          : ", with a budget that leaves room beside them");
        return EXIT_FAILED;
    }
    if (result->ending == ENDED_BY_FAILURES) {
        terminal_note("%zu trial%s in a row failed; the output is in %s. The same command resumes, "
                      "and --retry-failed runs failed trials again",
                      result->failed_in_a_row, plural(result->failed_in_a_row), output);
        return EXIT_FAILED;
    }
    if (result->ending == ENDED_BY_RATE_LIMIT) {
        terminal_note("the trials that are left exit with 75; the same command tries them again");
        return EXIT_UNAVAILABLE;
    }
    if (!has_scores) {
        terminal_note("no trial was run: %s", result->ending == ENDED_BY_SAMPLER
                                                  ? "the sampler gives no more rounds"
                                                  : "the budget does not allow one");
    }
    return has_scores && *reply_string(answer, "arm") != '\0' ? EXIT_OK : EXIT_NO_ANSWER;
}

ExitCode summary_report_error(const Sitting *sitting, const Error *error) {
    const ExitCode code = exit_report(error);
    note_kept(sitting, "");
    return code;
}

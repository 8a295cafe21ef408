#include "client/run/account.h"

#include "client/http/reply.h"
#include "common/trials/trial_loop.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_FAILING_ARMS_SHOWN = 20,
    MONEY_DIGITS = 6, /* as in the answer above it */
    MOST_LISTS_SHOWN = 10,
    MOST_LISTED_ARMS_SHOWN = 40
};

static const char *const ENDING_NAMES[] = {
    [ENDED_BY_BUDGET] = "budget",     [ENDED_BY_SPEND] = "spend",
    [ENDED_BY_VERDICT] = "tolerance", [ENDED_BY_TASKS] = "tasks",
    [ENDED_BY_SAMPLER] = "sampler",   [ENDED_BY_RATE_LIMIT] = "rate_limit",
    [ENDED_BY_FAILURES] = "failures", [ENDED_BY_SIGNAL] = "signal",
};

/* Ends the sentence in `line`. A folder's name need not be UTF-8, so it is not checked. */
static void say(json_t *sentences, Buffer *line) {
    json_array_append_new(sentences, json_string_nocheck(buffer_text(line).data));
    buffer_truncate(line, 0);
}

static void write_trials(const Sitting *sitting, Buffer *line) {
    const Rules *const rules = &sitting->request->rules;
    if (rules->has_budget) {
        buffer_printf(line, "%zu of %" PRIu64 " trials.", sitting->ledger.trials, rules->budget);
    } else {
        buffer_printf(line, "%zu trial%s.", sitting->ledger.trials, plural(sitting->ledger.trials));
    }
}

static void write_ending(const Sitting *sitting, Ending ending, Buffer *line) {
    const RunRequest *const request = sitting->request;
    const char *const shortfall =
        request_asks_verdict(request) ? " before the verdict is sure" : "";
    switch (ending) {
    case ENDED_BY_BUDGET:
    case ENDED_BY_SPEND:
        buffer_printf(line, "The budget is spent%s. A higher --%s goes on from here.", shortfall,
                      ending == ENDED_BY_SPEND ? "max-spend" : "budget");
        return;
    case ENDED_BY_VERDICT:
        buffer_add_string(line, "Stopped by the verdict, after ");
        break;
    case ENDED_BY_TASKS:
        buffer_printf(line, "Every arm that %s has had every task%s, after ",
                      request->steer ? "is still in the running" : "the schedule uses",
                      sitting->draw->plan->log->settings.capped ? " or its most pulls" : "");
        break;
    case ENDED_BY_SAMPLER:
        buffer_add_string(line, "The experiment is stopped or has spent its own budget, after ");
        break;
    case ENDED_BY_RATE_LIMIT:
    case ENDED_BY_FAILURES:
    case ENDED_BY_SIGNAL:
        buffer_add_string(line, "Stopped early, after ");
        break;
    }
    write_trials(sitting, line);
    if (ending == ENDED_BY_SAMPLER && !request->steer) {
        /* The same command does not, or the sampler would learn that the run was resumed. */
        buffer_printf(line, " A higher --%s asks the sampler again.",
                      request->rules.has_budget ? "budget" : "max-spend");
    }
}

static const char *explain_balance(const Sitting *sitting, Ending ending) {
    const double limit = sitting->request->rules.max_spend;
    const double spent = sitting->ledger.spent;
    if (!trial_limits_allow(&(TrialLimits){INFINITY, limit}, 0, spent)) {
        return sitting->new_trials > 0 ? " A trial cost more than was set aside for it." : "";
    }
    const bool is_all_spent = trial_limits_allow(&(TrialLimits){INFINITY, spent}, 0, limit);
    return ending == ENDED_BY_SPEND && !is_all_spent ? " The next trial may cost more than is left."
                                                     : "";
}

static void say_cost(const Sitting *sitting, Ending ending, json_t *sentences, Buffer *line) {
    const Ledger *const ledger = &sitting->ledger;
    const RunRequest *const request = sitting->request;
    if (ledger->cut_short > 0) {
        buffer_printf(line, "%zu trial%s cut short, and count%s as paid for.", ledger->cut_short,
                      ledger->cut_short == 1 ? " was" : "s were",
                      ledger->cut_short == 1 ? "s" : "");
        say(sentences, line);
    }
    if (!isnan(ledger->spent)) {
        buffer_printf(line, "%zu trial%s cost %s", sitting->ledger.trials,
                      plural(sitting->ledger.trials),
                      figure_with_digits(ledger->spent, MONEY_DIGITS).text);
        if (!isnan(request->rules.max_spend)) {
            buffer_printf(line, " of the %s allowed",
                          figure_with_digits(request->rules.max_spend, 12).text);
        }
        if (ledger->estimated > 0) {
            buffer_printf(line,
                          ", counting %zu that gave no cost at the highest known price or cost",
                          ledger->estimated);
        }
        buffer_printf(line, ".%s", explain_balance(sitting, ending));
        say(sentences, line);
    }
    if (sitting->free_rounds > 0) {
        buffer_printf(line, "%zu round%s needed no trial, since the score was there.",
                      sitting->free_rounds, plural(sitting->free_rounds));
        if (!sitting->state->has_own_daemons && !request->steer && sitting->observed > 0) {
            buffer_add_string(line, " The sampler was not told, so they count against the budget; "
                                    "--reveal-observed has it draw others.");
        }
        say(sentences, line);
    }
}

static void say_failures(const Sitting *sitting, json_t *sentences, Buffer *line) {
    const ScheduleLog *const log = sitting->draw->plan->log;
    if (sitting->ledger.failed == 0) {
        return;
    }
    buffer_printf(line, "%zu failed: see %s/trials.jsonl.", sitting->ledger.failed,
                  sitting->state->folder);
    say(sentences, line);
    size_t count = 0;
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        const ArmAccount *const tally = &sitting->ledger.arms[arm];
        if (tally->failed > 0 && ++count <= MOST_FAILING_ARMS_SHOWN) {
            buffer_printf(line, "  %s: %zu of %zu failed", ids_get(&log->arm_ids, arm).data,
                          tally->failed, tally->failed + tally->scored);
            say(sentences, line);
        }
    }
    if (count > MOST_FAILING_ARMS_SHOWN) {
        buffer_printf(line, "  and %zu more, which --json lists", count - MOST_FAILING_ARMS_SHOWN);
        say(sentences, line);
    }
}

static void write_list(const json_t *list, Buffer *line) {
    const json_t *const arms = json_object_get(list, "arms");
    const size_t count = reply_count(list, "arm_count");
    buffer_printf(line, "  from trial %" PRIu64 ", %zu arm%s:", reply_count(list, "round"), count,
                  plural(count));
    for (size_t i = 0; i < count && i < MOST_LISTED_ARMS_SHOWN; i++) {
        const char *const arm = json_string_value(json_array_get(arms, i));
        buffer_printf(line, "%s %s", i == 0 ? "" : ",", arm == NULL ? "" : arm);
    }
    if (count > MOST_LISTED_ARMS_SHOWN) {
        buffer_printf(line, " and %zu more, which --json lists", count - MOST_LISTED_ARMS_SHOWN);
    }
}

/* From the schedule, as on the page: a list that is handed over again tells nothing new. */
static void say_revealed(const Sitting *sitting, json_t *sentences, Buffer *line) {
    const json_t *const lists =
        json_object_get(json_object_get(sitting->scoreboard.answer, "revealed"), "lists");
    const size_t count = json_array_size(lists);
    if (sitting->state->has_own_daemons || (count == 0 && !sitting->request->steer)) {
        return;
    }
    if (count == 0) {
        buffer_add_string(line, "No shortlist was revealed to the sampler.");
    } else {
        buffer_printf(line,
                      "Revealed to the sampler: %zu shortlist%s, in no order, and when each was "
                      "ready. No score.",
                      count, plural(count));
    }
    say(sentences, line);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < MOST_LISTS_SHOWN || i + 1 == count) {
            write_list(json_array_get(lists, i), line);
            say(sentences, line);
        } else if (i + 1 == MOST_LISTS_SHOWN) {
            buffer_printf(line, "  then %zu that --json lists", count - MOST_LISTS_SHOWN);
            say(sentences, line);
        }
    }
}

json_t *account_sentences(const Sitting *sitting, const LoopResult *result) {
    json_t *const sentences = json_array();
    Buffer line = {0};
    write_ending(sitting, result->ending, &line);
    say(sentences, &line);
    say_cost(sitting, result->ending, sentences, &line);
    say_failures(sitting, sentences, &line);
    say_revealed(sitting, sentences, &line);
    buffer_free(&line);
    return sentences;
}

static json_t *list_failures(const Sitting *sitting) {
    const Plan *const plan = sitting->draw->plan;
    json_t *const rows = json_array();
    for (uint32_t arm = 0; arm < plan->log->arm_count; arm++) {
        const ArmAccount *const tally = &sitting->ledger.arms[arm];
        if (tally->failed > 0 &&
            json_array_append_new(rows, json_pack("{ss sI sI}", "arm",
                                                  ids_get(&plan->log->arm_ids, arm).data, "failed",
                                                  (json_int_t)tally->failed, "scored",
                                                  (json_int_t)tally->scored)) != 0) {
            json_decref(rows);
            return NULL;
        }
    }
    return rows;
}

json_t *account_json(const Sitting *sitting, const LoopResult *result, const char *report) {
    const Ledger *const ledger = &sitting->ledger;
    const State *const state = sitting->state;
    const char *const ending = result->ending != ENDED_BY_VERDICT  ? ENDING_NAMES[result->ending]
                               : sitting->request->has_threshold   ? "threshold"
                               : sitting->request->has_good_enough ? "good_enough"
                                                                   : ENDING_NAMES[result->ending];
    return json_pack(
        "{ss ss sI sI sI sI sI so? so? so sO so?}", "name", state->name, "ended_by", ending,
        "trials", (json_int_t)ledger->trials, "failed", (json_int_t)ledger->failed, "cut_short",
        (json_int_t)ledger->cut_short, "new_trials", (json_int_t)sitting->new_trials, "observed",
        (json_int_t)sitting->observed, "arms_per_task",
        sitting->request->steer ? NULL : json_integer((json_int_t)state->arms_per_task), "spent",
        json_real(ledger->spent), "failures", list_failures(sitting), "shortlists",
        state->shortlists, "report", json_string(report));
}

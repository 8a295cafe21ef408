#include "client/run/status.h"

#include "client/http/reply.h"
#include "client/terminal/ranking.h"
#include "common/base/clock.h"

#include <math.h>

enum {
    MILESTONES = 10
};

static const double REFRESH_SECONDS = 0.25;

/* Under --max-spend it is an estimate from the spending so far. */
static size_t expected_trials(const Sitting *sitting) {
    const Rules *const rules = &sitting->request->rules;
    const Plan *const plan = sitting->draw->plan;
    const double paid = (double)sitting->ledger.trials;
    double most = (double)rules->budget;
    if (!plan->allows_repeats) {
        most = fmin(most, (double)plan->wanted_count * (double)plan->names->lines->count);
    }
    if (sitting->ledger.spent > 0) {
        most = fmin(most, paid * rules->max_spend / sitting->ledger.spent);
    }
    return (size_t)fmax(fmax(most, paid), 1);
}

static size_t milestone_of(const Sitting *sitting) {
    return sitting->ledger.trials * MILESTONES / expected_trials(sitting);
}

RunStatus status_start(Sitting *sitting) {
    return (RunStatus){
        .sitting = sitting, .started = clock_seconds(), .milestone = milestone_of(sitting)};
}

static void write_time_left(const RunStatus *status, Buffer *line) {
    const Sitting *const sitting = status->sitting;
    const size_t finished = sitting->new_trials;
    if (finished < sitting->request->pacing.jobs) {
        return;
    }
    const double minutes = (clock_seconds() - status->started) / 60 / (double)finished *
                           (double)(status->bar.total - sitting->ledger.trials);
    if (minutes >= 1) {
        buffer_printf(line, minutes < 100 ? "%.0f min left, " : "%.0f h left, ",
                      minutes < 100 ? minutes : minutes / 60);
    }
}

/* The arm comes last, because a narrow terminal cuts the line. */
static void write_line(const RunStatus *status, Buffer *line) {
    const Sitting *const sitting = status->sitting;
    const json_t *const answer = sitting->scoreboard.answer;
    write_time_left(status, line);
    if (!isnan(sitting->ledger.spent)) {
        buffer_printf(line, "%g spent, ", sitting->ledger.spent);
    }
    if (sitting->ledger.failed > 0) {
        buffer_printf(line, "%zu failed, ", sitting->ledger.failed);
    }
    if (*reply_string(answer, "arm") == '\0') {
        buffer_add_string(line, "no leader yet");
        return;
    }
    const json_t *const calls = json_object_get(answer, "threshold");
    if (calls != NULL) {
        buffer_printf(line, "%.0f pass, %.0f fail, %.0f undecided", reply_number(calls, "pass"),
                      reply_number(calls, "fail"), reply_number(calls, "undecided"));
        return;
    }
    const json_t *const verdict = json_object_get(answer, "verdict");
    const bool within = json_is_object(verdict);
    const double chance =
        within ? reply_number(verdict, "probability") : reply_number(answer, "probability_best");
    if (!isnan(chance)) {
        buffer_printf(line, "P(%s) %s, ", within ? "within" : "best", percent_of(chance).text);
    }
    buffer_printf(line, "leader %s", reply_string(answer, "arm"));
}

bool status_show(RunStatus *status, Error *error) {
    Sitting *const sitting = status->sitting;
    const bool has_bar = progress_is_shown();
    const bool logs = !has_bar && milestone_of(sitting) > status->milestone;
    const double asked = clock_seconds();
    if (sitting->has_news && (logs || asked >= status->next_refresh)) {
        if (!sitting_update(sitting, error)) {
            return false;
        }
        const double now = clock_seconds();
        status->next_refresh = now + fmax(REFRESH_SECONDS, 4 * (now - asked));
    }
    status->bar.total = expected_trials(sitting);
    Buffer line = {0};
    write_line(status, &line);
    if (has_bar) {
        progress_show(&status->bar, sitting->ledger.trials, "%s", buffer_text(&line).data);
    } else if (logs) {
        status->milestone = milestone_of(sitting);
        terminal_note("%zu/%zu trials; %s", sitting->ledger.trials, status->bar.total,
                      buffer_text(&line).data);
    }
    buffer_free(&line);
    return true;
}

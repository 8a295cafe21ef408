#include "client/run/status.h"

#include "client/http/reply.h"
#include "client/run/answer.h"
#include "client/terminal/ranking.h"
#include "common/base/clock.h"

#include <math.h>

enum {
    MILESTONES = 10
};

static const double REFRESH_SECONDS = 0.25;

/* Under --max-spend it is an estimate from the spending so far. */
static size_t expected_trials(const Ledger *ledger) {
    const Rules *const rules = &ledger->request->rules;
    const Plan *const plan = ledger->draw->plan;
    const double paid = (double)ledger_paid(ledger);
    double most = (double)rules->budget;
    if (!plan->allows_repeats) {
        most = fmin(most, (double)plan->wanted_count * (double)plan->names->lines->count);
    }
    if (ledger->totals.spent > 0) {
        most = fmin(most, paid * rules->max_spend / ledger->totals.spent);
    }
    return (size_t)fmax(fmax(most, paid), 1);
}

static size_t milestone_of(const Ledger *ledger) {
    return ledger_paid(ledger) * MILESTONES / expected_trials(ledger);
}

RunStatus status_start(Ledger *ledger) {
    return (RunStatus){
        .ledger = ledger, .started = clock_seconds(), .milestone = milestone_of(ledger)};
}

static void write_time_left(const RunStatus *status, Buffer *line) {
    const Ledger *const ledger = status->ledger;
    const size_t finished = ledger->totals.new_trials;
    if (finished < ledger->request->pacing.jobs) {
        return;
    }
    const double minutes = (clock_seconds() - status->started) / 60 / (double)finished *
                           (double)(status->bar.total - ledger_paid(ledger));
    if (minutes >= 1) {
        buffer_printf(line, minutes < 100 ? "%.0f min left, " : "%.0f h left, ",
                      minutes < 100 ? minutes : minutes / 60);
    }
}

/* The arm comes last, because a narrow terminal cuts the line. */
static void write_line(const RunStatus *status, Buffer *line) {
    const Ledger *const ledger = status->ledger;
    const json_t *const answer = ledger->scoreboard.answer;
    write_time_left(status, line);
    if (ledger->totals.knows_cost) {
        buffer_printf(line, "%g spent, ", ledger->totals.spent);
    }
    if (ledger->totals.failed > 0) {
        buffer_printf(line, "%zu failed, ", ledger->totals.failed);
    }
    if (*reply_string(answer, "arm") == '\0') {
        buffer_add_string(line, "no leader yet");
        return;
    }
    const bool within = ledger->request->rules.has_tolerance;
    const double chance = reply_number(answer, within ? "probability_within" : "probability_best");
    if (!isnan(chance)) {
        buffer_printf(line, "P(%s) %s, ", within ? "within" : "best", percent_of(chance).text);
    }
    buffer_printf(line, "leader %s", reply_string(answer, "arm"));
}

bool status_show(RunStatus *status, Error *error) {
    Ledger *const ledger = status->ledger;
    const bool has_bar = progress_is_shown();
    const bool logs = !has_bar && milestone_of(ledger) > status->milestone;
    const double asked = clock_seconds();
    if (ledger->has_news && (logs || asked >= status->next_refresh)) {
        if (!verdict_update(ledger, error)) {
            return false;
        }
        const double now = clock_seconds();
        status->next_refresh = now + fmax(REFRESH_SECONDS, 4 * (now - asked));
    }
    status->bar.total = expected_trials(ledger);
    Buffer line = {0};
    write_line(status, &line);
    if (has_bar) {
        progress_show(&status->bar, ledger_paid(ledger), "%s", buffer_text(&line).data);
    } else if (logs) {
        status->milestone = milestone_of(ledger);
        terminal_note("%zu/%zu trials; %s", ledger_paid(ledger), status->bar.total,
                      buffer_text(&line).data);
    }
    buffer_free(&line);
    return true;
}

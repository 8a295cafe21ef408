#include "client/run/folder/catch_up.h"

#include "client/http/carry.h"
#include "client/http/log_fetch.h"
#include "client/http/reply.h"
#include "client/http/scoreboard.h"
#include "client/run/folder/task_names.h"
#include "client/run/money/ledger.h"
#include "common/estimate/summary/reward.h"

#include <math.h>

typedef struct {
    ClientConnection *connection;
    const char *name;
    Journal journal;
    double *held; /* by round, up to the journal's last: the recommender's reward, or NaN */
    uint64_t last_round;
    size_t held_count;
} CatchUp;

static bool hold_row(void *context, json_t *row, Error *error) {
    (void)error;
    CatchUp *const work = context;
    const uint64_t round = reply_count(row, "round");
    const double reward = scoreboard_reward_of(row);
    work->held_count += !reward_is_failure(reward);
    if (round <= work->last_round) {
        work->held[round] = reward;
    }
    return true;
}

static bool read_held(CatchUp *work, Error *error) {
    for (size_t i = 0; i < work->journal.count; i++) {
        const uint64_t round = work->journal.records[i].round;
        work->last_round =
            round > work->last_round && round <= LIMIT_ROUNDS ? round : work->last_round;
    }
    work->held = memory_new(work->last_round + 1, sizeof *work->held, error);
    for (size_t round = 0; work->held != NULL && round <= work->last_round; round++) {
        work->held[round] = NAN;
    }
    return work->held != NULL && remote_export(&work->connection->recommender, work->name,
                                               "/feedback", hold_row, work, error);
}

/* A score that the recommender has stands, since the user may have corrected it. */
static bool is_lacking(const CatchUp *work, const TrialRecord *record) {
    if (record->round == 0 || record->round > work->last_round) {
        return false;
    }
    const double held = work->held[record->round];
    return isnan(held) || (reward_is_failure(held) && !isnan(record->score));
}

/* The round of a trial may be that of an experiment which the run has since left. */
static bool is_its_round(const CatchUp *work, const ScheduleLog *log, const json_t *pseudonyms,
                         const TrialRecord *record) {
    const uint32_t round = (uint32_t)record->round;
    return round <= log->round_count &&
           text_equal(ids_get(&log->arm_ids, log->rounds[round - 1].arm),
                      ids_get(&work->journal.arms, record->arm)) &&
           task_name_is_of(log_task_of(log, round), ids_get(&work->journal.tasks, record->task),
                           pseudonyms);
}

static bool send_lacking(CatchUp *work, const char *folder, Error *error) {
    ClientConnection *const connection = work->connection;
    const Journal *const journal = &work->journal;
    json_t *const pseudonyms = task_names_load(folder);
    ScheduleCopy copy = {0};
    Scoreboard scoreboard = {connection, work->name, .answers = &journal->answers};
    bool ok = (connection->own_folder == NULL || carry_all(connection, work->name, error)) &&
              log_fetch(&connection->recommender, work->name, &copy, error);
    size_t roundless = 0;
    for (size_t i = 0; ok && i < journal->count; i++) {
        const TrialRecord *const record = &journal->records[i];
        if (!is_lacking(work, record)) {
            continue;
        }
        const bool has_score = !isnan(record->score);
        if (!is_its_round(work, &copy.log, pseudonyms, record)) {
            roundless += has_score;
        } else if (isnan(work->held[record->round])) {
            scoreboard_add(
                &scoreboard, record->round, has_score ? record->score : REWARD_FAILED,
                record->group == NO_INDEX ? NULL : ids_get(&journal->groups, record->group).data);
            work->held_count += has_score;
        } else {
            ok = scoreboard_replace(&scoreboard, record->round, record->score, error);
            work->held_count++;
        }
    }
    ok = ok && scoreboard_send(&scoreboard, error);
    if (ok && roundless > 0 && work->held_count < journal->score_count) {
        terminal_note("warning: %s has %zu scores, but the schedule has rounds for only %zu. The "
                      "run's own command brings the others back",
                      folder, journal->score_count, work->held_count);
    }
    scoreboard_free(&scoreboard);
    log_free(&copy.log);
    json_decref(pseudonyms);
    return ok;
}

/* A token that may only read still gets an answer. */
static bool send_account(CatchUp *work, double max_spend, Error *error) {
    Ledger ledger = {0};
    const bool ok =
        ledger_open(&ledger, &work->journal, &work->journal.arms, error) &&
        (ledger_send(&ledger, max_spend, &work->connection->recommender, work->name, error) ||
         error->kind == ERROR_FORBIDDEN);
    ledger_free(&ledger);
    return ok;
}

bool catch_up(ClientConnection *connection, const char *folder, const json_t *record,
              Error *error) {
    CatchUp work = {connection, .name = reply_string(record, "name")};
    const bool owes_account =
        json_object_get(record, "notes") == NULL && !journal_is_in_use(folder);
    bool ok = journal_read(&work.journal, folder, error) && read_held(&work, error);
    bool lacks = false;
    for (size_t i = 0; ok && i < work.journal.count; i++) {
        lacks |= is_lacking(&work, &work.journal.records[i]);
    }
    /* A command that has never given a score was at fault itself, not the arms. */
    ok = ok && (!lacks || work.journal.score_count == 0 || send_lacking(&work, folder, error)) &&
         (!owes_account || send_account(&work, reply_number(record, "max_spend"), error));
    free(work.held);
    journal_close(&work.journal);
    return ok;
}

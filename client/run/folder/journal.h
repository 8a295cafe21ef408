/* The trials that were paid for: trials.jsonl, a JSON object a line. A line is on disk before
 * anything else learns of the trial, so the daemons' state can always be made again from it.
 *
 * Before a trial starts it gets a place in running.jsonl, with the line that stands if nothing more
 * is heard of it. The place has room for its result too, so a disk that fills loses none. Opening
 * the journal moves over what was left there. */
#ifndef BLINDPICK_FOLDER_JOURNAL_H
#define BLINDPICK_FOLDER_JOURNAL_H

#include "common/base/answers/answer_set.h"
#include "common/base/limits.h"

typedef struct {
    uint64_t round;
    const char *arm;
    const char *task;
    uint64_t repeat;   /* how often this arm has had this task before */
    const char *group; /* of the task, or NULL */
    double price;      /* NaN for none */
    double at_most;    /* that it is taken to cost, or NaN */
    uint64_t number;   /* no other in the journal has it */
    size_t place;      /* no other that is running has it */
} Trial;

typedef enum {
    TRIAL_SCORED,
    TRIAL_FAILED,
    TRIAL_CUT_SHORT, /* the run was ended first; it is paid for, and says nothing of the arm */
    TRIAL_DEFERRED   /* it exited with 75, or never started; only a cost that it reported counts */
} TrialEnd;

typedef struct {
    TrialEnd end;
    double score; /* NaN unless it scored; reward_is_answer where it gave the next */
    char answer[LIMIT_ANSWER_BYTES + 1];
    bool answer_is_json;
    uint64_t answer_key;
    Error failure;
    double seconds;
    double cost; /* as the command reported it, or NaN */
    bool has_bad_cost;
} TrialOutcome;

static inline Spelling outcome_answer(const TrialOutcome *outcome) {
    return (Spelling){outcome->answer_key, text_of(outcome->answer), outcome->answer_is_json};
}

/* What one line says of money. */
typedef struct {
    TrialEnd end;
    double cost;
    double price;
    double at_most; /* NaN unless it was cut short */
} Payment;

typedef struct {
    uint32_t arm; /* in the journal's own table */
    Payment payment;
} RecordedPayment;

/* One arm's try at one task. A failed one that was run again has several lines; the last wins. */
typedef struct {
    uint32_t arm; /* in the journal's own tables */
    uint32_t task;
    uint32_t group; /* that the task had then, or NO_INDEX */
    uint64_t repeat;
    uint64_t round;
    double score; /* NaN for a failure; an answer has its label in the journal's */
    bool has_ever_failed;
} TrialRecord;

/* What it holds is the folder as it was opened. */
typedef struct {
    int file; /* -1 unless it is open for writing */
    IdTable arms;
    IdTable tasks;
    IdTable groups;
    AnswerSet answers; /* a sitting adds those of its own trials */
    TrialRecord *records;
    size_t count;
    size_t score_count;
    RecordedPayment *payments;
    size_t payment_count;
    uint64_t last_number;
    /* private */
    int running_file;
    IdTable keys;
    size_t capacity;
    size_t payment_capacity;
} Journal;

/* Opens or creates the files and reads them. Only one run can have them open, its guards included.
 * Close the journal also after a failure. */
bool journal_open(Journal *journal, const char *folder, Error *error);

/* The same without the lock or any write. Trials that are running read as cut short. */
bool journal_read(Journal *journal, const char *folder, Error *error);

/* Whether a run has the journal of that folder open. */
bool journal_is_in_use(const char *folder);

/* A trial must not start unless this succeeds. Several processes may call both at once. */
bool journal_begin(const Journal *journal, const Trial *trial, Error *error);

/* After a failure it may be called again; until it succeeds the trial's place is not free. */
bool journal_settle(const Journal *journal, const Trial *trial, const TrialOutcome *outcome,
                    Error *error);

void journal_close(Journal *journal);

Payment payment_of(const Trial *trial, const TrialOutcome *outcome);

static inline bool payment_is_free(const Payment *payment) {
    return payment->end == TRIAL_DEFERRED && !(payment->cost > 0);
}

#endif

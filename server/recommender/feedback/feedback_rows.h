/* The rows of a feedback request, from JSON or a table. They are checked for form, and not yet
 * against a schedule or a reward range. */
#ifndef BLINDPICK_FEEDBACK_FEEDBACK_ROWS_H
#define BLINDPICK_FEEDBACK_FEEDBACK_ROWS_H

#include "common/base/arena.h"
#include "common/json/fields.h"
#include "server/recommender/feedback/feedback_table.h"

enum {
    FEEDBACK_PROBLEMS_DESCRIBED = 1000
};

/* A good row has a round or a task, or both. A bad one has only its place and its problem. */
typedef struct {
    uint32_t row;   /* from 1; skipped rows count, and a header and empty lines do not */
    uint32_t line;  /* in a table; 0 in the request's own JSON */
    uint64_t round; /* 0 for none; below 2^53 */
    Text task;      /* absent for none; no NUL follows */
    Text arm;       /* likewise */
    Text group;     /* likewise */
    double reward;
    uint32_t answer;    /* its label among the rows' own answers, where the reward is one */
    bool observed;      /* then it has a task and an arm, and no round */
    bool is_carried;    /* an observation that is a row of some experiment's export */
    ErrorKind problem;  /* ERROR_NONE in a good row */
    const char *detail; /* without the place; general after FEEDBACK_PROBLEMS_DESCRIBED bad rows */
} FeedbackRow;

/* It owns the texts of its rows. Release it with feedback_rows_free, also after a failure. */
typedef struct {
    FeedbackRow *rows;
    size_t count;
    /* Left out of `rows`: blank rewards in a table, rows that `where` leaves out, and exported rows
     * that were rejected or, as observations, lack their arm. */
    size_t skipped;
    AnswerSet answers;
    Reading reading;
    const char *id; /* of the schedule that JSON rows say they are for, or NULL */
    bool replaces;  /* they are events, and a later one corrects an earlier */
    FeedbackDoubts doubts;
    /* private */
    size_t capacity;
    size_t bad_count;
    Arena texts;
    char *spare;
    size_t spare_size;
} FeedbackRows;

typedef struct {
    Text body;
    /* Otherwise JSON: one object, an array, or an export's {"feedback", "next"}. JSON Lines, and
     * any JSON with a layout, are read as a table. */
    bool is_csv;
    FeedbackLayout layout;
    bool observed;      /* every row is an observation, and not only an export's rows that say so */
    bool keep_bad_rows; /* for a dry run; otherwise the first bad row fails the call */
} FeedbackSource;

/* What spoils the whole body, such as its encoding or a missing column, always fails the call. */
bool feedback_rows_read(const FeedbackSource *source, FeedbackRows *rows, Error *error);
void feedback_rows_free(FeedbackRows *rows);

/* Gives the rewards that are answers the labels that they have in `known`, or will have once
 * `answers` are added to it. */
bool feedback_rows_relabel(FeedbackRows *rows, const AnswerSet *known, Error *error);

/* Writes into the open object: for a dry run "read" and "warnings", and otherwise "warnings" if
 * there are any. */
void feedback_rows_describe(const FeedbackRows *rows, bool dry_run, JsonWriter *json);

/* Puts "line 7: " or "row 3: " before the detail, and returns false. */
bool feedback_row_locate(const FeedbackRow *row, Error *error);

#endif

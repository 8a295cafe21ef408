/* Judges the rows of one request against an experiment, and stores them if all are good. */
#ifndef BLINDPICK_FEEDBACK_INTAKE_H
#define BLINDPICK_FEEDBACK_INTAKE_H

#include "server/recommender/feedback/feedback_rows.h"
#include "server/recommender/feedback/join.h"

typedef enum {
    ROW_REFUSED,
    ROW_ACCEPTED,
    ROW_DUPLICATE,
    ROW_HELD,
    ROW_SKIPPED,
    ROW_OUTCOME_COUNT
} RowOutcome;

typedef struct {
    RowOutcome outcome;
    uint32_t target;   /* the round that it is joined to, or an observation's arm */
    bool is_uncounted; /* it repeats a reward that is voided, retracted, rejected or still held */
} RowFate;

/* Set the first members, and release it with intake_free. */
typedef struct {
    const FeedbackRow *rows;
    size_t count;
    bool hold;
    const char *id; /* of the schedule that the rows are for, or NULL */
    Joiner joiner;

    RowFate *fates; /* one a row */
    size_t totals[ROW_OUTCOME_COUNT];
    /* private */
    size_t new_observations;
    size_t newly_held;
    IdTable targets;      /* the rounds and addresses that earlier rows are about to fill */
    uint32_t *first_rows; /* by target */
    Buffer address;
    Grouping groups;
} Intake;

bool intake_start(Intake *batch, Error *error);

/* Call it for each row in turn. The error does not name the row. Where a row is good but, as things
 * stand, will be held in vain, `doubt` says why; otherwise its kind is ERROR_NONE. */
bool intake_judge(Intake *batch, size_t index, Error *doubt, Error *error);

/* After the last row: the limits, and the form of `id`. */
bool intake_check_whole(const Intake *batch, Error *error);

bool intake_store(Intake *batch, Change *change, Error *error);

void intake_free(Intake *batch);

#endif

/* The CSV export of feedback. A spreadsheet shows its ids as text, and feedback_rows_read gives
 * every one of them back exactly. */
#ifndef BLINDPICK_FEEDBACK_FEEDBACK_CSV_H
#define BLINDPICK_FEEDBACK_FEEDBACK_CSV_H

#include "common/base/answers/answer_set.h"
#include "common/table/cells/table_options.h"

#include <stdint.h>

typedef enum {
    FEEDBACK_COUNTED,
    FEEDBACK_HELD,
    FEEDBACK_REJECTED,
    FEEDBACK_VOIDED,
    FEEDBACK_OBSERVED,
    FEEDBACK_STATUS_COUNT
} FeedbackStatus;

/* It ends with NULL. */
extern const char *const FEEDBACK_STATUSES[FEEDBACK_STATUS_COUNT + 1];

/* Whether posting an export takes such a row back. */
static inline bool feedback_status_counts(FeedbackStatus status) {
    return status != FEEDBACK_REJECTED;
}

typedef struct {
    uint64_t round; /* 0 for none */
    Text task;      /* may be absent */
    Text arm;       /* may be absent */
    double reward;
    Spelling answer;    /* on the way out, where the reward is one */
    const char *status; /* one of FEEDBACK_STATUSES */
    const char *reason; /* may be NULL */
    Text group;         /* may be absent */
} ExportedReward;

typedef struct {
    char separator;
    char decimal;
    bool has_mark;     /* a byte order mark, by which spreadsheets know UTF-8 */
    bool has_failures; /* and so a further column, "failed" */
    bool has_answers;  /* likewise "answer" */
    bool has_groups;   /* likewise "group" */
} CsvStyle;

/* Commas and points, unless the dialect says otherwise. */
bool feedback_csv_style(const Dialect *dialect, bool has_mark, CsvStyle *style, Error *error);

void feedback_csv_number(Buffer *out, const CsvStyle *style, double number);

void feedback_csv_header(Buffer *out, const CsvStyle *style);
void feedback_csv_row(Buffer *out, const CsvStyle *style, const ExportedReward *reward);

#endif

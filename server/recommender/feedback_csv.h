/* The CSV export of feedback. A spreadsheet shows its ids as text, and feedback_rows_read gives
 * every one of them back exactly. */
#ifndef BLINDPICK_RECOMMENDER_FEEDBACK_CSV_H
#define BLINDPICK_RECOMMENDER_FEEDBACK_CSV_H

#include "common/base/buffer.h"

#include <stdint.h>

typedef struct {
    uint64_t round; /* 0 for none */
    Text task;      /* may be absent */
    Text arm;       /* may be absent */
    double reward;
    const char *status; /* counted, held, rejected or voided */
    const char *reason; /* may be NULL */
} ExportedReward;

void feedback_csv_header(Buffer *out);
void feedback_csv_row(Buffer *out, const ExportedReward *reward);

#endif

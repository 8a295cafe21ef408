/* The last reply that was computed from one state of an experiment, for callers that poll. The
 * experiment and each answer under way hold a share. All calls may be made on any thread. */
#ifndef BLINDPICK_ANSWER_LAST_ANSWER_H
#define BLINDPICK_ANSWER_LAST_ANSWER_H

#include "common/base/buffer.h"

typedef struct LastAnswer LastAnswer;

LastAnswer *last_answer_new(Error *error);
LastAnswer *last_answer_share(LastAnswer *last);
void last_answer_release(LastAnswer *last); /* takes NULL */

/* Appends the reply to `out` if it was to this question. */
bool last_answer_recall(LastAnswer *last, Text question, Buffer *out);

/* Copies both in. */
bool last_answer_keep(LastAnswer *last, Text question, Text reply, Error *error);

size_t last_answer_memory(LastAnswer *last); /* takes NULL */

#endif

/* One experiment's rows: its head in `experiments`, its records in `journal`, and its attachment.
 * What is written must last until the transaction ends. */
#ifndef BLINDPICK_STORE_JOURNAL_H
#define BLINDPICK_STORE_JOURNAL_H

#include "server/db/db.h"
#include "server/store/model.h"

#define PUT_JOURNAL_ROW "INSERT INTO journal VALUES ($1, $2, $3, $4)"
#define PUT_ATTACHMENT                                                                             \
    "INSERT INTO attachments VALUES ($1, $2) ON CONFLICT (incarnation) DO UPDATE SET content = $2"

static inline bool position_equal(JournalPosition a, JournalPosition b) {
    return a.incarnation == b.incarnation && a.sequence == b.sequence && a.checksum == b.checksum;
}

/* With `lock`, other replicas' writers wait until the transaction ends. */
bool journal_head(Transaction *transaction, const char *name, bool lock, JournalPosition *head,
                  Error *error);

/* Applies the rows after `position` to `state`, and moves `position` along, up to `head`. */
bool journal_replay(Transaction *transaction, const Model *model, void *state,
                    JournalPosition *position, JournalPosition head, Error *error);

bool journal_apply_records(const Model *model, void *state, Text records, Error *error);
bool journal_apply_attachment(Transaction *transaction, const Model *model, void *state,
                              int64_t incarnation, Error *error);

/* Adds a row after `head`, which moves. It starts an incarnation if there is none. */
bool journal_append(Transaction *transaction, JournalPosition *head, Text records, Error *error);
bool journal_attach(Transaction *transaction, JournalPosition head, Text attachment, Error *error);

/* Of records. `imported` is the part that came as the schedule. */
typedef struct {
    size_t all;
    size_t imported;
} JournalBytes;

/* `summary` comes from summary_encode. */
bool journal_set_head(Transaction *transaction, const char *name, JournalPosition head,
                      Text summary, const char *pool_id, JournalBytes added, Error *error);
void summary_encode(Buffer *out, const Summary *summary);

bool journal_delete(Transaction *transaction, const char *name, JournalPosition head, Error *error);

/* Before another incarnation is written. The head's row stays, since other replicas wait on it. */
bool journal_empty(Transaction *transaction, const char *name, JournalPosition head, Error *error);

/* Leaves `summary` and `found` alone where there is no such experiment. */
bool journal_summary(Transaction *transaction, const char *name, Summary *summary, bool *found,
                     Error *error);

bool journal_followers(Transaction *transaction, const char *pool_id, Followers *followers,
                       Error *error);

/* As store_list. */
bool journal_list(Transaction *transaction, Listed listed, const char *prefix, const char *after,
                  size_t limit, SummaryVisitor visit, void *context, Error *error);

#endif

#include "server/store/journal.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/base/random.h"

#include <stdio.h>
#include <xxhash.h>

static JournalPosition advanced(JournalPosition position, Text records) {
    position.sequence++;
    position.checksum =
        (int64_t)XXH3_64bits_withSeed(records.data, records.size, (uint64_t)position.checksum);
    return position;
}

static bool take_head(void *context, const Value *row, Error *error) {
    (void)error;
    *(JournalPosition *)context = (JournalPosition){row[0].integer, row[1].integer, row[2].integer};
    return true;
}

bool journal_head(Transaction *transaction, const char *name, bool lock, JournalPosition *head,
                  Error *error) {
    const Statement query = {
        .sql = "SELECT incarnation, sequence, checksum FROM experiments WHERE name = $1",
        .parameters = {db_text(name)}};
    *head = (JournalPosition){0};
    return lock ? db_query_locking(transaction, name, &query, take_head, head, error)
                : db_query(transaction, &query, take_head, head, error);
}

bool journal_apply_records(const Model *model, void *state, Text records, Error *error) {
    Decoder in = {.rest = records};
    while (in.rest.size > 0) {
        if (!model->apply(state, &in, error) || !decoder_ok(&in, error)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    const Model *model;
    void *state;
    JournalPosition *position;
} JournalReplay;

static bool damaged(Error *error) {
    return FAIL(error, ERROR_INTERNAL,
                "this experiment's stored records are damaged; restore a backup, or delete it");
}

static bool replay_row(void *context, const Value *row, Error *error) {
    const JournalReplay *const replay = context;
    *replay->position = advanced(*replay->position, row[1].bytes);
    return replay->position->checksum == row[0].integer
               ? journal_apply_records(replay->model, replay->state, row[1].bytes, error)
               : damaged(error);
}

bool journal_replay(Transaction *transaction, const Model *model, void *state,
                    JournalPosition *position, JournalPosition head, Error *error) {
    const Statement query = {
        .sql = "SELECT checksum, records FROM journal WHERE incarnation = $1 AND sequence > $2"
               " ORDER BY sequence",
        .parameters = {db_integer(head.incarnation), db_integer(position->sequence)}};
    position->incarnation = head.incarnation;
    return db_query(transaction, &query, replay_row, &(JournalReplay){model, state, position},
                    error) &&
           (position_equal(*position, head) || damaged(error));
}

static bool apply_attachment(void *context, const Value *row, Error *error) {
    const JournalReplay *const replay = context;
    Decoder in = {.rest = row[0].bytes};
    return replay->model->apply_attachment(replay->state, &in, error) && decoder_ok(&in, error);
}

bool journal_apply_attachment(Transaction *transaction, const Model *model, void *state,
                              int64_t incarnation, Error *error) {
    const Statement query = {.sql = "SELECT content FROM attachments WHERE incarnation = $1",
                             .parameters = {db_integer(incarnation)}};
    return db_query(transaction, &query, apply_attachment, &(JournalReplay){model, state, NULL},
                    error);
}

bool journal_append(Transaction *transaction, JournalPosition *head, Text records, Error *error) {
    if (head->sequence == 0 &&
        !random_entropy(&head->incarnation, sizeof head->incarnation, error)) {
        return false;
    }
    *head = advanced(*head, records);
    const Statement insert = {.sql = PUT_JOURNAL_ROW,
                              .parameters = {db_integer(head->incarnation),
                                             db_integer(head->sequence), db_integer(head->checksum),
                                             db_bytes(records)}};
    return db_write(transaction, &insert, error);
}

bool journal_attach(Transaction *transaction, JournalPosition head, Text attachment, Error *error) {
    const Statement put = {.sql = PUT_ATTACHMENT,
                           .parameters = {db_integer(head.incarnation), db_bytes(attachment)}};
    return db_write(transaction, &put, error);
}

bool journal_set_head(Transaction *transaction, const char *name, JournalPosition head,
                      Text summary, const char *pool_id, JournalBytes added, Error *error) {
    const Statement put = {
        .sql = "INSERT INTO experiments VALUES ($1, $2, $3, $4, $5, $6, $7, $8)"
               " ON CONFLICT (name) DO UPDATE SET incarnation = $2, sequence = $3, checksum = $4, "
               "summary = $5, pool "
               "= $8,"
               " bytes = experiments.bytes + $6, imported_bytes = experiments.imported_bytes + $7",
        .parameters = {db_text(name), db_integer(head.incarnation), db_integer(head.sequence),
                       db_integer(head.checksum), db_bytes(summary), db_integer((int64_t)added.all),
                       db_integer((int64_t)added.imported), db_text(pool_id)}};
    return db_write(transaction, &put, error);
}

static bool erase_rows(Transaction *transaction, JournalPosition head, Statement of_head,
                       Error *error) {
    const Value incarnation = db_integer(head.incarnation);
    const Statement deletes[] = {
        {"DELETE FROM journal WHERE incarnation = $1", {incarnation}, .erases = true},
        {"DELETE FROM attachments WHERE incarnation = $1", {incarnation}, .erases = true},
        of_head,
    };
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(deletes); i++) {
        ok = db_write(transaction, &deletes[i], error);
    }
    return ok;
}

bool journal_delete(Transaction *transaction, const char *name, JournalPosition head,
                    Error *error) {
    const Statement remove = {
        "DELETE FROM experiments WHERE name = $1", {db_text(name)}, .erases = true};
    return erase_rows(transaction, head, remove, error);
}

bool journal_empty(Transaction *transaction, const char *name, JournalPosition head, Error *error) {
    const Statement reset = {
        .sql = "UPDATE experiments SET bytes = 0, imported_bytes = 0 WHERE name = $1",
        .parameters = {db_text(name)}};
    return erase_rows(transaction, head, reset, error);
}

void summary_encode(Buffer *out, const Summary *summary) {
    put_text(out, text_of(summary->id));
    put_u64(out, summary->revision);
    put_u64(out, summary->arms);
    put_u64(out, summary->rounds);
    put_u64(out, summary->feedback);
    put_u8(out, summary->stopped);
    put_u8(out, summary->has_progress);
    put_u64(out, summary->active_arms);
    put_u64(out, summary->voided);
    put_u8(out, summary->budget_spent);
    if (summary->pool_id[0] != '\0') {
        put_u64(out, summary->pool_revision);
    }
}

static bool summary_decode(Text encoded, Summary *summary, Error *error) {
    Decoder in = {.rest = encoded};
    const Text id = take_text(&in);
    snprintf(summary->id, sizeof summary->id, "%.*s", (int)id.size, id.size > 0 ? id.data : "");
    summary->revision = take_u64(&in);
    summary->arms = take_u64(&in);
    summary->rounds = take_u64(&in);
    summary->feedback = take_u64(&in);
    summary->stopped = take_u8(&in) != 0;
    if (in.rest.size > 0) { /* format 1 ends here */
        summary->has_progress = take_u8(&in) != 0;
        summary->active_arms = take_u64(&in);
        summary->voided = take_u64(&in);
        summary->budget_spent = take_u8(&in) != 0;
    }
    summary->pool_revision = in.rest.size > 0 ? take_u64(&in) : 0;
    return decoder_ok(&in, error);
}

typedef struct {
    Summary *summary;
    bool *found;
} SummarySearch;

static bool take_summary(void *context, const Value *row, Error *error) {
    const SummarySearch *const search = context;
    *search->found = true;
    *search->summary = (Summary){0};
    return summary_decode(row[0].bytes, search->summary, error);
}

bool journal_summary(Transaction *transaction, const char *name, Summary *summary, bool *found,
                     Error *error) {
    const Statement query = {.sql = "SELECT summary FROM experiments WHERE name = $1",
                             .parameters = {db_text(name)}};
    return db_query(transaction, &query, take_summary, &(SummarySearch){summary, found}, error);
}

static bool add_follower(void *context, const Value *row, Error *error) {
    Followers *const followers = context;
    Summary summary = {0};
    if (!summary_decode(row[1].bytes, &summary, error) ||
        !ARRAY_RESERVE(followers->items, followers->capacity, followers->count + 1, error)) {
        return false;
    }
    Follower *const follower = &followers->items[followers->count++];
    *follower = (Follower){.pool_revision = summary.pool_revision,
                           .head = {row[2].integer, row[3].integer, row[4].integer}};
    snprintf(follower->name, sizeof follower->name, "%.*s", TEXT_ARGS(row[0].bytes));
    return true;
}

bool journal_followers(Transaction *transaction, const char *pool_id, Followers *followers,
                       Error *error) {
    const Statement query = {
        .sql = "SELECT name, summary, incarnation, sequence, checksum FROM experiments"
               " WHERE pool = $1 AND pool <> '' ORDER BY name",
        .parameters = {db_text(pool_id)}};
    return db_query(transaction, &query, add_follower, followers, error);
}

typedef struct {
    SummaryVisitor visit;
    void *context;
} SummaryWalk;

static bool list_row(void *context, const Value *row, Error *error) {
    const SummaryWalk *const listing = context;
    Summary summary = {0};
    if (!summary_decode(row[1].bytes, &summary, error)) {
        return false;
    }
    char name[sizeof(StoreKey)];
    snprintf(name, sizeof name, "%.*s", TEXT_ARGS(row[0].bytes));
    name[strcspn(name, POOL_MARK)] = '\0';
    listing->visit(listing->context, name, &summary);
    return true;
}

bool journal_list(Transaction *transaction, Listed listed, const char *prefix, const char *after,
                  size_t limit, SummaryVisitor visit, void *context, Error *error) {
    /* One range of the index. The bytes of a name lie between POOL_MARK and 0x7f. */
    Buffer from = {0};
    Buffer to = {0};
    const bool resumes = after != NULL && strcmp(after, prefix) >= 0;
    buffer_printf(&from, "%s%s", resumes ? after : prefix, resumes ? POOL_MARK "\x01" : "");
    buffer_printf(&to, "%s\x7f", prefix);
    const Statement query = {
        .sql =
            "SELECT name, summary FROM experiments WHERE name >= $1 AND name < $2"
            " AND (name LIKE '%" POOL_MARK "') = (CAST($4 AS BIGINT) = 1) ORDER BY name LIMIT $3",
        .parameters = {db_text(from.data), db_text(to.data),
                       db_integer(limit < INT64_MAX ? (int64_t)limit : INT64_MAX),
                       db_integer(listed == LIST_POOLS)}};
    const bool ok = buffer_ok(&from, error) && buffer_ok(&to, error) &&
                    db_query(transaction, &query, list_row, &(SummaryWalk){visit, context}, error);
    buffer_free(&from);
    buffer_free(&to);
    return ok;
}

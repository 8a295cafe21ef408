#include "server/store/pending.h"

#include "common/base/array.h"
#include "common/base/limits.h"

#include <stdlib.h>

/* Small enough that the database's copies of a row reuse memory, and are not mapped afresh. */
static const size_t ROW_BYTES = MEBIBYTE / 4;

typedef struct {
    Change change; /* first, so that change_checkpoint finds the rest */
    Pending *pending;
} Draft;

static size_t last_cut(const Pending *pending) {
    return pending->cut_count == 0 ? 0 : pending->cuts[pending->cut_count - 1];
}

void change_checkpoint(Change *change) {
    Pending *const pending = ((Draft *)change)->pending;
    const size_t end = pending->records.size + change->records->size;
    if (end - last_cut(pending) < ROW_BYTES) {
        return;
    }
    Error unused;
    if (ARRAY_RESERVE(pending->cuts, pending->cut_capacity, pending->cut_count + 1, &unused)) {
        pending->cuts[pending->cut_count++] = end;
    } else {
        change->records->failed = true;
    }
}

static void swap(Buffer *a, Buffer *b) {
    const Buffer was_a = *a;
    *a = *b;
    *b = was_a;
}

static bool keep(Pending *pending, Change *change, Error *error) {
    change_checkpoint(change);
    if (!buffer_ok(change->records, error) || !buffer_ok(change->attachment, error)) {
        return false;
    }
    if (change->records->size == 0 && change->attachment->size > 0) {
        return FAIL(error, ERROR_INTERNAL, "an attachment came without a record");
    }
    if (pending->records.size == 0) {
        swap(&pending->records, change->records);
    } else {
        buffer_add(&pending->records, change->records->data, change->records->size);
    }
    if (!buffer_ok(&pending->records, error)) {
        buffer_truncate(&pending->records, pending->records.size);
        return false;
    }
    if (change->attachment->size > 0) {
        swap(&pending->attachment, change->attachment);
    }
    return true;
}

static bool touched(const Buffer *buffer) {
    return buffer->size > 0 || buffer->failed;
}

WriterOutcome pending_run(Pending *pending, const Model *model, void *state, bool exists,
                          StoreWriter writer, void *context, Error *error) {
    Buffer records = {0};
    Buffer attachment = {0};
    Draft draft = {
        {.state = state, .exists = exists, .records = &records, .attachment = &attachment},
        pending};
    const size_t size_before = pending->records.size;
    const size_t cuts_before = pending->cut_count;
    WriterOutcome outcome = WRITER_SUCCEEDED;
    if (!writer(context, &draft.change, error) || !keep(pending, &draft.change, error)) {
        pending->cut_count = cuts_before;
        outcome = touched(&records) || touched(&attachment) || error->kind == ERROR_NO_MEMORY
                      ? WRITER_SPOILED
                      : WRITER_REFUSED;
    } else if (pending->records.size > size_before) {
        pending->imported_bytes += draft.change.imported_bytes;
        /* Now, because a later writer may spoil the state. */
        pending->summary = (Summary){0};
        model->summarize(state, &pending->summary);
    }
    buffer_free(&records);
    buffer_free(&attachment);
    return outcome;
}

bool pending_apply(const Pending *pending, const Model *model, void *state, Error *error) {
    Decoder attachment = {.rest = buffer_text(&pending->attachment)};
    return journal_apply_records(model, state, buffer_text(&pending->records), error) &&
           (pending->attachment.size == 0 ||
            (model->apply_attachment(state, &attachment, error) && decoder_ok(&attachment, error)));
}

bool pending_write(Pending *pending, Transaction *transaction, const char *name,
                   JournalPosition *head, Error *error) {
    size_t start = 0;
    for (size_t row = 0; start < pending->records.size; row++) {
        const size_t end = row < pending->cut_count ? pending->cuts[row] : pending->records.size;
        const Text records = {pending->records.data + start, end - start};
        if (!journal_append(transaction, head, records, error)) {
            return false;
        }
        start = end;
    }
    summary_encode(&pending->encoded_summary, &pending->summary);
    return buffer_ok(&pending->encoded_summary, error) &&
           (pending->attachment.size == 0 ||
            journal_attach(transaction, *head, buffer_text(&pending->attachment), error)) &&
           journal_set_head(transaction, name, *head, buffer_text(&pending->encoded_summary),
                            pending->summary.pool_id,
                            (JournalBytes){pending->records.size, pending->imported_bytes}, error);
}

void pending_free(Pending *pending) {
    buffer_free(&pending->records);
    buffer_free(&pending->attachment);
    buffer_free(&pending->encoded_summary);
    free(pending->cuts);
    *pending = (Pending){0};
}

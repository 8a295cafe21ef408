#include "server/db/sqlite_gather.h"

#include "common/base/memory.h"

#include <string.h>

enum {
    MOST_BYTES = (128 << 10) - 1 /* in one write of SQLite's; a page has at most 64 KiB */
};

typedef struct {
    sqlite3_io_methods methods; /* first, so that the file leads to the rest */
    const sqlite3_io_methods *plain;
    sqlite3_int64 offset;
    int size;
    char bytes[MOST_BYTES];
} Gathered;

static Gathered *gathered_of(const sqlite3_file *file) {
    return (Gathered *)file->pMethods;
}

/* A failure fails the transaction, so the bytes are not needed again. */
static int flush(sqlite3_file *file) {
    Gathered *const gathered = gathered_of(file);
    const int size = gathered->size;
    gathered->size = 0;
    return size == 0 ? SQLITE_OK
                     : gathered->plain->xWrite(file, gathered->bytes, size, gathered->offset);
}

static int gather(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    Gathered *const gathered = gathered_of(file);
    if (offset != gathered->offset + gathered->size || size > MOST_BYTES - gathered->size) {
        const int code = flush(file);
        if (code != SQLITE_OK) {
            return code;
        }
        gathered->offset = offset;
    }
    memcpy(gathered->bytes + gathered->size, bytes, (size_t)size);
    gathered->size += size;
    return SQLITE_OK;
}

static int flush_and_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
    const int code = flush(file);
    return code == SQLITE_OK ? gathered_of(file)->plain->xRead(file, bytes, size, offset) : code;
}

static int flush_and_sync(sqlite3_file *file, int flags) {
    const int code = flush(file);
    return code == SQLITE_OK ? gathered_of(file)->plain->xSync(file, flags) : code;
}

static int flush_and_truncate(sqlite3_file *file, sqlite3_int64 size) {
    (void)flush(file); /* of a failed transaction, and this may be what makes room */
    return gathered_of(file)->plain->xTruncate(file, size);
}

static int flush_and_measure(sqlite3_file *file, sqlite3_int64 *size) {
    const int code = flush(file);
    return code == SQLITE_OK ? gathered_of(file)->plain->xFileSize(file, size) : code;
}

static int close_file(sqlite3_file *file) {
    Gathered *const gathered = gathered_of(file);
    file->pMethods = gathered->plain;
    free(gathered);
    return file->pMethods->xClose(file);
}

bool gather_log_writes(sqlite3 *connection, Error *error) {
    sqlite3_file *file = NULL;
    sqlite3_file_control(connection, "main", SQLITE_FCNTL_JOURNAL_POINTER, &file);
    if ((file->pMethods->xDeviceCharacteristics(file) & SQLITE_IOCAP_POWERSAFE_OVERWRITE) == 0) {
        return true; /* SQLite then pads a commit after the sync, and readers read the padding */
    }
    Gathered *const gathered = memory_new(1, sizeof *gathered, error);
    if (gathered == NULL) {
        return false;
    }
    gathered->plain = file->pMethods;
    gathered->methods = *file->pMethods;
    gathered->methods.xWrite = gather;
    gathered->methods.xRead = flush_and_read;
    gathered->methods.xSync = flush_and_sync;
    gathered->methods.xTruncate = flush_and_truncate;
    gathered->methods.xFileSize = flush_and_measure;
    gathered->methods.xClose = close_file;
    file->pMethods = &gathered->methods;
    return true;
}

/* Linked into test builds of the daemons, never into the real ones. */
#include "common/base/memory.h"
#include "tests/faults/orders.h"

#include <errno.h>
#include <libpq-fe.h>
#include <sqlite3.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Declares real_<name> and defines what `ld --wrap=<name>` puts in its place. */
#define WRAP(type, name, parameters)                                                               \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type wrap_##name parameters __asm__("__wrap_" #name);                                          \
    type wrap_##name parameters

WRAP(void *, memory_new, (size_t count, size_t size, Error *error)) {
    if (fails(FAULT_ALLOCATION)) {
        error_set(error, ERROR_NO_MEMORY, "out of memory");
        return NULL;
    }
    return real_memory_new(count, size, error);
}

WRAP(void *, memory_resize, (void *items, size_t count, size_t size, Error *error)) {
    if (fails(FAULT_ALLOCATION)) {
        error_set(error, ERROR_NO_MEMORY, "out of memory");
        return NULL;
    }
    return real_memory_resize(items, count, size, error);
}

WRAP(int, sqlite3_open_v2, (const char *path, sqlite3 **db, int flags, const char *vfs)) {
    return fails(FAULT_DATABASE_CALL) ? SQLITE_CANTOPEN
                                      : real_sqlite3_open_v2(path, db, flags, vfs);
}

WRAP(int, sqlite3_prepare_v3,
     (sqlite3 * db, const char *sql, int size, unsigned flags, sqlite3_stmt **prepared,
      const char **tail)) {
    return fails(FAULT_DATABASE_CALL)
               ? SQLITE_NOMEM
               : real_sqlite3_prepare_v3(db, sql, size, flags, prepared, tail);
}

WRAP(int, sqlite3_step, (sqlite3_stmt * prepared)) {
    if (fails(FAULT_DATABASE_CALL)) {
        return SQLITE_IOERR;
    }
    const int code = real_sqlite3_step(prepared);
    return fails(FAULT_DATABASE_REPLY) ? SQLITE_IOERR : code;
}

static void maybe_cut(const PGconn *connection) {
    if (fails(FAULT_DATABASE_CALL)) {
        shutdown(PQsocket(connection), SHUT_RDWR);
    }
}

WRAP(int, PQsendQuery, (PGconn * connection, const char *sql)) {
    maybe_cut(connection);
    return real_PQsendQuery(connection, sql);
}

WRAP(int, PQsendQueryParams,
     (PGconn * connection, const char *sql, int count, const Oid *types, const char *const *values,
      const int *sizes, const int *formats, int result_format)) {
    maybe_cut(connection);
    return real_PQsendQueryParams(connection, sql, count, types, values, sizes, formats,
                                  result_format);
}

WRAP(PGresult *, PQgetResult, (PGconn * connection)) {
    PGresult *const result = real_PQgetResult(connection);
    if (result == NULL || !fails(FAULT_DATABASE_REPLY)) {
        return result;
    }
    PQclear(result);
    return PQmakeEmptyPGresult(connection, PGRES_FATAL_ERROR);
}

/* SQLite's own calls are out of the linker's reach, so these stand in for the C library's. */

static long refuse(int cause) {
    errno = cause;
    return -1;
}

ssize_t disk_write(int file, const void *bytes, size_t size, off64_t offset) __asm__("pwrite64");
ssize_t disk_write(int file, const void *bytes, size_t size, off64_t offset) {
    return fails(FAULT_DISK_WRITE) ? refuse(ENOSPC)
                                   : syscall(SYS_pwrite64, file, bytes, size, offset);
}

int disk_sync(int file) __asm__("fsync");
int disk_sync(int file) {
    return (int)(fails(FAULT_DISK_SYNC) ? refuse(EIO) : syscall(SYS_fsync, file));
}

int disk_sync_data(int file) __asm__("fdatasync");
int disk_sync_data(int file) {
    return (int)(fails(FAULT_DISK_SYNC) ? refuse(EIO) : syscall(SYS_fdatasync, file));
}

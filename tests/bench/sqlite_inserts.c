/* The baseline for rewards in batches: bare inserts, as durable as the recommender's own.
 * sqlite_inserts FILE BATCHES ROWS prints rows a second. */
#include "common/base/clock.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool run(sqlite3 *database, const char *sql) {
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static bool insert_batch(sqlite3 *database, sqlite3_stmt *insert, long first, long rows) {
    bool ok = run(database, "BEGIN");
    for (long round = first; ok && round < first + rows; round++) {
        sqlite3_bind_int64(insert, 1, round);
        sqlite3_bind_double(insert, 2, (double)(round % 1000) / 1000);
        ok = sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK;
    }
    return ok && run(database, "COMMIT");
}

int main(int argc, char **argv) {
    if (argc != 4) {
        return EXIT_FAILURE;
    }
    const long batches = strtol(argv[2], NULL, 10);
    const long rows = strtol(argv[3], NULL, 10);
    sqlite3 *database = NULL;
    sqlite3_stmt *insert = NULL;
    bool ok = sqlite3_open(argv[1], &database) == SQLITE_OK &&
              run(database, "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                            "CREATE TABLE rewards(experiment INTEGER, round INTEGER, reward REAL,"
                            " PRIMARY KEY(experiment, round)) WITHOUT ROWID") &&
              sqlite3_prepare_v2(database, "INSERT INTO rewards VALUES(1, ?, ?)", -1, &insert,
                                 NULL) == SQLITE_OK;
    const double start = clock_seconds();
    for (long batch = 0; ok && batch < batches; batch++) {
        ok = insert_batch(database, insert, batch * rows + 1, rows);
    }
    if (ok) {
        printf("%.0f\n", (double)(batches * rows) / (clock_seconds() - start));
    } else {
        fprintf(stderr, "%s\n", sqlite3_errmsg(database));
    }
    sqlite3_finalize(insert);
    sqlite3_close(database);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

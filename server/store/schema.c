#include "server/store/schema.h"

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "server/store/journal.h"
#include "server/store/tombstones.h"

#include <inttypes.h>

/* Every release must be able to read `role` and `format` here. */
#define STAMP_TABLE "blindpick_stamp"

static const char *const CREATE_TABLES[] = {
    "CREATE TABLE " STAMP_TABLE " (role TEXT NOT NULL, format BIGINT NOT NULL,"
    " probes BIGINT NOT NULL)",
    "CREATE TABLE journal (incarnation BIGINT NOT NULL, sequence BIGINT NOT NULL,"
    " checksum BIGINT NOT NULL, records BYTEA NOT NULL, PRIMARY KEY (incarnation, sequence))",
    "CREATE TABLE attachments (incarnation BIGINT NOT NULL PRIMARY KEY, content BYTEA NOT NULL)",
};

static const char *const LARGE_COLUMNS[] = {"journal ALTER records", "attachments ALTER content"};

#define BYTES_IN_JOURNAL                                                                           \
    "(SELECT CAST(coalesce(sum(length(records)), 0) AS BIGINT) FROM journal"                       \
    " WHERE journal.incarnation = experiments.incarnation)"

/* A new database is made in format 1 and goes through these too, so all are alike. */
static const char *const TO_FORMAT_2[] = {
    "ALTER TABLE experiments ADD COLUMN bytes BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE experiments ADD COLUMN imported_bytes BIGINT NOT NULL DEFAULT 0",
    "UPDATE experiments SET bytes = " BYTES_IN_JOURNAL,
    "CREATE TABLE tombstones (id TEXT NOT NULL, name_hash BIGINT NOT NULL,"
    " PRIMARY KEY (id, name_hash))",
    "CREATE INDEX tombstones_by_name ON tombstones (name_hash)",
};

/* Format 3 also has more kinds of record. */
static const char *const TO_FORMAT_3[] = {
    "ALTER TABLE experiments ADD COLUMN pool TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX experiments_by_pool ON experiments (pool) WHERE pool <> ''",
};

#define PUT_EXPERIMENT "INSERT INTO experiments VALUES ($1, $2, $3, $4, $5, $6, $7, $8)"
#define SELECT_HEADS "SELECT name, incarnation, sequence, checksum, summary, "

static const struct {
    int64_t first_format; /* of the source */
    int64_t last_format;
    const char *select;
    const char *insert;
} COPIED_TABLES[] = {
    {1, 1, SELECT_HEADS BYTES_IN_JOURNAL ", CAST(0 AS BIGINT), CAST('' AS TEXT) FROM experiments",
     PUT_EXPERIMENT},
    {2, 2, SELECT_HEADS "bytes, imported_bytes, CAST('' AS TEXT) FROM experiments", PUT_EXPERIMENT},
    {3, FORMAT_VERSION, SELECT_HEADS "bytes, imported_bytes, pool FROM experiments",
     PUT_EXPERIMENT},
    {1, FORMAT_VERSION, "SELECT incarnation, sequence, checksum, records FROM journal",
     PUT_JOURNAL_ROW},
    {1, FORMAT_VERSION, "SELECT incarnation, content FROM attachments", PUT_ATTACHMENT},
    {2, FORMAT_VERSION, "SELECT id, name_hash FROM tombstones", PUT_TOMBSTONE},
};

typedef struct {
    const char *role;
    bool has_tables;
    bool has_stamp_table;
    int64_t format; /* 0 without a stamp */
} Survey;

static bool note_table(void *context, const Value *row, Error *error) {
    (void)error;
    Survey *const survey = context;
    survey->has_tables = true;
    survey->has_stamp_table =
        survey->has_stamp_table || text_equal(row[0].bytes, text_of(STAMP_TABLE));
    return true;
}

static bool check_stamp(void *context, const Value *row, Error *error) {
    Survey *const survey = context;
    if (!text_equal(row[0].bytes, text_of(survey->role))) {
        return FAIL(error, ERROR_INVALID,
                    "the database belongs to a %.*s, and a %s must have its own",
                    TEXT_ARGS(row[0].bytes), survey->role);
    }
    if (row[1].integer > FORMAT_VERSION) {
        return FAIL(error, ERROR_INVALID,
                    "the database is from a newer release: it has format %" PRId64
                    ", and this release reads up to %d",
                    row[1].integer, FORMAT_VERSION);
    }
    survey->format = row[1].integer;
    return true;
}

/* Succeeds if the database is ours or empty. */
static bool survey_tables(Transaction *transaction, const SqlDialect *dialect, Survey *survey,
                          Error *error) {
    const Statement tables = {.sql = dialect->list_tables};
    const Statement stamp = {.sql = "SELECT role, format FROM " STAMP_TABLE};
    if (!db_query(transaction, &tables, note_table, survey, error) ||
        (survey->has_stamp_table && !db_query(transaction, &stamp, check_stamp, survey, error))) {
        return false;
    }
    return survey->format >= 1 || !survey->has_tables ||
           FAIL(error, ERROR_INVALID,
                "the database holds another program's tables; blindpick needs an empty one");
}

static bool write_joined(Transaction *transaction, const char *start, const char *middle,
                         const char *end, Error *error) {
    Buffer sql = {0};
    buffer_printf(&sql, "%s %s %s", start, middle, end);
    const bool ok =
        buffer_ok(&sql, error) && db_write(transaction, &(Statement){.sql = sql.data}, error);
    buffer_free(&sql);
    return ok;
}

static bool write_each(Transaction *transaction, const char *const *statements, size_t count,
                       Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = db_write(transaction, &(Statement){.sql = statements[i]}, error);
    }
    return ok;
}

static bool create_tables(Transaction *transaction, const SqlDialect *dialect, const char *role,
                          Error *error) {
    bool ok = write_joined(transaction, "CREATE TABLE experiments (name", dialect->ordered_text,
                           "NOT NULL PRIMARY KEY, incarnation BIGINT NOT NULL, sequence BIGINT"
                           " NOT NULL, checksum BIGINT NOT NULL, summary BYTEA NOT NULL)",
                           error);
    ok = ok && write_each(transaction, CREATE_TABLES, COUNT_OF(CREATE_TABLES), error);
    /* Kernels hardly compress, and trying takes longer than storing them. */
    for (size_t i = 0; ok && dialect->uncompressed != NULL && i < COUNT_OF(LARGE_COLUMNS); i++) {
        ok = write_joined(transaction, "ALTER TABLE", LARGE_COLUMNS[i], dialect->uncompressed,
                          error);
    }
    const Statement stamp = {.sql = "INSERT INTO " STAMP_TABLE " VALUES ($1, 1, 0)",
                             .parameters = {db_text(role)}};
    return ok && db_write(transaction, &stamp, error);
}

static bool alter_to_format_2(Transaction *transaction, const SqlDialect *dialect, Error *error) {
    return (dialect->keyless == NULL ||
            write_joined(transaction, "ALTER TABLE", STAMP_TABLE, dialect->keyless, error)) &&
           write_each(transaction, TO_FORMAT_2, COUNT_OF(TO_FORMAT_2), error);
}

static bool upgrade(Transaction *transaction, const SqlDialect *dialect, int64_t format,
                    Error *error) {
    const Statement stamp = {.sql = "UPDATE " STAMP_TABLE " SET format = $1",
                             .parameters = {db_integer(FORMAT_VERSION)}};
    return (format >= 2 || alter_to_format_2(transaction, dialect, error)) &&
           write_each(transaction, TO_FORMAT_3, COUNT_OF(TO_FORMAT_3), error) &&
           db_write(transaction, &stamp, error);
}

bool schema_install(Transaction *transaction, const SqlDialect *dialect, const char *role,
                    Error *error) {
    Survey survey = {.role = role};
    return survey_tables(transaction, dialect, &survey, error) &&
           (survey.format >= 1 || create_tables(transaction, dialect, role, error)) &&
           (survey.format == FORMAT_VERSION || upgrade(transaction, dialect, survey.format, error));
}

bool schema_verify(Transaction *transaction, const SqlDialect *dialect, const char *role,
                   int64_t *format, Error *error) {
    Survey survey = {.role = role};
    const bool ok = survey_tables(transaction, dialect, &survey, error);
    *format = survey.format;
    return ok &&
           (survey.format >= 1 || FAIL(error, ERROR_INVALID, "no daemon has used this database"));
}

static bool refuse_experiment(void *context, const Value *row, Error *error) {
    (void)context;
    (void)row;
    return FAIL(error, ERROR_INVALID, "the target holds experiments; a copy needs an empty one");
}

typedef struct {
    Transaction *to;
    Statement insert;
} Copier;

static bool copy_row(void *context, const Value *row, Error *error) {
    Copier *const copier = context;
    memcpy(copier->insert.parameters, row, sizeof copier->insert.parameters);
    return db_write(copier->to, &copier->insert, error);
}

bool schema_copy_rows(Transaction *from, int64_t format, Transaction *to, Error *error) {
    const Statement any = {.sql = "SELECT name FROM experiments LIMIT 1"};
    bool ok = db_query(to, &any, refuse_experiment, NULL, error);
    for (size_t i = 0; ok && i < COUNT_OF(COPIED_TABLES); i++) {
        Copier copier = {to, {.sql = COPIED_TABLES[i].insert}};
        ok = format < COPIED_TABLES[i].first_format || format > COPIED_TABLES[i].last_format ||
             db_query(from, &(Statement){.sql = COPIED_TABLES[i].select}, copy_row, &copier, error);
    }
    return ok;
}

bool schema_probe(Transaction *transaction, Error *error) {
    const Statement probe = {.sql = "UPDATE " STAMP_TABLE " SET probes = probes + 1"};
    return db_write(transaction, &probe, error);
}

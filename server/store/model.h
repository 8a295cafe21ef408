/* What a daemon tells the store about its experiments, and what its writers see. */
#ifndef BLINDPICK_STORE_MODEL_H
#define BLINDPICK_STORE_MODEL_H

#include "common/base/buffer.h"
#include "common/base/limits.h"
#include "server/store/codec.h"

enum {
    SCHEDULE_ID_BYTES = 32
};

/* A pool is kept as an experiment is, under its name with this mark after it. No name has the mark,
 * and it sorts before every byte of one, so prefixes and the order of names hold for both. */
#define POOL_MARK "+"

typedef struct {
    char text[LIMIT_NAME_BYTES + sizeof POOL_MARK];
} StoreKey;

StoreKey pool_key(const char *name);

static inline bool key_is_of_pool(const char *key) {
    return strchr(key, POOL_MARK[0]) != NULL;
}

/* Fails with ERROR_NOT_FOUND. */
bool key_not_found(const char *key, Error *error);

/* What a list shows of an experiment without loading it. */
typedef struct {
    char id[SCHEDULE_ID_BYTES + 1]; /* "" until a schedule has arrived */
    uint64_t revision;
    uint64_t arms;
    uint64_t rounds;
    uint64_t feedback; /* 0 in the sampler */
    bool stopped;
    bool has_progress; /* false where release 0.1.0 wrote last, which did not store the rest */
    uint64_t active_arms;
    uint64_t voided;
    bool budget_spent;
    /* Of the pool that it follows, or "". It is stored to find followers by, and not read back. */
    char pool_id[SCHEDULE_ID_BYTES + 1];
    uint64_t pool_revision; /* up to which it has followed */
} Summary;

typedef struct Model {
    const char *role; /* stamped on the database, which the other daemon then refuses */
    void *(*create)(Error *error); /* the state before any record */
    void (*destroy)(void *state);
    /* Takes one record off `in` and applies it. */
    bool (*apply)(void *state, Decoder *in, Error *error);
    /* Applies the attachment, after the records, whenever there were new ones and there is one. */
    bool (*apply_attachment)(void *state, Decoder *in, Error *error);
    void (*summarize)(const void *state, Summary *summary); /* cheap: runs after every write */
    size_t (*memory)(const void *state);
    const struct Model *of_pools; /* where the daemon has any */
} Model;

/* One write's view. It changes `state` and appends the records that would make the same change. */
typedef struct {
    void *state;
    bool exists; /* false for a fresh state: the experiment is created if records are appended */
    Buffer *records; /* empty at first; only ever append to it */
    /* Empty at first. What is put here replaces the experiment's one attachment: a value that is
     * overwritten, for what must not accumulate. It needs a record beside it. */
    Buffer *attachment;
    /* private */
    struct StoreTurn *turn;
    bool id_expected;
    bool is_import;
    size_t imported_bytes;
    size_t withdrawn_bytes;
    bool import_only_withdraws;
} Change;

/* A writer that fails changes nothing: the store discards its records and, if it had appended any
 * or failed with ERROR_NO_MEMORY, rebuilds the state. So append the record before, or straight
 * after, each change of state. The store checks the buffers. A writer runs once, perhaps on another
 * thread.
 */
typedef bool (*StoreWriter)(void *context, Change *change, Error *error);

/* Marks a place between two records where the store may start a new row. A writer of much data
 * calls it after every record, so that no row, and no read of one, is large. It is cheap. */
void change_checkpoint(Change *change);

/* Says that this write is an import, and that its records so far are the schedule's. A quota judges
 * it by schedules alone, so that its carrier learns nothing of the feedback. */
static inline void change_mark_imported(Change *change) {
    change->is_import = true;
    change->imported_bytes = change->records->size;
    change->import_only_withdraws = change->withdrawn_bytes == change->imported_bytes;
}

/* Says that the records from `start` on add nothing, or take something back that can be taken back
 * only once. No quota refuses a write that has no others. */
static inline void change_mark_withdrawal(Change *change, size_t start) {
    change->withdrawn_bytes += change->records->size - start;
}

typedef enum {
    MUST_EXIST, /* else ERROR_NOT_FOUND */
    MAY_CREATE
} Presence;

/* A place in a journal. All zero is the head of an experiment that does not exist. */
typedef struct {
    int64_t incarnation; /* random: tells apart two experiments that have had one name */
    int64_t sequence;    /* rows so far */
    /* Of all rows so far. It shows damage, and a database that was put back to an earlier moment
     * and has gone another way since. */
    int64_t checksum;
} JournalPosition;

/* An experiment on a pool that has not stopped. */
typedef struct {
    char name[LIMIT_NAME_BYTES + 1];
    uint64_t pool_revision;
    JournalPosition head;
} Follower;

typedef struct {
    size_t count;
    size_t capacity;
    Follower *items;
} Followers;

typedef enum {
    LIST_EXPERIMENTS,
    LIST_POOLS
} Listed;

typedef void (*SummaryVisitor)(void *context, const char *name, const Summary *summary);

#endif

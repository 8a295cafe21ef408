/* The trials that have been paid for, one JSON object a line. A line is on disk before anything
 * else learns of the trial, so the daemons' state can always be made again from it. */
#ifndef BLINDPICK_FOLDER_JOURNAL_H
#define BLINDPICK_FOLDER_JOURNAL_H

#include "common/base/ids.h"

typedef struct {
    uint64_t round;
    const char *arm;
    const char *task;
    uint64_t repeat; /* how often this arm has had this task before */
    double price;    /* NaN for none */
} Trial;

typedef struct {
    double score; /* NaN for a failure */
    Error failure;
    double seconds;
    double cost; /* as the command reported it, or NaN */
    bool has_bad_cost;
} TrialOutcome;

/* All the lines of one trial. A failed trial that was run again has several, and the last wins. */
typedef struct {
    uint32_t arm; /* in the journal's own tables */
    uint32_t task;
    uint64_t repeat;
    uint64_t round;
    double score; /* NaN for a failure */
    bool has_ever_failed;
    double spent;        /* the reported cost of each line, or else its price; NaN without either */
    double highest_cost; /* of those reported, or NaN */
} TrialRecord;

/* What it holds is the file as it was opened. */
typedef struct {
    int file;
    IdTable arms;
    IdTable tasks;
    TrialRecord *records;
    size_t count;
    size_t score_count;
    /* private */
    IdTable keys;
    size_t capacity;
} Journal;

/* Opens or creates the file and reads it. Only one run can have it open, its guards included. Close
 * it also after a failure. */
bool journal_open(Journal *journal, const char *path, Error *error);

bool journal_clear(Journal *journal, Error *error);

/* Several processes may append at once. */
bool journal_append(const Journal *journal, const Trial *trial, const TrialOutcome *outcome,
                    Error *error);

void journal_close(Journal *journal);

#endif

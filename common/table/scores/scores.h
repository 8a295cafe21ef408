/* Scores by arm and task, and their readers. docs/files.md says what is accepted. Errors name the
 * line or row, but not the file. Release results also after a failure. */
#ifndef BLINDPICK_SCORES_SCORES_H
#define BLINDPICK_SCORES_SCORES_H

#include "common/base/buffer.h"
#include "common/base/ids.h"
#include "common/base/score_table.h"
#include "common/table/cells/reading.h"
#include "common/table/cells/table_options.h"

/* Arms and tasks are numbered in order of appearance. */
typedef struct {
    IdTable arms;
    IdTable tasks;
    bool by_position; /* the file has no ids, so both are "0", "1", ... */
    bool repeats_ids; /* a table in long form, where a slip in one row makes a new arm */
    bool arms_are_columns;
    bool is_table;   /* and so has options, unlike what a program built */
    bool is_ours;    /* an export or a run's trials.jsonl, whose scores have been taken before */
    History history; /* at least one score */
    size_t score_capacity;
    Buffer failures; /* of Score, with NaN: the rows that say that their trial failed */
    Reading reading;
} ScoreTable;

typedef struct {
    Text content;
    const char *arm;  /* of all its rows, or NULL */
    const char *name; /* for errors; NULL to number it */
} ScoreFile;

/* Tables in dense or long form, JSON of any shape that is taken, or a .npy file. Several are joined
 * by their ids, and each lasts until the next is opened. A doubt about them is a refusal where it
 * changes who leads, and otherwise a warning in the reading. */
typedef bool (*ScoreFileOpener)(void *context, size_t index, ScoreFile *file, Error *error);
bool scores_read_each(size_t count, ScoreFileOpener open, void *context,
                      const TableOptions *options, ScoreTable *table, Error *error);

/* The same for files in memory. Each takes its own item of the option arm. */
bool scores_read_files(const Text *files, size_t count, const TableOptions *options,
                       ScoreTable *table, Error *error);

/* The same for a JSON request's value: an array of rows with null for missing, of {"arm", "task",
 * "score"} or of such triples, or an object of arms that are objects of tasks. A triple of three
 * numbers would be a dense row too, so its arm or its task must be a string. */
bool scores_read_json(Text json, bool minimizes, ScoreTable *table, Error *error);

void scores_free(ScoreTable *table);

/* For readers: appends a score, within the limits on a history. NaN is left out. */
bool scores_add(ScoreTable *table, uint32_t arm, uint32_t task, double score, Error *error);
bool scores_add_named(ScoreTable *table, Text arm, Text task, double score, Error *error);

/* For readers: completes the table, and refuses one without scores. */
bool scores_finish(ScoreTable *table, Error *error);

#endif

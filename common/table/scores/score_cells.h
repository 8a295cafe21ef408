/* Turns a table's cells into scores: numbers, words that a map gives a score, or answers that are
 * graded against a column of right ones. */
#ifndef BLINDPICK_SCORES_SCORE_CELLS_H
#define BLINDPICK_SCORES_SCORE_CELLS_H

#include "common/table/cells/table.h"

enum {
    MOST_MAPPED_WORDS = 64
};

typedef struct {
    size_t gold;       /* or NO_COLUMN */
    RowFilter failure; /* its column is NO_COLUMN unless the file's tool marks failed trials */
    /* private */
    size_t blank_answers;
    size_t golds[2]; /* blank, and not */
    size_t failures;
    size_t count;
    double low;
    double high;
    struct {
        Text word;
        double score;
    } map[MOST_MAPPED_WORDS];
    size_t word_count;
} ScoreCells;

/* Takes score_map and gold_column from the options, which it borrows. It owns nothing. */
bool score_cells_open(ScoreCells *cells, Table *table, const TableOptions *options, Error *error);

/* The one column of scores or answers: as named, or as its name suggests, or NO_COLUMN. */
bool score_cells_find(const ScoreCells *cells, const Table *table, const TableOptions *options,
                      size_t *column, Error *error);

/* Says how to name that column. Scores are offered only where they would not be class numbers. It
 * reads a row, and returns false. */
bool score_cells_refuse_none(const ScoreCells *cells, Table *table, bool may_be_dense,
                             Error *error);

static inline bool score_cells_failed(const ScoreCells *cells, const Table *table) {
    return cells->failure.column != NO_COLUMN && table_fits(table, &cells->failure);
}

/* Whether it has neither a map nor right answers. */
static inline bool score_cells_are_plain(const ScoreCells *cells) {
    return cells->gold == NO_COLUMN && cells->word_count == 0;
}

/* NaN for a missing score, and for a failed trial. The error names the column but not the line. */
bool score_cells_read(ScoreCells *cells, Table *table, size_t column, double *score, Error *error);

/* After score_cells_read has failed: if the cell is text, adds the options that make it a score. */
void score_cells_advise(const ScoreCells *cells, const Table *table, size_t column, Error *error);

/* After the last row: warns of blank answers, which flatter an arm that gives them where it does
 * not know, and of scores that are all the same. Of a `whole` history it refuses a blank gold
 * column. */
bool score_cells_finish(const ScoreCells *cells, const Table *table, bool whole, Reading *reading,
                        Error *error);

#endif

/* Turns a table's cells into scores: numbers, words that a map gives a score, or answers that are
 * graded against a column of right ones. */
#ifndef BLINDPICK_SCORES_SCORE_CELLS_H
#define BLINDPICK_SCORES_SCORE_CELLS_H

#include "common/table/cells/table.h"

enum {
    MOST_MAPPED_WORDS = 64
};

typedef struct {
    const char *noun; /* "score" or "reward", as the caller's options say */
    size_t gold;      /* or NO_COLUMN */
    size_t blank_answers;
    /* private */
    struct {
        Text word;
        double score;
    } map[MOST_MAPPED_WORDS];
    size_t word_count;
} ScoreCells;

/* Takes score_map and gold_column from the options, which it borrows. It owns nothing. */
bool score_cells_open(ScoreCells *cells, Table *table, const TableOptions *options,
                      const char *noun, Error *error);

/* Whether it has neither a map nor right answers. */
static inline bool score_cells_are_plain(const ScoreCells *cells) {
    return cells->gold == NO_COLUMN && cells->word_count == 0;
}

/* NaN for a missing score. The error names the column but not the line. */
bool score_cells_read(ScoreCells *cells, Table *table, size_t column, double *score, Error *error);

/* After score_cells_read has failed: if the cell is text, adds the options that make it a score. */
void score_cells_advise(const ScoreCells *cells, const Table *table, size_t column, Error *error);

/* Warns of blank answers, which flatter an arm that gives them where it does not know. */
bool score_cells_warn(const ScoreCells *cells, Reading *reading, Error *error);

/* For the only column of scores, where the user has not named it: Mechanical Turk's batch files
 * call the pay for a task Reward. */
bool score_cells_refuse_pay(const ScoreCells *cells, const Table *table, size_t column,
                            Error *error);

#endif

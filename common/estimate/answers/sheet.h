/* The arms' answers, grouped by task and then by what was said. Every array is the arena's. */
#ifndef BLINDPICK_ANSWERS_SHEET_H
#define BLINDPICK_ANSWERS_SHEET_H

#include "common/base/arena.h"
#include "common/base/ids.h"

/* A label is the number of a distinct answer. */
typedef struct {
    uint32_t arm;
    uint32_t task;
    uint32_t label;
} Vote;

typedef struct {
    const Vote *votes;
    size_t count;
    size_t arm_count; /* each number of a vote is below its count here */
    size_t task_count;
    size_t label_count;
    const uint32_t *gold; /* one a task: its true label, or NO_INDEX. NULL without any. */
} VoteList;

/* One thing that a task's truth may be. */
typedef struct {
    uint32_t label; /* NO_INDEX for "something that nobody said" */
    uint32_t class; /* below class_count, or equal to it for a rare label and for NO_INDEX */
    uint32_t first_vote;
    uint32_t vote_count;
} SheetChoice;

typedef struct {
    uint32_t task; /* in the VoteList */
    uint32_t first_choice;
    uint32_t choice_count;
    uint32_t vote_count;
    uint32_t truth; /* among all choices; NO_INDEX unless it is checked */
} SheetTask;

typedef struct {
    size_t task_count; /* those with a vote, in their order */
    SheetTask *tasks;
    size_t choice_count;
    SheetChoice *choices;
    size_t most_choices; /* of one task */
    size_t voter_count;  /* the arms with a vote, in their order */
    uint32_t *arm_of_voter;
    uint32_t *votes_of_voter;
    size_t vote_count;
    uint32_t *voters;         /* one a vote, by choice */
    uint32_t *choice_of_vote; /* one a vote, in the VoteList's order */
    size_t class_count;       /* the labels that recur over many tasks */
    size_t rare_count;        /* the others, with one for the unseen */
    size_t checked_count;
} Sheet;

/* How the labels are numbered has no bearing on the result. */
bool sheet_build(Sheet *sheet, const VoteList *list, Arena *arena, Error *error);

#endif

/* The rewards of one experiment: those of its rounds, and observations from outside the schedule.
 * What is read from it does not depend on the order in which they arrived. */
#ifndef BLINDPICK_SUMMARY_EVIDENCE_H
#define BLINDPICK_SUMMARY_EVIDENCE_H

#include "common/base/answers/answer_set.h"
#include "common/base/answers/gold.h"
#include "common/estimate/summary/grouping.h"
#include "common/estimate/summary/observed.h"
#include "common/estimate/summary/round_list.h"

typedef struct Evidence Evidence;

Evidence *evidence_new(Error *error);
void evidence_free(Evidence *evidence); /* takes NULL */
size_t evidence_memory(const Evidence *evidence);

/* Sets or replaces the reward of a round that is in the log. On failure nothing changes. */
bool evidence_set(Evidence *evidence, const ScheduleLog *log, uint32_t round, double reward,
                  Error *error);

/* Removes the round's reward, if it has one. */
void evidence_clear(Evidence *evidence, const ScheduleLog *log, uint32_t round);

/* NaN where the round has none. */
double evidence_reward(const Evidence *evidence, uint32_t round);

/* Of the rounds that have a reward, voided or not. */
size_t evidence_count(const Evidence *evidence);

/* The evidence owns these. The answers give the labels of its rewards and of its gold. */
ObservedScores *evidence_observed(Evidence *evidence);
AnswerSet *evidence_answers(Evidence *evidence);
Gold *evidence_gold(Evidence *evidence);
Grouping *evidence_groups(Evidence *evidence);

/* Every reward: by round, voided ones too, and then the observations. Check arena_ok. It borrows
 * from the arena, and from the evidence until that is next listed. */
RewardList evidence_list(Evidence *evidence, const ScheduleLog *log, Arena *arena);

/* After a list was made: keeps it valid, whatever becomes of the evidence, until
 * round_list_release. */
RoundList *evidence_keep_list(Evidence *evidence);

/* What the numbers of a list stand for. */
typedef struct {
    Text *tasks;      /* those that the log lacks, from the first number past its own */
    Spelling *labels; /* all */
} RewardNames;

/* The same with copies of the names, which are the arena's too. */
RewardList evidence_list_named(Evidence *evidence, const ScheduleLog *log, RewardNames *names,
                               Arena *arena);

#endif

/* What a number of checks would have bought, on answers whose truths are all known. */
#ifndef BLINDPICK_REPLAY_CHECK_BACKTEST_H
#define BLINDPICK_REPLAY_CHECK_BACKTEST_H

#include "client/replay/backtest.h"
#include "common/table/answers/answer_file.h"

/* The protocol's budgets count checks, and only its question and seed apply besides.
 * It prints a table, or JSON. */
bool check_backtest_run(const AnswerFile *file, const BacktestSpec *spec, bool as_json,
                        Error *error);

#endif

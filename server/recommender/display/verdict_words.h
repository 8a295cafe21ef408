/* The verdict in words. They decide nothing: see common/estimate/verdict. */
#ifndef BLINDPICK_DISPLAY_VERDICT_WORDS_H
#define BLINDPICK_DISPLAY_VERDICT_WORDS_H

#include "server/recommender/display/shown.h"

/* Its first paragraph is the headline. Nothing where there is no pick. */
void say_verdict(const Shown *shown, Passage *passage);

/* What choosing now is expected to cost. */
void say_stakes(const Shown *shown, Passage *passage);

#endif

/* What an answer rests on, and what it cost in privacy. */
#ifndef BLINDPICK_DISPLAY_BASIS_WORDS_H
#define BLINDPICK_DISPLAY_BASIS_WORDS_H

#include "server/recommender/display/shown.h"

/* Which scores count, and which tasks the figures are about. */
void say_basis(const Shown *shown, Passage *passage);

/* Nothing where no trial failed. */
void say_failures(const Shown *shown, Passage *passage);

/* All that the schedule shows the platform to have, but for the shortlists. */
void say_told(const Shown *shown, Passage *passage);

#endif

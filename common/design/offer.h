/* Whether the design wants an arm that has come asking. No rule waits for one particular arm, and
 * each gives way as `declines` mount, so that in the end whoever asks is taken. */
#ifndef BLINDPICK_DESIGN_OFFER_H
#define BLINDPICK_DESIGN_OFFER_H

#include "common/design/method.h"

/* For a schedule that follows `weights`, one for each arm of the log. */
bool offer_suits_weights(const Turn *turn, const double *weights);

/* For one that follows leverage: `par` is what a wanted arm would have. */
bool offer_suits_leverage(const Turn *turn, double leverage, double par);

#endif

/* `auto` on a fixed kernel or none: it aims at the arms that could be best, and in time reaches
 * every arm. docs/methods.md has the reasons. */
#ifndef BLINDPICK_DESIGN_METHODS_AUTO_H
#define BLINDPICK_DESIGN_METHODS_AUTO_H

#include "common/design/policy.h"

extern const Policy AUTO_POLICY;

#endif

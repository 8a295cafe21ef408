/* An audit at a terminal. */
#ifndef BLINDPICK_AUDIT_AUDIT_PRINT_H
#define BLINDPICK_AUDIT_AUDIT_PRINT_H

#include "common/design/audit/audit.h"

/* The outcome, the notes, and a table of the `top` arms that the platform's choices moved most. */
bool audit_print(const ScheduleLog *log, const Audit *audit, size_t top, Error *error);

#endif

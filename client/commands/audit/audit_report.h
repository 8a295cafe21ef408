/* An audit as JSON, for `audit --json` and the report. docs/privacy.md lists its members. */
#ifndef BLINDPICK_AUDIT_AUDIT_REPORT_H
#define BLINDPICK_AUDIT_AUDIT_REPORT_H

#include "client/http/remote.h"
#include "common/design/audit/audit.h"
#include "common/documents/schedule_import.h"

/* Appends one object. `source` says whose log it was: "recommender", "sampler" or "file". */
bool audit_report_write(Buffer *out, const char *source, const ScheduleCopy *copy,
                        const Audit *audit, bool lists_arms, Error *error);

/* The same, without the arms, for the recommender's copy, which it fetches and audits. The sampler
 * hears nothing of it. */
bool audit_report_of_copy(Remote *recommender, const char *name, Buffer *out, Error *error);

#endif

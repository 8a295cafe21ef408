/* What was read of the inputs that create an experiment: the members "read" and "warnings" of the
 * reply. Start from {0}. A failure is remembered, and shows when the report is written. */
#ifndef BLINDPICK_DOCUMENTS_READ_REPORT_H
#define BLINDPICK_DOCUMENTS_READ_REPORT_H

#include "common/table/scores/matrix.h"
#include "common/table/scores/scores.h"

typedef struct {
    Buffer inputs;   /* JSON members */
    Buffer warnings; /* JSON strings */
} ReadReport;

/* Each describes the input called `name`, and marks the warnings of its reading as that input's.
 * One that was not given, and so is all zero, adds nothing. */
void read_report_add_scores(ReadReport *report, const char *name, ScoreTable *table);
void read_report_add_matrix(ReadReport *report, const char *name, LabelledMatrix *matrix);

/* A warning that is about no one input. */
void read_report_warn(ReadReport *report, const char *warning);

/* Writes both members into the open object. */
void read_report_write(const ReadReport *report, JsonWriter *json);

void read_report_free(ReadReport *report);

#endif

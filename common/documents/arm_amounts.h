/* `price` and `max_pulls`: a number for each arm, by position or by id. Errors name the arm. */
#ifndef BLINDPICK_DOCUMENTS_ARM_AMOUNTS_H
#define BLINDPICK_DOCUMENTS_ARM_AMOUNTS_H

#include "common/documents/read_report.h"

#include <jansson.h>

typedef enum {
    AMOUNT_PRICE,    /* every arm needs one */
    AMOUNT_MAX_PULLS /* 0 for an arm without */
} AmountKind;

typedef struct {
    AmountKind kind;
    const char *name;
    Text text;
    bool is_json; /* an array or an object; otherwise any file */
    const TableOptions *options;
} AmountSource;

/* One for each of `arms`, for the caller to free. An empty `arms` gets the source's own. */
double *amounts_read(const AmountSource *source, IdTable *arms, ReadReport *report, Error *error);

/* Checks one for each of `arms`, where NaN is none. Where they came from a `file`, a free arm gets
 * a small price, and the file a warning. */
bool amounts_settle(AmountKind kind, const IdTable *arms, double *amounts, Reading *file,
                    Error *error);

/* One arm's. `value` is NULL where it was not given. */
bool amount_read(AmountKind kind, const json_t *value, Text arm, double *amount, Error *error);

#endif

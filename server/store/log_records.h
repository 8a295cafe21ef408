/* The schedule as stored records, which both daemons keep in the same form. A record starts with a
 * byte that gives its kind. Each function that takes a Change alters the state and records that. */
#ifndef BLINDPICK_STORE_LOG_RECORDS_H
#define BLINDPICK_STORE_LOG_RECORDS_H

#include "common/json/json_write.h"
#include "common/schedule/log.h"
#include "server/store/store.h"

enum {
    FIRST_DAEMON_RECORD = 64 /* kinds from here on are each daemon's own */
};

typedef struct {
    char id[SCHEDULE_ID_BYTES + 1]; /* "" until it is started */
    ScheduleLog log;
} StoredSchedule;

static inline bool stored_schedule_started(const StoredSchedule *schedule) {
    return schedule->id[0] != '\0';
}

void stored_schedule_start(StoredSchedule *schedule, const char *id, const Settings *settings,
                           Change *change);
bool stored_schedule_append(StoredSchedule *schedule, const Entry *entry, Change *change,
                            Error *error);

/* The second half of appending, for an entry that the caller has put in the log. */
void stored_schedule_record(const StoredSchedule *schedule, const Entry *entry, Change *change);

/* Records the log's mean kernel as it now is. It is the attachment, since a series of running means
 * would amount to every round's whole kernel. */
void stored_schedule_save_mean(const StoredSchedule *schedule, Change *change);

void put_prior_summary(Buffer *out, const PriorSummary *prior);
void take_prior_summary(Decoder *in, PriorSummary *prior);

/* For a Model. `kind` is below FIRST_DAEMON_RECORD, and has been taken off `in`. */
bool stored_schedule_apply(StoredSchedule *schedule, uint8_t kind, Decoder *in, Error *error);
bool stored_schedule_apply_mean(StoredSchedule *schedule, Decoder *in, Error *error);
void stored_schedule_summarize(const StoredSchedule *schedule, Summary *summary);

/* Applies the one record that a writer has just appended at offset `start`, with the Model's own
 * function, so that a live change and its replay cannot differ. */
bool change_apply(Change *change, size_t start,
                  bool (*apply)(void *state, Decoder *in, Error *error), Error *error);

/* Adds to the open object the members that both daemons list for an experiment. */
void summary_write(JsonWriter *json, const char *name, const Summary *summary);

#endif

#include "server/http/log.h"

#include "common/json/json_write.h"
#include "server/http/problem.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define TO_THE_SECOND "2000-01-01T00:00:00"

/* gmtime_r takes a lock that all threads share, so each thread calls it once a second. */
static const char *timestamp(void) {
    static _Thread_local char stamp[] = TO_THE_SECOND ".000Z";
    static _Thread_local time_t stamped;
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != stamped) {
        struct tm calendar;
        strftime(stamp, sizeof TO_THE_SECOND, "%FT%T", gmtime_r(&now.tv_sec, &calendar));
        stamped = now.tv_sec;
    }
    char *const fraction = stamp + strlen(TO_THE_SECOND);
    const long millisecond = now.tv_nsec / 1000000;
    fraction[0] = '.';
    fraction[1] = (char)('0' + millisecond / 100);
    fraction[2] = (char)('0' + millisecond / 10 % 10);
    fraction[3] = (char)('0' + millisecond % 10);
    return stamp;
}

/* One write a line, so that the lines of several threads do not mix. */
static void write_line(const char *line, size_t size) {
    const ssize_t written = write(STDERR_FILENO, line, size);
    (void)written; /* a broken log has nowhere to be reported */
}

void log_event(const char *level, const char *event, json_t *fields) {
    Buffer line = {0};
    JsonWriter json = json_writer(&line);
    json_begin_object(&json, NULL);
    json_put_string(&json, "time", timestamp());
    json_put_string(&json, "level", level);
    json_put_string(&json, "event", event);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(fields, name, value) {
        json_put_tree(&json, name, json_incref(value));
    }
    json_end_object(&json);
    json_end_line(&json);
    if (!line.failed) {
        write_line(line.data, line.size);
    }
    buffer_free(&line);
    json_decref(fields);
}

void log_reload_failure(const Error *error) {
    log_event("error", "reload_failed", json_pack("{ss}", "message", error->detail));
}

/* Without a JsonWriter, which allocates: a request that ran out of memory must be logged too. No
 * string here needs escaping. */
void log_request(const RequestOutcome *outcome) {
    const bool failed = outcome->problem != ERROR_NONE;
    const long microseconds = (long)(outcome->seconds * 1e6);
    char line[512];
    const int size = snprintf(
        line, sizeof line,
        "{\"time\":\"%s\",\"level\":\"%s\",\"event\":\"request\""
        ",\"method\":\"%s\",\"route\":\"%s\",\"status\":%u,\"duration_ms\":%ld.%03ld%s%s%s}\n",
        timestamp(), outcome->status >= 500 ? "error" : "info", outcome->method, outcome->route,
        outcome->status, microseconds / 1000, microseconds % 1000, failed ? ",\"problem\":\"" : "",
        failed ? problem_type(outcome->problem) : "", failed ? "\"" : "");
    if (size > 0 && (size_t)size < sizeof line) {
        write_line(line, (size_t)size);
    }
}

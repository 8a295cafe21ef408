/* One of a trial's output streams. Only its end is kept, in memory, so a command that never stops
 * printing fills no disk. */
#ifndef BLINDPICK_TRIALS_CAPTURE_H
#define BLINDPICK_TRIALS_CAPTURE_H

#include "common/base/error.h"
#include "common/base/text.h"

enum {
    CAPTURE_KEPT_BYTES = 256 * 1024
};

typedef struct {
    int reader; /* -1 once the stream has ended */
    int writer; /* for the command */
    /* private */
    char *bytes;
    size_t size;
} Capture;

/* For a process that ends with the trial, so there is nothing to release. */
bool capture_open(Capture *capture, Error *error);

/* Takes in what has been written, without waiting. */
void capture_read(Capture *capture);

/* The last line that is not blank. A carriage return also starts a line, as on a screen. */
Text capture_last_line(const Capture *capture);

/* Replaces the file with what was kept, or removes it if that is nothing or `keep` is false. */
void capture_save(const Capture *capture, const char *path, bool keep);

#endif

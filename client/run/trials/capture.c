#include "client/run/trials/capture.h"

#include "client/terminal/files.h"
#include "common/base/memory.h"
#include "common/table/cells/encoding.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    ROOM_BYTES = 4 * CAPTURE_KEPT_BYTES,
    /* A pipe holds no more, so this empties it, and still ends while a writer keeps up. */
    MOST_BYTES_AT_ONCE = 1 << 20
};

bool capture_open(Capture *capture, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0) {
        return FAIL(error, ERROR_INTERNAL, "cannot make a pipe: %s", strerror(errno));
    }
    *capture = (Capture){ends[0], ends[1], .bytes = memory_new(ROOM_BYTES, 1, error)};
    return capture->bytes != NULL;
}

static Text kept(const Capture *capture) {
    const size_t size = capture->size < CAPTURE_KEPT_BYTES ? capture->size : CAPTURE_KEPT_BYTES;
    return (Text){capture->bytes + capture->size - size, size};
}

void capture_read(Capture *capture) {
    for (size_t taken = 0; capture->reader >= 0 && taken < MOST_BYTES_AT_ONCE;) {
        if (capture->size == ROOM_BYTES) {
            memmove(capture->bytes, kept(capture).data, CAPTURE_KEPT_BYTES);
            capture->size = CAPTURE_KEPT_BYTES;
        }
        const ssize_t got =
            read(capture->reader, capture->bytes + capture->size, ROOM_BYTES - capture->size);
        if (got < 0) {
            return;
        }
        if (got == 0) {
            close(capture->reader);
            capture->reader = -1;
        }
        capture->size += (size_t)got;
        taken += (size_t)got;
    }
}

Text capture_last_line(const Capture *capture) {
    const Text tail = encoding_trim(kept(capture));
    size_t start = tail.size;
    while (start > 0 && tail.data[start - 1] != '\n' && tail.data[start - 1] != '\r') {
        start--;
    }
    return encoding_trim((Text){tail.data + start, tail.size - start});
}

void capture_save(const Capture *capture, const char *path, bool keep) {
    unlink(path);
    if (keep && capture->size > 0) {
        file_write(path, kept(capture), &(Error){0}); /* the journal has the cause in any case */
    }
}

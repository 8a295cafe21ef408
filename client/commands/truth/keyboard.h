/* Standard input, one key at a time. From a pipe, each byte is a key. Call signals_catch first. */
#ifndef BLINDPICK_TRUTH_KEYBOARD_H
#define BLINDPICK_TRUTH_KEYBOARD_H

#include "common/base/buffer.h"

#include <termios.h>

enum {
    KEY_END = -1 /* of the input, Ctrl-D, Ctrl-C or SIGTERM */
};

typedef struct {
    bool is_terminal;
    struct termios usual;
} Keyboard;

void keyboard_open(Keyboard *keyboard);
void keyboard_close(const Keyboard *keyboard);

/* Drops the keys that were pressed so far, since they cannot be meant for what is shown next. */
void keyboard_discard(const Keyboard *keyboard);

int keyboard_key(const Keyboard *keyboard);

/* Appends a line, which a terminal echoes and lets be edited. False at KEY_END. */
bool keyboard_line(Keyboard *keyboard, const char *prompt, Buffer *line);

#endif

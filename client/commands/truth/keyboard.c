#include "client/commands/truth/keyboard.h"

#include "client/terminal/signals.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SIGNAL_CHECK_MILLISECONDS = 100,
    ESCAPE = 0x1b
};

void keyboard_open(Keyboard *keyboard) {
    keyboard->is_terminal = tcgetattr(STDIN_FILENO, &keyboard->usual) == 0;
    if (keyboard->is_terminal) {
        struct termios keyed = keyboard->usual;
        keyed.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keyed.c_cc[VMIN] = 1;
        keyed.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &keyed);
    }
}

void keyboard_close(const Keyboard *keyboard) {
    if (keyboard->is_terminal) {
        tcsetattr(STDIN_FILENO, TCSANOW, &keyboard->usual);
    }
}

void keyboard_discard(const Keyboard *keyboard) {
    if (keyboard->is_terminal) {
        tcflush(STDIN_FILENO, TCIFLUSH);
    }
}

/* The wait is in steps because a signal may go to another thread, and then does not end it. */
static int next_byte(void) {
    struct pollfd wanted = {.fd = STDIN_FILENO, .events = POLLIN};
    unsigned char byte = 0;
    fflush(stdout);
    while (signals_stop_request() == STOP_NOT_ASKED) {
        if (poll(&wanted, 1, SIGNAL_CHECK_MILLISECONDS) > 0) {
            return read(STDIN_FILENO, &byte, 1) == 1 ? byte : KEY_END;
        }
    }
    return KEY_END;
}

int keyboard_key(const Keyboard *keyboard) {
    const int key = next_byte();
    if (key == ESCAPE) { /* an arrow key goes on with letters and digits, which are no answers */
        keyboard_discard(keyboard);
    }
    return keyboard->is_terminal && key == keyboard->usual.c_cc[VEOF] ? KEY_END : key;
}

bool keyboard_line(Keyboard *keyboard, const char *prompt, Buffer *line) {
    keyboard_close(keyboard);
    fputs(prompt, stdout);
    int byte = next_byte();
    for (; byte != KEY_END && byte != '\n'; byte = next_byte()) {
        buffer_add(line, &(char){(char)byte}, 1);
    }
    fputs(keyboard->is_terminal && byte == '\n' ? "" : "\n", stdout);
    keyboard_open(keyboard);
    return byte != KEY_END;
}

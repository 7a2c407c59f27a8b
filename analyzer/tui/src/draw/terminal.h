/* The terminal, its keys and its signals. A process has one, as it has one set of handlers. */
#ifndef ROCE_TUI_TERMINAL_H
#define ROCE_TUI_TERMINAL_H

#include "capture/reader.h"
#include "draw/canvas.h"

/* A key is a Unicode code point, or one of these. */
enum key {
    PRESS_NONE = 0,
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 0x1B,
    PRESS_BACKSPACE = 0x7F,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_F1,
    PRESS_F10,
    PRESS_OTHER,
};

#define PRESS_CONTROL(letter) (0x1F & (letter))

/* `color` and `unicode` are wishes. Returns false and fills `error` on failure. */
bool terminal_open(bool color, bool unicode, struct roce_capture_error *error);
void terminal_close(void);

/*
 * Sleeps until there is a key, `descriptor` is readable, or the screen has to be drawn again.
 * False if a signal or a hang-up asks the program to end.
 */
bool terminal_wait(int descriptor);

/* PRESS_NONE if no key is waiting. */
int terminal_key(void);

/* Starts a picture, blank and without a caret. Nothing is sent before terminal_show(). */
struct area terminal_begin(void);
void terminal_place_caret(struct area area, int x);
void terminal_show(void);

/* Makes the next terminal_show() send everything, not only the changes. */
void terminal_forget(void);

#endif

/* Gives the terminal back from a signal handler, where ncurses cannot be called. */
#ifndef ROCE_TUI_RESCUE_H
#define ROCE_TUI_RESCUE_H

/* Before ncurses changes the modes, and after it has read the terminal's description. */
void rescue_save_modes(void);
void rescue_save_sequences(void);

/* Async-signal-safe, and does not wait for a terminal that has stalled. */
void rescue_terminal(void);

#endif

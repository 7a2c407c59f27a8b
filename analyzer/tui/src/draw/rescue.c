#include "draw/rescue.h"

#include <curses.h>
#include <poll.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "base/macros.h"

#define PATIENCE_MS 100

static struct termios modes;
static char farewell[256];
static size_t farewell_length;

void rescue_save_modes(void)
{
    tcgetattr(STDOUT_FILENO, &modes);
}

static int add_to_farewell(int byte)
{
    if (farewell_length < sizeof farewell)
        farewell[farewell_length++] = (char)byte;
    return byte;
}

void rescue_save_sequences(void)
{
    const char *const sequences[] = {exit_attribute_mode, cursor_normal, keypad_local,
                                     exit_ca_mode};
    farewell_length = 0;
    for (size_t i = 0; i < ROCE_COUNT(sequences); i++)
        if (sequences[i])
            tputs(sequences[i], 1, add_to_farewell);
}

void rescue_terminal(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
    if (poll(&output, 1, PATIENCE_MS) == 1 && output.revents == POLLOUT)
        (void)!write(STDOUT_FILENO, farewell, farewell_length);
}

/* Where a command's result goes: standard output, or a file that appears whole or not at all. */
#ifndef ROCE_CLI_OUTPUT_H
#define ROCE_CLI_OUTPUT_H

#include "report/printer.h"
#include "settings.h"

struct output {
    struct roce_output *file;
    bool is_terminal;
    bool color;
    size_t width; /* in columns, or 0 if nothing limits it */
    struct roce_printer printer;
};

/*
 * These return false after a message. Nothing is written over a capture, except that an extract or
 * a summary may replace an earlier one. A reader that has gone away is no failure.
 */
bool output_open(struct output *output, const struct settings *settings);
bool output_open_extract(struct output *output, const struct settings *settings);
bool output_open_summary(struct output *output, const struct settings *settings);
bool output_close(struct output *output);

void output_abandon(struct output *output);

/* The same check, for a command that writes text to standard output by itself. */
bool stdout_spares_captures(void);

/* After plain printing, such as help: STATUS_DONE, or a message and STATUS_FAILED. */
enum exit_status finish_stdout(void);

/* Whether TERM allows escape sequences. */
bool terminal_is_capable(void);

#endif

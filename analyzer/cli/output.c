#include "output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/existing.h"
#include "capture/output.h"
#include "paths.h"
#include "summary/summary.h"

bool terminal_is_capable(void)
{
    const char *term = getenv("TERM");
    return term && *term && strcmp(term, "dumb") != 0;
}

static bool wants_color(enum color_mode mode, bool is_terminal)
{
    if (mode != COLOR_AUTO)
        return mode == COLOR_ALWAYS;
    const char *no_color = getenv("NO_COLOR");
    return is_terminal && terminal_is_capable() && !(no_color && *no_color);
}

/* COLUMNS also holds behind a pipe, since a pager shows the text on the same terminal. */
static size_t terminal_width(void)
{
    const char *columns = getenv("COLUMNS");
    long stated = columns ? strtol(columns, NULL, 10) : 0;
    struct winsize size;

    if (stated > 0)
        return (size_t)stated;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static bool would_overwrite_input(const struct settings *settings)
{
    struct stat file;
    const char *path = settings->output_path;
    return (path ? stat(path, &file) : fstat(STDOUT_FILENO, &file)) == 0 && S_ISREG(file.st_mode) &&
           is_among_inputs(&file, settings->paths, settings->path_count);
}

/*
 * In `-o *.pcap` the shell makes the first capture the output. The shell has already emptied a file
 * after `>`, so standard output can only be kept from adding to a capture, after `>>`.
 */
static bool spares_captures(const char *path, bool is_extract)
{
    enum roce_existing existing = roce_existing_file(path ? path : "/dev/stdout");
    if (existing == ROCE_EXISTING_NO_CAPTURE || (existing == ROCE_EXISTING_EXTRACT && is_extract) ||
        (existing == ROCE_EXISTING_BINARY && !path))
        return true;
    if (!path)
        fail("will not write to standard output: it is a capture");
    else
        fail("will not replace %s: it %s; name another file for the output, or remove this one "
             "first",
             path,
             existing == ROCE_EXISTING_BINARY ? "is not text, and may be a capture"
                                              : "is a capture");
    return false;
}

bool stdout_spares_captures(void)
{
    return spares_captures(NULL, false);
}

enum product {
    PRODUCT_TEXT,
    PRODUCT_EXTRACT,
    PRODUCT_SUMMARY,
};

/* A summary may be all that is left of its capture, so only another summary replaces it. */
static bool may_replace(const char *path, enum product product)
{
    if (!path || !roce_is_summary(path))
        return spares_captures(path, product == PRODUCT_EXTRACT);
    if (product != PRODUCT_SUMMARY)
        fail("will not replace %s: it is a summary; name another file for the output, or remove "
             "this one first",
             path);
    return product == PRODUCT_SUMMARY;
}

static bool open_file(struct output *output, const struct settings *settings, enum product product)
{
    const char *path = settings->output_path;
    if (would_overwrite_input(settings)) {
        fail("will not write to %s: it is also an input", path ? path : "standard output");
        return false;
    }
    if (!may_replace(path, product))
        return false;
    struct roce_capture_error error;
    output->file = roce_output_open(path ? path : "-", &error);
    if (!output->file) {
        fail("%s", error.message);
        return false;
    }
    output->is_terminal = roce_output_is_terminal(output->file);
    output->color = wants_color(settings->color, output->is_terminal);
    output->width = path ? 0 : terminal_width();
    roce_printer_to_file(&output->printer, roce_output_stream(output->file));
    return true;
}

bool output_open(struct output *output, const struct settings *settings)
{
    const char *path = settings->output_path;
    if (!open_file(output, settings, PRODUCT_TEXT))
        return false;
    if (path && roce_is_capture_name(path))
        warning("%s will not be a capture; 'rocescope extract' writes those", path);
    return true;
}

bool output_open_extract(struct output *output, const struct settings *settings)
{
    return open_file(output, settings, PRODUCT_EXTRACT);
}

bool output_open_summary(struct output *output, const struct settings *settings)
{
    if (!open_file(output, settings, PRODUCT_SUMMARY))
        return false;
    if (output->is_terminal) {
        output_abandon(output);
        fail("will not write a summary to a terminal; add -o host.summary");
    }
    return !output->is_terminal;
}

void output_abandon(struct output *output)
{
    roce_output_discard(output->file);
}

bool output_close(struct output *output)
{
    /* The stream knows of every failure but this one. */
    if (!roce_printer_flush(&output->printer) && output->printer.error == ENOMEM) {
        output_abandon(output);
        fail("out of memory");
        return false;
    }
    struct roce_capture_error error;
    if (roce_output_commit(output->file, &error) || errno == EPIPE)
        return true;
    fail("%s", error.message);
    return false;
}

enum exit_status finish_stdout(void)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return STATUS_DONE;
    return fail("cannot write standard output: %s", strerror(errno));
}

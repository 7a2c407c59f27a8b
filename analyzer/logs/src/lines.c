/* From bytes to lines of plain words, with one space between them. */
#include <stdlib.h>

#include "state.h"

#define ESCAPE '\033'

struct roce_log *roce_log_new(void)
{
    struct roce_log *log = calloc(1, sizeof *log);

    if (log)
        log->contents.errors = log->errors;
    return log;
}

void roce_log_free(struct roce_log *log)
{
    free(log);
}

const struct roce_log_contents *roce_log_contents(const struct roce_log *log)
{
    return &log->contents;
}

void roce_log_begin(struct roce_log *log, const char *file)
{
    if (log->contents.file_count++ == 0)
        log->contents.first_file = file;
    log->file = file;
    log->line_number = 1;
    log->is_in_line = false;
}

static void end_line(struct roce_log *log)
{
    log->line[log->length] = '\0';
    if (log->length)
        read_line(log, log->line);
    log->length = 0;
    log->escape = ESCAPE_NONE;
}

/* A message may follow any amount of output that lacked its newline. */
static void append(struct roce_log *log, char character)
{
    if (log->length == LINE_BYTES) {
        log->length = LINE_BYTES / 2;
        memcpy(log->line, log->line + log->length, log->length);
    }
    log->line[log->length++] = character;
}

/* Colours, and the other sequences that begin with ESC [ and end with a letter. */
static enum escape next_escape(enum escape escape, unsigned char byte)
{
    if (byte == ESCAPE)
        return ESCAPE_BEGUN;
    if (escape == ESCAPE_BEGUN)
        return byte == '[' || byte == '(' ? ESCAPE_SEQUENCE : ESCAPE_NONE;
    return byte < '@' ? ESCAPE_SEQUENCE : ESCAPE_NONE;
}

/* All that is looked for is ASCII. A progress bar ends with a return, which counts as no line. */
static void take_byte(struct roce_log *log, unsigned char byte)
{
    log->is_in_line = byte != '\n';
    if (byte == '\n' || byte == '\r') {
        end_line(log);
        log->line_number += byte == '\n';
    } else if (byte == ESCAPE || log->escape) {
        log->escape = next_escape(log->escape, byte);
    } else if (byte > ' ' && byte <= '~') {
        append(log, (char)byte);
    } else if (log->length && log->line[log->length - 1] != ' ') {
        append(log, ' ');
    }
}

/* A file that several hosts append to over NFS gets runs of zeros. */
void roce_log_feed(struct roce_log *log, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (bytes[i])
            take_byte(log, (unsigned char)bytes[i]);
}

void roce_log_end(struct roce_log *log)
{
    end_line(log);
    conclude_all(log);
    log->contents.line_count += log->line_number - !log->is_in_line;
}

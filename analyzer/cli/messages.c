#include "messages.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "report/escape.h"

#define MESSAGE_SIZE (PATH_MAX + 1024)

static ROCE_PRINTF(2, 0) void say(const char *prefix, const char *format, va_list arguments)
{
    char message[MESSAGE_SIZE];
    char escaped[MESSAGE_SIZE * ROCE_ESCAPE_GROWTH];
    vsnprintf(message, sizeof message, format, arguments);
    fprintf(stderr, "rocescope: %s%s\n", prefix, roce_escape(escaped, sizeof escaped, message));
}

enum exit_status fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
    return STATUS_FAILED;
}

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}

void notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

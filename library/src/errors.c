#include "errors.h"

#include <stdarg.h>

#include "report/escape.h"

bool set_error(struct roce_error *error, enum roce_error_code code, const char *format, ...)
{
    if (!error)
        return false;

    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error->code = code;
    roce_escape(error->message, sizeof error->message, message);
    return false;
}

bool set_out_of_memory(struct roce_error *error)
{
    return set_error(error, ROCE_ERROR_MEMORY, "out of memory");
}

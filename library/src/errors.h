#ifndef ROCE_LIBRARY_ERRORS_H
#define ROCE_LIBRARY_ERRORS_H

#include "base/macros.h"
#include "rocescope/rocescope.h"

/* Both fill `error` unless it is NULL, and return false. The message is escaped. */
bool set_error(struct roce_error *error, enum roce_error_code code, const char *format, ...)
    ROCE_PRINTF(3, 4);
bool set_out_of_memory(struct roce_error *error);

#endif

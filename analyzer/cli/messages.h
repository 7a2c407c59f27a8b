/* Exit statuses, and what the program says on standard error. */
#ifndef ROCE_CLI_MESSAGES_H
#define ROCE_CLI_MESSAGES_H

#include "base/macros.h"

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FINDING = 1,    /* --fail-on or --expect, or no RDMA under --strict */
    STATUS_FAILED = 2,     /* wrong usage, unreadable input or unwritable output */
    STATUS_INCOMPLETE = 3, /* the output covers the input up to where it was damaged or stopped */
};

/* One line each. The arguments may hold any bytes: the line is escaped as a whole. */
enum exit_status fail(const char *format, ...) ROCE_PRINTF(1, 2); /* returns STATUS_FAILED */
void warning(const char *format, ...) ROCE_PRINTF(1, 2);
void notice(const char *format, ...) ROCE_PRINTF(1, 2);

#endif

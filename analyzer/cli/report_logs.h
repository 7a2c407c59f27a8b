/* The logs that `report` was given with --log. */
#ifndef ROCE_CLI_REPORT_LOGS_H
#define ROCE_CLI_REPORT_LOGS_H

#include "base/array.h"
#include "logs/log.h"
#include "settings.h"

/* All zeros is empty. */
struct given_logs {
    struct roce_array values; /* of --log, as `const char *` */
    struct roce_array found;  /* the paths in the folders among those, which it owns */
    struct roce_log *log;     /* NULL if there are none */
};

/* For `apply`. */
const char *add_given_log(struct given_logs *logs, const char *value);

/* False after a message; close it either way. */
bool given_logs_read(struct given_logs *logs, const struct settings *settings);
void given_logs_close(struct given_logs *logs);

#endif

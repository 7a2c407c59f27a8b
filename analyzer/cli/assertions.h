/* --expect and --fail-on: what decides the exit status of a report. */
#ifndef ROCE_CLI_ASSERTIONS_H
#define ROCE_CLI_ASSERTIONS_H

#include "report/conformance.h"

#define MAX_ASSERTIONS 64

struct assertions {
    size_t count;
    struct roce_assertion items[MAX_ASSERTIONS];
};

/* For an option's `apply`. A later severity replaces an earlier one. */
const char *assertions_add(struct assertions *assertions, const char *value, bool expects);

bool assertions_have_severity(const struct assertions *assertions);

/* False, after a message, if one names what this analysis never reports. */
bool assertions_make_sense(const struct roce_report *report);

/* Says which do not hold. A strict analysis asserts by itself that there is RDMA. */
bool assertions_hold(const struct roce_report *report);

#endif

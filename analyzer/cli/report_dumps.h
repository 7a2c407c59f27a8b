/* The counter dumps among the files that `report` was given. */
#ifndef ROCE_CLI_REPORT_DUMPS_H
#define ROCE_CLI_REPORT_DUMPS_H

#include "counters/dumps.h"
#include "report_files.h"

/* All zeros is empty. */
struct given_dumps {
    struct roce_dumps *dumps;
    const struct roce_nic *nics;
    size_t nic_count;
};

/* By its text. What cannot be read is no dump, and the reader of captures then says why. */
bool is_dump(const char *path);
/* Waits for its first bytes, and takes none of them. */
bool standard_input_is_dump(void);

/* Gives each damaged one its reason. False after a message; close it either way. */
bool dumps_read(struct given_dumps *dumps, struct given_files *files);
void dumps_close(struct given_dumps *dumps);

#endif

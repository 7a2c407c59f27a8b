/* Which of the given files are read together. A group is one point, unless it has several channels.
 */
#ifndef ROCE_CLI_REPORT_GROUPS_H
#define ROCE_CLI_REPORT_GROUPS_H

#include "report_files.h"

struct group {
    const struct given_file **files; /* in the order given */
    const char **paths;              /* of the same */
    size_t count;
    unsigned formation;
    uint64_t size;
};

/* All zeros is empty. */
struct groups {
    size_t count;
    struct group *all; /* in the order of their first files */
    size_t file_count; /* of all the groups */
    const struct given_file **files;
    size_t path_count; /* those of the files, and then those of the counter dumps */
    const char **paths;
    int64_t first_ns; /* of any frame; known if there are several groups and any has one */
    bool has_first;
};

/* Also finds out which files are blank or skipped. False after a message; close it either way. */
bool groups_find(struct groups *groups, struct given_files *files, const struct settings *settings,
                 const struct grouping_options *options);
void groups_close(struct groups *groups);

#endif

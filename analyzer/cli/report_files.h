/* The files that `report` was given, by name, in folders or with --point. */
#ifndef ROCE_CLI_REPORT_FILES_H
#define ROCE_CLI_REPORT_FILES_H

#include <sys/types.h>

#include "base/array.h"
#include "settings.h"
#include "spool.h"

/* --point and --one-point. All zeros leaves the grouping to the traffic. */
struct grouping_options {
    struct roce_array points; /* the values of --point, as `const char *` */
    bool is_one_point;
};

/* For `apply`. */
const char *add_given_point(struct grouping_options *options, const char *value);

enum file_kind {
    FILE_CAPTURE,
    FILE_BLANK, /* empty, or cut inside its header, which only other files can excuse */
    FILE_SUMMARY,
    FILE_DUMP, /* of counters */
    FILE_SKIPPED,
};

struct given_file {
    char *name;
    const char *path;  /* to open: the name, or that of a pipe's copy */
    const char *point; /* the value of the --point that names it, or NULL */
    bool is_from_folder;
    bool is_empty;
    enum file_kind kind;
    char *reason; /* why it is skipped, or what is wrong with a dump */
    uint64_t size;
    dev_t device;
    ino_t inode;
};

/* All zeros is empty. */
struct given_files {
    struct roce_array list;
    struct spool spool;
};

/* All are taken for captures, summaries or dumps so far. False after a message; close it either
 * way. */
bool given_files_open(struct given_files *files, const struct settings *settings,
                      const struct grouping_options *options);
void given_files_close(struct given_files *files);

/* Copies the pipes among them, so that they can be read twice. False after a message. */
bool given_files_spool(struct given_files *files);

/* Says what those that are skipped were taken for. False, after a message, if that is all of them.
 */
bool given_files_tell_skipped(const struct given_files *files);

static inline struct given_file *given_file_at(const struct given_files *files, size_t index)
{
    return (struct given_file *)files->list.items + index;
}

/* Whether it is, or stands for, packets. */
static inline bool is_of_point(const struct given_file *file)
{
    return file->kind != FILE_DUMP && file->kind != FILE_SKIPPED;
}

/* The length of NAME in NAME=PATH. */
static inline size_t given_name_length(const char *point)
{
    return strcspn(point, "=");
}

#endif

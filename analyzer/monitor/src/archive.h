/*
 * The flight recorder's directory, kept within its quota. A file is the recorder's own only if its
 * pcapng comment gives the name that it has. So a copy, a renamed file and anything else in the
 * directory are neither counted nor deleted, and the files of earlier runs are both.
 */
#ifndef ROCE_MONITOR_ARCHIVE_H
#define ROCE_MONITOR_ARCHIVE_H

#include "monitor/monitor.h"

#define ARCHIVE_NAME_SIZE 128

/* How a file's comment must begin, given its name. */
#define ARCHIVE_MARK "Flight recording %s."

/* A name that no file has, such as rocescope-20250101T120000Z-error-pfc-storm.pcapng. */
void roce_archive_name(const struct roce_recorder_options *options,
                       const struct roce_occurrence *occurrence, char name[ARCHIVE_NAME_SIZE]);

/* Deletes until `size` more fits, errors last and the oldest first, and writes. Sets errno. */
bool roce_archive_add(const struct roce_recorder_options *options, const char *name,
                      const char *bytes, size_t size);

#endif

/* Summaries in memory files, for the targets that write or read them. */
#ifndef FUZZ_SUMMARIES_H
#define FUZZ_SUMMARIES_H

#include "fuzz.h"
#include "summary/summary.h"

/* NULL if the reader refuses these bytes. */
struct roce_summary *read_as_summary(const void *bytes, size_t size);

/* To be freed. */
char *write_as_summary(const struct roce_summary_point *points, size_t count, size_t *size);

/* A summary of the snapshot must read again, and give the same JSON report. */
void check_summary(struct roce_snapshot *snapshot, const char *json, size_t json_room);

#endif

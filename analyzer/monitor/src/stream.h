/* JSON Lines to a reader that may stall. Lines wait in a backlog; if that is full they are lost. */
#ifndef ROCE_MONITOR_STREAM_H
#define ROCE_MONITOR_STREAM_H

#include "causes.h"
#include "labels.h"
#include "watch.h"

#define BACKLOG_BYTES (1 << 20)
#define LINE_BYTES    (32 << 10)

struct stream {
    const struct point_names *points;
    int fd;
    int error; /* the errno of the last write, if that failed */
    uint64_t lost_lines;
    size_t used;
    char backlog[BACKLOG_BYTES];
    char line[LINE_BYTES];
    struct roce_printer printer;
};

void roce_stream_news(struct stream *stream, const struct news *news,
                      const struct roce_session_status *status);
void roce_stream_cause(struct stream *stream, const struct cause_news *news);
void roce_stream_saved(struct stream *stream, const struct roce_occurrence *occurrence,
                       const char *path, size_t packets);

/* Writes what the reader will take, and waits for it at most `patience_ms` at a time. */
void roce_stream_flush(struct stream *stream, int patience_ms);

/* Counts what is left in the backlog as lost. */
void roce_stream_abandon(struct stream *stream);

#endif

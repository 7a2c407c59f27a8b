#include "stream.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/time.h"
#include "labels.h"
#include "report/json.h"
#include "report/wording.h"

static struct roce_printer *begin_line(struct stream *stream, const char *event)
{
    struct roce_printer *printer = &stream->printer;
    roce_printer_to_string(printer, stream->line, sizeof stream->line);
    roce_json_object(printer, NULL);
    roce_json_known(printer, "time_ns", roce_wall_time());
    roce_json_name(printer, "event", event);
    return printer;
}

static void end_line(struct stream *stream)
{
    roce_json_end_object(&stream->printer);
    roce_json_end_line(&stream->printer);
    bool whole = roce_printer_flush(&stream->printer);
    size_t length = strlen(stream->line);

    if (length > BACKLOG_BYTES - stream->used)
        roce_stream_flush(stream, 0);
    if (!whole || length > BACKLOG_BYTES - stream->used) {
        stream->lost_lines++;
        return;
    }
    memcpy(stream->backlog + stream->used, stream->line, length);
    stream->used += length;
}

/* One sender may pause several links, and the words name only the sender. */
static void write_interface(struct roce_printer *printer, const struct roce_occurrence *occurrence,
                            const struct roce_session_status *status)
{
    enum roce_finding_kind kind = occurrence->kind;
    bool is_pause = kind == ROCE_FINDING_PFC_STORM || kind == ROCE_FINDING_PFC_PAUSE ||
                    kind == ROCE_FINDING_GLOBAL_PAUSE || kind == ROCE_FINDING_PFC_IGNORED;

    if (is_pause && occurrence->frames[0])
        roce_json_string(printer, "interface",
                         interface_label(status, occurrence->facts.pause.interface).text);
}

void roce_stream_news(struct stream *stream, const struct news *news,
                      const struct roce_session_status *status)
{
    static const char *const events[] = {
        [NEWS_ENDED] = "ended", [NEWS_ONGOING] = "ongoing", [NEWS_SUPPRESSED] = "suppressed"};
    const struct roce_occurrence *occurrence = news->occurrence;
    struct roce_printer *printer = begin_line(stream, events[news->type]);

    if (news->type == NEWS_SUPPRESSED) {
        roce_json_identity(printer, occurrence->kind, occurrence->severity, occurrence->count);
    } else {
        roce_json_occurrence_members(printer, occurrence, news->detail);
        write_interface(printer, occurrence, status);
        if (occurrence->frames[0] && point_label(stream->points, occurrence->point))
            roce_json_string(printer, "point", point_label(stream->points, occurrence->point));
        if (news->finding)
            roce_json_string(printer, "summary", roce_finding_summary(news->finding).text);
        roce_json_string(printer, "title", roce_occurrence_heading(occurrence).text);
        roce_json_string(
            printer, "advice",
            roce_occurrence_advice(news->finding ? &news->finding->worst : occurrence).text);
    }
    end_line(stream);
}

/* The fabric may no longer have a cause that is over, so this is all that is known of it. */
static void write_cause_identity(struct roce_printer *printer, const struct known_cause *known)
{
    const struct roce_cause *cause = &known->cause;

    roce_json_name(printer, "id", roce_cause_id(cause));
    roce_json_name(printer, "severity", roce_severity_name(cause->severity));
    roce_json_address(printer, "host", cause->has_host ? &cause->host : NULL);
    roce_json_array(printer, "points");
    for (uint32_t i = 0; i < cause->point_count; i++)
        roce_json_string(printer, NULL, known->points[i]);
    roce_json_end_array(printer);
}

void roce_stream_cause(struct stream *stream, const struct cause_news *news)
{
    static const char *const states[] = {
        [CAUSE_NEW] = "new", [CAUSE_WORSE] = "worse", [CAUSE_OVER] = "over"};
    struct roce_printer *printer = begin_line(stream, "cause");

    roce_json_name(printer, "state", states[news->change]);
    if (news->fabric)
        roce_json_cause_members(printer, news->fabric, &news->known->cause);
    else
        write_cause_identity(printer, news->known);
    /* Every line has these two. A cause adds nothing to the sum of a finding's counts. */
    roce_json_name(printer, "cause", variant_label(&news->known->cause));
    roce_json_uint(printer, "count", 0);
    end_line(stream);
}

void roce_stream_saved(struct stream *stream, const struct roce_occurrence *occurrence,
                       const char *path, size_t packets)
{
    struct roce_printer *printer = begin_line(stream, "saved");
    roce_json_identity(printer, occurrence->kind, occurrence->severity, occurrence->count);
    roce_json_string(printer, "file", path);
    roce_json_uint(printer, "packets", packets);
    end_line(stream);
}

void roce_stream_abandon(struct stream *stream)
{
    for (size_t i = 0; i < stream->used; i++)
        stream->lost_lines += stream->backlog[i] == '\n';
    stream->used = 0;
}

/*
 * O_NONBLOCK would reach every process that shares the descriptor. A pipe that polls as writable
 * takes PIPE_BUF bytes without it, and takes them whole.
 */
static size_t next_piece(const char *bytes, size_t length)
{
    if (length <= PIPE_BUF)
        return length;
    const char *line_end = memrchr(bytes, '\n', PIPE_BUF);
    return line_end ? (size_t)(line_end + 1 - bytes) : PIPE_BUF;
}

void roce_stream_flush(struct stream *stream, int patience_ms)
{
    struct pollfd reader = {.fd = stream->fd, .events = POLLOUT};
    size_t done = 0;
    bool failed = false;

    while (done < stream->used && !failed && poll(&reader, 1, patience_ms) > 0) {
        const char *rest = stream->backlog + done;
        ssize_t count = write(stream->fd, rest, next_piece(rest, stream->used - done));
        if (count < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        failed = count < 0;
        stream->error = failed ? errno : 0;
        done += failed ? 0 : (size_t)count;
    }
    stream->used -= done;
    memmove(stream->backlog, stream->backlog + done, stream->used);
    if (failed)
        roce_stream_abandon(stream);
}

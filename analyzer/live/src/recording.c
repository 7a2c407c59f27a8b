/* Copying recent frames out, and writing them as pcapng. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "capture/output.h"
#include "capture/writer.h"
#include "state.h"

#define RECORDS_IN_A_TURN 1024
#define COMMENT_SIZE      512

/* The rings can be walked only from the newest frame back, so `memory` fills from its end. */
struct recording {
    struct roce_recording public;
    uint8_t *memory;
    size_t free_bytes;
};

struct walk {
    const struct roce_recent_query *query;
    struct recording *recording;
    uint64_t position;
    uint64_t below; /* the frame number reached; the two rings overlap */
    bool done;
};

static bool matches(const struct roce_recent_query *query, const struct roce_recorded_frame *frame)
{
    roce_flow flow = frame->verdict.flow;
    bool by_flow = query->flows[0] || query->flows[1];
    if (by_flow && (!flow || (flow != query->flows[0] && flow != query->flows[1])))
        return false;
    return !query->wanted || query->wanted(query->context, frame);
}

static void visit(struct walk *walk, const struct record *record)
{
    struct recording *recording = walk->recording;
    const struct roce_frame *frame = &record->recorded.frame;
    size_t size = record_size(frame->captured_length);

    if (frame->number >= walk->below)
        return;
    walk->below = frame->number;
    walk->done = frame->number < walk->query->first_frame || size > recording->free_bytes;
    if (walk->done || !matches(walk->query, &record->recorded))
        return;
    recording->free_bytes -= size;
    memcpy(recording->memory + recording->free_bytes, record, size);
    walk->done = ++recording->public.count == walk->query->limit;
}

static void walk_ring(struct roce_session *session, const struct ring *ring, struct walk *walk)
{
    const struct record *record;
    roce_session_lock(session);
    walk->position = ring->newest;
    for (size_t i = 1; !walk->done && (record = ring_at(ring, walk->position)); i++) {
        visit(walk, record);
        walk->position = record->previous;
        if (i % RECORDS_IN_A_TURN == 0) {
            roce_session_unlock(session);
            roce_session_lock(session);
        }
    }
    roce_session_unlock(session);
}

static bool list_frames(struct recording *recording)
{
    struct roce_recording *public = &recording->public;
    public->frames = calloc(public->count + 1, sizeof *public->frames);
    if (!public->frames)
        return false;

    const uint8_t *next = recording->memory + recording->free_bytes;
    for (size_t i = 0; i < public->count; i++) {
        const struct record *record = (const struct record *)next;
        public->frames[i] = record->recorded;
        public->frames[i].frame.data = record->bytes;
        next += record_size(record->recorded.frame.captured_length);
    }
    return true;
}

static void list_interfaces(struct roce_session *session, struct roce_recording *recording)
{
    roce_session_lock(session);
    recording->interface_count = ROCE_MIN(session->interface_count, ROCE_LIVE_MAX_INTERFACES);
    for (size_t i = 0; i < recording->interface_count; i++) {
        struct roce_interface *interface = &recording->interfaces[i];
        *interface = roce_session_interface(session, i).interface;
        /* Drops over the whole session say nothing of these frames, unless there were none. */
        interface->drops_known = interface->drops_known && interface->drops == 0;
        interface->drops = 0;
        if (session->options.engine.link_speed)
            interface->bits_per_second = session->options.engine.link_speed;
    }
    roce_session_unlock(session);
}

struct roce_recording *roce_session_recent(struct roce_session *session,
                                           const struct roce_recent_query *query)
{
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return NULL;

    /* Pages that stay untouched cost nothing. */
    recording->free_bytes = session->recent.all.size + session->recent.pinned.size;
    recording->memory = malloc(recording->free_bytes + 1);
    if (recording->memory) {
        struct walk walk = {.query = query, .recording = recording, .below = UINT64_MAX};
        if (query->last_frame && query->last_frame < UINT64_MAX)
            walk.below = query->last_frame + 1;
        walk_ring(session, &session->recent.all, &walk);
        walk_ring(session, &session->recent.pinned, &walk);
        list_interfaces(session, &recording->public);
        if (list_frames(recording))
            return &recording->public;
    }
    roce_recording_free(&recording->public);
    return NULL;
}

void roce_recording_free(struct roce_recording *recording)
{
    if (!recording)
        return;
    free(((struct recording *)recording)->memory);
    free(recording->frames);
    free(recording);
}

/* Findings name frames by the session's numbers, which the file does not keep otherwise. */
static const char *comment_on(const struct roce_recorded_frame *recorded, bool follows_gap,
                              char comment[COMMENT_SIZE])
{
    uint32_t flags = recorded->verdict.flags;
    if (!flags && !follows_gap)
        return NULL;

    int used = snprintf(comment, COMMENT_SIZE, "frame %" PRIu64, recorded->frame.number);
    const char *separator = ": ";
    for (unsigned bit = 0; bit < ROCE_VERDICT_FLAG_COUNT && used < COMMENT_SIZE; bit++) {
        if (!(flags >> bit & 1))
            continue;
        used += snprintf(comment + used, COMMENT_SIZE - (size_t)used, "%s%s", separator,
                         roce_verdict_flag_name(bit));
        separator = ", ";
    }
    return comment;
}

bool roce_recording_write(const struct roce_recording *recording, FILE *file, const char *comment)
{
    struct roce_writer *writer = roce_writer_new(file, "rocescope " ROCE_VERSION, comment);
    if (!writer) {
        errno = ENOMEM;
        return false;
    }
    for (size_t i = 0; i < recording->interface_count; i++)
        roce_writer_describe(writer, &recording->interfaces[i]);

    bool written = true;
    for (size_t i = 0; i < recording->count && written; i++) {
        const struct roce_recorded_frame *recorded = &recording->frames[i];
        bool follows_gap = i == 0 || recorded[-1].frame.number + 1 != recorded->frame.number;
        char text[COMMENT_SIZE];
        written =
            roce_writer_write(writer, &recorded->frame, comment_on(recorded, follows_gap, text));
    }
    return roce_writer_finish(writer) && written;
}

bool roce_recording_save(const struct roce_recording *recording, const char *path,
                         const char *comment, struct roce_capture_error *error)
{
    struct roce_output *output = roce_output_open(path, error);
    if (!output)
        return false;
    if (roce_recording_write(recording, roce_output_stream(output), comment))
        return roce_output_commit(output, error);
    snprintf(error->message, sizeof error->message, "cannot write %.900s: %s", path,
             strerror(errno));
    roce_output_discard(output);
    return false;
}

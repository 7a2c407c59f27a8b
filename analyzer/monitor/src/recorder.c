#include "recorder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "archive.h"
#include "base/time.h"
#include "monitor/directory.h"

#define AFTERMATH_NS   (200 * ROCE_MILLISECOND) /* lets what follows a finding arrive */
#define CONTEXT_FRAMES 1000                     /* on either side of each piece of evidence */
#define QUOTA_SHARE    4                        /* one file should not push out all others */
#define COMMENT_SIZE   (ARCHIVE_NAME_SIZE + sizeof(struct roce_sentence) + 256)

/* What marks the frames of a finding that grows without naming new ones. */
static const uint32_t telltales[ROCE_FINDING_KIND_COUNT] = {
    [ROCE_FINDING_ICRC_MISCOMPUTED] = ROCE_VERDICT_BAD_ICRC,
    [ROCE_FINDING_ICRC_CORRUPTED] = ROCE_VERDICT_BAD_ICRC,
    [ROCE_FINDING_ICRC_UNEXPLAINED] = ROCE_VERDICT_BAD_ICRC,
    [ROCE_FINDING_ICRC_REWRITTEN] = ROCE_VERDICT_BAD_ICRC,
    [ROCE_FINDING_BAD_MPA_CRC] = ROCE_VERDICT_BAD_MPA_CRC,
    [ROCE_FINDING_TCP_RETRANSMISSION] = ROCE_VERDICT_RETRANSMISSION,
    [ROCE_FINDING_STREAM_GAP] = ROCE_VERDICT_GAP,
    [ROCE_FINDING_REORDERING] = ROCE_VERDICT_OUT_OF_ORDER,
    [ROCE_FINDING_PFC_IGNORED] = ROCE_VERDICT_DURING_PAUSE,
    [ROCE_FINDING_ECN_WITHOUT_CNP] = ROCE_VERDICT_CE,
    [ROCE_FINDING_CONGESTION] = ROCE_VERDICT_CE | ROCE_VERDICT_CNP,
    [ROCE_FINDING_SEQUENCE_GAP] = ROCE_VERDICT_GAP,
    [ROCE_FINDING_CAPTURE_GAP] = ROCE_VERDICT_GAP,
    [ROCE_FINDING_CAPTURE_DROPS] = ROCE_VERDICT_GAP,
    [ROCE_FINDING_MIRROR_DROPS] = ROCE_VERDICT_GAP,
    [ROCE_FINDING_DUPLICATES] = ROCE_VERDICT_DUPLICATE,
};

/* The frames near the anchors, and those of one connection that show trouble from there on. */
struct moment {
    uint64_t anchors[ROCE_OCCURRENCE_FRAMES]; /* ascending, then zeros */
    uint64_t context;
    roce_flow flows[2];
    bool has_evidence;
};

void roce_recorder_consider(struct recorder *recorder, const struct roce_occurrence *occurrence,
                            const char *detail)
{
    const struct roce_recorder_options *options = &recorder->options->recorder;
    struct recorder_slot *slot = &recorder->slots[occurrence->kind];
    int64_t now_ns = roce_steady_time();
    bool rests = slot->due_ns || now_ns < slot->rests_until_ns;

    if (options->directory_fd < 0 || occurrence->severity < options->least_severity ||
        (rests && occurrence->severity <= slot->occurrence.severity))
        return;
    *slot = (struct recorder_slot){
        now_ns + AFTERMATH_NS, now_ns + options->interval_ns, *occurrence, {""}};
    snprintf(slot->detail.text, sizeof slot->detail.text, "%s", detail);
}

static bool is_near_anchor(const void *context, const struct roce_recorded_frame *recorded)
{
    const struct moment *moment = context;
    uint64_t number = recorded->frame.number;
    for (size_t i = 0; i < ROCE_OCCURRENCE_FRAMES && moment->anchors[i]; i++)
        if (number + moment->context >= moment->anchors[i] &&
            number <= moment->anchors[i] + moment->context)
            return true;
    return false;
}

static bool is_in_moment(const void *context, const struct roce_recorded_frame *recorded)
{
    const struct moment *moment = context;
    const struct roce_verdict *verdict = &recorded->verdict;
    bool of_connection =
        verdict->flow && (verdict->flow == moment->flows[0] || verdict->flow == moment->flows[1]);
    return is_near_anchor(moment, recorded) ||
           (of_connection && verdict->flags && moment->context == CONTEXT_FRAMES);
}

static bool has_flag(const void *flags, const struct roce_recorded_frame *recorded)
{
    return recorded->verdict.flags & *(const uint32_t *)flags;
}

/* Returns whether the query found any. */
static bool anchor_at(struct roce_session *session, struct moment *moment,
                      const struct roce_recent_query *query)
{
    struct roce_recording *found = roce_session_recent(session, query);
    size_t count = found ? found->count : 0;
    for (size_t i = 0; i < ROCE_OCCURRENCE_FRAMES && count > 0; i++)
        moment->anchors[i] = i < count ? found->frames[i].frame.number : 0;
    roce_recording_free(found);
    return count > 0;
}

/* The finding's own frames, or else the newest of its sort, or else the present. */
static struct moment find_moment(struct roce_session *session,
                                 const struct roce_occurrence *occurrence)
{
    struct moment moment = {.flows = {occurrence->flow}};
    struct roce_connection connection;
    roce_session_lock(session);
    if (roce_engine_connection(roce_session_engine_of(session, occurrence->flow), occurrence->flow,
                               &connection))
        memcpy(moment.flows, connection.flows, sizeof moment.flows);
    roce_session_unlock(session);

    memcpy(moment.anchors, occurrence->frames, sizeof moment.anchors);
    struct roce_recent_query evidence = {
        .limit = ROCE_OCCURRENCE_FRAMES, .wanted = is_near_anchor, .context = &moment};
    struct roce_recent_query of_its_sort = {
        .limit = 1, .wanted = has_flag, .context = &telltales[occurrence->kind]};

    moment.has_evidence =
        anchor_at(session, &moment, &evidence) || anchor_at(session, &moment, &of_its_sort);
    if (!moment.has_evidence)
        anchor_at(session, &moment, &(struct roce_recent_query){.limit = 1});
    return moment;
}

struct rendering {
    char *bytes;
    size_t size;
    size_t packets;
};

static bool render(struct roce_session *session, const struct moment *moment, const char *comment,
                   struct rendering *rendering)
{
    struct roce_recent_query query = {
        .first_frame = moment->anchors[0] - ROCE_MIN(moment->anchors[0], moment->context),
        .wanted = is_in_moment,
        .context = moment,
    };
    struct roce_recording *recording = roce_session_recent(session, &query);
    free(rendering->bytes);
    *rendering = (struct rendering){.packets = recording ? recording->count : 0};

    FILE *file = recording ? open_memstream(&rendering->bytes, &rendering->size) : NULL;
    bool written = file && roce_recording_write(recording, file, comment);
    written = file && fclose(file) == 0 && written;
    roce_recording_free(recording);
    return written;
}

/* Narrows the moment until it takes no more than its share of the quota. */
static bool render_to_fit(const struct recorder *recorder, struct moment *moment,
                          const char *comment, struct rendering *rendering)
{
    uint64_t share = recorder->options->recorder.quota_bytes / QUOTA_SHARE;
    for (moment->context = CONTEXT_FRAMES;; moment->context /= 2) {
        if (!render(recorder->session, moment, comment, rendering))
            return false;
        if (rendering->size <= share || moment->context == 0)
            return true;
    }
}

static void save(struct recorder *recorder, const struct recorder_slot *slot)
{
    const struct roce_occurrence *occurrence = &slot->occurrence;
    const struct roce_recorder_options *options = &recorder->options->recorder;
    struct moment moment = find_moment(recorder->session, occurrence);
    struct rendering rendering = {0};
    char name[ARCHIVE_NAME_SIZE];
    char comment[COMMENT_SIZE];
    char path[PATH_MAX + ARCHIVE_NAME_SIZE];

    bool has_directory = roce_follow_directory(options->directory_fd, options->directory);
    int cause = errno;
    roce_archive_name(options, occurrence, name);
    snprintf(path, sizeof path, "%s/%s", options->directory, name);
    snprintf(comment, sizeof comment, ARCHIVE_MARK " %s%s", name, slot->detail.text,
             moment.has_evidence ? "" : " These are the newest frames; its own were not at hand.");

    if (has_directory && render_to_fit(recorder, &moment, comment, &rendering) &&
        roce_archive_add(options, name, rendering.bytes, rendering.size)) {
        recorder->saved++;
        roce_stream_saved(recorder->stream, occurrence, path, rendering.packets);
    } else {
        recorder->failed++;
        recorder->options->warn("cannot save %s: %s", path,
                                strerror(has_directory ? errno : cause));
    }
    free(rendering.bytes);
}

int64_t roce_recorder_work(struct recorder *recorder, int64_t now_ns)
{
    int64_t next_ns = INT64_MAX;
    for (size_t kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        struct recorder_slot *slot = &recorder->slots[kind];
        if (slot->due_ns > now_ns) {
            next_ns = ROCE_MIN(next_ns, slot->due_ns);
        } else if (slot->due_ns) {
            slot->due_ns = 0;
            save(recorder, slot);
        }
    }
    return next_ns;
}
